"""Report, handout, referral letter, note and FHIR file for the result on screen."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from retinatriage.care.result import Assessment
from retinatriage.files import write_whole
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.clipboard import copy_privately
from retinatriage_gui.widgets.dialogs import file_to_write
from retinatriage_gui.widgets.parts import button, row, set_role
from retinatriage_gui.widgets.result import Result


class CurrentPlan(QObject):
    """Stands in for a `Result` on a page that shows the plan in another form."""

    changed = Signal()
    assessment: Assessment | None = None

    def show_assessment(self, assessment: Assessment | None) -> None:
        self.assessment = assessment
        self.changed.emit()


class PaperButtons(QWidget):
    def __init__(
        self,
        context: Context,
        result: Result | CurrentPlan,
        patient: Callable[[], tuple[str, str]],
        dates: Callable[[], Mapping[str, date]],
        fetch: Callable[[Callable[[Assessment], object]], object] | None = None,
        once_saved: Callable[[Callable[[], object]], object] = lambda go_on: go_on(),
    ) -> None:
        """`patient` gives the ID and the name, and `dates` the days of inputs that are older than the visit.

        `fetch` hands over the assessment to use in place of the one on screen. `once_saved` puts what is typed on
        record, since a referral letter is written from the record.
        """
        super().__init__()
        self._context, self._result, self._patient, self._dates, self._fetch = context, result, patient, dates, fetch
        self.report = button("Report…", partial(self._send, partial(self._preview, "report")), keys="Ctrl+P")
        self.handout = button("Handout…", partial(self._send, partial(self._preview, "handout")), keys="Ctrl+Shift+P")
        self.referral = button("Referral letter…", partial(once_saved, self._write_referral), keys="Ctrl+Shift+L")
        self.note = button("Copy note", partial(self._send, self._copy_note), keys="Ctrl+Shift+C")
        self.fhir = button("FHIR…", partial(self._send, self._save_fhir))
        self.fhir.setToolTip("Save the result as a FHIR file for the health record")
        buttons = self.report, self.handout, self.referral, self.note, self.fhir
        for each in buttons:
            set_role(each, "narrow")
        self.setLayout(row(*buttons, gap=4))
        result.changed.connect(self._follow_result)
        self._follow_result()

    def _follow_result(self) -> None:
        self.note.setText("Copy note")
        self.setEnabled(self._result.assessment is not None)

    def _send(self, way: Callable[[str, str, Assessment], None]) -> None:
        def use(assessment: Assessment) -> None:
            way(*self._patient(), assessment)

        if self._fetch:
            self._fetch(use)
        elif self._result.assessment:
            use(self._result.assessment)

    def _preview(self, kind: str, patient_id: str, name: str, assessment: Assessment) -> None:
        from retinatriage_gui.widgets.preview import Preview

        preview = Preview(self, self._context, kind, assessment, patient_id, name, self._dates())
        preview.on_sent = partial(self._audit, patient_id, kind)
        preview.open()

    def _write_referral(self) -> None:
        from retinatriage_gui.widgets.referral_letter import open_referral_letter

        open_referral_letter(self, self._context, self._patient()[0])

    def _copy_note(self, patient_id: str, name: str, assessment: Assessment) -> None:
        from retinatriage.care.paper.note import note

        copy_privately(note(assessment, patient_id, name, self._dates()))
        self.note.setText("Copied")
        self._audit(patient_id, "note")

    def _save_fhir(self, patient_id: str, name: str, assessment: Assessment) -> None:
        def write(path: Path) -> None:
            from retinatriage.exchange.messages.export import fhir_bundle

            write_whole(path, fhir_bundle(assessment, patient_id, name, dates))

        dates = self._dates()
        if path := file_to_write(self, "Save as FHIR", f"risk-assessment-{assessment.date}.json"):
            self._context.engine.run(partial(write, path), lambda _: self._audit(patient_id, "FHIR file"))

    def _audit(self, patient_id: str, what: str) -> None:
        if patient_id:
            self._context.history.peek(
                lambda h: h.note_export(patient_id, what) if h.patients.find(patient_id) else None
            )
