import numpy as np
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace

from retinatriage import assess
from retinatriage.models.card import Card, Interval, Skill
from retinatriage.models.library import load_model
from retinatriage.models.skill import has_skill, what_would_help
from retinatriage.plots.step_figures import draw_decision_plot
from retinatriage.plots.steps import steps_of
from tests.care.test_vision import LABS, SIGHT

LOWS = {("age",): 0.55, ("hba1c",): 0.551, ("age", "sex"): 0.6, ("bun",): 0.6, ("insulin", "bun"): 0.5}


@pytest.fixture
def pack():
    skills = tuple(Skill("any_dr", inputs, Interval(0.7, low, 0.9)) for inputs, low in LOWS.items())
    return replace(load_model("labs"), card=Card(title="Made-up skills", skills=skills))


@pytest.mark.parametrize(
    ("known", "passes"),
    [
        ((), False),
        (("age",), False),
        (("sex",), False),
        (("hba1c",), True),
        (("hba1c", "insulin"), True),
        (("bun",), False),
        (("insulin", "bun"), False),
        (("insulin", "bun", "age", "sex"), True),
    ],
)
def test_a_set_is_enough_if_it_and_every_fuller_measured_set_showed_skill(pack, known, passes):
    assert has_skill(pack, "any_dr", np.isin(pack.inputs, known)[None]).tolist() == [passes]


@pytest.mark.parametrize("model", ["vision", "vision-a"])
def test_one_more_entry_never_takes_a_number_away(model):
    pack = load_model(model)
    sets, bits = np.arange(1 << len(pack.inputs)), 1 << np.arange(len(pack.inputs))
    for outcome in pack.outcomes:
        passes = has_skill(pack, outcome, sets[:, None] & bits > 0)
        assert 0 < passes.mean() < 1
        assert passes[sets[passes, None] | bits].all()


@pytest.mark.parametrize("model", ["vision", "vision-a", "vision-c"])
def test_no_set_that_was_measured_and_fell_short_gives_a_number(model):
    pack = load_model(model)
    for skill in (skill for skill in pack.card.skills if skill.auc.low <= 0.55):
        assert not has_skill(pack, skill.outcome, np.isin(pack.inputs, skill.inputs)[None]).any()


def test_an_outcome_that_a_gated_pack_never_measured_is_withheld(pack):
    assert not has_skill(pack, "referable_dr", np.ones((1, len(pack.inputs)), bool)).any()
    assert what_would_help(pack, "referable_dr", ()) == []


def test_what_would_help_is_the_least_that_really_passes(pack):
    assert what_would_help(pack, "any_dr", {"age"}) == [("sex",), ("hba1c",)]
    assert what_would_help(pack, "any_dr", {"bun"}) == [("hba1c",)]


def test_an_outcome_cannot_be_within_two_that_do_not_share_their_roots():
    pack = load_model("vision")
    with pytest.raises(ValueError, match="cannot be within both"):
        replace(pack, outcomes=pack.outcomes | {"eye_dmo": replace(pack.outcomes["eye_dmo"], within=None)})


def test_folded_steps_keep_the_tests_of_sight_apart_and_still_add_up():
    result = assess(**LABS, **SIGHT)
    estimate = result.outcomes["right_dr"]
    steps = steps_of(estimate, result.inputs, 5)
    assert list(steps)[3:] == ["5 more vision tests", "6 more values"]
    assert estimate.baseline + sum(steps.values()) == pytest.approx(estimate.risk)


def test_the_decision_plots_arrows_climb_from_the_dotted_line_to_the_dashed_one():
    result = assess(diabetes_years=12, hba1c=6, right_acuity="20/200")
    estimate = result.outcomes["right_dmo"]
    draw_decision_plot(figure := Figure((6, 3)), estimate, result.inputs)
    lines, _, lettering = figure.artists
    dotted, dashed, *arrows = lines.get_segments()[-2 - len(estimate.contributions) :]
    upwards = np.array([arrow[:2] for arrow in arrows][::-1])
    starts, ends = upwards[..., 0].T
    assert [dotted[0, 0], *ends] == pytest.approx([*starts, dashed[0, 0]])
    assert np.ptp((ends - starts) / [*estimate.contributions.values()][::-1]) < 1e-6
    assert f"{estimate.risk:.1%}" in [label.text for label in lettering.labels]
