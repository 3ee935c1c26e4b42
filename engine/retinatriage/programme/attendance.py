"""Whether invitations led to an exam, and whether appointments were kept."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from retinatriage.programme.contacts import (
    BOOKED,
    CALL_BACK,
    DECLINED,
    EXAMINED,
    INVITATION_NOTE,
    LETTER_SENT,
    MISSED,
    NO_ANSWER,
    RESULT_NOTE,
)
from retinatriage.programme.events import RESULT_DAYS, Event

ROUND_DAYS = 365
"""Further attempts within so long belong to the same invitation, until the patient attends."""
_OFFERS = (NO_ANSWER, CALL_BACK, LETTER_SENT, DECLINED)


def invitations(
    events: Sequence[Event], exams: Sequence[date], was_due: Callable[[date], bool]
) -> Iterator[tuple[date, bool]]:
    """Yield the day of each invitation's first attempt, and whether the patient has attended since."""
    attended = sorted([*exams, *(event.noted for event in events if event.outcome == EXAMINED)])
    round_ends = date.min
    for event in events:
        if event.noted > round_ends and _is_offer(event, was_due):
            limit = event.noted + timedelta(ROUND_DAYS)
            came = next((day for day in attended if event.noted <= day <= limit), None)
            round_ends = came or limit
            yield event.noted, came is not None


def _is_offer(event: Event, was_due: Callable[[date], bool]) -> bool:
    """Any other call or letter to somebody who was not due is about something else, such as a referral."""
    if event.outcome == BOOKED or (event.outcome == LETTER_SENT and event.note.startswith(INVITATION_NOTE)):
        return True
    return event.outcome in _OFFERS and not event.note.startswith(RESULT_NOTE) and was_due(event.noted)


def appointments(
    events: Sequence[Event], exams: Sequence[date], was_due: Callable[[date], bool], today: date
) -> Iterator[tuple[date, bool]]:
    """Yield the day of each appointment that is settled, and whether it was missed.

    One that is marked as missed counts even if its booking was never noted.
    """
    settling = [event for event in events if event.outcome not in (NO_ANSWER, LETTER_SENT)]
    for place, event in enumerate(settling):
        is_counted = place > 0 and settling[place - 1].outcome in (BOOKED, MISSED)
        if event.outcome == MISSED and not is_counted and was_due(event.noted):
            yield event.noted, True
        elif event.outcome == BOOKED:
            following = settling[place + 1] if place + 1 < len(settling) else None
            if settled := _settle(event, following, exams, today):
                yield settled


def _settle(booking: Event, following: Event | None, exams: Sequence[date], today: date) -> tuple[date, bool] | None:
    """Return a booking's day and whether it was missed, or `None` if it was moved, cancelled or is still open."""
    day = booking.day or booking.noted
    if following and following.outcome in (EXAMINED, MISSED):
        return min(day, following.noted), following.outcome == MISSED and day not in exams
    is_repeated = following and following.outcome == BOOKED and following.day == day
    if is_repeated or (following and following.noted <= day and day not in exams):
        return None
    last_chance = min(day, today) + timedelta(RESULT_DAYS)
    if following:
        last_chance = min(last_chance, following.noted)
    if came := next((exam for exam in exams if exam == day or booking.noted < exam <= last_chance), None):
        return min(day, came), False
    return (day, True) if following or last_chance < today else None
