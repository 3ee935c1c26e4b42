"""Long lists from the history, newest first and a page at a time: the audit trail, and a model version's results."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from retinatriage.care.record import Record
from retinatriage.care.record_text import summary
from retinatriage.care.result import Assessment, ModelVersion
from retinatriage.records.folder import local_time
from retinatriage.records.history import History
from retinatriage.records.kinds import Event
from retinatriage_gui.context import Context
from retinatriage_gui.pages.patients.page import PatientsPage
from retinatriage_gui.widgets.empty_state import EmptyState
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, button, column, label, row

Line = TypeVar("Line", Event, Record[Assessment])
PAGE = 200


class Log(QWidget, Generic[Line]):
    def __init__(self, context: Context, title: str, text: str, narrowing: QWidget, *header: str) -> None:
        super().__init__()
        self._context, self._history = context, context.history
        self._ticket = 0
        self.list: Listing[Line] = Listing(title, *header)
        self.list.opened.connect(self._open)
        self.empty = EmptyState(context.history, self.refresh)
        self.more, self.count = button("Show older", self._older), label(role="small")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self.list)
        narrowing.setFixedWidth(250)
        top = row(column(label(title, "title"), label(text, "muted", wrap=True), gap=2), narrowing, gap=16)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._stack, row(self.count, STRETCH, self.more), gap=10, margins=(20, 16)))
        self.more.hide()
        self._history.restored.connect(self._restored)

    def reader(self, before: int | None) -> Callable[[History], Sequence[Line]]:
        """Return a job that reads the page which ends before this number."""
        raise NotImplementedError

    def cells(self, line: Line) -> Sequence[str]:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.refresh()

    def refresh(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.list.show_rows([])
        self._older()

    def say_empty(self, heading: str = "", text: str = "") -> None:
        """Show a message in the list's place: with no words, why the history is closed."""
        self._stack.setCurrentWidget(self.empty)
        self.count.clear()
        self.more.hide()
        if heading:
            self.empty.say(heading, text)
        else:
            self.empty.say_why_closed()

    def _restored(self) -> None:
        if self.isVisible():
            self.refresh()

    def _older(self) -> None:
        def show(lines: Sequence[Line]) -> None:
            if ticket != self._ticket:
                return
            self.list.add_rows((line, self.cells(line)) for line in lines)
            self._stack.setCurrentWidget(self.list)
            self.count.setText(f"{len(self.list.things):,} shown. Enter or a double click opens the patient.")
            self.more.setVisible(len(lines) == PAGE)
            if not self.list.things:
                self.say_empty("Nothing to show", "No entry matches.")

        self._ticket += 1
        ticket: int = self._ticket
        self._history.run(self.reader(self.list.things[-1].number if self.list.things else None), show, self.say_empty)

    def _open(self, line: Any) -> None:
        if line.patient_id:
            self._context.page_wanted.emit("Patients")
            page = self.window().findChild(PatientsPage)
            assert page
            page.open_patient(line.patient_id, line.number if isinstance(line, Record) else None)


class AuditTrail(Log[Event]):
    def __init__(self, context: Context) -> None:
        self.patient = QLineEdit(placeholderText="One patient’s ID, then Enter", clearButtonEnabled=True)
        self.patient.setAccessibleName("Show only this patient ID")
        text = "Who did what, by system account."
        super().__init__(context, "Audit trail", text, self.patient, "Time", "Account", "Action", "Patient", "Detail")
        self._patient_id = ""
        self.patient.returnPressed.connect(self._narrow)
        self.patient.textChanged.connect(lambda text: None if text else self._narrow())

    def reader(self, before: int | None) -> Callable[[History], Sequence[Event]]:
        def read(history: History) -> list[Event]:
            unknown = patient_id and not history.patients.find(patient_id)
            return [] if unknown else history.audit_trail(patient_id or None, before, PAGE)

        patient_id = self._patient_id
        return read

    def cells(self, line: Event) -> Sequence[str]:
        return local_time(line.time), line.account, line.action, line.patient_id or "", line.detail

    def _narrow(self) -> None:
        self._patient_id = self.patient.text().strip()
        self.restart()


class ModelResults(Log[Record[Assessment]]):
    def __init__(self, context: Context) -> None:
        self.version = Select()
        self.version.setAccessibleName("Model version")
        self._versions: list[ModelVersion] = []
        text = "Every result that one model version made, including those corrected or withdrawn since."
        super().__init__(context, "Results by model", text, self.version, "Date", "Patient", "Status", "Result")
        self.version.activated.connect(self.restart)
        self.version.hide()

    def refresh(self) -> None:
        self._history.run(lambda history: history.model_versions(), self._list_versions, self.say_empty)

    def reader(self, before: int | None) -> Callable[[History], Sequence[Record[Assessment]]]:
        version = self._versions[self.version.currentIndex()]
        return lambda history: history.results_by(version, before, PAGE)

    def cells(self, line: Record[Assessment]) -> Sequence[str]:
        status = "corrected or withdrawn" if line.retired else "current"
        return str(line.content.date), line.patient_id, status, summary(line.content)

    def _list_versions(self, counts: dict[ModelVersion, int]) -> None:
        chosen = self._versions[self.version.currentIndex()] if self._versions else None
        self._versions = list(counts)
        self.version.clear()
        self.version.addItems([f"{model.id} {model.version} ({count:,})" for model, count in counts.items()])
        self.version.setCurrentIndex(self._versions.index(chosen) if chosen in counts else 0)
        self.version.setVisible(bool(counts))
        if counts:
            self.restart()
        else:
            self.say_empty("No results yet", "Each saved assessment keeps the version of the model that made it.")
