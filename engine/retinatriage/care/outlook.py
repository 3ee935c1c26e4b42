"""What the course model adds to one patient's result: the last exam, and the day on which the risk grows too high."""

from datetime import date, timedelta
from math import isinf

import numpy as np

from retinatriage.care.rulebook import FOR_REFERABLE_DISEASE
from retinatriage.care.state import PatientState
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.typed_dates import period_of
from retinatriage.models.course.exams import ColumnLookup, Exams, LastExam, read_exams
from retinatriage.models.course.forecaster import Forecaster
from retinatriage.words import counted

_FINDINGS_IN_WORDS: dict[int, str] = {
    LastExam.CLEAR_TWICE: "clear twice",
    LastExam.CLEAR: "clear",
    LastExam.MILD_IN_ONE_EYE: "mild in one eye",
    LastExam.MILD: "mild",
    LastExam.MILD_IN_BOTH_EYES: "mild in both eyes",
    LastExam.UNDATED_MILD: "mild",
    LastExam.MILD_BESIDE_AN_UNSEEN_EYE: "mild",
}


def as_columns(given: Checked) -> ColumnLookup:
    """Return one patient's inputs as the columns of a list."""
    return lambda name: np.array([given.number(name)], float)


def exam_of(given: Checked) -> Exams:
    if has_referable_disease(given):
        return Exams.of(LastExam.WORSE)
    return read_exams(as_columns(given), given.today.toordinal())


def has_referable_disease(given: Checked) -> bool:
    """Say whether a referral for it is open, or was lately seen. A better grade at a screen undoes neither."""
    if not isinstance(given, PatientState):
        return False
    causes = given.referral.causes if given.referral else ()
    is_referred = any(cause.finding.rule.endswith(FOR_REFERABLE_DISEASE) for cause in causes)
    return is_referred or "seen_for_referable" in given.circumstances


def high_risk_day(given: Checked, forecaster: Forecaster, threshold: float) -> date | None:
    """Return the day on which the referable risk reaches the threshold, which may have passed."""
    rows = forecaster.pack.from_catalogue(forecaster.pack.row(given.number)[None])
    (days,) = forecaster.days_until(threshold, rows, forecaster.pack.risks(rows), exam_of(given))
    return None if isinf(days) else given.today + timedelta(days)


def exam_date_to_name(given: Checked) -> str:
    """Return the last exam's date where “ago” would mislead: for a month or a year, and at an earlier visit."""
    if not (entry := given.entries.get("last_exam_date")):
        return ""
    period = period_of(entry)
    return "" if period.is_a_day and given.today >= date.today() else period.spelled


def exam_in_words(finding: int, days_ago: float, graded_clear: bool, when: str = "") -> str:
    """Return the exam as its bar shows it, such as "clear twice, 18 days ago", or nothing if it has no bar.

    `when` takes the place of the time since the exam.
    """
    if finding not in _FINDINGS_IN_WORDS:
        return ""
    counts_as_mild = finding not in (LastExam.CLEAR, LastExam.CLEAR_TWICE)
    result = "clear after retinopathy" if graded_clear and counts_as_mild else _FINDINGS_IN_WORDS[finding]
    if finding == LastExam.UNDATED_MILD:
        return f"{result}, no date"
    if finding == LastExam.MILD_BESIDE_AN_UNSEEN_EYE:
        return f"{result}, other eye not graded"
    if when:
        return f"{result}, {when}"
    if days_ago < 2:
        return f"{result}, {'yesterday' if days_ago else 'today'}"
    unit, length = ("day", 1) if days_ago < 61 else ("month", 30.44) if days_ago < 731 else ("year", 365.25)
    return f"{result}, {counted(round(days_ago / length), unit)} ago"
