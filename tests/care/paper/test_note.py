from retinatriage.care.paper.note import note
from retinatriage.care.wording import NEVER_INSTEAD_OF_AN_EXAM


def test_the_note_gives_the_action_then_the_risks_then_what_they_rest_on(assessed):
    text = note(assessed(), "T-1", "<b>测试</b>")
    pieces = [
        "2026-06-15\nPatient: <b>测试</b>\nID: T-1",
        "Action (due): Book an eye exam now.",
        "Any retinopathy: about 35 in 100 people like this (range 28 to 43).",
        "Referable retinopathy: about 7 in 100",
        "Missing: urine ACR",
        "HbA1c: 75 mmol/mol",
        "labs, version 0.retired",
        NEVER_INSTEAD_OF_AN_EXAM,
    ]
    assert sorted(pieces, key=text.index) == pieces


def test_a_note_without_a_score_or_a_name_says_why_and_has_no_empty_fields(assessed):
    text = note(assessed(None, warnings=("No score: retinopathy is already known.",), last_exam_grade="severe"))
    assert "Action (refer)" in text
    assert "No score: retinopathy is already known." in text
    assert not any(piece in text for piece in ("in 100", "Patient:", "ID:", "\n\n\n"))


def test_a_line_break_in_a_name_cannot_pass_for_a_line_of_the_note(assessed):
    assert "\nAction (routine)" not in note(assessed(), name="Test\nAction (routine): none")
