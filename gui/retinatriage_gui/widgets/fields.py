"""One labelled field for each kind of input. All start blank, and hand on exactly what was typed.

None is a spin box: Qt's reads "7,5" as 75, and "53" in a field that ends at 20 as 5.
"""

from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QScrollArea, QSizePolicy, QWidget

from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import Input
from retinatriage.inputs.kinds import Choice, Day, Quantity, Text, UnreadableError
from retinatriage_gui.widgets.parts import column, label, row, set_role

IN_USE_MARK, IN_USE = "•", "Used by the model"


class Select(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a field must never change its value."""
        event.ignore()


class Field(QWidget):
    changed = Signal()

    def __init__(self, spec: Input, editor: QWidget, *beside: QWidget) -> None:
        super().__init__()
        self.editor, self._label, self._used = editor, spec.label, False
        editor.setObjectName(spec.name)
        editor.setAccessibleName(spec.label)
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        editor.setMinimumWidth(56)
        self.caption = label(spec.label, "small")
        line = row(editor, *beside, gap=3)
        line.setStretch(0, 1)
        self.rows = column(self.caption, line, gap=2)
        self.setLayout(self.rows)
        self.setFocusProxy(editor)

    def text(self) -> str:
        raise NotImplementedError

    def set_text(self, text: str) -> None:
        raise NotImplementedError

    def show_problem(self, message: str) -> None:
        set_role(self.editor, "invalid" if message else "")
        self.editor.setAccessibleDescription(message or self.description())

    def show_use(self, used: bool) -> None:
        self._used = used
        self.caption.setText(f"{self._label} {IN_USE_MARK}" if used else self._label)
        if self.editor.property("role") != "invalid":
            self.show_problem("")

    def description(self) -> str:
        """What a screen reader adds to the name while the value is valid."""
        return IN_USE if self._used else ""

    def stops(self) -> list[QWidget]:
        """For the Tab key."""
        return [self.editor]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.focusNextChild()
        else:
            super().keyPressEvent(event)


class TextField(Field):
    def __init__(self, spec: Quantity | Acuity | Day | Text, *beside: QWidget) -> None:
        self.line = QLineEdit()
        super().__init__(spec, self.line, *beside)
        self.line.textChanged.connect(self.changed)
        if isinstance(spec, Day):
            self.line.setPlaceholderText(spec.accepts)

    def text(self) -> str:
        return self.line.text().strip()

    def set_text(self, text: str) -> None:
        self.line.setText(text)


class QuantityField(TextField):
    """A number with its unit beside it. A unit typed after the number outranks the one shown, and then replaces it."""

    def __init__(self, spec: Quantity) -> None:
        self._spec, self._usual = spec, 0
        self.unit = Select()
        self.unit.addItems([unit.symbol for unit in spec.units])
        super().__init__(spec, self.unit if len(spec.units) > 1 else label(spec.units[0].symbol, "small"))
        set_role(self.unit, "unit")
        self.unit.setAccessibleName(f"{spec.label} unit")
        self.unit.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.unit.currentIndexChanged.connect(self._unit_changed)
        self.unit.activated.connect(self._prefer)
        self.line.editingFinished.connect(self._move_typed_unit)
        self._name_with_unit()
        if len(spec.units) > 1:
            self.line.setToolTip("Alt+Down chooses the unit, or type it after the number.")
            QShortcut(
                QKeySequence("Alt+Down"), self.line, self.unit.showPopup, context=Qt.ShortcutContext.WidgetShortcut
            )

    def text(self) -> str:
        text = super().text()
        return f"{text} {self.unit.currentText()}" if text and not self._has_unit() else text

    def set_text(self, text: str) -> None:
        """Show an entry as it was typed, or go back to blank in the usual unit."""
        number, _, symbol = text.partition(" ")
        self.line.clear()
        self.unit.setCurrentIndex(self.unit.findText(symbol) if symbol else self._usual)
        self.line.setText(number)

    def use_si(self, si: bool) -> None:
        """A number that is already typed keeps its unit."""
        self._prefer(int(si and self.unit.count() > 1))
        if not self.text():
            self.set_text("")

    def _has_unit(self) -> bool:
        return any(character.isalpha() or character == "%" for character in self.line.text())

    def _prefer(self, index: int) -> None:
        self._usual = index

    def _unit_changed(self) -> None:
        self._name_with_unit()
        if self.text():
            self.changed.emit()

    def _name_with_unit(self) -> None:
        self.line.setAccessibleName(f"{self._spec.label}, {self.unit.currentText()}")

    def _move_typed_unit(self) -> None:
        if self._has_unit():
            with suppress(UnreadableError):
                self.set_text(self._spec.read(self.text()).typed)


class _Answers(Select):
    """One key chooses an answer ("y", "f", "2"), and Backspace takes it back."""

    def __init__(self, spec: Choice) -> None:
        super().__init__()
        self._spec = spec
        self.addItems(["", *spec.options])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self.setCurrentIndex(0)
        else:
            super().keyPressEvent(event)
            # Qt searches by first letters alone, and would stay on "yes" for an "n" typed straight after a "y".
            if event.text() in "0123456789yn" and event.text():
                with suppress(UnreadableError):
                    self.setCurrentText(self._spec.read(event.text()).typed)


class ChoiceField(Field):
    def __init__(self, spec: Choice) -> None:
        self._answers = _Answers(spec)
        super().__init__(spec, self._answers)
        self._answers.currentIndexChanged.connect(self.changed)

    def text(self) -> str:
        return self._answers.currentText()

    def set_text(self, text: str) -> None:
        self._answers.setCurrentText(text)


def scroll_to(widget: QWidget, margin: int) -> None:
    above = widget.parentWidget()
    while above and not isinstance(above, QScrollArea):
        above = above.parentWidget()
    if isinstance(above, QScrollArea):
        above.ensureWidgetVisible(widget, 0, margin)


def field_for(spec: Input) -> Field:
    if isinstance(spec, Quantity):
        return QuantityField(spec)
    return ChoiceField(spec) if isinstance(spec, Choice) else TextField(spec)
