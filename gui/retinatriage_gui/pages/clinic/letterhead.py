"""What heads every printed page. Each detail is kept as its field is left."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from retinatriage_gui.context import Context
from retinatriage_gui.widgets.letterhead import LetterheadForm
from retinatriage_gui.widgets.parts import STRETCH, column, label

FORM_WIDTH = 520


class LetterheadTopic(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.form = LetterheadForm(context)
        self.form.setMaximumWidth(FORM_WIDTH)
        self.form.edited.connect(self.form.keep)
        about = label("These head every page that is printed. What you leave blank is left off.", "muted", wrap=True)
        whose = label("Each login has its own clinician, and any preview lets you choose another.", "small", wrap=True)
        heading = column(label("Letterhead", "title"), about, gap=2)
        self.setLayout(column(heading, self.form, whose, STRETCH, gap=16, margins=(20, 16)))

    def showEvent(self, event: QShowEvent) -> None:
        self.form.reload()

    def hideEvent(self, event: QHideEvent) -> None:
        self.form.keep()
