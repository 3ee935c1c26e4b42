"""`retinatriage self-test`: uses every library once, so that a missing one is found before a clinic needs it.

A new feature adds a function to `STEPS`. Each imports what it needs, so that one missing library fails one step.
"""

import os
import pkgutil
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import click

import retinatriage
from retinatriage.paths import SHARED_MARK, home, make_home

PATIENT = {"age": 58, "diabetes_type": "type 2", "diabetes_years": 12, "hba1c": "75 mmol/mol"}
PATIENT_ID, NAME, PASSPHRASE = "SELF-TEST", "Zoë Fictional", "only for the self-test"
WINDOW_SECONDS = 120


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def every_module() -> None:
    """Every command, page and module loads"""
    from retinatriage.cli.main import COMMANDS
    from retinatriage_gui.window import PAGES

    pages = [f"retinatriage_gui.pages.{page}" for page in PAGES.values()]
    names, faults = [*COMMANDS.values(), *pages, "retinatriage:", "retinatriage_gui:"], []
    for name in names:  # A name that ends in a colon is a whole module's.
        try:
            inside = pkgutil.iter_modules(getattr(pkgutil.resolve_name(name), "__path__", []), f"{name[:-1]}.")
            names += [f"{module.name}:" for module in inside if module.name != "retinatriage.training"]
        except (ImportError, AttributeError) as error:
            faults.append(f"{name} ({error})")
    expect(not faults, ", ".join(faults))


def model_packs() -> None:
    """Each model has its checksum and gives its golden risks"""
    from retinatriage.models.library import load_model, model_ids

    for pack in map(load_model, model_ids()):
        expect(pack.golden and pack.reproduces_golden_cases(), f"{pack.id} does not give its golden risks")


def care_rules() -> None:
    """The care rules send sudden symptoms to urgent care"""
    action = retinatriage.assess(model=None, **PATIENT, sudden_symptoms="yes").action
    expect(action and action.level == "urgent", f"the action is {action}")


def waterfall() -> None:
    """A waterfall is drawn as PNG, SVG and PDF"""
    from retinatriage.care.plot import save_waterfalls

    for kind, mark in {"png": b"PNG", "svg": b"<svg", "pdf": b"%PDF"}.items():
        save_waterfalls(_assessment(), path := home() / f"waterfall.{kind}")
        expect(mark in path.read_bytes(), f"the {kind} file is of another kind")


def papers() -> None:
    """The report, the note and the handout in each language are made"""
    from retinatriage.care.paper import handout, note, page, report, translations

    assessment = _assessment()
    sheets = [handout.handout(assessment, language, PATIENT_ID, NAME) for language in translations.languages()]
    for sheet in (report.report(assessment, PATIENT_ID, NAME), *sheets):
        expect(b"DejaVuSans" in page.pdf(sheet), "a PDF lacks its font")
    expect(NAME in note.note(assessment, PATIENT_ID, NAME), "the note lacks the name")


def patient_lists() -> None:
    """A patient list is ranked into an Excel file, which is read back"""
    from python_calamine import CalamineWorkbook

    listed, ranked = home() / "list.csv", home() / "ranked.xlsx"
    listed.write_text(f"patient_id,name,diabetes_years,hba1c (%)\n{PATIENT_ID},{NAME},12,8.1\n", "cp1252")
    _command("score", listed, "--out", ranked)
    with CalamineWorkbook.from_path(ranked) as book:
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    expect(PATIENT_ID in rows[1], "the patient is not in it")


def history() -> None:
    """An encrypted history is written, backed up, restored and read"""
    from retinatriage.records.opening import open_history, set_up
    from retinatriage.records.restoring import restore

    assessment = _assessment()
    with set_up(passphrase=PASSPHRASE) as opened:
        opened.save(PATIENT_ID, assessment, NAME)
        backup, key = opened.backups.make(), opened.access.recovery_key
        opened.save(PATIENT_ID, assessment)
    restore(backup.path, PASSPHRASE)
    with open_history(key) as opened:
        expect([record.content for record in opened.chart(PATIENT_ID).timeline] == [assessment], "it reads back wrong")
    for path in filter(Path.is_file, home().rglob("*")):
        expect(PATIENT_ID.encode() not in path.read_bytes(), f"{path.name} is not encrypted")


def credential_store() -> None:
    """The credential store's library loads"""
    from importlib.metadata import entry_points

    expect([backend.load() for backend in entry_points(group="keyring.backends")], "keyring finds no backend")
    native = {"win32": "win32ctypes.pywin32.win32cred", "darwin": "keyring.backends.macOS.api"}
    import_module(native.get(sys.platform, "secretstorage"))


def window() -> None:
    """The window opens and shows a fictional patient's risk"""
    from PySide6.QtCore import QEventLoop, QThread
    from PySide6.QtGui import QImage

    from retinatriage_gui.app import application
    from retinatriage_gui.window import Window
    from retinatriage_resources import RESOURCES

    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = application()
    expect(not QImage(RESOURCES / "icons" / "chevron.svg").isNull(), "Qt cannot read SVG")
    shown, errors, usual_hook = Window(), list[BaseException](), sys.excepthook
    sys.excepthook = lambda _kind, error, _trace: errors.append(error)  # Qt sends an error in a slot here.
    try:
        shown.show_on_screen()
        shown.assess.show_example()
        deadline = monotonic() + WINDOW_SECONDS
        while not errors and (shown.context.engine.pending or not shown.assess.result.assessment):
            expect(monotonic() < deadline, "no risk was shown")
            QThread.msleep(10)
            app.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    finally:
        sys.excepthook = usual_hook
        shown.context.close()
        shown.hide()
        shown.deleteLater()
    if errors:
        raise errors[0]


STEPS: list[Callable[[], None]] = [
    every_module,
    model_packs,
    care_rules,
    waterfall,
    papers,
    patient_lists,
    history,
    credential_store,
    window,
]
"""Each raises if it fails, and its docstring is its line in the output. `home()` is an empty scratch folder."""


def _assessment() -> "retinatriage.Assessment":
    return retinatriage.assess(model=None, **PATIENT)


def _command(*arguments: object) -> None:
    from retinatriage.cli.main import main

    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        main(list(map(str, arguments)), standalone_mode=False)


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
    from retinatriage.models.library import ADDED

    added_models, environment = home() / ADDED, os.environ.copy()
    with TemporaryDirectory(prefix="retinatriage-self-test-", ignore_cleanup_errors=True) as scratch:
        os.environ["RETINATRIAGE_HOME"] = scratch
        try:
            (make_home() / SHARED_MARK).touch()  # A shared history never uses the credential store.
            if added_models.is_dir():
                shutil.copytree(added_models, home() / ADDED)
            step()
        finally:
            os.environ.clear()
            os.environ.update(environment)
