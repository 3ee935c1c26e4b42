"""The user says, once, what a file's unknown codes mean, and which identifier is the clinic's."""

from collections.abc import Callable

from PySide6.QtWidgets import QGridLayout, QWidget

from retinatriage.exchange.messages.id_systems import choose_id_system
from retinatriage.exchange.messages.lab_patient import label_of
from retinatriage.exchange.messages.local_codes import LocalCode, remember
from retinatriage.exchange.messages.reading import LabFile
from retinatriage.words import counted
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.form_dialog import FormDialog
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button, column, label

MOST_SHOWN = 200
TEXT = "Check each suggestion. Your choices are remembered, and serve every file from this sender."


class CodesDialog(FormDialog):
    def __init__(self, parent: QWidget, file: LabFile) -> None:
        self._file, self._grid = file, QGridLayout()
        self._grid.setColumnStretch(0, 1)
        self.choices: dict[LocalCode, Select] = {}
        self.id_system = Select()
        if file.id_systems:
            self._add_id_systems()
        for local in [local for local in file.local_codes if local.is_candidate][:MOST_SHOWN]:
            self._add_code(local)
        # A test's name can be confidential, so those that nothing ties to an input wait to be asked for.
        self._others = [local for local in file.local_codes if not local.is_candidate][:MOST_SHOWN]
        self.more = button(f"Show {counted(len(self._others), 'other code')}", self._show_others, "quiet")
        self.more.setAutoDefault(False)
        super().__init__(parent, "Codes and IDs", TEXT, "Remember", column(self._grid, self.more))
        self.more.setVisible(bool(self._others))

    def submit(self) -> None:
        if self._file.id_systems:
            choose_id_system(self._file.id_systems[self.id_system.currentIndex()], self._file.id_systems)
        # A code that was merely listed stays open, since a later result under it may look like a finding.
        answers = {local: choice.currentData() for local, choice in self.choices.items()}
        if answers := {local: name for local, name in answers.items() if name or local.likely or local.mapped}:
            remember(answers)
        self.accept()

    def _add_id_systems(self) -> None:
        self.id_system.setAccessibleName("The clinic’s patient ID")
        for place, each in enumerate(self._file.id_systems):
            self.id_system.addItem(f"{each.example} ({each.kind or each.system})")
            if each.chosen:
                self.id_system.setCurrentIndex(place)
        self._add_row("The clinic’s patient ID", "Patients in this file have several", self.id_system)

    def _add_code(self, local: LocalCode) -> None:
        self.choices[local] = choice = Select()
        name = local.text or local.code
        choice.setAccessibleName(f"{name} is read as")
        choice.addItem("Not read", "")
        for option in local.could_be:
            choice.addItem(label_of(option), option)
        choice.setCurrentIndex(choice.findData(local.mapped or local.likely))
        state = " · suggested" if local.likely else ""
        self._add_row(f"{name} ({local.unit or 'no unit'})", f"{local.system} {local.code}{state}", choice)

    def _add_row(self, title: str, detail: str, choice: Select) -> None:
        place = self._grid.rowCount()
        self._grid.addLayout(column(label(title, wrap=True), label(detail, "small", True), gap=0), place, 0)
        self._grid.addWidget(choice, place, 1)

    def _show_others(self) -> None:
        self.more.hide()
        for local in self._others:
            self._add_code(local)


def codes_notice(file: LabFile, wanted: Callable[[], object]) -> Notice:
    """Make the line that leads to the dialog. It stays hidden where there is nothing to choose."""
    notice = Notice(button("Codes and IDs…", wanted))
    notice.buttons[0].setAutoDefault(False)
    if codes := file.local_codes:
        notice.say(f"Codes that the app does not know: {sum(bool(c.mapped) for c in codes)} of {len(codes)} are read.")
    elif file.id_systems:
        notice.say("The file gives more than one ID for a patient.")
    return notice
