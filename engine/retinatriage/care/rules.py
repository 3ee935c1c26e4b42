"""From checked inputs to an action. Every rule that fits has its say: the highest level and the earliest day win."""

from calendar import monthrange
from datetime import date, timedelta
from typing import NamedTuple, get_args

from retinatriage.care.result import Action, Level
from retinatriage.care.rulebook import Condition, Guideline, Limits, Rule, rulebook
from retinatriage.inputs.acuity import letters_between, logmar_of
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import DAYS_A_YEAR, Checked
from retinatriage.inputs.kinds import Entry

LEVELS: tuple[Level, ...] = get_args(Level)
"""The most pressing first."""


class _Finding(NamedTuple):
    rule: Rule
    level: Level
    day: date
    """May have passed."""


def decide(given: Checked, guideline: Guideline, above_threshold: bool = False) -> Action:
    book = rulebook()
    # Sudden symptoms in someone marked as dead mean that one of the two is wrong, and only one slip can blind.
    if given.yes("deceased") and not (given.yes("sudden_symptoms") or "sudden_symptoms" in given.problems):
        return Action("routine", book.deceased.text, None, (book.deceased.reason,))

    fitting = {name: rule for name, rule in book.rules.items() if fits(rule, given, guideline, above_threshold)}
    replaced = {name for rule in fitting.values() for name in rule.replaces}
    findings = [_apply(rule, given) for name, rule in fitting.items() if name not in replaced]
    # The sort is stable, so among exams that are all due the file's order decides which speaks first.
    findings.sort(key=lambda found: (LEVELS.index(found.level), max(found.day, given.today)))
    first = findings[0]
    earliest = min(found.day for found in findings)
    next_exam = max(earliest, given.today)

    telling = [found.rule for found in findings if found.level != "routine" or found.day == earliest]
    reasons = [_reason(rule, given) for rule in telling]
    if earliest < given.today:
        reasons.append(f"The exam was due by {earliest}.")
    # Finding an old result is no way out of an exam that another rule asks for.
    own_text = first.rule.text if first.level != "due" or len(telling) == 1 else None
    text = own_text or book.texts[first.level]["later" if next_exam > given.today else "now"]
    sources = [book.sources[source] for rule in telling for source in rule.sources]
    sources.append(f"Retina Triage rules of {book.revised}")
    return Action(
        first.level, text.format(day=next_exam), next_exam, tuple(dict.fromkeys(reasons)), tuple(dict.fromkeys(sources))
    )


def fits(rule: Rule, given: Checked, guideline: Guideline, above_threshold: bool) -> bool:
    if rule.guideline not in (None, guideline) or (rule.above_threshold and not above_threshold):
        return False
    for name, condition in rule.when.items():
        if _is_a_drop(condition) and name not in given.earlier:
            return False
        if name not in given.problems and not meets(given, name, condition):
            return False
    return all(name not in given.problems and meets(given, name, each) for name, each in rule.proven.items())


def meets(given: Checked, name: str, condition: Condition) -> bool:
    entry = given.entries.get(name)
    if not isinstance(condition, Limits):
        return "blank" in condition if entry is None else entry.value in condition or "given" in condition
    if (number := given.number(name)) is None or not condition.above < number < condition.below:
        return False
    return condition.letters_lost is None or (
        name in given.earlier
        and letters_between(_best_earlier(given, name)[1], given.entries[name]) >= condition.letters_lost
    )


def _is_a_drop(condition: Condition) -> bool:
    return isinstance(condition, Limits) and condition.letters_lost is not None


def _best_earlier(given: Checked, name: str) -> tuple[date, Entry]:
    return min(given.earlier[name], key=lambda measured: logmar_of(measured[1]))


def _apply(rule: Rule, given: Checked) -> _Finding:
    """An interval that starts on an unknown day counts as run out."""
    start = _start(rule, given)
    day = _months_after(start, rule.months) + timedelta(weeks=rule.weeks) if start else given.today
    return _Finding(rule, "due" if rule.level == "routine" and day <= given.today else rule.level, day)


def _start(rule: Rule, given: Checked) -> date | None:
    if rule.after == "today":
        return given.today
    if rule.after == "last_exam":
        return given.day("last_exam_date")
    years = given.number("diabetes_years")
    if years is None or "diagnosis_date" in given.problems:
        return None
    return given.day("diagnosis_date") or given.today - timedelta(days=round(years * DAYS_A_YEAR))


def _months_after(start: date, months: int) -> date:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))


def _reason(rule: Rule, given: Checked) -> str:
    for name in rule.when:
        if name in given.problems:
            return f"“{CATALOGUE[name].label}” is not valid, so it counts as its worst value until it is mended."
    for name in (name for name, condition in rule.when.items() if _is_a_drop(condition)):
        day, then = _best_earlier(given, name)
        return rule.reason.format(then=then.typed, day=day, now=given.entries[name].typed)
    return rule.reason
