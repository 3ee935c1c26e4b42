"""What the form holds for one patient, and how it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from retinatriage.care.encounter import NOTE, VISIT_DATE, Encounter, exam_as_typed, read_encounter
from retinatriage.care.result import Assessment
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.typed_dates import spelled
from retinatriage.settings import Settings
from retinatriage_gui.pages.assess.live import assessed

if TYPE_CHECKING:
    from retinatriage.care.record import Chart, Patient, Record
    from retinatriage.records.history import History

UNCHANGING = ("birth_date", "sex", "diabetes_type", "diagnosis_date")


@dataclass(frozen=True)
class Typed:
    """The form at one moment."""

    patient_id: str = ""
    name: str = ""
    values: Mapping[str, str] = field(default_factory=dict)

    @property
    def owner(self) -> tuple[str, str]:
        return self.patient_id, self.name

    def with_values(self, changes: Mapping[str, str]) -> "Typed":
        """An empty text clears its value."""
        return replace(self, values={name: text for name, text in {**self.values, **changes}.items() if text})


class Older(NamedTuple):
    """A value that has a date of its own."""

    typed: str
    day: date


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
    taken: dict[str, Older] = field(default_factory=dict)
    may_move: bool = False
    """Whether the user has asked to correct the record, so that another date is its own and not a further visit's."""

    @property
    def day(self) -> date | None:
        """A correction stays on its visit's day, unless another is typed."""
        return self.record.content.date if self.record else None

    @property
    def past_day(self) -> date | None:
        return None if self.day == date.today() else self.day

    def belongs_to_another(self, typed: Typed) -> bool:
        return bool(typed.values) and any(was and was != now for was, now in zip(self.owner, typed.owner, strict=True))

    def is_redated(self, typed: Typed) -> bool:
        """Tell whether another day has been given to a saved visit, with no word on whether it is the same one."""
        if not self.record or self.may_move:
            return False
        is_cleared = VISIT_DATE in self.safe.values and VISIT_DATE not in typed.values
        return (date.today() if is_cleared else self.day_of(typed.values)) != self.day

    def question(self, typed: Typed) -> str:
        """What to ask once the values belong to another."""
        stays = self.record and typed.patient_id != self.owner[0]
        how = "are saved for {}, and stay there until withdrawn on the Patients page" if stays else "were typed for {}"
        owner = ", ".join(filter(None, self.owner))
        question = f"These values {how.format(owner)}. Are they this patient’s?"
        if "yes" in self.unsaved_symptoms(typed.values).values():
            question += (
                f" Symptoms ticked since the save go to this patient. If they are for {owner}, go back and save."
            )
        return question

    def unsaved_symptoms(self, values: Mapping[str, str]) -> dict[str, str]:
        """Symptoms come first in the form, so those that were ticked after the save may be the next patient's."""
        since_saved = values.items() - self.safe.values.items() if self.record else set()
        return {name: text for name, text in since_saved if name in (*SYMPTOMS, *SYMPTOM_DETAILS)}

    def dates(self, values: Mapping[str, str]) -> dict[str, date]:
        """The days of those among `values` that are older than the visit."""
        own = self._own_dates(values)
        return {name: day for name, day in own.items() if day < self.day_of(values)}

    def too_new(self, values: Mapping[str, str]) -> dict[str, str]:
        """Name the values that were measured after the visit, each with what to do about it."""
        return {
            name: f"This value is from {spelled(day)}, after the visit. Clear it, or change the visit date."
            for name, day in self._own_dates(values).items()
            if day > self.day_of(values) and name not in UNCHANGING
        }

    def day_of(self, values: Mapping[str, str]) -> date:
        return self.encounter({VISIT_DATE: values[VISIT_DATE]} if VISIT_DATE in values else {}).given.today

    def _own_dates(self, values: Mapping[str, str]) -> dict[str, date]:
        older = self.taken
        if record := self.record:
            older = {name: Older(record.content.inputs[name].typed, day) for name, day in record.carried.items()}
        return {name: day for name, (typed, day) in older.items() if values.get(name) == typed}

    def exam_changes(self, chart: "Chart | None") -> dict[str, str]:
        """Return the fields of the saved visit's exam that have been changed elsewhere, as they now stand."""
        if not (chart and self.record and any(each.number == self.record.number for each in chart.assessments)):
            return {}
        stored = exam_as_typed(chart, self.record)
        return {name: text for name, text in stored.items() if self.safe.values.get(name, "") != text}

    def untouched(self, changes: Mapping[str, str], typed: Typed) -> dict[str, str]:
        """Keep the changes to those fields that have not been typed in since the visit was saved."""
        return {name: text for name, text in changes.items() if typed.values.get(name) == self.safe.values.get(name)}

    def encounter(self, values: Mapping[str, str]) -> Encounter:
        return read_encounter(values, self.day)

    def checked(self, values: Mapping[str, str], chart: "Chart | None") -> Checked:
        return self.encounter(values).with_record(chart, self.dates(values), self.record)

    def assessment(self, values: Mapping[str, str], chart: "Chart | None", settings: Settings) -> Assessment:
        """For a worker's thread."""
        return replace(assessed(self.checked(values, chart), settings), note=values.get(NOTE, ""))

    def save(self, history: "History", typed: Typed, settings: Settings) -> "Record[Assessment]":
        """For the history's thread."""
        chart = history.find_chart(typed.patient_id, audited=False)
        typed = typed.with_values(self.untouched(self.exam_changes(chart), typed))
        assessment = self.assessment(typed.values, chart, settings)
        exam = self.encounter(typed.values).exam
        if not self.record:
            return history.save(typed.patient_id, assessment, typed.name, self.dates(typed.values), exam)
        history.patients.add(_patient(typed))
        # The form has no field for the inputs of a pack that is not here.
        unseen = {name: entry for name, entry in self.record.content.inputs.items() if not CATALOGUE.takes(name)}
        return history.correct_visit(self.record, replace(assessment, inputs={**assessment.inputs, **unseen}), exam)


def likely_duplicates(history: "History", typed: Typed) -> list["Patient"]:
    """Who else this may be, if saving would create a patient."""
    return [] if history.patients.find(typed.patient_id) else history.patients.likely_duplicates(_patient(typed))


def _patient(typed: Typed) -> "Patient":
    from retinatriage.care.record import Patient

    return Patient(typed.patient_id, typed.name, read_encounter(typed.values).given.day("birth_date"))
