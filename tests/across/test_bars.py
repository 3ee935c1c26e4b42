"""With every bundled pack, the bars lead from the population's risk to the patient's."""

import re
from decimal import Decimal
from itertools import pairwise

import pytest
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from retinatriage.inputs.checking import number_of
from retinatriage.models.eyes import explain, inputs_of
from retinatriage.models.library import BUNDLED, load_model
from retinatriage.plots.lettering import Lettering
from retinatriage.plots.step_figures import draw_decision_plot, draw_waterfall
from tests.across.patients import WRITINGS, Patient, as_json, patients

HALF_A_DIGIT = 0.0005 + 1e-9
OF_DIABETES = {"diabetes_type", "diabetes_years", "diagnosis_date", "insulin", "hba1c"}


def people():
    """Some packs speak only of those with no known diabetes, or with known retinopathy."""
    for patient in patients(6, "bars"):
        yield patient
        if sight := {name for name in patient.values if name.startswith(("right_", "left_"))}:
            yield patient.only(patient.values.keys() - OF_DIABETES)
            yield Patient(patient.id, patient.only({"age", "sex", *sight}).values | {"known_retinopathy": "yes"})
    yield Patient("FICTION-ONE-VALUE", {"hba1c": Decimal(20)})


def numbers_of(result, pack):
    return {name: number_of(name, result.inputs[name]) for name in inputs_of(pack) if name in result.inputs}


def drawn(draw, estimate, inputs, most):
    """The figure, and the numbers that are written in it, from the top, as fractions."""
    draw(figure := Figure((7, 4)), estimate, inputs, most=most)
    (lettering,) = figure.findobj(Lettering)
    texts = [label.text for label in sorted(lettering.labels, key=lambda label: label.y)]
    numbers = [text for text in texts if re.fullmatch(r"[+−]?[0-9.]+%?", text)]
    return figure, [float(text.replace("−", "-").rstrip("%")) / 100 for text in numbers]


def assert_drawing_adds_up(estimate, inputs, most):
    figure, numbers = drawn(draw_waterfall, estimate, inputs, most)
    (bars,) = figure.findobj(PolyCollection)
    spans = [path.vertices[:2, 0] for path in bars.get_paths()]
    (zero, start), *steps, (last_zero, end) = spans
    assert last_zero == zero
    assert [before[1] for before, _ in pairwise(spans)] == pytest.approx([*(step[0] for step in steps), end])
    lengths = [(right - left) * estimate.baseline / (start - zero) for left, right in spans]
    assert lengths[-1] == pytest.approx(estimate.risk)
    assert numbers == pytest.approx(lengths, abs=HALF_A_DIGIT)
    if most is None:
        exam_last = sorted(estimate.contributions, key=lambda name: name == "last_exam_grade")
        assert lengths[1:-1] == pytest.approx([*map(estimate.contributions.get, exam_last)], abs=1e-9)
    assert drawn(draw_decision_plot, estimate, inputs, most)[1] == [numbers[-1], *numbers[1:-1], numbers[0]]


@pytest.mark.parametrize("model", sorted(path.stem for path in BUNDLED.glob("*.rtpack")))
def test_bars_add_up_in_the_result_the_json_and_the_drawing(printed, model):
    pack = load_model(model)
    for place, patient in enumerate(people()):
        result = patient.expected(model)
        # What is withheld for want of skill must add up too, since a later pack may show it.
        estimates = result.outcomes or explain(pack, numbers_of(result, pack))
        for estimate in estimates.values():
            assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk, abs=1e-9)
            assert 0 <= estimate.low <= estimate.risk <= estimate.high <= 1
            assert estimate.contributions.keys() <= result.inputs.keys(), "a blank has a bar"
            assert_drawing_adds_up(estimate, result.bar_inputs, most=4 if place % 2 else None)
        if result.outcomes:
            texts = WRITINGS[0].with_units(patient.values)
            assert printed("assess", "--model", model, texts)["outcomes"] == as_json(result)["outcomes"]
