"""What every preview has: the page, its few choices beside it, and buttons to print it or to save it as a PDF."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QDialog, QWidget

from retinatriage.errors import RefusedError
from retinatriage_gui.context import Context
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.letterhead import LetterheadForm
from retinatriage_gui.widgets.parts import STRETCH, Item, button, column, frame, label, row, say, scrolling
from retinatriage_gui.widgets.printing import chosen_printer
from retinatriage_gui.worker import Latest

WIDTH, SIDE_WIDTH, GAP = 1180, 330, 12
NARROWEST_PAGE = 300
REDRAW_AFTER_MS = 250


class PaperDialog(QDialog):
    """A subclass draws in `redraw`, and sends in `print_on` and `save_to`."""

    def __init__(
        self, parent: QWidget, context: Context, title: str, file_name: str, page: QWidget, *choices: Item
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Print preview: {title}")
        self._context, self._file_name, self._latest = context, file_name, Latest(context.engine)
        self.letterhead = LetterheadForm(context, folds=True)
        self.problem, self.status = label(role="error", wrap=True), label(role="small", wrap=True)
        for line in (self.problem, self.status):
            line.setMinimumWidth(1)  # A long path must not widen the dialog.
            line.hide()
        self.print_button = button("Print…", self._ask_printer, "primary")
        self.save_button = button("Save PDF…", self._ask_file)
        self._fields = frame(column(*choices, self.letterhead, STRETCH))
        buttons = row(button("Close", self.reject), STRETCH, self.save_button, self.print_button)
        side = frame(column(scrolling(self._fields), self.problem, self.status, buttons))
        side.setFixedWidth(SIDE_WIDTH)
        self.page_area = scrolling(page)
        self.setLayout(row(side, self.page_area, gap=GAP, margins=(GAP, GAP)))
        self.print_button.setDefault(True)
        self.print_button.setFocus()
        self.resize(min(WIDTH, self.screen().availableGeometry().width() - 40), parent.window().height() - 40)

        self._sending = False
        self._pause = QTimer(self, singleShot=True, interval=REDRAW_AFTER_MS)
        self._pause.timeout.connect(self.redraw)
        self.letterhead.changed.connect(self.redraw_soon)
        self.finished.connect(self._latest.cancel)
        self.finished.connect(self.deleteLater)

    def redraw(self) -> None:
        raise NotImplementedError

    def print_on(self, printer: QPrinter) -> None:
        raise NotImplementedError

    def save_to(self, path: Path) -> None:
        raise NotImplementedError

    def when_ready(self, send: Callable[[], object]) -> None:
        """Call `send`, unless something has to be settled first."""
        send()

    def room_for_page(self) -> int:
        """Return the width at which a page needs no sideways scrolling."""
        edges = self.page_area.verticalScrollBar().sizeHint().width() + 2 * self.page_area.frameWidth()
        return max(self.width() - SIDE_WIDTH - 3 * GAP - edges, NARROWEST_PAGE)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.oldSize().isValid() and event.oldSize().width() != event.size().width():
            self.redraw_soon()

    def redraw_soon(self) -> None:
        """Wait for a pause in the typing."""
        self._pause.start()

    def reject(self) -> None:
        """A page on its way out keeps the dialog open, so that it is recorded once it has gone."""
        if not self._sending:
            super().reject()
            self.letterhead.keep()

    def start_sending(self, step: str) -> None:
        self._set_sending(True)
        say(self.problem, "")
        say(self.status, f"{step}…")

    def finish_sending(self, news: str) -> None:
        self._set_sending(False)
        say(self.status, news)
        self.letterhead.keep()

    def failed(self, error: Exception) -> None:
        self._set_sending(False)
        say(self.status, "")
        if not isinstance(error, RefusedError):
            raise error
        say(self.problem, str(error))

    def _set_sending(self, sending: bool) -> None:
        self._sending = sending
        self._fields.setEnabled(not sending)

    def _ask_printer(self) -> None:
        def ask() -> None:
            if printer := chosen_printer(self):
                self.print_on(printer)

        if not self._sending:
            self.when_ready(ask)

    def _ask_file(self) -> None:
        def ask() -> None:
            if path := dialogs.file_to_write(self, "Save as PDF", self._file_name):
                self.save_to(path)

        if not self._sending:
            self.when_ready(ask)
