"""Rebuilds the bundled `labs` model: `python -m retinatriage.training.labs FOLDER --wesdr FILE`."""

from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from msgspec.structs import replace

from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.library import BUNDLED
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, fingerprint, write_pack
from retinatriage.training import evaluation, labs_card, nhanes, wesdr, young
from retinatriage.training.default import Borrowed, Cohort, fit_pack

SEED = 2005
REPEATS = 5
REFITS = 200
LABS = ("hba1c", "hemoglobin", "urine_acr", "bun")
# Diastolic pressure is left out: beside systolic it acts backwards (lower is worse), which would mislead as a bar.
INPUTS = ("age", "sex", "diabetes_years", "insulin", "systolic_bp", *LABS)
NEEDS_ONE_OF = ("diabetes_years", "hba1c")
OUTCOMES = {"any_dr": "Any retinopathy", "referable_dr": "Referable retinopathy"}

_BLANKS = {CATALOGUE[name].label: (name,) for name in INPUTS} | {
    "All labs": LABS,
    "All but duration and HbA1c": tuple(name for name in INPUTS if name not in NEEDS_ONE_OF),
}
_FICTIONAL = (
    dict(zip(INPUTS, (58, 0, 12, 1, 142, 8.4, 12.6, 45, 19), strict=True)),
    dict(zip(INPUTS, (24, 1, 15, 1, 220, 16, 7, 4000, 90), strict=True)),
    {"hba1c": 6.1},
    {"diabetes_years": 30, "insulin": 0},
)


def labs_people(folder: Path) -> pd.DataFrame:
    """Ethnicity is read for the card's results by subgroup, and is no input."""
    return nhanes.diabetic_cohort(folder, (*INPUTS, "ethnicity"))


def as_cohort(people: pd.DataFrame) -> Cohort:
    return Cohort(INPUTS, people[list(INPUTS)].to_numpy(), _outcomes(people), people.known_retinopathy.to_numpy() == 0)


def as_borrowed(half: pd.DataFrame) -> Borrowed:
    """WESDR shares age, duration and insulin. Its younger people are left to `young`."""
    older = half[half.age >= young.NONE_AT_AGE]
    return Borrowed(wesdr.shared_rows(older, INPUTS), _outcomes(older), wesdr.own_terms(older))


def build(people: pd.DataFrame, wesdr_file: Path | None, repeats: int = REPEATS, refits: int = REFITS) -> Pack:
    cohort = as_cohort(people)
    half = wesdr.fitting_half(wesdr_file) if wesdr_file else None
    borrowed = None if half is None else as_borrowed(half)
    fit = partial(fit_pack, labels=OUTCOMES, seed=SEED, borrowed=borrowed)
    pack = fit(cohort, refits=refits)
    blanked = evaluation.unseen_risks(cohort, fit, _BLANKS | {"": ()}, repeats, SEED)
    card = labs_card.nhanes_card(people, cohort, blanked.pop(""), blanked, refits)
    if wesdr_file and half is not None:
        pack = young.with_young_curve(pack, half, SEED)
        card = labs_card.with_wesdr(card, pack, wesdr.held_out_half(wesdr_file))
    golden = pack.golden_cases(_FICTIONAL)
    return replace(
        pack, id="labs", version=f"1-{fingerprint(pack)}", card=card, needs_one_of=NEEDS_ONE_OF, golden=golden
    )


def _outcomes(people: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: people[name].to_numpy(int) for name in OUTCOMES}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--wesdr", "wesdr_file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="wesdr1.csv")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=BUNDLED / f"labs{SUFFIX}")
def main(folder: Path, wesdr_file: Path | None, out: Path) -> None:
    """Rebuild the `labs` model from FOLDER, which holds NHANES 2005-2008 tables as XPT or CSV files."""
    if not wesdr_file:
        click.echo("Without --wesdr, the model learns nothing from people under 40 and has no outside test.", err=True)
    try:
        write_pack(pack := build(labs_people(folder), wesdr_file), out)
    except RefusedError as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"{pack.card.population}\nWrote {pack.id} {pack.version} to {out}")


if __name__ == "__main__":
    main()
