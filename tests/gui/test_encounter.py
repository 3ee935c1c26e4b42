"""One encounter on one screen: symptoms, the patient, the day, each eye's grade and a note."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import pytest
from PySide6.QtCore import QLocale, QPoint

from retinatriage import assess
from retinatriage.care.encounter import GRADE, NOTE, OEDEMA, TREATED, VISIT_DATE
from retinatriage.care.plan import patient_state, plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.errors import InputError
from retinatriage.inputs.symptoms import described
from retinatriage.settings import Settings, load_settings
from retinatriage.validation.recorded import visits_and_exams
from tests.gui.record_user import assessment, visible_text
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key

TODAY = date.today()
CLEAR = EyeResult("none")


@pytest.fixture
def page(window):
    return window.assess


@pytest.fixture
def ada(history):
    values = {"birth_date": "1961-04-03", "age": "", "sex": "f", "diagnosis_date": "2011-06-01", "diabetes_years": ""}
    history.save("F-1", assessment(TODAY - timedelta(100), **values), "Ada Fiction")


def grade(user, right, left):
    user.fill(**{GRADE["right"]: right, GRADE["left"]: left})


def causes(history, patient_id):
    referral = patient_state(history.chart(patient_id), TODAY).referral
    return [cause.finding.rule for cause in referral.causes] if referral else []


def test_a_red_flag_is_one_key_and_stays_in_sight_and_on_record(history, user, page, window):
    window.resize(910, 470)
    user.fill(patient_id="F-2", **{NOTE: "Rang this morning"})
    user.press("Alt+1")
    user.press("Alt+3")
    assert page.form.area.verticalScrollBar().value() > 0
    assert not page.form.fields["floaters"].editor.visibleRegion().isEmpty()
    assert page.result.assessment.action.level == "urgent"
    user.fill(symptom_eye="l", symptom_onset="yesterday")
    user.press("Ctrl+S")

    chart, later = history.chart("F-2"), TODAY + timedelta(30)
    words = f"New floaters and a curtain or shadow, left eye, since {TODAY - timedelta(1)}"
    assert described(patient_state(chart, later).entries) == words
    assert causes(history, "F-2") == ["sudden_symptoms"]
    assert chart.assessments[0].content.note == "Rang this morning"


def test_a_red_flag_outranks_a_no_to_sudden_symptoms():
    assert assess(hba1c=7, sudden_symptoms="no", flashes="yes").action.level == "urgent"
    with pytest.raises(InputError, match="same day"):
        assess(hba1c=7, floaters="perhaps")


def test_grades_are_saved_as_an_exam_and_the_result_is_the_plan(history, ada, user, page):
    user.fill(patient_id="F-1", hba1c="9")
    grade(user, "mi", "n")
    user.fill(**{OEDEMA["right"]: "n"})
    shown = page.result.assessment
    user.press("Ctrl+S")
    chart = history.chart("F-1")
    assert replace(chart.exams[0].content, visit=None) == Exam(TODAY, EyeResult("mild", False), CLEAR)
    assert (shown.action, shown.outcomes) == (plan(chart, Settings()).action, plan(chart, Settings()).outcomes)
    assert chart.assessments[-1].content == shown == page.result.assessment


def test_one_graded_eye_is_not_saved_but_its_disease_already_counts(history, user, page):
    user.fill(patient_id="F-2", hba1c="9", **{GRADE["right"]: "p"})
    user.press("Ctrl+S")
    assert "both eyes" in page.result.problems.text()
    assert "URGENT" in visible_text(page.result)
    assert history.find_chart("F-2") is None


def test_saving_again_adds_corrects_and_removes_the_visits_exam(history, user, page):
    user.fill(patient_id="F-2", hba1c="9")
    user.press("Ctrl+S")
    for right, opened in (("se", ["severe"]), ("mo", ["moderate"]), ("n", [])):
        grade(user, right, "n")
        user.press("Ctrl+S")
        assert causes(history, "F-2") == opened
        assert len(history.chart("F-2").exams) == 1
    grade(user, "", "")
    assert page.result.assessment.action.level == "due"
    user.press("Ctrl+S")
    chart = history.chart("F-2")
    assert (len(chart.assessments), chart.exams) == (1, ())


def test_a_visit_saved_to_the_wrong_patient_takes_its_clear_exam_with_it(history, user):
    history.save_exam("T-1", apart := Exam(TODAY, EyeResult("mild"), CLEAR))
    user.fill(patient_id="T-1")
    grade(user, "n", "n")
    user.press("Ctrl+S")
    history.withdraw(history.chart("T-1").assessments[-1].number, "wrong patient")
    assert [record.content for record in history.chart("T-1").exams] == [apart]


def test_a_correction_opens_with_the_exam_and_the_note(history, user, page, window):
    user.fill(patient_id="F-2", **{NOTE: "<b>Laser</b> in 2020"})
    grade(user, "p", "mi")
    user.fill(**{TREATED: "y"})
    typed = page.form.values()
    user.press("Ctrl+S")
    user.press("Ctrl+N")
    chart = history.chart("F-2")
    assert chart.exams[0].content.stable_treated
    window.context.correction_wanted.emit(chart, chart.assessments[0])
    assert page.form.values() == typed


def test_validation_sees_the_visit_as_it_was_before_its_own_exam(history, ada, user):
    history.save_exam("F-1", Exam(earlier := TODAY - timedelta(400), CLEAR, CLEAR))
    user.fill(patient_id="F-1", hba1c="9")
    grade(user, "mi", "n")
    user.press("Ctrl+S")
    *_, visit, exam = visits_and_exams(history.chart("F-1"), with_record=True)
    assert (visit.day("last_exam_date"), visit.has_retinopathy, visit.choice("sex")) == (earlier, False, "female")
    assert exam.grade == "mild"


def test_an_earlier_visit_is_saved_on_its_day_and_displaces_nothing_newer(history, ada, user, page):
    day = TODAY - timedelta(500)
    user.fill(patient_id="F-1", hba1c="12", **{VISIT_DATE: str(day)})
    grade(user, "n", "n")
    assert "as of" in page.past_visit.text.text()
    user.press("Ctrl+S")
    assert not page.controller.is_unsaved()
    chart = history.chart("F-1")
    assert (chart.assessments[0].content.date, chart.exams[0].content.date) == (day, day)
    assert chart.assessments[0].content.all_inputs["sex"].typed == "female"
    assert patient_state(chart, TODAY).number("hba1c") == 8.4
    assert plan(chart, Settings()).action.level == "due"


@pytest.mark.parametrize(("typed", "why"), [("tomorrow", "future"), ("2025", "not one day"), ("soon", "not a date")])
def test_a_visit_date_must_be_a_day_that_has_come(user, page, typed, why):
    user.fill(patient_id="F-2", hba1c="9", **{VISIT_DATE: typed})
    user.press("Ctrl+S")
    assert why in page.result.problems.text()


def test_a_name_finds_the_patient_and_fills_in_what_cannot_change(history, ada, user, page):
    user.type("\tfict")
    assert [patient.id for patient in page.last_values.matches.patients] in (["F-1", "T-1"], ["T-1", "F-1"])
    user.type(" ad")
    user.press("Down")
    user.type("\n")
    assert (page.form.patient_id.text(), page.form.name.text()) == ("F-1", "Ada Fiction")
    assert page.form.shown() == {"birth_date": "1961-04-03", "sex": "female", "diagnosis_date": "2011-06-01"}
    assert page.form.fields["hba1c"].line.placeholderText() == "8.4"

    user.fill(patient_id="F-2")
    assert (page.form.shown(), page.controller.in_doubt()) == ({}, False)
    assert page.form.fields["hba1c"].line.placeholderText() == ""


@pytest.mark.parametrize("typed", ["3/4/1961", "4/3/61", "3 April 1961", "1961-04-03"])
def test_a_birth_date_finds_the_patient(history, ada, typed):
    assert [patient.id for patient in history.patients.search(typed)] == ["F-1"]


def test_the_last_exam_on_record_stays_in_sight_beside_todays(history, user, page):
    history.save_exam("T-1", Exam(date(2024, 5, 6), CLEAR, CLEAR))
    user.fill(patient_id="T-1")
    grade(user, "mi", "n")
    assert page.form.fields["last_exam_date"].line.placeholderText() == "6 May 2024"
    user.fill(patient_id="F-2")
    assert "2024" not in page.form.fields["last_exam_date"].line.placeholderText()


def test_enter_never_chooses_a_match_unasked(history, ada, user, page):
    user.type("\tAda Fiction")
    assert page.last_values.matches.list.isVisible()
    user.type("\n")
    assert (page.form.patient_id.text(), page.last_values.matches.list.isVisible()) == ("", False)


def test_an_age_that_does_not_fit_the_record_is_questioned(history, ada, user, page):
    user.fill(patient_id="F-1", age="30")
    user.press("Ctrl+S")
    assert "does not fit the birth date" in page.result.problems.text()


@pytest.mark.parametrize(("locale", "meant"), [("en_GB", "3 Apr 1961"), ("en_US", "4 Mar 1961")])
def test_a_date_is_read_in_the_computers_order_and_echoed(qapp, request, locale, meant):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale(locale))
    user = request.getfixturevalue("user")
    field = user.window.assess.form.fields["birth_date"]
    field.setFocus()
    user.type("3/4/61")
    assert field.caption.text() == f"Read as {meant}"
    user.type("\t")
    assert (field.caption.text(), field.line.text()) == ("Birth date", meant)


def test_the_form_fits_the_screen_and_no_field_moves_as_hints_appear(history, user, page):
    def places():
        return {name: field.editor.mapTo(page.form.area.widget(), QPoint()) for name, field in page.form.fields.items()}

    user.settle()
    assert page.form.area.verticalScrollBar().maximum() == 0
    user.press("Ctrl+T")
    before = places()
    user.fill(patient_id="T-1", pregnant="y", last_exam_grade="p", birth_date="3/4/61", right_acuity="0.5")
    grade(user, "p", "n")
    user.press("Ctrl+S")
    assert page.form.fields["right_acuity"].readings[0].isVisible()
    hidden_before = {"delivery_date", "right_grade", "left_grade", "stable_treated", TREATED}
    assert all(page.form.fields[name].isVisible() for name in hidden_before)
    assert {name for name, place in places().items() if place != before[name]} <= hidden_before


def test_after_one_si_value_no_bare_number_is_scored_until_its_unit_is_known(user, page):
    user.fill(diabetes_years="12", urine_acr="40", bun="9", hba1c="75")
    assert page.units.isVisible()
    user.fill(hba1c="75 mmol/mol", patient_id="F-2")
    assert page.result.assessment is None
    user.press("Ctrl+S")
    assert "Not saved" in page.status.text()
    user.click(page.units.buttons[0])
    assert page.result.assessment == assess(
        diabetes_years=12, hba1c="75 mmol/mol", urine_acr="40 mg/mmol", bun="9 mmol/L"
    )


def test_a_clinic_with_us_units_beside_an_si_hba1c_is_asked_once(user, page):
    user.fill(hba1c="75 mmol/mol", bun="9")
    user.click(page.units.buttons[1])
    assert page.result.assessment.inputs["bun"].typed == "9 mg/dL"
    assert load_settings().units_confirmed


@pytest.mark.parametrize(("locale", "asked"), [("en_GB", True), ("en_US", False)])
def test_outside_the_us_the_first_bare_urea_is_asked_about(qapp, request, locale, asked):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale(locale))
    user = request.getfixturevalue("user")
    page = user.window.assess
    user.fill(hba1c="8.4", bun="14")
    assert (page.units.isVisible(), page.result.assessment is None) == (asked, asked)
    if asked:
        user.click(page.units.buttons[0])
        assert page.result.assessment == assess(hba1c=8.4, bun="14 mmol/L")
    assert page.form.fields["bun"].caption.text().startswith("Urea nitrogen") != asked
