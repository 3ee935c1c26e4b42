"""The clinician's one-page report: the action, the findings, the risks and one waterfall."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from math import ceil

from matplotlib.figure import Figure

from retinatriage.care.paper.facts import LIMITS, cautions, model_name
from retinatriage.care.paper.findings import Findings
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.paper.page import ACCENT, GUTTER, LEVEL_COLOURS, PADDING, SMALL, Page, Style, fitted, text_width
from retinatriage.care.paper.translations import words_in
from retinatriage.care.result import Action, Assessment
from retinatriage.care.wording import likely_range, sampling_error, short_count
from retinatriage.inputs.typed_dates import spelled, with_dates_spelled
from retinatriage.models.course.outcomes import FORECASTS, forecasts_of
from retinatriage.models.estimate import Estimate
from retinatriage.plots.palette import LIGHT
from retinatriage.plots.step_figures import draw_waterfall

BODY, LABEL, STRONG = Style(9.5), Style(9.5, LIGHT.muted), Style(9.5, bold=True)
LABEL_WIDTH, RISK_LABEL_WIDTH = 135, 165
WATERFALL_STEPS, WATERFALL_ROW, WATERFALL_TEXT = 5, 14, 9


def report(
    assessment: Assessment,
    patient_id: str = "",
    name: str = "",
    dates: Mapping[str, date] | None = None,
    letterhead: Letterhead | None = None,
) -> Figure:
    """`dates` holds the days of inputs that are older than the visit. The letterhead is by default the saved one."""
    return fitted(partial(_draw, assessment, patient_id, name, Findings.of(assessment, dates)), letterhead)


def _draw(assessment: Assessment, patient_id: str, name: str, findings: Findings, page: Page) -> float:
    born = findings.when("birth_date")
    identifiers = " · ".join(filter(None, (patient_id and f"ID: {patient_id}", born and f"Born {born}")))
    y = page.heading("Diabetic eye report", spelled(assessment.date), name, identifiers, 10)
    y = _action(page, assessment.action, y)
    y = _eyes(page, findings, _section(page, "Eyes", y))
    if assessment.note:
        y = page.write(assessment.note, BODY, _section(page, "Clinician’s note", y))
    if values := findings.other_values(but="birth_date"):
        y = _values(page, values, _section(page, "Values", y))
    if assessment.outcomes or cautions(assessment):
        y = _section(page, "Risk, among people like this patient" if assessment.outcomes else "Remarks", y)
    if assessment.outcomes:
        y = _waterfall(page, assessment, _risks(page, assessment, y))
    y = _paragraphs(page, map(with_dates_spelled, cautions(assessment)), BODY, y)
    return _foot(page, assessment, y)


def _section(page: Page, title: str, y: float) -> float:
    y = page.write(title, Style(10.5, ACCENT, bold=True), y + 9)
    page.rule(y + 1)
    return y + 5


def _paragraphs(page: Page, texts: Iterable[str], style: Style, y: float, x: float = 0) -> float:
    for text in texts:
        y = page.write(text, style, y, x, page.width - 2 * x) + 2
    return y


def _action(page: Page, action: Action, top: float) -> float:
    ink, tint = LEVEL_COLOURS[action.level]
    y = top + PADDING - 5
    if action.next_exam:
        y = page.write(action.level.upper(), Style(9, ink, bold=True), y, PADDING)
    y = page.write(with_dates_spelled(action.text), Style(13, bold=True), y, PADDING, page.width - 2 * PADDING) + 3
    y = _paragraphs(page, map(with_dates_spelled, action.reasons), BODY, y, PADDING) + PADDING - 6
    page.panel(top, y, tint, ink)
    return y


def _row(page: Page, cells: Sequence[str], y: float, label_width: float, style: Style = BODY) -> float:
    """Write a label, and share the rest of the width among the other cells."""
    label, *rest = cells
    width = (page.width - label_width) / len(rest)
    below = [page.write(label, LABEL, y, 0, label_width - 6)]
    below += (page.write(cell, style, y, label_width + place * width, width - 6) for place, cell in enumerate(rest))
    return max(below) + 1


def _eyes(page: Page, findings: Findings, y: float) -> float:
    if symptoms := findings.symptoms():
        y = _row(page, ("Symptoms", symptoms), y, LABEL_WIDTH)
    for cells in findings.eye_table():
        y = _row(page, cells, y, LABEL_WIDTH, BODY if cells[0] else STRONG)
    return y


def _values(page: Page, values: Sequence[tuple[str, str]], top: float) -> float:
    """Write the values in two columns, or in three on a page that has shrunk. A long one gets a line of its own."""
    columns = 2 if page.scale > 0.7 else 3
    width = (page.width + GUTTER) / columns - GUTTER
    short = [(label, value) for label, value in values if text_width(f"{label} - {value}", BODY) <= width]
    rows, bottom = ceil(len(short) / columns), top
    for column in range(columns):
        x, y = column * (width + GUTTER), top
        for label, value in short[column * rows : (column + 1) * rows]:
            page.write(label, LABEL, y, x, width)
            y = page.write(value, BODY, y, x, width, "right")
        bottom = max(bottom, y)
    for cells in values:
        if cells not in short:
            bottom = _row(page, cells, bottom, LABEL_WIDTH)
    return bottom


def _risks(page: Page, assessment: Assessment, y: float) -> float:
    """Write a row for each outcome: the risk today, with its range, and any forecasts."""
    with_forecasts = assessment.forecast_outcomes
    periods = [FORECASTS[name].period for outcome in with_forecasts[:1] for name in forecasts_of(outcome)]
    label_width = max(RISK_LABEL_WIDTH, *(text_width(each.label, LABEL) + 8 for each in assessment.present.values()))
    label_width = min(label_width, page.width / 2)
    if periods:
        y = _row(page, ("", "Today", *(f"In {period}" for period in periods)), y, label_width, STRONG)
    for outcome, estimate in assessment.present.items():
        if outcome in with_forecasts:
            estimates = [estimate, *(assessment.outcomes[name] for name in forecasts_of(outcome))]
            y = _row(page, (estimate.label, *map(_count, estimates)), y, label_width) - 2
            y = _row(page, ("", *map(likely_range, estimates)), y, label_width, Style(8.5, LIGHT.muted)) + 1
        else:
            y = _row(page, (estimate.label, f"{_count(estimate)} ({likely_range(estimate)})"), y, label_width)
    return y


def _count(estimate: Estimate) -> str:
    return f"{short_count(estimate.risk)} in 100"


def _waterfall(page: Page, assessment: Assessment, y: float) -> float:
    """Explain the first outcome."""
    estimate = next(iter(assessment.present.values()))
    title = f"{estimate.label} today: what goes with a higher or lower risk, in percentage points"
    top = page.write(title, STRONG, y + 5) + 2
    steps = min(len(estimate.contributions), WATERFALL_STEPS)
    height = WATERFALL_ROW * (steps + 2)
    area, size = page.area(0, top, page.width, height), WATERFALL_TEXT * page.scale
    page.drawings.append(
        partial(draw_waterfall, estimate=estimate, inputs=assessment.bar_inputs, box=area, size=size, most=steps)
    )
    return page.write(sampling_error(estimate), SMALL, top + height + 2) + 3


def _foot(page: Page, assessment: Assessment, y: float) -> float:
    """Write the line to sign on and where the numbers come from, at the foot of the page if there is room."""
    small_print = [f"{LIMITS} Retina Triage model: {model_name(assessment)}." if assessment.outcomes else ""]
    if page.has_undrawable:
        small_print.append(words_in("en")["undrawable"])
    y = max(y + 16, page.height - 22 - sum(page.height_of(text, SMALL) for text in small_print))
    y = page.write(f"Signed: {'_' * 36}   {page.letterhead.clinician}", BODY, y) + 8
    for text in small_print:
        y = page.write(text, SMALL, y)
    return y
