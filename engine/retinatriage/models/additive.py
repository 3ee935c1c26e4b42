"""An additive member's probabilities when a reference population stands in for whatever is not known."""

from functools import cached_property

import numpy as np

from retinatriage.models.tables import Tables, probability


class Additive:
    """Each method's last axis runs over the reference rows; its mean is the risk."""

    def __init__(self, member: Tables, refits: Tables | None, reference: np.ndarray) -> None:
        self._member, self._refits, self._reference = member, refits or member, reference
        self._reference_terms = member.terms(reference)

    @cached_property
    def _refitted_reference_terms(self) -> np.ndarray:
        return self._refits.terms(self._reference)

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """For each row, with its blanks taken from each reference row."""
        return _filled(self._member, self._reference_terms, rows)

    def refitted(self, row: np.ndarray) -> np.ndarray:
        """As `filled`, for one row under each bootstrap refit."""
        return _filled(self._refits, self._refitted_reference_terms, row[None])

    def coalitions(self, row: np.ndarray) -> np.ndarray:
        """For each subset of the row's known inputs; bit i of a subset's index stands for the i-th known input."""
        known = ~np.isnan(row)
        factors = np.exp(self._reference_terms - self._member.terms(row[None])).T[known]
        against = np.empty((1 << len(factors), len(self._reference)))
        against[0] = np.exp(-self._member.intercept - self._reference_terms.sum(axis=1))
        # Knowing one more input multiplies the odds, so each doubling of the table takes one product and no exp.
        for i, factor in enumerate(factors):
            np.multiply(against[: 1 << i], factor, out=against[1 << i : 2 << i])
        against += 1
        return np.asarray(np.reciprocal(against, out=against))


def _filled(member: Tables, reference_terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
    blank = np.isnan(rows)
    known = member.intercept[..., None] + np.where(blank, 0, member.terms(rows)).sum(axis=-1)
    borrowed = blank.astype(float) @ reference_terms.swapaxes(-1, -2) if blank.any() else 0
    return probability(known[..., None] + borrowed)
