"""What the commands that read a list have in common."""

from collections.abc import Container, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import click

from retinatriage.errors import RefusedError
from retinatriage.words import counted

if TYPE_CHECKING:
    from retinatriage.exchange.lists.table import Table

NAMED_CELLS = 5

column_option = click.option(
    "--column",
    "columns",
    metavar="HEADER=NAME[:UNIT]",
    multiple=True,
    help='Say what a column holds: "A1c=hba1c:mmol/mol", "DOB=birth_date:dmy", "Sex=sex:1=female,2=male", "Hb=ignore".',
)
units_option = click.option(
    "--units",
    type=click.Choice(["conventional", "si"], case_sensitive=False),
    help="The units of columns that state none. Without it they are conventional, and a misfit is refused.",
)


def echo_reading(table: "Table", also_used: Container[str] = ()) -> None:
    """Say on standard error how the list was read, and keep the user's answers for the next such list."""
    from retinatriage.exchange.lists.reading import remember_answers

    click.echo("\n".join(_reading(table, also_used)), err=True)
    try:
        remember_answers(table.sheet, table.columns)
    except RefusedError as error:
        click.echo(f"The answers about columns could not be kept. {error}", err=True)


def _reading(table: "Table", also_used: Container[str]) -> Iterator[str]:
    yield f"Read {counted(len(table), 'row')} from {table.sheet.title}."
    for column in table.mapping:
        name, unit = column.meaning
        yield (
            f"  {column.header} -> {name}" + (f" ({unit})" if unit else "") + (", as you said" if column.answer else "")
        )
    if totals := table.sheet.totals:
        yield f"Passed over as totals or footers: row {', '.join(map(str, totals))}."
    yield from (f"Passed over: {part}." for part in table.sheet.passed_over)
    if unused := [header for header in table.unused if header not in also_used]:
        yield f"Not used: {', '.join(unused)}."
    yield from (f"Left out as unclear. {column.question}" for column in table.columns if column.doubt)
    cells = table.set_aside()
    yield from (f"Set aside, row {line}, {name}: {problem}" for line, name, problem in islice(cells, NAMED_CELLS))
    if more := sum(1 for _ in cells):
        yield f"{counted(more, 'more cell', 'was')} set aside."
