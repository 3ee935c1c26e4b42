"""What a header means: by its words, in any language of the vocabulary, or by the user's setting."""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from retinatriage.errors import RefusedError
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES, PRESSURES, SYMPTOM_DETAILS, UREA_MG_DL, units_of
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.exclusions import exclusion_named
from retinatriage.inputs.text import fold
from retinatriage.inputs.units import Unit, match_unit
from retinatriage.inputs.vision import EYES, PER_EYE
from retinatriage.inputs.vocabulary import ENGLISH, Vocabulary, answer_words, split_words, translate, vocabulary

IGNORE, OUTCOME = "ignore", "outcome"
"""A column that is not read, and one of the exam results that a model is checked against or trained on."""
LONGEST_HEADER = 120
ABOUT_THE_PERSON = ("patient_id", "name", "phone")
GRADE_COLUMNS = ("last_exam_grade", *EYE_GRADES)
EYE_FINDINGS = (*GRADE_COLUMNS, "known_retinopathy", "known_oedema", "stable_treated", "laser")
VISIT_AND_EXAM_DATE, TEST_RESULT = "visit_and_exam_date", "test_result"
ROW_DATES = ("visit_date", "result_date", VISIT_AND_EXAM_DATE)
SIDELESS = ("acuity", "corrected_acuity")
"""Tests whose eye is in a column of its own."""

_LABELS = {
    "patient_id": "Patient ID",
    "name": "Name",
    "phone": "Phone",
    "blood_pressure": "Blood pressure (138/82)",
    "urea": "Urea",
    "age_and_sex": "Age and sex (62/F)",
    "status": "Status (Deceased, or any other)",
    # A list's column of any one symptom is asked about, and then read as sudden or gradual symptoms.
    **{name: spec.label for name, spec in CATALOGUE.items() if name not in SYMPTOM_DETAILS},
    "onset_age": "Age at diagnosis",
    "laser": "Laser scars (P1)",
    "attendance": "Attendance (No show, or any other)",
    "image_quality": "Image quality (Inadequate, or any other)",
    "notes": "Notes on eye disease, referral, attendance, pregnancy, hospice or death",
    "eye": "Which eye the row is about",
    "acuity": "Acuity of the row’s eye",
    "corrected_acuity": "Corrected acuity of the row’s eye",
    "visit_date": "Date of the row’s visit",
    "result_date": "Date of the row’s results",
    VISIT_AND_EXAM_DATE: "Date of the row’s visit and of its eye exam",
    TEST_RESULT: "Result of the test that the row names",
}
_WITH_UNITS = [name for name in _LABELS if units_of(name) and name not in PER_EYE]
LAB_VALUES = (*(name for name in _WITH_UNITS if name not in FOLLOWS_FROM), "blood_pressure", "urine_protein")
DATE_OF = {f"{name}_date": name for name in (*LAB_VALUES, "acuity") if name not in PRESSURES}
UNIT_OF = {f"{name}_unit": name for name in _WITH_UNITS}
"""With `DATE_OF`, the columns that stand beside a value, each with the name of that value."""
TARGETS = (
    _LABELS
    | {name: f"{_LABELS[of].partition(' (')[0]}: its date" for name, of in DATE_OF.items()}
    | {"acuity_date": "Vision tests: their date"}
    | {name: f"{_LABELS[of]}: its unit" for name, of in UNIT_OF.items()}
)
"""All that a column can be read as, with its label."""

RIGHT_TO_LEFT = {"right": "left", "od": "os", "re": "le", "r": "l"}
OTHER_SIDE = RIGHT_TO_LEFT | {left: right for right, left in RIGHT_TO_LEFT.items()}
NOTATIONS = {"logMAR": "{} logMAR", "decimal": "{} decimal", "letters": "{} letters", "20/": "20/{}", "6/": "6/{}"}
"""What a column's bare acuities may be in, and how each is then typed."""
MONTHS = Unit("months", 12, spellings=("month", "mo", "mos", "mth", "mths"))

_OWN_SYNONYMS = {
    "patient_id": "mrn, medical record number, nhs number, nhs no, chi number, uhid, hospital number, hospital no, "
    "hosp no, patient number, patient no, chart number, record number, member id, record id, subject id, "
    "participant id, pat id, pid, emis number, identifier, id, person id, client id, chi, "
    "hospital id, patient ref, chart id, mr number, empi, patient key, patient account number, patient acct no",
    "name": "full name, first name, given name, forename, last name, family name, surname, patient",
    "phone": "mobile, mobile no, mobile number, mobile phone, cell phone, home phone, work phone, phone no, "
    "phone number, contact number",
    "blood_pressure": "bp, sbp dbp",
    "urea": "blood urea",
    "age_and_sex": "age sex, age gender",
    "onset_age": "age at diagnosis, age at onset, age at diabetes diagnosis",
    "status": "vital, vital status, life status, living status, registration status",
    "known_oedema": "m grade, maculopathy grade",
    "eye": "laterality, side, which eye",
    "acuity": "va, visual acuity",
    "corrected_acuity": "bcva",
}
_CODED_BY_HEADER = {
    "male": ("sex", "yes=male,no=female"),
    "female": ("sex", "yes=female,no=male"),
    "alive": ("deceased", "yes=no,no=yes"),
}
_SAME_WORDS = {"dm": "diabetes", "haemoglobin": "hemoglobin", "edema": "oedema", "yrs": "years", "pt": "patient"}
_SAME_WORDS |= {"dt": "date", "tel": "phone", "telephone": "phone"}
_SAME_PHRASES = {"bloodpressure": "bp", "mostrecent": "last", "latest": "last"}
_BEFORE = re.compile(r"^(?:patient|last|current|serum|plasma|has|is)")
_AFTER = re.compile(r"(?:result|value|level|yn|yesno)$")
_BRACKETS = re.compile(r"(.*?)[(\[](.*)[)\]](.*)")
_LEGEND = re.compile(r"(.+?)[\s:,_-]+((?:\w+ ?= ?\w).*)")
_REPEAT = re.compile(r"(?: #[0-9]+)+$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_OF_THE_EYE = frozenset({"eye", "retinopathy", "dme", *EYES})
_OF_AN_EXAM = _OF_THE_EYE | {
    *("exam", "date", "grade", "result", "status", "diabetes", "oedema", "laser", "photo", "dilated", "annual"),
    *("known", "present", "worse", "overall", "final", "icdr", "ai", "completed", "performed", "m", "p"),
    *("code", "term"),
}
_OF_A_BOOKING = frozenset(
    {"appointment", "booked", "scheduled", "next", "date", "eye", "retinopathy", "exam", "diabetes"}
)
_OF_A_RESULT = frozenset({"result", "test", "lab", "blood", "sample", "performed", "done", "taken"})
"""Beside the name of a measurement, these words add nothing."""
_TOO_VAGUE = [{"diagnosis"}, {"number"}, {"hr"}, set()]


class Meaning(NamedTuple):
    name: str
    """One of `TARGETS`, `OUTCOME` or `IGNORE`."""
    unit: str = ""
    """A unit, an order of dates such as “dmy”, or codes such as “1=female,2=male”."""

    def setting(self, header: str) -> str:
        """Write it as `--column` takes it."""
        return f"{header}={self.name}:{self.unit}" if self.unit else f"{header}={self.name}"


class Match(NamedTuple):
    meaning: Meaning
    language: str = ENGLISH
    exact: bool = True
    """Whether the header is a listed synonym. One that is matched by its words has to be borne out by its cells."""


def targets() -> dict[str, str]:
    """Return `TARGETS`, and the own inputs of the packs that have been loaded."""
    return TARGETS | {name: own.label for name, own in CATALOGUE.own.items() if name not in TARGETS}


def recognise(header: str) -> Meaning | None:
    """Return what a header most likely means."""
    match = match_header(header)
    return match.meaning if match else None


def match_header(header: str) -> Match | None:
    if len(header) > LONGEST_HEADER or not re.match(r"[\W_]*[^\W\d_]", header):
        return None
    header = re.sub(r"#$", " number", _REPEAT.sub("", header))
    if coded := _CODED_BY_HEADER.get(re.sub(r"^(?:is|sex|gender)|(?:sex|yn|yesno|01)$", "", _key(header))):
        return Match(Meaning(*coded))
    for words, stated in _words_and_units(header):
        if match := _match_words(words):
            name = match.meaning.name
            if stated.needs_checking and not (unit_called(name, stated.text) or _is_notation(name, stated.text)):
                continue
            return match._replace(meaning=Meaning(name, stated.text))
    if reason := exclusion_named(_WORD_BREAK.sub(" ", header)):
        return Match(Meaning("exclusion", f"yes={reason},no=none"), exact=False)
    return None


def header_words(header: str) -> list[set[str]]:
    """Return a header's words as each language would have them in English, without filler."""
    words = split_words(_WORD_BREAK.sub(" ", _REPEAT.sub("", header)))
    return [set(translate(words, glossary)) for glossary in vocabulary().headers.values()]


def names_the_eye(header: str) -> bool:
    """Tell whether a header speaks of the eyes. “Screening date” and “Severity” may be about anything."""
    words = set().union(*header_words(header))
    is_one_eyes = not words.isdisjoint(EYES) and not words.isdisjoint(("grade", "result"))
    return is_one_eyes or not words.isdisjoint(("eye", "retinopathy", "dme", "icdr", "ai"))


def eye_of_header(header: str) -> str:
    """Return the eye that a header names, if it names just one."""
    written = split_words(_WORD_BREAK.sub(" ", header))
    words = set[str]().union(*(_one_side(written, translate(written, each)) for each in vocabulary().headers.values()))
    sides = words.intersection(EYES)
    return sides.pop() if len(sides) == 1 else ""


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", header).casefold())


def without_side(header: str) -> str:
    return " ".join(word for word in words_of(header) if word not in (*OTHER_SIDE, "eye"))


def preference(header: str) -> int:
    """Rank headers with one meaning, the likelier lower."""
    keys = list(_synonyms())
    return keys.index(_key(header)) if _key(header) in keys else len(keys)


def units_in_lists(name: str) -> tuple[Unit, ...]:
    return (*units_of(name), MONTHS) if name == "diabetes_years" else units_of(name)


def unit_called(name: str, spelling: str) -> Unit | None:
    """Find an input's unit by its spelling in a header, which may lack punctuation: `hba1c_mmol_mol`."""
    if not (units := units_in_lists(name)) or not spelling:
        return None
    wanted = {_bare(spelling), "".join(answer_words(spelling)) or "%" * ("%" in spelling)} - {""}
    if name == "urea" and "mgdl" in wanted:
        return UREA_MG_DL
    if spelt := [unit for unit in units if wanted & set(map(_bare, (unit.symbol, *unit.spellings)))]:
        return spelt[0]
    unit, factor = match_unit(spelling, units) or (None, 1)
    if unit and factor != 1 and "/" in spelling:
        return Unit(spelling, unit.scale / factor)
    return unit if factor == 1 else None


def notation_called(spelling: str) -> str:
    notations = {fold(each): each for each in NOTATIONS} | {"etdrs": "letters", "etdrsletters": "letters"}
    return notations.get(fold(spelling), "")


def find_header(wanted: str, headers: Collection[str]) -> str:
    for same in (str, fold, _key):
        if found := [header for header in headers if same(header) == same(wanted)]:
            return found[0]
    close = get_close_matches(wanted, headers, n=1)
    hint = f"Did you mean “{close[0]}”?" if close else f"It has: {', '.join(list(headers)[:40])}."
    raise RefusedError(f"The list has no column “{wanted}”. {hint}")


def read_settings(settings: Iterable[str], headers: Collection[str]) -> dict[str, Meaning]:
    """Read each HEADER=NAME[:UNIT], by the header that it means."""
    return {find_header(header, headers): meaning for header, meaning in map(split_setting, settings)}


def split_setting(setting: str) -> tuple[str, Meaning]:
    """Split HEADER=NAME[:UNIT]. A header may itself hold “=” or “:”."""
    names = "|".join((*targets(), OUTCOME, IGNORE))
    if not (match := re.fullmatch(rf"(.*)=\s*({names})\s*(?::(.*))?", setting, re.IGNORECASE)):
        raise RefusedError(
            f"--column “{setting}”: write HEADER=NAME or HEADER=NAME:UNIT. NAME is one of "
            f"{', '.join((*_LABELS, *CATALOGUE.own, OUTCOME, IGNORE))}, or a measurement's with _date or _unit "
            "after it."
        )
    return match[1].strip(), Meaning(match[2].lower(), (match[3] or "").strip())


class _Stated(NamedTuple):
    text: str
    needs_checking: bool = False


def _words_and_units(header: str) -> Iterator[tuple[str, _Stated]]:
    """Yield the ways to split a header into its name and the unit or legend after it, the likeliest first."""
    if brackets := _BRACKETS.fullmatch(header):
        before, within, after = brackets.groups()
        yield before + after, _Stated(within.strip(), needs_checking=True)
        if "=" not in within:
            yield header, _Stated("")
        inner, outer = _match_words(within), _match_words(before + after)
        repeats_the_name = inner and outer and inner.meaning == outer.meaning
        yield before + after, _Stated("" if repeats_the_name else within.strip())
    if legend := _LEGEND.fullmatch(header):
        yield legend[1], _Stated(legend[2])
    if "%" in header:
        yield header, _Stated("%", needs_checking=True)
    yield header, _Stated("")
    for gap in re.finditer(r"[\W_]+|(?<=[a-z])(?=[A-Z])", header):
        yield header[: gap.start()], _Stated(re.sub(r"^[ie][nm][ _]", "", header[gap.end() :]), needs_checking=True)


def _match_words(text: str) -> Match | None:
    key = _key(text)
    forms = (key, _BEFORE.sub("", key), _AFTER.sub("", key), _AFTER.sub("", _BEFORE.sub("", key)))
    if name := next((_synonyms()[form] for form in forms if form in _synonyms()), None):
        name = "last_exam_grade" if name == "eye" and key.endswith("result") else name
        return Match(Meaning(name))
    words, known = split_words(_WORD_BREAK.sub(" ", text)), vocabulary()
    if not words or (not known.header_words.issuperset(words[:1]) and words[0] not in _synonym_words()):
        return _run_together(key)
    for language, glossary in known.headers.items():
        name = _by_words(_one_side(words, translate(words, glossary)), known)
        # The last visit need not be the one at which a row's values were measured.
        if name and not (name == "visit_date" and says_last(words)):
            return Match(Meaning(name), language, exact=False)
    return _run_together(key)


def _run_together(key: str) -> Match | None:
    """Match a header such as HBA1CDATE."""
    name = _synonyms().get(_BEFORE.sub("", key).removesuffix("date")) if key.endswith("date") else None
    return Match(Meaning(f"{name}_date"), exact=False) if f"{name}_date" in DATE_OF else None


def says_last(words: list[str]) -> bool:
    return any(word.startswith(("last", "latest", "recent", "ult", "derni", "letzt")) for word in words)


def _one_side(written: list[str], words: list[str]) -> frozenset[str]:
    """Beside another eye's name, as in “LE R grade”, an R stands for retinopathy."""
    if "r" in written and sum(word in EYES for word in words) > 1:
        words.remove("right")
        words.append("retinopathy")
    return frozenset(words)


def _by_words(words: frozenset[str], known: Vocabulary) -> str | None:
    by_words = _synonyms_by_words(known)
    if name := by_words.get(words) or _about_an_exam(words):
        return name
    # A bare “Next appointment” may be with anybody, and would take the patient off the calls.
    is_booking = words & {"appointment", "booked", "scheduled"} and words <= _OF_A_BOOKING
    if is_booking and (words & {"eye", "retinopathy", "exam"} or "next" not in words):
        return "appointment_date"
    if "date" in words and words - {"date"} <= _OF_A_RESULT | {"visit"}:
        return "visit_date" if words <= {"date", "visit"} else "result_date"
    name = by_words.get(words - _OF_A_RESULT - {"status", "date", "unit"})
    if name in PRESSURES and "date" in words:
        name = "blood_pressure"
    if name in (*PER_EYE, *SIDELESS) and "date" in words:
        name = "acuity"
    for suffix in words & {"date", "unit"}:
        name = f"{name}_{suffix}"
    return name if name in TARGETS and name not in (*ABOUT_THE_PERSON, "eye") else None


def _about_an_exam(words: frozenset[str]) -> str | None:
    """Match any wording of an eye exam's date or findings."""
    if not words <= _OF_AN_EXAM or not (words & _OF_THE_EYE or words & {"laser", "icdr", "ai"}):
        return None
    sides = words.intersection(EYES)
    if "date" in words:
        return "last_exam_date" if words & {"exam", "photo"} and not words & {"laser", "dme"} else None
    if words & {"dme", "oedema", "m"}:
        return "known_oedema"
    if words & {"laser", "p"}:
        return "laser"
    if words & {"grade", "result", "icdr"} or (len(sides) == 1 and not words & {"exam", "retinopathy"}):
        return f"{min(sides)}_grade" if len(sides) == 1 else "last_exam_grade"
    if words & {"exam", "photo"}:
        return "attendance" if "status" in words else "last_exam_date"
    return "known_retinopathy" if "retinopathy" in words else None


def _is_notation(name: str, spelling: str) -> bool:
    is_acuity = name in SIDELESS or isinstance(CATALOGUE.get(name), Acuity)
    return is_acuity and bool(notation_called(spelling) or fold(spelling) == "snellen")


def _bare(unit: str) -> str:
    return re.sub(r"[^\w%]|_|per(?!cent)|standardi[sz]ed|aligned", "", fold(unit))


def _key(header: str) -> str:
    key = "".join(_SAME_WORDS.get(word, word) for word in split_words(header))
    for phrase, same in _SAME_PHRASES.items():
        key = key.replace(phrase, same)
    return key


def _all_synonyms() -> Iterator[tuple[str, str]]:
    for name, label in TARGETS.items():
        listed = f"{CATALOGUE[name].synonyms if name in CATALOGUE else ''},{_OWN_SYNONYMS.get(name, '')}"
        if name in CATALOGUE or name in _OWN_SYNONYMS:
            yield from ((synonym, name) for synonym in (name, label, *listed.split(",")) if synonym)


@cache
def _synonyms() -> dict[str, str]:
    return {_key(synonym): name for synonym, name in _all_synonyms()}


@cache
def _synonym_words() -> frozenset[str]:
    return (
        frozenset(split_words(" ".join(synonym for synonym, _ in _all_synonyms())))
        | _OF_AN_EXAM
        | _OF_A_RESULT
        | _OF_A_BOOKING
    )


@cache
def _synonyms_by_words(known: Vocabulary) -> dict[frozenset[str], str]:
    found: dict[frozenset[str], str] = {}
    for synonym, name in _all_synonyms():
        words = frozenset(translate(split_words(synonym), known.headers[ENGLISH]))
        if words not in _TOO_VAGUE:
            found.setdefault(words, name)
    return found
