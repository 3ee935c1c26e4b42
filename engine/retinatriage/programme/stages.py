"""Where a patient stands in the recall programme, and whether somebody has to act today."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal, get_args

from retinatriage.care.observations import observations
from retinatriage.care.plan import patient_state
from retinatriage.care.record import DIED, Chart
from retinatriage.care.result import Action
from retinatriage.care.rulebook import rulebook
from retinatriage.care.rules import asking_for_care
from retinatriage.care.state import PatientState, Referral
from retinatriage.inputs.catalogue import CATALOGUE, EXCLUSIONS, EYE_GRADES
from retinatriage.programme.chasing import follow_up
from retinatriage.programme.contacts import BOOKED, CALL_BACK, DECLINED, EXAMINED, MISSED, TO_CALL
from retinatriage.programme.events import (
    RESULT_DAYS,
    Event,
    events_of,
    exclusion_on,
    is_early_and_past,
    last_arrangement,
)

Stage = Literal["to contact", "booked", "awaiting result", "referred", "under a specialist", "up to date", "excluded"]
Queue = Literal["screening", "referrals", ""]

STAGES: tuple[Stage, ...] = get_args(Stage)
LONGEST_WAIT_DAYS, PRESSING_WAIT_DAYS = 84, 28
"""A booking or call-back that lies further ahead leaves a patient who is due on the calls. The shorter wait holds in
pregnancy, and where a cell that was not understood may be a finding."""
_NO_FINDINGS = {"pregnant", "delivery_date", "last_exam_date"}
"""These can bring a screening exam forward, but never open a referral."""


@dataclass(frozen=True)
class Standing:
    stage: Stage
    queue: Queue = ""
    """Where the patient waits for a call today, if anywhere."""
    prompt: str = ""
    """Why, in a few words."""
    returned: bool = False
    """Whether something that was arranged has fallen through, which puts the patient at the top of their level."""
    day: date | None = None
    """The appointment, the call-back or the end of the exclusion."""
    exclusion: str = ""
    """Why the patient is not invited. An open referral shows all the same."""
    attended: bool = False
    """Whether the patient came to the exam whose result is missing."""


def may_be_archived(chart: Chart, today: date) -> bool:
    return not patient_state(chart, today).referral


def standing(chart: Chart, state: PatientState, action: Action) -> Standing:
    if action.next_exam is None:
        return Standing("excluded", prompt="Has died", exclusion=DIED)
    today = state.today
    may_be_excluded = state.choice("exclusion") in EXCLUSIONS or any(
        record.content.outcome == DECLINED for record in chart.contacts
    )
    observed = observations(chart, today) if may_be_excluded else ()
    events = events_of(chart, state, observed)
    exclusion, until = exclusion_on(events, today)
    if state.referral:
        return _referred(state, state.referral, action, events, exclusion)
    if exclusion or chart.archived:
        return _excluded(state, exclusion or "archived", until)
    examined = max(state.day("last_exam_date") or date.min, state.circumstances.get("specialist_care", date.min))
    arranged = last_arrangement(events, examined, today)
    if action.level != "routine":
        return _due(arranged, state, action)
    if arranged and arranged.outcome == BOOKED and arranged.day and arranged.day >= today:
        return Standing("booked", prompt=f"Booked for {arranged.day}", day=arranged.day)
    if arranged and is_early_and_past(arranged, examined, today):
        return _due(arranged, state, action)
    if examined == date.min:
        return Standing("up to date", prompt=f"No exam yet; the first is due by {action.next_exam}")
    if "specialist_care" in state.circumstances:
        return Standing("under a specialist")
    return Standing("up to date", prompt="Only one eye was graded" if has_one_eye_graded(state) else "")


def has_one_eye_graded(state: PatientState) -> bool:
    return sum(name in state.entries for name in EYE_GRADES) == 1


def _excluded(state: PatientState, reason: str, until: date | None) -> Standing:
    """An exclusion hides no referral, and so no unread cell that may call for one. Checking that takes no slot."""
    prompt = reason.capitalize() + (f" until {until}" if until else "")
    unread = CATALOGUE.in_order(state.unclear.intersection(asking_for_care()) - _NO_FINDINGS)
    if not unread:
        return Standing("excluded", prompt=prompt, day=until, exclusion=reason)
    prompt = f"{CATALOGUE[unread[0]].label} could not be read, and may need a referral: check it ({prompt.lower()})"
    return Standing("excluded", "referrals", prompt, day=until, exclusion=reason)


def _why_due(state: PatientState, action: Action) -> str:
    if action.text != rulebook().texts["due"]["now"]:
        return action.text.removesuffix(".")
    examined = state.entries.get("last_exam_date")
    reasons = ["pregnant"] if "pregnancy" in state.circumstances else []
    if seen := state.circumstances.get("specialist_care"):
        reasons.append(f"last seen by a specialist {seen}")
    else:
        reasons.append(f"last exam {examined.typed}" if examined else "no exam on record")
    said = "; ".join(reasons)
    return said[0].upper() + said[1:]


def _latest_day(state: PatientState, action: Action) -> date:
    """Return the last day to which an exam that is due can be put off."""
    pressing = "pregnancy" in state.circumstances or not state.unclear.isdisjoint(asking_for_care())
    wait = timedelta(PRESSING_WAIT_DAYS if pressing else LONGEST_WAIT_DAYS)
    return max(state.today + wait, action.next_exam or state.today)


def _awaiting_a_grade(state: PatientState) -> date | None:
    """Return the day of an exam that is on record without its grade, while that may still come."""
    examined = state.day("last_exam_date")
    if not examined or state.choice("last_exam_grade") or state.unclear or "specialist_care" in state.circumstances:
        return None
    return examined if (state.today - examined).days <= RESULT_DAYS else None


def _due(arranged: Event | None, state: PatientState, action: Action) -> Standing:
    today = state.today

    def call(prompt: str) -> Standing:
        return Standing("to contact", "screening", prompt, returned=True)

    if not arranged and (examined := _awaiting_a_grade(state)):
        return Standing("awaiting result", prompt=f"Examined on {examined}; no grade yet", day=examined)
    if not arranged or arranged.outcome == TO_CALL:
        return Standing("to contact", "screening", _why_due(state, action))
    noted, outcome, day = arranged.noted, arranged.outcome, arranged.day
    if outcome == MISSED:
        return call(f"Missed an appointment ({noted})")
    if day and day > _latest_day(state, action):
        if outcome == BOOKED:
            return Standing("booked", "screening", f"Booked too late ({day}): bring it forward", day=day)
        return Standing("to contact", "screening", f"The call-back on {day} is too late", day=day)
    if outcome == CALL_BACK:
        if day and day > today:
            return Standing("to contact", prompt=f"Call back on {day}", day=day)
        return call(f"Asked to be called back{f' on {day}' if day else ''}")
    if outcome == BOOKED and day and day >= today:
        return Standing("booked", prompt=f"Booked for {day}", day=day)
    if (today - (day or noted)).days > RESULT_DAYS:
        if outcome == EXAMINED:
            return replace(call(f"Attended ({noted}), and no result is filed: ask for it"), attended=True)
        if not day:
            return call(f"Booked on {noted}; no result yet")
        return call(f"No result since {day}: missed, or not filed?")
    if outcome == BOOKED and not day:
        return Standing("booked", prompt=f"Booked on {noted}; no result yet")
    return Standing("awaiting result", prompt=f"Appointment was on {day or noted}", day=day or noted)


def _referred(state: PatientState, referral: Referral, action: Action, events: list[Event], exclusion: str) -> Standing:
    rule = rulebook().rules.get(referral.causes[0].finding.rule)
    finding = rule.label if rule else "referred by a clinician"
    step = follow_up(state, referral, action, events)
    prompt = f"{finding.capitalize()}: {step.prompt}" + (f" ({exclusion})" if exclusion else "")
    queue: Queue = "referrals" if step.chase else ""
    return Standing("referred", queue, prompt, step.returned, referral.appointment, exclusion)
