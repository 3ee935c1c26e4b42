"""Nothing that a recipe learns comes from the rows that judge it."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from scipy.special import expit

from retinatriage.cli.train import RECIPES
from retinatriage.inputs.own import OwnInput
from retinatriage.plots.training import force
from retinatriage.training.cohort import Cohort
from retinatriage.training.recipes import ehr_inputs, ehr_learners, recipe_named
from retinatriage.training.recipes.folds import prepare_folds
from retinatriage.training.recipes.subsets import Subsets, odds_ratios
from retinatriage.training.recipes.vote import MeanOrMode
from retinatriage.training.report.sections import value_in_words
from retinatriage.training.run_config import RunConfig, workers
from retinatriage.training.splits import cross_splits
from retinatriage.validation.metrics import auc

QUICK = RunConfig(quick=True)


@pytest.fixture
def wider(cohort):
    """With a category among the inputs, and with blanks as a signal."""
    ward = OwnInput("ward", "Ward", options=("north", "south", "east"))
    rows = np.c_[cohort.rows, np.where(np.arange(240) % 4 == 3, np.nan, np.arange(240) % 4)]
    return replace(cohort, inputs=(*cohort.inputs, "ward"), rows=rows, own_inputs=(ward,), informative_blanks=True)


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("patients", ["cohort", "wider"])
def test_shuffled_labels_give_chance(name, patients, request):
    cohort = request.getfixturevalue(patients)
    y = np.random.default_rng(0).permutation(cohort.outcomes["dr"])
    shuffled = replace(cohort, outcomes={"dr": y})
    with workers():
        cv = recipe_named(name).cross_validate(shuffled, {"dr": "DR"}, QUICK, cross_splits(shuffled, 2, 0))
    risks = cv.out_of_fold()["dr"]
    assert auc(y[cv.test_rows], risks) == pytest.approx(0.5, abs=0.1)
    assert risks.std() < 0.12


def test_a_learners_range_holds_the_true_risk_of_most_patients(cohort):
    pack = recipe_named("elm").fit(cohort, {"dr": "DR"}, replace(QUICK, ranges=True))
    rows = np.random.default_rng(1).uniform([40, 0, 5.5], [85, 30, 12], (100, 3))
    truths = expit(0.15 * (rows[:, 1] - 17) + 0.5 * (rows[:, 2] - 9))
    estimates = [pack.explain(row)["dr"] for row in rows]
    assert np.mean([e.low < truth < e.high for e, truth in zip(estimates, truths, strict=True)]) >= 0.9


def test_imputing_and_sampling_learn_from_the_training_rows_alone():
    rows = np.array([[1.0, 0]] * 8 + [[3, 1]] * 16 + [[np.nan, np.nan], [900, 0]])
    cohort = Cohort(("hba1c", "insulin"), rows, {"dr": np.r_[[1] * 8, [0] * 18]}, np.ones(26, bool))
    steps = Pipeline([("impute", MeanOrMode([False, True])), ("sample", SMOTE(random_state=0))])
    (fold,) = prepare_folds(steps, cohort, [(np.arange(24), np.array([24, 25]))])
    assert fold.test_rows.tolist() == [[pytest.approx(7 / 3), 1], [900, 0]]
    assert np.bincount(fold.y).tolist() == [16, 16]


def test_selection_drops_noise_and_inputs_that_are_mostly_blank(cohort):
    telling = np.where(np.arange(240) % 5 < 2, np.nan, 70 + 10 * cohort.outcomes["dr"])
    with_pulse = replace(cohort, inputs=(*cohort.inputs, "pulse"), rows=np.c_[cohort.rows, telling])
    selection = ehr_inputs.select(with_pulse, QUICK)
    assert selection.offered == cohort.inputs
    assert selection.chosen == ("diabetes_years", "hba1c")


def test_an_odds_ratio_is_that_of_the_two_by_two_table():
    exposed, y = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [30, 20, 10, 40], axis=0).T
    (test,) = odds_ratios(exposed[:, None].astype(float), y)
    half = 1.959964 * np.sqrt(1 / 30 + 1 / 20 + 1 / 10 + 1 / 40)
    assert [test.ratio.low, test.ratio.value, test.ratio.high] == pytest.approx(6 * np.exp([-half, 0, half]), 1e-3)


def test_best_subsets_are_those_of_fitting_every_subset():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 5))
    y = (rows @ [0, 2, 0, 1, 0] + rng.normal(size=300) > 0).astype(int)
    rows, centred = rows - rows.mean(axis=0), y - y.mean()
    least = [min(np.linalg.lstsq(rows[:, c], centred)[1][0] for c in combinations(range(5), k)) for k in range(1, 6)]
    subsets = Subsets(rows, y)
    assert subsets.criteria()["R²"] == pytest.approx(1 - np.array(least) / (centred @ centred), 1e-4)
    assert subsets.criteria()["BIC"].argmin() == 1
    assert subsets.forward()[:2] == subsets.backward()[:2] == [1, 3]


def test_the_published_odds_ratios_are_applied_as_printed(cohort):
    risks = ehr_learners.published_risks(cohort, np.array([[60, 10, 8], [60, 10, 9], [60, 11, 8]]))
    odds = risks / (1 - risks)
    assert odds[1:] / odds[0] == pytest.approx([1.20, 1.05])


def test_the_network_survives_a_cohort_just_over_a_whole_batch():
    rows = np.random.default_rng(0).normal(size=(ehr_learners.BATCH + 2, 3))
    with workers():
        network = ehr_learners.Network((16, 8), "tanh", solver="sgd", learning_rate_init=0.05, alpha=1, random_state=0)
        risks = network.fit(rows, rows[:, 0] > 0).predict_proba(rows)[:, 1]
    assert risks[rows[:, 0] > 0].mean() > 0.8


def test_a_report_names_no_side_where_a_row_is_either_eye(cohort):
    one_side = replace(cohort, inputs=("age", "right_acuity", "right_contrast"))
    eyes = replace(one_side, outcomes={"eye_task_b": cohort.y})
    assert eyes.labels(["age", "right_acuity=not measured"]) == ["Age", "Acuity: not measured"]
    assert one_side.label("right_acuity") == "Right acuity"


def test_a_plot_gives_a_patients_answers_and_not_their_places(wider):
    told = [value_in_words(wider, name, 1) for name in ("ward", "ward=east", "hba1c")]
    assert told == ["south", "yes", "1 %"]


def test_the_force_plots_parts_meet_at_the_patients_log_odds():
    figure = force(-1, {"HbA1c: 9 %": 0.5, "Insulin: yes": 0.75, "Age: 70 years": -0.25, "Sex: male": 0})
    spans = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in figure.axes[0].patches]
    assert spans == [(0, -0.75), (-0.75, -1.25), (0, 0.25)]
    assert figure.legends[0].get_texts()[0].get_text() == "1. Insulin: yes (+0.75)"
