"""Tables with one row for each result, laid out again with a column for each test."""

import re
from typing import NamedTuple

import numpy as np

from retinatriage.exchange.lists.coded import Coded, combine, where
from retinatriage.exchange.lists.headers import (
    GRADE_COLUMNS,
    LAB_VALUES,
    ROW_DATES,
    TARGETS,
    header_words,
    names_the_eye,
    recognise,
    units_in_lists,
)
from retinatriage.exchange.lists.layout import EXAM_DATE, RESULT_WORDS, WORD, Texts, unused_header
from retinatriage.exchange.messages.code_lists import input_for
from retinatriage.exchange.messages.statements import TEST_STANDARDS, Code, standard_of_code

MOST_TESTS = 2_000
MOST_SPREAD_CELLS = 50_000_000
COMMONEST = 20
"""So many of a column's cells show whether it may name tests."""
MOST_CANDIDATES = 5

_OPENS_WITH_A_NUMBER = re.compile(r"[<>≤≥= ]*[0-9]+(?![0-9]*[-:]|[0-9]*[/.][0-9]+[/.])")
_NO_RESULTS = {"ref", "reference", "range", "low", "high", "normal", "id", "code", "phone", "zip", "postcode", "room"}


class Spread(NamedTuple):
    """What one column of results becomes."""

    made: list[str]
    """The headers of the tests' own columns."""
    used_up: list[str]
    """Those of the columns that they were made from."""


def spread_results(columns: Texts) -> tuple[Texts, list[str], dict[str, Spread]]:
    """Give each test a column, if the table has one row for each result. Also return the headers that this uses up.

    Where no header says which column holds the results, each that may is spread. Those come last, by their header.
    """
    words = {header: header_words(header) for header in columns if not recognise(header)}
    named = [h for h, each in words.items() if any(own <= RESULT_WORDS for own in each) and WORD.search(h)]
    numeric = [header for header in columns if header not in named and _may_hold_results(header, columns[header])]
    if not (named or numeric):
        return columns, [], {}
    shares = {header: _share_of_tests(columns[header], None if named else COMMONEST) for header in words}
    tests = [header for header in sorted(shares, key=shares.__getitem__, reverse=True) if shares[header]]
    if not tests:
        return columns, [], {}
    units = next((header for header, each in words.items() if any(own - RESULT_WORDS == {"unit"} for own in each)), "")
    spread = dict(columns)
    if results := [header for header in named if not shares[header] and any(columns[header].values)]:
        results.sort(key=lambda header: -columns[header].array(lambda text: text[:1].isdigit(), bool).sum())
        used_up = _add_tests(spread, tests, results, units).used_up
        return spread, used_up, {}
    candidates = [header for header in numeric if header not in tests][:MOST_CANDIDATES]
    return spread, [], {header: _add_tests(spread, tests, [header], units) for header in candidates}


def _add_tests(columns: Texts, tests: list[str], results: list[str], units: str) -> Spread:
    """Add a column for each test, from the columns of the tests' names, of their results and of any units."""
    before = len(columns)
    values = combine(lambda *texts: next(filter(None, texts), ""), *(columns[header] for header in results))
    dates = next((header for header in columns if (each := recognise(header)) and each.name in ROW_DATES), "")
    names = combine(_clearest, *(columns[header].map(_test_name) for header in tests))
    is_exam = np.zeros(len(values.codes), bool)
    in_mmol_mol = columns[units].array(lambda unit: unit.lower() == "mmol/mol", bool) if units else False
    known_first = sorted(set(names.values) - {""}, key=lambda name: (recognise(name) is None, name))
    for name in known_first[: max(MOST_SPREAD_CELLS // len(is_exam), 50)]:
        rows, meaning = names.array(name.__eq__, bool), recognise(name)
        own = values
        if units and meaning and units_in_lists(meaning.name):
            own = combine(_with_unit, values, columns[units])
        elif units and not meaning and (rows & in_mmol_mol).any():
            # Whatever the test is called, that unit shows it to be worth a question.
            own = values.map(lambda value: _with_unit(value, "mmol/mol"))
        columns[unused_header(name, columns)] = where(rows, own, "")
        if meaning and meaning.name in (*GRADE_COLUMNS, "last_exam_date"):
            is_exam |= rows
    if dates and is_exam.any():
        columns[unused_header(EXAM_DATE, columns)] = where(is_exam, columns[dates], "")
    return Spread(list(columns)[before:], [*tests, *results, *filter(None, [units])])


def _may_hold_results(header: str, texts: Coded[str]) -> bool:
    """Tell whether a column that is no input holds numbers. A bare “Finding” need not be of the eyes."""
    meaning = recognise(header)
    is_free = not meaning or (meaning.name in GRADE_COLUMNS and not names_the_eye(header))
    if not is_free or set().union(*header_words(header)) & _NO_RESULTS:
        return False
    sample = [text for text in texts.take(slice(None, None, len(texts.codes) // 100 + 1)) if text]
    return 3 * sum(bool(_OPENS_WITH_A_NUMBER.match(text)) for text in sample) > len(sample)


def _with_unit(value: str, unit: str) -> str:
    return f"{value} {unit}".strip() if value[-1:].isdigit() else value


def _test_name(text: str) -> str:
    """Name a test that is given by its LOINC, SNOMED CT or Read code."""
    standard = standard_of_code("", text, TEST_STANDARDS)
    name = input_for(Code("", text, standard=standard)) if standard else ""
    return TARGETS.get(name, " ".join(text.split()))


def _clearest(*names: str) -> str:
    """Of a test's code and its names, take one that is understood, or else one in words."""
    return max(names, key=lambda name: (recognise(name) is not None, bool(WORD.search(name))))


def _share_of_tests(texts: Coded[str], most: int | None) -> int:
    """Count the rows whose cell names a measurement or an exam, among those with the `most` commonest cells."""
    if len(texts.values) > MOST_TESTS:
        return 0
    counts, tests = texts.counts(), (*LAB_VALUES, "last_exam_date", *GRADE_COLUMNS[:1])
    meanings = {place: recognise(_test_name(texts.values[place])) for place in np.argsort(-counts)[:most].tolist()}
    return sum(int(counts[place]) for place, meaning in meanings.items() if meaning and meaning.name in tests)
