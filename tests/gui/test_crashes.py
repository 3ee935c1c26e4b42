import os
import sys
import threading

import pytest
from PySide6.QtCore import QThread, QTimer
from PySide6.QtWidgets import QMessageBox

from retinatriage.errors import RefusedError
from retinatriage_gui import crashes

pytestmark = pytest.mark.qt_no_exception_capture
PRIVATE = "Zoë Fictional, HbA1c 9.87"


@pytest.fixture
def fail_in_slot(qapp, qtbot, monkeypatch):
    for owner, hook in ((sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook")):
        monkeypatch.setattr(owner, hook, getattr(owner, hook))

    def run(slot):
        crashes.report_unexpected_errors()
        QTimer.singleShot(0, slot)
        qtbot.wait(20)

    return run


def misread():
    typed = PRIVATE
    try:
        float(typed)
    except ValueError as error:
        error.add_note(typed)
        raise KeyError(typed) from error


def test_an_error_gives_a_dialog_and_a_log_of_places_with_no_patient_data(fail_in_slot, messages, home, capfd):
    fail_in_slot(misread)
    log = (home / crashes.LOG_NAME).read_text()
    (message,) = messages
    assert "KeyError" in message
    assert str(home / crashes.LOG_NAME) in message
    assert all(word in log for word in ("KeyError", "ValueError", "in misread"))
    assert not any(word in said for word in ("Fictional", "9.87") for said in (log, message, *capfd.readouterr()))


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
def test_the_log_is_as_private_as_the_data_folder(fail_in_slot, home):
    fail_in_slot(misread)
    assert (home / crashes.LOG_NAME).stat().st_mode & 0o777 == 0o600


def test_a_refusal_is_shown_in_its_own_words_and_never_logged(fail_in_slot, messages, home):
    def refuse():
        raise RefusedError(PRIVATE)

    fail_in_slot(refuse)
    assert messages == [PRIVATE]
    assert not home.exists()


def test_an_error_on_another_thread_is_shown_on_the_windows(fail_in_slot, qtbot, monkeypatch):
    shown = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: shown.append(QThread.isMainThread()))
    fail_in_slot(threading.Thread(target=misread).start)
    qtbot.waitUntil(lambda: shown == [True])


def test_an_error_while_clearing_up_is_logged_with_no_dialog(fail_in_slot, messages, home, capfd):
    class Leftover:
        def __del__(self):
            misread()

    fail_in_slot(lambda: bool(Leftover()))
    assert "KeyError" in (home / crashes.LOG_NAME).read_text()
    assert not messages
    assert "Fictional" not in capfd.readouterr().err


def test_errors_behind_the_dialog_are_logged_and_open_no_more_dialogs(fail_in_slot, home, monkeypatch):
    shown = []

    def fail_again(box):
        shown.append(box.text())
        sys.excepthook(OSError, OSError(), None)

    monkeypatch.setattr(QMessageBox, "exec", fail_again)
    fail_in_slot(misread)
    assert len(shown) == 1
    assert "OSError" in (home / crashes.LOG_NAME).read_text()


def test_an_error_that_is_its_own_cause_is_logged_once(fail_in_slot, home):
    def loop():
        error = ZeroDivisionError()
        raise error from error

    fail_in_slot(loop)
    assert (home / crashes.LOG_NAME).read_text().count("ZeroDivisionError") == 1


def test_a_full_log_keeps_its_newest_entries(fail_in_slot, home):
    home.mkdir()
    (home / crashes.LOG_NAME).write_text("x" * crashes.LARGEST_LOG_BYTES)
    fail_in_slot(misread)
    log = (home / crashes.LOG_NAME).read_bytes()
    assert len(log) == crashes.LARGEST_LOG_BYTES
    assert b"KeyError" in log


def test_the_dialog_still_opens_when_the_log_cannot_be_written(fail_in_slot, messages, home):
    home.touch()
    fail_in_slot(misread)
    assert "could not be logged" in messages[0]
