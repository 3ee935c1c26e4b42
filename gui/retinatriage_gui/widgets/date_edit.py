"""A line for a date, which takes it as people type it on this computer and echoes how it was read."""

from datetime import date

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QLineEdit

from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.typed_dates import Convention, Period, read_day, read_period, year_first

DAYS_AHEAD = 3700
"""For an appointment or a deadline."""
_PATTERNS = {"dmy": "DD/MM/YYYY", "mdy": "MM/DD/YYYY", "ymd": "YYYY-MM-DD"}


def computers_convention() -> Convention:
    locale = QLocale()
    pattern = locale.dateFormat(QLocale.FormatType.ShortFormat).lower()
    order = "".join(sorted("dmy", key=pattern.find))
    return Convention(order if order in _PATTERNS else "ymd", [locale.monthName(month) for month in range(1, 13)])


class DateEdit(QLineEdit):
    """Once the user moves on, it holds the date with its month spelled out."""

    echoed = Signal(str)
    """With how the typing is read, or with nothing once the line itself shows that."""

    def __init__(self, days_ahead: int = 0) -> None:
        """`days_ahead` is how far in the future the date may lie, which settles a year that is short or left out."""
        super().__init__()
        self.days_ahead, self._convention = days_ahead, computers_convention()
        self.pattern = _PATTERNS[self._convention.order]
        self.setPlaceholderText(self.pattern)
        self.textChanged.connect(self._echo)
        self.editingFinished.connect(self.spell_out)

    def year_first(self) -> str:
        """Return the date as the engine takes it, or the text as it is if it cannot be read."""
        return year_first(self.text(), date.today(), self._convention, self.days_ahead)

    def day(self) -> date | None:
        """Return the day, or `None` for a blank. Anything else is refused under the line's accessible name."""
        text = self.text().strip()
        return read_day(self.accessibleName(), text, self._convention, self.days_ahead) if text else None

    def period(self) -> Period | None:
        """As `day`, where a month or a year will do."""
        if not (period := self._period()):
            self.day()  # For its refusal, unless the line is blank.
        return period

    def show_date(self, text: str) -> None:
        self.setText(text)
        self.spell_out()

    def spell_out(self) -> None:
        if (period := self._period()) and period.spelled != self.text():
            was_modified = self.isModified()
            self.setText(period.spelled)
            self.setModified(was_modified)

    def _period(self) -> Period | None:
        try:
            return read_period(self.text(), date.today(), self._convention, self.days_ahead)
        except UnreadableError:
            return None

    def _echo(self) -> None:
        period = self._period()
        self.echoed.emit(f"Read as {period.spelled}" if period and period.spelled != self.text() else "")
