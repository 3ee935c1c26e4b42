"""One test of sight over time. Worse is always down."""

from datetime import timedelta

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from retinatriage.care.sight import Series
from retinatriage.care.trends import LEAST_MARGIN_DAYS, _dress, _line
from retinatriage.inputs.acuity import BEYOND_MEASURE, OFF_THE_CHART, snellen
from retinatriage.inputs.vision import EYES
from retinatriage.models.calibration_plot import styles
from retinatriage.models.palette import Palette

_ACUITIES = {snellen(logmar): logmar for logmar in (-0.3, 0, 0.3, 0.7, 1, 1.4)} | OFF_THE_CHART | BEYOND_MEASURE


def draw_sight(series: Series, figure: Figure, palette: Palette) -> None:
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    for eye, style in zip(EYES, styles(palette), strict=False):
        _line(axes, series.points(eye), style, f"{eye.title()} eye")
    axes.margins(y=0.15)
    _dress(axes, series.unit or "Snellen", palette)
    if axes.lines:
        axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=8, labelcolor=palette.ink,
            borderaxespad=0, borderpad=0.2, columnspacing=1,
        )  # fmt: skip
    if not series.unit:
        low, high = axes.get_ylim()
        axes.set_yticks(list(_ACUITIES.values()), list(_ACUITIES))
        axes.set_ylim(min(low, -0.1), max(high, 0.4))
    axes.yaxis.set_inverted(series.worse == "higher")
    first, last = series.visits[0][0], series.visits[-1][0]
    margin = max(timedelta(LEAST_MARGIN_DAYS), (last - first) / 15)
    axes.set_xlim(first - margin, last + margin)  # type: ignore[arg-type]
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
