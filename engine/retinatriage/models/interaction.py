"""The one exception to an additive member's sum: a curve over one input that another input fades in."""

import numpy as np
from msgspec import Struct


class Interaction(Struct, frozen=True):
    """Adds weight(`gate` input) × curve(`input`) to the log-odds. Inputs are places in the pack's row."""

    gate: int
    full_at: float
    none_at: float
    """The weight runs straight from 0 here to 1 at `full_at`, and stays level beyond both."""
    input: int
    knots: np.ndarray
    values: np.ndarray
    """The curve at each knot, after any leading axis of refits. It too stays level beyond its ends."""

    def check(self, inputs: int, refits: tuple[int, ...]) -> None:
        if not (0 <= self.gate < inputs and 0 <= self.input < inputs) or self.full_at == self.none_at:
            raise ValueError("an interaction needs two of the pack's inputs, and a span to fade over")
        if not self.knots.size or self.knots.ndim != 1 or self.values.shape != (*refits, len(self.knots)):
            raise ValueError("an interaction needs one value for each knot")

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """0 where the gate is blank."""
        along = (rows[..., self.gate] - self.none_at) / (self.full_at - self.none_at)
        return np.asarray(np.fmax(along, 0).clip(max=1))

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """By knot, then row: how much of that knot's value each row's term holds."""
        return np.asarray(self.weights(rows) * self._between(rows))

    def terms(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.values @ self.shares(rows))

    def filled_terms(self, rows: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """As [refit,] row, reference row: each row with its blanks taken from each reference row."""
        blank = np.isnan(rows[..., None])
        weights = np.where(blank[:, self.gate], self.weights(reference), self.weights(rows)[:, None])
        own, theirs = (self.values @ self._between(each) for each in (rows, reference))
        return np.asarray(weights * np.where(blank[:, self.input], theirs[..., None, :], own[..., None]))

    def _between(self, rows: np.ndarray) -> np.ndarray:
        return np.array([np.interp(rows[:, self.input], self.knots, unit) for unit in np.eye(len(self.knots))])
