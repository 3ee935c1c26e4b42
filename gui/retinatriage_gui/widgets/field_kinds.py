"""Chooses the kind of field for an input."""

from retinatriage.inputs.catalogue import Input
from retinatriage.inputs.kinds import Choice, Day, Quantity
from retinatriage_gui.widgets.fields import ChoiceField, DateField, Field, TextField
from retinatriage_gui.widgets.quantity_field import QuantityField


def field_for(spec: Input) -> Field:
    if isinstance(spec, Quantity):
        return QuantityField(spec)
    if isinstance(spec, Day):
        return DateField(spec)
    return ChoiceField(spec) if isinstance(spec, Choice) else TextField(spec)
