from dataclasses import replace
from datetime import date

import pytest

from retinatriage import assess
from retinatriage.care.paper.note import note
from retinatriage.care.wording import WITHOUT_RECORD


def test_the_note_gives_the_values_then_the_risks_then_the_action(assessed):
    assert note(assessed(), "T-1", "<b>测试</b>", {"hba1c": date(2026, 1, 5)}).splitlines() == [
        "Diabetic eye triage, 15 Jun 2026: <b>测试</b>, ID T-1",
        "Diabetes for 12 years; HbA1c 75 mmol/mol (5 Jan 2026); BP systolic 148 mmHg.",
        "Estimated risk: any retinopathy 35 in 100; referable retinopathy 7 in 100.",
        f"Action (due): Book an eye exam now. {assessed().action.reasons[0]}",
    ]


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"last_exam_date": date.today(), "last_exam_grade": "mild"},
        {"last_exam_date": date.today(), "right_grade": "severe", "left_grade": "mild", "known_oedema": "yes"},
        {"last_exam_date": date.today(), "right_grade": "none", "left_grade": "none", "known_oedema": "no"},
        {"flashes": "yes", "symptom_eye": "left", "last_exam_date": date.today(), "last_exam_grade": "none"},
        {"right_acuity": "6/6", "left_acuity": "6/9"},
    ],
)
def test_the_note_has_about_60_words(more):
    result = assess(age=58, diabetes_years=12, hba1c=8.4, systolic_bp=146, diastolic_bp=84, **more)
    assert 45 <= len(note(result, "T-1", "Ann Fictional").split()) <= 75


def test_the_note_keeps_a_doubt_about_the_score_and_about_the_record(assessed):
    assert "less certain" in note(assessed(warnings=("Outside.",)))
    result = assessed()
    locked = replace(result, action=replace(result.action, reasons=(*result.action.reasons, WITHOUT_RECORD)))
    assert WITHOUT_RECORD in note(locked)


def test_a_note_without_a_score_or_a_name_says_why_and_has_no_empty_fields(assessed):
    text = note(assessed(None, warnings=("No score: too young.",)))
    assert "No score: too young." in text
    assert not any(piece in text for piece in ("risk", "ID", "\n\n"))


def test_a_line_break_in_a_name_cannot_pass_for_a_line_of_the_note(assessed):
    assert "\nAction (routine)" not in note(assessed(), name="Test\nAction (routine): none")


def test_a_clear_exam_does_not_hide_earlier_retinopathy():
    result = assess(hba1c=8, last_exam_date=date.today(), last_exam_grade="none", known_retinopathy="yes")
    assert "retinopathy in the past" in note(result)
