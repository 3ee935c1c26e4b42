"""The steps from a complete form to a record in the history."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from retinatriage.care.result import Assessment
from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.visit import Typed, Visit, likely_duplicates
from retinatriage_gui.pages.assess.visit_controller import VisitController
from retinatriage_gui.widgets.dialogs import confirm

if TYPE_CHECKING:
    from retinatriage.care.record import Patient, Record


class Saving(QObject):
    said = Signal(str)
    saved = Signal()
    """The visit that is still in the form."""

    def __init__(self, context: Context, controller: VisitController) -> None:
        super().__init__(controller)
        self._context, self._controller, self._busy = context, controller, False
        self._done: Callable[[], object] = lambda: None

    def start(self, done: Callable[[], object]) -> None:
        visit, typed = self._controller.visit, self._controller.typed()
        if visit.record and typed == visit.safe:
            done()
        elif not self._busy:
            self._busy, self._done = True, done
            self.said.emit("Saving…")
            store = partial(self._store, visit, typed)
            self._context.history.run(partial(likely_duplicates, typed=typed), store, self._give_up, create=True)

    def _store(self, visit: Visit, typed: Typed, others: list["Patient"]) -> None:
        listed = "\n".join(f"{other.id}  {other.name}  {other.birth_date or ''}" for other in others[:5])
        question = f"{typed.patient_id} is a new ID, but this may be someone already in the history:\n\n{listed}"
        if others and not confirm(self._controller.form, "The same person?", question, "Save as a new patient"):
            self._give_up()
            return
        job = partial(visit.save, typed=typed, settings=self._context.settings)
        self._context.history.run(job, partial(self._finish, visit, typed), self._give_up)

    def _finish(self, visit: Visit, typed: Typed, record: "Record[Assessment]") -> None:
        self._busy = False
        visit.safe, visit.owner, visit.record, visit.may_move = typed, typed.owner, record, False
        if visit is self._controller.visit:
            self.saved.emit()
        self.said.emit(f"Saved for {typed.patient_id}.")
        self._context.history.changed.emit()
        if typed == self._controller.typed():
            self._done()

    def _give_up(self) -> None:
        self._busy = False
        self.said.emit("Not saved.")
