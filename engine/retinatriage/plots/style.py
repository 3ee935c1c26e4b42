"""The one look of every figure that has axes: series, titles, ticks and legends."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import cycle, islice
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from retinatriage.plots.palette import LIGHT, Palette

# In points.
TITLE_SIZE, LABEL_SIZE, SMALL_SIZE = 9.5, 9, 8
LINE_WIDTH, MARKER_SIZE = 1.5, 4

MORE_COLOURS = ("#2a9d8f", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf")
MARKERS = "os^Dv"
DASHES = ("-", "--", "-.")


class SeriesStyle(NamedTuple):
    colour: str
    marker: str
    dash: str


class Margins(NamedTuple):
    """In inches, around the axes."""

    left: float
    bottom: float
    right: float
    top: float


def set_margins(figure: Figure, panels: int, margins: Margins) -> None:
    """Make room around panels that stand side by side. A layout engine would draw everything twice."""
    width, height = figure.get_size_inches()
    left, right = (min(margin / width, 0.4 / panels) for margin in (margins.left, margins.right))
    bottom, top = (min(margin / height, 0.45) for margin in (margins.bottom, margins.top))
    figure.subplots_adjust(left, bottom, 1 - right, 1 - top, wspace=left / (1 / panels - left))


def series_styles(palette: Palette) -> Iterator[SeriesStyle]:
    """Yield a style for each series in turn, without end. No series depends on colour alone."""
    colours = (palette.lowers, palette.raises, *MORE_COLOURS)
    return map(SeriesStyle, cycle(colours), cycle(MARKERS), cycle(DASHES))


def style_axes(axes: Axes, palette: Palette, title: str = "", x: str = "", y: str = "") -> None:
    """Colour the axes, and write the title and axis labels as plain text."""
    axes.set_facecolor(palette.paper)
    axes.set_title(title, color=palette.ink, fontsize=TITLE_SIZE, loc="left", y=1, parse_math=False)
    for axis, label in ((axes.xaxis, x), (axes.yaxis, y)):
        axis.set_label_text(label, color=palette.muted, fontsize=LABEL_SIZE, parse_math=False)
        axis.get_offset_text().set_fontsize(SMALL_SIZE)
    axes.tick_params(colors=palette.muted, labelsize=SMALL_SIZE)
    axes.spines[:].set_color(palette.line)
    axes.spines[["top", "right"]].set_visible(False)


def show_percentages(*axes: Axis) -> None:
    """Mark each axis, whose values are fractions, in round percentages."""
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 4):zg}%")
        axis.set_major_locator(MaxNLocator(nbins=5, steps=[1, 2, 5, 10]))


def add_legend(axes: Axes, palette: Palette, entries: Mapping[str, Artist], **placement: Any) -> None:
    """Add a legend with names as plain text. `placement` goes to `Axes.legend`."""
    legend = axes.legend(
        entries.values(),
        entries.keys(),
        fontsize=SMALL_SIZE,
        labelcolor=palette.ink,
        handlelength=1.6,
        labelspacing=0.3,
        borderpad=0.2,
        **placement,
    )
    legend.get_frame().set(facecolor=palette.paper, edgecolor="none", alpha=0.85)
    legend.set_in_layout(False)  # Or long names would squeeze the plot to nothing.
    for text in legend.get_texts():
        text.set_parse_math(False)


def default_style(palette: Palette = LIGHT) -> AbstractContextManager[None]:
    """Make this look matplotlib's default inside a `with` block, for plots that other libraries help to draw.

    The defaults are global, so the window, which draws on a thread, calls `style_axes` instead.
    """
    styles = list(islice(series_styles(palette), 24))
    colours, dashes = [style.colour for style in styles], [style.dash for style in styles]
    return rc_context(
        {
            "axes.prop_cycle": cycler(color=colours, linestyle=dashes),
            "axes.facecolor": palette.paper,
            "axes.edgecolor": palette.line,
            "axes.labelcolor": palette.muted,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titlesize": TITLE_SIZE,
            "font.size": LABEL_SIZE,
            "legend.fontsize": SMALL_SIZE,
            "legend.frameon": False,
            "lines.linewidth": LINE_WIDTH,
            "lines.markersize": MARKER_SIZE,
            "text.color": palette.ink,
            "text.parse_math": False,
            "xtick.color": palette.muted,
            "xtick.labelsize": SMALL_SIZE,
            "ytick.color": palette.muted,
            "ytick.labelsize": SMALL_SIZE,
        }
    )
