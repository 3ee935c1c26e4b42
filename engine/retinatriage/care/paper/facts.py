"""What the report and a FHIR file both say of a result."""

from retinatriage.care.result import Assessment
from retinatriage.care.wording import what_is_missing

LIMITS = "Risks are estimates without clinical validation. They never replace or delay an eye exam."


def cautions(assessment: Assessment) -> list[str]:
    return [text for text in (*assessment.warnings, *assessment.notes, what_is_missing(assessment)) if text]


def model_name(assessment: Assessment) -> str:
    names = [f"{model.id}, version {model.version}" for model in (assessment.model, *assessment.other_models)]
    if assessment.course:
        names.append(f"course, version {assessment.course}")
    return "; ".join(names)
