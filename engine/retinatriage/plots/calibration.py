"""Predicted against observed risk."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from retinatriage.models.card import CalibrationBin, Performance
from retinatriage.plots.palette import Palette
from retinatriage.plots.style import (
    MARKER_SIZE,
    Margins,
    add_legend,
    series_styles,
    set_margins,
    show_percentages,
    style_axes,
)

MARGINS = Margins(left=0.7, bottom=0.5, right=0.15, top=0.3)


def draw_calibration(
    figure: Figure, performance: Sequence[Performance], labels: Mapping[str, str], palette: Palette
) -> None:
    """Draw a model card's calibration, one panel for each outcome."""
    outcomes = list(dict.fromkeys(each.outcome for each in performance))
    set_margins(figure, len(outcomes), MARGINS)
    for axes, outcome in zip(figure.subplots(1, len(outcomes), squeeze=False)[0], outcomes, strict=True):
        series = {each.group: each.calibration for each in performance if each.outcome == outcome}
        draw_bins(axes, series, palette, labels[outcome])


def draw_bins(axes: Axes, series: Mapping[str, Sequence[CalibrationBin]], palette: Palette, title: str) -> None:
    """Draw each named series of bins, with their intervals, against the line of perfect calibration."""
    highest = max(max(each.observed.high, each.predicted) for bins in series.values() for each in bins)
    top = min(highest * 1.05, 1.02)
    lines = {}
    for (name, bins), style in zip(series.items(), series_styles(palette), strict=False):
        predicted, observed = [each.predicted for each in bins], [each.observed for each in bins]
        lows, highs = [each.low for each in observed], [each.high for each in observed]
        axes.vlines(predicted, lows, highs, style.colour, linewidth=0.8)
        values = [each.value for each in observed]
        [lines[name]] = axes.plot(predicted, values, style.marker, color=style.colour, markersize=MARKER_SIZE)
    [lines["Perfect"]] = axes.plot([0, top], [0, top], ":", color=palette.muted, linewidth=1)
    axes.set(xlim=(0, top), ylim=(0, top))
    style_axes(axes, palette, title, "Predicted", "Observed, with 95% interval")
    show_percentages(axes.xaxis, axes.yaxis)
    add_legend(axes, palette, lines)
