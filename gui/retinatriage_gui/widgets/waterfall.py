"""The waterfall or the decision plot on screen. Qt paints it, so that a first result does not wait for matplotlib."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate
from retinatriage.plots.decision import sketch_decision_plot
from retinatriage.plots.sketch import BAR_EDGE, POINTS_AN_INCH, Canvas, Sketch
from retinatriage.plots.waterfall import sketch_waterfall
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.plot import SCREEN_DPI

TEXT_SIZE = 9
"""In points."""
LEAST_ROW, FEWEST_STEPS = 16, 5
"""The pixels kept for each step. Where they do not all fit, the smallest steps share a row."""
PIXELS_A_POINT = SCREEN_DPI / POINTS_AN_INCH
FONT_PIXELS = 12
"""Text is measured at this size and scaled, since a font's own size is a whole number of pixels."""
PEN_STYLES = {"solid": Qt.PenStyle.SolidLine, "dotted": Qt.PenStyle.DotLine, "dashed": Qt.PenStyle.DashLine}


class Waterfall(QWidget):
    def __init__(self, context: Context, least_height: int) -> None:
        super().__init__()
        self._theme = context.theme
        self._lay_out: partial[Sketch] | None = None
        self._theme.changed.connect(self.update)
        self.setMinimumHeight(least_height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def image(self) -> QImage | None:
        """What is on screen, if anything."""
        return self.grab().toImage() if self._lay_out else None

    def show_estimate(
        self, estimate: Estimate, inputs: Mapping[str, Entry], description: str, as_decision: bool = False
    ) -> None:
        """Draw an estimate's steps. `description` is what a screen reader says."""
        self._lay_out = partial(sketch_decision_plot if as_decision else sketch_waterfall, estimate, inputs)
        self.setAccessibleName(description)
        self.update()

    def clear(self) -> None:
        self._lay_out = None
        self.setAccessibleName("")
        self.update()

    def sketch(self) -> Sketch | None:
        """Lay out the steps for the widget's present size."""
        if not self._lay_out:
            return None
        metrics = {bold: QFontMetricsF(self._font(bold)) for bold in (False, True)}

        def text_width(text: str, bold: bool) -> float:
            return metrics[bold].horizontalAdvance(text) / FONT_PIXELS

        width, height = self.width() / PIXELS_A_POINT, self.height() / PIXELS_A_POINT
        most = max(FEWEST_STEPS, self.height() // LEAST_ROW - 2)
        return self._lay_out(Canvas(width, height, self._theme.palette, TEXT_SIZE, text_width), most)

    def paintEvent(self, event: QPaintEvent) -> None:
        if sketch := self.sketch():
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), QColor(self._theme.palette.paper))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.scale(PIXELS_A_POINT, PIXELS_A_POINT)
                _paint_shapes(painter, sketch)
                self._paint_labels(painter, sketch)

    def _paint_labels(self, painter: QPainter, sketch: Sketch) -> None:
        scale = sketch.text_size / FONT_PIXELS
        fonts = {bold: self._font(bold) for bold in (False, True)}
        painter.scale(scale, scale)
        for label in sketch.labels:
            painter.setFont(fonts[label.bold])
            painter.setPen(QColor(label.colour))
            painter.drawText(QPointF(label.x / scale, label.y / scale), label.text)

    def _font(self, bold: bool) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(FONT_PIXELS)
        font.setBold(bold)
        return font


def _paint_shapes(painter: QPainter, sketch: Sketch) -> None:
    for line in sketch.lines:
        pen = QPen(QColor(line.colour), line.width, PEN_STYLES[line.dash])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.drawPolyline([QPointF(x, y) for x, y in line.points])
    edge = BAR_EDGE / 2
    for bar in sketch.bars:
        shape = QRectF(QPointF(bar.start, bar.top), QPointF(bar.end, bar.bottom)).normalized()
        painter.fillRect(shape.adjusted(-edge, -edge, edge, edge), QColor(bar.colour))
