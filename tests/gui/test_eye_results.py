from msgspec.structs import replace

from retinatriage import assess
from retinatriage.care import wording
from retinatriage.models.library import add_model, load_model
from retinatriage.paths import ADDED_MODELS
from retinatriage_gui.pages.assess.opinions import Opinions
from retinatriage_gui.widgets.details import DetailsDialog
from tests.care.test_vision import LABS, SIGHT
from tests.gui.record_user import visible_text


def test_each_eye_has_a_column_of_tiles_with_a_waterfall_and_a_decision_plot(user, window):
    result, typed = window.assess.result, {name: str(value) for name, value in (LABS | SIGHT).items()}
    window.assess.form.set_values(typed)
    user.settle()
    assert result.assessment == assess(**typed)
    assert [name for name, tile in result.tiles.items() if tile.isVisible()] == ["any_dr", "referable_dr"]
    user.click(result.details)
    details = window.findChild(DetailsDialog)
    risks = details.risks
    person, right, left = (risks.tiles[name] for name in ("referable_dr", "right_dmo", "left_dmo"))
    assert person.y() == right.y() == left.y()
    assert person.x() < right.x() < left.x()
    assert wording.CONFOUNDERS in visible_text(details)
    assert wording.sampling_error(*result.assessment.present.values()) in visible_text(details).splitlines()

    user.click(left)
    assert "macular oedema, left eye" in risks.heading.text()
    waterfall = risks.waterfall.image
    user.click(details.flip)
    assert risks.waterfall.image != waterfall
    assert risks.waterfall.accessibleName().startswith("Decision plot.")


def test_a_model_that_cannot_score_the_patient_is_no_second_opinion(user, window, home):
    add_model(replace(load_model("labs"), id="needs-hba1c", needs_one_of=("hba1c",)))
    (home / ADDED_MODELS / "broken.rtpack").write_bytes(b"no pack")
    user.fill(diabetes_years="12")
    user.click(window.assess.opinions)
    tabs = window.findChild(Opinions).tabs
    assert {tabs.tabText(place) for place in range(tabs.count())} == set(
        map(wording.model_title, ("vote", "elm", "ehr"))
    )
