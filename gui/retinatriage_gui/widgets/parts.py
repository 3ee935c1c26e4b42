"""Small builders for labels, buttons and layouts. Every label is plain text, so users' text never becomes markup."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QWidget,
)

STRETCH = None
Item = QWidget | QLayout | None


def set_role(widget: QWidget, role: str) -> None:
    """Choose a look from the style sheet."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    set_role(made, role)
    return made


def say(where: QLabel, text: str) -> None:
    """Set a label's text, and let it take no room while it has none."""
    where.setText(text)
    where.setVisible(bool(text))


def hold_lines(where: QLabel, lines: int) -> None:
    """Keep room for so many lines, so that a shorter text moves nothing below it."""
    where.ensurePolished()
    where.setAlignment(Qt.AlignmentFlag.AlignTop)
    where.setMinimumHeight(where.fontMetrics().size(0, "\n".join("x" * lines)).height())


def button(text: str, pressed: Callable[[], object], role: str = "", keys: str = "") -> QPushButton:
    made = QPushButton(text)
    made.clicked.connect(lambda: pressed())
    set_role(made, role)
    if keys:
        # A button's own shortcut waits 100 ms before it acts, and is lost when the text changes.
        QShortcut(QKeySequence(keys), made, made.click)
        made.setToolTip(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText))
    return made


def row(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Items side by side; `margins` are horizontal, then vertical."""
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, margins)


def column(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, margins)


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setLayout(layout)
    set_role(made, role)
    return made


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> QGridLayout:
    """A few rows of text, shown whole: cells wrap where there is too little room."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(18)
    grid.setVerticalSpacing(4)
    for down, cells in enumerate((header, *rows)):
        for across, text in enumerate(cells):
            grid.addWidget(label(text, "" if down else "small", wrap=True), down, across)
            grid.setColumnStretch(across, max(grid.columnStretch(across), len(text)))
    return grid


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def _box(direction: QBoxLayout.Direction, items: tuple[Item, ...], gap: int, margins: tuple[int, int]) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(*margins, *margins)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
