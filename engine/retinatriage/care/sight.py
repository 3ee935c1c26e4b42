"""A patient's tests of sight in words, at one visit and over time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from math import isnan
from typing import NamedTuple

from retinatriage.care.result import Assessment
from retinatriage.inputs.acuity import Acuity, conversion
from retinatriage.inputs.checking import number_of
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.vision import EYES, PER_EYE, Eye, Worse, deficits


class Reading(NamedTuple):
    shown: str
    number: float
    """NaN for an unreliable test."""


@dataclass(frozen=True)
class Series:
    """One measure of both eyes, visit by visit."""

    unit: str
    """Empty for an acuity."""
    worse: Worse
    visits: list[tuple[date, dict[Eye, Reading]]] = field(default_factory=list)

    def points(self, eye: Eye) -> list[tuple[date, float]]:
        return [(day, eyes[eye].number) for day, eyes in self.visits if eye in eyes and not isnan(eyes[eye].number)]


def echoes(inputs: Mapping[str, Entry]) -> list[str]:
    return [f"{label}: {value}" for label, value in worked_out(inputs).items()]


def worked_out(inputs: Mapping[str, Entry]) -> dict[str, str]:
    """By label, each acuity with its conversion, and the deficits."""
    acuities = {
        spec.label: f"{entry.typed} ({conversion(entry)})"
        for name, entry in inputs.items()
        if name in PER_EYE and isinstance(spec := PER_EYE[name].spec, Acuity)
    }
    return acuities | {
        f"{label}, {eye} eye": f"{letters:g} letters"
        for eye in EYES
        for label, letters in deficits(inputs, eye).items()
    }


def over_time(assessments: Iterable[Assessment]) -> dict[str, Series]:
    """By label, in the catalogue's order, for the measures that any visit holds."""
    found = {
        each.label: Series("" if isinstance(each.spec, Acuity) else each.spec.units[0].symbol, each.worse)
        for each in PER_EYE.values()
    }
    for assessment in assessments:
        visit: dict[str, dict[Eye, Reading]] = {}
        for name, entry in assessment.inputs.items():
            if each := PER_EYE.get(name):
                visit.setdefault(each.label, {})[each.eye] = Reading(entry.shown, number_of(name, entry))
        for eye in EYES:
            for label, letters in deficits(assessment.inputs, eye).items():
                visit.setdefault(label, {})[eye] = Reading(f"{letters:g} letters", letters)
        for label, eyes in visit.items():
            found.setdefault(label, Series("letters", "higher")).visits.append((assessment.date, eyes))
    return {label: series for label, series in found.items() if series.visits}
