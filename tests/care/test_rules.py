import subprocess
import sys
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinatriage.care.assessment import assess_checked
from retinatriage.care.rulebook import Limits, rulebook
from retinatriage.care.rules import LEVELS, RiskThreshold, decide
from retinatriage.inputs.catalogue import CATALOGUE, GRADES
from retinatriage.inputs.checking import check
from retinatriage.models.library import load_model
from retinatriage.settings import Settings

TODAY = date(2026, 6, 15)
NOW = TODAY.isoformat()
RECENT = {"last_exam_date": "2026-06-01"}
CLEAR = RECENT | {"last_exam_grade": "none"}
NEW_TYPE_1 = {"diabetes_type": "type 1", "diagnosis_date": "2024-02-29"}

VALUES = {
    "age": [9, 30, 70],
    "diabetes_type": ["type 1", "type 2", "other"],
    "diabetes_years": [0, 4.9, 5, 8],
    "hba1c": [6, 6.9, 7, 12],
    "last_exam_date": [TODAY - timedelta(days) for days in (0, 20, 100, 200, 400, 800)],
    "last_exam_grade": GRADES,
    "left_acuity": ["6/6", "6/18", "NLP"],
    "left_corrected_acuity": ["6/6", "6/18"],
} | dict.fromkeys(
    ["previous_exam_clear", "pregnant", "sudden_symptoms", "known_retinopathy", "known_oedema"], ("no", "no", "yes")
)
patients = st.fixed_dictionaries({}, optional={name: st.sampled_from([*each, "?"]) for name, each in VALUES.items()})
guidelines = st.sampled_from(["ada", "nhs"])


def act(typed, guideline="ada", above_threshold=False):
    return decide(check(typed, TODAY), guideline, date.min if above_threshold else None)


def at_least_as_pressing(one, other):
    return LEVELS.index(one.level) <= LEVELS.index(other.level) and one.next_exam <= other.next_exam


@pytest.mark.parametrize("guideline", ["ada", "nhs"])
@pytest.mark.parametrize(
    ("typed", "level", "day"),
    [
        ({}, "due", NOW),
        (CLEAR | {"gradual_symptoms": "yes"}, "refer", "2026-07-13"),
        ({"diabetes_type": "type 2", "diabetes_years": 0}, "due", NOW),
        ({"diabetes_type": "type 1", "diabetes_years": 5}, "due", NOW),
        ({"diabetes_type": "type 1"}, "due", NOW),
        ({"diabetes_years": 1}, "due", NOW),
        ({"last_exam_grade": "none"}, "due", NOW),
        (NEW_TYPE_1 | {"pregnant": "yes"}, "due", NOW),
        (NEW_TYPE_1 | {"last_exam_grade": "none"}, "due", NOW),
        (NEW_TYPE_1 | CLEAR, "routine", "2027-06-01"),
        (RECENT, "due", NOW),
        (RECENT | {"known_retinopathy": "no"}, "routine", "2027-06-01"),
        (CLEAR, "routine", "2027-06-01"),
        (CLEAR | {"last_exam_date": "2025-06-16"}, "routine", "2026-06-16"),
        (CLEAR | {"last_exam_date": "2025-06-15"}, "due", NOW),
        (CLEAR | {"pregnant": "yes"}, "routine", "2026-09-01"),
        (CLEAR | {"pregnant": "yes", "last_exam_date": "2026-03-31"}, "routine", "2026-06-30"),
        (CLEAR | {"pregnant": "yes", "last_exam_date": "2026-03-01"}, "due", NOW),
        (CLEAR | {"known_retinopathy": "yes", "hba1c": 6, "previous_exam_clear": "yes"}, "routine", "2027-06-01"),
        (RECENT | {"last_exam_grade": "mild", "hba1c": 6, "previous_exam_clear": "yes"}, "routine", "2027-06-01"),
        (RECENT | {"last_exam_grade": "moderate"}, "refer", "2026-09-01"),
        (RECENT | {"last_exam_grade": "severe"}, "refer", "2026-08-24"),
        (RECENT | {"last_exam_grade": "proliferative"}, "urgent", "2026-06-29"),
        (RECENT | {"last_exam_grade": "ungradable"}, "refer", "2026-08-24"),
        (RECENT | {"known_retinopathy": "yes"}, "refer", "2026-06-29"),
        (CLEAR | {"known_oedema": "yes"}, "refer", "2026-07-01"),
        ({"last_exam_grade": "moderate"}, "refer", NOW),
        ({"last_exam_grade": "severe", "last_exam_date": "2020-01-01"}, "refer", NOW),
    ],
)
def test_both_guidelines_give_the_level_and_day(typed, level, day, guideline):
    action = act(typed, guideline)
    assert (action.level, str(action.next_exam)) == (level, day)


@pytest.mark.parametrize(
    ("typed", "ada", "nhs"),
    [
        (CLEAR | {"hba1c": 6.9}, "2028-06-01", "2027-06-01"),
        (CLEAR | {"hba1c": "53 mmol/mol", "previous_exam_clear": "no"}, "2027-06-01", "2027-06-01"),
        (CLEAR | {"hba1c": 7, "previous_exam_clear": "yes"}, "2027-06-01", "2028-06-01"),
        (CLEAR | {"hba1c": "six", "previous_exam_clear": "maybe"}, "2027-06-01", "2027-06-01"),
        (RECENT | {"hba1c": 6, "previous_exam_clear": "yes", "known_retinopathy": "no"}, "2027-06-01", "2027-06-01"),
        (NEW_TYPE_1, "2029-02-28", NOW),
    ],
)
def test_each_guideline_allows_its_longer_wait_only_on_its_own_evidence(typed, ada, nhs):
    assert [str(act(typed, guideline).next_exam) for guideline in ("ada", "nhs")] == [ada, nhs]


@given(patients, guidelines, st.booleans(), st.sampled_from(["no", "yes"]))
def test_sudden_symptoms_read_same_day_for_anyone(typed, guideline, above_threshold, deceased):
    action = act(typed | {"sudden_symptoms": "yes", "deceased": deceased}, guideline, above_threshold)
    assert (action.level, action.next_exam) == ("urgent", TODAY)
    assert "same day" in action.text


@given(patients, guidelines, st.integers(-2000, 2000))
def test_no_score_puts_an_exam_off(typed, guideline, days):
    assert at_least_as_pressing(decide(check(typed, TODAY), guideline, TODAY + timedelta(days)), act(typed, guideline))


@pytest.mark.parametrize(
    ("passes", "day"), [("2026-07-01", "2026-12-01"), ("2027-02-03", "2027-02-03"), ("2027-09-01", "2027-06-01")]
)
def test_an_exam_comes_forward_to_the_day_that_the_risk_passes_but_not_to_under_six_months(passes, day):
    assert str(decide(check(CLEAR, TODAY), "ada", date.fromisoformat(passes)).next_exam) == day


@pytest.mark.parametrize(
    ("typed", "level", "day"),
    [
        (CLEAR, "routine", "2026-12-01"),
        (CLEAR | {"last_exam_date": "2025-11-01"}, "due", NOW),
        (NEW_TYPE_1, "due", NOW),
    ],
)
def test_a_high_score_brings_an_exam_forward_and_says_so(typed, level, day):
    action = act(typed, above_threshold=True)
    assert (action.level, str(action.next_exam)) == (level, day)
    assert action.next_exam < act(typed).next_exam
    assert "threshold" in action.reasons[0]


@given(patients, guidelines)
def test_an_invalid_value_counts_as_its_worst(typed, guideline):
    for name in VALUES.keys() - {"age"}:
        invalid = act(typed | {name: "?"}, guideline)
        for value in VALUES[name]:
            # A value that contradicts another makes that one invalid, which is not this one's doing.
            if check(typed | {name: value}, TODAY).problems.keys() <= check(typed | {name: "?"}, TODAY).problems.keys():
                assert at_least_as_pressing(invalid, act(typed | {name: value}, guideline)), (name, value)


WORSE = {
    "last_exam_grade": ["none", "mild", "moderate", "severe", "proliferative"],
    "right_grade": ["none", "mild", "moderate", "severe", "proliferative"],
    "right_acuity": ["6/6", "6/12", "6/18", "3/60", "HM", "NLP"],
    "right_field": ["normal", "1", "4", "5", "19"],
    "right_matrix_md": [0, -4, -6, -7, -30],
    "known_oedema": ["no", "yes"],
    "pregnant": ["no", "yes"],
    "sudden_symptoms": ["no", "yes"],
}


@settings(max_examples=40)
@given(patients, st.sampled_from([None, "none", "ungradable"]), st.sampled_from([6, 11.5]), guidelines)
def test_a_worse_finding_never_gives_a_lower_level_or_a_later_day(typed, other_eye, hba1c, guideline):
    typed = {name: value for name, value in typed.items() if value != "?" and name != "known_retinopathy"}
    typed |= {"age": 58, "hba1c": hba1c, "insulin": "yes", "left_grade": other_eye}
    for name, values in WORSE.items():
        actions = [
            assess_checked(
                check(typed | {name: value}, TODAY), load_model("labs"), Settings(guideline=guideline)
            ).action
            for value in values
        ]
        assert all(at_least_as_pressing(worse, better) for better, worse in pairwise(actions)), name


@given(patients, guidelines, st.sampled_from(["hba1c", "previous_exam_clear", "diabetes_type", "diabetes_years"]))
def test_a_blank_never_earns_a_longer_wait(typed, guideline, name):
    assert at_least_as_pressing(act(typed | {name: None}, guideline), act(typed, guideline))


@given(patients, guidelines, st.booleans())
def test_every_living_patient_gets_an_exam_with_a_reason_and_a_source(typed, guideline, above_threshold):
    action = act(typed, guideline, above_threshold)
    assert action.next_exam >= TODAY
    assert action.reasons
    assert str(rulebook().revised) in action.sources[-1]
    assert action.sources[:-1]
    assert len(action.text) <= 70


def test_an_overdue_exam_says_when_it_was_due():
    assert act(CLEAR | {"last_exam_date": "2024-03-01"}).reasons[0].endswith(" The exam was due by 2025-03-01.")


@pytest.mark.parametrize(
    ("examined", "passes", "ending"),
    [
        (NOW, "2026-07-01", "reaches the clinic’s threshold of 2.5 in 100 within 6 months of the last exam."),
        (NOW, "2027-02-03", "reaches the clinic’s threshold of 2.5 in 100 on 2027-02-03."),
        (
            "2025-11-01",
            "2026-05-20",
            "has reached the clinic’s threshold of 2.5 in 100. The exam was due by 2026-05-20.",
        ),
    ],
)
def test_the_threshold_s_reason_names_the_risk_the_figure_and_the_day(examined, passes, ending):
    given, threshold = check(CLEAR | {"last_exam_date": examined}, TODAY), RiskThreshold("Referable retinopathy", 0.025)
    action = decide(given, "ada", date.fromisoformat(passes), threshold)
    assert action.reasons[0] == f"The risk of referable retinopathy {ending}"


def test_the_first_reason_accounts_for_a_day_that_a_lesser_rule_has_set():
    alone, never_examined = act(CLEAR | {"gradual_symptoms": "yes"}), act({"gradual_symptoms": "yes"})
    assert never_examined.next_exam < alone.next_exam
    assert never_examined.reasons[0] == f"{alone.reasons[0]} An eye exam is also due now."
    both = act(
        {"last_exam_date": "2026-05-17", "last_exam_grade": "moderate", "known_oedema": "yes", "right_acuity": "HM"}
    )
    assert (both.level, str(both.next_exam)) == ("urgent", "2026-06-17")
    assert "below 3/60" in both.reasons[0]
    assert "Macular oedema" in both.reasons[0]


def test_the_reason_for_an_emergency_names_the_symptoms():
    action = act({"floaters": "yes", "flashes": "yes", "symptom_eye": "right", "symptom_onset": "2026-05-30"})
    assert (
        action.reasons[0]
        == "New floaters and flashes, right eye, since 2026-05-30: a red flag that needs same-day care."
    )


def test_finding_an_old_result_is_not_offered_in_place_of_an_overdue_exam():
    assert act(RECENT).text.startswith("Find the result")
    assert act({"last_exam_date": "2020-01-01"}).text == "Book an eye exam now."


def test_an_invalid_value_is_named_and_not_passed_off_as_a_finding():
    reasons = act(RECENT | {"last_exam_grade": "R3"}).reasons
    assert "“Grade at last exam” is not valid" in reasons[0]
    assert not any("Proliferative" in reason for reason in reasons)


def test_only_a_valid_record_of_death_stops_the_recall():
    assert act({"deceased": "yes", "last_exam_grade": "severe"}, above_threshold=True).next_exam is None
    assert act({"deceased": "perhaps"}).next_exam == TODAY
    assert act({"deceased": "yes", "sudden_symptoms": "floaters"}).level == "urgent"


def test_the_rules_name_only_inputs_choices_sources_and_rules_that_exist():
    book = rulebook()
    for rule in book.rules.values():
        assert rule.sources
        assert set(rule.sources) <= book.sources.keys()
        assert set(rule.replaces) <= book.rules.keys()
        assert not (rule.above_threshold and rule.replaces)
        for name, condition in [*rule.when.items(), *rule.proven.items()]:
            if isinstance(condition, Limits):
                assert CATALOGUE[name].possible
            else:
                assert condition <= {"blank", "given", *getattr(CATALOGUE[name], "options", ())}


def test_the_rules_import_no_numpy():
    code = "import sys, retinatriage.care.rules; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
