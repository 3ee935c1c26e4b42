"""Exact Shapley values from the value of every coalition."""

from functools import cache
from math import comb

import numpy as np


def shapley_values(coalition_values: np.ndarray) -> np.ndarray:
    """One value for each player, where bit i of a coalition's index says whether it holds player i."""
    return np.asarray(_weights(len(coalition_values).bit_length() - 1) @ coalition_values)


@cache
def _weights(players: int) -> np.ndarray:
    holds = np.arange(1 << players) >> np.arange(players)[:, None] & 1
    others = holds.sum(axis=0) - holds
    by_others = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    return np.asarray((2 * holds - 1) * by_others[others])
