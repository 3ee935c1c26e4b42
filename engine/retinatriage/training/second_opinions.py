"""Rebuilds the bundled second opinions: `python -m retinatriage.training.second_opinions FOLDER`."""

from dataclasses import replace
from pathlib import Path

import click
import pandas as pd
from msgspec import structs

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.card import Card, Caution
from retinatriage.models.library import BUNDLED
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, write_pack
from retinatriage.training import cross_validation, options, packing
from retinatriage.training.cohort import Cohort
from retinatriage.training.cross_validation import CrossValidation
from retinatriage.training.datasets import nhanes
from retinatriage.training.labs.build import SEED, as_cohort, labs_people
from retinatriage.training.labs.fitting import OUTCOMES
from retinatriage.training.nhanes_card import nhanes_card
from retinatriage.training.packing import NEEDS_ONE_OF
from retinatriage.training.recipes import recipe_named
from retinatriage.training.recipes.pipelines import RANGES
from retinatriage.training.recipes.recipe import Recipe
from retinatriage.training.run_config import RunConfig, workers
from retinatriage.training.splits import Split, cross_splits

OPINIONS = ("vote", "elm", "ehr")

_BLANKS = {CATALOGUE[name].label: (name,) for name in NEEDS_ONE_OF} | {"All labs": nhanes.ROUTINE_LABS}
_TYPE_1 = Caution("diabetes_type", "type 1", "Few people in training had type 1 diabetes, so the score may be far out.")
_LIMITS = (
    "It is a second opinion, fitted on the same NHANES patients as the default model, so their agreement is no "
    "independent confirmation. It has seen nobody under 40.",
    "Nothing holds its effects to a known direction, so a bar can point the wrong way, above all for a rare value.",
)


def config_for(name: str, cache: Path | None = None) -> RunConfig:
    """Run the two ensembles as with `--quick`, since they are slow to nest in five folds for two outcomes."""
    return RunConfig(quick=name in ("vote", "superlearner"), seed=SEED, cache=cache)


def shared_splits(cohort: Cohort) -> list[Split]:
    """Return the folds on which all recipes are compared."""
    return cross_splits(cohort, cross_validation.FOLDS, SEED)


def build(name: str, people: pd.DataFrame, config: RunConfig) -> Pack:
    """Fit and cross-validate one recipe on NHANES."""
    recipe, cohort = recipe_named(name), as_cohort(people, nhanes.ROUTINE_INPUTS)
    pack = recipe.fit(cohort, OUTCOMES, replace(config, ranges=True))
    cv = recipe.cross_validate(cohort, OUTCOMES, config, shared_splits(cohort))
    card = _card(recipe, pack, people, cv, config)
    return packing.needing_duration_or_hba1c(structs.replace(packing.sealed(pack), id=name, card=card))


def _card(recipe: Recipe, pack: Pack, people: pd.DataFrame, cv: CrossValidation, config: RunConfig) -> Card:
    card = nhanes_card(people, [cv], _BLANKS)
    method = f"{recipe.method} The grids are the quick ones." if config.quick else recipe.method
    return structs.replace(
        card,
        title=recipe.title,
        method=(
            f"{method} The referable risk is the risk of any "
            f"retinopathy times the share of it that is referable. {RANGES}"
        ),
        evaluation=(
            f"{card.evaluation} Imputing, sampling, selecting, tuning and calibrating happen inside each fold. The "
            "inputs on offer were chosen with knowledge of these people, which may flatter the figures slightly."
        ),
        ranges={name: span for name, span in card.ranges.items() if name in pack.inputs},
        cautions=(_TYPE_1, *card.cautions),
        limits=(card.limits[0], *_LIMITS, *card.limits[1:]),
        credits=(nhanes.CREDIT, *recipe.credits),
    )


@click.command()
@options.folder_argument
@click.option("--out", type=options.FOLDER, default=BUNDLED)
@options.resume_option
def main(folder: Path, out: Path, resume: Path | None) -> None:
    """Rebuild the second opinions from FOLDER, which holds NHANES 2005-2008 tables as XPT or CSV files."""
    with options.refusals_as_usage_errors():
        people = labs_people(folder)
        with workers():
            for name in OPINIONS:
                write_pack(pack := build(name, people, config_for(name, resume)), path := out / f"{name}{SUFFIX}")
                click.echo(f"Wrote {pack.id} {pack.version} to {path}")


if __name__ == "__main__":
    main()
