"""A column before and after it is read. What is ambiguous becomes a question, never a guess."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.headers import EYE_FINDINGS, IGNORE, OUTCOME, SIDELESS, UNIT_OF, Meaning
from retinatriage.inputs.catalogue import PRESSURES
from retinatriage.inputs.cells import Cell, Retype, code, is_missing, read_cell, tidy
from retinatriage.inputs.dates import possible_orders
from retinatriage.inputs.grades import EyeFinding
from retinatriage.inputs.vision import EYES
from retinatriage.inputs.vocabulary import ENGLISH

Units = Literal["conventional", "si"]

SAMPLED = 300
"""How many different cells are enough to tell what a column holds."""

_GIVES = {
    "urea": ("bun",),
    "blood_pressure": PRESSURES,
    "age_and_sex": ("age", "sex"),
    "status": ("deceased",),
    **{name: tuple(f"{eye}_{name}" for eye in EYES) for name in SIDELESS},
}
_SHARED = {
    IGNORE,
    OUTCOME,
    "name",
    "phone",
    "deceased",
    "notes",
    "attendance",
    "image_quality",
    "acuity_date",
    "exclusion",
    *EYE_FINDINGS,
    *UNIT_OF,
}
_CODE = re.compile(r"([^=:,;/\s]+)\s*[=:]\s*([^=:,;/]+?)(?=\s*(?:[,;/]|$)|\s+[^=:,;/\s]+\s*[=:])")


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
    findings: Coded[EyeFinding | None] | None = None
    """For a column of exam results, all that each says."""
    days: Coded[date | None] | None = None
    """For a column of dates of other values, or of deaths."""
    answer: Meaning | None = None
    """What the user has said of it that holds for later lists too."""
    passed_over: bool = False
    """Whether its header names an own input of the pack in use, and the user or its cells have said otherwise."""

    @property
    def used(self) -> bool:
        return self.meaning.name != IGNORE and not self.doubt

    def set_aside(self) -> tuple[int, str]:
        """Count the cells that cannot be read, and say why the first cannot."""
        found = [(cells, has_problem(cells)) for cells in self.inputs.values()]
        first = next((cells[int(bad.argmax())].problem for cells, bad in found if bad.any()), "")
        return max((int(bad.sum()) for _, bad in found), default=0), first

    def count_read(self) -> int:
        """Count the cells that were understood."""
        read = [has_entry(cells) for cells in self.inputs.values()]
        read += (each.array(bool, bool) for each in (self.findings, self.days) if each)
        return max((int(rows.sum()) for rows in read), default=0)

    @property
    def mostly_unreadable(self) -> bool:
        return self.set_aside()[0] > max(2, self.count_read())

    @property
    def ways_out(self) -> tuple[Meaning, ...]:
        return self.answers if self.meaning.name == OUTCOME else (*self.answers, Meaning(IGNORE))

    @property
    def question(self) -> str:
        """The doubt, with the flags that settle it."""
        flags = [f'--column "{way.setting(self.header)}"' for way in self.ways_out]
        if self.meaning.name == IGNORE:
            flags.insert(0, f'--column "{self.header}=NAME"')
        return f"Column “{self.header}”: {self.doubt} Add {' or '.join(flags)}."


@dataclass(frozen=True)
class RawColumn:
    """A column's text, and what it is about to be read as."""

    header: str
    meaning: Meaning
    texts: Coded[str]
    told: bool
    """Whether the meaning is the user's word, which is not questioned."""
    today: date
    language: str = ENGLISH

    def read(self, unit: str, retype: Retype) -> Column:
        name = self.meaning.name
        cells = self.texts.map(lambda text: read_cell(name, text, retype, self.today))
        return Column(self.header, Meaning(name, unit), {gives(name)[0]: cells})

    def ask(self, doubt: str, units: Collection[str]) -> Column:
        return Column(self.header, self.meaning, {}, doubt, tuple(Meaning(self.meaning.name, unit) for unit in units))

    def ask_which_way(self, codes: Sequence[str], options: Sequence[str]) -> Column:
        ways = [as_setting(dict(zip(codes, way, strict=True))) for way in (options, options[::-1])]
        return self.ask(f"it is coded {' and '.join(codes)}, which could be meant either way round.", ways)

    def refuse(self, accepted: str) -> RefusedError:
        return RefusedError(f"--column “{self.meaning.setting(self.header)}”: after the colon, write {accepted}.")

    def legend(self, read: Callable[[str], str], options: Sequence[str]) -> dict[str, str]:
        """Return the codes that the header or the setting gives, as in “1=female,2=male” or “Female=1, Male=2”."""
        pairs = _CODE.findall(re.sub(r"\b([0-9]) ?[-–] ?(?=[^\W\d])", r"\1=", self.meaning.unit))
        swapped = [(right, left) for left, right in pairs]
        codes_come_last = all(right.isdigit() and not left.isdigit() for left, right in pairs)
        for way in (swapped, pairs) if codes_come_last and not self.told else (pairs, swapped):
            codes = {code(given): read(meant) for given, meant in way if read(meant) or not is_missing(meant)}
            if codes and all(codes.values()):
                return {code(given): "" for given, _ in way} | codes
        if self.told and self.meaning.unit:
            raise self.refuse(f"what each code means, as in 1={options[0]},2={options[1]}")
        return {}

    @cached_property
    def counts(self) -> Counter[str]:
        """How often the commonest cells occur, less those that say that there is no value."""
        counts = self.texts.counts()
        found: Counter[str] = Counter()
        for place in np.argsort(-counts, kind="stable")[:SAMPLED].tolist():
            text = tidy(self.texts.values[place])
            if counts[place] and (not is_missing(text) or code(text) == "none"):
                found[text] += int(counts[place])
        return found

    @cached_property
    def date_orders(self) -> frozenset[str]:
        """The orders of day, month and year that its dates leave open."""
        return frozenset(possible_orders(map(tidy, self.texts.values), self.today))

    @property
    def codes(self) -> list[str]:
        """The different answers, the commonest first."""
        return list(dict.fromkeys(code(text) for text, _ in self.counts.most_common()))

    def mostly(self, holds: Callable[[str], object]) -> bool:
        """Tell whether more than half of the cells pass a test. It stops as soon as that is settled."""
        total, passed, failed = self.counts.total(), 0, 0
        for text, count in self.counts.items():
            if holds(text):
                passed += count
            else:
                failed += count
            if 2 * passed > total or 2 * failed >= total:
                break
        return 2 * passed > total


def gives(name: str) -> tuple[str, ...]:
    """Name the inputs that a column with this meaning gives."""
    return _GIVES.get(name, (name,))


def alone_gives(name: str) -> set[str]:
    """Name the inputs about which no other column may disagree with it."""
    return set(gives(name)) - _SHARED


def as_setting(codes: Mapping[str, str]) -> str:
    return ",".join(f"{given}={meant or 'unknown'}" for given, meant in codes.items())


def has_entry(cells: Coded[Cell]) -> np.ndarray:
    return cells.array(lambda cell: cell.entry is not None, bool)


def has_problem(cells: Coded[Cell]) -> np.ndarray:
    return cells.array(lambda cell: bool(cell.problem), bool)
