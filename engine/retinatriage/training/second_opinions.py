"""Rebuilds the bundled second opinions: `python -m retinatriage.training.second_opinions FOLDER`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd
from msgspec import structs

from retinatriage.errors import RefusedError
from retinatriage.models.card import Card, Caution
from retinatriage.models.library import BUNDLED
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, write_pack
from retinatriage.training import evaluation, labs, labs_card, nhanes
from retinatriage.training.default import Cohort
from retinatriage.training.workshop import packing
from retinatriage.training.workshop.bench import Bench, workers
from retinatriage.training.workshop.folds import cross_splits
from retinatriage.training.workshop.harness import Fit, Judged, Recipe, judge, labels_of
from retinatriage.training.workshop.recipes import recipe_named

OPINIONS = ("vote", "elm", "ehr")

_BLANKS = {labels_of([name])[0]: (name,) for name in labs.NEEDS_ONE_OF} | {"All labs": labs.LABS}
_TYPE_1 = Caution("diabetes_type", "type 1", "Few people in training had type 1 diabetes, so the score may be far out.")
_LIMITS = (
    "It is a second opinion, fitted on the same NHANES patients as the default model, so their agreement is no "
    "independent confirmation. It has seen nobody under 40.",
    "Nothing holds its effects to a known direction, so a bar can point the wrong way, above all for a rare value.",
)


def bench_for(name: str, kept: Path | None = None) -> Bench:
    """The two ensembles are slow to nest in five folds for two outcomes, so they run as with `--quick`."""
    return Bench(quick=name in ("vote", "superlearner"), seed=labs.SEED, kept=kept)


def on_the_same_folds(fit: Fit, cohort: Cohort, bench: Bench) -> Judged:
    return judge(fit, cohort, labs.OUTCOMES, cross_splits(cohort, evaluation.FOLDS, labs.SEED), bench)


def in_row_order(judged: Judged, blank: tuple[str, ...] = ()) -> dict[str, np.ndarray]:
    """As the one repeat of a cross-validation."""
    return {name: risks[None, judged.tested.argsort()] for name, risks in judged.unseen(blank).items()}


def build(name: str, people: pd.DataFrame, bench: Bench) -> Pack:
    recipe, cohort = recipe_named(name), labs.as_cohort(people)
    pack = recipe.fit(cohort, labs.OUTCOMES, replace(bench, ranges=True))
    card = _card(recipe, pack, people, on_the_same_folds(recipe.fit, cohort, bench), bench)
    return packing.needing_duration_or_hba1c(structs.replace(packing.sealed(pack), id=name, card=card))


def _card(recipe: Recipe, pack: Pack, people: pd.DataFrame, judged: Judged, bench: Bench) -> Card:
    blanked = {label: in_row_order(judged, names) for label, names in _BLANKS.items()}
    card = labs_card.nhanes_card(people, judged.cohort, in_row_order(judged), blanked, packing.LINES)
    return structs.replace(
        card,
        title=recipe.title,
        method=(
            f"{recipe.method}{' The grids are the quick ones.' * bench.quick} The referable risk is the risk of any "
            f"retinopathy times the share of it that is referable. {packing.RANGES}"
        ),
        evaluation=(
            f"{evaluation.FOLDS}-fold cross-validation of NHANES, through the pack's own prediction path. Imputing, "
            "sampling, selecting, tuning and calibrating happen inside each fold. The inputs on offer were chosen with "
            "knowledge of these people, which may flatter the figures slightly. Intervals are 95%, from resampling "
            "people."
        ),
        ranges={name: span for name, span in card.ranges.items() if name in pack.inputs},
        cautions=tuple(_TYPE_1 if caution.input == _TYPE_1.input else caution for caution in card.cautions),
        limits=(card.limits[0], *_LIMITS, *card.limits[2:]),
        credits=(nhanes.CREDIT, *recipe.credits),
    )


folder_argument = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
resume_option = click.option(
    "--resume",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder that keeps the searches' scores between runs.",
)


@click.command()
@folder_argument
@click.option("--out", type=click.Path(exists=True, file_okay=False, path_type=Path), default=BUNDLED)
@resume_option
def main(folder: Path, out: Path, resume: Path | None) -> None:
    """Rebuild the second opinions from FOLDER, which holds NHANES 2005-2008 tables as XPT or CSV files."""
    try:
        people = labs.labs_people(folder)
        with workers():
            for name in OPINIONS:
                write_pack(pack := build(name, people, bench_for(name, resume)), path := out / f"{name}{SUFFIX}")
                click.echo(f"Wrote {pack.id} {pack.version} to {path}")
    except RefusedError as error:
        raise click.UsageError(str(error)) from None


if __name__ == "__main__":
    main()
