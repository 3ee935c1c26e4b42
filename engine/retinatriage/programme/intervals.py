"""How long an exam keeps a patient up to date, and what risk they had on a past day. The rules and the model decide."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from math import isfinite, nan
from typing import NamedTuple

from retinatriage.care.decisions import LONGEST_WAIT_MONTHS
from retinatriage.care.observations import entry_of
from retinatriage.care.rulebook import Guideline, rulebook
from retinatriage.care.rules import decide, interval_end
from retinatriage.care.state import Cause, PatientState, Referral
from retinatriage.models.course.outcomes import REFERABLE
from retinatriage.models.pack import Pack
from retinatriage.programme.ranking import Ranking, rank
from retinatriage.programme.rosters import roster_of
from retinatriage.settings import Settings


class Interval(NamedTuple):
    examined: date
    due: date
    """The first day on which the exam no longer counts."""


def present_intervals(
    states: Sequence[PatientState], joined: Sequence[date], ranking: Ranking, settings: Settings
) -> list[Interval | None]:
    """Return the interval of each patient's last exam, if it was gradable. `ranking` is that of these states.

    One that must have run out before the patient `joined` the register is not worked out.
    """
    found: list[Interval | None] = [None] * len(states)
    others = []
    for row, state in enumerate(states):
        action, examined = ranking.actions[row], _last_graded(state)
        if examined and action.level == "routine" and action.next_exam:
            found[row] = Interval(examined, action.next_exam)
        elif examined and (state.own_date or interval_end(examined, LONGEST_WAIT_MONTHS) > joined[row]):
            others.append(row)
    waits = (ranking.high_risk_from[others] - ranking.roster.today.toordinal()).tolist()
    intervals = _by_the_rules([states[row] for row in others], waits, ranking.pack, settings)
    for row, interval in zip(others, intervals, strict=True):
        found[row] = interval
    return found


def look_back(
    states: Sequence[PatientState], pack: Pack, settings: Settings
) -> tuple[list[float], list[Interval | None]]:
    """Return each state's risk of referable disease on its own day, or NaN, and its last exam's interval."""
    risks, waits = _score(states, pack, settings)
    return risks, _by_the_rules(states, waits, pack, settings)


def one_after_another(intervals: Iterable[Interval | None]) -> list[Interval]:
    """Keep the latest word on each exam's interval, and end it at the next gradable exam."""
    dues = sorted(dict(filter(None, intervals)).items())
    return [Interval(day, min(due, later)) for (day, due), (later, _) in pairwise([*dues, (date.max, date.max)])]


def is_covered(intervals: Iterable[Interval], day: date) -> bool:
    return any(examined <= day < due for examined, due in intervals)


def _last_graded(state: PatientState) -> date | None:
    if seen := state.circumstances.get("specialist_care"):
        return seen
    return None if state.choice("last_exam_grade") == "ungradable" else state.day("last_exam_date")


def _score(states: Sequence[PatientState], pack: Pack, settings: Settings) -> tuple[list[float], list[float]]:
    """Return each state's risk on its own day, and the days from then until it passes the clinic's threshold."""
    if not states:
        return [], []
    day = max(state.today for state in states)
    roster = roster_of([_moved(state, day) for state in states], day)
    ranking = rank(replace(roster, recalled={}), pack, settings, explain=False)
    risks = ranking.risks[REFERABLE].tolist() if REFERABLE in ranking.risks else [nan] * len(states)
    return risks, (ranking.high_risk_from - day.toordinal()).tolist()


def _moved(state: PatientState, day: date) -> PatientState:
    """Move a state to the one day that a roster has, with the time since its last exam unchanged."""
    entries = {name: entry for name, entry in state.entries.items() if name != "deceased"}
    if examined := state.day("last_exam_date"):
        entries["last_exam_date"] = entry_of("last_exam_date", str(examined + (day - state.today)))
    return replace(state, entries=entries)


def _by_the_rules(
    states: Sequence[PatientState], waits: Sequence[float], pack: Pack, settings: Settings
) -> list[Interval | None]:
    """Ask the rules on the day of each exam, since a plan never gives a date that has passed.

    `waits` are as `_score` gives them. A risk that has already passed the threshold is followed from the exam instead.
    """
    high_risk = [state.today.toordinal() + wait for state, wait in zip(states, waits, strict=True)]
    passed = {
        row: replace(state, today=examined)
        for row, state in enumerate(states)
        if waits[row] <= 0 and (examined := _last_graded(state))
    }
    for (row, then), wait in zip(passed.items(), _score(list(passed.values()), pack, settings)[1], strict=True):
        high_risk[row] = min(then.today.toordinal() + max(wait, 0), states[row].today.toordinal())
    return [_interval(state, day, settings.guideline) for state, day in zip(states, high_risk, strict=True)]


def _interval(state: PatientState, high_risk_from: float, guideline: Guideline) -> Interval | None:
    examined = _last_graded(state)
    if not examined:
        return None
    causes = tuple(filter(_is_from_an_exam, state.referral.causes)) if state.referral else ()
    alive = {name: entry for name, entry in state.entries.items() if name != "deceased"}
    then = replace(state, entries=alive, today=examined, referral=Referral(causes) if causes else None)
    action = decide(then, guideline, date.fromordinal(int(high_risk_from)) if isfinite(high_risk_from) else None)
    return Interval(examined, action.next_exam or examined)


def _is_from_an_exam(cause: Cause) -> bool:
    rule = rulebook().rules.get(cause.finding.rule)
    return rule is not None and rule.after == "last_exam"
