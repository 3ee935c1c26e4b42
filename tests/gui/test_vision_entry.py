"""Typing vision tests, and comparing them with earlier visits."""

from datetime import date, timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from retinatriage.care.assessment import assess_checked, inputs_in_use
from retinatriage.inputs.checking import check
from retinatriage.inputs.vision import PER_EYE, TESTS
from retinatriage.models.library import load_model
from retinatriage.records.opening import set_up
from retinatriage.settings import Settings, load_settings
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.vision_trends import VisionTrends

PASSPHRASE = "a fictional passphrase"
LAST_YEAR = date.today() - timedelta(days=300)


@pytest.fixture
def history(monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    with set_up(passphrase=PASSPHRASE) as opened:
        typed = {"sex": "f", "right_acuity": "6/6", "right_skill_light": 90, "right_skill_dark": 60}
        opened.save("F-1", assess_checked(check(typed, LAST_YEAR), load_model("labs"), Settings()), "Ada Fiction")
        yield opened


@pytest.fixture
def form(window, user):
    user.press("Ctrl+T")
    return window.assess.form


def level(window):
    return window.assess.result.action.level.text()


def test_one_key_opens_both_eyes_side_by_side_and_the_next_start_remembers(window, user):
    form = window.assess.form
    user.settle()
    assert form.vision is None
    user.press("Ctrl+T")
    user.type("20/30-2\t6/6\t")
    right, left = form.fields["right_acuity"], form.fields["left_acuity"]
    assert form.values() == {"right_acuity": "20/30-2", "left_acuity": "6/6"}
    assert (right.echo.text(), right.y(), right.x() < left.x()) == ("0.22 logMAR, 74 letters", left.y(), True)
    marked = {name for name, field in form.fields.items() if field.caption.text().endswith("•")}
    assert marked == set(inputs_in_use(load_settings())) >= {"hba1c", "left_acuity"}
    assert "Used by the model" in left.line.accessibleDescription()
    (later := Form()).follow(load_settings())
    assert later.fields["left_acuity"].isVisibleTo(later)


def test_a_bare_number_is_asked_about_and_a_half_typed_one_flashes_no_referral(form, user, window, qtbot):
    field = form.fields["right_acuity"]
    qtbot.keyClicks(field.line, "0.5")
    assert level(window) == "DUE"
    qtbot.waitUntil(field.readings[0].isVisible)
    assert [answer.text() for answer in field.readings if answer.isVisible()] == ["0.5 logMAR", "0.5 decimal"]
    assert level(window) == "URGENT"
    user.type("\t\t ")
    assert (form.values(), level(window)) == ({"right_acuity": "0.5 decimal"}, "DUE")
    assert field.line.hasFocus()


def test_the_map_is_one_tab_stop_and_takes_keys_and_clicks(form, user):
    right, left = form.fields["right_field"], form.fields["left_field"]
    assert right.map.locations["T1"].x() > right.map.locations["NS"].x()
    assert left.map.locations["T1"].x() < left.map.locations["NS"].x()
    right.setFocus()
    user.type("\t5")
    user.press("Down")
    user.type("  c1")
    assert QApplication.focusWidget().accessibleName() == "Right field map, CT, p<1%"
    user.type("\t4")
    assert form.values() == {"right_field": "3 locations; p<5% N5; p<2% N6; p<1% CT", "left_field": "4"}
    assert {location.level for location in left.map.locations.values()} == {None}
    user.click(right.map.locations["CT"])
    user.click(right.unreliable)
    user.click(left.normal)
    assert form.values() == {"right_field": "unreliable; p<5% N5; p<2% N6", "left_field": "normal"}
    user.click(left.unreliable)
    user.click(left.unreliable)
    assert "left_field" not in form.values()


def test_a_practice_chooses_its_tests_but_no_value_is_ever_hidden(form, user):
    def shown():
        return {PER_EYE[name].test for name, field in form.vision.fields.items() if field.isVisible()}

    assert shown() == {"acuity", "field"}
    user.click(form.vision.choose)
    for action in (menu := form.vision.menu).actions():
        if action.text() in (TESTS["field"], TESTS["skill"]):
            user.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
            assert menu.isVisible()
    menu.close()
    assert shown() == set(load_settings().vision_tests) == {"acuity", "skill"}
    user.fill(left_skill_light=88, left_skill_dark=61)
    assert form.vision.deficits["SKILL deficit", "left"].text() == "SKILL deficit: 27 letters"
    user.press("Ctrl+T")
    assert shown() == {"skill"}


def test_the_whole_battery_fits_the_smallest_window_and_reads_back(form, user, window):
    window.resize(910, 470)
    typed = dict.fromkeys(PER_EYE, "2") | {name: "0.5 decimal" for name in PER_EYE if name.endswith("acuity")}
    values = {name: entry.typed for name, entry in check(typed).entries.items()}
    form.set_values(values)
    user.settle()
    assert form.values() == values
    assert values.keys() == PER_EYE.keys()
    assert (window.width(), form.area.widget().width()) == (910, form.area.viewport().width())
    echo = form.fields["left_acuity"].echo
    assert echo.width() >= echo.sizeHint().width()


def test_a_drop_raises_the_action_unasked_and_is_saved_but_a_mended_slip_is_no_drop(history, form, user, window):
    page = window.assess
    user.fill(patient_id="F-1", right_acuity="6/12")
    assert level(window) == "REFER"
    assert form.fields["right_acuity"].since.text() == f"15 letters worse since {LAST_YEAR}"
    assert page.last_values.offered.keys() == {"sex"}
    user.press("Ctrl+S")
    assert f"was 6/6 on {LAST_YEAR}, and is now 6/12" in history.chart("F-1").assessments[-1].content.action.reasons[0]
    assert (level(window), page.status.text()) == ("REFER", "Saved for F-1.")
    user.fill(right_acuity="6/6", left_acuity="6/5")
    user.press("Ctrl+S")
    user.fill(left_acuity="6/12")
    assert level(window) == "DUE"
    user.press("Ctrl+S")
    assert [record.content.action.level for record in history.chart("F-1").assessments] == ["due", "due"]


def test_one_patients_earlier_acuity_is_never_held_against_another(history, form, user, window):
    user.fill(right_acuity="6/12", patient_id="F-1")
    assert level(window) == "REFER"
    user.fill(patient_id="F-12")
    user.click(window.assess.doubts.other_patient.buttons[0])
    assert level(window) == "DUE"


def test_the_patient_page_follows_each_measure_and_deficit(history, window, user):
    typed = {"right_acuity": "LP", "left_acuity": "6/9", "left_field": "unreliable"}
    history.save("F-1", assess_checked(check(typed), load_model("labs"), Settings()))
    user.press("Ctrl+2")
    user.type("F-1")
    user.type("\n")
    trends = window.findChild(VisionTrends)

    def rows():
        items = map(trends.visits.topLevelItem, range(trends.visits.topLevelItemCount()))
        return [[item.text(place) for place in range(3)] for item in items]

    assert rows() == [[str(date.today()), "LP", "6/9"], [str(LAST_YEAR), "6/6", ""]]
    assert trends.plot.image
    trends.measure.setFocus()
    user.press("Down")
    assert rows() == [[str(date.today()), "", "unreliable"]]
    user.press("End")
    assert (trends.measure.currentText(), rows()) == ("SKILL deficit", [[str(LAST_YEAR), "30 letters", ""]])
