"""Predicted against observed risk, one panel for each outcome."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from retinatriage.models.card import Performance
from retinatriage.models.palette import Palette


def draw_calibration(
    figure: Figure, performance: Sequence[Performance], labels: Mapping[str, str], palette: Palette
) -> None:
    figure.set_layout_engine("constrained")
    outcomes = list(dict.fromkeys(p.outcome for p in performance))
    for axes, outcome in zip(figure.subplots(1, len(outcomes), squeeze=False)[0], outcomes, strict=True):
        groups = [p for p in performance if p.outcome == outcome]
        top = max(max(b.observed.high, b.predicted) for p in groups for b in p.calibration) * 1.05
        axes.plot([0, top], [0, top], color=palette.muted, linestyle=":", linewidth=1, label="Perfect")
        for group, (colour, marker) in zip(groups, cycle([(palette.lowers, "o"), (palette.raises, "s")])):
            predicted = [b.predicted for b in group.calibration]
            found = [b.observed for b in group.calibration]
            axes.vlines(predicted, [f.low for f in found], [f.high for f in found], colour, linewidth=0.8)
            axes.plot(predicted, [f.value for f in found], marker, color=colour, markersize=4, label=group.group)
        axes.set(xlim=(0, top), ylim=(0, top), facecolor=palette.paper)
        axes.set_title(labels[outcome], color=palette.ink, fontsize=10, parse_math=False)
        for axis, title in ((axes.xaxis, "Predicted"), (axes.yaxis, "Observed, with 95% interval")):
            axis.set_label_text(title, color=palette.muted, fontsize=9)
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.tick_params(colors=palette.muted, labelsize=8)
        axes.spines[:].set_color(palette.line)
        for text in axes.legend(frameon=False, fontsize=8, labelcolor=palette.ink, loc="upper left").get_texts():
            text.set_parse_math(False)
