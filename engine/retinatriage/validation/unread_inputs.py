"""Columns of a file that were not read, and may hold a main input of the model."""

from collections.abc import Collection, Iterator

from retinatriage.exchange.lists.columns import RawColumn, has_entry
from retinatriage.exchange.lists.headers import IGNORE, Meaning
from retinatriage.exchange.lists.table import Table
from retinatriage.exchange.lists.unread import is_date
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import yes_or_no
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.text import UnreadableError
from retinatriage.models.pack import Pack

MAIN_INPUTS = ("diabetes_years", "hba1c", "insulin")


def unread_main_inputs(table: Table, pack: Pack, settled: Collection[str]) -> Iterator[str]:
    """Yield a question for each main input that no column gives, if the cells of an unused one would fit it.

    `settled` holds the headers that are accounted for: the results, and those that the user set aside.
    """
    unused = [
        RawColumn(header, Meaning(IGNORE), table.sheet.columns[header], False, table.today)
        for header in table.unused
        if header not in settled
    ]
    for name in pack.inputs:
        if name in (*MAIN_INPUTS, *pack.needs_one_of) and not has_entry(table.cells(name)).any():
            for raw in unused:
                if meant := _may_hold(raw, name):
                    flags = " or ".join(f'--column "{Meaning(each).setting(raw.header)}"' for each in (meant, IGNORE))
                    yield f"No column gives {CATALOGUE[name].in_sentence}, and “{raw.header}” may hold it. Add {flags}."


def _may_hold(raw: RawColumn, name: str) -> str | None:
    """Return the input that the column would be read as: this one, or the date that it follows from."""
    if name in FOLLOWS_FROM and raw.mostly(lambda text: is_date(raw, text)):
        return FOLLOWS_FROM[name]
    spec = CATALOGUE[name]
    if not isinstance(spec, Quantity):
        return name if raw.mostly(lambda text: yes_or_no(text) or "insulin" in text.lower()) else None

    def fits(text: str) -> bool:
        return any(_is_readable(spec, f"{text} {symbol}") for symbol in ("", *(unit.symbol for unit in spec.units)))

    return name if len(raw.codes) > 2 and raw.mostly(fits) else None


def _is_readable(spec: Quantity, text: str) -> bool:
    try:
        spec.read(text.strip())
    except UnreadableError:
        return False
    return True
