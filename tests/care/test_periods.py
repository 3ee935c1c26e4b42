"""Dates that are known only as a month or a year."""

from datetime import date, timedelta
from itertools import product

import pytest

from retinatriage.care.plan import with_record
from retinatriage.care.record import Exam, EyeResult
from retinatriage.care.rules import LEVELS, decide
from retinatriage.inputs.checking import check
from tests.care.charts import chart, step

TODAY = date(2027, 1, 3)
DAYS_OF_2026 = [*(date(2026, 1, 1) + timedelta(days) for days in range(0, 365, 13)), date(2026, 3, 9)]


def exam(day, grade):
    return Exam(date.fromisoformat(day), EyeResult(grade), EyeResult(grade))


def state(record, **typed):
    return with_record(check(typed, TODAY), record)


def urgency(record, guideline="ada", **typed):
    action = decide(state(record, **typed), guideline)
    return LEVELS.index(action.level), action.next_exam


RECORDS = {
    "empty": (),
    "clear": (exam("2026-03-09", "none"),),
    "clear twice": (exam("2025-03-09", "none"), exam("2026-03-09", "none")),
    "mild": (exam("2026-03-09", "mild"),),
    "seen for severe": (exam("2025-12-09", "severe"), step("2026-06-01", "seen")),
    "seen for acuity": (("2025-12-09", {"right_acuity": "6/18"}), step("2026-06-01", "seen")),
    "an early HbA1c": (("2026-02-01", {"hba1c": "6"}),),
}


@pytest.mark.parametrize("events", RECORDS.values(), ids=RECORDS)
def test_an_exams_year_gives_no_milder_a_plan_than_any_of_its_days(events):
    record = chart(*events)
    for grade, guideline in product((None, "none", "mild", "ungradable", "severe"), ("ada", "nhs")):
        of_days = (urgency(record, guideline, last_exam_date=day, last_exam_grade=grade) for day in DAYS_OF_2026)
        assert urgency(record, guideline, last_exam_date="2026", last_exam_grade=grade) <= min(of_days), grade


@pytest.mark.parametrize("examined", ["2026-08-20", "2026-11-15", "2026-12-20"])
def test_a_month_of_delivery_gives_no_milder_a_plan_than_any_of_its_days(examined):
    record = chart(exam(examined, "none"))
    of_days = [urgency(record, delivery_date=date(2026, 11, day)) for day in range(1, 31)]
    assert urgency(record, delivery_date="Nov 2026") == min(of_days)


def test_the_worse_exam_stands_where_a_year_holds_another():
    found = state(chart(*RECORDS["clear"]), last_exam_date="2026", last_exam_grade="severe")
    assert (found.entries["last_exam_date"].shown, found.choice("last_exam_grade")) == ("2026", "severe")
    assert decide(found, "ada").reasons[0].endswith("The specialist’s visit may be overdue.")


def test_an_exam_that_is_overdue_from_every_day_of_its_month_is_said_to_be_and_given_no_day():
    action = decide(check({"last_exam_date": "nov 2022", "last_exam_grade": "none"}, TODAY), "ada")
    assert action.reasons[0].endswith("The exam is overdue.")


def test_a_year_ends_on_the_day_when_it_was_entered():
    said = "2026-02-01", {"last_exam_date": "2026", "last_exam_grade": "mild"}
    assert state(chart(said, exam("2026-11-01", "none"))).day("last_exam_date") == date(2026, 11, 1)


def test_the_result_that_is_found_later_answers_a_year_without_one():
    record = chart(("2027-01-02", {"last_exam_date": "2026"}), exam("2026-03-09", "none"))
    assert urgency(record) == (LEVELS.index("routine"), date(2027, 3, 9))


def test_a_clear_year_and_an_exam_early_in_the_next_are_not_two_screens():
    record = chart(("2026-01-20", {"last_exam_date": "2025", "last_exam_grade": "none"}), exam("2026-02-01", "none"))
    assert urgency(record, "nhs")[1] == date(2027, 2, 1)
