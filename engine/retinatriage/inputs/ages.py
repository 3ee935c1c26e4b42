"""The age from which a patient is scored, and the bands of age that may hold somebody younger."""

import re

from retinatriage.inputs.text import fold

YOUNGEST_AGE = 18
END_OF_YOUTH = 30
"""A band that starts under 18 and ends by this age may well hold a child. A wider one says no more than a blank."""

_GROUPING = r"band|bracket|bin(?:ned)?|cat(?:egory)?|class|code|group|grp|range|grupo|gruppe|faixa|tranche"
_BESIDE_AGE = (
    rf"(?:patient|pt|current|in|at|of|de|d|years?|yrs?|visit|exam|screening|baseline|index|encounter|{_GROUPING})"
)
_AGE = re.compile(rf"{_BESIDE_AGE}*(?:age|edad|idade|etaria|alters?){_BESIDE_AGE}*")
_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_YEARS = re.compile(r"aged?|years?(?:old)?|yrs?|y$|años|anos|ans|jahre")
_UP_TO = re.compile(rf"(?:<=?|≤|under|below|lessthan|upto){_NUMBER}|{_NUMBER}(?:and|or|&)(?:under|below|less|younger)")
_BETWEEN = re.compile(rf"([\[(]?)(-?[0-9]+(?:\.[0-9]+)?)(?:[-–—_,a]|to){_NUMBER}[\])]?")
_CHILD = re.compile(r"child(?:ren)?|pa?ediatric|minor|adolescent|teen(?:ager)?")


def names_the_age(name: str) -> bool:
    """Tell whether an input's name means the patient's age today, as `age_group` does and `age_at_onset` does not."""
    return bool(_AGE.fullmatch(name.replace("_", "")))


def names_a_grouping(name: str) -> bool:
    """Tell whether the numbers under a name of age are codes for bands, as under `age_category`."""
    return bool(re.search(_GROUPING, name))


def is_young_band(text: str) -> bool:
    """Tell whether a band of age lies under 18, as “0-17” does, or starts there and is narrow, as “15-24” is."""
    band = _YEARS.sub("", fold(text))
    if match := _UP_TO.fullmatch(band):
        return float(match[1] or match[2]) <= END_OF_YOUTH
    if match := _BETWEEN.fullmatch(band):
        bracket, start, end = match.groups()
        youngest = int(float(start)) + 1 if bracket == "(" else float(start)
        return youngest < YOUNGEST_AGE and float(end) <= END_OF_YOUTH
    return bool(_CHILD.fullmatch(band))
