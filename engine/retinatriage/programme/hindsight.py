"""A patient's chart as it stood before an exam, or before a record was saved."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from retinatriage.care.observations import EXAM
from retinatriage.care.record import Chart, ImportedRow, Record

_PARTS = ("imports", "assessments", "exams", "referral_steps", "decisions", "contacts")


def before_exam(chart: Chart, day: date, number: int) -> Chart:
    """Return what was known before the exam of `day`, which the record `number` was the first to tell of.

    A later file may add an earlier exam, and nothing else.
    """

    def is_earlier(record: Record[Any]) -> bool:
        return (record.content.date, chart.first_version(record)) < (day, number)

    known = _only(chart, is_earlier)
    cited = {record.content.typed("last_exam_date") for record in known.imports}
    late = tuple(
        replace(record, content=_exam_alone(record.content, day))
        for record in chart.imports
        if not is_earlier(record) and "" < record.content.typed("last_exam_date") < str(day)
        if record.content.typed("last_exam_date") not in cited
    )
    return replace(known, imports=known.imports + late) if late else known


def before_saving(chart: Chart, record: Record[Any]) -> Chart:
    number = chart.first_version(record)
    return _only(chart, lambda other: chart.first_version(other) < number)


def _only(chart: Chart, wanted: Callable[[Record[Any]], bool]) -> Chart:
    kept: dict[str, Any] = {part: tuple(filter(wanted, getattr(chart, part))) for part in _PARTS}
    return replace(chart, **kept)


def _exam_alone(row: ImportedRow, day: date) -> ImportedRow:
    values = {name: row.values[name] for name in EXAM if name in row.values}
    return replace(row, date=day, values=values, dates={}, other_cells={}, absence=None)
