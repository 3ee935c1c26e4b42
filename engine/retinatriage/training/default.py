"""The default recipe: blend, calibrate on inner folds, bootstrap, and pack."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from joblib import Parallel, delayed
from msgspec.structs import replace
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from retinatriage.errors import RefusedError
from retinatriage.models.card import Card
from retinatriage.models.pack import Outcome, Pack
from retinatriage.models.tables import Tables
from retinatriage.training.blend import Axis, axis, combine, filled, fit_blend
from retinatriage.training.reference import reference_population
from retinatriage.validation.metrics import calibration_line

INNER_FOLDS = 5
CALIBRATION_SLOPE_SD = 0.25
"""Draws the calibration slope towards 1 where there are too few cases to measure it."""
PRIOR_WEIGHT_WITHIN = 0.5
"""The published effects are those on any retinopathy; on its severity they are expected to be half as strong."""


@dataclass(frozen=True)
class Cohort:
    inputs: tuple[str, ...]
    rows: np.ndarray
    outcomes: Mapping[str, np.ndarray]
    """Each outcome is part of the one before it."""
    intended: np.ndarray
    """Who is like the people that the model will score. All are fitted on; only these are calibrated for."""
    groups: np.ndarray | None = None
    """Rows with the same value, such as one person's visits, stay together in folds and bootstrap samples."""

    def take(self, which: np.ndarray) -> "Cohort":
        outcomes = {name: values[which] for name, values in self.outcomes.items()}
        groups = None if self.groups is None else self.groups[which]
        return Cohort(self.inputs, self.rows[which], outcomes, self.intended[which], groups)


def fit_pack(cohort: Cohort, labels: Mapping[str, str], seed: int, refits: int = 0) -> Pack:
    """A pack with an empty card."""
    axes = [axis(name, column) for name, column in zip(cohort.inputs, cohort.rows.T, strict=True)]
    complete = Cohort(cohort.inputs, filled(axes, cohort.rows), cohort.outcomes, cohort.intended, cohort.groups)
    outcomes: dict[str, Outcome] = {}
    within = None
    for name in cohort.outcomes:
        stage = complete.take(cohort.outcomes[within] == 1) if within else complete
        members = _fit_stage(axes, stage, name, PRIOR_WEIGHT_WITHIN if within else 1, seed, refits)
        outcomes[name] = Outcome(labels[name], *members, within)
        within = name

    pack = Pack(
        id="", version="", card=Card(title=""), inputs=cohort.inputs, needs_one_of=(), outcomes=outcomes,
        reference=complete.rows[:1],
    )  # fmt: skip
    intended = cohort.take(cohort.intended)
    prevalence = np.array([values.mean() for values in intended.outcomes.values()])
    reference = reference_population(
        intended.rows, lambda rows: np.array([*pack.risks(rows).values()]), prevalence, seed
    )
    return replace(pack, reference=reference)


def _fit_stage(
    axes: Sequence[Axis], cohort: Cohort, outcome: str, prior_weight: float, seed: int, refits: int
) -> tuple[Tables, Tables | None]:
    rows, found, intended = cohort.rows, cohort.outcomes[outcome], cohort.intended
    everyone = np.arange(len(rows))
    groups = everyone if cohort.groups is None else np.unique(cohort.groups, return_inverse=True)[1]
    if min(len(np.unique(groups[intended & (found == label)])) for label in (0, 1)) < INNER_FOLDS:
        raise RefusedError(f"Calibration needs at least {INNER_FOLDS} patients with {outcome} and as many without.")

    def fit(sample: np.ndarray) -> Tables:
        return fit_blend(axes, rows[sample], found[sample], seed, prior_weight)

    unseen = np.empty(len(rows))
    folds = StratifiedKFold if cohort.groups is None else StratifiedGroupKFold
    for train, test in folds(INNER_FOLDS, shuffle=True, random_state=seed).split(rows, found, cohort.groups):
        unseen[test] = fit(train).log_odds(rows[test])
    slope, _ = calibration_line(found[intended], unseen[intended], CALIBRATION_SLOPE_SD)

    def calibrated(sample: np.ndarray) -> Tables:
        member, like = fit(sample).rescaled(max(slope, 0), 0), sample[intended[sample]]
        return member.rescaled(1, calibration_line(found[like], member.log_odds(rows[like]), slope_sd=1e-6)[1])

    if not refits:
        return calibrated(everyone), None
    with_both_classes = (s for s in _resamples(groups, seed) if len(np.unique(found[s[intended[s]]])) == 2)
    samples = islice(with_both_classes, refits)
    again = Parallel(n_jobs=-1)(delayed(calibrated)(sample) for sample in samples)
    return calibrated(everyone), combine(again, lambda arrays: np.array(arrays, dtype=np.float32))


def _resamples(groups: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Endless bootstrap samples of rows, drawn a group at a time. Groups are numbered from 0."""
    rng, count = np.random.default_rng(seed), groups.max() + 1
    while True:
        yield np.repeat(np.arange(len(groups)), np.bincount(rng.choice(count, count), minlength=count)[groups])
