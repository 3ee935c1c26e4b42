"""Dates as people type them: in the computer's order, with a month's name, or as a month or a year alone."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from retinatriage.errors import RefusedError
from retinatriage.inputs.kinds import Day
from retinatriage.inputs.text import UnreadableError

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_NAMED_DAYS = {"today": 0, "yesterday": -1, "tomorrow": 1}
_AGO = re.compile(r"([0-9]{1,3}) ?(d|days?|w|wks?|weeks?|mo|mos|months?|y|yrs?|years?)(?: ago)?")
_DAYS_IN = {"d": 1, "w": 7, "m": 30.44, "y": 365.25}
_PART = re.compile(r"([0-9]+)(?:st|nd|rd|th|er)?|([^\W\d_]+)")
_FILLERS = {"of", "the", "de"}
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2}))?")


class Convention(NamedTuple):
    """How dates are written where the text was typed."""

    order: str = ""
    """“dmy”, “mdy” or “ymd”. Without one, three numbers are read only if the year comes first."""
    months: Sequence[str] = ()
    """Their names in the computer's language. The English ones are always read."""


class Period(NamedTuple):
    """A day, a month or a year."""

    first: date
    last: date

    @property
    def is_a_day(self) -> bool:
        return self.first == self.last

    @property
    def spelled(self) -> str:
        """As “3 Apr 2026”, “Apr 2026” or “2026”, which read the same way in every convention."""
        if self.first.month != self.last.month:
            return str(self.first.year)
        month = f"{MONTHS[self.first.month - 1][:3]} {self.first.year}"
        return f"{self.first.day} {month}" if self.is_a_day else month


ANYWHERE = Convention()


def spelled(day: date) -> str:
    return Period(day, day).spelled


def read_period(text: str, today: date, convention: Convention = ANYWHERE, days_ahead: int = 0) -> Period:
    """Read a day, a month or a year. A year that is short or left out is the latest within `days_ahead`."""
    text = year_first(text, today, convention, days_ahead)
    if not (match := _PERIOD.fullmatch(text)):
        day = _day(text)
        return Period(day, day)
    first = _day(f"{match[1]}-{match[2] or 1}-1")
    month = first.month if match[2] else 12
    return Period(first, date(first.year, month, monthrange(first.year, month)[1]))


def read_day(label: str, text: str, convention: Convention = ANYWHERE, days_ahead: int = 0) -> date:
    """Read a date that must be one day, such as an appointment's. `label` names it in a refusal."""
    try:
        return whole_day(read_period(text, date.today(), convention, days_ahead))
    except UnreadableError as error:
        raise RefusedError(f"{label}: {error}") from None


def whole_day(period: Period) -> date:
    if not period.is_a_day:
        raise UnreadableError(f"{period.spelled} is not one day. Type the day, the month and the year.")
    return period.first


def year_first(text: str, today: date, convention: Convention = ANYWHERE, days_ahead: int = 0) -> str:
    """Rewrite a date as YYYY-MM-DD, YYYY-MM or YYYY. Text that is none, or could be two, comes back as it is."""
    text = text.strip()
    folded = " ".join(text.casefold().split())
    if folded in _NAMED_DAYS:
        return str(today + timedelta(_NAMED_DAYS[folded]))
    if (ago := _AGO.fullmatch(folded)) and (folded.endswith("ago") or not days_ahead):
        return str(today - timedelta(round(int(ago[1]) * _DAYS_IN[ago[2][0]])))

    parts = _PART.findall(folded)
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word and word not in _FILLERS]
    latest = today + timedelta(days_ahead)
    if not words:
        found = _from_numbers(numbers, convention.order)
    elif len(words) == 1 and (month := _month_named(words[0], convention)):
        found = _with_month(month, numbers, bool(parts[0][0]), today, days_ahead)
    else:
        found = None
    if not found or len(found[0]) not in (2, 4) or any(len(part) > 2 for part in found[1:]):
        return text
    year, *rest = found
    if len(year) == 2:
        year = str(latest.year - (latest.year - int(year)) % 100)
    return "-".join((year, *(part.zfill(2) for part in rest)))


def _day(text: str) -> date:
    return date.fromisoformat(Day("", "").read(text).typed)


def _month_named(word: str, convention: Convention) -> str:
    """Return the number of the one month whose name begins so, or nothing."""
    for names in (convention.months, MONTHS):
        fitting = [str(place) for place, name in enumerate(names, 1) if name.casefold().startswith(word)]
        if len(word) >= 3 and len(fitting) == 1:
            return fitting[0]
    return ""


def _from_numbers(numbers: list[str], order: str) -> Sequence[str] | None:
    """Return the year, and then any month and day."""
    if len(numbers) == 1 and len(numbers[0]) in (6, 8):
        numbers = _split_digits(numbers[0], order)
    if numbers and len(numbers) <= 3 and len(numbers[0]) == 4:
        return numbers
    if len(numbers) == 2 and len(numbers[1]) == 4:
        return numbers[::-1]
    if len(numbers) != 3 or not order or any(len(number) > 4 for number in numbers):
        return None
    first, second, year = numbers
    if order == "ymd" and len(year) < 4:
        return numbers
    if (int(first) > 12) != (int(second) > 12):
        # Only one of the two can be the month, whatever the computer's order.
        return year, *sorted((first, second), key=int)
    return {"dmy": (year, second, first), "mdy": (year, first, second)}.get(order)


def _split_digits(digits: str, order: str) -> list[str]:
    """Part a date that was typed without separators."""
    if len(digits) == 8 and digits[4:6] <= "12":  # No year begins so.
        return [digits[:4], digits[4:6], digits[6:]]
    return [digits[:2], digits[2:4], digits[4:]] if order else [digits]


def _with_month(month: str, numbers: list[str], day_first: bool, today: date, days_ahead: int) -> Sequence[str] | None:
    """Return the year, the month and any day."""
    if len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return year, month, day
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return numbers[0], month
    # In the past, “Mar 24” may be a day or a year.
    if len(numbers) > 1 or any(len(number) > 2 for number in numbers) or (numbers and not (day_first or days_ahead)):
        return None
    typed, now = (int(month), *map(int, numbers)), (today.month, today.day)[: 1 + len(numbers)]
    if days_ahead:
        return str(today.year + 1 if typed < now else today.year), month, *numbers
    return str(today.year - 1 if typed > now else today.year), month, *numbers
