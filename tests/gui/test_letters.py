import csv

import pytest
from pypdf import PdfReader
from PySide6.QtPrintSupport import QPrintDialog, QPrinter

from retinatriage.programme.letters import templates
from retinatriage.records import clock
from retinatriage.settings import load_settings
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.printing import PrintJob
from tests.gui.record_user import answer, dialog
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key
from tests.programme.clinic import Clinic

LIST = "id,name,diabetes_years,hba1c,Language\nA,<b>Zoë</b> Fictional,25,11,English\nB,José Inventado,20,10,spa\n"


@pytest.fixture
def page(history, user, tmp_path):
    history.erase("T-1")
    Clinic(history, tmp_path).bring(LIST)
    opened = user.window.open_page("Worklist")
    user.settle()
    opened.table.setFocus()
    return opened


@pytest.fixture
def letters(page, user):
    user.window.context.change_settings(clinic_name="Fictional", clinic_address="1 Road", clinic_phone="555 0100")
    user.press("Ctrl+P")
    return dialog(user)


def sent(history):
    return [each for each in "AB" if history.chart(each).contacts]


def printer_to(path):
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(path))
    return printer


def test_by_keyboard_the_clinic_is_asked_for_and_the_selected_patient_gets_a_letter(
    page, user, history, tmp_path, monkeypatch
):
    monkeypatch.setattr(dialogs, "file_to_write", lambda *_: tmp_path / "out.csv")
    page.table.selectRow(1)
    user.press("Ctrl+P")
    assert "address" in answer(user, "Fictional\n").problem.text()
    letters = answer(user, "\t1 Road\t555 0100\n")
    assert load_settings().clinic_phone == "555 0100"
    assert letters.summary.toPlainText().startswith("Letters: 1 (Español 1).")
    user.click(letters.csv_button)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["José Inventado"]
    assert (dialog(user), sent(history)) == (None, ["B"])


def test_enter_prints_a_page_for_each_patient_shown_and_logs_them(letters, user, history, tmp_path, monkeypatch):
    path = tmp_path / "printed.pdf"
    monkeypatch.setattr(QPrintDialog, "exec", lambda asking: asking.printer().setOutputFileName(str(path)) or 1)
    with user.qtbot.waitSignal(letters.sent, timeout=20_000):
        user.type("\n")
    english, spanish = (" ".join(page.extract_text().split()) for page in PdfReader(path).pages)
    assert "Dear <b>Zoë</b> Fictional" in english
    assert "José Inventado" in spanish
    assert sent(history) == ["A", "B"]


def test_stopping_a_print_logs_only_the_letters_that_went(letters, user, history, tmp_path):
    with user.qtbot.waitSignal(letters.sent, timeout=20_000) as signal:
        letters.print_on(printer_to(tmp_path / "printed.pdf"))
        letters.findChild(PrintJob).advanced.connect(letters.reject)
    assert signal.args == ["Printing was stopped. Letters logged as sent: 1."]
    assert (len(PdfReader(tmp_path / "printed.pdf").pages), sent(history)) == (1, ["A"])


def test_a_failed_print_or_save_logs_nothing_and_can_be_tried_again(letters, user, history, tmp_path, monkeypatch):
    letters.print_on(printer_to(tmp_path / "missing" / "printed.pdf"))
    user.qtbot.waitUntil(lambda: "not printed" in letters.problem.text())
    monkeypatch.setattr(dialogs, "file_to_write", lambda *_: tmp_path / "missing" / "out.pdf")
    user.click(letters.pdf_button)
    assert "Cannot write" in letters.problem.text()
    assert sent(history) == []
    monkeypatch.setattr(dialogs, "file_to_write", lambda *_: tmp_path / "out.pdf")
    user.click(letters.pdf_button)
    assert (len(PdfReader(tmp_path / "out.pdf").pages), sent(history)) == (2, ["A", "B"])


def test_only_the_last_choice_counts_and_an_empty_batch_cannot_be_sent(letters, user):
    for kind in ("call-sheet", "invitation", "result"):
        letters.kind.setCurrentIndex(letters.kind.findData(kind))
    user.settle()
    assert "A <b>Zoë</b> Fictional: No dated exam result" in letters.summary.toPlainText()
    assert not letters.print_button.isEnabled()
    letters.kind.setCurrentIndex(0)
    letters.reject()
    assert dialog(user) is None


def test_a_template_is_edited_refused_and_put_back(letters, user, messages):
    letters._edit()
    editor = dialog(user)
    editor.text.setPlainText("Hello {nmae}. {what_to_do}")
    user.click(editor.save_button)
    assert "Did you mean {name}?" in editor.problem.text()
    editor.text.setPlainText("Hello {name}. {what_to_do}")
    user.click(editor.save_button)
    editor.reject()
    assert "Hello <b>Zoë</b>" in dialog(user).preview.accessibleDescription()

    letters._edit()
    editor, messages.answers = dialog(user), ["Delete it"]
    user.click(editor.original_button)
    assert editor.text.toPlainText() == templates.original_text("en", "invitation")
    editor._add_language()
    assert answer(user, "Deutsch\tde, German\n").language.currentText() == "Deutsch"
    user.click(editor.original_button)
    assert editor.language.count() == 2


def test_a_selected_patient_who_has_just_left_the_filter_still_gets_a_letter(page, user, history, tmp_path):
    user.window.context.change_settings(clinic_name="Fictional", clinic_address="1 Road", clinic_phone="555 0100")
    page.filters.kind.setCurrentText("All screening calls")
    page.table.selectRow(0)
    clinic = Clinic(history, tmp_path)
    clinic.contact("A", "booked", day=clinic.day(3))
    user.press("Ctrl+P")
    letters = dialog(user)
    letters.kind.setCurrentText("Reminder")
    assert "Your eye exam is booked" in dialog(user).preview.accessibleDescription()


def test_a_doubtful_date_is_questioned_before_anything_is_written(
    letters, user, history, tmp_path, monkeypatch, messages
):
    monkeypatch.setattr(clock, "doubt_about_date", lambda _: "Its clock may be wrong.")
    monkeypatch.setattr(dialogs, "file_to_write", lambda *_: tmp_path / "out.pdf")
    user.click(letters.pdf_button)
    assert ("clock" in letters.problem.text(), (tmp_path / "out.pdf").exists(), sent(history)) == (True, False, [])
    assert "worker" not in vars(letters.busy)
    messages.answers = ["The date is right"]
    user.click(letters.pdf_button)
    assert sent(history) == ["A", "B"]
