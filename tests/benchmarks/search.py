"""Is the vote's search quicker than GridSearchCV, and is its choice the same? `python -m tests.benchmarks.search`

The patients are simulated. Each voter's sub-grid keeps Table 2's sizes and one more of its axes whole. Both sides get
the same five folds and one core, and are timed by that core's clock.
"""

from time import process_time

from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from threadpoolctl import threadpool_limits

from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.recipes.vote_grids import CATBOOST, EXTRA_TREES, FOREST, XGBOOST, table_2
from retinatriage.training.workshop.search import Fold, search

TARGET = 2
SIZES = {"n_estimators": [50, 100, 200]}
SUB_GRIDS = {
    FOREST: SIZES | {"max_features": ["sqrt", "log2", None]},
    XGBOOST: SIZES | {"learning_rate": [0.01, 0.1, 0.2]},
    CATBOOST: SIZES | {"bagging_temperature": [0, 1, 2]},
    EXTRA_TREES: SIZES | {"max_features": ["sqrt", "log2", None]},
}


def main():
    rows, found = make_classification(700, 14, n_informative=6, flip_y=0.2, random_state=0)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, found))
    folds = [Fold(rows[train], found[train], rows[test], found[test]) for train, test in splits]
    print(f"{'seconds':16}{'GridSearchCV':>14}{'workshop':>10}{'ratio':>8}  same choice")
    totals = [0, 0]
    for name, grid in SUB_GRIDS.items():
        learner, start = table_2(0)[name].learner, process_time()
        plain = GridSearchCV(learner, grid, scoring="roc_auc", cv=splits, refit=False).fit(rows, found)
        middle = process_time()
        ours = search(name, learner, grid, folds, Bench())
        slow, quick = middle - start, process_time() - middle
        totals = [totals[0] + slow, totals[1] + quick]
        print(f"{name:16}{slow:14.1f}{quick:10.1f}{slow / quick:8.2f}  {ours.settings == plain.best_params_}")
    print(f"{'All':16}{totals[0]:14.1f}{totals[1]:10.1f}{totals[0] / totals[1]:8.2f}  (target: at least {TARGET})")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
