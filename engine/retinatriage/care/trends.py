"""One patient's risk, HbA1c, blood pressure and vision over time, as data for `plots.trends`."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby, pairwise

from retinatriage.care.exams import held_on, shows_referable_disease
from retinatriage.care.observations import observations
from retinatriage.care.record import Chart
from retinatriage.care.result import Assessment, eye_of
from retinatriage.care.sight import Series
from retinatriage.inputs.acuity import BEYOND_MEASURE, OFF_THE_CHART, snellen
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.units import Unit
from retinatriage.inputs.vision import EYES
from retinatriage.plots.trends import Line, Points, Trend

Visit = tuple[Assessment, Mapping[str, date]]
"""An assessment, and the days on which its carried-over inputs were first recorded."""
ACUITY_MARKS = (-0.3, 0, 0.3, 0.6, 1, 1.3)
"""In logMAR."""
MOST_RISKS = 3
"""As many as the legend has room for, beside a change of model."""


def measured(visits: Sequence[Visit], name: str, unit: Unit) -> Points:
    """A value that was carried over counts once, on its own day, and yields to what that day's visit now says."""
    given = [
        (assessment.date, carried.get(name), unit.from_standard(float(assessment.inputs[name].value)))
        for assessment, carried in visits
        if name in assessment.inputs
    ]
    fresh = {(day, value) for day, since, value in given if not since}
    days = {day for day, _ in fresh}
    return sorted(fresh | {(since, value) for _, since, value in given if since and since not in days})


def referable_days(chart: Chart) -> list[date]:
    """Return the days of the exams that found referable disease."""
    exams = filter(shows_referable_disease, observations(chart, date.today()))
    return sorted({date.fromisoformat(held_on(exam)) for exam in exams if held_on(exam)})


def history_trends(visits: Sequence[Visit], si: bool = False, referable: Sequence[date] = ()) -> list[Trend]:
    """Return the trends of risk, HbA1c and blood pressure. Visits run oldest first, and there is at least one."""
    return [
        _risk_trend([assessment for assessment, _ in visits], referable),
        _value_trend(visits, "HbA1c", ("hba1c",), si),
        _value_trend(visits, "Pressure", ("systolic_bp", "diastolic_bp"), si),
    ]


def vision_trend(series: Series) -> Trend:
    """Return both eyes' trend, with worse always down. Acuity is marked in metres for a practice that types it so."""
    lines = [Line(f"{eye.title()} eye", series.points(eye)) for eye in EYES]
    days, inverted = [day for day, _ in series.visits], series.worse == "higher"
    if series.unit:
        return Trend(series.unit, lines, days, inverted=inverted)
    in_metres = any(each.shown.startswith("6/") for _, eyes in series.visits for each in eyes.values())
    ticks = {snellen(logmar, 6 if in_metres else 20): logmar for logmar in ACUITY_MARKS}
    ticks |= OFF_THE_CHART | BEYOND_MEASURE
    return Trend("Snellen", lines, days, ticks=ticks, least_span=(-0.1, 0.4), inverted=inverted)


def _value_trend(visits: Sequence[Visit], title: str, names: Sequence[str], si: bool) -> Trend:
    lines = []
    for name in names:
        spec = CATALOGUE[name]
        assert isinstance(spec, Quantity)
        unit = spec.units[1] if si and len(spec.units) > 1 else spec.units[0]
        lines.append(Line(spec.label.split()[0], measured(visits, name, unit)))
    return Trend(f"{title}, {unit.symbol}", lines)


def _risk_trend(assessments: Sequence[Assessment], referable: Sequence[date]) -> Trend:
    """No line joins two model versions, since a step between them need not be a change in the patient.

    Nor does one pass through an exam that found referable disease. Each eye's risks are drawn only where the person
    has none.
    """
    scored = [assessment for assessment in assessments if assessment.outcomes]
    runs = [list(run) for _, run in groupby(scored, lambda assessment: assessment.model)]
    labels = {name: estimate.label for assessment in scored for name, estimate in assessment.present.items()}
    drawn = [name for name in labels if not eye_of(name)] or list(labels)
    lines = []
    unbroken = [list(part) for run in runs for _, part in groupby(run, lambda one: bisect_right(referable, one.date))]
    for name in drawn[:MOST_RISKS]:
        for run in unbroken:
            estimates = [(one.date, one.outcomes[name]) for one in run if name in one.outcomes]
            points = [(day, 100 * estimate.risk) for day, estimate in estimates]
            intervals = [(100 * estimate.low, 100 * estimate.high) for _, estimate in estimates]
            lines.append(Line(labels[name], points, intervals))
    changes = [
        (before[-1].date + (after[0].date - before[-1].date) / 2, "Model changed") for before, after in pairwise(runs)
    ]
    changes += [(day, "Referable disease found") for day in referable if day >= assessments[0].date]
    highest = max((high for line in lines for _, high in line.intervals), default=0)
    top = min(100, max(20, 1.2 * highest))
    return Trend(
        "Risk in 100, with range", lines, [assessments[0].date, *(day for day, _ in changes)], changes, limits=(0, top)
    )
