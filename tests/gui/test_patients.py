import json
from dataclasses import replace
from datetime import date

import pytest
from matplotlib.figure import Figure
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from retinatriage.care import wording
from retinatriage.care.record import Exam, EyeResult, Patient
from retinatriage.care.result import ModelVersion
from retinatriage.care.trends import history_trends, referable_days
from retinatriage.plots.palette import LIGHT
from retinatriage.plots.trends import draw_trends
from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.pages.patients.record import RecordView
from retinatriage_gui.safety import export
from tests.gui.record_user import PASSPHRASE, answer, assessment, dialog, rows, visible_text
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key

EXAM = Exam(date(2024, 5, 6), EyeResult("mild", True), EyeResult("ungradable"), "Cataract")


def patients_page(user):
    user.press("Ctrl+2")
    user.settle()
    return user.window.open_page("Patients")


def opened(user, text="testa"):
    page = patients_page(user)
    user.type(f"{text}\n")
    return page.view


def from_menu(user, view, letter):
    user.press("Ctrl+M")
    user.qtbot.keyClick(view.menu, letter)
    return dialog(user)


def test_an_empty_machine_says_so_and_creates_nothing(user, home):
    page = patients_page(user)
    assert page.empty.heading.text() == "Nothing has been saved yet"
    assert page.empty.restore.isVisible()
    assert not home.exists()


def test_a_history_left_locked_can_be_unlocked_from_the_page(recovery_key, user):
    page = patients_page(user)
    dialog(user)
    user.press("Esc")
    assert page.empty.heading.text() == "The history is locked"
    answer(user, " ")
    answer(user, f"{PASSPHRASE}\n")
    user.type("tes\n")
    assert page.view.name.text() == "Testa Fictional"


def test_arrows_past_the_end_of_the_list_do_nothing(history, user):
    finder = patients_page(user).finder
    user.type("tes")
    for key in ("Up", "Down"):
        user.press(key)
        assert finder.list.chosen().id == "T-1"
    user.type("x")
    user.press("Down")
    assert finder.list.chosen() is None


def test_search_narrows_as_one_types_and_only_opening_counts_as_a_view(history, user):
    history.save("T-2", assessment(), "Tom Invented")
    finder = patients_page(user).finder
    assert [patient.id for patient in finder.list.things] == ["T-2", "T-1"]
    user.type("inv")
    assert rows(finder.list) == [["Tom Invented\nT-2"]]
    user.type("x\n")
    assert finder.caption.text() == "No patient matches"
    user.type("\b\b\b\b")
    user.press("Down")
    user.press("Down")
    user.type("\n")
    assert [event.patient_id for event in history.audit_trail() if event.action == "viewed"] == ["T-1"]


def test_names_stay_text_in_lists_and_tooltips_and_never_widen_the_window(history, user):
    history.save("T-2", assessment(), name := "<b>" + "W" * 150 + "</b> &amp; $x$")
    view = opened(user, "T-2")
    tip = user.window.open_page("Patients").finder.list.topLevelItem(0).toolTip(0)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText().startswith(name)
    assert (view.name.text(), view.name.textFormat()) == (name, Qt.TextFormat.PlainText)
    assert user.window.minimumSizeHint().width() <= 910


def test_a_past_assessment_reopens_as_saved_and_is_not_scored_again(history, user):
    made = assessment(date(2024, 6, 1), hba1c="64 mmol/mol", hemoglobin="13,1")
    old = replace(
        made, model=ModelVersion("gone", "0.1"), outcomes={"any_dr": replace(made.outcomes["any_dr"], risk=0.77)}
    )
    history.save("T-1", old, carried={"hemoglobin": date(2023, 1, 2)})
    view = opened(user)
    assert view.timeline.trends.image
    user.type("\n")
    assert view.record.result.assessment == old
    for shown in ("about 77 in 100", "64 mmol/mol", "13,1 g/dL\nfrom 2023-01-02"):
        assert shown in visible_text(view)
    assert wording.details(old)["Model"] == ["gone"]
    user.press("Ctrl+Shift+C")
    assert "Testa Fictional" in QApplication.clipboard().text()
    user.press("Esc")
    assert view.timeline.records.hasFocus()


def test_another_patient_never_shows_the_last_ones_result(history, user):
    history.patients.add(Patient("T-2", "Tom Invented"))
    view = opened(user)
    user.type("\n")
    user.press("Ctrl+F")
    user.type("tom\n")
    assert (view.record.result.assessment, view.timeline.trends.image) == (None, None)
    assert "Nothing is on record" in visible_text(view)


def test_an_exam_is_recorded_by_keyboard_and_a_refusal_keeps_the_typing(history, user, messages):
    opened(user)
    user.press("Ctrl+E")
    exam = answer(user, "May 24\tmi\ty\t\t\tCataract\n")
    assert "year in full" in exam.problem.text()
    assert answer(user, "2024-05-06\n").problem.text().startswith("Left eye")
    user.press("Esc")
    assert messages == ["This has not been saved."]
    assert answer(user, "u\t\t\n") is None
    assert [record.content for record in history.chart("T-1").exams] == [EXAM]


def test_recording_an_exam_says_what_to_do_even_over_an_open_assessment(history, user):
    history.save("T-2", assessment(), "Tom Invented")
    view = opened(user)
    user.type("\n")
    user.press("Ctrl+E")
    answer(user, "2024-05-06\tp\t\tn\t\t\n")
    assert "Refer urgently" in visible_text(view)
    user.press("Ctrl+F")
    user.type("tom\n")
    assert "Refer urgently" not in visible_text(view)


def test_correcting_an_exam_keeps_the_earlier_version_which_cannot_be_changed(history, user):
    history.save_exam("T-1", EXAM)
    view = opened(user)
    user.type("\n")
    user.click(view.record.correct)
    answer(user, "\ts\t\t\t\t\t\tMisread\n")
    assert history.chart("T-1").exams[0].content == replace(EXAM, right=EyeResult("severe", True))
    view.timeline.earlier.click()
    assert [row[1] for row in rows(view.timeline.records)] == [
        "Eye exam, corrected",
        "Eye exam, replaced",
        "Assessment",
    ]
    user.press("Down")
    user.type("\n")
    assert view.record.retired.text().endswith("Misread")
    assert not view.record.correct.isVisible()


def test_withdrawing_needs_a_reason_and_takes_the_record_off_the_timeline(history, user):
    view = opened(user)
    user.type("\n")
    user.click(view.record.withdraw)
    assert "reason" in answer(user, "\n").problem.text()
    answer(user, "Wrong patient\n")
    assert rows(view.timeline.records) == []
    assert history.chart("T-1").retired[0].retired.reason == "Wrong patient"


def test_a_new_visit_and_a_correction_go_to_the_form_and_come_back_to_the_timeline(history, user, monkeypatch):
    monkeypatch.setattr(Offer, "exec", lambda _: False)
    view = opened(user)
    user.press("Ctrl+N")
    assert user.window.assess.isVisible()
    assert user.window.assess.form.name.text() == "Testa Fictional"
    patients_page(user).open_patient("T-1", 1)
    user.settle()
    user.click(view.record.correct)
    user.fill(hba1c="9.9")
    user.press("Ctrl+S")
    patients_page(user)
    assert [row[:2] for row in rows(view.timeline.records)] == [["2024-03-01", "Assessment, corrected"]]
    assert view.record.record is None


def test_identifiers_are_corrected_but_never_to_another_patients_id(history, user):
    history.patients.add(Patient("T-2", "Tom Invented"))
    view = opened(user)
    correction = from_menu(user, view, "c")
    assert "Another patient" in answer(user, "T-2\n").problem.text()
    correction.id.ask_again()
    answer(user, "T-9\t1966-01-02\n")
    assert view.identifiers.text() == "T-9 · born 1966-01-02"
    view.timeline.earlier.click()
    assert "Was Testa Fictional · T-1" in visible_text(view)


def test_a_likely_duplicate_is_named_and_merged_only_after_a_yes(history, user, messages):
    history.save("T-7", assessment(date(2024, 9, 9)), "Fictional, Testa")
    view = opened(user, "T-1")
    assert "T-7" in view.duplicates.text.text()
    from_menu(user, view, "m")
    user.press("Down")
    assert answer(user, "\n").problem.text() == "Nothing was merged."
    messages.answers = ["Merge"]
    assert answer(user, "\n") is None
    assert len(rows(view.timeline.records)) == 2
    assert not view.duplicates.isVisible()
    assert history.patients.find("T-7").id == "T-1"


def test_an_export_holds_this_patient_alone_and_says_that_it_is_not_encrypted(
    history, user, tmp_path, monkeypatch, messages
):
    history.patients.add(Patient("T-2"))
    monkeypatch.setattr(export, "file_to_write", lambda *_: tmp_path / "one.json")
    from_menu(user, opened(user), "x")
    assert [one["patient"]["id"] for one in json.loads((tmp_path / "one.json").read_text())] == ["T-1"]
    assert "not encrypted" in messages[0]


def test_erasing_needs_the_id_and_names_the_backups_that_still_hold_the_patient(history, user):
    backup = history.backups.make()
    view = opened(user)
    from_menu(user, view, "e")
    assert "Nothing was erased" in answer(user, "T-\n").problem.text()
    assert str(backup.path) in answer(user, "1\n").findChild(QPlainTextEdit).toPlainText()
    answer(user, "\n")
    assert history.patients.find("T-1") is None
    assert "Testa" not in visible_text(user.window)


def drawn(visits, si=False):
    draw_trends(history_trends(visits, si), figure := Figure((9, 2.2)), LIGHT)
    figure.draw_without_rendering()
    return [[line for line in axes.lines if not line.get_label().startswith("_")] for axes in figure.axes]


def test_the_risk_line_breaks_at_a_marked_change_of_model():
    first, second, third = (assessment(date(year, 1, 1)) for year in (2020, 2021, 2022))
    risk, _, pressure = drawn([(replace(first, model=ModelVersion("labs", "0")), {}), (second, {}), (third, {})])
    assert [len(line.get_xdata()) for line in risk if line.get_label() == "Any retinopathy"] == [1, 2]
    [mark] = [line for line in risk if line.get_label() == "Model changed"]
    assert first.date < mark.get_xdata()[0] < second.date
    assert pressure == []


def test_hba1c_is_plotted_in_one_unit_and_a_carried_value_counts_once():
    first, later = assessment(date(2020, 1, 1), hba1c="8 %"), assessment(date(2021, 1, 1), hba1c="8 %")
    visits = [(first, {}), (later, {"hba1c": first.date}), (assessment(date(2022, 1, 1), hba1c="75 mmol/mol"), {})]
    [line] = drawn(visits, si=True)[1]
    assert [day.year for day in line.get_xdata()] == [2020, 2022]
    assert list(line.get_ydata()) == pytest.approx([63.94, 75])


@pytest.mark.parametrize("days", [0, 1, 20, 100, 200, 400, 900, 4000, 15000])
def test_any_span_of_visits_draws_even_without_a_score(days):
    visits = [assessment(date.fromordinal(723_000 + day), known_retinopathy="yes") for day in (0, days)]
    risk, hba1c, _ = drawn([(visit, {}) for visit in visits])
    assert (len(risk), len(hba1c)) == (0, 1)


def test_no_risk_line_passes_through_referable_disease(history):
    for year in (2020, 2021, 2025):
        history.save("A", assessment(date(year, 1, 1)))
    history.save_exam("A", EXAM)
    chart = history.chart("A")
    risk, *_ = history_trends([(record.content, {}) for record in chart.assessments], referable=referable_days(chart))
    assert [len(line.points) for line in risk.lines if line.label == "Any retinopathy"] == [2, 1]
    assert risk.events == [(EXAM.date, "Referable disease found")]


def test_an_old_visit_gives_no_paper_that_a_later_exam_has_outdated(history, user):
    saved = history.save("A", assessment(date.today()))
    user.qtbot.addWidget(view := RecordView(user.window.context))

    def offered():
        view.show_record(history.chart("A"), saved)
        return [each.isVisibleTo(view) for each in (view.paper.report, view.paper.handout)]

    assert (offered(), view.retired.text()) == ([True, True], "")
    history.save_exam("A", Exam(date.today(), EyeResult("mild"), EyeResult("none")))
    assert offered() == [True, False]
    history.save_exam("A", Exam(date.today(), EyeResult("severe"), EyeResult("none")))
    assert offered() == [False, False]
    assert "A referral has been opened since" in view.retired.text()
    user.settle()
