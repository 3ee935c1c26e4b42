"""Columns that hold a pack's own inputs: which they are, and how their cells are read."""

from collections.abc import Collection, Mapping

from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.columns import Column, RawColumn, has_entry, has_problem
from retinatriage.exchange.lists.headers import TARGETS, Meaning, recognise
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import BLANK, Cell, code, is_missing, tidy, yes_or_no
from retinatriage.inputs.kinds import NO_YES
from retinatriage.inputs.numbers import find_decimal_mark, limit_remark, split_number, without_flag
from retinatriage.inputs.own import OwnInput, name_for
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError, fold


def own_meanings(sheet: Sheet, needed: Collection[str], told: Mapping[str, Meaning]) -> dict[str, Meaning]:
    """Find the columns of the `needed` inputs that a pack declared, by the header that it learnt from or their names.

    A header that the app knows too, such as “Sex”, is the pack's only where its cells are in the pack's codes.
    """
    found: dict[str, Meaning] = {}
    placed = {*TARGETS, *(meaning.name for meaning in told.values())}
    for own in (own for name, own in CATALOGUE.own.items() if name in needed and name not in placed):
        names = {name_for(own.header), name_for(own.label), name_for(f"{own.label} {own.unit}"), own.name} - {""}
        for header, texts in sheet.columns.items():
            if header not in told and name_for(header) in names and (not recognise(header) or _fits(own, texts)):
                found[header] = Meaning(own.name)
    return found


def read_own(raw: RawColumn) -> Column:
    own = CATALOGUE.own[raw.meaning.name]
    if fold(raw.meaning.unit) not in ("", fold(own.unit)):
        raise raw.refuse(own.unit or "nothing")
    return Column(raw.header, Meaning(own.name, own.unit), {own.name: own_cells(own, raw.texts)})


def own_cells(own: OwnInput, texts: Coded[str]) -> Coded[Cell]:
    mark = find_decimal_mark(texts.values)
    options = {code(option): option for option in own.options}

    def retype(text: str) -> str:
        if own.options:
            return (own.options == NO_YES and yes_or_no(text)) or options.get(code(text), text)
        number = split_number(without_flag(text), mark)
        return f"{number.digits} {number.unit}" if number else text

    def read(text: str) -> Cell:
        text = tidy(text).strip()[: LONGEST_TEXT + 1]
        try:
            entry = own.spec.read(retype(text))
        except UnreadableError as error:
            return BLANK if is_missing(text) else Cell(problem=str(error))
        return Cell(entry, remark="" if own.options else limit_remark(text, entry.typed))

    return texts.map(read)


def _fits(own: OwnInput, texts: Coded[str]) -> bool:
    cells = own_cells(own, texts)
    return bool(has_entry(cells).sum() > has_problem(cells).sum())
