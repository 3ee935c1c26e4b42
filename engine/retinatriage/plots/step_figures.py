"""The waterfall and the decision plot in a matplotlib figure, for paper and files."""

from collections.abc import Callable, Mapping
from functools import partial

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate
from retinatriage.plots.decision import sketch_decision_plot
from retinatriage.plots.lettering import Lettering, text_width
from retinatriage.plots.palette import LIGHT, Palette
from retinatriage.plots.sketch import BAR_EDGE, POINTS_AN_INCH, Canvas, Sketch
from retinatriage.plots.waterfall import sketch_waterfall

Box = tuple[float, float, float, float]
"""Left, bottom, width and height, as fractions of the figure."""


def _draw_steps(
    lay_out: Callable[[Estimate, Mapping[str, Entry], Canvas, int | None], Sketch],
    figure: Figure,
    estimate: Estimate,
    inputs: Mapping[str, Entry],
    box: Box = (0, 0, 1, 1),
    palette: Palette = LIGHT,
    size: float = 9,
    most: int | None = None,
) -> None:
    """Draw up to `most` steps from the top of `box`, with text of `size` points."""
    left, bottom, width, height = box
    page_width, page_height = figure.get_size_inches() * POINTS_AN_INCH
    canvas = Canvas(width * page_width, height * page_height, palette, size, text_width)
    sketch = lay_out(estimate, inputs, canvas, most)
    corner = Affine2D().scale(1 / page_width, -1 / page_height).translate(left, bottom + height) + figure.transFigure

    paths, colours, widths, dashes = map(list, zip(*sketch.lines, strict=True))
    figure.add_artist(
        LineCollection(paths, colors=colours, linewidths=widths, linestyles=dashes, joinstyle="round", transform=corner)
    )
    shapes = [[(start, top), (end, top), (end, foot), (start, foot)] for start, end, top, foot, _ in sketch.bars]
    bar_colours = [bar.colour for bar in sketch.bars]
    figure.add_artist(PolyCollection(shapes, color=bar_colours, linewidths=BAR_EDGE, transform=corner))
    figure.add_artist(Lettering(sketch.labels, sketch.text_size, corner))


draw_waterfall = partial(_draw_steps, sketch_waterfall)
draw_decision_plot = partial(_draw_steps, sketch_decision_plot)
