"""The field screening's 19 locations, laid out and shaded as the instrument prints them."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QWidget

from retinatriage.inputs.field_map import LEVELS
from retinatriage.inputs.vision import Eye
from retinatriage_gui.widgets.fields import scroll_to

SIDE, CENTRE_SIDE = 28, 20
CENTRE = "CT"
KEYS = "Arrows move, C is the centre, Space steps the level, and 0, 5, 2 or 1 sets it."

_RIGHT_EYE = (
    ("", "N5", "N1", "T5", "T1"),
    ("NS", "N6", "N2", "T6", "T2"),
    ("NI", "N7", "N3", "T7", "T3"),
    ("", "N8", "N4", "T8", "T4"),
)
"""The left eye's is its mirror image."""
_MARKS = ("", "5", "2", "1")
_SHADES = (0, 0.22, 0.68, 1)
_STEPS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}


class Location(QAbstractButton):
    """A button of its own, so that a screen reader says where the focus is and the level there."""

    focused = Signal()

    def __init__(self, parent: QWidget, name: str, area: QRect) -> None:
        super().__init__(parent)
        self.setObjectName(name)
        self.setGeometry(area)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleDescription(KEYS)
        self.level: int | None = None

    def show_level(self, level: int | None, whose: str) -> None:
        self.level = level
        said = f"{self.objectName()}, {'unknown' if level is None else LEVELS[level]}"
        self.setAccessibleName(f"{whose}, {said}")
        self.setToolTip(f"{said}\nClick to step the level. {KEYS}")
        self.update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()
        if event.reason() != Qt.FocusReason.MouseFocusReason and (whole := self.parentWidget()):
            scroll_to(whole, 40)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            super().keyPressEvent(event)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, shade = self.palette(), _SHADES[self.level or 0]
        paper, ink = palette.base().color(), palette.text().color()
        pen = QPen(palette.placeholderText().color(), 1)
        pen.setStyle(Qt.PenStyle.DotLine if self.level is None else Qt.PenStyle.SolidLine)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(palette.highlight().color(), 3) if self.hasFocus() else pen)
            radius = CENTRE_SIDE / 2 if self.objectName() == CENTRE else 3
            for fill in (paper, QColor(ink.red(), ink.green(), ink.blue(), round(255 * shade))):
                painter.setBrush(QBrush(fill))
                painter.drawRoundedRect(self.rect().toRectF().adjusted(1.5, 1.5, -1.5, -1.5), radius, radius)
            painter.setPen(paper if shade > 0.5 else ink)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, _MARKS[self.level or 0])


class FieldMap(QWidget):
    """One stop for the Tab key. It shows what it is given, and only asks for a change."""

    edited = Signal(object)
    """With every location's level."""

    def __init__(self, eye: Eye) -> None:
        super().__init__()
        self._whose = f"{eye.title()} field map"
        rows = [row if eye == "right" else row[::-1] for row in _RIGHT_EYE]
        self._at = {(down, across): name for down, row in enumerate(rows) for across, name in enumerate(row) if name}
        areas = {name: QRect(across * SIDE, down * SIDE, SIDE, SIDE) for (down, across), name in self._at.items()}
        areas[CENTRE] = QRect(0, 0, CENTRE_SIDE, CENTRE_SIDE)
        areas[CENTRE].moveCenter(areas["N2"].united(areas["T7"]).center())
        self.locations = {name: Location(self, name, area) for name, area in areas.items()}
        for location in self.locations.values():
            location.clicked.connect(self._step)
            location.focused.connect(self._follow_focus)
        self._current = next(iter(self.locations.values()))
        self._current.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedSize(len(rows[0]) * SIDE, len(rows) * SIDE)
        self.show_levels(None)

    def show_levels(self, levels: Mapping[str, int] | None) -> None:
        """`None` where the locations are unknown, which is not to look like a normal field."""
        for name, location in self.locations.items():
            location.show_level(None if levels is None else levels.get(name, 0), self._whose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        name, typed = self._current.objectName(), event.text().lower()
        if step := _STEPS.get(Qt.Key(event.key())):
            middle = [place for place, there in self._at.items() if there in ("N2", "T6", "N3", "T7")]
            start = next(
                (place for place, there in self._at.items() if there == name),
                max(middle) if sum(step) < 0 else min(middle),
            )
            self.locations[self._at.get((start[0] + step[0], start[1] + step[1]), name)].setFocus()
        elif typed == "c":
            self.locations[CENTRE].setFocus()
        elif typed in ("0", *_MARKS[1:]):
            self._set(name, _MARKS.index(typed.strip("0")))
        else:
            event.ignore()

    def _follow_focus(self) -> None:
        self._current.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._current = self.locations[self.sender().objectName()]
        self._current.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def _step(self) -> None:
        name = self.sender().objectName()
        self._set(name, ((self.locations[name].level or 0) + 1) % len(LEVELS))

    def _set(self, name: str, level: int) -> None:
        self.edited.emit({each: location.level or 0 for each, location in self.locations.items()} | {name: level})
