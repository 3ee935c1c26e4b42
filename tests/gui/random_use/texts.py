"""What a user might type in a field, going by what the field calls itself."""

import re
from datetime import date, timedelta

from PySide6.QtWidgets import QLineEdit

from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.field_map import FieldScreening
from retinatriage.inputs.kinds import Quantity
from tests.gui.random_use.files import IDS, NAMES
from tests.gui.record_user import PASSPHRASE, visible_text

# All are too short to become the passphrase.
SLIPS = ("", "", "", "580", "-1", "7,5,", "high", "0.5", "140/90", "2999-01", "<i>&%", "f-1", "'\"")
USUAL = {
    "age": ("9", "47", "58", "83"),
    "birth_date": ("1960-03-04",),
    "diabetes_years": ("0", "4", "8,5", "21"),
    "systolic_bp": ("128", "142/88", "171"),
    "diastolic_bp": ("70", "84"),
}
_ID = re.compile(r"\b[FGf]-[0-9]+|EXAMPLE")
_RECOVERY_KEY = re.compile(r"(?:[A-Z2-7]{4}-){7}[A-Z2-7]{4}")


def sensible(line, rng):
    return rng.choice(_for_an_input(line.objectName()) or _for_another_field(line))


def _for_an_input(name):
    spec = CATALOGUE.get(name)
    if name in USUAL:
        return USUAL[name]
    if name == "patient_id":
        # The few who come often soon have retinopathy on record, and then get no score.
        return *IDS * 5, *(f"G-{number}" for number in range(10, 50))
    if isinstance(spec, FieldScreening):
        return "normal", "3", "p<5% T1 T2; p<1% CT", "unreliable"
    if isinstance(spec, Acuity):
        return "6/6", "20/30-2", "6/18", "0.5 decimal", "CF"
    if isinstance(spec, Quantity):
        low, high = spec.typical or spec.possible
        values = (low + (high - low) * share for share in (0.2, 0.4, 0.7))
        return [f"{unit.from_standard(value):.1f} {unit.symbol}" for value in values for unit in spec.units[:2]]
    return ()


def _for_another_field(line):
    called, around = f"{line.accessibleName()} {line.placeholderText()}", visible_text(line.window())
    if line.echoMode() != QLineEdit.EchoMode.Normal:
        return [PASSPHRASE]
    if "key" in called and (keys := _RECOVERY_KEY.findall(around)):
        return keys
    if "YYYY" in called or "date" in called.lower():
        return [*(str(date.today() - timedelta(days)) for days in (0, 0, 30, 900)), "3 months ago", "last year"]
    if "Search" in called:
        return "f", "ada", "F-2", ""
    if "ID" in called:
        return ("confirm" in called and _ID.findall(around)) or IDS
    return NAMES if "Name" in called else ("2", "15", "30")
