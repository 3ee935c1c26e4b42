"""Columns that hold a pack's own inputs: which they are, and how their cells are read."""

from collections.abc import Collection, Mapping

from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.columns import Column, RawColumn, has_entry, has_problem
from retinatriage.exchange.lists.headers import TARGETS, Meaning, recognise
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.numbers import find_decimal_mark
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.own_cells import read_own_cell
from retinatriage.inputs.text import fold


def own_meanings(sheet: Sheet, needed: Collection[str], told: Mapping[str, Meaning]) -> dict[str, Meaning]:
    """Find the columns of the `needed` inputs that a pack declared, by the header that it learnt from or their names.

    A header that the app knows too, such as “Sex”, is the pack's only where its cells are in the pack's codes.
    """
    found: dict[str, Meaning] = {}
    placed = {*TARGETS, *(meaning.name for meaning in told.values())}
    for own in (own for name, own in CATALOGUE.own.items() if name in needed and name not in placed):
        fitting = [
            header
            for header, texts in sheet.columns.items()
            if header not in told and own.is_under(header) and (not recognise(header) or _fits(own, texts))
        ]
        in_its_unit = [header for header in fitting if not own.other_unit(header)]
        found |= dict.fromkeys(in_its_unit or fitting, Meaning(own.name))
    return found


def names_an_own_input(header: str, needed: Collection[str]) -> bool:
    return any(own.is_under(header) for name, own in CATALOGUE.own.items() if name in needed)


def read_own(raw: RawColumn) -> Column:
    own = CATALOGUE.own[raw.meaning.name]
    if fold(raw.meaning.unit) not in ("", fold(own.unit)):
        raise raw.refuse(own.unit or "nothing")
    if (other := own.other_unit(raw.header)) and not raw.meaning.unit:
        return raw.ask(f"the model takes {own.label} in {own.unit}, and converts nothing from {other}.", (own.unit,))
    return Column(raw.header, Meaning(own.name, own.unit), {own.name: own_cells(own, raw.texts)})


def own_cells(own: OwnInput, texts: Coded[str]) -> Coded[Cell]:
    mark = find_decimal_mark(texts.values)
    return texts.map(lambda text: read_own_cell(own, text, mark))


def _fits(own: OwnInput, texts: Coded[str]) -> bool:
    cells = own_cells(own, texts)
    return bool(has_entry(cells).sum() > has_problem(cells).sum())
