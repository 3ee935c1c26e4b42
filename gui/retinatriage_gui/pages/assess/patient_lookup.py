"""What the history knows of the patient in the form: their name, their last values and their eye findings."""

from collections.abc import Callable, Mapping
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut

from retinatriage.care.wording import WITHOUT_RECORD
from retinatriage.inputs.typed_dates import spelled
from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.matches import Matches
from retinatriage_gui.pages.assess.visit import UNCHANGING, Older
from retinatriage_gui.pages.assess.visit_controller import VisitController
from retinatriage_gui.widgets.fields import go_to
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button

if TYPE_CHECKING:
    from retinatriage.care.record import Chart, Patient
    from retinatriage.records.history import History
    from retinatriage.records.kinds import LastValue

LOCKED = f"The history is locked. {WITHOUT_RECORD}"


class PatientLookup(Notice):
    changed = Signal()
    """The chart."""

    def __init__(self, context: Context, controller: VisitController) -> None:
        super().__init__(button("", self.offer))
        self._history, self._controller, self._form = context.history, controller, controller.form
        self.chart: Chart | None = None
        self.offered: Mapping[str, LastValue] = {}
        self._viewed = Event()
        """Set on the history's thread, since a second look-up may start before the first has answered."""
        self._asked = self._taken = False
        """Whether the ID is complete: on the way to P12, P1 is someone else. Whether the offer has been taken."""
        self.buttons[0].setToolTip("Ctrl+L")
        QShortcut(QKeySequence("Ctrl+L"), self._form, self.offer)
        self._form.patient_id.changed.connect(self._follow_id)
        self._form.patient_id.line.editingFinished.connect(self.look_up)
        self._form.name.line.editingFinished.connect(lambda: None if self._asked else self.look_up())
        self._form.visit_date.changed.connect(self._say)
        self.matches = Matches(self._history, self._form)
        self.matches.picked.connect(self._take_patient)
        # Queued, since the look-up that opens the history announces that before it has answered.
        self._history.changed.connect(self._look_again, Qt.ConnectionType.QueuedConnection)

    def look_up(self) -> None:
        """Only if the history opens without a question: an assessment needs no set-up."""
        if (patient_id := self._form.patient_id.text()) and not self._controller.in_doubt():
            self._asked = True
            self._history.peek(self._reader(patient_id), partial(self._found, patient_id))
            self._say()

    def consult(self, then: Callable[[], object]) -> None:
        """Read the record afresh, asking for the key if need be. `then` follows even if it stays closed."""
        if not (patient_id := self._form.patient_id.text()):
            then()
            return

        def found(chart: "Chart | None") -> None:
            self._found(patient_id, chart)
            then()

        self._history.run(self._reader(patient_id), found, then)

    def show_chart(self, chart: "Chart | None") -> None:
        from retinatriage.records.last_values import last_values

        earlier, self.chart, self._asked = self.chart, chart, True
        known = last_values(chart) if chart else {}
        self.offered = {} if self._controller.visit.record else known
        if chart and not earlier and not self._form.name.text() and not self._controller.visit.record:
            self._form.name.set_text(chart.patient.name)
            self._controller.settle_owner()
        if not self._controller.visit.past_day:
            self._form.fill_from_record({name: known[name].typed for name in UNCHANGING if name in known})
        self._controller.follow_exam(chart)
        self._say()
        if chart != earlier:
            self.changed.emit()

    def offer(self) -> None:
        if self.chart:
            self._offer()
        else:
            self.consult(self._offer)

    def forget(self) -> None:
        self.chart, self.offered, self._asked, self._taken = None, {}, False, False
        self._viewed = Event()
        self._form.fill_from_record({})
        self._say()

    def _take_patient(self, patient: "Patient") -> None:
        self._form.patient_id.set_text(patient.id)
        self._form.name.set_text(patient.name)
        self._controller.settle_owner()
        self.look_up()
        go_to(self._form.visit_date)

    def _look_again(self) -> None:
        if self._asked:
            self.look_up()

    def _reader(self, patient_id: str) -> Callable[["History"], "Chart | None"]:
        """Reading the same patient again is no new viewing for the audit trail."""
        viewed, is_on_screen = self._viewed, bool(self.chart or self._controller.visit.record)

        def read(history: "History") -> "Chart | None":
            if chart := history.find_chart(patient_id, audited=not (is_on_screen or viewed.is_set())):
                viewed.set()
            return chart

        return read

    def _found(self, patient_id: str, chart: "Chart | None") -> None:
        if self._form.patient_id.text() == patient_id and not self._controller.in_doubt():
            self.show_chart(chart)

    def _offer(self) -> None:
        from retinatriage.care.plan import known_on
        from retinatriage.records.last_values import last_values
        from retinatriage_gui.pages.assess.offer import Offer

        day = self._controller.day()
        known = last_values(known_on(self.chart, day), day) if self.chart and self.offered else {}
        if known and (
            chosen := Offer(self.window(), "Values from earlier visits", known, self._form.values()).chosen()
        ):
            self._taken = True
            self._controller.visit.taken |= {name: Older(value.typed, value.date) for name, value in chosen.items()}
            self._form.fill({name: value.typed for name, value in chosen.items()})
            self._say()

    def _say(self) -> None:
        locked = self._asked and not self.chart and self._history.state == "locked"
        self.buttons[0].setText("Unlock…" if locked else "Last values…")
        if self.chart and self.offered and not (self._taken or self._form.visit_date.text()):
            who, newest = self.chart.patient, max(value.date for value in self.offered.values())
            self.say(f"{who.name or who.id} has values up to {spelled(newest)}. Those in grey fill the blanks.")
        else:
            self.say(LOCKED if locked else "", warning=True)

    def _follow_id(self) -> None:
        """A name on record goes with its ID."""
        chart = self.chart
        self.forget()
        if chart:
            if self._form.name.text() == chart.patient.name:
                self._form.name.set_text("")
            self.changed.emit()
