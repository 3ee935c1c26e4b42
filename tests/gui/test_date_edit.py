from datetime import date
from functools import partial

from PySide6.QtCore import QLocale

from retinatriage.inputs.typed_dates import read_period, spelled
from retinatriage_gui.widgets.date_edit import computers_convention


def test_a_spelled_date_reads_back_the_same_in_every_locale(request):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    days = [date(2026, month, 3) for month in range(1, 13)]
    for locale in QLocale.matchingLocales(
        QLocale.Language.AnyLanguage, QLocale.Script.AnyScript, QLocale.Country.AnyCountry
    ):
        QLocale.setDefault(locale)
        convention = computers_convention()
        assert [read_period(spelled(day), days[-1], convention).first for day in days] == days, locale.name()
