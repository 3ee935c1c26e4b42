from dataclasses import replace
from datetime import date, timedelta
from string import Formatter

import pytest
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from retinatriage import RefusedError, assess
from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.paper.translations import languages, words_in
from retinatriage.care.plan import plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.care.what_if import what_if
from retinatriage.care.wording import WITHOUT_RECORD
from retinatriage.settings import Settings
from tests.care.charts import chart

RECENT = {"last_exam_date": "2026-06-01"}


def people(figure):
    """How many are shaded and how many are not. Each is two outlines, a head and shoulders."""
    outlines = [(patch.get_path().codes == Path.MOVETO).sum() for patch in figure.findobj(PathPatch)]
    return [count // 2 for count in outlines if count > 1]


@pytest.mark.parametrize(
    ("risk", "shaded", "sentence"),
    [(0.354, 35, "About 35 in 100"), (0.002, 1, "Fewer than 1 in 100"), (0.999, 99, "More than 99 in 100")],
)
def test_the_hundred_people_show_the_risk_and_never_a_certainty(assessed, text_of, risk, shaded, sentence):
    figure = handout(assessed(risk))
    assert people(figure) == [shaded, 100 - shaded]
    assert sentence in text_of(figure)
    assert "Go to every eye exam" in text_of(figure)


@pytest.mark.parametrize(
    ("typed", "english", "spanish"),
    [
        ({}, "is due. Book it now", "Pida una cita ahora"),
        ({"sudden_symptoms": "yes"}, "emergency eye care today", "hoy mismo a urgencias"),
        (RECENT | {"last_exam_grade": "none"}, "exam by 1 June 2027", "el 1 de junio de 2027"),
        (RECENT | {"last_exam_grade": "moderate"}, "soon, by 1 September 2026", "el 1 de septiembre de 2026"),
        (RECENT | {"last_exam_grade": "proliferative"}, "be seen by 29 June 2026", "el 29 de junio de 2026"),
        ({"last_exam_grade": "moderate"}, "as soon as you can", "lo antes posible"),
        ({"last_exam_grade": "proliferative"}, "urgently. Call today.", "con urgencia al oftalmólogo"),
    ],
)
def test_the_action_is_in_the_patients_language(assessed, text_of, typed, english, spanish):
    assert english in text_of(handout(assessed(None, **typed), "en"))
    assert spanish in text_of(handout(assessed(None, **typed), "es"))


def test_only_the_spanish_says_that_it_is_model_translated(assessed, text_of):
    assert "Model-translated" in text_of(handout(assessed(), "es"))
    assert "translated" not in text_of(handout(assessed(), "en"))


def test_no_number_stands_beside_an_emergency(assessed):
    assert people(handout(assessed(0.02, sudden_symptoms="yes"))) == []


def test_a_patient_outside_the_training_population_is_told_that_the_risk_may_be_higher(assessed, text_of):
    assert "may be higher" in text_of(handout(assessed(warnings=("Type 1 is outside the training population.",))))


@pytest.mark.parametrize("language", languages())
def test_the_print_stays_large_beside_a_long_name_and_a_caution(assessed, language):
    assessment = assessed(warnings=("Outside.",), **RECENT, last_exam_grade="ungradable")
    figure = handout(assessment, language, "T-1", "Fictional " * 10)
    (line,) = figure.findobj(lambda artist: getattr(artist, "_text", "") == words_in(language)["warning_signs"][0])
    assert line.get_fontsize() >= 14


@pytest.mark.parametrize("language", languages())
def test_every_language_has_the_same_keys_and_fields(language):
    def shape(words):
        return {
            key: {field for _, field, *_ in Formatter().parse(text) if field} if isinstance(text, str) else len(text)
            for key, text in words.items()
        }

    assert shape(words_in(language)) == shape(words_in("en"))


def test_an_unknown_language_and_a_deceased_patient_are_refused(assessed):
    with pytest.raises(RefusedError, match="en, es"):
        handout(assessed(), "fr")
    with pytest.raises(RefusedError, match="deceased"):
        handout(assessed(None, deceased="yes"))


@pytest.mark.parametrize(("language", "said"), [("en", "by 13 July 2026"), ("es", "el 13 de julio de 2026")])
def test_a_test_to_repeat_by_a_later_day_has_its_sentence(assessed, text_of, language, said):
    assessment = assessed(last_exam_date="2026-06-01", last_exam_grade="none", right_matrix_md="-4")
    assert assessment.action.level == "due"
    assert said in text_of(handout(assessment, language))


LABS = {"age": 58, "diabetes_years": 12, "hba1c": 9.5, "systolic_bp": 150}
LAST_WEEK = date.today() - timedelta(7)


def examined(right, left, **typed):
    events = Exam(LAST_WEEK, EyeResult(*right), EyeResult(*left)), (str(date.today()), LABS | typed)
    return plan(chart(*events), Settings())


def test_a_range_that_starts_below_one_is_said_as_up_to(assessed, text_of):
    result = assessed(0.04)
    wide = replace(result, outcomes={"any_dr": replace(result.outcomes["any_dr"], low=0.002, high=0.1)})
    assert "it could be up to 10." in text_of(handout(wide))
    assert "hasta 10." in text_of(handout(wide, "es"))


@pytest.mark.parametrize(
    ("right", "left", "said", "unsaid"),
    [
        (("none",), ("none",), "We saw no signs", "Right eye"),
        (("none",), ("mild",), "Left eye: We saw early, mild damage", "swelling"),
        (("none", True), ("mild", False), "Right eye: There is swelling", "no signs"),
        (("ungradable",), ("none",), "Right eye: We could not see", "swelling"),
    ],
)
def test_the_patient_is_told_what_their_own_exam_found(text_of, right, left, said, unsaid):
    text = text_of(handout(examined(right, left)))
    assert f"Your eye exam of {LAST_WEEK.day} {LAST_WEEK:%B}" in text
    assert (said in text, unsaid in text) == (True, False)


def test_oedema_of_unknown_side_is_never_told_as_a_clear_eye(assessed, text_of):
    text = text_of(handout(assessed(None, **RECENT, last_exam_grade="none", known_oedema="yes")))
    assert ("either eye" in text, "no signs" in text) == (True, False)


def test_a_clear_exam_does_not_talk_a_patient_out_of_a_referral(text_of):
    referred = text_of(handout(examined(("none",), ("none",), right_acuity="6/24")))
    assert ("You still need to go" in referred, "in 100" in referred) == (True, False)
    assert "no signs" not in text_of(handout(examined(("none",), ("none",), sudden_symptoms="yes")))


@pytest.mark.parametrize(("grade", "outcome"), [("none", "any_dr_5y"), ("mild", "referable_dr_5y")])
def test_the_forecast_comes_with_the_what_if_which_undoes_nothing(text_of, grade, outcome):
    result = examined((grade,), (grade,))
    now, lowered = result.outcomes[outcome].risk, what_if(result, hba1c=7, systolic_bp=130).outcomes[outcome].value
    figure = handout(result)
    assert people(figure)[0] == round(100 * now)
    for said in (f"5 years, about {100 * now:.0f} in 100", f"be about {100 * lowered:.0f} in 100", "does not undo"):
        assert said in text_of(figure)


def test_the_goals_are_the_clinicians_to_change_and_follow_the_units(text_of):
    result = assess(**LABS | {"hba1c": "86 mmol/mol", "systolic_bp": 128})
    assert "(blood sugar) at 53 mmol/mol from now on" in text_of(handout(result))
    assert "at 64 mmol/mol" in text_of(handout(result, goals={"hba1c": "64 mmol/mol"}))
    assert "from now on" not in text_of(handout(result, goals={}))


def test_pregnancy_is_mentioned_where_it_applies_and_gets_no_number(text_of):
    pregnant = assess(**LABS | {"age": 32}, pregnant="yes")
    assert ("Pregnancy" in text_of(handout(pregnant)), "in 100" in text_of(handout(pregnant))) == (True, False)
    assert "embarazada" in text_of(handout(pregnant, "es"))
    assert "year after a pregnancy" in text_of(handout(assess(**LABS | {"age": 32}, delivery_date=LAST_WEEK)))
    assert "regnan" not in text_of(handout(assess(**LABS)))


def test_no_number_is_given_while_the_record_is_locked(assessed):
    assert people(handout(assessed(warnings=(WITHOUT_RECORD,)))) == []


@pytest.mark.parametrize("typed", [{}, {"sudden_symptoms": "yes"}])
def test_it_always_says_where_to_go_in_an_emergency(assessed, text_of, typed):
    assert "Go to the nearest emergency department" in text_of(handout(assessed(**typed)))
    named = handout(assessed(**typed), letterhead=Letterhead(emergency="Eye {room}, 555 0199"))
    assert "Where to go: Eye {room}, 555 0199." in text_of(named)
