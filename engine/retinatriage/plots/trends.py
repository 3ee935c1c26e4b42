"""One patient's values over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from retinatriage.plots.palette import Palette
from retinatriage.plots.style import (
    LABEL_SIZE,
    LINE_WIDTH,
    MARKER_SIZE,
    Margins,
    add_legend,
    series_styles,
    set_margins,
    style_axes,
)

LEAST_MARGIN = timedelta(45)
MARGINS = Margins(left=0.42, bottom=0.75, right=0.12, top=0.25)

Points = Sequence[tuple[date, float]]


@dataclass(frozen=True)
class Line:
    """Lines with the same label share a style and a legend entry, but are not joined."""

    label: str
    points: Points
    intervals: Sequence[tuple[float, float]] = ()
    """The low and high end at each point, if any."""


@dataclass(frozen=True)
class Trend:
    """What one panel shows."""

    title: str
    lines: Sequence[Line]
    days: Sequence[date] = ()
    """Days that the time axis covers even if no line does."""
    events: Sequence[tuple[date, str]] = ()
    """Labelled days, each marked with a broken line."""
    limits: tuple[float, float] | None = None
    ticks: Mapping[str, float] = field(default_factory=dict)
    """By label, for a scale that is not marked with its own numbers."""
    least_span: tuple[float, float] | None = None
    inverted: bool = False


def draw_trends(trends: Sequence[Trend], figure: Figure, palette: Palette) -> None:
    """Draw panels side by side on one time axis, each with its legend below it."""
    set_margins(figure, len(trends), MARGINS)
    panels = figure.subplots(1, len(trends), sharex=True, squeeze=False)[0]
    for axes, trend in zip(panels, trends, strict=True):
        entries = _draw_panel(axes, trend, palette, margin=0.35)
        if len(entries) > 1:
            add_legend(axes, palette, entries, loc="upper left", bbox_to_anchor=(0, -0.2), borderaxespad=0)
    _set_time_axis(panels[0], trends)


def draw_vision_trend(trend: Trend, figure: Figure, palette: Palette) -> None:
    """Draw one panel, with its legend beside the title."""
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    if entries := _draw_panel(axes, trend, palette, margin=0.15):
        beside_title = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        add_legend(axes, palette, entries, ncols=2, columnspacing=1, **beside_title)
    _set_time_axis(axes, [trend])


def _draw_panel(axes: Axes, trend: Trend, palette: Palette, margin: float) -> dict[str, Line2D]:
    """Draw a trend, and return the entries of its legend."""
    labels = dict.fromkeys(line.label for line in trend.lines)
    styles = dict(zip(labels, series_styles(palette), strict=False))
    entries = {}
    for line in trend.lines:
        if not line.points:
            continue
        colour, marker, dash = styles[line.label]
        days, values = zip(*line.points, strict=True)
        [entries[line.label]] = axes.plot(
            days, values, marker + dash, color=colour, linewidth=LINE_WIDTH, markersize=MARKER_SIZE, label=line.label
        )
        if line.intervals:
            lows, highs = zip(*line.intervals, strict=True)
            axes.vlines(days, lows, highs, colour, alpha=0.35)
    dashes = dict(zip(dict.fromkeys(label for _, label in trend.events), cycle((":", "--"))))
    for day, label in trend.events:
        entries[label] = axes.axvline(day, color=palette.muted, linestyle=dashes[label], linewidth=1.2, label=label)  # type: ignore[arg-type]
    style_axes(axes, palette, trend.title)
    axes.margins(y=margin)
    _set_value_axis(axes, trend)
    if not entries:
        axes.set_yticks([])
        axes.text(
            0.5, 0.5, "None recorded", color=palette.muted, size=LABEL_SIZE, ha="center", transform=axes.transAxes
        )
    return entries


def _set_value_axis(axes: Axes, trend: Trend) -> None:
    low, high = trend.limits or axes.get_ylim()
    if trend.least_span:
        low, high = min(low, trend.least_span[0]), max(high, trend.least_span[1])
    if trend.ticks:
        axes.set_yticks(list(trend.ticks.values()), list(trend.ticks))
    else:
        axes.locator_params("y", nbins=4)
    axes.set_ylim(low, high)
    axes.yaxis.set_inverted(trend.inverted)


def _set_time_axis(axes: Axes, trends: Sequence[Trend]) -> None:
    days = [day for trend in trends for line in trend.lines for day, _ in line.points]
    days += [day for trend in trends for day in trend.days]
    margin = max(LEAST_MARGIN, (max(days) - min(days)) / 15)
    axes.set_xlim(min(days) - margin, max(days) + margin)  # type: ignore[arg-type]
    locator = AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
