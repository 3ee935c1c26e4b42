"""The yield curve: cases expected against patients examined, in the worklist's order and without ranking."""

from typing import TYPE_CHECKING

import numpy as np

from retinatriage.plots.palette import Palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = 300


def draw_yield(
    ranked: np.ndarray, unranked: np.ndarray, slots: int, label: str, figure: "Figure", palette: Palette
) -> None:
    """Draw the cases expected among the first 0, 1, 2… patients in each order, with a dot at `slots` patients."""
    # The worklist opens without matplotlib.
    from retinatriage.plots.style import LINE_WIDTH, Margins, add_legend, set_margins, style_axes

    waiting = len(ranked) - 1
    examined = np.union1d(np.linspace(0, waiting, POINTS).astype(int), [slots])
    set_margins(figure, 1, Margins(left=0.85, bottom=0.48, right=0.15, top=0.1))
    axes = figure.add_subplot()
    [in_order] = axes.plot(examined, ranked[examined], color=palette.lowers, linewidth=LINE_WIDTH)
    [shuffled] = axes.plot(examined, unranked[examined], "--", color=palette.muted, linewidth=LINE_WIDTH)
    axes.plot(slots, ranked[slots], "o", color=palette.raises, clip_on=False)
    axes.set(xlim=(0, max(waiting, 1)), ylim=(0, None))
    axes.locator_params("x", integer=True)
    style_axes(axes, palette, x="Patients examined", y=label)
    add_legend(axes, palette, {"In this order": in_order, "Without ranking": shuffled})
