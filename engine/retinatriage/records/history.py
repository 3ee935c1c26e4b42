"""An open history, from `opening.open_history` or `opening.set_up`."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Self

from retinatriage.care.record import Chart, Content, Exam, Patient, Record, ReferralStep
from retinatriage.care.result import Assessment, ModelVersion
from retinatriage.errors import RefusedError
from retinatriage.records import audit, timeline
from retinatriage.records.backups.schedule import Backups
from retinatriage.records.database import Store
from retinatriage.records.driver import Database
from retinatriage.records.erasure import erase
from retinatriage.records.export import export
from retinatriage.records.folder import now
from retinatriage.records.kinds import Erasure, Event
from retinatriage.records.patients import Patients, admit, number_of
from retinatriage.records.plans import Plans
from retinatriage.records.register import Register
from retinatriage.records.vault.access import Access

_MODELS = """(SELECT number AS record, model, version FROM records WHERE model NOTNULL
              UNION ALL SELECT record, model, version FROM other_models)"""


class History:
    """Use it from the thread that opened it. A call that returns is on the disk; one that raises changed nothing."""

    def __init__(self, store: Store, held: ExitStack) -> None:
        self.store, self._held = store, held
        self.patients = Patients(store)
        self.backups = Backups(store)
        self.access = Access(store)
        self.register = Register(store)
        self.plans = Plans(store)
        self.folder = store.folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._held.close()

    def save(
        self,
        patient_id: str,
        assessment: Assessment,
        name: str = "",
        carried: Mapping[str, date] | None = None,
        exam: Exam | None = None,
    ) -> Record[Assessment]:
        """Save a visit, with any eye exam that was done at it, and create the patient if they are new.

        `carried` dates the inputs that were taken over from `last_values`.
        """
        born, time = assessment.inputs.get("birth_date"), now()
        with self.store.writing() as db:
            patient = admit(db, Patient.of(patient_id, name, born.typed if born else None))
            if exam:
                _add_exam(db, patient, replace(exam, visit=time))
            record = timeline.append(db, patient, assessment, carried or {}, time=time)
            audit.note(db, "saved", patient, f"assessment, record {record.number}")
            return record

    def save_exam(self, patient_id: str, exam: Exam) -> Record[Exam]:
        with self.store.writing() as db:
            return _add_exam(db, number_of(db, patient_id), exam)

    def add_records(self, patient_ids: Sequence[str], make: Callable[[Chart], Content]) -> list[Record[Content]]:
        """Add to each patient what `make` gives for their chart as it stands. All are added, or none."""
        with self.store.writing() as db:
            patients = dict.fromkeys(number_of(db, each) for each in patient_ids)
            return [_add_record(db, patient, make) for patient in patients]

    def add_in_turn(self, patient_id: str, makers: Sequence[Callable[[Chart], Any]]) -> None:
        """As `add_records` for one patient, where each of `makers` sees what those before it added."""
        with self.store.writing() as db:
            patient = number_of(db, patient_id)
            for make in makers:
                _add_record(db, patient, make)

    def correct(self, number: int, corrected: Content, reason: str = "") -> Record[Content]:
        """Put a new version in a record's place. Assess it for the visit's own day, to keep it there."""
        with self.store.writing() as db:
            return _correct(db, number, corrected, reason)

    def correct_visit(self, visit: Record[Assessment], corrected: Assessment, exam: Exam | None) -> Record[Assessment]:
        """Correct a visit, and add, correct or withdraw the eye exam that was entered as part of it."""
        with self.store.writing() as db:
            patient = number_of(db, visit.patient_id)
            chart = timeline.chart(db, patient)
            saved = chart.exam_at(visit)
            if exam and not saved:
                _add_exam(db, patient, replace(exam, visit=chart.first_saved(visit)))
            elif saved and not exam:
                _withdraw(db, saved.number, "Removed from its visit")
            elif saved and exam:
                exam = replace(exam, note=saved.content.note, visit=saved.content.visit)
                if exam != saved.content:
                    _correct(db, saved.number, exam, "")
            return _correct(db, visit.number, corrected, "")

    def withdraw(self, number: int, reason: str = "") -> None:
        """For a record that should not be there, such as one saved to the wrong patient. It stays in `retired`.

        A visit takes with it the eye exam that was entered as part of it.
        """
        with self.store.writing() as db:
            patient, record = _withdraw(db, number, reason)
            if isinstance(record.content, Assessment):
                for exam in timeline.chart(db, patient).exams_entered_with(record):
                    _withdraw(db, exam.number, reason)

    def chart(self, patient_id: str, audited: bool = True) -> Chart:
        """Open a patient. Only a second reading of one who is already on screen goes without `audited`."""
        with self.store.reading() as db:
            patient = number_of(db, patient_id)
            chart = timeline.chart(db, patient)
        if audited:
            audit.note_access(self.store, "viewed", patient)
        return chart

    def find_chart(self, patient_id: str, audited: bool = True) -> Chart | None:
        """As `chart`, for an ID that may be nobody's."""
        return self.chart(patient_id, audited) if self.patients.find(patient_id) else None

    def assessments_as_saved(self, patient_id: str) -> list[dict[str, Any]]:
        with self.store.reading() as db:
            patient = number_of(db, patient_id)
            saved = timeline.as_saved(db, patient)
        audit.note_access(self.store, "viewed", patient)
        return saved

    def model_versions(self) -> dict[ModelVersion, int]:
        """How many results each has had a part in."""
        with self.store.reading() as db:
            rows = db.execute(f"SELECT model, version, count(*) FROM {_MODELS} GROUP BY 1, 2")
            return {ModelVersion(model, version): count for model, version, count in rows}

    def results_by(self, model: ModelVersion, before: int | None = None, limit: int = 500) -> list[Record[Assessment]]:
        """Newest first, retired ones too, since they may have been acted on. `before` is a page's last number."""
        audit.note_access(self.store, "viewed", detail=f"results of {model.id} {model.version}")
        with self.store.reading() as db:
            numbers = f"SELECT record FROM {_MODELS} WHERE model = ? AND version = ? AND record < ?"
            page = f"records.number IN ({numbers} ORDER BY 1 DESC LIMIT ?) ORDER BY records.number DESC"
            return timeline.select(db, page, model.id, model.version, before or sys.maxsize, limit)

    def audit_trail(self, patient_id: str | None = None, before: int | None = None, limit: int = 500) -> list[Event]:
        """Newest first. `before` is a page's last number."""
        audit.take_pending(self.store)
        with self.store.reading() as db:
            return audit.events(db, None if patient_id is None else number_of(db, patient_id), before, limit)

    def note_export(self, patient_id: str, what: str) -> None:
        """Audit what leaves by another way. `what` is a fixed phrase, such as "report": it outlives an erasure."""
        with self.store.reading() as db:
            patient = number_of(db, patient_id)
        audit.note_access(self.store, "exported", patient, what)

    def export(self, path: Path, patient_id: str | None = None) -> int:
        """Write one patient, or all, as JSON, and count them."""
        return export(self.store, path, patient_id)

    def erase(self, patient_id: str) -> Erasure:
        return erase(self.store, patient_id)


def _add_record(db: Database, patient: int, make: Callable[[Chart], Content]) -> Record[Content]:
    record = timeline.append(db, patient, make(timeline.chart(db, patient)), {})
    step = f" {record.content.step}" if isinstance(record.content, ReferralStep) else ""
    audit.note(db, "saved", patient, f"{timeline.KINDS[type(record.content)]}{step}, record {record.number}")
    return record


def _add_exam(db: Database, patient: int, exam: Exam) -> Record[Exam]:
    record = timeline.append(db, patient, exam, {})
    audit.note(db, "saved", patient, f"eye exam, record {record.number}")
    return record


def _correct(db: Database, number: int, corrected: Content, reason: str) -> Record[Content]:
    patient, earlier = timeline.retire(db, number, reason)
    if type(earlier.content) is not type(corrected):
        raise RefusedError("A record can only be corrected by one of its own kind.")
    record = timeline.append(db, patient, corrected, timeline.still_carried(earlier, corrected), corrects=number)
    audit.note(db, "corrected", patient, f"record {number} by record {record.number}")
    return record


def _withdraw(db: Database, number: int, reason: str) -> tuple[int, Record[Any]]:
    patient, record = timeline.retire(db, number, reason)
    audit.note(db, "corrected", patient, f"record {number} withdrawn")
    return patient, record
