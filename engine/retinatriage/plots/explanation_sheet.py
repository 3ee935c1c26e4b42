"""Several waterfalls, one under another, as a figure that stands alone."""

from collections.abc import Mapping, Sequence
from textwrap import wrap

from matplotlib.figure import Figure

from retinatriage.inputs.kinds import Entry
from retinatriage.models.card import Interval
from retinatriage.models.course.curves import RiskCurve
from retinatriage.models.estimate import Estimate
from retinatriage.plots.forecast import draw_forecast
from retinatriage.plots.palette import LIGHT
from retinatriage.plots.step_figures import draw_decision_plot, draw_waterfall

FOOT_LETTERS = 120
# In inches.
WIDTH, MARGIN, HEADING, ROW, FOOT_LINE = 7.5, 0.25, 0.55, 0.28, 1 / 6
CURVE = 2.4


def explanation_sheet(
    estimates: Sequence[tuple[str, Estimate]],
    inputs: Mapping[str, Entry],
    footnotes: Sequence[str],
    *,
    decision_plots: bool,
    curve: RiskCurve | None = None,
    lowered: Interval | None = None,
) -> Figure:
    """Draw a waterfall for each titled estimate, with a decision plot beside it if asked, and then any curve."""
    drawings = (draw_waterfall, draw_decision_plot) if decision_plots else (draw_waterfall,)
    foot = [line for text in footnotes for line in wrap(text, FOOT_LETTERS * len(drawings))]
    panels = [HEADING + ROW * (len(estimate.contributions) + 2) for _, estimate in estimates]
    height = sum(panels) + (HEADING + CURVE if curve else 0) + MARGIN + FOOT_LINE * len(foot)
    figure = Figure((WIDTH * len(drawings), height), dpi=150)
    part, left, top = 1 / len(drawings), MARGIN / figure.get_figwidth(), height

    def write_title(title: str) -> None:
        figure.text(left, (top - 0.42) / height, title, color=LIGHT.ink, size=11, weight="bold", parse_math=False)

    for (title, estimate), panel in zip(estimates, panels, strict=True):
        write_title(title)
        top -= panel
        for place, draw in enumerate(drawings):
            box = place * part + left, top / height, part - 2 * left, (panel - HEADING) / height
            draw(figure, estimate, inputs, box)
    if curve:
        write_title(f"{curve.label} from today")
        box = left, (top - HEADING - CURVE) / height, part - 2 * left, CURVE / height
        draw_forecast(figure, curve, box, lowered=lowered)
    figure.text(left, 0.15 / height, "\n".join(foot), color=LIGHT.muted, size=7.5, linespacing=1.5, parse_math=False)
    return figure
