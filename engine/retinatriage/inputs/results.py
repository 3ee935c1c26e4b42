"""A result as a file gives it, read by the same rules as a typed value."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from retinatriage.inputs.catalogue import CATALOGUE, units_of
from retinatriage.inputs.checking import read_value
from retinatriage.inputs.kinds import Entry, Quantity
from retinatriage.inputs.numbers import limit_remark, split_number, to_five_figures, without_flag
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.units import fits, in_catalogue
from retinatriage.inputs.vision import PER_EYE


class Reading(NamedTuple):
    entry: Entry
    """A number's `typed` has five figures at most, and its `value` has them all."""
    remark: str = ""


def read_result(name: str, text: str, stated_units: Sequence[str], today: date) -> Reading:
    """Read a result of an input, or of `urea`, whose unit stands apart from it. No unit is ever assumed."""
    spec = CATALOGUE["bun" if name == "urea" else name]
    if name in PER_EYE:
        # Vision tests have notations, not scales. Their readers take the unit as it is written.
        return Reading(read_value(name, " ".join((text, *stated_units[-1:])), today)[1])
    if not isinstance(spec, Quantity):
        return Reading(read_value(name, text, today)[1])
    number, units = split_number(without_flag(text)), units_of(name)
    if not number or (number.unit and stated_units and not fits([number.unit], units)):
        raise UnreadableError(f"“{text}” is not a number.")
    unit, factor = in_catalogue([*stated_units, number.unit] if number.unit else stated_units, units)
    spec.entry(number, unit, factor)
    value = number.value * factor
    entry = replace(spec.read(f"{to_five_figures(value)} {unit.symbol}"), value=unit.to_standard(value))
    return Reading(entry, limit_remark(text, entry.typed))
