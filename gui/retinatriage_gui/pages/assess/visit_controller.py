"""The form together with the visit that it holds: whose the values are, how old, and whether they are saved."""

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from retinatriage.care.encounter import EXAM_FIELDS, FIELDS, NOTE, VISIT_DATE
from retinatriage.care.result import Assessment
from retinatriage_gui.pages.assess.visit import UNCHANGING, Older, Typed, Visit
from retinatriage_gui.widgets.form import Form

if TYPE_CHECKING:
    from retinatriage.care.record import Chart, Record


class VisitController(QObject):
    changed = Signal()
    """What is typed, or the visit that it belongs to."""

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.form, self.visit = form, Visit()
        form.changed.connect(self._follow_typing)
        for field in (form.patient_id, form.name):
            field.changed.connect(self._follow_typing)
            field.line.editingFinished.connect(self.settle_owner)

    def typed(self) -> Typed:
        return Typed(self.form.patient_id.text(), self.form.name.text(), self.form.values())

    def is_unsaved(self) -> bool:
        return self.typed() not in (self.visit.safe, Typed())

    def in_doubt(self) -> bool:
        """Whether the ID or the name has changed since the values were typed, or the day since they were saved."""
        return self.visit.belongs_to_another(typed := self.typed()) or self.visit.is_redated(typed)

    def dates(self) -> dict[str, date]:
        return self.visit.dates(self.form.values())

    def day(self) -> date:
        return self.visit.day_of(self.form.values())

    def start(self, typed: Typed, record: "Record[Assessment] | None" = None) -> None:
        self.visit = Visit(typed, record=record, may_move=record is not None)
        self.show_owner(typed.owner)
        self.form.set_values(typed.values)

    def show_owner(self, owner: tuple[str, str]) -> None:
        self.visit.owner = owner
        for field, text in zip((self.form.patient_id, self.form.name), owner, strict=True):
            with QSignalBlocker(field):
                field.set_text(text)

    def settle_owner(self) -> None:
        if not self.in_doubt():
            self.visit.owner = self.typed().owner

    def follow_exam(self, chart: "Chart | None") -> None:
        """Show the saved visit's exam as the record now has it, so that saving again undoes no correction."""
        if changes := self.visit.exam_changes(chart):
            untouched = self.visit.untouched(changes, self.typed())
            self.visit.safe = self.visit.safe.with_values(changes)
            self.form.fill(untouched)

    def start_further_visit(self) -> None:
        """Make the values another visit of the same patient, without the exam and the note that are on record."""
        blanks: dict[str, str] = {}
        for group in (EXAM_FIELDS, (NOTE,)) if self.visit.record else ():
            cleared = dict.fromkeys(group, "")
            blanks |= cleared if self.visit.untouched(cleared, self.typed()) == cleared else {}
        self.detach()
        self.form.fill(blanks)

    def detach(self) -> None:
        """Make the values an unsaved visit of today, so that saving corrects no record. Older ones keep their dates."""
        values, past = self.form.values(), self.visit.past_day
        if past and VISIT_DATE not in values and not values.keys().isdisjoint(EXAM_FIELDS):
            # An old exam under today's date would put the next one off.
            self.form.fill({VISIT_DATE: str(past)})
        dates = (dict.fromkeys(values.keys() - FIELDS.keys(), past) if past else {}) | self.dates()
        self.visit = Visit(owner=self.visit.owner, taken={name: Older(values[name], dates[name]) for name in dates})
        self.changed.emit()

    def correct_date(self) -> None:
        self.visit.may_move = True
        self.form.fill({VISIT_DATE: self.form.visit_date.text() or str(date.today())})

    def start_another_day(self) -> None:
        """Leave the saved visit as it is, and keep only what has been typed since."""
        saved = self.visit.safe.values.items() & self.form.values().items()
        self.visit = Visit(owner=self.visit.owner)
        self.form.fill({name: "" for name, _ in saved if name not in UNCHANGING})

    def keep_values(self) -> None:
        if self.form.patient_id.text() != self.visit.owner[0]:
            self.detach()
        self.visit.owner = self.typed().owner
        self.changed.emit()

    def drop_values(self) -> None:
        (patient_id, name), symptoms = self.visit.owner, self.visit.unsaved_symptoms(self.form.values())
        if self.form.patient_id.text() != patient_id and self.form.name.text() == name:
            self.form.name.set_text("")
        self.form.set_values({})
        self.settle_owner()
        self.form.fill(symptoms)

    def _follow_typing(self) -> None:
        if not (typed := self.typed()).values and self.visit.owner != typed.owner:
            self.visit = Visit()
        self.changed.emit()
