"""From a unit as a laboratory states it to one of the catalogue's.

Only scale is worked out here, from UCUM's grammar. What a mole weighs, and the limits, stay with the catalogue.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import isclose
from typing import NamedTuple

from retinatriage.inputs.kinds import Unit, UnreadableError, fold

LONGEST_UNIT = 40

# Many senders write in capitals, so case cannot count, and “M” is milli: nobody weighs glucose in megagrams.
_PREFIXES = {"": 0, "k": 3, "h": 2, "da": 1, "d": -1, "c": -2, "m": -3, "u": -6, "mc": -6, "n": -9, "p": -12, "f": -15}
_ATOMS = {
    "g": ("g", 1, 1.0),
    "mol": ("mol", 1, 1.0),
    "l": ("m", 3, 1e-3),
    "m": ("m", 1, 1.0),
    "pa": ("pa", 1, 1.0),
    "m[hg]": ("pa", 1, 133_322.0),
    "mhg": ("pa", 1, 133_322.0),
    "s": ("s", 1, 1.0),
    "min": ("s", 1, 60.0),
    "h": ("s", 1, 3600.0),
    "a": ("s", 1, 31_557_600.0),
    "hz": ("s", -1, 1.0),
}
_TERM = re.compile(
    rf"(?P<prefix>{'|'.join(_PREFIXES)})(?P<atom>{'|'.join(map(re.escape, _ATOMS))})\^?(?P<power>[-+]?[1-3])?"
    r"|10[*^](?P<tens>[-+]?[0-9]{1,2})|(?P<number>[1-9][0-9]{0,5})|%|"
)
_RESPELT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^mdc_dim_(x_)?|\{[^{}]*\}|beats?", ""),
        (r"\(?(creat(inine)?|cr|calc|(oftotal)?hg?b|(hb)?a1c|ngsp|dcct|ifcc)\)?$", ""),
        (r"_per_", "/"),
        (r"(?<=milli)_|(?<=micro)_", ""),
        (r"milli", "m"),
        (r"micro", "u"),
        (r"grams?|gms?", "g"),
        (r"moles?", "mol"),
        (r"minute", "min"),
        (r"^years$", "a"),
        (r"g%$", "g/dl"),
        (r"^([mu])m$", r"\1mol/l"),
        (r"^([mu]?(?:mol|g))(d?l|m?mol)$", r"\1/\2"),
        (r"/(100+)([a-z]+)$", r"/(\1.\2)"),
    )
]


class _Size(NamedTuple):
    kind: frozenset[tuple[tuple[str, bool], int]]
    """Powers above and below the line, not cancelled: mmol/mol and % are two scales of HbA1c, not one."""
    factor: float


def in_catalogue(stated: Sequence[str], units: Sequence[Unit]) -> tuple[Unit, float]:
    """The one of `units` that is meant, and what a number must be multiplied by to be in it."""
    if not stated:
        if len(units) == 1:
            return units[0], 1.0
        raise UnreadableError("It states no unit.")
    meant = [_match(text, tuple(units)) for text in stated if _size(text) or _match(text, tuple(units))]
    if not (first := next(filter(None, meant), None)):
        expected = " or ".join(dict.fromkeys(_symbol(unit) for unit in units))
        raise UnreadableError(f"“{stated[0]}” cannot be its unit, which is {expected}.")
    if not all(other and other[0] == first[0] and isclose(other[1], first[1]) for other in meant):
        raise UnreadableError(f"It states two units: {' and '.join(stated)}.")
    return first


def fits(stated: Sequence[str], units: Sequence[Unit]) -> bool:
    return any(_match(text, tuple(units)) for text in stated)


def _symbol(unit: Unit) -> str:
    return unit.symbol.split()[0]


@lru_cache(4096)
def _match(text: str, units: tuple[Unit, ...]) -> tuple[Unit, float] | None:
    for unit in units:
        if fold(text).removeprefix("mdc_dim_") in map(fold, (unit.symbol, *unit.spellings)):
            return unit, 1.0
    for unit in units:
        if (given := _size(text)) and (own := _size(_symbol(unit))) and given.kind == own.kind:
            return unit, given.factor / own.factor
    return None


@lru_cache(4096)
def _size(text: str) -> _Size | None:
    if len(text) > LONGEST_UNIT:
        return None
    text = fold(text)
    for pattern, replacement in _RESPELT:
        text = pattern.sub(replacement, text)
    if not text or text.count("(") != text.count(")"):
        return None
    powers: Counter[tuple[str, bool]] = Counter()
    factor, brackets, sign = 1.0, [1], 1
    for token in re.split(r"([./()])", text):
        if token in (".", "/"):
            sign = brackets[-1] * (1 if token == "." else -1)
        elif token == "(":
            brackets.append(sign)
        elif token == ")" and len(brackets) > 1:
            brackets.pop()
        elif not (term := _TERM.fullmatch(token)):
            return None
        elif term["atom"]:
            base, dimension, size = _ATOMS[term["atom"]]
            power = sign * int(term["power"] or 1)
            factor *= (10.0 ** _PREFIXES[term["prefix"]] * size) ** power
            powers[base, power * dimension > 0] += power * dimension
        elif token:
            factor *= (0.01 if token == "%" else float(term["number"] or f"1e{term['tens']}")) ** sign
    return _Size(frozenset(powers.items()), factor) if 1e-30 < factor < 1e30 else None
