"""The clinician's one-page report. It draws on the assessment alone, and on the model's card where that is at hand."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import zip_longest
from math import ceil

from matplotlib.figure import Figure

from retinatriage.care.paper.facts import WHAT_IT_IS, cautions, model_name, typed_inputs
from retinatriage.care.paper.page import ACCENT, LEADING, LEVEL_COLOURS, Page, Style, fitted, text_width
from retinatriage.care.paper.translations import words_in
from retinatriage.care.result import Action, Assessment, ModelVersion
from retinatriage.care.wording import (
    ASSOCIATIONS,
    DECISION_PLOT,
    FORECASTS_REST_ON,
    NEVER_INSTEAD_OF_AN_EXAM,
    forecast_sentence,
    in_100,
    likely_range,
    sampling_error,
)
from retinatriage.inputs.vision import EYES
from retinatriage.models.card import Card
from retinatriage.models.course.curves import curve_of
from retinatriage.models.course.outcomes import forecasts_of
from retinatriage.models.library import load_model, model_ids
from retinatriage.plots.forecast import draw_forecast
from retinatriage.plots.palette import LIGHT
from retinatriage.plots.step_figures import draw_decision_plot, draw_waterfall

BODY, TABLE, LABEL, SMALL = Style(9), Style(8), Style(8, LIGHT.muted), Style(7.5, LIGHT.muted)
TITLE = Style(9, bold=True)
GUTTER, PADDING = 20, 12
WATERFALL_ROW = 11.5
FORECAST_STEPS = 5
STEPS_BY_EYE, ROW_BY_EYE = 7, 10
"""With results for each eye, six plots or more share the page."""
INPUT_COLUMNS = 3, 2


def report(
    assessment: Assessment, patient_id: str = "", name: str = "", dates: Mapping[str, date] | None = None
) -> Figure:
    return fitted(partial(_draw, assessment, patient_id, name, typed_inputs(assessment, dates)))


def _draw(assessment: Assessment, patient_id: str, name: str, inputs: Sequence[tuple[str, str]], page: Page) -> float:
    y = page.heading("Diabetic retinopathy triage", str(assessment.date), patient_id, name, 10)
    y = _action(page, assessment.action, y)
    y = _section(page, "Risk", y)
    if assessment.outcomes:
        y = _risks(page, assessment, y)
    y = _paragraphs(page, cautions(assessment), BODY, y)
    if inputs:
        y = _inputs(page, inputs, _section(page, "Inputs, as typed", y))
    y = _paragraphs(page, _limits(assessment), SMALL, _section(page, "Model and limits", y))
    return page.write(words_in("en")["undrawable"], TABLE, y) if page.has_undrawable else y


def _section(page: Page, title: str, y: float) -> float:
    y = page.write(title, Style(9.5, ACCENT, bold=True), y + 10)
    page.rule(y + 1)
    return y + 6


def _paragraphs(page: Page, texts: Iterable[str], style: Style, y: float, x: float = 0) -> float:
    for text in texts:
        y = page.write(text, style, y, x, page.width - 2 * x) + 2
    return y


def _action(page: Page, action: Action, top: float) -> float:
    ink, tint = LEVEL_COLOURS[action.level]
    inner = page.width - 2 * PADDING
    y = top + PADDING - 3
    if action.next_exam:
        if str(action.next_exam) not in action.text:
            page.write(f"Next exam: {action.next_exam}", Style(9, ink), y, PADDING, inner, "right")
        y = page.write(action.level.upper(), Style(9, ink, bold=True), y, PADDING) + 2
    y = page.write(action.text, Style(13, bold=True), y, PADDING, inner) + 4
    y = _paragraphs(page, action.reasons, BODY, y, PADDING) + PADDING - 4
    page.panel(top, y, tint, ink)
    return y


def _risks(page: Page, assessment: Assessment, y: float) -> float:
    """Draw the person's outcomes two abreast, then the eyes side by side with decision plots last, then forecasts."""
    person = [(name, False) for name in assessment.outcomes_of(None)]
    sides = [assessment.outcomes_of(eye) for eye in EYES]
    if max(map(len, sides)) == 1:
        sides = [names * 2 for names in sides]
    last = max(map(len, sides))
    right, left = ([(name, place == last) for place, name in enumerate(names, 1)] for names in sides)
    for pair in (*zip_longest(person[::2], person[1::2]), *zip_longest(right, left)):
        y = max(_risk(page, assessment, plot[0], plot[1], side, y) for side, plot in enumerate(pair) if plot)
    y = _forecasts(page, assessment, y)
    how = [
        "Steps are in percentage points.",
        sampling_error(*assessment.outcomes.values()),
        DECISION_PLOT if assessment.is_by_eye else "",
        ASSOCIATIONS,
        FORECASTS_REST_ON if assessment.course else "",
    ]
    y = page.write(" ".join(filter(None, how)), SMALL, y) + 5
    return page.write(NEVER_INSTEAD_OF_AN_EXAM, BODY, y) + 2


def _forecasts(page: Page, assessment: Assessment, y: float) -> float:
    """Write the forecasts. Where the eyes leave room, the first has its curve and its furthest figure's waterfall."""
    outcomes = assessment.forecast_outcomes
    if outcomes and not assessment.is_by_eye and (curve := curve_of(assessment.outcomes, outcomes[0])):
        furthest, width = assessment.outcomes[forecasts_of(outcomes[0])[-1]], (page.width - GUTTER) / 2
        page.write(f"{curve.label} from today", TITLE, y, 0, width)
        top = page.write(furthest.label, TITLE, y, width + GUTTER, width) + 2
        height = WATERFALL_ROW * (FORECAST_STEPS + 2)
        page.drawings.append(partial(draw_forecast, curve=curve, box=page.area(0, top, width, height)))
        area, size = page.area(width + GUTTER, top, width, height), SMALL.size * page.scale
        page.drawings.append(
            partial(
                draw_waterfall,
                estimate=furthest,
                inputs=assessment.bar_inputs,
                box=area,
                size=size,
                most=FORECAST_STEPS,
            )
        )
        y = top + height + 4
    return _paragraphs(page, (forecast_sentence(assessment, outcome) for outcome in outcomes), TABLE, y)


def _risk(page: Page, assessment: Assessment, outcome: str, as_decision: bool, side: int, y: float) -> float:
    estimate, width = assessment.outcomes[outcome], (page.width - GUTTER) / 2
    x, steps, row = side * (width + GUTTER), len(estimate.contributions), WATERFALL_ROW
    top = page.write(estimate.label, TITLE, y, x, width)
    number, span = in_100(estimate.risk).capitalize(), likely_range(estimate)
    if assessment.is_by_eye:
        steps, row = min(steps, STEPS_BY_EYE), ROW_BY_EYE
        page.write(span, Style(9, LIGHT.muted), top + 3, x, width, "right")
        top = page.write(f"{number} like this", Style(12), top, x, width) + 1
    else:
        top = page.write(number, Style(16), top, x, width)
        top = page.write(f"people like this ({span})", Style(9, LIGHT.muted), top, x, width) + 4
    height, draw = row * (steps + 2), draw_decision_plot if as_decision else draw_waterfall
    area, size = page.area(x, top, width, height), SMALL.size * page.scale
    page.drawings.append(
        partial(draw, estimate=estimate, inputs=assessment.bar_inputs, box=area, size=size, most=steps)
    )
    return top + height + 5


def _inputs(page: Page, inputs: Sequence[tuple[str, str]], top: float) -> float:
    """Write the inputs: short values in narrow columns, longer ones in wider columns, and the rest a line each."""
    for columns in INPUT_COLUMNS:
        width = (page.width - GUTTER * (columns - 1)) / columns
        short = [(label, value) for label, value in inputs if text_width(f"{label} - {value}", TABLE) <= width]
        rows = ceil(len(short) / columns)
        for index, (label, value) in enumerate(short):
            x, y = index // rows * (width + GUTTER), top + index % rows * TABLE.size * LEADING
            page.write(label, LABEL, y, x, width)
            page.write(value, TABLE, y, x, width, "right")
        top, inputs = top + rows * TABLE.size * LEADING, [each for each in inputs if each not in short]
    for label, value in inputs:
        page.write(label, LABEL, top)
        top = page.write(value, TABLE, top, text_width(label, LABEL) + PADDING)
    return top


def _limits(assessment: Assessment) -> list[str]:
    texts = [f"Retina Triage model: {model_name(assessment)}."]
    if assessment.outcomes:
        cards = [_card(model) for model in (assessment.model, *assessment.other_models)]
        installed, said = [card for card in cards if card], " ".join(assessment.notes)
        limits = dict.fromkeys(limit for card in installed for limit in card.limits if limit not in said)
        texts += [card.population for card in installed]
        if len(installed) < len(cards):
            texts.append("That version is no longer installed. The numbers are those that it gave on the day.")
        texts.append(" ".join(limits) or WHAT_IT_IS)
    if assessment.action.sources:
        texts.append(f"Rules, which the clinic must review: {'; '.join(assessment.action.sources)}.")
    return [text for text in texts if text]


def _card(model: ModelVersion) -> Card | None:
    """Return a model's card if that very version is installed. Another would not describe these numbers."""
    if model.id not in model_ids():
        return None
    pack = load_model(model.id)
    return pack.card if pack.version == model.version else None
