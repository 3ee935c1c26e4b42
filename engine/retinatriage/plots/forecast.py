"""The forecast curve: one outcome's risk over the next five years, with its range and any what-if."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from retinatriage.models.card import Interval
from retinatriage.models.course.curves import TIMES, RiskCurve, risk_at
from retinatriage.plots.palette import LIGHT, Palette
from retinatriage.plots.step_figures import Box
from retinatriage.plots.steps import NARROWEST_SPAN
from retinatriage.plots.style import LINE_WIDTH, MARKER_SIZE, add_legend, show_percentages, style_axes
from retinatriage.words import counted

YEARS = np.linspace(0, TIMES[-1], 21)
MARGINS = (0.48, 0.24, 0.25, 0.08)
"""In inches, for the marks of the axes: left, bottom, right and top."""


def draw_forecast(
    figure: Figure, curve: RiskCurve, box: Box = (0, 0, 1, 1), palette: Palette = LIGHT, lowered: Interval | None = None
) -> None:
    """Draw the curve in `box`. `lowered` is a what-if's rate ratio, which adds a second curve."""

    def along(risks: Sequence[float], ratio: float = 1) -> list[float]:
        return [risk_at(risks, ratio * years) for years in YEARS]

    left, bottom, right, top = np.divide(MARGINS, np.tile(figure.get_size_inches(), 2))
    width, height = max(box[2] - left - right, 0.01), max(box[3] - bottom - top, 0.01)
    axes = figure.add_axes((box[0] + left, box[1] + bottom, width, height))
    band = axes.fill_between(YEARS, along(curve.lows), along(curve.highs), color=palette.raises, alpha=0.14, lw=0)
    [line] = axes.plot(YEARS, along(curve.risks), color=palette.raises, linewidth=LINE_WIDTH)
    axes.plot(TIMES, curve.risks, "o", color=palette.raises, markersize=MARKER_SIZE, clip_on=False)
    entries: dict[str, Artist] = {"As now": line, "Range": band}
    if lowered:
        ends = along(curve.risks, lowered.low), along(curve.risks, lowered.high)
        [entries["What if"]] = axes.plot(
            YEARS, along(curve.risks, lowered.value), "--", color=palette.lowers, linewidth=LINE_WIDTH
        )
        entries["Trials’ range"] = axes.fill_between(YEARS, *ends, color=palette.lowers, alpha=0.2, lw=0)
    axes.set(xlim=(0, TIMES[-1]), ylim=(0, min(max(1.08 * curve.highs[-1], NARROWEST_SPAN), 1)))
    axes.set_xticks(TIMES, ["Today", *(counted(years, "year") for years in TIMES[1:])])
    show_percentages(axes.yaxis)
    style_axes(axes, palette)
    add_legend(axes, palette, entries, loc="upper left" if curve.highs[0] < 0.6 * curve.highs[-1] else "lower right")
