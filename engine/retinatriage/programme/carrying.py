"""What a plan hands on to the next day's, so that an unchanged record need not be read again.

On most days only a patient's risks move. Their state, stage and marks can change on a few turning days alone, which
follow from the record's dates, and when their age or duration moves on. Until then the state is kept, and each morning
it is scored and put to the care rules again. If the rules' answer has changed, the plan is worked out from the record.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from retinatriage.care.observations import Observation, entry_of
from retinatriage.care.record import Chart
from retinatriage.care.result import Action
from retinatriage.care.rulebook import rulebook
from retinatriage.care.state import PatientState
from retinatriage.care.values import ANSWER_DAYS, MEASUREMENT_DAYS, USABLE_DAYS, years_as_recorded, years_on
from retinatriage.inputs.checking import FOLLOWS_FROM, years_since
from retinatriage.programme.events import LATE_NEWS_DAYS, RESULT_DAYS, Event, last_day_of
from retinatriage.programme.intervals import Interval
from retinatriage.programme.stages import LONGEST_WAIT_DAYS, PRESSING_WAIT_DAYS

KEY = "_carried"
"""Under which a stored plan's line holds it."""
FROM_A_VALUE = (MEASUREMENT_DAYS + 1, ANSWER_DAYS + 1, USABLE_DAYS + 1)
FROM_AN_EXAM = (RESULT_DAYS + 1,)
FROM_AN_EVENT = (-LONGEST_WAIT_DAYS, -PRESSING_WAIT_DAYS, 0, 1, RESULT_DAYS + 1, LATE_NEWS_DAYS + 1)
"""The turning days, counted from each value, from the last exam, and from each contact, appointment or exclusion."""

_STEADY = {"old_hba1c", "hba1c_fall", "specialist_care", "no_exam_since_birth"}
"""The circumstances that begin and end on turning days, or with a new record."""
_NEVER = date.max.toordinal()


class Verdict(NamedTuple):
    """All that a stage and its marks take from the risks and the rules."""

    level: str
    text: str
    due: date | None
    """`None` for an exam that is due on whatever day it is."""
    is_high_risk: bool

    @staticmethod
    def of(action: Action, high_risk_from: float, today: date) -> "Verdict":
        due = None if action.next_exam == today else action.next_exam
        return Verdict(action.level, action.text, due, high_risk_from <= today.toordinal())


class Carried(Struct, array_like=True, gc=False):
    basis: str
    """Names the model, the rules and the settings."""
    day: date
    until: int
    """The ordinal of the next turning day."""
    verdict: Verdict
    typed: dict[str, str]
    recorded: dict[str, tuple[float, date]]
    """The age or duration that follows from no date, as it was recorded."""
    dates: dict[str, date]
    set_aside: dict[str, str]
    remarks: dict[str, str]
    circumstances: dict[str, date]
    onset_age: float | None

    def state_on(self, today: date) -> PatientState | None:
        """Return the state on a later day, or `None` if only the record can tell."""
        if today < self.day or today.toordinal() >= self.until:
            return None
        for name, source in FOLLOWS_FROM.items():
            if name in self.typed and entry_of(name, f"{self._years(name, source, today):g}").typed != self.typed[name]:
                return None
        return PatientState(
            {name: entry_of(name, typed) for name, typed in self.typed.items()},
            {},
            today,
            unclear=frozenset(self.set_aside),
            dates=self.dates,
            set_aside=self.set_aside,
            remarks=self.remarks,
            circumstances=self.circumstances,
            onset_age=self.onset_age,
        )

    def _years(self, name: str, source: str, today: date) -> float:
        if name in self.recorded:
            return years_on(name, *self.recorded[name], today)
        return years_since(name, self.typed[source], today)


def to_carry(
    chart: Chart,
    observed: Sequence[Observation],
    state: PatientState,
    events: Sequence[Event],
    interval: Interval | None,
    verdict: Verdict,
    basis: str,
) -> Carried | None:
    """Return what the next day's plan can start from, or `None` if this one may change on any day.

    `interval` is that of the last exam.
    """
    today = state.today
    runs_on = interval is not None and interval.due >= today and verdict.level != "routine"
    if runs_on or not _is_steady(chart, observed, state):
        return None
    undated = (name for name, source in FOLLOWS_FROM.items() if name in state.entries and source not in state.entries)
    return Carried(
        basis,
        today,
        _next_turning_day(observed, state, events),
        verdict,
        {name: entry.typed for name, entry in state.entries.items()},
        {name: years_as_recorded(name, observed) for name in undated},
        {name: state.dates[name] for name in _timed_tests() & state.dates.keys()},
        dict(state.set_aside),
        dict(state.remarks),
        dict(state.circumstances),
        state.onset_age,
    )


def _is_steady(chart: Chart, observed: Sequence[Observation], state: PatientState) -> bool:
    """Tell whether a record is free of referrals, decisions, pregnancy, doubts and days that are still to come."""
    if state.referral or chart.decisions or chart.unconfirmed or not _STEADY.issuperset(state.circumstances):
        return False
    for records in (chart.imports, chart.assessments, chart.exams, chart.referral_steps, chart.contacts):
        if any(record.content.date > state.today for record in records):
            return False
    # Only a day can be read again from its text alone.
    if any(isinstance(entry.value, str) and entry.typed != entry.value for entry in state.entries.values()):
        return False
    # Where an age or a duration contradicts its date, which of them stands depends on the day.
    left_out = [name for pair in FOLLOWS_FROM.items() for name in pair if name not in state.entries]
    if chart.patient.birth_date and "birth_date" in left_out:
        return False
    return not any(each.typed(name) for name in left_out for each in observed)


def _next_turning_day(observed: Sequence[Observation], state: PatientState, events: Sequence[Event]) -> int:
    measured = {fact.day for each in observed for fact in each.facts.values()}
    arranged = [day for event in events for day in (event.noted, event.day, last_day_of(event))]
    days = (
        *_counted_from(measured, FROM_A_VALUE),
        *_counted_from([state.day("last_exam_date")], FROM_AN_EXAM),
        *_counted_from(arranged, FROM_AN_EVENT),
    )
    today = state.today.toordinal()
    return min((day for day in days if day > today), default=_NEVER)


def _counted_from(days: Iterable[date | None], counts: Sequence[int]) -> Iterator[int]:
    return (day.toordinal() + count for day in days if day for count in counts)


@cache
def _timed_tests() -> frozenset[str]:
    """Return the inputs from whose own date a rule counts."""
    return frozenset(name for rule in rulebook().rules.values() if rule.after == "test" for name in rule.when)
