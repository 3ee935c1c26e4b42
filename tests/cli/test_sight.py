import csv
import json

import pytest

from retinatriage.records.opening import open_history
from tests.records.samples import exam


@pytest.fixture
def visit(cli, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")
    return lambda *args: json.loads(cli("assess", "hba1c=7", "--json", *args).stdout)["action"]["level"]


def test_a_drop_since_the_last_visit_raises_the_action_and_is_kept(cli, visit):
    assert visit("left_acuity=85 letters", "--patient", "F-1", "--save") == "due"
    assert visit("--patient", "F-1", "--save") == "due"
    assert visit("left_acuity=6/12", "--patient", "F-2") == "due"
    assert visit("left_acuity=6/12", "--patient", "F-1") == "refer"
    assert visit("left_acuity=6/12", "--patient", "F-1", "--save") == "refer"
    saved = json.loads(cli("history", "F-1", "--json").stdout)
    assert "left_acuity" not in saved[1]["inputs"]
    assert "was 85 letters" in saved[2]["action"]["reasons"][0]


def test_a_locked_history_says_that_nothing_was_compared(cli, visit, monkeypatch, tmp_path):
    visit("left_acuity=6/6", "--patient", "F-1", "--save")
    monkeypatch.delenv("RETINATRIAGE_PASSPHRASE")
    result = cli("assess", "left_acuity=6/12", "--patient", "F-1", "--json")
    assert (result.exit_code, "does not take the patient’s record" in result.stderr) == (0, True)
    assert "does not take the patient’s record" in json.loads(result.stdout)["warnings"][-1]
    assert cli("assess", "hba1c=6", "--patient", "F-1", "--report", str(tmp_path / "r.pdf")).exit_code == 2


def test_acuities_are_echoed_with_their_conversions_and_deficits(cli):
    shown = cli("assess", "right_corrected_acuity=6/6", "right_low_luminance_acuity=0.3 logMAR").stdout
    assert "Right corrected acuity: 6/6 (0.00 logMAR, 85 letters)" in shown
    assert "Low-luminance deficit, right eye: 15 letters" in shown


def test_a_list_takes_its_notation_from_the_header_and_never_guesses_it(cli, tmp_path):
    def score(header):
        (tmp_path / "in.csv").write_text(f"id,hba1c,{header},FDT OS\nA,7,0.1,normal\nB,7,1.0,3\nC,7,0.8,unreliable\n")
        return cli("score", tmp_path / "in.csv", "--out", tmp_path / "out.csv")

    def referred():
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            return {row["patient_id"] for row in csv.DictReader(file) if row["urgency"] == "refer"}

    score("VA OD (logMAR)")
    assert referred() == {"B", "C"}
    score("VA OD (decimal)")
    assert referred() == {"A"}
    assert "notation" in score("VA OD").stderr


def test_a_save_with_an_acuity_asks_for_the_passphrase_once(cli, visit, monkeypatch):
    visit("--patient", "F-1", "--save")
    monkeypatch.delenv("RETINATRIAGE_PASSPHRASE")
    asked = []
    monkeypatch.setattr("retinatriage.cli.unlocking.at_terminal", lambda: True)
    monkeypatch.setattr("click.prompt", lambda question, **_: asked.append(question) or "a fictional passphrase")
    assert cli("assess", "left_acuity=6/6", "--patient", "F-1", "--save").exit_code == 0
    assert len(asked) == 1


def test_a_save_follows_a_referral_that_the_recorded_exams_ask_for(cli, visit):
    visit("--patient", "F-1", "--save")
    with open_history("a fictional passphrase") as history:
        history.save_exam("F-1", exam(left="proliferative"))
    assert cli("assess", "hba1c=6", "--patient", "F-1", "--save").stdout.startswith("URGENT")
    assert "urgent; no score" in cli("history", "F-1").stdout
