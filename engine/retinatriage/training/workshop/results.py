"""What every recipe reports: the patients, the pack's figures on those it never saw, and its card."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from retinatriage.care.result import ModelVersion
from retinatriage.inputs.acuity import LOGMAR, Acuity
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.models.card import Card, Performance, Threshold
from retinatriage.models.pack import Pack
from retinatriage.training.workshop import packing, plots
from retinatriage.training.workshop.folds import found_in
from retinatriage.training.workshop.harness import PACK, Judged, Recipe
from retinatriage.training.workshop.page import Part, Row
from retinatriage.training.workshop.patients import Patients
from retinatriage.validation import text
from retinatriage.validation.local import ENOUGH_CASES, Validation
from retinatriage.validation.summary import THRESHOLDS, Summary, summarise

MOST_NAMED = 150
SUSPICIOUS_AUC = 0.95


def summary_of(patients: Patients, rows: np.ndarray, risks: np.ndarray, threshold: float) -> Summary:
    tested = patients.cohort.take(rows)
    groups = [replace(group, rows=group.rows[rows]) for group in patients.groups if group.rows[rows].any()]
    return summarise(found_in(tested), risks, persons=tested.groups, groups=groups, thresholds=(*THRESHOLDS, threshold))


def how_judged(judged: Judged) -> str:
    folds, share = len(judged.splits), len(judged.tested) / len(judged.cohort.rows)
    split = f"{folds}-fold cross-validation" if folds > 1 else f"A test set of {share:.0%} of the rows"
    return (
        f"{split}, split by person and scored through the pack's own prediction path. Imputing, sampling, selecting, "
        "tuning and calibrating saw the training rows alone. The final pack repeats the recipe on all rows."
    )


def doubts(summary: Summary, patients: Patients) -> Iterator[str]:
    found = found_in(patients.cohort)
    if (rarer := min(found.sum(), (1 - found).sum())) < ENOUGH_CASES:
        yield f"The rarer class has only {rarer} rows. Under {ENOUGH_CASES}, the model and its figures are unsteady."
    if summary.auc.low <= 0.5:
        yield "The model is not clearly better than chance. Do not order patients by it."
    if summary.auc.value >= SUSPICIOUS_AUC:
        yield "An AUC this high is unusual from routine inputs. Check whether one was recorded after the outcome."


def card(
    recipe: Recipe,
    patients: Patients,
    pack: Pack,
    judged: Judged,
    summaries: tuple[Summary, Summary | None],
    threshold: Threshold,
) -> Card:
    """`summaries` are those of the unseen patients and of any external cohort."""
    cohort, (own, external), outcome = patients.cohort, summaries, pack.outcomes[threshold.outcome]
    label = outcome.label
    spans = dict(
        zip(cohort.inputs, np.nanquantile(cohort.rows, [0.005, 0.995], axis=0).round(2).T.tolist(), strict=True)
    )
    return Card(
        title=f"{recipe.title}: {label}",
        population=(
            f"{len(cohort.rows):,} rows of {patients.source}, of which {found_in(cohort).sum():,} had the outcome "
            f"“{label}”. It is calibrated for people like them."
        ),
        method=recipe.method + f" {packing.RANGES}" * (outcome.lines is not None),
        evaluation=how_judged(judged),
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
            "The bars are associations. It has had no clinical validation and has no regulatory approval.",
        ),
        credits=recipe.credits,
    )


def figures(heading: str, said: str, summary: Summary, pack: Pack) -> Part:
    ((outcome, about),), cut = pack.outcomes.items(), pack.card.threshold
    validation = Validation(
        model=ModelVersion(pack.id, pack.version), outcome=outcome, label=about.label, date=date.today(), source="",
        left_out={}, threshold=cut.risk if cut else None, cautions=(), summary=summary,
    )  # fmt: skip
    sections = [s for s in (*text.overview(validation, None), *text.details(validation)) if s.rows]
    return Part(
        heading,
        [f"{summary.rows:,} rows, of which {summary.cases:,} are cases. {said}", text.verdict(summary)],
        {s.heading: [dict(zip(s.header, row, strict=True)) for row in s.rows] for s in sections},
        [plots.quality("Calibration, ROC, precision-recall and decision curves.", {PACK: summary})],
    )


def participants(patients: Patients, pack: Pack) -> Part:
    cohort, found = patients.cohort, found_in(patients.cohort)
    by_reason: dict[str, list[str]] = {}
    for header, reason in patients.unused.items():
        by_reason.setdefault(reason, []).append(header)
    inputs: list[Row] = [
        {
            "Input": CATALOGUE[name].label,
            "In the pack": "yes" if name in pack.inputs else "no",
            "Blank": int(np.isnan(values).sum()),
            "Blank among cases": f"{np.isnan(values[found == 1]).mean():.1%}",
            "Blank among non-cases": f"{np.isnan(values[found == 0]).mean():.1%}",
            "Cases": _described(name, values[found == 1]),
            "Non-cases": _described(name, values[found == 0]),
        }
        for name, values in zip(cohort.inputs, cohort.rows.T, strict=True)
    ]
    return Part(
        "Patients and inputs",
        ["Measurements are medians with quartiles. An impossible cell counts as a blank."],
        {
            "Cohort flow": [{"Step": step, "Rows": rows} for step, rows in patients.flow.items()],
            "Inputs and blanks": inputs,
            "Columns not used": [{"Columns": _listed(names), "Each of them": why} for why, names in by_reason.items()],
        },
    )


def _performance(outcome: str, group: str, summary: Summary | None) -> tuple[Performance, ...]:
    if summary is None or summary.slope is None:
        return ()
    counts = summary.rows, summary.cases
    return (Performance(outcome, group, *counts, summary.auc, summary.slope, summary.predicted, summary.calibration),)


def _described(name: str, values: np.ndarray) -> str | None:
    spec, known = CATALOGUE[name], values[~np.isnan(values)]
    if not len(known):
        return None
    if isinstance(spec, Quantity | Acuity):
        low, middle, high = np.quantile(known, [0.25, 0.5, 0.75])
        return f"{middle:.3g} ({low:.3g}–{high:.3g}) {spec.units[0].symbol if isinstance(spec, Quantity) else LOGMAR}"
    options = spec.accepts.split(", ")
    return ", ".join(f"{(known == at).mean():.0%} {option}" for at, option in enumerate(options) if at)


def _listed(headers: Sequence[str]) -> str:
    return ", ".join(headers[:MOST_NAMED]) + f" and {len(headers) - MOST_NAMED} more" * (len(headers) > MOST_NAMED)
