"""One labelled field for each kind of input. All start blank, and hand on exactly what was typed.

None is a spin box: Qt's reads "7,5" as 75, and "53" in a field that ends at 20 as 5.
"""

from html import escape
from time import monotonic

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QScrollArea, QSizePolicy, QWidget

from retinatriage.inputs.catalogue import Input
from retinatriage.inputs.kinds import Choice, Day, Entry
from retinatriage.inputs.text import fold
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage_gui.widgets.date_edit import DateEdit
from retinatriage_gui.widgets.parts import column, label, set_role

IN_USE_MARK, IN_USE = "•", "Used by the model"
NEW_WORD_AFTER_S = 2


class Select(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a field must never change its value."""
        event.ignore()


class Field(QWidget):
    changed = Signal()

    def __init__(self, spec: Input, editor: QWidget) -> None:
        super().__init__()
        self.spec, self.editor, self._label, self._used = spec, editor, spec.label, False
        self._hint = self._echo_text = ""
        self._standing: tuple[Entry | None, str] = None, ""
        editor.setObjectName(spec.name)
        editor.setAccessibleName(spec.label)
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        editor.setMinimumWidth(80)
        self.caption = label(spec.label, "small")
        self.caption.setMinimumWidth(1)  # A long caption must not widen its column.
        self.rows = column(self.caption, editor, gap=1)
        self.setLayout(self.rows)
        self.setFocusProxy(editor)

    def text(self) -> str:
        raise NotImplementedError

    def set_text(self, text: str) -> None:
        raise NotImplementedError

    def suggest(self, text: str) -> None:
        """Set the text so that typing which is under way replaces it."""
        self.set_text(text)

    def set_caption(self, text: str) -> None:
        self._label = text
        self._show_caption()

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        self.setToolTip(hint)

    def show_standing(self, entry: Entry | None, source: str) -> None:
        """Show in grey the value that stands while the field is blank."""
        standing = (None, "") if self.text() or not entry else (entry, source)
        if standing != self._standing:
            self._standing = standing
            self._show_placeholder(standing[0])
            self.setToolTip(f"<p>From {escape(standing[1])}</p>" if standing[1] else self._hint)

    def _show_placeholder(self, entry: Entry | None) -> None:
        """A field without one ignores it."""

    def _show_echo(self, echo: str) -> None:
        self._echo_text = echo
        self._show_caption()

    def _show_caption(self) -> None:
        self.caption.setText(self._echo_text or (f"{self._label} {IN_USE_MARK}" if self._used else self._label))

    def show_problem(self, message: str) -> None:
        set_role(self.editor, "invalid" if message else "")
        self.editor.setAccessibleDescription(message or self.description())

    def show_use(self, used: bool) -> None:
        self._used = used
        self._show_caption()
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
    def __init__(self, spec: Input, placeholder: str = "", line: QLineEdit | None = None) -> None:
        self.line, self._placeholder = line or QLineEdit(), placeholder
        super().__init__(spec, self.line)
        self.line.setPlaceholderText(placeholder)
        self.line.textChanged.connect(self.changed)

    def text(self) -> str:
        return self.line.text().strip()

    def set_text(self, text: str) -> None:
        self.line.setText(text)

    def suggest(self, text: str) -> None:
        self.set_text(text)
        if self.line.hasFocus():
            self.line.selectAll()

    def _show_placeholder(self, entry: Entry | None) -> None:
        self.line.setPlaceholderText(self._worded(entry) if entry else self._placeholder)

    def _worded(self, entry: Entry) -> str:
        return entry.shown


class DateField(TextField):
    """Its text is year first, however it was typed. While it is typed, the caption says how it is read."""

    def __init__(self, spec: Input, placeholder: str = "") -> None:
        self._edit = DateEdit(spec.days_ahead if isinstance(spec, Day) else 0, spec.name)
        super().__init__(spec, placeholder or self._edit.pattern, self._edit)
        self._edit.echoed.connect(self._show_echo)

    def text(self) -> str:
        return self._edit.year_first() if self._edit.text() else ""

    def set_text(self, text: str) -> None:
        self._edit.show_date(text)

    def _worded(self, entry: Entry) -> str:
        return with_dates_spelled(entry.typed)


class _Answers(Select):
    """One key chooses an answer ("y", "f", "2"), as does its whole word. Any other word leaves it unknown.

    Qt's own search starts anew after a short pause, so that the "m" of a slowly typed "female" would choose "male".
    """

    def __init__(self, spec: Choice) -> None:
        super().__init__()
        self._spec, self._word, self._last_key = spec, "", 0.0
        self.standing = ""
        """Drawn in grey while no answer is chosen."""
        self.addItems(["", *spec.options])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.standing and not self.currentText():
            with QPainter(self) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect().adjusted(8, 0, -18, 0), Qt.AlignmentFlag.AlignVCenter, self.standing)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._word = ""
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.text()
        if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self._word = ""
            self.setCurrentIndex(0)
        elif key.isprintable() and (key.strip() or (key and self._word)):
            self._type(fold(key))
        else:
            super().keyPressEvent(event)

    def _type(self, key: str) -> None:
        word, answer = self._word, self._answer_to(self._word)
        finished = (answer and word in (word[0], fold(answer))) or monotonic() - self._last_key > NEW_WORD_AFTER_S
        starts_anew = finished and not self._answer_to(word + key) and self._answer_to(key)
        self._word, self._last_key = key if starts_anew else word + key, monotonic()
        self.setCurrentText(self._answer_to(self._word))

    def _answer_to(self, word: str) -> str:
        begun = (option for option in self._spec.options if word and fold(option).startswith(word))
        return self._spec.spellings.get(word) or next(begun, "")


class ChoiceField(Field):
    def __init__(self, spec: Choice) -> None:
        self._answers = _Answers(spec)
        super().__init__(spec, self._answers)
        self._answers.currentIndexChanged.connect(self.changed)

    def text(self) -> str:
        return self._answers.currentText()

    def set_text(self, text: str) -> None:
        self._answers.setCurrentText(text)

    def _show_placeholder(self, entry: Entry | None) -> None:
        self._answers.standing = entry.typed if entry else ""
        self._answers.update()


class TickField(Field):
    """A yes or a blank. Like any answer, it takes “y”, “n” and Backspace."""

    def __init__(self, spec: Input, caption: str = "") -> None:
        self.box, self._unticked = QCheckBox(caption or spec.label), ""
        super().__init__(spec, self.box)
        self.box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.box.setMinimumWidth(0)
        self.caption.hide()
        self.box.toggled.connect(self.changed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().lower() in ("y", "n", "\b"):
            self.box.setChecked(event.text().lower() == "y")
        else:
            super().keyPressEvent(event)

    def text(self) -> str:
        return "yes" if self.box.isChecked() else self._unticked

    def set_text(self, text: str) -> None:
        self._unticked = "" if text == "yes" else text  # A saved “no” outlasts a correction of its visit.
        self.box.setChecked(text == "yes")


def scroll_to(widget: QWidget, margin: int) -> None:
    above = widget.parentWidget()
    while above and not isinstance(above, QScrollArea):
        above = above.parentWidget()
    if isinstance(above, QScrollArea):
        above.ensureWidgetVisible(widget, 0, margin)


def go_to(field: QWidget) -> None:
    field.setFocus()
    scroll_to(field, 80)
