"""A new computer plans as the old one did."""

from zipfile import ZipFile

from retinatriage.records.backups.report_text import outcome_lines
from retinatriage.records.backups.restoring import restore_backup
from retinatriage.settings import FILE_NAME, Settings, change_settings, load_settings
from tests.records.samples import PASSPHRASE, visit


def backed_up(history, **settings):
    change_settings(**settings)
    history.save("A", visit())
    backup = history.backups.make().path
    history.close()
    return backup


def test_a_new_computer_takes_the_backups_settings_but_keeps_its_own_choices(scripted, monkeypatch, tmp_path):
    clinic = {"guideline": "nhs", "units": "si", "threshold": 0.04, "clinic_name": "Fiction Clinic"}
    backup = backed_up(scripted, **clinic, theme="light", referral_recipients=("Dr Fiction",))
    assert b"Dr Fiction" not in ZipFile(backup).read(FILE_NAME)
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "new computer"))
    change_settings(theme="dark")
    restore_backup(backup, PASSPHRASE)
    assert load_settings() == Settings(**clinic, theme="dark")


def test_a_model_that_did_not_come_along_is_named(scripted, monkeypatch, tmp_path):
    backup = backed_up(scripted, model="our-own", threshold=0.6)
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "new computer"))
    assert "“our-own”, which is not installed" in outcome_lines(restore_backup(backup, PASSPHRASE))[-1]
    assert load_settings() == Settings()


def test_units_that_were_confirmed_here_stay(scripted, monkeypatch, tmp_path):
    backup = backed_up(scripted, units="si")
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "new computer"))
    change_settings(units_confirmed=True)
    restore_backup(backup, PASSPHRASE)
    assert load_settings().units == "conventional"


def test_going_back_a_day_leaves_todays_settings(scripted):
    backup = backed_up(scripted, guideline="nhs")
    change_settings(guideline="ada")
    restore_backup(backup, PASSPHRASE)
    assert load_settings().guideline == "ada"
