"""Bands of a number, such as “<5”, “5-9”, “(10,20]” and “20+”."""

import re
from operator import ge, gt, le, lt

from retinatriage.inputs.text import fold

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_SIDES = {"<": lt, "under": lt, "<=": le, "≤": le, ">": gt, "over": gt, ">=": ge, "≥": ge}
_OPEN = re.compile(rf"({'|'.join(_SIDES)}){_NUMBER}|{_NUMBER}\+")
_CLOSED = re.compile(rf"([\[(]?){_NUMBER}(?:[-–,]|to){_NUMBER}([\])]?)")


def band_holds(band: str, number: float) -> bool:
    if match := _OPEN.fullmatch(fold(band)):
        return bool(_SIDES[match[1] or ">="](number, float(match[2] or match[3])))
    if match := _CLOSED.fullmatch(fold(band)):
        above, below = gt if match[1] == "(" else ge, lt if match[4] == ")" else le
        return bool(above(number, float(match[2])) and below(number, float(match[3])))
    return False
