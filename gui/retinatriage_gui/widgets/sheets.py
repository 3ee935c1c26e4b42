"""Pages of letters on the screen and on a printer. Both are drawn as text, which keeps a long print job small."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontDatabase, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from retinatriage_gui.widgets.printing import PagePainter

if TYPE_CHECKING:
    from retinatriage.care.paper.sheets import Sheet

FINE = 20
"""Qt takes whole pixels for a font's size, so each point is drawn as so many."""


class SheetView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.setAccessibleName("The page as it will print")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_sheet(self, sheet: "Sheet | None") -> None:
        self.sheet = sheet
        self.setAccessibleDescription(" ".join(getattr(item, "text", "") for item in sheet or ()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sheet:
            with QPainter(self) as painter:
                _paint(painter, self.sheet, QRectF(self.rect()))


def painters(document: Sequence["Sheet"]) -> list[PagePainter]:
    def paint(sheet: "Sheet", painter: QPainter) -> Iterator[None]:
        _paint(painter, sheet, QRectF(painter.viewport()))
        yield

    return [partial(paint, sheet) for sheet in document]


def _paint(painter: QPainter, sheet: "Sheet", area: QRectF) -> None:
    # Not at the top: these bring matplotlib, which the engine's thread has loaded by now.
    from retinatriage.care.paper.page import HEIGHT, WIDTH
    from retinatriage.care.paper.sheets import RULE_POINTS, Rule

    scale = min(area.width() / WIDTH, area.height() / HEIGHT)
    painter.save()
    painter.translate((area.width() - WIDTH * scale) / 2, 0)
    painter.scale(scale / FINE, scale / FINE)
    painter.fillRect(QRectF(0, 0, WIDTH * FINE, HEIGHT * FINE), Qt.GlobalColor.white)
    painter.setPen(Qt.GlobalColor.black)
    painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for item in sheet:
        if isinstance(item, Rule):
            line = QRectF(item.x * FINE, item.y * FINE, item.width * FINE, RULE_POINTS * FINE)
            painter.fillRect(line, Qt.GlobalColor.black)
        else:
            painter.setFont(_font(item.style.size, item.style.bold))
            painter.drawText(QPointF(item.x * FINE, item.y * FINE), item.text)
    painter.restore()


@cache
def _font(size: float, bold: bool) -> QFont:
    font = QFont(_family())
    font.setPixelSize(round(size * FINE))
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


@cache
def _family() -> str:
    """Load the fonts with which the lines were measured, and return their family."""
    from retinatriage.care.paper.fonts import BOLD_FONT, REGULAR_FONT

    for path in (REGULAR_FONT, BOLD_FONT):
        QFontDatabase.addApplicationFont(path)
    return "DejaVu Sans"
