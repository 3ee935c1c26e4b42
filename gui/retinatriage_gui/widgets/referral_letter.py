"""One patient's referral letter as it will print. Only printing or saving it marks the referral as sent."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from retinatriage.care.decisions import more_pressing_levels
from retinatriage.care.record import Chart
from retinatriage.care.state import PatientState
from retinatriage.errors import RefusedError
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.letterhead import Remembering
from retinatriage_gui.widgets.paper_dialog import PaperDialog
from retinatriage_gui.widgets.parts import STRETCH, column, frame, label, say
from retinatriage_gui.widgets.printing import PrintJob
from retinatriage_gui.widgets.sheets import SheetView, painters

if TYPE_CHECKING:
    from retinatriage.programme.letters.layout import Document
    from retinatriage.programme.letters.referral import Draft
    from retinatriage.records.history import History

    Made = tuple[Draft, Document]

AS_PLANNED = "As the plan says"
OWN_URGENCY = {"refer": "Within 4 weeks", "urgent": "Urgently, within a week"}
NEEDS_A_REASON = "No rule refers this patient. Type your reason, and the letter refers them."
MARKS_AS_SENT = "Printing or saving marks the referral as sent."
PAGE_WIDTH, PAGE_HEIGHT = 770, 1025
NOTE_HEIGHT = 70


def open_referral_letter(parent: QWidget, context: Context, patient_id: str) -> None:
    """Read the patient's record afresh, and show the letter that it gives."""
    context.history.run(
        partial(_read, patient_id), lambda found: ReferralLetter(parent.window(), context, *found).open()
    )


def _read(patient_id: str, history: "History") -> tuple[Chart, PatientState]:
    from retinatriage.care.plan import patient_state

    chart = history.chart(patient_id, audited=False)
    return chart, patient_state(chart, date.today())


def _todays_note(chart: Chart, today: date) -> str:
    """Offer what the clinician has just written in the form, so that it need not be typed twice."""
    notes = (record.content.note for record in reversed(chart.assessments) if record.content.date == today)
    return next(notes, "")


def _on_one_line(recipient: str) -> str:
    return ", ".join(recipient.splitlines())


class ReferralLetter(PaperDialog):
    def __init__(self, parent: QWidget, context: Context, chart: Chart, state: PatientState) -> None:
        to, urgency, note = Remembering("To"), Select(), QPlainTextEdit(tabChangesFocus=True)
        caption, pages, empty = label(role="small"), column(), label("Setting the page…", "muted", wrap=True)
        fields = to, column(label("Urgency", "small"), urgency, gap=2), column(caption, note, gap=2)
        page = frame(column(empty, pages, STRETCH))
        super().__init__(parent, context, "referral letter", f"referral-{date.today()}.pdf", page, *fields)
        self.to, self.urgency, self.note, self.empty = to, urgency, note, empty
        self.sheets: list[SheetView] = []
        self._caption, self._pages, self._chart = caption, pages, chart
        settings = context.settings
        to.offer([*map(_on_one_line, settings.referral_recipients)], _on_one_line(settings.last_recipient))
        to.edit.setPlaceholderText("The eye specialist or clinic")
        urgency.setAccessibleName("Urgency")
        note.setFixedHeight(NOTE_HEIGHT)
        note.setPlainText(_todays_note(chart, state.today))
        self._follow_record((chart, state))
        if not state.referral:
            note.setFocus()
        elif not to.text():
            to.setFocus()
        say(self.status, MARKS_AS_SENT)

        to.edit.textChanged.connect(self.redraw_soon)
        note.textChanged.connect(self.redraw_soon)
        urgency.activated.connect(self.redraw)
        context.history.restored.connect(self.reject)

    def redraw(self) -> None:
        def make() -> "Made | RefusedError":
            try:
                return write()
            except RefusedError as error:
                return error

        write = self._writer()
        self._caption.setText("Your reason for referring" if self.urgency.currentData() else "Anything to add")
        self.note.setAccessibleName(self._caption.text())
        self._latest.run(make, self._show)

    def when_ready(self, send: Callable[[], object]) -> None:
        """Refuse an unfinished letter, and question a doubtful date, before the user chooses a printer or a file."""

        def check(made: "Made") -> None:
            try:
                made[0].check_sender()
            except RefusedError as error:
                self.failed(error)
            else:
                self._context.history.start_saving(lambda _: None, go_on, self.failed)

        def go_on(_: None) -> None:
            self.finish_sending(MARKS_AS_SENT)
            send()

        self.start_sending("Checking")
        self._context.engine.run(self._writer(), check, self.failed)

    def print_on(self, printer: QPrinter) -> None:
        def send(made: "Made") -> None:
            job = PrintJob(self, printer, [painters(made[1])])
            job.finished.connect(lambda _: self._log("Printed.", made[0]))
            job.failed.connect(self.failed)

        self.start_sending("Printing")
        self._context.engine.run(self._writer(), send, self.failed)

    def save_to(self, path: Path) -> None:
        def save() -> "Draft":
            from retinatriage.programme.letters.layout import write_pdf

            draft, document = write()
            write_pdf(path, [document])
            return draft

        write = self._writer()
        self.start_sending("Writing")
        self._context.engine.run(save, partial(self._log, f"Saved as {path}, which is not encrypted."), self.failed)

    def _writer(self) -> Callable[[], "Made"]:
        """Return what writes the letter, as it is now typed, on the engine's thread."""
        chart, letterhead, to = self._chart, self.letterhead.typed(), self.to.text()
        note, level, is_referred = self.note.toPlainText(), self.urgency.currentData(), self._is_referred

        def write() -> "Made":
            from retinatriage.programme.letters.layout import lay_out
            from retinatriage.programme.letters.referral import draft_referral

            if not (is_referred or note.strip()):
                raise RefusedError(NEEDS_A_REASON)
            draft = draft_referral(chart, date.today(), letterhead, to, note, level)
            return draft, lay_out(draft.batch)[0]

        return write

    def _follow_record(self, found: tuple[Chart, PatientState]) -> None:
        """Offer the urgencies that would change something. None makes an open referral wait longer."""
        self._chart, state = found
        self._is_referred = state.referral is not None
        self.urgency.clear()
        if self._is_referred:
            self.urgency.addItem(AS_PLANNED, None)
        for level in more_pressing_levels(state):
            self.urgency.addItem(OWN_URGENCY[level], level)
        self.redraw()

    def _show(self, made: "Made | RefusedError") -> None:
        document = [] if isinstance(made, RefusedError) else made[1]
        say(self.empty, str(made) if isinstance(made, RefusedError) else "")
        if document:
            say(self.problem, "")
        while len(self.sheets) < len(document):
            self.sheets.append(view := SheetView())
            self._pages.addWidget(view)
        width = min(PAGE_WIDTH, self.room_for_page())
        for place, view in enumerate(self.sheets):
            view.setFixedSize(width, width * PAGE_HEIGHT // PAGE_WIDTH)
            view.show_sheet(document[place] if place < len(document) else None)
            view.setVisible(place < len(document))

    def _log(self, news: str, draft: "Draft") -> None:
        from retinatriage.programme.letters.referral import log_referral, remembering

        def log(history: "History") -> tuple[Chart, PatientState]:
            log_referral(history, draft)
            return _read(patient_id, history)

        def logged(found: tuple[Chart, PatientState]) -> None:
            self._follow_record(found)
            history.changed.emit()
            self.finish_sending(f"{news} The referral is marked as sent.")
            if draft.to not in ("", self._context.settings.last_recipient):
                self._context.change_settings(**remembering(draft.to, self._context.settings))

        history, patient_id = self._context.history, self._chart.patient.id
        history.worker.run(history.bound(log), logged, self.failed)
