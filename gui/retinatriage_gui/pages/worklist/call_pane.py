"""The chosen patient: whom to ring, what to say, what came of it, and their plan."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from retinatriage.care import record_text
from retinatriage.care.record import DIED, Chart
from retinatriage.errors import RefusedError
from retinatriage.inputs.symptoms_in_notes import symptoms_in
from retinatriage.inputs.text import LONGEST_NOTE
from retinatriage.programme import contacts
from retinatriage.programme.letters.columns import language_of
from retinatriage.programme.overview import Overview, overview, what_to_say
from retinatriage.programme.worklist import line_of
from retinatriage.records.plans import Listed
from retinatriage.words import counted
from retinatriage_gui.context import Context
from retinatriage_gui.pages.patients.dialogs import ExamDialog
from retinatriage_gui.pages.patients.plan_actions import PlanButton
from retinatriage_gui.pages.worklist import outcomes
from retinatriage_gui.widgets.date_edit import DAYS_AHEAD, DateEdit
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling
from retinatriage_gui.widgets.result import Result
from retinatriage_gui.worker import Latest

CONTACTS_SHOWN = 5
RED_FLAG = "That may need care today. Get a clinician now: a note opens no referral."


class CallPane(QWidget):
    logged = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.chosen: Sequence[Listed] = ()
        self.chart: Chart | None = None
        self._context, self._latest = context, Latest(context.engine)
        self.who, self.reach, self.script = label(role="title", wrap=True), label(wrap=True), label(wrap=True)
        self.problems, self.refusal = label(role="warning", wrap=True), label(role="error", wrap=True)
        self.standing = label(role="small", wrap=True)
        self.contacts, self.result = label(role="small", wrap=True), Result(context)
        self.outcome, self.day, self.note = QComboBox(), DateEdit(DAYS_AHEAD), QLineEdit(maxLength=LONGEST_NOTE)
        self._offered: dict[str, str] = {}
        self.outcome.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.outcome.currentIndexChanged.connect(self._follow_outcome)
        self.day.setFixedWidth(110)
        self.note.setPlaceholderText("Note")
        for field, name in ((self.outcome, "Outcome of the contact"), (self.day, "Date"), (self.note, "Note")):
            field.setAccessibleName(name)
        self.log = button("Log", self._log, "primary")
        self.log.setAutoDefault(True)
        self.day.returnPressed.connect(self._log)
        self.note.returnPressed.connect(self._log)
        self.note.textChanged.connect(lambda text: say(self.refusal, RED_FLAG if symptoms_in(text).new else ""))
        self.exam, self.plan = button("Record exam…", self._record_exam, keys="Ctrl+E"), PlanButton(context.history)
        self.referral = button("Referral letter…", self._write_referral, keys="Ctrl+Shift+L")
        self.open = button("Open", self._open_patient, "quiet")
        for line in (self.who, self.reach, self.standing, self.script, self.contacts):
            line.setMinimumWidth(1)  # A long word must not widen the window.
        self.result.empty.clear()
        self.result.add_on_top(self.problems, self.contacts)
        self._for_one = frame(
            column(row(self.exam, self.plan, STRETCH, gap=4), row(self.referral, STRETCH, self.open), gap=4)
        )
        logging = row(self.outcome, self.day, self.log, gap=4)
        logging.setStretch(0, 1)
        above = self.who, self.reach, self.standing, self.script, logging, self.note, self.refusal, self._for_one
        self.setLayout(column(column(*above, gap=4, margins=(12, 4)), scrolling(self.result), gap=0))
        self.setFocusProxy(self.outcome)
        for before, after in pairwise((self.outcome, self.day, self.note, self.log)):
            self.setTabOrder(before, after)
        self.show_patients(())

    def show_patients(self, chosen: Sequence[Listed], are_the_first: bool = False) -> None:
        """Show one patient, or offer one contact for several. What was typed stays only with the same patients."""
        if [each.plan.patient for each in chosen] != [each.plan.patient for each in self.chosen]:
            self._keep_note()
            self._clear()
        seen_before = self.chart is not None
        self.chosen = chosen
        self._offer_outcomes()
        self._for_one.setVisible(len(chosen) == 1)
        if len(chosen) != 1:
            patients = counted(len(chosen), "patient") if chosen else ""
            self.who.setText(f"The first {patients}" if are_the_first else patients)
            say(self.reach, "What you log here goes on each one’s record." if chosen else "")
            return
        [listed] = chosen
        self.who.setText(listed.name or listed.id)
        born = listed.birth_date and f"born {listed.birth_date}"
        reach = born, listed.phone or "no phone on record", language_of(listed.details), f"ID {listed.id}"
        line = line_of(listed)
        say(self.reach, " · ".join(filter(None, reach)))
        say(self.standing, " · ".join(filter(None, (listed.plan.stage.capitalize(), line["prompt"]))))
        say(self.problems, line["problems"])
        self._context.history.peek(lambda history: history.chart(listed.id, not seen_before), self._plan)

    def _offer_outcomes(self) -> None:
        if (offered := outcomes.offered(self.chosen)) == self._offered:
            return
        self._offered, current = offered, self.outcome.currentData()
        self.outcome.clear()
        for outcome, text in offered.items():
            self.outcome.addItem(text, outcome)
        self.outcome.setMaxVisibleItems(len(offered))
        self.outcome.setCurrentIndex(max(self.outcome.findData(current), 0))

    def _clear(self) -> None:
        self.chart = None
        self._latest.cancel()
        self.outcome.setCurrentIndex(0)
        for part in (self.day, self.note, self.result):
            part.clear()
        for line in (self.standing, self.script, self.problems, self.contacts, self.refusal):
            say(line, "")
        self.plan.setEnabled(False)

    def _plan(self, chart: Chart) -> None:
        if [each.id for each in self.chosen] == [chart.patient.id]:
            self.chart, settings = chart, self._context.settings
            self._latest.run(lambda: overview(chart, settings, date.today()), self._show)

    def _show(self, found: Overview) -> None:
        say(self.script, what_to_say(found.state, found.plan.action, found.standing))
        latest = reversed(found.chart.contacts[-CONTACTS_SHOWN:])
        say(self.contacts, "\n".join(f"{each.content.date}  {record_text.summary(each.content)}" for each in latest))
        self.plan.show_patient(found.chart.patient, found.state)
        self.result.show_assessment(found.plan)

    def _follow_outcome(self) -> None:
        self.day.setVisible(self.outcome.currentData() in outcomes.DATED)
        self.day.setToolTip(outcomes.DATED.get(self.outcome.currentData(), ""))

    def _log(self) -> None:
        outcome, ids = self.outcome.currentData(), [each.id for each in self.chosen]
        try:
            day = self.day.day() if self.day.isVisible() else None
            makers = outcomes.records_of(date.today(), outcome, self.note.text(), day)
            if self.chart:
                makers[0](self.chart)  # A refusal shows here, while what was typed can still be corrected.
        except RefusedError as error:
            say(self.refusal, str(error))
            return
        if outcome == DIED and not confirm(
            self, "Has died?", f"This ends every recall and referral for {self.who.text()}.", "Has died"
        ):
            return
        self._context.history.run(
            lambda history: [history.add_records(ids, make) for make in makers], self._logged, saves=True
        )
        self.outcome.setCurrentIndex(0)
        self.day.clear()
        self.note.clear()
        say(self.refusal, "")

    def _logged(self, _: object) -> None:
        self._context.history.changed.emit()
        self.logged.emit()

    def _keep_note(self) -> None:
        """A note that is being typed is not lost when another row is chosen."""
        if len(self.chosen) == 1 and self.note.text().strip():
            ids, note = [self.chosen[0].id], contacts.contact(date.today(), "", self.note.text())
            self._context.history.run(lambda history: history.add_records(ids, lambda _: note), saves=True)

    def _record_exam(self) -> None:
        if self.chart:
            dialog = ExamDialog(self, self._context.history, self.chart.patient)
            dialog.accepted.connect(self._context.history.changed)
            dialog.open()

    def _write_referral(self) -> None:
        from retinatriage_gui.widgets.referral_letter import open_referral_letter

        if len(self.chosen) == 1:
            open_referral_letter(self, self._context, self.chosen[0].id)

    def _open_patient(self) -> None:
        if len(self.chosen) == 1:
            self._context.patient_wanted.emit(self.chosen[0].id)
