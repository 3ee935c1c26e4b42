"""Values from elsewhere, offered with their dates. None enters the form unless it is ticked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QWidget

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, scrolling

if TYPE_CHECKING:
    from retinatriage.records.kinds import LastValue


class Offer(QDialog):
    """An old value, and one whose field is already typed, starts unticked."""

    def __init__(
        self, parent: QWidget, title: str, values: Mapping[str, "LastValue"], typed: Mapping[str, str]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._values = values
        self.boxes = {name: QCheckBox(CATALOGUE[name].label) for name in values}
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        for place, (name, value) in enumerate(values.items()):
            remark = f"Replaces {typed[name]}" if name in typed else ""
            remark = f"Old. {remark}" if value.old else remark
            self.boxes[name].setChecked(not remark)
            self.boxes[name].setAccessibleDescription(f"{value.typed}, from {value.date}. {remark}")
            cells = (self.boxes[name], label(value.typed), label(str(value.date), "muted"), label(remark, "heading"))
            for across, cell in enumerate(cells):
                grid.addWidget(cell, place, across)
        use = button("Use ticked values", self.accept, "primary")
        use.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), use)
        self.setLayout(
            column(label(title, "title"), scrolling(frame(column(grid, STRETCH))), buttons, margins=(18, 14))
        )
        self.resize(620, min(130 + 28 * len(values), parent.height()))
        self.finished.connect(self.deleteLater)

    def chosen(self) -> dict[str, "LastValue"]:
        """Ask, and wait for the answer."""
        return {name: self._values[name] for name, box in self.boxes.items() if box.isChecked()} if self.exec() else {}
