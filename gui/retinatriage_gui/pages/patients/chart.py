"""One patient: who they are, what can be done, and their timeline or one record of it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from retinatriage.care.record import Chart, Exam, Patient, Record
from retinatriage.records.kinds import Erasure
from retinatriage_gui.context import Context
from retinatriage_gui.pages.patients import dialogs
from retinatriage_gui.pages.patients.plan_actions import PlanButton
from retinatriage_gui.pages.patients.record import RecordView
from retinatriage_gui.pages.patients.timeline import Timeline
from retinatriage_gui.pages.patients.words import identifiers, who
from retinatriage_gui.safety.export import export
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.paper_buttons import CurrentPlan, PaperButtons
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, scrolling

NAMED_DUPLICATES = 2


class ChartView(QWidget):
    outdated = Signal(str)
    """With the ID under which to read the patient again, or nothing once they are erased."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.history
        self.chart = Chart(Patient(""))
        self.name, self.identifiers = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.new_visit = button("New visit", lambda: context.visit_wanted.emit(self.chart), "primary", "Ctrl+N")
        self.new_exam = button("Record eye exam…", self._exam, keys="Ctrl+E")
        self.plan = PlanButton(context.history)
        self.menu = menu = QMenu(self)
        self.more = button(
            "More…", lambda: menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft())), keys="Ctrl+M"
        )
        menu.addAction("&Correct identifiers…", self._correct_identifiers)
        menu.addAction("&Merge a duplicate…", self._merge)
        menu.addAction("E&xport…", lambda: export(self.more, self._history, self.chart.patient.id))
        menu.addSeparator()
        menu.addAction("&Erase…", self._erase)
        self.duplicates = Notice(button("Merge…", self._merge))
        self.timeline, self.record = Timeline(context), RecordView(context)
        self._stack = QStackedWidget()
        self._overview = scrolling(frame(column(self.duplicates, self.timeline, margins=(16, 4))))
        self._current = CurrentPlan(self)
        self.paper = PaperButtons(
            context, self._current, lambda: (self.chart.patient.id, self.chart.patient.name), dict
        )
        self._stack.addWidget(frame(column(self._overview, row(self.paper, STRETCH, margins=(16, 8)), gap=0)))
        self._stack.addWidget(self.record)
        for line in (self.name, self.identifiers, self.duplicates.text):
            line.setMinimumWidth(1)  # A long word must not widen the window.
        head = row(column(self.name, self.identifiers, gap=0), self.new_visit, self.new_exam, self.plan, self.more)
        head.setStretch(0, 1)
        layout = column(column(head, margins=(16, 10)), self._stack, gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.timeline.planned.connect(lambda found: self.plan.show_patient(found.chart.patient, found.state))
        self.timeline.planned.connect(lambda found: self._current.show_assessment(found.plan))
        self.plan.saved.connect(lambda: self.outdated.emit(self.chart.patient.id))
        self.timeline.records.opened.connect(self.open_record)
        self.timeline.records.currentItemChanged.connect(
            lambda: self._overview.ensureWidgetVisible(self.timeline.records, 0, 0)
        )
        self.record.back_wanted.connect(self.show_timeline)
        self.record.correction_wanted.connect(self._correct)
        self.record.withdrawal_wanted.connect(self._withdraw)

    def show_chart(self, chart: Chart, duplicates: list[Patient], number: int | None = None) -> None:
        """Show the record with this number; by default, stay on the one that is open if it is still current."""
        was_open = self.record.record
        self.chart = chart
        self.name.setText(chart.patient.name or "No name")
        self.identifiers.setText(" · ".join(filter(None, (identifiers(chart.patient), chart.phone))))
        others = "; ".join(map(who, duplicates[:NAMED_DUPLICATES]))
        rest = f"; and {len(duplicates) - NAMED_DUPLICATES} more" * (len(duplicates) > NAMED_DUPLICATES)
        self.duplicates.say(others and f"May be the same person as {others}{rest}.")
        self.plan.show_patient(chart.patient, None)
        self._current.show_assessment(None)
        self.timeline.show_chart(chart)
        self._overview.verticalScrollBar().setValue(0)
        wanted = [one for one in (*chart.timeline, *chart.retired) if one.number == number]
        if shown := wanted or [one for one in chart.timeline if was_open and one.number == was_open.number]:
            self.open_record(shown[0])
        elif was_open:
            self.show_timeline()

    def open_record(self, record: Record[Any]) -> None:
        self._stack.setCurrentWidget(self.record)
        self.record.show_record(self.chart, record)
        self.record.setFocus()

    def show_timeline(self) -> None:
        self.record.clear()
        self._stack.setCurrentIndex(0)
        self.timeline.setFocus()

    def _edit(self, dialog: dialogs.Edit, saved: Callable[[Any], object] | None = None) -> None:
        dialog.saved.connect(saved or (lambda _: self.outdated.emit(self.chart.patient.id)))
        dialog.accepted.connect(self._history.changed)
        dialog.open()

    def _exam(self, record: Record[Exam] | None = None) -> None:
        dialog = dialogs.ExamDialog(self, self._history, self.chart.patient, record)
        # The new action is on the timeline, and an open assessment would go on showing its old one.
        dialog.saved.connect(self.show_timeline)
        self._edit(dialog)

    def _correct(self, record: Record[Any]) -> None:
        if isinstance(record.content, Exam):
            self._exam(record)
        else:
            self._context.correction_wanted.emit(self.chart, record)

    def _withdraw(self, record: Record[Any]) -> None:
        self._edit(dialogs.WithdrawDialog(self, self._history, record))

    def _correct_identifiers(self) -> None:
        def corrected(patient: Patient) -> None:
            if patient != self.chart.patient:
                self._history.patient_gone.emit(self.chart.patient.id)
            self.outdated.emit(patient.id)

        self._edit(dialogs.IdentifiersDialog(self, self._history, self.chart.patient), corrected)

    def _merge(self) -> None:
        def merged(duplicate_id: str) -> None:
            self._history.patient_gone.emit(duplicate_id)
            self.outdated.emit(self.chart.patient.id)

        self._edit(dialogs.MergeDialog(self, self._history, self.chart.patient), merged)

    def _erase(self) -> None:
        def erased(erasure: Erasure) -> None:
            self._history.patient_gone.emit(self.chart.patient.id)
            self.outdated.emit("")
            dialogs.erased(self.window(), erasure).open()

        self._edit(dialogs.EraseDialog(self, self._history, self.chart.patient), erased)
