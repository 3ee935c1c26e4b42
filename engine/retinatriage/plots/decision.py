"""Wright et al.'s decision plot: the waterfall's steps as arrows, read from the bottom, with the largest last."""

from collections.abc import Mapping
from math import copysign

from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate
from retinatriage.plots.sketch import Canvas, Line, Sketch
from retinatriage.plots.steps import PATIENT, POPULATION, Rows, percent, points, steps_of

HEAD = 0.3
"""An arrow head's length, in text heights."""


def sketch_decision_plot(estimate: Estimate, inputs: Mapping[str, Entry], canvas: Canvas, most: int | None) -> Sketch:
    """Lay out up to `most` steps. A dotted line marks the population's risk, and a dashed one the patient's."""
    steps, palette = steps_of(estimate, inputs, most), canvas.palette
    rows, shares = Rows([PATIENT, *steps, POPULATION], canvas), [*steps.values()]
    ends = rows.ends(estimate.baseline, shares[::-1])[::-1]
    lines, last_row = rows.sketch.lines, len(steps) + 1

    for row, x in enumerate(ends):
        lines.append(Line(rows.upright(x, row + 0.5, row + 1.5), palette.line, 1.5))
    lines.append(Line(rows.upright(ends[-1], 0.2, last_row + 0.8), palette.muted, 0.9, "dotted"))
    rows.number(max(ends), last_row, percent(estimate.baseline), palette.muted)
    lines.append(Line(rows.upright(ends[0], 0.2, last_row + 0.8), palette.ink, 0.9, "dashed"))
    rows.number(max(ends), 0, percent(estimate.risk), palette.ink)

    for row, (end, start, share) in enumerate(zip(ends, ends[1:], shares, strict=False), 1):
        colour = palette.raises if share > 0 else palette.lowers
        y, head = (row + 0.5) * rows.pitch, min(HEAD * rows.size, max(abs(end - start), 0.5))
        back = end - copysign(head, share)
        lines.append(Line([(start, y), (end, y), (back, y - head), (end, y), (back, y + head)], colour, 1.5))
        rows.number(max(ends), row, points(share), colour)
    return rows.sketch
