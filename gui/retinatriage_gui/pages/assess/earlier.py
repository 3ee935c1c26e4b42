"""The earlier acuities of the patient in the form, fetched without a question once there is one to compare."""

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from retinatriage.inputs.checking import Earlier
from retinatriage.inputs.vision import DISTANCE_ACUITIES
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.form import Form

if TYPE_CHECKING:
    from retinatriage.care.result import Assessment
    from retinatriage.records.history import History
    from retinatriage.records.kinds import Record


def read_earlier(history: "History", patient_id: str, record: "Record[Assessment] | None") -> Earlier:
    """For the history's thread. `record` is the visit's own, once it has been saved."""
    from retinatriage.records.earlier_sight import earlier_sight

    return earlier_sight(history, patient_id, *((record.content.date, record.number) if record else (date.today(),)))


class EarlierSight(QObject):
    changed = Signal()

    def __init__(self, context: Context, form: Form) -> None:
        super().__init__(form)
        self._history, self._form = context.history, form
        self._record: Record[Assessment] | None = None
        self._asked: tuple[str, int | None] | None = None
        self._found: Earlier = {}
        context.history.changed.connect(self._ask_again)
        form.patient_id.line.editingFinished.connect(self._ask)

    def of(self, record: "Record[Assessment] | None") -> Earlier:
        """What is known so far; `changed` tells of more."""
        self._record = record
        if not self._asked or self._asked[0] != self._form.patient_id.text():
            self._asked, self._found = None, {}
        # On the way to P12, P1 is someone else.
        if not (self._form.patient_id.line.hasFocus() and self._form.patient_id.line.isModified()):
            self._ask()
        return self._found

    def _ask_again(self) -> None:
        if self._asked:
            self._fetch(self._asked[0])

    def _ask(self) -> None:
        patient_id, number = self._form.patient_id.text(), self._record.number if self._record else None
        if patient_id and self._asked != (patient_id, number) and DISTANCE_ACUITIES & {*self._form.values()}:
            self._asked = patient_id, number
            self._fetch(patient_id)

    def _fetch(self, patient_id: str) -> None:
        asked, record = self._asked, self._record

        def found(earlier: Earlier) -> None:
            if asked == self._asked and earlier != self._found:
                self._found = earlier
                self.changed.emit()

        self._history.peek(lambda history: read_earlier(history, patient_id, record), found)
