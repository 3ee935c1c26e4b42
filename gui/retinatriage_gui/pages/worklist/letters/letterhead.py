"""Asking for the clinic's details before a batch of letters."""

from PySide6.QtWidgets import QWidget

from retinatriage.programme.letters.batch import check_letterhead
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.form_dialog import FormDialog
from retinatriage_gui.widgets.letterhead import LetterheadForm


class LetterheadDialog(FormDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        form = LetterheadForm(context)
        super().__init__(parent, "Your clinic", "These head every page that is printed.", "Save", form)
        self.form = form
        form.lines["name"].setFocus()

    def submit(self) -> None:
        check_letterhead(self.form.typed())
        self.form.keep()
        self.accept()
