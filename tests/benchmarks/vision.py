"""Both eyes, and their waterfalls beside shap's permutation explainer on the same pack.

shap gets the pack's own numpy model, its reference population, one thread and its default of 500 evaluations, and
explains all of an eye's outcomes at once.
"""

from itertools import cycle

import numpy as np
import shap
from threadpoolctl import threadpool_limits

from retinatriage.inputs.vision import EYES, TESTS
from retinatriage.models import eyes
from retinatriage.models.course.exams import Exams, LastExam
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.library import load_model
from retinatriage.settings import change_settings
from tests.benchmarks.assess import PATIENTS, assess
from tests.benchmarks.desk import open_desk
from tests.benchmarks.measuring import seconds, warm_seconds

TITLE = "Vision tests"
SIZES = "1/6/28 results"
USUAL_TESTS = {"acuity": "6/12", "corrected_acuity": "6/9", "field": "3"}
BATTERY = USUAL_TESTS | {
    "near_acuity": "6/12", "reading_index": "150", "low_luminance_acuity": "6/18", "skill_light": "90",
    "skill_dark": "60", "contrast": "1.5", "moorfields_acuity": "6/18", "matrix_md": "-3", "matrix_psd": "3",
    "microperimetry_mean": "25", "microperimetry_central": "24",
}  # fmt: skip


def both_eyes(tests):
    return {f"{eye}_{name}": value for eye in EYES for name, value in tests.items()}


def measure(bench):
    change_settings(vision_open=True, vision_tests=tuple(TESTS))
    sight = {"right_acuity": "6/12"}, both_eyes(USUAL_TESTS), both_eyes(BATTERY)
    with open_desk() as desk:
        for size, (labs, tests) in enumerate(zip(PATIENTS, sight, strict=True)):
            assess(bench, desk, size, labs | tests)
    with threadpool_limits(1):
        ours, stock = waterfalls(load_model("vision"))
    bench.faster("Both eyes' waterfalls", ours, stock, 10)


def waterfalls(pack):
    """Each input is drawn from another row of the reference population."""
    rng = np.random.default_rng(0)
    columns = {eyes.seen_from(eye, name): pack.reference[:, at] for eye in EYES for at, name in enumerate(pack.inputs)}
    patients = cycle([{name: rng.choice(columns[name]) for name in eyes.inputs_of(pack)} for _ in range(31)])
    masker = shap.maskers.Independent(pack.reference, max_samples=len(pack.reference))
    explainer = shap.explainers.Permutation(lambda rows: np.array([*pack.risks(rows).values()]).T, masker, seed=0)

    def stock(numbers):
        explainer(np.array([[numbers[eyes.seen_from(eye, name)] for name in pack.inputs] for eye in EYES]), silent=True)

    def ours(numbers):
        eyes.explain(pack, numbers, lambda _, row: forecaster_for(pack).explain(row, Exams.of(LastExam.CLEAR, 1.5)))

    return seconds(lambda: ours(next(patients))), warm_seconds(lambda: stock(next(patients)))
