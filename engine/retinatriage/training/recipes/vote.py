"""Dou and Liu, "Interpretable machine learning algorithms for diagnostic prediction of diabetic retinopathy".

Blanks take the mean or the mode. Eleven learners are tuned on 70% of patients by a five-fold grid search, and four of
them vote with weights inverse to their entropy. All are tested on 30% and on 20%, and SHAP explains XGBoost.

Departures from the paper:

- AdaBoost uses SAMME alone, and `max_samples` needs a bootstrap, since scikit-learn offers nothing else.
- CatBoost has one leaf iteration, since its default changes with the number of trees.
- Entropy is measured on out-of-fold risks, so that the test patients stay unseen.
- The 20% test set lies within the 30%, so that one search serves both.
- The pack's forests have leaves of at least 5 patients, since a smaller leaf gives its patient away.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import StandardScaler

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Choice
from retinatriage.models.members import Average
from retinatriage.models.pack import Pack
from retinatriage.training.cohort import Cohort
from retinatriage.training.encoding import Features, without_encoding
from retinatriage.training.export import SMALLEST_LEAF
from retinatriage.training.learners.vote import EntropyVote, mean_entropy
from retinatriage.training.recipes.folds import Fold, Learner, predict_risks, prepare_folds, trials, tuning_folds
from retinatriage.training.recipes.pipelines import fit_pipeline_pack
from retinatriage.training.recipes.recipe import Recipe, Study
from retinatriage.training.recipes.search import Best, Grid, search
from retinatriage.training.recipes.vote_grids import (
    EXTRA_TREES,
    FOREST,
    LIGHTGBM,
    VOTERS,
    XGBOOST,
    LearnerGrid,
    table_2,
    with_leaves_of,
)
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Row
from retinatriage.training.report.sections import comparison_rows, value_in_words
from retinatriage.training.report.shap_plots import tree_explanations
from retinatriage.training.run_config import RunConfig
from retinatriage.training.splits import Split, holdout_split
from retinatriage.validation.metrics import auc

TEST_SHARE, SMALLER_TEST_SHARE = 0.3, 0.2
VOTE = "Soft vote"


class MeanOrMode(SimpleImputer):  # type: ignore[misc]
    """The mode for the columns that `answers` marks, and the mean for the rest."""

    def __init__(self, answers: list[bool]) -> None:
        super().__init__(keep_empty_features=True)
        self.answers = answers

    def fit(self, X: np.ndarray, y: object = None) -> "MeanOrMode":
        modes = SimpleImputer(strategy="most_frequent", keep_empty_features=True).fit(X).statistics_
        self.statistics_: np.ndarray = np.where(self.answers, modes, super().fit(X).statistics_)
        return self


def _imputing(cohort: Cohort) -> list[tuple[str, Learner]]:
    return [("impute", MeanOrMode([isinstance(CATALOGUE[name], Choice) for name in cohort.inputs]))]


def _preparing(cohort: Cohort) -> Pipeline:
    return Pipeline([*_imputing(cohort), ("scale", StandardScaler())])


def tuned(cohort: Cohort, names: Iterable[str], config: RunConfig, packed: bool = False) -> dict[str, Best]:
    """Table 2's leaves of one to four patients would give those patients away, so a `packed` forest's are larger."""
    entries, folds = table_2(config.seed), tuning_folds(_preparing(cohort), cohort, config.depth(5, 3), config)
    grids = {name: config.depth(entries[name].grid, entries[name].quick) for name in names}
    if packed:
        grids |= {name: with_leaves_of(SMALLEST_LEAF, grids[name]) for name in (FOREST, EXTRA_TREES)}
    return {name: search(f"Tuning {name}", entries[name].learner, grid, folds, config) for name, grid in grids.items()}


def _vote(best: Mapping[str, Best], config: RunConfig) -> EntropyVote:
    return EntropyVote([(name, best[name].learner) for name in VOTERS], cv=config.depth(5, 3), random_state=config.seed)


def fit(cohort: Cohort, labels: Mapping[str, str], config: RunConfig) -> Pack:
    def design(stage: Cohort) -> Pipeline:
        return Pipeline([*_imputing(stage), ("learn", _vote(tuned(stage, VOTERS, config, packed=True), config))])

    return fit_pipeline_pack(cohort, labels, design, config)


def features(study: Study) -> Part:
    """The paper keeps every input, so the curves inform and select nothing."""
    cohort, config = study.training, study.config
    folds = tuning_folds(_preparing(cohort), cohort, config.depth(5, 3), config)
    entries, small = table_2(config.seed), {"n_estimators": 50, "max_depth": 3, "learning_rate": 0.1}
    models = {name: entries[name].learner.set_params(**small) for name in (XGBOOST, LIGHTGBM)}
    models["Logistic"] = LogisticRegression()
    counts = np.unique(np.geomspace(1, len(cohort.inputs), config.depth(100, 7)).round().astype(int))
    drawn = [plots.correlation_map(pd.DataFrame(cohort.rows, columns=cohort.labels(cohort.inputs)))]
    for ranker in (FOREST, LIGHTGBM):
        orders = [np.argsort(-clone(entries[ranker].learner).fit(f.rows, f.y).feature_importances_) for f in folds]
        curves = {name: _auc_by_count(model, folds, orders, counts, config) for name, model in models.items()}
        caption = f"AUC of the inputs that {ranker} ranks highest inside each fold, with 95% intervals over folds."
        drawn.append(plots.curves(caption, "Inputs", "AUC", counts, curves))
    said = "The table is of all patients, in standard units. The plots are of the training patients alone."
    tables = {"Descriptive analysis": _table_1(study.cohort)}
    return Part("The inputs, their correlations and their number", [said], tables, drawn)


def _with_coding(cohort: Cohort, name: str) -> str:
    """Return an input's label, and for answers the numbers that stand for them."""
    spec = cohort.spec(name)
    if not isinstance(spec, Choice):
        return cohort.label(name)
    coding = ", ".join(f"“{option}” as {place}" for place, option in enumerate(spec.options))
    return f"{cohort.label(name)} ({coding})"


def _table_1(cohort: Cohort) -> list[Row]:
    described = pd.DataFrame(cohort.rows).describe()
    return [
        {
            "Input": _with_coding(cohort, name),
            "Values": int(column["count"]),
            **{key: float(column[key]) for key in described.index[1:]},
        }
        for name, (_, column) in zip(cohort.inputs, described.items(), strict=True)
    ]


def _auc_by_count(
    model: Learner, folds: list[Fold], orders: list[np.ndarray], counts: np.ndarray, config: RunConfig
) -> np.ndarray:
    """By count, then fold."""
    narrowed = [
        replace(fold, rows=fold.rows[:, order[:count]], test_rows=fold.test_rows[:, order[:count]])
        for count in counts
        for fold, order in zip(folds, orders, strict=True)
    ]
    risks = trials("Counting inputs", {"": model}, narrowed, config)[""].risks
    parts = np.split(risks, np.cumsum([len(fold.test_y) for fold in narrowed])[:-1])
    return np.reshape([auc(f.test_y, part) for f, part in zip(narrowed, parts, strict=True)], (len(counts), -1))


def _smaller_test(study: Study) -> Split:
    """It lies inside the larger test set, so the search on the other 70% has seen neither."""
    train, test = study.cv.splits[0]
    back, kept = holdout_split(study.cohort.take(test), SMALLER_TEST_SHARE / TEST_SHARE, study.config.seed)
    return np.sort(np.r_[train, test[back]]), test[kept]


def _weights(vote: EntropyVote, pack: Pack) -> list[Row]:
    """Tabulate the weights of the vote on the training patients, beside those of the final pack."""
    (outcome,) = pack.outcomes.values()
    packed = without_encoding(outcome.member)
    assert isinstance(packed, Average)
    columns = zip(VOTERS, mean_entropy(vote.out_of_fold_), vote.weights_, packed.weights, strict=True)
    return [
        {"Voter": name, "Mean entropy, nats": float(entropy), "Weight": float(weight), "In the pack": float(final)}
        for name, entropy, weight, final in columns
    ]


def _settings(name: str, entry: LearnerGrid, winner: Best, config: RunConfig) -> Row:
    """Show what was searched, and the value that was used of each setting in the paper's grid."""
    used, searched = winner.learner.get_params(), _by_setting(config.depth(entry.grid, entry.quick))
    grid = "; ".join(f"{setting}: {', '.join(map(str, values))}" for setting, values in searched.items())
    chosen = [f"{setting}={used[setting]}" for setting in _by_setting(entry.grid) if setting in used]
    return {"Model": name, "Grid": grid or "The paper's winner alone", "Settings": ", ".join(chosen) or "The defaults"}


def _by_setting(grid: Grid) -> dict[str, list[object]]:
    values: dict[str, list[object]] = {}
    for part in ParameterGrid(grid).param_grid:
        for setting, tried in part.items():
            values[setting] = list(dict.fromkeys((*values.get(setting, ()), *tried)))
    return values


def learners(study: Study) -> Part:
    cohort, config = study.cohort, study.config
    best = tuned(study.training, table_2(config.seed), config)
    models = {name: winner.learner for name, winner in best.items()}
    tables: dict[str, list[Row]] = {}
    drawn = []
    for share, split in ((TEST_SHARE, study.cv.splits[0]), (SMALLER_TEST_SHARE, _smaller_test(study))):
        (fold,), tested = prepare_folds(_preparing(cohort), cohort, [split]), cohort.take(split[1])
        vote = _vote(best, config).fit(fold.rows, fold.y, cohort.take(split[0]).groups)
        results = trials(f"Testing on {share:.0%}", models, [fold], config)
        risks = {VOTE: predict_risks(vote, fold.test_rows)} | {name: trial.risks for name, trial in results.items()}
        tables.setdefault("Entropy weights", _weights(vote, study.pack))
        tables[f"On the {share:.0%} test set"] = comparison_rows(tested, risks)
        drawn.append(plots.roc_and_precision(f"The {share:.0%} test set.", tested.y, risks))
    entries = table_2(config.seed)
    tables["Settings chosen on the training patients"] = [
        _settings(name, entries[name], winner, config) for name, winner in best.items()
    ]
    searched = config.depth("Table 2's whole grids", "a few settings around Table 2's winners")
    said = f"The search covered {searched}. These models are uncalibrated, and judged at the paper's threshold of 0.5."
    said += (
        f" The pack's vote differs: it is calibrated, and its forests' leaves hold at least {SMALLEST_LEAF} patients."
    )
    return Part("The eleven learners and their vote", [said], tables, drawn)


def explanations(study: Study) -> Part:
    cohort, config = study.cohort, study.config
    booster = tuned(study.training, [XGBOOST], config)[XGBOOST].learner
    (fold,) = prepare_folds(Pipeline(_imputing(cohort)), cohort, study.cv.splits)
    labels, reference = cohort.labels(cohort.inputs), study.pack.reference
    highest = reference[[next(iter(study.pack.risks(reference).values())).argmax()]]
    example = Features.of(study.cv.cohort).encoding.features(highest)[0]
    told = list(map(partial(value_in_words, cohort), cohort.inputs, example))
    weights, drawn = tree_explanations(booster, fold, labels, example, told)
    order = np.argsort(-weights, kind="stable")
    counts = np.arange(1, len(labels) + 1)
    cumulative = _auc_by_count(booster, [fold], [order], counts, config)
    caption = "Importance among the training patients, and the test AUC as inputs are added in that order."
    drawn.append(plots.importance_and_auc(caption, {labels[i]: float(weights[i]) for i in order}, cumulative[:, 0]))
    said = "As in the paper, these explain XGBoost alone, in log-odds. The app's waterfall explains the whole pack."
    return Part("SHAP values", [said], plots=drawn)


RECIPE = Recipe(
    title="Entropy-weighted vote",
    method=(
        "Random forest, XGBoost, CatBoost and extra trees, each tuned by a grid search, vote with weights inverse to "
        "the entropy of their out-of-fold risks. The calibration is fitted on the same out-of-fold risks."
    ),
    fit=fit,
    splits=lambda cohort, config: [holdout_split(cohort, TEST_SHARE, config.seed)],
    report_cost=6,
    parts=(features, learners, explanations),
    credits=(
        "The method is from Dou and Liu, “Interpretable machine learning algorithms for diagnostic prediction of "
        "diabetic retinopathy”.",
    ),
)
