"""The manual's table of all recipes on the same folds: `python -m retinatriage.training.workshop.comparison`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

from retinatriage.errors import RefusedError
from retinatriage.training import labs, second_opinions, wesdr
from retinatriage.training.default import Borrowed, Cohort, fit_pack
from retinatriage.training.workshop.bench import workers
from retinatriage.training.workshop.harness import Fit
from retinatriage.training.workshop.page import cell_text
from retinatriage.training.workshop.recipes import recipe_named
from retinatriage.validation.summary import auc_difference, summarise

RIVALS = ("default", *second_opinions.OPINIONS, "superlearner")


def unseen_by_recipe(cohort: Cohort, borrowed: Borrowed, kept: Path | None) -> dict[str, dict[str, np.ndarray]]:
    """`labs` is the default recipe with half of WESDR, as it is bundled."""
    fits: dict[str, Fit] = {"labs": lambda part, labels, bench: fit_pack(part, labels, bench.seed, borrowed=borrowed)}
    fits |= {name: recipe_named(name).fit for name in RIVALS}
    return {
        name: second_opinions.in_row_order(
            second_opinions.on_the_same_folds(fit, cohort, second_opinions.bench_for(name, kept))
        )
        for name, fit in fits.items()
    }


def table_rows(cohort: Cohort, risks: Mapping[str, Mapping[str, np.ndarray]]) -> Iterator[dict[str, str]]:
    """Each AUC is paired with that of the first recipe."""
    first = next(iter(risks.values()))
    for group, who in (("Not known", cohort.intended), ("Everyone", np.ones_like(cohort.intended))):
        for name, own in risks.items():
            row = {"Retinopathy": group, "Recipe": f"`{name}`"}
            for outcome, found in cohort.outcomes.items():
                mine, theirs = own[outcome][0, who], first[outcome][0, who]
                gap = None if own is first else auc_difference(found[who], mine, theirs)
                row[f"AUC, {outcome}"] = cell_text(summarise(found[who], mine).auc)
                row[f"Gap, {outcome}"] = cell_text(gap)
            yield row


@click.command()
@second_opinions.folder_argument
@click.option("--wesdr", "wesdr_file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=True)
@second_opinions.resume_option
def main(folder: Path, wesdr_file: Path, resume: Path | None) -> None:
    """Cross-validate every recipe on the NHANES 2005-2008 tables in FOLDER, and print a Markdown table."""
    try:
        cohort, borrowed = labs.as_cohort(labs.labs_people(folder)), labs.as_borrowed(wesdr.fitting_half(wesdr_file))
        with workers():
            risks = unseen_by_recipe(cohort, borrowed, resume)
    except RefusedError as error:
        raise click.UsageError(str(error)) from None
    click.echo(tabulate(list(table_rows(cohort, risks)), "keys", "github"))


if __name__ == "__main__":
    main()
