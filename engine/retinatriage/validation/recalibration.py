"""A new version of a model whose risks fit a clinic.

Patients with no earlier exam give a slope and a shift of the pack's log-odds. Those with one give a factor on the
course model's rate.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np
from msgspec.structs import replace

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.models.card import Interval
from retinatriage.models.course.exams import LastExam
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.library import add_model, model_ids
from retinatriage.models.pack import ROWS_AT_ONCE, Pack
from retinatriage.models.packfile import fingerprint
from retinatriage.models.superseded import FAULTS, LOCAL_ID, is_superseded
from retinatriage.models.tables import logit, probability
from retinatriage.validation import intervals
from retinatriage.validation.calibration import fisher_scoring, log_odds_gradient
from retinatriage.validation.local import LOCAL, SAY_WHICH, require_cases
from retinatriage.validation.local_card import local_card
from retinatriage.validation.rates import RATE_OF, rate_factor, with_rate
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
    outcome: str
    slope: float | None
    shift: float | None
    rate_factor: float | None
    """Each of the three is `None` where too few patients speak of it."""
    after: Summary
    """Each patient's risk comes from a fit on the other folds."""
    brier_gain: Interval
    """The fall in the Brier score, on the same held-out risks."""

    @property
    def helps(self) -> bool:
        return self.brier_gain.low > 0


def recalibrate(sample: Sample, progress: Progress = quietly) -> Recalibration:
    pack, outcome = sample.pack, sample.outcome
    if sample.eye:
        raise RefusedError("Only an outcome of the whole patient can be recalibrated. Each eye's risk moves with it.")
    if sample.assumed:
        raise RefusedError(f"Recalibrating to the wrong outcome would make every risk wrong. {SAY_WHICH}")
    if is_superseded(pack.id, pack.version):
        raise RefusedError(f"Model “{pack.id}” cannot be recalibrated again. {FAULTS} Recalibrate “labs” instead.")
    if sample.unread:
        raise RefusedError(" ".join(("Recalibrating without a main input would skew every risk.", *sample.unread)))
    examined = sample.take(np.flatnonzero(sample.examined))
    require_cases(examined.y, FEWEST_CASES, "Recalibration")
    # Sorted first, so that the order of a file's rows cannot change the folds.
    keys = [examined.y, *examined.exams, *examined.rows.T]
    examined = examined.take(np.random.default_rng(SEED).permutation(np.lexsort(keys)))
    y, fits = examined.y, _Fits(examined)
    folds = folds_of(y, examined.patients)

    new, line, factor = fits.fitted_to(np.ones(len(y), bool))
    out_of_fold = {name: np.empty(len(y)) for name in pack.outcomes}
    for fold in range(FOLDS):
        progress("Recalibrating", (fold + 1) / (FOLDS + 1))
        test = folds == fold
        fitted, *_ = fits.fitted_to(~test)
        for name, risks in examined.take(np.flatnonzero(test)).risks(fitted).items():
            out_of_fold[name][test] = risks
    after = summarise(y, out_of_fold[outcome])
    gains = (examined.risks()[outcome] - y) ** 2 - (out_of_fold[outcome] - y) ** 2

    new = replace(
        new,
        id=_free_id(pack.id),
        version=f"{pack.version.partition(LOCAL)[0]}{LOCAL}{fingerprint(new)}",
        card=local_card(sample, new, y, out_of_fold, after, rescaled=line is not None),
        golden=new.golden_cases(case.inputs for case in pack.golden),
    )
    return Recalibration(
        pack=new,
        outcome=outcome,
        slope=None if line is None else float(np.exp(line[0])),
        shift=None if line is None else float(line[1]),
        rate_factor=factor,
        after=after,
        brier_gain=intervals.around(float(gains.mean()), (gains - gains.mean()) / len(gains), None),
    )


def install(recalibration: Recalibration) -> None:
    """Add it beside the model that it came from, which stays as it is."""
    if not recalibration.helps:
        raise RefusedError(NO_GAIN)
    add_model(recalibration.pack)


def folds_of(y: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """Deal the cases and the non-cases evenly into folds. A patient's rows all go where their case or last row went."""
    order = np.argsort(y, kind="stable")
    folds = np.argsort(order) % FOLDS
    if patients is None:
        return folds
    by_patient = dict(zip(patients[order].tolist(), folds[order].tolist(), strict=True))
    return np.array([by_patient[patient] for patient in patients.tolist()])


class _Fits:
    """Fits the line and the rate to any part of a sample, each on the patients who speak of it, if they are enough."""

    def __init__(self, sample: Sample) -> None:
        self._sample, findings = sample, sample.exams.findings
        has_course = forecaster_for(sample.pack) is not None
        self._first = self._enough((findings == LastExam.UNKNOWN) | (not has_course))
        has_rate = has_course and sample.timed and sample.outcome in RATE_OF
        self._followed = self._enough((sample.exams.years > 0) & has_rate)
        if not len(self._first) and not len(self._followed):
            raise RefusedError(
                f"Recalibration needs {FEWEST_CASES} cases and {FEWEST_CASES} non-cases, either among patients with "
                "no earlier graded exam, or among pairs of exams in the history, which `validate --forecasts` checks."
            )
        self._fills = _Fills(sample.pack, sample.outcome, sample.pack.marked(sample.rows[self._first]))
        self._line = np.zeros(2)

    def fitted_to(self, in_fold: np.ndarray) -> tuple[Pack, np.ndarray | None, float | None]:
        """Return the pack as fitted to the rows that `in_fold` marks, with its line and its rate's factor."""
        pack, outcome, line, factor = self._sample.pack, self._sample.outcome, None, None
        if len(self._first):
            line, shift_sd = _fit(self._fills, self._sample.y[self._first], in_fold[self._first], self._line)
            pack, self._line = _rescaled(pack, outcome, line, shift_sd), line
        if len(self._followed):
            followed = self._sample.take(self._followed[in_fold[self._followed]])
            factor = rate_factor(pack, outcome, followed.rows, followed.exams, followed.y)
            pack = with_rate(pack, outcome, factor)
        return pack, line, factor

    def _enough(self, chosen: np.ndarray) -> np.ndarray:
        """Return the chosen rows up to `MOST_FITTED`, or none if they hold too few cases or non-cases."""
        cases = self._sample.y[chosen].sum()
        return np.flatnonzero(chosen & (min(cases, chosen.sum() - cases) >= FEWEST_CASES))[:MOST_FITTED]


class _Fills:
    """An outcome's risks under any line, at the cost of one prediction.

    A row's risk is a mean over the reference rows that fill its blanks, and one outcome may be a share of others. A
    line moves only the outcome's own log-odds, so those and the other shares are worked out once.
    """

    def __init__(self, pack: Pack, outcome: str, rows: np.ndarray) -> None:
        def shares(name: str | None) -> list[str]:
            own = pack.outcomes[name] if name else None
            return [name, *filter(None, [own.and_within]), *shares(own.within)] if name and own else []

        first, *others = (pack.outcomes[name].scorer(pack.reference) for name in shares(outcome))
        blank = np.isnan(rows).any(axis=1)
        self._rows, self._parts = len(rows), []
        for alike in np.flatnonzero(blank), np.flatnonzero(~blank):
            for start in range(0, len(alike), ROWS_AT_ONCE):
                some = rows[part := alike[start : start + ROWS_AT_ONCE]]
                around = np.prod([scorer.filled(some) for scorer in others], axis=0)
                self._parts.append((part, logit(first.filled(some)).astype(np.float32), around.astype(np.float32)))

    def at(self, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's risk, and how fast it moves with each of the line's two numbers."""
        y = np.empty((3, self._rows))
        for part, log_odds, around in self._parts:
            own = probability((steeper := float(np.exp(line[0])) * log_odds) + float(line[1]))
            moves = (risks := own * around) * (1 - own)
            y[:, part] = [each.mean(axis=1) for each in (risks, moves * steeper, moves)]
        return y[0], y[1:]


def _fit(fills: _Fills, y: np.ndarray, in_fold: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit the line to the `in_fold` rows, starting from `line`, and return it with its shift's standard error."""

    def predict(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risks, gradient = (each[..., in_fold] for each in fills.at(line))
        return risks, log_odds_gradient(risks, gradient)

    line, information = fisher_scoring(y[in_fold], predict, np.zeros(2), PRIOR_SD, start=line, tolerance=1e-3)
    return line, float(information[1, 1] ** -0.5)


def _rescaled(pack: Pack, outcome: str, line: np.ndarray, shift_sd: float) -> Pack:
    """Apply a line to an outcome. `shift_sd` widens each patient's range by the uncertainty of this fit."""
    new = pack.outcomes[outcome].rescaled(float(np.exp(line[0])), float(line[1]))
    spread = np.random.default_rng(SEED).normal(0, shift_sd, new.draws)
    if new.refits:
        new = replace(new, refits=replace(new.refits, intercept=new.refits.intercept + spread))
    elif new.lines is not None:
        new = replace(new, lines=new.lines + np.outer(spread, (0, 1)))
    return replace(pack, outcomes=pack.outcomes | {outcome: new})


def _free_id(model_id: str) -> str:
    stem, taken = model_id.partition(LOCAL_ID)[0][:28], model_ids()
    return next(name for n in count(1) if (name := f"{stem}{LOCAL_ID}{n}") not in taken)
