"""The value that stands for each input: the newest, unless it is too old to say anything of today."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from math import isnan

from retinatriage.care.exams import exam_facts
from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM, EXAM, Fact, Observation, entry_of
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import DAYS_A_YEAR, FOLLOWS_FROM, follow_dates, number_of
from retinatriage.inputs.field_map import UNRELIABLE
from retinatriage.inputs.kinds import Entry, Quantity, Text
from retinatriage.inputs.text import UnreadableError

MEASUREMENT_DAYS = 183
ANSWER_DAYS = 365
USABLE_DAYS = 730
"""An older measurement counts as a blank."""
PREGNANCY_DAYS = 280
STEEP_FALL = 2.0
"""In points of HbA1c, within `ANSWER_DAYS`."""
ROUNDING_YEARS = 1.1
"""How far a whole-year age, less a duration in tenths, can lie from the age at onset."""

History = Mapping[str, Sequence[Fact]]
"""Each input's facts, oldest first."""

_LASTING = {"sex", "ethnicity", "diabetes_type", "previous_exam_clear", "delivery_date", *EXAM}
_LASTING |= {*FOLLOWS_FROM, *FOLLOWS_FROM.values()}
_MEASURED = {name for name, spec in CATALOGUE.items() if isinstance(spec, Quantity | Acuity)} - _LASTING
_MEASURED.add("urine_protein")
_KEPT_OVER_A_LIST = ("pregnant", "deceased")


def is_measurement(name: str) -> bool:
    return name in _MEASURED or (name in CATALOGUE.own and not CATALOGUE.own[name].options)


def is_old(name: str, recorded: date, today: date) -> bool:
    """Say whether a value should be measured or asked again."""
    lasts = MEASUREMENT_DAYS if is_measurement(name) else ANSWER_DAYS
    return name not in _LASTING and (today - recorded).days > lasts


def is_usable(name: str, recorded: date, today: date) -> bool:
    return (today - recorded).days <= USABLE_DAYS or not is_measurement(name)


def history_of(observed: Sequence[Observation]) -> History:
    if len(observed) == 1:
        return {name: (fact,) for name, fact in observed[0].facts.items()}
    history: dict[str, list[Fact]] = defaultdict(list)
    first_of_batch: dict[int | None, int] = {}
    for each in observed:
        first_of_batch.setdefault(each.batch, each.number)
        for name, fact in each.facts.items():
            history[name].append(fact)

    def order(name: str, fact: Fact) -> tuple[date, int, float]:
        # Of one file's values for one day, the higher counts, which for nearly every input is the worse.
        source = fact.source
        size = number_of(name, fact.entry) if fact.entry and not isinstance(CATALOGUE[name], Text) else -1
        return (
            fact.day,
            source.number if source.batch is None else first_of_batch[source.batch],
            -1 if isnan(size) else size,
        )

    for name, facts in history.items():
        if len(facts) > 1:
            facts.sort(key=lambda fact: order(name, fact))
    return history


def newest_facts(observed: Sequence[Observation], history: History, today: date) -> dict[str, Fact]:
    """Return the fact that stands for each input, with age and duration moved on to today."""
    facts = {name: _standing(name, each) for name, each in history.items() if name not in ANSWERED_WITH_AN_EXAM}
    if len(facts) < len(history):
        facts |= exam_facts(observed)
    for name in FOLLOWS_FROM:
        if name in facts:
            facts[name] = _moved_on(name, facts[name], today)
    age, years = facts.get("age"), facts.get("diabetes_years")
    # Age counts whole years, so after diabetes since infancy it can lag the duration, which shows a birthday.
    if age and age.entry and years and years.entry and age.day < today:
        whole_years = int(float(years.entry.value))
        if whole_years == int(float(age.entry.value)) + 1:
            facts["age"] = age._replace(entry=entry_of("age", str(whole_years)))
    return facts


def onset_age(history: History, entries: Mapping[str, Entry], today: date) -> float | None:
    """Return the age at onset as it stood when the duration was recorded, or `None` where today's values give it.

    Age moves on in whole years and duration in tenths, so today's difference would jump on each birthday.
    """
    age, years = entries.get("age"), entries.get("diabetes_years")
    if not (age and years) or entries.keys() >= {*FOLLOWS_FROM.values()}:
        return None
    name = years.derived_from or "diabetes_years"
    duration = _standing(name, history[name])
    if "birth_date" in entries:
        return _onset_from({name: duration, "birth_date": duration._replace(entry=entries["birth_date"])}, today)
    ages = [fact for fact in history["age"] if fact.entry]
    age_then = next((fact for fact in reversed(ages) if _true_on(fact) <= _true_on(duration)), ages[0])
    onset = _onset_from({name: duration, "age": age_then}, today)
    if onset is not None and abs(float(age.value) - float(years.value) - onset) <= ROUNDING_YEARS:
        return onset
    # A later age differs by more than a birthday explains.
    return _onset_from({name: duration, "age": ages[-1]}, today)


def years_as_recorded(name: str, observed: Sequence[Observation]) -> tuple[float, date]:
    """Return the age or the duration that stands, before it is moved on, and the day on which it was true."""
    fact = _standing(name, history_of(observed)[name])
    assert fact.entry
    return float(fact.entry.value), _true_on(fact)


def years_on(name: str, recorded: float, since: date, today: date) -> float:
    """Move an age on in completed years, or a duration in tenths of a year."""
    years = recorded + (today - since).days / DAYS_A_YEAR
    return int(years) if name == "age" else round(years, 1)


def end_of_pregnancy(history: History) -> date | None:
    """Return the day on which the latest pregnancy ended or is to end; at the latest, if no date is known."""
    answers = [fact for fact in history.get("pregnant", ()) if fact.entry]
    last_yes = max((fact.day for fact in answers if _is_yes(fact)), default=None)
    stated = next((fact for fact in reversed(history.get("delivery_date", ())) if fact.entry), None)
    delivery = date.fromisoformat(str(stated.entry.value)) if stated and stated.entry else None
    if delivery and stated and delivery >= stated.day:
        last_yes = max(last_yes or date.min, stated.day)
    if not last_yes:
        return delivery
    end = delivery if delivery and delivery >= last_yes else last_yes + timedelta(PREGNANCY_DAYS)
    if answers and not _is_yes(answer := _standing("pregnant", answers)) and answer.day >= last_yes:
        first_no = next(fact for fact in answers if not _is_yes(fact) and fact.day >= last_yes)
        return min(end, first_no.day - timedelta(1))
    return end


def steep_fall(history: History, today: date) -> date | None:
    """Return the day of an HbA1c in the last year that lay far below one in the year before it."""
    tests = {fact.day: float(fact.entry.value) for fact in history.get("hba1c", ()) if fact.entry}
    recent = [(day, value) for day, value in tests.items() if (today - day).days <= 2 * ANSWER_DAYS]
    for place in reversed(range(1, len(recent))):
        day, value = recent[place]
        if (today - day).days > ANSWER_DAYS:
            break
        before = (earlier for when, earlier in recent[:place] if (day - when).days <= ANSWER_DAYS)
        if round(max(before, default=0) - value, 6) >= STEEP_FALL:
            return day
    return None


def _is_yes(fact: Fact) -> bool:
    return fact.entry is not None and fact.entry.typed == "yes"


def _standing(name: str, facts: Sequence[Fact]) -> Fact:
    newest = facts[-1]
    if len(facts) == 1:
        return newest
    if newest.entry and newest.entry.value == UNRELIABLE:
        return next((fact for fact in reversed(facts) if fact.entry and fact.entry.value != UNRELIABLE), newest)
    if not newest.entry and not is_measurement(name):
        return next((fact for fact in reversed(facts) if fact.entry), newest)
    # A record system may lag behind the clinic, so its undated no does not undo what a clinician has typed.
    if name in _KEPT_OVER_A_LIST and not newest.dated:
        typed = next((fact for fact in reversed(facts) if fact.source.batch is None), None)
        listed_too = any(_is_yes(fact) and fact.source.batch is not None for fact in facts)
        if typed and _is_yes(typed) and not listed_too:
            return typed
    return newest


def _onset_from(facts: Mapping[str, Fact], today: date) -> float | None:
    """Return age less duration on the first day on which both were known, if that has passed."""
    day = max(map(_true_on, facts.values()))
    if day >= today:
        return None
    moved = {name: _moved_on(name, fact, day) if name in FOLLOWS_FROM else fact for name, fact in facts.items()}
    entries = {name: fact.entry for name, fact in moved.items() if fact.entry}
    follow_dates(entries, {}, day)
    if not entries.keys() >= FOLLOWS_FROM.keys():
        return None
    return float(entries["age"].value) - float(entries["diabetes_years"].value)


def _true_on(fact: Fact) -> date:
    # An age or duration that a visit took over had been moved on to the day of that visit.
    return fact.source.day if fact.source.batch is None else fact.day


def _moved_on(name: str, fact: Fact, today: date) -> Fact:
    since = _true_on(fact)
    if not fact.entry or since >= today:
        return fact
    years = years_on(name, float(fact.entry.value), since, today)
    try:
        return fact._replace(entry=entry_of(name, f"{years:g}"))
    except UnreadableError:
        return fact
