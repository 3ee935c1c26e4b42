"""Every waterfall of both eyes, against shap's permutation explainer on the same pack.

shap gets the pack's own numpy model, its reference population, one thread and its default of 500 evaluations, and
explains all of an eye's outcomes at once. Pass the packs that a practice trained to time those too.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import shap
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from retinatriage.inputs.vision import EYES
from retinatriage.models import eyes
from retinatriage.models.library import load_model
from retinatriage.models.packfile import read_pack
from tests.benchmarks.sampled import timed

PATIENTS = 5
HEADER = "Model", "Known inputs", "Waterfalls", "ms", "shap ms", "Ratio", "Stated error", "Furthest from shap"


def measure(pack, known):
    """`known` inputs are drawn from the reference population, each from another row."""
    rng, names = np.random.default_rng(0), eyes.inputs_of(pack)
    columns = {eyes.seen_from(eye, name): pack.reference[:, at] for eye in EYES for at, name in enumerate(pack.inputs)}
    patients = [{name: rng.choice(columns[name]) for name in known or names} for _ in range(PATIENTS)]
    masker = shap.maskers.Independent(pack.reference, max_samples=len(pack.reference))
    explainer = shap.explainers.Permutation(lambda rows: np.array([*pack.risks(rows).values()]).T, masker, seed=0)

    def stock(numbers):
        rows = np.array([[numbers[eyes.seen_from(eye, name)] for name in pack.inputs] for eye in EYES])
        return explainer(rows, silent=True).values[0].reshape(len(pack.inputs), -1)[:, -1]

    own, estimates = timed(partial(eyes.explain, pack), patients)
    error = 100 * max(each.error for found in estimates for each in found.values())
    line = [pack.id, len(patients[0]), len(estimates[0]), own]
    if known:
        return *line, None, None, error, None
    theirs, values = timed(stock, patients)
    last = eyes.result_name("right", list(pack.outcomes)[-1])
    ours = [[found[last].contributions[name] for name in pack.inputs] for found in estimates]
    return *line, theirs, theirs / own, error, 100 * np.abs(np.array(ours) - values).max()


if __name__ == "__main__":
    vision = load_model("vision")
    cases = [(vision, ("diabetes_years", "right_acuity")), (vision, vision.inputs[:10]), (vision, ())]
    cases += [(load_model("vision-a"), ()), *((read_pack(Path(path)), ()) for path in sys.argv[1:])]
    with threadpool_limits(1):
        table = [measure(*case) for case in cases]
    print(tabulate(table, HEADER, "github", floatfmt=("", "", "", ".1f", ".0f", ".0f", ".2f", ".2f")))
