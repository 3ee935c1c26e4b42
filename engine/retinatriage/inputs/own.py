"""An input that a pack declares for itself, since the app has not heard of it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from retinatriage.inputs.ages import YOUNGEST_AGE, is_young_band, names_a_grouping, names_the_age
from retinatriage.inputs.bands import band_holds
from retinatriage.inputs.kinds import NO_YES, YES_NO_SPELLINGS, Choice, Entry, Quantity
from retinatriage.inputs.numbers import is_bare, split_number
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError, fold
from retinatriage.inputs.units import Unit

MOST_OPTIONS = 30
LONGEST_NAME = 40
LARGEST = 1e20
WITH_UNIT = re.compile(r"(.+?)\s*[(\[]([^=]{1,20})[)\]]")
"""A header, as its words and what its brackets hold."""


@dataclass(frozen=True)
class OwnQuantity(Quantity):
    """A number in one unit, which may be any text or none. Nothing is converted."""

    def read(self, text: str, unit: Unit | None = None) -> Entry:
        (own,) = self.units
        number = split_number(text.strip().removesuffix(f" {own.symbol}"))
        if not number or fold(number.unit) not in ("", fold(own.symbol)):
            wanted = f"a number in {own.symbol}" if own.symbol else "a plain number"
            raise UnreadableError(f"“{text}” is not {wanted}. Type one number, or leave it blank if unknown.")
        if not self.allows(number.value, own):
            raise UnreadableError(f"{number.digits} is not possible. The limits are {self.accepts}.")
        entry = self.entry(number, own)
        return replace(entry, typed=entry.typed.strip())

    def unit_named(self, spelling: str) -> Unit:
        return self.units[0]

    def span(self, low: float, high: float, unit: Unit) -> str:
        return super().span(low, high, unit).strip()


@dataclass(frozen=True)
class Bands(Choice):
    """A number is read as the one band that holds it."""

    def read(self, text: str) -> Entry:
        try:
            return super().read(text)
        except UnreadableError:
            number = split_number(text) if is_bare(text) else None
            holding = [option for option in self.options if number and band_holds(option, number.value)]
            if len(holding) != 1:
                raise
            return super().read(holding[0])


@dataclass(frozen=True)
class AgeBands(Bands):
    """A pack learns from adults, so a child's band is none of its options. It is read all the same."""

    def read(self, text: str) -> Entry:
        if is_bare(text) and text not in self.options and (age := split_number(text)) and 0 <= age.value < YOUNGEST_AGE:
            return Entry(text, f"<{YOUNGEST_AGE}")
        try:
            return super().read(text)
        except UnreadableError:
            if is_young_band(text):
                return Entry(text, text)
            raise


@dataclass(frozen=True)
class OwnInput:
    """A number within `possible`, or one of `options`. Packs hold this as JSON."""

    name: str
    label: str
    header: str = ""
    """Of the column that it was learnt from, by which it is found in a list."""
    unit: str = ""
    possible: tuple[float, float] | None = None
    options: tuple[str, ...] = ()
    ordered: bool = False
    """Whether the options are bands of a number."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or len(self.name) > LONGEST_NAME:
            raise ValueError(f"an input's name needs up to {LONGEST_NAME} small letters, digits and underscores")
        texts = (self.label, *self.options, self.unit or "none")
        if not all(text.strip() and text.isprintable() and len(text) <= LONGEST_TEXT for text in texts):
            raise ValueError(f"the label, unit and options of “{self.name}” need 1 to {LONGEST_TEXT} characters")
        if self.possible is None:
            if not 2 <= len(set(map(fold, self.options))) == len(self.options):
                raise ValueError(f"“{self.name}” needs a range, or at least two different options")
        elif self.options or not -LARGEST <= self.possible[0] < self.possible[1] <= LARGEST:
            raise ValueError(f"“{self.name}” needs a rising range within ±{LARGEST:g}, and then no options")

    @cached_property
    def spec(self) -> OwnQuantity | Choice:
        if self.possible:
            return OwnQuantity(self.name, self.label, (Unit(self.unit),), self.possible)
        if self.is_age:
            return AgeBands(self.name, self.label, self.options)
        if self.ordered:
            return Bands(self.name, self.label, self.options)
        return Choice(self.name, self.label, self.options, YES_NO_SPELLINGS if self.options == NO_YES else {})

    @property
    def is_age(self) -> bool:
        """Whether it is the patient's age, in years or in bands."""
        in_years = fold(self.unit) in ("", "y", "yr", "yrs", "year", "years")
        is_a_code = self.possible is not None and names_a_grouping(self.name)
        return in_years and not is_a_code and self.options != NO_YES and names_the_age(self.name)

    def may_be_a_child(self, entry: Entry) -> bool:
        if not self.is_age:
            return False
        return is_young_band(entry.value) if isinstance(entry.value, str) else entry.value < YOUNGEST_AGE

    def is_under(self, header: str) -> bool:
        """Tell whether a header is the one that it was learnt from, its label or its name."""
        names = name_for(self.header), name_for(self.label), name_for(f"{self.label} {self.unit}"), self.name
        stated = WITH_UNIT.fullmatch(header) if self.unit else None
        return name_for(header) in filter(None, names) or bool(stated and name_for(stated[1]) == name_for(self.label))

    def other_unit(self, header: str) -> str:
        """Return the unit that a header states, if this input has another."""
        stated = WITH_UNIT.fullmatch(header) if self.unit and header != self.header else None
        return stated[2].strip() if stated and name_for(stated[2]) != name_for(self.unit) else ""

    def number(self, typed: str) -> float:
        """Return a value's number or its place among the options. NaN if it is none that the pack has learnt."""
        try:
            value = self.spec.read(typed).value
        except UnreadableError:
            return float("nan")
        if isinstance(value, str):
            return float(self.options.index(value) if value in self.options else "nan")
        return value

    def agrees_with(self, other: "OwnInput") -> bool:
        """Tell whether one field can serve both: they are choices, or numbers in the same unit."""
        return bool(self.options) == bool(other.options) and fold(self.unit) == fold(other.unit)

    def widened(self, other: "OwnInput") -> "OwnInput":
        """Return the input that takes the values of both. Its own options keep their places."""
        if self.possible and other.possible:
            ends = (*self.possible, *other.possible)
            return replace(self, header=other.header, possible=(min(ends), max(ends)))
        known = set(map(fold, self.options))
        options = (*self.options, *(option for option in other.options if fold(option) not in known))
        return replace(self, header=other.header, options=options)


def name_for(text: str) -> str:
    """Return a header's words as a name, such as `c_peptide`."""
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))
