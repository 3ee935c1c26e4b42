"""A line for a date, which takes it as people type it on this computer and echoes how it was read."""

from datetime import date

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QLineEdit

from retinatriage.inputs.kinds import Day
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.typed_dates import Convention, Period, for_input, read_day, read_input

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

    def __init__(self, days_ahead: int = 0, name: str = "") -> None:
        """`days_ahead` is how far in the future the date may lie, which settles a year that is short or left out.

        `name` is that of the input, if it is one. Some have spellings of their own.
        """
        super().__init__()
        self.days_ahead, self._convention = days_ahead, computers_convention()
        self._name = name
        self.pattern = _PATTERNS[self._convention.order]
        self.setPlaceholderText(self.pattern)
        self.textChanged.connect(self._echo)
        self.editingFinished.connect(self.spell_out)

    def year_first(self) -> str:
        """Return the date as the engine takes it, or the text as it is if it cannot be read."""
        return for_input(self._spec(), self.text(), date.today(), self._convention)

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

    def _spec(self) -> Day:
        return Day(self._name, self.accessibleName(), self.days_ahead)

    def _period(self) -> Period | None:
        try:
            return read_input(self._spec(), self.text(), date.today(), self._convention)
        except UnreadableError:
            return None

    def _echo(self) -> None:
        period = self._period()
        self.echoed.emit(f"Read as {period.spelled}" if period and period.spelled != self.text() else "")
