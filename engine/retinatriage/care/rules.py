"""From checked inputs to an action. Every rule that fits has its say: the highest level and the earliest day win."""

from calendar import monthrange
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import NamedTuple, get_args

from msgspec import structs

from retinatriage.care.circumstances import circumstances_of, of_closed_referral
from retinatriage.care.result import REFERRALS, Action, Level
from retinatriage.care.rulebook import FOR_REFERABLE_DISEASE, Condition, Guideline, Limits, Rule, rulebook
from retinatriage.care.state import PatientState, Referral, RuleFinding
from retinatriage.inputs.acuity import letters_between, logmar_of
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.inputs.checking import DAYS_A_YEAR, Checked, number_of
from retinatriage.inputs.kinds import Choice, Entry
from retinatriage.inputs.symptoms import described
from retinatriage.inputs.typed_dates import Period, period_of
from retinatriage.words import counted, joined, rounded

LEVELS: tuple[Level, ...] = get_args(Level)
"""The most pressing first."""

Circumstances = Mapping[str, date]

_COUNTED_FROM = {"last_exam": "last_exam_date", "onset": "diagnosis_date", "circumstance": "delivery_date"}
_BEGIN_BETWEEN_EXAMS = ("pregnancy", "hba1c_fall")
"""Their rules count from the last exam, but nothing was due before they began."""


class RiskThreshold(NamedTuple):
    """The risk from which an exam is brought forward."""

    label: str
    """That of the outcome."""
    risk: float


def decide(
    given: Checked, guideline: Guideline, high_risk_from: date | None = None, threshold: RiskThreshold | None = None
) -> Action:
    """Apply the care rules to one visit's values, or to a patient's whole record as a `PatientState`.

    `high_risk_from` is the day on which the risk passes the clinic's threshold. It can only bring an exam forward.
    `threshold` is for the reason to name. The first of the action's reasons is the one that set its level and its day.
    """
    book, today = rulebook(), given.today
    state = given if isinstance(given, PatientState) else None
    questions = list(_questions(given))
    given = _without_unclear(given)
    circumstances = dict(circumstances_of(given))
    rules = fitting(given, guideline, bool(high_risk_from))
    if state:
        # The record's referrals have a life of their own, so the rules for them do not speak again.
        referred = [cause.finding for cause in state.referral.causes] if state.referral else []
        if not referred and any(rule.level in REFERRALS and rule.after == "last_exam" for rule in rules.values()):
            circumstances |= of_closed_referral(given, circumstances)
    else:
        referred = [_apply(name, rule, given, {}) for name, rule in rules.items() if rule.level in REFERRALS]
    # Sudden symptoms in someone marked as dead mean that one of the two is wrong, and only one slip can blind.
    if given.yes("deceased") and not any(finding.rule == "sudden_symptoms" for finding in referred):
        return Action("routine", book.deceased.text, None, (book.deceased.reason,))

    if referred and "pregnancy" in circumstances:
        referred += _in_pregnancy(referred, circumstances["pregnancy"], today)
    screening = _in_force(rules, circumstances)
    findings = [*referred, *questions]
    for name, rule in screening.items():
        finding = _apply(name, rule, given, circumstances)
        if rule.above_threshold and high_risk_from:
            finding = _at_high_risk(finding, rule, high_risk_from, threshold, today)
        findings.append(finding)
    action = _action(findings, today)
    return _with_record(action, state) if state else action


def referral_deadline(state: PatientState) -> date:
    """Return the day by which a specialist must see a patient whose referral is open. It may have passed."""
    if state.own_date and state.own_date.content.due:
        return state.own_date.content.due
    assert state.referral
    findings = [cause.finding for cause in state.referral.causes]
    if "pregnancy" in state.circumstances:
        findings += _in_pregnancy(findings, state.circumstances["pregnancy"], state.today)
    return min(finding.due for finding in findings)


def overdue_without_a_day(state: PatientState) -> str:
    """Return “overdue” or “possibly overdue” for a missed deadline that runs from a month or a year, else nothing."""
    assert state.referral
    deadline, findings = referral_deadline(state), [cause.finding for cause in state.referral.causes]
    if deadline >= state.today or not any(finding.period and finding.due == deadline for finding in findings):
        return ""
    return "overdue" if any(finding.is_surely_overdue(state.today) for finding in findings) else "possibly overdue"


def referral_findings(given: Checked) -> list[RuleFinding]:
    """Return what the rules for referral find in one visit, exam or row. They hold under every guideline."""
    rules = fitting(given, "ada", above_threshold=False)
    return [_apply(name, rule, given, {}) for name, rule in rules.items() if rule.level in REFERRALS]


def fitting(given: Checked, guideline: Guideline, above_threshold: bool) -> dict[str, Rule]:
    """Return the rules whose conditions on the inputs are met, by name and in the file's order."""
    asked = _asked()
    answers = [(name, entry.value if asked[name] else "") for name, entry in given.entries.items() if name in asked]
    possible = _possible(guideline, above_threshold, tuple(answers), frozenset(given.problems))
    rules = {name: rule for name, rule, sure in possible if sure or _fits(rule, given, guideline, above_threshold)}
    for name in [name for rule in rules.values() if not (rule.during or rule.unless) for name in rule.replaces]:
        rules.pop(name, None)
    return rules


def meets(given: Checked, name: str, condition: Condition) -> bool:
    entry = given.entries.get(name)
    if not isinstance(condition, Limits):
        return "blank" in condition if entry is None else entry.value in condition or "given" in condition
    if (number := given.number(name)) is None or not condition.above < number < condition.below:
        return False
    if _looks_back(condition) and name not in given.earlier:
        return False
    if condition.twice:
        return condition.above < number_of(name, given.earlier[name][-1][1]) < condition.below
    if condition.letters_lost is None:
        return True
    return letters_between(_best_earlier(given, name)[1], given.entries[name]) >= condition.letters_lost


@cache
def asking_for_care() -> frozenset[str]:
    """Return the inputs whose values can bring an exam forward or call for a referral."""
    return frozenset({"pregnant", "delivery_date", *(name for rule in rulebook().rules.values() for name in rule.when)})


@lru_cache(8192)
def interval_end(start: date, months: int, weeks: int = 0) -> date:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1])) + timedelta(weeks=weeks)


def _in_force(rules: Mapping[str, Rule], circumstances: Circumstances) -> dict[str, Rule]:
    """Keep the rules short of a referral that the circumstances allow, and that no other replaces."""
    allowed = {
        name: rule
        for name, rule in rules.items()
        if rule.level not in REFERRALS
        and (not rule.during or rule.during in circumstances)
        and circumstances.keys().isdisjoint(rule.unless)
    }
    replaced = {name for rule in allowed.values() for name in rule.replaces}
    return {name: rule for name, rule in allowed.items() if name not in replaced}


def _action(findings: Sequence[RuleFinding], today: date) -> Action:
    # The sort is stable, so among exams that are all due the file's order decides which speaks first.
    first, *rest = sorted(findings, key=lambda found: (LEVELS.index(found.level), max(found.due, today)))
    earliest = min(found.due for found in findings)
    next_exam = max(earliest, today)
    telling = [first, *(found for found in rest if found.level != "routine" or found.due == earliest)]
    reasons = [_deciding_reason(first, telling, today)]
    for found in telling[1:]:
        # One missed day is enough: two would read as a contradiction.
        names_the_day = found.due == earliest and first.due >= today
        reasons.append(_with_missed_day(found, today) if names_the_day else found.reason)
    # Finding an old result is no way out of an exam that another rule asks for.
    speaks_alone = first.level != "due" or len(telling) == 1 or first.rule == "unclear"
    text = first.text if first.text and speaks_alone else _sentence(first.level, next_exam, today)
    sources = _sources(tuple(found.sources for found in telling))
    return Action(first.level, text.format(day=next_exam), next_exam, tuple(dict.fromkeys(reasons)), sources)


def _deciding_reason(first: RuleFinding, findings: Sequence[RuleFinding], today: date) -> str:
    """Return the reason of the most pressing finding, and say so if a lesser one makes its day earlier."""
    soonest = min(findings, key=lambda found: found.due)
    if max(soonest.due, today) >= first.due:
        return _with_missed_day(first, today)
    if soonest.level in REFERRALS:
        return f"{first.reason} {_with_missed_day(soonest, today)}"
    when = f"by {soonest.due}" if soonest.due > today else "now"
    return f"{first.reason} An eye exam is also due {when}."


def _with_missed_day(finding: RuleFinding, today: date) -> str:
    if finding.due >= today:
        return finding.reason
    missed = "specialist’s visit" if finding.level in REFERRALS else "exam"
    if finding.period:
        return f"{finding.reason} The {missed} {'is' if finding.is_surely_overdue(today) else 'may be'} overdue."
    return f"{finding.reason} The {missed} was due by {finding.due}."


def _at_high_risk(
    earliest: RuleFinding, rule: Rule, high_risk_from: date, threshold: RiskThreshold | None, today: date
) -> RuleFinding:
    """Move the rule's shortest interval on to the day when the risk passes the threshold, and name both."""
    due = max(earliest.due, high_risk_from)
    if due <= today:
        when = ""
    elif due == earliest.due:
        when = f" within {counted(rule.months, 'month')} of the last exam"
    else:
        when = f" on {due}"
    reason = rule.reason.format(
        outcome=threshold.label.lower() if threshold else "eye disease",
        reaches="has reached" if due <= today else "reaches",
        figure=f" of {rounded(100 * threshold.risk)} in 100" if threshold else "",
        when=when,
    )
    return earliest._replace(level="due" if due <= today else "routine", due=due, reason=reason)


def _sentence(level: Level, day: date, today: date) -> str:
    return rulebook().texts[level]["later" if day > today else "now"].format(day=day)


def _with_record(action: Action, state: PatientState) -> Action:
    """Add what clinicians have decided and done."""
    remarks = []
    if state.referral and state.referral.status != "needed":
        remarks.append(_progress(state.referral))
    elif seen := state.circumstances.get("specialist_care") or state.circumstances.get("seen_for_referable"):
        remarks.append(f"A specialist saw the patient on {seen}.")
    if "seen_for_referable" in state.circumstances and action.level == "routine":
        text = rulebook().texts["routine"]["under_a_specialist"].format(day=action.next_exam)
        action = replace(action, text=text)
        remarks += _disease_on_record(state)
    if (ended := state.circumstances.get("year_after_birth")) and ended != state.day("delivery_date"):
        remarks.append(f"The pregnancy’s end is not on record, so it is taken to have ended by {ended}.")
    for marking in state.long_standing:
        eyes, made = marking.content.long_standing, marking.content
        where = f"the {eyes[0]} eye" if len(eyes) == 1 else "both eyes"
        remarks.append(f"Poor vision in {where} is long-standing ({marking.account}, {made.date}): {made.reason}")
    if not (state.own_date and (due := state.own_date.content.due)):
        return replace(action, reasons=(*action.reasons, *remarks)) if remarks else action

    made, day = state.own_date.content, max(due, state.today)
    level: Level = action.level if action.level in REFERRALS else "routine" if due > state.today else "due"
    decided = f"A clinician set the date {due} ({state.own_date.account}, {made.date}): {made.reason}"
    reasons = (decided, f"The guideline’s date would be {action.next_exam}.", *action.reasons, *remarks)
    return Action(level, _sentence(level, day, state.today), day, reasons, action.sources)


def _disease_on_record(state: PatientState) -> list[str]:
    """Name the referable disease whose own rules have fallen silent, now that its referral is closed."""
    rules = fitting(state, "ada", above_threshold=False)
    labels = [rule.label for name, rule in rules.items() if name.endswith(FOR_REFERABLE_DISEASE)]
    return [f"The record shows {joined(labels)}."] if labels else []


def _progress(referral: Referral) -> str:
    if referral.status == "sent":
        return f"The referral was sent on {referral.since}."
    return f"The specialist’s visit is booked{f' for {referral.appointment}' if referral.appointment else ''}."


def _in_pregnancy(referred: Sequence[RuleFinding], known_since: date, today: date) -> list[RuleFinding]:
    """Shorten the most pressing referral, if its own interval is longer."""
    rule = rulebook().referral_in_pregnancy
    first = min(referred, key=lambda found: found.start or found.due)
    due = max(interval_end(first.start or today, 0, rule.weeks), known_since)
    if due >= min(found.due for found in referred):
        return []
    pressing = rulebook().rules.get(min(referred, key=lambda found: found.due).rule)
    reason = rule.reason.format(finding=pressing.label.capitalize() if pressing else "Referred")
    return [RuleFinding("referral_in_pregnancy", "refer", due, reason, rule.sources, period=first.period)]


def _questions(given: Checked) -> Iterator[RuleFinding]:
    """A cell that was not understood is neither a clear exam nor a referral: somebody has to look."""
    rule = rulebook().unclear
    for name in sorted(given.unclear & asking_for_care()):
        if name not in SYMPTOMS:
            reason = rule.reason.format(label=CATALOGUE[name].label)
            yield RuleFinding("unclear", "due", given.today, reason, rule.sources, text=rule.text)


def _without_unclear(given: Checked) -> Checked:
    blanks = given.unclear.intersection(given.problems).difference(SYMPTOMS)
    if not blanks or isinstance(given, PatientState):
        return given
    return replace(given, problems={name: text for name, text in given.problems.items() if name not in blanks})


def _fits(rule: Rule, given: Checked, guideline: Guideline, above_threshold: bool) -> bool:
    if rule.guideline not in (None, guideline) or (rule.above_threshold and not above_threshold):
        return False
    for name, condition in rule.when.items():
        if _looks_back(condition) and name not in given.earlier:
            return False
        if name not in given.problems and not meets(given, name, condition):
            return False
    return all(name not in given.problems and meets(given, name, each) for name, each in rule.proven.items())


@cache
def _asked() -> dict[str, bool]:
    """Return the inputs that rules look at, and whether each is a choice."""
    names = {name for rule in rulebook().rules.values() for name in rule.when | rule.proven}
    return {name: isinstance(CATALOGUE[name], Choice) for name in names}


@lru_cache(4096)
def _possible(
    guideline: Guideline, above_threshold: bool, answers: tuple[tuple[str, float | str], ...], invalid: frozenset[str]
) -> list[tuple[str, Rule, bool]]:
    """Return the rules that choices and blanks leave open, and whether they settle each. A list has few patterns."""
    given = Checked({name: Entry("", value) for name, value in answers}, dict.fromkeys(invalid, ""), date.min)
    filled, possible = given.entries.keys() | invalid, []
    for name, rule in rulebook().rules.items():
        when = {each: condition for each, condition in rule.when.items() if not isinstance(condition, Limits)}
        proven = {each: condition for each, condition in rule.proven.items() if not isinstance(condition, Limits)}
        limited = (rule.when.keys() - when) | (rule.proven.keys() - proven)
        if limited <= filled and _fits(
            structs.replace(rule, when=when, proven=proven), given, guideline, above_threshold
        ):
            possible.append((name, rule, not limited))
    return possible


@lru_cache(1024)
def _sources(of_rules: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    book = rulebook()
    named = dict.fromkeys(book.sources[source] for sources in of_rules for source in sources)
    return *named, f"Retina Triage rules of {book.revised}"


def _looks_back(condition: Condition) -> bool:
    return isinstance(condition, Limits) and (condition.twice or condition.letters_lost is not None)


def _best_earlier(given: Checked, name: str) -> tuple[date, Entry]:
    return min(given.earlier[name], key=lambda measured: logmar_of(measured[1]))


def _apply(name: str, rule: Rule, given: Checked, circumstances: Circumstances) -> RuleFinding:
    """An interval that starts on an unknown day counts as run out."""
    start = _start(rule, given, circumstances)
    due = interval_end(start, rule.months, rule.weeks) if start else given.today
    period = _period_from(start, rule, given)
    if rule.during in _BEGIN_BETWEEN_EXAMS and due < circumstances[rule.during]:
        due, period = circumstances[rule.during], None
    if rule.level == "routine" and due <= given.today:
        return RuleFinding(name, "due", due, _reason(rule, given), rule.sources, start, period=period)
    return RuleFinding(name, rule.level, due, _reason(rule, given), rule.sources, start, rule.text, period)


def _period_from(start: date | None, rule: Rule, given: Checked) -> Period | None:
    """Return the month or the year that an interval runs from, if no day of it is known."""
    entry = given.entries.get(_COUNTED_FROM.get(rule.after, ""))
    if not entry or entry.typed == entry.value:
        return None
    period = period_of(entry)
    return period if start in (period.first, given.day(_COUNTED_FROM[rule.after])) else None


def _start(rule: Rule, given: Checked, circumstances: Circumstances) -> date | None:
    if rule.after == "today":
        return given.today
    if rule.after == "last_exam":
        return circumstances.get("specialist_care") or given.day("last_exam_date")
    if rule.after == "circumstance":
        return circumstances[rule.during]
    if rule.after == "test":
        return given.dates.get(next(iter(rule.when)), given.today) if isinstance(given, PatientState) else given.today
    years = given.number("diabetes_years")
    if years is None or "diagnosis_date" in given.problems:
        return None
    return given.day("diagnosis_date") or given.today - timedelta(days=round(years * DAYS_A_YEAR))


def _reason(rule: Rule, given: Checked) -> str:
    for name, condition in rule.when.items():
        if name in SYMPTOMS and name in given.problems:
            return f"{CATALOGUE[name].label} may have been reported. {given.problems[name]}"
        if name in given.problems:
            return f"“{CATALOGUE[name].label}” is not valid, so it counts as its worst value until it is corrected."
        if isinstance(condition, Limits) and condition.letters_lost is not None:
            day, then = _best_earlier(given, name)
            return rule.reason.format(then=then.shown, day=day, now=given.entries[name].shown)
        if name == "sudden_symptoms":
            return rule.reason.format(symptoms=described(given.entries))
    return rule.reason
