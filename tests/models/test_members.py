"""Packs of each kind of member, fitted on simulated patients."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from xgboost import XGBClassifier

from retinatriage.models.interaction import Interaction
from retinatriage.models.mixtures import Filled
from retinatriage.models.pack import Outcome
from retinatriage.models.scorers import Scorer
from retinatriage.models.shapley import SampledGame
from retinatriage.models.tables import logit, probability
from retinatriage.models.trees import DEEPEST, LEAF, Trees
from retinatriage.training.export import export
from retinatriage.training.learners.elm import ExtremeLearningMachine
from retinatriage.training.learners.vote import EntropyVote
from tests.models.simulated import MANY, NAMES, pack_of, patients

KINDS = ("tables", "trees", "dense", "average", "stack")


@cache
def fitted(kind, inputs):
    splines = make_pipeline(SplineTransformer(3, degree=2), LogisticRegression())
    elm = make_pipeline(StandardScaler(), ExtremeLearningMachine(30, random_state=0))
    boosted = XGBClassifier(n_estimators=30, max_depth=4, learning_rate=0.1, n_jobs=1)
    parts = [("forest", RandomForestClassifier(8, min_samples_leaf=5, random_state=0)), ("elm", elm), ("s", splines)]
    ensembles = EntropyVote(parts, cv=2, random_state=0), StackingClassifier(parts, cv=2)
    return dict(zip(KINDS, (splines, boosted, elm, *ensembles), strict=True))[kind].fit(*patients(900, inputs))


@cache
def packed(kind, inputs):
    return pack_of({"any_dr": Outcome("Any", export(fitted(kind, inputs)))}, patients(64, inputs, seed=1)[0])


def by_shap(predict, pack, row):
    """Exact values, from the library's own predictions, for the known inputs."""
    known = ~np.isnan(row)

    def risks(held):
        rows = np.tile(pack.reference, (len(held), 1, 1))
        rows[..., known] = np.where(held[:, None] == 1, row[known], rows[..., known])
        return predict(rows.reshape(-1, len(row))).reshape(len(held), -1).mean(axis=1)

    explainer = shap.explainers.Exact(risks, np.zeros((1, known.sum())))
    values = explainer(np.ones((1, known.sum())), silent=True).values[0]
    return dict(zip(np.array(pack.inputs)[known], values, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_few_known_inputs_get_shaps_exact_values(kind):
    pack, row = packed(kind, 9), patients(1, 9, seed=2)[0][0]
    row[[1, 4, 6, 8]] = np.nan
    estimate = pack.explain(row)["any_dr"]
    assert estimate.error == 0
    exact = by_shap(lambda rows: fitted(kind, 9).predict_proba(rows)[:, 1], pack, row)
    assert estimate.contributions == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_sampled_values_lie_within_their_stated_error_of_shaps_exact_ones(kind):
    pack, misses = packed(kind, 9), []
    for row in patients(8, 9, seed=2)[0]:
        row[5] = np.nan
        estimate = pack.explain(row)["any_dr"]
        exact = by_shap(lambda rows: fitted(kind, 9).predict_proba(rows)[:, 1], pack, row)
        assert 0 < estimate.error < 0.02
        misses += [abs(estimate.contributions[name] - value) / estimate.error for name, value in exact.items()]
    assert np.mean(np.array(misses) < 1) >= 0.95
    assert 0.3 < max(misses) < 2


def test_an_outcome_within_another_is_explained_as_their_product():
    members = [export(fitted(kind, 9)) for kind in ("tables", "trees")]
    outcomes = {"any_dr": Outcome("Any", members[0]), "referable_dr": Outcome("Referable", members[1], within="any_dr")}
    pack, row = pack_of(outcomes, packed("trees", 9).reference), patients(1, 9, seed=3)[0][0]
    estimate = pack.explain(row)["referable_dr"]
    exact = by_shap(lambda rows: np.prod([probability(m.log_odds(rows)) for m in members], axis=0), pack, row)
    assert estimate.contributions == pytest.approx(exact, abs=1.5 * estimate.error)


@given(st.sampled_from(KINDS), st.sets(st.integers(0, 15)), st.integers(0, 99))
def test_bars_add_up_to_the_risk_that_a_list_gets_and_blanks_have_none(kind, blanks, seed):
    pack, rows = packed(kind, 16), patients(3, 16, seed)[0]
    rows[1, list(blanks)] = rows[2, 0] = np.nan
    estimate = pack.explain(rows[1])["any_dr"]
    assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk, abs=1e-12)
    assert estimate.risk == pytest.approx(pack.risks(rows)["any_dr"][1], abs=1e-12)
    assert estimate.baseline == pytest.approx(pack.risks(pack.reference)["any_dr"].mean(), abs=1e-12)
    assert estimate.low <= estimate.risk <= estimate.high
    assert estimate.swings.keys() == {NAMES[i] for i in blanks} == set(pack.inputs) - estimate.contributions.keys()
    assert pack.explain(rows[1])["any_dr"] == estimate


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_list_with_blanks_gets_the_librarys_mean_over_the_reference(kind):
    pack, rows = packed(kind, 9), patients(1500, 9, seed=4)[0]
    rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    filled = np.where(np.isnan(rows[:, None]), pack.reference, rows[:, None]).reshape(-1, 9)
    expected = fitted(kind, 9).predict_proba(filled)[:, 1].reshape(len(rows), -1).mean(axis=1)
    assert pack.risks(rows)["any_dr"] == pytest.approx(expected, abs=1e-6)
    assert pack.risks(rows[:0])["any_dr"].shape == (0,)


@given(st.integers(0, 10**6))
def test_any_trees_give_what_walking_down_them_gives(seed):
    random = np.random.default_rng(seed)
    count, inputs = int(random.integers(1, 80)), []
    depths, chance = [0] * count, random.uniform(0.2, 0.8)
    for depth in depths:
        splits = len(inputs) < 2000 and depth < DEEPEST and random.random() < chance
        inputs.append(random.integers(3) if splits else LEAF)
        depths += [depth + 1] * 2 if splits else []
    trees = Trees(np.array(inputs), random.integers(9, size=len(inputs)).astype(float))
    firsts = count + 2 * (np.cumsum(trees.inputs != LEAF) - 1)
    trees.check(4)

    def walked(rows):
        nodes = np.tile(np.arange(count), (len(rows), 1))
        while (splits := trees.inputs[nodes] != LEAF).any():
            right = np.take_along_axis(rows, trees.inputs[nodes], axis=1) > trees.values[nodes]
            nodes = np.where(splits, firsts[nodes] + right, nodes)
        return trees.values[nodes].sum(axis=1)

    rows = random.integers(-1, 10, (6, 4)).astype(float)
    gaps = np.where(np.eye(6, 4, -seed % 3), np.nan, rows[::-1])
    for mixed in rows, Filled(gaps, rows), SampledGame(gaps[0], rows, 1).walks:
        assert np.array_equal(trees.log_odds(mixed), walked(np.asarray(mixed)))


@given(st.sampled_from(["interacting", "dense"]), st.sets(st.integers(0, 8), max_size=5), st.integers(0, 99))
def test_the_quick_paths_give_what_each_row_alone_gives(kind, blanks, seed):
    pack, row = packed("dense" if kind == "dense" else "tables", 9), patients(1, 9, seed)[0][0]
    row[list(blanks)], outcome = np.nan, pack.outcomes["any_dr"]
    if kind == "interacting":
        gate, full_at, none_at, other = [(0, 7, 10, 4), (4, 12, 8, 0), (8, 1, 2, 0)][seed % 3]
        curve = Interaction(gate, full_at, none_at, other, np.array([7.0, 9, 12]), np.array([-2, 0.5, 1]))
        outcome = replace(outcome, member=replace(outcome.member, interaction=curve))
    member, scorer, walks = outcome.member, outcome.scorer(pack.reference), SampledGame(row, pack.reference, 2).walks
    assert scorer.walked(walks).ravel() == pytest.approx(probability(member.log_odds(np.asarray(walks))), abs=1e-12)
    known = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(row))).tolist()
    means = Scorer(member, None, pack.reference).coalitions(row, known).mean(axis=1)
    np.testing.assert_allclose(scorer.coalitions(row, known).mean(axis=1), means, atol=1e-12)
    assert scorer.filled(row[None]).mean() == pytest.approx(means[-1], abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_calibration_lines_give_the_range_and_follow_a_recalibration(kind):
    pack, row = packed(kind, 9), patients(1, 9, seed=5)[0][0]
    outcome = replace(pack.outcomes["any_dr"], lines=np.column_stack([np.full(41, 1.02), np.linspace(-1, 1, 41)]))
    log_odds = outcome.member.log_odds(row[None])[0]
    expected = np.array([1.02 * log_odds - 0.95, log_odds, 1.02 * log_odds + 0.95])
    for slope, shift in (1, 0), (0.6, -1.5):
        estimate = replace(pack, outcomes={"any_dr": outcome.rescaled(slope, shift)}).explain(row)["any_dr"]
        found = logit(np.array([estimate.low, estimate.risk, estimate.high]))
        assert found == pytest.approx(slope * expected + shift, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_extreme_log_odds_do_not_overflow(kind):
    pack, row = packed(kind, 9), patients(1, 9, seed=5)[0][0]
    estimate = replace(pack, outcomes={"any_dr": pack.outcomes["any_dr"].rescaled(1e4, 0)}).explain(row)["any_dr"]
    assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk)


@pytest.mark.parametrize("kind", ["tables", "average"])
def test_many_inputs_are_explained_in_little_memory(kind):
    pack, row = packed(kind, MANY), patients(1, MANY, seed=2)[0][0]
    tracemalloc.start()
    estimate = pack.explain(row)["any_dr"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(estimate.contributions) == MANY
    assert peak < 40e6
