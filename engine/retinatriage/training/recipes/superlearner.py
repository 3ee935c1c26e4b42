"""Wright et al., on telling stages of diabetic eye disease apart by visual function.

Blanks are imputed by chained equations. Eight learners give out-of-fold risks, in folds by person, and convex weights
join them. Outer folds judge the whole, beside a logistic regression. SHAP values rank the inputs and cluster patients.

Departures from the paper: it gives no settings, so they are fixed and the splines are linear. The chained equations
impute expected values, not random draws. The SHAP values are the pack's own, so an unknown adds nothing.
"""

from collections.abc import Mapping
from functools import partial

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
from retinatriage.training.cohort import Cohort
from retinatriage.training.encoding import Features
from retinatriage.training.learners.bart import BART
from retinatriage.training.learners.super_learner import SuperLearner
from retinatriage.training.recipes.folds import Learner, prepare_folds, trials
from retinatriage.training.recipes.pipelines import fit_pipeline, fit_pipeline_pack
from retinatriage.training.recipes.recipe import Recipe, Study
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Plot, Row
from retinatriage.training.report.sections import PACK, accuracy_row, value_in_words
from retinatriage.training.report.shap_plots import decision_plot
from retinatriage.training.run_config import RunConfig
from retinatriage.training.splits import cross_splits, subsample
from retinatriage.validation.summary import summarise
from retinatriage.words import counted

CHAINED_ROUNDS = 20
MOST_CLUSTERS = 6
BASELINE = "Logistic baseline"
CHECKED_ROWS = 2000


def _imputing(seed: int) -> list[tuple[str, Learner]]:
    chained = IterativeImputer(max_iter=CHAINED_ROUNDS, skip_complete=True, keep_empty_features=True, random_state=seed)
    return [("impute", chained)]


def _logistic(**settings: object) -> Learner:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, **settings))


def library(config: RunConfig) -> dict[str, Learner]:
    """The paper states no settings, so these are fixed, and the weights do the tuning."""
    seed = config.seed
    splines = SplineTransformer(n_knots=4, degree=1, extrapolation="linear")
    network = MLPClassifier((8,), "logistic", solver="lbfgs", alpha=1.0, max_iter=100, random_state=seed)
    return {
        "Intercept": DummyClassifier(),
        "Ridge": _logistic(C=0.05),
        "Lasso": _logistic(C=0.1, l1_ratio=1, solver="liblinear", random_state=seed),
        "Splines": make_pipeline(splines, LogisticRegression(max_iter=1000)),
        "One-layer network": make_pipeline(StandardScaler(), network),
        "XGBoost": XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.05, n_jobs=1, random_state=seed),
        "Random forest": RandomForestClassifier(config.depth(200, 50), min_samples_leaf=5, random_state=seed),
        "BART": BART(
            n_burn=config.depth(150, 60), n_draws=config.depth(25, 8), thin=config.depth(10, 5), random_state=seed
        ),
    }


def _design(config: RunConfig) -> Pipeline:
    ensemble = SuperLearner(list(library(config).items()), cv=config.depth(10, 3), random_state=config.seed)
    return Pipeline([*_imputing(config.seed), ("learn", ensemble)])


def fit(cohort: Cohort, labels: Mapping[str, str], config: RunConfig) -> Pack:
    return fit_pipeline_pack(cohort, labels, lambda _: _design(config), config)


def learners(study: Study) -> Part:
    cohort, config = study.cohort, study.config
    members = library(config)
    folds = prepare_folds(Pipeline(_imputing(config.seed)), cohort, study.cv.splits)
    results = trials("Comparing", {BASELINE: _logistic(C=1e4), **members}, folds, config)
    weights = fit_pipeline(_design(config), Features.of(study.cv.cohort).encode(study.cv.cohort))[-1].weights_
    prevalence, y = cohort.y.mean(), cohort.y[study.cv.test_rows]
    judged = {PACK: study.risks, BASELINE: results[BASELINE].risks}
    said = (
        "The ensemble is judged only on outer folds, which had no part in its imputation, its learners or its weights. "
        f"Always naming the commoner class would be right for {max(prevalence, 1 - prevalence):.1%}."
    )
    return Part(
        "The ensemble, its learners and a logistic baseline",
        [said],
        {
            "The learners on the same folds": study.beside_the_pack({name: t.risks for name, t in results.items()}),
            "Accuracy at a threshold of 0.5": [
                {"Model": name, **accuracy_row(y, risks, cohort.take(study.cv.test_rows).persons)}
                for name, risks in judged.items()
            ],
            "Misclassification at that threshold": [
                {
                    "Model": name,
                    "Truth": truth,
                    "Called a non-case": int((risks[y == label] < 0.5).sum()),
                    "Called a case": int((risks[y == label] >= 0.5).sum()),
                }
                for name, risks in judged.items()
                for label, truth in enumerate(("Non-case", "Case"))
            ],
            "Weights in the pack": [{"Learner": n, "Weight": float(w)} for n, w in zip(members, weights, strict=True)],
        },
    )


def blanks_alone(study: Study) -> Part:
    heading, cohort = "The pattern of blanks alone", study.cv.cohort
    if not np.isnan(cohort.rows).any():
        return Part(heading, ["The table has no blanks, so they can give nothing away."])
    folds = prepare_folds(Pipeline([("blanks", MissingIndicator(features="all"))]), cohort, study.cv.splits)
    risks = trials("Reading blanks", {"": LogisticRegression()}, folds, study.config)[""].risks
    tested = cohort.take(study.cv.test_rows)
    auc = summarise(tested.y, risks, persons=tested.groups).auc
    said = f"A logistic regression that sees only which inputs are blank reaches an AUC of {auc:.3f}. " + (
        "Who gets a test therefore depends on the outcome here. A model can learn that from imputed values, and it "
        "will not hold in a clinic that tests differently."
        if auc.low > 0.5
        else "That is no better than chance."
    )
    return Part(heading, [said], {"Blanks alone": [{"Model": "Logistic regression on blanks", "AUC": auc}]})


def imputation_check(study: Study) -> Part:
    """Draw several imputations, as the paper does, only to see whether the chained equations have settled."""
    heading, config = "The imputation", study.config
    cohort = subsample(study.cohort, CHECKED_ROWS, config.seed)
    blank = np.isnan(cohort.rows)
    if not (places := np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0)).tolist()):
        return Part(heading, ["The table has no blanks to impute."])
    jobs = [(cohort.rows, config.seed + chain) for chain in range(config.depth(6, 3))]
    halfway, last = np.swapaxes(list(config.map("Imputing again", _imputed_means, jobs)), 0, 1)
    labels = cohort.labels(cohort.inputs)
    rows: list[Row] = [
        {
            "Input": labels[place],
            "Blank": f"{blank[:, place].mean():.0%}",
            "Observed mean": float(np.nanmean(cohort.rows[:, place])),
            "Observed SD": float(np.nanstd(cohort.rows[:, place])),
            "Imputed mean, halfway": float(halfway[:, place].mean()),
            "Imputed mean, at the end": float(last[:, place].mean()),
            "SD between imputations": float(last[:, place].std(ddof=1)),
        }
        for place in places
    ]
    said = (
        f"{len(jobs)} imputations of {counted(len(cohort.rows), 'row')}, each of {CHAINED_ROUNDS} rounds of random "
        "draws. The chains have settled where the mean moves between halfway and the end by no more than about twice "
        "the SD between imputations."
    )
    return Part(heading, [said], {"Imputation check": rows})


def _imputed_means(rows: np.ndarray, seed: int) -> list[np.ndarray]:
    """Return each column's mean imputed value, after half of the rounds and after all."""
    blank, means = np.isnan(rows), []
    for rounds in (CHAINED_ROUNDS // 2, CHAINED_ROUNDS):
        # With the same seed, the longer chain repeats the shorter one and goes on.
        imputer = IterativeImputer(
            max_iter=rounds, sample_posterior=True, skip_complete=True, keep_empty_features=True, random_state=seed
        )
        means.append((imputer.fit_transform(rows) * blank).sum(axis=0) / blank.sum(axis=0).clip(1))
    return means


def explanations(study: Study) -> Part:
    """The app's own Shapley values, each from the pack that never saw the patient."""
    cohort, cv = study.cv.cohort, study.cv
    each, rng = study.config.depth(200, 50) // len(cv.splits), np.random.default_rng(study.config.seed)
    sample = [(pack, rng.permutation(test)[:each]) for pack, (_, test) in zip(cv.packs, cv.splits, strict=True)]
    jobs = [(pack, cohort.rows[rows]) for pack, rows in sample]
    values = np.vstack(list(study.config.map("Explaining", _shapley, jobs)))
    y, labels = cohort.y[np.concatenate([rows for _, rows in sample])], cohort.labels(cohort.inputs)
    spreads = dict(sorted(zip(labels, values.std(axis=0).tolist(), strict=True), key=lambda item: -item[1]))

    clusters = _clusters(values, study.config.seed)
    means = pd.DataFrame(values, columns=labels).groupby(clusters).mean()[list(spreads)]
    means.index = [f"Cluster {number + 1}" for number in means.index]
    by_cluster: list[Row] = [
        {
            "Cluster": name,
            "Rows": int((clusters == number).sum()),
            "Cases": int(y[clusters == number].sum()),
            "Strongest inputs": ", ".join(f"{k} {row[k]:+z.2f}" for k in row.abs().nlargest(3).index),
        }
        for number, (name, row) in enumerate(means.iterrows())
    ]
    baseline, totals = float(cohort.y.mean()), values.sum(axis=1)
    explained = np.vstack([rows for _, rows in jobs])

    def of_one(caption: str, row: int) -> Plot:
        told = map(partial(value_in_words, cohort), cohort.inputs, explained[row])
        return decision_plot(caption, baseline, values[row], list(map("{}: {}".format, labels, told)))

    return Part(
        "SHAP values",
        [f"Of the calibrated risk, for {len(values)} unseen rows drawn at random. An unknown adds nothing."],
        {"Clusters by SHAP values": by_cluster},
        [
            decision_plot("Each row's path from the share of cases to its own risk.", baseline, values, labels),
            of_one("The row with the highest risk, with its values.", int(totals.argmax())),
            of_one("The row with the lowest risk, with its values.", int(totals.argmin())),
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
    return np.asarray(
        max(tried, key=lambda labels: silhouette_score(values, labels), default=np.zeros(len(values), int))
    )


RECIPE = Recipe(
    title="Super Learner",
    method=(
        "An intercept, ridge, lasso, splines, a one-layer network, XGBoost, a random forest and BART, joined by the "
        "convex weights that do best on out-of-fold risks. The calibration is fitted on the same out-of-fold risks."
    ),
    fit=fit,
    splits=lambda cohort, config: cross_splits(cohort, config.depth(10, 5), config.seed),
    report_cost=1,
    parts=(learners, blanks_alone, imputation_check, explanations),
    credits=("The method is from Wright et al.'s study of visual function in diabetic eye disease.",),
)
