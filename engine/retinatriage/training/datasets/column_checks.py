"""What must not become a predictor, and the tables that cannot be trained on at all."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.coded import Coded
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES, SYMPTOMS
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.inputs.text import is_blank
from retinatriage.validation.metrics import auc
from retinatriage.words import agreeing, counted

FEWEST_PEOPLE = 25
"""With the outcome, and without it. Fewer cannot fill ten folds inside a training set."""
FEWEST_VALUES = 20
THIN = f"never varies, or has fewer than {FEWEST_VALUES} values"
LEAKING_AUC = 0.95
FEW_ANSWERS = 10
DISTINCT_IN_AN_ID = 0.95
TELLING_AUC = 0.6
BEYOND_CHANCE = 3
"""In standard errors."""
MOST_ROWS_A_PERSON = 10
SAME_PERSONS_CORRELATION = 0.5

ABOUT_THE_EYES = frozenset(
    {"known_retinopathy", "known_oedema", "stable_treated", *SYMPTOMS}
    | {"last_exam_grade", "previous_exam_clear", "last_exam_date", *EYE_GRADES}
)
"""They state the outcome or follow from it."""
PREDICTORS = tuple(
    name
    for name, spec in CATALOGUE.items()
    if isinstance(spec, Quantity | Acuity | Choice) and name not in {*ABOUT_THE_EYES, "deceased", "exclusion"}
)


def refuse_too_few(outcome: str, y: np.ndarray, persons: np.ndarray) -> None:
    if not len(y):
        raise RefusedError(f"No adult has both “{outcome}” and an input filled in, so there is nothing to learn from.")
    if y.all() or not y.any():
        raise RefusedError(
            f"“{outcome}” has one class: it is {'yes' if y.any() else 'no'} in every row. Training needs patients "
            "with the outcome and patients without it."
        )
    cases = len(np.unique(persons[y == 1]))
    if min(cases, others := len(np.unique(persons)) - cases) < FEWEST_PEOPLE:
        raise RefusedError(
            f"Too few cases or non-cases: {counted(cases, 'person', 'has')} “{outcome}” and {others} "
            f"{agreeing('does', others)} not. Training needs at least {FEWEST_PEOPLE} of each, and is trustworthy "
            "only from about 100. Add patients."
        )


def too_thin(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) < FEWEST_VALUES or known.min() == known.max()


def leak(values: np.ndarray, y: np.ndarray) -> str | None:
    """How a column of numbers gives the outcome away, if it does."""
    known = ~np.isnan(values)
    if (strength := _strength(y, known)) >= LEAKING_AUC:
        return f"gives the outcome away by where it is blank (AUC {strength:.2f} alone)"
    cases = y[known].sum()
    if min(cases, known.sum() - cases) >= FEWEST_VALUES and (
        (strength := _strength(y[known], values[known])) >= LEAKING_AUC
    ):
        return f"looks like a copy of the outcome, or a leak of it (AUC {strength:.2f} alone)"
    return None


def suspicions(texts: Coded[str], rows: np.ndarray, y: np.ndarray) -> Iterator[str]:
    """What a column that is no input looks like. `y` holds the outcomes of its `rows`."""
    if _spelt_as_ids(texts, rows, DISTINCT_IN_AN_ID * len(rows)):
        yield "looks like an ID, since nearly every row has a value of its own"
    if how := leak(_scores(texts, rows, y), y):
        yield how


def telling(texts: Coded[str], rows: np.ndarray, y: np.ndarray) -> float | None:
    """A column's AUC alone, if it clearly says something about the outcome."""
    values = _scores(texts, rows, y)
    known = ~np.isnan(values)
    cases, others = y[known].sum(), (1 - y[known]).sum()
    if min(cases, others) < FEWEST_VALUES:
        return None
    strength, error = _strength(y[known], values[known]), np.sqrt((cases + others + 1) / (12 * cases * others))
    return strength if strength >= max(TELLING_AUC, 0.5 + BEYOND_CHANCE * error) else None


def names_people(texts: Coded[str], rows: np.ndarray, y: np.ndarray) -> bool:
    """Whether a column has many IDs that repeat, and the rows that share one tend to share their outcome."""
    if not _spelt_as_ids(texts, rows, max(len(rows) / MOST_ROWS_A_PERSON, 2 * FEWEST_PEOPLE)):
        return False
    pairs = pd.DataFrame({"this": y, "before": pd.Series(y).groupby(_codes(texts, rows)).shift()}).dropna()
    return len(pairs) >= FEWEST_PEOPLE and bool(pairs.corr().to_numpy()[0, 1] >= SAME_PERSONS_CORRELATION)


def _codes(texts: Coded[str], rows: np.ndarray) -> np.ndarray:
    return np.where(texts.array(is_blank, bool)[rows], np.nan, texts.codes[rows])


def _spelt_as_ids(texts: Coded[str], rows: np.ndarray, fewest: float) -> bool:
    distinct = [texts.values[code] for code in np.unique(texts.codes[rows]) if not is_blank(texts.values[code])]
    return len(distinct) >= fewest and all(re.fullmatch(r"[\w/-]+", text) for text in distinct)


def _scores(texts: Coded[str], rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A column's numbers or, where it has few answers, each answer's share of cases."""
    codes = _codes(texts, rows)
    if pd.Series(codes).nunique() <= FEW_ANSWERS:
        return np.asarray(pd.Series(y).groupby(codes).transform("mean"), float)
    numbers = pd.to_numeric(pd.Series(texts.values).str.replace(",", "."), errors="coerce").to_numpy(float)
    return np.where(np.isnan(codes), np.nan, numbers[texts.codes[rows]])


def _strength(y: np.ndarray, values: np.ndarray) -> float:
    return 0.5 + abs(auc(y, values.astype(float)) - 0.5)
