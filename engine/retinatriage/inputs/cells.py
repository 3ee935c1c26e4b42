"""One cell of a list, read as the form would read the same value."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from retinatriage.inputs.checking import read_value
from retinatriage.inputs.dates import is_zero_date
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError, fold, is_blank
from retinatriage.inputs.vocabulary import answer_words

Retype = Callable[[str], tuple[str, str]]
"""Takes a cell. Gives the text to read, and a remark where that text says more than the cell did."""

_WHOLE = re.compile(r"([0-9]+)[.,]0+")
_MARKS = dict.fromkeys("1✓✔+", "yes") | {"0": "no", "none": "no"}


class Cell(NamedTuple):
    """What became of a cell. A blank has none of the three."""

    entry: Entry | None = None
    problem: str = ""
    """Why it was set aside, or what a note asks beside its entry."""
    remark: str = ""


BLANK = Cell()
YES = Cell(Entry("yes", "yes"))


def read_cell(name: str, text: str, retype: Retype, today: date) -> Cell:
    text = unicodedata.normalize("NFKC", tidy(text)).strip()
    if not text:
        return BLANK
    try:
        typed, remark = retype(text) if len(text) <= LONGEST_TEXT else (text, "")
        return Cell(read_value(name, typed, today)[1] if typed else None, "", remark)
    except UnreadableError as error:
        # Only now, since “none” is a grade.
        return BLANK if is_missing(text) else Cell(problem=str(error))


def tidy(text: str) -> str:
    """Drop the marks that keep a spreadsheet from treating text as a number."""
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text.removeprefix("'")


def is_missing(text: str) -> bool:
    """Tell whether a cell says, in any language, only that there is no value."""
    if is_blank(text) or is_zero_date(text):
        return True
    return len(text) <= LONGEST_TEXT and answer_words(text) in (["unknown"], ["no", "show"])


def code(text: str) -> str:
    """Return the form in which answers are compared. A spreadsheet writes 1 as 1.0."""
    return _WHOLE.sub(r"\1", fold(tidy(text))).removesuffix(".")


def yes_or_no(text: str) -> str:
    """Return “yes” or “no” for any way of writing one, and nothing for other text."""
    if code(text) in _MARKS:
        return _MARKS[code(text)]
    words = answer_words(text[:LONGEST_TEXT])
    return words[0] if words in (["yes"], ["no"]) and "?" not in text else ""
