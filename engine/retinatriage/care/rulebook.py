"""The care rules as data: the form of the file that holds them."""

import tomllib
from datetime import date
from functools import cache
from math import inf
from typing import Literal

import msgspec

from retinatriage.care.result import Level
from retinatriage.inputs.vision import EYES, Eye
from retinatriage_resources import RESOURCES

Guideline = Literal["ada", "nhs"]

FOR_REFERABLE_DISEASE = ("moderate", "severe", "proliferative", "oedema")
"""How the names of the rules for it end."""


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """In the input's standard unit, which for an acuity is logMAR."""

    below: float = inf
    above: float = -inf
    letters_lost: float | None = None
    """The least that an acuity has fallen since the last visit that measured it."""
    twice: bool = False
    """Whether the last test before this one must have been within the limits too."""


Condition = frozenset[str] | Limits
"""The choices that meet it, among which "blank" and "given" fit any input; or limits on a number."""


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: str
    sources: tuple[str, ...]
    label: str = ""
    """The finding in two or three words, for a referral."""
    when: dict[str, Condition] = {}
    """Conditions that ask for care, so an invalid value meets them."""
    proven: dict[str, Condition] = {}
    """Conditions that allow a longer wait, so an invalid value never meets them."""
    during: str = ""
    unless: tuple[str, ...] = ()
    """With `during`, circumstances as `care.circumstances` names them. A rule for referral takes none."""
    guideline: Guideline | None = None
    above_threshold: bool = False
    level: Level = "routine"
    """A routine exam becomes due on its day."""
    after: Literal["last_exam", "onset", "today", "test", "circumstance"] = "last_exam"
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
    texts: dict[Level, dict[Literal["now", "later", "under_a_specialist"], str]]
    deceased: Deceased
    unclear: Rule
    referral_in_pregnancy: Rule
    rules: dict[str, Rule]


@cache
def rulebook() -> Rulebook:
    """A rule whose name starts with EYE becomes one for each eye."""
    book = msgspec.convert(tomllib.loads((RESOURCES / "rules" / "eye_exams.toml").read_text("utf-8")), Rulebook)
    rules = {
        name.replace("EYE", eye): _for_eye(rule, eye) if name.startswith("EYE") else rule
        for name, rule in book.rules.items()
        for eye in EYES
    }
    return msgspec.structs.replace(book, rules=rules)


def _for_eye(rule: Rule, eye: Eye) -> Rule:
    fellow = next(other for other in EYES if other != eye)
    text = msgspec.json.encode(rule).decode().replace("EYE", eye).replace("FELLOW", fellow)
    return msgspec.json.decode(text, type=Rule)
