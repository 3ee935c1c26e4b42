"""A matplotlib figure on screen, drawn on the worker's thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from retinatriage.plots.palette import LIGHT, Palette
from retinatriage_gui.context import Context
from retinatriage_gui.worker import Latest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCREEN_DPI = 96
STALE_AFTER_MS = 100
"""A new result takes a few milliseconds. Clearing the old one only when it takes longer avoids a flicker."""
Draw = Callable[["Figure", Palette], object]


class Plot(QWidget):
    def __init__(self, context: Context, least_height: int) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._theme, self._latest = context.theme, Latest(context.engine)
        self._draw: Draw | None = None
        self._draw_when_seen = False
        self._stale = QTimer(self, singleShot=True, interval=STALE_AFTER_MS)
        self._stale.timeout.connect(self._blank)
        self._theme.changed.connect(self._request)
        self.setMinimumHeight(least_height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_figure(self, draw: Draw, description: str) -> None:
        """`draw` runs on the worker's thread. `description` is what a screen reader says."""
        self._draw = draw
        self.setAccessibleName(description)
        if self.image and not self._stale.isActive():
            self._stale.start()
        self._request()

    def clear(self) -> None:
        self._latest.cancel()
        self._draw = None
        self.setAccessibleName("")
        self._blank()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._request()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._draw_when_seen:
            # After the whole window's paint, in which each new widget would wait for the drawing thread.
            QTimer.singleShot(0, self, self._start_drawing)
        if self.image:
            with QPainter(self) as painter:
                painter.drawImage(0, 0, self.image)

    def _request(self) -> None:
        """Draw at the next paint: by then the size is settled, and a plot that is out of sight costs nothing."""
        self._latest.cancel()
        self._draw_when_seen = True
        self.update()

    def _start_drawing(self) -> None:
        is_wanted, self._draw_when_seen = self._draw_when_seen, False
        if is_wanted and self._draw:
            size = (max(self.width(), 1) / SCREEN_DPI, max(self.height(), 1) / SCREEN_DPI)
            self._latest.run(
                partial(_render, self._draw, size, self.devicePixelRatio(), self._theme.palette), self._show
            )

    def _blank(self) -> None:
        self.image = None
        self.update()

    def _show(self, image: QImage) -> None:
        self._stale.stop()
        self.image = image
        self.update()


def as_image(figure: "Figure") -> QImage:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = canvas.buffer_rgba()  # type: ignore[no-untyped-call]
    image = QImage(pixels, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def warm_up() -> None:
    """Draw an empty plot, so that the first real one finds its fonts loaded. For the worker's thread."""
    from retinatriage.plots.style import add_legend, style_axes

    def draw(figure: "Figure", palette: Palette) -> None:
        style_axes(axes := figure.add_subplot(), palette, "Title", "Across", "Up")
        add_legend(axes, palette, {"Line": axes.plot([0, 1], "o")[0]})

    _render(draw, (1, 1), 1, LIGHT)


def _render(draw: Draw, inches: tuple[float, float], ratio: float, palette: Palette) -> QImage:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(inches, SCREEN_DPI * ratio, facecolor=palette.paper)
    FigureCanvasAgg(figure)
    draw(figure, palette)
    image = as_image(figure)
    image.setDevicePixelRatio(ratio)
    # A figure is a reference cycle that the collector is slow to find, and its pixels are most of its size.
    figure.canvas.renderer = None  # type: ignore[attr-defined]
    return image
