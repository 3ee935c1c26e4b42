"""Each patient's way through the programme, as dated marks that the figures count, stored with the plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from retinatriage.care.observations import Observation, observations
from retinatriage.care.plan import patient_state
from retinatriage.care.record import DIED, Chart, Record
from retinatriage.care.rules import referral_deadline
from retinatriage.care.state import PatientState, Referral
from retinatriage.inputs.catalogue import EXCLUSIONS
from retinatriage.programme import attendance
from retinatriage.programme.contacts import BOOKED, OUTCOMES
from retinatriage.programme.events import Event, events_of, exclusion_on, last_day_of
from retinatriage.programme.hindsight import before_saving
from retinatriage.programme.intervals import Interval, is_covered, one_after_another, present_intervals
from retinatriage.programme.ranking import Ranking
from retinatriage.programme.stages import Standing
from retinatriage.programme.visits import Past, Visit, pasts
from retinatriage.settings import Settings

KEY, PAST_KEY = "_pathway", "_past"
"""Under which a stored plan's line holds the marks, and the visits behind them."""
FigureName = Literal["coverage", "uptake", "missed", "in_time", "urgent_in_time", "overdue", "referable", "cases"]
_DAY = timedelta(1)


class Mark(NamedTuple):
    """One in a figure's denominator, from a first to a last day, which are ordinals."""

    figure: FigureName
    counts: bool
    """Whether it is in the numerator too."""
    first: int
    last: int
    expected: float = 0
    """For `cases`, the risk before the exam."""


class _Episode(NamedTuple):
    """One referral."""

    opened: date
    deadline: date
    urgent: bool
    ended: date | None = None
    seen: bool = False


class Pathway(NamedTuple):
    marks: list[Mark]
    past: Past
    events: list[Event]
    interval: Interval | None
    """That of the last exam."""


def pathways(
    charts: Sequence[Chart],
    all_observed: Sequence[Sequence[Observation]],
    states: Sequence[PatientState],
    standings: Sequence[Standing],
    stored: Sequence[Past | None],
    ranking: Ranking,
    settings: Settings,
    basis: str,
) -> list[Pathway]:
    """Return each patient's marks. `ranking` is that of their states today; `stored` and `basis` are for `pasts`."""
    today = ranking.roster.today
    confirmed = list(map(_confirmed, charts))
    observed = [
        observations(sure, today) if chart.unconfirmed else own
        for chart, sure, own in zip(charts, confirmed, all_observed, strict=True)
    ]
    past = pasts(confirmed, observed, stored, today, ranking.pack, settings, basis)
    joined = [_joined(chart, today) for chart in confirmed]
    present = present_intervals(states, joined, ranking, settings)
    found = []
    for row, (chart, state) in enumerate(zip(confirmed, states, strict=True)):
        visits = past[row].visits
        covered = one_after_another([*(visit.interval for visit in visits), present[row]])
        episodes = list(_referrals(charts[row], state))
        events = events_of(chart, state, observed[row], _listed_appointments(observed[row]))
        doubted = _doubted_exams(charts[row])
        marks = [
            *_coverage(chart, state, standings[row], joined[row], events, covered),
            *_attendance(_of_screening(events, state, episodes), visits, doubted, covered, episodes, today),
            *(mark for episode in episodes for mark in _of_referral(episode, joined[row], today)),
            *(mark for visit in visits for mark in _of_exam(visit)),
        ]
        found.append(Pathway(marks, past[row], events, present[row]))
    return found


def extended(marks: Sequence[Mark], day: date, today: date) -> list[Mark]:
    """Return the marks of `day` as they are today, if nothing has happened since and no referral is open."""
    last = day.toordinal()
    return [
        mark._replace(last=today.toordinal()) if mark.figure == "coverage" and mark.last == last else mark
        for mark in marks
    ]


def _mark(figure: FigureName, counts: bool, first: date, last: date | None = None, expected: float = 0) -> Mark:
    return Mark(figure, counts, first.toordinal(), (last or first).toordinal(), expected)


def _confirmed(chart: Chart) -> Chart:
    """Leave out the rows that may be somebody else's."""
    if not chart.unconfirmed:
        return chart
    sure = tuple(record for record in chart.imports if record.content.listed_as not in chart.unconfirmed)
    return replace(chart, imports=sure, unconfirmed=())


def _doubted_exams(chart: Chart) -> list[date]:
    """Return the days of the results that wait for an identity check. An undated one has the day of its import."""
    days = []
    for row in (record.content for record in chart.imports if record.content.listed_as in chart.unconfirmed):
        if held := row.typed("last_exam_date"):
            days.append(date.fromisoformat(held))
        elif row.kind == "results" and not row.absence:
            days.append(row.date)
    return days


def _joined(chart: Chart, today: date) -> date:
    """Return the day on which the patient entered the register. An exam's date may lie long before it."""
    records: list[Record[Any]] = [*chart.imports, *chart.assessments, *chart.contacts]
    return min([today, *(record.content.date for record in records)])


def _coverage(
    chart: Chart,
    state: PatientState,
    standing: Standing,
    joined: date,
    events: Sequence[Event],
    covered: Sequence[Interval],
) -> Iterator[Mark]:
    """Yield the stretches in which the patient was eligible, each either up to date or not."""
    today = state.today
    died = state.dates.get("deceased") if standing.exclusion == DIED else None
    left = min(died or date.max, chart.archived or date.max)

    def status(day: date) -> bool | None:
        if day == today:
            excluded = bool(standing.exclusion)
        else:
            known = [event for event in events if event.noted <= day]
            excluded = day >= left or bool(exclusion_on(known, day)[0])
        return None if excluded else is_covered(covered, day)

    turns = {joined, today, left, *(day for interval in covered for day in interval)}
    for event in events:
        turns.add(event.noted)
        if event.outcome in EXCLUSIONS and (until := last_day_of(event)):
            turns.add(min(until, today) + _DAY)
    start, held = joined, status(joined)
    for day in sorted(day for day in turns if joined < day <= today):
        if (now := status(day)) != held:
            if held is not None:
                yield _mark("coverage", held, start, day - _DAY)
            start, held = day, now
    if held is not None:
        yield _mark("coverage", held, start, today)


def _listed_appointments(observed: Sequence[Observation]) -> list[tuple[date, date]]:
    facts = (each.facts.get("appointment_date") for each in observed)
    return [(fact.day, date.fromisoformat(fact.entry.typed)) for fact in facts if fact and fact.entry]


def _of_screening(events: Sequence[Event], state: PatientState, episodes: Sequence[_Episode]) -> list[Event]:
    """Keep what bears on screening appointments, and add a death that a file told of."""

    def is_with_a_specialist(event: Event) -> bool:
        day = event.day or event.noted
        return event.outcome == BOOKED and any(
            each.opened <= event.noted < (each.ended or date.max) and each.opened < day for each in episodes
        )

    kept = [event for event in events if event.outcome in OUTCOMES and not is_with_a_specialist(event)]
    if state.yes("deceased"):
        kept.append(Event(state.dates["deceased"], DIED, None))
    return sorted(kept, key=lambda event: event.noted)


def _attendance(
    events: Sequence[Event],
    visits: Sequence[Visit],
    doubted: Sequence[date],
    covered: Sequence[Interval],
    episodes: Sequence[_Episode],
    today: date,
) -> Iterator[Mark]:
    def was_due(day: date) -> bool:
        referred = any(each.opened <= day <= (each.ended or today) for each in episodes)
        return not referred and not is_covered(covered, day)

    exams = [visit.day for visit in visits if visit.is_screening]
    yield from (_mark("uptake", came, day) for day, came in attendance.invitations(events, exams, was_due))
    settled = list(attendance.appointments(events, exams, was_due, today))
    if doubted:
        # An appointment stays open for as long as it hangs on whose result that is.
        if_theirs = set(attendance.appointments(events, sorted([*exams, *doubted]), was_due, today))
        settled = [each for each in settled if each in if_theirs]
    yield from (_mark("missed", missed, day) for day, missed in settled)


def _referrals(chart: Chart, state: PatientState) -> Iterator[_Episode]:
    """Yield each referral that a step has ended, with the deadline that it then had, and the open one."""
    for record in chart.referral_steps:
        step = record.content
        if step.step not in ("seen", "closed") or not step.causes:
            continue
        known = before_saving(chart, record)
        day = max([step.date, *(each.content.date for each in known.timeline)])
        then = patient_state(known, day)
        causes = tuple(each for each in then.referral.causes if each.key in step.causes) if then.referral else ()
        if causes:
            episode = _episode(replace(then, referral=Referral(causes)))
            yield episode._replace(ended=min(step.date, state.today), seen=step.step == "seen")
    if state.referral:
        yield _episode(state)


def _episode(state: PatientState) -> _Episode:
    assert state.referral
    causes = state.referral.causes
    opened = min(state.today, *(cause.opened for cause in causes))
    return _Episode(opened, referral_deadline(state), urgent=causes[0].finding.level == "urgent")


def _of_referral(episode: _Episode, joined: date, today: date) -> Iterator[Mark]:
    """Whether a deadline from before the patient joined was met is unknown, until the referral is ended."""
    opened, deadline, urgent, ended, seen = episode
    last_open = ended - _DAY if ended else today
    if opened <= min(deadline, last_open):
        yield _mark("overdue", False, opened, min(deadline, last_open))
    if deadline < last_open:
        yield _mark("overdue", True, max(opened, deadline + _DAY), last_open)
    is_late = deadline < (ended or today)
    if seen or (is_late and (ended or joined <= deadline)):
        day = min(deadline, ended or today)
        yield _mark("in_time", not is_late, day)
        if urgent:
            yield _mark("urgent_in_time", not is_late, day)


def _of_exam(visit: Visit) -> Iterator[Mark]:
    if visit.referable is None:
        return
    yield _mark("referable", visit.referable, visit.day)
    if visit.risk is not None:
        yield _mark("cases", visit.referable, visit.day, expected=visit.risk)
