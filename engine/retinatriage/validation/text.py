"""A validation as headed paragraphs and tables, for the window, the command line and the PDF alike."""

from retinatriage.models.card_text import Section
from retinatriage.validation.local import TOP_OF_THE_LIST, Validation, left_out_in_words
from retinatriage.validation.rates import RATE_OF
from retinatriage.validation.recalibration import FOLDS, Recalibration
from retinatriage.validation.summary import FEWEST_CASES, Summary
from retinatriage.words import counted

NO_VALUE = "–"
_MEANINGS = {
    "AUC": "0.5 is chance, and 1 a perfect ranking",
    "Average precision": "Chance is the observed rate",
    "Mean predicted risk": "Should be near the observed rate",
    "Observed rate": "",
    "Calibration slope": "1 is ideal; below it, risks are too extreme",
    "Calibration intercept": "0 is ideal; above it, risks are too low",
    "Brier score": "Mean squared error; lower is better",
}


def title(validation: Validation) -> str:
    return f"{validation.label}: model {validation.model.id} {validation.model.version}"


def verdict(summary: Summary) -> str:
    """Return the order and the level of the risks, in plain words."""
    auc, observed = summary.auc, summary.observed
    order = f"The model puts a case ahead of a non-case in {auc.value:.0%} of pairs"
    order += "." if auc.low > 0.5 else ", which is not clearly better than chance."
    level = "too low" if summary.intercept.low > 0 else "too high" if summary.intercept.high < 0 else "not clearly off"
    return (
        f"{order} Its risks are {level} here: {summary.predicted:.1%} on average, and {observed.value:.1%} were cases."
    )


def now_in_use(model_id: str, earlier: str) -> str:
    return (
        f"The clinic now assesses with “{model_id}”. Saved results stay as they are. To go back, choose “{earlier}” "
        "on the window's Models page."
    )


def compared(validation: Validation, recalibration: Recalibration | None) -> dict[str, Summary]:
    """Return the summaries that the plots show."""
    return {"Model": validation.summary} | ({"Recalibrated": recalibration.after} if recalibration else {})


def overview(validation: Validation, recalibration: Recalibration | None) -> list[Section]:
    summary = validation.summary
    patients = (
        f"{summary.rows:,} {validation.counted}, and {counted(summary.cases, 'case')} of {validation.label.lower()}."
    )
    if recalibration:
        header, last = "Recalibrated, held out", _figures(recalibration.after)
    else:
        header, last = "How to read it", list(_MEANINGS.values())
    rows = tuple(zip(_MEANINGS, _figures(summary), last, strict=True))
    return [
        Section("Patients", (f"{patients} {validation.source} {left_out_in_words(validation.left_out)}",)),
        Section("Figures, with 95% intervals", (), ("Figure", "Model", header), rows),
        *([Section("Recalibration", (_gain(recalibration),))] if recalibration else []),
    ]


def details(validation: Validation) -> list[Section]:
    sections = (_thresholds(validation), _groups(validation), Section("Who was examined", (TOP_OF_THE_LIST,)))
    return [section for section in sections if section.paragraphs or section.rows]


def _figures(summary: Summary) -> list[str]:
    intercept = summary.intercept
    return [
        f"{summary.auc:.3f}",
        f"{summary.average_precision:.3f}",
        f"{summary.predicted:.1%}",
        f"{summary.observed:.1%}",
        f"{summary.slope:.2f}" if summary.slope else NO_VALUE,
        f"{intercept.value:z.2f} ({intercept.low:z.2f} to {intercept.high:z.2f})",
        f"{summary.brier:.3f}",
    ]


def _gain(recalibration: Recalibration) -> str:
    gain, pack = recalibration.brier_gain, recalibration.pack
    changes = []
    if recalibration.slope is not None:
        whose = "the log-odds" if recalibration.rate_factor is None else "the log-odds of those with no earlier exam"
        changes.append(f"multiplies {whose} by {recalibration.slope:.2f} and adds {recalibration.shift:z.2f}")
    if recalibration.rate_factor is not None:
        changes.append(f"multiplies the rate of {RATE_OF[recalibration.outcome]} by {recalibration.rate_factor:.2f}")
    threshold = ""
    if cut := pack.card.threshold:
        label = pack.outcomes[cut.outcome].label.lower()
        threshold = f" Its default threshold is {cut.risk:.1%} for {label}; one that the clinic has set stays as it is."
    return (
        f"{'A clear gain' if recalibration.helps else 'No clear gain, so keep the model as it is'}: the Brier score "
        f"falls by {gain.value:z.4f} ({gain.low:z.4f} to {gain.high:z.4f}). Each patient was scored by a fit on the "
        f"other {FOLDS - 1} of {FOLDS} folds. Fitted on everyone, it {', and '.join(changes)}.{threshold}"
    )


def _thresholds(validation: Validation) -> Section:
    return Section(
        f"Model {validation.model.id}, flagging every risk at or above a threshold",
        (),
        (
            "Threshold",
            "Flagged",
            "Found",
            "Missed",
            "Sensitivity",
            "Specificity",
            "PPV",
            "NPV",
            "Accuracy",
            "F1",
            "Kappa",
        ),
        tuple(
            (
                f"{row.threshold:.1%} (in use)" if row.threshold == validation.threshold else f"{row.threshold:.0%}",
                f"{row.flagged:.1%}",
                f"{row.true_positives:,}",
                f"{row.false_negatives:,}",
                *(
                    NO_VALUE if share is None else f"{share:.1%}"
                    for share in (row.sensitivity, row.specificity, row.ppv, row.npv, row.accuracy)
                ),
                f"{row.f1:.2f}",
                f"{row.kappa:z.2f}",
            )
            for row in validation.summary.thresholds
        ),
    )


def _groups(validation: Validation) -> Section:
    summary = validation.summary
    small = f"An AUC needs at least {FEWEST_CASES} cases and {FEWEST_CASES} non-cases."
    return Section(
        f"Model {validation.model.id}, by sex, age and ethnicity where recorded",
        (small,) if any(group.auc is None for group in summary.groups) else (),
        ("Group", "Cases", "AUC", "Predicted", "Observed"),
        tuple(
            (
                f"{group.by}: {group.name}",
                f"{group.cases:,} of {group.rows:,}",
                f"{group.auc:.3f}"
                if group.auc
                else f"too few {'cases' if group.cases < FEWEST_CASES else 'non-cases'}",
                f"{group.predicted:.1%}",
                f"{group.observed:.1%}",
            )
            for group in summary.groups
        ),
    )
