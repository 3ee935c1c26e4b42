"""A file's patients, with what each of its columns was read as."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.cells import YES_NO, code, is_blank, tidy
from retinatriage.exchange.lists.columns import Column
from retinatriage.exchange.lists.headers import ABOUT_THE_PERSON, find_header
from retinatriage.exchange.lists.people import tell_apart
from retinatriage.exchange.lists.roster import Roster, cross_checked
from retinatriage.exchange.lists.sheets import Sheet

_JOINERS = "\u200c\u200d"
"""Invisible, but part of the spelling in several scripts."""
_NOBODY = frozenset(
    {"N/A", "n/a", "#N/A", "NA", "NaN", "nan", "NULL", "null", "unknown", "Unknown", "UNKNOWN", "-", "?"}
)
_RESULTS = (
    {word: float(answer == "yes") for word, answer in YES_NO.items()}
    | {"dr": 1, "retinopathy": 1, "nodr": 0, "noretinopathy": 0}
    | dict.fromkeys(("ungradable", "ungradeable"), np.nan)
)


@dataclass(frozen=True)
class Table(Roster):
    sheet: Sheet
    columns: Sequence[Column]
    """Every column in the file's order, with what it is read as and in which unit."""

    @property
    def mapping(self) -> list[Column]:
        return [column for column in self.columns if column.used]

    @property
    def unused(self) -> list[str]:
        return [column.header for column in self.columns if not column.used]

    def raw(self, header: str) -> list[str]:
        return self.sheet.columns[find_header(header, self.sheet.columns)].take()

    def outcome(self, header: str) -> np.ndarray:
        """1 for yes, 0 for no, and NaN where it is not known."""
        header = find_header(header, self.sheet.columns)
        texts = self.sheet.columns[header]
        words = texts.map(lambda text: code(text).replace("_", ""))
        unclear = words.array(lambda word: word not in _RESULTS and not is_blank(word), bool)
        if unclear.any():
            row = int(unclear.argmax())
            raise RefusedError(
                f"Outcome “{header}”, row {self.sheet.lines[row]}: “{texts[row][:40]}” is neither yes nor no. "
                "Write yes or no (or 1 or 0), and leave it blank where there was no exam."
            )
        return words.array(lambda word: _RESULTS.get(word, np.nan))


def make_table(sheet: Sheet, columns: Sequence[Column], today: date) -> Table:
    ids, names, phones = (_about(name, sheet, columns) for name in ABOUT_THE_PERSON)
    read = {name: cells for column in columns for name, cells in column.inputs.items()}
    table = Table(ids, names, phones, ids, sheet.lines, cross_checked(read, len(ids), today), today, sheet, columns)
    return replace(table, people=tell_apart(ids, names, table.texts("birth_date")))


def _about(name: str, sheet: Sheet, columns: Sequence[Column]) -> list[str]:
    """Several columns, such as first and last name, are joined."""
    found = [sheet.columns[column.header] for column in columns if column.meaning.name == name]
    parts = [part.map(_identifier).take() for part in found]
    if len(parts) < 2:
        return parts[0] if parts else [""] * len(sheet.lines)
    return [(", " if name == "phone" else " ").join(filter(None, row)) for row in zip(*parts, strict=True)]


def _identifier(text: str) -> str:
    """Without what the eye cannot see, which would make two patients of one. Na, Nan and Null are names."""
    if not (text.isascii() and text.isprintable()):
        text = "".join(c for c in unicodedata.normalize("NFC", text) if c.isprintable() or c.isspace() or c in _JOINERS)
    plain = " ".join(tidy(text).split())
    # The cell's own string where it will do, so that a long list does not hold its names twice.
    return "" if plain in _NOBODY else text if plain == text else plain
