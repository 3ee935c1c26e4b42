"""Counts, lists and numbers as people read them. Every English plural and every rounded value is made here."""

from collections.abc import Iterable
from decimal import Decimal

SHOWN_FIGURES = 3
_IRREGULAR = {"person": "people", "is": "are", "was": "were", "has": "have", "does": "do"}


def plural(noun: str, count: float = 2) -> str:
    """Return a noun, or a phrase that ends in one, in the form that goes with `count`."""
    if abs(count) == 1:
        return noun
    *first, last = noun.split(" ")
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif last.endswith("y") and last[-2] not in "aeiou":
        last = f"{last[:-1]}ies"
    else:
        last += "es" if last.endswith(("s", "x", "ch", "sh")) else "s"
    return " ".join((*first, last))


def agreeing(verb: str, count: float) -> str:
    """Return a verb, given in the singular ("is", "needs"), in the form that goes with `count`."""
    return verb if abs(count) == 1 else _IRREGULAR.get(verb, verb.removesuffix("s"))


def counted(count: float, noun: str, verb: str = "") -> str:
    """Return a count with its noun and any verb, both given in the singular: "1 patient is", "2,500 patients are"."""
    number = f"{int(count):,}" if count == int(count) else rounded(count)
    as_read = float(number.replace(",", ""))
    return f"{number} {plural(noun, as_read)} {agreeing(verb, as_read)}".rstrip()


def rounded(number: float) -> str:
    """Write a computed number to three significant figures, with all its whole digits and no exponent."""
    if abs(number) >= 10 ** (SHOWN_FIGURES - 1):
        return f"{number:.0f}"
    return f"{Decimal(f'{number + 0.0:.{SHOWN_FIGURES}g}'):f}"


def joined(items: Iterable[str], last_word: str = "and") -> str:
    """Return the likes of "age, sex and HbA1c"."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {last_word} {last}" if first else last
