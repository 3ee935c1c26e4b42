"""Additive members: log-odds as a sum of one lookup table for each input.

A table is a polynomial in each of its bins, so it holds regressions, boosted stumps and splines, and any weighted sum
of them, without loss.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct

from retinatriage.models.interaction import Interaction
from retinatriage.models.joint import complete_terms
from retinatriage.models.mixtures import Rows, joined
from retinatriage.models.onset import OnsetTerm

HIGHEST_POWER = 5
LEAST_PROBABILITY = 5e-7
LOWEST_LOG_ODDS = -80
SAFE_LOG_ODDS = 300
"""Odds are multiplied only where no product of two can overflow."""


def scaled(values: np.ndarray, log: bool) -> np.ndarray:
    return np.log1p(values) if log else values


def probability(log_odds: np.ndarray) -> np.ndarray:
    against = np.asarray(np.maximum(log_odds, float(LOWEST_LOG_ODDS)))
    return from_odds_against(np.exp(np.negative(against, out=against), out=against))


def from_odds_against(odds: np.ndarray) -> np.ndarray:
    """Probabilities, written over the odds."""
    odds += 1
    return np.asarray(np.divide(1, odds, out=odds))


def logit(probabilities: np.ndarray) -> np.ndarray:
    """Finite even where a forest is unanimous."""
    within = probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(within / (1 - within)))


class LookupTable(Struct, frozen=True, omit_defaults=True):
    """One input's term. `levels` and `slopes` have a value for each bin, after any leading axis of refits."""

    cuts: np.ndarray
    levels: np.ndarray
    slopes: np.ndarray
    log: bool
    curves: tuple[np.ndarray, ...] = ()
    """The coefficients of the square, the cube and so on."""

    def __post_init__(self) -> None:
        if self.cuts.ndim != 1 or (self.cuts[1:] < self.cuts[:-1]).any():
            raise ValueError("a table's cuts must be one rising list")
        if {c.shape for c in self.coefficients} != {(*self.levels.shape[:-1], len(self.cuts) + 1)}:
            raise ValueError("a table needs one level and one slope for each bin")
        if len(self.coefficients) > HIGHEST_POWER + 1:
            raise ValueError(f"a table has powers above {HIGHEST_POWER}")

    @property
    def coefficients(self) -> tuple[np.ndarray, ...]:
        return self.levels, self.slopes, *self.curves


NO_TABLE = LookupTable(np.empty(0), np.zeros(1), np.zeros(1), log=False)
"""For an input that acts through a joint term alone."""


class Tables(Struct, frozen=True, dict=True, omit_defaults=True, tag="tables"):
    """A table for each of a pack's inputs, in order, and at most one joint term."""

    intercept: np.ndarray
    tables: tuple[LookupTable, ...]
    interaction: Interaction | None = None
    onset: OnsetTerm | None = None

    @property
    def joint(self) -> Interaction | OnsetTerm | None:
        return self.interaction or self.onset

    def check(self, inputs: int, refits: bool = False) -> None:
        if len(self.tables) != inputs:
            raise ValueError("a member needs one table for each input")
        if self.intercept.ndim != refits or {t.levels.shape[:-1] for t in self.tables} != {self.intercept.shape}:
            raise ValueError("a member's tables and intercept differ in their number of refits")
        if self.interaction and self.onset:
            raise ValueError("a member can have only one joint term")
        if self.joint:
            self.joint.check(inputs, self.intercept.shape)

    def terms(self, rows: np.ndarray) -> np.ndarray:
        """Each input's term, as [refit,] row, input. A blank's term is NaN."""
        coefficients, firsts, logs = self._end_to_end
        if len(rows) == 1:  # One patient waits for this, and one comparison beats a search of each table.
            tops, inputs = self._tops
            bins = np.add.reduceat(tops <= rows.take(inputs), firsts, dtype=int)[None]
        else:
            bins = np.array([t.cuts.searchsorted(each, "right") for t, each in zip(self.tables, rows.T, strict=True)]).T
        values = np.log1p(rows, out=rows.astype(float), where=logs)
        terms, *lower = coefficients.take(bins + firsts, axis=-1)
        for coefficient in lower:
            terms = terms * values + coefficient
        return np.asarray(terms)

    def log_odds(self, rows: Rows) -> np.ndarray:
        sums = joined(rows, lambda values: np.atleast_3d(self.terms(values).T), np.add)
        extra = complete_terms(self.joint, np.asarray(rows)) if self.joint else 0
        return np.asarray(self.intercept[..., None] + sums.T.reshape(*self.intercept.shape, len(sums)) + extra)

    def rescaled(self, slope: float, shift: float) -> "Tables":
        """The member whose log-odds are `slope` × these + `shift`."""
        tables = tuple(
            LookupTable(t.cuts, t.levels * slope, t.slopes * slope, t.log, tuple(c * slope for c in t.curves))
            for t in self.tables
        )
        interaction = self.interaction and self.interaction.rescaled(slope)
        onset = self.onset and self.onset.rescaled(slope)
        return Tables(np.asarray(self.intercept * slope + shift), tables, interaction, onset)

    @cached_property
    def _tops(self) -> tuple[np.ndarray, np.ndarray]:
        """For each bin of all tables, its upper cut and its input."""
        tops = np.concatenate([np.r_[t.cuts, np.nan] for t in self.tables])
        return tops, np.arange(len(self.tables)).repeat([len(t.cuts) + 1 for t in self.tables])

    @cached_property
    def _end_to_end(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All bins' coefficients from the highest power down, each table's first bin, and whether it takes logs."""
        ends = np.cumsum([0, *(len(t.cuts) + 1 for t in self.tables)])
        coefficients = np.zeros((max(len(t.coefficients) for t in self.tables), *self.intercept.shape, ends[-1]))
        for table, first, end in zip(self.tables, ends, ends[1:], strict=False):
            coefficients[-len(table.coefficients) :, ..., first:end] = table.coefficients[::-1]
        return coefficients, ends[:-1], np.array([t.log for t in self.tables])
