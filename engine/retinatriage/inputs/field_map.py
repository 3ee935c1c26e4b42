"""The frequency-doubling field screening (N-30-5): 19 locations an eye, each at one of four levels.

Its number is the count of locations at p<5% or worse, in one run of the test. An unreliable test has no number.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from retinatriage.inputs.kinds import Entry, Quantity
from retinatriage.inputs.text import UnreadableError, fold
from retinatriage.inputs.units import Unit

LOCATIONS = (*(f"{side}{number}" for side in "TN" for number in range(1, 9)), "NS", "NI", "CT")
"""Temporal, nasal, the two of the nasal step, and the centre, named as in NHANES's OPXFDT codebook."""
LEVELS = ("p≥5%", "p<5%", "p<2%", "p<1%")
"""A location's level is its place here."""
UNRELIABLE = "unreliable"

_UNIT = Unit("locations", spellings=("location", "points", "point", "of 19", "/19"))
_NORMAL = ("normal", "wnl", "withinnormallimits", "full")
_AT_A_LEVEL = re.compile(rf"p?<([521])%:?((?:(?:{'|'.join(LOCATIONS).lower()}),?)+)")


@dataclass(frozen=True)
class FieldScreening(Quantity):
    units: tuple[Unit, ...] = (_UNIT,)
    possible: tuple[float, float] = (0, len(LOCATIONS))

    @property
    def accepts(self) -> str:
        return "normal, unreliable, 0 to 19 abnormal locations, or the map: p<5% T1 T2; p<1% CT"

    def read(self, text: str, unit: Unit | None = None) -> Entry:
        verdict, levels = self._split(text)
        if fold(verdict) == UNRELIABLE:
            return Entry(write_map(levels, reliable=False), UNRELIABLE)
        count = self._count(verdict) if verdict else len(levels)
        if levels and count != len(levels):
            raise UnreadableError(f"“{verdict}” does not fit the map, which has {len(levels)}. Correct or clear one.")
        return Entry(write_map(levels) if levels else _counted(count), float(count), _UNIT.symbol)

    def unit_named(self, spelling: str) -> Unit:
        return super().unit_named(spelling.partition(";")[0])

    def levels(self, entry: Entry) -> dict[str, int]:
        """The abnormal locations, where the entry names them."""
        return self._split(entry.typed)[1]

    def _split(self, text: str) -> tuple[str, dict[str, int]]:
        parts = re.split(r"(?i);|(?=p\s*<)", text)
        found = [(part.strip(), _AT_A_LEVEL.fullmatch(fold(part))) for part in parts if part.strip()]
        verdicts = [part for part, match in found if not match]
        if not found or len(verdicts) > 1:
            raise self._unreadable(text)
        named = [
            (location, LEVELS.index(f"p<{match[1]}%"))
            for _, match in found
            if match
            for location in re.findall(r"\w\w", match[2].upper())
        ]
        if len(dict(named)) < len(named):
            raise UnreadableError("The map names a location twice. Give each one level.")
        return "".join(verdicts), dict(named)

    def _count(self, verdict: str) -> int:
        if fold(verdict) in _NORMAL:
            return 0
        if not verdict[0].isdigit():
            raise self._unreadable(verdict)
        if not (count := float(super().read(verdict).value)).is_integer():
            raise UnreadableError(f"{count:g} is not a count of locations. Type a whole number.")
        return int(count)

    def _unreadable(self, text: str) -> UnreadableError:
        return UnreadableError(f"“{text}” is not a field result. Type {self.accepts}.")


def write_map(levels: Mapping[str, int], reliable: bool = True) -> str:
    """As it would be typed: “3 locations; p<5% T1 T2; p<1% CT”. A location that is left out is normal."""
    at = {
        name: [location for location in LOCATIONS if levels.get(location) == level]
        for level, name in enumerate(LEVELS)
        if level
    }
    verdict = _counted(sum(map(len, at.values()))) if reliable else UNRELIABLE
    return "; ".join([verdict, *(" ".join([name, *locations]) for name, locations in at.items() if locations)])


def _counted(count: int) -> str:
    return {0: "normal", 1: "1 location"}.get(count, f"{count} {_UNIT.symbol}")
