"""A note of about 60 words, in plain text, to paste into the health record."""

from collections.abc import Iterator, Mapping
from datetime import date

from retinatriage.care.paper.findings import Findings
from retinatriage.care.result import REFERRALS, Assessment
from retinatriage.care.wording import WITHOUT_RECORD, short_count
from retinatriage.inputs.typed_dates import spelled, with_dates_spelled
from retinatriage.inputs.vision import DISTANCE_ACUITIES, EYES, PER_EYE
from retinatriage.models.course.outcomes import FORECASTS, forecasts_of


def note(assessment: Assessment, patient_id: str = "", name: str = "", dates: Mapping[str, date] | None = None) -> str:
    """Give the findings, the risk and the action with its deciding reason. The report has the rest."""
    findings, action = Findings.of(assessment, dates), assessment.action
    who = ", ".join(filter(None, (name, patient_id and f"ID {patient_id}")))
    reasons = [*action.reasons[:1], *({WITHOUT_RECORD} & {*action.reasons[1:], *assessment.warnings})]
    lines = [
        f"Diabetic eye triage, {spelled(assessment.date)}{who and f': {who}'}",
        _sentence(_health(findings)),
        _sentence(_eyes(findings)),
        _risks(assessment),
        f"Action ({action.level}): {with_dates_spelled(' '.join([action.text, *reasons]))}",
        assessment.note and f"Note: {assessment.note}",
    ]
    # A line break inside a name must not pass for a line of the note.
    return "".join(f"{' '.join(line.split())}\n" for line in lines if line)


def _sentence(parts: Iterator[str]) -> str:
    text = "; ".join(parts)
    return text and f"{text[0].upper()}{text[1:]}."


def _health(findings: Findings) -> Iterator[str]:
    if "pregnancy" in findings.circumstances:
        yield "pregnant"
    if duration := findings.duration():
        yield f"diabetes {duration}"
    if "hba1c" in findings.entries:
        yield f"HbA1c {findings.dated('hba1c')}"
    if pressure := findings.blood_pressure():
        yield f"BP {pressure}"


def _eyes(findings: Findings) -> Iterator[str]:
    if symptoms := findings.symptoms():
        yield symptoms
    if examined := findings.when("last_exam_date"):
        yield f"eye exam {examined}"
    for label, *results in findings.exam_rows():
        if set(results) <= {"none", "no"}:
            yield f"no {label.lower()}"
        elif len(results) == 1:
            yield f"{label.lower()} {results[0]}"
        else:
            yield f"{label.lower()} R {results[0]}, L {results[1]}"
    if findings.typed("last_exam_grade") == "none" and findings.typed("known_retinopathy") == "yes":
        yield "retinopathy in the past"
    acuities: dict[str, list[str]] = {}
    for eye in EYES:
        for name in findings.entries:
            if name in DISTANCE_ACUITIES and PER_EYE[name].eye == eye:
                acuities.setdefault(PER_EYE[name].label, []).append(f"{eye[0].upper()} {findings.dated(name)}")
    yield from (f"{label.lower()} {', '.join(results)}" for label, results in acuities.items())


def _risks(assessment: Assessment) -> str:
    """Give the person's risks, or else each eye's, and the furthest forecast of the first outcome that has one."""
    if assessment.action.level in REFERRALS:
        return ""  # The finding decides, and a low number beside it could only mislead.
    if not assessment.outcomes:
        return " ".join(assessment.warnings[:1])
    parts = []
    for outcome in assessment.outcomes_of(None) or assessment.present:
        estimate = assessment.outcomes[outcome]
        parts.append(f"{estimate.label[0].lower()}{estimate.label[1:]} {short_count(estimate.risk)} in 100")
        if outcome in assessment.forecast_outcomes[:1]:
            furthest = forecasts_of(outcome)[-1]
            parts[-1] += f" ({short_count(assessment.outcomes[furthest].risk)} within {FORECASTS[furthest].period})"
    caution = " (less certain for this patient)" if set(assessment.warnings) - {WITHOUT_RECORD} else ""
    return f"Estimated risk{caution}: {'; '.join(parts)}."
