"""Whether two IDs or names are one person's. Lists, lab files, the form and the register all ask here."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from hashlib import sha256
from typing import Literal, NamedTuple

from retinatriage.care.observations import entry_of
from retinatriage.care.record import ImportedRow, Patient
from retinatriage.inputs.catalogue import CATALOGUE

SIMILAR_NAMES = 0.8
"""How alike two names must be, by difflib's ratio, to be spellings of one."""
YEARS_APART = 2
"""Ages that differ by more than this are two people's."""
STAND_IN = "no-ID-"

Likeness = Literal["same", "unconfirmed", "similar", "different"]
_BEST_FIRST: tuple[Likeness, ...] = ("same", "similar", "unconfirmed")

# Letters whose stroke or ligature Unicode does not treat as an accent, and the marks that part words.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th", "\u02bc": ""}
    | dict.fromkeys(",;^", " ")
)


def words(text: str) -> list[str]:
    """Split text into words without case, accents or punctuation: "O'Brien, Zoë" gives obrien and zoe."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return text.lower().split()
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return "".join(c for c in plain if c.isalnum() or c.isspace() or unicodedata.category(c) == "Mc").split()


def folded_id(patient_id: str) -> str:
    """Return the form in which IDs are compared. Spreadsheets drop leading zeros, so those do not count."""
    return "".join(words(patient_id)).lstrip("0")


def folded_name(name: str) -> str:
    """Return the form in which names are compared: their words, in any order."""
    return " ".join(sorted(words(name.replace("-", " "))))


def similar_names(name: str, other: str) -> bool:
    """Say whether one name has all the words of the other, or nearly its spelling. A blank is like no name."""
    name, other = folded_name(name), folded_name(other)
    shorter, longer = sorted((set(name.split()), set(other.split())), key=len)
    return bool(shorter) and (shorter <= longer or SequenceMatcher(None, name, other).ratio() >= SIMILAR_NAMES)


def likeness(one: Patient, other: Patient) -> Likeness:
    """Compare the names and birth dates of two holders of one ID.

    `same`: they agree in all that both give. `unconfirmed`: they give nothing to compare. `similar`: the name has
    changed, but the birth date or most of the name has not. `different`: two people, until somebody says otherwise.
    """
    both_born = bool(one.birth_date and other.birth_date)
    if both_born and one.birth_date != other.birth_date:
        return "different"
    if not (one.name and other.name):
        return "same" if both_born else "unconfirmed"
    if one.name == other.name or folded_name(one.name) == folded_name(other.name):
        return "same"
    return "similar" if both_born or similar_names(one.name, other.name) else "different"


class Person(NamedTuple):
    """A patient's identifiers, with what else can tell two holders of one ID apart."""

    patient: Patient
    sex: str = ""
    birth_year: int | None = None
    """As an age gives it, so it may be a year out."""


def person_likeness(one: Person, other: Person) -> Likeness:
    """As `likeness`. Where no birth date settles it, another sex or another age is another person."""
    alike = likeness(one.patient, other.patient)
    if one.patient.birth_date and other.patient.birth_date:
        return alike
    years = [each.patient.birth_date.year if each.patient.birth_date else each.birth_year for each in (one, other)]
    other_age = years[0] is not None and years[1] is not None and abs(years[0] - years[1]) > YEARS_APART
    other_sex = bool(one.sex and other.sex and one.sex != other.sex)
    return "different" if other_age or (other_sex and alike != "same") else alike


def best_matches(person: Person, candidates: Sequence[Person]) -> tuple[Likeness, list[int]]:
    """Return the places of the candidates who are most like a person, and how alike they are."""
    judged = [person_likeness(candidate, person) for candidate in candidates]
    for wanted in _BEST_FIRST:
        if wanted in judged:
            return wanted, [place for place, alike in enumerate(judged) if alike == wanted]
    return "different", []


def is_renamed(known: Patient, listed: Patient) -> bool:
    """Tell whether a name has only gained or lost a part, beside the same birth date. A twin's would differ more."""
    shorter, longer = sorted((set(folded_name(each.name).split()) for each in (known, listed)), key=len)
    return bool(known.birth_date) and known.birth_date == listed.birth_date and shorter <= longer


def person_of(patient_id: str, name: str, rows: Sequence[ImportedRow]) -> Person:
    """Describe the person whom some rows of a file are about."""
    born, age, last = _last_given(rows, "birth_date"), _last_given(rows[-1:], "age"), rows[-1]
    year = last.dates.get("age", last.date).year - int(float(entry_of("age", age).value)) if age else None
    return Person(Patient.of(patient_id, name, born), _last_given(rows, "sex"), year)


class StandIns:
    """Makes IDs for the rows of one file that have none. The same row gets the same ID at the next import."""

    def __init__(self) -> None:
        self._repeats = Counter[object]()

    def id_for(self, name: str, phone: str, row: ImportedRow) -> str:
        name, born = folded_name(name), _last_given([row], "birth_date")
        known: object = (name, born)
        if not (name and born):
            # With so little to go by, two rows that look alike may be two people.
            phones = ", ".join(sorted(phone.split(", ")))
            built_in = sorted(row.values.keys() & CATALOGUE.keys())
            traits = (name, phones) if name else tuple((each, row.typed(each)) for each in built_in)
            self._repeats[traits] += 1
            known = (traits, self._repeats[traits])
        return STAND_IN + sha256(repr(known).encode()).hexdigest()[:10]


def _last_given(rows: Sequence[ImportedRow], name: str) -> str:
    return next(filter(None, (row.typed(name) for row in reversed(rows))), "")
