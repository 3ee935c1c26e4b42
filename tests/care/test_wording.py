"""How the last exam reads among a result's reasons. All patients are fictional."""

from datetime import date, timedelta

import pytest

from retinatriage import assess
from retinatriage.care.wording import main_reasons
from retinatriage.plots.steps import steps_of

SEEN = {"diabetes_years": 14, "hba1c": 9, "last_exam_date": date.today() - timedelta(18)}


@pytest.mark.parametrize(
    ("exam", "words"),
    [
        ({"last_exam_grade": "none"}, "(clear, 18 days ago) lowers"),
        ({"last_exam_grade": "none", "known_retinopathy": "yes"}, "(clear after retinopathy, 18 days ago) lowers"),
        ({"last_exam_grade": "mild"}, "(mild, 18 days ago) found nothing worse, which lowers"),
        ({"right_grade": "mild", "left_grade": "mild"}, "(mild in both eyes, 18 days ago) found nothing worse"),
        ({"last_exam_grade": "mild", "last_exam_date": None}, "(mild, no date) raises"),
    ],
)
def test_the_reason_says_what_the_exam_found(exam, words):
    assert main_reasons(assess(**SEEN | exam), "referable_dr")[0].startswith(f"Last exam {words}")


def test_a_clear_eye_beside_a_mild_one_is_said_to_be_clear():
    result = assess(**SEEN, right_grade="mild", left_grade="none", right_acuity="6/9", left_acuity="6/6")
    assert "(mild in one eye, 18 days ago) found this eye clear" in main_reasons(result, "left_dr")[0]
    assert "found nothing worse" in main_reasons(result, "right_dmo")[0]


def test_a_mild_exam_s_bar_says_why_it_lowers_the_risk():
    result = assess(hba1c=9, diabetes_years=12, last_exam_grade="mild", last_exam_date=date.today())
    steps = steps_of(result.outcomes["referable_dr"], result.bar_inputs, None)
    assert steps["Last exam: only mild, today"] < 0
