import shutil
import subprocess
import sys
from datetime import timedelta
from threading import Event

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from retinatriage.care.record import Patient
from retinatriage.errors import RefusedError
from retinatriage.records import clock
from retinatriage.records.backups.schedule import Backups
from retinatriage.records.backups.status import backup_status, list_backups
from retinatriage.records.errors import DamagedError
from retinatriage.records.folder import now
from retinatriage.records.opening import new_recovery_key, open_history, set_up
from retinatriage.records.patients import Patients
from retinatriage.records.vault import credentials
from retinatriage.records.vault.keys import Key
from retinatriage_gui.pages.clinic.reminder import KEY_NOT_KEPT
from retinatriage_gui.pages.patients.dialogs import ExamDialog
from retinatriage_gui.safety import backups, idle_lock, keys
from retinatriage_gui.widgets.form_dialog import FormDialog, Line
from tests.gui.record_user import PASSPHRASE, answer, assessment, dialog, visible_text
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key
from tests.records.conftest import drive as drive
from tests.records.conftest import store as store
from tests.records.test_damage import overwrite, root_page


@pytest.fixture
def access(window):
    return window.context.history


@pytest.fixture
def new_computer(recovery_key, home, tmp_path, monkeypatch):
    """An empty data folder, and a file dialog that chooses the old computer's backup."""
    with open_history(PASSPHRASE) as history:
        backup = history.backups.make(tmp_path).path
    shutil.rmtree(home)
    monkeypatch.setattr(backups, "file_to_open", lambda *_: backup)


def ask_for_names(access, **options):
    answers = []
    access.run(
        lambda history: [patient.name for patient in history.patients.search()],
        answers.append,
        lambda: answers.append("gave up"),
        **options,
    )
    return answers


def test_the_first_window_imports_no_database():
    code = "import sys; from retinatriage_gui import app, window; q = app.application(); w = window.Window()"
    code += "; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlcipher3", "sqlite_utils", "keyring", "retinatriage.records"} & set(imported)


def test_reading_an_empty_machine_creates_nothing_and_asks_nothing(user, access, home, messages):
    answers = ask_for_names(access)
    assert dialog(user) is None
    assert (answers, messages, home.exists()) == (["gave up"], [], False)
    assert user.window.context.history.state == "not set up yet"


def save(user, patient_id="T-1"):
    user.fill(patient_id=patient_id, hba1c="8")
    user.press("Ctrl+S")
    return dialog(user)


def test_without_a_store_the_first_save_asks_once_for_a_passphrase(user, messages):
    save(user)
    assert "differ" in answer(user, f"{PASSPHRASE}\tanother\n").problem.text()
    assert (answer(user, f"{PASSPHRASE}\n"), messages) == (None, [])
    assert user.window.reminder.text() == "Keep the recovery key…"
    with open_history(PASSPHRASE) as history:
        assert (len(history.chart("T-1").assessments), history.access.recovery_key_kept) == (1, False)


def test_with_a_store_the_first_save_asks_nothing_and_leaves_no_key_beside_the_data(store, user, home, messages):
    assert (save(user, "Fictional-1"), messages, len(store)) == (None, [], 1)
    with open_history() as history:
        assert len(history.chart("Fictional-1").assessments) == 1
        key = Key.read(history.access.recovery_key)
    user.window.context.close()
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(secret in stored for secret in (b"Fictional-1", key.secret, key.recovery_key.encode()))


def test_the_reminder_stays_until_the_key_is_kept_and_backups_have_a_drive(store, user, drive, monkeypatch, messages):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(drive))
    places = iter([drive.parent, drive])
    monkeypatch.setattr(keys, "file_to_write", lambda *_: next(places) / "key.txt")
    save(user)
    user.click(reminder := user.window.reminder)
    assert "not the recovery key" in answer(user, "not the key\n").problem.text()
    recovery = dialog(user).recovery
    with pytest.raises(RefusedError, match="lost, or stolen"):
        recovery._save()
    recovery.save.click()
    recovery.copy.click()
    assert QApplication.clipboard().text() in (drive / "key.txt").read_text()
    user.press("Ctrl+A")
    user.press("Ctrl+V")
    assert (answer(user, "\n"), QApplication.clipboard().text()) == (None, "")
    assert reminder.text() == "Add a backup drive…"
    user.click(reminder)
    assert answer(user, "\n") is None
    assert list(drive.glob("Retina Triage backups/*.rtbackup"))
    assert (reminder.isVisible(), user.window.close(), messages) == (False, True, [])


def test_closing_offers_the_key_that_nobody_has_kept(store, user, messages):
    save(user)
    assert not user.window.close()
    assert dialog(user).windowTitle() == "Recovery key"
    user.press("Esc")
    messages.answers = ["Close anyway"]
    assert user.window.close()
    assert messages == [KEY_NOT_KEPT] * 2


def test_closing_under_the_idle_lock_warns_of_the_key_and_does_not_show_it(store, user, access, messages):
    save(user)
    access.idle_lock.lock()
    assert not user.window.close()
    assert (messages, dialog(user)) == ([KEY_NOT_KEPT], access.idle_lock.dialog)


def test_the_idle_lock_never_asks_for_a_key_that_nobody_has(store, user, access):
    save(user)
    access.idle_lock.lock()
    assert not user.window.assess.isVisible()
    assert answer(user, "\n") is None
    assert user.window.assess.isVisible()


def test_a_new_computer_offers_a_restore_which_keeps_what_was_saved_there_first(
    store, new_computer, recovery_key, user
):
    assert (user.window.reminder.isVisible(), user.window.reminder.text()) == (True, "Restore a backup…")
    save(user, "T-2")
    user.window.context.history.restore()
    user.click(dialog(user).browse)
    answer(user, "\n")
    assert answer(user, f"{recovery_key}\n").keep_newer.isChecked()
    assert answer(user, "\n") is None
    with open_history(recovery_key) as history:
        assert {patient.id for patient in history.patients.search()} == {"T-1", "T-2"}


def test_a_store_that_refuses_the_key_leads_to_a_passphrase(store, user, access, monkeypatch):
    monkeypatch.setattr(credentials, "remember", lambda key: False)
    answers = ask_for_names(access, create=True)
    assert (answer(user, f"{PASSPHRASE}\t{PASSPHRASE}\n"), answers) == (None, [[]])


def test_a_shared_folder_asks_for_a_passphrase_despite_a_store_and_says_whose_it_is(store, user, access, home):
    home.mkdir()
    (home / "shared.txt").touch()
    ask_for_names(access, create=True)
    assert dialog(user).passphrase.isVisible()
    assert user.window.whose.text().startswith("The clinic’s shared history")
    user.press("Esc")


def test_a_first_save_can_restore_a_backup_in_place_of_setting_up(new_computer, recovery_key, user, access):
    answers = ask_for_names(access, create=True)
    [instead] = [button for button in dialog(user).findChildren(QPushButton) if "instead" in button.text()]
    instead.click()
    answer(user, "\n")
    answer(user, "\n")
    assert answer(user, f"{recovery_key}\n") is None
    assert answers == [["Testa Fictional"]]


def test_where_only_the_recovery_key_opens_the_history_a_passphrase_is_offered(store, user, access, home):
    set_up(key := new_recovery_key()).close()
    (home / "shared.txt").touch()
    answers = ask_for_names(access)
    assert answer(user, f"{key}\n").windowTitle() == "Set a passphrase"
    assert (answer(user, f"{PASSPHRASE}\t{PASSPHRASE}\n"), answers) == (None, [[]])
    open_history(PASSPHRASE).close()


def test_the_recovery_key_prints(store, user, access, tmp_path, monkeypatch):
    def to_file(asking):
        asking.printer().setOutputFileName(str(tmp_path / "key.pdf"))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", to_file)
    save(user)
    user.click(user.window.reminder)
    (recovery := dialog(user).recovery).print.click()
    assert recovery.key.text() in PdfReader(tmp_path / "key.pdf").pages[0].extract_text()
    user.press("Esc")


def test_cancelling_the_set_up_keeps_the_form_and_creates_nothing(user, home):
    user.fill(patient_id="T-1", hba1c="8")
    user.press("Ctrl+S")
    dialog(user)
    user.press("Esc")
    assert (user.window.assess.form.values(), home.exists()) == ({"hba1c": "8 %"}, False)


@pytest.mark.parametrize("with_recovery_key", [False, True])
def test_waiting_jobs_share_one_question_and_a_wrong_key_asks_again(recovery_key, user, access, with_recovery_key):
    first, second = ask_for_names(access), ask_for_names(access)
    assert "not the passphrase" in answer(user, "wrong\n").problem.text()
    assert user.window.whose.text().endswith("locked")
    assert answer(user, f"{recovery_key if with_recovery_key else PASSPHRASE}\n") is None
    assert first == second == [["Testa Fictional"]]
    assert "locked" not in user.window.whose.text()


def test_assessing_beside_a_locked_history_asks_nothing(recovery_key, user):
    user.fill(patient_id="T-1", hba1c="8")
    assert dialog(user) is None
    assert user.window.assess.result.assessment.outcomes


def test_the_environment_unlocks(recovery_key, user, access, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    answers = ask_for_names(access)
    assert (dialog(user), answers) == (None, [["Testa Fictional"]])


def test_a_damaged_history_offers_its_backups_and_the_job_goes_on(recovery_key, user, access, home, messages):
    with open_history(PASSPHRASE) as history:
        history.backups.make()
    (home / "history.db").write_bytes(b"damage" * 2000)
    answers = ask_for_names(access)
    assert answer(user, f"{PASSPHRASE}\n").windowTitle() == "Restore a backup"
    assert answer(user, "\n") is None
    assert answers == [["Testa Fictional"]]
    assert "To go back" in messages[0]


def test_a_save_to_a_damaged_history_with_no_backup_offers_a_salvage(recovery_key, user, access, home, messages):
    with open_history(PASSPHRASE) as history:
        offset = root_page(history, "records")
    overwrite(home / "history.db", offset + 4096)
    user.fill(patient_id="T-2", hba1c="8")
    user.press("Ctrl+S")
    offer = answer(user, f"{PASSPHRASE}\n")
    assert user.window.reminder.text() == "Repair the history…"
    user.click(offer.salvage)
    assert (dialog(user), "No record was lost" in messages[0]) == (None, True)
    user.press("Ctrl+S")
    user.settle()
    with open_history(PASSPHRASE) as history:
        assert {patient.id for patient in history.patients.search()} == {"T-1", "T-2"}


def test_damage_found_later_makes_one_offer_which_can_be_refused(recovery_key, user, access, monkeypatch):
    def damaged(*_):
        raise DamagedError("damaged")

    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    user.press("Ctrl+2")
    user.settle()
    monkeypatch.setattr(Patients, "search", damaged)
    first, second = ask_for_names(access), ask_for_names(access)
    assert dialog(user).windowTitle() == "Restore a backup"
    user.press("Esc")
    assert dialog(user) is None
    assert first == second == ["gave up"]


def test_a_slow_backup_delays_no_save_and_closing_backs_the_save_up(recovery_key, user, access, monkeypatch, qtbot):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    drive, keep_up = Event(), Backups.keep_up
    monkeypatch.setattr(Backups, "keep_up", lambda *args, **options: drive.wait(30) and keep_up(*args, **options))
    ask_for_names(access)
    qtbot.waitUntil(lambda: access.backups.worker.pending > 0, timeout=30_000)
    saved = []
    access.run(lambda history: history.save("T-3", assessment()), saved.append)
    qtbot.waitUntil(lambda: bool(saved), timeout=20_000)
    assert access.backups.worker.pending
    drive.set()
    user.settle()
    access.run(lambda history: history.save("T-2", assessment()))
    assert len(list_backups()) == 1
    user.window.close()
    assert len(list_backups()) == 2


def test_a_save_under_a_doubtful_date_waits_for_it_to_be_confirmed(recovery_key, user, messages, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(3650))
    user.fill(patient_id="T-2", hba1c="8")
    for answers, saved in (((), False), (("The date is right",), True)):
        messages.answers = answers
        user.press("Ctrl+S")
        user.settle()
        with open_history() as history:
            assert bool(history.patients.find("T-2")) == saved
    assert ["clock may be wrong" in message for message in messages] == [True, False, True]
    assert "Nothing was saved" in messages[1]


def test_a_failed_backup_shows_in_the_bar_and_on_closing(recovery_key, user, access, drive, messages):
    with open_history(PASSPHRASE) as history:
        history.backups.set_second_folder(drive)
        shutil.rmtree(drive)
        history.backups.make()
    ask_for_names(access)
    answer(user, f"{PASSPHRASE}\n")
    assert user.window.reminder.text() == "Backup failed…"
    user.window.close()
    assert backup_status().problem in messages[0]


def test_the_idle_lock_hides_the_form_and_dialogs_and_gives_back_all_typing(recovery_key, user, access, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    user.fill(patient_id="T-1", hba1c="8")
    (asking := FormDialog(user.window, "Note", "About Testa", "Save", note := Line("Note"))).open()
    note.setFocus()
    answer(user, "half a wo")
    monkeypatch.setattr(idle_lock, "MINUTE_MS", 20)
    user.window.context.change_settings(idle_lock_minutes=1)
    user.qtbot.waitUntil(lambda: access.state == "locked")
    user.window.context.change_settings(idle_lock_minutes=0)

    lock = dialog(user)
    user.press("Esc")
    assert answer(user, "\n") is answer(user, "wrong\n") is lock
    assert "Testa" not in visible_text(user.window)
    assert not user.window.assess.form.name.isVisible()
    assert not note.isVisible()

    assert answer(user, f"{PASSPHRASE}\n") is asking
    user.type("rd")
    assert note.text() == "half a word"
    assert user.window.assess.form.name.isVisible()
    assert user.window.assess.form.values() == {"hba1c": "8 %"}


def test_a_dialog_that_opens_behind_the_idle_lock_is_hidden_too(recovery_key, user, access):
    access.idle_lock.lock()
    lock = dialog(user)
    FormDialog(user.window, "Late", "About Testa", "Save").open()
    user.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is lock)
    assert "Testa" not in visible_text(user.window)
    answer(user, f"{PASSPHRASE}\n")
    assert "Testa" in visible_text(user.window)


def test_a_key_puts_the_idle_lock_off(user, access):
    user.window.context.change_settings(idle_lock_minutes=1)
    timer = access.idle_lock._timer
    before = timer.timerId()
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_A)
    assert timer.isActive()
    assert timer.timerId() != before


def test_quitting_from_the_idle_lock_asks_about_unsaved_typing_and_shows_none(recovery_key, user, access, messages):
    user.fill(hba1c="8")
    ExamDialog(user.window, access, Patient("T-1")).open()
    answer(user, "2024")
    access.idle_lock.lock()
    [leave] = [button for button in dialog(user).findChildren(QPushButton) if button.text() == "Quit"]
    leave.click()
    assert (len(messages), access.state, user.window.assess.isVisible()) == (1, "locked", False)
    messages.answers = ["Discard"]
    leave.click()
    assert (len(messages), user.window.isVisible()) == (3, False)
