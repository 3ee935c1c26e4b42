"""Rebuilds the bundled models of visual function: `python -m retinatriage.training.vision FOLDER`."""

from pathlib import Path

import click

from retinatriage.care.panel import DIABETES_TASK, OEDEMA_TASK, VISION
from retinatriage.models.library import BUNDLED, load_model
from retinatriage.models.packfile import SUFFIX, write_pack
from retinatriage.training import options
from retinatriage.training.datasets.nhanes_eyes import graded_eyes
from retinatriage.training.labs.build import REPEATS
from retinatriage.training.labs.pooling import sources
from retinatriage.training.vision.build import build_task, build_vision


@click.command()
@options.folder_argument
@options.wesdr_option
@options.los_angeles_option
@click.option("--out", type=options.FOLDER, default=BUNDLED)
@click.option("--repeats", type=click.IntRange(1), default=REPEATS, help="Of the cross-validation.")
def main(folder: Path, wesdr_file: Path | None, los_angeles_folder: Path | None, out: Path, repeats: int) -> None:
    """Rebuild `vision` on the bundled `labs`, and tasks A and C, from the NHANES 2005-2008 tables in FOLDER.

    It needs the tables of `labs`, and VIX and OPXFDT.
    """
    options.warn_of_missing_cohorts(wesdr_file, los_angeles_folder)
    with options.refusals_as_usage_errors():
        eyes = graded_eyes(folder)
        for pack in (
            build_vision(VISION, load_model("labs"), eyes, sources(wesdr_file, los_angeles_folder), repeats),
            build_task(DIABETES_TASK, "task_a", eyes, repeats),
            build_task(OEDEMA_TASK, "task_c", eyes, repeats),
        ):
            write_pack(pack, path := out / f"{pack.id}{SUFFIX}")
            click.echo(f"Wrote {pack.id} {pack.version} to {path}")


if __name__ == "__main__":
    main()
