"""An assessment: all that was typed, decided and explained, as it is shown, printed and stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from retinatriage.inputs.kinds import Entry
from retinatriage.models.estimate import Estimate

Level = Literal["urgent", "refer", "due", "routine"]


@dataclass(frozen=True)
class ModelVersion:
    id: str
    version: str


@dataclass(frozen=True)
class Action:
    """What the care rules ask for."""

    level: Level
    text: str
    next_exam: date | None
    """The latest day for the next eye exam; `None` only for a patient who has died."""
    reasons: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assessment:
    """Saved records hold this as JSON, so a field added later needs a default, and none is renamed."""

    model: ModelVersion
    date: date
    inputs: Mapping[str, Entry]
    outcomes: Mapping[str, Estimate]
    """Empty where valid input cannot be scored; `warnings` then gives the reason."""
    missing: tuple[str, ...]
    """The model's inputs that were blank, the most telling first."""
    warnings: tuple[str, ...]
    action: Action
