"""What the report and the note both say."""

from retinatriage.care.result import Assessment
from retinatriage.care.sight import worked_out
from retinatriage.care.wording import what_is_missing
from retinatriage.inputs.catalogue import CATALOGUE

WHAT_IT_IS = "Risks estimate disease that is present now. They are no diagnosis, and have no clinical validation."


def typed_inputs(assessment: Assessment) -> list[tuple[str, str]]:
    """Each input's label, and its value as it was typed, with an acuity's conversion; then the deficits."""
    typed = {
        CATALOGUE[name].label: entry.typed + (" (from date)" if entry.derived_from else "")
        for name, entry in assessment.inputs.items()
    }
    return list((typed | worked_out(assessment.inputs)).items())


def cautions(assessment: Assessment) -> list[str]:
    return [text for text in (*assessment.warnings, *assessment.notes, what_is_missing(assessment)) if text]


def model_name(assessment: Assessment) -> str:
    return "; ".join(f"{model.id}, version {model.version}" for model in (assessment.model, *assessment.other_models))
