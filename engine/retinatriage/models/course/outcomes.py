"""The names of the outcomes that the course model gives. This module needs no numpy."""

from typing import NamedTuple

from retinatriage.words import counted

ANY, REFERABLE = "any_dr", "referable_dr"
PAIR = (ANY, REFERABLE)
"""The order of a pair of risks."""
HORIZONS = (1, 2, 5)
"""In years from today."""
EXAM = "last_exam_grade"
"""The input under whose name the last exam has its bar in a waterfall."""
EXAM_INPUTS = ("last_exam_date", EXAM)
"""Those without which an exam says nothing."""


class Forecast(NamedTuple):
    outcome: str
    years: int

    @property
    def period(self) -> str:
        return counted(self.years, "year")


FORECASTS = {f"{outcome}_{years}y": Forecast(outcome, years) for outcome in (REFERABLE, ANY) for years in HORIZONS}
"""By outcome name. Each is the chance of having the outcome by then."""


def present_outcome(name: str) -> str:
    """Return the outcome that a forecast carries forward. Any other outcome is its own."""
    return FORECASTS[name].outcome if name in FORECASTS else name


def forecasts_of(outcome: str) -> list[str]:
    return [name for name, forecast in FORECASTS.items() if forecast.outcome == outcome]
