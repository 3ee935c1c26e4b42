from datetime import date, timedelta

import pytest
from PySide6.QtCore import QPoint

from retinatriage import assess
from retinatriage.care import wording
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage_gui.widgets.details import DetailsDialog
from retinatriage_gui.widgets.parts import scrolling
from retinatriage_gui.widgets.result import Result
from tests.gui.record_user import visible_text

LABS = {"age": 58, "diabetes_years": 12, "hba1c": 8.9, "insulin": "yes", "systolic_bp": 148}
EXAMINED = LABS | {"last_exam_date": date.today() - timedelta(60)}
PATIENTS = [
    {"hba1c": 7},
    LABS,
    EXAMINED | {"last_exam_grade": "none"},
    EXAMINED | {"last_exam_grade": "mild"},
    LABS | {"sudden_symptoms": "yes"},
    LABS | {"right_acuity": "6/18", "left_acuity": "6/6"},
]


@pytest.fixture
def result(window, qtbot):
    made = Result(window.context)
    qtbot.addWidget(area := scrolling(made))
    area.resize(800, 600)
    area.show()
    yield made
    area.hide()


def test_one_reason_shows_and_the_others_unfold_until_the_next_patient(user, result):
    result.show_assessment(assessment := assess(**LABS, gradual_symptoms="yes"))
    deciding, *others = map(with_dates_spelled, assessment.action.reasons)
    assert [reason for reason in (deciding, *others) if reason in visible_text(result)] == [deciding]
    assert result.action.more.text() == "2 more"
    user.click(result.action.more)
    assert all(text in visible_text(result) for text in (*others, *map(with_dates_spelled, assessment.action.sources)))
    result.clear()
    result.show_assessment(assessment)
    assert others[0] not in visible_text(result)


def test_nothing_repeats_the_waterfall_and_the_blanks_are_a_click_away(user, result):
    result.show_assessment(assessment := assess(**LABS))
    left_out = (assessment.model.version, *wording.main_reasons(assessment, "any_dr"), "would tell the most")
    assert not any(text in visible_text(result) for text in left_out)
    user.click(result.details)
    assert wording.what_is_missing(assessment) in visible_text(result.findChild(DetailsDialog))


def test_the_parts_keep_their_places_from_one_result_to_the_next(user, result):
    places = set()
    for patient in (*PATIENTS, LABS | {"hba1c": 24}):
        result.show_assessment(assess(**patient))
        user.settle()
        parts = (result.tiles["referable_dr"], result.ahead, result.waterfall, result.details)
        places.add(tuple(part.mapTo(result, QPoint()).y() for part in parts))
    assert result.warnings.isVisible()
    assert len(places) == 1


@pytest.mark.parametrize("size", [(800, 600), (419, 384)], ids=["1366x768", "at 150%"])
def test_every_kind_of_result_fits_its_pane(user, result, size):
    area = result.window()
    area.resize(*size)
    for patient in PATIENTS:
        result.show_assessment(assess(**patient))
        user.settle()
        assert result.size().toTuple() == size


def test_the_last_patient_s_kind_does_not_choose_the_next_one_s_waterfall(result):
    result.show_assessment(assess(**EXAMINED, last_exam_grade="mild"))
    result.show_assessment(assess(**LABS))
    assert result.tiles["any_dr"].isChecked()
