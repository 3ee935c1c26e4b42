"""The waterfall: from the population's risk to the patient's, in percentage points. One sketch for every medium."""

from collections.abc import Mapping

from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate
from retinatriage.plots.sketch import Bar, Canvas, Line, Sketch
from retinatriage.plots.steps import PATIENT, POPULATION, Rows, percent, points, steps_of

MARGIN = 0.18
"""Above and below each bar, as a fraction of its row."""


def sketch_waterfall(estimate: Estimate, inputs: Mapping[str, Entry], canvas: Canvas, most: int | None) -> Sketch:
    """Lay out up to `most` steps from the top of the canvas."""
    steps, palette = steps_of(estimate, inputs, most), canvas.palette
    rows = Rows([POPULATION, *steps, PATIENT], canvas)
    ends = rows.ends(estimate.baseline, [*steps.values()])

    bars = [(rows.zero, ends[0], percent(estimate.baseline), palette.muted)]
    for start, end, share in zip(ends, ends[1:], steps.values(), strict=False):
        bars.append((start, end, points(share), palette.raises if share > 0 else palette.lowers))
    bars.append((rows.zero, ends[-1], percent(estimate.risk), palette.ink))

    for row, (start, end, number, colour) in enumerate(bars):
        rows.sketch.bars.append(Bar(start, end, (row + MARGIN) * rows.pitch, (row + 1 - MARGIN) * rows.pitch, colour))
        rows.number(max(start, end), row, number, colour)
    for row_below, end in enumerate(ends, 1):
        rows.sketch.lines.append(Line(rows.upright(end, row_below - MARGIN, row_below + MARGIN), palette.muted, 0.7))
    return rows.sketch
