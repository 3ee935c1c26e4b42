from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from retinatriage import assess
from retinatriage.plots.lettering import Lettering
from retinatriage.plots.sketch import Label
from retinatriage.plots.step_figures import draw_waterfall

FULL = {
    "age": 58, "sex": "f", "diabetes_years": 12, "insulin": "no", "hba1c": "64,5 mmol/mol", "systolic_bp": 445 / 3,
    "hemoglobin": "129 g/L", "urine_acr": "3.4 mg/mmol", "urea": 43,
}  # fmt: skip


def drawn(inputs, size=(7, 3.5)):
    assessment, figure = assess(**inputs), Figure(size)
    draw_waterfall(figure, assessment.outcomes["any_dr"], assessment.inputs)
    FigureCanvasAgg(figure).draw()
    return assessment.outcomes["any_dr"], figure


def as_texts(figure):
    """The labels again as matplotlib's own texts, which it can measure."""
    (lettering,) = figure.findobj(Lettering)
    style = {"transform": lettering.get_transform(), "size": lettering.size}
    return [figure.text(at.x, at.y, at.text, weight="bold" if at.bold else None, **style) for at in lettering.labels]


def test_the_bars_run_unbroken_from_the_population_to_the_patient():
    estimate, figure = drawn(FULL)
    (bars,) = figure.findobj(PolyCollection)
    (zero, population), *steps, (_, patient) = (path.vertices[:2, 0] for path in bars.get_paths())
    scale = (population - zero) / estimate.baseline
    assert [start for start, _ in steps] == pytest.approx([population, *(end for _, end in steps[:-1])])
    assert [(end - start) / scale for start, end in steps] == pytest.approx(list(estimate.contributions.values()))
    assert steps[-1][1] == patient == pytest.approx(zero + scale * estimate.risk)


def test_labels_give_values_and_units_as_typed():
    estimate, figure = drawn(FULL)
    texts = {text.get_text() for text in as_texts(figure)}
    assert {"HbA1c: 64,5 mmol/mol", "Urea nitrogen: 43 mg/dL urea", "Systolic pressure: 148 mmHg"} <= texts
    assert {f"{estimate.risk:.1%}", f"{estimate.baseline:.1%}"} <= texts


@pytest.mark.parametrize("size", [(3.4, 2), (7, 3.5), (14, 8)])
@pytest.mark.parametrize("inputs", [FULL, {"hba1c": 4}, FULL | {"diabetes_years": 50, "hba1c": 20, "urine_acr": 9000}])
def test_no_label_is_cut_off_or_overlaps(inputs, size):
    _, figure = drawn(inputs, size)
    boxes = [text.get_window_extent() for text in as_texts(figure)]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize(("size", "dpi"), [(5.3, 96), (9, 96), (9, 144), (7, 300)])
@pytest.mark.parametrize("text", ["Urine ACR: 1,200 mg/g (µg/mg)", "−12.5", "Åg"])
def test_a_label_on_screen_has_the_ink_and_place_of_matplotlibs_own_text(text, size, dpi):
    def ink(write):
        canvas = FigureCanvasAgg(figure := Figure((4, 1), dpi))
        write(figure)
        canvas.draw()
        darkness = 255.0 - np.asarray(canvas.buffer_rgba())[..., 0]
        return darkness.sum(), np.average(np.indices(darkness.shape).reshape(2, -1), 1, darkness.ravel())

    ours = ink(lambda figure: figure.add_artist(Lettering([Label(0.25, 0.5, text, "k")], size, figure.transFigure)))
    theirs = ink(lambda figure: figure.text(0.25, 0.5, text, size=size, family="DejaVu Sans"))
    assert ours[0] == pytest.approx(theirs[0], rel=0.02)
    assert ours[1] == pytest.approx(theirs[1], abs=1)
