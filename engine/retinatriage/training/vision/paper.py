"""Wright et al.'s three tasks with their Super Learner: `python -m retinatriage.training.vision.paper FOLDER`."""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from tabulate import tabulate

from retinatriage.errors import RefusedError
from retinatriage.inputs.acuity import LETTERS_A_LOGMAR, LETTERS_AT_LOGMAR_0
from retinatriage.models.pack import Pack
from retinatriage.training import options
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets.nhanes_eyes import graded_eyes, task_cohort
from retinatriage.training.labs.build import SEED
from retinatriage.training.recipes import recipe_named
from retinatriage.training.run_config import RunConfig, workers
from retinatriage.training.vision.tasks import TASKS
from retinatriage.validation.summary import summarise

HEADER = "Task", "Cases", "AUC", "Accuracy", "Commoner class", "Paper's AUC", "Paper's accuracy"
PUBLISHED = {"task_a": ("1.00", "0.92"), "task_b": ("1.00", "1.00"), "task_c": ("0.93", "0.84")}


def figures(cohort: Cohort, risks: np.ndarray) -> tuple[str, ...]:
    y = cohort.y
    summary = summarise(y, risks, persons=cohort.groups, thresholds=[0.5])
    shares = summary.thresholds[0].accuracy, max(y.mean(), 1 - y.mean())
    return f"{summary.cases:,} of {summary.rows:,}", f"{summary.auc:.3f}", *(f"{share:.2f}" for share in shares)


def on_olives(pack: Pack, path: Path) -> tuple[str, ...]:
    """Its table has best corrected acuity in letters, and none of the other inputs."""
    eyes = pd.read_csv(path)
    if absent := {"BCVA", "dme", "Patient_ID"} - {*eyes}:
        raise RefusedError(f"{path} is not OLIVES's table of baseline eyes: it has no column {min(absent)}.")
    logmar = pd.DataFrame({"right_corrected_acuity": (LETTERS_AT_LOGMAR_0 - eyes.BCVA) / LETTERS_A_LOGMAR})
    rows, name = logmar.reindex(columns=pack.inputs).to_numpy(), next(iter(pack.outcomes))
    cohort = Cohort(
        pack.inputs, rows, {name: eyes.dme.to_numpy(int)}, np.ones(len(rows), bool), eyes.Patient_ID.to_numpy()
    )
    return figures(cohort, pack.risks(rows)[name])


@click.command()
@options.folder_argument
@click.option("--olives", type=options.FILE, help="A CSV of each eye's first visit, with BCVA, dme and Patient_ID.")
@click.option("--quick", is_flag=True, help="Use 5 outer and 3 inner folds, in place of 10 and 10.")
def main(folder: Path, olives: Path | None, quick: bool) -> None:
    """Print each task's figures on unseen eyes of NHANES, beside the paper's."""
    recipe, config, table = recipe_named("superlearner"), RunConfig(quick, SEED), []
    with options.refusals_as_usage_errors():
        eyes = graded_eyes(folder)
        with workers():
            for name, about in TASKS.items():
                cohort = task_cohort(eyes, name)
                (outcome,) = labels = dict.fromkeys(cohort.outcomes, about.label)
                cv = recipe.cross_validate(cohort, labels, config)
                table.append(
                    (about.title, *figures(cohort.take(cv.test_rows), cv.out_of_fold()[outcome]), *PUBLISHED[name])
                )
            if olives:
                table.append(("C, on OLIVES", *on_olives(recipe.fit(cohort, labels, config), olives)))
    click.echo(tabulate(table, HEADER, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
