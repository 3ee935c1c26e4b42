"""Many one-line labels as one artist. matplotlib's own `Text` spends more time on layout than on drawing."""

from functools import lru_cache
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Transform

from retinatriage.plots.sketch import POINTS_AN_INCH, Label

HINTING_ALLOWANCE = 1.04
"""On a screen, letters snap to pixels and a line can come out this much longer."""


class Lettering(Artist):
    zorder = 3

    def __init__(self, labels: list[Label], size: float, transform: Transform) -> None:
        super().__init__()
        self.labels, self.size = labels, size
        self.set_transform(transform)

    def draw(self, renderer: RendererBase) -> None:
        pen, height = renderer.new_gc(), renderer.get_canvas_width_height()[1]
        places = self.get_transform().transform([(label.x, label.y) for label in self.labels])
        for label, (x, y) in zip(self.labels, places, strict=True):
            if isinstance(renderer, RendererAgg):
                pixels = _pixels(label.text, label.colour, label.bold, self.size, renderer.dpi)
                margin = len(pixels) // 3
                renderer.draw_image(pen, round(x) - margin, round(y) - margin, pixels)
            else:
                pen.set_foreground(label.colour)
                font = _font(self.size, label.bold)
                renderer.draw_text(pen, x, height - y if renderer.flipy() else y, label.text, font, 0)
        pen.restore()


@lru_cache(maxsize=96)
def _pixels(text: str, colour: str, bold: bool, size: float, dpi: float) -> np.ndarray:
    """Bottom row first, with a third of the height left of the text and below its baseline.

    Letters take nine tenths of the drawing, and many labels recur from page to page.
    """
    height = size * dpi / POINTS_AN_INCH
    margin = ceil(0.6 * height)
    width = ceil(1.1 * text_width(text, bold) * height) + 2 * margin
    renderer = RendererAgg(width, 3 * margin, dpi)  # type: ignore[no-untyped-call]
    (pen := renderer.new_gc()).set_foreground(colour)
    renderer.draw_text(pen, margin, 2 * margin, text, _font(size, bold), 0)  # type: ignore[no-untyped-call]
    return np.asarray(renderer.buffer_rgba())[::-1].copy()  # type: ignore[no-untyped-call]


@lru_cache(maxsize=512)
def text_width(text: str, bold: bool = False) -> float:
    """In text heights."""
    return HINTING_ALLOWANCE * text_to_path.get_text_width_height_descent(text, _font(1, bold), ismath=False)[0]


@lru_cache(maxsize=16)
def _font(size: float, bold: bool) -> FontProperties:
    named = FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal", size=size)
    named.set_file(findfont(named))
    return named
