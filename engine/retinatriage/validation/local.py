"""A model's figures on a clinic's own patients, with all that should make a reader doubt them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from retinatriage.care.answers import threshold_of
from retinatriage.care.result import ModelVersion
from retinatriage.errors import RefusedError
from retinatriage.models.card import Z_95
from retinatriage.models.eyes import for_the_person, result_name
from retinatriage.models.tables import logit
from retinatriage.settings import Settings
from retinatriage.validation.sample import Sample, label_of
from retinatriage.validation.summary import FEWEST_CASES, THRESHOLDS, Summary, summarise
from retinatriage.words import counted

ENOUGH_CASES = 100
"""The usual least for a validation study, of cases and of non-cases."""
NO_RESULT = "no exam result"
LOCAL = "+local-"
"""Parts a recalibrated model's version from that of the model that it came from."""

SAY_WHICH = "Say which it is, with --records NAME."
TOP_OF_THE_LIST = (
    "If mostly the top of a list was examined, these figures are biased: the cases among the rest are never seen, so "
    "sensitivity reads too high, and specificity and usually AUC too low. Examine some patients at random as well."
)


@dataclass(frozen=True, kw_only=True)
class Validation:
    model: ModelVersion
    outcome: str
    label: str
    date: date
    source: str
    left_out: Mapping[str, int]
    """With `summary.rows`, this accounts for every row or patient read."""
    threshold: float | None
    """The one that brings exams forward, if it applies to this outcome."""
    cautions: tuple[str, ...]
    summary: Summary
    counted: str = "examined patients"
    """What `summary.rows` counts."""


def validate(sample: Sample, clinic_threshold: float | None = None) -> Validation:
    pack, examined = sample.pack, sample.examined
    y = sample.y[examined]
    counts = {**sample.left_out, NO_RESULT: int((~examined).sum())}
    left_out = {reason: count for reason, count in counts.items() if count}
    require_cases(
        y, FEWEST_CASES, "Validation", " ".join((sample.source, left_out_in_words(left_out), *sample.cautions))
    )
    risks = sample.risks()
    cut = threshold_of(pack, Settings(threshold=clinic_threshold))
    threshold = cut[1] if cut and cut[0] == sample.outcome else None
    summary = summarise(
        y,
        risks[sample.outcome][examined],
        groups=[replace(group, rows=group.rows[examined]) for group in sample.groups if group.rows[examined].any()],
        thresholds=(*THRESHOLDS, threshold) if threshold else THRESHOLDS,
    )
    return Validation(
        model=ModelVersion(pack.id, pack.version),
        outcome=(name := result_name(sample.eye or "right", sample.outcome)),
        label=label_of(pack, name),
        date=date.today(),
        source=sample.source,
        left_out=left_out,
        threshold=threshold,
        cautions=(*_cautions(sample, risks, summary), *sample.cautions, *sample.unread),
        summary=summary,
        counted=sample.counted,
    )


def require_cases(y: np.ndarray, fewest: int, purpose: str, more: str = "") -> None:
    cases = int(y.sum())
    if min(cases, len(y) - cases) < fewest:
        raise RefusedError(
            f"Too few {'cases' if cases < fewest else 'non-cases'}: {cases:,} of {counted(len(y), 'result')} had "
            f"the outcome. {purpose} needs at least {fewest} with it and {fewest} without. {more}".strip()
        )


def left_out_in_words(left_out: Mapping[str, int]) -> str:
    return f"Left out: {'; '.join(f'{reason}, {count:,}' for reason, count in left_out.items()) or 'nobody'}."


def _cautions(sample: Sample, risks: Mapping[str, np.ndarray], summary: Summary) -> Iterator[str]:
    pack, examined = sample.pack, sample.examined
    if (rarer := min(summary.cases, summary.rows - summary.cases)) < ENOUGH_CASES:
        yield (
            f"Too few {'cases' if rarer == summary.cases else 'non-cases'} for firm figures: {rarer}, where "
            f"{ENOUGH_CASES} is the usual minimum. Rely on the confidence intervals."
        )
    if summary.auc.high < 0.5:
        yield "The ranking is worse than chance. Check that yes, or 1, means that the disease was found."
    means = {
        name: float(values[examined].mean()) for name, values in risks.items() if name in for_the_person(pack).outcomes
    }
    nearest = min(means, key=lambda name: np.ptp(logit(np.array([means[name], summary.observed.value]))))
    if sample.assumed:
        label, other = (pack.outcomes[name].label.lower() for name in (sample.outcome, nearest))
        doubt = (
            f"The observed rate is nearer to the model's {means[nearest]:.1%} for {other}. " if other != label else ""
        )
        yield f"The column does not say which outcome it records, so it is taken as {label}. {doubt}{SAY_WHICH}"
    seen, unseen = risks[sample.outcome][examined], risks[sample.outcome][~examined]
    error = risks[sample.outcome].std() * (1 / len(seen) + 1 / max(len(unseen), 1)) ** 0.5
    if len(unseen) and seen.mean() - unseen.mean() > Z_95 * error:
        yield (
            f"The examined patients come from the top of the list, which biases these figures: their mean risk is "
            f"{seen.mean():.1%}, against {unseen.mean():.1%} for the {len(unseen):,} with no result."
        )
    if LOCAL in pack.version:
        yield "This model was recalibrated to a clinic. On the patients used for that, it looks better than it is."
