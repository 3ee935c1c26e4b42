"""What one model says of a patient: its numbers, less those that it has shown no skill for, and why it says no more."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import NamedTuple

import numpy as np

from retinatriage.care.outlook import as_columns, exam_of, has_referable_disease, high_risk_day
from retinatriage.care.rules import RiskThreshold
from retinatriage.care.state import PatientState
from retinatriage.inputs.acuity import snellen
from retinatriage.inputs.ages import YOUNGEST_AGE
from retinatriage.inputs.catalogue import CATALOGUE, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.vision import PER_EYE, Eye
from retinatriage.models import eyes
from retinatriage.models.course.exams import read_eye_exams
from retinatriage.models.course.forecaster import Forecaster, forecaster_for
from retinatriage.models.course.outcomes import FORECASTS, REFERABLE, present_outcome
from retinatriage.models.estimate import Estimate
from retinatriage.models.onset import age_for_onset
from retinatriage.models.pack import UNREAD, Pack
from retinatriage.models.skill import has_skill, what_would_help
from retinatriage.settings import Settings

GOOD_SIGHT = 0.1
"""In logMAR. NHANES corrected only eyes that saw worse than this."""
MOST_WAYS = 3
"""How many ways to an estimate are named."""

DIABETIC_HBA1C = 6.5

_EYE_DISEASE = (
    r"\b((any|has|r|p|np|st|vt|mtm)?dr|\w*(retinop|maculop)\w*|referable|(ci)?dm[oe]|csm[oe]|(\w*macular)?o?edema)\b"
)
_ITS_ABSENCE = rf"\b(no|not|non|without|free of)( any| diabetic| macular| {_EYE_DISEASE})+|{_EYE_DISEASE} (free|absent)"
_DIAGNOSED = ("diabetes_type", "diabetes_years", "diagnosis_date")
_WHAT_SETTLES_IT = {
    "diabetes": "A dilated eye exam or retinal photographs would.",
    "no known diabetes": "An HbA1c test would.",
    "retinopathy": "An OCT scan or a dilated eye exam would.",
}


class Answer(NamedTuple):
    outcomes: dict[str, Estimate]
    withheld: tuple[str, ...]
    """A sentence for each question that the inputs given cannot answer."""


def reason_for_no_score(given: Checked, pack: Pack) -> str | None:
    if given.yes("deceased"):
        return "No score: the patient is recorded as deceased."
    if _is_settled(given, pack):
        if given.day("last_exam_date") == given.today and given.choice("last_exam_grade") in GRADES_WITH_RETINOPATHY:
            return "No score: an exam has found retinopathy, so its grade decides the care."
        only_on_record = isinstance(given, PatientState) and not Checked(given.typed, {}, given.today).has_retinopathy
        whence = " from the patient’s record" if only_on_record else ""
        return f"No score: retinopathy is already known{whence}, so its grade decides the care."
    if (age := given.number("age")) is not None and age < YOUNGEST_AGE:
        return f"No score under age {YOUNGEST_AGE}: the model was built on adults. Children still need eye exams."
    if age is None and _is_in_a_young_band(given):
        return (
            f"No score: by the age band the patient may be under {YOUNGEST_AGE}, and the model knows nothing of "
            "children. Children still need eye exams. For an adult, give the age or the birth date."
        )
    if pack.card.asked_of == "no known diabetes" and has_diabetes(given) is not None:
        return "No score: this model only suggests whether to test HbA1c, and diabetes or HbA1c is already known."
    if all(given.number(name) is None for name in needed_by(pack)):
        return f"No score yet: it needs {' or '.join(CATALOGUE[name].in_sentence for name in needed_by(pack))}."
    return None


def threshold_of(pack: Pack, settings: Settings) -> tuple[str, float] | None:
    """Return the outcome and the risk from which an exam is brought forward.

    A trained pack's outcome is named after a table's column, and may be anything. Only eye disease counts.
    """
    if forecaster := forecaster_for(pack):
        return REFERABLE, settings.threshold or forecaster.chain.course.threshold.risk
    if not (cut := pack.card.threshold):
        return None
    words = " ".join(re.findall("[a-z]+", cut.outcome))
    of_the_eye = re.search(_EYE_DISEASE, re.sub(_ITS_ABSENCE, "", words))
    return (cut.outcome, settings.threshold or cut.risk) if of_the_eye else None


def named_threshold(pack: Pack, settings: Settings) -> RiskThreshold | None:
    """Return the threshold as an action's reason names it."""
    if not (found := threshold_of(pack, settings)):
        return None
    outcome, risk = found
    return RiskThreshold(pack.outcomes[outcome].label, risk)


def default_threshold(pack: Pack) -> tuple[float, str] | None:
    """Return the threshold that applies if the clinic sets none, and a sentence on what it does."""
    if forecaster := forecaster_for(pack):
        published = forecaster.chain.course.threshold
        return published.risk, (
            "An exam is brought forward to the day when the referable risk reaches this, but not to under 6 months. "
            f"Blank takes {100 * published.risk:.1f}, as in {published.source}."
        )
    if not (threshold_of(pack, Settings()) and (cut := pack.card.threshold)):
        return None
    return cut.risk, (
        f"A risk from here up brings an exam forward. Blank takes the model’s {100 * cut.risk:.1f}, which finds "
        f"{cut.sensitivity:.0%} of cases and flags {cut.flagged:.0%} of patients."
    )


def high_risk_from(given: Checked, pack: Pack, settings: Settings, outcomes: Mapping[str, Estimate]) -> date | None:
    """Return the day from which the risk is above the threshold. With no course model, that is always or never."""
    outcome, threshold = threshold_of(pack, settings) or ("", 1)
    if outcome not in outcomes:
        return None
    if forecaster := forecaster_for(pack):
        return high_risk_day(given, forecaster, threshold)
    return date.min if outcomes[outcome].risk >= threshold else None


def has_diabetes(given: Checked) -> bool | None:
    """Say whether diabetes is known.

    `False` takes an HbA1c below the diagnostic level, and nothing that speaks of a diagnosis.
    """
    if given.yes("insulin") or not given.entries.keys().isdisjoint(_DIAGNOSED):
        return True
    return None if (hba1c := given.number("hba1c")) is None else hba1c >= DIABETIC_HBA1C


def needed_by(pack: Pack) -> tuple[str, ...]:
    """Return the inputs of which a score needs at least one."""
    return pack.needs_one_of or eyes.inputs_of(pack)


def shown(pack: Pack, known: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Mark, for each result, the patients whose number is shown. `known` marks who has each input."""
    found: dict[str, np.ndarray] = {}
    for eye in eyes.eyes_of(pack):
        seen = np.column_stack([known[eyes.seen_from(eye, name)] for name in pack.inputs])
        for outcome in pack.outcomes:
            name = eyes.result_name(eye, outcome)
            found[name] = has_skill(pack, outcome, seen) | found.get(name, False)
    return found


def answer(given: Checked, pack: Pack) -> Answer:
    numbers = {name: number for name in eyes.inputs_of(pack) if (number := given.number(name)) is not None}
    if "age" in numbers and pack.takes_onset:
        numbers["age"] = float(age_for_onset(given.number))
    numbers |= dict.fromkeys(given.unclear.intersection(pack.informative_blanks) - numbers.keys(), UNREAD)
    unskilled: set[str] = set()
    if pack.card.skills:
        passed = shown(pack, {name: np.array([numbers.get(name, UNREAD) != UNREAD]) for name in eyes.inputs_of(pack)})
        unskilled = {name for name in passed if not passed[name]}
    estimates: dict[str, Estimate] = {}
    if not unskilled.issuperset(eyes.result_names(pack)):
        forecaster = forecaster_for(pack)
        estimates = _forecast(given, forecaster, numbers) if forecaster else eyes.explain(pack, numbers)
    settled = _settled_results(given, pack)
    hidden = unskilled | settled
    return Answer(
        {name: estimate for name, estimate in estimates.items() if present_outcome(name) not in hidden},
        tuple(_withheld(pack, numbers, unskilled - settled)) if unskilled else (),
    )


def cautions(given: Checked, pack: Pack) -> Iterator[str]:
    for eye in eyes.eyes_of(pack):
        for seen, (low, high) in pack.card.ranges.items():
            name = eyes.seen_from(eye, seen)
            spec, value = CATALOGUE[name], given.number(name)
            if value is not None and not low <= value <= high:
                typed = given.entries[name].typed
                if isinstance(spec, Quantity):
                    digits, _, symbol = typed.partition(" ")
                    span, number = spec.span(low, high, spec.unit_named(symbol)), float(digits.replace(",", "."))
                    usual = (unit for unit in spec.units[:2] if low <= unit.to_standard(number) <= high)
                    slip = "".join(f" Did you mean {digits} {unit.symbol}?" for unit in usual)
                else:
                    span, slip = f"up to {snellen(high)}", ""
                outside = f"{spec.label} {typed} is outside the range that the model was built on ({span})"
                yield f"{outside}, so the score is less certain.{slip}"
    yield from (caution.text for caution in pack.card.cautions if given.choice(caution.input) == caution.answer)


def blanks_as_signs(given: Checked, pack: Pack) -> Iterator[str]:
    """Say which blanks have moved the score, if any."""
    blanks = (name for name in pack.informative_blanks if given.number(name) is None and name not in given.unclear)
    if labels := [CATALOGUE[name].in_sentence for name in blanks]:
        yield (
            f"Left blank: {', '.join(labels)}. This model takes a blank there as not measured, which moves the score. "
            "Enter any that was measured."
        )


def _is_in_a_young_band(given: Checked) -> bool:
    return any(own.may_be_a_child(given.entries[name]) for name, own in CATALOGUE.own.items() if name in given.entries)


def _is_settled(given: Checked, pack: Pack) -> bool:
    """Say whether the patient is known to have what the pack asks about.

    Mild retinopathy leaves referable disease open.
    """
    if pack.card.asked_of == "retinopathy":
        return given.yes("known_oedema")
    return (given.has_retinopathy or has_referable_disease(given)) and not (
        forecaster_for(pack) and exam_of(given).mild[0]
    )


def _forecast(given: Checked, forecaster: Forecaster, numbers: Mapping[str, float]) -> dict[str, Estimate]:
    """Return the present risks and then the forecasts, each eye's from its own grade."""
    pack, exam = forecaster.pack, exam_of(given)
    by_eye = read_eye_exams(as_columns(given), exam) if len(eyes.eyes_of(pack)) > 1 else {"right": exam}
    estimates = eyes.explain(pack, numbers, lambda eye, row: forecaster.explain(row, exam, by_eye[eye]))
    return dict(sorted(estimates.items(), key=lambda item: item[0] in FORECASTS))


def _settled_results(given: Checked, pack: Pack) -> set[str]:
    """Return the results that need no estimate, since mild retinopathy is known in the patient or in that eye."""
    if not (given.has_retinopathy and (forecaster := forecaster_for(pack))):
        return set()
    by_eye = read_eye_exams(as_columns(given), exam_of(given))
    return {
        eyes.result_name(eye, outcome)
        for eye, exam in by_eye.items()
        for outcome in forecaster.of_any_retinopathy
        if exam.mild[0]
    }


def _withheld(pack: Pack, numbers: Mapping[str, float], failed: set[str]) -> Iterator[str]:
    """Yield a sentence for the results that were withheld.

    Questions that the same addition would answer share a sentence. Nothing is asked of an eye that is untested.
    """
    tested = [eye for eye in eyes.eyes_of(pack) if any(PER_EYE[name].eye == eye for name in numbers.keys() & PER_EYE)]
    asked = tested if tested and eyes.is_for_one_eye(pack) else eyes.eyes_of(pack)
    questions: dict[str, list[str]] = {}
    for outcome, about in pack.outcomes.items():
        by_remedy: dict[str, list[Eye]] = {}
        for eye in asked if outcome.startswith(eyes.EITHER) else asked[:1]:
            if eyes.result_name(eye, outcome) in failed:
                by_remedy.setdefault(_remedy(pack, outcome, eye, numbers), []).append(eye)
        for remedy, sides in by_remedy.items():
            side = sides[0] if len(sides) == 1 else "each"
            where = f" ({side} eye)" if outcome.startswith(eyes.EITHER) else ""
            questions.setdefault(remedy, []).append(about.label[:1].lower() + about.label[1:] + where)
    for remedy, (*others, last) in questions.items():
        listed = f"{', '.join(others)} or {last}" if others else last
        yield f"These tests cannot answer the question of {listed}. {remedy}"


def _remedy(pack: Pack, outcome: str, eye: Eye, numbers: Mapping[str, float]) -> str:
    known = {name for name in pack.inputs if eyes.seen_from(eye, name) in numbers}
    ways = [
        " and ".join(CATALOGUE[eyes.seen_from(eye, name)].in_sentence for name in added)
        for added in what_would_help(pack, outcome, known)[:MOST_WAYS]
    ]
    return f"Adding {', or '.join(ways)} would give an estimate." if ways else _WHAT_SETTLES_IT[pack.card.asked_of]
