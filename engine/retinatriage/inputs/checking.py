"""From typed text to checked inputs: nothing is clamped or guessed, and a blank stays unknown."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache
from math import isnan, nan
from operator import ge, lt
from typing import Any, NamedTuple

from retinatriage.inputs.acuity import Acuity, logmar_of
from retinatriage.inputs.catalogue import (
    BEST_GRADE_FIRST,
    CATALOGUE,
    EYE_GRADES,
    GRADES,
    GRADES_WITH_RETINOPATHY,
    UREA_MG_DL,
)
from retinatriage.inputs.field_map import UNRELIABLE
from retinatriage.inputs.kinds import Choice, Day, Entry, Quantity
from retinatriage.inputs.symptoms import follow_red_flags
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError
from retinatriage.inputs.typed_dates import Period, period_of, read_input, whole_day

DAYS_A_YEAR = 365.25
LOWEST_BARE_UREA_MG_DL = 12
"""Most results in mmol/L lie below it, and hardly any in mg/dL."""

FOLLOWS_FROM = {"age": "birth_date", "diabetes_years": "diagnosis_date"}
_ARRANGED_DAYS = ("appointment_date", "exclusion_end")
ONSET_AGE = "onset_age"
"""No input, but a number that a patient's record can give beside them."""

Earlier = Mapping[str, tuple[tuple[date, Entry], ...]]


@dataclass(frozen=True)
class Checked:
    """A patient's valid inputs on one day, and a message for each invalid one. No name is in both."""

    entries: Mapping[str, Entry]
    problems: Mapping[str, str]
    today: date
    earlier: Earlier = field(default_factory=dict)
    """By input, what earlier visits measured and when. Only the care rules look at it."""
    unclear: frozenset[str] = frozenset()
    """The inputs that a file gave in words that were not understood. Typing that is invalid counts as its worst."""

    def number(self, name: str) -> float | None:
        number = number_of(name, self.entries[name]) if name in self.entries else nan
        return None if isnan(number) else number

    def choice(self, name: str) -> str | None:
        return str(self.entries[name].value) if name in self.entries else None

    def day(self, name: str) -> date | None:
        """Return a date, or the day that stands for a month or a year. Show the entry, never this."""
        return date.fromisoformat(str(entry.value)) if (entry := self.entries.get(name)) and entry.value else None

    def yes(self, name: str) -> bool:
        return self.choice(name) == "yes"

    @property
    def has_retinopathy(self) -> bool:
        """Whether retinopathy is already known, so that there is nothing to estimate."""
        graded = any(self.choice(name) in GRADES_WITH_RETINOPATHY for name in ("last_exam_grade", *EYE_GRADES))
        return graded or any(map(self.yes, ("known_retinopathy", "known_oedema", "stable_treated")))


class Contradiction(NamedTuple):
    """Two valid values that cannot both be true. The first takes the blame."""

    blamed: str
    other: str
    found: Callable[[Any, Any], Any]
    """Takes their numbers. Written in operators alone, so that it takes a list's whole columns too."""
    message: str
    """Holds a place for each of the two values."""


_SWAPPED = "Are the two swapped?"
_BEFORE_BIRTH = "{} is before the birth date, {}. Check the year."
CONTRADICTIONS = (
    # Age counts completed years, so diabetes since infancy can be a fraction above it.
    Contradiction(
        "diabetes_years",
        "age",
        lambda years, age: years >= age // 1 + 1,
        "{:g} years of diabetes is more than the age, {:g}. " + _SWAPPED,
    ),
    Contradiction("diastolic_bp", "systolic_bp", ge, "{:g} is not below the systolic pressure, {:g}. " + _SWAPPED),
    Contradiction("diagnosis_date", "birth_date", lt, _BEFORE_BIRTH),
    Contradiction("last_exam_date", "birth_date", lt, _BEFORE_BIRTH),
    Contradiction(
        "known_retinopathy",
        "last_exam_grade",
        lambda known, grade: (known == 0) & (grade > GRADES.index("none")) & (grade < GRADES.index("ungradable")),
        "“{}” does not fit the last exam's grade, {}. Correct or clear one.",
    ),
)


def check(typed: Mapping[str, object], today: date | None = None) -> Checked:
    """Read every value. `None` and empty text are blanks."""
    today = today or date.today()
    entries: dict[str, Entry] = {}
    problems: dict[str, str] = {}
    born: Period | None = None
    for name, value in typed.items():
        if text := _as_text(value):
            try:
                if isinstance(spec := CATALOGUE.get(name), Day):
                    entry = _read_onset(spec, text, today) if name == "symptom_onset" else _read_date(spec, text, today)
                    if name == "birth_date" and not period_of(entry).is_a_day:
                        born = period_of(entry)
                    else:
                        entries[name] = entry
                    continue
                stored_as, entry = read_value(name, text, today)
                if stored_as in entries:
                    raise UnreadableError("Urea and urea nitrogen (bun) are one test. Give only one of them.")
                entries[stored_as] = entry
            except UnreadableError as error:
                problems[name] = str(error)
        elif not CATALOGUE.takes(name) and name != "urea":
            problems[name] = _unknown(name)

    _start_no_earlier_than_birth(entries)
    if born and "age" not in problems:
        problems |= _follow_birth_period(entries, born, today)
    problems |= follow_dates(entries, problems, today)
    follow_red_flags(entries, problems)
    if "last_exam_grade" not in problems:
        follow_eyes(entries)
    return without_contradictions(Checked(_without(entries, problems), problems, today))


def _read_date(spec: Day, text: str, today: date) -> Entry:
    """Keep a month or a year as it is. The day that stands for it is the one that cannot put an exam off."""
    _check_length(text)
    period = read_input(spec, text, today)
    if period.first > today + timedelta(spec.days_ahead):
        raise UnreadableError(f"{period.typed} is in the future. Check the year.")
    if spec.name in _ARRANGED_DAYS:
        whole_day(period)
    return Entry(period.typed, str(period.last if spec.name == "delivery_date" else period.first))


def _read_onset(spec: Day, text: str, today: date) -> Entry:
    """Keep any other words as they are. No rule depends on them, and an emergency must not wait for their spelling."""
    try:
        return _read_date(spec, text, today)
    except UnreadableError:
        return Entry(text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…", "")


def _start_no_earlier_than_birth(entries: dict[str, Entry]) -> None:
    """A diagnosis or an exam in the year of birth contradicts nothing."""
    if born := entries.get("birth_date"):
        for name in entries.keys() & {"diagnosis_date", "last_exam_date"}:
            if str(entries[name].value) < born.typed <= str(period_of(entries[name]).last):
                entries[name] = Entry(entries[name].typed, born.value)


def _follow_birth_period(entries: dict[str, Entry], born: Period, today: date) -> dict[str, str]:
    """Take the lowest age that a year or month of birth allows. A made-up birthday would misidentify the patient."""
    lowest, highest = (max(years_since("age", str(day), today), 0) for day in (born.last, born.first))
    if "age" in entries and not lowest <= int(float(entries["age"].value)) <= highest + 1:
        return {"age": f"{entries['age'].typed} does not fit a birth in {born.spelled}. Correct or clear one."}
    try:
        entries.setdefault("age", _as_years("age", lowest))
    except UnreadableError as error:
        return {"birth_date": str(error)}
    return {}


def without_contradictions(given: Checked) -> Checked:
    problems = dict(given.problems)
    for blamed, other, found, message in CONTRADICTIONS:
        if blamed in given.entries and other in given.entries and found(given.number(blamed), given.number(other)):
            pair = given.entries[blamed], given.entries[other]
            said = (each.typed if isinstance(each.value, str) else each.value for each in pair)
            problems[pair[0].derived_from or blamed] = message.format(*said)
    return Checked(_without(given.entries, problems), problems, given.today)


def number_of(name: str, entry: Entry) -> float:
    """A measurement in its standard unit, a choice's place among its options, or a date's ordinal.

    An acuity is in logMAR. An unreliable field test is unknown, which is NaN.
    """
    if name not in CATALOGUE:
        return CATALOGUE.own[name].number(entry.typed) if name in CATALOGUE.own else nan
    spec = CATALOGUE[name]
    if isinstance(spec, Acuity):
        return logmar_of(entry)
    if entry.value == UNRELIABLE:
        return nan
    if isinstance(spec, Day):
        return date.fromisoformat(str(entry.value)).toordinal() if entry.value else nan
    return float(spec.options.index(str(entry.value)) if isinstance(spec, Choice) else entry.value)


def _as_text(value: object) -> str:
    text = "" if value is None else str(value).strip()
    # Cut from its text, since pandas' NaT is a datetime that has no date.
    return text.partition(" ")[0] if isinstance(value, datetime) else text


def read_value(name: str, text: str, today: date) -> tuple[str, Entry]:
    """One value on its own, and the name that it is stored under."""
    _check_length(text)
    if name == "urea" and isinstance(bun := CATALOGUE["bun"], Quantity):
        return bun.name, _read_urea(bun, text)
    if not CATALOGUE.takes(name):
        raise UnreadableError(_unknown(name))
    entry = CATALOGUE[name].read(text)
    if isinstance(spec := CATALOGUE[name], Day) and entry.typed > (today + timedelta(spec.days_ahead)).isoformat():
        raise UnreadableError(f"{entry.typed} is in the future. Check the year.")
    return name, entry


def _check_length(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise UnreadableError(f"This is longer than {LONGEST_TEXT} characters. Type one value.")


def _read_urea(bun: Quantity, text: str) -> Entry:
    entry = bun.read(re.sub(r"(?i)mg\s*/\s*dl$", UREA_MG_DL.symbol, text), UREA_MG_DL)
    if text[-1].isdigit() and UREA_MG_DL.from_standard(float(entry.value)) < LOWEST_BARE_UREA_MG_DL:
        raise UnreadableError(f"{text} is very low for mg/dL. Did you mean {text} mmol/L? Give it with its unit.")
    return entry


def _unknown(name: str) -> str:
    from difflib import get_close_matches

    names = (*CATALOGUE, *CATALOGUE.own)
    by_label = {CATALOGUE[known].label.lower(): known for known in names} | {known: known for known in names}
    close = get_close_matches(name[:LONGEST_TEXT].lower(), by_label, n=1)
    fix = f"Did you mean {by_label[close[0]]}?" if close else "`retinatriage assess --help` lists them."
    return f"This is not the name of an input. {fix}"


def follow_dates(entries: dict[str, Entry], problems: Mapping[str, str], today: date) -> dict[str, str]:
    """Fill in age and duration from their dates, and name the typed ones that disagree with them."""
    found = {}
    for name, source in FOLLOWS_FROM.items():
        if source not in entries or name in problems:
            continue
        years = years_since(name, str(entries[source].value), today)
        if name in entries and not _may_follow(name, float(entries[name].value), entries[source], today):
            label = CATALOGUE[source].label.lower()
            found[name] = (
                f"{entries[name].typed} does not fit the {label}, which gives {years:g}. Correct or clear one."
            )
            continue
        try:
            exact = _as_years(name, years)
        except UnreadableError as error:
            found[source] = str(error)
            continue
        # A birth date settles whether a patient is 18, so it outranks an age that was rounded up.
        if name not in entries or (name == "age" and int(float(entries[name].value)) != years):
            entries[name] = Entry(exact.typed, exact.value, exact.unit, derived_from=source)
    return found


def _may_follow(name: str, years: float, source: Entry, today: date) -> bool:
    most, fewest = (years_since(name, str(day), today) for day in period_of(source))
    return fewest - 1 <= years <= most + 1


def years_since(name: str, iso_day: str, today: date) -> float:
    """Return the age in completed years, or the duration in tenths of a year, that follows from its date."""
    since = date.fromisoformat(iso_day)
    completed = today.year - since.year - ((today.month, today.day) < (since.month, since.day))
    return completed if name == "age" else min(round((today - since).days / DAYS_A_YEAR, 1), completed + 0.9)


def follow_eyes(entries: dict[str, Entry]) -> None:
    """Make the last exam's grade the worse eye's. One clear eye beside a blank one is no clear exam."""
    eyes = [name for name in EYE_GRADES if name in entries]
    if worse := max(eyes, key=lambda name: BEST_GRADE_FIRST.index(entries[name].typed), default=None):
        grade, stated = entries[worse].typed, entries.get("last_exam_grade")
        if stated and BEST_GRADE_FIRST.index(stated.typed) >= BEST_GRADE_FIRST.index(grade):
            return
        if stated and stated.typed == "mild" and grade == "ungradable" and len(eyes) == 1:
            entries[next(name for name in EYE_GRADES if name != worse)] = stated
        if grade != "none" or len(eyes) == len(EYE_GRADES):
            entries["last_exam_grade"] = Entry(grade, grade, derived_from=worse)


@cache
def _as_years(name: str, years: float) -> Entry:
    return CATALOGUE[name].read(f"{years:g}")


def _without(entries: Mapping[str, Entry], problems: Mapping[str, str]) -> dict[str, Entry]:
    """The entries in catalogue order, less those that are invalid or follow from an invalid date."""
    kept = (name for name in CATALOGUE.in_order(entries) if name not in problems)
    return {name: entries[name] for name in kept if entries[name].derived_from not in problems}
