"""Columns of values as the text of their cells. A column at a time is several times as quick as a cell at a time."""

from collections.abc import Callable, Iterable, Sequence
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


def rewritten(texts: Sequence[str], marks: Iterable[str], rewrite: Callable[[str], str]) -> Sequence[str]:
    """Rewrite the texts that hold any of `marks`, each different one once."""
    all_text = "".join(texts)
    marked = {text for mark in marks if mark in all_text for text in texts if mark in text}
    if not marked:
        return texts
    changed = {text: rewrite(text) for text in marked}
    return [changed.get(text, text) for text in texts]
