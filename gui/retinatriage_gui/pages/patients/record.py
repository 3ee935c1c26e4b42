"""One saved record, exactly as it was saved. Nothing is scored again."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from retinatriage.care import record_text
from retinatriage.care.plan import overtaking_referral
from retinatriage.care.record import Chart, Exam, ImportedRow, Patient, Record
from retinatriage.care.result import Assessment
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage.records.folder import local_time
from retinatriage_gui.context import Context
from retinatriage_gui.pages.patients.words import OEDEMA, changed
from retinatriage_gui.widgets.paper_buttons import PaperButtons
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling, table
from retinatriage_gui.widgets.result import Result

INPUTS_BESIDE_FROM = 880
OVERTAKEN = "A referral has been opened since. Print today’s plan from the timeline: {}"


class RecordView(QWidget):
    back_wanted = Signal()
    correction_wanted = Signal(object)
    withdrawal_wanted = Signal(object)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.record: Record[Any] | None = None
        self._patient = Patient("")
        self.back = button("‹ Timeline", self.back_wanted.emit, "quiet", "Esc")  # noqa: RUF001
        self.heading, self.saved = label(role="heading"), label(role="small", wrap=True)
        self.retired = label(role="warning", wrap=True)
        self.result, self.facts = Result(context), QWidget()
        self.paper = PaperButtons(
            context,
            self.result,
            lambda: (self._patient.id, self._patient.name),
            lambda: self.record.carried if self.record else {},
        )
        self.correct = button("Correct…", lambda: self.correction_wanted.emit(self.record))
        self.withdraw = button("Withdraw…", lambda: self.withdrawal_wanted.emit(self.record))
        self._body = row(self.result, self.facts, gap=0)
        self._body.setStretch(0, 1)
        top = row(self.back, self.heading, self.saved, gap=10, margins=(6, 0))
        top.setStretch(2, 1)
        bar = row(self.paper, STRETCH, self.correct, self.withdraw, margins=(16, 10))
        self.area = scrolling(frame(self._body))
        self.setLayout(column(top, column(self.retired, margins=(16, 0)), self.area, bar, gap=2))
        self.area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.area)
        for line in (self.saved, self.retired):
            line.setMinimumWidth(1)  # A long word must not widen the window.

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() >= INPUTS_BESIDE_FROM
        self._body.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)

    def clear(self) -> None:
        self.record = None
        self.result.clear()

    def show_record(self, chart: Chart, record: Record[Any]) -> None:
        self.clear()
        self.record, self._patient = record, chart.patient
        self.heading.setText(f"{record_text.kind(record.content)} of {record.content.date}")
        self.area.setAccessibleName(self.heading.text())
        verb = "Corrected" if record.corrects else "Saved"
        self.saved.setText(f"{verb} on {local_time(record.time)} by {record.account}")
        assessed = isinstance(record.content, Assessment)
        outdated = f"{fate(chart, record)} {changed(record.retired)}" if record.retired else ""
        if assessed and not outdated:
            now = overtaking_referral(chart, record.content.action.level, self._context.settings.guideline)
            outdated = OVERTAKEN.format(with_dates_spelled(now.text)) if now else ""
        say(self.retired, outdated)
        self.result.setVisible(assessed)
        if assessed:
            self.result.show_assessment(record.content)
        # On paper, an outdated result would pass for a current one.
        self.paper.setVisible(assessed and not outdated)
        self.paper.handout.setVisible(assessed and _is_the_latest_word(chart, record))
        self.correct.setVisible(not record.retired and isinstance(record.content, Assessment | Exam))
        self.withdraw.setVisible(not record.retired)
        earlier, self.facts = self.facts, _facts(record)
        self._body.replaceWidget(earlier, self.facts)
        earlier.hide()
        earlier.deleteLater()
        self.area.verticalScrollBar().setValue(0)


def fate(chart: Chart, retired: Record[Any]) -> str:
    replaced = any(record.corrects == retired.number for record in (*chart.timeline, *chart.retired))
    return "Replaced" if replaced else "Withdrawn"


def _is_the_latest_word(chart: Chart, visit: Record[Assessment]) -> bool:
    """Tell whether no visit, exam or decision has been saved since, so that the patient may take the result home."""
    others: list[Record[Any]] = [*chart.assessments, *chart.exams, *chart.imports, *chart.decisions]
    others += (record for record in chart.referral_steps if record.content.step != "sent")
    return all(each.number <= visit.number and each.content.date <= visit.content.date for each in others)


def _facts(record: Record[Any]) -> QWidget:
    content = record.content
    if isinstance(content, Assessment):
        return _inputs(record)
    if isinstance(content, Exam):
        return _exam(content)
    if isinstance(content, ImportedRow):
        origin, problems = label(record_text.origin(content), wrap=True), label("\n".join(content.problems), wrap=True)
        values = table(("Input", "As read"), record_text.imported_values(content))
        return frame(column(origin, values, problems, STRETCH, gap=14, margins=(16, 12)))
    return frame(column(label(record_text.summary(content), wrap=True), STRETCH, margins=(16, 12)))


def _inputs(record: Record[Assessment]) -> QWidget:
    rows = []
    for name, entry in record.content.inputs.items():
        remark = f"\nfrom {record.carried[name]}" if name in record.carried else ""
        remark = f"\nfrom the {CATALOGUE[entry.derived_from].in_sentence}" if entry.derived_from else remark
        rows.append((CATALOGUE[name].label, entry.typed + remark))
    for name, entry in record.content.on_record.items():
        day = record.content.recorded_on.get(name)
        rows.append((CATALOGUE[name].label, f"{entry.shown}\non record{f' from {day}' if day else ''}"))
    return frame(column(table(("Input", "As typed"), rows), STRETCH, margins=(16, 12)))


def _exam(exam: Exam) -> QWidget:
    eyes = {"Right": exam.right, "Left": exam.left}
    rows = ((side, eye.grade, OEDEMA[eye.oedema] or "unknown") for side, eye in eyes.items())
    remarks = "\n".join(filter(None, ("Treated, and stable." if exam.stable_treated else "", exam.note)))
    grades = table(("Eye", "Retinopathy grade", "Macular oedema"), rows)
    return frame(column(grades, label(remarks, wrap=True), STRETCH, gap=14, margins=(16, 12)))
