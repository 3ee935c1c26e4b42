"""How Ogunyemi et al. prepare and choose their inputs, and the part of the report that shows it."""

from dataclasses import dataclass

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.training.cohort import Cohort
from retinatriage.training.encoding import Features, input_of
from retinatriage.training.recipes.folds import tuning_folds
from retinatriage.training.recipes.recipe import Study
from retinatriage.training.recipes.subsets import OddsRatio, Subsets, odds_ratios
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Row
from retinatriage.training.run_config import RunConfig
from retinatriage.validation.metrics import auc

MOST_BLANK = 0.35
NEIGHBOURS = 9
MOST_DONORS = 5000
SIGNIFICANT = 0.01
NEGLIGIBLE_AUC = 0.002
UNDERSAMPLING = "undersampling"
SAMPLERS = {UNDERSAMPLING: RandomUnderSampler, "SMOTE": SMOTE}


class NearestDonors(KNNImputer):  # type: ignore[misc]
    """Draws on an even sample of a large table, so that the time grows with its rows and not with their square."""

    def fit(self, X: np.ndarray, y: object = None) -> "NearestDonors":
        super().fit(X[:: len(X) // MOST_DONORS + 1])
        return self


def preparing(sampling: str | None, seed: int) -> Pipeline:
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

    @property
    def inputs(self) -> tuple[str, ...]:
        """Those that a chosen feature is made from. One indicator brings its whole input with it."""
        return tuple(dict.fromkeys(map(input_of, self.chosen)))


def select(cohort: Cohort, config: RunConfig) -> Selection:
    """BMI is left out as in the paper, where it acted backwards. If nothing passes a filter, its best input does."""
    cohort = Features.of(cohort).encode(cohort)
    blank = np.where([input_of(name) == "bmi" for name in cohort.inputs], 1, np.isnan(cohort.rows).mean(axis=0))
    cohort = cohort.with_inputs(np.array(cohort.inputs)[blank <= max(MOST_BLANK, blank.min())].tolist())
    steps, y = preparing(None, config.seed), cohort.y
    scaled = steps.fit_transform(cohort.rows)
    filled = steps["scale"].inverse_transform(scaled)

    univariate = [odds_ratios(column[:, None], y)[0] for column in filled.T]
    p = np.array([test.p for test in univariate])
    passed = np.flatnonzero(p <= max(SIGNIFICANT, p.min()))
    subsets = Subsets(scaled[:, passed], y)
    criteria = subsets.criteria()
    liked = 1 + np.array([criteria["BIC"].argmin(), criteria["Cp"].argmin(), criteria["Adjusted R²"].argmax()])

    folds, candidates = tuning_folds(steps, cohort, 5, config), {}
    for size in range(liked.min(), liked.max() + 1):
        for order in (subsets.forward(), subsets.backward()):
            kept = np.sort(passed[order[:size]])
            models = (LogisticRegression().fit(fold.rows[:, kept], fold.y) for fold in folds)
            aucs = [
                auc(f.test_y, m.decision_function(f.test_rows[:, kept])) for m, f in zip(models, folds, strict=True)
            ]
            candidates[tuple(cohort.inputs[i] for i in kept)] = float(np.mean(aucs))
    return Selection(cohort.inputs, filled, univariate, criteria, candidates)


def selection(study: Study) -> Part:
    """Show the choice that the final pack made."""
    cohort = study.cv.cohort
    selected, (tested,) = select(cohort, study.config), study.cv.packs
    chosen = [selected.offered.index(name) for name in selected.chosen]
    dropped = cohort.labels(name for name in study.cohort.inputs if name not in selected.offered)
    drawn = [plots.criteria(selected.criteria)]
    if len(selected.offered) > 1:
        drawn.append(plots.components(StandardScaler().fit_transform(selected.filled), cohort.labels(selected.offered)))
    return Part(
        "Choosing the inputs",
        [
            f"The pack's own choice, on all patients. Dropped as BMI or as over {MOST_BLANK:.0%} blank: "
            f"{', '.join(dropped) or 'none'}. Inputs with p under {SIGNIFICANT} go on to the best-subset criteria, "
            f"which bound the size. The smallest stepwise subset within {NEGLIGIBLE_AUC} of the best AUC is chosen.",
            f"The pack takes: {', '.join(cohort.labels(study.pack.inputs))}. The figures on unseen patients come "
            "from the same steps on the training patients alone, which chose: "
            f"{', '.join(cohort.labels(tested.inputs))}.",
        ],
        {
            "Each input alone": _ratios(cohort, selected.offered, selected.univariate),
            "Stepwise subsets": [
                {"Size": len(names), "Inputs": ", ".join(cohort.labels(names)), "Inner AUC": score}
                for names, score in selected.candidates.items()
            ],
            "The chosen inputs together": _ratios(
                cohort, selected.chosen, odds_ratios(selected.filled[:, chosen], cohort.y)
            ),
        },
        drawn,
    )


def _ratios(cohort: Cohort, names: tuple[str, ...], tests: list[OddsRatio]) -> list[Row]:
    return [
        {"Input": cohort.label(name), "For": _step(name), "Odds ratio": test.ratio, "p": f"{test.p:.2g}"}
        for name, test in zip(names, tests, strict=True)
    ]


def _step(name: str) -> str:
    if name != input_of(name):
        return "yes"
    spec = CATALOGUE[name]
    if isinstance(spec, Quantity):
        return "+1 year" if spec.units[0].symbol == "years" else f"+1 {spec.units[0].symbol}"
    return (
        "{1}, against {0}".format(*spec.options)
        if isinstance(spec, Choice) and len(spec.options) == 2
        else "the next answer"
    )
