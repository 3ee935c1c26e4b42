"""The dialogs that change a patient's record."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from retinatriage.care.record import Exam, EyeResult, Patient, Record
from retinatriage.care.record_text import kind
from retinatriage.care.result import Assessment
from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Choice
from retinatriage.records.history import History
from retinatriage.records.kinds import Erasure
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.pages.patients.finder import Finder
from retinatriage_gui.pages.patients.words import OEDEMA, who
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.fields import ChoiceField
from retinatriage_gui.widgets.form_dialog import DateLine, FormDialog, Line
from retinatriage_gui.widgets.parts import Item, button, row

KEPT = "The earlier version is kept."


class Edit(FormDialog):
    saved = Signal(object)
    """With the job's result."""

    def __init__(self, parent: QWidget, history: HistoryAccess, title: str, text: str, verb: str, *items: Item) -> None:
        super().__init__(parent, title, text, verb, *items)
        self._history = history
        self._at_first = self._typed()

    def save(self, job: Callable[[History], object]) -> None:
        def done(result: object) -> None:
            self.saved.emit(result)
            self.accept()

        self._history.start_saving(job, done, self.failed)

    def unsaved(self) -> bool:
        return self._typed() != self._at_first

    def _typed(self) -> list[str]:
        return [field.text() for field in self.findChildren(QWidget) if isinstance(field, Line | ChoiceField)]


class ExamDialog(Edit):
    def __init__(
        self, parent: QWidget, history: HistoryAccess, patient: Patient, record: Record[Exam] | None = None
    ) -> None:
        self._patient, self._record = patient, record
        exam = record.content if record else None
        self.day = DateLine("Exam date", exam.date if exam else None)
        self.right = _EyeFields("Right", exam.right if exam else EyeResult(""))
        self.left = _EyeFields("Left", exam.left if exam else EyeResult(""))
        self.treated = _choice("stable_treated", "Treated, and stable", "yes" if exam and exam.stable_treated else "")
        self.note, self.reason = Line("Note", exam.note if exam else ""), Line("Reason for the correction")
        # Today is never filled in unasked: an old exam under today's date would put the next one off.
        today = button("Today", lambda: self.day.set_day(date.today()), keys="Ctrl+T")
        today.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        when = row(self.day, today)
        when.setAlignment(today, Qt.AlignmentFlag.AlignBottom)
        title, text = (
            ("Correct an eye exam", f"{who(patient)}\n{KEPT}") if exam else ("Record an eye exam", who(patient))
        )
        fields = when, self.right, self.left, self.note, self.treated, self.reason
        super().__init__(parent, history, title, text, "Save", *fields)
        self.reason.setVisible(bool(exam))
        self.day.setFocus()

    def submit(self) -> None:
        if not (day := _day(self.day, "last_exam_date")):
            raise RefusedError("Type the exam’s date, or press Ctrl+T for today.")
        exam = Exam(day, self.right.eye(), self.left.eye(), self.note.text(), self.treated.text() == "yes")
        exam, reason = replace(exam, visit=self._record.content.visit if self._record else None), self.reason.text()
        if not (record := self._record):
            self.save(lambda history: history.save_exam(self._patient.id, exam))
        elif exam == record.content:
            self.accept()
        else:
            self.save(lambda history: history.correct(record.number, exam, reason))


class _EyeFields(QWidget):
    def __init__(self, side: str, eye: EyeResult) -> None:
        super().__init__()
        self.grade = _choice("last_exam_grade", f"{side} eye: retinopathy grade", eye.grade)
        self.oedema = _choice("known_oedema", f"{side} eye: macular oedema, if known", OEDEMA[eye.oedema])
        self.setLayout(row(self.grade, self.oedema, gap=12))

    def eye(self) -> EyeResult:
        if not self.grade.text():
            self.grade.setFocus()
        return EyeResult(self.grade.text(), {text: value for value, text in OEDEMA.items()}[self.oedema.text()])


class IdentifiersDialog(Edit):
    def __init__(self, parent: QWidget, history: HistoryAccess, patient: Patient) -> None:
        self._patient = patient
        self.id, self.name = Line("Patient ID", patient.id), Line("Name", patient.name)
        self.born, self.reason = DateLine("Birth date", patient.birth_date), Line("Reason for the correction")
        fields = row(self.id, self.born, gap=12), self.name, self.reason
        super().__init__(parent, history, "Correct identifiers", KEPT, "Save", *fields)
        self.id.ask_again()

    def submit(self) -> None:
        corrected, reason = Patient(self.id.text(), self.name.text(), _day(self.born, "birth_date")), self.reason.text()
        self.save(lambda history: history.patients.correct(self._patient.id, corrected, reason))


class WithdrawDialog(Edit):
    def __init__(self, parent: QWidget, history: HistoryAccess, record: Record[Any]) -> None:
        self._number, self.reason = record.number, Line("Reason")
        with_it = (
            " Nor does any eye exam that was entered as part of it." if isinstance(record.content, Assessment) else ""
        )
        text = (
            f"The {kind(record.content).lower()} of {record.content.date} no longer counts for the plan."
            f"{with_it} It stays among the earlier versions."
        )
        super().__init__(parent, history, "Withdraw a record", text, "Withdraw", self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        if not (reason := self.reason.text()):
            raise RefusedError("Give the reason, such as “saved to the wrong patient”.")
        self.save(lambda history: history.withdraw(self._number, reason))


class MergeDialog(Edit):
    """`saved` gives the duplicate's ID."""

    def __init__(self, parent: QWidget, history: HistoryAccess, kept: Patient, keep_the_other: bool = False) -> None:
        self._kept, self._keep_the_other = kept, keep_the_other
        self.finder = Finder(history, "Likely duplicates", lambda history: history.patients.likely_duplicates(kept))
        self.finder.list.setFixedHeight(150)
        text = f"Choose another record of {who(kept)}. All that it holds moves here, and both IDs then lead here."
        if keep_the_other:
            text = f"Choose the patient who {who(kept)} is. The results move there, and both IDs then lead there."
        super().__init__(parent, history, "Merge a duplicate", text, "Merge…", self.finder)
        self.finder.picked.connect(self.go.click)
        self.finder.refresh()
        self.finder.setFocus()

    def submit(self) -> None:
        def merge(history: History) -> str:
            history.patients.merge(duplicate.id, kept.id)
            return duplicate.id

        if not (chosen := self.finder.list.chosen()):
            raise RefusedError("Choose the other record in the list.")
        duplicate, kept = (self._kept, chosen) if self._keep_the_other else (chosen, self._kept)
        question = f"Merge\n{who(duplicate)}\ninto\n{who(kept)}?\n\nThis cannot be undone."
        if not confirm(self, "The same person?", question, "Merge"):
            raise RefusedError("Nothing was merged.")
        self.save(merge)


class EraseDialog(Edit):
    def __init__(self, parent: QWidget, history: HistoryAccess, patient: Patient) -> None:
        self._patient, self.id = patient, Line("Type the patient’s ID to confirm")
        text = f"{who(patient)}\n\nThis removes the patient and all of their records. It cannot be undone."
        super().__init__(parent, history, "Erase a patient", text, "Erase for good", self.id)
        self.id.setFocus()

    def unsaved(self) -> bool:
        return False

    def submit(self) -> None:
        if self.id.text() != self._patient.id:
            raise RefusedError(f"That is not {self._patient.id}. Nothing was erased.")
        self.save(lambda history: history.erase(self._patient.id))


def erased(parent: QWidget, erasure: Erasure) -> FormDialog:
    """Which copies still hold the patient."""
    groups = {"Still in:": erasure.still_in, "Could not be checked:": erasure.unchecked}
    copies = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    copies.setPlainText("\n\n".join("\n".join([name, *map(str, paths)]) for name, paths in groups.items() if paths))
    copies.setAccessibleName("Copies")
    copies.setFixedHeight(170)
    left = "These copies are unchanged: delete them if the patient must go from them too."
    text = f"{left if copies.toPlainText() else 'No backup holds the patient.'} Exports and printouts are not affected."
    dialog = FormDialog(parent, "The patient is erased", text, "Close", copies)
    copies.setVisible(bool(copies.toPlainText()))
    dialog.only_informs()
    return dialog


def _choice(like: str, caption: str, answer: str) -> ChoiceField:
    spec = CATALOGUE[like]
    assert isinstance(spec, Choice)
    field = ChoiceField(replace(spec, label=caption))
    field.set_text(answer)
    return field


def _day(line: DateLine, name: str) -> date | None:
    given = check({name: line.day()})
    if not (day := given.day(name)):
        line.ask_again()
    if given.problems:
        raise RefusedError(f"{line.edit.accessibleName()}: {given.problems[name]}")
    return day
