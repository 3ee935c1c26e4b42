"""Fits, judges and seals the three bundled packs of visual function."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from msgspec.structs import replace

from retinatriage.models.card import Card
from retinatriage.models.pack import Pack
from retinatriage.training import evaluation, labs, wesdr
from retinatriage.training.default import Cohort, fit_pack
from retinatriage.training.vision import cards
from retinatriage.training.vision.cohort import FELLOW, OWN, task
from retinatriage.training.vision.fitting import EYE_OUTCOMES, fit_task, fit_vision
from retinatriage.training.vision.tasks import TASKS
from retinatriage.training.workshop.folds import Split, cross_splits
from retinatriage.training.workshop.harness import Judged, with_inputs
from retinatriage.training.workshop.packing import sealed


def build_vision(model_id: str, base: Pack, eyes: pd.DataFrame, wesdr_file: Path | None, repeats: int) -> Pack:
    eyes, inputs = eyes[eyes.diabetic == 1], (*base.inputs, *OWN, *FELLOW)
    outcomes = {name: eyes[name].to_numpy() for name in (*base.outcomes, *EYE_OUTCOMES)}
    intended, persons = eyes.known_retinopathy.to_numpy() == 0, eyes.index.to_numpy()
    cohort = Cohort(inputs, eyes[list(inputs)].to_numpy(), outcomes, intended, persons)
    strata = Cohort(
        inputs, cohort.rows, {n: np.nan_to_num(v).astype(int) for n, v in outcomes.items()}, intended, persons
    )
    tested, untested = [], []
    for splits in _repeated(strata, repeats):
        packs = Parallel(n_jobs=-1)(delayed(_fold)(eyes.iloc[train], wesdr_file) for train, _ in splits)
        tested.append(Judged(cohort, splits, [pack for pack, _ in packs]))
        untested.append(Judged(cohort, splits, [pack for _, pack in packs]))
    pack = fit_vision(base, eyes, labs.SEED, next(iter(base.outcomes.values())).draws)
    return _finished(model_id, pack, cards.vision_card(base, tested, untested))


def build_task(model_id: str, name: str, eyes: pd.DataFrame, repeats: int) -> Pack:
    cohort, fit = task(eyes, name), partial(fit_task, label=TASKS[name].label, seed=labs.SEED)
    tested, untested = (
        [Judged(each, splits, [fit(each.take(train)) for train, _ in splits]) for splits in _repeated(cohort, repeats)]
        for each in (cohort, with_inputs(cohort, ("age", "sex")))
    )
    return _finished(model_id, fit(cohort, refits=labs.REFITS), cards.task_card(TASKS[name], tested, untested))


def _repeated(cohort: Cohort, repeats: int) -> list[list[Split]]:
    return [cross_splits(cohort, evaluation.FOLDS, labs.SEED + repeat) for repeat in range(repeats)]


def _fold(eyes: pd.DataFrame, wesdr_file: Path | None) -> tuple[Pack, Pack]:
    """With and without the tests, on a `labs` that saw the same people alone."""
    borrowed = labs.as_borrowed(wesdr.fitting_half(wesdr_file)) if wesdr_file else None
    base = fit_pack(labs.as_cohort(eyes[~eyes.index.duplicated()]), labs.OUTCOMES, labs.SEED, borrowed=borrowed)
    return fit_vision(base, eyes, labs.SEED), fit_vision(base, eyes, labs.SEED, tests=False)


def _finished(model_id: str, pack: Pack, card: Card) -> Pack:
    """The skills decide what is shown, so they count in the version."""
    return replace(
        sealed(replace(pack, card=Card(title="", skills=card.skills), needs_one_of=())), id=model_id, card=card
    )
