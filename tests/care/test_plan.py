from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given

from retinatriage.care.assessment import assess_checked
from retinatriage.care.plan import patient_state, plan, with_record
from retinatriage.care.record import Exam, EyeResult
from retinatriage.care.rules import LEVELS, decide, interval_end
from retinatriage.inputs.checking import check
from retinatriage.models.library import load_model
from retinatriage.settings import Settings
from tests.care.charts import chart, decision, row, step
from tests.care.test_rules import NOW, TODAY, patients
from tests.records.samples import exam

MODERATE = exam("2026-06-01", left="moderate")
ACTIVE = exam("2026-06-01", left="proliferative")
CLEAR = exam("2026-05-01")
CLEAR_IN_MAY = {"last_exam_date": "2026-05-01", "last_exam_grade": "none"}
CLEAR_SINCE = {"last_exam_date": "2026-06-10", "last_exam_grade": "none"}
BLURRED = ("2026-06-01", {"gradual_symptoms": "yes"} | CLEAR_IN_MAY)
POOR_SIGHT = ("2026-06-01", {"left_acuity": "6/18"})
DROP = [("2026-01-01", {"left_acuity": "6/7.5"}), ("2026-06-10", {"left_acuity": "6/24"})]
PREGNANT = ("2026-06-02", {"pregnant": "yes"})
SEEN, CLOSED = step("2026-06-10", "seen"), step("2026-06-10", "closed")
LONG_STANDING = decision("2026-06-02", eyes=("left",))


def act(events, day=TODAY, correcting=None, **typed):
    made = chart(*events)
    record = next((each for each in made.assessments if each.number == correcting), None)
    return decide(with_record(check(typed, day), made, correcting=record), "ada")


def outcome(events, day=TODAY, **typed):
    action = act(events, day, **typed)
    return action.level, str(action.next_exam)


@pytest.mark.parametrize(
    ("events", "typed", "level", "day"),
    [
        ([MODERATE], {"hba1c": 6}, "refer", "2026-09-01"),
        ([MODERATE], {"known_retinopathy": "no"}, "refer", "2026-09-01"),
        ([MODERATE], CLEAR_IN_MAY, "refer", "2026-09-01"),
        ([MODERATE], {"last_exam_date": "2026-06-01", "last_exam_grade": "none"}, "refer", "2026-09-01"),
        ([MODERATE], {"sudden_symptoms": "yes"}, "urgent", NOW),
        ([MODERATE], {"gradual_symptoms": "yes"}, "refer", "2026-07-13"),
        ([MODERATE], {"last_exam_grade": "moderate", "pregnant": "no"}, "refer", "2026-09-01"),
        ([exam("2026-06-01", "mild", oedema=(True, False))], {"known_oedema": "no"}, "refer", "2026-07-01"),
        ([exam("2026-06-01", "mild")], {"known_retinopathy": "yes"}, "routine", "2027-06-01"),
        ([exam("2026-06-01", "moderate", "ungradable")], {}, "refer", "2026-06-29"),
        ([("2026-06-02", {"last_exam_grade": "proliferative"})], {"hba1c": 6}, "urgent", NOW),
        ([exam("2026-06-15", "moderate")], {"last_exam_grade": "severe"}, "refer", NOW),
        ([exam("2026-06-15", "moderate", oedema=(False, False))], {"known_oedema": "yes"}, "refer", NOW),
        ([exam("2026-06-01")], {"hba1c": 6}, "routine", "2028-06-01"),
        ([("2026-06-01", {"hba1c": 6})], CLEAR_IN_MAY, "routine", "2028-05-01"),
        ([replace(ACTIVE, stable_treated=True)], {}, "routine", "2026-12-01"),
    ],
)
def test_a_visit_joins_the_record(events, typed, level, day):
    assert outcome(events, **typed) == (level, day)


@pytest.mark.parametrize(
    ("events", "typed", "level", "day"),
    [
        ([MODERATE], CLEAR_SINCE | {"hba1c": 6}, "refer", "2026-09-01"),
        ([ACTIVE, row("2026-06-12", **CLEAR_SINCE)], {}, "urgent", "2026-06-29"),
        ([ACTIVE, replace(exam("2026-06-10", "proliferative"), stable_treated=True)], {}, "urgent", "2026-06-29"),
        ([BLURRED], CLEAR_SINCE | {"gradual_symptoms": "no"}, "refer", "2026-06-29"),
        ([("2026-06-14", {"sudden_symptoms": "yes"}), exam("2026-06-14", "ungradable")], {}, "urgent", NOW),
        ([*DROP, exam("2026-06-10", "mild")], {}, "refer", "2026-06-24"),
        ([CLEAR, POOR_SIGHT], {"left_corrected_acuity": "6/6"}, "refer", "2026-06-29"),
        (
            [CLEAR, row("2026-05-02", left_acuity="6/6"), row("2026-06-10", left_acuity="6/12")],
            {},
            "refer",
            "2026-06-24",
        ),
        ([exam("2020-01-01", "severe"), CLEAR], {}, "refer", NOW),
        ([ACTIVE, step("2026-06-02", "sent"), step("2026-06-03", "booked")], {}, "urgent", "2026-06-29"),
    ],
)
def test_no_exam_import_or_time_closes_a_referral(events, typed, level, day):
    assert outcome(events, **typed) == (level, day)
    assert act(events, TODAY + timedelta(2000)).level == level


@pytest.mark.parametrize(
    ("events", "level", "day"),
    [
        ([ACTIVE, SEEN], "routine", "2026-12-10"),
        ([ACTIVE, CLOSED], "routine", "2026-12-01"),
        ([BLURRED, SEEN], "routine", "2027-06-10"),
        ([ACTIVE, ("2026-06-10", {"deceased": "yes"})], "routine", "None"),
        ([ACTIVE, ("2026-06-10", {"deceased": "yes"}), ("2026-06-11", {"deceased": "no"})], "urgent", "2026-06-29"),
        ([BLURRED, SEEN, ACTIVE], "urgent", "2026-06-29"),
        ([ACTIVE, SEEN, exam("2026-06-10", "proliferative"), exam("2026-06-05", "severe")], "routine", "2026-12-10"),
        ([ACTIVE, SEEN, ("2026-06-12", {"pregnant": "yes"})], "due", NOW),
        ([exam("2025-06-01", "mild"), ("2026-06-12", {"last_exam_date": "2026-06-01"})], "due", NOW),
        ([BLURRED, CLOSED, ACTIVE], "urgent", "2026-06-29"),
        (
            [ACTIVE, SEEN, row("2026-06-12", last_exam_date="2026-06-01", last_exam_grade="proliferative")],
            "routine",
            "2026-12-10",
        ),
        ([ACTIVE, SEEN, ("2026-06-12", {"last_exam_grade": "proliferative"})], "routine", "2026-12-10"),
        ([ACTIVE, SEEN, exam("2026-06-12", "proliferative")], "urgent", "2026-07-10"),
        ([ACTIVE, SEEN, ("2026-06-10", {"sudden_symptoms": "yes"})], "urgent", NOW),
        ([ACTIVE, SEEN, ("2026-06-12", {"known_oedema": "yes"})], "refer", NOW),
        ([POOR_SIGHT, SEEN, ("2026-06-12", {"left_acuity": "6/18"})], "routine", "2027-06-10"),
        ([POOR_SIGHT, SEEN, ("2026-06-12", {"left_acuity": "6/36"})], "refer", "2026-06-26"),
        (
            [row("2026-06-01", known_oedema="yes", hba1c="7"), SEEN, row("2026-06-12", known_oedema="yes", hba1c="8")],
            "routine",
            "2026-12-10",
        ),
    ],
)
def test_a_specialist_a_reason_or_a_death_closes_it_and_a_new_finding_opens_another(events, level, day):
    assert outcome(events) == (level, day)


def test_a_specialists_care_runs_out_unless_it_is_renewed():
    assert outcome([ACTIVE, SEEN], date(2027, 1, 1)) == ("due", "2027-01-01")


@pytest.mark.parametrize(
    ("events", "today", "level", "day"),
    [
        ([CLEAR, PREGNANT], NOW, "routine", "2026-08-01"),
        ([MODERATE, PREGNANT], "2026-06-10", "refer", NOW),
        ([CLEAR, PREGNANT, row("2026-06-10", pregnant="no")], NOW, "routine", "2026-08-01"),
        ([CLEAR, PREGNANT, ("2026-06-11", {"pregnant": "no"})], NOW, "routine", "2026-09-10"),
        ([CLEAR, ("2026-05-02", {"delivery_date": "2026-06-20"})], NOW, "routine", "2026-08-01"),
        ([CLEAR, ("2026-05-02", {"pregnant": "yes", "delivery_date": "2026-06-01"})], NOW, "routine", "2026-09-01"),
        ([("2026-01-02", {"delivery_date": "2026-02-01"}), CLEAR], NOW, "routine", "2026-11-01"),
        ([("2025-01-02", {"delivery_date": "2025-02-01"}), CLEAR], NOW, "routine", "2027-05-01"),
        ([("2025-08-01", {"pregnant": "yes"}), CLEAR], NOW, "routine", "2026-08-08"),
    ],
)
def test_pregnancy_shortens_every_wait_until_a_year_after_the_birth(events, today, level, day):
    assert outcome(events, date.fromisoformat(today)) == (level, day)


@pytest.mark.parametrize(
    ("events", "day"),
    [
        ([("2026-03-01", {"hba1c": 6})], "2028-05-01"),
        ([("2025-03-01", {"hba1c": 6})], "2027-05-01"),
        ([row("2026-06-01", dates={"hba1c": "2015-01-01"}, hba1c="6")], "2027-05-01"),
        ([row("2025-06-01", hba1c="6", bun="10"), row("2026-06-01", hba1c="6", bun="12")], "2027-05-01"),
        ([("2026-01-01", {"hba1c": 11}), ("2026-06-01", {"hba1c": 6.5})], "2026-11-01"),
        ([("2026-01-01", {"hba1c": 7.5}), ("2026-06-01", {"hba1c": 6.5})], "2028-05-01"),
    ],
)
def test_neither_an_old_hba1c_nor_a_steep_fall_earns_a_longer_wait(events, day):
    assert outcome([*events, CLEAR]) == ("routine", day)


def test_an_abnormal_field_is_repeated_and_then_referred():
    once = ("2026-06-01", {"left_field": "2"})
    assert outcome([CLEAR, once]) == outcome([CLEAR, once], left_field="unreliable") == ("due", "2026-06-29")
    assert outcome([CLEAR, once], left_field="normal") == ("routine", "2027-05-01")
    assert outcome([CLEAR, once], left_field="1")[0] == "refer"


def test_a_clinicians_date_stands_with_its_reason_until_a_new_finding():
    own = [CLEAR, decision("2026-06-01", "2026-09-09")]
    assert outcome(own, hba1c=9, **CLEAR_IN_MAY) == ("routine", "2026-09-09")
    assert act(own).reasons[0] == "A clinician set the date 2026-09-09 (doctor, 2026-06-01): Stated"
    assert outcome(own, date(2026, 10, 1)) == ("due", "2026-10-01")
    assert outcome([*own, exam("2026-06-10", "mild")]) == ("routine", "2027-06-10")
    assert outcome(own, pregnant="yes") == ("routine", "2026-08-01")
    assert outcome([MODERATE, decision("2026-06-02", "2026-12-01")]) == ("refer", "2026-12-01")
    assert outcome([MODERATE, decision("2026-06-02", "2026-12-01")], left_acuity="6/18") == ("refer", "2026-07-13")


def test_long_standing_poor_sight_is_not_referred_again_until_something_is_new():
    marked = [CLEAR, POOR_SIGHT, LONG_STANDING]
    assert outcome(marked) == outcome(marked, left_acuity="6/19") == ("routine", "2027-05-01")
    assert "left eye is long-standing" in act(marked).reasons[-1]
    assert outcome(marked, right_acuity="6/18")[0] == outcome(marked, left_acuity="6/36")[0] == "refer"
    assert outcome([*marked, ("2026-06-05", {"left_acuity": "6/24"})], left_acuity="6/30")[0] == "refer"
    assert outcome([*marked, exam("2026-06-10", "mild")], left_acuity="6/18")[0] == "refer"
    assert outcome([MODERATE, POOR_SIGHT, LONG_STANDING]) == ("refer", "2026-09-01")


def test_a_cell_that_was_not_understood_is_a_question_until_an_exam_answers_it():
    unread = row("2026-06-01", last_exam_date="2026-05-20", last_exam_grade=("", "“see letter” is no grade.", ""))
    assert (outcome([CLEAR, unread]), "not understood" in act([CLEAR, unread]).reasons[0]) == (("due", NOW), True)
    assert outcome([CLEAR, unread, exam("2026-05-20")]) == ("routine", "2027-05-20")


def test_within_one_file_the_newest_exam_counts():
    rows = [row(NOW, last_exam_date="2019-01-01", last_exam_grade="moderate"), row(NOW, **CLEAR_IN_MAY)]
    assert outcome(rows) == outcome(rows[::-1]) == ("routine", "2027-05-01")


@pytest.mark.parametrize(("day", "grade"), [("2026-04-20", "moderate"), ("2019-01-01", "proliferative")])
def test_but_a_recent_or_proliferative_one_is_referred_all_the_same(day, grade):
    assert outcome([row(NOW, last_exam_date=day, last_exam_grade=grade), row(NOW, **CLEAR_IN_MAY)])[0] != "routine"


def test_symptoms_that_come_back_and_new_oedema_are_referred_after_a_specialists_visit():
    seen = [row("2026-06-01", sudden_symptoms="yes", known_oedema="no", **CLEAR_IN_MAY), SEEN]
    assert outcome([*seen, row("2026-06-11", sudden_symptoms="yes")])[0] == "routine"
    assert outcome([*seen, row("2026-06-11", hba1c="7"), row("2026-06-14", sudden_symptoms="yes")])[0] == "urgent"
    assert outcome([*seen, row("2026-06-14", known_oedema="yes", **CLEAR_IN_MAY)])[0] == "refer"


@pytest.mark.parametrize(("grade", "level"), [("proliferative", "urgent"), ("none", "routine")])
def test_a_grade_that_follows_its_exams_date_by_a_week_counts_even_if_it_is_the_last_ones(grade, level):
    first = row("2025-06-01", last_exam_date="2025-05-01", last_exam_grade=grade)
    closed = [step("2025-06-05", "seen")] if level == "urgent" else []
    late = [
        row("2026-06-07", last_exam_date="2026-06-05"),
        row(NOW, last_exam_date="2026-06-05", last_exam_grade=grade),
    ]
    assert outcome([first, *closed, *late])[0] == level


def test_a_lists_repeated_pinhole_result_stands_beside_its_new_acuity():
    rows = [
        row(day, left_acuity=seen, left_corrected_acuity="6/6") for day, seen in (("2026-06-01", "6/18"), (NOW, "6/15"))
    ]
    assert outcome([CLEAR, *rows])[0] == "routine"


@pytest.mark.parametrize("found", [{"last_exam_grade": ("", "Not a grade.", "")}, {"left_matrix_md": "-5"}])
def test_a_question_or_an_abnormal_field_ends_a_clinicians_date(found):
    assert outcome([CLEAR, decision("2026-06-01", "2028-01-01"), row(NOW, **found)])[0] == "due"


def test_a_wrong_clock_hides_no_finding():
    assert act([ACTIVE], date(2025, 6, 15)).level == "urgent"
    ahead = ("2037-01-01", {"hba1c": 6, "sudden_symptoms": "no"})
    state = patient_state(chart(CLEAR, ahead, ("2026-06-14", {"hba1c": 9, "sudden_symptoms": "yes"})), TODAY)
    assert (state.number("hba1c"), decide(state, "ada").level) == (9, "urgent")
    assert "dated after today" in act([exam("2037-01-01")]).reasons[0]


@given(patients)
def test_a_record_never_lowers_the_level_of_a_visits_own_referral(typed):
    alone = decide(check(typed, TODAY), "ada")
    for events in ([], [exam("2026-06-01")], [BLURRED]):
        action = act(events, **typed)
        if not events:
            assert (action.level, action.next_exam) == (alone.level, alone.next_exam)
        elif alone.level in ("urgent", "refer") and typed.keys().isdisjoint({"known_retinopathy"}):
            assert LEVELS.index(action.level) <= LEVELS.index(alone.level)


def test_a_reason_says_where_it_comes_from():
    assert act([MODERATE]).reasons[0].startswith("From the eye exam of 2026-06-01: Moderate")
    old = act([("2026-01-01", {"sudden_symptoms": "yes"})])
    assert old.reasons[0].startswith("From the visit of 2026-01-01")
    assert (old.level, "same day" in old.text) == ("urgent", False)


def test_a_visit_is_scored_on_the_newest_of_each_value_and_says_which_are_the_records():
    made = chart(("2026-01-01", {"hba1c": 9, "diabetes_years": 10, "bun": 30}), row("2026-03-01", hba1c="10"))
    result = assess_checked(with_record(check({"bun": 12}, TODAY), made), load_model("labs"), Settings())
    assert {name: entry.value for name, entry in result.all_inputs.items()} == {
        "diabetes_years": 10.5,
        "hba1c": 10,
        "bun": 12,
    }
    assert result.recorded_on == {"diabetes_years": date(2026, 1, 1), "hba1c": date(2026, 3, 1)}
    assert "hba1c" not in plan(made, Settings(), date(2029, 1, 1)).all_inputs


def test_referable_disease_on_record_is_not_estimated():
    result = assess_checked(with_record(check({"hba1c": 6}, TODAY), chart(MODERATE)), load_model("labs"), Settings())
    assert (result.outcomes, [*result.inputs]) == ({}, ["hba1c"])
    assert "already known from the patient’s record" in result.warnings[0]


def test_a_correction_knows_only_what_came_before_it():
    events = [("2026-01-01", {"left_acuity": "6/6"}), ("2026-03-01", {"gradual_symptoms": "yes"}), MODERATE, POOR_SIGHT]
    day = date(2026, 3, 1)
    assert act(events, day, 2, left_acuity="6/6").level == "due"
    assert "was 6/6 on 2026-01-01" in act(events, day, 2, left_acuity="6/12").reasons[0]
    assert act(events, day + timedelta(1), left_acuity="6/6").level == "refer"


@pytest.mark.parametrize(
    ("fellow", "level", "due"),
    [
        (EyeResult("severe"), "refer", date(2026, 8, 24)),
        (EyeResult("moderate"), "refer", date(2026, 9, 1)),
        (EyeResult("none", True), "refer", date(2026, 7, 1)),
        (EyeResult("ungradable"), "refer", date(2026, 6, 29)),
        (EyeResult("mild"), "routine", date(2026, 12, 1)),
    ],
)
def test_a_treated_eye_excuses_nothing_in_the_other(fellow, level, due):
    for eyes in ((EyeResult("proliferative"), fellow), (fellow, EyeResult("proliferative"))):
        record = chart(Exam(date(2026, 6, 1), *eyes, stable_treated=True))
        action = decide(patient_state(record, date(2026, 6, 2)), "ada")
        assert (action.level, action.next_exam) == (level, due)


def test_nothing_was_due_for_a_pregnancy_before_it_was_known():
    record = chart(Exam(date(2025, 1, 20), EyeResult("mild"), EyeResult("mild")), ("2025-09-01", {"pregnant": "yes"}))
    first, later = (decide(patient_state(record, date(2025, 9, day)), "ada") for day in (1, 20))
    assert (first.level, first.next_exam, "was due" in first.reasons[0]) == ("due", date(2025, 9, 1), False)
    assert later.reasons[0].endswith("The exam was due by 2025-09-01.")


SEEN_WITH_OEDEMA = (Exam(date(2026, 6, 1), EyeResult("moderate", True), EyeResult("none")), step("2026-06-10", "seen"))


def test_after_a_specialists_visit_the_plan_keeps_the_specialist_and_the_disease():
    action = plan(chart(*SEEN_WITH_OEDEMA), Settings(), date(2026, 6, 11)).action
    assert action.text == "Keep the specialist’s appointments, with an eye exam by 2026-12-10."
    assert "The record shows macular oedema and moderate retinopathy." in action.reasons
    overdue = plan(chart(*SEEN_WITH_OEDEMA), Settings(), date(2028, 1, 1)).action
    assert not any("yearly" in reason for reason in overdue.reasons)


@pytest.mark.parametrize(("day", "scored", "months"), [(date(2026, 6, 11), False, 6), (date(2027, 7, 1), True, 12)])
def test_a_clear_screen_ends_a_specialists_care_only_after_a_year(day, scored, months):
    clear = Exam(day, EyeResult("none", False), EyeResult("none", False))
    record = chart(*SEEN_WITH_OEDEMA, clear, (str(day), {"hba1c": 8}))
    result = plan(record, Settings(threshold=0.9), day)
    assert (bool(result.outcomes), result.under_a_specialist) == (scored, not scored)
    assert result.action.next_exam == interval_end(day, months)


def test_a_referral_in_pregnancy_names_its_finding():
    record = chart(SEEN_WITH_OEDEMA[0], ("2026-06-01", {"pregnant": "yes"}))
    action = decide(patient_state(record, date(2026, 6, 1)), "ada")
    assert (action.next_exam, action.reasons[0].partition(",")[0]) == (
        date(2026, 6, 15),
        "Macular oedema: in pregnancy",
    )


def test_an_end_of_pregnancy_that_was_assumed_is_said_to_be():
    def reasons(**typed):
        return decide(
            patient_state(chart(("2025-09-01", {"pregnant": "yes", **typed})), date(2026, 7, 1)), "ada"
        ).reasons

    assert reasons()[-1].endswith("is taken to have ended by 2026-06-08.")
    assert not any("taken to" in reason for reason in reasons(delivery_date="2026-05-01"))


def test_an_exam_of_the_day_is_not_said_to_be_already_known():
    assert "an exam has found" in plan(chart(MODERATE), Settings(), MODERATE.date).warnings[0]


@pytest.mark.parametrize(
    ("typed", "day", "said"), [("2025", None, "2025"), ("2025-09-01", date(2025, 9, 1), "1 Sep 2025")]
)
def test_the_exams_bar_gives_the_date_where_ago_would_mislead(typed, day, said):
    given = check({"hba1c": 8, "last_exam_date": typed, "last_exam_grade": "none"}, day)
    assert assess_checked(given, load_model("labs"), Settings()).last_exam == f"clear, {said}"
