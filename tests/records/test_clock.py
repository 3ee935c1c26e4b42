"""Commands under a wrong clock."""

import json
import shutil
from datetime import date, timedelta

import pytest

from retinatriage.cli import unlocking
from retinatriage.records import clock
from retinatriage.records.backups.status import backup_status, list_backups
from retinatriage.records.folder import now
from tests.records.samples import visit
from tests.records.workers import command

needs_faketime = pytest.mark.skipif(not shutil.which("faketime"), reason="needs the faketime program")
QUESTIONED = "clock may be wrong"


def save(*values, clock="+0"):
    result = command("assess", *values, "--patient", "A", "--save", "--json", before=["faketime", "-f", clock])
    return json.loads(result.stdout)["action"]["level"], QUESTIONED in result.stderr


@needs_faketime
def test_a_slow_clock_is_questioned_and_hides_no_grade(scripted):
    level, questioned = save("last_exam_grade=proliferative", f"last_exam_date={date.today() - timedelta(7)}")
    assert (level, questioned) == ("urgent", False)
    assert save("diabetes_years=5", "hba1c=6", clock="-1y") == ("urgent", True)


@needs_faketime
def test_a_save_ten_years_ahead_is_questioned_and_hides_no_later_emergency(scripted):
    scripted.save("A", visit())
    assert save("diabetes_years=5", "hba1c=6", "sudden_symptoms=no", clock="+10y")[1]
    assert save("sudden_symptoms=yes") == ("urgent", True)
    assert "emergency" in command("history", "A").stdout
    assert save("hba1c=6") == ("urgent", False)
    assert list_backups()[0].time == backup_status().written


@pytest.mark.parametrize(("answer", "saved"), [("\n", 1), ("y\n", 2)])
def test_a_terminal_saves_only_once_the_date_is_confirmed(answer, saved, scripted, cli, monkeypatch):
    scripted.save("A", visit())
    monkeypatch.setattr(clock, "now", lambda: now() - timedelta(365))
    monkeypatch.setattr(unlocking, "at_terminal", lambda: True)
    assert QUESTIONED in cli("assess", "hba1c=8", "--patient", "A", "--save", input=answer).stderr
    assert len(scripted.chart("A").assessments) == saved


@pytest.mark.parametrize(("answer", "written"), [("\n", False), ("y\n", True)])
def test_letters_wait_until_the_date_is_confirmed(answer, written, scripted, cli, monkeypatch, tmp_path):
    scripted.save("A", visit(), name="Ada Example")
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(3650))
    monkeypatch.setattr(unlocking, "at_terminal", lambda: True)
    letterhead = "--clinic-name", "Clinic", "--clinic-address", "1 Road", "--clinic-phone", "555 0100"
    out = tmp_path / "letters.csv"
    assert QUESTIONED in cli("letters", "invitation", "--out", str(out), *letterhead, input=answer).stderr
    assert out.exists() == written
    assert len(scripted.chart("A").contacts) == written


@pytest.mark.parametrize(("answer", "archived"), [("\n", False), ("y\n", True)])
def test_archiving_waits_until_the_date_is_confirmed(answer, archived, scripted, cli, monkeypatch):
    scripted.save("A", visit())
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(3650))
    monkeypatch.setattr(unlocking, "at_terminal", lambda: True)
    result = cli("records", "archive", "A", input=answer)
    assert (QUESTIONED in result.stderr, "Archived: 1." in result.stdout) == (True, archived)


@needs_faketime
def test_a_specialists_visit_saved_years_ahead_closes_no_later_finding(scripted):
    today = date.today()
    save("last_exam_grade=proliferative", f"last_exam_date={today - timedelta(30)}")
    command("referral", "A", "--seen", str(today + timedelta(3640)), before=["faketime", "-f", "+3650d"])
    assert save("last_exam_grade=proliferative", f"last_exam_date={today}") == ("urgent", True)
    assert "URGENT" in command("history", "A").stdout
