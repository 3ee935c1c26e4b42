"""`retinatriage score`."""

import gc
from pathlib import Path

import click

from retinatriage.care.wording import NEVER_INSTEAD_OF_AN_EXAM
from retinatriage.cli.arguments import FILE
from retinatriage.cli.table_options import column_option, echo_reading, units_option
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.columns import Units
from retinatriage.exchange.lists.reading import read_table
from retinatriage.exchange.lists.writing import check_destination, write_list
from retinatriage.models.library import model_to_use
from retinatriage.programme.lines import Lines
from retinatriage.programme.ranking import check_scorable, needed_inputs, rank
from retinatriage.settings import load_settings
from retinatriage.words import counted


@click.command()
@click.argument("path", metavar="LIST", type=FILE)
@click.option("--out", type=FILE, required=True, help="The ranked list, as a .csv, .tsv or .xlsx file.")
@column_option
@units_option
@click.option("--model", metavar="ID", help="One of `retinatriage models`, in place of the clinic's default.")
def score(path: Path, out: Path, columns: tuple[str, ...], units: Units | None, model: str | None) -> None:
    """Rank a CSV, TSV or Excel list of patients: whom to call first, and why."""
    # Looking for cycles among a list's many small values takes time, and finds none.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    check_destination(out)
    if out.exists() and path.exists() and out.samefile(path):
        raise RefusedError("--out would replace the list itself. Choose another name.")
    settings = load_settings()
    pack = model_to_use(model, settings)
    table = read_table(path, columns, units, needed_inputs(pack))
    check_scorable(table, pack)
    check_destination(out, len(table))
    ranking = rank(table, pack, settings)
    write_list(out, ranking.order, Lines(ranking).columns)
    echo_reading(table)
    counts = ", ".join(f"{count:,} {status}" for status, count in ranking.counts().items())
    click.echo(f"Wrote {counted(len(table), 'row')} to {out}: {counts}.\n{NEVER_INSTEAD_OF_AN_EXAM}")
