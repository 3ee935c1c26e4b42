"""The kinds of input, and how each reads typed text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from retinatriage.inputs.numbers import MAYBE_THOUSANDS, Number, split_number, to_five_figures
from retinatriage.inputs.text import UnreadableError, fold
from retinatriage.inputs.units import Unit, match_unit
from retinatriage.words import rounded

EARLIEST_DATE = date(1900, 1, 1)
NO_YES = ("no", "yes")
YES_NO_SPELLINGS = dict.fromkeys(("y", "true", "1", "1.0"), "yes") | dict.fromkeys(("n", "false", "0", "0.0"), "no")

_ISO_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[T ]00:00(?::00(?:\.0+)?)?)?")
_LONG_DECIMAL = re.compile(r"[0-9]*([.,])[0-9]{3,}")
_ONE_YEAR = re.compile(r"^1(?:[.,]0*)? years$")
_SPAN = re.compile(
    r"(?:([0-9]*[.,]?[0-9]+)(?:y|yrs?|years?),?)?(?:([0-9]*[.,]?[0-9]+)(?:m|mos?|mths?|months?))?"
    r"(?:([0-9]+)(?:w|wks?|weeks?))?|new|newlydiagnosed"
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One checked value. Reading `typed` again gives the same entry."""

    typed: str
    """A number as it was typed with the unit that it was typed in ("7,5 %"), a choice, an ISO date, or a longer
    period ("Mar 2026")."""
    value: float | str
    """The number in `unit`, the choice, or the ISO date, which for a period is the day that stands for it.

    A symptom's onset may be words that name no date. Its value is then empty.
    """
    unit: str = ""
    """The input's standard unit, whichever one was typed."""
    derived_from: str | None = None
    """The date that this value follows from, where it was not typed itself."""

    @property
    def shown(self) -> str:
        """As typed, less a field's map, and with a computed number's tail of digits rounded off."""
        text = self.typed.partition(";")[0]
        if isinstance(self.value, str):
            return text
        return _ONE_YEAR.sub("1 year", _LONG_DECIMAL.sub(_round_off, text))


def _round_off(number: re.Match[str]) -> str:
    return rounded(float(number[0].replace(",", "."))).replace(".", number[1])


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
        """Read a number with its unit. A bare number is in `unit`, or else in the standard unit.

        A limit such as “>14” is read as its number.
        """
        number = split_number(text)
        if not number or (number.unit and not (number.unit[0].isalpha() or match_unit(number.unit, self.units))):
            raise UnreadableError(f"“{text}” is not a number. Type one number, or leave it blank if unknown.")
        if number.unit:
            return self.entry(number, *self._unit_and_factor(number.unit))
        return self.entry(number, unit or self.units[0])

    def entry(self, number: Number, unit: Unit, factor: float = 1.0) -> Entry:
        """Check a number that is in `unit` once it is multiplied by `factor`."""
        digits, value = number.digits, number.value * factor
        if MAYBE_THOUSANDS.fullmatch(digits) and self.allows(value * 1000, unit):
            readings = f"{number.value * 1000:g} or {number.value:g}"
            raise UnreadableError(f"“{digits}” could be {readings}. Type it without the comma.")
        if factor != 1:
            digits = to_five_figures(value)
            value = float(digits)
        if not self.allows(value, unit):
            raise UnreadableError(f"{digits} {unit.symbol} is not possible. {self._suggestion(digits, value, unit)}")
        return Entry(f"{digits} {unit.symbol}", unit.to_standard(value), self.units[0].symbol)

    def unit_named(self, spelling: str) -> Unit:
        return self._unit_and_factor(spelling)[0]

    def allows(self, number: float, unit: Unit) -> bool:
        return number >= unit.lowest and self.possible[0] <= unit.to_standard(number) <= self.possible[1]

    def span(self, low: float, high: float, unit: Unit) -> str:
        """Two values in the standard unit, worded as a range in `unit`."""
        low, high = (float(f"{max(unit.from_standard(end), unit.lowest):.4g}") for end in (low, high))
        return f"{low:g} to {high:g} {unit.symbol}"

    def _unit_and_factor(self, spelling: str) -> tuple[Unit, float]:
        if found := match_unit(spelling, self.units):
            return found
        raise UnreadableError(f"“{spelling}” is not its unit. Use {' or '.join(u.symbol for u in self.units)}.")

    def _suggestion(self, digits: str, number: float, unit: Unit) -> str:
        limits = f"The limits are {self.span(*self.possible, unit)}."
        likely = next((other for other in self.units[:2] if self.allows(number, other)), None)
        return f"Did you mean {digits} {likely.symbol}? {limits}" if likely else limits


@dataclass(frozen=True)
class Duration(Quantity):
    """A time in years, which may also be written “2y 6m” or “newly diagnosed”."""

    def read(self, text: str, unit: Unit | None = None) -> Entry:
        span = _SPAN.fullmatch(fold(text))
        if not span or span.lastindex == 1:
            return super().read(text, unit)
        years, months, weeks = (float(part.replace(",", ".")) for part in span.groups("0"))
        return super().read(f"{round(years + months / 12 + weeks / 52, 2):g}")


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

    days_ahead: int = 0
    """How far it may lie in the future."""
    accepts = "YYYY-MM-DD"

    def read(self, text: str) -> Entry:
        if not (match := _ISO_DATE.fullmatch(text)):
            raise UnreadableError(
                f"“{text}” is not a date, or could be two. Type the year first, or as in 25 Mar 2026."
            )
        try:
            day = date(*map(int, match.groups()))
        except ValueError:
            raise UnreadableError(f"“{text}” is not in the calendar. Check the day and the month.") from None
        if day < EARLIEST_DATE:
            raise UnreadableError(f"{day} is before {EARLIEST_DATE.year}. Check the year.")
        return Entry(day.isoformat(), day.isoformat())


@dataclass(frozen=True)
class Text(Named):
    """Free text, kept as typed."""

    accepts = "any text"

    def read(self, text: str) -> Entry:
        return Entry(text, text)
