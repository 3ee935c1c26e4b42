"""`retinatriage self-test`: uses every library once, so that a missing one is found before a clinic needs it.

A new feature adds a function to `STEPS`. Each imports what it needs, so that one missing library fails one step.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import retinatriage
from retinatriage.paths import ADDED_MODELS, SHARED_MARK, home, make_home
from retinatriage_gui.self_test import engine_steps, window_steps

STEPS: list[Callable[[], None]] = [
    engine_steps.every_module,
    engine_steps.model_packs,
    engine_steps.care_rules,
    engine_steps.forecast,
    engine_steps.waterfall,
    engine_steps.papers,
    engine_steps.tests_of_sight,
    engine_steps.lab_files,
    engine_steps.patient_lists,
    engine_steps.validation,
    engine_steps.history,
    engine_steps.register,
    engine_steps.letters,
    engine_steps.credential_store,
    window_steps.window,
    window_steps.every_page,
    window_steps.referral_letter,
    window_steps.manual,
]
"""Each raises if it fails, and its docstring is its line in the output. `home()` is an empty scratch folder."""


@click.command("self-test")
def self_test() -> None:
    """Check that this installation works. The clinic's history, settings and keys are not touched."""
    click.echo(f"Retina Triage {retinatriage.__version__}")
    failures = 0
    for step in STEPS:
        try:
            _in_scratch_home(step)
        except Exception as error:
            failures += 1
            click.echo(f"FAILED  {step.__doc__}: {type(error).__name__}: {error}")
        else:
            click.echo(f"ok      {step.__doc__}")
    if failures:
        raise click.ClickException(f"{failures} of {len(STEPS)} steps failed. Install Retina Triage again.")
    click.echo(f"All {len(STEPS)} steps passed.")


def _in_scratch_home(step: Callable[[], None]) -> None:
    added_models, environment = home() / ADDED_MODELS, os.environ.copy()
    with TemporaryDirectory(prefix="retinatriage-self-test-", ignore_cleanup_errors=True) as scratch:
        os.environ["RETINATRIAGE_HOME"] = str(Path(scratch, "data"))
        try:
            (make_home() / SHARED_MARK).touch()  # A shared history never uses the credential store.
            if added_models.is_dir():
                shutil.copytree(added_models, home() / ADDED_MODELS)
            step()
        finally:
            os.environ.clear()
            os.environ.update(environment)
