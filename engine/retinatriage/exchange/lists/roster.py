"""Many patients' checked inputs, column by column. Each row holds what the form would make of the same values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from retinatriage.care.record import ImportedRow, ImportedValue
from retinatriage.exchange.lists.coded import Coded, combine, once_for_each_kind
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES
from retinatriage.inputs.cells import BLANK, Cell
from retinatriage.inputs.checking import (
    CONTRADICTIONS,
    FOLLOWS_FROM,
    Checked,
    follow_dates,
    follow_eyes,
    number_of,
    without_contradictions,
    years_since,
)
from retinatriage.inputs.dates import UNIX_EPOCH
from retinatriage.inputs.kinds import Day

Inputs = Mapping[str, Coded[Cell]]
Dates = Mapping[str, Coded[date | None]]


class SetAside(NamedTuple):
    line: int
    name: str
    problem: str


@dataclass(frozen=True)
class Roster:
    ids: Sequence[str]
    """Empty for a row that has none, as are `names` and `phones`."""
    names: Sequence[str]
    phones: Sequence[str]
    people: Sequence[str]
    """Equal for the rows of one person, as `tell_apart` gives them."""
    lines: np.ndarray
    """Each row's number as a spreadsheet shows it; 0 for a patient who came by another way."""
    inputs: Inputs
    """As `cross_checked` gives them."""
    today: date
    recalled: Mapping[int, Checked] = field(default_factory=dict, kw_only=True)
    """The rows that stand for a whole record, which holds more than columns can: dates and open referrals."""
    dates: Dates = field(default_factory=dict, kw_only=True)
    """By input, the days on which its values were measured, where the file gives them."""
    source: str = field(default="", kw_only=True)
    kept: np.ndarray | None = field(default=None, kw_only=True)
    """Once `folded` has joined each person's rows, the row that stands for each."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def sharing_ids(self) -> np.ndarray:
        """Which rows have an ID that another person's has too."""
        return np.fromiter(map(ne, self.people, self.ids), bool, len(self))

    def cells(self, name: str) -> Coded[Cell]:
        return self.inputs.get(name) or Coded.filled(BLANK, len(self))

    def numbers(self, names: Sequence[str]) -> np.ndarray:
        """A row for each patient, as `Checked.number` gives them, with NaN for a blank or a cell set aside."""
        rows = np.empty((len(self), len(names)))
        for place, name in enumerate(names):
            rows[:, place] = _numbers(name, self.cells(name))
        return rows

    def texts(self, name: str) -> list[str]:
        """An input as text, such as `ethnicity` or `sex`; empty where unknown."""
        return self.cells(name).map(lambda cell: cell.entry.typed if cell.entry else "").take()

    def checked(self, row: int) -> Checked:
        return self.recalled.get(row) or _checked(self.inputs, row, self.today)

    def imported_row(self, row: int, **more: Any) -> ImportedRow:
        """Return a row as the register keeps it. What follows from a date is worked out again on the day.

        `more` are further fields of the result.
        """
        values = {name: value for name, column in self._imported.items() if (value := column[row])}
        dates = {name: day for name, days in self.dates.items() if name in values and (day := days[row])}
        return ImportedRow(self.today, values, dates, source=self.source, line=int(self.lines[row]), **more)

    def day_of(self, row: int) -> date | None:
        """Return the latest day on which anything in a row was measured or examined."""
        exam = self.inputs["last_exam_date"][row].entry if "last_exam_date" in self.inputs else None
        days = [days[row] for days in self.dates.values()] + [date.fromisoformat(exam.typed) if exam else None]
        return max(filter(None, days), default=None)

    @cached_property
    def _imported(self) -> dict[str, Coded[ImportedValue]]:
        return {name: column.map(partial(_imported_value, self.inputs)) for name, column in self.inputs.items()}

    def set_aside(self) -> Iterator[SetAside]:
        for name, column in self.inputs.items():
            for row in np.flatnonzero(column.array(lambda cell: bool(cell.problem), bool)).tolist():
                yield SetAside(int(self.lines[row]), name, column[row].problem)


def cross_checked(read: Inputs, rows: int, today: date) -> Inputs:
    """With age and duration following their dates, and contradictions set aside."""
    inputs = dict(read)
    for name, source in FOLLOWS_FROM.items():
        if source in inputs:
            inputs |= _following(name, inputs.get(name) or Coded.filled(BLANK, rows), source, inputs[source], today)
    if eyes := [name for name in EYE_GRADES if name in inputs]:
        inputs["last_exam_grade"] = _worse_eye(
            {name: inputs[name] for name in (*eyes, "last_exam_grade") if name in inputs}
        )
    return _uncontradicted({name: inputs[name] for name in CATALOGUE.in_order(inputs)}, rows, today)


def _imported_value(inputs: Inputs, cell: Cell) -> ImportedValue:
    source = cell.entry.derived_from if cell.entry else None
    if source in FOLLOWS_FROM.values() and source in inputs:
        return ""
    typed = cell.entry.typed if cell.entry else ""
    return (typed, cell.problem, cell.remark) if cell.problem or cell.remark else typed


def _numbers(name: str, column: Coded[Cell]) -> np.ndarray:
    if name not in column.measured:
        column.measured[name] = _numbers_of(name, column.values)
    return np.asarray(column.measured[name][column.codes])


def _numbers_of(name: str, cells: Sequence[Cell]) -> np.ndarray:
    if not isinstance(CATALOGUE.get(name), Day):
        return np.array([number_of(name, cell.entry) if cell.entry else np.nan for cell in cells], float)
    # A list has thousands of different dates, and numpy reads them all at once.
    days = np.array([(cell.entry and cell.entry.value) or "NaT" for cell in cells], "datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(float) + UNIX_EPOCH.toordinal())


def _checked(inputs: Inputs, row: int, today: date) -> Checked:
    entries, problems, unclear = {}, {}, set()
    for name, column in inputs.items():
        if (cell := column[row]).entry:
            entries[name] = cell.entry
        elif cell.problem:
            problems[name] = cell.problem
        if cell.problem:
            unclear.add(name)
    return Checked(entries, problems, today, unclear=frozenset(unclear))


def _worse_eye(grades: Inputs) -> Coded[Cell]:
    def worse(row: int) -> Cell:
        stated = grades["last_exam_grade"][row] if "last_exam_grade" in grades else BLANK
        entries = {name: entry for name, column in grades.items() if (entry := column[row].entry)}
        follow_eyes(entries)
        return stated if stated.problem else stated._replace(entry=entries.get("last_exam_grade"))

    return once_for_each_kind((column.codes for column in grades.values()), worse)


def _following(name: str, own: Coded[Cell], source: str, dates: Coded[Cell], today: date) -> dict[str, Coded[Cell]]:
    """Return the columns of an age or a duration and of its dates, once the one has followed the other."""

    def follow(row: int) -> tuple[Cell, str]:
        """Return the row's years, and any problem with its date."""
        cell, day = own[row], dates[row].entry
        if cell.problem or not day:
            return cell, ""
        entries = {source: day, name: cell.entry} if cell.entry else {source: day}
        problems = follow_dates(entries, {}, today)
        cell = Cell(problem=problems[name]) if name in problems else Cell(entries.get(name), "", cell.remark)
        return cell, problems.get(source, "")

    # Thousands of dates give a hundred ages, and all later work is done once for each.
    years = Coded.of(years_since(name, day.entry.typed, today) if day.entry else None for day in dates.values)
    followed = once_for_each_kind((own.codes, years.codes[dates.codes]), follow)
    cells = Coded.of(cell for cell, _ in followed.values)
    problems = Coded.of(problem for _, problem in followed.values)
    if any(problems.values):
        by_row = Coded(problems.codes[followed.codes], problems.values)
        dates = combine(lambda day, problem: Cell(problem=problem) if problem else day, dates, by_row)
    return {name: Coded(cells.codes[followed.codes], cells.values), source: dates}


def _uncontradicted(inputs: Inputs, rows: int, today: date) -> Inputs:
    """Whole columns show which rows contradict themselves; only those are checked one by one."""
    suspect = np.zeros(rows, bool)
    for blamed, other, found, _ in CONTRADICTIONS:
        if blamed in inputs and other in inputs:
            suspect |= found(_numbers(blamed, inputs[blamed]), _numbers(other, inputs[other]))
    if not suspect.any():
        return inputs
    corrected = {name: Coded(column.codes.astype(np.int32), list(column.values)) for name, column in inputs.items()}
    places: dict[tuple[str, str], int] = {}
    for row in np.flatnonzero(suspect).tolist():
        before = _checked(inputs, row, today)
        after = without_contradictions(before)
        for name in before.entries.keys() - after.entries.keys():
            column, problem = corrected[name], after.problems.get(name, "")
            column.codes[row] = places.setdefault((name, problem), len(column.values))
            if column.codes[row] == len(column.values):
                column.values.append(Cell(problem=problem))
    return corrected
