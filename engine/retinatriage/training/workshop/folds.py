"""Stratified splits that never part one person's rows."""

from collections.abc import Sequence

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, train_test_split

from retinatriage.training.default import Cohort
from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.search import Fold

QUICK_TUNING_ROWS = 3000

Split = tuple[np.ndarray, np.ndarray]
"""The rows to fit on, and the rows to test on."""


def found_in(cohort: Cohort) -> np.ndarray:
    """The first outcome, on which every choice is made."""
    return next(iter(cohort.outcomes.values()))


def persons_of(cohort: Cohort) -> np.ndarray:
    """Each row's person, numbered from 0."""
    return np.arange(len(cohort.rows)) if cohort.groups is None else np.unique(cohort.groups, return_inverse=True)[1]


def cross_splits(cohort: Cohort, count: int, seed: int) -> list[Split]:
    persons, strata = _people(cohort)
    folds = StratifiedKFold(count, shuffle=True, random_state=seed).split(strata, strata)
    return [_rows_of(persons, test) for _, test in folds]


def held_out(cohort: Cohort, share: float, seed: int) -> Split:
    persons, strata = _people(cohort)
    _, test = train_test_split(np.arange(len(strata)), test_size=share, stratify=strata, random_state=seed)
    return _rows_of(persons, test)


def thinned(cohort: Cohort, most: int, seed: int) -> Cohort:
    """About `most` rows, where there are many more."""
    rows = len(cohort.rows)
    return cohort if rows <= 1.1 * most else cohort.take(held_out(cohort, most / rows, seed)[1])


def prepared(steps: Pipeline, cohort: Cohort, splits: Sequence[Split]) -> list[Fold]:
    """Each split after `steps`, which learn from its training rows. A sampler leaves the test rows as they are."""
    folds = []
    for train, test in splits:
        rows, found, test_rows = cohort.rows[train], found_in(cohort)[train], cohort.rows[test]
        for _, step in clone(steps).steps:
            if hasattr(step, "fit_resample"):
                rows, found = step.fit_resample(rows, found)
            else:
                rows, test_rows = step.fit_transform(rows), step.transform(test_rows)
        folds.append(Fold(rows, found, test_rows, found_in(cohort)[test]))
    return folds


def tuning_folds(steps: Pipeline, cohort: Cohort, count: int, bench: Bench) -> list[Fold]:
    """Folds for choosing settings, which a quick run draws from a sample of a large cohort."""
    sample = thinned(cohort, QUICK_TUNING_ROWS, bench.seed) if bench.quick else cohort
    return prepared(steps, sample, cross_splits(sample, count, bench.seed))


def _people(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Each row's person, and each person's stratum: the gravest of their outcomes."""
    persons = persons_of(cohort)
    strata = np.zeros(persons.max() + 1, int)
    np.maximum.at(strata, persons, sum(cohort.outcomes.values()))
    return persons, strata


def _rows_of(persons: np.ndarray, tested: np.ndarray) -> Split:
    test = np.isin(persons, tested)
    return np.flatnonzero(~test), np.flatnonzero(test)
