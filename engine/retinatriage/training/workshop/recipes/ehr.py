"""Ogunyemi et al., "Detecting diabetic retinopathy through machine learning on electronic health record data from an
urban, safety net healthcare system".

Inputs over 35% blank are dropped, and the rest imputed from nine neighbours. Univariate tests, best-subset criteria and
stepwise regression choose a subset. Five learners, each with undersampling and with SMOTE, are tuned by ten-fold
cross-validation on 67% of patients, then tested on the other 33% and on an external cohort. The paper's winner, the
tanh network with undersampling, is packed.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.models.pack import Pack
from retinatriage.models.tables import probability
from retinatriage.training.default import Cohort
from retinatriage.training.effects import PUBLISHED_LOG_ODDS
from retinatriage.training.workshop import packing, plots
from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.folds import found_in, held_out, prepared, tuning_folds
from retinatriage.training.workshop.harness import (
    PACK,
    Recipe,
    Study,
    compared,
    labels_of,
    pack_risks,
    trials,
    with_inputs,
)
from retinatriage.training.workshop.page import Part, Row
from retinatriage.training.workshop.search import Grid, Learner, search
from retinatriage.training.workshop.subsets import OddsRatio, Subsets, odds_ratios
from retinatriage.validation.metrics import auc, calibration_line

MOST_BLANK = 0.35
NEIGHBOURS = 9
MOST_DONORS = 5000
BATCH = 200
SIGNIFICANT = 0.01
NEGLIGIBLE_AUC = 0.002
TEST_SHARE = 0.33
NETWORK, UNDERSAMPLING, PUBLISHED = "Tanh network", "undersampling", "Published odds ratios"
SAMPLERS = {UNDERSAMPLING: RandomUnderSampler, "SMOTE": SMOTE}
LOG_ODDS = PUBLISHED_LOG_ODDS | {"diastolic_bp": log(0.99)}
"""The paper's fourteen, less ethnicity, and triglycerides, whose ratio it rounds to 1."""


class NearestDonors(KNNImputer):  # type: ignore[misc]
    """Draws on an even sample of a large table, so that the time grows with its rows and not with their square."""

    def fit(self, X: np.ndarray, y: object = None) -> "NearestDonors":
        super().fit(X[:: len(X) // MOST_DONORS + 1])
        return self


class Network(MLPClassifier):  # type: ignore[misc]
    """Fills its last batch with repeats. A last batch of a few rows would take the whole penalty, and wipe it out."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Network":
        rows = np.resize(np.random.default_rng(self.random_state).permutation(len(X)), len(X) + -len(X) % BATCH)
        super().fit(X[rows], y[rows])
        return self


def _preparing(sampling: str | None, seed: int) -> Pipeline:
    impute = NearestDonors(n_neighbors=NEIGHBOURS, keep_empty_features=True)
    sample = [("sample", SAMPLERS[sampling](random_state=seed))] if sampling else []
    return Pipeline([("scale", StandardScaler()), ("impute", impute), *sample])


@dataclass(frozen=True)
class Selection:
    offered: tuple[str, ...]
    filled: np.ndarray
    """The offered inputs, imputed, in their own units."""
    univariate: list[OddsRatio]
    criteria: dict[str, np.ndarray]
    candidates: dict[tuple[str, ...], float]
    """The stepwise subsets, smallest first, with a logistic regression's cross-validated AUC."""

    @property
    def chosen(self) -> tuple[str, ...]:
        best = max(self.candidates.values())
        return next(names for names, score in self.candidates.items() if score >= best - NEGLIGIBLE_AUC)


def select(cohort: Cohort, bench: Bench) -> Selection:
    """BMI is left out as in the paper, where it acted backwards. If nothing passes a filter, its best input does."""
    blank = np.where(np.equal(cohort.inputs, "bmi"), 1, np.isnan(cohort.rows).mean(axis=0))
    cohort = with_inputs(cohort, np.array(cohort.inputs)[blank <= max(MOST_BLANK, blank.min())].tolist())
    steps, found = _preparing(None, bench.seed), found_in(cohort)
    scaled = steps.fit_transform(cohort.rows)
    filled = steps["scale"].inverse_transform(scaled)

    univariate = [odds_ratios(column[:, None], found)[0] for column in filled.T]
    p = np.array([test.p for test in univariate])
    passed = np.flatnonzero(p <= max(SIGNIFICANT, p.min()))
    subsets = Subsets(scaled[:, passed], found)
    criteria = subsets.criteria()
    liked = 1 + np.array([criteria["BIC"].argmin(), criteria["Cp"].argmin(), criteria["Adjusted R²"].argmax()])

    folds, candidates = tuning_folds(steps, cohort, 5, bench), {}
    for size in range(liked.min(), liked.max() + 1):
        for order in (subsets.forward(), subsets.backward()):
            kept = np.sort(passed[order[:size]])
            models = (LogisticRegression().fit(fold.rows[:, kept], fold.found) for fold in folds)
            aucs = [
                auc(f.test_found, m.decision_function(f.test_rows[:, kept])) for m, f in zip(models, folds, strict=True)
            ]
            candidates[tuple(cohort.inputs[i] for i in kept)] = float(np.mean(aucs))
    return Selection(cohort.inputs, filled, univariate, criteria, candidates)


def _learners(bench: Bench) -> dict[str, tuple[Learner, Grid]]:
    """The paper gives no grids and no layer sizes, so these are the workshop's own."""
    seed = bench.seed
    forest = RandomForestClassifier(bench.depth(300, 60), min_samples_leaf=20, random_state=seed)
    network = Network(
        (16, 8), "tanh", solver="sgd", batch_size=BATCH, learning_rate_init=0.05, tol=1e-3, random_state=seed
    )
    boosting = HistGradientBoostingClassifier(max_depth=2, max_iter=50, early_stopping=False, random_state=seed)
    first_layer = [("forest", forest), ("boosting", boosting), ("network", network)]
    return {
        "Random forest": (forest, bench.depth({"min_samples_leaf": [5, 20, 50], "max_features": ["sqrt", None]}, {})),
        "Support vectors": (SVC(C=0.5), bench.depth({"C": [0.25, 0.5, 1.0]}, {})),
        "XGBoost": (
            XGBClassifier(
                n_estimators=100, max_depth=2, learning_rate=0.05, subsample=0.8, n_jobs=1, random_state=seed
            ),
            bench.depth({"n_estimators": [50, 100, 300], "max_depth": [1, 2, 3, 5]}, {}),
        ),
        "Stacked ensemble": (StackingClassifier(first_layer, boosting, cv=bench.depth(5, 3)), {}),
        NETWORK: (
            network,
            {"alpha": [3.0, 1.0, 0.1], "hidden_layer_sizes": bench.depth([(16, 8), (32, 16, 8)], [(16, 8)])},
        ),
    }


def _tuned(cohort: Cohort, sampling: str, names: list[str], bench: Bench) -> dict[str, Learner]:
    folds, learners = (
        tuning_folds(_preparing(sampling, bench.seed), cohort, bench.depth(10, 3), bench),
        _learners(bench),
    )
    return {name: search(f"Tuning {name}, {sampling}", *learners[name], folds, bench).learner for name in names}


def fit(cohort: Cohort, labels: Mapping[str, str], bench: Bench) -> Pack:
    def design(stage: Cohort) -> Pipeline:
        network = _tuned(stage, UNDERSAMPLING, [NETWORK], bench)[NETWORK]
        return Pipeline([*_preparing(UNDERSAMPLING, bench.seed).steps, ("learn", network)])

    return packing.fit_pack(with_inputs(cohort, select(cohort, bench).chosen), labels, design, bench)


def published_risks(training: Cohort, rows: np.ndarray) -> np.ndarray:
    """The paper's odds ratios, not refitted. It gives no intercept, so that and the blanks come from `training`."""
    effects, means = np.array([LOG_ODDS.get(name, 0) for name in training.inputs]), np.nanmean(training.rows, axis=0)
    known, scores = (np.nan_to_num(each - means) @ effects for each in (training.rows, rows))
    return probability(scores + calibration_line(found_in(training), known, slope_sd=1e-9)[1])


def _ratios(names: tuple[str, ...], tests: list[OddsRatio]) -> list[Row]:
    return [
        {"Input": CATALOGUE[name].label, "For": _step(name), "Odds ratio": test.ratio, "p": f"{test.p:.2g}"}
        for name, test in zip(names, tests, strict=True)
    ]


def _step(name: str) -> str:
    spec = CATALOGUE[name]
    if isinstance(spec, Quantity):
        return f"+1 {spec.units[0].symbol}"
    return spec.options[1] if isinstance(spec, Choice) and len(spec.options) == 2 else "the next answer"


def selection(study: Study) -> Part:
    training = study.training
    found = select(training, study.bench)
    chosen = [found.offered.index(name) for name in found.chosen]
    dropped = labels_of(name for name in training.inputs if name not in found.offered)
    drawn = [plots.criteria(found.criteria)]
    if len(found.offered) > 1:
        drawn.append(plots.components(StandardScaler().fit_transform(found.filled), labels_of(found.offered)))
    return Part(
        "Choosing the inputs",
        [
            f"From the training patients alone. Dropped as BMI or as over {MOST_BLANK:.0%} blank: "
            f"{', '.join(dropped) or 'none'}. Inputs with p under {SIGNIFICANT} go on to the best-subset criteria, "
            f"which bound the size. The smallest stepwise subset within {NEGLIGIBLE_AUC} of the best AUC is chosen. "
            "The pack makes its own choice, on all patients."
        ],
        {
            "Each input alone": _ratios(found.offered, found.univariate),
            "Stepwise subsets": [
                {"Size": len(names), "Inputs": ", ".join(labels_of(names)), "Inner AUC": score}
                for names, score in found.candidates.items()
            ],
            "The chosen inputs together": _ratios(
                found.chosen, odds_ratios(found.filled[:, chosen], found_in(training))
            ),
        },
        drawn,
    )


def classifiers(study: Study) -> Part:
    """The external cohort joins the test rows, so that each model is fitted once."""
    bench, training, (pack,) = study.bench, study.training, study.judged.packs
    tests = {"test set": study.cohort.take(study.judged.tested)} | (
        {"external cohort": study.external} if study.external else {}
    )
    rows = np.vstack([each.rows for each in (training, *tests.values())])
    outcome = np.concatenate([found_in(each) for each in (training, *tests.values())])
    joined = Cohort(training.inputs, rows, {"": outcome}, np.ones(len(rows), bool))
    split = np.arange(len(training.rows)), np.arange(len(training.rows), len(rows))

    risks = {PACK: next(iter(pack_risks(pack, joined.take(split[1])).values()))}
    if not LOG_ODDS.keys().isdisjoint(training.inputs):
        risks[PUBLISHED] = published_risks(training, rows[split[1]])
    everything = select(training, bench).offered
    for inputs, suffix in ({everything: ", all inputs"} | {pack.inputs: ""}).items():
        for sampling in SAMPLERS:
            models = _tuned(with_inputs(training, inputs), sampling, list(_learners(bench)), bench)
            folds = prepared(_preparing(sampling, bench.seed), with_inputs(joined, inputs), [split])
            results = trials(f"Testing, {sampling}", models, folds, bench)
            risks |= {f"{name}, {sampling}{suffix}": trial.risks for name, trial in results.items()}

    tables, start = {}, 0
    for name, tested in tests.items():
        part = slice(start, start := start + len(tested.rows))
        tables[f"On the {name}"] = compared(tested, {model: values[part] for model, values in risks.items()})
    said = (
        f"Each has the {len(pack.inputs)} chosen inputs, unless it says all {len(everything)}. Sampling touches "
        "training rows only, and shifts risks upwards, so at the threshold of 0.5 these models flag more patients than "
        "the calibrated pack. The published odds ratios are scored on those of their inputs that the table has. "
        "The pack here is the one fitted on the training patients alone."
    )
    return Part("Five learners, each with undersampling and with SMOTE", [said], tables)


RECIPE = Recipe(
    title="Tanh network on selected inputs",
    method=(
        "Univariate tests, best-subset criteria and stepwise regression choose the inputs. A network of tanh layers is "
        "tuned and fitted with the majority class undersampled, then calibrated on inner folds."
    ),
    fit=fit,
    splits=lambda cohort, bench: [held_out(cohort, TEST_SHARE, bench.seed)],
    parts=(selection, classifiers),
    credits=(
        "The method is from Ogunyemi et al., “Detecting diabetic retinopathy through machine learning on electronic "
        "health record data from an urban, safety net healthcare system”.",
    ),
)
