"""A dialog that stays open, with its typing, until its job has succeeded or the user gives up."""

from collections.abc import Callable
from datetime import date
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QPushButton, QWidget

from retinatriage.errors import RefusedError
from retinatriage_gui.widgets.date_edit import DateEdit
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.parts import STRETCH, Item, button, column, frame, label, row, say, scrolling
from retinatriage_gui.worker import Worker

T = TypeVar("T")
WIDTH, MARGINS, TITLE_BAR, SCROLL_BAR = 540, (20, 16), 40, 16


class Line(QWidget):
    """A captioned line of text, in which Enter submits the dialog."""

    def __init__(self, caption: str, text: str = "", secret: bool = False, edit: QLineEdit | None = None) -> None:
        super().__init__()
        self.edit, self.caption = edit or QLineEdit(text), label(caption, "small")
        self.edit.setAccessibleName(caption)
        if secret:
            self.edit.setEchoMode(QLineEdit.EchoMode.Password)
        self.setLayout(column(self.caption, self.edit, gap=2))
        self.setFocusProxy(self.edit)

    def text(self) -> str:
        return self.edit.text().strip()

    def ask_again(self) -> None:
        self.edit.selectAll()
        self.setFocus()


class DateLine(Line):
    """While a date is typed, the caption says how it is read."""

    def __init__(self, caption: str, day: date | None = None, days_ahead: int = 0) -> None:
        self._date = DateEdit(days_ahead)
        super().__init__(caption, edit=self._date)
        self._date.echoed.connect(lambda echo: self.caption.setText(f"{caption} · {echo}" if echo else caption))
        self.set_day(day)

    def day(self) -> date | None:
        try:
            return self._date.day()
        except RefusedError:
            self.ask_again()
            raise

    def set_day(self, day: date | None) -> None:
        self._date.show_date(str(day or ""))


class FormDialog(QDialog):
    """`title` also goes in the title bar, which the idle lock cannot hide: keep patient data out of it."""

    def __init__(self, parent: QWidget, title: str, text: str, verb: str, *items: Item) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAccessibleDescription(text)
        self.text, self.problem = label(text, wrap=True), label(role="error", wrap=True)
        self.cancel, self.go = button("Cancel", self.reject), button(verb, self._submit, "primary")
        self._buttons = row(STRETCH, self.cancel, self.go)
        self._body = frame(column(label(title, "title"), self.text, *items, STRETCH, gap=10))
        self._busy = self._insists = False
        self.setLayout(column(scrolling(self._body), self.problem, self._buttons, gap=10, margins=MARGINS))
        for line in (self.text, self.problem):
            line.setMinimumWidth(1)  # A long word must not widen the dialog.
        self.problem.hide()
        self.text.setVisible(bool(text))
        self.go.setDefault(True)
        self.finished.connect(self.deleteLater)

    def submit(self) -> None:
        """Start the job, and end it in `accept` or `failed`. A refusal raised here is shown in the dialog."""
        self.accept()

    def unsaved(self) -> bool:
        return False

    def insist(self) -> None:
        """Take away every way to cancel."""
        self._insists = True
        self.cancel.hide()

    def only_informs(self) -> None:
        self.cancel.hide()
        self.go.setFocus()

    def add_aside(self, aside: QPushButton) -> None:
        self._buttons.insertWidget(0, aside)

    def attempt(self, worker: Worker, job: Callable[[], T], done: Callable[[T], object] = lambda _: None) -> None:
        def succeeded(result: T) -> None:
            done(result)
            self.accept()

        worker.run(job, succeeded, self.failed)

    def failed(self, error: Exception) -> None:
        self.set_busy(False)
        if not isinstance(error, RefusedError):
            raise error
        say(self.problem, str(error))
        self.fit()

    def fit(self) -> None:
        """As tall as the contents, or else as the screen."""
        # A scroll bar that shows for a moment must not wrap a line, or it would stay.
        inner = WIDTH - 2 * MARGINS[0] - SCROLL_BAR
        shown = [part for part in (self._body, self.problem) if not part.isHidden()]
        height = sum(max(part.heightForWidth(inner), 0) + 12 for part in shown) + self._buttons.sizeHint().height()
        room = self.screen().availableGeometry()
        self.resize(QSize(WIDTH, height + 2 * MARGINS[1]).boundedTo(room.size() - QSize(0, TITLE_BAR)))
        if self.isVisible() and (over := self.frameGeometry().bottom() - room.bottom()) > 0:
            self.move(self.x(), self.y() - over)

    def open(self) -> None:
        self.fit()
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.show()

    def showEvent(self, event: QShowEvent) -> None:
        self.fit()
        super().showEvent(event)

    def reject(self) -> None:
        if self._busy or self._insists:
            return
        if not self.unsaved() or confirm(self, "Discard unsaved typing?", "This has not been saved.", "Discard"):
            super().reject()

    def _submit(self) -> None:
        if not self._busy:
            self.set_busy(True)
            say(self.problem, "")
            try:
                self.submit()
            except Exception as error:
                self.failed(error)

    def set_busy(self, busy: bool) -> None:
        """A busy dialog can be neither submitted nor closed."""
        self._busy = busy
        self.setCursor(Qt.CursorShape.BusyCursor if busy else Qt.CursorShape.ArrowCursor)
