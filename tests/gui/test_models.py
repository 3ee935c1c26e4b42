import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QLabel

from retinatriage import assess
from retinatriage.care.wording import model_title
from retinatriage.models.card_text import card_sections
from retinatriage.models.course.card import full_card
from retinatriage.models.library import load_model, model_ids
from retinatriage.models.packfile import write_pack
from retinatriage_gui.pages.assess.opinions import Opinions
from tests.gui.record_user import visible_text


@pytest.fixture
def page(user, window):
    user.press("Ctrl+5")
    return window.open_page("Models")


def read_to_the_end(user, card):
    bar = card.verticalScrollBar()
    while bar.value() < bar.maximum():
        bar.triggerAction(bar.SliderAction.SliderPageStepAdd)
        user.settle()


def test_scrolling_reaches_every_section_of_a_card(user, page):
    headings = [section.heading for section in full_card(load_model("labs"))]
    assert headings[-1] not in visible_text(page.card)
    read_to_the_end(user, page.card)
    assert [each.text() for each in page.card.findChildren(QLabel) if each.property("role") == "heading"] == headings


def test_the_card_shows_population_figures_calibration_and_limits(user, page):
    read_to_the_end(user, page.card)
    card = load_model("labs").card
    texts = {each.text() for each in page.card.findChildren(QLabel)}
    assert {card.population, *card.limits, f"{card.performance[0].auc:.3f}"} <= texts
    assert page.card.plots[0].isVisible()
    assert page.card.plots[0].image
    assert not page.remove.isVisible()


def test_each_card_fits_a_small_screen_and_models_of_sight_need_no_choosing(user, window, page):
    window.resize(910, 470)
    for place, model in enumerate(model_ids()):
        page.list.setCurrentRow(place)
        user.settle()
        read_to_the_end(user, page.card)
        assert page.card.horizontalScrollBar().maximum() == 0
        assert page.use.isVisible() == (model in ("ehr", "elm", "vote"))
        assert ("automatically" in page.note.text()) == model.startswith("vision")


@pytest.mark.parametrize(
    ("model", "said"),
    [("vision", "add nothing measurable"), ("vision-a", "add about 2"), ("vision-c", "shows no number")],
)
def test_a_card_opens_with_a_plain_statement_of_its_skill(model, said):
    assert said in " ".join(card_sections(load_model(model))[0].paragraphs)


def test_a_damaged_pack_says_so_in_place_of_its_card_and_can_be_removed(user, window, home, messages):
    (home / "models").mkdir(parents=True)
    (home / "models" / "broken.rtpack").write_bytes(b"no pack")
    user.press("Ctrl+5")
    page = window.open_page("Models")
    page.list.setCurrentRow(page.list.count() - 1)
    assert ("damaged" in page.fault.text(), page.use.isVisible(), messages) == (True, False, [])
    messages.answers = ["Remove"]
    user.click(page.remove)
    assert (page.list.count(), page.fault.isVisible()) == (len(model_ids()), False)


def test_an_imported_pack_assesses_with_its_own_inputs_until_it_is_removed(user, window, page, tmp_path, messages):
    labs = load_model("labs")
    inputs = tuple("pulse" if name == "systolic_bp" else name for name in labs.inputs)
    golden = tuple(case for case in labs.golden if "systolic_bp" not in case.inputs)
    write_pack(replace(labs, id="simulated", inputs=inputs, golden=golden), tmp_path / "any name.rtpack")
    page.import_pack(tmp_path / "any name.rtpack")
    user.settle()
    user.click(page.use)
    user.press("Ctrl+1")
    user.fill(hba1c="8", pulse="120")
    assert window.assess.result.assessment == assess(model="simulated", hba1c=8, pulse=120)
    assert "pulse" in window.assess.result.assessment.outcomes["any_dr"].contributions

    messages.answers = ["Remove"]
    user.press("Ctrl+5")
    user.click(page.remove)
    assert "simulated" not in model_ids()
    assert window.assess.result.assessment.model.id == "labs"


def test_a_second_opinion_stands_beside_the_default_with_its_own_waterfall_and_card(user, window):
    user.fill(diabetes_years="12", hba1c="8")
    user.click(window.assess.opinions)
    opinions = window.findChild(Opinions)
    names = [opinions.tabs.tabText(place) for place in range(opinions.tabs.count())]
    assert set(map(model_title, ("vote", "elm", "ehr"))) <= set(names)
    opinions.tabs.setCurrentIndex(names.index("Vote of several methods"))
    user.settle()
    assert opinions.own.assessment == window.assess.result.assessment
    assert opinions.other.assessment == assess(model="vote", diabetes_years=12, hba1c=8)
    assert opinions.other.waterfall.image
    user.click(opinions.flip)
    assert load_model("vote").card.evaluation in {each.text() for each in opinions.card.findChildren(QLabel)}
