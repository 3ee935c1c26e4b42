"""`retinatriage compare`: every recipe, a logistic baseline and the bundled model on the same folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from retinatriage import __version__
from retinatriage.exchange.lists.table import Table
from retinatriage.models.card import Interval
from retinatriage.models.course.outcomes import ANY
from retinatriage.models.library import load_model
from retinatriage.models.pack import TAIL, Pack
from retinatriage.plots.style import default_style
from retinatriage.settings import Settings
from retinatriage.training.cohort import Cohort
from retinatriage.training.cross_validation import cross_validate, pack_risks
from retinatriage.training.datasets.clinic_table import own_inputs_in_words
from retinatriage.training.recipes import baseline, recipe_named
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Row
from retinatriage.training.run_config import RunConfig, workers
from retinatriage.training.splits import cross_splits
from retinatriage.training.workshop import outputs
from retinatriage.training.workshop.progress import Steps
from retinatriage.training.workshop.request import Request, config_for, read_task
from retinatriage.validation.summary import Summary, auc_difference, summarise

BASELINE, BUNDLED = "logistic", Settings.model
COSTS = {"default": 2, BASELINE: 0.5, "ehr": 2, "elm": 3, "vote": 15, "superlearner": 15}
"""About how long a fit of each takes, and their order of preference in a tie."""
NEGLIGIBLE_AUC = 0.01


def compare(
    on_reading: Callable[[Table], None], on_message: Callable[[str], None], *, recipes: Sequence[str], **options: Any
) -> str:
    """Cross-validate each recipe on one set of folds, write the page, and say which to use."""
    request = Request(**options)
    task = read_task(request, on_reading)
    for message in (*task.patients.warnings, *own_inputs_in_words(task.patients)):
        on_message(message)
    config, cohort, external = config_for(request, task), task.patients.cohort, task.external and task.external.cohort
    splits = cross_splits(cohort, config.depth(5, 3), config.seed)
    tested = cohort.take(np.concatenate([test for _, test in splits]))
    names = [name for name in COSTS if name in (*recipes, BASELINE)]
    steps = Steps([COSTS[name] for name in names for _ in range(len(splits) + bool(external))], on_message)

    risks, outside = {}, {}
    with workers(request.dask):
        for name in names:
            fit = steps.counted(f"Fitting {name}", partial(_fitted, name, task.labels, config))
            risks[name] = cross_validate(fit, cohort, splits, bar=False).out_of_fold()[task.key]
            if external:
                outside[name] = pack_risks(fit(cohort), external)[task.key]
    risks[BUNDLED] = _bundled_risks(tested, task.key)
    summaries, gaps = _figures(tested, risks)
    advice, chosen = recommendation(summaries, gaps)
    figures = {name: _flat(summaries[name], gaps[name]) | {"external": None} for name in risks}
    said = (
        f"{len(splits)} folds, split by person and the same for all. Each recipe was fitted whole inside each fold, "
        f"and {BUNDLED} was not fitted at all. A gap is paired (DeLong), and one that holds 0 is a tie."
    )
    with default_style():
        parts = [_part("On the same folds", said, summaries, gaps)]
        if external:
            later, later_gaps = _figures(external, outside | {BUNDLED: _bundled_risks(external, task.key)})
            for name, own in figures.items():
                own["external"] = _flat(later[name], later_gaps[name])
            said = "Each was fitted on the whole first table. These figures had no part in the advice."
            parts.append(_part("On the external cohort", said, later, later_gaps))

    about = f"Seed {request.seed}, in Retina Triage {__version__}. Intervals are 95%."
    metrics = {"recipes": figures, "recommended": chosen, "outcome": task.key, "folds": len(splits)}
    title = f"Which model to use for “{task.label}”"
    outputs.write_report(request, title, [advice, about], task.patients.warnings, parts, metrics)
    if request.predictions:
        outputs.write_predictions(request, task.patients, splits, risks)
    lines = [f"{name:<13} AUC {summary.auc:.3f}" for name, summary in summaries.items()]
    return "\n".join([*lines, advice, f"Wrote {request.out / outputs.REPORT}, with {outputs.METRICS} beside it."])


def recommendation(summaries: Mapping[str, Summary], gaps: Mapping[str, Interval | None]) -> tuple[str, str | None]:
    """Return the advice and the model that it names: the plainest that is not shown to be worse than the best."""
    best = next(iter(summaries))
    # The best of several beats chance by luck more often than one alone, so its interval is widened (Bonferroni).
    auc, widening = summaries[best].auc, NormalDist().inv_cdf(TAIL / len(summaries)) / NormalDist().inv_cdf(TAIL)
    if auc.value - widening * (auc.value - auc.low) <= 0.5:
        return "Use none of these: no model is clearly better than chance on this table.", None
    tied = [name for name, gap in gaps.items() if gap is None or gap.high >= 0]
    # A wide interval alone does not show that the clinic can do without a model of its own.
    gap = gaps[BUNDLED]
    if gap is None or (BUNDLED in tied and gap.value > -NEGLIGIBLE_AUC):
        return (
            f"Keep the bundled model, {BUNDLED}: no model fitted on this table is clearly better. Check its "
            "calibration with `retinatriage validate`."
        ), BUNDLED
    recipes = [name for name in COSTS if name in summaries and name != BASELINE]
    chosen = next((name for name in recipes if name in tied), next(name for name in summaries if name in recipes))
    if chosen == best:
        why = "has the highest AUC"
    elif chosen in tied:
        why = f"ties with the highest AUC, that of {best}, and is the plainest recipe that does"
    else:
        why = f"has the highest AUC of the recipes, though it is below that of {best}"
    return f"Use `retinatriage train --recipe {chosen}`, with the same table and options. It {why}.", chosen


def _fitted(name: str, labels: Mapping[str, str], config: RunConfig, cohort: Cohort) -> Pack:
    fit = baseline.fit if name == BASELINE else recipe_named(name).fit
    return fit(cohort, labels, config)


def _bundled_risks(cohort: Cohort, outcome: str) -> np.ndarray:
    """Score the rows by the inputs that it takes. For an outcome that it lacks, any retinopathy stands in."""
    pack = load_model(BUNDLED)
    columns = dict(zip(cohort.inputs, cohort.rows.T, strict=True))
    rows = np.column_stack([columns.get(name, np.full(len(cohort.rows), np.nan)) for name in pack.inputs])
    risks = pack_risks(pack, replace(cohort, inputs=pack.inputs, rows=rows))
    return risks.get(outcome, risks[ANY])


def _figures(tested: Cohort, risks: Mapping[str, np.ndarray]) -> tuple[dict[str, Summary], dict[str, Interval | None]]:
    """Return each model's summary and its AUC less the best one's, the best first."""
    summaries = {name: summarise(tested.y, own, persons=tested.groups) for name, own in risks.items()}
    best, *others = order = sorted(risks, key=lambda name: -summaries[name].auc.value)
    gaps = {name: auc_difference(tested.y, risks[name], risks[best], tested.groups) for name in others}
    return {name: summaries[name] for name in order}, {best: None, **gaps}


def _flat(summary: Summary, gap: Interval | None) -> dict[str, object]:
    gap = gap or Interval(0, 0, 0)
    return summary.flat() | {"gap": gap.value, "gap_low": gap.low, "gap_high": gap.high}


def _part(heading: str, said: str, summaries: Mapping[str, Summary], gaps: Mapping[str, Interval | None]) -> Part:
    rows: list[Row] = [
        {
            "Model": name,
            "AUC": summary.auc,
            "Gap to the best": gaps[name],
            "AP": summary.average_precision.value,
            "Brier": summary.brier,
            "Calibration slope": summary.slope,
            "Mean risk": summary.predicted,
            "Share of cases": summary.observed.value,
        }
        for name, summary in summaries.items()
    ]
    return Part(heading, [said], {heading: rows}, [plots.roc_curves(f"{heading}.", summaries)])
