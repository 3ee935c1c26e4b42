"""Joint terms: the part of an additive member's log-odds that depends on a few inputs together."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np


class Column(NamedTuple):
    """One input of a joint term. The arrays of all its columns broadcast together, with reference rows last."""

    values: np.ndarray
    """The patient's where `held`, and the reference rows' elsewhere."""
    held: np.ndarray | bool
    reference: np.ndarray
    blank: bool = False
    """Whether the patient has no value, as against one that a coalition leaves out."""


class JointTerm(Protocol):
    @property
    def places(self) -> tuple[int, ...]:
        """Its inputs' places in the pack's row."""

    def terms(self, columns: Sequence[Column]) -> np.ndarray:
        """Return the log-odds that it adds, after any leading axis of refits."""


def curve(x: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Join `values` at `knots` by straight lines, level beyond both ends. With refits, `x` must have one axis."""
    if values.ndim == 1:
        return np.asarray(np.interp(x, knots, values))
    places = np.arange(len(knots), dtype=values.dtype)
    along = np.interp(x, knots, places)
    if len(along) == 1:  # One patient waits for this, and plain floats take a fraction of the time of arrays.
        before, beyond = divmod(along.item(), 1)
        ends = values[:, int(before) : int(before) + 2]
        return np.asarray(ends[:, :1] * (1 - beyond) + ends[:, -1:] * beyond)
    return np.asarray(values @ np.maximum(1 - abs(along.astype(values.dtype) - places[:, None]), 0))


@cache
def held_on_axis(player: int) -> np.ndarray:
    """Return [left out, held] on a known input's own axis. The axes end with the first input and reference rows."""
    return np.array([False, True]).reshape((2,) + (1,) * (player + 1))


def complete_terms(term: JointTerm, rows: np.ndarray) -> np.ndarray:
    """Return the term of rows without blanks, as [refit,] row."""
    return term.terms([Column(rows[:, place], True, rows[:, place]) for place in term.places])


class AveragedTerm:
    """A joint term beside a reference population, whose rows stand in for what is not known."""

    def __init__(self, term: JointTerm, reference: np.ndarray) -> None:
        self._term, self.places = term, list(term.places)
        # One value stands for a column that never varies, so that a blank there costs nothing.
        columns = (column if np.ptp(column) else column[:1] for column in reference.T[self.places])
        self._blanks = [Column(column, False, column, blank=True) for column in columns]

    def of_row(self, row: np.ndarray) -> np.ndarray:
        """Return one row's term, as [refit,] reference row."""
        own = row[self.places, None]
        return self._term.terms(self._columns(own, np.isnan(own[:, 0]).tolist()))

    def of_rows(self, rows: np.ndarray) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        """Return the rows' terms in two parts.

        The first is a column of those that are alike for all reference rows, with 0 for the rest. The second holds the
        rest: the places of some rows, and their terms by reference row.
        """
        own = rows.T[self.places, :, None]
        blank = np.isnan(own[..., 0])
        patterns = (1 << np.arange(len(own))) @ blank
        alike, varying = np.zeros((len(rows), 1)), []
        for pattern in set(patterns.tolist()):
            which = np.flatnonzero(patterns == pattern)
            terms = self._term.terms(self._columns(own[:, which], blank[:, which[0]].tolist()))
            if terms.shape[-1] == 1:
                alike[which] = terms
            else:
                varying.append((which, terms))
        return alike, varying

    def by_coalition(self, row: np.ndarray, known: Sequence[int]) -> np.ndarray:
        """Return the term for each coalition of the `known` places, on the axes of `held_on_axis`."""
        columns = []
        for place, column in zip(self.places, self._blanks, strict=True):
            if place in known:
                held = held_on_axis(known.index(place))
                column = Column(np.where(held, row[place], column.reference), held, column.reference)
            columns.append(column)
        return self._term.terms(columns)

    def _columns(self, own: np.ndarray, blank: Sequence[bool]) -> list[Column]:
        return [
            stand_in if is_blank else Column(values, True, stand_in.reference)
            for values, is_blank, stand_in in zip(own, blank, self._blanks, strict=True)
        ]
