"""Values from elsewhere, offered with their dates. None enters the form unless it is ticked."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QWidget

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.words import counted
from retinatriage_gui.widgets.parts import STRETCH, Item, button, column, frame, label, row, scrolling

WIDTH, AROUND_THE_ROWS = 720, 110


class Dated(Protocol):
    @property
    def typed(self) -> str: ...
    @property
    def date(self) -> datetime.date | None: ...
    @property
    def old(self) -> bool: ...


V = TypeVar("V", bound=Dated)


class Offer(QDialog, Generic[V]):
    """An old or doubtful value, and one whose field holds something else, starts unticked."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        values: Mapping[str, V],
        typed: Mapping[str, str],
        above: Sequence[Item] = (),
        doubts: Mapping[str, str] | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._values = values
        self.boxes = {name: QCheckBox(CATALOGUE[name].label) for name in values}
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(3, 1)
        for place, (name, value) in enumerate(values.items()):
            replaces = f"Replaces {typed[name]}" if typed.get(name, value.typed) != value.typed else ""
            old = f"Old: {_ago(value.date)}" if value.old and value.date else ""
            caution = ". ".join(filter(None, (old, (doubts or {}).get(name), replaces)))
            note = (notes or {}).get(name, "")
            self.boxes[name].setChecked(not caution)
            since = f", from {value.date}" if value.date else ""
            self.boxes[name].setAccessibleDescription(f"{value.typed}{since}. {caution} {note}")
            remark = label(caution, "warning") if caution else label(note, "small", wrap=True)
            if caution:
                remark.setStyleSheet("padding: 1px 8px")
                remark.setAlignment(Qt.AlignmentFlag.AlignVCenter)
            cells = (self.boxes[name], label(value.typed), label(str(value.date or ""), "muted"))
            for across, cell in enumerate(cells):
                grid.addWidget(cell, place, across)
            grid.addLayout(row(remark, STRETCH) if caution else row(remark), place, 3)
        self.use = button("Use ticked values", self.accept, "primary")
        self.use.setDefault(True)
        self.buttons = row(
            button("Tick all", self._tick_all, "quiet"), STRETCH, button("Cancel", self.reject), self.use
        )
        body = frame(column(*above, grid, STRETCH))
        self.setLayout(column(label(title, "title"), scrolling(body), self.buttons, margins=(18, 14)))
        body.ensurePolished()
        height = max(body.heightForWidth(WIDTH - 50), body.minimumSizeHint().height()) + AROUND_THE_ROWS
        self.resize(WIDTH, min(height, parent.window().height()))
        self.finished.connect(self.deleteLater)

    def chosen(self) -> dict[str, V]:
        """Ask, and wait for the answer."""
        return {name: self._values[name] for name, box in self.boxes.items() if box.isChecked()} if self.exec() else {}

    def _tick_all(self) -> None:
        for box in self.boxes.values():
            box.setChecked(True)


def _ago(day: datetime.date) -> str:
    months = (datetime.date.today() - day).days * 12 // 365
    return counted(months, "month") if months < 24 else counted(months // 12, "year")
