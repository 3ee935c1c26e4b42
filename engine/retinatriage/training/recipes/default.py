"""The default recipe: a monotone blend, calibrated on inner folds and refitted on bootstrap samples."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from imblearn.pipeline import Pipeline
from joblib import Parallel, delayed
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from xgboost import XGBClassifier

from retinatriage.errors import RefusedError
from retinatriage.models.pack import Outcome, Pack
from retinatriage.models.tables import Tables
from retinatriage.training.blank_slope import slope_with_blanks
from retinatriage.training.bootstrap import bootstrap_counts
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets.published_effects import DIRECTIONS, PRIOR_WEIGHT_WITHIN
from retinatriage.training.encoding import Features
from retinatriage.training.learners.axes import Axis, axes_of, filled
from retinatriage.training.learners.blend import combine, fit_blend
from retinatriage.training.learners.spline import MonotoneSpline
from retinatriage.training.packing import Stage, fit_pack
from retinatriage.training.recipes.pipelines import fit_pipeline_pack
from retinatriage.training.recipes.recipe import Recipe
from retinatriage.training.report.effects import effects_part
from retinatriage.training.run_config import RunConfig
from retinatriage.training.splits import INNER_FOLDS, cross_splits
from retinatriage.validation.calibration import calibration_shift

CASES_FOR_INTERACTIONS = 1000
"""With fewer cases or non-cases, deeper trees add more noise than signal."""


def fit(cohort: Cohort, labels: Mapping[str, str], config: RunConfig) -> Pack:
    if config.interactions and min(cohort.y.sum(), (1 - cohort.y).sum()) >= CASES_FOR_INTERACTIONS:
        return fit_pipeline_pack(cohort, labels, lambda stage: _with_interactions(stage, config.seed), config)
    return fit_blend_pack(cohort, labels, config.seed, refits=config.depth(200, 20) if config.ranges else 0)


def _with_interactions(cohort: Cohort, seed: int) -> Pipeline:
    """The settings were chosen by cross-validation within the Los Angeles patients of 2015-17."""
    trees = XGBClassifier(
        n_estimators=200,
        max_depth=6,
        learning_rate=0.04,
        subsample=0.7,
        colsample_bynode=0.3,
        min_child_weight=10,
        reg_lambda=10,
        max_bin=64,
        monotone_constraints=tuple(DIRECTIONS.get(name, 0) for name in cohort.inputs),
        n_jobs=1,
        random_state=seed,
    )
    vote = VotingClassifier([("spline", MonotoneSpline(cohort.inputs)), ("trees", trees)], voting="soft")
    return Pipeline([("impute", SimpleImputer(strategy="median", keep_empty_features=True)), ("learn", vote)])


def fit_blend_pack(cohort: Cohort, labels: Mapping[str, str], seed: int, refits: int = 0) -> Pack:
    """Fit the blend for each outcome, on bins that all outcomes share."""
    encoded = Features.of(cohort).encode(cohort)
    axes = axes_of(encoded.inputs, encoded.rows)
    return fit_pack(cohort, labels, lambda stage: _fit_outcome(axes, stage, seed, refits), seed)


def _fit_outcome(axes: Sequence[Axis], stage: Stage, seed: int, refits: int) -> Outcome:
    cohort = stage.cohort
    rows, y, intended, persons = filled(axes, cohort.rows), cohort.y, cohort.intended, cohort.persons
    if min(len(np.unique(persons[intended & (y == label)])) for label in (0, 1)) < INNER_FOLDS:
        raise RefusedError(f"Calibration needs at least {INNER_FOLDS} patients with {stage.name} and as many without.")
    prior_weight = PRIOR_WEIGHT_WITHIN if stage.within else 1

    def fit_on(sample: np.ndarray) -> Tables:
        return fit_blend(axes, rows[sample], y[sample], seed, prior_weight)

    splitter = StratifiedKFold if cohort.groups is None else StratifiedGroupKFold
    splits = splitter(INNER_FOLDS, shuffle=True, random_state=seed).split(rows, y, cohort.groups)
    folds = [(fit_on(train), test[intended[test]]) for train, test in splits]
    slope = slope_with_blanks(rows, y, folds, seed)

    def calibrated(sample: np.ndarray) -> Tables:
        member = fit_on(sample).rescaled(slope, 0)
        sample = sample[intended[sample]]
        return member.rescaled(1, calibration_shift(y[sample], member.log_odds(rows[sample])))

    everyone = np.arange(len(rows))
    member = calibrated(everyone)
    if not refits:
        return Outcome(stage.label, member)
    samples = (everyone.repeat(counts) for counts in bootstrap_counts(persons, seed))
    with_both_classes = (sample for sample in samples if len(np.unique(y[sample[intended[sample]]])) == 2)
    refitted = Parallel(n_jobs=-1)(delayed(calibrated)(sample) for sample in islice(with_both_classes, refits))
    return Outcome(stage.label, member, combine(refitted, lambda arrays: np.array(arrays, dtype=np.float32)))


RECIPE = Recipe(
    title="Monotone blend",
    method=(
        "A spline blended with XGBoost and CatBoost stumps, each monotone in the inputs whose direction is known. The "
        "settings are fixed, and the calibration is fitted on inner folds. With --all-columns, a predictor column "
        f"or --informative-blanks, and from {CASES_FOR_INTERACTIONS:,} cases, monotone trees of depth 6 take the "
        "stumps' place."
    ),
    fit=fit,
    splits=lambda cohort, config: cross_splits(cohort, config.depth(10, 5), config.seed),
    parts=(effects_part,),
    credits=("The spline starts from odds ratios published by Ogunyemi et al.",),
)
