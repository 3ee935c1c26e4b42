"""One sheet of paper, filled from the top, and its PDF."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Literal

from matplotlib import rc_context
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from retinatriage.care.paper.fonts import Typeface
from retinatriage.care.paper.letterhead import Letterhead, saved_letterhead
from retinatriage.care.paper.translations import Words, words_in
from retinatriage.care.result import Level
from retinatriage.errors import RefusedError
from retinatriage.plots.palette import LIGHT

WIDTH, HEIGHT = 595, 792
"""In points: as wide as A4 and as tall as Letter, so that it prints on either at full size."""
MARGIN, GUTTER, PADDING = 40, 20, 12
LEADING = 1.35
LONGEST_TEXT = 2000

ACCENT = "#14568c"
LEVEL_COLOURS: dict[Level, tuple[str, str]] = {
    "urgent": ("#a32a00", "#fdece4"),
    "refer": ("#7d4e00", "#fdf3dc"),
    "due": (ACCENT, "#e6f0f8"),
    "routine": ("#3d4856", "#f0f2f5"),
}
"""Ink and tint. Words always say the level too, and none is green, which would read as “all clear”."""

_SCALES = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5)


@dataclass(frozen=True)
class Style:
    size: float
    colour: str = LIGHT.ink
    bold: bool = False


SMALL = Style(7.5, LIGHT.muted)


class _Sheet(Figure):
    """Draws without hinting, which would make a preview's lines longer than the printed ones."""

    def draw(self, renderer: RendererBase) -> None:
        with rc_context({"text.hinting": "no_hinting"}):
            super().draw(renderer)


class _Line(Text):
    def draw(self, renderer: RendererBase) -> None:
        with stating(self.get_text(), renderer):
            super().draw(renderer)


@contextmanager
def stating(text: str, renderer: RendererBase) -> Iterator[None]:
    """Tell PDF readers the text that is drawn. Their guess from the glyphs repeats each syllable of Hindi or Thai."""
    file = getattr(renderer, "file", None)
    # Readers put right-to-left text in order themselves, and would turn a stated text round.
    if file is None or text.isascii() or any(unicodedata.bidirectional(char) in ("R", "AL") for char in text):
        yield
        return
    file.write(f"/Span << /ActualText <FEFF{text.encode('utf-16-be').hex()}> >> BDC\n".encode())
    yield
    file.write(b"EMC\n")


class Page:
    """Places are measured from the top left margin, in points that shrink with `scale`."""

    def __init__(self, scale: float, letterhead: Letterhead | None = None) -> None:
        self.letterhead = letterhead or Letterhead()
        self.figure = _Sheet((WIDTH / 72, HEIGHT / 72), facecolor=LIGHT.paper)
        self.scale = scale
        self.width, self.height = (WIDTH - 2 * MARGIN) / scale, (HEIGHT - 2 * MARGIN) / scale
        self.has_undrawable = False
        self.drawings: list[Callable[[Figure], object]] = []
        """Slow ones, which wait until the page is known to fit."""
        self._to_figure = (
            Affine2D().scale(scale, -scale).translate(MARGIN, HEIGHT - MARGIN).scale(1 / WIDTH, 1 / HEIGHT)
        )
        self._transform = self._to_figure + self.figure.transFigure

    def write(
        self,
        text: str,
        style: Style,
        y: float,
        x: float = 0,
        width: float | None = None,
        align: Literal["left", "right"] = "left",
    ) -> float:
        """Write text as it is, wrapped to `width` or to the right margin, and return the y below it."""
        if len(text) > LONGEST_TEXT:
            raise RefusedError(f"A text of more than {LONGEST_TEXT} characters does not fit on the page. Shorten it.")
        width = width or self.width - x
        face, lines = wrap(text, style, width)
        self.has_undrawable |= bool(face.undrawable)
        for line in lines:
            self.figure.add_artist(
                _Line(
                    x + width * (align == "right"),
                    y + style.size,
                    line,
                    color=style.colour,
                    fontproperties=face.properties(style.size * self.scale),
                    horizontalalignment=align,
                    transform=self._transform,
                    parse_math=False,
                    usetex=False,
                )
            )
            y += style.size * LEADING
        return y

    def height_of(self, text: str, style: Style) -> float:
        """Return the height of a text that is written across the page."""
        return len(wrap(text, style, self.width)[1]) * style.size * LEADING

    def heading(
        self, title: str, date: str, subject: str, details: str, size: float, words: Words | None = None
    ) -> float:
        """Write who a sheet is from, what it is, its date and whom it is about, and return the y below.

        `words` are those of the page's language, if that is not English.
        """
        y = self.write(self.letterhead.name, Style(1.1 * size, bold=True), 0)
        for line in self.letterhead.lines(words or words_in("en")):
            y = self.write(line, Style(0.9 * size), y)
        if y:
            self.rule(y + 4)
            y += 9
        self.write(date, Style(size, LIGHT.muted), y + 0.6 * size, align="right")
        y = self.write(title, Style(1.6 * size, ACCENT, bold=True), y)
        # A name is a text of its own, in which right-to-left words cannot change places with a label.
        subject_style, details_style = Style(1.2 * size), Style(size, LIGHT.muted)
        if subject and text_width(subject, subject_style) + GUTTER + text_width(details, details_style) <= self.width:
            self.write(details, details_style, y + 0.2 * size, align="right")
            return self.write(subject, subject_style, y) + 0.6 * size
        return self.write(details, details_style, self.write(subject, subject_style, y)) + 0.6 * size

    def rule(self, y: float) -> None:
        self.fill(Path.unit_rectangle().transformed(Affine2D().scale(self.width, 0.6).translate(0, y)), LIGHT.line)

    def panel(self, top: float, bottom: float, fill: str, edge: str) -> None:
        """Draw a rounded box of full width. Like every shape, it lies behind the text."""
        self.fill(rounded(0, top, self.width, bottom - top, 5), fill, edge)

    def fill(self, shape: Path, colour: str, edge: str = "none") -> None:
        look = {"facecolor": colour, "edgecolor": edge, "linewidth": 0.7, "transform": self._transform}
        self.figure.add_artist(PathPatch(shape, **look))

    def area(self, x: float, y: float, width: float, height: float) -> tuple[float, float, float, float]:
        """Return the same place as left, bottom, width and height in fractions of the figure."""
        left, bottom = self._to_figure.transform((x, y + height))
        return left, bottom, width * self.scale / WIDTH, height * self.scale / HEIGHT


def fitted(draw: Callable[[Page], float], letterhead: Letterhead | None = None) -> Figure:
    """Return the page at the largest scale at which it holds everything. `draw` returns the y that it reached.

    The letterhead is by default the saved one.
    """
    letterhead = letterhead or saved_letterhead()
    for scale in _SCALES:
        page = Page(scale, letterhead)
        if draw(page) <= page.height:
            for drawing in page.drawings:
                drawing(page.figure)
            return page.figure
    raise RefusedError("This is too much text for one page. Shorten the patient’s name or ID.")


def pdf(figure: Figure) -> bytes:
    content = BytesIO()
    figure.savefig(content, format="pdf", metadata={"Creator": "Retina Triage"})
    return content.getvalue()


def rounded(x: float, y: float, width: float, height: float, radius: float) -> Path:
    return BoxStyle.Round(pad=0, rounding_size=radius)(x, y, width, height, 1)


def text_width(text: str, style: Style) -> float:
    face = Typeface(text, style.bold)
    return face.width(face.text) * style.size


def wrap(text: str, style: Style, width: float) -> tuple[Typeface, list[str]]:
    """Break text into lines at spaces, and inside a word that is itself too long, but never before an accent."""
    face, room = Typeface(text, style.bold), width / style.size
    lines, used = [""], 0.0
    for word in face.text.split():
        for index, piece in enumerate([word] if face.width(word) <= room else _letters(word)):
            space = " " if lines[-1] and not index else ""
            needed = face.width(piece) + face.width(space)
            if lines[-1] and used + needed > room:
                lines.append(piece)
                used = face.width(piece)
            else:
                lines[-1] += space + piece
                used += needed
    return face, [line for line in lines if line]


def _letters(word: str) -> list[str]:
    letters: list[str] = []
    for char in re.findall(r"\[U\+\w+]|.", word):
        if letters and unicodedata.category(char[0]).startswith("M"):
            letters[-1] += char
        else:
            letters.append(char)
    return letters
