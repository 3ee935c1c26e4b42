"""What leaves by the clipboard or the printer."""

import pytest
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QApplication, QDialog

from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.safety import keys
from retinatriage_gui.widgets import clipboard, preview
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key


def test_on_windows_a_copied_note_is_marked_as_not_to_be_kept_or_synced(user, monkeypatch):
    user.fill(hba1c="8")
    monkeypatch.setattr(clipboard, "sys", type("Windows", (), {"platform": "win32"}))
    user.click(user.window.assess.paper.note)
    content = QApplication.clipboard().mimeData()
    assert "HbA1c" in content.text()
    for name in ("CanIncludeInClipboardHistory", "CanUploadToCloudClipboard"):
        assert content.data(f'application/x-qt-windows-mime;value="{name}"') == bytes(4)
    QApplication.clipboard().clear()


@pytest.mark.parametrize("copied_since", ["", "something else"])
def test_a_copied_recovery_key_is_taken_back_but_nothing_else_is(copied_since, qtbot, monkeypatch):
    monkeypatch.setattr(keys, "COPIED_FOR_MS", 1)
    qtbot.addWidget(shown := keys.RecoveryKey("ABCD-EFGH"))
    shown.copy.click()
    assert QApplication.clipboard().text() == "ABCD-EFGH"
    if copied_since:
        QApplication.clipboard().setText(copied_since)
    qtbot.waitUntil(lambda: shown.copy.text() == "Copy")
    assert QApplication.clipboard().text() == copied_since


def test_only_a_page_that_was_printed_is_audited_and_a_failure_is_told(history, user, tmp_path, monkeypatch):
    def print_to(path):
        printer = QPrinter()
        printer.setOutputFileName(str(path))
        shown = user.window.findChild(preview.Preview)
        shown.print_on(printer)
        user.qtbot.waitUntil(lambda: shown.status.text() != "Printing…", timeout=20_000)
        user.settle()
        return [event.detail for event in history.audit_trail() if event.action == "exported"]

    monkeypatch.setattr(Offer, "exec", lambda _: QDialog.DialogCode.Rejected)
    user.fill(patient_id="T-1", hba1c="8")
    user.click(user.window.assess.paper.report)
    assert print_to(tmp_path / "no such folder" / "page.pdf") == []
    assert "was not printed" in user.window.findChild(preview.Preview).problem.text()
    assert print_to(tmp_path / "page.pdf") == ["report"]
