"""The steps from a chosen file to a filled form: read it, settle whose it is, preview it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QWidget

from retinatriage.errors import RefusedError
from retinatriage.exchange.messages.lab_patient import LabPatient
from retinatriage.exchange.messages.reading import LabFile, read_lab_file
from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.lab_files.codes import CodesDialog, codes_notice
from retinatriage_gui.pages.assess.lab_files.many import ONE, Many
from retinatriage_gui.pages.assess.lab_files.offered import is_in_form, offered, who_in_file, who_in_form
from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.pages.assess.visit import Older, Typed
from retinatriage_gui.widgets.dialogs import file_to_open, tell
from retinatriage_gui.widgets.parts import label

KINDS = "Lab files (*.json *.ndjson *.jsonl *.hl7 *.oru *.txt *.dat);;All files (*)"
MOST_PROBLEMS = 30


Fill = Callable[[Typed, Mapping[str, Older], bool], None]
"""Takes the values, their dates, and whether they join those in the form."""


def open_lab_file(page: QWidget, context: Context, path: Path | None, form: Callable[[], Typed], fill: Fill) -> None:
    """Read a lab file, asking for one if there is no `path`. `form` returns what the form holds."""
    if path := path or file_to_open(page, "Open lab file", KINDS):
        _Opening(page, context, path, form, fill).read()


@dataclass
class _Opening:
    page: QWidget
    context: Context
    path: Path
    form: Callable[[], Typed]
    fill: Fill
    is_first: bool = True

    def read(self) -> None:
        self.page.window().setCursor(Qt.CursorShape.BusyCursor)
        self.context.engine.run(lambda: read_lab_file(self.path, all_codes=True), self._show, self._failed)

    def _failed(self, error: Exception) -> None:
        self.page.window().unsetCursor()
        if not isinstance(error, RefusedError):
            raise error
        tell(self.page, "Lab file", str(error))

    def _show(self, file: LabFile) -> None:
        self.page.window().unsetCursor()
        # Until its codes are mapped, such a file would open as patients with no results.
        has_questions = bool(file.questions) or any(local.likely for local in file.local_codes)
        ask, self.is_first = self.is_first and has_questions, False
        if ask and CodesDialog(self.page, file).exec():
            self.read()
        elif not file.patients:
            tell(self.page, "Lab file", f"{self.path.name} holds no patient and no results.")
        elif len(file.patients) == 1:
            self._preview(file, file.patients[0])
        else:
            many: Many = Many(self.page, file.patients, codes_notice(file, lambda: self._map(file, many)))
            answer = many.exec()
            if answer == ONE and (patient := many.listing.chosen()):
                self._preview(file, patient)
            elif answer == QDialog.DialogCode.Accepted:
                # The register's modules would freeze the window for a file that only fills the form.
                from retinatriage.programme.intake import LabResults
                from retinatriage_gui.pages.worklist.adding import add_to_register

                add_to_register(self.context, LabResults(self.path.name, many.listable))

    def _map(self, file: LabFile, over: QDialog) -> None:
        if CodesDialog(over, file).exec():
            over.reject()
            self.read()

    def _preview(self, file: LabFile, patient: LabPatient) -> None:
        form = self.form()
        if (joining := self._joins(patient, form)) is None:
            return
        above: list[QWidget] = [label(who_in_file(patient) or "The file names no patient.", "heading", wrap=True)]
        if joining and who_in_form(form) and not is_in_form(patient, form):
            above.append(label(f"The ticked values go to {who_in_form(form)}.", "warning", wrap=True))
        if patient.problems:
            more = len(patient.problems) - MOST_PROBLEMS
            lines = list(patient.problems[:MOST_PROBLEMS])
            if more > 0:
                lines.append(f"And {more:,} more.")
            above.append(label("\n".join(lines), "warning", wrap=True))
        above.append(codes_notice(file, lambda: self._map(file, offer)))
        values = offered(patient)
        doubts = {name: value.doubt for name, value in values.items()}
        notes = _remarks(patient)
        offer = Offer(self.page, "Values in the lab file", values, form.values if joining else {}, above, doubts, notes)
        if chosen := offer.chosen():
            # A diagnosis holds today. Saved with its onset, it would come back as old at the next visit.
            dated = {
                name: Older(value.typed, value.date)
                for name, value in chosen.items()
                if value.date and not patient.inputs[name].lasting
            }
            found = Typed(patient.id, patient.name, {name: value.typed for name, value in chosen.items()})
            self.fill(found, dated, joining)

    def _joins(self, patient: LabPatient, form: Typed) -> bool | None:
        """Tell whether the file's values join those in the form, asking if need be. `None` if the user cancels."""
        if form == Typed() or is_in_form(patient, form):
            return True
        box = QMessageBox(
            QMessageBox.Icon.NoIcon, "The same patient?", "", QMessageBox.StandardButton.Cancel, self.page
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            "The file may be about another patient than the one in the form.\n\n"
            f"File: {who_in_file(patient) or 'no patient is named'}\nForm: {who_in_form(form) or 'no ID or name yet'}"
        )
        new = box.addButton("Start a new patient", QMessageBox.ButtonRole.AcceptRole)
        same = box.addButton("Same patient: add", QMessageBox.ButtonRole.ActionRole)
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        box.finished.connect(box.deleteLater)
        box.exec()
        return box.clickedButton() is same if box.clickedButton() in (new, same) else None


def _remarks(patient: LabPatient) -> dict[str, str]:
    """Return each input's remark. A diagnosis that gives several inputs is named once, beside its grade if any."""
    remarks: dict[str, str] = {}
    for name in sorted(patient.inputs, key=lambda name: name != "last_exam_grade"):
        value = patient.inputs[name]
        if not (value.lasting and value.remark in remarks.values()):
            remarks[name] = value.remark
    return remarks
