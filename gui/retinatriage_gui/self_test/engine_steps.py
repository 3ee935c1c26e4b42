"""The steps that need no window."""

import os
import pkgutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import date
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

import retinatriage
from retinatriage.paths import PASSPHRASE_VARIABLE, home

PATIENT: dict[str, Any] = {"age": 58, "diabetes_type": "type 2", "diabetes_years": 12, "hba1c": "75 mmol/mol"}
PATIENT_ID, NAME, PASSPHRASE = "SELF-TEST", "Zoë Fictional", "only for the self-test"
SIGHT: dict[str, Any] = {"right_acuity": "20/40", "left_acuity": "20/20", "right_contrast": 1.2, "left_contrast": 1.65}
HL7 = (
    "MSH|^~\\&|LAB||||20240301||ORU^R01|1|P|2.5.1\r"
    f"PID|1||{PATIENT_ID}||{NAME}\r"
    "OBR|1||||||20240301\r"
    "OBX|1|NM|4548-4^HbA1c^LN||8.1|%|||||F\r"
)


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


def forecast() -> None:
    """A clear exam lowers the risk, and the forecast rises from there"""
    from retinatriage.care.what_if import what_if

    seen = retinatriage.assess(model="labs", **PATIENT, last_exam_date=date.today(), last_exam_grade="none")
    today, later = (seen.outcomes[name].risk for name in ("referable_dr", "referable_dr_5y"))
    expect(today < retinatriage.assess(model="labs", **PATIENT).outcomes["referable_dr"].risk, "the exam is ignored")
    expect(today < what_if(seen, hba1c=7).outcomes["referable_dr_5y"].value < later, "the what-if is out of order")


def waterfall() -> None:
    """A waterfall is drawn as PNG, SVG and PDF"""
    from retinatriage.care.paper.picture import save_waterfalls

    for kind, mark in {"png": b"PNG", "svg": b"<svg", "pdf": b"%PDF"}.items():
        save_waterfalls(fictional_assessment(), path := documents() / f"waterfall.{kind}")
        expect(mark in path.read_bytes(), f"the {kind} file is of another kind")


def papers() -> None:
    """The report, the note and the handout in each language are made"""
    from retinatriage.care.paper import handout, note, page, report, translations

    assessment = fictional_assessment()
    sheets = [handout.handout(assessment, language, PATIENT_ID, NAME) for language in translations.languages()]
    for sheet in (report.report(assessment, PATIENT_ID, NAME), *sheets):
        expect(b"DejaVuSans" in page.pdf(sheet), "a PDF lacks its font")
    expect(NAME in note.note(assessment, PATIENT_ID, NAME), "the note lacks the name")


def tests_of_sight() -> None:
    """Vision tests give a risk for each eye, and are drawn over time"""
    from matplotlib.figure import Figure

    from retinatriage.care.sight import over_time
    from retinatriage.care.trends import vision_trend
    from retinatriage.plots.palette import LIGHT
    from retinatriage.plots.trends import draw_vision_trend

    assessment = retinatriage.assess(model=None, **PATIENT, **SIGHT)
    expect(assessment.outcomes_of("right") and assessment.outcomes_of("left"), "an eye has no result")
    draw_vision_trend(vision_trend(next(iter(over_time([assessment]).values()))), figure := Figure(), LIGHT)
    figure.savefig(documents() / "sight.png")


def lab_files() -> None:
    """An HL7 file is read, and a FHIR file is written and read"""
    from retinatriage.exchange.messages.reading import read_lab_file

    hl7, fhir = documents() / "result.hl7", documents() / "result.json"
    hl7.write_bytes(HL7.encode("cp1252"))
    command("assess", "diabetes_years=12", "hba1c=8.1", "--patient", PATIENT_ID, "--fhir", fhir)
    for path in (hl7, fhir):
        (patient,) = read_lab_file(path).patients
        expect(patient.id == PATIENT_ID and "8.1" in patient.inputs["hba1c"].typed, f"{path.name} reads wrong")


def patient_lists() -> None:
    """A patient list is ranked from CSV into Excel, and from Excel into CSV"""
    from xlsxwriter import Workbook  # type: ignore[import-untyped, unused-ignore]

    from retinatriage.exchange.lists.reading import read_table

    rows = [["patient_id", "name", "diabetes_years", "hba1c (%)"], [PATIENT_ID, NAME, "12", "8.1"]]
    (documents() / "list.csv").write_text("\n".join(map(",".join, rows)), "utf-16")  # Alike under any code page.
    with Workbook(documents() / "list.xlsx") as book:
        book.add_worksheet().add_table("A1:D2", {"header_row": False, "data": rows})
    for listed, ranked in {"list.csv": "ranked.xlsx", "list.xlsx": "ranked.csv"}.items():
        command("score", documents() / listed, "--out", documents() / ranked)
        table = read_table(documents() / ranked)
        expect((table.ids, table.names) == ([PATIENT_ID], [NAME]), f"{ranked} holds {table.ids}, {table.names}")


def validation() -> None:
    """A model is checked against simulated exam results, and the report is made"""
    listed, report = documents() / "exams.csv", documents() / "validation.pdf"
    rows = (f"{row % 30 + 1},{6 + row % 7},{'yes' if row % 30 > 10 + row % 19 else 'no'}" for row in range(300))
    listed.write_text("\n".join(["diabetes_years,hba1c (%),result", *rows]), "utf-8")
    command("validate", listed, "--outcome", "result", "--records", "any_dr", "--recalibrate", "--report", report)
    expect(b"DejaVuSans" in report.read_bytes(), "the PDF lacks its font")


def history() -> None:
    """An encrypted history is written, backed up, restored and read"""
    from retinatriage.records.backups.restoring import restore
    from retinatriage.records.opening import open_history, set_up

    assessment = fictional_assessment()
    with set_up(passphrase=PASSPHRASE) as opened:
        opened.save(PATIENT_ID, assessment, NAME)
        backup, key = opened.backups.make(), opened.access.recovery_key
        opened.save(PATIENT_ID, assessment)
    restore(backup.path, PASSPHRASE)
    with open_history(key) as opened:
        expect([record.content for record in opened.chart(PATIENT_ID).timeline] == [assessment], "it reads back wrong")
    for path in filter(Path.is_file, home().rglob("*")):
        expect(PATIENT_ID.encode() not in path.read_bytes(), f"{path.name} is not encrypted")


def register() -> None:
    """A list is imported, and its referral stays on the worklist until a specialist has seen the patient"""
    from retinatriage.records.opening import set_up

    listed, worklist = documents() / "register.csv", documents() / "worklist.csv"
    listed.write_text(f"patient_id,hba1c (%),last_exam_grade\n{PATIENT_ID},8.1,severe\n", "utf-8")
    with set_up(passphrase=PASSPHRASE) as opened:
        os.environ[PASSPHRASE_VARIABLE] = opened.access.recovery_key
    steps = {"referred": ("import", listed), "under a specialist": ("referral", PATIENT_ID, "--seen", "today")}
    for stage, words in steps.items():
        command(*words)
        command("worklist", "--out", worklist)
        expect(f",{stage}," in worklist.read_text("utf-8-sig"), f"the patient is not {stage}")
    command("programme", "--report", report := documents() / "programme.pdf")
    expect(b"DejaVuSans" in report.read_bytes(), "the programme's report lacks its font")


def letters() -> None:
    """Letters are made from the bundled texts, in each language"""
    from retinatriage.records.opening import set_up

    listed, letters = documents() / "letters.csv", documents() / "letters.pdf"
    listed.write_text(f"patient_id,name,hba1c (%),language\n1,{NAME},8,English\n2,José Ficticio,9,Spanish\n", "utf-8")
    with set_up(passphrase=PASSPHRASE) as opened:
        os.environ[PASSPHRASE_VARIABLE] = opened.access.recovery_key
    command("import", listed)
    command("letters", "invitation", "--out", letters, "--clinic-name=A", "--clinic-address=B", "--clinic-phone=1")
    expect(b"DejaVuSans" in letters.read_bytes(), "the PDF lacks its font")
    command("letters", "invitation", "--out", listed, "--again")
    expect("Estimado" in listed.read_text("utf-8-sig"), "there is no letter in Spanish")


def credential_store() -> None:
    """The credential store's library loads"""
    from importlib.metadata import entry_points

    expect([backend.load() for backend in entry_points(group="keyring.backends")], "keyring finds no backend")
    native = {"win32": "win32ctypes.pywin32.win32cred", "darwin": "keyring.backends.macOS.api"}
    import_module(native.get(sys.platform, "secretstorage"))


def fictional_assessment(**more: Any) -> "retinatriage.Assessment":
    return retinatriage.assess(model=None, **PATIENT, **more)


def documents() -> Path:
    """Return a scratch folder for inputs and outputs, which cannot lie in the data folder."""
    return home().parent


def command(*arguments: object) -> None:
    from retinatriage.cli.main import main

    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        main(list(map(str, arguments)), standalone_mode=False)
