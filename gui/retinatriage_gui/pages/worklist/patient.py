"""The chosen patient: the call, the note, and the same result as the form gives."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from retinatriage.care.assessment import assess_checked
from retinatriage.exchange.lists.board import Board
from retinatriage.exchange.lists.calls import CALL_STATUSES
from retinatriage.records.text import LONGEST_NOTE
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import button, column, label, row, say, scrolling
from retinatriage_gui.widgets.result import Result
from retinatriage_gui.worker import Latest


class Patient(QWidget):
    called = Signal(str, object, object)
    """With the patient's key, a new status or `None`, and a new note or `None`."""
    removal_wanted = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.key = ""
        self._context, self._latest = context, Latest(context.engine)
        self.who, self.problems = label(role="heading", wrap=True), label(role="warning", wrap=True)
        self.status, self.note, self.result = QComboBox(), QLineEdit(), Result(context)
        self.status.addItems(CALL_STATUSES)
        self.status.setAccessibleName("Call status")
        self.status.activated.connect(lambda: self.called.emit(self.key, self.status.currentText(), None))
        self.note.setAccessibleName("Note")
        self.note.setPlaceholderText("Note")
        self.note.setMaxLength(LONGEST_NOTE)
        self.note.editingFinished.connect(self._keep_note)
        self.remove = button("Remove…", lambda: self.removal_wanted.emit(self.key), "quiet")
        self.result.empty.clear()
        self.result.add_on_top(self.problems)
        heading = row(self.who, self.remove)
        heading.setStretch(0, 1)
        top = column(heading, row(self.status, self.note), gap=4, margins=(16, 4))
        self.setLayout(column(top, scrolling(self.result), gap=0))

    def clear(self) -> None:
        self._keep_note()
        self.key = ""
        self._latest.cancel()
        for part in (self.who, self.note, self.result):
            part.clear()
        say(self.problems, "")

    def show_row(self, board: Board, place: int) -> None:
        self.clear()
        self.key, ranking, settings = board.keys[place], board.ranking, self._context.settings
        line = board.line(place)
        self.who.setText("  ·  ".join(filter(None, (line["patient_id"], line["name"], line["phone"]))))
        self.status.setCurrentText(line["call_status"])
        self.note.setText(line["note"])
        say(self.problems, line["problems"])
        # The score is that of the cells that could be read; the action also allows for those that could not.
        readable = replace(ranking.roster.checked(place), problems={})
        self._latest.run(
            lambda: replace(assess_checked(readable, ranking.pack, settings), action=ranking.actions[place]),
            self.result.show_assessment,
        )

    def _keep_note(self) -> None:
        if self.note.isModified() and self.key:
            self.note.setModified(False)
            self.called.emit(self.key, None, self.note.text())
