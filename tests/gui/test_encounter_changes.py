"""A visit that is still in the form, while its record changes or its day is an earlier one."""

from dataclasses import replace
from datetime import date, timedelta

import pytest
from PySide6.QtWidgets import QApplication

from retinatriage.care.encounter import GRADE, NOTE, TREATED, VISIT_DATE
from retinatriage.care.plan import plan
from retinatriage.care.record import EyeResult
from retinatriage.settings import Settings
from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.pages.assess.visit import Older, Typed
from tests.gui.record_user import assessment
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key

TODAY = date.today()


@pytest.fixture
def page(window):
    return window.assess


def save_visit(user, right="n", **values):
    user.fill(patient_id="F-2", hba1c="9", **values, **{GRADE["right"]: right, GRADE["left"]: "n"})
    user.press("Ctrl+S")


def level(history):
    return plan(history.chart("F-2"), Settings()).action.level


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize(("change", "expected"), [("grade", "urgent"), ("withdraw", "due"), ("date", "due")])
def test_saving_again_undoes_no_change_to_the_exam(history, user, page, window, announced, change, expected):
    save_visit(user)
    (exam,) = history.chart("F-2").exams
    if change == "withdraw":
        history.withdraw(exam.number, "another patient's")
    else:
        new = {"grade": {"right": EyeResult("proliferative")}, "date": {"date": TODAY - timedelta(800)}}
        history.correct(exam.number, replace(exam.content, **new[change]))
    exams = history.chart("F-2").exams
    if announced:
        window.context.history.changed.emit()
        user.settle()
        assert (page.result.assessment.action.level, page.controller.is_unsaved()) == (expected, False)
    user.fill(**{NOTE: "Seen with her son"})
    user.press("Ctrl+S")
    assert (history.chart("F-2").exams, level(history)) == (exams, expected)
    assert (page.result.assessment.action.level, page.controller.is_unsaved()) == (expected, False)


def test_a_lab_file_after_the_save_copies_neither_the_exam_nor_the_note(history, user, page):
    save_visit(user, "se", **{NOTE: "Once"})
    page.take_from_file(Typed(values={"bun": "14 mg/dL"}), {}, joining=True)
    user.press("Ctrl+S")
    chart = history.chart("F-2")
    assert (len(chart.exams), [each.content.note for each in chart.assessments]) == (1, ["Once", ""])


def test_an_earlier_visit_takes_no_later_value(history, user, page, monkeypatch):
    monkeypatch.setattr(Offer, "exec", lambda _: 1)
    history.save("F-2", assessment(TODAY - timedelta(410), hba1c="7"))
    history.save("F-2", assessment(TODAY - timedelta(5), hba1c="13"))
    user.fill(patient_id="F-2", **{VISIT_DATE: str(TODAY - timedelta(400))})
    user.press("Ctrl+L")
    assert page.form.values()["hba1c"] == "7 %"
    assert page.joinable().values == {}


def test_todays_lab_result_cannot_be_moved_into_the_past(history, user, page):
    page.take_from_file(Typed("F-2", "", {"hba1c": "13 %"}), {"hba1c": Older("13 %", TODAY)}, joining=False)
    assert page.controller.dates() == {}
    user.fill(**{VISIT_DATE: str(TODAY - timedelta(400))})
    user.press("Ctrl+S")
    assert "after the visit" in page.result.problems.text()
    assert history.find_chart("F-2") is None


def test_paper_from_an_earlier_visit_never_hides_an_open_referral(history, user, page):
    history.save("F-2", assessment(TODAY - timedelta(5), floaters="yes"))
    save_visit(user, **{VISIT_DATE: str(TODAY - timedelta(30))})
    today = plan(history.chart("F-2"), Settings()).action
    assert (page.result.assessment.action.level, today.level) == ("routine", "urgent")
    assert today.text in page.past_visit.text.text()
    user.click(page.paper.note)
    assert today.text in QApplication.clipboard().text()


def test_clearing_the_last_patients_values_keeps_a_red_flag_that_was_ticked_since(history, user, page):
    save_visit(user, floaters="y")
    user.fill(curtain="y", patient_id="F-3")
    assert "Symptoms ticked since the save go to this patient" in page.doubts.other_patient.text.text()
    user.click(page.doubts.other_patient.buttons[1])
    assert (page.form.values(), page.result.assessment.action.level) == ({"curtain": "yes"}, "urgent")
    user.press("Ctrl+S")
    assert [len(history.chart(each).assessments) for each in ("F-2", "F-3")] == [1, 1]


def test_treated_and_stable_does_not_outlive_its_grade(history, user, page):
    user.fill(**{GRADE["right"]: "p", TREATED: "y"})
    save_visit(user, "se")
    assert "Untick" in page.result.problems.text()
    assert history.find_chart("F-2") is None


def test_sudden_symptoms_from_a_command_show_among_the_red_flags(history, user, page, window):
    tick = page.form.fields["sudden_symptoms"]
    assert not tick.isVisible()
    record = history.save("F-2", assessment(TODAY, sudden_symptoms="yes"))
    window.context.correction_wanted.emit(history.chart("F-2"), record)
    user.settle()
    assert not tick.editor.visibleRegion().isEmpty()
    assert page.form.red_flags.property("role") == "urgent"


def test_an_earlier_date_on_a_saved_visit_replaces_nothing_unasked(history, user, page):
    save_visit(user, "p")
    user.fill(**{VISIT_DATE: str(earlier := TODAY - timedelta(400)), GRADE["right"]: "n"})
    user.press("Ctrl+S")
    assert (page.doubts.other_day.isVisible(), page.result.assessment, level(history)) == (True, None, "urgent")
    user.click(page.doubts.other_day.buttons[0])
    assert page.form.values() == {VISIT_DATE: str(earlier), GRADE["right"]: "none"}
    user.fill(**{GRADE["left"]: "n"})
    user.press("Ctrl+S")
    exams = [(each.content.date, each.content.grade) for each in history.chart("F-2").exams]
    assert (exams, level(history)) == ([(earlier, "none"), (TODAY, "proliferative")], "urgent")


@pytest.mark.parametrize(("answer", "days_ago"), [(0, [400, 0]), (1, [0])])
def test_clearing_a_saved_visits_date_asks_too(history, user, page, answer, days_ago):
    save_visit(user, **{VISIT_DATE: str(TODAY - timedelta(400))})
    user.fill(**{VISIT_DATE: ""})
    user.click(page.doubts.other_day.buttons[answer])
    user.fill(hba1c="7")
    user.press("Ctrl+S")
    assert [(TODAY - each.content.date).days for each in history.chart("F-2").assessments] == days_ago


def test_a_withdrawn_visit_is_no_longer_called_saved(history, user, page, window):
    save_visit(user)
    history.withdraw(history.chart("F-2").assessments[0].number)
    window.context.history.changed.emit()
    user.settle()
    assert ("not saved" in page.status.text(), page.controller.is_unsaved()) == (True, True)


def test_a_red_flag_that_is_only_in_the_note_asks_for_its_tick(user, page):
    user.fill(**{NOTE: "No flashes or floaters"})
    assert page.form.note_hint.isHidden()
    user.fill(**{NOTE: "Sudden loss of vision since last night"}, gradual_symptoms="y")
    assert "tick it at the top" in page.form.note_hint.text()
    user.fill(curtain="y")
    assert page.form.note_hint.isHidden()
