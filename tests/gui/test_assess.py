import subprocess
import sys
from threading import Event

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit

from retinatriage import assess
from retinatriage.care import wording


@pytest.fixture
def page(window):
    return window.assess


def risk(page):
    return page.result.assessment.outcomes["any_dr"].risk


def test_the_form_starts_empty_with_no_result(page, home):
    assert page.form.values() == {}
    assert page.result.empty.isVisible()
    assert not page.result.score.isVisible()
    assert not page.findChildren(QAbstractSpinBox)
    assert all(field.accessibleName() for kind in (QLineEdit, QComboBox) for field in page.findChildren(kind))
    assert not home.exists()


def test_a_patient_is_assessed_by_keyboard_alone(user, page):
    user.type("F-1\tAda Fiction\t\t\t58\tf\t2\t12\t\ty\t\t7,5\n142\t84\t129 g/L\t")
    expected = assess(
        age=58, sex="f", diabetes_type=2, diabetes_years=12, insulin="yes", hba1c="7,5", systolic_bp=142,
        diastolic_bp=84, hemoglobin="129 g/L",
    )  # fmt: skip
    assert page.result.assessment == expected
    assert page.form.fields["hemoglobin"].unit.currentText() == "g/L"
    for name, tile in page.result.tiles.items():
        assert tile.risk.text() == wording.in_100(expected.outcomes[name].risk)
        assert wording.likely_range(expected.outcomes[name]) in tile.range.text()
    assert page.result.action.reason.text() == expected.action.reasons[0]
    assert page.result.waterfall.image.size() == page.result.waterfall.size()


def test_an_invalid_value_clears_the_score_at_once_and_then_says_why(user, page, qtbot):
    user.fill(diabetes_years="12", flashes="y")
    page.form.fields["hba1c"].setFocus()
    user.type("5")
    assert page.result.score.isVisible()
    qtbot.keyClick(QApplication.focusWidget(), "3")
    assert page.result.assessment is page.result.waterfall.image is None
    assert not page.result.score.isVisible()
    assert page.result.action.level.text() == "URGENT"
    qtbot.waitUntil(page.result.problems.isVisible)
    assert "53 mmol/mol?" in page.result.problems.text()
    assert "53 mmol/mol?" in page.form.fields["hba1c"].editor.accessibleDescription()
    user.type(" mmol/mol")
    assert risk(page) == assess(diabetes_years=12, hba1c="53 mmol/mol").outcomes["any_dr"].risk


def test_quick_typing_ends_on_the_last_keystrokes_result(user, page, qtbot):
    qtbot.keyClicks(page.form.fields["diabetes_years"].editor, "12.75")
    user.settle()
    assert page.result.assessment == assess(diabetes_years=12.75)


def test_a_change_of_patient_clears_the_result_and_asks_about_the_values(user, page):
    user.fill(patient_id="F-1", name="Ada Fiction", hba1c="9")
    user.fill(patient_id="F-2")
    assert page.result.assessment is None
    assert page.doubts.other_patient.isVisible()
    assert (page.save_button.isEnabled(), page.result.empty.isVisible()) == (False, False)
    user.click(page.doubts.other_patient.buttons[1])
    assert (page.form.values(), page.form.name.text(), page.form.patient_id.text()) == ({}, "", "F-2")


def test_a_mistyped_id_can_be_mended_without_retyping(user, page):
    user.fill(hba1c="9", patient_id="F-1")
    assert page.result.score.isVisible()
    user.fill(patient_id="F-2")
    user.click(page.doubts.other_patient.buttons[0])
    assert page.result.assessment == assess(hba1c=9)


def test_unsaved_typing_is_never_dropped_without_a_question(user, page, window, messages):
    user.fill(hba1c="9")
    user.press("Ctrl+N")
    user.click(page.example_button)
    assert not window.close()
    assert (len(messages), page.form.values()) == (3, {"hba1c": "9 %"})
    messages.answers = ["Discard"]
    user.press("Ctrl+N")
    assert (page.form.values(), page.result.assessment) == ({}, None)


def test_the_example_is_one_click_away_and_plainly_fictional(user, page, messages):
    user.click(page.example_button)
    assert "Fictional" in page.form.name.text()
    assert page.result.waterfall.image
    user.press("Ctrl+N")
    assert not messages


def test_pressing_a_risk_shows_its_waterfall(user, page):
    user.click(page.example_button)
    before = page.result.waterfall.image
    user.click(page.result.tiles["referable_dr"])
    assert "referable" in page.result.heading.text()
    assert page.result.waterfall.image != before


def test_a_child_gets_the_action_and_the_reason_for_no_score(user, page):
    user.fill(age="9", hba1c="9", flashes="y")
    assert "same day" in page.result.action.text.text().lower().replace("-", " ")
    assert "under age 18" in page.result.warnings.text()
    assert not page.result.score.isVisible()


def test_si_units_never_change_the_meaning_of_a_typed_number(user, page, window):
    user.fill(bun="20")
    window.context.change_settings(units="si")
    user.fill(hba1c="64")
    assert page.form.values() == {"bun": "20 mg/dL", "hba1c": "64 mmol/mol"}


def test_an_answer_can_be_changed_and_taken_back_but_not_by_scrolling(user, page):
    field = page.form.fields["insulin"]
    field.setFocus()
    user.type("yn")
    wheel = (QPointF(), QPointF(), QPoint(), QPoint(0, -120), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(field.editor, QWheelEvent(*wheel, Qt.ScrollPhase.NoScrollPhase, False))
    assert field.text() == "no"
    user.type("\b")
    assert field.text() == ""


def test_the_waterfall_follows_the_theme(user, page, window):
    user.click(page.example_button)
    for theme, dark in (("dark", True), ("light", False)):
        window.context.change_settings(theme=theme)
        user.settle()
        image = page.result.waterfall.image
        assert (image.pixelColor(image.width() - 1, 0).lightness() < 100) == dark


@pytest.mark.parametrize("size", [(1366, 700), (880, 470)])
def test_the_window_fits_a_small_screen_and_150_percent_of_it(user, page, window, size):
    user.click(page.example_button)
    window.resize(*size)
    user.settle()
    assert window.size().toTuple() == size
    for part in (page.form, page.result):
        assert part.width() <= part.parentWidget().width()
        assert size[1] < 700 or part.height() <= part.parentWidget().height()


@pytest.mark.parametrize("height", [440, 485])
def test_at_150_percent_the_action_both_risks_and_the_waterfall_need_no_scrolling(user, page, window, height):
    window.resize(910, height)
    user.click(page.example_button)
    for part in (page.result.action, *page.result.tiles.values(), page.result.waterfall):
        assert part.visibleRegion().boundingRect().size() == part.size()


def test_the_form_is_ready_before_any_heavy_library_loads():
    code = (
        "import sys; from retinatriage_gui.app import application; from retinatriage_gui.window import Window;"
        "app = application(); Window().show();"
        "print(sorted({'numpy', 'matplotlib', 'pandas', 'sqlite_utils', 'click'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("name", "keys", "answer"),
    [
        ("sex", "female", "female"),
        ("sex", "fm", "male"),
        ("diabetes_type", "type 2", "type 2"),
        ("insulin", "unknown", ""),
        ("insulin", "n/a", ""),
        ("insulin", "not known", ""),
        ("insulin", "yesno", "no"),
        ("last_exam_grade", "Moderate", "moderate"),
        ("last_exam_grade", "ungradable", "ungradable"),
    ],
)
def test_an_answer_typed_as_a_word_is_that_answer_at_any_speed(user, page, qapp, name, keys, answer):
    usual = qapp.keyboardInputInterval()
    qapp.setKeyboardInputInterval(0)
    user.fill(**{name: keys})
    qapp.setKeyboardInputInterval(usual)
    assert page.form.fields[name].text() == answer


def test_both_pressures_can_be_typed_as_they_are_written(user, page):
    user.fill(diastolic_bp="70", systolic_bp="142/84")
    assert page.form.values() == {"systolic_bp": "142 mmHg", "diastolic_bp": "84 mmHg"}


def test_a_new_patient_starts_at_the_top_of_a_scrolled_form(user, page, window, messages):
    window.resize(910, 470)
    user.fill(known_retinopathy="n")
    assert page.form.patient_id.visibleRegion().isEmpty()
    messages.answers = ["Discard"]
    user.press("Ctrl+N")
    assert not page.form.patient_id.visibleRegion().isEmpty()


@pytest.mark.parametrize("detour", [("Ctrl+5", "Ctrl+1"), ("Ctrl+N",)])
def test_typing_goes_on_in_its_field_after_a_detour(user, page, detour):
    user.fill(hba1c="8")
    for keys in detour:
        user.press(keys)
    user.type("142")
    assert (page.form.patient_id.text(), page.form.values()["systolic_bp"]) == ("", "142 mmHg")


def test_a_unit_is_chosen_by_keyboard(user, page):
    (field := page.form.fields["hba1c"]).setFocus()
    user.type("64")
    user.press("Alt+Down")
    assert field.unit.view().isVisible()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        user.qtbot.keyClick(field.unit.view(), key)
    assert field.text() == "64 mmol/mol"


def test_a_busy_engine_leaves_no_old_waterfall_under_a_new_heading(user, page, window, qtbot):
    user.click(page.example_button)
    before = page.result.waterfall.image
    window.context.engine.run((done := Event()).wait)
    try:
        page.result.tiles["referable_dr"].click()
        assert page.result.waterfall.image != before
    finally:
        done.set()


def test_one_si_value_asks_about_the_others_and_a_yes_changes_only_bare_numbers(user):
    page = user.window.assess
    user.fill(urine_acr="30", hemoglobin="13 g/dL")
    assert not page.units.isVisible()
    user.fill(hba1c="64 mmol/mol")
    user.click(page.units.buttons[0])
    user.fill(bun="9")
    expected = {"urine_acr": "30 mg/mmol", "hemoglobin": "13 g/dL", "hba1c": "64 mmol/mol", "bun": "9 mmol/L"}
    assert (page.form.values(), page.units.isVisible()) == (expected, False)
