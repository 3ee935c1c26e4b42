"""`retinatriage validate`, on a simulated clinic and on the half of WESDR that no model was fitted on."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.metrics import roc_auc_score

import retinatriage
from retinatriage.inputs.checking import check
from retinatriage.models.library import load_model, model_ids
from retinatriage.records.opening import set_up
from retinatriage.settings import change_settings, load_settings
from retinatriage.training.wesdr import held_out_half
from tests.records.samples import PASSPHRASE
from tests.validation.clinic import as_list, record, sample_of, simulated_clinic


@pytest.fixture
def people():
    return as_list(simulated_clinic(400))


@pytest.fixture
def run(cli, tmp_path):
    def validate(table, column, *options):
        table.to_csv(tmp_path / "results.csv", index=False)
        return cli("validate", tmp_path / "results.csv", "--outcome", column, *options)

    return validate


@pytest.fixture
def figures(run):
    return lambda *args: json.loads(run(*args, "--json").stdout)


def test_the_auc_is_that_of_the_forms_risks(people, figures):
    people, pack = people[:150], load_model("labs")
    rows = [pack.row(check(each).number) for each in people.iloc[:, :5].to_dict("records")]
    found = figures(people, "any_dr")
    assert found["auc"] == pytest.approx(roc_auc_score(people.any_dr, pack.risks(np.array(rows))["any_dr"]))
    assert found["auc_low"] < found["auc"] < found["auc_high"]
    assert (found["rows"], found["outcome"], found["model"]["id"]) == (150, "any_dr", "labs")
    assert {group["by"] for group in found["groups"]} == {"Sex", "Age"}
    assert "for firm figures" in found["cautions"][0]


def test_rows_that_the_app_would_not_score_are_left_out_and_counted(people, figures):
    extra = [
        {"age": 12, "hba1c": 9, "any_dr": 1},
        {"hba1c": 9, "known_retinopathy": "yes", "any_dr": 1},
        {"hba1c": 9, "deceased": "yes", "any_dr": 0},
        {"age": 50, "hba1c": 900, "any_dr": 0},
        {"hba1c": 7, "any_dr": "N/A"},
        people.iloc[0].to_dict() | {"any_dr": 1 - people.any_dr[0]},
    ]
    found = figures(pd.concat([people, pd.DataFrame(extra)]), "any_dr")
    reasons = ("child", "known retinopathy", "deceased", "too little data", "no exam result", "duplicate")
    assert found["left_out"] == dict.fromkeys(reasons, 1)
    assert found["auc"] == figures(people, "any_dr")["auc"]
    assert "1 of the duplicate rows differs" in found["cautions"][-1]


@pytest.mark.parametrize(
    ("header", "outcome"),
    [("Retinopathy", "any_dr"), ("DR", "any_dr"), ("Referable DR?", "referable_dr"), ("isRDR", "referable_dr")],
)
def test_the_header_says_which_outcome_it_records(people, figures, header, outcome):
    found = figures(people.rename(columns={outcome: header}), header)
    assert (found["outcome"], found["cases"], found["left_out"]) == (outcome, people[outcome].sum(), {})
    assert "taken as" not in str(found["cautions"])


def test_a_header_that_does_not_say_is_taken_as_any_retinopathy_aloud_and_never_recalibrated(people, run):
    people = people.rename(columns={"referable_dr": "result"})
    said = run(people, "result").stdout
    assert "taken as any retinopathy. The observed rate is nearer" in said
    assert "wrong outcome" in run(people, "result", "--adopt").stderr
    assert "taken as" not in run(people, "result", "--records", "referable_dr").stdout


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("PDR", (), "--records"),
        ("macular_oedema", (), "--records"),
        ("referable", ("--records", "any_dr"), "says referable_dr"),
        ("dr", ("--records", "glaucoma"), "has no outcome"),
        ("dr", ("--model", "absent"), "no model"),
        ("dr", ("--records", "right_dr"), "need the model “vision”"),
        ("Right DR", (), "no column holds the other"),
        ("Right DR", ("--model", "vision", "--records", "left_dr"), "says right eye"),
        ("dr", ("--exams",), "Give either"),
        ("dr", ("--report", "report.doc"), "must end in .pdf"),
    ],
)
def test_a_mismatch_is_refused(people, run, header, options, cause):
    result = run(people.rename(columns={"any_dr": header}), header, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_column_of_grades_settles_either_outcome(people, figures, run):
    grades = np.array(["None", "Mild NPDR", "moderate"])[people.any_dr + people.referable_dr]
    graded = people.assign(**{"DR grade": grades})
    for outcome in ("any_dr", "referable_dr"):
        assert figures(graded, "DR grade", "--records", outcome)["auc"] == figures(people, outcome)["auc"]
    graded.loc[0, "DR grade"] = "ungradable"
    assert figures(graded, "DR grade")["left_out"] == {"no exam result": 1}
    graded.loc[1, "DR grade"] = "yes"
    assert "a plain yes among grades" in run(graded, "DR grade", "--records", "referable_dr").stderr


@pytest.mark.parametrize(
    ("codes", "flag", "outcome"),
    [
        ([0, 1, 3], "0=none,1=mild,2=moderate,3=severe,4=proliferative", "referable_dr"),
        ([0, 1, 2], "0=R0,1=R1,2=R2,3=R3", "any_dr"),
        ([2, 1, 1], "1=yes,2=no", "any_dr"),
    ],
)
def test_results_in_numbers_are_asked_about_and_the_offered_flag_reads_them(people, figures, run, codes, flag, outcome):
    coded = people.assign(DR=np.array(codes)[people.any_dr + people.referable_dr])
    assert f'--column "DR=outcome:{flag}"' in run(coded, "DR").stderr
    found = figures(coded, "DR", "--column", f"DR=outcome:{flag}", "--records", outcome)
    assert found["auc"] == figures(people, outcome)["auc"]


def test_a_column_for_each_eye_settles_the_patients_outcome_and_each_eyes(people, figures, run):
    people = people[:120].assign(right_acuity="6/6", left_acuity=["6/6", "6/24"] * 60)
    left = people.any_dr * (people.index % 3 > 0)
    grades = np.array(["R0M0", "R1M0"])
    both = people.assign(**{"Right eye grade": grades[people.any_dr - left], "Left eye grade": grades[left]})
    assert figures(both, "Left eye grade")["auc"] == figures(people, "any_dr")["auc"]
    unnamed = both.rename(columns={"Right eye grade": "one", "Left eye grade": "other"})
    assert figures(unnamed, "one", "--column", "other=outcome")["cases"] == people.any_dr.sum()
    typed = people.drop(columns=["any_dr", "referable_dr", "patient_id"]).to_dict("records")
    risks = [retinatriage.assess(**each).outcomes["left_dr"].risk for each in typed]
    of_the_eye = both, "Right eye grade", "--model", "vision", "--records", "left_dr"
    assert figures(*of_the_eye)["auc"] == pytest.approx(roc_auc_score(left, risks))
    assert "whole patient" in run(*of_the_eye, "--adopt").stderr


def test_age_and_duration_are_those_at_the_exam(people, figures):
    people = people.assign(diabetes_years=people.diabetes_years.round())
    dates = {"dob": 2015 - people.age, "diagnosed": 2015 - people.diabetes_years.astype(int)}
    dated = people.assign(**{header: years.astype(str) + "-06-01" for header, years in dates.items()})
    undated = dated.drop(columns=["age", "diabetes_years"]).assign(last_exam="2015-06-01")
    assert len({figures(each, "any_dr")["predicted"] for each in (people, dated, undated)}) == 1


def test_a_copy_of_the_result_among_the_inputs_is_named(people, run):
    result = run(people.assign(known_retinopathy=people.any_dr), "any_dr")
    assert result.exit_code == 2
    assert "Too few cases: 0 of" in result.stderr
    assert "left out as known retinopathy" in result.stderr


@pytest.mark.parametrize("header", ["retinopathy", "DME", "dr_grade"])
def test_another_finding_of_the_same_exam_leaves_out_no_case(people, figures, header):
    found = figures(people.assign(**{header: people.referable_dr}), "any_dr")
    assert (found["rows"], found["auc"]) == (len(people), figures(people, "any_dr")["auc"])


def test_the_results_are_not_listed_among_the_unused_columns(people, run):
    assert "Not used: referable_dr." in run(people, "ANY_DR").stderr


def test_reversed_codes_are_named(people, run):
    assert "worse than chance" in run(people.assign(any_dr=1 - people.any_dr), "any_dr").stdout


def test_examining_only_the_top_of_the_list_is_noticed(figures):
    sample = sample_of(people := simulated_clinic(600))
    risks = sample.pack.risks(sample.rows)["any_dr"]
    for examined, biased in ((risks > np.median(risks), True), (np.arange(600) % 2 == 0, False)):
        found = figures(as_list(people.assign(any_dr=people.any_dr.where(examined))), "any_dr")
        assert ("top of the list" in str(found["cautions"])) == biased


def test_the_threshold_in_use_is_in_the_table(people, run):
    change_settings(threshold=0.123)
    assert "12.3% (in use)" in run(people, "referable_dr").stdout
    assert "in use" not in run(people, "any_dr").stdout


def test_the_pdf_holds_the_figures_and_users_text_but_no_patient(people, figures, tmp_path):
    people["ethnicity"] = [rf"$\oops{n % 20}$ " + "long " * 16 for n in range(len(people))]
    change_settings(clinic_name="Fictional Clinic")
    found = figures(people, "any_dr", "--recalibrate", "--report", tmp_path / "report.pdf")
    assert all("Fictional Clinic" in page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages).split())
    for said in (
        f"{found['auc']:.3f}",
        r"$\oops0$",
        "too few cases",
        "top of a list",
        "No clear gain",
        "Decision curve",
    ):
        assert said in text
    assert "SIM0" not in text


def test_adopting_needs_a_clear_gain(people, figures):
    installed = model_ids()
    assert figures(people, "any_dr", "--adopt")["recalibration"]["adopted"] is None
    assert figures(as_list(simulated_clinic(400, 1.5)), "any_dr", "--recalibrate")["recalibration"]["helps"]
    assert (model_ids(), load_settings().model) == (installed, "labs")


def test_recorded_exams_recalibrate_and_old_records_keep_their_results(cli, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    sample = sample_of(people := simulated_clinic(300, -1.0))
    with set_up(passphrase=PASSPHRASE) as history:
        record(history, people)
    saved = cli("history", "SIM0000001", "--json").stdout
    found = json.loads(cli("validate", "--exams", "--adopt", "--json").stdout)
    assert found["auc"] == pytest.approx(roc_auc_score(sample.y, sample.pack.risks(sample.rows)["any_dr"]))
    assert found["date"] == str(date.today())
    assert found["recalibration"]["adopted"] == retinatriage.assess(hba1c=8).model.id == "labs-local-1"
    assert cli("history", "SIM0000001", "--json").stdout == saved


def test_recalibration_mends_the_level_of_risk_in_wisconsin(cohorts, figures):
    half = held_out_half(cohorts / "wesdr" / "wesdr1.csv").drop(columns="urine_protein")
    found = figures(half, "any_dr", "--recalibrate")
    held_out = found["recalibration"]["held_out"]
    assert found["rows"] + sum(found["left_out"].values()) == len(half)
    assert found["recalibration"]["helps"]
    assert held_out["intercept_low"] < 0 < held_out["intercept_high"]
    assert held_out["auc"] == pytest.approx(found["auc"], abs=0.01)


def test_a_recent_exam_is_never_the_reason_why_a_row_is_left_out(people, figures):
    seen = {"last_exam_date": date.today(), "last_exam_grade": "none", "any_dr": 0}
    extra = pd.DataFrame([seen | {"age": 50, "right_acuity": "6/6"}, seen | {"age": 12}, seen | {"hba1c": 6}])
    assert figures(pd.concat([people, extra]), "any_dr")["left_out"] == {"too little data": 1, "child": 1}


@pytest.mark.parametrize("columns", [["DME"], ["oedema"], ["Right macular edema", "Left macular edema"]])
def test_oedema_in_a_column_of_its_own_is_referable(people, figures, columns):
    graded = people.drop(columns=["any_dr", "referable_dr"]).assign(grade=people.any_dr.map({0: "none", 1: "mild"}))
    for place, header in enumerate(columns):
        swollen = (people.referable_dr == 1) & (people.index % len(columns) == place)
        graded[header] = swollen.map({True: "yes", False: "no"}).mask(people.any_dr == 0, "")
    found = figures(graded, "grade", "--records", "referable_dr")
    assert (found["rows"], found["cases"]) == (len(people), people.referable_dr.sum())


def test_a_column_of_oedema_is_not_called_unused(people, run):
    said = run(people.drop(columns="referable_dr").assign(DME="no"), "any_dr").stderr
    assert "rows from" in said
    assert "DME" not in said


def test_oedema_that_was_known_before_is_no_case(people, figures):
    found = figures(people.assign(**{"Known DME": ["yes"] * 9 + ["no"] * (len(people) - 9)}), "any_dr")
    assert (found["left_out"]["known retinopathy"], found["cases"]) == (9, people.any_dr[9:].sum())


@pytest.mark.parametrize("name", ["diabetes_years", "hba1c", "insulin"])
def test_recalibration_waits_for_a_column_that_may_hold_a_main_input(people, run, name):
    unread = people.drop(columns="referable_dr").rename(columns={name: "XQ"})
    assert f'--column "XQ={name}"' in run(unread, "any_dr").stdout
    refused = run(unread, "any_dr", "--adopt")
    assert (refused.exit_code, f'--column "XQ={name}"' in refused.stderr) == (2, True)
    for meaning in (name, "ignore"):
        assert run(unread, "any_dr", "--recalibrate", "--column", f"XQ={meaning}").exit_code == 0
