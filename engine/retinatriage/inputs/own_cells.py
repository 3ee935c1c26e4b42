"""One cell of a list, read as a pack's own input."""

from retinatriage.inputs.cells import BLANK, Cell, code, is_missing, tidy, yes_or_no
from retinatriage.inputs.kinds import NO_YES
from retinatriage.inputs.numbers import limit_remark, split_number, without_flag
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError


def read_own_cell(own: OwnInput, text: str, decimal_mark: str = "") -> Cell:
    text = _trimmed(text)
    try:
        entry = own.spec.read(_as_option(own, text) if own.options else _as_number(text, decimal_mark))
    except UnreadableError as error:
        return BLANK if is_missing(text) else Cell(problem=str(error))
    return Cell(entry, remark="" if own.options else limit_remark(text, entry.typed))


def self_contained(text: str, decimal_mark: str) -> str:
    """Return a cell in a form that reads the same without its column, whose other cells showed the decimal mark."""
    text = _trimmed(text)
    if not decimal_mark or (number := split_number(without_flag(text), decimal_mark)) is None:
        return text
    is_plain = number == split_number(without_flag(text))
    return text if is_plain else f"{number.limit}{number.digits} {number.unit}".strip()


def _trimmed(text: str) -> str:
    return tidy(text).strip()[: LONGEST_TEXT + 1]


def _as_option(own: OwnInput, text: str) -> str:
    if own.options == NO_YES and (answer := yes_or_no(text)):
        return answer
    wanted = code(text)
    return next((option for option in own.options if wanted in map(code, (option, self_contained(option, ",")))), text)


def _as_number(text: str, decimal_mark: str) -> str:
    number = split_number(without_flag(text), decimal_mark)
    return f"{number.digits} {number.unit}" if number else text
