import json
import shutil
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QFileDialog

from retinatriage.care.result import ModelVersion
from retinatriage.records.backups.files import key_file_of
from retinatriage.records.backups.status import list_backups
from retinatriage.records.opening import new_recovery_key, open_history, set_up
from retinatriage.settings import Settings, load_settings
from retinatriage_gui.pages.clinic import logs
from retinatriage_gui.safety import backups, export
from tests.gui.record_user import PASSPHRASE, answer, assessment, dialog, rows, visible_text
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key
from tests.records.conftest import drive as drive
from tests.records.conftest import store as store


def clinic(user, topic=""):
    """`topic` is the first letter of one in the list."""
    page = user.window.open_page("Clinic")
    user.type(topic)
    user.settle()
    return page


def test_settings_are_chosen_by_keyboard_and_need_no_history(user, home):
    clinic(user)
    user.type("\tn\t12,5\ts\td")
    assert load_settings() == Settings(guideline="nhs", threshold=0.125, units="si", theme="dark")
    assert [path.name for path in home.iterdir()] == ["settings.json"]


@pytest.mark.parametrize("typed", ["0.2", "100", "high"])
def test_an_impossible_threshold_changes_nothing_and_a_blank_takes_the_default(user, typed):
    form = clinic(user).settings
    assert "Blank takes 2.5" in form.default.text()
    user.type("\t\t20\n")
    user.press("Ctrl+A")
    user.type(f"{typed}\n")
    assert (load_settings().threshold, form.problem.isVisible()) == (0.2, True)
    user.press("Ctrl+A")
    user.type("\b\n")
    assert (load_settings().threshold, form.problem.isVisible()) == (None, False)


def test_the_idle_lock_starts_only_once_there_is_a_passphrase(store, user):
    set_up(new_recovery_key()).close()
    lock = clinic(user).settings.choices["idle_lock_minutes"]
    lock.setFocus()
    user.press("Down")
    dialog(user)
    user.press("Esc")
    assert (load_settings().idle_lock_minutes, lock.currentText()) == (0, "Never")
    dialog(user)
    user.press("Down")
    answer(user, f"{PASSPHRASE}\t{PASSPHRASE}\n")
    assert load_settings().idle_lock_minutes == 2
    open_history(PASSPHRASE).close()


def test_a_second_place_ends_the_reminder_and_a_missing_drive_shows(history, user, drive, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(drive))
    topic = clinic(user, "b").safekeeping
    assert topic.advice.isVisible()
    user.click(topic.second)
    answer(user, "\n")
    assert not topic.advice.isVisible()
    assert str(drive) in topic.status.text()
    assert "never" not in topic.status.text()
    shutil.rmtree(drive)
    user.click(topic.back_up)
    user.settle()
    assert "Is the drive connected?" in visible_text(topic)
    assert list_backups()[0].kind == "manual"


def test_restoring_an_open_history_needs_no_key_and_clears_the_open_patient(recovery_key, user, messages):
    patients = user.window.open_page("Patients")
    answer(user, f"{PASSPHRASE}\n")
    user.window.context.history.run(lambda history: history.save("T-2", assessment(), "Tom Later"))
    patients.open_patient("T-2")
    user.click(clinic(user, "b").safekeeping.restore)
    asking = answer(user, "\n")
    assert "lacks 1 assessment record of 1 patient (T-2)" in asking.preview.text()
    assert asking.keep_newer.isChecked()
    assert answer(user, " \n") is None
    assert "Discarded" in messages[0]
    assert "To go back" in messages[0]
    user.press("Ctrl+2")
    assert [patient.id for patient in patients.finder.list.things] == ["T-1"]
    assert not patients.view.isVisible()

    user.click(user.window.open_page("Clinic").safekeeping.restore)
    listed = dialog(user).backups
    assert listed.chosen().suffix == ".rtbackup"
    listed.choose(listed.things[[row[1] for row in rows(listed)].index("replaced")])
    answer(user, "\n")
    user.press("Ctrl+2")
    assert len(patients.finder.list.things) == 2


def test_a_file_that_is_no_backup_leaves_the_history_open(history, user, tmp_path, monkeypatch):
    history.close()
    (wrong := tmp_path / "wrong.rtbackup").write_text("not a backup at all")
    monkeypatch.setattr(backups, "file_to_open", lambda *_: wrong)
    user.click(clinic(user, "b").safekeeping.restore)
    user.click(dialog(user).browse)
    assert "Nothing was changed" in answer(user, "\n").problem.text()
    user.press("Esc")
    assert user.window.context.history.state == "open"


def test_a_new_computer_restores_with_the_recovery_key(recovery_key, user, home, tmp_path, monkeypatch):
    with open_history(PASSPHRASE) as history:
        backup = history.backups.make(tmp_path).path
    shutil.rmtree(home)
    monkeypatch.setattr(backups, "file_to_open", lambda *_: backup)
    topic = clinic(user, "b").safekeeping
    assert "Nothing is saved on this computer yet" in topic.status.text()
    user.click(topic.restore)
    assert answer(user, "\n").backups.chosen() == backup
    assert answer(user, "\n").secret.isVisible()
    assert "not the" in answer(user, f"{new_recovery_key()}\n").problem.text()
    assert answer(user, f"{recovery_key}\n") is None
    user.press("Ctrl+2")
    assert user.window.open_page("Patients").finder.list.things[0].name == "Testa Fictional"


def test_changing_the_passphrase_needs_the_current_one_and_a_new_recovery_key_kept(history, user):
    user.click(clinic(user, "b").safekeeping.passphrase)
    change = answer(user, "a wrong guess\tanother phrase\tanother phrase\n")
    assert "not the current" in change.problem.text()
    change.current.ask_again()
    new_key = answer(user, f"{PASSPHRASE}\n").recovery.key.text()
    assert "Close it" in answer(user, f"{new_key}\n").problem.text()
    history.close()
    assert answer(user, "\n") is None
    with open_history("another phrase") as changed:
        assert (changed.access.recovery_key, changed.access.recovery_key_kept) == (new_key, True)
    assert key_file_of(list_backups()[0].path).unlock("another phrase")


def test_the_recovery_key_is_shown_after_the_passphrase_and_a_scripts_can_be_confirmed(user, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    with set_up(passphrase=PASSPHRASE) as history:
        topic, key = clinic(user, "b").safekeeping, history.access.recovery_key
        assert topic.key_advice.isVisible()
        user.click(topic.recovery_key)
        assert key not in visible_text(answer(user, "a wrong guess\n"))
        assert key in visible_text(answer(user, f"{PASSPHRASE}\n"))
        answer(user, f"{key}\n")
        assert history.access.recovery_key_kept
        assert not topic.key_advice.isVisible()


def test_all_patients_are_exported(history, user, tmp_path, monkeypatch, messages):
    history.save("T-2", assessment())
    monkeypatch.setattr(export, "file_to_write", lambda *_: tmp_path / "all.json")
    user.click(clinic(user, "b").safekeeping.export)
    user.settle()
    assert len(json.loads((tmp_path / "all.json").read_text())) == 2
    assert "2 patients" in messages[0]


def test_the_audit_trail_comes_in_pages_and_narrows_to_one_patient(history, user, monkeypatch):
    monkeypatch.setattr(logs, "PAGE", 2)
    history.save("T-2", assessment())
    history.chart("T-1")
    trail = clinic(user, "a").audit
    user.click(trail.more)
    assert [row[2:4] for row in rows(trail.list)] == [["viewed", "T-1"], ["saved", "T-2"], ["saved", "T-1"]]
    assert not trail.more.isVisible()
    trail.patient.setFocus()
    user.type("T-2\n")
    assert [row[3] for row in rows(trail.list)] == ["T-2"]
    user.type("2\n")
    assert trail.empty.heading.text() == "Nothing to show"


def test_a_versions_results_include_withdrawn_ones_and_open_as_saved(history, user):
    record = history.save("T-2", replace(assessment(), model=ModelVersion("old", "1")))
    history.withdraw(record.number, "Wrong patient")
    results = clinic(user, "r").results
    user.type("\to")
    assert [row[1:3] for row in rows(results.list)] == [["T-2", "corrected or withdrawn"]]
    user.type("\t\n")
    view = user.window.open_page("Patients").view
    assert view.record.result.assessment == record.content
    assert view.record.retired.text().startswith("Withdrawn")
    assert not view.record.paper.isVisible()
