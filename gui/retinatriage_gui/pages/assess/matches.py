"""The patients who match what is being typed as an ID or a name, listed over the form. None is chosen unasked."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget

from retinatriage.inputs.typed_dates import spelled
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.parts import set_role

if TYPE_CHECKING:
    from retinatriage.care.record import Patient

MOST, FEWEST_CHARACTERS, MARGIN = 6, 2, 12


class Matches(QObject):
    picked = Signal(object)
    """With the patient, on a click, or on Down and Enter."""

    def __init__(self, history: HistoryAccess, form: Form) -> None:
        super().__init__(form)
        self._history, self._form = history, form
        self.patients: list[Patient] = []
        self.list: QListWidget | None = None
        for field in (form.patient_id, form.name):
            field.line.textEdited.connect(partial(self._search, field.line))
            field.line.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (self.patients and self.list):
            return False
        if event.type() == QEvent.Type.FocusOut:
            self.close()
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        key, row = event.key(), self.list.currentRow()
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.setCurrentRow(
                min(row + 1, len(self.patients) - 1) if key == Qt.Key.Key_Down else max(row - 1, -1)
            )
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row >= 0:
            self._pick()
        elif key == Qt.Key.Key_Escape:
            self.close()
        else:
            return False
        return True

    def close(self) -> None:
        self.patients = []
        if self.list:
            self.list.hide()

    def _search(self, line: QLineEdit, text: str) -> None:
        if self.list:
            self.list.setCurrentRow(-1)
        if len(text.strip()) < FEWEST_CHARACTERS:
            self.close()
        elif self._history.state in ("open", "not opened yet"):
            self._history.peek(lambda history: history.patients.search(text, MOST), partial(self._show, line, text))

    def _show(self, line: QLineEdit, text: str, found: list["Patient"]) -> None:
        if line.text() != text or not line.hasFocus():
            return
        self.close()
        if not found:
            return
        self.patients, self.list = found, self.list or self._built_list()
        self.list.clear()
        self.list.addItems([_line(patient) for patient in found])
        below = line.mapTo(self._form, QPoint(0, line.height() + 2)).y()
        height = self.list.sizeHintForRow(0) * len(found) + 2 * self.list.frameWidth()
        self.list.setGeometry(MARGIN, below, self._form.width() - 2 * MARGIN, height)
        self.list.show()
        self.list.raise_()

    def _built_list(self) -> QListWidget:
        made = QListWidget(self._form)
        made.setAccessibleName("Matching patients. Down and Enter choose one")
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        made.viewport().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        made.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        made.itemClicked.connect(self._pick)
        set_role(made, "matches")
        return made

    def _pick(self) -> None:
        assert self.list
        patient = self.patients[self.list.currentRow()]
        self.close()
        self.picked.emit(patient)


def _line(patient: "Patient") -> str:
    born = f"born {spelled(patient.birth_date)}" if patient.birth_date else ""
    return "  ·  ".join(filter(None, (patient.name, patient.id, born)))
