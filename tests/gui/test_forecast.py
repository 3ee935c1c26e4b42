"""The forecast in the window."""

from datetime import date
from pathlib import Path

import pytest
from PySide6.QtWidgets import QScrollArea

from retinatriage.care import wording
from retinatriage.models.library import add_model
from retinatriage.models.packfile import read_pack
from retinatriage.settings import Settings, load_settings
from retinatriage_gui.widgets.forecast import ForecastDialog
from tests.gui.record_user import visible_text


def open_forecast(user, **values):
    user.window.assess.form.fill(values)
    user.settle()
    user.click(user.window.assess.result.forecast)
    return user.window.findChild(ForecastDialog)


def test_the_forecast_has_its_figures_curve_and_waterfalls(user):
    dialog = open_forecast(user, diabetes_years="12", hba1c="9")
    result = user.window.assess.result
    assert wording.forecast_in_short(result.assessment, "referable_dr") in visible_text(result)
    dialog.tabs.setCurrentIndex(1)
    user.click(dialog.tiles[0])
    estimate = result.assessment.outcomes["any_dr_1y"]
    assert wording.likely_range(estimate) in visible_text(dialog.tiles[0])
    assert " ".join(wording.main_reasons(result.assessment, "any_dr_1y")) in dialog.waterfall.accessibleName()
    assert dialog.curve.image
    assert dialog.waterfall.image


def test_a_mild_grade_asks_for_each_eye(user):
    form = user.window.assess.form
    form.fill({"hba1c": "9", "last_exam_date": str(date.today()), "last_exam_grade": "mild"})
    user.settle()
    for name in ("right_grade", "left_grade"):
        assert form.fields[name].isVisible()
        form.fields[name].set_text("mild")
    user.settle()
    assert user.window.assess.result.assessment.last_exam == "mild in both eyes, today"


def test_the_forecast_fits_a_small_screen_at_150_percent(user):
    user.window.resize(910, 470)
    dialog = open_forecast(user, diabetes_years="12", hba1c="9", systolic_bp="150")
    assert not any(area.horizontalScrollBar().maximum() for area in dialog.findChildren(QScrollArea))


def test_a_what_if_redraws_the_curve_in_the_unit_of_the_form_and_leaves_the_result(user):
    exam = {"last_exam_date": str(date.today()), "last_exam_grade": "mild"}
    dialog = open_forecast(user, diabetes_years="12", hba1c="75 mmol/mol", **exam)
    result, curve = user.window.assess.result.assessment, dialog.curve.image
    assert (dialog.tabs.count(), dialog.targets["systolic_bp"].isEnabled()) == (1, False)
    dialog.targets["hba1c"].setText("53")
    user.settle()
    assert "With HbA1c 53 mmol/mol" in dialog.lowered.text()
    assert dialog.curve.image != curve
    assert user.window.assess.result.assessment is result
    dialog.targets["hba1c"].setText("90")
    dialog.targets["hba1c"].editingFinished.emit()
    assert (dialog.lowered.text(), "above today" in dialog.problems.text()) == ("", True)


@pytest.fixture
def old_clinic(home):
    add_model(read_pack(Path(__file__).parents[1] / "models/format_1/labs-local-1.rtpack"))
    (home / "settings.json").write_text('{"model": "labs-local-1"}')


def test_a_clinic_on_the_first_labs_is_told_and_offered_recalibration(old_clinic, user):
    notice = user.window.moved
    assert "labs-local-1" in visible_text(notice)
    user.click(notice.buttons[0])
    assert user.window.tabs.tabText(user.window.tabs.currentIndex()) == "Validation"
    user.click(notice.buttons[1])
    assert (notice.isVisible(), load_settings()) == (False, Settings())
