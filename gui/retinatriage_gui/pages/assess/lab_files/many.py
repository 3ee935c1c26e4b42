"""A file with many patients: all go to the worklist, or one to the form."""

from collections.abc import Iterator, Sequence

from PySide6.QtWidgets import QDialog, QWidget

from retinatriage.exchange.messages.lab_patient import LabPatient
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.words import counted
from retinatriage_gui.pages.assess.lab_files.offered import offered
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling, table

MOST_SHOWN = 1000
ONE = QDialog.DialogCode.Accepted + 1
"""The dialog's result when the chosen patient is wanted in the form."""


class Many(QDialog):
    def __init__(self, parent: QWidget, patients: Sequence[LabPatient], notice: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lab file")
        self.listable = [patient for patient in patients if patient.id]
        self.listing: Listing[LabPatient] = Listing("Patients", "ID", "Name", "Results", "Problems")
        self.listing.show_rows((patient, _cells(patient)) for patient in patients[:MOST_SHOWN])
        self._details = scrolling(QWidget())
        remarks = label(role="small", wrap=True)
        self.add = button(f"Add {len(self.listable):,} to the worklist", self.accept, "primary")
        self.add.setDefault(True)
        self.add.setEnabled(bool(self.listable))
        self.one = button("Open this one in the form…", lambda: self.done(ONE))
        panes = row(self.listing, self._details, gap=12)
        panes.setStretch(0, 3)
        panes.setStretch(1, 2)
        buttons = row(self.one, STRETCH, button("Cancel", self.reject), self.add)
        title = label(f"{counted(len(patients), 'patient')} in this file", "title")
        self.setLayout(layout := column(title, notice, panes, remarks, buttons, margins=(18, 14)))
        layout.setStretch(2, 1)
        say(remarks, " ".join(_remarks(len(patients), len(self.listable))))
        self.listing.currentItemChanged.connect(self._show_chosen)
        self.listing.choose(patients[0])
        self.listing.setFocus()
        self.resize(min(980, parent.window().width()), min(600, parent.window().height()))
        self.finished.connect(self.deleteLater)

    def _show_chosen(self) -> None:
        if patient := self.listing.chosen():
            rows = (
                (CATALOGUE[name].label, value.typed, f"{value.date or ''} {'Old' if value.old else value.doubt}")
                for name, value in offered(patient).items()
            )
            problems = (label(problem, "warning", wrap=True) for problem in patient.problems)
            self._details.setWidget(frame(column(table(("Input", "Value", "Date"), rows), *problems, STRETCH)))


def _cells(patient: LabPatient) -> tuple[str, ...]:
    results = sum(not value.lasting for value in patient.inputs.values())
    return patient.id, patient.name, str(results), str(len(patient.problems) or "")


def _remarks(count: int, listable: int) -> Iterator[str]:
    if count > MOST_SHOWN:
        yield f"The first {MOST_SHOWN:,} are shown."
    if count > listable:
        yield f"{count - listable:,} cannot go on the worklist, since they have no ID."
