"""The last exam and the forecast, as a user of `assess` meets them. All patients are fictional."""

import json
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from retinatriage import InputError, RefusedError, assess
from retinatriage.care.assessment import assess_checked
from retinatriage.care.paper.note import note
from retinatriage.care.plan import patient_state
from retinatriage.care.rules import interval_end
from retinatriage.care.what_if import what_if
from retinatriage.exchange.messages.export import fhir_bundle
from retinatriage.inputs.checking import check
from retinatriage.models.course.outcomes import EXAM, FORECASTS
from retinatriage.models.library import load_model
from retinatriage.plots.steps import steps_of
from retinatriage.programme.ranking import rank
from retinatriage.programme.rosters import roster_of
from retinatriage.settings import Settings
from tests.care.charts import chart, row, step

TODAY = date.today()
MAN = {"age": 60, "sex": "male", "diabetes_years": 15, "insulin": "yes", "hba1c": 9, "systolic_bp": 150}
SIGHT = {"right_acuity": "20/30", "left_acuity": "20/30"}
REFERABLE = ["referable_dr", "referable_dr_1y", "referable_dr_2y", "referable_dr_5y"]
BEST_FIRST = [
    {"last_exam_grade": "none", "previous_exam_clear": "yes"},
    {"last_exam_grade": "none"},
    {"last_exam_grade": "none", "known_retinopathy": "yes"},
    {"right_grade": "mild", "left_grade": "none"},
    {"last_exam_grade": "mild"},
    {"right_grade": "mild", "left_grade": "mild"},
    {"last_exam_grade": "moderate"},
]
patients = st.fixed_dictionaries(
    {"hba1c": st.floats(5, 15).map("{:.1f}".format)},
    optional={
        "age": st.integers(45, 90),
        "diabetes_years": st.integers(0, 40),
        "diabetes_type": st.sampled_from(["type 1", "type 2"]),
        "insulin": st.booleans(),
        "systolic_bp": st.integers(100, 200),
    },
)


def seen(days_ago, grade="none"):
    return {"last_exam_date": TODAY - timedelta(days_ago), "last_exam_grade": grade}


def risks(result):
    return {name: estimate.risk for name, estimate in result.outcomes.items()}


@pytest.mark.parametrize("model", ["labs", "ehr", "elm", "vote"])
def test_two_clear_exams_are_a_bar_that_takes_nearly_all_the_risk_away(model):
    never, result = assess(model=model, **MAN), assess(model=model, **MAN, **seen(18), previous_exam_clear="yes")
    assert list(result.outcomes) == ["any_dr", "referable_dr", *FORECASTS]
    assert risks(result)["any_dr"] < 0.05 < 0.5 < risks(never)["any_dr"]
    assert risks(result)["referable_dr"] < 0.005 < risks(result)["referable_dr_1y"] < 0.02
    *_, last = steps_of(result.outcomes["any_dr"], result.bar_inputs, most=5)
    assert last == "Last exam: clear twice, 18 days ago"
    assert EXAM not in never.outcomes["any_dr"].contributions


@pytest.mark.parametrize(
    "exam",
    [
        {"last_exam_grade": "none", "previous_exam_clear": "yes"},
        {"last_exam_date": TODAY, "known_retinopathy": "no"},
        seen(30, "ungradable"),
        {"last_exam_date": TODAY, "right_grade": "none"},
        {"last_exam_date": TODAY, "right_grade": "none", "left_grade": "ungradable"},
    ],
)
def test_an_exam_with_no_date_no_grade_or_an_eye_unseen_is_no_evidence_of_a_clear_retina(exam):
    assert risks(assess(**MAN, **exam)) == risks(assess(**MAN))


@pytest.mark.parametrize("exam", [seen(100, "mild"), {"last_exam_grade": "mild"}, seen(9) | {"known_retinopathy": 1}])
def test_mild_retinopathy_gets_the_referable_outcomes_only(exam):
    assert list(assess(**MAN, **exam).outcomes) == REFERABLE


@pytest.mark.parametrize(
    "finding",
    [
        {"known_oedema": "yes"},
        {"stable_treated": "yes"},
        {"left_grade": "severe"},
        {"right_grade": "mild", "left_grade": "ungradable"},
    ],
)
def test_mild_retinopathy_beside_anything_worse_goes_by_its_grade(finding):
    assert not assess(**MAN, **seen(100, "mild"), **finding).outcomes


@settings(max_examples=40)
@given(patients, st.integers(0, 800), st.sampled_from(["ada", "nhs"]), st.sampled_from([None, 0.01, 0.05]))
def test_a_worse_finding_never_gives_a_later_date(patient, days_ago, guideline, threshold):
    clinic, dated = Settings(guideline=guideline, threshold=threshold), {"last_exam_date": TODAY - timedelta(days_ago)}
    results = [assess_checked(check(patient | dated | each), load_model("labs"), clinic) for each in BEST_FIRST]
    assert all(worse.action.next_exam <= better.action.next_exam for better, worse in pairwise(results))
    assert results[-2].action.next_exam >= interval_end(dated["last_exam_date"], 6)


def test_the_exam_comes_on_the_day_when_the_referable_risk_reaches_the_threshold():
    patient = MAN | {"hba1c": 10} | seen(0)
    action = assess(**patient).action
    assert interval_end(TODAY, 6) < action.next_exam < interval_end(TODAY, 12)
    assert "threshold" in action.reasons[0]
    before, then = (
        assess_checked(check(patient, action.next_exam - timedelta(days)), load_model("labs"), Settings())
        for days in (1, 0)
    )
    assert risks(before)["referable_dr"] < 0.025 <= risks(then)["referable_dr"]
    assert (before.action.next_exam, then.action.level) == (action.next_exam, "due")


def test_a_better_grade_gives_no_score_while_a_referral_for_a_worse_one_is_open():
    worse = row("2026-01-10", hba1c="9", last_exam_date="2026-01-05", last_exam_grade="severe")
    better = row("2027-03-10", hba1c="8", last_exam_date="2027-03-05", last_exam_grade="mild")
    day = date(2027, 4, 1)
    states = [patient_state(chart(worse, *steps, better), day) for steps in ((), [step("2026-02-01", "seen")])]
    waiting, discharged = (assess_checked(state, load_model("labs"), Settings()) for state in states)
    assert (list(waiting.outcomes), list(discharged.outcomes)) == ([], REFERABLE)
    listed = rank(roster_of(states, day), load_model("labs"), Settings()).risks["referable_dr"]
    assert listed.tolist() == pytest.approx([float("nan"), risks(discharged)["referable_dr"]], nan_ok=True)


def test_each_eye_follows_its_own_grade():
    never, clear = risks(assess(**MAN, **SIGHT)), risks(assess(**MAN, **SIGHT, **seen(60)))
    assert clear["left_dr"] == clear["right_dr"] < min(clear["any_dr"], never["left_dr"] / 3)
    one = assess(**MAN, **SIGHT, last_exam_date=TODAY - timedelta(60), right_grade="mild", left_grade="none")
    assert risks(one).keys().isdisjoint(["any_dr", "right_dr"])
    assert risks(one)["left_dr"] == pytest.approx(clear["left_dr"])
    for estimate in one.outcomes.values():
        assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk)


def test_a_model_with_other_outcomes_answers_as_if_there_were_no_course():
    labs = load_model("labs")
    own = replace(
        labs,
        outcomes={"retinopathy": labs.outcomes["any_dr"]},
        card=replace(labs.card, threshold=replace(labs.card.threshold, outcome="retinopathy")),
    )
    never, clear, mild = (assess_checked(check(MAN | e), own, Settings()) for e in ({}, seen(0), seen(0, "mild")))
    assert (clear.outcomes, clear.course, mild.outcomes) == (never.outcomes, "", {})
    assert clear.action.next_exam == interval_end(TODAY, 6)


def test_a_what_if_applies_the_trials_ratio_from_today_on():
    result = assess(**MAN, **seen(400, "mild"))
    lowered, now = what_if(result, hba1c=8.1), result.outcomes
    assert (lowered.rate_ratio.value, lowered.rate_ratio.high) == pytest.approx((0.87, 1))
    spared = (1 - now["referable_dr_5y"].risk) / (1 - now["referable_dr"].risk)
    five = lowered.outcomes["referable_dr_5y"]
    assert five.value == pytest.approx(1 - (1 - now["referable_dr"].risk) * spared**0.87)
    assert five.high == pytest.approx(now["referable_dr_5y"].risk)
    assert list(lowered.outcomes) == REFERABLE[1:]


def test_a_what_if_says_how_sure_the_trials_are_and_goes_no_further_than_they_did():
    result = assess(**MAN | {"diabetes_type": "type 1", "hba1c": 12})
    pressure, sugar = what_if(result, systolic_bp=110), what_if(result, hba1c="31 mmol/mol")
    assert pressure.outcomes["referable_dr_5y"].high > result.outcomes["referable_dr_5y"].risk
    assert "disagree" in pressure.notes[0]
    assert sugar.rate_ratio.value == pytest.approx(0.46)
    assert "only as far as 85.8 mmol/mol" in sugar.notes[0]
    assert "only as far as 10 %" in what_if(result, hba1c=5).notes[0]
    assert sugar.outcomes["referable_dr_1y"].low > result.outcomes["referable_dr"].risk


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"hba1c": 10}, "above today"),
        ({"hba1c": 1}, "not possible"),
        ({"age": 30}, "only"),
        ({"systolic_bp": 99}, "blank"),
    ],
)
def test_a_what_if_that_means_nothing_is_refused(targets, cause):
    with pytest.raises(InputError, match=cause):
        what_if(assess(hba1c=9), **targets)
    with pytest.raises(RefusedError, match="no forecast"):
        what_if(assess(hba1c=9, known_oedema="yes"), **targets)


def test_the_command_gives_a_what_if_beside_an_unchanged_result(cli, tmp_path):
    words = ["assess", "diabetes_years=12", "hba1c=9"]
    plain, lowered = (json.loads(cli(*words, "--json", *more).stdout) for more in ((), ("--what-if", "hba1c=7")))
    assert lowered.pop("what_if")["outcomes"]["referable_dr_5y"]["value"] < plain["outcomes"]["referable_dr_5y"]["risk"]
    assert lowered == plain
    assert "With HbA1c 7 %" in cli(*words, "--what-if", "hba1c=7", "--plot", tmp_path / "plot.svg").stdout
    assert "What if" in (tmp_path / "plot.svg").read_text("utf-8")


def test_the_note_holds_the_furthest_forecast_and_fhir_each_with_its_period():
    result = assess(**MAN, **seen(400))
    assert f"({100 * risks(result)['referable_dr_5y']:.0f} within 5 years)" in note(result)
    predictions = json.loads(fhir_bundle(result))["entry"][0]["resource"]["prediction"]
    periods = {each["outcome"]["coding"][0]["code"]: each.get("whenPeriod") for each in predictions}
    assert periods["referable_dr"] is None
    assert periods["any_dr_2y"] == {"start": str(TODAY), "end": str(interval_end(TODAY, 24))}


@pytest.mark.parametrize("eye", ["right_grade", "left_grade"])
def test_a_mild_eye_says_nothing_against_referable_disease_in_a_blank_one(eye):
    clear, mild = (assess(**MAN, last_exam_date=TODAY - timedelta(18), **{eye: grade}) for grade in ("none", "mild"))
    assert all(mild.outcomes[name].risk > clear.outcomes[name].risk for name in REFERABLE)
    assert mild.last_exam == "mild, other eye not graded"
