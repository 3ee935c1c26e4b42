"""A patient's vision tests in words, at one visit and over time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from math import isnan
from typing import NamedTuple

from retinatriage.care.result import Assessment
from retinatriage.errors import InputError
from retinatriage.inputs.acuity import Acuity, conversion, in_letters
from retinatriage.inputs.checking import Earlier, check, number_of
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.vision import DISTANCE_ACUITIES, EYES, PER_EYE, Eye, Worse, deficits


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


def earlier_acuities(visit: Assessment | Mapping[str, object], today: date) -> Earlier:
    """From an earlier result, or from its values: `{"date": "2026-01-05", "right_acuity": "6/6"}`."""
    if isinstance(visit, Assessment):
        return {name: ((visit.date, visit.inputs[name]),) for name in DISTANCE_ACUITIES & visit.inputs.keys()}
    given = check({name: value for name, value in visit.items() if name != "date"}, today)
    dated = check({"last_exam_date": visit.get("date")}, today)
    problems = {f"earlier {name}": problem for name, problem in given.problems.items()}
    if (day := dated.day("last_exam_date")) is None:
        problems["earlier date"] = dated.problems.get("last_exam_date", 'Give its day, as in "date": "2026-01-05".')
    if problems or day is None:
        raise InputError(problems)
    return {name: ((day, given.entries[name]),) for name in DISTANCE_ACUITIES & given.entries.keys()}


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
        f"{label}, {eye} eye": in_letters(letters) for eye in EYES for label, letters in deficits(inputs, eye).items()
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
                visit.setdefault(label, {})[eye] = Reading(in_letters(letters), letters)
        for label, eyes in visit.items():
            found.setdefault(label, Series("letters", "higher")).visits.append((assessment.date, eyes))
    return {label: series for label, series in found.items() if series.visits}
