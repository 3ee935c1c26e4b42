"""Choosing a letter, seeing who gets it, and sending it to a printer or a file."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QPlainTextEdit, QSpinBox, QStackedWidget, QWidget

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress
from retinatriage.programme.letters.batch import Batch, log_sent, prepare
from retinatriage.programme.letters.mail_merge import write_table
from retinatriage.programme.letters.templates import TITLES
from retinatriage.programme.worklist import Worklist
from retinatriage.records.plans import View
from retinatriage_gui.context import Context
from retinatriage_gui.pages.worklist.busy import Busy, CancelledError
from retinatriage_gui.pages.worklist.letters.editor import TemplateEditor
from retinatriage_gui.pages.worklist.letters.letterhead import LetterheadDialog
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say
from retinatriage_gui.widgets.printing import PrintJob, chosen_printer
from retinatriage_gui.widgets.sheets import SheetView, painters

if TYPE_CHECKING:
    from retinatriage.care.paper.sheets import Sheet

CALL_SHEET = "call-sheet"
NAMED_LEFT_OUT = 200
SIDE_WIDTH = 440


class LettersDialog(QDialog):
    sent = Signal(str)
    """With what has been logged."""

    def __init__(self, parent: QWidget, context: Context, view: View, selected: Sequence[int]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Letters")
        self._context, self._history = context, context.history
        self.batch: Batch | None = None
        self._documents: list[list[Sheet]] = []
        self._sheets: list[Sheet] = []
        self._choice, self._sending = 0, False
        self._views = [view]
        self.kind, self.whom = QComboBox(), QComboBox()
        for kind, title in (TITLES | {CALL_SHEET: "Call sheet"}).items():
            self.kind.addItem(title, kind)
        if view.queue == "referrals" or view.stage == "referred":
            self.kind.setCurrentIndex(self.kind.findData("referral"))
        self.whom.addItem("Everyone in the list as it is filtered")
        if selected:
            # Without the filters: a row stays selected after a call has taken it out of them.
            self._views.append(View(sort=view.sort, descending=view.descending, patients=tuple(selected)))
            self.whom.addItem(f"The selected patients ({len(selected):,})")
            self.whom.setCurrentIndex(1)
        self.again = QCheckBox("Also those who have &just had this letter")
        self.summary, self.problem = QPlainTextEdit(readOnly=True, tabChangesFocus=True), label(role="error", wrap=True)
        self.preview, self.page, self.busy = SheetView(), QSpinBox(prefix="Page "), Busy()
        self.print_button = button("&Print…", partial(self._if_date_is_sure, self._ask_printer), "primary")
        self.pdf_button = button("Save P&DF…", partial(self._if_date_is_sure, self._save_pdf))
        self.csv_button = button("Save CS&V…", partial(self._if_date_is_sure, self._save_csv))
        self._lay_out()

        self.kind.currentIndexChanged.connect(self.refresh)
        self.whom.currentIndexChanged.connect(self.refresh)
        self.again.toggled.connect(self.refresh)
        self.page.valueChanged.connect(self._show_page)
        self._history.restored.connect(self.reject)
        self.finished.connect(self.deleteLater)

    def _lay_out(self) -> None:
        names = {self.kind: "Letter", self.whom: "To whom", self.summary: "Who gets it", self.page: "Page to show"}
        for widget, name in names.items():
            widget.setAccessibleName(name)
        self.problem.setMinimumWidth(1)  # A long path must not widen the dialog.
        self.csv_button.setToolTip("For a mail merge or a texting service")
        edit, letterhead = button("&Edit the letters…", self._edit), button("Your &clinic…", self._ask_letterhead)
        choices = column(self.kind, self.whom, self.again, self.summary, row(edit, letterhead, STRETCH))
        self._choices = frame(choices)
        logs = label("Printing or saving logs each letter as sent. Files are not encrypted.", "small", wrap=True)
        buttons = row(button("Close", self.reject), STRETCH, self.csv_button, self.pdf_button, self.print_button)
        side = frame(column(self._choices, self.problem, logs, row(STRETCH, self.page), buttons))
        side.setFixedWidth(SIDE_WIDTH)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.preview)
        self._stack.addWidget(self.busy)
        self.setLayout(row(side, self._stack, gap=14, margins=(14, 12)))
        self.resize(1000, min(self.screen().availableGeometry().height() - 60, 820))
        self.print_button.setDefault(True)
        self.kind.setFocus()

    def begin(self) -> None:
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.show()
        self.refresh()
        settings = self._context.settings
        if not (settings.clinic_name and settings.clinic_address and settings.clinic_phone):
            self._ask_letterhead()

    def reject(self) -> None:
        """While a batch is going out, Escape stops it. The dialog stays, to log what has gone."""
        self.busy.cancel.click()
        if not self._sending:
            self._choice += 1
            super().reject()

    def refresh(self) -> None:
        """Work the batch out for what is chosen. A later choice ends the work for an earlier one."""
        self._choice = choice = self._choice + 1
        view, kind, again = self._views[self.whom.currentIndex()], self.kind.currentData(), self.again.isChecked()
        settings, history = self._context.settings, self._history

        def progress(step: str, done: float) -> None:
            if choice != self._choice:
                raise CancelledError
            self.busy.progress(step, done)

        def if_current(callback: Callable[..., object]) -> Callable[[object], object]:
            return lambda result: callback(result) if choice == self._choice else None

        def lay_out(batch: Batch) -> tuple[Batch, list[list["Sheet"]]]:
            from retinatriage.programme.letters import layout  # It brings matplotlib, which is slow to load.

            return batch, layout.lay_out(batch, progress)

        def prepared(batch: Batch) -> None:
            self._context.engine.run(partial(lay_out, batch), if_current(self._show), if_current(self._failed))

        self._show((None, []))
        self._work("Reading the records")
        job = history.bound(lambda held: prepare(Worklist(held, settings, date.today()), view, kind, again, progress))
        history.worker.run(job, if_current(prepared), if_current(self._failed))

    def print_on(self, printer: QPrinter) -> None:
        self._start_sending("Printing")
        job = PrintJob(self, printer, [painters(document) for document in self._documents])
        self.busy.cancel.clicked.connect(job.stop)
        job.advanced.connect(lambda done: self.busy.bar.setValue(100 * done // len(self._documents)))
        job.finished.connect(self._printed)
        job.failed.connect(self._failed)

    def _if_date_is_sure(self, send: Callable[[], object]) -> None:
        """Letters carry today's date, and due dates that follow from it."""

        def go_on(_: None) -> None:
            self._rest()
            send()

        self._sending = True
        self._choices.setEnabled(False)
        self._allow_sending(False)
        self._history.start_saving(lambda _: None, go_on, self._failed)

    def _printed(self, count: int) -> None:
        stopped = count < len(self._documents)
        self._log("printed", "Printing was stopped." if stopped else "Printed.", count)

    def _ask_printer(self) -> None:
        if printer := chosen_printer(self):
            self.print_on(printer)

    def _save_pdf(self) -> None:
        from retinatriage.programme.letters.layout import write_pdf

        self._save("pdf", partial(write_pdf, documents=self._documents))

    def _save_csv(self) -> None:
        assert self.batch
        self._save("csv", partial(write_table, batch=self.batch))

    def _save(self, ending: str, write: Callable[..., None]) -> None:
        name = f"{self.kind.currentData()}-{date.today()}.{ending}"
        if path := dialogs.file_to_write(self, f"Save as {ending.upper()}", name):
            self._start_sending("Writing")
            progress: Progress = self.busy.progress
            news = f"Written to {path}, which is not encrypted."
            written = partial(self._log, ending.upper(), news)
            self._context.engine.run(partial(write, path, progress=progress), written, self._failed)

    def _log(self, how: str, news: str, count: int | None) -> None:
        def logged(words: str) -> None:
            self.sent.emit(f"{news} {words}")
            self.accept()

        batch = self.batch
        assert batch
        self.busy.begin("Logging")
        job = self._history.bound(lambda history: log_sent(history, batch, how, count))
        self._history.worker.run(job, logged, self._failed)

    def _show(self, made: tuple[Batch | None, list[list["Sheet"]]]) -> None:
        self.batch, self._documents = made
        self._sheets = [sheet for document in self._documents for sheet in document]
        self.summary.setPlainText("" if self.batch is None else _in_words(self.batch))
        self.page.setRange(1, max(len(self._sheets), 1))
        self.page.setSuffix(f" of {len(self._sheets):,}")
        self.page.setVisible(bool(self._sheets))
        self.page.setValue(1)
        self._show_page()
        self._rest()

    def _show_page(self) -> None:
        self.preview.show_sheet(self._sheets[self.page.value() - 1] if self._sheets else None)

    def _work(self, step: str) -> None:
        say(self.problem, "")
        self.busy.begin(step)
        self._stack.setCurrentWidget(self.busy)
        self._allow_sending(False)

    def _start_sending(self, step: str) -> None:
        self._sending = True
        self._work(step)
        self._choices.setEnabled(False)
        self.busy.cancel.setFocus()

    def _rest(self) -> None:
        self._sending = False
        self._choices.setEnabled(True)
        self._stack.setCurrentWidget(self.preview)
        self._allow_sending(bool(self._sheets))

    def _allow_sending(self, allowed: bool) -> None:
        for widget in (self.print_button, self.pdf_button, self.csv_button, self.page):
            widget.setEnabled(allowed)

    def _failed(self, error: Exception) -> None:
        self._rest()
        if not isinstance(error, RefusedError | CancelledError):
            raise error
        say(self.problem, str(error) or "Cancelled. Nothing was written or logged.")

    def _edit(self) -> None:
        editor = TemplateEditor(self, self.kind.currentData())
        editor.finished.connect(self.refresh)
        editor.open()

    def _ask_letterhead(self) -> None:
        asking = LetterheadDialog(self, self._context)
        asking.accepted.connect(self.refresh)
        asking.open()


def _in_words(batch: Batch) -> str:
    """Give the counts, and then name those who are left out, for the rarest reason first."""
    reasons = batch.reasons
    named = sorted(batch.left_out, key=lambda each: (reasons[each.reason], each.reason))[:NAMED_LEFT_OUT]
    lines = [f"{each.id} {each.name}: {each.reason}" for each in named]
    if more := len(batch.left_out) - len(named):
        lines.append(f"And {more:,} more.")
    return "\n".join([*batch.in_words(), "", *lines]).strip()
