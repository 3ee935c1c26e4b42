from datetime import date
from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from retinatriage import RefusedError, assess
from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.report import LIMITS, report
from retinatriage.care.wording import likely_range
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.symptoms import described
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage.inputs.vision import PER_EYE


def test_the_report_holds_the_action_values_risks_and_one_waterfall(text_of):
    assessment = assess(birth_date="1966-01-01", diabetes_years=12, hba1c="64 mmol/mol", hemoglobin="12,5")
    figure = report(assessment, "T-1", "Fictional Example", {"hemoglobin": date(2026, 1, 5)})
    text = text_of(figure)
    expected = ["T-1", "Fictional Example", "Born 1 Jan 1966", assessment.action.text, *assessment.action.reasons]
    expected += ["12,5 g/dL (5 Jan 2026)", assessment.model.version, LIMITS, "Missing:", "Signed:"]
    for estimate in assessment.outcomes.values():
        expected += [f"{100 * estimate.risk:.0f} in 100", likely_range(estimate)]
    assert [piece for piece in expected if piece not in text] == []
    assert text.index(assessment.action.text) < text.index("in 100")
    assert text.count("This patient") == 1
    assert sum(line.get_fontsize() < 8 for line in figure.findobj(Text)) <= 2


def test_a_report_without_a_score_gives_the_action_and_the_reason(text_of):
    assessment = assess(age=9, sudden_symptoms="yes")
    text = text_of(report(assessment))
    assert "same day" in text
    assert assessment.warnings[0] in text
    assert "in 100" not in text


def test_an_old_result_keeps_its_numbers_and_its_version(assessed, text_of):
    text = text_of(report(assessed()))
    assert "35 in 100 (range 28 to 43)" in text
    assert "version 0.retired" in text


def test_every_input_is_on_the_one_page(full, text_of):
    text = text_of(report(full))
    assert full.inputs.keys() == CATALOGUE.keys()
    reworded = {"birth_date": "Born 1 Jan 1966", "known_oedema": "Macular oedema yes"}
    reworded["previous_exam_clear"] = "The exam before clear"
    reworded |= dict.fromkeys(("last_exam_grade", "right_grade", "left_grade"), "Retinopathy ungradable ungradable")
    symptoms = with_dates_spelled(described(full.inputs))
    reworded |= dict.fromkeys((*SYMPTOMS, *SYMPTOM_DETAILS), f"{symptoms}; also gradual symptoms")
    reworded |= {name: each.label for name, each in PER_EYE.items()}
    assert [name for name, spec in CATALOGUE.items() if reworded.get(name, spec.label) not in text] == []


@pytest.mark.parametrize("name", ["W" * 100, "\ue000" * 100], ids=["wide", "undrawable"])
@pytest.mark.parametrize("sheet", ["report", "handout"])
def test_the_fullest_page_fits_a4_and_letter_with_no_text_clipped_or_overlapping(assessed, full, sheet, name):
    figure = report(full, "W" * 64, name) if sheet == "report" else handout(assessed(), "es", "W" * 64, name)
    width, height = figure.get_size_inches()
    assert width <= 210 / 25.4
    assert height <= 11
    (preview := FigureCanvasAgg(figure)).draw()
    renderer = preview.get_renderer()
    printable = figure.bbox.padded(-figure.dpi / 2)
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in figure.findobj(Text)]
    assert [text for text, box in boxes if printable.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def test_a_name_that_no_page_could_hold_is_refused(assessed):
    with pytest.raises(RefusedError, match="Shorten"):
        report(assessed(), name="x" * 1_000_000)
    with pytest.raises(RefusedError, match="Shorten"):
        report(assessed(None), name="\ue000" * 2000)


def test_every_input_and_warning_fits_with_the_installed_model(full, text_of):
    typed = {name: entry.typed for name, entry in full.inputs.items()}
    typed |= {"known_retinopathy": "no", "known_oedema": "no", "stable_treated": "no"}
    typed |= {"birth_date": None, "diagnosis_date": None}
    assessment = assess(**typed | {"age": 20, "diabetes_years": 19, "diabetes_type": "type 1", "hba1c": 25})
    assert assessment.outcomes
    text = text_of(report(assessment, "W" * 64, "W" * 100))
    assert [piece for piece in (*assessment.warnings, *assessment.notes) if piece not in text] == []
