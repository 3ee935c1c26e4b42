from datetime import date

import pytest
from pypdf import PdfReader
from PySide6.QtPrintSupport import QPrintDialog

from retinatriage.care.paper.letterhead import saved_letterhead
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Exam, EyeResult
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.preview import Preview
from retinatriage_gui.widgets.referral_letter import ReferralLetter
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """The text of the PDF that a preview has saved."""
    monkeypatch.setattr(dialogs, "file_to_write", lambda *_: tmp_path / "out.pdf")
    return lambda: " ".join(PdfReader(tmp_path / "out.pdf").pages[0].extract_text().split())


@pytest.fixture
def named(user):
    user.window.context.change_settings(clinic_name="Fictional", clinic_phone="555 0100")


@pytest.fixture
def chart(history, user):
    user.window.context.patient_wanted.emit("T-1")
    user.settle()
    return user.window.open_page("Patients").view


def status(history, patient_id="T-1"):
    referral = patient_state(history.chart(patient_id), date.today()).referral
    return referral and referral.status


def letter(user):
    return next(each for each in user.window.findChildren(ReferralLetter) if each.isVisible())


def test_from_an_unsaved_form_the_visit_is_saved_and_only_sending_marks_it(history, user, named, saved):
    user.fill(patient_id="N-1", name="Bo Fiction", hba1c="9", flashes="y")
    user.click(user.window.assess.paper.referral)
    shown = letter(user)
    assert all(said in shown.sheets[0].accessibleDescription() for said in ("Emergency", "Flashes", "9 %"))
    assert status(history, "N-1") == "needed"
    shown.to.edit.setText("Dr <b>Lee</b>")
    user.click(shown.save_button)
    assert ("To: Dr <b>Lee</b>" in saved(), status(history, "N-1")) == (True, "sent")
    shown.reject()
    user.click(user.window.assess.paper.referral)
    assert (letter(user).to.text(), len(history.chart("N-1").assessments)) == ("Dr <b>Lee</b>", 1)


def test_from_the_chart_a_clinician_refers_and_names_the_clinic_on_the_spot(history, user, chart, saved):
    user.click(chart.paper.referral)
    shown = letter(user)
    user.click(shown.save_button)
    assert "Type your reason" in shown.problem.text()
    shown.note.setPlainText("Odd disc")
    user.click(shown.save_button)
    assert ("clinic’s name" in shown.problem.text(), status(history)) == (True, None)
    for detail, text in (("name", "Fictional"), ("phone", "555 0100")):
        shown.letterhead.lines[detail].edit.setText(text)
    for _ in range(2):
        user.click(shown.save_button)
    assert (saved().count("Odd disc"), status(history), saved_letterhead().phone) == (1, "sent", "555 0100")
    assert [each.content.step for each in history.chart("T-1").referral_steps] == ["needed", "sent"]
    assert chart.chart.referral_steps == history.chart("T-1").referral_steps


def test_from_the_worklist_a_failed_print_marks_nothing(history, user, named, tmp_path, monkeypatch):
    def print_to(path):
        monkeypatch.setattr(QPrintDialog, "exec", lambda asking: asking.printer().setOutputFileName(str(path)) or 1)
        user.click(shown.print_button)
        user.qtbot.waitUntil(lambda: shown.status.text() != "Printing…", timeout=20_000)

    history.save_exam("T-1", Exam(date.today(), EyeResult("severe"), EyeResult("none")))
    page = user.window.open_page("Worklist")
    user.settle()
    page.table.selectRow(0)
    user.click(page.pane.referral)
    shown = letter(user)
    print_to(tmp_path / "missing" / "out.pdf")
    assert ("not printed" in shown.problem.text(), status(history)) == (True, "needed")
    print_to(tmp_path / "out.pdf")
    assert status(history) == "sent"


def test_the_chart_prints_todays_plan_with_no_new_visit(history, user, saved):
    history.save_exam("T-1", Exam(date.today(), EyeResult("proliferative"), EyeResult("none")))
    visits = history.chart("T-1").assessments
    user.window.context.patient_wanted.emit("T-1")
    user.settle()
    user.click(user.window.open_page("Patients").view.paper.report)
    shown = user.window.findChild(Preview)
    shown.letterhead.clinician.edit.setText("Dr Locum")
    user.click(shown.save_button)
    assert all(said in saved() for said in ("URGENT", "proliferative none", "Dr Locum"))
    assert (history.chart("T-1").assessments, saved_letterhead().clinician) == (visits, "Dr Locum")


def test_the_clinic_page_keeps_the_letterhead(user):
    page = user.window.open_page("Clinic")
    page.topics.setCurrentRow(page.topics.count() - 1)
    page.letterhead.form.lines["emergency"].setFocus()
    user.type("Eye room\t")
    assert saved_letterhead().emergency == "Eye room"


def test_a_form_that_only_names_a_patient_saves_no_visit(history, user):
    history.save_exam("T-1", Exam(date.today(), EyeResult("severe"), EyeResult("none")))
    visits = history.chart("T-1").assessments
    user.fill(patient_id="T-1")
    user.type("\t")
    user.click(user.window.assess.paper.referral)
    assert "Severe retinopathy" in letter(user).sheets[0].accessibleDescription()
    assert history.chart("T-1").assessments == visits


def test_an_onset_in_any_words_holds_up_no_emergency_and_its_letter_fits_a_small_screen(history, user, named):
    user.fill(patient_id="N-1", flashes="y", symptom_onset="after lunch")
    user.click(user.window.assess.paper.referral)
    shown = letter(user)
    assert "Flashes, onset “after lunch”" in shown.sheets[0].accessibleDescription()
    assert_fits(user, shown)


def test_a_report_fits_a_small_screen(history, user):
    user.fill(hba1c="9")
    user.click(user.window.assess.paper.report)
    assert_fits(user, user.window.findChild(Preview))


def assert_fits(user, dialog):
    """At 150%, a screen of 1366 pixels has room for this much."""
    dialog.resize(870, 470)
    area = dialog.page_area
    user.qtbot.waitUntil(lambda: 400 < area.widget().sizeHint().width() <= area.viewport().width())
