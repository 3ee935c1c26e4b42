"""Repeated cross-validation of a whole recipe, measured through the packs that it makes."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import RepeatedStratifiedKFold
from tqdm import tqdm

from retinatriage.models.card import Performance, Threshold, WithBlanks
from retinatriage.models.pack import Pack
from retinatriage.training.default import Cohort
from retinatriage.validation import metrics

FOLDS = 5
CASES_A_BIN = 15
MOST_BINS = 10
SENSITIVITY = 0.8

Risks = Mapping[str, np.ndarray]
"""For each outcome, a row of out-of-fold risks for each repeat."""


def unseen_risks(
    cohort: Cohort, fit: Callable[[Cohort], Pack], blanks: Mapping[str, Sequence[str]], repeats: int, seed: int
) -> dict[str, Risks]:
    """Everyone's risks from packs that never saw them, once for each named set of inputs to leave blank."""
    strata = sum(cohort.outcomes.values()) * 2 + cohort.intended
    splits = list(RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed).split(strata, strata))
    packs = Parallel(n_jobs=-1, return_as="generator")(delayed(fit)(cohort.take(train)) for train, _ in splits)
    risks = {label: {name: np.empty((repeats, len(strata))) for name in cohort.outcomes} for label in blanks}
    for number, pack in enumerate(tqdm(packs, "Cross-validating", len(splits), disable=None)):
        test = splits[number][1]
        for label, names in blanks.items():
            for name, values in pack.risks(np.where(np.isin(cohort.inputs, names), np.nan, cohort.rows[test])).items():
                risks[label][name][number // FOLDS, test] = values
    return dict(risks)


def performance(outcome: str, group: str, found: np.ndarray, risks: np.ndarray) -> Performance:
    cases = int(found.sum())
    return Performance(
        outcome=outcome,
        group=group,
        people=len(found),
        cases=cases,
        auc=metrics.with_interval(metrics.auc, found, risks),
        slope=metrics.with_interval(metrics.calibration_slope, found, risks),
        predicted=float(risks.mean()),
        calibration=metrics.calibration_bins(found, risks.mean(axis=0), min(MOST_BINS, max(cases // CASES_A_BIN, 2))),
    )


def by_group(
    groups: Mapping[str, np.ndarray], found: Mapping[str, np.ndarray], risks: Risks
) -> tuple[Performance, ...]:
    """Each outcome's figures in each group, which is given as a mask."""
    return tuple(
        performance(name, group, found[name][who], risks[name][:, who])
        for group, who in groups.items()
        for name in found
    )


def with_blanks(outcome: str, group: str, blank: str, found: np.ndarray, risks: np.ndarray) -> WithBlanks:
    auc, slope = (metrics.over_repeats(metric, found, risks) for metric in (metrics.auc, metrics.calibration_slope))
    return WithBlanks(outcome, group, blank, auc, slope, float(risks.mean()), float(found.mean()))


def threshold(outcome: str, found: np.ndarray, risks: np.ndarray) -> Threshold:
    pooled = np.broadcast_to(found, risks.shape)
    risk = metrics.threshold_finding(pooled, risks, SENSITIVITY)
    return Threshold(outcome, risk, float((risks[pooled == 1] >= risk).mean()), float((risks >= risk).mean()))
