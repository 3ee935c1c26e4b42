"""What every recipe reports: the patients, and the pack's figures on those that it never saw."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from scipy.stats import binomtest

from retinatriage.care.result import ModelVersion
from retinatriage.inputs.acuity import LOGMAR, Acuity
from retinatriage.inputs.catalogue import CATALOGUE, Input
from retinatriage.inputs.kinds import NO_YES, Choice, Quantity
from retinatriage.models.card import Interval
from retinatriage.models.eyes import EITHER
from retinatriage.models.pack import Pack
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets.clinic_table import HOW_TO_MAP, NO_INPUT, TrainingTable
from retinatriage.training.encoding import input_of
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, Row
from retinatriage.training.vision.tasks import TASKS
from retinatriage.validation import text
from retinatriage.validation.local import Validation
from retinatriage.validation.summary import Summary, auc_difference, summarise
from retinatriage.words import counted

MOST_NAMED = 150
PACK = "The pack"


def figures_part(heading: str, said: str, summary: Summary, pack: Pack) -> Part:
    """Show a summary's tables and curves, as a local validation does."""
    ((outcome, about),) = pack.outcomes.items()
    cut = pack.card.threshold
    validation = Validation(
        model=ModelVersion(pack.id, pack.version), outcome=outcome, label=about.label, date=date.today(), source="",
        left_out={}, threshold=cut.risk if cut else None, cautions=(), summary=summary,
    )  # fmt: skip
    sections = [s for s in (*text.overview(validation, None), *text.details(validation)) if s.rows]
    return Part(
        heading,
        [f"{counted(summary.rows, 'row')}, with {counted(summary.cases, 'case')}. {said}", text.verdict(summary)],
        {s.heading: [dict(zip(s.header, row, strict=True)) for row in s.rows] for s in sections},
        [plots.quality("Calibration, ROC, precision-recall and decision curves.", {PACK: summary})],
    )


def patients_part(patients: TrainingTable, pack: Pack) -> Part:
    """Account for every row and column of the table."""
    cohort, y = patients.cohort, patients.cohort.y
    by_reason: dict[str, list[str]] = {}
    for header, reason in patients.unused.items():
        by_reason.setdefault(reason, []).append(header)
    inputs: list[Row] = [
        {
            "Input": cohort.label(name),
            "In the pack": "yes" if name in pack.inputs else "no",
            "Blank": int(np.isnan(values).sum()),
            "Blank among cases": f"{np.isnan(values[y == 1]).mean():.1%}",
            "Blank among non-cases": f"{np.isnan(values[y == 0]).mean():.1%}",
            "Cases": _described(cohort.spec(name), values[y == 1]),
            "Non-cases": _described(cohort.spec(name), values[y == 0]),
        }
        for name, values in zip(cohort.inputs, cohort.rows.T, strict=True)
    ]
    how_to_add = [f"To say what a column holds, add {HOW_TO_MAP}"] if NO_INPUT in by_reason else []
    return Part(
        "Patients and inputs",
        ["Measurements are medians with quartiles. An impossible cell counts as a blank.", *how_to_add],
        {
            "Cohort flow": [{"Step": step, "Rows": rows} for step, rows in patients.flow.items()],
            "Inputs and blanks": inputs,
            "The pack's own inputs": [
                {"Column": own.header, "Name": own.name, "Label": own.label, "Takes": own.spec.accepts}
                for own in pack.own_inputs
            ],
            "Columns not used": [{"Columns": _listed(names), "Each of them": why} for why, names in by_reason.items()],
        },
    )


def comparison_rows(tested: Cohort, models: Mapping[str, np.ndarray]) -> list[Row]:
    """Tabulate the papers' figures, at their threshold of 0.5. Each AUC is paired with the first model's."""
    y, first = tested.y, next(iter(models.values()))
    rows: list[Row] = []
    for name, scores in models.items():
        summary = summarise(y, scores, persons=tested.groups, thresholds=[0.5])
        at = summary.thresholds[0]
        rows.append(
            {
                "Model": name,
                "AUC": summary.auc,
                "Less the first row's": auc_difference(y, scores, first, tested.groups) if rows else None,
                "AP": summary.average_precision.value,
                "Accuracy": at.accuracy,
                "Sens.": at.sensitivity,
                "Spec.": at.specificity,
                "PPV": at.ppv,
                "NPV": at.npv,
                "F1": at.f1,
                "Kappa": at.kappa,
            }
        )
    return rows


def accuracy_row(y: np.ndarray, risks: np.ndarray, persons: np.ndarray) -> Row:
    """Give the accuracy at a threshold of 0.5, beside that of naming the commoner class.

    Its interval is Clopper and Pearson's, with each person counted once.
    """
    accuracy, people = float(((risks >= 0.5) == y).mean()), len(np.unique(persons))
    low, high = binomtest(round(accuracy * people), people).proportion_ci()
    return {
        "Accuracy": Interval(accuracy, float(low), float(high)),
        "Naming the commoner class": float(max(y.mean(), 1 - y.mean())),
    }


def tasks_part(tasks: Sequence[tuple[str, TrainingTable, Summary]]) -> Part:
    """Set several outcomes side by side. Each has its label, its patients and its pack's figures."""
    rows: list[Row] = [
        {
            "Outcome": label,
            "People": len(np.unique(patients.cohort.persons)),
            "Rows": len(patients.cohort.rows),
            "Cases": int(patients.cohort.y.sum()),
            "AUC": summary.auc,
            "AP": summary.average_precision,
            "Calibration slope": summary.slope,
        }
        for label, patients, summary in tasks
    ]
    drawn = [plots.roc_curves(f"{label}, on unseen rows.", {PACK: summary}) for label, _, summary in tasks]
    said = "Each is judged on its own unseen rows. Measurements are medians with quartiles."
    return Part("The outcomes side by side", [said], {"Outcomes": rows, "The groups": _group_rows(tasks)}, drawn)


def _group_rows(tasks: Sequence[tuple[str, TrainingTable, Summary]]) -> list[Row]:
    """Describe each input in each group. Wright's three tasks share their groups, of which there are four."""
    groups: dict[str, Cohort] = {}
    for label, patients, _ in tasks:
        task = TASKS.get(next(iter(patients.cohort.outcomes)).removeprefix(EITHER))
        for value, name in enumerate(task.groups if task else (f"{label}: no", f"{label}: yes")):
            groups.setdefault(name, patients.cohort.take(patients.cohort.y == value))
    rows: list[Row] = [{"Input": "Rows", **{name: len(group.rows) for name, group in groups.items()}}]
    for name in dict.fromkeys(name for group in groups.values() for name in group.inputs):
        described = {
            title: _described(group.spec(name), group.with_inputs([name]).rows[:, 0]) if name in group.inputs else None
            for title, group in groups.items()
        }
        rows.append({"Input": next(iter(groups.values())).label(name), **described})
    return rows


def value_in_words(cohort: Cohort, name: str, number: float) -> str:
    if np.isnan(number):
        return "blank"
    if name != input_of(name):
        return NO_YES[int(number)]
    spec = cohort.spec(name)
    if isinstance(spec, Choice):
        return spec.options[int(number)]
    return f"{number:.4g} {spec.units[0].symbol if isinstance(spec, Quantity) else LOGMAR}".strip()


def _described(spec: Input, values: np.ndarray) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    if isinstance(spec, Quantity | Acuity):
        low, middle, high = np.quantile(known, [0.25, 0.5, 0.75])
        return f"{middle:.3g} ({low:.3g}–{high:.3g}) {spec.units[0].symbol if isinstance(spec, Quantity) else LOGMAR}"
    assert isinstance(spec, Choice)
    answers = (
        f"code {option}" if option.isdigit() and spec.name not in CATALOGUE else option for option in spec.options
    )
    return ", ".join(f"{(known == at).mean():.0%} {answer}" for at, answer in enumerate(answers) if at)


def _listed(headers: Sequence[str]) -> str:
    named = ", ".join(headers[:MOST_NAMED])
    return f"{named} and {len(headers) - MOST_NAMED} more" if len(headers) > MOST_NAMED else named
