"""The kinds of input, and how each reads typed text."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import inf

EARLIEST_DATE = date(1900, 1, 1)

_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+))\s*([^0-9.,\s].*)?")
MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_ISO_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[T ]00:00(?::00(?:\.0+)?)?)?")


class UnreadableError(ValueError):
    """Text that is no possible value of its input. The message gives the likely mend."""


@dataclass(frozen=True)
class Entry:
    """One checked value. Reading `typed` again gives the same entry."""

    typed: str
    """A number as it was typed with the unit that it was typed in ("7,5 %"), a choice, or an ISO date."""
    value: float | str
    """The number in `unit`, the choice, or the ISO date."""
    unit: str = ""
    """The input's standard unit, whichever one was typed."""
    derived_from: str | None = None
    """The date that this value follows from, where it was not typed itself."""

    @property
    def shown(self) -> str:
        """As typed, less a field's map and the long tail of digits that a computed number brings."""
        return re.sub(r"(?<=[.,][0-9]{3})[0-9]{2,}", "…", self.typed.partition(";")[0])


def fold(text: str) -> str:
    """The form in which spellings are compared: letter case, spaces and the micro sign do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").split())


@dataclass(frozen=True)
class Unit:
    """A number in this unit is `scale` × the number in the input's standard unit + `offset`."""

    symbol: str
    scale: float = 1.0
    offset: float = 0.0
    spellings: tuple[str, ...] = ()
    lowest: float = -inf
    """Below this, a number is far more likely to belong to another unit than to be true."""

    def to_standard(self, number: float) -> float:
        return round((number - self.offset) / self.scale, 9)

    def from_standard(self, value: float) -> float:
        return value * self.scale + self.offset


@dataclass(frozen=True)
class Named:
    name: str
    label: str
    synonyms: str = field(default="", kw_only=True)
    """What else a list's header may call it, with commas between."""
    loinc: str = field(default="", kw_only=True)
    """Its codes in lab files, with spaces between. The first is the one exported."""

    @property
    def in_sentence(self) -> str:
        """The label without its capital, unless it opens with an abbreviation such as HbA1c."""
        return self.label[0].lower() + self.label[1:] if self.label.split()[0].istitle() else self.label


@dataclass(frozen=True)
class Quantity(Named):
    """A measurement. The first unit is the standard one; the second, where there is one, is the SI unit."""

    units: tuple[Unit, ...]
    possible: tuple[float, float]
    skewed: bool = False
    """Whether ratios matter more than differences, so that models take its logarithm."""
    typical: tuple[float, float] | None = None
    """Where the median of any real list lies. It tells units apart whose possible ranges overlap."""

    @property
    def accepts(self) -> str:
        return "; ".join(self.span(*self.possible, unit) for unit in self.units)

    def read(self, text: str, unit: Unit | None = None) -> Entry:
        """Read a number with its unit. A bare number is in `unit`, or else in the standard unit."""
        match = _NUMBER_AND_UNIT.fullmatch(text)
        if not match or (match[2] and not (match[2][0].isalpha() or fold(match[2]) in self._by_spelling)):
            raise UnreadableError(f"“{text}” is not a number. Type one number, or leave it blank if unknown.")
        digits, stated = match.groups()
        unit = self.unit_named(stated) if stated else unit or self.units[0]
        number = float(digits.replace(",", "."))
        if MAYBE_THOUSANDS.fullmatch(digits) and self._allows(number * 1000, unit):
            raise UnreadableError(f"“{digits}” could be {number * 1000:g} or {number:g}. Type it without the comma.")
        if not self._allows(number, unit):
            raise UnreadableError(f"{digits} {unit.symbol} is not possible. {self._mend(digits, number, unit)}")
        return Entry(f"{digits} {unit.symbol}", unit.to_standard(number), self.units[0].symbol)

    def unit_named(self, spelling: str) -> Unit:
        if unit := self._by_spelling.get(fold(spelling)):
            return unit
        raise UnreadableError(f"“{spelling}” is not its unit. Use {' or '.join(u.symbol for u in self.units)}.")

    def span(self, low: float, high: float, unit: Unit) -> str:
        """Two values in the standard unit, worded as a range in `unit`."""
        low, high = (float(f"{max(unit.from_standard(end), unit.lowest):.4g}") for end in (low, high))
        return f"{low:g} to {high:g} {unit.symbol}"

    @cached_property
    def _by_spelling(self) -> dict[str, Unit]:
        return {fold(spelling): unit for unit in self.units for spelling in (unit.symbol, *unit.spellings)}

    def _allows(self, number: float, unit: Unit) -> bool:
        return number >= unit.lowest and self.possible[0] <= unit.to_standard(number) <= self.possible[1]

    def _mend(self, digits: str, number: float, unit: Unit) -> str:
        limits = f"The limits are {self.span(*self.possible, unit)}."
        likely = next((other for other in self.units[:2] if self._allows(number, other)), None)
        return f"Did you mean {digits} {likely.symbol}? {limits}" if likely else limits


@dataclass(frozen=True)
class Choice(Named):
    """One of a few answers. A model sees an answer as its place in `options`."""

    options: tuple[str, ...]
    spellings: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def accepts(self) -> str:
        return ", ".join(self.options)

    def read(self, text: str) -> Entry:
        known = {fold(option): option for option in self.options} | dict(self.spellings)
        if (option := known.get(fold(text))) is None:
            raise UnreadableError(f"“{text}” is not one of {self.accepts}. Leave it blank if unknown.")
        return Entry(option, option)


@dataclass(frozen=True)
class Day(Named):
    """A past date, year first, since 01/02/2024 means two different days."""

    accepts = "YYYY-MM-DD"

    def read(self, text: str) -> Entry:
        if not (match := _ISO_DATE.fullmatch(text)):
            raise UnreadableError(f"“{text}” is not a date in the form {self.accepts}. Type the year first.")
        try:
            day = date(*map(int, match.groups()))
        except ValueError:
            raise UnreadableError(f"“{text}” is not in the calendar. Type it as year-month-day.") from None
        if day < EARLIEST_DATE:
            raise UnreadableError(f"{day} is before {EARLIEST_DATE.year}. Check the year.")
        return Entry(day.isoformat(), day.isoformat())


@dataclass(frozen=True)
class Text(Named):
    """Free text, kept as typed."""

    accepts = "any text"

    def read(self, text: str) -> Entry:
        return Entry(text, text)
