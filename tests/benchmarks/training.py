"""The workshop, on simulated patients.

For the search, each voter's sub-grid keeps Table 2's sizes and one more of its axes whole. Both sides get the same five
folds and one core.
"""

import shutil
from functools import partial

from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from threadpoolctl import threadpool_limits

from retinatriage.cli.train import RECIPES
from retinatriage.training.recipes.folds import Fold
from retinatriage.training.recipes.search import search
from retinatriage.training.recipes.vote_grids import CATBOOST, EXTRA_TREES, FOREST, XGBOOST, table_2
from retinatriage.training.run_config import RunConfig
from tests.benchmarks.figures import COMMAND, USUAL
from tests.benchmarks.measuring import clocked, run
from tests.benchmarks.tables import sizes
from tests.validation.clinic import as_list, simulated_clinic

TITLE = "Quick training"
COUNTS = 200, 1000, 10_000
SIZES = sizes(COUNTS, "rows")
ENSEMBLES = {"n_estimators": [50, 100, 200]}
SUB_GRIDS = {
    FOREST: ENSEMBLES | {"max_features": ["sqrt", "log2", None]},
    XGBOOST: ENSEMBLES | {"learning_rate": [0.01, 0.1, 0.2]},
    CATBOOST: ENSEMBLES | {"bagging_temperature": [0, 1, 2]},
    EXTRA_TREES: ENSEMBLES | {"max_features": ["sqrt", "log2", None]},
}


def measure(bench):
    """Every recipe runs at the usual size, and `default` at all three."""
    path, out = bench.scratch / "table.csv", bench.scratch / "trained"
    for size, rows in enumerate(COUNTS):
        as_list(simulated_clinic(rows)).drop(columns="referable_dr").to_csv(path, index=False)
        for recipe in RECIPES if size == USUAL else ["default"]:
            train = partial(run, "train", path, "--outcome", "any_dr", "--recipe", recipe, "--out", out, "--quick")
            bench.timing(f"`{recipe}`", COMMAND).seconds[size] = clocked(train)
            shutil.rmtree(out)  # The next would resume from it.
    slowest = max(timings[COMMAND].seconds[USUAL] for timings in bench.figures.tasks.values())
    bench.target("`train --quick`, 1,000 rows", slowest, " s", most=60)
    with threadpool_limits(1):
        bench.faster("The `vote` search", *searches(), 2)


def searches():
    rows, y = make_classification(700, 14, n_informative=6, flip_y=0.2, random_state=0)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, y))
    folds = [Fold(rows[train], y[train], rows[test], y[test]) for train, test in splits]

    def both(name, grid):
        learner, chosen = table_2(0)[name].learner, []
        plain = GridSearchCV(learner, grid, scoring="roc_auc", cv=splits, refit=False)
        ours = clocked(lambda: chosen.append(search(name, learner, grid, folds, RunConfig()).settings))
        theirs = clocked(lambda: plain.fit(rows, y))
        assert chosen == [plain.best_params_]
        return ours, theirs

    return map(sum, zip(*(both(*each) for each in SUB_GRIDS.items()), strict=True))
