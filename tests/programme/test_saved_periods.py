"""A date that was saved as a week, a month or a year, on its way through the programme. The patients are made up."""

from datetime import date

import pytest

from retinatriage.care.plan import patient_state, plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.programme.figures import period_of, read_ledger
from retinatriage.programme.letters.specialist import urgency
from retinatriage.settings import Settings
from tests.records.samples import visit

TODAY = date(2027, 1, 4)


@pytest.mark.parametrize("when", ["last week", "Mar 2026", "2026"])
@pytest.mark.parametrize("name", ["last_exam_date", "diagnosis_date", "delivery_date", "symptom_onset"])
def test_the_worklist_and_the_figures_agree_with_the_patients_own_plan(clinic, name, when):
    clinic.today = TODAY
    typed = {"hba1c": 8, "diabetes_type": "1", "last_exam_grade": "none", name: when}
    clinic.history.save("A", visit(str(TODAY), **typed))
    action = plan(clinic.history.chart("A"), Settings(), TODAY).action
    assert clinic.of("A", "urgency", "action") == (action.level, action.text)
    assert read_ledger(clinic.history, TODAY).summary(period_of(None, None, TODAY)).rates["coverage"][1] == 1


def letter_says(clinic):
    chart = clinic.history.chart("A")
    return urgency(patient_state(chart, TODAY), plan(chart, Settings(), TODAY).action)


def test_a_referral_is_only_possibly_overdue_while_no_cause_surely_is(clinic):
    clinic.history.save("A", visit(str(TODAY), last_exam_date="2026", last_exam_grade="moderate"))
    assert letter_says(clinic).startswith("Referral, possibly overdue:")
    clinic.history.save_exam("A", Exam(date(2026, 9, 1), EyeResult("proliferative"), EyeResult("none")))
    assert letter_says(clinic).startswith("Urgent, overdue:")


def test_a_year_ends_on_the_day_when_it_was_entered(clinic):
    clinic.history.save("A", visit("2026-01-10", last_exam_date="2026", last_exam_grade="proliferative"))
    assert letter_says(clinic).startswith("Urgent, overdue:")
