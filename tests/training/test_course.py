"""The course model's fit: that the bundled file is its result, and how it does on what it has not seen."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from retinatriage.care.outlook import high_risk_day
from retinatriage.care.rules import decide
from retinatriage.inputs.checking import check
from retinatriage.models.course.card import at_about_five_years, course_sections, covered, median_factor
from retinatriage.models.course.exams import Exams, LastExam
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.parameters import bundled_course
from retinatriage.models.library import load_model
from retinatriage.training.course.build import build_course
from retinatriage.training.course.fitting import cross_validate
from retinatriage.training.course.follow_up import clear_at_the_start
from retinatriage.training.course.published import read_published
from retinatriage.training.datasets.nhanes import diabetic_cohort
from retinatriage.validation.metrics import auc

COURSE = bundled_course()
MANUAL = (Path(__file__).parents[2] / "docs/analysts/models.md").read_text("utf-8")


def test_the_bundled_file_is_what_the_published_figures_give(cohorts):
    assert build_course(cohorts / "nhanes", cohorts / "wesdr") == COURSE


def test_five_year_figures_of_cohorts_left_out_are_within_a_factor_of_two_and_mostly_in_range():
    five = at_about_five_years(COURSE.checks)
    for checks in five, [each for each in five if each.figure.outcome == "referable_dr"]:
        assert median_factor(checks) < 2
        assert covered(checks) > 0.75 * len(checks)


def test_nothing_that_a_cohort_reported_reaches_its_own_prediction(cohorts):
    published = read_published()
    people = diabetic_cohort(cohorts / "nhanes", list(published.limits))
    few = replace(published, figures=published.figures[:12] + published.figures[-3:])
    changed = replace(
        few,
        figures=tuple(replace(f, percent=40) if f.cohort == "Chennai" else f for f in few.figures),
        ratios=tuple(replace(r, onset=1.5) if r.cohort == "Chennai" else r for r in few.ratios),
    )
    for before, after in zip(cross_validate(few, people), cross_validate(changed, people), strict=True):
        assert (after.predicted == before.predicted) == (before.figure.cohort == "Chennai")


def test_the_forecast_on_labs_orders_wisconsins_follow_up(cohorts):
    people, pack = clear_at_the_start(cohorts / "wesdr"), load_model("labs")
    rows = people.assign(diabetes_type=0).reindex(columns=pack.inputs).to_numpy()
    exams = Exams.of(LastExam.CLEAR).take(np.zeros(len(rows), int))
    risks = forecaster_for(pack).risks(rows, pack.risks(rows), exams)["any_dr_5y"]
    assert auc(people.any_dr.to_numpy(), risks) >= 0.72
    assert COURSE.follow_up.auc.value == pytest.approx(0.756)


def test_the_manual_gives_the_figures_of_the_model():
    five, rates = at_about_five_years(COURSE.checks), COURSE.rates
    parts = [[each for each in five if each.figure.outcome == name] for name in ("referable_dr", "any_dr")]
    expected = [
        f"| {len(each)} | {median_factor(each):.2f} | {covered(each)} |" for each in (five, *parts, COURSE.checks)
    ]
    expected += [" | ".join(row) for section in course_sections(COURSE) for row in section.rows if len(row) == 4]
    expected += [f"{COURSE.follow_up.auc:.3f}", f"| {100 * rates.onset:.1f} |", f"| {100 * rates.direct:.2f} |"]
    expected.append(f"{100 * rates.one_eye:.1f}; {100 * rates.both_eyes:.1f}")
    assert [each for each in expected if each not in MANUAL] == []


@pytest.mark.parametrize(
    ("any_dr", "exam", "guideline", "digits"),
    [
        ([0], {"last_exam_grade": "none"}, "ada", 1),
        ([0], {"last_exam_grade": "none", "previous_exam_clear": "yes"}, "nhs", 1),
        ([1], {"last_exam_grade": "mild"}, "ada", 0),
        ([0, 1], {"known_retinopathy": "no"}, "ada", 0),
    ],
)
def test_the_manual_gives_the_share_of_exams_that_the_threshold_moves(cohorts, any_dr, exam, guideline, digits):
    forecaster = forecaster_for(load_model("labs"))
    inputs = [name for name in forecaster.pack.inputs if name != "diabetes_type"]
    people = diabetic_cohort(cohorts / "nhanes", inputs).query(f"referable_dr == 0 and any_dr in {any_dr}")
    moved = []
    for person in people[inputs].round(2).assign(sex=people.sex.map({0: "f", 1: "m"})).to_dict("records"):
        known = {name: value for name, value in person.items() if value == value}
        given = check(known | exam | {"last_exam_date": date.today()})
        days = [high_risk_day(given, forecaster, threshold) for threshold in (0.025, 0.05)]
        moved.append([decide(given, guideline, day).next_exam < decide(given, guideline).next_exam for day in days])
    assert " | ".join(f"{share:.{digits}%}" for share in np.mean(moved, axis=0)) in MANUAL
