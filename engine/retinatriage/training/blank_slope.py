"""Calibrates a member for the rows that clinics really have, in which some values are blank."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from retinatriage.models.tables import Tables, probability

BLANK_SHARE = 0.15
"""Inputs tend to be bad together, but a blank is averaged as if it were unrelated to the rest, so risks with blanks are
too timid. A slope that is measured with this share of values blank lies between what full and sparse rows need."""
SLOPE_SD = 0.25
"""Draws the slope towards 1 where there are too few cases to measure it."""
STAND_INS = 16
BLANKED_ROWS = 8000


def slope_with_blanks(
    rows: np.ndarray, found: np.ndarray, folds: Sequence[tuple[Tables, np.ndarray]], seed: int
) -> float:
    """The factor for log-odds that best predicts `found`. Each fold is a member and the rows that it never saw."""
    rng = np.random.default_rng(seed)
    everyone = np.concatenate([unseen for _, unseen in folds])
    copies = -(-BLANKED_ROWS // len(everyone))

    def with_blanks(member: Tables, unseen: np.ndarray) -> np.ndarray:
        """Log-odds for each copy of each row, with its blanks taken from each of some other rows."""
        terms = member.terms(rows)
        known = terms[unseen.repeat(copies), None]
        stand_ins = terms[rng.choice(everyone, (len(known), STAND_INS))]
        return np.asarray(member.intercept + np.where(rng.random(known.shape) < BLANK_SHARE, stand_ins, known).sum(-1))

    scores = np.concatenate([with_blanks(*fold) for fold in folds])
    signs = np.where(found[everyone].repeat(copies), 1, -1)[:, None]

    def loss(line: np.ndarray) -> float:
        likelihoods = probability(signs * (line[0] * scores + line[1])).mean(axis=1)
        return float(-np.log(likelihoods).sum() / copies + ((line[0] - 1) / SLOPE_SD) ** 2 / 2)

    # A slope of 0 or less would flatten every input or turn its direction round.
    return float(minimize(loss, [1, 0], bounds=[(0.05, 3), (-5, 5)]).x[0])
