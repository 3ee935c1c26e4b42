"""A line of text with buttons, which asks without blocking the form."""

from PySide6.QtWidgets import QFrame, QPushButton

from retinatriage_gui.widgets.parts import STRETCH, column, label, row, set_role


class Notice(QFrame):
    def __init__(self, *buttons: QPushButton) -> None:
        super().__init__()
        self.text, self.buttons = label(wrap=True), buttons
        if len(buttons) > 1:
            layout = column(self.text, row(*buttons, STRETCH), gap=4, margins=(10, 6))
        else:
            layout = row(self.text, *buttons, margins=(10, 6))
            layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, warning: bool = False) -> None:
        set_role(self, "refer" if warning else "note")
        self.text.setText(text)
        self.setVisible(bool(text))
