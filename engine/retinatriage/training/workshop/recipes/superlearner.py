"""Wright et al., on telling stages of diabetic eye disease apart by visual function.

Blanks are imputed by chained equations. Eight learners give out-of-fold risks, in folds by person, and convex weights
join them. Outer folds judge the whole, beside a logistic regression. SHAP values rank the inputs and cluster patients.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, MissingIndicator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import silhouette_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from xgboost import XGBClassifier

from retinatriage.models.pack import Pack
from retinatriage.training.default import Cohort
from retinatriage.training.learners.bart import BART
from retinatriage.training.learners.super_learner import SuperLearner
from retinatriage.training.workshop import packing, plots
from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.folds import cross_splits, found_in, prepared
from retinatriage.training.workshop.harness import Recipe, Study, labels_of, trials
from retinatriage.training.workshop.page import Part, Row
from retinatriage.training.workshop.search import Learner
from retinatriage.training.workshop.shap_plots import decision_plot
from retinatriage.validation.summary import summarise

CHAINED_ROUNDS = 20
MOST_CLUSTERS = 6


def _imputing(seed: int) -> list[tuple[str, Learner]]:
    chained = IterativeImputer(max_iter=CHAINED_ROUNDS, skip_complete=True, keep_empty_features=True, random_state=seed)
    return [("impute", chained)]


def _logistic(**settings: object) -> Learner:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, **settings))


def library(bench: Bench) -> dict[str, Learner]:
    """The paper states no settings, so these are fixed, and the weights do the tuning."""
    seed = bench.seed
    splines = SplineTransformer(n_knots=4, degree=1, extrapolation="linear")
    network = MLPClassifier((8,), "logistic", solver="lbfgs", alpha=1.0, max_iter=100, random_state=seed)
    return {
        "Intercept": DummyClassifier(),
        "Ridge": _logistic(C=0.05),
        "Lasso": _logistic(C=0.1, l1_ratio=1, solver="liblinear", random_state=seed),
        "Splines": make_pipeline(splines, LogisticRegression(max_iter=1000)),
        "One-layer network": make_pipeline(StandardScaler(), network),
        "XGBoost": XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.05, n_jobs=1, random_state=seed),
        "Random forest": RandomForestClassifier(bench.depth(200, 50), min_samples_leaf=5, random_state=seed),
        "BART": BART(
            n_burn=bench.depth(150, 60), n_draws=bench.depth(25, 8), thin=bench.depth(10, 5), random_state=seed
        ),
    }


def _design(bench: Bench) -> Pipeline:
    ensemble = SuperLearner(list(library(bench).items()), cv=bench.depth(10, 3), random_state=bench.seed)
    return Pipeline([*_imputing(bench.seed), ("learn", ensemble)])


def fit(cohort: Cohort, labels: Mapping[str, str], bench: Bench) -> Pack:
    return packing.fit_pack(cohort, labels, lambda _: _design(bench), bench)


def learners(study: Study) -> Part:
    cohort, bench = study.cohort, study.bench
    members = library(bench)
    folds = prepared(Pipeline(_imputing(bench.seed)), cohort, study.judged.splits)
    results = trials("Comparing", {"Logistic baseline": _logistic(C=1e4), **members}, folds, bench)
    weights = packing.fitted(_design(bench), cohort)[-1].weights_
    prevalence = found_in(cohort).mean()
    said = (
        "The ensemble is judged only on outer folds, which had no part in its imputation, its learners or its weights. "
        f"Always naming the commoner class would be right for {max(prevalence, 1 - prevalence):.1%}."
    )
    return Part(
        "The ensemble, its learners and a logistic baseline",
        [said],
        {
            "The learners on the same folds": study.beside_the_pack({name: t.risks for name, t in results.items()}),
            "Weights in the pack": [{"Learner": n, "Weight": float(w)} for n, w in zip(members, weights, strict=True)],
        },
    )


def blanks_alone(study: Study) -> Part:
    heading, cohort = "The pattern of blanks alone", study.cohort
    if not np.isnan(cohort.rows).any():
        return Part(heading, ["The table has no blanks, so they can give nothing away."])
    folds = prepared(Pipeline([("blanks", MissingIndicator(features="all"))]), cohort, study.judged.splits)
    risks = trials("Reading blanks", {"": LogisticRegression()}, folds, study.bench)[""].risks
    tested = cohort.take(study.judged.tested)
    auc = summarise(found_in(tested), risks, persons=tested.groups).auc
    said = f"A logistic regression that sees only which inputs are blank reaches an AUC of {auc:.3f}. " + (
        "Who gets a test therefore depends on the outcome here. A model can learn that from imputed values, and it "
        "will not hold in a clinic that tests differently."
        if auc.low > 0.5
        else "That is no better than chance."
    )
    return Part(heading, [said], {"Blanks alone": [{"Model": "Logistic regression on blanks", "AUC": auc}]})


def explanations(study: Study) -> Part:
    """The app's own Shapley values, each from the pack that never saw the patient."""
    cohort, judged = study.cohort, study.judged
    each, rng = study.bench.depth(200, 50) // len(judged.splits), np.random.default_rng(study.bench.seed)
    sample = [(pack, rng.permutation(test)[:each]) for pack, (_, test) in zip(judged.packs, judged.splits, strict=True)]
    jobs = [(pack, cohort.rows[rows]) for pack, rows in sample]
    values = np.vstack(list(study.bench.each("Explaining", _shapley, jobs)))
    found, labels = found_in(cohort)[np.concatenate([rows for _, rows in sample])], labels_of(cohort.inputs)
    spreads = dict(sorted(zip(labels, values.std(axis=0).tolist(), strict=True), key=lambda item: -item[1]))

    clusters = _clusters(values, study.bench.seed)
    means = pd.DataFrame(values, columns=labels).groupby(clusters).mean()[list(spreads)]
    means.index = [f"Cluster {number + 1}" for number in means.index]
    by_cluster: list[Row] = [
        {
            "Cluster": name,
            "Rows": int((clusters == number).sum()),
            "Cases": int(found[clusters == number].sum()),
            "Strongest inputs": ", ".join(f"{k} {row[k]:+z.2f}" for k in row.abs().nlargest(3).index),
        }
        for number, (name, row) in enumerate(means.iterrows())
    ]
    baseline, highest = float(found_in(cohort).mean()), values[values.sum(axis=1).argmax()]
    return Part(
        "SHAP values",
        [f"Of the calibrated risk, for {len(values)} unseen rows drawn at random. A blank contributes nothing."],
        {"Clusters by SHAP values": by_cluster},
        [
            decision_plot("Each row's path from the share of cases to its own risk.", baseline, values, labels),
            decision_plot("The row with the highest risk.", baseline, highest, labels),
            plots.bars("Importance, as the spread of each input's SHAP values.", "Standard deviation", spreads),
            plots.heat_map("Each cluster's mean SHAP values.", means, max(means.abs().max(axis=None), 1e-6), 10.6),
        ],
    )


def _shapley(pack: Pack, rows: np.ndarray) -> np.ndarray:
    estimates = (next(iter(pack.explain(row).values())) for row in rows)
    return np.array([[estimate.contributions.get(name, 0.0) for name in pack.inputs] for estimate in estimates])


def _clusters(values: np.ndarray, seed: int) -> np.ndarray:
    """k-means, with the k whose silhouette is best."""
    counts = range(2, min(MOST_CLUSTERS + 1, len(np.unique(values.round(6), axis=0))))
    tried = (KMeans(count, n_init=5, random_state=seed).fit_predict(values) for count in counts)
    return np.asarray(max(tried, key=lambda found: silhouette_score(values, found), default=np.zeros(len(values), int)))


RECIPE = Recipe(
    title="Super Learner",
    method=(
        "An intercept, ridge, lasso, splines, a one-layer network, XGBoost, a random forest and BART, joined by the "
        "convex weights that do best on out-of-fold risks. The calibration is fitted on the same out-of-fold risks."
    ),
    fit=fit,
    splits=lambda cohort, bench: cross_splits(cohort, bench.depth(10, 5), bench.seed),
    parts=(learners, blanks_alone, explanations),
    credits=("The method is from Wright et al.'s study of visual function in diabetic eye disease.",),
)
