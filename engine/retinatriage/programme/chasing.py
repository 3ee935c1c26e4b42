"""Whether an open referral has to be chased today, and why."""

from datetime import date
from typing import NamedTuple

from retinatriage.care.result import Action
from retinatriage.care.rules import overdue_without_a_day, referral_deadline
from retinatriage.care.state import PatientState, Referral
from retinatriage.programme.contacts import CALL_BACK, LETTER_SENT, MISSED, NO_ANSWER
from retinatriage.programme.events import Event


class FollowUp(NamedTuple):
    prompt: str
    chase: bool
    returned: bool = False
    """Whether something that was arranged has fallen through."""


def _fallen_through(referral: Referral, events: list[Event], today: date) -> str:
    """Tell of a missed visit or a call-back that has come, unless the referral has moved on since."""
    opened = min(cause.opened for cause in referral.causes)
    calls = [event for event in events if event.is_contact and event.outcome not in (NO_ANSWER, LETTER_SENT)]
    if not calls or calls[-1].outcome not in (CALL_BACK, MISSED) or calls[-1].noted < opened:
        return ""
    day = calls[-1].day or calls[-1].noted
    if not (referral.since or date.min) < day <= today:
        return ""
    return f"missed an appointment ({day})" if calls[-1].outcome == MISSED else f"asked to be called back on {day}"


def follow_up(state: PatientState, referral: Referral, action: Action, events: list[Event]) -> FollowUp:
    """A referral leaves the queue only while it is under way and its deadline can still be met."""
    today, deadline, appointment = state.today, referral_deadline(state), referral.appointment
    if appointment and appointment < today:
        return FollowUp(f"was the visit of {appointment} kept?", chase=True, returned=True)
    if deadline < today:
        unsent = "; referral to send" if referral.status == "needed" else ""
        step = f"; booked for {appointment}" if appointment else unsent
        overdue = overdue_without_a_day(state) or f"overdue since {deadline}"
        return FollowUp(f"{overdue}{step}", chase=True, returned=True)
    if why := _fallen_through(referral, events, today):
        return FollowUp(why, chase=True, returned=True)
    if appointment:
        late = appointment > deadline
        return FollowUp(f"booked for {appointment}{', after its deadline' if late else ''}", chase=late)
    if referral.status == "needed":
        return FollowUp("referral to send", chase=True)
    return FollowUp(f"sent on {referral.since}; not yet booked", chase=action.level == "urgent")
