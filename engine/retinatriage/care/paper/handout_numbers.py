"""What a handout says of risk, and when it says nothing. This module needs no matplotlib."""

from collections.abc import Mapping
from dataclasses import dataclass

from retinatriage.care.paper.findings import Findings
from retinatriage.care.paper.translations import Words
from retinatriage.care.result import REFERRALS, Assessment
from retinatriage.care.what_if import WhatIf, usual_goals, what_if
from retinatriage.care.wording import WITHOUT_RECORD, count_in_100
from retinatriage.models.course.outcomes import FORECASTS, forecasts_of
from retinatriage.models.estimate import Estimate

TODAYS_OUTCOME = "any_dr"
RECENT_EXAM_DAYS = 365
"""For so long, the patient is told what the exam saw, and not an estimate of what it would see."""
_COUNT_PHRASES = {"under": "count_lowest", "about": "count", "over": "count_highest"}


@dataclass(frozen=True)
class Numbers:
    pictured: Estimate
    headline: str
    sentences: tuple[str, ...]
    what_if: str


def _shows_risk(assessment: Assessment) -> bool:
    """Beside a referral, even one that a locked record may hold, a low number could only persuade a patient to wait.

    No model or forecast knows of pregnancy, in which the disease moves faster.
    """
    return not (
        assessment.action.level in REFERRALS
        or WITHOUT_RECORD in (*assessment.action.reasons, *assessment.warnings)
        or Findings.of(assessment).circumstances.keys() & {"pregnancy", "year_after_birth"}
    )


def has_forecast(assessment: Assessment) -> bool:
    return _shows_risk(assessment) and bool(assessment.forecast_outcomes)


def numbers_of(assessment: Assessment, words: Words, goals: Mapping[str, object] | None) -> Numbers | None:
    """Picture today's risk, or after a recent exam the forecast. With retinopathy, that is of its getting worse."""
    if not _shows_risk(assessment):
        return None
    findings, outcomes = Findings.of(assessment), assessment.outcomes
    examined = findings.period("last_exam_date") if findings.typed("last_exam_grade") else None
    is_recent = examined is not None and (assessment.date - examined.first).days <= RECENT_EXAM_DAYS
    outcome = next((each for each in (TODAYS_OUTCOME, "referable_dr") if each in assessment.forecast_outcomes), None)
    forecast = forecasts_of(outcome)[-1] if outcome else None

    said = []
    if TODAYS_OUTCOME in outcomes and not (is_recent and forecast):
        said.append((outcomes[TODAYS_OUTCOME], words["risk"]))
    if forecast:
        sentence = words["forecast_after_risk" if said else f"forecast_{outcome}"]
        said.append((outcomes[forecast], sentence.replace("{years}", str(FORECASTS[forecast].years))))
    if not said:
        return None
    headline, *later = (_capitalised(text.format(count=_in_words(each.risk, words))) for each, text in said)
    pictured = said[0][0]
    caution = words["less_certain"] if assessment.warnings else ""
    sentences = (f"{_range(pictured, words)} {caution}", *later)

    goals = usual_goals(assessment) if goals is None else goals
    lowered = what_if(assessment, **goals) if forecast and goals else None
    what_could_change = _what_if(lowered, forecast, outcomes[forecast], words) if lowered and forecast else ""
    return Numbers(pictured, headline, sentences, what_could_change)


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _in_words(risk: float, words: Words) -> str:
    count, bound = count_in_100(risk)
    return str(words[_COUNT_PHRASES[bound]]).format(count=count)


def _range(estimate: Estimate, words: Words) -> str:
    low, high = round(100 * estimate.low), round(100 * estimate.high)
    if low == high or (low, high) == (0, 100):
        return str(words["estimate"])
    key = "range_up_to" if low == 0 else "range_from" if high == 100 else "range"
    return str(words[key]).format(low=low, high=high)


def _what_if(lowered: WhatIf, forecast: str, now: Estimate, words: Words) -> str:
    """Say what lower values would do to the forecast, if that shows in a count of 100."""
    risk = lowered.outcomes[forecast].value
    if round(100 * risk) >= round(100 * now.risk):
        return ""
    goals = words["and"].join(words[f"goal_{name}"].format(value=each.shown) for name, each in lowered.targets.items())
    return str(words["what_if"]).format(goals=goals, count=_in_words(risk, words), years=FORECASTS[forecast].years)
