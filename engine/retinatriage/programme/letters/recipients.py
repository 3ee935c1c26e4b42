"""The patients of a view with their plans, and whom each kind of letter fits."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM
from retinatriage.care.plan import patient_state
from retinatriage.care.record import DIED, Chart
from retinatriage.care.result import Action
from retinatriage.care.state import PatientState
from retinatriage.exchange.lists.progress import Progress
from retinatriage.inputs.catalogue import EYE_GRADES
from retinatriage.models.library import load_model
from retinatriage.programme.contacts import LETTER_SENT, MISSED, NO_ANSWER, RESULT_NOTE
from retinatriage.programme.events import RESULT_DAYS
from retinatriage.programme.letters.templates import Kind
from retinatriage.programme.ranking import rank
from retinatriage.programme.rosters import roster_of
from retinatriage.programme.stages import Standing, has_one_eye_graded, standing
from retinatriage.programme.worklist import Worklist
from retinatriage.records import timeline
from retinatriage.records.plans import View

INVITE_AHEAD_DAYS = 60
RESULT_NEWS_DAYS = 183
"""An older result may no longer be true."""
PATIENTS_AT_ONCE = 500
_REASSURING_GRADES = ("none", "mild")


class Recipient(NamedTuple):
    number: int
    id: str
    """The clinic's own ID, which differs from the chart's where two people share it."""
    chart: Chart
    state: PatientState
    action: Action
    standing: Standing
    is_doubtful: bool
    """Whether an identity check is waiting for an answer."""


def recipients(worklist: Worklist, view: View, progress: Progress) -> Iterator[Recipient]:
    """Yield a view's patients in its order, each with the plan that their record gives now."""
    history, settings, today = worklist.history, worklist.settings, worklist.today
    worklist.renew_all(progress)
    pages = history.plans.pages(view, PATIENTS_AT_ONCE)
    listed = [(each.plan.patient, each.listed_id, bool(each.checks)) for page in pages for each in page]
    for start in range(0, len(listed), PATIENTS_AT_ONCE):
        progress("Reading the records", start / len(listed))
        some = listed[start : start + PATIENTS_AT_ONCE]
        with history.store.reading() as db:
            charts = timeline.charts(db, [number for number, _, _ in some])
        some = [each for each in some if each[0] in charts]
        states = [patient_state(charts[number], today) for number, _, _ in some]
        actions = rank(roster_of(states, today), load_model(settings.model), settings).actions
        for row, ((number, own_id, is_doubtful), state) in enumerate(zip(some, states, strict=True)):
            chart, action = charts[number], actions[row]
            yield Recipient(number, own_id, chart, state, action, standing(chart, state, action), is_doubtful)


def why_no_letter(kind: Kind, patient: Recipient) -> str:
    """Return why a kind of letter does not fit a patient, or nothing if it does."""
    if reason := _why_no_contact(patient):
        return reason
    if kind != "specialist" and patient.state.is_an_emergency:
        return "Needs care today: phone, do not write"
    if patient.is_doubtful and kind not in ("invitation", "reminder"):
        return "The identity needs a check"
    if reason := _RULES[kind](patient):
        return reason
    return "" if patient.chart.patient.name else "No name on record"


def why_no_call(patient: Recipient) -> str:
    if reason := _why_no_contact(patient):
        return reason
    return "" if patient.standing.stage in ("to contact", "booked", "referred") else _stage(patient)


def eye_grades(state: PatientState) -> list[str]:
    """Return the right and the left eye's grades, if the record has both and they give the exam's grade."""
    grades = [grade for name in EYE_GRADES if (grade := state.choice(name))]
    return grades if len(grades) == len(EYE_GRADES) and state.choice("last_exam_grade") in grades else []


def _why_no_contact(patient: Recipient) -> str:
    exclusion = patient.standing.exclusion
    if exclusion == DIED or patient.state.yes("deceased"):
        return "Has died"
    if exclusion and patient.state.referral:
        return f"Excluded ({exclusion}), with an open referral: ask their clinician"
    return f"Excluded ({exclusion})" if exclusion else ""


def _stage(patient: Recipient) -> str:
    return "Has an open referral" if patient.state.referral else patient.standing.stage.capitalize()


def _has_attended(patient: Recipient) -> bool:
    """Tell whether it is the result that is missing, and not the exam."""
    state, examined = patient.state, patient.state.day("last_exam_date")
    is_recent = examined and (state.today - examined).days <= RESULT_DAYS
    return patient.standing.attended or bool(is_recent and not state.choice("last_exam_grade"))


def _why_no_invitation(patient: Recipient) -> str:
    stands, due = patient.standing, patient.action.next_exam
    if stands.stage == "to contact" and _has_attended(patient):
        return "Has attended: ask for the result"
    if stands.stage == "to contact":
        return "" if stands.queue else "Asked to be called back later"
    if stands.stage == "up to date" and due and (due - patient.state.today).days <= INVITE_AHEAD_DAYS:
        return ""
    return _stage(patient)


def _why_no_reminder(patient: Recipient) -> str:
    if patient.standing.stage == "booked":
        return "" if patient.standing.day else "Booked, with no date"
    if reason := _why_no_invitation(patient):
        return reason
    examined = patient.state.day("last_exam_date") or date.min
    since = (record.content for record in patient.chart.contacts if record.content.date > examined)
    tried = (each for each in since if each.outcome in (LETTER_SENT, NO_ANSWER, MISSED))
    was_invited = any(not each.note.startswith(RESULT_NOTE) for each in tried)
    return "" if was_invited else "Not booked, and not invited yet"


def _why_no_result(patient: Recipient) -> str:
    state = patient.state
    examined, grade = state.day("last_exam_date"), state.choice("last_exam_grade")
    if not state.set_aside.keys().isdisjoint(ANSWERED_WITH_AN_EXAM) or "record_in_the_future" in state.circumstances:
        return "The exam’s record needs a check"
    if not (examined and grade):
        return "No dated exam result"
    if patient.standing.stage == "awaiting result" or patient.standing.attended:
        return "A newer result is awaited"
    if (state.today - examined).days > RESULT_NEWS_DAYS:
        return "The last exam is over 6 months old"
    if "specialist_care" in state.circumstances:
        return "A specialist has seen them since the exam"
    if state.referral and grade in _REASSURING_GRADES and not state.yes("known_oedema"):
        return "Has an open referral that this exam does not explain: send the referral letter"
    if grade in _REASSURING_GRADES and has_one_eye_graded(state):
        return "Only one eye has a result"
    return ""


def _why_no_referral(patient: Recipient) -> str:
    return "" if patient.state.referral else "No open referral"


_RULES: dict[Kind, Callable[[Recipient], str]] = {
    "invitation": _why_no_invitation,
    "reminder": _why_no_reminder,
    "result": _why_no_result,
    "referral": _why_no_referral,
    "specialist": _why_no_referral,
}
