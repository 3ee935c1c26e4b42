"""A list's checked inputs, column by column. Each row holds what the form would make of the same values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.cells import BLANK, YES_NO, Cell, code, is_blank, tidy
from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.exchange.lists.columns import Column
from retinatriage.exchange.lists.headers import find_header
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import (
    CONTRADICTIONS,
    FOLLOWS_FROM,
    Checked,
    follow_dates,
    number_of,
    without_contradictions,
)

Inputs = Mapping[str, Coded[Cell]]


class SetAside(NamedTuple):
    line: int
    """The row's number as a spreadsheet shows it."""
    name: str
    problem: str


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    columns: Sequence[Column]
    """Every column in the file's order, with what it is read as and in which unit."""
    inputs: Inputs
    today: date

    def __len__(self) -> int:
        return len(self.sheet.lines)

    @cached_property
    def ids(self) -> list[str]:
        """Empty for a row that has none."""
        return self.about("patient_id")

    @property
    def mapping(self) -> list[Column]:
        return [column for column in self.columns if column.used]

    @property
    def unused(self) -> list[str]:
        return [column.header for column in self.columns if not column.used]

    def about(self, name: str) -> list[str]:
        """Each row's `patient_id`, `name` or `phone`. Several columns, such as first and last name, are joined."""
        found = [self.sheet.columns[column.header] for column in self.mapping if column.meaning.name == name]
        parts = [part.map(lambda text: "" if _names_nobody(text) else tidy(text)).take() for part in found]
        if len(parts) < 2:
            return parts[0] if parts else [""] * len(self)
        return [(", " if name == "phone" else " ").join(filter(None, row)) for row in zip(*parts, strict=True)]

    def cells(self, name: str) -> Coded[Cell]:
        return self.inputs.get(name) or Coded.filled(BLANK, len(self))

    def numbers(self, names: Sequence[str]) -> np.ndarray:
        """A row for each patient, as `Checked.number` gives them, with NaN for a blank or a cell set aside."""
        return np.column_stack([_numbers(name, self.cells(name)) for name in names])

    def texts(self, name: str) -> list[str]:
        """An input as text, such as `ethnicity` or `sex`; empty where unknown."""
        return self.cells(name).map(lambda cell: cell.entry.typed if cell.entry else "").take()

    def raw(self, header: str) -> list[str]:
        return self.sheet.columns[find_header(header, self.sheet.columns)].take()

    def outcome(self, header: str) -> np.ndarray:
        """1 for yes, 0 for no, and NaN where it is not known."""
        header = find_header(header, self.sheet.columns)
        texts = self.sheet.columns[header]
        unclear = texts.array(lambda text: code(text) not in YES_NO and not is_blank(text), bool)
        if unclear.any():
            row = int(unclear.argmax())
            raise RefusedError(
                f"Outcome “{header}”, row {self.sheet.lines[row]}: “{texts[row][:40]}” is neither yes nor no. "
                "Write yes or no (or 1 or 0), and leave it blank where there was no exam."
            )
        return texts.array(lambda text: {"yes": 1, "no": 0}.get(YES_NO.get(code(text), ""), np.nan))

    def checked(self, row: int) -> Checked:
        return _checked(self.inputs, row, self.today)

    def set_aside(self) -> Iterator[SetAside]:
        for name, column in self.inputs.items():
            for row in np.flatnonzero(column.array(lambda cell: bool(cell.problem), bool)):
                yield SetAside(int(self.sheet.lines[row]), name, column[row].problem)


def make_table(sheet: Sheet, columns: Sequence[Column], today: date) -> Table:
    inputs = {name: read for column in columns for name, read in column.inputs.items()}
    for name, source in FOLLOWS_FROM.items():
        if source in inputs:
            pair = {name: inputs.get(name) or Coded.filled(BLANK, len(sheet.lines)), source: inputs[source]}
            inputs |= _following(pair, today)
    inputs = {name: inputs[name] for name in CATALOGUE if name in inputs}
    return Table(sheet, columns, _uncontradicted(inputs, len(sheet.lines), today), today)


def _names_nobody(text: str) -> bool:
    """Short words are left alone, since Na and Nan are names."""
    return text.upper() in ("N/A", "#N/A", "NULL", "UNKNOWN", "-") or text in ("NA", "NaN", "nan")


def _numbers(name: str, column: Coded[Cell]) -> np.ndarray:
    return column.array(lambda cell: number_of(name, cell.entry) if cell.entry else np.nan)


def _checked(inputs: Inputs, row: int, today: date) -> Checked:
    found = [(name, column[row]) for name, column in inputs.items()]
    entries = {name: cell.entry for name, cell in found if cell.entry}
    return Checked(entries, {name: cell.problem for name, cell in found if cell.problem}, today)


def _following(pair: Inputs, today: date) -> dict[str, Coded[Cell]]:
    def follow(row: int) -> list[Cell]:
        given = _checked(pair, row, today)
        entries = dict(given.entries)
        problems = {**given.problems, **follow_dates(entries, given.problems, today)}
        return [
            Cell(problem=problems[name]) if name in problems else Cell(entries.get(name), "", column[row].remark)
            for name, column in pair.items()
        ]

    followed = once_for_each_kind((column.codes for column in pair.values()), follow)
    return {name: Coded(followed.codes, [both[place] for both in followed.values]) for place, name in enumerate(pair)}


def _uncontradicted(inputs: Inputs, rows: int, today: date) -> Inputs:
    """Whole columns show which rows contradict themselves; only those are checked one by one."""
    suspect = np.zeros(rows, bool)
    for blamed, other, found, _ in CONTRADICTIONS:
        if blamed in inputs and other in inputs:
            suspect |= found(_numbers(blamed, inputs[blamed]), _numbers(other, inputs[other]))
    if not suspect.any():
        return inputs
    mended = {name: Coded(column.codes.astype(np.int32), list(column.values)) for name, column in inputs.items()}
    places: dict[tuple[str, str], int] = {}
    for row in np.flatnonzero(suspect).tolist():
        before = _checked(inputs, row, today)
        after = without_contradictions(before)
        for name in before.entries.keys() - after.entries.keys():
            column, problem = mended[name], after.problems.get(name, "")
            column.codes[row] = places.setdefault((name, problem), len(column.values))
            if column.codes[row] == len(column.values):
                column.values.append(Cell(problem=problem))
    return mended
