"""What the bundled `labs` model promises, for any fictional patient."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retinatriage import assess
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.card_text import card_sections
from retinatriage.models.library import BUNDLED
from retinatriage.models.packfile import read_pack
from retinatriage.models.tables import probability

PACK = read_pack(BUNDLED / "labs.rtpack")
MANUAL = Path(__file__).parents[2] / "docs/labs-model.md"
PROTECTIVE = ("age", "hemoglobin")
POSSIBLE = {name: getattr(CATALOGUE[name], "possible", None) for name in PACK.inputs}

patients = st.tuples(
    *(st.just(np.nan) | (st.floats(*span) if span else st.sampled_from([0.0, 1.0])) for span in POSSIBLE.values())
).map(np.array)


def test_it_takes_no_ethnicity_or_bmi_and_reproduces_its_golden_cases():
    assert {"ethnicity", "bmi"}.isdisjoint(PACK.inputs)
    assert PACK.reproduces_golden_cases()


@given(patients, st.sampled_from(PACK.inputs))
def test_each_input_moves_both_risks_one_way_and_never_goes_flat(row, name):
    values = np.linspace(*POSSIBLE[name], 40) if POSSIBLE[name] else np.array([0, 1])
    if name == "age":  # Under 40, youth raises the risk after long diabetes and lowers it in the first years.
        values = values[values >= 40]
    rows = np.tile(row, (len(values), 1))
    rows[:, PACK.inputs.index(name)] = values
    for risks in PACK.risks(rows).values():
        assert (np.diff(risks) * (-1 if name in PROTECTIVE else 1) > 0).all()


def test_no_input_steps_backwards_at_the_edge_of_a_bin():
    for outcome in PACK.outcomes.values():
        for column, (name, table) in enumerate(zip(PACK.inputs, outcome.member.tables, strict=True)):
            below, above = (
                outcome.member.terms(np.outer(table.cuts + step, np.ones(len(PACK.inputs))))[:, column]
                for step in (-1e-6, 1e-6)
            )
            assert ((above - below) * (-1 if name in PROTECTIVE else 1) > 0).all()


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


@given(st.floats(18, 45), patients)
def test_a_blank_is_the_mean_over_the_reference_for_the_young_too(age, row):
    row[PACK.inputs.index("age")] = age
    completed = np.where(np.isnan(row), PACK.reference, row)
    expected = probability(PACK.outcomes["any_dr"].member.log_odds(completed)).mean()
    assert PACK.explain(row)["any_dr"].risk == pytest.approx(expected, abs=1e-9)


def test_mean_risk_stays_within_two_points_whatever_is_blank():
    intended = [
        f for f in (*PACK.card.performance, *PACK.card.with_blanks) if f.group == PACK.card.performance[0].group
    ]
    assert len(intended) > 2 * len(PACK.inputs)
    assert max(abs(f.predicted - f.observed) for f in intended) < 0.02


def test_a_young_adult_with_type_1_is_scored_with_both_cautions():
    result = assess(age=25, diabetes_type="type 1", diabetes_years=15, insulin="yes", hba1c=8)
    assert result.outcomes["any_dr"].risk > 0.8
    assert assess(age=25, diabetes_years=1, insulin="yes", hba1c=8).outcomes["any_dr"].risk < 0.15
    assert any("outside the training population (40 to" in warning for warning in result.warnings)
    assert any("ten years of type 1" in warning for warning in result.warnings)


def test_the_figures_in_the_manual_are_those_of_the_card():
    text = MANUAL.read_text(encoding="utf-8")
    written = {tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in text.splitlines()}
    sections = card_sections(PACK)
    stated = {row for section in sections for row in section.rows}
    assert {row for row in written if len(row) == 7 and row[-1].endswith("%")} <= stated
    assert {
        row for section in sections if section.heading != "With inputs left blank" for row in section.rows
    } <= written
    assert all(limit in " ".join(text.split()) for limit in PACK.card.limits)
    assert f"{PACK.card.threshold.risk:.1%}" in text
