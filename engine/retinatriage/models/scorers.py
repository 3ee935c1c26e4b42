"""A member's probabilities when a reference population stands in for whatever is not known."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from retinatriage.models.joint import AveragedTerm, held_on_axis
from retinatriage.models.members import Member
from retinatriage.models.mixtures import Filled, Walks
from retinatriage.models.tables import SAFE_LOG_ODDS, Tables, from_odds_against, probability

MIXED_ROWS_AT_ONCE = 8192


class Scorer:
    """Each method's last axis runs over the reference rows, unless none is needed. Its mean is the risk."""

    exact_up_to = 5
    """With more known inputs than this, Shapley values are sampled."""
    rounds = 1
    """How many walks start from each reference row."""
    joint_places: Sequence[int] = ()
    """Of the inputs that `coalitions` is quickest with if they come first."""

    def __init__(self, member: Member, lines: np.ndarray | None, reference: np.ndarray) -> None:
        self._member, self._reference = member, reference
        self._lines = np.array([[1, 0]] if lines is None else lines, np.float32)
        self._constants = np.where(np.ptp(reference, axis=0) == 0, reference[0], np.nan)

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """For each row, with its blanks taken from each reference row."""
        return probability(self._log_odds(rows))

    def refitted(self, row: np.ndarray) -> np.ndarray:
        """As `filled`, for one row under each bootstrap refit."""
        slopes, shifts = self._lines.T[..., None]
        return probability(slopes * self._log_odds(row[None]) + shifts)

    def coalitions(self, row: np.ndarray, known: list[int]) -> np.ndarray:
        """For each subset of the inputs at the `known` places; bit i of a subset's index stands for the i-th."""
        rows = np.tile(row, (1 << len(known), 1))
        rows[:, known] = np.where(np.arange(len(rows))[:, None] >> np.arange(len(known)) & 1, row[known], np.nan)
        return self.filled(rows)

    def walked(self, walks: Walks) -> np.ndarray:
        """By way, step and start."""
        return probability(self._member.log_odds(walks)).reshape(2, -1, len(walks.origins))

    def _with_constants(self, rows: np.ndarray) -> np.ndarray:
        """Fill the blanks that every reference row would fill alike."""
        return np.where(np.isnan(rows), self._constants, rows)

    def _log_odds(self, rows: np.ndarray) -> np.ndarray:
        rows = self._with_constants(rows)
        if not np.isnan(rows).any():
            return self._member.log_odds(rows)[:, None]
        step = MIXED_ROWS_AT_ONCE // len(self._reference)
        parts = [Filled(rows[start : start + step], self._reference) for start in range(0, len(rows), step)]
        return np.concatenate([self._member.log_odds(part) for part in parts]).reshape(len(rows), -1)


class _Odds(NamedTuple):
    """By reference row. Knowing one more input multiplies the odds against, which takes one product and no exp."""

    start: np.ndarray
    """With no input known. With a joint term it has an axis for each known input, from the last to the first."""
    factors: np.ndarray
    """One for each known input."""
    joint: tuple[int, ...]
    """The places, among the known inputs, of those in the joint term. Their factors are already in `start`."""


def _shape(players: int, joint: tuple[int, ...], reference_rows: int) -> tuple[int, ...]:
    """Return the full shape of `_Odds.start`, which has length 1 on the axis of an input that changes nothing."""
    return (*(2 if player in joint else 1 for player in reversed(range(players))), reference_rows)


class Additive(Scorer):
    """The fast path, for a member whose log-odds are a sum over the inputs and at most one joint term."""

    exact_up_to = 12
    rounds = 8

    def __init__(self, member: Tables, refits: Tables | None, lines: np.ndarray | None, reference: np.ndarray) -> None:
        super().__init__(member, lines, reference)
        self._tables, self._refits = member, refits
        self._reference_terms = np.ascontiguousarray(member.terms(reference).T)
        self._reference_log_odds = member.intercept + self._reference_terms.sum(axis=0)
        self._joint = AveragedTerm(member.joint, reference) if member.joint else None
        self._refitted_joint = AveragedTerm(refits.joint, reference) if refits and refits.joint else None
        self.joint_places = member.joint.places if member.joint else ()

    def refitted(self, row: np.ndarray) -> np.ndarray:
        if self._refits is None:
            return super().refitted(row)
        row = self._with_constants(row)
        blank = np.isnan(row)
        known = self._refits.intercept + self._refits.terms(np.where(blank, 0, row)[None])[:, 0] @ ~blank
        log_odds = known.astype(np.float32)[:, None]
        if blank.any():
            log_odds = log_odds + (blank @ self._refitted_reference_terms).reshape(len(known), -1)
        if self._refitted_joint:
            log_odds += self._refitted_joint.of_row(row)
        return probability(log_odds)

    def coalitions(self, row: np.ndarray, known: list[int]) -> np.ndarray:
        if not (odds := self._odds(row, known)):
            return super().coalitions(row, known)
        # The first block holds each coalition of the inputs up to the joint term's last.
        first, start, count = max(odds.joint, default=-1) + 1, odds.start, len(self._reference)
        for player in sorted({*range(first)}.difference(odds.joint)):
            start = start * np.where(held_on_axis(player), odds.factors[player], 1)
        blocks = np.empty((1 << len(known) - first, count << first))
        blocks[0].reshape(*[2] * first, count)[:] = start
        # Each further input doubles the blocks that are worked out.
        for step, factor in enumerate(np.tile(odds.factors[first:], 1 << first)):
            np.multiply(blocks[: 1 << step], factor, out=blocks[1 << step : 2 << step])
        return from_odds_against(blocks.reshape(-1, count))

    def walked(self, walks: Walks) -> np.ndarray:
        if not (odds := self._odds(walks.row, np.flatnonzero(~np.isnan(walks.row)).tolist())):
            return super().walked(walks)
        factors, count = odds.factors, len(self._reference)
        factors[list(odds.joint)] = 1
        there, back = against = np.empty((2, len(walks.places) + 1, len(walks.origins)))
        there[0] = 1
        for step, factor in enumerate(factors.take(walks.places * count + walks.origins)):
            np.multiply(there[step], factor, out=there[step + 1])
        np.divide(there[-1], there, out=back)
        starts = np.broadcast_to(odds.start, _shape(len(factors), odds.joint, count))
        against *= starts.take(walks.subsets(odds.joint) * count + walks.origins)
        return from_odds_against(against)

    def _odds(self, row: np.ndarray, known: list[int]) -> _Odds | None:
        """Return `None` where a product of them could overflow."""
        changes = (self._reference_terms - self._tables.terms(row[None]).T)[known]
        start = self._reference_log_odds
        joint: tuple[int, ...] = ()
        if self._joint:
            joint = tuple(player for player, place in enumerate(known) if place in self._joint.places)
            start = start + self._joint.by_coalition(row, known)
            for player in joint:
                if self._has_table[known[player]]:
                    start = start - held_on_axis(player) * changes[player]
        if abs(changes).sum(axis=0).max() + abs(start).max() > SAFE_LOG_ODDS:
            return None
        return _Odds(np.exp(-start), np.exp(changes), joint)

    @cached_property
    def _has_table(self) -> list[bool]:
        """For each input, whether it has a term of its own."""
        return [any(map(np.any, table.coefficients)) for table in self._tables.tables]

    @cached_property
    def _refitted_reference_terms(self) -> np.ndarray:
        """By input, then refit and reference row. Single precision is ample for a range, and twice as quick."""
        assert self._refits
        terms = self._refits.terms(self._reference)
        return np.ascontiguousarray(terms.reshape(-1, terms.shape[-1]).T, np.float32)

    def _log_odds(self, rows: np.ndarray) -> np.ndarray:
        rows = self._with_constants(rows)
        blank = np.isnan(rows)
        known = self._tables.intercept + np.where(blank, 0, self._tables.terms(rows)).sum(axis=1, keepdims=True)
        alike, varying = self._joint.of_rows(rows) if self._joint else (0, [])
        if not blank.any():
            return np.asarray(known + alike)
        log_odds = blank.astype(float) @ self._reference_terms
        log_odds += known + alike
        for which, terms in varying:
            log_odds[which] += terms
        return np.asarray(log_odds)
