"""One of a programme's figures from month to month."""

from collections.abc import Mapping, Sequence
from math import ceil, nan
from typing import TYPE_CHECKING, NamedTuple

from retinatriage.plots.palette import Palette

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LABEL_INCHES = 0.8


class RateTrend(NamedTuple):
    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    """A value for each label, or `None` where there was nothing to count."""
    are_shares: bool


def draw_rates(trend: RateTrend, figure: "Figure", palette: Palette) -> None:
    from retinatriage.plots.style import Margins, set_margins

    set_margins(figure, 1, Margins(left=0.55, bottom=0.3, right=0.35, top=0.32))
    plot_rates(figure.add_subplot(), trend, palette)


def plot_rates(axes: "Axes", trend: RateTrend, palette: Palette) -> None:
    from retinatriage.plots import style  # The command prints its figures without matplotlib.

    lines = {}
    for (name, values), look in zip(trend.series.items(), style.series_styles(palette), strict=False):
        [lines[name]] = axes.plot(
            [nan if value is None else value for value in values],
            color=look.colour,
            linestyle=look.dash,
            marker=look.marker,
            linewidth=style.LINE_WIDTH,
            markersize=style.MARKER_SIZE,
            clip_on=False,
        )
    known = [value for values in trend.series.values() for value in values if value is not None]
    highest = max(known, default=0)
    if trend.are_shares:
        axes.set_ylim(0, min(1.3 * highest, 1) or 1)
        style.show_percentages(axes.yaxis)
    else:
        axes.set_ylim(0, max(1.3 * highest, 1))
        axes.locator_params("y", integer=True, nbins=5)
    count, inches = len(trend.labels), axes.bbox.width / axes.figure.dpi
    marked = range(count - 1, -1, -ceil(count * LABEL_INCHES / max(inches, LABEL_INCHES)))
    axes.set_xticks(marked, [trend.labels[place] for place in marked])
    axes.set_xlim(-0.5, count - 0.5)
    axes.grid(axis="y", color=palette.line, linewidth=0.5)
    style.style_axes(axes, palette, trend.title)
    if not known:
        look_of_text = {"color": palette.muted, "fontsize": style.LABEL_SIZE, "ha": "center"}
        axes.text(0.5, 0.48, "Nothing to count in this period", look_of_text, transform=axes.transAxes)
    elif len(lines) > 1:
        style.add_legend(axes, palette, lines, loc="upper left", ncols=len(lines))
