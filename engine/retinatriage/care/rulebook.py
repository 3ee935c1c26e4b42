"""The care rules as data: the form of the file that holds them."""

import tomllib
from datetime import date
from functools import cache
from typing import Literal

import msgspec

from retinatriage.care.result import Level
from retinatriage_resources import RESOURCES

Guideline = Literal["ada", "nhs"]


class Below(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    below: float
    """In the input's standard unit."""


Condition = frozenset[str] | Below
"""The choices that meet it, among which "blank" and "given" fit any input; or a limit on a number."""


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: str
    sources: tuple[str, ...]
    when: dict[str, Condition] = {}
    """Conditions that ask for care, so an invalid value meets them."""
    proven: dict[str, Condition] = {}
    """Conditions that allow a longer wait, so an invalid value never meets them."""
    guideline: Guideline | None = None
    above_threshold: bool = False
    level: Level = "routine"
    """A routine exam becomes due on its day."""
    after: Literal["last_exam", "onset", "today"] = "last_exam"
    months: int = 0
    weeks: int = 0
    replaces: tuple[str, ...] = ()
    text: str | None = None
    """Takes the place of the level's sentence."""


class Deceased(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    reason: str


class Rulebook(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    revised: date
    sources: dict[str, str]
    texts: dict[Level, dict[Literal["now", "later"], str]]
    deceased: Deceased
    rules: dict[str, Rule]


@cache
def rulebook() -> Rulebook:
    return msgspec.convert(tomllib.loads((RESOURCES / "rules" / "eye_exams.toml").read_text("utf-8")), Rulebook)
