"""What a page shows in place of its contents."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.widgets.parts import STRETCH, button, column, label, row


class EmptyState(QWidget):
    def __init__(self, history: HistoryAccess, try_again: Callable[[], object]) -> None:
        super().__init__()
        self._history = history
        self.heading, self.text = label(role="title", wrap=True), label(role="muted", wrap=True)
        for line in (self.heading, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.open = button("", try_again, "primary")
        self.restore = button("Restore a backup…", history.restore)
        buttons = row(STRETCH, self.open, self.restore, STRETCH)
        self.setLayout(column(STRETCH, self.heading, self.text, buttons, STRETCH, margins=(24, 12)))
        self.say("", "")

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)
        self.open.hide()
        self.restore.hide()

    def say_why_closed(self) -> None:
        if (state := self._history.state) == "not set up yet":
            self.say("Nothing has been saved yet", "Save an assessment, or bring a history from another computer.")
            self.restore.show()
            return
        locked = state == "locked"
        self.say("The history is locked" if locked else "The history cannot be read", "Assessing works without it.")
        self.open.setText("Unlock…" if locked else "Try again")
        self.open.show()
        self.open.setFocus()
