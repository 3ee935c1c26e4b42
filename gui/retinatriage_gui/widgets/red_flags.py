"""Eye symptoms as tick boxes, with their eye and onset. The panel turns red for those that need same-day care."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame

from retinatriage.inputs.catalogue import CATALOGUE, RED_FLAGS
from retinatriage_gui.widgets.field_grid import FieldGrid
from retinatriage_gui.widgets.field_kinds import field_for
from retinatriage_gui.widgets.fields import Field, TickField
from retinatriage_gui.widgets.parts import STRETCH, column, label, row, set_role

CAPTIONS = dict(zip(RED_FLAGS, ("Floaters", "Flashes", "Curtain", "Sudden loss", "Pain"), strict=True))
CAPTIONS["gradual_symptoms"] = "Gradual blur"
HINTS = {"gradual_symptoms": "Blurring, distortion or other visual symptoms that came on slowly"}
DETAILS = {"symptom_eye": ("Eye", 70), "symptom_onset": ("Since", 104)}
"""Each with its caption and its width."""
UNNAMED = "sudden_symptoms"
"""Shown only for a visit that was saved with it, as by a command."""


class RedFlags(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._ticks = {name: TickField(CATALOGUE[name], caption) for name, caption in CAPTIONS.items()}
        self.fields: dict[str, Field] = {name: field_for(CATALOGUE[name]) for name in DETAILS}
        heading = row(label("New eye symptoms", "heading"), STRETCH, gap=6)
        for name, (caption, width) in DETAILS.items():
            field = self.fields[name]
            field.caption.hide()
            field.editor.setMinimumWidth(width)
            field.setFixedWidth(width)
            heading.addWidget(label(caption, "small"))
            heading.addWidget(field)
        self._unnamed = TickField(CATALOGUE[UNNAMED])
        self._unnamed.changed.connect(self._follow)
        self.fields = {**self._ticks, **self.fields, UNNAMED: self._unnamed}
        for number, tick in enumerate(self._ticks.values(), 1):
            tick.box.setToolTip(f"{HINTS.get(tick.spec.name, tick.spec.label)} (Alt+{number})")
            QShortcut(QKeySequence(f"Alt+{number}"), tick, tick.box.click)
            tick.changed.connect(self._follow)
        self.grid = FieldGrid(self._ticks.values(), narrow=3, wide=len(self._ticks))
        self.setLayout(column(heading, self.grid, self._unnamed, gap=2, margins=(8, 4)))
        self._follow()

    def is_raised(self) -> bool:
        return any(self.fields[name].text() == "yes" for name in (*RED_FLAGS, UNNAMED))

    def _follow(self) -> None:
        self._unnamed.setVisible(self._unnamed.box.isChecked() or self._unnamed.box.hasFocus())
        set_role(self, "urgent" if self.is_raised() else "routine")
