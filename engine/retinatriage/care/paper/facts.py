"""What the report, the note and a FHIR file all say of a result."""

from retinatriage.care.result import Assessment
from retinatriage.care.wording import what_is_missing

WHAT_IT_IS = "Risks are estimates, for today or the time named. They are no diagnosis, and have no clinical validation."


def cautions(assessment: Assessment) -> list[str]:
    return [text for text in (*assessment.warnings, *assessment.notes, what_is_missing(assessment)) if text]


def model_name(assessment: Assessment) -> str:
    names = [f"{model.id}, version {model.version}" for model in (assessment.model, *assessment.other_models)]
    if assessment.course:
        names.append(f"course, version {assessment.course}")
    return "; ".join(names)
