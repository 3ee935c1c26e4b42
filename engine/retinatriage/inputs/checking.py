"""From typed text to checked inputs: nothing is clamped or guessed, and a blank stays unknown."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from difflib import get_close_matches

from retinatriage.inputs.catalogue import CATALOGUE, GRADES_WITH_RETINOPATHY, UREA_MG_DL
from retinatriage.inputs.kinds import Choice, Day, Entry, Quantity, UnreadableError

LONGEST_TEXT = 100
DAYS_A_YEAR = 365.25

_FOLLOWS_FROM = {"age": "birth_date", "diabetes_years": "diagnosis_date"}


@dataclass(frozen=True)
class Checked:
    """A patient's valid inputs on one day, and a message for each invalid one. No name is in both."""

    entries: Mapping[str, Entry]
    problems: Mapping[str, str]
    today: date

    def number(self, name: str) -> float | None:
        """A measurement in its standard unit, or a choice's place among its options."""
        if (entry := self.entries.get(name)) is None:
            return None
        spec = CATALOGUE[name]
        return float(spec.options.index(str(entry.value)) if isinstance(spec, Choice) else entry.value)

    def choice(self, name: str) -> str | None:
        return str(self.entries[name].value) if name in self.entries else None

    def day(self, name: str) -> date | None:
        return date.fromisoformat(self.entries[name].typed) if name in self.entries else None

    def yes(self, name: str) -> bool:
        return self.choice(name) == "yes"

    @property
    def has_retinopathy(self) -> bool:
        """Whether retinopathy is already known, so that there is nothing to estimate."""
        graded = self.choice("last_exam_grade") in GRADES_WITH_RETINOPATHY
        return graded or self.yes("known_retinopathy") or self.yes("known_oedema")


def check(typed: Mapping[str, object], today: date | None = None) -> Checked:
    """Read every value. `None` and empty text are blanks."""
    today = today or date.today()
    entries: dict[str, Entry] = {}
    problems: dict[str, str] = {}
    for name, value in typed.items():
        if text := _as_text(value):
            try:
                stored_as, entry = _read(name, text, today)
                if stored_as in entries:
                    raise UnreadableError("Urea and urea nitrogen (bun) are one test. Give only one of them.")
                entries[stored_as] = entry
            except UnreadableError as error:
                problems[name] = str(error)
        elif name not in CATALOGUE and name != "urea":
            problems[name] = _unknown(name)

    problems |= _follow_dates(entries, problems, today)
    problems |= _contradictions(Checked(_without(entries, problems), {}, today))
    return Checked(_without(entries, problems), problems, today)


def _as_text(value: object) -> str:
    if isinstance(value, datetime):
        value = value.date()
    return "" if value is None else str(value).strip()


def _read(name: str, text: str, today: date) -> tuple[str, Entry]:
    if len(text) > LONGEST_TEXT:
        raise UnreadableError(f"This is longer than {LONGEST_TEXT} characters. Type one value.")
    if name == "urea" and isinstance(bun := CATALOGUE["bun"], Quantity):
        return bun.name, bun.read(re.sub(r"(?i)mg\s*/\s*dl$", "", text), UREA_MG_DL)
    if name not in CATALOGUE:
        raise UnreadableError(_unknown(name))
    entry = CATALOGUE[name].read(text)
    if isinstance(CATALOGUE[name], Day) and entry.typed > today.isoformat():
        raise UnreadableError(f"{entry.typed} is in the future. Check the year.")
    return name, entry


def _unknown(name: str) -> str:
    by_label = {spec.label.lower(): spec.name for spec in CATALOGUE.values()} | {known: known for known in CATALOGUE}
    close = get_close_matches(name[:LONGEST_TEXT].lower(), by_label, n=1)
    mend = f"Did you mean {by_label[close[0]]}?" if close else "`retinatriage assess --help` lists them."
    return f"This is not the name of an input. {mend}"


def _follow_dates(entries: dict[str, Entry], problems: Mapping[str, str], today: date) -> dict[str, str]:
    """Fill in age and duration from their dates, and name the typed ones that disagree with them."""
    found = {}
    for name, source in _FOLLOWS_FROM.items():
        if source not in entries or name in problems:
            continue
        since = date.fromisoformat(entries[source].typed)
        completed = today.year - since.year - ((today.month, today.day) < (since.month, since.day))
        years = completed if name == "age" else round((today - since).days / DAYS_A_YEAR, 1)
        if name in entries and abs(float(entries[name].value) - years) > 1:
            label = CATALOGUE[source].label.lower()
            found[name] = f"{entries[name].typed} does not fit the {label}, which gives {years:g}. Mend or clear one."
            continue
        try:
            exact = CATALOGUE[name].read(f"{years:g}")
        except UnreadableError as error:
            found[source] = str(error)
            continue
        # A birth date settles whether a patient is 18, so it outranks an age that was rounded up.
        if name not in entries or (name == "age" and int(float(entries[name].value)) != years):
            entries[name] = Entry(exact.typed, exact.value, exact.unit, derived_from=source)
    return found


def _contradictions(given: Checked) -> Iterator[tuple[str, str]]:
    age, years = given.number("age"), given.number("diabetes_years")
    # Age counts completed years, so diabetes since infancy can be a fraction above it.
    if age is not None and years is not None and years >= int(age) + 1:
        typed_as = given.entries["diabetes_years"].derived_from or "diabetes_years"
        yield typed_as, f"{years:g} years of diabetes is more than the age, {age:g}. Are the two swapped?"

    systolic, diastolic = given.number("systolic_bp"), given.number("diastolic_bp")
    if systolic is not None and diastolic is not None and diastolic >= systolic:
        yield "diastolic_bp", f"{diastolic:g} is not below the systolic pressure, {systolic:g}. Are the two swapped?"

    if born := given.day("birth_date"):
        for name in ("diagnosis_date", "last_exam_date"):
            if (day := given.day(name)) and day < born:
                yield name, f"{day} is before the birth date, {born}. Check the year."

    grade = given.choice("last_exam_grade")
    if given.choice("known_retinopathy") == "no" and grade in GRADES_WITH_RETINOPATHY:
        yield "known_retinopathy", f"“no” does not fit the last exam's grade, {grade}. Mend or clear one."


def _without(entries: Mapping[str, Entry], problems: Mapping[str, str]) -> dict[str, Entry]:
    """The entries in catalogue order, less those that are invalid or follow from an invalid date."""
    kept = (name for name in CATALOGUE if name in entries and name not in problems)
    return {name: entries[name] for name in kept if entries[name].derived_from not in problems}
