"""A recalibrated model's card. It keeps only the figures that the change leaves true."""

from collections.abc import Mapping
from datetime import date

import numpy as np
from msgspec.structs import replace

from retinatriage.models.card import Card, Performance, Threshold
from retinatriage.models.pack import Pack
from retinatriage.validation.metrics import threshold_finding
from retinatriage.validation.summary import Summary

GROUP = "This clinic, held out"


def local_card(
    pack: Pack,
    outcome: str,
    found: np.ndarray,
    before: Mapping[str, np.ndarray],
    unseen: Mapping[str, np.ndarray],
    after: Summary,
    folds: int,
) -> Card:
    """`before` holds the clinic's risks under `pack`, and `unseen` the held-out ones after recalibration."""
    card, label = pack.card, pack.outcomes[outcome].label.lower()
    moved = [outcome]
    for name, each in pack.outcomes.items():
        moved += [name] * (each.within in moved)
    limits = [
        f"Its risks of {label} fit this clinic's examined patients, and may be wrong for people unlike them. A "
        "waterfall starts from the mean risk of the first model's population, not from this clinic's.",
        *(f"The risk of {pack.outcomes[name].label.lower()} moved in step, and was not checked." for name in moved[1:]),
    ]
    cut = card.threshold
    if cut and cut.outcome in moved:
        risks, sensitivity = unseen[cut.outcome], cut.sensitivity
        # Never higher than this: a clinic that examined only high risks would otherwise flag fewer patients.
        risk = _matching(cut.risk, before[cut.outcome], risks)
        if cut.outcome == outcome:
            risk = min(risk, threshold_finding(found, risks, cut.sensitivity))
            sensitivity = float((risks[found == 1] >= risk).mean())
        else:
            limits.append("The share of cases that the default threshold finds was not measured in this clinic.")
        cut = Threshold(cut.outcome, risk, sensitivity, float((risks >= risk).mean()))
        limits.append("The default threshold moved with the risks, so that it flags no fewer patients than before.")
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
            f"Recalibrated on {date.today()} to {after.rows:,} examined patients of this clinic, of whom "
            f"{after.cases:,} had {label}. It comes from model {pack.id} {pack.version}: {card.population}"
        ),
        evaluation=(
            f"“{GROUP}” is from {folds}-fold cross-validation of the recalibration. The card of model {pack.id} says "
            "how the model itself was measured."
        ),
        performance=(*local, *(p for p in card.performance if p.outcome not in moved)),
        subgroups=tuple(p for p in card.subgroups if p.outcome not in moved),
        elsewhere=(),
        elsewhere_note="",
        with_blanks=tuple(b for b in card.with_blanks if b.outcome not in moved),
        threshold=cut,
        limits=tuple(dict.fromkeys((*limits, *card.limits))),
    )


def _matching(risk: float, before: np.ndarray, after: np.ndarray) -> float:
    """The risk that holds the same place among `after`. Beyond their span, it keeps its ratio to the nearest."""
    old, new = np.sort(before), np.sort(after)
    return float(min(np.interp(risk, old, new) * risk / np.clip(risk, old[0], old[-1]), 0.99))
