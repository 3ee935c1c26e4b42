"""An assessment in plain words, the same on screen, on paper and on the command line."""

from math import ceil
from typing import Literal

from retinatriage.care.result import Assessment, eye_of
from retinatriage.care.what_if import WhatIf, targets_in_words
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.card import Interval
from retinatriage.models.course.outcomes import FORECASTS, forecasts_of
from retinatriage.models.estimate import Estimate, bar_label
from retinatriage.plots.steps import rules_out_worse
from retinatriage.words import counted, plural

NEVER_INSTEAD_OF_AN_EXAM = "A score orders who is examined first. However low, it never replaces or delays an eye exam."
NEVER_DELAYS = "A low risk never replaces or delays an exam."
ASSOCIATIONS = "Bars are associations: changing a value does not remove disease that is already there."
CONFOUNDERS = "Cataract, AMD and glaucoma also affect these vision tests."
TESTS_ADD_LITTLE = "History and labs carry most of the estimate, and good vision does not rule out disease."
DECISION_PLOT = "A decision plot reads upwards, from the population's risk (dotted) to this patient's (dashed)."
TEST_HBA1C = (
    "Signs of diabetes are not a diagnosis. If diabetes is not already known, they are a prompt to test HbA1c. The "
    "figure counts diagnosed diabetes too, so the chance of undiagnosed diabetes is lower."
)
FORECASTS_REST_ON = "Forecasts, and any risk after an exam, rest on published cohorts, which differ widely."
WITHOUT_RECORD = "This advice does not take the patient’s record into account."
MAIN_REASONS = 3
MODEL_TITLES = {
    "labs": "Standard model",
    "vision": "Vision tests model",
    "vision-a": "Vision tests model for diabetes",
    "vision-c": "Vision tests model for oedema",
    "vote": "Vote of several methods",
    "elm": "Simple neural network",
    "ehr": "Health-record neural network",
}
"""The bundled models as a clinician meets them. A clinic's own model goes by the name that it was given."""
_IN_A_SENTENCE = {"under": "less than", "about": "about", "over": "more than"}


def count_in_100(risk: float) -> tuple[int, Literal["under", "about", "over"]]:
    """Return a risk as a count, and how it stands to that count. Never 0 or 100, since no score is a certainty."""
    count = round(100 * risk)
    if count == 0:
        return 1, "under"
    return (99, "over") if count == 100 else (count, "about")


def in_100(risk: float) -> str:
    """Return the likes of "about 35 in 100"."""
    count, bound = count_in_100(risk)
    return f"{_IN_A_SENTENCE[bound]} {count} in 100"


def short_count(risk: float) -> str:
    """Return "35", "under 1" or "over 99"."""
    count, bound = count_in_100(risk)
    return str(count) if bound == "about" else f"{bound} {count}"


def likely_range(estimate: Estimate | Interval) -> str:
    """Return the likes of "range 28 to 43", out of the same 100."""
    low, high = short_count(estimate.low), short_count(estimate.high)
    if low == high:
        return f"range {low}"
    return f"range up to {high}" if low == short_count(0) else f"range {low} to {high}"


def forecast_in_short(assessment: Assessment, outcome: str) -> str:
    """Return the likes of "Forecast of referable retinopathy: 2 in 100 within 1 year, 4 within 2 years, …"."""
    counts = {FORECASTS[name].period: short_count(assessment.outcomes[name].risk) for name in forecasts_of(outcome)}
    (period, count), *later = counts.items()
    parts = [f"{count} in 100 within {period}", *(f"{count} within {period}" for period, count in later)]
    return f"Forecast of {assessment.outcomes[outcome].label.lower()}: {', '.join(parts)}."


def forecast_sentence(assessment: Assessment, outcome: str) -> str:
    """Return one outcome's forecasts with their ranges."""
    estimates = {FORECASTS[name].period: assessment.outcomes[name] for name in forecasts_of(outcome)}
    parts = (f"within {period}, {in_100(each.risk)} ({likely_range(each)})" for period, each in estimates.items())
    return f"{assessment.outcomes[outcome].label} {'; '.join(parts)}."


def what_if_sentence(assessment: Assessment, result: WhatIf, outcome: str) -> str:
    """Return the furthest forecast of an outcome at the lower values, beside the one at today's."""
    name = forecasts_of(outcome)[-1]
    now, lowered = assessment.outcomes[name], result.outcomes[name]
    return (
        f"With {targets_in_words(result)}, the chance of {now.label.lower()} is {lowered.value:.1%} instead of "
        f"{now.risk:.1%}. The trials’ range is {lowered.low:.1%} to {lowered.high:.1%}."
    )


def sampling_error(*estimates: Estimate) -> str:
    """Empty where the bars are exact."""
    error = max((estimate.error for estimate in estimates), default=0)
    return (
        f"Each bar is accurate to {counted(ceil(1000 * error) / 10, 'point')}, and they add up exactly."
        if error
        else ""
    )


def models(assessment: Assessment) -> str:
    """Return the likes of "vision 1-0a1b2c3d with labs 1-4e5f6a7b"."""
    first, *rest = (f"{model.id} {model.version}" for model in (assessment.model, *assessment.other_models))
    return f"{first} with {', '.join(rest)}" if rest else first


def model_title(model_id: str) -> str:
    return MODEL_TITLES.get(model_id, model_id)


def details(assessment: Assessment) -> dict[str, list[str]]:
    """Return, under headings, what helps to read a score but is not needed to act on it."""
    titles = [model_title(model.id) for model in (assessment.model, *assessment.other_models)]
    sections = {
        "Left blank": [what_is_missing(assessment)],
        "Notes": [*assessment.notes],
        "Reading the figures": [NEVER_INSTEAD_OF_AN_EXAM, ASSOCIATIONS, sampling_error(*assessment.present.values())],
        plural("Model", len(titles)): ["\n".join(titles)],
    }
    return {heading: list(filter(None, texts)) for heading, texts in sections.items() if any(texts)}


def main_reasons(assessment: Assessment, outcome: str) -> list[str]:
    """Return the inputs that move this patient furthest from the population's risk."""
    reasons = []
    for name, share in list(assessment.outcomes[outcome].contributions.items())[:MAIN_REASONS]:
        points = round(100 * abs(share))
        amount = counted(points, "point") if points else "less than 1 point"
        verb = "raises" if share > 0 else "lowers"
        if rules_out_worse(name, assessment.last_exam, share):
            verb = f"found {_ruled_out(assessment, outcome)}, which lowers"
        reasons.append(f"{bar_label(name)} ({dated_value(assessment, name)}) {verb} the estimate by {amount}.")
    return reasons


def dated_value(assessment: Assessment, name: str) -> str:
    """Return an input's value, with its day if it is an earlier measurement from the patient's record."""
    from retinatriage.care.values import is_measurement  # The form opens without the classes of the record.

    shown, day = assessment.bar_inputs[name].shown, assessment.recorded_on.get(name)
    return f"{shown} on {day}" if day and day != assessment.date and is_measurement(name) else shown


def what_is_missing(assessment: Assessment) -> str:
    """Return the blanks, and which of them would tell the most; empty where there is none, or no score."""
    if not (assessment.outcomes and assessment.missing):
        return ""
    labels = [CATALOGUE[name].in_sentence for name in assessment.missing]
    if len(labels) == 1:
        return f"Missing: {labels[0]}. It counts as unknown, not as normal."
    return f"Missing: {', '.join(labels)}. Of these, {labels[0]} would tell the most."


def _ruled_out(assessment: Assessment, outcome: str) -> str:
    """Say why an exam that found mild retinopathy lowers a risk."""
    eye = eye_of(outcome)
    grade = assessment.all_inputs.get(f"{eye}_grade") if eye else None
    return "this eye clear" if grade and grade.typed == "none" else "nothing worse"
