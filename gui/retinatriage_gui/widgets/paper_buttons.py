"""Report, handout, note and FHIR file for the result on screen."""

from collections.abc import Callable, Mapping
from datetime import date

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from retinatriage.files import write_whole
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.dialogs import file_to_write
from retinatriage_gui.widgets.parts import button, row
from retinatriage_gui.widgets.result import Result


class PaperButtons(QWidget):
    def __init__(
        self,
        context: Context,
        result: Result,
        patient: Callable[[], tuple[str, str]],
        dates: Callable[[], Mapping[str, date]] | None = None,
    ) -> None:
        """`patient` gives the ID and the name, and `dates` the days of older inputs, which a FHIR file must state."""
        super().__init__()
        self._context, self._result, self._patient = context, result, patient
        self.report = button("Report…", lambda: self._preview("report"), keys="Ctrl+P")
        self.handout = button("Handout…", lambda: self._preview("handout"))
        self.note = button("Copy note", self._copy_note, keys="Ctrl+Shift+C")
        self.setLayout(buttons := row(self.report, self.handout, self.note, gap=4))
        if dates:
            self.fhir = button("FHIR…", lambda: self._save_fhir(dates()))
            self.fhir.setToolTip("Save the result as a FHIR file for the health record")
            buttons.addWidget(self.fhir)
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

    def _save_fhir(self, dates: Mapping[str, date]) -> None:
        from retinatriage.exchange.messages.export import fhir_bundle

        if assessment := self._result.assessment:
            patient_id, name = self._patient()
            if path := file_to_write(self, "Save as FHIR", f"risk-assessment-{assessment.date}.json"):
                self._audit(patient_id, "FHIR file")
                self._context.engine.run(lambda: write_whole(path, fhir_bundle(assessment, patient_id, name, dates)))

    def _audit(self, patient_id: str, what: str) -> None:
        if patient_id:
            self._context.history.peek(
                lambda h: h.note_export(patient_id, what) if h.patients.find(patient_id) else None
            )
