"""Each row's three main reasons, at a small part of a waterfall's cost.

A Shapley value averages what an input adds at every place in an order. In log-odds, what it adds when it comes first
and when it comes last nearly settles that average. The first depends on its value alone, so it is looked up. The last
takes a prediction for each row, so it is made only for close contests and for rows whose inputs interact, as age and
duration do in the young. Where a sample of the list shows that this is not enough, every input of every row gets both.
"""

import numpy as np
from msgspec.structs import replace

from retinatriage.care.wording import MAIN_REASONS
from retinatriage.models.course.exams import Exams, LastExam
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.pack import Pack
from retinatriage.models.tables import logit
from retinatriage.programme.exam_reasons import after_a_clear_exam

LAST_EXAM = 1000
"""In place of an input's place, which is never as high."""
LOOKED_UP_VALUES, PAIRED_VALUES = 512, 64
CLOSE = 0.85
"""The runner-up's size, as a share of the leader's, above which the two are compared more exactly."""
TANGLED = 0.5
"""What a row's inputs add only together, as a share of the leader's size, above which all are compared more exactly."""
SAMPLE = 1000
COMPARED_AT_ONCE = 8192
ENOUGH_AGREEMENT = 0.985
YOUNG, DURATIONS = 50, 8
"""Under this age, so many durations stand in for a patient's own where the pack counts the age at onset."""


class Reasons:
    def __init__(self, pack: Pack, outcome: str, rows: np.ndarray) -> None:
        # Informative blanks are marked in the rows already, and a NaN here stands for an input that is withheld.
        self._pack = pack.up_to(outcome)
        if pack.informative_blanks:
            self._pack = replace(self._pack, informative_blanks=())
        self._outcome = outcome
        self._forecaster = forecaster_for(pack)
        self._baseline = self._log_odds(np.full((1, rows.shape[1]), np.nan))
        self._alone = [self._lookup(rows, place) for place in range(rows.shape[1])]
        self._is_quick = len(rows) > SAMPLE and self._quick_will_do(rows)

    def main(self, rows: np.ndarray, risks: np.ndarray, exams: Exams) -> np.ndarray:
        """Return the places of each row's main inputs, from 1, and negative where one lowers the risk. 0 is none.

        `risks` are the pack's own. `LAST_EXAM` stands for a clear exam.
        """
        effects = np.full((len(rows), rows.shape[1] + 1), np.nan)
        clear = np.zeros(len(rows), bool)
        if self._forecaster:
            clear = (exams.findings > LastExam.UNKNOWN) & ~exams.mild
            if clear.any():
                # Close contests are settled there, beside the exam.
                own = self._effects(rows[clear], risks[clear], settle=False)
                effects[clear] = after_a_clear_exam(
                    self._forecaster, rows[clear], exams.take(clear), self._baseline, own, risks[clear]
                )
        effects[~clear, :-1] = self._effects(rows[~clear], risks[~clear], settle=True)
        main = _largest(effects)
        return np.where(np.abs(main) == effects.shape[1], np.sign(main) * LAST_EXAM, main)

    def _risks(self, rows: np.ndarray) -> np.ndarray:
        return self._pack.risks(rows)[self._outcome]

    def _effects(self, rows: np.ndarray, risks: np.ndarray, settle: bool) -> np.ndarray:
        """Return each input's effect on the log-odds, with NaN for a blank."""
        return self._quick(rows, risks, settle) if self._is_quick else self._thorough(rows, risks)

    def _quick_will_do(self, rows: np.ndarray) -> bool:
        risks = self._risks(sample := rows[np.linspace(0, len(rows) - 1, SAMPLE).astype(int)])
        agree = _largest(self._quick(sample, risks))[:, 0] == _largest(self._thorough(sample, risks))[:, 0]
        return bool(agree.mean() >= ENOUGH_AGREEMENT)

    def _quick(self, rows: np.ndarray, risks: np.ndarray, settle: bool = True) -> np.ndarray:
        """Estimate the effects from the lookups.

        `settle` is whether to compare the two largest more exactly where they are close.
        """
        effects = self._first(rows)
        main = _largest(effects)
        sizes = np.take_along_axis(np.abs(effects), np.abs(main[:, :2]) - 1, axis=1)
        summed = self._baseline + np.nansum(effects, axis=1)
        tangled = np.abs(logit(risks) - summed) > TANGLED * sizes[:, 0]
        close = np.flatnonzero(settle & ~tangled & (main[:, 1] != 0) & (sizes[:, 1] > CLOSE * sizes[:, 0]))
        for places in np.abs(main[close, :2].T) - 1:
            effects[close, places] = (effects[close, places] + self._last(rows[close], risks[close], places)) / 2
        effects[tangled] = self._thorough(rows[tangled], risks[tangled])
        return effects

    def _thorough(self, rows: np.ndarray, risks: np.ndarray) -> np.ndarray:
        effects = self._first(rows)
        known = np.argwhere(~np.isnan(rows))
        for start in range(0, len(known), COMPARED_AT_ONCE):
            which, places = known[start : start + COMPARED_AT_ONCE].T
            effects[which, places] = (effects[which, places] + self._last(rows[which], risks[which], places)) / 2
        return effects

    def _first(self, rows: np.ndarray) -> np.ndarray:
        effects = [np.interp(column, *alone) for column, alone in zip(rows.T, self._alone, strict=True)]
        return np.where(np.isnan(rows), np.nan, np.column_stack(effects))

    def _last(self, rows: np.ndarray, risks: np.ndarray, places: np.ndarray) -> np.ndarray:
        without = rows.copy()
        without[np.arange(len(rows)), places] = np.nan
        others = self._risks(without)
        if self._pack.takes_onset:
            # A blank duration silences the age, whereas a waterfall pairs the age with other people's durations.
            age, years = (self._pack.inputs.index(name) for name in ("age", "diabetes_years"))
            young = np.flatnonzero((places == years) & (rows[:, age] < YOUNG))
            paired = without[young].repeat(DURATIONS, axis=0)
            durations = np.quantile(self._pack.reference[:, years], (np.arange(DURATIONS) + 0.5) / DURATIONS)
            paired[:, years] = np.tile(durations, len(young))
            others[young] = self._risks(paired).reshape(-1, DURATIONS).mean(axis=1)
        return np.asarray(logit(risks) - logit(others))

    def _lookup(self, rows: np.ndarray, place: int) -> tuple[np.ndarray, np.ndarray]:
        """Return some of an input's values in order, and what each adds when it is known first."""
        # As in `_last`, a duration meets other people's ages, and an age their durations.
        paired = self._pack.takes_onset and self._pack.inputs[place] in ("age", "diabetes_years")
        values, most = np.unique(rows[:, place]), PAIRED_VALUES if paired else LOOKED_UP_VALUES
        values = np.unique(np.append(values[:: len(values) // most + 1], np.fmax.reduce(values, initial=0)))
        values = values[~np.isnan(values)]
        others = self._pack.reference if paired else np.full((1, rows.shape[1]), np.nan)
        alone = np.tile(others, (len(values), 1))
        alone[:, place] = values.repeat(len(others))
        return values, logit(self._risks(alone).reshape(len(values), -1).mean(axis=1)) - self._baseline

    def _log_odds(self, rows: np.ndarray) -> np.ndarray:
        return logit(self._risks(rows))


def _largest(effects: np.ndarray) -> np.ndarray:
    """Return the signed places of each row's largest effects, as `Reasons.main` does."""
    sizes, rows = np.fmax(np.abs(effects), -1), np.arange(len(effects))
    main = np.zeros((len(effects), MAIN_REASONS), int)
    for turn in range(MAIN_REASONS):
        places = sizes.argmax(axis=1)
        signs = np.where(effects[rows, places] > 0, 1, -1)
        main[:, turn] = np.where(sizes[rows, places] < 0, 0, signs * (places + 1))
        sizes[rows, places] = -1
    return main
