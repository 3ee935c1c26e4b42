"""What the form holds for one patient, and how it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING

from retinatriage.care.result import Assessment
from retinatriage.inputs.checking import check
from retinatriage.inputs.vision import DISTANCE_ACUITIES
from retinatriage.settings import Settings
from retinatriage_gui.pages.assess.earlier import read_earlier
from retinatriage_gui.pages.assess.live import assessed

if TYPE_CHECKING:
    from retinatriage.records.history import History
    from retinatriage.records.kinds import LastValue, Patient, Record


@dataclass(frozen=True)
class Typed:
    """The form at one moment."""

    patient_id: str = ""
    name: str = ""
    values: Mapping[str, str] = field(default_factory=dict)


EXAMPLE = Typed(
    "EXAMPLE",
    "Fictional example",
    {
        "age": "58 years",
        "sex": "female",
        "diabetes_type": "type 2",
        "diabetes_years": "11 years",
        "insulin": "no",
        "hba1c": "8.4 %",
        "systolic_bp": "146 mmHg",
        "diastolic_bp": "84 mmHg",
        "hemoglobin": "13.9 g/dL",
        "bun": "15 mg/dL",
    },
)


@dataclass
class Visit:
    safe: Typed = field(default_factory=Typed)
    """What the form can hold without there being anything to lose."""
    owner: tuple[str, str] = ("", "")
    """The ID and the name under which the values were typed."""
    record: "Record[Assessment] | None" = None
    """The saved record that saving again corrects."""
    offered: Mapping[str, "LastValue"] = field(default_factory=dict)
    taken: dict[str, "LastValue"] = field(default_factory=dict)
    """Values that date from before this visit."""

    @property
    def day(self) -> date | None:
        """A correction stays on its visit's day."""
        return self.record.content.date if self.record else None

    def belongs_to_another(self, typed: Typed) -> bool:
        now = (typed.patient_id, typed.name)
        return bool(typed.values) and any(was and was != is_ for was, is_ in zip(self.owner, now, strict=True))

    def save(self, history: "History", typed: Typed, settings: Settings) -> "Record[Assessment]":
        """For the history's thread."""
        earlier = read_earlier(history, typed.patient_id, self.record) if DISTANCE_ACUITIES & {*typed.values} else {}
        assessment = assessed(replace(check(typed.values, self.day), earlier=earlier), settings)
        if self.record:
            history.patients.add(_patient(typed))
            return history.correct(self.record.number, assessment)
        carried = {name: value.date for name, value in self.taken.items() if typed.values.get(name) == value.typed}
        return history.save(typed.patient_id, assessment, typed.name, carried)


def likely_duplicates(history: "History", typed: Typed) -> list["Patient"]:
    """Who else this may be, if saving would create a patient."""
    return [] if history.patients.find(typed.patient_id) else history.patients.likely_duplicates(_patient(typed))


def _patient(typed: Typed) -> "Patient":
    from retinatriage.records.kinds import Patient

    return Patient(typed.patient_id, typed.name, check(typed.values).day("birth_date"))
