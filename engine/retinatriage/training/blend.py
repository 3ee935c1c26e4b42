"""The default learner: monotone XGBoost and CatBoost stumps and a monotone spline, blended in log-odds.

Every member is additive and sees the same bins, so the blend compiles to one lookup table for each input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from catboost import CatBoostClassifier
from scipy.optimize import minimize
from xgboost import XGBClassifier

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.tables import Table, Tables, probability, scaled
from retinatriage.training.effects import DIRECTIONS, PUBLISHED_LOG_ODDS

BINS = 32
SPLINE_PIECES = 5
SPLINE_WEIGHT = 0.5
ROUNDS = 300
LEARNING_RATE = 0.05
# The spline's slopes are in log-odds per standard deviation of the input.
SLOPE_SD = 0.2
BEND_SD = 0.2
LEAST_SLOPE = 0.04
"""Keeps risk moving beyond the last training value, where trees are flat."""

Booster = XGBClassifier | CatBoostClassifier


@dataclass(frozen=True)
class Axis:
    """How the members see one input."""

    cuts: np.ndarray
    knots: np.ndarray
    """The cuts at which the spline may bend."""
    log: bool
    median: float
    spread: float
    direction: int
    expected: float
    """The published effect, per standard deviation."""


def axis(name: str, values: np.ndarray) -> Axis:
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        # Nothing can be learnt of an input that never varies, so it gets one bin and no effect.
        return Axis(np.empty(0), np.empty(0), False, float(distinct.sum()), np.inf, 0, 0)
    # Cuts lie between recorded values, so that a value converted from other units stays in its bin.
    between = (distinct[1:] + distinct[:-1]) / 2

    def near(cuts: np.ndarray, pieces: int) -> np.ndarray:
        wanted = np.quantile(values, np.arange(1, pieces) / pieces)
        return np.unique(cuts[cuts.searchsorted(wanted).clip(max=len(cuts) - 1)])

    cuts = near(between, BINS)
    log = getattr(CATALOGUE[name], "skewed", False)
    return Axis(
        cuts=cuts,
        knots=near(cuts, SPLINE_PIECES) if len(distinct) > SPLINE_PIECES else cuts[:0],
        log=log,
        median=float(np.median(values)),
        spread=float(scaled(values, log).std()),
        direction=DIRECTIONS.get(name, 0),
        expected=float(PUBLISHED_LOG_ODDS.get(name, 0) * values.std()),
    )


def filled(axes: Sequence[Axis], rows: np.ndarray) -> np.ndarray:
    """Medians for the few blanks in training. A booster's own branch for blanks would learn who skips tests."""
    return np.where(np.isnan(rows), [a.median for a in axes], rows)


def binned(axes: Sequence[Axis], rows: np.ndarray) -> np.ndarray:
    return np.column_stack([a.cuts.searchsorted(column, side="right") for a, column in zip(axes, rows.T, strict=True)])


def fit_blend(axes: Sequence[Axis], rows: np.ndarray, outcomes: np.ndarray, seed: int, prior_weight: float) -> Tables:
    """`prior_weight` is the share of the published effects that the spline expects."""
    boosted = [compile_booster(axes, booster) for booster in fit_boosters(axes, rows, outcomes, seed)]
    members = [member.rescaled((1 - SPLINE_WEIGHT) / len(boosted), 0) for member in boosted]
    members.append(fit_spline(axes, rows, outcomes, prior_weight).rescaled(SPLINE_WEIGHT, 0))
    return combine(members, lambda arrays: np.asarray(np.sum(arrays, axis=0)))


def combine(members: Sequence[Tables], join: Callable[[list[np.ndarray]], np.ndarray]) -> Tables:
    """Join the arrays of members that have the same bins."""
    tables = tuple(
        Table(same[0].cuts, join([t.levels for t in same]), join([t.slopes for t in same]), same[0].log)
        for same in zip(*(member.tables for member in members), strict=True)
    )
    return Tables(join([member.intercept for member in members]), tables)


def fit_boosters(axes: Sequence[Axis], rows: np.ndarray, outcomes: np.ndarray, seed: int) -> list[Booster]:
    shared = {"n_estimators": ROUNDS, "learning_rate": LEARNING_RATE, "max_depth": 1, "random_state": seed}
    directions = [a.direction for a in axes]
    boosters = (
        XGBClassifier(
            **shared, monotone_constraints=tuple(directions), subsample=0.7, min_child_weight=5, reg_lambda=5, n_jobs=1
        ),
        CatBoostClassifier(
            **shared,
            monotone_constraints=directions,
            model_shrink_rate=0,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
        ),
    )
    bins = binned(axes, rows)
    # CatBoost refuses a table in which nothing varies, as a fold of a small one may be.
    return [booster.fit(bins, outcomes) for booster in boosters[: 2 if np.ptp(bins, axis=0).any() else 1]]


def compile_booster(axes: Sequence[Axis], booster: Booster) -> Tables:
    """Read each input's steps off an additive booster by moving that input alone through its bins."""
    sizes = [len(a.cuts) + 1 for a in axes]
    probes = np.concatenate(
        [np.outer(np.arange(size), unit) for size, unit in zip(sizes, np.eye(len(axes)), strict=True)]
    )
    raw = {"output_margin": True} if isinstance(booster, XGBClassifier) else {"prediction_type": "RawFormulaVal"}
    margins = np.asarray(booster.predict(probes, **raw), dtype=float)  # type: ignore[arg-type]
    steps = np.split(margins - margins[0], np.cumsum(sizes)[:-1])
    tables = tuple(Table(a.cuts, levels, np.zeros_like(levels), a.log) for a, levels in zip(axes, steps, strict=True))
    return Tables(np.asarray(margins[0]), tables)


def fit_spline(axes: Sequence[Axis], rows: np.ndarray, outcomes: np.ndarray, prior_weight: float) -> Tables:
    """A logistic model of joined straight pieces, drawn towards one line at the published slope."""
    design = np.column_stack(
        [np.ones(len(rows)), *(_pieces(a, column) for a, column in zip(axes, rows.T, strict=True))]
    )
    sizes = [len(a.knots) + 1 for a in axes]
    owner = np.repeat(np.arange(-1, len(axes)), [1, *sizes])
    means = np.array([(owner == i) / size for i, size in enumerate(sizes)])
    bends = np.diff(np.eye(len(owner)), axis=0)[np.diff(owner) == 0]
    penalty = np.vstack([means / SLOPE_SD, bends / BEND_SD])
    wanted = np.r_[[prior_weight * a.expected / SLOPE_SD for a in axes], np.zeros(len(bends))]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, strain = design @ weights, penalty @ weights - wanted
        value = np.logaddexp(0, scores).sum() - outcomes @ scores + strain @ strain / 2
        return value, design.T @ (probability(scores) - outcomes) + penalty.T @ strain

    limits = {1: (LEAST_SLOPE, None), 0: (None, None), -1: (None, -LEAST_SLOPE)}
    bounds = [(None, None), *(limits[axes[i].direction] for i in owner[1:])]
    weights = minimize(loss, np.zeros(len(owner)), jac=True, bounds=bounds, options={"ftol": 1e-13}).x
    return Tables(np.asarray(weights[0]), tuple(_spline_table(a, weights[owner == i]) for i, a in enumerate(axes)))


def _pieces(a: Axis, values: np.ndarray) -> np.ndarray:
    """How far each value lies from the median within each piece, in standard deviations."""
    knots = scaled(a.knots, a.log)
    ends = np.r_[-np.inf, knots], np.r_[knots, np.inf]
    within = scaled(np.r_[values, a.median], a.log)[:, None].clip(*ends)
    return np.asarray((within[:-1] - within[-1]) / a.spread)


def _spline_table(a: Axis, weights: np.ndarray) -> Table:
    upper_edges = np.r_[a.cuts, a.cuts.max(initial=0) + 1]
    slopes = weights[a.knots.searchsorted(upper_edges)] / a.spread
    return Table(a.cuts, _pieces(a, upper_edges) @ weights - slopes * scaled(upper_edges, a.log), slopes, a.log)
