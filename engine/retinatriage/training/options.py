"""What the commands that rebuild the bundled models share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from retinatriage.errors import RefusedError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

folder_argument = click.argument("folder", type=FOLDER)
wesdr_option = click.option("--wesdr", "wesdr_file", type=FILE, help="The table wesdr1 of the R package gss, as CSV.")
los_angeles_option = click.option(
    "--los-angeles",
    "los_angeles_folder",
    type=FOLDER,
    help="The folder with Dryad's DRRisk_test_original.csv and DRRisk_external_validation_original.csv.",
)
resume_option = click.option("--resume", type=FOLDER, help="A folder that keeps the searches' scores between runs.")


def warn_of_missing_cohorts(wesdr_file: Path | None, los_angeles_folder: Path | None) -> None:
    """Say so where `labs` is fitted on fewer cohorts than the bundled one."""
    for option, given in {"--wesdr": wesdr_file, "--los-angeles": los_angeles_folder}.items():
        if not given:
            click.echo(f"Without {option}, `labs` is fitted on fewer cohorts than the bundled one.", err=True)


@contextmanager
def refusals_as_usage_errors() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise click.UsageError(str(error)) from None
