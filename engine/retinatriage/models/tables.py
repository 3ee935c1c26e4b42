"""Additive members: log-odds as a sum of one lookup table for each input.

A table is a straight line in each of its bins, so it holds boosted stumps and linear splines, and any weighted sum
of them, without loss.
"""

import numpy as np
from msgspec import Struct


def scaled(values: np.ndarray, log: bool) -> np.ndarray:
    return np.log1p(values) if log else values


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


class Table(Struct, frozen=True):
    """One input's term. `levels` and `slopes` have a value for each bin, after any leading axis of refits."""

    cuts: np.ndarray
    levels: np.ndarray
    slopes: np.ndarray
    log: bool

    def __post_init__(self) -> None:
        if not self.levels.shape == self.slopes.shape or self.levels.shape[-1:] != (len(self.cuts) + 1,):
            raise ValueError("a table needs one level and one slope for each bin")

    def term(self, values: np.ndarray) -> np.ndarray:
        bins = self.cuts.searchsorted(values, side="right")
        return np.asarray(self.levels[..., bins] + self.slopes[..., bins] * scaled(values, self.log))


class Tables(Struct, frozen=True, tag="tables"):
    """A table for each of a pack's inputs, in order."""

    intercept: np.ndarray
    tables: tuple[Table, ...]

    def terms(self, rows: np.ndarray) -> np.ndarray:
        """Each input's term, as [refit,] row, input. A blank's term is NaN."""
        return np.stack([table.term(column) for table, column in zip(self.tables, rows.T, strict=True)], axis=-1)

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.intercept[..., None] + self.terms(rows).sum(axis=-1))

    def rescaled(self, slope: float, shift: float) -> "Tables":
        """The member whose log-odds are `slope` × these + `shift`."""
        tables = tuple(Table(t.cuts, t.levels * slope, t.slopes * slope, t.log) for t in self.tables)
        return Tables(np.asarray(self.intercept * slope + shift), tables)
