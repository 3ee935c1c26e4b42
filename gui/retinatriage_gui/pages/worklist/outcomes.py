"""What can be logged for the chosen patients: a contact's outcome, or a step of their referral."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from retinatriage.care import decisions
from retinatriage.care.record import Chart
from retinatriage.errors import RefusedError
from retinatriage.programme import contacts
from retinatriage.records.plans import Listed

SENT, VISIT_BOOKED, SEEN = "referral sent", "specialist’s visit booked", "seen by a specialist"
DATED = contacts.DATED | dict.fromkeys((VISIT_BOOKED, SEEN), "The day of the visit")
_OF_SCREENING = contacts.BOOKED, contacts.EXAMINED

MakeRecord = Callable[[Chart], Any]


def offered(chosen: Sequence[Listed]) -> dict[str, str]:
    """Return the outcomes that fit all these patients, with their labels.

    “Booked” books a screening exam and leaves a referral as it was, so a referred patient gets its steps instead.
    """
    outcomes = list(contacts.OUTCOMES)
    if any(each.plan.stage == "referred" for each in chosen):
        steps = (SENT, VISIT_BOOKED, SEEN) if len(chosen) == 1 else ()
        outcomes = [*steps, *(outcome for outcome in outcomes if outcome not in _OF_SCREENING)]
    return {"": "Note only"} | {outcome: contacts.LABELS.get(outcome, outcome.capitalize()) for outcome in outcomes}


def records_of(today: date, outcome: str, note: str, day: date | None) -> list[MakeRecord]:
    """Return what makes each record of an outcome from a patient's chart."""
    if outcome not in (SENT, VISIT_BOOKED, SEEN):
        contact = contacts.contact(today, outcome, note, day)
        return [lambda chart: contacts.checked_for(chart, contact)]
    noted = records_of(today, "", note, None) if note.strip() else []
    if outcome == SENT:
        return [lambda chart: decisions.mark_sent(chart, today), *noted]
    if not day:
        raise RefusedError("Give the day of the specialist’s visit.")
    mark = decisions.mark_booked if outcome == VISIT_BOOKED else decisions.mark_seen
    return [lambda chart: mark(chart, today, day), *noted]
