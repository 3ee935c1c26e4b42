"""What a file states, in one shape for both formats, before anything is chosen or checked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
OWN_CODES = "urn:retinatriage:input"
"""The system of exported inputs that have no LOINC code. Its codes are their names."""
TRANSCRIBED = "urn:retinatriage:origin", "transcribed"
"""The tag of an exported measurement, which this app was told and did not make."""
EYE_SITES = {"right": "18944008", "left": "8966001"}
"""In SNOMED CT."""
EXPIRED = frozenset({"exp", "expired", "20", "40", "41", "42"})
"""The discharge dispositions for a death, in FHIR and in HL7 table 0112."""
TEST_STANDARDS, DIAGNOSIS_STANDARDS = ("loinc", "snomed"), ("icd10", "snomed")

MOST_RECORDS = 2_000_000
"""HL7 segments, or FHIR resources."""
LONGEST_TEXT = 200

NEVER = datetime.min.replace(tzinfo=UTC)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_YEAR_OR_MONTH = re.compile(r"([12][0-9]{3})(?:-?(0[1-9]|1[0-2]))?")
_STANDARDS = {
    "loinc": r"loinc|^ln$|113883\.6\.1$",
    "snomed": r"snomed|^sct|^snm?$|113883\.6\.96$",
    "icd10": r"icd.?10|^i10|113883\.6\.(90|3)$",
    "icd9": r"icd.?9|^i9|113883\.6\.(103|42|2)$",
    "read": r"read.?v?2|read\.info|ctv3|^rc$|113883\.2\.1\.6\.2$",
    "rxnorm": r"rxnorm|113883\.6\.88$",
    "atc": r"\batc\b|113883\.6\.73$",
}
"""How each code system is named in a URL, an OID or an HL7 v2 table."""
_READ_CODE = re.compile(r"(?:\w{3}\.\.|\w{4}\.|X[aEM7]\w{3}|F420\w|4[24][A-Z]\w[0-9])(?:[0-9]{2})?")
"""Five characters, and perhaps two for the term. No other system pads its codes with full stops."""
_FORMS = {"loinc": r"[0-9]{3,6}-[0-9]", "icd10": r"[A-Z][0-9][0-9A]\.?[0-9X]{0,4}", "snomed": r"[0-9]{7,18}"}


class Status(Enum):
    FINAL = "final"
    CORRECTED = "corrected"
    PENDING = "is not final"
    UNSTATED = "has no status"
    MODIFIED = "has a modifier extension that may change its meaning"
    WITHDRAWN = "was cancelled or entered in error"


UNFINISHED = (Status.PENDING, Status.UNSTATED, Status.MODIFIED)
"""They neither count nor replace a result that does."""
UNCONFIRMED = "is not confirmed"


class Code(NamedTuple):
    system: str
    code: str
    text: str = ""
    standard: str = ""
    """The standard that `system` stands for, if any, such as “loinc”."""

    @property
    def key(self) -> tuple[str, str]:
        return self.system, self.code


class When(NamedTuple):
    time: datetime
    """In the sender's zone. Where only a year or a month is stated, its start."""
    vague_days: int = 0
    """The length of that year or month."""

    @property
    def day(self) -> date:
        return self.time.date()


class Result(NamedTuple):
    codes: tuple[Code, ...]
    """At least one."""
    value: str
    units: tuple[str, ...]
    """Each way in which the file states the unit."""
    status: Status
    when: When | None
    issued: datetime
    order: str
    """With the code, what the versions of one result share. Empty where only their time tells."""
    answers: tuple[Code, ...] = ()
    """The codes of the value."""
    eye: str = ""


class Diagnosis(NamedTuple):
    codes: tuple[Code, ...]
    onset: When | None = None
    recorded: When | None = None
    sent: When | None = None
    """The time of the message that holds it."""
    ended: bool = False
    """Whether its status says so. A past `ended_on` ends it too."""
    ended_on: When | None = None
    doubt: str = ""
    """Why it cannot be taken as true, if it cannot."""
    of_a_visit: bool = False
    """Whether it is the reason for a visit or an order, whose date is no onset."""
    eye: str = ""

    @property
    def when(self) -> When | None:
        return self.onset or self.recorded

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(plain(code.text) for code in self.codes if code.text))

    @property
    def name(self) -> str:
        return next(iter(self.names), self.codes[0].code)


class Mention(NamedTuple):
    """A note, or the name of something that was done."""

    text: str
    when: When | None


class Identifier(NamedTuple):
    system: str
    value: str
    kind: str = ""
    """Its type, such as MR for a medical record number."""


class StatedDate(NamedTuple):
    text: str
    when: When | None
    """`None` if the text is no date."""


class Assertion(NamedTuple):
    """An answer that a diagnosis or a prescription gives."""

    name: str
    value: str
    when: When | None = None
    remark: str = ""
    until: When | None = None


@dataclass
class Subject:
    """All that a file states about one patient."""

    ids: list[Identifier] = field(default_factory=list)
    """The clinic's own comes first."""
    name: str = ""
    born: When | None = None
    sex: str = ""
    deceased: bool | None = None
    """As stated apart from any date."""
    status_sent: datetime = NEVER
    """The time of the message that says whether they have died."""
    died: StatedDate | None = None
    discharged_dead: bool = False
    """Whether a visit is recorded as having ended in death."""
    results: list[Result] = field(default_factory=list)
    cancelled: set[str] = field(default_factory=set)
    """Whole orders."""
    diagnoses: list[Diagnosis] = field(default_factory=list)
    procedures: list[Mention] = field(default_factory=list)
    notes: list[Mention] = field(default_factory=list)
    facts: list[Assertion] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def may_have_died(self) -> bool:
        return bool(self.died or self.deceased or self.discharged_dead)


def standard_of(system: str) -> str:
    """Return the standard that a code system's name, URL or OID stands for, or nothing."""
    return next((name for name, pattern in _STANDARDS.items() if re.search(pattern, system.lower())), "")


@lru_cache(4096)
def standard_of_code(system: str, code: str, likely: tuple[str, ...]) -> str:
    """Return a code's standard. One that states no system is of the `likely` standard whose form it has."""
    if not standard_of(system) and _READ_CODE.fullmatch(code):
        return "read"
    if system:
        # Record systems send ICD-10 under names of their own, and no other code of diabetes looks like this.
        is_diabetes = "icd10" in likely and re.fullmatch(r"E(0[89]|1[0-4])\.[0-9X]{1,4}", code)
        return standard_of(system) or ("icd10" if is_diabetes else "")
    return next((name for name in likely if re.fullmatch(_FORMS[name], code)), "")


def when_of(text: str, zone: tzinfo | None = None) -> When | None:
    """Read ISO 8601, with or without its punctuation. A time with no zone is in `zone`, or else UTC."""
    if vague := _YEAR_OR_MONTH.fullmatch(text):
        return When(datetime(int(vague[1]), int(vague[2] or 1), 1, tzinfo=UTC), 30 if vague[2] else 365)
    try:
        time = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        return None
    return When(time if time.tzinfo else time.replace(tzinfo=zone or UTC)) if 1800 < time.year < 9000 else None


def time_of(when: When | None) -> datetime:
    return when.time if when else NEVER


def flagged(value: str, flags: Iterable[str]) -> str:
    """Put “<” or “>” before a value that is flagged as off the instrument's scale."""
    return next((flag + value for flag in flags if flag in ("<", ">") and value[:1].isdigit()), value)


def plain(text: str) -> str:
    """Return one short line, with nothing in it that a terminal would obey."""
    text = text[:LONGEST_TEXT]
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", text)).split())
