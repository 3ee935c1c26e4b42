"""The plan: from a patient's record, the settings and the day to the action, its date, its reasons and the risks.

Every screen, command and printout shows this answer, and changes nothing in it.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from retinatriage.care import referrals
from retinatriage.care.circumstances import of_a_record
from retinatriage.care.exams import held_on, oedema_by_eye
from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM, Fact, NewVisit, Observation, entry_of, observations
from retinatriage.care.record import Chart, Decision, Patient, Record
from retinatriage.care.result import Action, Assessment, Level
from retinatriage.care.rulebook import Guideline
from retinatriage.care.rules import LEVELS, asking_for_care, decide
from retinatriage.care.state import Cause, PatientState, Referral
from retinatriage.care.values import History, end_of_pregnancy, history_of, is_usable, newest_facts, onset_age
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.checking import FOLLOWS_FROM, Checked, follow_dates, without_contradictions
from retinatriage.inputs.kinds import Entry
from retinatriage.settings import Settings

_ALSO_FINDINGS = {
    "pregnant",
    "delivery_date",
    "known_retinopathy",
    *(name for name in referrals.SIGHT if "acuity" not in name),
}


def plan(chart: Chart, settings: Settings, today: date | None = None) -> Assessment:
    """Work out what a patient's record asks for on a day."""
    # Not at the top: the form shows a record's action before numpy has loaded.
    from retinatriage.care.assessment import assess_checked
    from retinatriage.models.library import load_model

    pack = load_model(settings.model)  # First, since it may declare inputs that the chart holds.
    return assess_checked(patient_state(chart, today or date.today()), pack, settings)


def overtaking_referral(chart: Chart, level: Level, guideline: Guideline) -> Action | None:
    """Return today's action if a referral is open, and it is more urgent than an earlier result's `level`."""
    state = patient_state(chart, date.today())
    action = decide(state, guideline) if state.referral else None
    return action if action and LEVELS.index(action.level) < LEVELS.index(level) else None


def with_record(
    visit: Checked, chart: Chart | None, dates: Mapping[str, date] | None = None, correcting: Record[Any] | None = None
) -> Checked:
    """Join a visit that is being typed to the patient's record, as saving it will.

    `dates` holds the days of typed values that are older than the visit. A correction of a past visit knows only what
    was on record then.
    """
    if chart is None and not dates:
        return visit
    chart, new = chart or Chart(Patient("")), NewVisit(visit, dates or {})
    if correcting:
        new = new._replace(number=chart.first_version(correcting), stamp=chart.first_saved(correcting))
        chart = known_on(chart, visit.today, new.number)
    return patient_state(chart, visit.today, new)


def patient_state(
    chart: Chart, today: date, visit: NewVisit | None = None, observed: Sequence[Observation] = ()
) -> PatientState:
    """Fold a patient's records, and any visit that is being typed, into what stands on a day.

    `observed` are their observations, where the caller has them already.
    """
    state = _fold(chart, observed or observations(chart, today, visit), today, visit)
    if not chart.unconfirmed:
        return state
    sure = tuple(record for record in chart.imports if record.content.listed_as not in chart.unconfirmed)
    confirmed = replace(chart, imports=sure)
    without_doubtful = _fold(confirmed, observations(confirmed, today, visit), today, visit, is_whole=False)
    # A doubtful row's findings count, even where its exam does not.
    with_their_referral = replace(without_doubtful, referral=state.referral)
    return min(state, with_their_referral, without_doubtful, key=_urgency)


def _urgency(state: PatientState) -> tuple[int, date]:
    action = decide(state, "ada")
    return LEVELS.index(action.level), action.next_exam or date.max


def known_on(chart: Chart, day: date, own: int = sys.maxsize) -> Chart:
    """Return a chart as it stood on a day, for the visit with the number `own` or for a new one."""

    def known(records: Sequence[Record[Any]]) -> tuple[Record[Any], ...]:
        return tuple(each for each in records if chart.first_version(each) != own and each.content.date <= day)

    return replace(
        chart,
        assessments=tuple(each for each in known(chart.assessments) if chart.first_version(each) < own),
        exams=known(chart.exams),
        imports=known(chart.imports),
        referral_steps=known(chart.referral_steps),
        decisions=known(chart.decisions),
        contacts=known(chart.contacts),
        retired=tuple(each for each in chart.retired if chart.first_version(each) != own),
    )


def _fold(
    chart: Chart, observed: Sequence[Observation], today: date, visit: NewVisit | None, is_whole: bool = True
) -> PatientState:
    history = history_of(observed)
    # A saved action may rest on the rows that were left out, and its referral would then be opened a second time.
    causes = referrals.all_causes(observed, history, chart, today, with_saved_actions=is_whole)
    causes, long_standing = referrals.without_known_sight(causes, observed, chart)
    findings = _finding_keys(observed, causes)
    facts = {
        name: fact for name, fact in newest_facts(observed, history, today).items() if is_usable(name, fact.day, today)
    }
    referral = referrals.open_referral(_unless_dead(causes, facts.get("deceased")), chart.referral_steps)
    _keep_open_symptoms(facts, history, referral)
    delivery = end_of_pregnancy(history)
    if delivery and delivery < today and "pregnant" in facts and facts["pregnant"].source.typed("pregnant") == "yes":
        del facts["pregnant"]

    problems = visit.given.problems if visit else {}
    set_aside = _set_aside(history, facts)
    entries = _consistent({name: fact for name, fact in facts.items() if name not in problems}, chart, today, set_aside)
    used = {name: fact for name, fact in facts.items() if name in entries}
    given = Checked(entries, problems, today)
    return PatientState(
        entries,
        problems,
        today,
        earlier=referrals.earlier_sight(next(each for each in observed if not each.saved), history) if visit else {},
        unclear=frozenset(set_aside),
        typed=visit.given.entries if visit else {},
        dates={name: fact.day for name, fact in used.items()},
        sources={name: fact.source.title for name, fact in used.items()},
        set_aside=set_aside,
        remarks={name: fact.remark for name, fact in used.items() if fact.remark},
        circumstances=of_a_record(given, chart, facts, history, delivery, long_standing),
        referral=referral,
        own_date=_own_date(chart, findings),
        long_standing=tuple(long_standing),
        findings=findings,
        oedema=oedema_by_eye(observed, used),
        onset_age=onset_age(history, entries, today),
    )


def _finding_keys(observed: Sequence[Observation], causes: Sequence[Cause]) -> frozenset[str]:
    keys = {cause.key for cause in causes}
    for each in observed:
        if held_on(each) or each.typed("last_exam_grade"):
            keys.add(referrals.exam_key(each))
        for name, entry in each.entries(_ALSO_FINDINGS).items():
            if entry.typed not in ("no", "normal"):
                keys.add(f"{name} {entry.typed}")
        keys.update(
            f"{name} {fact.problem}" for name, fact in each.facts.items() if fact.problem and name in asking_for_care()
        )
    return frozenset(keys)


def _own_date(chart: Chart, findings: frozenset[str]) -> Record[Decision] | None:
    last = max(
        (record for record in chart.decisions if record.content.due), key=lambda record: record.number, default=None
    )
    if not last or not findings.issubset(last.content.findings):
        return None
    ended = (each for each in chart.referral_steps if each.content.step in ("seen", "closed"))
    return None if any(each.number > last.number for each in ended) else last


def _unless_dead(causes: Sequence[Cause], death: Fact | None) -> Sequence[Cause]:
    """Sudden symptoms in someone marked as dead mean that one of the two is wrong, and only one slip can blind."""
    if not (death and death.entry and death.entry.typed == "yes"):
        return causes
    return [each for each in causes if each.finding.rule == "sudden_symptoms" and each.number >= death.source.number]


def _keep_open_symptoms(facts: dict[str, Fact], history: History, referral: Referral | None) -> None:
    """Symptoms hold only on their day, or for as long as their referral is open."""
    for name in SYMPTOMS:
        if name in facts:
            numbers = {cause.number for cause in referral.causes if cause.finding.rule == name} if referral else set()
            kept = [fact for fact in history[name] if fact.source.number in numbers]
            if kept:
                facts[name] = kept[-1]
            elif facts[name].source.saved:
                del facts[name]
    visit = next(
        (facts[name].source for name in SYMPTOMS if name in facts and facts[name].source.typed(name) == "yes"), None
    )
    for name in facts.keys() & SYMPTOM_DETAILS:
        if visit and name in visit.facts:
            facts[name] = visit.facts[name]
        elif facts[name].source.saved:
            del facts[name]


def _set_aside(history: History, facts: Mapping[str, Fact]) -> dict[str, str]:
    """Name the imported cells that could not be read, and that no later value or exam has answered."""
    examined = max((fact.source.number for fact in history.get("last_exam_grade", ()) if fact.entry), default=0)
    found = {}
    for name, each in history.items():
        newest = each[-1]
        if newest.problem and not any(fact.entry and fact.source.number > newest.source.number for fact in each):
            answered = name in ANSWERED_WITH_AN_EXAM and examined > newest.source.number
            answered = answered or (name == "known_retinopathy" and _is_asked_again(each, history))
            if not answered and (name in facts or name in ANSWERED_WITH_AN_EXAM):
                found[name] = newest.problem
    return found


def _is_asked_again(known: Sequence[Fact], history: History) -> bool:
    """Tell whether a row repeats an earlier question beside an exam that is no newer than one filed in between."""
    asked = [fact.source.number for fact in known if fact.problem == known[-1].problem]
    exams = (fact.source for fact in history.get("last_exam_grade", ()) if fact.entry)
    between = (exam for exam in exams if asked[0] < exam.number < asked[-1] and exam.number not in asked)
    return any("" < held_on(known[-1].source) <= held_on(exam) for exam in between)


def _consistent(facts: Mapping[str, Fact], chart: Chart, today: date, set_aside: dict[str, str]) -> dict[str, Entry]:
    """Return the entries with age and duration following their dates. Of two that disagree, the newer stays."""
    entries = {name: fact.entry for name, fact in facts.items() if fact.entry}
    typed_birth = "birth_date" in facts and not facts["birth_date"].source.saved
    if chart.patient.birth_date and not typed_birth:
        entries["birth_date"] = entry_of("birth_date", chart.patient.birth_date.isoformat())
    for name, source in FOLLOWS_FROM.items():
        # Its date tells more than an age or a duration that was moved on.
        if source in entries and name in entries and facts[name].source.day < today:
            del entries[name]
    for name in follow_dates(entries, {}, today):
        source = FOLLOWS_FROM.get(name, name)
        date_is_newer = source not in facts or facts[source].source.number > facts[name].source.number
        date_stands = name != source and date_is_newer
        del entries[name if date_stands else source]
        follow_dates(entries, {}, today)
    checked = without_contradictions(Checked(entries, {}, today))
    set_aside |= checked.problems
    return {name: checked.entries[name] for name in CATALOGUE.in_order(checked.entries)}
