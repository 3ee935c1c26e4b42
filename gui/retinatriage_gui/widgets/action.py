"""The banner that says what to do."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from retinatriage.care.result import Action
from retinatriage_gui.widgets.parts import column, label, row, say, set_role


class ActionBanner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.level, self.text, self.reasons = label(), label(role="title", wrap=True), label(wrap=True)
        self.level.setContentsMargins(9, 4, 9, 4)
        layout = row(self.level, column(self.text, self.reasons, gap=2), gap=12, margins=(12, 10))
        layout.setAlignment(self.level, Qt.AlignmentFlag.AlignTop)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_action(self, action: Action | None) -> None:
        self.setVisible(action is not None)
        if action:
            set_role(self, action.level)
            set_role(self.level, f"{action.level}-chip")
            self.level.setText(action.level.upper())
            self.text.setText(action.text)
            dated = action.next_exam is None or str(action.next_exam) in action.text
            say(self.reasons, " ".join((*action.reasons, "" if dated else f"Next exam: {action.next_exam}.")).strip())
            self.setToolTip("\n".join(action.sources))
            self.setAccessibleName(f"{action.level}: {action.text}")
