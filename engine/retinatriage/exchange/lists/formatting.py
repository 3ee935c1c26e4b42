"""Columns of values as the text of their cells. A column at a time is several times as quick as a cell at a time."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import msgspec

Format = Callable[[Sequence[str]], Sequence[str]]


def formatted(values: Sequence[Any], texts: Format, numbers: Format) -> Sequence[str]:
    """Pass a column of text through `texts`, or one of numbers as digits through `numbers`. `None` is a blank."""
    if isinstance(values[0], str):
        return texts(values)
    # A JSON array holds each number in the fewest digits that give it back.
    digits = msgspec.json.encode(values).decode()[1:-1]
    if '"' in digits:
        return [formatted([value], texts, numbers)[0] for value in values]
    return numbers(digits.replace("null", "").split(","))


def holding(texts: Collection[str], marks: Iterable[str]) -> set[str]:
    """Pick out the texts that hold any of `marks`."""
    all_text = "".join(texts)
    return {text for mark in marks if mark in all_text for text in texts if mark in text}


def replaced(texts: Sequence[str], replacements: Mapping[str, str]) -> Sequence[str]:
    return list(map(replacements.get, texts, texts)) if replacements else texts
