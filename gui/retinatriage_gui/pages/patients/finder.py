"""A search line over a list of patients."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from retinatriage.care.record import Patient
from retinatriage.records.history import History
from retinatriage.words import counted
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.pages.patients.words import identifiers
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import column, label

MOST = 50


class Finder(QWidget):
    """Up and Down move through the list from the search line, and Enter picks."""

    picked = Signal(object)
    listed = Signal()
    gave_up = Signal()

    def __init__(
        self,
        history: HistoryAccess,
        at_first: str = "Recent patients",
        first: Callable[[History], list[Patient]] = lambda history: history.patients.search("", MOST),
    ) -> None:
        """`first` gives the patients to list while nothing is typed."""
        super().__init__()
        self._history, self._at_first, self._first = history, at_first, first
        self._listed_for: str | None = None
        self._pick_for: str | None = None
        self.search = QLineEdit(placeholderText="Name, ID or birth date", clearButtonEnabled=True)
        self.search.setAccessibleName("Search patients by name, ID or birth date")
        self.search.textChanged.connect(self.refresh)
        self.caption = label(role="small", wrap=True)
        self.list: Listing[Patient] = Listing("Patients", "Patient")
        self.list.setHeaderHidden(True)
        self.list.setStyleSheet("::item { height: 2.7em; padding: 3px 4px; }")  # Two lines of even a tall script.
        self.list.opened.connect(self.picked)
        self.setLayout(column(self.search, self.caption, self.list, gap=6))
        self.setFocusProxy(self.search)

    def refresh(self) -> None:
        def find(history: History) -> list[Patient]:
            return history.patients.search(text, MOST) if text else self._first(history)

        def show(found: list[Patient]) -> None:
            if isValid(self) and text == self._text():
                self._show(text, found)

        text = self._text()
        self._history.run(find, show, self._give_up)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.search.hasFocus():
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list.keyPressEvent(event)  # Not sent, since a key that the list ignores would come back here.
            event.accept()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick_for = self._text()
            self._pick()
        else:
            super().keyPressEvent(event)

    def _text(self) -> str:
        return self.search.text().strip()

    def _pick(self) -> None:
        """Enter may come before the results of what was typed, and must not pick from older ones."""
        if self._pick_for == self._listed_for:
            self._pick_for = None
            if patient := self.list.chosen():
                self.picked.emit(patient)

    def _show(self, text: str, found: list[Patient]) -> None:
        chosen = self.list.chosen() if text == self._listed_for else None
        self._listed_for = text
        self.list.show_rows((one, [f"{one.name or 'No name'}\n{identifiers(one)}"]) for one in found)
        if chosen and chosen in found:
            self.list.choose(chosen)
        elif text and found:
            self.list.choose(found[0])
        counts = {0: "No patient matches", MOST: f"The first {MOST} matches"}
        self.caption.setText(
            counts.get(len(found), counted(len(found), "match")) if text else self._at_first * bool(found)
        )
        self.listed.emit()
        self._pick()
        self._pick_for = None

    def _give_up(self) -> None:
        self._listed_for = None
        self.list.show_rows([])
        self.caption.clear()
        self.gave_up.emit()
