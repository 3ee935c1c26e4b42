"""Rebuilds the bundled course model: `python -m retinatriage.training.course NHANES WESDR`."""

from pathlib import Path

import click
import msgspec

from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.models.course.parameters import PATH
from retinatriage.training.course.build import build_course

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("nhanes", type=FOLDER)
@click.argument("wesdr", type=FOLDER)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PATH)
def main(nhanes: Path, wesdr: Path, out: Path) -> None:
    """Fit the course model to the published figures. NHANES and WESDR are the folders of those studies' tables.

    WESDR holds two tables of the R package gss: wesdr1 as wesdr1.csv, and wesdr as progression.csv. The cited figures
    are in published.toml, beside this module.
    """
    try:
        course = build_course(nhanes, wesdr)
        write_whole(out, msgspec.json.format(msgspec.json.encode(course)) + b"\n", mode=0o644)
    except RefusedError as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"Wrote course {course.version} to {out}")


if __name__ == "__main__":
    main()
