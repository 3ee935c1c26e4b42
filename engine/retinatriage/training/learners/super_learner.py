"""The Super Learner, as Wright et al. use it."""

import numpy as np
from scipy.optimize import minimize

from retinatriage.training.learners.weighted import WeightedEnsemble

NEGLIGIBLE_WEIGHT = 1e-4


class SuperLearner(WeightedEnsemble):
    """The weights are the convex ones with the least out-of-fold log loss."""

    def _weigh(self, risks: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        likelihoods = np.where(outcomes[:, None], risks, 1 - risks).clip(1e-6)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            mixed = likelihoods @ weights + 1e-12
            return -np.log(mixed).mean(), -(likelihoods / mixed[:, None]).mean(axis=0)

        count = risks.shape[1]
        weights = minimize(
            loss,
            np.full(count, 1 / count),
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * count,
            constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
            options={"ftol": 1e-10},
        ).x
        weights[weights < NEGLIGIBLE_WEIGHT] = 0
        return np.asarray(weights / weights.sum())
