"""A result's forecasts again at a lower HbA1c or blood pressure. This module needs no numpy."""

from collections.abc import Mapping
from dataclasses import dataclass

from retinatriage.care.result import Assessment
from retinatriage.errors import InputError, RefusedError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Entry, Quantity
from retinatriage.models.card import Interval
from retinatriage.models.course.curves import Lowering, curve_of, lowered_risk, rate_ratio, trial_for
from retinatriage.models.course.outcomes import FORECASTS

INPUTS = ("hba1c", "systolic_bp")
"""Those that trials have lowered."""
_GOAL_HBA1C, _GOAL_HBA1C_SI, _GOAL_PRESSURE = "7 %", "53 mmol/mol", "130 mmHg"
_CLEARLY_ABOVE_GOAL = {"hba1c": 7.45, "systolic_bp": 139.5}
"""In % and mmHg."""


@dataclass(frozen=True)
class WhatIf:
    targets: Mapping[str, Entry]
    rate_ratio: Interval
    """How many times the rates would be from today on."""
    outcomes: Mapping[str, Interval]
    """Each forecast's risk. Its range is that of the trials' effect alone."""
    notes: tuple[str, ...]
    """How sure the trials are, and how much of each fall they speak for."""


def what_if(assessment: Assessment, **targets: object) -> WhatIf:
    """Forecast again with lower values from today on: `what_if(result, hba1c=7, systolic_bp=130)`.

    Only effects from randomised trials are used, so neither the present risk nor the action changes.
    """
    if FORECASTS.keys().isdisjoint(assessment.outcomes):
        raise RefusedError("This result has no forecast, so there is nothing for a what-if to change.")
    if others := targets.keys() - set(INPUTS):
        raise InputError(dict.fromkeys(others, f"A what-if takes only {' and '.join(INPUTS)}, which trials lowered."))
    given, now = check(targets, assessment.date), assessment.all_inputs
    problems = dict(given.problems)
    for name, target in given.entries.items():
        if name not in now:
            problems[name] = f"Today's {CATALOGUE[name].in_sentence} is blank, so there is nothing to lower."
        elif float(target.value) > float(now[name].value):
            problems[name] = f"{target.typed} is above today's {now[name].shown}. Give a lower value."
    if problems:
        raise InputError(problems)

    diabetes_type = now["diabetes_type"].typed if "diabetes_type" in now else None
    lowerings = [
        Lowering(trial_for(name, diabetes_type), float(now[name].value), float(target.value))
        for name, target in given.entries.items()
    ]
    ratio = rate_ratio(lowerings)
    outcomes = {
        name: lowered_risk(curve, ratio, forecast.years)
        for name, forecast in FORECASTS.items()
        if (curve := curve_of(assessment.outcomes, forecast.outcome))
    }
    return WhatIf(given.entries, ratio, outcomes, tuple(map(_note, lowerings, given.entries.values())))


def usual_goals(assessment: Assessment) -> dict[str, str]:
    """Return the goals that suit most adults, for those of today's values that are clearly above them."""
    now = assessment.all_inputs
    in_si = "hba1c" in now and now["hba1c"].typed.endswith("mmol/mol")
    goals = {"hba1c": _GOAL_HBA1C_SI if in_si else _GOAL_HBA1C, "systolic_bp": _GOAL_PRESSURE}
    return {
        name: goal for name, goal in goals.items() if name in now and float(now[name].value) > _CLEARLY_ABOVE_GOAL[name]
    }


def in_todays_unit(assessment: Assessment, name: str, target: str) -> str:
    """Give a bare number the unit that today's value was typed in."""
    unit = assessment.all_inputs[name].typed.partition(" ")[2]
    return f"{target} {unit}" if target[-1].isdigit() else target


def targets_in_words(result: WhatIf) -> str:
    """Return the likes of "HbA1c 7 % and systolic pressure 130 mmHg"."""
    return " and ".join(f"{CATALOGUE[name].in_sentence} {entry.shown}" for name, entry in result.targets.items())


def _note(lowering: Lowering, target: Entry) -> str:
    """Word the evidence, with any limit to the fall in the unit that the target was typed in."""
    trial = lowering.trial
    if lowering.counted_fall > lowering.now - lowering.target - 1e-9:
        return trial.evidence
    spec = CATALOGUE[trial.input]
    assert isinstance(spec, Quantity)
    unit = spec.unit_named(target.typed.partition(" ")[2])
    reached = round(unit.from_standard(lowering.now - lowering.counted_fall), 1)
    return f"{trial.evidence} The fall is counted only as far as {reached:g} {unit.symbol}."
