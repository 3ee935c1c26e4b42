"""The care rules' action for every row. The rules decide once for all the rows that they cannot tell apart."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from retinatriage.care.result import REFERRALS, Action
from retinatriage.care.rulebook import Condition, Guideline, Rule, rulebook
from retinatriage.care.rules import RiskThreshold, decide, fitting, meets
from retinatriage.care.state import PatientState
from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import SYMPTOMS
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.checking import Checked

_FIRST_EXAM = ("diagnosis_date", "diabetes_years")
_YES = frozenset({"yes"})


def decide_all(
    roster: Roster, guideline: Guideline, high_risk_from: np.ndarray, terse: np.ndarray, threshold: RiskThreshold | None
) -> Coded[Action]:
    """`high_risk_from` holds the ordinal of the day on which each row's risk passes the threshold, or infinity.

    `terse` marks the rows whose reasons nobody reads, short of a referral. Once their intervals have all run out, they
    share one action without reasons, whatever the day of their exam.
    """
    asked = {*_conditions(), *_FIRST_EXAM}
    roster = replace(roster, inputs={name: cells for name, cells in roster.inputs.items() if name in asked})
    met = once_for_each_kind(_conditions_met(roster), replace(roster, recalled={}).checked)
    rules = met.map(lambda given: fitting(given, guideline, above_threshold=True))
    outlines = Coded.of(map(_outline, met.values, rules.values)).codes[met.codes]
    from_onset = rules.array(lambda fit: any(rule.after == "onset" for rule in fit.values()), bool)
    from_a_test = rules.array(lambda fit: any(rule.after == "test" for rule in fit.values()), bool)
    recalled, has_record = Coded.of(map(_record_outline, roster.recalled.values())), list(roster.recalled)
    records, apart = np.zeros(len(roster), np.int32), np.zeros(len(roster), bool)
    records[has_record] = recalled.codes + 1
    apart[has_record] = recalled.array(lambda outline: isinstance(outline, int), bool)
    # Only a record knows the day of a test, so such a row shares its action with no other.
    alone = from_a_test & (records > 0)
    apart |= alone

    today, examined = roster.today.toordinal(), roster.numbers(["last_exam_date"])[:, 0]
    run_out = examined + rules.array(_longest_wait)
    referred = rules.array(lambda fit: any(rule.level in REFERRALS for rule in fit.values()), bool)
    overdue = terse & ~referred & ~apart & (run_out < today)
    # Before the shortest wait all days are alike. After the longest, or with no exam, a day has passed or it has not.
    passed = np.where(high_risk_from <= today, today, np.inf)
    days = np.where(
        (high_risk_from <= run_out) & ~overdue, np.maximum(high_risk_from, examined + _shortest_wait()), passed
    )
    days = np.nan_to_num(np.where(from_onset | apart, high_risk_from, days), posinf=0).astype(np.int32)

    keys = [outlines, records, alone * np.arange(1, len(roster) + 1), overdue, days]
    keys += [roster.cells("last_exam_date").codes * ~overdue]
    keys += [roster.cells("delivery_date").codes, *(roster.cells(name).codes * from_onset for name in _FIRST_EXAM)]

    def action(row: int) -> Action:
        full = decide(roster.checked(row), guideline, date.fromordinal(days[row]) if days[row] else None, threshold)
        return replace(full, reasons=()) if overdue[row] else full

    return once_for_each_kind(keys, action)


def _outline(given: Checked, rules: Mapping[str, Rule]) -> tuple[object, ...]:
    """Return all that an action depends on beside its dates. Many patterns of conditions come to the same."""
    problems = frozenset((name, _quoted(name, text)) for name, text in given.problems.items())
    return frozenset(rules), problems, given.unclear, given.yes("deceased"), given.choice("pregnant")


def _quoted(name: str, problem: str) -> str | bool:
    """A reason quotes the words that may be symptoms, so patients share it only if theirs are the same."""
    return problem if name in SYMPTOMS else bool(problem)


def _record_outline(given: Checked) -> int | frozenset[str]:
    """Return what an action takes from a record beyond its columns. If that is much, return a number of its own."""
    if not isinstance(given, PatientState) or given.referral or given.own_date or given.long_standing or given.unclear:
        return id(given)
    return frozenset(given.circumstances) if _only_exceptions().issuperset(given.circumstances) else id(given)


@cache
def _only_exceptions() -> frozenset[str]:
    """Return the circumstances that only set rules aside, so that their dates do not matter."""
    rules = rulebook().rules.values()
    return frozenset(name for rule in rules for name in rule.unless).difference(rule.during for rule in rules)


def _longest_wait(rules: Mapping[str, Rule]) -> int:
    """Return a number of days after the last exam by which each of these rules' intervals has run out."""
    return max((31 * rule.months + 7 * rule.weeks for rule in rules.values() if rule.after == "last_exam"), default=0)


def _shortest_wait() -> int:
    """Return a number of days after the last exam within which no risk brings the next one."""
    return min((28 * rule.months for rule in rulebook().rules.values() if rule.above_threshold), default=0)


def _conditions() -> dict[str, set[Condition]]:
    conditions: dict[str, set[Condition]] = {"deceased": {_YES}, "pregnant": {_YES, frozenset({"no"})}}
    conditions["delivery_date"] = set()
    for rule in rulebook().rules.values():
        for name, condition in (*rule.when.items(), *rule.proven.items()):
            conditions.setdefault(name, set()).add(condition)
    return conditions


def _conditions_met(roster: Roster) -> Iterator[np.ndarray]:
    conditions = _conditions()

    def met(name: str, cell: Cell) -> tuple[str | bool, ...]:
        given = Checked({name: cell.entry} if cell.entry else {}, {}, roster.today)
        return _quoted(name, cell.problem), *(meets(given, name, condition) for condition in conditions[name])

    for name in conditions.keys() & roster.inputs.keys():
        column = roster.inputs[name]
        yield Coded.of(met(name, cell) for cell in column.values).codes[column.codes]
