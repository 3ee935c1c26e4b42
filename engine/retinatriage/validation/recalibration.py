"""A new version of a model whose risks fit a clinic. Two numbers are learnt: a slope and a shift of the log-odds."""

from dataclasses import dataclass
from itertools import count

import numpy as np
from msgspec.structs import replace

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.models.card import Interval
from retinatriage.models.library import add_model, model_ids
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import fingerprint
from retinatriage.validation import intervals
from retinatriage.validation.local import LOCAL, SAY_WHICH, require_cases
from retinatriage.validation.local_card import local_card
from retinatriage.validation.sample import Sample
from retinatriage.validation.summary import Summary, summarise

FEWEST_CASES = 50
FOLDS = 5
SEED = 0
MOST_FITTED = 20_000
"""A random part this large settles two numbers as well as any more would."""
PRIOR_SD = np.array([0.5, 3.0])
"""Around no change, for the logarithm of the slope and for the shift. So the slope can never reverse the order."""
NO_GAIN = "Recalibration shows no clear gain on held-out patients, so the model stays as it is."


@dataclass(frozen=True, kw_only=True)
class Recalibration:
    pack: Pack
    """Fitted on all the examined patients, and not yet installed."""
    slope: float
    shift: float
    after: Summary
    """Each patient's risk comes from a fit on the other folds."""
    brier_gain: Interval
    """The fall in the Brier score, on the same held-out risks."""

    @property
    def helps(self) -> bool:
        return self.brier_gain.low > 0


def recalibrate(sample: Sample, progress: Progress = quietly) -> Recalibration:
    pack, outcome = sample.pack, sample.outcome
    if sample.assumed:
        raise RefusedError(f"Recalibrating to the wrong outcome would make every risk wrong. {SAY_WHICH}")
    rows, found = sample.rows[sample.examined], sample.found[sample.examined]
    require_cases(found, FEWEST_CASES, "Recalibration")
    # Sorted first, so that the order of a file's rows cannot change the folds.
    order = np.random.default_rng(SEED).permutation(np.lexsort([found, *rows.T]))
    rows, found = rows[order], found[order]
    folds = np.argsort(np.argsort(found, kind="stable")) % FOLDS

    line, shift_sd = _fit(pack, outcome, rows, found, np.zeros(2))
    unseen = {name: np.empty(len(rows)) for name in pack.outcomes}
    for fold in range(FOLDS):
        progress("Recalibrating", (fold + 1) / (FOLDS + 1))
        test = folds == fold
        fitted = _rescaled(pack, outcome, _fit(pack, outcome, rows[~test], found[~test], line)[0])
        for name, risks in fitted.risks(rows[test]).items():
            unseen[name][test] = risks
    before, after = pack.risks(rows), summarise(found, unseen[outcome])
    gains = (before[outcome] - found) ** 2 - (unseen[outcome] - found) ** 2

    new = _rescaled(pack, outcome, line, shift_sd)
    new = replace(
        new,
        id=_free_id(pack.id),
        version=f"{pack.version.partition(LOCAL)[0]}{LOCAL}{fingerprint(new)}",
        card=local_card(sample, new, found, unseen, after),
        golden=new.golden_cases(case.inputs for case in pack.golden),
    )
    gain = intervals.around(float(gains.mean()), (gains - gains.mean()) / len(gains), None)
    return Recalibration(pack=new, slope=float(np.exp(line[0])), shift=float(line[1]), after=after, brier_gain=gain)


def install(recalibration: Recalibration) -> None:
    """Add it beside the model that it came from, which stays as it is."""
    if not recalibration.helps:
        raise RefusedError(NO_GAIN)
    add_model(recalibration.pack)


def _fit(pack: Pack, outcome: str, rows: np.ndarray, found: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, float]:
    """The likeliest line, and the standard error of its shift, by Fisher scoring. `line` is only where it starts.

    It goes through the pack's own prediction, where blanks are averaged and one outcome may be a share of another.
    """
    rows, found = rows[:MOST_FITTED], found[:MOST_FITTED]
    step, pace, nudge = np.zeros(2), 1.0, 1e-3
    for _ in range(50):
        risks, *nudged = (_rescaled(pack, outcome, at).risks(rows)[outcome] for at in (line, *line + nudge * np.eye(2)))
        slopes = (np.array(nudged) - risks) / nudge
        weighted = slopes / np.maximum(risks * (1 - risks), 1e-9)
        curvature = weighted @ slopes.T + np.diag(PRIOR_SD**-2)
        uphill = weighted @ (found - risks) - line / PRIOR_SD**2
        # Where no line fits well, full steps swing to and fro around the best one.
        pace /= 2 if uphill @ step < -0.5 * step @ curvature @ step else 1
        step = pace * np.linalg.solve(curvature, uphill)
        line = line + step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return line, float(curvature[1, 1] ** -0.5)


def _rescaled(pack: Pack, outcome: str, line: np.ndarray, shift_sd: float = 0) -> Pack:
    """`shift_sd` widens each patient's range by the uncertainty of this fit."""
    new = pack.outcomes[outcome].rescaled(float(np.exp(line[0])), float(line[1]))
    spread = np.random.default_rng(SEED).normal(0, shift_sd, new.draws)
    if new.refits:
        new = replace(new, refits=replace(new.refits, intercept=new.refits.intercept + spread))
    elif new.lines is not None:
        new = replace(new, lines=new.lines + np.outer(spread, (0, 1)))
    return replace(pack, outcomes=pack.outcomes | {outcome: new})


def _free_id(model_id: str) -> str:
    stem, taken = model_id.partition("-local-")[0][:28], model_ids()
    return next(name for n in count(1) if (name := f"{stem}-local-{n}") not in taken)
