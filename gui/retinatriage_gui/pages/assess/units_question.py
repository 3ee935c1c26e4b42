"""Asks whether the clinic uses SI units, as soon as a value or the computer's country suggests it.

Until it is answered, no bare number that either answer would fit is scored.
"""

from PySide6.QtCore import QLocale

from retinatriage_gui.context import Context
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button
from retinatriage_gui.widgets.quantity_field import QuantityField

QUESTION = "{} Are your lab’s results in SI units (mmol/L, g/L) or US units (mg/dL, g/dL)?"
US_OR_UNKNOWN = QLocale.Country.UnitedStates, QLocale.Country.AnyCountry
UNSETTLED = "Its unit is not known yet. Answer the question about units, or type the unit."


class UnitsQuestion(Notice):
    def __init__(self, context: Context, form: Form) -> None:
        super().__init__(button("&SI units", self._use_si), button("&US units", self._keep_us))
        self._context, self._form = context, form
        form.changed.connect(self._follow)
        context.settings_changed.connect(self._follow)

    def problems(self) -> dict[str, str]:
        """Name the bare numbers that either answer would read differently."""
        return {field.spec.name: UNSETTLED for field in self._quantities() if field.may_be_si()} if self._sign() else {}

    def _quantities(self) -> list[QuantityField]:
        return [field for field in self._form.fields.values() if isinstance(field, QuantityField)]

    def _sign(self) -> str:
        """Say what suggests SI units, while the clinic has not said which it uses."""
        if self._context.settings.units == "si" or self._context.settings.units_confirmed:
            return ""
        fields = self._quantities()
        if plain := next((field for field in fields if field.suggests_si()), None):
            return f"{plain.spec.label} looks like an SI value."
        unsure = next((field for field in fields if field.may_be_si()), None)
        return f"{unsure.spec.label} fits either unit." if unsure and QLocale().territory() not in US_OR_UNKNOWN else ""

    def _follow(self) -> None:
        self.say(QUESTION.format(sign) if (sign := self._sign()) else "", warning=True)

    def _use_si(self) -> None:
        for field in self._quantities():
            field.take_bare_number_as_si()
        self._context.change_settings(units="si", units_confirmed=True)

    def _keep_us(self) -> None:
        self._context.change_settings(units_confirmed=True)
