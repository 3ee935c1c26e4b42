"""The recipe of the bundled `labs` model, on whichever inputs the table has."""

from collections.abc import Mapping

from retinatriage.models.pack import Pack
from retinatriage.training.default import Cohort, fit_pack
from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.folds import cross_splits
from retinatriage.training.workshop.harness import Recipe


def fit(cohort: Cohort, labels: Mapping[str, str], bench: Bench) -> Pack:
    return fit_pack(cohort, labels, bench.seed, refits=bench.depth(200, 20) if bench.ranges else 0)


RECIPE = Recipe(
    title="Monotone blend",
    method=(
        "A spline blended with XGBoost and CatBoost stumps, each monotone in the inputs whose direction is known. The "
        "settings are fixed, and the calibration is fitted on inner folds."
    ),
    fit=fit,
    splits=lambda cohort, bench: cross_splits(cohort, bench.depth(10, 5), bench.seed),
    credits=("The spline starts from odds ratios published by Ogunyemi et al.",),
)
