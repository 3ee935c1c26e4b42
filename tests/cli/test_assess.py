import json
import subprocess
import sys

import pytest
from msgspec.structs import replace
from pypdf import PdfReader

from retinatriage import assess
from retinatriage.models.library import load_model
from retinatriage.models.packfile import write_pack
from retinatriage.settings import change_settings

PATIENT = ("age=58", "diabetes_years=12", "hba1c=64 mmol/mol")
HEAVY = {"PySide6", "retinatriage_gui", "sklearn", "scipy", "xgboost", "catboost", "lightgbm", "shap", "matplotlib"}


def test_json_holds_the_documented_fields_and_equals_python(cli):
    printed = json.loads(cli("assess", *PATIENT, "--json").stdout)
    expected = assess(age=58, diabetes_years=12, hba1c="64 mmol/mol")
    assert printed["model"] == {"id": "labs", "version": expected.model.version}
    assert printed["action"]["level"] == "due"
    assert "bun" in printed["missing"]
    assert printed["warnings"] == []
    assert list(printed["outcomes"]) == [
        "any_dr",
        "referable_dr",
        *(f"{name}_dr_{years}y" for name in ("referable", "any") for years in (1, 2, 5)),
    ]
    for name, outcome in printed["outcomes"].items():
        assert outcome["low"] < outcome["risk"] == expected.outcomes[name].risk < outcome["high"]
        assert outcome["baseline"] + sum(outcome["contributions"].values()) == pytest.approx(outcome["risk"])


def test_plain_output_opens_with_the_action_and_never_excuses_an_exam(cli):
    lines = cli("assess", "age=70", "diabetes_years=0", "hba1c=5").stdout.splitlines()
    assert lines[0].startswith("DUE")
    assert any("never replaces or delays an eye exam" in line for line in lines)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["hba1c=53"], "hba1c: 53 % is not possible. Did you mean 53 mmol/mol?"),
        (["hba1c=64", "mmol/mol"], "in quotes"),
        (["hba1c=7", "HBA1C=8"], "twice"),
        (["hba1c=7", "--model", "../labs"], "no model"),
        (["hba1c=7", "--save"], "--patient"),
        (["hba1c=7", "--plot", "waterfall.bmp"], ".png, .svg, .pdf"),
        (["hba1c=7", "--plot", "no/such/folder/waterfall.png"], "Cannot write"),
        (["hba1c=7", "--report", "report.doc"], ".pdf"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(cli, arguments, said):
    result = cli("assess", *arguments)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert said in result.stderr


def test_a_child_gets_no_score_and_status_0(cli, tmp_path):
    result = cli("assess", "age=12", "hba1c=9", "--json", "--plot", tmp_path / "none.png")
    assert (result.exit_code, json.loads(result.stdout)["outcomes"]) == (0, {})
    assert "was not written" in result.stderr


@pytest.mark.parametrize(("ending", "mark"), [("png", b"\x89PNG"), ("SVG", b"HbA1c: 64 mmol/mol"), ("pdf", b"%PDF")])
def test_the_waterfall_is_saved_in_each_format(cli, tmp_path, ending, mark):
    cli("assess", *PATIENT, "--plot", path := tmp_path / f"waterfall.{ending}")
    assert mark in path.read_bytes()


def test_the_report_is_one_page_for_the_patient(cli, tmp_path):
    cli("assess", *PATIENT, "--patient", "FICTION-7", "--report", path := tmp_path / "report.pdf")
    (page,) = PdfReader(path).pages
    assert "FICTION-7" in page.extract_text()


def test_a_saved_assessment_comes_back_from_the_history(cli, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")
    saved = json.loads(cli("assess", *PATIENT, "--patient", "007", "--save", "--json").stdout)
    (found,) = json.loads(cli("history", "007", "--json").stdout)
    assert found.items() >= saved.items()
    assert found["inputs"]["hba1c"]["typed"] == "64 mmol/mol"


def test_models_are_listed_and_have_cards(cli):
    assert json.loads(cli("models", "--json").stdout)[0]["id"] == "labs"
    assert "labs" in cli("models").stdout
    assert "1,105" in cli("models", "labs").stdout


def test_a_pack_is_added_used_and_removed(cli, tmp_path):
    write_pack(replace(load_model("labs"), id="copy"), path := tmp_path / "copy.rtpack")
    cli("models", "--add", path, "--use", "copy")
    assert assess(hba1c=8).model.id == "copy"
    assert "already installed" in cli("models", "--add", path).stderr
    assert "cannot be removed" in cli("models", "--remove", "labs").stderr
    cli("models", "--remove", "copy")
    assert assess(hba1c=8).model.id == "labs"


@pytest.mark.parametrize("arguments", [["assess", "hba1c=8"], ["models"], ["history", "nobody"]])
def test_commands_import_neither_qt_nor_a_training_library(arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "retinatriage", *arguments], capture_output=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize("model", ["vision-a", "vision-c"])
def test_a_model_that_asks_another_question_cannot_be_the_clinics(cli, model):
    result = cli("models", "--use", model)
    assert (result.exit_code, "cannot be the clinic’s own" in result.stderr) == (2, True)
    assert assess(hba1c=8).model.id == "labs"


def test_a_clinics_model_that_is_gone_is_refused_with_the_mend(cli):
    change_settings(model="gone")
    assert "models --use" in cli("assess", "hba1c=8").stderr
    cli("models", "--use", "labs")
    assert cli("assess", "hba1c=8").exit_code == 0


def test_a_date_that_is_not_year_first_is_echoed(cli):
    printed = cli("assess", "hba1c=8", "birth_date=1961", "last_exam_date=3/2025", "diagnosis_date=2011-06-01").stdout
    assert printed.endswith("Birth date: “1961” gives only the age.\nLast eye exam: “3/2025” is read as Mar 2025.\n")
