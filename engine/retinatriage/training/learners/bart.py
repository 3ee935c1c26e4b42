"""Bayesian additive regression trees (Chipman, George and McCulloch) for log-odds.

Pólya-Gamma weights make each leaf's posterior normal, and each tree in turn is offered one more or one fewer split.
A tree is a heap: the root is node 1, and node i has the children 2i and 2i + 1.
"""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy.special import expit, logit
from sklearn.utils import check_random_state

from retinatriage.training.learners import SMALLEST_LEAF
from retinatriage.training.learners.binary import BinaryClassifier

NODES = 64
LEAF, UNUSED = -1, -2
CUTS = 64
SPLIT_BASE, SPLIT_POWER = 0.95, 2
LOG_ODDS_SPAN = 5.0
GAMMA_TERMS = 8


class BART(BinaryClassifier):
    """Predicts the probability at the posterior mean log-odds.

    After `n_burn` sweeps, every `thin`-th is kept until there are `n_draws`. A larger `k` shrinks leaves more.
    """

    def __init__(
        self,
        n_trees: int = 50,
        n_burn: int = 150,
        n_draws: int = 25,
        thin: int = 10,
        k: float = 2.0,
        random_state: int | None = None,
    ) -> None:
        self.n_trees, self.n_burn, self.n_draws, self.thin = n_trees, n_burn, n_draws, thin
        self.k, self.random_state = k, random_state

    def fit(self, X: Any, y: Any) -> Self:
        rows, outcomes = self._training_set(X, y)
        cuts = [_cuts(column) for column in rows.T]
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.intercept_ = float(logit(outcomes.mean()))
        inputs = np.full((self.n_trees, NODES), UNUSED)
        inputs[:, 1] = LEAF
        # A node's value is its cut or, in a leaf, its log-odds.
        values, places = np.zeros(inputs.shape), np.ones((self.n_trees, len(rows)), dtype=np.uint8)
        log_odds = np.full(len(rows), self.intercept_)
        data = rows.T.copy(), outcomes - 0.5, np.concatenate(cuts), np.cumsum([0, *map(len, cuts)])
        precision = self.n_trees * (self.k / LOG_ODDS_SPAN) ** 2

        draws = []
        for sweep in range(-self.n_burn, self.n_draws * self.thin):
            weights = polya_gamma(log_odds, random)
            chances, noise = random.random((self.n_trees, 5)), random.standard_normal(inputs.shape)
            _sweep(inputs, values, places, log_odds, weights, *data, precision, chances, noise)
            if sweep >= 0 and sweep % self.thin == 0:
                draws.append((inputs.copy(), np.where(inputs == LEAF, values / self.n_draws, values)))
        self.inputs_, self.values_ = map(np.concatenate, zip(*draws, strict=True))
        return self

    def _risks(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.intercept_ + _sums(self.inputs_, self.values_, rows.copy())))


def polya_gamma(tilts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """PG(1, tilt), as the first terms of its series of gammas and the mean of the others."""
    tilts = np.maximum(np.abs(tilts), 1e-6)
    terms = 2 / ((np.pi * (2 * np.arange(GAMMA_TERMS)[:, None] + 1)) ** 2 + tilts**2)
    deviations = (random.standard_exponential(terms.shape) - 1) * terms
    return np.asarray(np.tanh(tilts / 2) / (2 * tilts) + deviations.sum(axis=0))


def _cuts(column: np.ndarray) -> np.ndarray:
    distinct = np.unique(column)
    between = np.r_[(distinct[1:] + distinct[:-1]) / 2, distinct[-1]]
    near = np.unique(between[distinct.searchsorted(np.quantile(column, np.arange(CUTS) / CUTS, method="lower"))])
    return np.asarray(near[:-1] if len(near) > 1 and near[-1] == distinct[-1] else near)


@njit(cache=True)
def _sweep(
    forest_inputs: np.ndarray,
    forest_values: np.ndarray,
    forest_places: np.ndarray,
    log_odds: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    centred: np.ndarray,
    cuts: np.ndarray,
    first_cut: np.ndarray,
    precision: float,
    chances: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Draw each tree given the others, in place. `forest_places` holds each row's leaf in each tree."""
    for tree in range(len(forest_inputs)):
        inputs, values, places = forest_inputs[tree], forest_values[tree], forest_places[tree]
        grow = chances[tree, 0] < 0.5
        node, choices = _pick(inputs, grow, chances[tree, 1])
        column = int(chances[tree, 2] * len(columns))
        cut = cuts[first_cut[column] + int(chances[tree, 3] * (first_cut[column + 1] - first_cut[column]))]
        left, right = 2 * node, 2 * node + 1

        counts, masses, pulls = np.zeros(NODES), np.zeros(NODES), np.zeros(NODES)
        for row in range(len(log_odds)):
            place = int(places[row])
            log_odds[row] -= values[place]
            if place == node:
                place = right if columns[column, row] > cut else left
                places[row] = place
            counts[place] += 1
            masses[place] += weights[row]
            pulls[place] += centred[row] - weights[row] * log_odds[row]

        if node:
            masses[node], pulls[node] = masses[left] + masses[right], pulls[left] + pulls[right]
            gain = np.log(_split_chance(node) * (1 - _split_chance(left)) ** 2 / (1 - _split_chance(node)))
            for part in range(3):
                at, sign = (node, -0.5) if part == 2 else (left + part, 0.5)
                gain += sign * (pulls[at] ** 2 / (masses[at] + precision) - np.log1p(masses[at] / precision))
            before = inputs[node]
            _set_split(inputs, node, column if grow else LEAF)
            ratio = np.log(choices / _pick(inputs, not grow, 0.0)[1]) + (gain if grow else -gain)
            if np.log1p(-chances[tree, 4]) > ratio or min(counts[left], counts[right]) < SMALLEST_LEAF:
                _set_split(inputs, node, before)
            elif grow:
                values[node] = cut

        for at in range(NODES):
            if inputs[at] == LEAF:
                values[at] = (pulls[at] + noise[tree, at] * np.sqrt(masses[at] + precision)) / (masses[at] + precision)
        for row in range(len(log_odds)):
            if inputs[places[row]] == UNUSED:
                places[row] = node
            log_odds[row] += values[places[row]]


@njit(cache=True)
def _pick(inputs: np.ndarray, grow: bool, chance: float) -> tuple[int, int]:
    """A leaf that may split or a split that may close, or 0 if there is none; and how many there were."""
    nodes, count = np.zeros(NODES, np.int64), 0
    for node in range(1, NODES // 2):
        if inputs[node] == LEAF if grow else inputs[2 * node] == LEAF and inputs[2 * node + 1] == LEAF:
            nodes[count] = node
            count += 1
    return nodes[int(chance * count)], count


@njit(cache=True)
def _set_split(inputs: np.ndarray, node: int, column: int) -> None:
    inputs[node] = column
    inputs[2 * node] = inputs[2 * node + 1] = UNUSED if column == LEAF else LEAF


@njit(cache=True)
def _split_chance(node: int) -> float:
    return 0.0 if node >= NODES // 2 else SPLIT_BASE / (1.0 + int(np.log2(node))) ** SPLIT_POWER


@njit(cache=True)
def _sums(inputs: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(rows))
    for tree in range(len(inputs)):
        for row in range(len(rows)):
            node = 1
            while inputs[tree, node] != LEAF:
                node = 2 * node + (rows[row, inputs[tree, node]] > values[tree, node])
            sums[row] += values[tree, node]
    return sums
