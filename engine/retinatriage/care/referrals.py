"""Which referrals a record has opened, and which of them are still open.

A finding opens a referral by the care rules. Only a specialist's visit, a clinician's stated reason or a death closes
it. Later exams, imports and time are never looked at for that.
"""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from retinatriage.care.exams import held_by, held_on, last_exam, shows_retinopathy
from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM, Fact, Observation, entry_of
from retinatriage.care.record import Chart, Decision, Record, ReferralStep
from retinatriage.care.rules import LEVELS, referral_findings
from retinatriage.care.state import Cause, Referral, RuleFinding
from retinatriage.care.values import History
from retinatriage.inputs.catalogue import GRADES, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.checking import Checked, Earlier, number_of
from retinatriage.inputs.field_map import UNRELIABLE
from retinatriage.inputs.vision import DISTANCE_ACUITIES, EYES, PER_EYE, Eye

SPECIALIST_KNOWS_DAYS = 365
"""For so long after a specialist's visit, sight that is no worse opens no new referral."""
OLD_EXAM_DAYS, OLD_SIGHT_DAYS = 730, 183
"""What a file gives as older than this, beside a newer result, is history. Proliferative disease never is."""

_ALSO_SEEN = {"proliferative": ("severe", "moderate"), "severe": ("moderate",)}
_WORSE_BY = {"acuity": 0.2, "field": 3.0, "matrix_md": -3.0}
"""The change that is more than a retest varies: ten letters, three locations, 3 dB."""
SIGHT = frozenset({*DISTANCE_ACUITIES, *(f"{eye}_{measure}" for eye in EYES for measure in _WORSE_BY)})
_AT_A_VISIT = SIGHT | set(SYMPTOMS)


def all_causes(
    observed: Sequence[Observation], history: History, chart: Chart, today: date, with_saved_actions: bool = True
) -> list[Cause]:
    """List every cause for a referral that the record has ever held, in the order of saving."""
    causes = [*_from_exams(observed, today), *_from_sight_and_symptoms(observed, history, today)]
    causes += (_by_a_clinician(record) for record in chart.referral_steps if record.content.step == "needed")
    if with_saved_actions:
        causes += _from_saved_actions(chart, causes)
    return sorted(causes, key=lambda cause: cause.number)


def open_referral(causes: Sequence[Cause], steps: Sequence[Record[ReferralStep]]) -> Referral | None:
    still_open = [cause for cause in causes if not closing_step(cause, steps)]
    if not still_open:
        return None
    still_open.sort(key=lambda cause: (LEVELS.index(cause.finding.level), cause.finding.due))
    # A letter that went out before a more pressing finding does not speak of it.
    progress = [record for record in steps if still_open[0].key in record.content.causes]
    if not progress:
        return Referral(tuple(still_open))
    last = max(progress, key=lambda record: record.number).content
    return Referral(tuple(still_open), "booked" if last.step == "booked" else "sent", last.date, last.by)


def closing_step(cause: Cause, steps: Sequence[Record[ReferralStep]]) -> Record[ReferralStep] | None:
    """Return the step that closed a cause, if one has.

    A specialist's visit also covers what was found by then and filed later, if they had been told of as much.
    """
    finding, told = cause.finding, set[str]()
    for record in steps:
        step = record.content
        if step.step in ("seen", "closed") and cause.key in step.causes and cause.number < record.number:
            return record
        # One of the two clocks was wrong, so the dates cannot say that the visit came after the finding.
        clock_went_back = cause.number > record.number and (record.time.date() - cause.filed).days > 1
        if step.step == "seen" and finding.start and not clock_went_back:
            rules = [key.partition(" ")[0] for key in step.causes]
            told.update(rules, *(_ALSO_SEEN.get(rule, ()) for rule in rules))
            # Symptoms or a loss of sight on the day of the visit may have come after it.
            is_of_an_exam = finding.rule not in (*SYMPTOMS, "clinician") and not eye_of_cause(cause)
            found = finding.period.last if finding.period else finding.start
            if finding.rule in told and (found < step.date or (is_of_an_exam and found == step.date)):
                return record
    return None


def without_known_sight(
    causes: Sequence[Cause], observed: Sequence[Observation], chart: Chart
) -> tuple[list[Cause], list[Record[Decision]]]:
    """Drop the causes that only measure known poor vision again, and return the markings that have not lapsed."""
    for visit in (record for record in chart.referral_steps if record.content.step == "seen"):
        causes = [
            cause
            for cause in causes
            if (cause.opened - visit.content.date).days > SPECIALIST_KNOWS_DAYS
            or not _is_unchanged_sight(cause, visit, EYES, observed)
        ]
    standing = []
    for marking in (record for record in chart.decisions if record.content.long_standing):
        known, eyes = marking.content.findings, marking.content.long_standing
        again = [cause for cause in causes if _is_unchanged_sight(cause, marking, eyes, observed)]
        news = [cause.number for cause in causes if cause.key not in known and cause not in again]
        news += (each.number for each in observed if shows_retinopathy(each) and exam_key(each) not in known)
        lapsed_at = min(news, default=None)
        causes = [
            cause
            for cause in causes
            if not (cause.key in known and eye_of_cause(cause) in eyes)
            and not (cause in again and (lapsed_at is None or cause.number < lapsed_at))
        ]
        if lapsed_at is None:
            standing.append(marking)
    return list(causes), standing


def exam_key(exam: Observation) -> str:
    return f"exam {held_on(exam)} {exam.typed('last_exam_grade')}"


def clinicians_key(referral: Record[ReferralStep]) -> str:
    """Return the key of the cause that a clinician's own referral opens."""
    return f"clinician {referral.time}"


def eye_of_cause(cause: Cause) -> Eye | None:
    """Return the eye whose vision test opened a cause, if one did."""
    rule = cause.finding.rule
    return next((eye for eye in EYES if rule.startswith(eye) and not rule.endswith(GRADES)), None)


def _cause(finding: RuleFinding, source: Observation, opened: date, today: date, exam: str = "") -> Cause:
    if source.saved and opened < today:
        finding = finding._replace(reason=f"From {exam or source.title}: {finding.reason}", text=None)
    filed = source.stamp.date() if source.stamp else today
    if finding.period:
        finding = finding._replace(period=finding.period._replace(last=date.fromisoformat(held_by(source))))
    return Cause(f"{finding.rule} {source.stamp}", finding, opened, source.number, filed)


def _from_exams(observed: Sequence[Observation], today: date) -> Iterator[Cause]:
    said: set[tuple[str, str]] = set()
    """Each rule with the date of the exam that met it."""
    current: set[str] = set()
    """The rules that the latest exam meets. An undated finding that meets one of them only repeats it."""
    newest_in_file = _newest_grades(observed)
    last: Observation | None = None
    newest_grade: str | None = None
    had_retinopathy = False
    for each in observed:
        entries = each.entries(ANSWERED_WITH_AN_EXAM)
        problems = {name: text for name, text in each.problems.items() if name in ANSWERED_WITH_AN_EXAM}
        if not (entries or problems):
            continue
        day, grade, in_file = held_on(each), each.typed("last_exam_grade"), newest_in_file.get(each.batch)
        grade_is_known = any(known is not None and known >= held_by(each) for known in (newest_grade, in_file))
        if not grade and grade_is_known:
            entries.pop("known_retinopathy", None)
        elif (had_retinopathy and grade == "ungradable") or shows_retinopathy(each):
            entries["known_retinopathy"] = entry_of("known_retinopathy", "yes")
        if last and last.typed("stable_treated") == "yes" and day in ("", held_on(last)):
            entries.setdefault("stable_treated", entry_of("stable_treated", "yes"))
        findings = referral_findings(Checked(entries, problems, each.day))

        had_retinopathy = had_retinopathy or shows_retinopathy(each) or each.typed("known_retinopathy") == "yes"
        if day > (held_on(last) if last else ""):
            current.clear()
        if grade:
            newest_grade = max(newest_grade or "", day)
        if day or grade:
            last = last_exam([last, each]) if last else each
        dated = each.typed("last_exam_date")
        long_ago = bool(day) and day < (in_file or "") and day < str(each.day - timedelta(OLD_EXAM_DAYS))
        for finding in findings:
            outdated = long_ago and finding.level != "urgent"
            repeated = (finding.rule, dated) in said if day else finding.rule in current
            if not (repeated or outdated):
                yield _cause(finding, each, finding.start or each.day, today, day and f"the eye exam of {dated}")
            said.add((finding.rule, dated))
            if not day or (last and day == held_on(last)):
                current.add(finding.rule)


def _newest_grades(observed: Sequence[Observation]) -> dict[int | None, str]:
    """Return, for each import that holds a grade, the day of its newest one; empty if none is dated."""
    newest: dict[int | None, str] = {}
    for each in observed:
        if each.batch is not None and each.typed("last_exam_grade"):
            newest[each.batch] = max(newest.get(each.batch, ""), held_on(each))
    return newest


def _from_sight_and_symptoms(observed: Sequence[Observation], history: History, today: date) -> Iterator[Cause]:
    news = {name: _sources_of_new_values(history[name]) for name in _AT_A_VISIT & history.keys()}
    for each in observed:
        problems = {name: text for name, text in each.problems.items() if name in _AT_A_VISIT}
        facts = {name: each.facts[name] for name, sources in news.items() if each in sources}
        # Any words under the heading of symptoms may be symptoms.
        problems |= {name: facts[name].problem for name in SYMPTOMS if name in facts and not facts[name].entry}
        if not (facts or problems):
            continue
        day = max((fact.day for fact in facts.values()), default=each.day)
        entries = {name: fact.entry for name, fact in facts.items() if fact.entry} | each.entries(SYMPTOM_DETAILS)
        given = Checked(entries, problems, day, earlier_sight(each, history))
        yield from (_cause(finding, each, day, today) for finding in referral_findings(given))


def _sources_of_new_values(facts: Sequence[Fact]) -> set[Observation]:
    """Return the sources of an input's values, less the rows that repeat a known one or that their file outdates."""
    newest_in_file = {fact.source.batch: fact.day for fact in facts if fact.entry}
    sources, known = set(), set()
    for fact in sorted(facts, key=lambda fact: fact.source.number):
        batch, value = fact.source.batch, (fact.entry, fact.day)
        long_ago = (fact.source.day - fact.day).days > OLD_SIGHT_DAYS and fact.day < newest_in_file.get(batch, fact.day)
        if batch is None or not (value in known or long_ago):
            sources.add(fact.source)
        known.add(value)
    return sources


def earlier_sight(observation: Observation, history: History) -> Earlier:
    """Return each test as last measured on an earlier day and on the same day, so that saving twice hides no drop."""
    earlier = {}
    for name in SIGHT & history.keys():
        day = observation.facts[name].day if name in observation.facts else observation.day
        last = {
            fact.day == day: (fact.day, fact.entry)
            for fact in history[name]
            if fact.entry
            and fact.entry.value != UNRELIABLE
            and (fact.day, fact.source.number) < (day, observation.number)
        }
        if last:
            earlier[name] = tuple(last.values())
    return earlier


def _by_a_clinician(record: Record[ReferralStep]) -> Cause:
    step = record.content
    reason = f"Referred by {record.account} on {step.date}: {step.reason}"
    finding = RuleFinding("clinician", step.level, step.by or step.date, reason, (), step.date)
    return Cause(clinicians_key(record), finding, step.date, record.number, record.time.date())


def _from_saved_actions(chart: Chart, causes: Sequence[Cause]) -> list[Cause]:
    """A visit may have been referred for what the record does not hold, such as an acuity given as `earlier`."""
    found: list[Cause] = []
    for record in chart.assessments:
        visit, number = record.content, chart.first_version(record)
        # A correction also knew what was saved since the first version, such as the visit's own exam.
        explained = any(cause.number <= record.number for cause in (*causes, *found))
        if visit.action.level not in ("urgent", "refer") or explained:
            continue
        if not any(number != chart.first_version(each) < record.number for each in chart.retired):
            reason = f"From the visit of {visit.date}: {' '.join(visit.action.reasons[:1])}"
            finding = RuleFinding(
                "saved", visit.action.level, visit.action.next_exam or visit.date, reason, (), visit.date
            )
            saved = chart.first_saved(record)
            found.append(Cause(f"saved {saved}", finding, visit.date, number, saved.date()))
    return found


def _is_unchanged_sight(cause: Cause, since: Record[Any], eyes: Sequence[Eye], observed: Sequence[Observation]) -> bool:
    """Say whether a cause is a vision test after `since` that is no worse than the last one before it."""
    eye, rule = eye_of_cause(cause), cause.finding.rule
    if eye is None or eye not in eyes or cause.number < since.number or rule.endswith("drop"):
        return False
    measure = next(measure for measure in _WORSE_BY if measure in rule)
    names = [name for name in (f"{eye}_corrected_{measure}", f"{eye}_{measure}") if name in PER_EYE]
    tests = {each.number: found for each in observed if (found := _first_number(each, names)) is not None}
    before = [value for number, value in tests.items() if number < since.number]
    if not before or cause.number not in tests:
        return False
    return round((tests[cause.number] - before[-1]) / _WORSE_BY[measure], 6) < 1


def _first_number(observation: Observation, names: Sequence[str]) -> float | None:
    entries = observation.entries(names)
    usable = (name for name in names if name in entries and entries[name].value != UNRELIABLE)
    return next((number_of(name, entries[name]) for name in usable), None)
