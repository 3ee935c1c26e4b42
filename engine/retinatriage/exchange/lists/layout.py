"""Where the table is in a grid of cells: its headers and footers, and cells that hold several things."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from retinatriage.exchange.lists.coded import Coded, combine, where
from retinatriage.exchange.lists.deaths import says_dead
from retinatriage.exchange.lists.findings import is_surely_a_grade
from retinatriage.exchange.lists.headers import (
    ABOUT_THE_PERSON,
    DATE_OF,
    GRADE_COLUMNS,
    LAB_VALUES,
    ROW_DATES,
    SIDELESS,
    UNIT_OF,
    header_words,
    recognise,
    unit_called,
    units_in_lists,
)
from retinatriage.exchange.lists.notes import absences, noteworthy
from retinatriage.inputs.grades import read_finding
from retinatriage.inputs.mentions import affirmed, names_insulin
from retinatriage.inputs.vocabulary import answer_words

Texts = dict[str, Coded[str]]

HEADER_WITHIN = 50
"""How many rows of titles may stand above the headers."""
EXAM_DATE, EXAM_RESULT = "Eye exam date", "Eye exam result"

_TOTAL = re.compile(
    r"\s*(?:(?:(?:grand |sub-?)?total(?:s|es)?|average|(?:patient|record|row) count)"
    r"(?::.*|\s[0-9].*| (?:patients|rows|records|number|count|for|of)\b.*|\s*)|\(?[0-9,]+ (?:patients|rows|records)\b.*"
    r"|page [0-9]+(?: of [0-9]+)?|end of report\W*|(?:report )?(?:generated|printed|exported|run)"
    r"(?: on| by|:| [0-9]).*)$",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(?:mean|median|avg|sum|count|n|sd|std ?dev|min(?:imum)?|max(?:imum)?|overall|all patients|summe|gesamt|anzahl"
    r"|mittelwert|durchschnitt|moyenne|somme|m[eé]dia|promedio|suma|soma)\.?(?: ?[:=(].*| [0-9].*)?",
    re.IGNORECASE,
)
WORD = re.compile(r"[^\W\d_]{2}")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|[0-9]{1,2}[- ][A-Za-z]{3}[- ][0-9]{2,4}"
    rf"|\b(?:[0-9]{{1,2}} )?{_MONTH}(?: [0-9]{{1,2}})?,? [0-9]{{4}}"
)
_VALUE_AND_DATE = re.compile(rf"(.+?)\s*(?:\(|\bon\b|@)\s*({_DATE.pattern})\)?")
_WITHDRAWN = re.compile(r"(?i)(?:entered.in.)?error|erroneous|deleted|retracted|void(?:ed)?|invalid|cancell?ed")
_ENDED = re.compile(r"(?i)stop|discontinu|declin|refus|consider|previous|ceased")
_BOTH_EYES = re.compile(r"(?:OD|RE|R|right)\b:? ?(.+?)[\s,;]+(?:OS|LE|L|left)\b:? ?(.+)", re.IGNORECASE)
RESULT_WORDS = {"result", "test", "lab", "numeric", "observation", "obs", "ord", "number", "analyte"}
RESULT_WORDS |= {"attribute", "component", "answer", "response"}


class Headers(NamedTuple):
    names: list[str]
    rows: list[list[str]]
    """The rows that they were made from, which a long report repeats on each page."""
    end: int
    """The place of the first row below them."""


def header_row(rows: Sequence[Sequence[str]]) -> tuple[tuple[int, int], int]:
    """Find the row that names the most inputs, or else the first full one. Return those two counts, and its place."""
    filled = [[text for cell in row if (text := cell.strip())] for row in rows] or [[]]
    widest = max(map(len, filled))
    merits: list[tuple[int, int]] = []
    for row in filled:
        is_title = len(row) == 1 and widest > 1
        is_data = 3 * sum(text[0].isdigit() for text in row) > len(row) and any(named for named, _ in merits)
        merits.append((0 if is_title or is_data else sum(recognise(text) is not None for text in row), len(row)))
    if max(merits)[0]:
        place = merits.index(max(merits))
    else:
        # A patient's row may be fuller than the headers, some of which are blank, but it never comes before them.
        place = next(place for place, (_, count) in enumerate(merits) if 2 * count >= widest)
    return merits[place], place


def find_headers(rows: Sequence[list[str]], place: int) -> Headers:
    """Join the row of headers to a row of groups above it, and to rows of subheadings or units below it."""
    headers = Headers(rows[place], [rows[place]], place + 1)
    if place and sum(map(bool, rows[place - 1])) and (names := _joined(rows[place - 1], headers.names, above=True)):
        headers = Headers(names, [rows[place - 1], *headers.rows], headers.end)
    for below in rows[place + 1 : place + 3]:
        if not _may_be_headers(headers.names, below):
            break
        if not (names := _with_units(headers.names, below) or _joined(headers.names, below, above=False)):
            break
        headers = Headers(names, [*headers.rows, below], headers.end + 1)
    return headers


def is_total(row: Sequence[str]) -> bool:
    """Tell whether a row, wherever it stands, is a total or a line that a report prints on each page."""
    return bool(_TOTAL.match(row[0] or next(filter(None, row), "")))


def is_heading(headers: Headers, row: Sequence[str]) -> bool:
    """Tell whether a row is a line of words above a group of patients, such as “Clinic: North”."""
    if len(headers.names) < 2 or not row[0] or any(row[1:]):
        return False
    text, meaning = row[0].strip(), recognise(headers.names[0])
    in_words = " " in text and not re.search("[0-9]", text) and (not meaning or meaning.name == "patient_id")
    return ":" in text or in_words or says_dead(text)


def changes_plans(heading: str) -> bool:
    """Tell whether a heading says of the patients below it what a column should."""
    label = heading.rpartition(":")[2]
    return says_dead(label) or "deceased" in answer_words(label) or is_surely_a_grade(label)


def count_footers(headers: Sequence[str], last_rows: Sequence[Sequence[str]]) -> int:
    """Count the rows at the end that are figures or remarks about the list, and no patients."""
    meanings = [meaning.name if (meaning := recognise(header)) else "" for header in headers]
    for count, row in enumerate(reversed(last_rows)):
        filled = [(text, meaning) for text, meaning in zip(row, meanings, strict=True) if text]
        (label, under), *others = filled
        if not any(header for header, text in zip(headers, row, strict=True) if text):
            is_footer = not others
        elif others:
            only_figures = not any(WORD.search(text) or meaning in ABOUT_THE_PERSON for text, meaning in others)
            # Max and Min are names too.
            is_name = under == "name" and len(label) == 3
            is_footer = bool(_SUMMARY.fullmatch(label)) and only_figures and not is_name
        else:
            is_prose = len(label.split()) > 2 and (under != "name" or re.search(r"[0-9:*=]", label))
            is_footer = len(headers) > 1 and bool(is_prose or _SUMMARY.fullmatch(label))
        if not is_footer:
            return count
    return 0


def distinct(headers: Iterable[str]) -> Iterator[str]:
    """Give a repeated header “ #2”, and name a blank one by its place."""
    seen: Counter[str] = Counter()
    for place, given in enumerate(headers, 1):
        header = " ".join(given.split()) or f"Column {place}"
        seen[header] += 1
        while seen[header] > 1:
            header = f"{header} #{seen[header]}"
            seen[header] += 1
        yield header


def stacked(tables: Sequence[Texts], sizes: Sequence[int]) -> Texts:
    """Put several tables below one another. A column that one lacks is blank in its rows."""
    columns = {}
    for header in dict.fromkeys(header for table in tables for header in table):
        parts = [table.get(header) or Coded.filled("", size) for table, size in zip(tables, sizes, strict=True)]
        values = Coded.of(value for part in parts for value in part.values)
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [values.codes[start:][part.codes] for part, start in zip(parts, starts, strict=False)]
        columns[header] = Coded(np.concatenate(codes), values.values)
    return columns


def with_dates_apart(columns: Texts) -> Texts:
    """Give a column of its own to dates that share a cell with their value, as in “8.4 (2026-11-03)”."""
    found = dict(columns)
    for header, texts in columns.items():
        meaning = recognise(header)
        if meaning and meaning.name in (*LAB_VALUES, *GRADE_COLUMNS):
            matches = texts.map(lambda text: _VALUE_AND_DATE.fullmatch(text[:200]))
            if any(matches.values):
                found[header] = combine(lambda text, match: match[1] if match else text, texts, matches)
                dates = EXAM_DATE if meaning.name in GRADE_COLUMNS else f"{meaning.name} date"
                found[unused_header(dates, found)] = matches.map(lambda match: match[2] if match else "")
    return found


def with_exam_results_apart(columns: Texts) -> Texts:
    """Part an exam's date from its result, where one cell holds both, as in “2026-11-03 - PDR”."""

    def halves(text: str) -> tuple[str, str] | None:
        if len(text) > 200 or not WORD.search(text) or not (day := _DATE.search(text)):
            return None
        rest = f"{text[: day.start()]} {text[day.end() :]}".strip(" -–:,;()")
        return (day[0], rest) if read_finding(rest) or noteworthy([rest]) or absences([rest]) else None

    found = dict(columns)
    for header, texts in columns.items():
        if not (meaning := recognise(header)) or meaning.name not in ("last_exam_date", *GRADE_COLUMNS):
            continue
        both = texts.map(halves)
        if any(both.values):
            own, other, name = (1, 0, EXAM_DATE) if meaning.name in GRADE_COLUMNS else (0, 1, EXAM_RESULT)
            found[header] = combine(partial(_half, own), both, texts)
            found[unused_header(name, found)] = both.map(partial(_half, other))
    return found


def _half(place: int, halves: tuple[str, str] | None, otherwise: str = "") -> str:
    return halves[place] if halves else otherwise


def without_withdrawn_results(columns: Texts) -> Texts:
    """Blank the measurements of each row whose result status is “Entered in error” or the like."""
    found = dict(columns)
    for status, texts in columns.items():
        words = header_words(status)[0]
        if "status" not in words or not words - {"status"} <= RESULT_WORDS | {"sample"}:
            continue
        withdrawn = texts.array(lambda text: bool(_WITHDRAWN.fullmatch(text)), bool)
        if words == {"status"}:
            # A bare status may be that of an appointment.
            withdrawn &= texts.array(lambda text: "error" in text.lower(), bool)
        for header in columns if withdrawn.any() else ():
            if (meaning := recognise(header)) and meaning.name in LAB_VALUES:
                found[header] = where(~withdrawn, found[header], "")
    return found


def with_insulin(columns: Texts) -> Texts:
    """Add a column for insulin where only a list of medicines names it. What that list lacks stays unknown."""
    if any((meaning := recognise(header)) and meaning.name == "insulin" for header in columns):
        return columns
    medicines = [texts for header, texts in columns.items() if any(map(_lists_medicines, header_words(header)))]
    takes = [texts.map(lambda text: names_insulin(affirmed(text)) and not _ENDED.search(text)) for texts in medicines]
    if not any(any(each.values) for each in takes):
        return columns
    return columns | {"Insulin": combine(lambda *named: "yes" if any(named) else "", *takes)}


def _lists_medicines(words: set[str]) -> bool:
    return "treatment" in words and words <= {"treatment", "diabetes", "type", "active", "list"}


def with_eyes_apart(columns: Texts) -> Texts:
    """Give each eye a column, where one cell holds both acuities, as in “OD 20/200 OS 20/20”."""
    found = dict(columns)
    for header, texts in columns.items():
        if (meaning := recognise(header)) and meaning.name in SIDELESS:
            matches = texts.map(lambda text: _BOTH_EYES.fullmatch(text[:200]))
            if any(matches.values):
                found[header] = combine(lambda text, match: "" if match else text, texts, matches)
                found[unused_header(f"Right {header}", found)] = matches.map(lambda match: match[1] if match else "")
                found[unused_header(f"Left {header}", found)] = matches.map(lambda match: match[2] if match else "")
    return found


def with_patients_repeated(columns: Texts) -> Texts:
    """Repeat a patient's ID and name in their later visits, which a report leaves blank."""
    names = {header: meaning.name for header in columns if (meaning := recognise(header))}
    personal = [header for header, name in names.items() if name in ("patient_id", "name", "birth_date")]
    dates = [header for header, name in names.items() if name in (*ROW_DATES, *DATE_OF)]
    if len(personal) < 2 or not dates:
        return columns
    is_named = np.any([columns[header].array(bool, bool) for header in personal], axis=0)
    if is_named.all() or not is_named[0]:
        return columns
    is_dated = np.any([columns[header].array(bool, bool) for header in dates], axis=0)
    rows = np.arange(len(is_named))
    above = np.maximum.accumulate(np.where(is_named | ~is_dated, rows, 0))
    return columns | {header: Coded(columns[header].codes[above], columns[header].values) for header in personal}


def with_exam_date(columns: Texts) -> Texts:
    """In a table of exam results and no lab values, a row's date is that of its exam."""
    names = {header: meaning.name for header in columns if (meaning := recognise(header))}
    dates = [header for header, name in names.items() if name in ROW_DATES]
    only_exams = set(names.values()).isdisjoint((*LAB_VALUES, "last_exam_date"))
    if dates and only_exams and not set(names.values()).isdisjoint(GRADE_COLUMNS):
        return columns | {EXAM_DATE: columns[dates[0]]}
    return columns


def unused_header(header: str, columns: Mapping[str, object]) -> str:
    return list(distinct([*columns, header]))[-1]


def _may_be_headers(headers: Sequence[str], row: Sequence[str]) -> bool:
    """A row with a number, an ID or a name in it is a patient's."""
    for header, cell in zip(headers, row, strict=False):
        text = cell.strip(" ()[]-")
        if text[:1].isdigit() and "=" not in text:
            return False
        is_personal = (meaning := recognise(header)) and meaning.name in ABOUT_THE_PERSON
        if is_personal and text and cell != header and not recognise(text) and not recognise(f"{text} {header}"):
            return False
    return True


def _with_units(headers: Sequence[str], below: Sequence[str]) -> list[str] | None:
    """Join the headers to the row below them, if that is a row of units or legends."""
    joined, found = list(headers), False
    for place, (header, cell) in enumerate(zip(headers, below, strict=False)):
        unit, meaning = cell.strip(" ()[]-"), recognise(header)
        if not unit or not meaning or cell == header:
            continue
        stated = unit_called(meaning.name, unit)
        found = found or bool(stated)
        if (units_in_lists(meaning.name) or "=" in unit) and not (stated and stated == unit_called(*meaning)):
            joined[place] = f"{header} ({unit})"
    both = _joined(headers, below, above=False)
    return joined if found and not both else None


def _joined(groups: Sequence[str], subheadings: Sequence[str], above: bool) -> list[str] | None:
    """Join two rows of headers, if together they name more than the one that was found. A group spans to its right."""
    names, group = [], ""
    width = max(len(groups), len(subheadings))
    for own, subheading in zip(_padded(groups, width), _padded(subheadings, width), strict=True):
        group = own or (group if subheading else "")
        names.append(_header_of(group, subheading.strip(" -")))
    joined, alone = _meanings(names), _meanings(subheadings if above else groups)
    is_title = above and not any(groups[1:])
    is_clearer = above and not is_title and joined != alone and len(joined) == len(alone)
    return names if len(joined) > len(alone) or is_clearer else None


def _header_of(group: str, subheading: str) -> str:
    if not group or not subheading or group == subheading:
        return group or subheading
    together = f"{group} {subheading}"
    alone = recognise(subheading)
    # Under “Foot exam”, a date is not that of the row.
    stands_alone = alone and alone.name not in (*ROW_DATES, *UNIT_OF)
    return subheading if stands_alone and not recognise(together) else together


def _padded(row: Sequence[str], width: int) -> list[str]:
    return [cell.strip() for cell in row] + [""] * (width - len(row))


def _meanings(headers: Iterable[str]) -> set[object]:
    """Return the different things that headers name. The two eyes' are different."""
    found = ((recognise(header), header_words(header)[0] & {"right", "left"}) for header in headers)
    return {(meaning.name, frozenset(sides)) for meaning, sides in found if meaning}
