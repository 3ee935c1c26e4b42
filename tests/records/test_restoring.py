"""A restore says what it discards, can keep it, and never undoes an erasure."""

import json
import shutil
from pathlib import Path

import pytest

from retinatriage import files
from retinatriage.care import decisions
from retinatriage.care.record import Patient
from retinatriage.cli import backups as commands
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists import mappings
from retinatriage.records.backups import restoring
from retinatriage.records.backups.files import key_file_of
from retinatriage.records.backups.restoring import restore, restore_backup, salvage
from retinatriage.records.database import connect
from retinatriage.records.opening import new_recovery_key, open_history, set_up
from retinatriage.records.vault.keys import KeyFile
from tests.programme.clinic import Clinic
from tests.records.fixtures import FOLDER
from tests.records.samples import PASSPHRASE, exam, visit
from tests.records.test_damage import charts
from tests.records.workers import command


def keep(_):
    return True


def in_place():
    with open_history() as history:
        return charts(history)


def test_a_script_is_told_what_a_restore_discards_and_can_bring_it_back(scripted, home):
    first = scripted.save("A", visit())
    backup = scripted.backups.make().path
    scripted.correct(first.number, visit(hba1c=7))
    scripted.save("B", visit())
    scripted.save_exam("B", exam())
    expected = charts(scripted)
    scripted.close()
    lacking = "2 assessment records, 1 exam record, 1 other change of 2 patients (A, B)"
    assert f"The backup lacks {lacking}" in command("restore", backup, "--dry-run").stdout
    assert not (home / "replaced").exists()
    assert f"Discarded what the backup lacks: {lacking}" in command("restore", backup).stdout
    with open_history() as history:
        assert list(charts(history)) == ["A"]
        history.save("C", visit())
        expected["C"] = history.chart("C")
    [replaced] = home.glob("replaced/*/history.db")
    assert command("restore", "--keep-newer", replaced).returncode == 0
    assert in_place() == expected


@pytest.mark.parametrize(("typed", "patients"), [("\n", {"A", "B"}), ("n\n", {"A"})])
def test_a_terminal_asks_and_keeps_by_default(typed, patients, history, cli, monkeypatch):
    history.save("A", visit())
    backup = history.backups.make().path
    history.save("B", visit())
    history.close()
    monkeypatch.setattr(commands, "at_terminal", lambda: True)
    assert "1 patient (B)" in cli("restore", backup, input=typed).stderr
    assert in_place().keys() == patients


def test_keeping_the_newer_changes_keeps_merges_and_corrected_ids(history):
    for patient_id in "ABC":
        history.save(patient_id, visit(), "Ann Fictional")
    backup = history.backups.make().path
    history.patients.merge("B", "A")
    history.patients.correct("C", Patient("D", "Ann Other"))
    history.save("C", visit(), "Carl Invented")
    expected, events = charts(history), history.audit_trail()
    history.close()
    restore_backup(backup, decide=keep)
    with open_history() as joined:
        assert (charts(joined), joined.audit_trail()[1:]) == (expected, events)


def test_two_computers_that_went_on_from_one_backup_are_joined_once(history, home, tmp_path, monkeypatch):
    history.save("A", visit())
    common = history.backups.make().path
    history.save("SAME", visit(hba1c=6), "Ann Fictional")
    history.save("CLASH", visit(hba1c=7), "Bob Invented")
    history.close()
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "other pc"))
    restore(common)
    with open_history() as other:
        other.save("CLASH", visit(hba1c=8), "Carl Imagined")
        other.correct(other.save("SAME", visit(hba1c=9), "Ann Fictional").number, visit(hba1c=10))
        theirs = other.backups.make().path
    monkeypatch.setenv("RETINATRIAGE_HOME", str(home))
    restore_backup(theirs, decide=keep)
    joined = in_place()
    held = {
        chart.patient.name: sorted(record.content.inputs["hba1c"].value for record in chart.assessments)
        for chart in joined.values()
        if chart.patient.name
    }
    assert held == {"Ann Fictional": [6, 10], "Bob Invented": [7], "Carl Imagined": [8]}
    assert joined["SAME"].retired[0].number in {record.corrects for record in joined["SAME"].assessments}
    restore_backup(theirs, decide=keep)
    assert in_place() == joined


@pytest.mark.parametrize("lost", ["nothing", "history.db", "erasures"])
def test_an_erasure_and_its_audit_event_outlive_a_restore(lost, scripted, home):
    scripted.save("GONE", visit(), "Quentin Fictional")
    scripted.save("B", visit())
    backup = scripted.backups.make().path
    scripted.patients.correct("GONE", Patient("RENAMED", "Quentin Fictional"))
    scripted.erase("RENAMED")
    [erased] = [event for event in scripted.audit_trail() if event.action == "erased"]
    scripted.close()
    if lost != "nothing":
        shutil.move(home / lost, home.with_name("lost"))
    assert "1 patient who had since been erased" in command("restore", backup).stdout
    with open_history() as history:
        assert list(charts(history)) == ["B"]
        assert [event.time for event in history.audit_trail() if event.action == "erased"] == [erased.time]


def test_an_erasure_spares_those_who_had_or_later_take_the_id(history, home):
    history.save("A", visit(), "Quentin Fictional")
    history.patients.correct("A", Patient("B", "Quentin Fictional"))
    history.save("A", visit(), "Ann Invented")
    before = history.backups.make().path
    history.erase("B")
    history.save("B", visit(hba1c=7), "Quentin Fictional")
    after = history.backups.make().path
    history.close()
    assert (restore_backup(before).erased_again, list(in_place())) == (1, ["A"])
    assert (restore_backup(after).erased_again, set(in_place())) == (0, {"A", "B"})
    [logged] = home.glob("erasures/*")
    assert "uentin" not in json.dumps(json.loads(logged.read_bytes()))


def test_an_erasure_does_not_reach_another_historys_backup(history, home, tmp_path, monkeypatch):
    history.save("A", visit())
    history.erase("A")
    history.close()
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "other pc"))
    with set_up(new_recovery_key()) as other:
        other.save("A", visit())
        backup = other.backups.make().path
    monkeypatch.setenv("RETINATRIAGE_HOME", str(home))
    restore(backup)
    assert list(in_place()) == ["A"]


@pytest.mark.parametrize("gives_way", [True, False])
def test_a_restore_waits_for_a_scanner_or_else_puts_everything_back(gives_way, history, home, monkeypatch):
    def held(source, target):
        is_result = source.name.startswith(".draft") and target.name == "history.db"
        if (is_result and not gives_way) or (gives_way and next(attempts) % 3):
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    backup = history.backups.make().path
    history.save("A", visit())
    history.close()
    attempts, replace = iter(range(1, 1000)), Path.replace
    monkeypatch.setattr(files, "sleep", lambda _: None)
    monkeypatch.setattr(Path, "replace", held)
    if gives_way:
        restore(backup)
    else:
        with pytest.raises(RefusedError, match="open in another program"):
            restore(backup)
    assert list(in_place()) == ([] if gives_way else ["A"])
    assert not list(home.glob(".draft*"))


@pytest.fixture
def upgraded(monkeypatch):
    """A history that came from the last release's backup."""
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    restore(FOLDER / "4.db", PASSPHRASE)
    with open_history() as history:
        yield history


def test_erasing_someone_who_is_only_on_an_old_backups_worklist_outlives_its_restore(upgraded, home):
    upgraded.erase("FICTION-4")
    upgraded.close()
    assert restore_backup(FOLDER / "4.db", PASSPHRASE).erased_again == 1
    assert in_place().keys() == {"FICTION-1", "FICTION-2"}
    assert KeyFile.bare(home / "history.db").fingerprint == upgraded.store.key.fingerprint


def test_an_old_backup_is_compared_rightly_though_its_upgrade_numbers_records_differently(home, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    home.mkdir()
    shutil.copyfile(FOLDER / "4.db", home / "history.db")
    (key_file := key_file_of(FOLDER / "4.db")).write(home)
    with connect(home / "history.db", key_file.unlock(PASSPHRASE)) as db:
        columns = "patient, kind, day, account, model, version, carried, content"
        later = "2027-01-01T00:00:00+00:00"
        db.execute(f"INSERT INTO records (time, {columns}) SELECT ?, {columns} FROM records WHERE number = 5", [later])
    expected = in_place()
    report = restore_backup(FOLDER / "4.db", PASSPHRASE, keep)
    assert (report.newer.records, report.newer.patient_ids) == ({"assessment": 1}, ("FICTION-2",))
    assert in_place() == expected


def test_the_registers_rows_referrals_and_doubts_come_back_from_a_replaced_history(history, tmp_path):
    clinic = Clinic(history, tmp_path)
    clinic.bring()
    backup = history.backups.make().path
    clinic.bring("id,name,phone,hba1c\nA,Zoe Fictional-Diaz,,9\nB,Quite Another,,8\nD,Di New,555 0100,7\n")
    clinic.examine("D", "severe")
    clinic.decide("D", decisions.mark_sent)
    clinic.contact("A", "call back", "After five")
    query = "SELECT * FROM identity_checks"
    expected, lines, doubts = charts(history), clinic.shown("id", "stage"), history.store.db.execute(query).fetchall()
    assert doubts
    history.close()
    restore_backup(restore(backup), decide=keep)
    with open_history() as joined:
        assert {name: chart.timeline for name, chart in charts(joined).items()} == {
            name: chart.timeline for name, chart in expected.items()
        }
        assert (joined.chart("D").phone, joined.store.db.execute(query).fetchall()) == ("555 0100", doubts)
        assert Clinic(joined, tmp_path).shown("id", "stage") == lines


@pytest.mark.parametrize("brought_back", [True, False])
def test_joining_keeps_the_phones_and_columns_of_the_copy_with_the_later_list(brought_back, history, tmp_path):
    clinic = Clinic(history, tmp_path)
    clinic.bring("id,name,phone,hba1c,ward\nA,Ann Fictional,555 0100,9,East\nB,Bob Invented,555 0101,8,East\n")
    backup = history.backups.make().path
    clinic.bring("id,name,phone,hba1c,ward\nA,Ann Fictional,555 0199,9,West\n")
    history.close()
    if brought_back:
        backup = restore(backup)
    with open_history() as meanwhile:
        meanwhile.save("C", visit())
    restore_backup(backup, decide=keep)
    with open_history() as joined:
        assert (joined.chart("A").phone, joined.chart("B").phone) == ("555 0199", "555 0101")
        assert (joined.register.values_under("ward"), joined.register.missing()) == (["East", "West"], ["B"])


def test_where_both_copies_have_imported_since_only_blank_phones_are_filled(history, tmp_path):
    Clinic(history, tmp_path).bring("id,phone,hba1c\nA,555 0100,9\nB,,8\n")
    backup = history.backups.make().path
    Clinic(history, tmp_path).bring("id,phone,hba1c\nA,555 0101,9\nB,555 0102,8\n")
    history.close()
    replaced = restore(backup)
    with open_history() as meanwhile:
        Clinic(meanwhile, tmp_path).bring("id,phone,hba1c\nA,555 0199,9\nB,,8\n")
    restore_backup(replaced, decide=keep)
    assert [chart.phone for _, chart in sorted(in_place().items())] == ["555 0199", "555 0102"]


def test_joining_keeps_both_computers_identity_checks_once(history, home, tmp_path, monkeypatch):
    listed = "id,name,hba1c\nA,Ann Fictional{},9\nB,Bob Invented{},8\n"
    Clinic(history, tmp_path).bring(listed.format("", ""))
    common = history.backups.make().path
    Clinic(history, tmp_path).bring(listed.format("-Diaz", ""))
    history.close()
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "other pc"))
    restore(common)
    with open_history() as other:
        Clinic(other, tmp_path).bring(listed.format("", "-Diaz"))
        theirs = other.backups.make().path
    monkeypatch.setenv("RETINATRIAGE_HOME", str(home))
    restore_backup(theirs, decide=keep)
    with open_history() as joined:
        checks = joined.register.identity_checks()
        assert [check.patient.id for check in checks] == ["A", "B"]
        joined.register.answer([checks[1].number], same_person=False)
    restore_backup(theirs, decide=keep)
    with open_history() as joined:
        assert [check.patient.id for check in joined.register.identity_checks()] == ["A"]


def test_a_salvage_finds_the_history_that_a_killed_restore_had_set_aside(history, home):
    history.save("A", visit())
    backup = history.backups.make().path
    history.save("B", visit())
    history.close()
    restore_backup(backup, decide=keep)
    (home / "history.db").unlink()  # As when the result has not yet been moved in.
    salvage()
    assert in_place().keys() == {"A", "B"}


def test_at_every_step_of_the_swap_the_old_database_lies_beside_its_log_and_key_file(home, monkeypatch):
    def move_and_look(source, target):
        files.move(source, target)
        (old,) = (path for path in home.rglob("history.db") if path.read_text() == "history.db")
        beside.append([path.name for path in old.parent.iterdir() if path.is_file() and path.name in names])

    home.mkdir()
    names, beside = ("history.db", "history.db-wal", "key.json"), []
    for name in (*names, "result"):
        (home / name).write_text(name)
    monkeypatch.setattr(restoring, "move", move_and_look)
    restoring._swap_in(home / "result", KeyFile("new"), home / "history.db")
    assert list(map(sorted, beside)) == [list(names)] * 4
    assert not (home / "history.db-wal").exists()


def test_an_old_backup_s_answers_about_columns_come_only_with_a_real_restore(home, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    home.mkdir()
    shutil.copyfile(FOLDER / "4.db", old := tmp_path / "history.db")
    (key_file := key_file_of(FOLDER / "4.db")).write(tmp_path)
    with connect(old, key_file.unlock(PASSPHRASE)) as db:
        db.execute("""INSERT INTO worklist_settings VALUES ('columns ab', '["A=hba1c"]')""")
    assert command("restore", str(old), "--dry-run").returncode == 0
    assert not (home / mappings.FILE_NAME).exists()
    restore(old, PASSPHRASE)
    assert "hba1c" in (home / mappings.FILE_NAME).read_text()
