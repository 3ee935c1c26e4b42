"""Rebuilds the bundled `labs` model: `python -m retinatriage.training.labs FOLDER --wesdr FILE --los-angeles DIR`."""

from pathlib import Path

import click

from retinatriage.models.library import BUNDLED
from retinatriage.models.packfile import SUFFIX, write_pack
from retinatriage.training import options
from retinatriage.training.labs.build import build, labs_people


@click.command()
@options.folder_argument
@options.wesdr_option
@options.los_angeles_option
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=BUNDLED / f"labs{SUFFIX}")
def main(folder: Path, wesdr_file: Path | None, los_angeles_folder: Path | None, out: Path) -> None:
    """Rebuild the `labs` model from FOLDER, which holds NHANES 2005-2008 tables as XPT or CSV files.

    They are OPXRET, DEMO, DIQ, GHB, BPX, CBC, BIOPRO and ALB_CR, for 2005-2006 (_D) and 2007-2008 (_E): CDC's files,
    such as GHB_D.XPT, or copies with the raw codes as .csv or .csv.xz.
    """
    options.warn_of_missing_cohorts(wesdr_file, los_angeles_folder)
    with options.refusals_as_usage_errors():
        write_pack(pack := build(labs_people(folder), wesdr_file, los_angeles_folder), out)
    click.echo(f"{pack.card.population}\nWrote {pack.id} {pack.version} to {out}")


if __name__ == "__main__":
    main()
