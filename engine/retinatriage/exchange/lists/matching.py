"""Which column gives which input: by the user's word, or else by its header, checked against its cells."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from math import isclose

from retinatriage.exchange.lists import findings, unread, values
from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import Column, RawColumn, Units, alone_gives, gives
from retinatriage.exchange.lists.deaths import names_a_relative
from retinatriage.exchange.lists.headers import (
    ABOUT_THE_PERSON,
    DATE_OF,
    EYE_FINDINGS,
    GRADE_COLUMNS,
    IGNORE,
    LAB_VALUES,
    OUTCOME,
    ROW_DATES,
    SIDELESS,
    TARGETS,
    TEST_RESULT,
    UNIT_OF,
    VISIT_AND_EXAM_DATE,
    Match,
    Meaning,
    eye_of_header,
    header_words,
    match_header,
    names_the_eye,
    preference,
    says_last,
    unit_called,
    words_of,
)
from retinatriage.exchange.lists.newest import with_the_newest
from retinatriage.exchange.lists.notes import read_notes
from retinatriage.exchange.lists.own_columns import read_own
from retinatriage.exchange.lists.sheets import WORKSHEET, Sheet
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, PRESSURES, units_of
from retinatriage.inputs.cells import Cell, code, yes_or_no
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.grades import eye_named
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.inputs.numbers import is_bare
from retinatriage.inputs.vision import EYES, PER_EYE

MOST_TYPES = 20

_TYPE_OF_DIABETES = re.compile(r"(?i)type [12] diabetes(?: mellitus)?|diabetes(?: mellitus)? type [12]|t[12]dm")
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")
_FOR_A_PLAN = {"last_exam_date", "acuity_date", "attendance", "notes", "eye", *EYE_FINDINGS}
_OF_QUALITY = {"quality", "gradable", "gradeable", "gradability", "ungradable", "ungradeable", "unassessable"}
_SLOT_MINUTES = {str(minutes) for minutes in range(10, 125, 5)}
_ROUND_YEARS = (10, 20)
_OF_APPOINTMENTS = {"appointment", "slot", "booked", "booking", "scheduled"}
_TIMES_OF_DAY = ({"time"}, {"start", "time"}, {"end", "time"}, {"visit", "time"})
_OF_ANY_VISIT = {"date", "visit", "result", "performed", "done"}
_UNREAD = Meaning(IGNORE)


def read_columns(
    sheet: Sheet,
    told: Mapping[str, Meaning],
    units: Units | None,
    needed: Collection[str] | None,
    today: date,
    for_a_plan: bool = True,
) -> list[Column]:
    """Read each column, or say what has to be asked first. Only a list `for_a_plan` has its unread columns judged."""
    matches = {header: match for header in sheet.columns if (match := match_header(header))}
    raws = {
        header: RawColumn(header, told.get(header, _UNREAD), texts, header in told, today)
        for header, texts in sheet.columns.items()
    }
    settled = {*told, *sheet.unread_parts(told)}
    taken = {name for meaning in told.values() for name in alone_gives(meaning.name)}
    for header, match in matches.items():
        raw = raws[header]
        if header in told:
            raws[header] = replace(raw, language=match.language)
        elif header not in settled:
            raws[header] = replace(raw, meaning=_by_cells(raw, match), language=match.language)
            # The user's choice of one column says nothing against another on a different worksheet or row.
            rivals = [raws[other] for other in told if alone_gives(told[other].name) & {*gives(match.meaning.name)}]
            if not taken.isdisjoint(gives(raws[header].meaning.name)) and any(_overlap(raw, r) for r in rivals):
                raws[header] = raw
                settled.add(header)
    settled |= _choose_id(raws)
    _by_neighbours(raws, sheet, sheet.unread_parts(told), for_a_plan)

    stated_units = (raw.meaning for raw in raws.values() if raw.meaning.unit)
    some_in_si = any(unit_called(name, unit) in units_of(name)[1:2] for name, unit in stated_units)
    orders = [values.open_orders(raw) for raw in raws.values() if values.is_dated(raw.meaning.name)]
    proven = {order for each in orders if len(each) == 1 for order in each}
    columns = [_borne_out(raw, _read(raw, units, some_in_si, proven), matches.get(raw.header)) for raw in raws.values()]
    columns = [_with_doubted_minutes(raws[column.header], column, raws) for column in columns]
    if for_a_plan:
        columns = list(_with_doubted_exam_dates(columns, matches, told))
    ignored = [raws[each.header] for each in columns if each.meaning.name == IGNORE and each.header not in settled]

    wanted = {"patient_id", OUTCOME, *(CATALOGUE if needed is None else needed), *(_FOR_A_PLAN if for_a_plan else ())}
    wanted |= {source for name, source in FOLLOWS_FROM.items() if name in wanted}
    if for_a_plan:
        wanted |= set(ROW_DATES) if _repeated_ids(raws.values()) else set()
        wanted |= {name for name, value in DATE_OF.items() if not wanted.isdisjoint(gives(value))}
    columns = [
        replace(column, blocks=bool(column.doubt) and not wanted.isdisjoint(gives(column.meaning.name)))
        for column in _without_rivals(with_the_newest(columns))
    ]
    questions = (
        {question.header: question for question in unread.doubts(ignored, columns, _repeated_ids(raws.values()))}
        if for_a_plan
        else {}
    )
    for header in sheet.hidden if for_a_plan else ():
        if header not in told:
            doubt = "that worksheet lists patients, and may hold their results. To have it read, unhide it and save."
            questions[header] = Column(header, Meaning("notes"), {}, doubt, blocks=True)
    if Meaning(TEST_RESULT) not in told.values():
        for header in sheet.unsure_results.keys() - told:
            doubt = f"“{sheet.unsure_results[header].used_up[0]}” names a test in each row. Are these its results?"
            questions[header] = Column(header, Meaning(TEST_RESULT), {}, doubt, (Meaning(TEST_RESULT),), blocks=True)
    statuses = [raws[each.header] for each in columns if each.meaning.name == "status" and each.header not in told]
    for question in unread.missed_exams(statuses, columns) if for_a_plan else ():
        questions[question.header] = question
    return [questions.get(column.header, column) for column in columns]


def _by_cells(raw: RawColumn, match: Match) -> Meaning:
    """Choose between the meanings that a header allows: “Eye exam” may hold dates or results."""
    name, unit = match.meaning
    grade = f"{eye}_grade" if (eye := eye_of_header(raw.header)) else "last_exam_grade"
    if _date_of(name) and not match.exact and raw.mostly(lambda text: values.is_written_date(text, raw.today)):
        return Meaning(_date_of(name))
    if name in ("last_exam_date", "attendance", "eye") and raw.mostly(findings.is_graded_text):
        return Meaning(grade, unit) if not raw.mostly(eye_named) else match.meaning
    is_undated = name == "last_exam_date" and not any(values.is_written_date(text, raw.today) for text in raw.counts)
    if is_undated and any(map(findings.is_surely_a_grade, raw.counts)):
        return Meaning(grade, unit)
    if name == "known_retinopathy":
        is_scale = any(each.isdigit() and each not in "01" for each in raw.codes) and {*raw.codes} - {"1", "2"}
        worded = any(map(findings.is_graded_text, raw.counts)) or re.search(r"(?i)mild|prolif", unit)
        return Meaning(grade, unit) if worded or (is_scale and not unit) else match.meaning
    if name in GRADE_COLUMNS:
        if raw.mostly(lambda text: re.fullmatch(r"m[012][sa]?", code(text))):
            return Meaning("known_oedema")
        if name != "last_exam_grade" and raw.mostly(lambda text: re.match(r"(?:6|20)/[0-9]", text)):
            return Meaning(name.replace("grade", "acuity"))
    if name == "eye" and not raw.mostly(eye_named):
        return _UNREAD
    if name == "patient_id" and not match.exact:
        counts_up = {"1", "2"} <= {*raw.codes} and len(raw.codes) == raw.counts.total()
        return match.meaning if counts_up or raw.mostly(lambda text: re.search(r"[0-9].|.[0-9]", text)) else _UNREAD
    return match.meaning


def _choose_id(raws: dict[str, RawColumn]) -> set[str]:
    """Keep the likeliest column of IDs, and any that fills its gaps on another worksheet. Return the others."""
    ids = [raw for raw in raws.values() if raw.meaning.name == "patient_id"]
    if not ids:
        named = (raw for raw in raws.values() if raw.header.lower() == "patient" and raw.meaning.name == "name")
        ids = [replace(raw, meaning=Meaning("patient_id")) for raw in named if not raw.told]
    sheets = raws[WORKSHEET].texts if WORKSHEET in raws else None

    def worksheets(raw: RawColumn) -> set[int]:
        return set(sheets.codes[raw.texts.array(bool, bool)].tolist()) if sheets else {0}

    covered: set[int] = set()
    others = set()
    for raw in sorted(ids, key=lambda raw: (not raw.told, -len(worksheets(raw)), preference(raw.header))):
        if covered.isdisjoint(worksheets(raw)):
            covered |= worksheets(raw)
            raws[raw.header] = raw
        else:
            raws[raw.header] = replace(raw, meaning=_UNREAD)
            others.add(raw.header)
    return others


def _by_neighbours(raws: dict[str, RawColumn], sheet: Sheet, parts: Collection[str], for_a_plan: bool) -> None:
    """Settle the meanings that depend on other columns, and put each unit after its number."""

    def mean(raw: RawColumn, name: str) -> None:
        raws[raw.header] = replace(raw, meaning=Meaning(name, raw.meaning.unit))

    names = [raw.meaning.name for raw in raws.values()]
    has_a_row_a_result = bool(sheet.used_up) or TEST_RESULT in names
    several_dates = sum(name in ROW_DATES for name in names) > 1
    value = ""
    for raw in list(raws.values()):
        name, words = raw.meaning.name, header_words(raw.header)
        if raw.told or raw.header in parts:
            pass
        elif {"unit"} in words and f"{value}_unit" in UNIT_OF and raw.mostly(lambda text: _is_unit(value, text)):  # noqa: B023
            mean(raw, f"{value}_unit")
        elif {"date"} in words and several_dates and (value in GRADE_COLUMNS or _date_of(value)):
            mean(raw, _date_of(value) or "last_exam_date")
        elif name == IGNORE and for_a_plan and _names_image_quality(words) and not {*names}.isdisjoint(EYE_FINDINGS):
            mean(raw, "image_quality")
        elif name == IGNORE and not {*names}.isdisjoint(GRADE_COLUMNS) and {*raw.codes} == {"p0", "p1"}:
            mean(raw, "laser")
        elif name == IGNORE and "diabetes_type" not in names and _names_types(raw):
            mean(raw, "diabetes_type")
            names.append("diabetes_type")
        elif name == "visit_date" and has_a_row_a_result:
            mean(raw, "result_date")
        elif (name in SIDELESS and not ("eye" in names and for_a_plan)) or (name == "eye" and not for_a_plan):
            mean(raw, IGNORE)
        elif name == "appointment_date" and not names_the_eye(raw.header) and _repeated_ids(raws.values()):
            # With a row for each visit, it may be that visit's date.
            mean(raw, IGNORE)
        elif name in GRADE_COLUMNS[1:] and "r" in words_of(raw.header) and "left_grade" not in names:
            # With no left eye beside it, the R stands for retinopathy.
            mean(raw, "last_exam_grade")
        if raws[raw.header].meaning.name not in (*UNIT_OF, *DATE_OF):
            value = name
    for unit in [raw for raw in raws.values() if raw.meaning.name in UNIT_OF]:
        for raw in [raw for raw in raws.values() if raw.meaning.name == UNIT_OF[unit.meaning.name]]:
            raws[raw.header] = replace(raw, texts=values.with_units(raw.texts, unit.texts))


def _names_image_quality(by_language: Iterable[set[str]]) -> bool:
    of_what = {"photo", "eye", "exam", "dme", "retinopathy", *EYES}
    return any(words & _OF_QUALITY and words - _OF_QUALITY <= of_what for words in by_language)


def _names_types(raw: RawColumn) -> bool:
    """Tell whether every cell is a diagnosis such as “Type 1 diabetes mellitus”, and the patient's own."""
    if len(raw.texts.values) > MOST_TYPES or names_a_relative(words_of(raw.header)):
        return False
    return bool(raw.counts) and all(map(_TYPE_OF_DIABETES.fullmatch, raw.counts))


def _repeated_ids(raws: Iterable[RawColumn]) -> Coded[str] | None:
    """Return the column of IDs, if some patient has several rows."""
    ids = (raw.texts for raw in raws if raw.meaning.name == "patient_id")
    return next((texts for texts in ids if len(texts.values) < len(texts.codes)), None)


def _is_unit(name: str, text: str) -> bool:
    return unit_called(name, text) is not None


def _date_of(name: str) -> str:
    """Name the meaning of a column that holds this input's dates, if there is one."""
    if name in PER_EYE or name in SIDELESS:
        return "acuity_date"
    dated = "blood_pressure" if name in PRESSURES else name
    return f"{dated}_date" if dated in LAB_VALUES else ""


def _read(raw: RawColumn, units: Units | None, some_in_si: bool, orders: Collection[str]) -> Column:
    name = raw.meaning.name
    spec = CATALOGUE.get(gives(name)[0])
    ids = raw.texts.values if name == "patient_id" else ()
    if rounded := next((text for text in ids if "+" in text and _ROUNDED.fullmatch(text)), None):
        return raw.ask(f"a spreadsheet has rounded IDs such as {rounded}. Export them again, as text.", ())
    if name in (IGNORE, *ABOUT_THE_PERSON, *UNIT_OF, "eye", TEST_RESULT):
        return Column(raw.header, Meaning(name))
    if name in CATALOGUE.own and name not in TARGETS:
        return read_own(raw)
    if name == "onset_age":
        cells = _read(replace(raw, meaning=Meaning("age")), None, False, ()).inputs
        return Column(raw.header, Meaning(name), {name: cells["age"]} if cells else {})
    if name in _READERS:
        return _READERS[name](raw)
    if values.is_dated(name):
        return values.read_dates(raw, orders)
    if isinstance(spec, Quantity):
        return values.read_quantity(raw, spec, units, some_in_si)
    if isinstance(spec, Choice):
        return values.read_deaths(raw, spec) if name == "deceased" else values.read_choice(raw, spec)
    if isinstance(spec, Acuity):
        return values.read_acuity(raw)
    return raw.read("", values.as_written)


_READERS = dict.fromkeys(GRADE_COLUMNS, findings.read_grades) | {
    OUTCOME: findings.read_outcome,
    "known_oedema": findings.read_oedema,
    "laser": findings.read_laser,
    "attendance": findings.read_attendance,
    "image_quality": findings.read_image_quality,
    "notes": read_notes,
    "status": values.read_status,
    "age_and_sex": values.read_age_and_sex,
    "blood_pressure": values.read_pressures,
}


def _borne_out(raw: RawColumn, column: Column, match: Match | None) -> Column:
    """Where most cells are no value of the input, the header means something else.

    A listed synonym is then asked about, and a header that only shares its words is left to be judged as unread.
    """
    if raw.told or not match or column.meaning.name == IGNORE:
        return column
    is_sure = match.exact and column.meaning.name not in SIDELESS
    is_vague = not is_sure and column.meaning.name in GRADE_COLUMNS and not names_the_eye(raw.header)
    if is_vague and not any(map(findings.is_surely_a_grade, raw.counts)):
        return Column(raw.header, _UNREAD)
    if column.doubt:
        words_for_answers = "either way round" in column.doubt and not raw.mostly(lambda text: len(text) == 1)
        return Column(raw.header, _UNREAD) if words_for_answers and not is_sure else column
    unreadable, first = column.set_aside()
    if not is_sure:
        says_only_whether = column.findings and "retinopathy" not in header_words(raw.header)[0] and _is_flag(raw)
        return Column(raw.header, _UNREAD) if unreadable > column.count_read() or says_only_whether else column
    if column.mostly_unreadable:
        return raw.ask(f"most of it cannot be read as {TARGETS[column.meaning.name]}. {first}", [column.meaning.unit])
    return column


def _is_flag(raw: RawColumn) -> bool:
    """Tell whether a column holds only a bare yes or no, which under “Right eye” is no result."""
    return bool(raw.counts) and all(yes_or_no(text) and len(text) < 4 for text in raw.counts)


def _with_doubted_minutes(raw: RawColumn, column: Column, headers: Iterable[str]) -> Column:
    """Ask about a bare “Duration” that stands beside appointments, or that holds only their usual lengths."""
    if raw.told or raw.meaning != Meaning("diabetes_years") or {"duration"} not in header_words(raw.header):
        return column
    if not raw.mostly(is_bare):
        return column
    # A single value such as 10 or 20 is as likely to be a round number of years.
    are_slots = {*raw.codes} <= _SLOT_MINUTES and (len(raw.codes) > 1 or int(raw.codes[0]) not in _ROUND_YEARS)
    by_language = (words for header in headers for words in header_words(header))
    if are_slots or any(words & _OF_APPOINTMENTS or words in _TIMES_OF_DAY for words in by_language):
        return raw.ask("it may be the years of diabetes, or the minutes of an appointment.", ["years"])
    return column


def _with_doubted_exam_dates(
    columns: Sequence[Column], matches: Mapping[str, Match], told: Collection[str]
) -> Iterator[Column]:
    """Ask about a row's date beside grades that have none, and about an “Exam date” beside no eye findings.

    A grade may be that visit's, or be carried over from an older exam. A “Last grade” is taken to be the second.
    """
    names = {column.meaning.name for column in columns}
    grades = [column.header for column in columns if column.meaning.name in GRADE_COLUMNS]
    undated = bool(grades) and names.isdisjoint(("last_exam_date", VISIT_AND_EXAM_DATE))
    may_be_todays = undated and not all(says_last(words_of(header)) for header in grades)
    for column in columns:
        header, name, words = column.header, column.meaning.name, header_words(column.header)
        may_date_grades = name in ROW_DATES and (
            (undated and {"date"} in words) or (may_be_todays and any(own <= _OF_ANY_VISIT for own in words))
        )
        is_vague = name == "last_exam_date" and names.isdisjoint(EYE_FINDINGS) and not names_the_eye(header)
        if header not in told and may_date_grades:
            answers = (Meaning(VISIT_AND_EXAM_DATE), Meaning("last_exam_date"), Meaning(name))
            yield Column(header, answers[1], {}, "were the eyes graded on that day, or at an earlier exam?", answers)
        elif header not in told and is_vague and not matches[header].exact:
            ways = (Meaning("last_exam_date"), Meaning("visit_date"))
            yield Column(header, ways[0], {}, "it may be the date of the eye exam, or of another visit.", ways)
        else:
            yield column


def _without_rivals(columns: Sequence[Column]) -> Iterator[Column]:
    """Several columns may give one input as long as they agree. Otherwise the user chooses."""
    for column in columns:
        names = alone_gives(column.meaning.name) - {"patient_id"}
        rivals = (other for other in columns if other is not column and not names.isdisjoint(gives(other.meaning.name)))
        if rival := next((other for other in rivals if _disagree(column, other)), None):
            doubt = f"it gives the same input as “{rival.header}”, and only one can be used."
            yield Column(column.header, column.meaning, {}, column.doubt or doubt, column.answers or (column.meaning,))
        else:
            yield column


def _disagree(one: Column, other: Column) -> bool:
    def differ(own: Cell, theirs: Cell) -> bool:
        if not (own.entry and theirs.entry):
            return False
        if isinstance(own.entry.value, str) or isinstance(theirs.entry.value, str):
            return own.entry.value != theirs.entry.value
        same_unit = own.entry.typed.partition(" ")[2] == theirs.entry.typed.partition(" ")[2]
        return not isclose(own.entry.value, theirs.entry.value, rel_tol=0 if same_unit else values.ROUNDING)

    shared = one.inputs.keys() & other.inputs.keys()
    return any(any(combine(differ, one.inputs[name], other.inputs[name]).values) for name in shared)


def _overlap(one: RawColumn, other: RawColumn) -> bool:
    return bool((one.texts.array(bool, bool) & other.texts.array(bool, bool)).any())
