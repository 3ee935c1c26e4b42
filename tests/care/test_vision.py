import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pypdf import PdfReader

from retinatriage import InputError, assess
from retinatriage.care import wording
from retinatriage.care.answers import shown
from retinatriage.care.assessment import inputs_in_use
from retinatriage.care.paper.note import note
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.course.outcomes import FORECASTS
from retinatriage.models.library import add_model, load_model
from retinatriage.paths import ADDED_MODELS
from retinatriage.settings import Settings, change_settings

BY_EYE = ["right_dr", "right_dmo", "left_dr", "left_dmo"]
LABS = {
    "age": 58, "sex": "male", "diabetes_years": 12, "insulin": "yes", "systolic_bp": 150, "hba1c": 9,
    "hemoglobin": 12, "urine_acr": 80, "bun": 20,
}  # fmt: skip
SIGHT = {
    "right_acuity": "20/80", "right_corrected_acuity": "20/60", "right_field": 6, "left_acuity": "20/30",
    "left_field": "normal",
}  # fmt: skip
ACUITIES = ["20/10", "20/20", "20/25", "20/40", "20/80", "20/200", "CF", "HM", "LP", "NLP"]
STEPS = {
    f"{eye}_{measure}": range(20) if measure == "field" else ACUITIES
    for eye in ("right", "left")
    for measure in ("acuity", "corrected_acuity", "field")
}

patients = st.fixed_dictionaries(
    {"diabetes_years": st.integers(0, 17), "right_acuity": st.sampled_from(ACUITIES)},
    optional={name: st.just(value) for name, value in LABS.items() if name not in ("diabetes_years", "age")}
    | {"age": st.integers(18, 90)}
    | {name: st.sampled_from(values) for name, values in STEPS.items() if name != "right_acuity"},
)


def risks(**typed):
    return {name: estimate.risk for name, estimate in assess(**typed).outcomes.items()}


def mirrored(by_name):
    other = {"right": "left", "left": "right"}
    return {"_".join(other.get(word, word) for word in name.split("_")): value for name, value in by_name.items()}


def install(model_id, change):
    pack = load_model("labs")
    pack = replace(change(pack), id=model_id, version="local")
    add_model(replace(pack, golden=pack.golden_cases([{"hba1c": 8}])))
    change_settings(model=model_id)


def test_one_acuity_gives_each_eye_its_risks_with_no_model_named(cli):
    result = json.loads(cli("assess", "right_acuity=20/80", "hba1c=8", "--json").stdout)
    assert list(result["outcomes"]) == ["any_dr", "referable_dr", *BY_EYE, *FORECASTS]
    assert [model["id"] for model in (result["model"], *result["other_models"])] == ["vision", "labs"]
    assert "The left eye has no test" in result["notes"][0]
    assert "Cataract, AMD and glaucoma" in result["notes"][-1]


def test_the_bundled_vision_model_was_built_on_the_bundled_labs_model():
    assert load_model("labs").version in load_model("vision").card.method
    assert risks(model="vision", **LABS, **SIGHT) == risks(**LABS, **SIGHT)


@pytest.mark.parametrize("useless", [{}, {"right_field": "unreliable"}])
def test_without_a_usable_test_of_sight_the_clinics_model_answers_alone(useless):
    result = assess(**LABS, **useless)
    labs = load_model("labs")
    assert result.present == labs.explain(np.array([58, 1, 12, 1, 150, 9, 12, 80, 20, np.nan]))
    assert (result.model.id, result.other_models, result.notes) == ("labs", (), ())


@settings(max_examples=25)
@given(patients)
def test_swapping_the_eyes_swaps_the_results_exactly(typed):
    swapped = mirrored(assess(**mirrored(typed)).outcomes)
    for name, estimate in assess(**typed).outcomes.items():
        twin = swapped[name]
        assert (estimate.risk, estimate.low, estimate.high) == (twin.risk, twin.low, twin.high)
        assert estimate.contributions == mirrored(twin.contributions)


@settings(max_examples=25)
@given(patients)
def test_the_answer_is_coherent_and_each_waterfall_adds_up(typed):
    outcomes = assess(**typed).outcomes
    risk = {name: estimate.risk for name, estimate in outcomes.items()}
    for eye in ("right", "left"):
        assert risk.get(f"{eye}_dmo", 0) <= min(risk[f"{eye}_dr"], risk["referable_dr"])
        assert risk[f"{eye}_dr"] <= risk["any_dr"] <= risk["right_dr"] + risk["left_dr"]
    for estimate in outcomes.values():
        assert estimate.contributions.keys() == typed.keys()
        assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk, abs=1e-9)


@settings(max_examples=25)
@given(patients, st.sampled_from(list(STEPS)), st.data())
def test_worse_sight_never_lowers_a_risk(typed, name, data):
    places = sorted(data.draw(st.lists(st.integers(0, len(STEPS[name]) - 1), min_size=2, max_size=2, unique=True)))
    better, worse = (risks(**typed | {name: STEPS[name][place]}) for place in places)
    assert all(worse[outcome] >= better[outcome] - 1e-12 for outcome in better)


@pytest.mark.parametrize("measure", ["acuity", "corrected_acuity"])
def test_clearly_worse_acuity_raises_that_eyes_oedema_risk_most(measure):
    good, poor = (risks(**LABS, **{f"left_{measure}": acuity}) for acuity in ("20/20", "20/100"))
    assert poor["left_dmo"] > 1.2 * good["left_dmo"]
    assert poor["left_dmo"] / good["left_dmo"] > poor["right_dmo"] / good["right_dmo"]


def test_the_referable_risk_uses_labs_and_sight_together():
    bars = assess(**LABS, **SIGHT).outcomes["referable_dr"].contributions
    assert min(bars["hba1c"], bars["right_acuity"], bars["right_field"]) > 0.005


def test_tests_that_showed_no_skill_give_no_number_and_say_what_would():
    result = assess(right_acuity="20/200", left_acuity="20/20", right_field=9)
    assert result.outcomes == {}
    assert "These tests cannot answer" in result.warnings[0]
    assert "Adding diabetes duration, or HbA1c would give an estimate." in result.warnings[0]
    assert result.action.level == "refer"


def test_each_eye_is_told_what_it_lacks_itself():
    *_, right, left = assess(
        right_acuity="20/80", right_field=5, left_acuity="20/30", left_corrected_acuity="20/20"
    ).warnings
    assert "(right eye). Adding age, or right corrected acuity would" in right
    assert "(left eye). Adding age, or left field would" in left


def test_questions_that_the_same_entries_would_answer_share_a_sentence():
    said = assess(age=60, sex="male", right_acuity="20/80", left_acuity="20/20").notes[0]
    assert "any retinopathy, referable retinopathy or retinopathy (each eye). Adding diabetes duration, or" in said


def test_two_untested_eyes_share_one_note():
    assert assess(model="vision", **LABS).notes[0].startswith("Neither eye has a test")


def test_the_persons_risks_are_shown_exactly_when_labs_could_score():
    pack = load_model("vision")
    known = dict(zip(pack.inputs, np.random.default_rng(0).random((len(pack.inputs), 4000)) < 0.5, strict=True))
    found = shown(pack, known)
    assert all((found[name] == known["diabetes_years"] | known["hba1c"]).all() for name in found if "dmo" not in name)


def test_oedema_is_gated_on_the_people_whom_the_app_scores():
    card = load_model("vision").card
    in_use = next(each for each in card.performance if each.outcome == "eye_dmo")
    assert "Not already known" in in_use.group
    assert in_use.auc in [skill.auc for skill in card.skills]
    result = assess(diabetes_years=12, right_acuity="20/80", left_acuity="20/20")
    assert list(result.present) == ["any_dr", "referable_dr", "right_dr", "left_dr"]
    assert "cannot answer the question of macular oedema (each eye). Adding HbA1c would" in result.notes[0]
    assert "right_dmo" not in risks(age=58, sex="male", diabetes_years=12, insulin="no", **SIGHT)


@pytest.mark.parametrize("acuity", ["right_acuity", "right_corrected_acuity"])
def test_either_acuity_with_the_history_gives_oedema_only_beside_hba1c(acuity):
    typed = {"age": 60, "sex": "female", "diabetes_years": 12, "insulin": "yes", acuity: "6/18"}
    assert risks(**typed).keys() & BY_EYE == {"right_dr", "left_dr"}
    assert risks(**typed, hba1c=8).keys() >= {*BY_EYE}


def test_oedema_is_calibrated_for_the_people_whom_the_app_scores():
    figures = [p for p in load_model("vision").card.performance if p.outcome == "eye_dmo" and "Not already" in p.group]
    assert len(figures) == 2
    for each in figures:
        assert 0.8 < each.slope.value < 1.2
        assert each.predicted == pytest.approx(each.observed, abs=0.002)


@pytest.mark.parametrize("who", [{"age": 22, "diabetes_years": 0, "hba1c": 4.5}, LABS, LABS | {"hba1c": 16}])
def test_calibration_keeps_oedema_and_its_range_within_the_risks_that_it_is_part_of(who):
    found = assess(**who, **SIGHT).outcomes
    for number in ("low", "risk", "high"):
        oedema, *wholes = (getattr(found[name], number) for name in ("right_dmo", "right_dr", "referable_dr"))
        assert 0 < oedema <= min(wholes)


@pytest.mark.parametrize(
    ("typed", "doubted"),
    [
        ({"left_acuity": "6/6", "left_corrected_acuity": "6/12"}, "left corrected acuity (6/12)"),
        ({"left_acuity": "6/60", "left_corrected_acuity": "LP"}, "left corrected acuity (LP)"),
        ({"right_skill_light": 1, "right_skill_dark": 60}, "right SKILL light side (1 letter)"),
        ({"left_acuity": "6/6", "left_corrected_acuity": "6/9"}, None),
        ({"left_acuity": "6/60", "left_corrected_acuity": "6/6", "right_corrected_acuity": "CF"}, None),
    ],
)
def test_a_pair_that_looks_swapped_is_asked_about_and_still_scored(typed, doubted):
    result = assess(hba1c=8, **typed)
    asked = [warning for warning in result.warnings if "swapped?" in warning]
    assert result.outcomes
    assert [doubted in warning for warning in asked] == [True] * bool(doubted)


def test_python_compares_acuity_with_an_earlier_visit():
    for earlier in {"date": "2024-01-05", "left_acuity": "6/6"}, assess(left_acuity="6/6"):
        action = assess(hba1c=7, left_acuity="6/12", earlier=earlier).action
        assert (action.level, "was 6/6" in action.reasons[0]) == ("refer", True)
        assert assess(hba1c=7, left_acuity="6/9", right_acuity="6/12", earlier=earlier).action.level == "due"
    for earlier, cause in ({"left_acuity": "6/6"}, "date"), ({"date": "2024-01-05", "left_acuity": 0.5}, "left_acuity"):
        with pytest.raises(InputError, match=f"earlier {cause}"):
            assess(left_acuity="6/12", earlier=earlier)


def test_the_report_gives_each_eyes_retinopathy_where_oedema_is_withheld(cli, tmp_path):
    cli("assess", "diabetes_years=9", "right_acuity=20/80", "--report", path := tmp_path / "report.pdf")
    text = PdfReader(path).pages[0].extract_text()
    assert [text.count(f"{each} eye") for each in ("oedema, right", "oedema, left", "Retinopathy, left")] == [0, 0, 1]


def test_an_eye_with_one_outcome_has_it_explained_in_the_report(cli, tmp_path):
    cli("assess", "age=60", "right_acuity=20/80", "--report", path := tmp_path / "report.pdf")
    text = " ".join(PdfReader(path).pages[0].extract_text().split())
    assert text.count("Signs of diabetes, right eye") == 2


def test_oedema_in_known_retinopathy_is_left_to_an_oct_scan():
    result = assess(known_retinopathy="yes", age=60, sex="male", **SIGHT)
    assert result.outcomes == {}
    assert "cannot answer the question of oedema" in result.warnings[1]
    assert "OCT" in result.warnings[1]


def test_task_a_prompts_an_hba1c_test_only_while_diabetes_is_not_known():
    result = assess(age=60, sex="male", right_acuity="20/80")
    assert list(result.outcomes) == ["right_task_a"]
    assert wording.TEST_HBA1C in result.notes
    for known in ({"diabetes_type": 2}, {"insulin": "yes"}, {"hba1c": 5.2}, {"known_retinopathy": "yes"}):
        assert "right_task_a" not in risks(age=60, sex="male", right_acuity="20/80", **known)


@pytest.mark.parametrize("who", [{"age": 12}, {"deceased": "yes"}])
def test_children_and_the_dead_get_no_number_from_any_model(who):
    assert risks(**SIGHT, **who) == {}


def test_a_clinics_recalibration_carries_over_to_each_eye():
    before = risks(**LABS, **SIGHT)
    install("ours", lambda p: replace(p, outcomes=p.outcomes | {"any_dr": p.outcomes["any_dr"].rescaled(1, -1)}))
    after = assess(**LABS, **SIGHT)
    assert [model.id for model in after.other_models] == ["ours"]
    ratios = [estimate.risk / before[name] for name, estimate in after.present.items()]
    assert max(ratios) < 0.9
    assert np.ptp(ratios) < 0.1


def test_a_clinics_model_of_another_form_keeps_its_answer_and_says_so():
    bare = lambda p: replace(p, outcomes={name: replace(o, refits=None) for name, o in p.outcomes.items()})  # noqa: E731
    install("ours", bare)
    result = assess(**LABS, **SIGHT)
    assert result.outcomes == assess(**LABS).outcomes
    assert result.notes == ("Model ours does not use the vision tests that were entered.",)


def test_a_damaged_added_pack_holds_up_neither_an_assessment_nor_the_list_of_models(cli, home):
    (home / ADDED_MODELS).mkdir(parents=True)
    (home / ADDED_MODELS / "broken.rtpack").write_bytes(b"no pack")
    assert "left_dmo" in risks(**LABS, **SIGHT)
    listed = cli("models")
    assert (listed.exit_code, "vision-a" in listed.stdout, "--remove broken" in listed.stderr) == (0, True, True)
    assert cli("models", "--remove", "broken").stderr == ""


def test_the_inputs_in_use_are_the_labs_the_last_exam_and_both_eyes_acuities_and_fields():
    assert set(inputs_in_use(Settings())) == {*LABS, "diabetes_type", *STEPS, "last_exam_date", "last_exam_grade"}
    assert PER_EYE.keys() > STEPS.keys()


@pytest.mark.parametrize("model", [(), ("--model", "vision")])
def test_a_list_row_gets_the_forms_risk(cli, tmp_path, model):
    typed = [LABS | SIGHT, LABS, {"hba1c": 7, "left_field": 12}, {"age": 60, "right_acuity": "20/80"}]
    with (path := tmp_path / "list.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["patient_id", *LABS, *SIGHT])
        writer.writeheader()
        writer.writerows({"patient_id": f"F-{n}"} | each for n, each in enumerate(typed))
    cli("score", path, "--out", out := tmp_path / "out.csv", *model)
    rows = {row["patient_id"]: row for row in csv.DictReader(out.read_text("utf-8-sig").splitlines())}
    for n, each in enumerate(typed[:3]):
        row, form = rows[f"F-{n}"], assess(model=model[1] if model else None, **each)
        assert float(row["referable_dr"]) == pytest.approx(form.outcomes["referable_dr"].risk, abs=1e-6)
        assert row["model"] == wording.models(form)
    assert (rows["F-3"]["status"], rows["F-3"]["any_dr"]) == ("too little data", "")


def test_the_report_plot_note_and_history_hold_each_eye(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")
    values = [f"{name}={value}" for name, value in (LABS | SIGHT).items()]
    report, plot = tmp_path / "report.pdf", tmp_path / "plot.pdf"
    said = cli("assess", *values, "--report", report, "--plot", plot, "--patient", "F-1", "--save").stdout
    result = assess(**LABS, **SIGHT)
    error = wording.sampling_error(*result.outcomes.values())
    (page,), (drawn,) = (PdfReader(path).pages for path in (report, plot))
    papers = [" ".join(each.extract_text().split()) for each in (page, drawn)]
    for text in (*papers, said):
        assert all(estimate.label in text for estimate in result.present.values())
        assert wording.CONFOUNDERS in text
        assert text.count("no clinical validation") <= 1
        assert "20/80 (0.60 logMAR, 55 letters)" in text or text is papers[1]
        assert load_model("labs").version in text
    assert all(text in papers[1] for text in (error, wording.DECISION_PLOT))
    assert error
    assert "L 20/" in note(result)
    (saved,) = json.loads(cli("history", "F-1", "--json").stdout)
    assert saved["outcomes"]["left_dmo"]["risk"] == result.outcomes["left_dmo"].risk
    assert saved["other_models"][0]["id"] == "labs"


def test_a_column_called_retinopathy_validates_the_persons_risk(cli, tmp_path):
    lines = (f"{years},20/40,{'yes' if years % 3 and years > 9 else 'no'}\n" for years in range(60))
    (path := tmp_path / "list.csv").write_text("diabetes_years,right_acuity,Retinopathy\n" + "".join(lines))
    result = cli("validate", path, "--outcome", "Retinopathy", "--model", "vision", "--json")
    assert json.loads(result.stdout)["outcome"] == "any_dr"
