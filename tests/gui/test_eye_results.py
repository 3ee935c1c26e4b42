from retinatriage import assess
from retinatriage.care import wording
from tests.care.test_vision import LABS, SIGHT


def test_each_eye_has_a_column_of_tiles_with_a_waterfall_and_a_decision_plot(user, window):
    result, typed = window.assess.result, {name: str(value) for name, value in (LABS | SIGHT).items()}
    window.assess.form.set_values(typed)
    user.settle()
    assert result.assessment == assess(**typed)
    person, right, left = (result.tiles[name] for name in ("referable_dr", "right_dmo", "left_dmo"))
    assert person.y() == right.y() == left.y()
    assert person.x() < right.x() < left.x()
    assert wording.CONFOUNDERS in result.notes.text()

    user.click(left)
    assert "macular oedema, left eye" in result.heading.text()
    assert result.how.text() == wording.sampling_error(result.assessment.outcomes["left_dmo"]) != ""
    waterfall = result.waterfall.image
    user.click(result.flip)
    assert result.waterfall.image != waterfall
    assert result.waterfall.accessibleName().startswith("Decision plot.")

    window.assess.form.set_values({"hba1c": "9"})
    user.settle()
    assert not any(part.isVisible() for part in (left, right, result.flip, result.notes, result.how))
    assert result.tiles["any_dr"].y() == person.y()
    assert result.waterfall.accessibleName().startswith("Waterfall.")
