"""A patient's records in a line of text, the same in the window and on the command line."""

from typing import Any

from retinatriage.care import wording
from retinatriage.care.own_values import all_values
from retinatriage.care.record import Contact, Decision, Exam, EyeResult, ImportedRow, ImportedValue, ReferralStep
from retinatriage.care.result import Assessment
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.inputs.symptoms import described

_KINDS = {
    Assessment: "Assessment",
    Exam: "Eye exam",
    ImportedRow: "Import",
    ReferralStep: "Referral",
    Decision: "Clinician’s decision",
    Contact: "Contact",
}
_STEPS = {
    "needed": "Referred",
    "sent": "Sent",
    "booked": "Booked",
    "seen": "Seen by a specialist",
    "closed": "Closed without a specialist’s visit",
}


def kind(content: Any) -> str:
    return _KINDS[type(content)]


def summary(content: Any) -> str:
    match content:
        case Exam():
            treated = " · Treated and stable" if content.stable_treated else ""
            return f"Right: {_eye(content.right)} · Left: {_eye(content.left)}{treated}"
        case ImportedRow():
            return " · ".join([origin(content), *(f"{label}: {text}" for label, text in imported_values(content))])
        case ReferralStep():
            day = f" {'by' if content.step == 'needed' else 'for'} {content.by}" if content.by else ""
            return _with_reason(_STEPS[content.step] + day, content.reason)
        case Decision():
            eyes = " and ".join(content.long_standing)
            return _with_reason(
                f"Due by {content.due}" if content.due else f"Long-standing poor vision, {eyes}", content.reason
            )
        case Contact():
            day = f" ({content.day})" if content.day else ""
            return _with_reason(content.outcome.capitalize() + day if content.outcome else "Note", content.note)
    risks = [f"{estimate.label}: {wording.in_100(estimate.risk)}" for estimate in content.present.values()]
    parts = content.action.level.capitalize(), described(content.inputs), *(risks or ["No score"]), content.note
    return " · ".join(filter(None, parts))


def origin(row: ImportedRow) -> str:
    listed_as = f", as {row.listed_as.described}" if row.listed_as else ""
    return f"{row.source or 'A file'}{f', row {row.line}' if row.line else ''}{listed_as}"


def imported_values(row: ImportedRow) -> list[tuple[str, str]]:
    """Return each value's label and text, with its own date where it has one."""
    dated = {name: f" ({day})" for name, day in row.dates.items()}
    return [(CATALOGUE[name].label, _value(value) + dated.get(name, "")) for name, value in all_values(row).items()]


def _value(value: ImportedValue) -> str:
    return value if isinstance(value, str) else value[0] or f"not read. {value[1]}"


def _with_reason(text: str, reason: str) -> str:
    return f"{text}: {reason}" if reason else text


def _eye(eye: EyeResult) -> str:
    return f"grade {eye.grade}" + {True: ", oedema", False: ", no oedema", None: ""}[eye.oedema]


def set_aside_in_words(name: str, problem: str) -> str:
    """Say why an imported value was not used. Words that may be symptoms are acted on all the same."""
    return f"{CATALOGUE[name].label}{'' if name in SYMPTOMS else ' set aside'}: {problem}"
