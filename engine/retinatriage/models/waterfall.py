"""The waterfall: from the population's risk to the patient's, in percentage points. One drawing for every medium."""

from collections.abc import Mapping
from itertools import accumulate

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate
from retinatriage.models.lettering import Label, Lettering, text_width
from retinatriage.models.palette import LIGHT, Palette

POINTS_AN_INCH = 72
TALLEST_ROW = 2.5
"""In text heights, as are the other lengths."""
LOWEST_ROW = 1.3
NUMBER_WIDTH = 4.4
NARROWEST_BARS = 6
GAP = 0.5
NARROWEST_SPAN = 0.1
"""The least span of risk drawn, so that small effects look small."""

Box = tuple[float, float, float, float]


def draw_waterfall(
    figure: Figure,
    estimate: Estimate,
    inputs: Mapping[str, Entry],
    box: Box = (0, 0, 1, 1),
    palette: Palette = LIGHT,
    size: float = 9,
) -> None:
    """Draw from the top of `box` (left, bottom, width, height, as fractions of the figure), with text of `size` points.

    It uses no Axes, whose ticks and layout would take most of the time between a keystroke and the redraw.
    """
    page_width, page_height = figure.get_size_inches() * POINTS_AN_INCH
    width, height = box[2] * page_width, box[3] * page_height
    # Lengths below are in points, from the top left corner of the box.
    corner = Affine2D().scale(1 / page_width, -1 / page_height).translate(box[0], box[1] + box[3]) + figure.transFigure
    names = [f"{CATALOGUE[name].label}: {inputs[name].shown}" for name in estimate.contributions]
    names = ["Population", *names, "This patient"]
    rows = len(names)
    name_width = max(text_width(name, bold=row == rows - 1) for row, name in enumerate(names)) + 2 * GAP
    size = min(size, height / rows / LOWEST_ROW, width / (name_width + NARROWEST_BARS + NUMBER_WIDTH))
    pitch = min(height / rows, TALLEST_ROW * size)

    labels = []

    def write(x: float, row: int, text: str, colour: str) -> None:
        labels.append(Label(x, (row + 0.5) * pitch + 0.36 * size, text, colour, bold=row == rows - 1))

    for row, name in enumerate(names):
        write(0, row, name, palette.ink if row else palette.muted)

    totals = list(accumulate(estimate.contributions.values(), initial=estimate.baseline))
    left, right = name_width * size, width - NUMBER_WIDTH * size
    scale = (right - left) / max(*totals, NARROWEST_SPAN)
    ends = [left + scale * total for total in totals]

    bars = [(left, ends[0], f"{estimate.baseline:.1%}", palette.muted)]
    for start, end, share in zip(ends, ends[1:], estimate.contributions.values(), strict=False):
        bars.append(
            (start, end, f"{100 * share:+.1f}".replace("-", "−"), palette.raises if share > 0 else palette.lowers)
        )
    bars.append((left, ends[-1], f"{estimate.risk:.1%}", palette.ink))

    shapes = []
    for row, (start, end, number, colour) in enumerate(bars):
        top, bottom = (row + 0.18) * pitch, (row + 0.82) * pitch
        shapes.append([(start, top), (end, top), (end, bottom), (start, bottom)])
        write(max(start, end) + GAP * size, row, number, colour)
    links = [[(end, (row + 0.82) * pitch), (end, (row + 1.18) * pitch)] for row, end in enumerate(ends)]
    guides = [[(0, row * pitch), (width, row * pitch)] for row in range(1, rows)]
    colours = [colour for *_, colour in bars]
    figure.add_artist(LineCollection(guides, colors=palette.line, linewidths=0.4, transform=corner))
    figure.add_artist(LineCollection(links, colors=palette.muted, linewidths=0.7, transform=corner))
    figure.add_artist(PolyCollection(shapes, facecolors=colours, edgecolors=colours, linewidths=0.7, transform=corner))
    figure.add_artist(Lettering(labels, size, corner))
