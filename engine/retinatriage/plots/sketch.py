"""A drawing as plain geometry, which Qt paints on screen and matplotlib on paper. It imports neither.

Lengths are in points, from the top left corner.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from retinatriage.plots.palette import Palette

POINTS_AN_INCH = 72
BAR_EDGE = 0.7
"""The width of a bar's outline, which keeps the shortest in sight."""

Point = tuple[float, float]
Dash = Literal["solid", "dotted", "dashed"]


class Canvas(NamedTuple):
    """The room that a sketch has, and what it needs to know of the medium."""

    width: float
    height: float
    palette: Palette
    text_size: float
    """The largest to use."""
    text_width: Callable[[str, bool], float]
    """Measures a text, bold or not, in text heights."""


class Bar(NamedTuple):
    start: float
    end: float
    top: float
    bottom: float
    colour: str


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str
    width: float
    dash: Dash = "solid"


class Label(NamedTuple):
    """Plain text, never read as markup or mathematics. It starts at `x` on the baseline `y`."""

    x: float
    y: float
    text: str
    colour: str
    bold: bool = False


@dataclass
class Sketch:
    """Lines are drawn first, then bars, then labels."""

    text_size: float
    lines: list[Line] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
