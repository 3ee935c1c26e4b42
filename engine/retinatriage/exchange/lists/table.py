"""A file's patients: from its columns, once they are read, to each row's values and their dates."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import chain

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists import findings
from retinatriage.exchange.lists.coded import Coded, combine, where
from retinatriage.exchange.lists.columns import Column, RawColumn, gives, has_problem
from retinatriage.exchange.lists.deaths import death_in_name
from retinatriage.exchange.lists.headers import (
    ABOUT_THE_PERSON,
    DATE_OF,
    GRADE_COLUMNS,
    LAB_VALUES,
    OUTCOME,
    SIDELESS,
    VISIT_AND_EXAM_DATE,
    Meaning,
    find_header,
)
from retinatriage.exchange.lists.people import tell_apart, with_lost_zeros
from retinatriage.exchange.lists.roster import Dates, Inputs, Roster, cross_checked
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.inputs.cells import BLANK, YES, Cell, read_cell, tidy
from retinatriage.inputs.dates import impossible_death
from retinatriage.inputs.grades import EyeFinding, eye_named, is_graded
from retinatriage.inputs.vision import PER_EYE
from retinatriage.inputs.vocabulary import split_words

_JOINERS = "\u200c\u200d"
"""Invisible, but part of the spelling in several scripts."""
_NOBODY = frozenset(
    {"N/A", "n/a", "#N/A", "NA", "NaN", "nan", "NULL", "null", "unknown", "Unknown", "UNKNOWN", "-", "?"}
)
_PLAIN = re.compile(r"[A-Za-z0-9][!-~]*(?: [!-~]+)*")
_NUMBER_AS_TEXT = re.compile(r"'(?:[-+=@]|\w*[0-9])")
_GIVEN_NAME = re.compile(r"first|given|forename|nombre|prenom|vorname|\bnome\b")
_FAMILY_NAME = re.compile(r"last|family|surname|apell?ido|\bnom\b|nachname|familienname|sobrenome")
_MOBILE = re.compile(r"mobil|cell|celular|movil|movel|portable|handy")
_MEASURED = {*(name for value in LAB_VALUES for name in gives(value)), *PER_EYE}
_AT_A_VISIT = _MEASURED | {"insulin", "hypertension", "nephropathy", "neuropathy", "pregnant", *SYMPTOMS}
_DATED_BY = {
    "result_date": _MEASURED,
    "visit_date": _AT_A_VISIT,
    VISIT_AND_EXAM_DATE: _AT_A_VISIT,
    **{name: set(gives(value)) for name, value in DATE_OF.items()},
    "acuity_date": set(PER_EYE),
}
"""The inputs that each kind of date column is about."""


@dataclass(frozen=True)
class Table(Roster):
    sheet: Sheet
    columns: Sequence[Column]
    """Every column in the file's order, with what it is read as and in which unit."""
    as_given: Inputs
    """The inputs before age and duration follow their dates, and before contradictions are set aside."""

    @property
    def mapping(self) -> list[Column]:
        return [column for column in self.columns if column.used]

    @property
    def unused(self) -> list[str]:
        parts = self.sheet.unread_parts({column.header: column.meaning for column in self.columns})
        unread = (column.header for column in self.columns if not column.used)
        return [header for header in unread if header not in (*parts, *self.sheet.hidden)]

    def raw(self, header: str) -> list[str]:
        return self.sheet.columns[find_header(header, self.sheet.columns)].take()

    def findings(self, header: str) -> Coded[EyeFinding | None]:
        """Read a column of exam results, under the codes that its setting states. `None` where there was no exam."""
        header = find_header(header, self.sheet.columns)
        codes = next((c.meaning.unit for c in self.columns if (c.header, c.meaning.name) == (header, OUTCOME)), "")
        raw = RawColumn(header, Meaning(OUTCOME, codes), self.sheet.columns[header], True, self.today)
        return findings.outcomes(raw)

    def outcome(self, header: str) -> np.ndarray:
        """Read a column of results as 1 for yes, 0 for no, and NaN where it is not known."""
        found = self.findings(header)
        if is_graded(found.values):
            raise RefusedError(
                f"Outcome “{header}” holds grades. Say which of them make a case, as in "
                f'--column "{header}=outcome:none=no,mild=no,moderate=yes,severe=yes,proliferative=yes".'
            )
        return found.array(lambda each: each.shows("any_dr") if each else np.nan)


def make_table(sheet: Sheet, columns: Sequence[Column], today: date) -> Table:
    used = [column for column in columns if column.used]
    ids, names, phones = (_about(name, sheet, used) for name in ABOUT_THE_PERSON)
    eyes = next((sheet.columns[each.header].map(eye_named) for each in used if each.meaning.name == "eye"), None)
    given: dict[str, Coded[Cell]] = {}
    for name, cells in _inputs_of(used, eyes):
        given[name] = combine(_more_telling, given[name], cells) if name in given else cells
    _add_visits_as_exam_dates(given, used)
    _add_exams(given, used, eyes, ids)
    _add_questions(given, used, len(ids))
    _check_deaths(given, used, today)
    _add_deaths_in_names(given, names)
    inputs = cross_checked(given, len(ids), today)
    for column in (column for column in used if "onset_age" in column.inputs and "age" in inputs):
        listed = inputs.get("diabetes_years") or Coded.filled(BLANK, len(ids))
        years = combine(partial(_years_since, today), listed, column.inputs["onset_age"], inputs["age"])
        inputs = cross_checked({**inputs, "diabetes_years": years}, len(ids), today)
    dates = _dates_of(used, inputs)
    table = Table(ids, names, phones, ids, sheet.lines, inputs, today, sheet, columns, given, dates=dates)
    table = replace(table, ids=with_lost_zeros(table))
    return replace(table, people=tell_apart(table), source=sheet.title)


def first_rows(sheet: Sheet, columns: Sequence[Column], today: date, count: int) -> Table:
    """Make a table of a list's first rows alone, for a preview."""

    def cut(column: Column) -> Column:
        return replace(
            column,
            inputs={name: cells.head(count) for name, cells in column.inputs.items()},
            findings=column.findings and column.findings.head(count),
            days=column.days and column.days.head(count),
        )

    texts = {header: own.head(count) for header, own in sheet.columns.items()}
    return make_table(replace(sheet, columns=texts, lines=sheet.lines[:count]), list(map(cut, columns)), today)


def _inputs_of(columns: Sequence[Column], eyes: Coded[str] | None) -> Iterator[tuple[str, Coded[Cell]]]:
    for column in (column for column in columns if column.meaning.name not in GRADE_COLUMNS):
        for name, cells in column.inputs.items():
            if column.meaning.name in SIDELESS and eyes:
                yield name, where(eyes.array(PER_EYE[name].eye.__eq__, bool), cells, BLANK)
            elif CATALOGUE.takes(name):
                yield name, cells


def _more_telling(one: Cell, other: Cell) -> Cell:
    """Choose between two cells for one input: a yes, then one that may be a yes, then any value, then a remark.

    Two questions are both kept.
    """

    def weight(cell: Cell) -> int:
        if cell.entry:
            return {"yes": 5, "no": 2, "none": 2}.get(cell.entry.typed, 4)
        return 3 if cell.problem else bool(cell.remark)

    if weight(one) == weight(other) == 3 and other.problem not in one.problem:
        return Cell(problem=f"{one.problem} {other.problem}")
    return max(one, other, key=weight)


def _add_visits_as_exam_dates(given: dict[str, Coded[Cell]], columns: Sequence[Column]) -> None:
    """Date each row's exam by its visit, where the user has said so. A visit with no result was no eye exam."""
    results = [column for column in columns if column.meaning.name in GRADE_COLUMNS]
    for column in (column for column in columns if column.meaning.name == VISIT_AND_EXAM_DATE and results):
        graded = [each.findings.array(bool, bool) for each in results if each.findings]
        examined = np.any([*graded, *(has_problem(each.inputs[each.meaning.name]) for each in results)], axis=0)
        days = where(examined, column.inputs[VISIT_AND_EXAM_DATE], BLANK)
        own = given.get("last_exam_date")
        given["last_exam_date"] = combine(_more_telling, own, days) if own else days


def _add_exams(
    given: dict[str, Coded[Cell]], columns: Sequence[Column], eyes: Coded[str] | None, ids: list[str]
) -> None:
    """Add what the columns of results say, which may be more than a grade."""
    parts = [findings.said_by(column, eyes) for column in columns if column.findings]
    lasers = [column.inputs["laser"] for column in columns if "laser" in column.inputs]
    if not parts and not lasers:
        return
    blank = Coded.filled(BLANK, len(ids))
    said = combine(lambda _, *each: tuple(chain(*each)), blank, *parts)
    if eyes:
        said = _with_the_other_eye(said, ids, given.get("last_exam_date", blank))
    lasered = combine(lambda *cells: YES in cells, blank, *lasers)
    exams = combine(findings.exam_cells, said, lasered)
    names = {name for cells in exams.values for name, cell in cells.items() if any(cell)}
    for name in names | {column.meaning.name for column in columns if column.meaning.name in GRADE_COLUMNS}:
        cells = exams.map(partial(lambda name, each: each.get(name, BLANK), name))
        given[name] = combine(_more_telling, cells, given[name]) if name in given else cells
    if "last_exam_date" in given and any("last_exam_date" in cells for cells in exams.values):
        missed = exams.array(lambda cells: "last_exam_date" in cells, bool)
        given["last_exam_date"] = where(~missed, given["last_exam_date"], BLANK)


def _add_questions(given: dict[str, Coded[Cell]], columns: Sequence[Column], size: int) -> None:
    """Add notes' questions to known retinopathy, keeping a yes. A row with a referable finding needs no request."""

    def with_question(known: Cell, asked: Cell) -> Cell:
        if not (asked.problem and known.entry and known.entry.typed == "yes"):
            return _more_telling(known, asked)
        return known._replace(problem=_more_telling(Cell(problem=known.problem), asked).problem)

    notes = [column.inputs for column in columns if column.meaning.name == "notes"]
    questions = [inputs["known_retinopathy"] for inputs in notes if "known_retinopathy" in inputs]
    for asked in (column.inputs["referral"] for column in columns if "referral" in column.inputs):
        unanswered = asked
        for found in (column.findings for column in columns if column.findings):
            unanswered = where(~found.array(findings.is_referred, bool), unanswered, BLANK)
        questions.append(unanswered)
    for asked in questions:
        known = given.get("known_retinopathy") or Coded.filled(BLANK, size)
        given["known_retinopathy"] = combine(with_question, known, asked)


def _with_the_other_eye(
    said: Coded[tuple[findings.Said, ...]], ids: list[str], days: Coded[Cell]
) -> Coded[tuple[findings.Said, ...]]:
    """Where each eye has a row of its own, give every row of one patient and day the whole exam."""
    keys = [(patient_id or row, day) for row, (patient_id, day) in enumerate(zip(ids, days.take(), strict=True))]
    exams: dict[object, tuple[findings.Said, ...]] = {}
    for key, own in zip(keys, said.take(), strict=True):
        exams[key] = tuple(dict.fromkeys((*exams.get(key, ()), *own)))
    return Coded.of(exams[key] for key in keys)


def _check_deaths(given: dict[str, Coded[Cell]], columns: Sequence[Column], today: date) -> None:
    """Set aside a date of death that lies before the birth, or that another column denies."""

    def undenied(cell: Cell, died: date | None, flag: Cell) -> Cell:
        if died and cell == YES and flag.entry and flag.entry.typed == "no":
            return Cell(problem=f"The date of death is {died}, but the patient is marked as alive.")
        return cell

    def checked(cell: Cell, died: date | None, born: Cell) -> Cell:
        if not (died and born.entry and cell == YES):
            return cell
        problem = impossible_death(died, today, date.fromisoformat(born.entry.typed))
        return Cell(problem=problem) if problem else cell

    deaths = [column for column in columns if column.meaning.name == "deceased"]
    for days in (column.days for column in deaths if column.days and any(column.days.values)):
        if "birth_date" in given:
            given["deceased"] = combine(checked, given["deceased"], days, given["birth_date"])
        for other in deaths:
            given["deceased"] = combine(undenied, given["deceased"], days, other.inputs["deceased"])


def _add_deaths_in_names(given: dict[str, Coded[Cell]], names: list[str]) -> None:
    """Some clinics mark a death in the name: “Ann Madeup (DECEASED)”."""
    all_names = "\n".join(names).lower()
    if not any(mark in all_names for mark in ("deceased", "(", "[", "*", " - ")):
        return
    cells = Coded.of(map(death_in_name, names))
    if not any(map(any, cells.values)):
        return
    given["deceased"] = combine(_more_telling, given["deceased"], cells) if "deceased" in given else cells


def _years_since(today: date, listed: Cell, onset: Cell, age: Cell) -> Cell:
    """Work out a duration that the list does not give from the age at diagnosis."""
    if any(listed) or not (onset.entry and age.entry):
        return listed
    years = f"{float(age.entry.value) - float(onset.entry.value):g}"
    return read_cell("diabetes_years", years, lambda text: (text, ""), today)


def _dates_of(columns: Sequence[Column], inputs: Inputs) -> Dates:
    """Return the days on which values were measured. A value's own date outranks that of its row."""
    dates: dict[str, Coded[date | None]] = {}
    order = list(_DATED_BY)
    dating = [column for column in columns if column.meaning.name in _DATED_BY]
    for column in sorted(dating, key=lambda each: (each.meaning.name in DATE_OF, -order.index(each.meaning.name))):
        assert column.days
        for name in _DATED_BY[column.meaning.name] & inputs.keys():
            dates[name] = (
                combine(lambda own, other: own or other, column.days, dates[name]) if name in dates else column.days
            )
    return dates


def _about(name: str, sheet: Sheet, columns: Sequence[Column]) -> list[str]:
    """Join the columns that give an ID, a name or a phone number, such as the first and the last name."""
    headers = sorted((column.header for column in columns if column.meaning.name == name), key=_place_in_joining)
    parts = [_identifiers(sheet.columns[header]).take() for header in headers]
    if len(parts) < 2:
        return parts[0] if parts else [""] * len(sheet.lines)
    return [(", " if name == "phone" else " ").join(filter(None, row)) for row in zip(*parts, strict=True)]


def _place_in_joining(header: str) -> int:
    """Put a given name before a family name, as a letter does, and first the number that can take a text message."""
    words = " ".join(split_words(header))
    return bool(_FAMILY_NAME.search(words)) - bool(_GIVEN_NAME.search(words) or _MOBILE.search(words))


def _identifiers(texts: Coded[str]) -> Coded[str]:
    """Tidy a column of IDs, names or phone numbers. One look at all its text shows that most need nothing."""
    all_text = "|" + "|".join(texts.values)
    is_untidy = any(mark in all_text for mark in ("  ", "|'", '|="')) or not _NOBODY.isdisjoint(texts.values)
    is_plain = not is_untidy and all_text.isprintable() and unicodedata.is_normalized("NFC", all_text)
    return texts if is_plain else texts.map(_identifier)


def _identifier(text: str) -> str:
    """Drop what the eye cannot see, which would make two patients of one. Na, Nan and Null are names."""
    if _PLAIN.fullmatch(text):
        return "" if text in _NOBODY else text
    if not (text.isascii() and text.isprintable()):
        text = "".join(c for c in unicodedata.normalize("NFC", text) if c.isprintable() or c.isspace() or c in _JOINERS)
    plain = " ".join(text.split())
    # A spreadsheet puts an apostrophe before a number that it keeps as text. In “'t Hooft” it is part of the name.
    if plain.startswith('="') or (plain.startswith("'") and _NUMBER_AS_TEXT.match(plain)):
        plain = tidy(plain)
    # The cell's own string where it will do, so that a long list does not hold its names twice.
    return "" if plain in _NOBODY else text if plain == text else plain
