"""What the bundled `labs` model promises, for any fictional patient."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from retinatriage import assess
from retinatriage.care.answers import answer
from retinatriage.care.panel import with_vision
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.models import onset
from retinatriage.models.card_text import card_sections
from retinatriage.models.library import BUNDLED
from retinatriage.models.packfile import read_pack
from retinatriage.models.shapley import SampledGame
from retinatriage.models.tables import probability
from retinatriage.settings import Settings
from retinatriage.training.datasets.published_prevalence import typical_patients
from retinatriage.training.labs.fitting import stacked

PACK = read_pack(BUNDLED / "labs.rtpack")
MANUAL = Path(__file__).parents[2] / "docs/analysts/models.md"
PROTECTIVE = ("hemoglobin",)
POSSIBLE = {name: getattr(CATALOGUE[name], "possible", None) for name in PACK.inputs}
AGE, YEARS, INSULIN, TYPE = map(PACK.inputs.index, onset.INPUTS)
ADDITIVE = [name for name in PACK.inputs if name not in onset.INPUTS]


def values_of(name):
    spec = CATALOGUE[name]
    return st.floats(*POSSIBLE[name]) if POSSIBLE[name] else st.integers(0, len(spec.options) - 1).map(float)


patients = st.tuples(*(st.just(np.nan) | values_of(name) for name in PACK.inputs)).map(np.array)


def risks_along(row, changes):
    """Both outcomes' risks, as the inputs at these places take each of their values."""
    rows = np.tile(row, (len(next(iter(changes.values()))), 1))
    for place, values in changes.items():
        rows[:, place] = values
    return np.array(list(PACK.risks(rows).values()))


def risks_of(**typed):
    outcomes = assess(**typed).outcomes
    return np.array([outcomes[name].risk for name in PACK.outcomes])


def test_it_takes_no_ethnicity_or_bmi_and_reproduces_its_golden_cases():
    assert {"ethnicity", "bmi"}.isdisjoint(PACK.inputs)
    assert PACK.reproduces_golden_cases()


@given(patients, st.sampled_from(ADDITIVE))
def test_each_measurement_moves_both_risks_one_way_and_never_goes_flat(row, name):
    values = np.linspace(*POSSIBLE[name], 40) if POSSIBLE[name] else np.array([0, 1])
    risks = risks_along(row, {PACK.inputs.index(name): values})
    assert (np.diff(risks) * (-1 if name in PROTECTIVE else 1) > 0).all()


def test_no_input_steps_backwards_at_the_edge_of_a_bin():
    for outcome in PACK.outcomes.values():
        for column, (name, table) in enumerate(zip(PACK.inputs, outcome.member.tables, strict=True)):
            below, above = (
                outcome.member.terms(np.outer(table.cuts + step, np.ones(len(PACK.inputs))))[:, column]
                for step in (-1e-6, 1e-6)
            )
            assert ((above - below) * (-1 if name in PROTECTIVE else 1) > 0).all()


@given(patients, st.floats(0, 85))
def test_risk_never_falls_and_never_jumps_as_a_patient_ages_whatever_is_blank(row, age_at_onset):
    years = np.arange(0, 100 - age_at_onset, 0.1)
    risks = risks_along(row, {AGE: age_at_onset + years + 0 * row[AGE], YEARS: years + 0 * row[YEARS]})
    steps = np.diff(risks)
    assert steps.min() > (-1e-12 if np.isnan(row[YEARS]) else 0)
    assert steps.max() < 0.02


@pytest.mark.parametrize("typed", [{"diabetes_type": 2}, {"insulin": "yes"}, {}, {"right_acuity": "6/12"}])
@pytest.mark.parametrize("born", ["1950-09-20", "1985-02-28"])
def test_with_dates_risk_never_falls_on_a_birthday(born, typed):
    days = (date(2022, 1, 1) + timedelta(days=day) for day in range(0, 400, 20))
    dates = {"birth_date": born, "diagnosis_date": "2010-06-05"}
    answers = [answer(check(dates | typed, day), with_vision(PACK, Settings(), typed)).outcomes for day in days]
    risks = np.array([[estimate.risk for estimate in outcomes.values()] for outcomes in answers])
    assert np.diff(risks, axis=0).min() > -1e-12
    assert (risks[-1] > risks[0]).all()


def test_a_list_counts_onset_from_the_dates_as_the_form_does(cli, tmp_path):
    (tmp_path / "in.csv").write_text("patient_id,birth_date,diagnosis_date\nF-1,1960-01-20,2010-12-05\n")
    cli("score", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    form = risks_of(birth_date="1960-01-20", diagnosis_date="2010-12-05")
    assert [float(row[name]) for name in PACK.outcomes] == pytest.approx(form, abs=1e-6)


@given(patients, st.floats(18, 100))
def test_longer_diabetes_raises_the_risk_at_any_one_age(row, age):
    assert (np.diff(risks_along(row, {YEARS: np.linspace(0, age, 200), AGE: [age] * 200})) > 0).all()


@given(patients)
def test_no_age_at_onset_makes_a_jump(row):
    assert abs(np.diff(risks_along(row, {AGE: np.arange(18, 100, 0.1)}))).max() < 0.005


@given(patients)
def test_insulin_raises_the_risk_in_type_2_and_says_nothing_more_in_type_1(row):
    assert (np.diff(risks_along(row, {INSULIN: [0, 1], TYPE: [onset.TYPE_2] * 2})) > 0).all()
    assert np.diff(risks_along(row, {INSULIN: [0, 1], TYPE: [onset.TYPE_1] * 2})) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("age", "insulin", "like"),
    [(30, "yes", "type 1"), (30, None, "type 1"), (30, "no", "type 2"), (80, "yes", "type 2"), (80, None, "type 2")],
)
def test_a_blank_type_is_inferred_from_onset_and_insulin(age, insulin, like):
    typed = {"age": age, "diabetes_years": 22, "insulin": insulin, "hba1c": 8}
    assert risks_of(**typed) == pytest.approx(risks_of(**typed, diabetes_type=like), abs=0.035)


def test_the_type_other_gives_the_bars_of_a_blank_type_and_none_of_its_own():
    typed = {"age": 35, "diabetes_years": 12, "insulin": "yes", "hba1c": 8}
    blank, other = (assess(**typed, diabetes_type=kind).outcomes["any_dr"] for kind in (None, "other"))
    assert other.contributions == pytest.approx({**blank.contributions, "diabetes_type": 0}, abs=1e-12)


def test_type_1_since_childhood_climbs_through_life():
    risks = np.array([risks_of(age=age, diabetes_years=age - 8, diabetes_type=1, hba1c=8) for age in (18, 30, 40, 70)])
    assert (np.diff(risks, axis=0) > 0).all()
    assert 0.8 < risks[1, 0] < 0.9
    assert 0.25 < risks[1, 1] < 0.45


def test_type_1_with_no_duration_climbs_with_age_and_lies_above_type_2():
    young, older = (risks_of(age=age, diabetes_type=1, hba1c=8)[0] for age in (20, 50))
    assert 0.2 < young < 0.45 < older < 0.8
    assert older > risks_of(age=50, diabetes_type=2, hba1c=8, insulin="yes")[0]


def test_a_first_year_of_type_2_reads_alike_at_30_and_at_45():
    young, older = (risks_of(age=age, diabetes_years=1, diabetes_type=2, hba1c=9.5) for age in (30, 45))
    assert young == pytest.approx(older, rel=0.15)
    assert 0.15 < young[0] < 0.3


def test_typical_young_patients_read_near_the_published_prevalence():
    typical = typical_patients().dropna(subset="any_dr")
    gaps = abs(PACK.risks(typical[list(PACK.inputs)].to_numpy())["any_dr"] - typical.any_dr)
    assert gaps[typical.diabetes_type == onset.TYPE_1].max() < 0.06
    assert gaps.max() < 0.15


def test_it_meets_its_targets_on_unseen_patients():
    figures = {(each.group, each.outcome): each for each in (*PACK.card.performance, *PACK.card.elsewhere)}
    least = {
        ("Whole cohort", "any_dr"): 0.79,
        ("Whole cohort", "referable_dr"): 0.835,
        ("WESDR, all ages", "any_dr"): 0.84,
        ("Los Angeles, 2018", "any_dr"): 0.71,
    }
    assert all(figures[key].auc.value >= auc for key, auc in least.items())
    assert all(0.9 < each.slope.value < 1.1 for each in PACK.card.performance)


@given(patients)
def test_bars_add_up_to_a_risk_within_its_range_and_referable_never_exceeds_any(row):
    estimates = PACK.explain(row)
    known = {name for name, value in zip(PACK.inputs, row, strict=True) if not np.isnan(value)}
    for name, estimate in estimates.items():
        assert estimate.risk == pytest.approx(PACK.risks(row[None])[name][0], abs=1e-9)
        assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk, abs=1e-9)
        assert estimate.contributions.keys() == known
        assert 0 <= estimate.low <= estimate.risk <= estimate.high <= 1
    assert estimates["referable_dr"].risk <= estimates["any_dr"].risk


@pytest.mark.parametrize("outcome", PACK.outcomes)
def test_contributions_agree_with_the_exact_explainer_of_shap(outcome):
    import shap

    rows = np.array([PACK.row(case.inputs.get) for case in PACK.golden[:2]])
    background = shap.maskers.Independent(PACK.reference, max_samples=len(PACK.reference))
    theirs = shap.explainers.Exact(lambda rows: PACK.risks(rows)[outcome], background)(rows, silent=True)
    for row, values, baseline in zip(rows, theirs.values, theirs.base_values, strict=True):
        ours = PACK.explain(row)[outcome]
        assert [ours.baseline, *map(ours.contributions.get, PACK.inputs)] == pytest.approx(
            [baseline, *values], abs=0.001
        )


@given(st.floats(18, 90), st.floats(0, 18), st.sampled_from([0, 1]), patients)
def test_a_blank_beside_the_history_is_the_mean_over_the_reference(age, years, insulin, row):
    row[[AGE, YEARS, INSULIN]] = age, years, insulin
    completed = np.where(np.isnan(row), PACK.reference, row)
    expected = probability(PACK.outcomes["any_dr"].member.log_odds(completed)).mean()
    assert PACK.explain(row)["any_dr"].risk == pytest.approx(expected, abs=1e-9)


@given(patients)
def test_every_waterfall_starts_at_the_references_mean_risk_and_sampling_ends_at_the_same_risk(row):
    assert PACK.explain(row)["any_dr"].baseline == pytest.approx(PACK.risks(PACK.reference)["any_dr"].mean(), abs=1e-9)
    walks = SampledGame(row, PACK.reference, 1).walks
    ends = PACK.outcomes["any_dr"].scorer(PACK.reference).walked(walks)[0, -1, : len(PACK.reference)]
    assert ends.mean() == pytest.approx(PACK.risks(row[None])["any_dr"][0], abs=1e-9)


@given(patients)
def test_refits_that_equal_the_member_give_its_risk(row):
    outcome = PACK.outcomes["any_dr"]
    scorer = replace(outcome, refits=stacked([outcome.member] * 2)).scorer(PACK.reference)
    assert scorer.refitted(row).mean(axis=1) == pytest.approx([scorer.filled(row[None]).mean()] * 2, abs=1e-5)


@given(patients)
def test_a_recalibration_moves_the_whole_of_the_log_odds(row):
    rows = np.where(np.isnan(row), PACK.reference, row)
    member = PACK.outcomes["any_dr"].member
    assert member.rescaled(0.7, 0.3).log_odds(rows) == pytest.approx(0.7 * member.log_odds(rows) + 0.3)


def test_mean_risk_stays_within_two_points_whatever_is_blank():
    intended = [
        f for f in (*PACK.card.performance, *PACK.card.with_blanks) if f.group == PACK.card.performance[0].group
    ]
    assert len(intended) > 2 * len(PACK.inputs)
    assert max(abs(f.predicted - f.observed) for f in intended) < 0.02


def test_a_young_adult_with_type_1_is_within_the_models_range():
    result = assess(age=25, diabetes_type="type 1", diabetes_years=15, insulin="yes", hba1c=8)
    assert 0.6 < result.outcomes["any_dr"].risk < 0.8  # Published: 52% at 12.5 years and 89% at 24.
    assert assess(age=25, diabetes_years=1, insulin="yes", hba1c=8).outcomes["any_dr"].risk < 0.15
    assert not result.warnings


def test_the_figures_in_the_manual_are_those_of_the_card():
    text = MANUAL.read_text(encoding="utf-8")
    written = {tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in text.splitlines()}
    sections = card_sections(PACK)
    stated = {row for section in sections for row in section.rows}
    assert {row for row in written if len(row) == 7 and row[-1].endswith("%")} <= stated
    (headline,) = [section for section in sections if section.heading == "Figures on unseen patients"]
    assert set(headline.rows) <= written
    assert all(limit in " ".join(text.split()) for limit in PACK.card.limits)
    assert f"{PACK.card.threshold.risk:.1%}" in text
