"""The steps from the population's risk to the patient's, and the rows in which a sketch shows them."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.course.outcomes import EXAM
from retinatriage.models.estimate import Estimate, bar_label
from retinatriage.plots.sketch import Canvas, Label, Line, Point, Sketch

TALLEST_ROW = 2.5
"""In text heights, as are the other lengths."""
LOWEST_ROW = 1.3
NUMBER_WIDTH = 4.4
NARROWEST_BARS = 6
GAP = 0.5
NARROWEST_SPAN = 0.1
"""The least span of risk drawn, so that small effects look small."""
POPULATION, PATIENT = "Population", "This patient"


def steps_of(estimate: Estimate, inputs: Mapping[str, Entry], most: int | None) -> dict[str, float]:
    """Return the steps by label, the largest first and the last exam at the end, where it corrects all the others.

    Past `most`, the smallest are added up, with the vision tests apart.
    """
    exam = [EXAM] if EXAM in estimate.contributions else []
    names = [name for name in estimate.contributions if name != EXAM]
    kept = len(names) if most is None or len(estimate.contributions) <= most else most - 2 - len(exam)
    rows = [[name] for name in names[:kept]]
    rows += [[name for name in names[kept:] if (name in PER_EYE) == sight] for sight in (True, False)]
    shares = [(row, sum(estimate.contributions[name] for name in row)) for row in (*rows, exam) if row]
    return {_label(row, share, inputs): share for row, share in shares}


def rules_out_worse(name: str, shown: str, share: float) -> bool:
    """Tell whether a step is a mild exam that lowers a risk, which it does only because it found nothing worse."""
    return name == EXAM and share <= 0 and shown.startswith("mild")


def _label(names: Sequence[str], share: float, inputs: Mapping[str, Entry]) -> str:
    if len(names) > 1:
        return f"{len(names)} more {'vision tests' if names[0] in PER_EYE else 'values'}"
    name, shown = names[0], inputs[names[0]].shown
    return f"{bar_label(name)}: only {shown}" if rules_out_worse(name, shown, share) else f"{bar_label(name)}: {shown}"


def percent(risk: float) -> str:
    """Write a risk with one decimal, or with as many as keep it from reading as none."""
    return f"{risk:.1%}" if risk >= 0.0005 else f"{max(100 * risk, 0.001):.1g}%"


def points(share: float) -> str:
    return f"{100 * share:+z.1f}".replace("-", "−")


class Rows:
    """Named rows from the top of a canvas, and the sketch that holds their names and the lines between them."""

    def __init__(self, names: Sequence[str], canvas: Canvas) -> None:
        self._names, self._width, palette = names, canvas.width, canvas.palette
        name_width = max(canvas.text_width(name, name == PATIENT) for name in names) + 2 * GAP
        room = canvas.height / len(names)
        self.size = min(canvas.text_size, room / LOWEST_ROW, self._width / (name_width + NARROWEST_BARS + NUMBER_WIDTH))
        self.pitch = min(room, TALLEST_ROW * self.size)
        self._left = self.zero = name_width * self.size
        self.sketch = Sketch(self.size)
        for row, name in enumerate(names):
            self._write(0, row, name, palette.muted if name == POPULATION else palette.ink)
        for row in range(1, len(names)):
            self.sketch.lines.append(Line([(0, row * self.pitch), (self._width, row * self.pitch)], palette.line, 0.4))

    def ends(self, baseline: float, shares: Sequence[float]) -> list[float]:
        """Return where the risk stands at the start and after each step. A total below 0 moves `zero` to the right."""
        totals = list(accumulate(shares, initial=baseline))
        lowest = min(*totals, 0)
        scale = (self._width - NUMBER_WIDTH * self.size - self._left) / max(max(totals) - lowest, NARROWEST_SPAN)
        self.zero = self._left - scale * lowest
        return [self.zero + scale * total for total in totals]

    def upright(self, x: float, from_row: float, to_row: float) -> list[Point]:
        """Return the ends of a vertical line. A row's middle is its number and a half."""
        return [(x, from_row * self.pitch), (x, to_row * self.pitch)]

    def number(self, after: float, row: int, text: str, colour: str) -> None:
        self._write(after + GAP * self.size, row, text, colour)

    def _write(self, x: float, row: int, text: str, colour: str) -> None:
        y = (row + 0.5) * self.pitch + 0.36 * self.size
        self.sketch.labels.append(Label(x, y, text, colour, bold=self._names[row] == PATIENT))
