"""A Markdown page of the manual as a Qt document, with the spacing and anchors that Qt's own import leaves out."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFragment,
    QTextLength,
    QTextTable,
)

from retinatriage.plots.palette import Palette

BODY_POINTS, CODE_POINTS = 11, 10
MARGIN = 20
LIST_INDENT = 24


def anchor_of(heading: str) -> str:
    """Return the anchor that GitHub gives a heading, so that one link serves there and here."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class ManualPage(QTextDocument):
    def __init__(self, parent: QObject, path: Path, palette: Palette, pixel_ratio: float, view: QSize) -> None:
        """Pictures are scaled to fit the `view`, and the last section can be scrolled to its top."""
        super().__init__(parent)
        self.path = path
        self.headings: dict[str, QTextBlock] = {}
        """By anchor, in the page's order."""
        self._palette, self._pixel_ratio, self._picture_width = palette, pixel_ratio, view.width() - 2 * MARGIN
        self.setUndoRedoEnabled(False)
        font = QFont()
        font.setPointSize(BODY_POINTS)
        self.setDefaultFont(font)
        self.setMarkdown(path.read_text("utf-8"))
        self.setDocumentMargin(MARGIN)
        whole = self.rootFrame().frameFormat()
        whole.setBottomMargin(view.height())
        self.rootFrame().setFrameFormat(whole)
        self.setIndentWidth(LIST_INDENT)
        for block in self._blocks():
            self._space(block)
            self._style_runs(block)
            if block.blockFormat().headingLevel():
                self.headings[anchor_of(block.text())] = block
        for frame in self.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                self._rule(frame)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Read a picture from the manual's folder, and scale it smoothly, which Qt's painting does not."""
        picture = QImage(self.path.parent / QUrl(name).path())
        width = round(min(picture.width(), self._picture_width) * self._pixel_ratio)
        if width != picture.width():
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(self._pixel_ratio)
        self.addResource(kind, name, picture)
        return picture

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.begin()
        while block.isValid():
            yield block
            block = block.next()

    def _space(self, block: QTextBlock) -> None:
        cursor, style = QTextCursor(block), block.blockFormat()
        if style.headingLevel():
            style.setTopMargin(22)
            style.setBottomMargin(8)
        elif style.hasProperty(QTextFormat.Property.BlockCodeFence):
            style.setNonBreakableLines(False)
            style.setBackground(QColor(self._palette.line))
        elif not cursor.currentTable():
            gap = 4 if block.textList() else 10
            style.setTopMargin(gap)
            style.setBottomMargin(gap)
        cursor.setBlockFormat(style)

    def _style_runs(self, block: QTextBlock) -> None:
        """Set code in the size of the text around it."""
        code = QTextCharFormat()
        code.setFontPointSize(CODE_POINTS)
        is_code_block = block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeFence)
        for run in list(_runs(block)):
            if (is_code_block or run.charFormat().fontFixedPitch()) and not block.blockFormat().headingLevel():
                cursor = QTextCursor(block)
                cursor.setPosition(run.position())
                cursor.setPosition(run.position() + run.length(), QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(code)

    def _rule(self, table: QTextTable) -> None:
        style = table.format()
        style.setBorder(1)
        style.setBorderCollapse(True)
        style.setBorderBrush(QColor(self._palette.line))
        style.setCellSpacing(0)
        style.setCellPadding(5)
        style.setTopMargin(6)
        style.setBottomMargin(6)
        style.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        table.setFormat(style)


def _runs(block: QTextBlock) -> Iterator[QTextFragment]:
    place = block.begin()
    while not place.atEnd():
        yield place.fragment()
        place += 1
