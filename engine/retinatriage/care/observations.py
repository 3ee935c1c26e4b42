"""A chart's visits, exams and imported rows in one form, each with only what it added to the record."""

import sys
from bisect import insort
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from retinatriage.care.own_values import all_values
from retinatriage.care.record import DIED, Chart, Contact, Exam, ImportedRow, ImportedValue, Record
from retinatriage.care.result import Assessment
from retinatriage.inputs.catalogue import CATALOGUE, GRADES_WITH_RETINOPATHY, SYMPTOMS
from retinatriage.inputs.checking import FOLLOWS_FROM, Checked
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.vision import EYES, Eye

EXAM = ("last_exam_date", "last_exam_grade", "right_grade", "left_grade", "stable_treated")
"""The inputs that describe one exam. They stay together, so that a new exam never takes an older one's grade."""
ANSWERED_WITH_AN_EXAM = (*EXAM, "previous_exam_clear", "known_retinopathy", "known_oedema")
_STOPS_CALLS = ("deceased", "exclusion", "exclusion_end", "appointment_date")
_COMES_AND_GOES = (*SYMPTOMS, "pregnant")


class NewVisit(NamedTuple):
    """A visit that is being typed."""

    given: Checked
    dates: Mapping[str, date]
    """The days of the values that are older than the visit."""
    number: int = sys.maxsize
    """It comes after every saved record, unless it corrects one."""
    stamp: datetime | None = None


class Fact(NamedTuple):
    """One input's value, with its date and its source."""

    entry: Entry | None
    """`None` where a file's cell could not be read."""
    day: date
    source: "Observation"
    dated: bool = True
    """False if a file gave no date. The value was then true on `day` or earlier."""
    problem: str = ""
    remark: str = ""


@dataclass(slots=True, eq=False)
class Observation:
    """One visit, exam or imported row."""

    number: int
    """That of its record's first version."""
    day: date
    title: str
    """Where it comes from, as in "the visit of 2026-03-01"."""
    batch: int | None = None
    """The import that brought it."""
    saved: bool = True
    stamp: datetime | None = None
    """When its record was first saved."""
    facts: dict[str, Fact] = field(default_factory=dict)
    oedema: Mapping[Eye, bool] = field(default_factory=dict)
    """What a recorded exam found in each eye."""
    problems: Mapping[str, str] = field(default_factory=dict)
    """The invalid values of a visit that is being typed."""

    def typed(self, name: str) -> str:
        fact = self.facts.get(name)
        return fact.entry.typed if fact and fact.entry else ""

    def entries(self, names: Container[str]) -> dict[str, Entry]:
        return {name: fact.entry for name, fact in self.facts.items() if fact.entry and name in names}


def observations(chart: Chart, today: date, visit: NewVisit | None = None) -> list[Observation]:
    """List what a chart holds, in the order in which it was saved, and then a visit that is being typed."""
    records: list[Record[Any]] = [*chart.imports, *chart.assessments, *chart.exams]
    records += (record for record in chart.contacts if record.content.outcome == DIED)
    if len(records) > 1:
        records.sort(key=chart.first_version)
    found, last_listed = [], dict[str, ImportedValue]()
    for record in records:
        number = chart.first_version(record)
        if isinstance(record.content, ImportedRow):
            found.append(_of_row(_trusted(record.content, chart), number, last_listed))
        elif isinstance(record.content, Exam):
            found.append(_of_exam(record.content, number))
        elif isinstance(record.content, Contact):
            found.append(_of_death(record.content, number))
        else:
            found.append(_of_visit(record, number, chart))
        found[-1].stamp = chart.first_saved(record)
    _date_by_order(found, today)
    if visit:
        insort(found, _of_typing(visit, chart), key=lambda each: each.number)
    return found


def entry_of(name: str, typed: str) -> Entry:
    # A pack's own input is read anew, since the pack may have come or gone.
    return _built_in_entry(name, typed) if name in CATALOGUE else CATALOGUE[name].read(typed)


@lru_cache(2**16)
def _built_in_entry(name: str, typed: str) -> Entry:
    return CATALOGUE[name].read(typed)


def _trusted(row: ImportedRow, chart: Chart) -> ImportedRow:
    """A row that may be somebody else's takes nobody off the calls."""
    if row.listed_as not in chart.unconfirmed:
        return row
    return replace(row, values={name: value for name, value in row.values.items() if name not in _STOPS_CALLS})


def _of_row(row: ImportedRow, number: int, last_listed: dict[str, ImportedValue]) -> Observation:
    """Every weekly export repeats the last values, so an undated one is news only if it has changed."""
    made = Observation(number, row.date, f"{row.source or 'a file'}, imported {row.date}", row.batch)
    values = all_values(row)
    new = {name for name, value in values.items() if name in row.dates or last_listed.get(name) != value}
    # One column of an exam or of an eye's acuity may change while the others repeat, and it is then needed whole.
    if not new.isdisjoint(EXAM):
        new.update(ANSWERED_WITH_AN_EXAM)
    elif not new.isdisjoint(ANSWERED_WITH_AN_EXAM):
        new.update(EXAM)
    new.update([f"{eye}_corrected_acuity" for eye in EYES if f"{eye}_acuity" in new])
    if "exclusion" in new:
        new.add("exclusion_end")
    for name, value in values.items():
        if name in new:
            typed, problem, remark = (value, "", "") if isinstance(value, str) else value
            try:
                entry = entry_of(name, typed) if typed else None
            except UnreadableError as error:
                entry, problem = None, str(error)
            made.facts[name] = Fact(entry, row.dates.get(name, row.date), made, name in row.dates, problem, remark)
    # A blank ends an answer that comes and goes, and a new exam the last one's results. Their return is then news.
    for name in (*(_COMES_AND_GOES if row.kind == "list" else ()), *(EXAM if "last_exam_date" in new else ())):
        last_listed.pop(name, None)
    last_listed.update(values)
    return made


def _of_exam(exam: Exam, number: int) -> Observation:
    eyes = dict(zip(EYES, (exam.right, exam.left), strict=True))
    made = Observation(number, exam.date, f"the eye exam of {exam.date}")
    made.oedema = {eye: result.oedema for eye, result in eyes.items() if result.oedema is not None}
    typed = {"last_exam_date": exam.date.isoformat(), "last_exam_grade": exam.grade}
    typed |= {f"{eye}_grade": result.grade for eye, result in eyes.items()}
    if exam.stable_treated:
        typed["stable_treated"] = "yes"
    if any(result.grade in GRADES_WITH_RETINOPATHY for result in eyes.values()):
        typed["known_retinopathy"] = "yes"
    if any(made.oedema.values()):
        typed["known_oedema"] = "yes"
    made.facts = {name: Fact(entry_of(name, text), exam.date, made) for name, text in typed.items()}
    return made


def _of_death(contact: Contact, number: int) -> Observation:
    made = Observation(number, contact.date, f"the contact of {contact.date}")
    made.facts["deceased"] = Fact(entry_of("deceased", "yes"), contact.date, made)
    return made


def _of_visit(record: Record[Assessment], number: int, chart: Chart) -> Observation:
    visit = record.content
    made = Observation(number, visit.date, f"the visit of {visit.date}")
    _take_typed(made, visit.inputs, record.carried, chart)
    return made


def _of_typing(visit: NewVisit, chart: Chart) -> Observation:
    made = Observation(visit.number, visit.given.today, "this visit", saved=False, stamp=visit.stamp)
    made.problems = visit.given.problems
    _take_typed(made, visit.given.entries, visit.dates, chart)
    return made


def _take_typed(made: Observation, entries: Mapping[str, Entry], carried: Mapping[str, date], chart: Chart) -> None:
    """A value that was taken over from the record is a copy, and must not outlive a correction of its source."""
    held = set(_held_before(made.number, chart)) if not carried.keys().isdisjoint(entries) else set()
    copies = {name for name in entries if (name, carried.get(name)) in held}
    if not copies.issuperset(entries.keys() & EXAM):
        copies.difference_update(EXAM)
    for name, entry in entries.items():
        if name not in copies and not (entry.derived_from and name in FOLLOWS_FROM):
            made.facts[name] = Fact(entry, carried.get(name, made.day), made)


def _held_before(number: int, chart: Chart) -> Iterator[tuple[str, date]]:
    """Yield each input's name and day in the earlier records, withdrawn ones included."""
    records: list[Record[Any]] = [*chart.imports, *chart.assessments, *chart.exams, *chart.retired]
    for record in records:
        if chart.first_version(record) >= number:
            continue
        content = record.content
        if isinstance(content, Exam):
            yield from ((name, content.date) for name in ANSWERED_WITH_AN_EXAM)
        elif isinstance(content, ImportedRow):
            yield from ((name, content.dates.get(name, content.date)) for name in all_values(content))
        elif isinstance(content, Assessment):
            yield from ((name, record.carried.get(name, content.date)) for name in content.inputs)


def _date_by_order(found: list[Observation], today: date) -> None:
    """A record saved under a wrong clock would stay the newest for years. It is no newer than the next one saved."""
    latest = today
    for each in reversed(found):
        if each.day > today:
            each.day = latest
            each.facts = {name: fact._replace(day=min(fact.day, latest)) for name, fact in each.facts.items()}
        latest = each.day
