"""A member's probabilities when a reference population stands in for whatever is not known."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from retinatriage.models.members import Member
from retinatriage.models.mixtures import Filled, Walks
from retinatriage.models.tables import Tables, probability

MIXED_ROWS_AT_ONCE = 8192
SAFE_LOG_ODDS = 600
"""Odds are multiplied only where no product of them can overflow."""


class Scorer:
    """Each method's last axis runs over the reference rows, unless none is needed. Its mean is the risk."""

    exact_up_to = 5
    """With more known inputs than this, Shapley values are sampled."""
    rounds = 1
    """How many walks start from each reference row."""

    def __init__(self, member: Member, lines: np.ndarray | None, reference: np.ndarray) -> None:
        self._member, self._reference = member, reference
        self._lines = np.array([[1, 0]] if lines is None else lines, np.float32)

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """For each row, with its blanks taken from each reference row."""
        return probability(self._log_odds(rows))

    def refitted(self, row: np.ndarray) -> np.ndarray:
        """As `filled`, for one row under each bootstrap refit."""
        slopes, shifts = self._lines.T[..., None]
        return probability(slopes * self._log_odds(row[None]) + shifts)

    def coalitions(self, row: np.ndarray) -> np.ndarray:
        """For each subset of the row's known inputs; bit i of a subset's index stands for the i-th known input."""
        known = np.flatnonzero(~np.isnan(row))
        rows = np.tile(row, (1 << len(known), 1))
        rows[:, known] = np.where(np.arange(len(rows))[:, None] >> np.arange(len(known)) & 1, row[known], np.nan)
        return self.filled(rows)

    def walked(self, walks: Walks) -> np.ndarray:
        """By way, step and start."""
        return probability(self._member.log_odds(walks)).reshape(2, -1, len(walks.starts))

    def _log_odds(self, rows: np.ndarray) -> np.ndarray:
        if not np.isnan(rows).any():
            return self._member.log_odds(rows)[:, None]
        step = MIXED_ROWS_AT_ONCE // len(self._reference)
        parts = [Filled(rows[start : start + step], self._reference) for start in range(0, len(rows), step)]
        return np.concatenate([self._member.log_odds(part) for part in parts]).reshape(len(rows), -1)


class Additive(Scorer):
    """The fast path, for a member whose log-odds are a sum over the inputs."""

    exact_up_to = 12
    rounds = 8

    def __init__(self, member: Tables, refits: Tables | None, lines: np.ndarray | None, reference: np.ndarray) -> None:
        super().__init__(member, lines, reference)
        self._tables, self._refits = member, refits
        self._reference_terms = np.ascontiguousarray(member.terms(reference).T)
        self._reference_log_odds = member.intercept + self._reference_terms.sum(axis=0)

    def refitted(self, row: np.ndarray) -> np.ndarray:
        if self._refits is None:
            return super().refitted(row)
        blank = np.isnan(row)
        known = self._refits.intercept + self._refits.terms(row[None])[:, 0, ~blank].sum(axis=1)
        borrowed = blank @ self._refitted_reference_terms if blank.any() else np.zeros(len(known), np.float32)
        log_odds = known.astype(np.float32)[:, None, None] + borrowed.reshape(len(known), 1, -1)
        return probability(self._with_interaction(log_odds, self._refits, row[None])[:, 0])

    def coalitions(self, row: np.ndarray) -> np.ndarray:
        changes = (self._reference_terms - self._tables.terms(row[None]).T)[~np.isnan(row)]
        largest = (np.abs(changes).sum(axis=0) + np.abs(self._reference_log_odds)).max()
        if largest > SAFE_LOG_ODDS or self._interacting(self._tables, row[None]).any():
            return super().coalitions(row)
        against = np.empty((1 << len(changes), len(self._reference)))
        against[0] = np.exp(-self._reference_log_odds)
        # Knowing one more input multiplies the odds, so each doubling of the table takes one product and no exp.
        for i, factor in enumerate(np.exp(changes)):
            np.multiply(against[: 1 << i], factor, out=against[1 << i : 2 << i])
        against += 1
        return np.asarray(np.divide(1, against, out=against))

    def walked(self, walks: Walks) -> np.ndarray:
        interacting = self._interacting(self._tables, walks.row[None]).any()
        return super().walked(walks) if interacting else self._plain.walked(walks)

    @cached_property
    def _plain(self) -> Scorer:
        return Scorer(replace(self._tables, interaction=None), None, self._reference)

    @cached_property
    def _refitted_reference_terms(self) -> np.ndarray:
        """By input, then refit and reference row. Single precision is ample for a range, and twice as quick."""
        assert self._refits
        terms = self._refits.terms(self._reference)
        return np.ascontiguousarray(terms.reshape(-1, terms.shape[-1]).T, np.float32)

    def _log_odds(self, rows: np.ndarray) -> np.ndarray:
        blank = np.isnan(rows)
        known = self._tables.intercept + np.where(blank, 0, self._tables.terms(rows)).sum(axis=1, keepdims=True)
        log_odds = known + blank.astype(float) @ self._reference_terms if blank.any() else known
        return self._with_interaction(log_odds, self._tables, rows)

    def _interacting(self, member: Tables, rows: np.ndarray) -> np.ndarray:
        """The rows for which the member is no plain sum. The rest keep the fast path."""
        if not member.interaction:
            return np.zeros(len(rows), bool)
        return np.asarray(member.interaction.weights(rows) + member.interaction.weights(self._reference).max() > 0)

    def _with_interaction(self, log_odds: np.ndarray, member: Tables, rows: np.ndarray) -> np.ndarray:
        if member.interaction and (which := self._interacting(member, rows)).any():
            stand_ins = self._reference[: log_odds.shape[-1]]
            log_odds[..., which, :] += member.interaction.filled_terms(rows[which], stand_ins)
        return log_odds
