"""An assessment: all that was typed, decided and explained, as it is shown, printed and stored."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.vision import EYES, Eye
from retinatriage.models.course.outcomes import EXAM, FORECASTS
from retinatriage.models.estimate import NO_VALUE, Estimate

Level = Literal["urgent", "refer", "due", "routine"]
REFERRALS: tuple[Level, ...] = ("urgent", "refer")


def eye_of(outcome: str) -> Eye | None:
    """`None` for an outcome of the person."""
    return next((eye for eye in EYES if outcome.startswith(f"{eye}_")), None)


@dataclass(frozen=True)
class ModelVersion:
    id: str
    version: str


@dataclass(frozen=True)
class Action:
    """What the care rules ask for."""

    level: Level
    text: str
    next_exam: datetime.date | None
    """The latest day for the next eye exam; `None` only for a patient who has died."""
    reasons: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assessment:
    """Saved records hold this as JSON, so a field added later needs a default, and none is renamed."""

    model: ModelVersion
    date: datetime.date
    inputs: Mapping[str, Entry]
    outcomes: Mapping[str, Estimate]
    """Empty where valid input cannot be scored; `warnings` then gives the reason."""
    missing: tuple[str, ...]
    """The model's inputs that were blank, the most telling first."""
    warnings: tuple[str, ...]
    action: Action
    other_models: tuple[ModelVersion, ...] = ()
    """Those that had a part in `outcomes` beside `model`."""
    notes: tuple[str, ...] = ()
    """How to read the results for each eye, and the questions that the tests given cannot answer."""
    on_record: Mapping[str, Entry] = field(default_factory=dict)
    """The values that the patient's record added to `inputs`, or that stood in the place of one of them."""
    recorded_on: Mapping[str, datetime.date] = field(default_factory=dict)
    """The day of each of `on_record`."""
    oedema: Mapping[Eye, bool] = field(default_factory=dict)
    """For each eye that an exam on record answers for."""
    course: str = ""
    """The version of the course model, if it had a part in `outcomes`."""
    last_exam: str = ""
    """The exam that the risks start from, in the words of its bar."""
    note: str = ""
    """The clinician's own words."""
    under_a_specialist: bool = False
    """Whether one has seen the patient for referable disease, and may still be treating it."""
    is_an_emergency: bool = False
    """Whether the record holds a red flag that awaits a specialist, which a list may have given only in words."""

    @property
    def bar_inputs(self) -> Mapping[str, Entry]:
        """The value to show beside each bar of a waterfall."""
        with_a_bar = (name for estimate in self.outcomes.values() for name in estimate.contributions)
        values = dict.fromkeys(with_a_bar, Entry(NO_VALUE, NO_VALUE)) | self.all_inputs
        return values | {EXAM: Entry(self.last_exam, self.last_exam)} if self.last_exam else values

    @property
    def present(self) -> dict[str, Estimate]:
        """The outcomes that are about today, without the forecasts."""
        return {name: estimate for name, estimate in self.outcomes.items() if name not in FORECASTS}

    @property
    def all_inputs(self) -> dict[str, Entry]:
        """Every value that the action and the risks rest on, in the catalogue's order."""
        both = {**self.inputs, **self.on_record}
        return {name: both[name] for name in CATALOGUE.in_order(both)}

    @property
    def forecast_outcomes(self) -> list[str]:
        """The present outcomes that have forecasts, referable disease first."""
        return list(dict.fromkeys(each.outcome for name, each in FORECASTS.items() if name in self.outcomes))

    def outcomes_of(self, eye: Eye | None) -> list[str]:
        return [name for name in self.present if eye_of(name) == eye]

    @property
    def is_by_eye(self) -> bool:
        return any(map(eye_of, self.outcomes))
