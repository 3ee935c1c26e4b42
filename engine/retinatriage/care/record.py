"""What is known about one patient: who they are, and their dated records. Times are in UTC.

The history stores each kind of content as JSON, so a field added later needs a default, and none is renamed.
"""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from retinatriage.care.result import Assessment, Level
from retinatriage.inputs.catalogue import BEST_GRADE_FIRST
from retinatriage.inputs.vision import Eye


@dataclass(frozen=True)
class Patient:
    id: str
    name: str = ""
    birth_date: datetime.date | None = None

    @staticmethod
    def of(patient_id: str, name: str, born: str | None) -> "Patient":
        """Make one whose birth date is ISO text, or blank."""
        return Patient(patient_id, name, datetime.date.fromisoformat(born) if born else None)

    @property
    def described(self) -> str:
        born = f"born {self.birth_date}" if self.birth_date else ""
        about = ", ".join(filter(None, (self.name, born)))
        return f"{self.id} ({about})" if about else self.id


@dataclass(frozen=True)
class EyeResult:
    grade: str
    """One of `GRADES`. An eye that could not be seen is ungradable."""
    oedema: bool | None = None


@dataclass(frozen=True)
class Exam:
    date: datetime.date
    right: EyeResult
    left: EyeResult
    note: str = ""
    stable_treated: bool = False
    """The retinopathy has been treated, and is not active."""
    visit: datetime.datetime | None = None
    """If it was entered as part of a visit, when that visit was first saved."""

    @property
    def grade(self) -> str:
        """The worse eye's."""
        return max(self.right.grade, self.left.grade, key=BEST_GRADE_FIRST.index)


ImportedValue = str | tuple[str, str, str]
"""A value as one would type it; or, where there is more to say, that with its problem and its remark."""


@dataclass(frozen=True)
class Absence:
    """A file's word that an eye exam's appointment was not kept."""

    day: datetime.date | None = None
    """The appointment's, where the file gives it."""


@dataclass(frozen=True)
class ImportedRow:
    """One row of a list or a results sheet, or one patient of a lab file."""

    date: datetime.date
    """The day of the import."""
    values: Mapping[str, ImportedValue]
    dates: Mapping[str, datetime.date] = field(default_factory=dict)
    """The day on which a value was measured, where the file gives it."""
    kind: Literal["list", "results", "lab file"] = "list"
    source: str = ""
    """The file's name."""
    line: int = 0
    """The row's number as a spreadsheet shows it; 0 in a lab file."""
    batch: int = 0
    """Equal for one person's rows of one file."""
    listed_as: Patient | None = None
    """The file's identifiers, where they are not the register's."""
    problems: tuple[str, ...] = ()
    """What could not be read, and belongs to no one input."""
    other_cells: Mapping[str, str] = field(default_factory=dict)
    """By header, the cells that a pack may take as inputs of its own. `own_values.all_values` reads them."""
    absence: Absence | None = None

    def typed(self, name: str) -> str:
        value = self.values.get(name, "")
        return value if isinstance(value, str) else value[0]


Step = Literal["needed", "sent", "booked", "seen", "closed"]


@dataclass(frozen=True)
class ReferralStep:
    """What somebody did about a referral. One that a rule opens needs no step: it follows from the finding."""

    date: datetime.date
    """For `seen`, the day of the specialist's visit."""
    step: Step
    causes: tuple[str, ...] = ()
    """The keys of the open causes that the step concerns."""
    reason: str = ""
    by: datetime.date | None = None
    """For `needed`, the deadline; for `booked`, the appointment."""
    level: Level = "refer"


@dataclass(frozen=True)
class Decision:
    """A clinician's own date, or their word that poor vision is long-standing."""

    date: datetime.date
    reason: str
    due: datetime.date | None = None
    long_standing: tuple[Eye, ...] = ()
    findings: tuple[str, ...] = ()
    """The keys of the findings that were known. Any other makes the decision lapse."""


DIED = "died"
"""The outcome of a contact that is also a clinical fact."""


@dataclass(frozen=True)
class Contact:
    """An attempt to reach the patient, or a note about one."""

    date: datetime.date
    outcome: str
    """One of `programme.contacts.OUTCOMES`; empty for a note alone."""
    note: str = ""
    day: datetime.date | None = None
    """The appointment, when to call back, or the last day of an exclusion."""


@dataclass(frozen=True)
class Change:
    """Who replaced or withdrew something, when and why."""

    time: datetime.datetime
    account: str
    reason: str


Content = TypeVar("Content", Assessment, Exam, ImportedRow, ReferralStep, Decision, Contact)


@dataclass(frozen=True)
class Record(Generic[Content]):
    number: int
    """Rises in the order of saving, whatever the clock said."""
    patient_id: str
    time: datetime.datetime
    account: str
    content: Content
    carried: Mapping[str, datetime.date] = field(default_factory=dict)
    """The inputs that are older than the visit, each with the day on which it was first recorded."""
    corrects: int | None = None
    """The number of the version that this one replaced."""
    retired: Change | None = None
    """Set once the record has been corrected or withdrawn."""


@dataclass(frozen=True)
class EarlierIdentity:
    patient: Patient
    retired: Change


@dataclass(frozen=True)
class Chart:
    """All that is held about one patient. Records run oldest first."""

    patient: Patient
    assessments: tuple[Record[Assessment], ...] = ()
    exams: tuple[Record[Exam], ...] = ()
    retired: tuple[Record[Any], ...] = ()
    """Earlier versions and withdrawn records."""
    earlier_identities: tuple[EarlierIdentity, ...] = ()
    imports: tuple[Record[ImportedRow], ...] = ()
    referral_steps: tuple[Record[ReferralStep], ...] = ()
    decisions: tuple[Record[Decision], ...] = ()
    contacts: tuple[Record[Contact], ...] = ()
    phone: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    """The clinic's own columns, by header."""
    missing_since: datetime.date | None = None
    """The day of the first list that no longer held the patient."""
    archived: datetime.date | None = None
    unconfirmed: tuple[Patient, ...] = ()
    """The identifiers of imported rows that may be somebody else's. Such rows can only make the plan more pressing."""

    @property
    def timeline(self) -> list[Record[Any]]:
        kinds = self.imports, self.assessments, self.exams, self.referral_steps, self.decisions, self.contacts
        records: list[Record[Any]] = [record for kind in kinds for record in kind]
        return sorted(records, key=lambda record: (record.content.date, self.first_version(record)))

    def first_version(self, record: Record[Any]) -> int:
        """Return the number under which a record was first saved, which a correction does not change."""
        number = record.corrects or record.number
        if record.corrects:
            earlier = {each.number: each.corrects for each in self.retired}
            while corrects := earlier.get(number):
                number = corrects
        return number

    def exam_at(self, visit: Record[Assessment]) -> Record[Exam] | None:
        """Return the exam that was entered as part of a visit, unless it has since been moved to another day."""
        return next((each for each in self.exams_entered_with(visit) if each.content.date == visit.content.date), None)

    def exams_entered_with(self, visit: Record[Assessment]) -> list[Record[Exam]]:
        saved = self.first_saved(visit)
        return [each for each in self.exams if each.content.visit == saved]

    def first_saved(self, record: Record[Any]) -> datetime.datetime:
        """Return when a record's first version was saved. Unlike its number, this is the same in every copy."""
        number = self.first_version(record)
        return next((each.time for each in self.retired if each.number == number), record.time)
