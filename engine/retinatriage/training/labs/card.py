"""The card of the `labs` model: its words, and its figures from cohorts that it was not fitted on."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from retinatriage.inputs.ages import YOUNGEST_AGE
from retinatriage.models.card import Card, Performance
from retinatriage.models.pack import Pack
from retinatriage.training import wesdr
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets import los_angeles, published_prevalence
from retinatriage.training.evaluation import evaluate_externally
from retinatriage.training.labs.pooling import INFERENCE, LOS_ANGELES_WEIGHT
from retinatriage.training.splits import INNER_FOLDS
from retinatriage.words import counted

_LEVEL = (
    "In type 2 diabetes its level of risk is that of US adults in 2005-2008. In type 1 it is that of published cohorts "
    "with research-grade photographs, and has not been tested on patients of today. Screening programmes often "
    "find less."
)
_YOUNG = (
    "Under age 40 it rests on WESDR and on published figures. In young type 2 its curve is flatter than theirs: it "
    "reads higher at five years and lower at twelve."
)
_TYPE = (
    "Where the type is blank or “other”, it is inferred from the age at onset and insulin, and the range leaves that "
    "doubt out. Young type 2 on insulin then reads too low in its first years."
)
_WESDR_NOTE = (
    "WESDR is the half that was set aside before any fitting, scored from age, duration, insulin and glycated "
    "haemoglobin alone. Its older assay is rescaled to the mean HbA1c of NHANES, it includes people whose retinopathy "
    "was known, and its referable disease leaves out oedema. It also tested the model's first version."
)
_LOS_ANGELES_NOTE = (
    "Los Angeles is the patients of 2018 who have all of age band, duration, HbA1c, systolic pressure, haemoglobin and "
    "urea nitrogen. Its duration is probably the time in the health record."
)


def labs_card(card: Card, refits: int) -> Card:
    """Add what is particular to `labs` to its `nhanes_card`."""
    first_limit, *other_limits = card.limits
    return replace(
        card,
        title="Routine labs and history",
        population=(
            f"{card.population} The level of risk in type 1, and in part in young type 2, comes from "
            f"{len(published_prevalence.FIGURES)} published figures."
        ),
        method=(
            "A monotone logistic regression on the pooled cohorts, each with terms of its own that are then dropped. "
            "Each type of diabetes has its own curve of duration, and age counts only as the age at onset. A patient "
            f"of unstated type on insulin counts half as type 1 at an onset of {INFERENCE.even_at:g}. The referable "
            f"risk is the risk of any retinopathy times the share of it that is referable. Ranges come from {refits} "
            "bootstrap refits, and widen with blanks."
        ),
        evaluation=(
            f"{card.evaluation} Knots, imputation, the reference population and a {INNER_FOLDS}-fold calibration are "
            "fitted inside each fold. The inputs, the priors and the cohorts' weights were chosen with knowledge of "
            "these people, which may flatter the figures slightly."
        ),
        ranges=card.ranges | {"age": (YOUNGEST_AGE, card.ranges["age"][1])},
        limits=(first_limit, _LEVEL, _TYPE, *other_limits),
        credits=(*card.credits, published_prevalence.CREDIT, "The curves start from odds ratios by Ogunyemi et al."),
    )


def with_wesdr(card: Card, pack: Pack, path: Path) -> Card:
    """Add the test on the held-out half of WESDR to the card of a pack that learnt from the other."""
    people = wesdr.held_out_half(path)
    adult = people.age.to_numpy() >= YOUNGEST_AGE
    early = (people.age - people.diabetes_years).to_numpy() < 30
    groups = {
        "WESDR, all ages": np.ones_like(adult),
        "WESDR, adults": adult,
        "WESDR, adults with onset before 30": adult & early,
        "WESDR, adults with later onset": adult & ~early,
    }
    learnt = (
        "The effects of onset, duration, insulin and type also draw on "
        f"{counted(wesdr.PEOPLE - len(people), 'person')} of all ages in WESDR (Wisconsin, early 1980s), many with "
        "type 1 diabetes."
    )
    card = replace(card, limits=(*card.limits[:2], _YOUNG, *card.limits[2:]))
    return _with_cohort(card, learnt, _figures(pack, people, groups), _WESDR_NOTE, wesdr.CREDIT)


def with_los_angeles(card: Card, pack: Pack, folder: Path) -> Card:
    """Add the test on the patients of 2018 to the card of a pack that learnt from those before."""
    people = los_angeles.held_out_cohort(folder)
    learnt = (
        "The effects of pressure and blood tests also draw on "
        f"{counted(len(los_angeles.fitting_cohort(folder)), 'patient')} of Los Angeles in 2015-2017, each at a weight "
        f"of {LOS_ANGELES_WEIGHT:g}."
    )
    figures = _figures(pack, people, {"Los Angeles, 2018": np.ones(len(people), bool)})
    return _with_cohort(card, learnt, figures, _LOS_ANGELES_NOTE, los_angeles.CREDIT)


def _figures(pack: Pack, people: pd.DataFrame, groups: dict[str, np.ndarray]) -> tuple[Performance, ...]:
    outcomes = {name: people[name].to_numpy(int) for name in pack.outcomes if name in people}
    cohort = Cohort(pack.inputs, people.reindex(columns=pack.inputs).to_numpy(), outcomes, np.ones(len(people), bool))
    return evaluate_externally(pack, cohort).by_group(groups, outcomes)


def _with_cohort(card: Card, learnt: str, figures: tuple[Performance, ...], note: str, credit: str) -> Card:
    opening = card.elsewhere_note or (
        "These people had no part in fitting or tuning, but others of the same studies did. They test the order of "
        "patients, more than the level of risk."
    )
    return replace(
        card,
        population=f"{card.population} {learnt}",
        elsewhere=(*card.elsewhere, *figures),
        elsewhere_note=f"{opening} {note}",
        credits=(*card.credits, credit),
    )
