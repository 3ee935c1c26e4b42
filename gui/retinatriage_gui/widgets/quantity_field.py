"""The field for a measurement, with its unit."""

from contextlib import suppress
from math import nan

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeyEvent

from retinatriage.inputs.kinds import Entry, Quantity
from retinatriage.inputs.numbers import split_number
from retinatriage.inputs.text import UnreadableError, fold
from retinatriage_gui.widgets.fields import Select, TextField
from retinatriage_gui.widgets.parts import STRETCH, row, set_role

UNIT_PADDING, UNIT_ARROW = 8, 13


class _Units(Select):
    """As wide as the unit shown, so that its arrow stands next to it."""

    def sizeHint(self) -> QSize:
        arrow = UNIT_ARROW if self.count() > 1 else 0
        return QSize(self.fontMetrics().horizontalAdvance(self.currentText()) + UNIT_PADDING + arrow, 22)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * UNIT_ARROW)
        super().showPopup()


class QuantityField(TextField):
    """A number and its unit in one box. A unit typed after the number outranks the one shown, and replaces it."""

    spec: Quantity

    def __init__(self, spec: Quantity) -> None:
        self.spec, self._usual = spec, 0
        self._stated = False
        """Whether the unit shown was typed, chosen or brought by the value, rather than assumed."""
        super().__init__(spec)
        self.unit = _Units()
        self.unit.addItems([unit.symbol for unit in spec.units])
        self.unit.setEnabled(len(spec.units) > 1)
        self.unit.setCursor(Qt.CursorShape.ArrowCursor)
        self.line.setLayout(row(STRETCH, self.unit, margins=(3, 0)))
        set_role(self.unit, "unit")
        self.unit.setAccessibleName(f"{spec.label} unit")
        self.unit.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.unit.currentIndexChanged.connect(self._unit_changed)
        self.unit.activated.connect(self._choose)
        self.line.editingFinished.connect(self._move_typed_unit)
        self._unit_changed()
        if len(spec.units) > 1:
            self.line.setToolTip("Alt+Down chooses the unit, or type it after the number.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            if self.unit.isEnabled():
                self.unit.showPopup()
        else:
            super().keyPressEvent(event)

    def text(self) -> str:
        text = super().text()
        return f"{text} {self.unit.currentText()}" if text and not self._has_unit() else text

    def set_text(self, text: str) -> None:
        """Show an entry as it was typed, or go back to blank in the usual unit."""
        number, _, symbol = text.partition(" ")
        before, self._stated = self.text(), bool(symbol)
        with QSignalBlocker(self):
            self.unit.setCurrentIndex(self.unit.findText(symbol) if symbol else self._usual)
            self.line.setText(number)
        if self.text() != before:
            self.changed.emit()

    def use_si(self, si: bool) -> None:
        """A number that is already typed keeps its unit."""
        self._prefer(int(si and self.unit.count() > 1))
        if not self.text():
            self.set_text("")

    def suggests_si(self) -> bool:
        """Tell whether the value is in the SI unit, or is a bare number that is too high for any other."""
        if len(self.spec.units) < 2 or not self.line.text():
            return False
        in_si = fold(self.text()).endswith(fold(self.spec.units[1].symbol))
        return in_si or (self._bare_number_fits(1) and self._bare_number() > self.spec.possible[1])

    def may_be_si(self) -> bool:
        """Tell whether it holds a bare number that is possible both in the conventional unit and in SI."""
        return self._bare_number_fits(0) and self._bare_number_fits(1)

    def take_bare_number_as_si(self) -> None:
        if self._bare_number_fits(1):
            self.unit.setCurrentIndex(1)

    def _bare_number(self) -> float:
        """Return the number if its unit is only assumed, and otherwise NaN."""
        number = None if self._stated or self._has_unit() else split_number(self.line.text())
        return number.value if number else nan

    def _bare_number_fits(self, unit: int) -> bool:
        return unit < len(self.spec.units) and self.spec.allows(self._bare_number(), self.spec.units[unit])

    def _worded(self, entry: Entry) -> str:
        value = self.spec.units[self.unit.currentIndex()].from_standard(float(entry.value))
        return f"{round(value, 1):g}" if abs(value) >= 5 else f"{value:.3g}"

    def _choose(self, index: int) -> None:
        self._stated = True
        self._prefer(index)

    def _has_unit(self) -> bool:
        return any(character.isalpha() or character == "%" for character in self.line.text())

    def _prefer(self, index: int) -> None:
        self._usual = index

    def _unit_changed(self) -> None:
        self.line.setAccessibleName(f"{self.spec.label}, {self.unit.currentText()}")
        self.line.setTextMargins(0, 0, self.unit.sizeHint().width(), 0)
        self.unit.updateGeometry()
        self._show_placeholder(self._standing[0])
        if self.text():
            self.changed.emit()

    def _move_typed_unit(self) -> None:
        if self._has_unit():
            with suppress(UnreadableError):
                self.set_text(self.spec.read(self.text()).typed)
