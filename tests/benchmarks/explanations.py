"""Sampled explanations against shap's permutation explainer, on models of simulated patients.

Both get the same fitted model, reference population and thread. shap keeps its default of 500 evaluations. A miss is
the largest distance of any bar, in percentage points, from the mean of 40 times as many walks.
"""

from collections import namedtuple
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import shap
from catboost import CatBoostClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from retinatriage.models.pack import Outcome
from retinatriage.models.packfile import write_pack
from retinatriage.models.shapley import SampledGame
from retinatriage.training.export import SMALLEST_LEAF, export
from retinatriage.training.learners.bart import BART
from retinatriage.training.learners.elm import ExtremeLearningMachine
from retinatriage.training.learners.super_learner import SuperLearner
from retinatriage.training.learners.vote import EntropyVote
from tests.benchmarks.figures import PYTHON
from tests.benchmarks.tables import sizes, table
from tests.models.simulated import MANY, pack_of, patients

TITLE = "Sampled explanations"
EXPLAINED, LISTED = 4, 1000
OF_TREES = "vote", "super learner", "xgboost"
COUNTS = 11, MANY
SIZES = sizes(COUNTS, "inputs")
Comparison = namedtuple("Comparison", "model inputs kB ms shap_ms ratio error miss shap_miss two_known_ms list_ms")


def learners():
    trees = {"min_samples_leaf": SMALLEST_LEAF, "random_state": 0}
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    each = {
        "forest": RandomForestClassifier(200, **trees),
        "xgboost": XGBClassifier(n_estimators=200, max_depth=5, learning_rate=0.03, n_jobs=1),
        "catboost": CatBoostClassifier(n_estimators=200, depth=3, **quiet),
        "extra trees": ExtraTreesClassifier(50, **trees),
        "splines": make_pipeline(SplineTransformer(), LogisticRegression()),
        "network": make_pipeline(
            StandardScaler(), MLPClassifier(8, solver="lbfgs", alpha=30, tol=0.01, random_state=0)
        ),
        "bart": BART(random_state=0),
    }
    pairs = list(each.items())
    return {
        "vote": EntropyVote(pairs[:4], cv=2, random_state=0),
        "super learner": SuperLearner(pairs[:2] + pairs[4:], cv=2, random_state=0),
        "xgboost": each["xgboost"],
        "elm": make_pipeline(StandardScaler(), ExtremeLearningMachine(random_state=0)),
        "splines": each["splines"],
    }


def timed(job, items):
    """The median milliseconds, and the results."""
    times, results = [], []
    for item in items:
        start = perf_counter()
        results.append(job(item))
        times.append(perf_counter() - start)
    return 1000 * float(np.median(times)), results


def compare(learner, inputs):
    fitted = learner.fit(*patients(1200, inputs))
    reference, rows = patients(128, inputs, seed=1)[0], patients(EXPLAINED, inputs, seed=2)[0]
    pack = pack_of({"any_dr": (outcome := Outcome("Any", export(fitted)))}, reference)
    with TemporaryDirectory() as folder:
        write_pack(pack, path := Path(folder, "pack"))
        size = path.stat().st_size / 1000

    masker = shap.maskers.Independent(reference, max_samples=len(reference))
    explainer = shap.explainers.Permutation(lambda rows: fitted.predict_proba(rows)[:, 1], masker, seed=0)
    stock, theirs = timed(lambda row: explainer(row[None], silent=True).values[0], rows)
    own, estimates = timed(lambda row: pack.explain(row)["any_dr"], rows)
    ours = [[estimate.contributions[name] for name in pack.inputs] for estimate in estimates]
    games, scorer = [SampledGame(row, reference, 40) for row in rows], outcome.scorer(reference)
    true = np.array([game.solve(scorer.walked(game.walks).reshape(1, -1)).values[0] for game in games])
    errors = [max(estimate.error for estimate in estimates), *(np.abs(found - true).max() for found in (ours, theirs))]

    sparse, _ = timed(pack.explain, np.where(np.arange(inputs) < 2, rows, np.nan))
    listed = patients(LISTED, inputs, seed=3)[0]
    listed[::10, 0] = np.nan
    return inputs, size, own, stock, stock / own, *(100 * np.array(errors)), sparse, timed(pack.risks, [listed])[0]


def measure(bench):
    """Print every figure, and keep each model's times and the worst of the rest."""
    found = []
    with threadpool_limits(1):
        for size, inputs in enumerate(COUNTS):
            for name, learner in learners().items():
                found.append(each := Comparison(name, *compare(learner, inputs)))
                bench.timing(name.capitalize(), PYTHON).seconds[size] = each.ms / 1000
    print(table(Comparison._fields, [(name, *(f"{figure:.4g}" for figure in rest)) for name, *rest in found]))
    of_trees = [each for each in found if each.model in OF_TREES and each.inputs == MANY]
    for what, among, least in (("Sampled explanations", found, 10), (f"Of trees, {MANY} inputs", of_trees, 20)):
        slowest = min(among, key=lambda each: each.ratio)
        bench.target(what, slowest.ratio, least=least, basis=slowest.model)
    ours, theirs = max(each.miss for each in found), max(each.shap_miss for each in found)
    bench.target("Their largest miss, in points", ours, "", most=round(float(theirs), 2), basis="the aim is shap's")
