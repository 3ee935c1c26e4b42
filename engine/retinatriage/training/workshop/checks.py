"""What must not become a predictor, and the tables that cannot be trained on at all."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.cells import is_blank
from retinatriage.exchange.lists.coded import Coded
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.validation.metrics import auc

FEWEST_PEOPLE = 25
"""With the outcome, and without it. Fewer cannot fill ten folds inside a training set."""
FEWEST_VALUES = 20
LEAKING_AUC = 0.95
FEW_ANSWERS = 10
DISTINCT_IN_AN_ID = 0.95

ABOUT_THE_EYES = frozenset(
    {"known_retinopathy", "known_oedema", "last_exam_grade", "previous_exam_clear", "last_exam_date", *SYMPTOMS}
)
"""They state the outcome or follow from it."""
PREDICTORS = tuple(
    name
    for name, spec in CATALOGUE.items()
    if isinstance(spec, Quantity | Acuity | Choice) and name not in {*ABOUT_THE_EYES, "deceased"}
)


def refuse_too_few(outcome: str, found: np.ndarray, persons: np.ndarray) -> None:
    if not len(found):
        raise RefusedError(f"No adult has both “{outcome}” and an input filled in, so there is nothing to learn from.")
    if found.all() or not found.any():
        raise RefusedError(
            f"“{outcome}” has one class: it is {'yes' if found.any() else 'no'} in every row. Training needs patients "
            "with the outcome and patients without it."
        )
    cases = len(np.unique(persons[found == 1]))
    if min(cases, others := len(np.unique(persons)) - cases) < FEWEST_PEOPLE:
        raise RefusedError(
            f"Too few cases or non-cases: {cases} people have “{outcome}” and {others} do not. Training needs at least "
            f"{FEWEST_PEOPLE} of each, and is trustworthy only from about 100. Add patients."
        )


def too_thin(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) < FEWEST_VALUES or known.min() == known.max()


def leak(values: np.ndarray, found: np.ndarray) -> str | None:
    """How a column of numbers gives the outcome away, if it does."""
    known = ~np.isnan(values)
    if (strength := _strength(found, known)) >= LEAKING_AUC:
        return f"gives the outcome away by where it is blank (AUC {strength:.2f} alone)"
    cases = found[known].sum()
    if min(cases, known.sum() - cases) >= FEWEST_VALUES and (
        (strength := _strength(found[known], values[known])) >= LEAKING_AUC
    ):
        return f"looks like a copy of the outcome, or a leak of it (AUC {strength:.2f} alone)"
    return None


def suspicions(texts: Coded[str], rows: np.ndarray, found: np.ndarray) -> Iterator[str]:
    """What a column that is no input looks like. `found` holds the outcomes of its `rows`."""
    codes = np.where(texts.array(is_blank, bool)[rows], np.nan, texts.codes[rows])
    distinct = np.unique(codes[~np.isnan(codes)]).astype(int)
    if len(distinct) >= DISTINCT_IN_AN_ID * len(rows) and all(
        re.fullmatch(r"[\w/-]+", texts.values[code]) for code in distinct
    ):
        yield "looks like an ID, since nearly every row has a value of its own"
    if len(distinct) <= FEW_ANSWERS:
        values = pd.Series(found).groupby(codes).transform("mean").to_numpy(float)
    else:
        numbers = pd.to_numeric(pd.Series(texts.values).str.replace(",", "."), errors="coerce").to_numpy(float)
        values = np.where(np.isnan(codes), np.nan, numbers[texts.codes[rows]])
    if how := leak(values, found):
        yield how


def _strength(found: np.ndarray, values: np.ndarray) -> float:
    return 0.5 + abs(auc(found, values.astype(float)) - 0.5)
