"""A synthetic reference population: the cohort's spreads and correlations, and none of its patients."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import norm

SIZE = 128
CANDIDATES = 300


def reference_population(
    rows: np.ndarray, risks: Callable[[np.ndarray], np.ndarray], mean_risks: np.ndarray, seed: int
) -> np.ndarray:
    """Each column is the cohort's evenly spaced quantiles, paired by a Gaussian copula.

    Of many pairings, the one is kept whose mean `risks` (outcome by row) come nearest to `mean_risks`.
    """
    rows = np.where(np.isnan(rows).all(axis=0), 0, rows)
    table = pd.DataFrame(rows)
    quantiles = np.nanquantile(rows, (np.arange(SIZE) + 0.5) / SIZE, axis=0, method="inverted_cdf")
    scores = norm.ppf(((table.rank() - 0.5) / table.count()).fillna(0.5))
    correlation = pd.DataFrame(scores).corr().fillna(0).to_numpy()
    draws = np.random.default_rng(seed).multivariate_normal(np.zeros(len(correlation)), correlation, (CANDIDATES, SIZE))
    candidates = [np.take_along_axis(quantiles, draw.argsort(axis=0).argsort(axis=0), axis=0) for draw in draws]
    return min(candidates, key=lambda candidate: np.abs(risks(candidate).mean(axis=1) / mean_risks - 1).max())
