"""An assessment's waterfalls as a picture file."""

from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from retinatriage.care import wording
from retinatriage.care.result import Assessment
from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.models.palette import LIGHT
from retinatriage.models.waterfall import draw_waterfall

FORMATS = ("png", "svg", "pdf")
# In inches.
WIDTH, MARGIN, HEADING, ROW, FOOT = 7.5, 0.25, 0.55, 0.28, 0.75


def waterfalls(assessment: Assessment) -> Figure:
    estimates = list(assessment.outcomes.values())
    panels = [HEADING + ROW * (len(estimate.contributions) + 2) for estimate in estimates]
    height = sum(panels) + FOOT
    figure = Figure((WIDTH, height), dpi=150)
    left, top = MARGIN / WIDTH, height
    for estimate, panel in zip(estimates, panels, strict=True):
        title = f"{estimate.label}: {wording.in_100(estimate.risk)} ({wording.likely_range(estimate)})"
        figure.text(left, (top - 0.42) / height, title, color=LIGHT.ink, size=11, weight="bold", parse_math=False)
        top -= panel
        draw_waterfall(
            figure, estimate, assessment.inputs, (left, top / height, 1 - 2 * left, (panel - HEADING) / height)
        )
    model = f"Shapley values in percentage points, from model {assessment.model.id} {assessment.model.version}."
    foot = "\n".join((model, wording.ASSOCIATIONS, wording.NEVER_INSTEAD_OF_AN_EXAM))
    figure.text(left, 0.15 / height, foot, color=LIGHT.muted, size=7.5, linespacing=1.5, parse_math=False)
    return figure


def save_waterfalls(assessment: Assessment, path: Path) -> None:
    if (kind := path.suffix[1:].lower()) not in FORMATS:
        raise RefusedError(f"--plot: {path.name} must end in {', '.join(f'.{each}' for each in FORMATS)}.")
    waterfalls(assessment).savefig(buffer := BytesIO(), format=kind)
    write_whole(path, buffer.getvalue())
