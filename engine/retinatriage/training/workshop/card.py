"""The card of a pack that was trained on a clinic's table, and the figures and doubts behind it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.own import OwnInput
from retinatriage.models.card import Card, Performance, Threshold
from retinatriage.models.pack import Pack
from retinatriage.training.cohort import Cohort
from retinatriage.training.cross_validation import CrossValidation
from retinatriage.training.datasets.clinic_table import TrainingTable
from retinatriage.training.datasets.own_columns import names_ethnicity
from retinatriage.training.recipes.pipelines import RANGES
from retinatriage.training.recipes.recipe import Recipe
from retinatriage.training.report.blanks import STAYS_HERE
from retinatriage.validation.local import ENOUGH_CASES
from retinatriage.validation.summary import THRESHOLDS, Summary, summarise
from retinatriage.words import counted

SUSPICIOUS_AUC = 0.95


def summary_of(patients: TrainingTable, rows: np.ndarray, risks: np.ndarray, threshold: float) -> Summary:
    """Summarise the risks of these rows, overall and by group."""
    tested = patients.cohort.take(rows)
    groups = [replace(group, rows=group.rows[rows]) for group in patients.groups if group.rows[rows].any()]
    return summarise(tested.y, risks, persons=tested.groups, groups=groups, thresholds=(*THRESHOLDS, threshold))


def describe_evaluation(cv: CrossValidation) -> str:
    folds, share = len(cv.splits), len(cv.test_rows) / len(cv.cohort.rows)
    split = f"{folds}-fold cross-validation" if folds > 1 else f"A test set of {share:.0%} of the rows"
    return (
        f"{split}, split by person and scored through the pack's own prediction path. Imputing, sampling, selecting, "
        "tuning and calibrating saw the training rows alone. The final pack repeats the recipe on all rows."
    )


def doubts(summary: Summary, patients: TrainingTable) -> Iterator[str]:
    """Yield a warning for each reason not to trust the model."""
    y = patients.cohort.y
    if (rarer := min(y.sum(), (1 - y).sum())) < ENOUGH_CASES:
        yield (
            f"The rarer class has only {counted(rarer, 'row')}. Under {ENOUGH_CASES}, the model and its figures are "
            "unsteady."
        )
    if summary.auc.low <= 0.5:
        yield "The model is not clearly better than chance. Do not order patients by it."
    if summary.auc.value >= SUSPICIOUS_AUC:
        yield "An AUC this high is unusual from routine inputs. Check whether one was recorded after the outcome."


def trained_card(
    recipe: Recipe,
    patients: TrainingTable,
    pack: Pack,
    cv: CrossValidation,
    summaries: tuple[Summary, Summary | None],
    threshold: Threshold,
) -> Card:
    """Write the card. `summaries` are those of the unseen patients and of any external cohort."""
    cohort, outcome = patients.cohort, pack.outcomes[threshold.outcome]
    own, external = summaries
    label = outcome.label
    spans = dict(
        zip(cohort.inputs, np.nanquantile(cohort.rows, [0.005, 0.995], axis=0).round(2).T.tolist(), strict=True)
    )
    return Card(
        title=f"{recipe.title}: {label}",
        population=(
            f"{counted(len(cohort.rows), 'row')} of {patients.source}, of which {cohort.y.sum():,} had the outcome "
            f"“{label}”. It is calibrated for people like them."
        ),
        method=recipe.method if outcome.lines is None else f"{recipe.method} {RANGES}",
        evaluation=describe_evaluation(cv),
        ranges={
            name: (spans[name][0], spans[name][1]) for name in pack.inputs if isinstance(CATALOGUE[name], Quantity)
        },
        performance=_performance(threshold.outcome, "Unseen patients", own),
        elsewhere=_performance(threshold.outcome, "External cohort", external),
        threshold=threshold,
        limits=(
            f"It predicts “{label}” as that table recorded it, and nothing else. A low score never excuses or delays "
            "an eye exam.",
            *doubts(own, patients),
            *([_about_blanks(pack, cohort)] if pack.informative_blanks else []),
            *(_about_ethnicity(own) for own in pack.own_inputs if names_ethnicity(own.header)),
            "The bars are associations. It has had no clinical validation and has no regulatory approval.",
        ),
        credits=recipe.credits,
    )


def _about_ethnicity(own: OwnInput) -> str:
    return f"It takes ethnicity ({own.label}), so two patients who differ in that alone get different scores."


def _about_blanks(pack: Pack, cohort: Cohort) -> str:
    return f"It reads a blank as “not measured” in: {', '.join(cohort.labels(pack.informative_blanks))}. {STAYS_HERE}"


def _performance(outcome: str, group: str, summary: Summary | None) -> tuple[Performance, ...]:
    if summary is None or summary.slope is None:
        return ()
    counts = summary.rows, summary.cases
    return (Performance(outcome, group, *counts, summary.auc, summary.slope, summary.predicted, summary.calibration),)
