"""A list's risks and main reasons from one pack, carried through the course model where that applies."""

from typing import NamedTuple

import numpy as np

from retinatriage.care.answers import shown
from retinatriage.care.wording import MAIN_REASONS
from retinatriage.exchange.lists.columns import has_problem
from retinatriage.exchange.lists.progress import Progress
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.checking import ONSET_AGE
from retinatriage.inputs.vision import Eye
from retinatriage.models.course.exams import ColumnLookup, Exams, read_eye_exams
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.outcomes import ANY
from retinatriage.models.eyes import EITHER, eyes_of, inputs_of, result_name, seen_from
from retinatriage.models.onset import age_for_onset
from retinatriage.models.pack import UNREAD, Pack
from retinatriage.programme.reasons import Reasons

ROWS_AT_ONCE = 16_384
ROWS_FOR_REASONS = 100_000
"""Enough to show the values that a list holds."""
ALWAYS = 1
"""The ordinal of the first day of all."""


class Scores(NamedTuple):
    """Arrays run over the roster's rows."""

    risks: dict[str, np.ndarray]
    """By outcome, forecasts included. NaN where there is no score."""
    reasons: np.ndarray
    """As `Reasons.main` gives them, for the first outcome."""
    high_risk_from: np.ndarray
    """The ordinal of the day on which the risk passes the threshold, or infinity."""

    @classmethod
    def empty(cls, pack: Pack, rows: int) -> "Scores":
        forecaster = forecaster_for(pack)
        risks = {name: np.full(rows, np.nan) for name in (forecaster.labels if forecaster else pack.outcomes)}
        return cls(risks, np.zeros((rows, MAIN_REASONS), np.int16), np.full(rows, np.inf))


def columns_of(roster: Roster) -> ColumnLookup:
    def column(name: str) -> np.ndarray:
        if name != ONSET_AGE:
            return roster.numbers([name])[:, 0]
        ages = np.full(len(roster), np.nan)
        ages[list(roster.recalled)] = np.array([given.number(name) for given in roster.recalled.values()], float)
        return ages

    return column


def known_inputs(roster: Roster, pack: Pack) -> dict[str, np.ndarray]:
    return {name: ~np.isnan(roster.numbers([name])[:, 0]) for name in inputs_of(pack)}


def rows_for(pack: Pack, roster: Roster, eye: Eye = "right") -> np.ndarray:
    """Return the roster's rows as a pack takes them when it answers for `eye`."""
    rows = roster.numbers([seen_from(eye, name) for name in pack.inputs])
    if pack.takes_onset:
        rows[:, pack.inputs.index("age")] = age_for_onset(columns_of(roster))
    for name in pack.informative_blanks:
        rows[has_problem(roster.cells(seen_from(eye, name))), pack.inputs.index(name)] = UNREAD
    return pack.from_catalogue(rows)


def score_into(
    scores: Scores,
    roster: Roster,
    chosen: np.ndarray,
    pack: Pack,
    exams: Exams,
    threshold: tuple[str, float] | None,
    progress: Progress,
    explain: bool,
) -> None:
    """Fill in the rows that `chosen` marks. `threshold` is as `threshold_of` gives it."""
    if not len(scored := np.flatnonzero(chosen)):
        return
    all_rows, forecaster = rows_for(pack, roster), forecaster_for(pack)
    explained = ANY if forecaster else next(iter(pack.outcomes))
    sample = pack.marked(all_rows[scored[:: len(scored) // ROWS_FOR_REASONS + 1]])
    reasons = Reasons(pack, explained, sample) if explain else None
    for start in range(0, len(scored), ROWS_AT_ONCE):
        progress("Scoring", start / len(scored))
        part = scored[start : start + ROWS_AT_ONCE]
        rows, exam = all_rows[part], exams.take(part)
        risks = prevalence = pack.risks(rows)
        if reasons:
            scores.reasons[part] = reasons.main(pack.marked(rows), prevalence[explained], exam)
        if forecaster and threshold:
            risks = forecaster.risks(rows, prevalence, exam)
            days = forecaster.days_until(threshold[1], rows, prevalence, exam)
            scores.high_risk_from[part] = roster.today.toordinal() + days
        elif threshold and threshold[0] in risks:
            scores.high_risk_from[part] = np.where(risks[threshold[0]] >= threshold[1], ALWAYS, np.inf)
        for name, each in risks.items():
            scores.risks[name][part] = each


def score_eyes(
    roster: Roster, pack: Pack, chosen: np.ndarray, exams: Exams, progress: Progress
) -> dict[str, np.ndarray]:
    """Return each eye's risks by result name, for the rows that `chosen` marks."""
    if not (outcomes := [name for name in pack.outcomes if name.startswith(EITHER)]):
        return {}
    skilled = shown(pack, known_inputs(roster, pack)) if pack.card.skills else {}
    forecaster, eye_exams = forecaster_for(pack), read_eye_exams(columns_of(roster), exams)
    risks = {}
    for place, eye in enumerate(eyes_of(pack)):
        progress("Scoring each eye", place / 2)
        rows = rows_for(pack, roster, eye)[chosen]
        found = pack.risks(rows)
        if forecaster:
            found = forecaster.risks(rows, found, exams.take(chosen), eye_exams[eye].take(chosen))
        for outcome in outcomes:
            name = result_name(eye, outcome)
            own = risks[name] = np.full(len(roster), np.nan)
            own[chosen] = found[outcome]
            if skilled:
                own[~skilled[name]] = np.nan
            if forecaster and outcome in forecaster.of_any_retinopathy:
                own[eye_exams[eye].mild] = np.nan
    return risks
