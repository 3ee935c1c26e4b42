"""Liu et al., "Construction of Predictive Model for Type 2 Diabetic Retinopathy Based on Extreme Learning Machine".

Machines of 10 to 200 sigmoid neurons are each drawn 30 times, and the best size is kept. Ten-fold cross-validation then
sets the machine beside nearest neighbours, a network, support vectors and a forest, with their training times.

Departures from the paper: blanks take the median, and the size is chosen by AUC. Each repeat is tested on the next of
ten folds, not on all, since the sweep is repeated in every outer fold. With categories or informative blanks there is
at most a neuron for ten rows. A logistic line on the leave-one-out scores gives the probability that a pack needs.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from retinatriage.models.pack import Pack
from retinatriage.training.cohort import Cohort
from retinatriage.training.encoding import Features, input_of
from retinatriage.training.learners.elm import ExtremeLearningMachine
from retinatriage.training.recipes.folds import Fold, predict_risks, prepare_folds, trials, tuning_folds
from retinatriage.training.recipes.pipelines import fit_pipeline_pack
from retinatriage.training.recipes.recipe import Recipe, Study
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Row
from retinatriage.training.report.sections import PACK
from retinatriage.training.run_config import RunConfig
from retinatriage.training.splits import cross_splits
from retinatriage.validation.metrics import auc

NEURONS = np.arange(10, 201, 10)
FOLDS = 10
ROWS_A_NEURON = 10
"""With indicators, a larger machine fits the few rows of a rare combination exactly, and is wild for the next one."""
PAPERS_MACHINE = "Machine of 70 neurons"


def _preparing() -> Pipeline:
    """The paper deletes incomplete patients. Most real tables would lose too many, so blanks take the median."""
    impute = SimpleImputer(strategy="median", keep_empty_features=True)
    return Pipeline([("impute", impute), ("scale", MinMaxScaler((-1, 1)))])


def _accuracy_and_auc(neurons: int, seed: int, fold: Fold) -> list[float]:
    scores = predict_risks(ExtremeLearningMachine(neurons, random_state=seed).fit(fold.rows, fold.y), fold.test_rows)
    return [float(((scores >= 0.5) == fold.test_y).mean()), auc(fold.test_y, scores)]


def sweep(cohort: Cohort, config: RunConfig) -> np.ndarray:
    """Accuracy and AUC, by size and repeat. Each repeat draws a new hidden layer, and is tested on the next fold."""
    folds = tuning_folds(_preparing(), cohort, config.depth(FOLDS, 3), config)
    repeats = range(config.depth(30, 3))
    jobs = [(int(size), config.seed + n, folds[n % len(folds)]) for size in NEURONS for n in repeats]
    scores = np.reshape(config.cached_map("Sweeping neurons", _accuracy_and_auc, jobs), (len(NEURONS), len(repeats), 2))
    return np.moveaxis(scores, -1, 0)


def _best_size(aucs: np.ndarray, cohort: Cohort) -> int:
    """The paper goes by accuracy, which cannot tell sizes apart where cases are rare."""
    has_indicators = any(name != input_of(name) for name in cohort.inputs)
    most = max(len(cohort.rows) // ROWS_A_NEURON, NEURONS[0]) if has_indicators else NEURONS[-1]
    return int(NEURONS[aucs[most >= NEURONS].mean(axis=1).argmax()])


def fit(cohort: Cohort, labels: Mapping[str, str], config: RunConfig) -> Pack:
    def design(stage: Cohort) -> Pipeline:
        machine = ExtremeLearningMachine(_best_size(sweep(stage, config)[1], stage), random_state=config.seed)
        return Pipeline([*_preparing().steps, ("learn", machine)])

    return fit_pipeline_pack(cohort, labels, design, config)


def neurons(study: Study) -> Part:
    cohort = Features.of(study.cv.cohort).encode(study.cv.cohort)
    accuracy, aucs = sweep(cohort, study.config)
    said = (
        f"The pack has {_best_size(aucs, cohort)} neurons, the size with the best AUC over {aucs.shape[1]} repeats on "
        "all patients. Each outer fold made its own choice, so this sweep has no part in the figures."
    )
    lines = {"Accuracy": accuracy, "AUC": aucs}
    drawn = plots.curves("Means over the repeats, with 95% intervals.", "Neurons", "", NEURONS, lines)
    return Part("The number of neurons", [said], plots=[drawn])


def _by_fold(study: Study, risks: np.ndarray) -> list[Row]:
    """Tabulate each fold's figures at the threshold of 0.5, and then their means and standard deviations."""
    tests = [test for _, test in study.cv.splits]
    figures = []
    for test, own in zip(tests, np.split(risks, np.cumsum([len(test) for test in tests])[:-1]), strict=True):
        y, flagged = study.cohort.y[test] == 1, pd.Series(own >= 0.5)
        figures.append(
            {
                "Accuracy": (flagged == y).mean(),
                "Sens.": flagged[y].mean(),
                "Spec.": (~flagged)[~y].mean(),
                "PPV": pd.Series(y)[flagged].mean(),
                "AUC": auc(y.astype(int), own) if 0 < y.sum() < len(y) else np.nan,
            }
        )
    table = pd.DataFrame(figures, range(1, len(tests) + 1))
    table = pd.concat([table, table.agg(["mean", "std"]).set_axis(["Mean", "SD"])])
    return [
        {"Fold": str(fold), **{str(name): None if np.isnan(value) else float(value) for name, value in row.items()}}
        for fold, row in table.iterrows()
    ]


def rivals(study: Study) -> Part:
    cohort, seed = study.cohort, study.config.seed
    models = {
        PAPERS_MACHINE: ExtremeLearningMachine(70, random_state=seed),
        "Nearest neighbours": KNeighborsClassifier(5),
        "Linear network": MLPClassifier((20,), "identity", solver="lbfgs", max_iter=100, random_state=seed),
        "Support vectors": SVC(C=2.0, gamma=0.3),
        "Random forest": RandomForestClassifier(300, random_state=seed),
    }
    results = trials("Comparing", models, prepare_folds(_preparing(), cohort, study.cv.splits), study.config)
    out_of_fold = {name: trial.risks for name, trial in results.items()}
    y = cohort.y[study.cv.test_rows]
    return Part(
        "Beside four other learners",
        ["All but the pack have the paper's settings, and all are judged at its threshold of 0.5."],
        {
            "The learners on the same folds": study.beside_the_pack(out_of_fold),
            "The pack, fold by fold": _by_fold(study, study.risks),
            "The machine of 70 neurons, fold by fold": _by_fold(study, out_of_fold[PAPERS_MACHINE]),
        },
        [
            plots.roc_and_precision("On the same folds.", y, {PACK: study.risks, **out_of_fold}),
            plots.bars(
                "Processor time to train on all folds.", "Seconds", {name: t.seconds for name, t in results.items()}
            ),
        ],
    )


RECIPE = Recipe(
    title="Extreme learning machine",
    method=(
        "A random layer of sigmoid neurons, whose output weights are solved by least squares. The number of neurons "
        "and the calibration are chosen on inner folds."
    ),
    fit=fit,
    splits=lambda cohort, config: cross_splits(cohort, FOLDS, config.seed),
    report_cost=1,
    parts=(neurons, rivals),
    credits=(
        "The method is from Liu et al., “Construction of Predictive Model for Type 2 Diabetic Retinopathy Based on "
        "Extreme Learning Machine”.",
    ),
)
