"""The fields for what heads every page: the clinic's details, and the clinician."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from retinatriage.care.paper.letterhead import LONGEST_DETAIL, Letterhead, as_settings, known_clinicians, letterhead_of
from retinatriage.settings import load_settings
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.form_dialog import Line
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row

CAPTIONS = {
    "name": "Clinic’s name",
    "address": "Address",
    "phone": "Phone",
    "emergency": "Where to go in an eye emergency, with its phone",
}


class Remembering(QWidget):
    """A captioned line of text, with a list of what was typed there before."""

    def __init__(self, caption: str) -> None:
        super().__init__()
        self.choice = Select(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setAccessibleName(caption)
        self.choice.setCompleter(None)  # type: ignore[arg-type]  # It would finish “Dr Lee” as “Dr Leeson”.
        edit = self.choice.lineEdit()
        assert edit
        self.edit = edit
        self.edit.setMaxLength(LONGEST_DETAIL)
        self.edit.setAccessibleName(caption)
        self.setLayout(column(label(caption, "small"), self.choice, gap=2))
        self.setFocusProxy(self.choice)

    def text(self) -> str:
        return self.edit.text().strip()

    def offer(self, earlier: list[str], current: str) -> None:
        with QSignalBlocker(self.choice), QSignalBlocker(self.edit):
            self.choice.clear()
            self.choice.addItems(earlier)
            self.choice.setCurrentIndex(self.choice.findText(current))
            self.edit.setText(current)
            self.edit.setCursorPosition(0)


class LetterheadForm(QWidget):
    changed = Signal()
    edited = Signal()
    """A field was left, or a clinician chosen."""

    def __init__(self, context: Context, folds: bool = False) -> None:
        """With `folds`, the clinic's details are out of the way once all of them are known."""
        super().__init__()
        self._context = context
        self.lines = {detail: Line(caption) for detail, caption in CAPTIONS.items()}
        self.clinician = Remembering("Clinician")
        self.details = frame(column(*self.lines.values()))
        self.unfold = button("Clinic’s details…", self._unfold, "quiet")
        self.unfold.setAutoDefault(False)
        self.setLayout(column(self.details, self.clinician, row(self.unfold, STRETCH)))
        self.reload()
        for edit in (*(line.edit for line in self.lines.values()), self.clinician.edit):
            edit.setMaxLength(LONGEST_DETAIL)
            edit.textChanged.connect(self.changed)
            edit.editingFinished.connect(self.edited)
        self.clinician.choice.activated.connect(self.edited)
        is_folded = folds and all(line.text() for line in self.lines.values())
        self.details.setHidden(is_folded)
        self.unfold.setHidden(not is_folded)

    def reload(self) -> None:
        settings = self._context.settings
        saved = letterhead_of(settings)
        for detail, line in self.lines.items():
            line.edit.setText(", ".join(getattr(saved, detail).splitlines()))
            line.edit.setCursorPosition(0)
        self.clinician.offer(known_clinicians(settings), saved.clinician)
        self._kept = self.typed()

    def typed(self) -> Letterhead:
        return Letterhead(
            **{detail: line.text() for detail, line in self.lines.items()}, clinician=self.clinician.text()
        )

    def keep(self) -> None:
        """Save what was changed here, and leave the rest as another login may have set it meanwhile."""
        typed = self.typed()
        changes = {detail: text for detail, text in vars(typed).items() if text != getattr(self._kept, detail)}
        if changes:
            settings = load_settings()
            self._context.change_settings(**as_settings(replace(letterhead_of(settings), **changes), settings))
            self._kept = typed

    def _unfold(self) -> None:
        self.details.show()
        self.lines["name"].setFocus()
        self.unfold.hide()
