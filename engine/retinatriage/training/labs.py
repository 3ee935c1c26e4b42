"""Rebuilds the bundled `labs` model: `python -m retinatriage.training.labs FOLDER`."""

from functools import partial
from pathlib import Path

import click
import numpy as np
from msgspec.structs import replace

from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.models.card import Card, Caution
from retinatriage.models.library import BUNDLED
from retinatriage.models.pack import GoldenCase, Pack
from retinatriage.models.packfile import SUFFIX, fingerprint, write_pack
from retinatriage.training import evaluation, nhanes
from retinatriage.training.default import INNER_FOLDS, Cohort, fit_pack

SEED = 2005
REPEATS = 5
REFITS = 200
LABS = ("hba1c", "hemoglobin", "urine_acr", "bun")
# Diastolic pressure is left out: beside systolic it acts backwards (lower is worse), which would mislead as a bar.
INPUTS = ("age", "sex", "diabetes_years", "insulin", "systolic_bp", *LABS)
OUTCOMES = {"any_dr": "Any retinopathy", "referable_dr": "Referable retinopathy"}
INTENDED, EVERYONE = "Retinopathy not already known", "Whole cohort"

_FICTIONAL = (
    dict(zip(INPUTS, (58, 0, 12, 1, 142, 8.4, 12.6, 45, 19), strict=True)),
    dict(zip(INPUTS, (24, 1, 15, 1, 220, 16, 7, 4000, 90), strict=True)),
    {"hba1c": 6.1},
    {"diabetes_years": 30, "insulin": 0},
)
_CAUTIONS = (
    Caution("diabetes_type", "type 1", "Few people in training had type 1 diabetes, in which the risk may be higher."),
    Caution("pregnant", "yes", "The model knows nothing of pregnancy, in which retinopathy can advance quickly."),
)
_LIMITS = (
    "It estimates whether retinopathy is present now, to order who is examined first. It misses cases, so a low "
    "score never excuses or delays an eye exam.",
    "It was fitted on US adults aged 40 and over in 2005-2008, nearly all with type 2 diabetes. In young adults with "
    "long-standing type 1 diabetes the true risk is far higher than it says.",
    "Duration and insulin were self-reported, and people whose diabetes was undiagnosed count as duration 0.",
    "The bars are associations. Changing a value does not remove disease that is already there.",
    "It has had no clinical validation and has no regulatory approval.",
)


def labs_cohort(folder: Path) -> Cohort:
    people = nhanes.diabetic_cohort(folder, INPUTS)
    outcomes = {name: people[name].to_numpy(int) for name in OUTCOMES}
    return Cohort(INPUTS, people[list(INPUTS)].to_numpy(), outcomes, people.known_retinopathy.to_numpy() == 0)


def build(cohort: Cohort, repeats: int = REPEATS, refits: int = REFITS) -> Pack:
    pack = fit_pack(cohort, OUTCOMES, SEED, refits)
    golden = tuple(
        GoldenCase(dict(case), {name: estimate.risk for name, estimate in pack.explain(pack.row(case.get)).items()})
        for case in _FICTIONAL
    )
    return replace(
        pack,
        id="labs",
        version=f"1-{fingerprint(pack)}",
        card=_card(cohort, repeats, refits),
        needs_one_of=("diabetes_years", "hba1c"),
        golden=golden,
    )


def _card(cohort: Cohort, repeats: int, refits: int) -> Card:
    blanks = {CATALOGUE[name].label: (name,) for name in INPUTS} | {"All labs": LABS}
    fit = partial(fit_pack, labels=OUTCOMES, seed=SEED)
    risks = evaluation.unseen_risks(cohort, fit, blanks | {"": ()}, repeats, SEED)
    found, intended = cohort.outcomes, cohort.intended
    groups = {INTENDED: intended, EVERYONE: np.ones_like(intended)}
    spans = np.nanquantile(cohort.rows, [0.005, 0.995], axis=0).round(1).T.tolist()
    return Card(
        title="Routine labs and history",
        population=(
            f"{len(intended):,} US adults aged 40 and over with diagnosed diabetes or HbA1c of 6.5% or more, whose "
            f"retinal photographs were graded: {found['any_dr'].sum()} had retinopathy, and {found['referable_dr'].sum()} "
            f"had referable disease (moderate or worse, or macular oedema). Calibrated for the {intended.sum()} who "
            "had not been told that they had retinopathy."
        ),
        method=(
            "Monotone XGBoost and CatBoost stumps blended with a monotone spline. The referable risk is the risk of any "
            f"retinopathy times the share of it that is referable. Ranges come from {refits} bootstrap refits, and "
            "widen with each blank."
        ),
        evaluation=(
            f"{evaluation.FOLDS}-fold cross-validation repeated {repeats} times, through the pack's own prediction path. "
            f"Bins, imputation, the reference population and a {INNER_FOLDS}-fold calibration are fitted inside each "
            "fold; the settings are fixed. Intervals are 95%, from resampling people."
        ),
        ranges={
            name: (low, high)
            for name, (low, high) in zip(INPUTS, spans, strict=True)
            if isinstance(CATALOGUE[name], Quantity)
        },
        cautions=_CAUTIONS,
        performance=tuple(
            evaluation.performance(name, group, found[name][who], risks[""][name][:, who])
            for group, who in groups.items()
            for name in OUTCOMES
        ),
        with_blanks=tuple(
            evaluation.with_blanks(name, group, blank, found[name][who], risks[blank][name][:, who])
            for group, who in groups.items()
            for blank in blanks
            for name in OUTCOMES
        ),
        threshold=evaluation.threshold(
            "referable_dr", found["referable_dr"][intended], risks[""]["referable_dr"][:, intended]
        ),
        limits=_LIMITS,
        credits=(nhanes.CREDIT, "The spline starts from odds ratios published by Ogunyemi et al."),
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=BUNDLED / f"labs{SUFFIX}")
def main(folder: Path, out: Path) -> None:
    """Rebuild the `labs` model from FOLDER, which holds NHANES 2005-2008 tables as XPT or CSV files."""
    try:
        write_pack(pack := build(labs_cohort(folder)), out)
    except RefusedError as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"{pack.card.population}\nWrote {pack.id} {pack.version} to {out}")


if __name__ == "__main__":
    main()
