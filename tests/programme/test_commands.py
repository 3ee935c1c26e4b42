import csv
import json
from datetime import date, timedelta

import pytest

from tests.exchange.lists.simulated import write_simulated
from tests.exchange.messages import fictional

pytestmark = pytest.mark.usefixtures("scripted")
TODAY = date.today()


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def worklist(cli, tmp_path):
    def read():
        assert cli("worklist", "--out", tmp_path / "worklist.csv").exit_code == 0
        return {row["patient_id"]: row for row in rows(tmp_path / "worklist.csv")}

    return read


@pytest.fixture
def referred(cli):
    cli("assess", f"last_exam_date={TODAY - timedelta(3)}", "last_exam_grade=severe", "--patient", "A", "--save")


def test_import_and_worklist_give_the_columns_the_plans_and_the_order_of_score(cli, worklist, tmp_path):
    path = write_simulated(tmp_path / "list.csv", 300)
    cli("score", path, "--out", tmp_path / "ranked.csv")
    assert json.loads(cli("import", path, "--json").stdout)["new"] == 300
    scored, listed = rows(tmp_path / "ranked.csv"), list(worklist().values())
    assert list(listed[0])[: len(scored[0]) + 1] == [*scored[0], "stage"]
    same = [header for header in scored[0] if header not in ("reasons", "rank")]
    by_id = {row["patient_id"]: row for row in listed}
    assert [[by_id[row["patient_id"]][header] for header in same] for row in scored] == [
        [row[header] for header in same] for row in scored
    ]
    ranked = [[row["patient_id"] for row in each if row["rank"]] for each in (listed, scored)]
    assert ranked[0] == ranked[1]


def test_a_question_about_any_file_stops_the_whole_import(cli, worklist, tmp_path):
    (good := tmp_path / "good.csv").write_text("id,hba1c\nA,7\n")
    (unclear := tmp_path / "unclear.csv").write_text("id,hba1c,last exam\nB,7,01/02/2025\n")
    refused = cli("import", good, unclear)
    assert (refused.exit_code, "--column" in refused.stderr, worklist()) == (2, True, {})
    assert cli("import", good, unclear, "--column", "last exam=last_exam_date:dmy").exit_code == 0
    assert [row["missing_since"] for row in worklist().values()] == ["", ""]


def test_a_lab_file_adds_values_with_their_own_dates(cli, scripted, tmp_path):
    bundle = fictional.bundle(fictional.patient(), fictional.observation(time="2025-03-01"))
    (path := tmp_path / "lab.json").write_text(bundle)
    assert cli("import", path).exit_code == 0
    [chart] = scripted.register.charts()
    assert chart.imports[0].content.dates["hba1c"] == date(2025, 3, 1)


@pytest.mark.parametrize("closing", [("--seen", TODAY), ("--seen", "today"), ("--close", "Graded again as mild")])
def test_a_referral_is_closed_by_a_specialists_visit_or_a_reason_and_audited(cli, worklist, referred, closing):
    assert cli("referral", "A", "--sent").exit_code == 0
    assert worklist()["A"]["stage"] == "referred"
    assert cli("referral", "A", *closing).exit_code == 0
    assert worklist()["A"]["urgency"] == "routine"
    assert "referral" in cli("records", "audit", "A").stdout
    assert "Graded" not in cli("records", "audit").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("referral", "A", "--seen", TODAY + timedelta(1)),
        ("referral", "A", "--seen", TODAY - timedelta(9)),
        ("referral", "A", "--seen", "1/2/26"),
        ("referral", "A", "--close", " "),
        ("referral", "A", "--sent", "--close", "Both"),
        ("referral", "B", "--close", "Nobody"),
        ("plan", "A", "--due", TODAY + timedelta(30)),
        ("plan", "A", "--due", TODAY + timedelta(900), "--reason", "Too far"),
        ("plan", "A", "--long-standing", "left", "--reason", "No acuity"),
        ("records", "archive", "A"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused_and_the_referral_stays(cli, worklist, referred, arguments):
    before = worklist()
    assert (cli(*arguments).exit_code, worklist()) == (2, before)


def test_a_clinicians_date_shows_wherever_the_plan_does(cli, worklist, referred):
    day = str(TODAY + timedelta(150))
    assert cli("plan", "A", "--due", day, "--reason", "Abroad until then").exit_code == 0
    action = json.loads(cli("assess", "--patient", "A", "--json").stdout)["action"]
    assert (action["next_exam"], worklist()["A"]["due_date"]) == (day, day)
    for shown in (action["reasons"][0], worklist()["A"]["reasons"], cli("history", "A").stdout):
        assert "Abroad until then" in shown


def test_an_id_without_its_zeros_is_pointed_out(cli):
    cli("assess", "last_exam_grade=severe", "--patient", "007", "--save")
    assert "Did you mean 007?" in cli("assess", "hba1c=7", "--patient", "7").stderr


def test_the_clinics_own_text_stays_text_in_the_worklist(cli, worklist, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,hba1c,Site\nA,9,\nB,7,=1+1\n")
    cli("import", path)
    assert worklist()["B"]["Site"] == "'=1+1"


def test_no_screening_slot_goes_to_a_referred_or_dead_patient(cli, referred):
    booking = "contact", "A", "booked", "--date", str(TODAY + timedelta(5))
    assert "referral A --booked" in cli(*booking).stderr
    cli("contact", "A", "died")
    refused = cli(*booking)
    assert (refused.exit_code, "deceased" in refused.stderr) == (2, True)


def test_score_counts_those_with_mild_retinopathy_as_scored(cli, tmp_path):
    rows = (f"{grade},9,8,{TODAY - timedelta(900)},{grade}\n" for grade in ("none", "mild", "severe"))
    (path := tmp_path / "list.csv").write_text(
        "id,diabetes_years,hba1c,last_exam_date,last_exam_grade\n" + "".join(rows)
    )
    said = cli("score", path, "--out", tmp_path / "ranked.csv").stdout
    assert "1 scored, 1 scored with mild retinopathy, 1 known retinopathy." in said
