"""Report, handout and note for the result on screen."""

from collections.abc import Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import button, row
from retinatriage_gui.widgets.result import Result


class PaperButtons(QWidget):
    def __init__(self, context: Context, result: Result, patient: Callable[[], tuple[str, str]]) -> None:
        """`patient` gives the ID and the name."""
        super().__init__()
        self._context, self._result, self._patient = context, result, patient
        self.report = button("Report…", lambda: self._preview("report"), keys="Ctrl+P")
        self.handout = button("Handout…", lambda: self._preview("handout"))
        self.note = button("Copy note", self._copy_note, keys="Ctrl+Shift+C")
        self.setLayout(row(self.report, self.handout, self.note))
        result.changed.connect(self._follow_result)
        self._follow_result()

    def _follow_result(self) -> None:
        self.setEnabled(self._result.assessment is not None)
        self.note.setText("Copy note")

    def _preview(self, kind: str) -> None:
        from retinatriage_gui.widgets.preview import Preview

        if assessment := self._result.assessment:
            patient_id, name = self._patient()
            preview = Preview(self, self._context, kind, assessment, patient_id, name)
            preview.sent.connect(lambda: self._audit(patient_id, kind))
            preview.open()

    def _copy_note(self) -> None:
        from retinatriage.care.paper.note import note

        if assessment := self._result.assessment:
            patient_id, name = self._patient()
            QGuiApplication.clipboard().setText(note(assessment, patient_id, name))
            self.note.setText("Copied")
            self._audit(patient_id, "note")

    def _audit(self, patient_id: str, what: str) -> None:
        if patient_id:
            self._context.history.peek(
                lambda h: h.note_export(patient_id, what) if h.patients.find(patient_id) else None
            )
