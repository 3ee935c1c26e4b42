"""A recalibrated model's card. It keeps only the figures that the change leaves true."""

from collections.abc import Mapping
from datetime import date

import numpy as np
from msgspec.structs import replace

from retinatriage.models.card import Card, Performance, Threshold
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.pack import Pack
from retinatriage.validation.metrics import threshold_finding
from retinatriage.validation.sample import Sample
from retinatriage.validation.summary import Summary
from retinatriage.words import counted

GROUP = "This clinic, held out"


def local_card(
    sample: Sample, new: Pack, y: np.ndarray, out_of_fold: Mapping[str, np.ndarray], after: Summary, rescaled: bool
) -> Card:
    """Write a recalibrated pack's card.

    `out_of_fold` holds the examined patients' held-out risks after recalibration, in the order of `y`.

    `rescaled` is false where only the course model's rate was changed, which leaves the pack's own figures true.
    """
    pack, outcome = sample.pack, sample.outcome
    card, label = pack.card, pack.outcomes[outcome].label.lower()
    moved = [outcome] if rescaled else []
    for name, each in pack.outcomes.items():
        if each.within in moved:
            moved.append(name)
    limits = [
        f"Its risks of {label} fit this clinic's examined patients, and may be wrong for people unlike them. A "
        "waterfall starts from the mean risk of the first model's population, not from this clinic's.",
        *(f"The risk of {pack.outcomes[name].label.lower()} moved in step, and was not checked." for name in moved[1:]),
    ]
    cut = None if forecaster_for(pack) else card.threshold
    if cut and cut.outcome in moved:
        risks, sensitivity = out_of_fold[cut.outcome], cut.sensitivity
        # Never higher than this: a clinic that examined only high risks would otherwise flag fewer patients.
        risk = _matching(cut, sample, new)
        if cut.outcome == outcome:
            risk = min(risk, threshold_finding(y, risks, cut.sensitivity))
            sensitivity = float((risks[y == 1] >= risk).mean())
        else:
            limits.append("The share of cases that the default threshold finds was not measured in this clinic.")
        cut = Threshold(cut.outcome, risk, sensitivity, float((risks >= risk).mean()))
        limits.append("The default threshold moved with the risks, to flag at least as many patients as before.")
    limits.append(f"The limits below are those of model {pack.id}, before this recalibration.")
    local = []
    if after.slope:
        local.append(
            Performance(
                outcome, GROUP, after.rows, after.cases, after.auc, after.slope, after.predicted, after.calibration
            )
        )
    return replace(
        card,
        title=f"{card.title.removesuffix(', recalibrated')}, recalibrated",
        population=(
            f"Recalibrated on {date.today()} to {after.rows:,} {sample.counted} of this clinic, with "
            f"{counted(after.cases, 'case')} of {label}. It comes from model {pack.id} {pack.version}: "
            f"{card.population}"
        ),
        evaluation=(
            f"“{GROUP}” is from cross-validation of the recalibration. The card of model {pack.id} says "
            "how the model itself was measured."
        ),
        performance=(*local, *(p for p in card.performance if p.outcome not in moved)),
        subgroups=tuple(p for p in card.subgroups if p.outcome not in moved),
        elsewhere=() if rescaled else card.elsewhere,
        elsewhere_note="" if rescaled else card.elsewhere_note,
        with_blanks=tuple(b for b in card.with_blanks if b.outcome not in moved),
        threshold=cut,
        limits=tuple(dict.fromkeys((*limits, *card.limits))),
    )


def _matching(cut: Threshold, sample: Sample, new: Pack) -> float:
    """Return the risk that holds the threshold's place in the new order.

    The unexamined and the reference population count too, since the examined may all lie above it.
    """
    rows = np.vstack([sample.rows, sample.pack.reference])
    before, after = (np.sort(pack.risks(rows)[cut.outcome]) for pack in (sample.pack, new))
    return float(np.interp(cut.risk, before, after))
