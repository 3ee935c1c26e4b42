"""Saving from the form, and coming back to a patient."""

from datetime import date, timedelta

import pytest
from pypdf import PdfReader
from PySide6.QtGui import QGuiApplication
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QDialog

from retinatriage import assess
from retinatriage.care.assessment import assess_checked
from retinatriage.care.record import Exam, EyeResult
from retinatriage.inputs.checking import check
from retinatriage.inputs.typed_dates import spelled
from retinatriage.models.library import load_model
from retinatriage.records.opening import set_up
from retinatriage.settings import Settings
from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.widgets import preview
from tests.gui.record_user import answer, dialog

PASSPHRASE = "a fictional passphrase"
LAST_YEAR = date.today() - timedelta(days=300)


@pytest.fixture
def history(monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    with set_up(passphrase=PASSPHRASE) as opened:
        earlier = check({"hba1c": "70 mmol/mol", "sex": "f", "birth_date": "1960-03-04"}, LAST_YEAR)
        opened.save("F-1", assess_checked(earlier, load_model("labs"), Settings()), "Ada Fiction")
        yield opened


@pytest.fixture
def page(history, window):
    return window.assess


def test_saving_keeps_what_is_on_screen_and_saving_again_corrects_it(history, user, page):
    user.fill(patient_id="F-2", name="Bo Fiction", hba1c="64 mmol/mol")
    user.press("Ctrl+S")
    user.press("Ctrl+S")
    assert page.status.text() == "Saved for F-2."
    assert [record.content for record in history.chart("F-2").assessments] == [page.result.assessment]
    user.fill(insulin="y")
    assert page.save_button.text() == "Save correction"
    user.press("Ctrl+S")
    chart = history.chart("F-2")
    assert [record.content for record in chart.assessments] == [assess(hba1c="64 mmol/mol", insulin="y")]
    assert [record.content for record in chart.retired] == [assess(hba1c="64 mmol/mol")]


def test_values_kept_for_another_id_do_not_correct_the_first_patient(history, user, page):
    user.fill(patient_id="F-2", hba1c="8")
    user.press("Ctrl+S")
    user.fill(patient_id="F-3")
    user.click(page.doubts.other_patient.buttons[0])
    user.fill(hba1c="9")
    user.press("Ctrl+S")
    saved = [history.chart(each).assessments[0].content.inputs["hba1c"].value for each in ("F-2", "F-3")]
    assert saved == [8, 9]


@pytest.mark.parametrize(
    ("typed", "fix"), [({"hba1c": "8"}, "patient ID"), ({"patient_id": "F-2", "hba1c": "53"}, "correct")]
)
def test_an_incomplete_form_is_not_saved(history, user, page, typed, fix):
    user.fill(**typed)
    user.press("Ctrl+S")
    assert fix in page.status.text()
    assert [patient.id for patient in history.patients.search()] == ["F-1"]


def test_a_likely_duplicate_is_asked_about(history, user, page, messages):
    user.fill(patient_id="F-9", name="ada fiction", hba1c="8")
    user.press("Ctrl+S")
    assert "F-1" in messages[0]
    assert (history.patients.find("F-9"), page.status.text()) == (None, "Not saved.")


def test_last_values_are_offered_with_their_dates_and_keep_them(history, user, page, monkeypatch):
    def tick_the_old_one(offer):
        assert {name for name, box in offer.boxes.items() if not box.isChecked()} == {"hba1c"}
        assert f"from {LAST_YEAR}. Old" in offer.boxes["hba1c"].accessibleDescription()
        offer.boxes["hba1c"].click()
        return QDialog.DialogCode.Accepted

    monkeypatch.setattr(Offer, "exec", tick_the_old_one)
    user.fill(patient_id="F-1")
    assert (page.form.name.text(), page.form.values()) == ("Ada Fiction", {})
    user.press("Ctrl+L")
    assert page.form.values() == {"hba1c": "70 mmol/mol", "sex": "female", "birth_date": "1960-03-04"}
    user.press("Ctrl+S")
    assert history.chart("F-1").assessments[-1].carried["hba1c"] == LAST_YEAR
    user.press("Ctrl+Shift+C")
    assert f"HbA1c 70 mmol/mol ({spelled(LAST_YEAR)})" in QGuiApplication.clipboard().text()


def test_a_referral_on_record_is_the_action_as_soon_as_the_id_is_typed_and_is_saved(history, user, page):
    history.save_exam("F-1", Exam(date.today(), EyeResult("proliferative"), EyeResult("none")))
    user.fill(patient_id="F-1")
    assert page.result.action.level.text() == "URGENT"
    user.fill(hba1c="6")
    user.press("Ctrl+S")
    saved = history.chart("F-1").assessments[-1].content
    assert saved == page.result.assessment
    assert (saved.action.level, saved.outcomes, [*saved.inputs]) == ("urgent", {}, ["hba1c"])
    user.press("Ctrl+N")
    assert not page.result.action.isVisible()


def test_a_note_copied_before_the_id_is_left_knows_the_record(history, user, page):
    history.save_exam("F-1", Exam(date.today(), EyeResult("proliferative"), EyeResult("none")))
    user.fill(hba1c="6")
    page.form.patient_id.setFocus()
    user.type("F-1")
    user.press("Ctrl+Shift+C")
    assert "Action (urgent)" in QGuiApplication.clipboard().text()
    assert page.paper.note.text() == "Copied"


def test_an_exam_recorded_meanwhile_reaches_the_form_without_a_second_viewing(history, user, page, window):
    user.fill(patient_id="F-1", hba1c="6")
    history.save_exam("F-1", Exam(date.today(), EyeResult("severe"), EyeResult("none")))
    window.context.history.changed.emit()
    user.settle()
    assert page.result.assessment.action.level == "refer"
    assert [event.action for event in history.audit_trail("F-1")].count("viewed") == 1


def test_a_locked_history_is_told_of_and_asked_for_before_anything_is_printed(history, user, page, monkeypatch):
    history.save_exam("F-1", Exam(date.today(), EyeResult("proliferative"), EyeResult("none")))
    monkeypatch.delenv("RETINATRIAGE_PASSPHRASE")
    user.fill(patient_id="F-1", hba1c="6")
    assert "locked" in page.last_values.text.text()
    user.press("Ctrl+Shift+C")
    dialog(user).reject()
    dialog(user)
    assert "does not take the patient’s record" in QGuiApplication.clipboard().text()
    user.press("Ctrl+Shift+C")
    answer(user, f"{PASSPHRASE}\n")
    assert "Action (urgent)" in QGuiApplication.clipboard().text()


def test_a_name_that_was_looked_up_goes_with_its_id(user, page):
    user.fill(patient_id="F-1")
    user.fill(patient_id="F-2")
    assert (page.form.name.text(), page.last_values.isVisible()) == ("", False)


def test_a_correction_stays_on_its_day_and_in_its_units(history, user, page, window):
    chart = history.chart("F-1")
    window.context.correction_wanted.emit(chart, chart.assessments[0])
    user.fill(insulin="n")
    user.press("Ctrl+S")
    (corrected,) = (record.content for record in history.chart("F-1").assessments)
    assert (corrected.date, corrected.inputs["hba1c"].typed) == (LAST_YEAR, "70 mmol/mol")


def test_after_a_restore_saving_never_corrects_a_record_read_before_it(history, user, page, window):
    user.fill(patient_id="F-2", hba1c="8")
    user.press("Ctrl+S")
    window.context.history.restored.emit()
    user.press("Ctrl+S")
    assert [record.corrects for record in history.chart("F-2").assessments] == [None, None]


def test_an_erased_patient_leaves_the_form(user, page, window):
    user.fill(patient_id="F-2", name="Bo Fiction", hba1c="8")
    user.press("Ctrl+S")
    window.context.history.patient_gone.emit("F-2")
    assert (page.form.name.text(), page.form.values(), page.result.assessment) == ("", {}, None)


def test_the_note_is_copied_and_audited(history, user, page):
    user.fill(patient_id="F-1", hba1c="8")
    user.click(page.paper.note)
    assert "Ada Fiction" in QGuiApplication.clipboard().text()
    assert history.audit_trail("F-1")[0].action == "exported"


def test_the_preview_prints_and_saves_one_page(user, page, tmp_path, monkeypatch):
    monkeypatch.setattr("retinatriage_gui.widgets.dialogs.file_to_write", lambda *_: tmp_path / "saved.pdf")
    user.fill(name="<b>Bo</b> $x$", hba1c="8")
    user.click(page.paper.handout)
    shown = page.findChild(preview.Preview)
    english = shown.sheet.pixmap().toImage()
    shown.language.setCurrentText("Español")
    user.click(shown.save_button)
    assert shown.sheet.pixmap().toImage() != english
    assert "<b>Bo</b> $x$" in PdfReader(tmp_path / "saved.pdf").pages[0].extract_text()
    printer = QPrinter()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    shown.print_on(printer)
    user.qtbot.waitUntil(lambda: shown.status.text() == "Printed.", timeout=20_000)
    (sheet,) = PdfReader(tmp_path / "printed.pdf").pages
    assert sum(each.image.height - 1 for each in sheet.images) + 1 == 11 * preview.PRINT_DPI


def test_a_name_from_the_patients_page_goes_with_its_id(history, user, page, window, monkeypatch):
    monkeypatch.setattr(Offer, "exec", lambda _: QDialog.DialogCode.Rejected)
    window.context.visit_wanted.emit(history.chart("F-1"))
    user.fill(patient_id="F-2")
    assert page.form.name.text() == ""


def test_a_past_visit_moved_to_another_patient_keeps_its_date_and_says_that_it_stays(history, user, page, window):
    chart = history.chart("F-1")
    window.context.correction_wanted.emit(chart, chart.assessments[0])
    user.fill(birth_date="")
    assert str(LAST_YEAR) in page.status.text()
    user.fill(patient_id="F-2", name="Bo Fiction")
    assert "until withdrawn" in page.doubts.other_patient.text.text()
    user.click(page.doubts.other_patient.buttons[0])
    user.press("Ctrl+S")
    assert history.chart("F-2").assessments[0].carried["hba1c"] == LAST_YEAR
