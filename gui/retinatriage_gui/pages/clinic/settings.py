"""The clinic's settings. Each takes effect as it is chosen."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from retinatriage.care.answers import default_threshold
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.units import Unit
from retinatriage.models.library import load_model
from retinatriage.words import counted
from retinatriage_gui.context import Context
from retinatriage_gui.safety.keys import ChangePassphrase
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.parts import STRETCH, column, label, say, set_role

THRESHOLD = Quantity("threshold", "Threshold", (Unit("%", spellings=("in 100",)),), (1, 99))
CHOICES: Mapping[str, Mapping[Any, str]] = {
    "guideline": {"ada": "ADA", "nhs": "NHS England"},
    "units": {"conventional": "Conventional (%, mg/dL)", "si": "SI (mmol/mol, mmol/L)"},
    "theme": {"system": "As the system", "light": "Light", "dark": "Dark"},
    "idle_lock_minutes": {0: "Never"}
    | {minutes: f"After {counted(minutes, 'minute')}" for minutes in (2, 5, 10, 15, 30, 60)},
}


class SettingsForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.choices = {name: Select() for name in CHOICES}
        for name, select in self.choices.items():
            for value, text in CHOICES[name].items():
                select.addItem(text, value)
            select.activated.connect(partial(self._choose, name))
        self.threshold = QLineEdit()
        self.threshold.editingFinished.connect(self._set_threshold)
        self.default, self.problem = label(role="small", wrap=True), label(role="error", wrap=True)
        hint = partial(label, role="small", wrap=True)
        rows = (
            (
                "Exam intervals",
                self.choices["guideline"],
                hint("The guideline that sets the date of each patient’s next eye exam."),
            ),
            ("High risk from (%)", self.threshold, self.default),
            ("Units", self.choices["units"], hint("A number typed in the form without a unit is read in these.")),
            ("Theme", self.choices["theme"], hint("")),
            (
                "Idle lock",
                self.choices["idle_lock_minutes"],
                hint("Hides patients until the passphrase is typed."),
            ),
        )
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(14)
        grid.setColumnStretch(2, 1)
        for place, (caption, editor, remark) in enumerate(rows):
            editor.setAccessibleName(caption)
            editor.setAccessibleDescription(remark.text())
            editor.setFixedWidth(200)
            for across, cell in enumerate((label(caption), editor, remark)):
                grid.addWidget(cell, place, across, Qt.AlignmentFlag.AlignVCenter)
        unchanged = label("Changes take effect at once. Saved results stay as they were.", "muted", wrap=True)
        heading = column(label("Settings", "title"), unchanged, gap=2)
        self.setLayout(column(heading, grid, self.problem, STRETCH, gap=16, margins=(20, 16)))
        context.settings_changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        model = self._context.settings.model
        self._context.engine.run(partial(_own_threshold, model), self._show_default)
        self._show()

    def _show(self) -> None:
        settings = self._context.settings
        minutes, lock = settings.idle_lock_minutes, self.choices["idle_lock_minutes"]
        if lock.findData(minutes) < 0:
            lock.addItem(f"After {minutes} min", minutes)
        for name, select in self.choices.items():
            select.setCurrentIndex(select.findData(getattr(settings, name)))
        self.threshold.setText(f"{100 * settings.threshold:g}" if settings.threshold else "")
        self._complain("")

    def _show_default(self, default: tuple[float, str] | None) -> None:
        self.threshold.setEnabled(default is not None)
        if not default:
            self.default.setText("The clinic’s model has no threshold, so no score brings an exam forward.")
            return
        risk, meaning = default
        self.threshold.setPlaceholderText(f"{100 * risk:.1f}, the default")
        self.default.setText(meaning)
        self.threshold.setAccessibleDescription(meaning)

    def _change(self, **changes: Any) -> None:
        try:
            self._context.change_settings(**changes)
        finally:
            self._show()

    def _choose(self, name: str, place: int) -> None:
        def with_passphrase(has_one: bool) -> None:
            if has_one:
                change()
                return
            dialog = ChangePassphrase(self, self._context.history, False, "The idle lock needs a passphrase.")
            dialog.accepted.connect(change)
            dialog.rejected.connect(self._show)
            dialog.open()

        value = self.choices[name].itemData(place)
        change = partial(self._change, **{name: value})
        if name == "idle_lock_minutes" and value and not self._context.settings.idle_lock_minutes:
            self._context.history.run(lambda h: h.access.has_passphrase, with_passphrase, self._show, create=True)
        else:
            change()

    def _set_threshold(self) -> None:
        text = self.threshold.text().strip()
        try:
            self._change(threshold=float(THRESHOLD.read(text).value) / 100 if text else None)
        except UnreadableError:
            low, high = THRESHOLD.possible
            self._complain(f"The threshold is unchanged. Type a number from {low} to {high}, or leave it blank.")

    def _complain(self, problem: str) -> None:
        say(self.problem, problem)
        set_role(self.threshold, "invalid" if problem else "")


def _own_threshold(model: str) -> tuple[float, str] | None:
    return default_threshold(load_model(model))
