"""A patient's contacts, appointments and exclusions in order, and which of them still stand."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from retinatriage.care.observations import Observation
from retinatriage.care.record import Absence, Chart
from retinatriage.care.state import PatientState
from retinatriage.inputs.catalogue import EXCLUSIONS
from retinatriage.programme.contacts import (
    ATTEMPTS,
    BOOKED,
    DECLINED,
    EXAMINED,
    LETTER_SENT,
    MISSED,
    NO_ANSWER,
    TO_CALL,
)

_PREGNANT, _NOT_EXCLUDED = "pregnant", "none"
"""What a record may say that ends an exclusion."""
_LASTING = ("hospice", "do not contact")
"""Neither a booking nor another exclusion ends these."""

RESULT_DAYS = 14
"""How long a result may take, and how long a booking with no date holds."""
DECLINED_DAYS = 180
"""Somebody who declined is asked again after this, unless an end date is given."""
LATE_NEWS_DAYS = 90
"""A list's appointment that lay further back than this when it was imported is history."""


class Event(NamedTuple):
    """A contact, or what a file says of an appointment or an exclusion."""

    noted: date
    outcome: str
    day: date | None
    note: str = ""
    is_contact: bool = False


def events_of(
    chart: Chart, state: PatientState, observed: Sequence[Observation], listed: Sequence[tuple[date, date]] = ()
) -> list[Event]:
    """List the contacts that set a status, and what files say of appointments and exclusions, oldest first.

    `listed` holds every file's appointment, after the day of its import. Without it, only the newest counts.
    """
    if not listed and (appointment := state.day("appointment_date")):
        listed = [(state.dates["appointment_date"], appointment)]
    events = [Event(min(told, day), BOOKED, day) for told, day in listed if (told - day).days <= LATE_NEWS_DAYS]
    events += _exclusion_news(observed)
    for each in (record.content for record in chart.contacts):
        # What was logged under a wrong clock would otherwise have the last word for years.
        is_ahead = (each.date - state.today).days > 1
        if each.outcome and (not is_ahead or each.outcome in _LASTING):
            events.append(Event(each.date, each.outcome, each.day, each.note, is_contact=True))
    events.sort(key=lambda event: event.noted)
    for told, absence in _absence_news(chart):
        _add_absence(events, told, absence)
    return events


def _absence_news(chart: Chart) -> Iterator[tuple[date, Absence]]:
    """Yield each missed appointment that a file told of, after the day of its import. A repeat is no news."""
    last: dict[str, Absence | None] = {}
    for row in (record.content for record in chart.imports):
        if row.absence and row.absence != last.get(row.kind):
            yield row.date, row.absence
        last[row.kind] = row.absence


def _add_absence(events: list[Event], told: date, absence: Absence) -> None:
    """Put a missed appointment after its booking, unless that had been moved or a contact has settled it."""
    past = (each.day for each in events if each.outcome == BOOKED and each.day and each.day <= told)
    day = absence.day or max(past, default=None)
    if not day or (told - day).days > LATE_NEWS_DAYS:
        return
    place = sum(event.noted < day for event in events)
    for later, event in enumerate(events[place:], place + 1):
        if event.outcome == BOOKED and event.day == day:
            place = later
    before, after = _last_settling(events[:place]), _last_settling(events[place:][::-1])
    was_moved = before and before.outcome == BOOKED and before.day and before.day > day
    if not was_moved and not (after and after.outcome in (EXAMINED, MISSED) and after.noted <= told):
        events.insert(place, Event(day, MISSED, None))


def _last_settling(events: Sequence[Event]) -> Event | None:
    """Return the last event that arranges or settles an appointment. An unanswered call or a letter does neither."""
    attempts = (event for event in reversed(events) if event.outcome in ATTEMPTS)
    return next((event for event in attempts if event.outcome not in (NO_ANSWER, LETTER_SENT)), None)


def _exclusion_news(observed: Sequence[Observation]) -> Iterator[Event]:
    """Yield what files and visits say that begins, moves or ends an exclusion."""
    reason = ""
    for each in observed:
        deliveries = each.entries(("delivery_date",)).values()
        if each.typed("pregnant") == "yes" or any(str(entry.value) > str(each.day) for entry in deliveries):
            yield Event(each.day, _PREGNANT, None)
        reason, end = each.typed("exclusion") or reason, each.typed("exclusion_end")
        if each.typed("exclusion") or (reason and end):
            yield Event(each.day, reason, date.fromisoformat(end) if end else None)


def exclusion_on(events: Sequence[Event], today: date) -> tuple[str, date | None]:
    """Return the newest exclusion that holds today, and its last day."""
    held: list[Event] = []
    for event in events:
        held = [exclusion for exclusion in held if not _ends(exclusion, event)]
        if event.outcome in EXCLUSIONS:
            held.append(event)
    for exclusion in reversed(held):
        until = last_day_of(exclusion)
        if not until or today <= until:
            return exclusion.outcome, until
    return "", None


def last_day_of(exclusion: Event) -> date | None:
    if exclusion.outcome == DECLINED and not exclusion.day:
        return exclusion.noted + timedelta(DECLINED_DAYS)
    return exclusion.day


def _ends(exclusion: Event, later: Event) -> bool:
    if later.outcome == TO_CALL or (exclusion.outcome == DECLINED and later.outcome in (BOOKED, _PREGNANT)):
        return True
    if exclusion.is_contact and not later.is_contact:
        return False
    if later.outcome in (exclusion.outcome, _NOT_EXCLUDED):
        return True
    has_booked = later.outcome == BOOKED and later.is_contact
    return exclusion.outcome not in _LASTING and (has_booked or later.outcome in EXCLUSIONS)


def last_arrangement(events: list[Event], examined: date, today: date) -> Event | None:
    """Return the last thing that was arranged since the last exam."""
    last = _last_settling([event for event in events if _is_after(event, examined)])
    return None if last and _is_left_over(last, examined, today) else last


def _is_left_over(event: Event, examined: date, today: date) -> bool:
    """What was noted while a late result was being chased says nothing about the next recall."""
    return (event.noted - examined).days <= LATE_NEWS_DAYS < (today - (event.day or event.noted)).days


def is_early_and_past(event: Event, examined: date, today: date) -> bool:
    """Tell whether the next exam was arranged before it fell due, for a day that has come."""
    day = event.day or event.noted
    return event.outcome != TO_CALL and day <= today and (day - examined).days > LATE_NEWS_DAYS


def _is_after(event: Event, examined: date) -> bool:
    if event.outcome == BOOKED and event.day:
        return examined < event.noted or (examined == event.noted and examined < event.day)
    if event.outcome == EXAMINED:
        return (event.noted - examined).days > RESULT_DAYS
    return examined < event.noted
