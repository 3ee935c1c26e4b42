"""Many one-line labels as one artist. matplotlib's own `Text` spends more time on layout than on drawing."""

from dataclasses import dataclass
from functools import lru_cache

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Transform

HINTING_ALLOWANCE = 1.04
"""On a screen, letters snap to pixels and a line can come out this much longer."""


@dataclass(frozen=True)
class Label:
    """Plain text, never read as mathematics. It starts at `x` on the baseline `y`."""

    x: float
    y: float
    text: str
    colour: str
    bold: bool = False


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
            pen.set_foreground(label.colour)
            renderer.draw_text(
                pen, x, height - y if renderer.flipy() else y, label.text, _font(self.size, label.bold), 0
            )
        pen.restore()


@lru_cache(maxsize=512)
def text_width(text: str, bold: bool = False) -> float:
    """In text heights."""
    return HINTING_ALLOWANCE * text_to_path.get_text_width_height_descent(text, _font(1, bold), ismath=False)[0]


@lru_cache(maxsize=16)
def _font(size: float, bold: bool) -> FontProperties:
    named = FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal", size=size)
    named.set_file(findfont(named))
    return named
