"""Which of the columns that are not read could change a plan, judged by their cells as well as their headers."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from retinatriage.exchange.lists import findings, values
from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import SAMPLED, Column, RawColumn, gives, has_entry
from retinatriage.exchange.lists.deaths import names_a_relative, says_dead
from retinatriage.exchange.lists.headers import (
    DATE_OF,
    GRADE_COLUMNS,
    ROW_DATES,
    SIDELESS,
    Meaning,
    eye_of_header,
    header_words,
    recognise,
)
from retinatriage.exchange.lists.notes import Notes, absences, names_gestation, notes_of
from retinatriage.inputs.catalogue import CATALOGUE, GRADES_WITH_RETINOPATHY, SYMPTOMS
from retinatriage.inputs.cells import YES, code, yes_or_no
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.grades import read_finding, worse_grade
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.numbers import is_bare, split_number
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vision import EYES, PER_EYE
from retinatriage.inputs.vocabulary import split_words, vocabulary

LONGEST_ABBREVIATION = 4
MOST_CODES = 6

_SHOWS_THE_LANGUAGE = {"age", "sex", "age_and_sex", "last_exam_date", "deceased", *FOLLOWS_FROM, *FOLLOWS_FROM.values()}
"""Headers such as ID, HbA1c and Insulin are the same in many languages. These are not."""
_EYE_DISEASE = re.compile(
    r"retinopat\w*|n?pdr|bdr|dme|csm[eo]|mtmdr|[sv]tdr|rdr|referr?able|icdr|ma[ck]ul\w+|prp|vegf|vitrectomy"
    r"|prolif\w*|neovasc\w+|nve|vitreous|etdrs"
)
_EYE_CARE = re.compile(r"eye|retin\w+|ophth\w*|o[fp]tal\w+|opt(?:om|ic)\w*|fund[ou]\w+|desp?|drss?|dilat\w+|oct|dme")
_ABOUT_CARE = {
    *("next", "due", "booked", "scheduled", "planned", "appointment", "appt", "invite", "invited", "invitation"),
    *("letter", "recall", "reminder", "referral", "referred", "order", "ordered", "consent", "risk", "family"),
    *("education", "eligible", "required", "needed", "gap", "target", "goal", "provider", "location", "site"),
    *("leaflet", "sent", "advice", "offered", "discussed", "outreach", "overdue", "probability", "predicted"),
}
"""Words that make a header one about arrangements, and not about what was found."""
_NOT_THE_NEWEST = {
    *("previous", "prev", "prior", "baseline", "first", "initial", "earlier", "ago", "diagnosis", "mean", "average"),
    *("avg", "max", "min", "highest", "lowest", "change", "delta", "count", "days", "months", "since", "range", "ref"),
    *("anterior", "previa", "precedent", "precedente", "vorheriger", "vorwert"),
}
_CAN_EXPIRE = {
    "insurance",
    "coverage",
    "card",
    "consent",
    "authorization",
    "plan",
    "policy",
    "membership",
} | _ABOUT_CARE
_OF_ATTENDANCE = {"status", "attendance", "attended", "grade", "result", "exam"}
_OF_ANY_APPOINTMENT = _OF_ATTENDANCE | {
    *("appointment", "appt", "visit", "booking", "clinic", "outcome", "disposition", "reason", "last", "state", "flag"),
    *("note", "notes", "comment", "comments", "remark", "remarks", "memo", "details", "info", "other", "misc"),
    *("notas", "observaciones", "comentarios", "observacoes", "remarques", "commentaire", "bemerkung", "bemerkungen"),
}
_MISSED = "it says “{}”. Did the eye exam of that row not take place?"
_SYMPTOM = re.compile(r"floaters?|flashes|blurr\w*|curtain")
_SNELLEN = re.compile(r"(?:20/[0-9]{2,3}|6/(?:[4-9]|7\.5|12|15|18|24|36|60))(?![0-9/])")
_YEAR_OR_DAY = re.compile(r"(?:19|20)[0-9]{2}(?:[01][0-9][0-3][0-9])?")
_OPAQUE = re.compile(r"column|col|field|var|unnamed|date|[0-9]+")


def doubts(unread: Sequence[RawColumn], read: Sequence[Column], repeated_ids: Coded[str] | None) -> Iterator[Column]:
    """Yield a question for each unread column that may hold something that changes who is called."""
    known = {name for column in read for name in (*gives(column.meaning.name), *column.inputs)}
    foreign = _is_foreign([raw.header for raw in unread], known)
    for raw in (raw for raw in unread if raw.counts):
        words = header_words(raw.header)
        all_words = set().union(*words)
        question = (
            _grades(raw, all_words, known)
            or (_row_dates(raw, all_words, known, repeated_ids) if repeated_ids else None)
            or _dates(raw, words, known, read)
            or _deaths(raw, all_words, known)
            or _gestation(raw, read)
            or _flags(raw, all_words, known)
            or _symptoms(raw, all_words)
            or _acuities(raw, all_words, known)
            or _hba1c(raw, all_words)
            or _attendance(raw, words, known, read)
            or _notes(raw, read)
            or (_any_input(raw) if foreign else None)
        )
        if question:
            doubt, *answers = question
            meanings = tuple(each if isinstance(each, Meaning) else Meaning(each) for each in answers)
            yield Column(raw.header, meanings[0] if meanings else raw.meaning, {}, str(doubt), meanings, blocks=True)


_Question = tuple[str | Meaning, ...] | None
"""The doubt, and then what the column may be."""


def _grades(raw: RawColumn, words: set[str], known: Collection[str]) -> _Question:
    of_the_eye = _has(_EYE_DISEASE, words) or _has(_EYE_CARE, words)
    has_grades = any(name in known for name in GRADE_COLUMNS)
    name = next((f"{eye}_grade" for eye in EYES if eye in words), "last_exam_grade")
    meaning = recognise(raw.header)
    may_be_results = meaning and meaning.name in GRADE_COLUMNS and not has_grades
    is_named = "exam" in words or split_words(raw.header) == ["grade"] or (of_the_eye and words & {"grade", "result"})
    is_result = {"result"} in header_words(raw.header) and "last_exam_date" in known and not has_grades
    is_named = is_named or _is_one_eyes_scale(raw)
    is_result = is_result or ({"grade"} in header_words(raw.header) and "known_retinopathy" in known and not has_grades)
    is_doubtful = (may_be_results and is_named) or (is_result and raw.mostly(read_finding))
    if is_doubtful and not raw.mostly(lambda text: is_date(raw, text)):
        return f"it may hold the results of eye exams, such as {_example(raw)}.", name
    if not raw.mostly(read_finding):
        return None
    graded = [text for text in raw.counts if findings.is_graded_text(text)]
    is_one_eyes = meaning is not None and meaning.name in GRADE_COLUMNS[1:]
    sure = [text for text in graded if of_the_eye or is_one_eyes or findings.is_surely_a_grade(text)]
    all_clear = all(
        (found := read_finding(text)) and found.grade == "none" and found.oedema != "yes" for text in graded
    )
    if not sure or (has_grades and all_clear) or words & {"family", "room", "ward", "bed", "region", "zone", "route"}:
        return None
    return f"it holds grades such as {sure[0]}. Are they from the last eye exam?", name


def _is_one_eyes_scale(raw: RawColumn) -> bool:
    """Tell whether a header such as “level_r” stands over the steps of a scale."""
    return bool(eye_of_header(raw.header)) and raw.mostly(lambda text: code(text) in tuple("0123456"))


def _row_dates(raw: RawColumn, words: set[str], known: Collection[str], ids: Coded[str]) -> _Question:
    """Ask about dates that differ between a patient's rows, if nothing else says which row is the newest."""
    if any(name in known for name in (*ROW_DATES, *DATE_OF)) or words & {"next", "due"} or _has(_EYE_CARE, words):
        return None
    filled = raw.texts.array(bool, bool)
    pairs = combine(lambda *_: None, ids, raw.texts).codes[filled]
    if len(np.unique(pairs)) > len(np.unique(ids.codes[filled])) and raw.mostly(lambda text: is_date(raw, text)):
        return "its dates differ between a patient’s rows, and may say which values are the newest.", "visit_date"
    return None


def _dates(raw: RawColumn, by_language: list[set[str]], known: Collection[str], read: Sequence[Column]) -> _Question:
    if not raw.mostly(lambda text: is_date(raw, text)):
        return None
    words, example = set().union(*by_language), _example(raw)
    if {"due", "date"} in by_language and _only_beside_pregnancy(raw, read):
        return "only pregnant patients have a date in it. Is it when the birth is due?", "delivery_date"
    if names_a_relative(words):
        return None
    if "death" in words or ("expired" in words and words.isdisjoint(_CAN_EXPIRE)):
        return (f"it may hold dates of death, such as {example}.", "deceased") if "deceased" not in known else None
    if words & _ABOUT_CARE:
        return None
    if "hba1c" in words and "hba1c" in known and "hba1c_date" not in known and words.isdisjoint(_NOT_THE_NEWEST):
        return f"it may say when the HbA1c was measured, as in {example}.", "hba1c_date"
    if _has(_EYE_DISEASE, words) and "diagnosis" in words:
        disease = "known_oedema" if "dme" in words else "known_retinopathy"
        return f"it may say when eye disease was diagnosed, as in {example}.", disease
    has_exam, has_onset = "last_exam_date" in known, "diagnosis_date" in known or "diabetes_years" in known
    if (_has(_EYE_CARE, words) or _has(_EYE_DISEASE, words)) and not (has_exam and words & _NOT_THE_NEWEST):
        return f"it may hold the dates of eye exams, such as {example}.", "last_exam_date"
    # With a word that is neither an abbreviation nor about exams or diabetes, it is the date of something else.
    rest = min(
        (own - {"exam", "grade", "photo", "diagnosis", "diabetes", "since", "year"} for own in by_language), key=len
    )
    if not all(_is_opaque(word) for word in rest):
        return None
    if words & {"diagnosis", "diabetes"} and "exam" not in words:
        maybe = [] if has_onset else ["diagnosis_date"]
    elif words & {"exam", "grade", "photo"}:
        maybe = [] if has_exam or "diabetes" in words else ["last_exam_date"]
    else:
        maybe = [name for name, has in (("last_exam_date", has_exam), ("diagnosis_date", has_onset)) if not has]
    return (f"its dates, such as {example}, may be those of eye exams or of the diagnosis.", *maybe) if maybe else None


def _deaths(raw: RawColumn, words: set[str], known: Collection[str]) -> _Question:
    if names_a_relative(words):
        return None
    dead = [text for text in raw.counts if says_dead(text) and not re.search("[0-9]", text)]
    if "disposition" in words:
        dead += (text for text in raw.counts if "expired" in text.lower())
    if words & _CAN_EXPIRE:
        dead = [text for text in dead if code(text) != "expired"]
    if dead:
        return f"it says “{dead[0]}”. Has that patient died?", "status"
    is_named = words & {"death", "mortality", "alive", "expired"} and words.isdisjoint(_CAN_EXPIRE)
    if is_named and "deceased" not in known and any(yes_or_no(text) != "no" or "alive" in words for text in raw.counts):
        return "it may say who has died.", Meaning("deceased", "yes=no,no=yes" if "alive" in words else "")
    return None


def _gestation(raw: RawColumn, read: Sequence[Column]) -> _Question:
    """Ask about weeks of gestation, unless all who have them are marked as pregnant."""
    if not names_gestation(raw.header):
        return None
    unmarked = notes_of(raw).array(lambda each: any(each.pregnancy), bool)
    for answers in (column.inputs["pregnant"] for column in read if "pregnant" in column.inputs):
        unmarked &= ~answers.array(lambda cell: cell == YES, bool)
    if not unmarked.any():
        return None
    return f"it says “{raw.texts[int(unmarked.argmax())][:40]}”. Are the patients with a value pregnant now?", "notes"


def _flags(raw: RawColumn, words: set[str], known: Collection[str]) -> _Question:
    """Ask about a yes or a code under a header that names eye disease or pregnancy."""
    if words & (_ABOUT_CARE | {"exam", "name", "id"}) or all(yes_or_no(text) == "no" for text in raw.counts):
        return None
    names_disease = _has(_EYE_DISEASE, words) or findings.is_surely_a_grade(raw.header)
    if not (names_disease or "pregnant" in words):
        return None
    if not raw.mostly(lambda text: yes_or_no(text) or code(text).isdigit() or read_finding(text)):
        return None
    if words & {"mtmdr", "rdr", "referable", "referrable"}:
        return "it may say who has referable retinopathy.", Meaning("last_exam_grade", "yes=moderate,no=mild")
    if names_disease:
        names: list[str | Meaning] = ["known_oedema"] if "dme" in words else ["known_retinopathy", "last_exam_grade"]
        if grade := _grade_in_header(raw.header, words):
            # A no under “PDR” is no clear exam, and a yes is more than retinopathy of some grade.
            side = eye_of_header(raw.header) or "last_exam"
            names = [Meaning(f"{side}_grade", f"yes={grade},no=unknown"), "known_retinopathy"]
        return f"it may say who has eye disease, as in {_example(raw)}.", *names
    if "pregnant" in words and "pregnant" not in known and words.isdisjoint(("number", "history", "previous", "ever")):
        return "it may say who is pregnant.", "pregnant"
    return None


def _grade_in_header(header: str, words: set[str]) -> str:
    """Return the grade that a yes under this header stands for, if it names one."""
    found = filter(None, map(read_finding, (header, *words)))
    grades = [each.grade for each in found if each.grade in GRADES_WITH_RETINOPATHY]
    return worse_grade(grades) if grades else ""


def _symptoms(raw: RawColumn, words: set[str]) -> _Question:
    of_sight = bool(words & {"eye", "acuity", "visual"})
    if _has(_SYMPTOM, words) or (of_sight and words & {"symptom", "symptoms", "loss", "change", "changes"}):
        said = [text for text in raw.counts if yes_or_no(text) != "no" and code(text) != "none" and not is_bare(text)]
        said += [text for text in raw.counts if code(text) == "1"]
    elif words & {"symptom", "symptoms", "complaint", "complaints"}:
        said = [text for text in raw.counts if _has(_SYMPTOM, split_words(text)) or "vision" in text.lower()]
    else:
        return None
    return (f"it may report eye symptoms, as in “{said[0][:40]}”.", *SYMPTOMS) if said else None


def _acuities(raw: RawColumn, words: set[str], known: Collection[str]) -> _Question:
    is_known = all(f"{eye}_acuity" in known or f"{eye}_corrected_acuity" in known for eye in EYES)
    is_named = (meaning := recognise(raw.header)) and meaning.name in (*SIDELESS, *PER_EYE)
    if is_known or words & {"both", "ou", "binocular", "near"} or not raw.mostly(_SNELLEN.match):
        return None
    sides = [eye for eye in EYES if eye in words and not is_named] or EYES
    return f"it holds acuities such as {_example(raw)}. Which eye are they of?", *(f"{eye}_acuity" for eye in sides)


def _hba1c(raw: RawColumn, words: set[str]) -> _Question:
    """A result that may be an HbA1c may be newer than the one that is read."""
    spec = CATALOGUE["hba1c"]
    assert isinstance(spec, Quantity)

    def is_possible(text: str) -> bool:
        number = split_number(text[:LONGEST_TEXT])
        return number is not None and any(spec.allows(number.value, unit) for unit in spec.units)

    is_named = _has(re.compile(r"(?:hg?b)?a1c\w*|gl[iy][ck]\w*h\w*b\w*|glycated|glyc|ifcc|ngsp|dcct"), words)
    is_named = is_named or raw.mostly(lambda text: "mmol/mol" in f"{raw.header} {text}".lower())
    if is_named and words.isdisjoint(_NOT_THE_NEWEST | _ABOUT_CARE) and raw.mostly(is_possible):
        return f"it may hold HbA1c results, such as {_example(raw)}.", "hba1c"
    return None


def _attendance(
    raw: RawColumn, by_language: list[set[str]], known: Collection[str], read: Sequence[Column]
) -> _Question:
    """Ask about a missed appointment beside an exam's date, unless the header says that it was another kind."""
    if "last_exam_date" not in known:
        return None
    plain = any(words <= _OF_ATTENDANCE for words in by_language) or findings.is_missed(raw.header)
    if plain or _has(_EYE_CARE, set().union(*by_language)):
        missed = [text for text in raw.texts.values[:SAMPLED] if findings.is_absence(text, raw.header)]
        if missed:
            return _MISSED.format(missed[0][:LONGEST_TEXT]), "attendance"
    is_free = any(all(word in _OF_ANY_APPOINTMENT or _is_opaque(word) for word in words) for words in by_language)
    if (plain or is_free) and (text := _absence_beside_a_date(raw, read)):
        # As notes, it is read for all else that it may say too.
        return _MISSED.format(text), "notes"
    return None


def missed_exams(statuses: Sequence[RawColumn], read: Sequence[Column]) -> Iterator[Column]:
    """Yield a question for each column that is read for deaths and exclusions, and that tells of a no-show too."""
    for raw in statuses:
        if text := _absence_beside_a_date(raw, read):
            answers = Meaning("notes"), Meaning("status")
            yield Column(raw.header, answers[0], {}, _MISSED.format(text), answers, blocks=True)


def _absence_beside_a_date(raw: RawColumn, read: Sequence[Column]) -> str:
    """Return a cell that tells of a no-show, in a row whose exam has a date and no result to bear it out."""
    unproven = _marked(read, "last_exam_date", len(raw.texts.codes))
    for found in (column.findings for column in read if column.findings):
        unproven &= ~found.array(bool, bool)
    missed = absences(raw.texts.values) if unproven.any() else set()
    rows = np.flatnonzero(unproven & raw.texts.array(missed.__contains__, bool))
    return raw.texts[rows[0]][:LONGEST_TEXT] if len(rows) else ""


def _marked(read: Sequence[Column], name: str, size: int) -> np.ndarray:
    """Mark the rows for which a column that is read gives an input."""
    marked = np.zeros(size, bool)
    for cells in (column.inputs[name] for column in read if name in column.inputs):
        marked |= has_entry(cells)
    return marked


def _notes(raw: RawColumn, read: Sequence[Column]) -> _Question:
    if names_a_relative(set().union(*header_words(raw.header))):
        return None
    notes = notes_of(raw)
    if notes.values == [Notes()]:
        return None
    of_the_eyes = notes.array(lambda each: bool(each.finding or each.unclear), bool)
    for found in (column.findings for column in read if column.findings):
        # Nothing that a note says of the eyes can make active proliferative disease more urgent.
        of_the_eyes &= ~found.array(lambda each: bool(each and each.grade == "proliferative" and each.is_active), bool)
    of_the_eyes |= notes.array(lambda each: bool(each.referral), bool) & _graded_and_not_referred(
        read, len(of_the_eyes)
    )
    of_the_patient = notes.array(lambda each: any((*each.pregnancy, *each.death, *each.symptom)), bool)
    of_the_patient |= notes.array(lambda each: any(each.exclusion), bool) & ~_marked(
        read, "exclusion", len(of_the_eyes)
    )
    telling = (raw.texts[row] for row in np.flatnonzero(of_the_eyes | of_the_patient).tolist())
    text = next((text for text in telling if not code(text).startswith("expired")), "")
    return (f"it says “{text[:LONGEST_TEXT]}”, which may change that patient’s plan.", "notes") if text else None


def _graded_and_not_referred(read: Sequence[Column], size: int) -> np.ndarray:
    """Mark the rows whose exam results would put the next exam off."""
    graded, referred = np.zeros(size, bool), np.zeros(size, bool)
    for found in (column.findings for column in read if column.findings):
        graded |= found.array(bool, bool)
        referred |= found.array(findings.is_referred, bool)
    return graded & ~referred


def _any_input(raw: RawColumn) -> _Question:
    if len(raw.counts) > MOST_CODES and not raw.mostly(lambda text: is_bare(text) or is_date(raw, text)):
        return None
    doubt = (
        f"the headers are in a language that the app does not know, and it holds values such as {_example(raw)}. "
        "Say what it is, or add the language to the vocabulary."
    )
    return (doubt,)


def _is_foreign(headers: Sequence[str], known: Collection[str]) -> bool:
    """Tell whether several headers are words, hardly any of which a known language has."""
    if not _SHOWS_THE_LANGUAGE.isdisjoint(known):
        return False
    worded = [words for header in headers if (words := [w for w in split_words(header) if not _is_opaque(w)])]
    glossary = vocabulary()
    familiar = [words for words in worded if all(w in glossary.unrelated or w in glossary.header_words for w in words)]
    return len(worded) > 1 and 3 * len(familiar) < len(worded)


def _is_opaque(word: str) -> bool:
    """Tell whether a word says nothing of a column, as an unknown abbreviation does."""
    known = vocabulary()
    is_familiar = word in known.unrelated or word in known.header_words or recognise(word) is not None
    is_short = len(word) <= LONGEST_ABBREVIATION and word.isascii()
    return bool(_OPAQUE.fullmatch(word)) or (is_short and not is_familiar)


def is_date(raw: RawColumn, text: str) -> bool:
    """A bare number counts only as a year or as eight digits, and only under a header that speaks of dates."""
    return values.is_written_date(text, raw.today) or bool(
        _YEAR_OR_DAY.fullmatch(text) and _speaks_of_dates(raw.header)
    )


def _speaks_of_dates(header: str) -> bool:
    return not set().union(*header_words(header)).isdisjoint(("date", "year", "diagnosis", "exam", "since"))


def _only_beside_pregnancy(raw: RawColumn, read: Sequence[Column]) -> bool:
    answers = [column.inputs["pregnant"] for column in read if "pregnant" in column.inputs]
    if not answers:
        return False
    pregnant = has_entry(answers[0]) & answers[0].array(lambda cell: cell == YES, bool)
    return bool(np.all(pregnant[raw.texts.array(bool, bool)]))


def _has(pattern: re.Pattern[str], words: Collection[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def _example(raw: RawColumn) -> str:
    return next(iter(raw.counts))[:40]
