"""How each column is read, checked against its values. What is ambiguous becomes a question, never a guess."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists import cells
from retinatriage.exchange.lists.cells import Cell, Retype
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.headers import (
    ABOUT_THE_PERSON,
    IGNORE,
    NOTATIONS,
    TARGETS,
    Meaning,
    notation_called,
    preference,
    recognise,
    unit_called,
    units_of,
)
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, GRADES, PRESSURES
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.kinds import Choice, Day, Quantity, Unit, UnreadableError

Units = Literal["conventional", "si"]
ENOUGH_FOR_A_MEDIAN = 8
SAMPLED = 300

_GIVES = {"urea": ("bun",), "blood_pressure": PRESSURES}
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")
_BOTH_PRESSURES = re.compile(r"([^/]*[0-9])\s*[/\\]\s*([0-9].*)")


@dataclass(frozen=True)
class Column:
    header: str
    meaning: Meaning
    """What it is read as, with the unit taken."""
    inputs: dict[str, Coded[Cell]] = field(default_factory=dict)
    doubt: str = ""
    """Why it cannot be read until the user has said how."""
    answers: tuple[Meaning, ...] = ()
    """The likely ways to settle the doubt, besides ignoring it."""
    blocks: bool = False
    """Whether the doubt must be settled; if not, the column is left out."""

    @property
    def used(self) -> bool:
        return self.meaning.name != IGNORE and not self.doubt

    def set_aside(self) -> tuple[int, str]:
        """How many cells cannot be read, and why the first cannot."""
        found = [(read, read.array(lambda cell: bool(cell.problem), bool)) for read in self.inputs.values()]
        first = next((read[int(bad.argmax())].problem for read, bad in found if bad.any()), "")
        return max((int(bad.sum()) for _, bad in found), default=0), first

    @property
    def mostly_unreadable(self) -> bool:
        read = (each.array(lambda cell: bool(cell.entry), bool).sum() for each in self.inputs.values())
        return self.set_aside()[0] > max([2, *read])

    @property
    def question(self) -> str:
        """The doubt, with the flags that settle it."""
        flags = (f'--column "{answer.setting(self.header)}"' for answer in (*self.answers, Meaning(IGNORE)))
        return f"Column “{self.header}”: {self.doubt} Add {' or '.join(flags)}."


@dataclass(frozen=True)
class _Source:
    header: str
    meaning: Meaning
    texts: Coded[str]
    told: bool
    """Whether the meaning is the user's word, which is not questioned."""
    today: date

    def read(self, unit: str, retype: Retype) -> Column:
        name = self.meaning.name
        read = self.texts.map(lambda text: cells.read_cell(name, text, retype, self.today))
        return Column(self.header, Meaning(name, unit), {gives(name)[0]: read})

    def ask(self, doubt: str, units: Collection[str]) -> Column:
        return Column(self.header, self.meaning, {}, doubt, tuple(Meaning(self.meaning.name, unit) for unit in units))

    def refuse(self, accepted: str) -> RefusedError:
        return RefusedError(f"--column “{self.meaning.setting(self.header)}”: after the colon, write {accepted}.")


def gives(name: str) -> tuple[str, ...]:
    return _GIVES.get(name, (name,))


def ways_to_read(name: str) -> list[str]:
    """The units, notations or orders of dates that a setting can state."""
    if isinstance(CATALOGUE.get(name), Acuity):
        return list(NOTATIONS)
    return [*cells.DATE_ORDERS] if isinstance(CATALOGUE.get(name), Day) else [unit.symbol for unit in units_of(name)]


def read_columns(
    texts: dict[str, Coded[str]],
    told: dict[str, Meaning],
    units: Units | None,
    needed: Collection[str] | None,
    today: date,
) -> list[Column]:
    taken = {name for meaning in told.values() for name in gives(meaning.name)}
    found = {header: meaning for header in texts if header not in told and (meaning := recognise(header))}
    meanings = {header: m for header, m in found.items() if taken.isdisjoint(gives(m.name))} | told
    ids = sorted((header for header, meaning in meanings.items() if meaning.name == "patient_id"), key=preference)
    if not ids and (ids := [header for header in found if header.lower() == "patient" and header in meanings]):
        meanings[ids[0]] = Meaning("patient_id")
    meanings |= dict.fromkeys(ids[1:], Meaning(IGNORE))
    some_in_si = any(unit_called(m.name, m.unit) in units_of(m.name)[1:2] for m in meanings.values())
    columns = [
        _read(_Source(header, meanings.get(header, Meaning(IGNORE)), column, header in told, today), units, some_in_si)
        for header, column in texts.items()
    ]
    wanted = {"patient_id", *(CATALOGUE if needed is None else needed)}
    wanted |= {source for name, source in FOLLOWS_FROM.items() if name in wanted}
    return [
        replace(column, blocks=bool(column.doubt) and not wanted.isdisjoint(gives(column.meaning.name)))
        for column in _without_rivals(columns)
    ]


def _without_rivals(columns: Sequence[Column]) -> Iterator[Column]:
    """An empty column gives way to a filled one; between two that are filled, the user chooses."""
    filled = [c for c in columns if c.doubt or any(any(map(any, read.values)) for read in c.inputs.values())]
    for column in columns:
        names = set(gives(column.meaning.name))
        rivals = [other.header for other in filled if other is not column and names & {*gives(other.meaning.name)}]
        if not rivals:
            yield column
        elif any(column is other for other in filled):
            doubt = f"it gives the same input as “{rivals[0]}”, and only one can be used."
            yield Column(column.header, column.meaning, {}, doubt, column.answers or (column.meaning,))
        else:
            yield Column(column.header, Meaning(IGNORE))


def _read(source: _Source, units: Units | None, some_in_si: bool) -> Column:
    name = source.meaning.name
    spec = CATALOGUE.get(gives(name)[0])
    if name == "patient_id" and (rounded := next(filter(_ROUNDED.fullmatch, source.texts.values), None)):
        return source.ask(f"a spreadsheet has rounded IDs such as {rounded}. Export them again, as text.", ())
    if name in (IGNORE, *ABOUT_THE_PERSON):
        return Column(source.header, Meaning(name))
    if name == "blood_pressure":
        column = _pressures(source)
    elif isinstance(spec, Quantity):
        column = _quantity(source, spec, units, some_in_si)
    elif isinstance(spec, Choice):
        column = _choice(source, spec)
    elif isinstance(spec, Day):
        column = _day(source)
    elif isinstance(spec, Acuity):
        column = _acuity(source)
    else:
        column = source.read("", lambda text: ("" if cells.is_blank(text) else text, ""))
    return column if source.told or column.doubt else _unless_unreadable(source, column)


def _is_bare(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9.,]*[0-9]", text))


def _unless_unreadable(source: _Source, column: Column) -> Column:
    """Where most cells are no value of the input, the header probably means something else."""
    if not column.mostly_unreadable:
        return column
    doubt = f"most of it cannot be read as {TARGETS[column.meaning.name]}. {column.set_aside()[1]}"
    return source.ask(doubt, [column.meaning.unit])


def _pressures(source: _Source) -> Column:
    halves = source.texts.map(lambda text: m.groups() if (m := _BOTH_PRESSURES.fullmatch(text[:99])) else (text, ""))
    inputs: dict[str, Coded[Cell]] = {}
    for place, name in enumerate(gives("blood_pressure")):
        half = replace(source, meaning=Meaning(name), texts=Coded(halves.codes, [h[place] for h in halves.values]))
        inputs |= half.read("", cells.as_number("mmHg", "")).inputs
    return Column(source.header, Meaning("blood_pressure", "mmHg"), inputs)


def _quantity(source: _Source, spec: Quantity, units: Units | None, some_in_si: bool) -> Column:
    name, spelling = source.meaning
    options = units_of(name)
    if name == "systolic_bp" and any(_BOTH_PRESSURES.fullmatch(text[:99]) for text in source.texts.values):
        return _pressures(source)
    stated = unit_called(name, spelling)
    if spelling and not stated:
        symbols = [unit.symbol for unit in options]
        if source.told:
            raise source.refuse(" or ".join(symbols))
        return source.ask(
            f"“{spelling}” is not a unit of {spec.in_sentence}. If it is the unit, convert the file first.", symbols
        )
    unit = stated or options[:2][-1 if units == "si" else 0]
    mark = cells.decimal_mark(source.texts.values)
    numbers = _bare_numbers(source.texts, mark)
    # A spreadsheet keeps a typed 7.2% as 0.072.
    fractions = unit.symbol == "%" and len(numbers) > 0 and bool(0 < np.median(numbers) < spec.possible[1] / 100)
    if len(numbers) and not fractions and not (source.told and stated):
        unsaid = not (stated or units)
        fitting = [other for other in options if _fits(spec, other, numbers, typically=unsaid)]
        middle = f"its middle value, {np.median(numbers):g},"
        if fitting and unit not in fitting:
            return source.ask(f"{middle} does not fit {unit.symbol}.", [each.symbol for each in (*fitting, unit)])
        if unsaid and some_in_si and source.header != name and options[1:2] and options[1] in fitting:
            doubt = f"it states no unit, other columns are in SI units, and {middle} fits more than one."
            return source.ask(doubt, [each.symbol for each in fitting])
    return source.read(unit.symbol, cells.as_number(unit.symbol, mark, fractions))


def _bare_numbers(texts: Coded[str], mark: str) -> np.ndarray:
    """An even sample of the numbers that state no unit of their own."""
    bare = np.flatnonzero(texts.array(_is_bare, bool))
    retype = cells.as_number("", mark)
    typed = (retype(text)[0].strip().replace(",", ".") for text in texts.take(bare[:: len(bare) // SAMPLED + 1]))
    return np.array([float(text) for text in typed if re.fullmatch(r"[0-9]*\.?[0-9]+", text)])


def _fits(spec: Quantity, unit: Unit, numbers: np.ndarray, typically: bool) -> bool:
    typical = spec.typical if typically and len(numbers) >= ENOUGH_FOR_A_MEDIAN else None
    low, high = typical or spec.possible
    middle = float(np.median(numbers))
    return middle >= unit.lowest and low <= unit.to_standard(middle) <= high


def _acuity(source: _Source) -> Column:
    notation = notation_called(source.meaning.unit)
    if source.told and source.meaning.unit and not notation:
        raise source.refuse(" or ".join(NOTATIONS))
    if not notation and (bare := next(filter(_is_bare, source.texts.values), None)):
        return source.ask(f"a bare acuity, such as {bare}, depends on its notation.", NOTATIONS)
    return source.read(
        notation, lambda text: (NOTATIONS[notation].format(text) if _is_bare(text) and notation else text, "")
    )


def _choice(source: _Source, spec: Choice) -> Column:
    yes_no = spec.options == ("no", "yes")
    pairs = re.findall(r"([^=,;/\s]+)\s*=\s*([^=,;/]+?)(?=\s*(?:[,;/]|$)|\s+[^=,;/\s]+\s*=)", source.meaning.unit)
    try:
        codes = {cells.code(given): spec.read(meant).typed for given, meant in pairs}
    except UnreadableError:
        codes = {}
    if source.told and source.meaning.unit and not codes:
        raise source.refuse(f"what each code means, as in 1={spec.options[0]},2={spec.options[1]}")
    stated = ",".join(f"{given}={meant}" for given, meant in codes.items())
    present = set(map(cells.code, source.texts.values))
    if not codes and len(spec.options) == 2:
        other = "2" if "2" in present and "0" not in present else "0"
        if (other == "2") if yes_no else not present.isdisjoint("012"):
            ways = [f"1={first},{other}={second}" for first, second in (spec.options, spec.options[::-1])]
            return source.ask(f"it is coded 1 and {other}, which systems use both ways round.", ways)
    if not codes and spec.options == GRADES and _mostly_numbers(source.texts):
        firsts = (0,) if "0" in present else (0, 1)
        ways = [",".join(f"{n}={grade}" for n, grade in enumerate(GRADES[:-1], first)) for first in firsts]
        return source.ask("its grades are numbers, whose meaning depends on the scale.", ways)
    if spec.name == "deceased":
        dates = (text for text in source.texts.values if _is_date(text, source.today) and not cells.is_blank(text))
        codes = dict.fromkeys(map(cells.code, dates), "yes") | codes
    return source.read(stated, cells.as_choice((cells.YES_NO if yes_no else {}) | codes))


def _mostly_numbers(texts: Coded[str]) -> bool:
    return bool(2 * texts.array(_is_bare, bool).sum() > texts.array(lambda text: not cells.is_blank(text), bool).sum())


def _is_date(text: str, today: date) -> bool:
    return any(cells.read_cell("birth_date", text, cells.as_date(o, today), today).entry for o in cells.DATE_ORDERS)


def _day(source: _Source) -> Column:
    stated = "".join(dict.fromkeys(re.sub(r"[^a-z]", "", source.meaning.unit.lower())))
    if source.told and stated and stated not in (*cells.DATE_ORDERS, "ymd"):
        raise source.refuse("dmy for day first or mdy for month first")
    open_orders = cells.date_orders(source.texts.values)
    if stated in cells.DATE_ORDERS and (source.told or stated in open_orders):
        open_orders = {stated}
    if len(open_orders) > 1:
        example = next(text for text in source.texts.values if cells.date_orders([text]))
        return source.ask(
            f"its dates, such as {example}, do not settle whether the day or the month is first.", cells.DATE_ORDERS
        )
    order = open_orders.pop() if open_orders else ""
    return source.read(order, cells.as_date(order, source.today))
