"""Dates as people type them: in the computer's order, with a month's name, or as a month or a year alone."""

import re
from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from retinatriage.errors import RefusedError
from retinatriage.inputs.kinds import Day, Entry
from retinatriage.inputs.text import UnreadableError

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

RECENT_DAYS = 92
"""A symptom's onset of “3/12” may be a day or three months. It is left as typed if that day is as recent as this."""

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {"tomorrow": 1, "last night": -1}
_NAMED_DAYS |= dict.fromkeys(("today", "now", "tonight", "this morning", "this afternoon", "this evening"), 0)
_NAMED_DAYS |= {f"yesterday{part}": -1 for part in ("", " morning", " afternoon", " evening")}
_WEEKDAY = re.compile(r"(last )?([a-z]{3,})(?: (?:morning|afternoon|evening|night))?")
_AGO = re.compile(r"(?:([0-9]{1,3}) ?|a |last |(this) )(d|days?|w|wks?|weeks?|mo|mos|months?|y|yrs?|years?)(?: ago)?")
_YEAR_DAYS = 366
_WEEK_OF = "week of "
_TWO_NUMBERS = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\.?")
_SHORTHAND = {"7": ("days", 21), "52": ("weeks", 52), "12": ("months", 18)}
"""Clinicians' 2/7, 3/52 and 6/12, each with the highest count that is written so."""
_ISO_IN_TEXT = re.compile(r"(?<![\w./-])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![\w/-]|\.\w)")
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
    """A day, a week, a month or a year."""

    first: date
    last: date

    @property
    def is_a_day(self) -> bool:
        return self.first == self.last

    @property
    def is_a_week(self) -> bool:
        return (self.last - self.first).days == len(_WEEKDAYS) - 1

    @property
    def is_a_year(self) -> bool:
        return self.first.month != self.last.month and not self.is_a_week

    @property
    def typed(self) -> str:
        """As an entry keeps it: a day in ISO form, and a longer period spelled."""
        return str(self.first) if self.is_a_day else self.spelled

    @property
    def spelled(self) -> str:
        """As “3 Apr 2026”, “week of 6 Apr 2026”, “Apr 2026” or “2026”, which read the same in every convention."""
        if self.is_a_week:
            return f"{_WEEK_OF}{spelled(self.first)}"
        if self.is_a_year:
            return str(self.first.year)
        month = f"{MONTHS[self.first.month - 1][:3]} {self.first.year}"
        return f"{self.first.day} {month}" if self.is_a_day else month


ANYWHERE = Convention()


def spelled(day: date) -> str:
    return Period(day, day).spelled


def with_dates_spelled(text: str) -> str:
    """Spell each ISO date in a sentence. One that is part of a file's name or of a code stays."""

    def spell(match: re.Match[str]) -> str:
        with suppress(ValueError):
            return spelled(date.fromisoformat(match[0]))
        return match[0]

    return _ISO_IN_TEXT.sub(spell, text)


def period_of(entry: Entry) -> Period:
    """Return the days that a date's entry may mean. Its value is only the one that stands for them."""
    day = date.fromisoformat(str(entry.value))
    return Period(day, day) if entry.typed == entry.value else read_period(entry.typed, day)


def read_period(text: str, today: date, convention: Convention = ANYWHERE, days_ahead: int = 0) -> Period:
    """Read a day or a longer period. A year that is short or left out is the latest within `days_ahead`."""
    text = year_first(text, today, convention, days_ahead)
    if text.startswith(_WEEK_OF):
        monday = _monday_of(_day(text.removeprefix(_WEEK_OF)))
        return Period(monday, monday + min(timedelta(6), date.max - monday))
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
    if folded.startswith(_WEEK_OF):
        return _WEEK_OF + _absolute(folded.removeprefix(_WEEK_OF), today, convention, days_ahead)
    return _relative(folded, today, days_ahead) or _absolute(text, today, convention, days_ahead)


def for_input(spec: Day, text: str, today: date, convention: Convention = ANYWHERE) -> str:
    """As `year_first`, with the spellings that suit one input."""
    if spec.name == "symptom_onset":
        return _onset(text, today, convention)
    if spec.name == "birth_date" and _relative(" ".join(text.casefold().split()), today, 0):
        return text.strip()
    return year_first(text, today, convention, spec.days_ahead)


def read_input(spec: Day, text: str, today: date, convention: Convention = ANYWHERE) -> Period:
    """As `read_period`, with the spellings that suit one input."""
    text = for_input(spec, text, today, convention)
    if _relative(" ".join(text.casefold().split()), today, 0) and spec.name == "birth_date":
        raise UnreadableError(f"“{text}” gives no birthday. Type the date or its year, or enter the age instead.")
    return read_period(text, today, convention, spec.days_ahead)


def _onset(text: str, today: date, convention: Convention) -> str:
    """Symptoms are recent, so two numbers are a day and a month, or else a clinician's shorthand."""
    bare = re.sub(r"(?i)^(since|for) +", "", text.strip())
    if not (match := _TWO_NUMBERS.fullmatch(bare)):
        return year_first(bare, today, convention)
    first, separator, second = match.groups()
    orders = [convention.order] if convention.order else ["dmy", "mdy"]
    days = {day for order in orders if (day := _latest_day(first, second, order, today))}
    unit, most = _SHORTHAND.get(second, ("", 0))
    if separator == "/" and 0 < int(first) <= most:
        may_be_a_day = any((today - day).days <= RECENT_DAYS for day in days)
        return bare if may_be_a_day else _relative(f"{first} {unit}", today, 0)
    return str(days.pop()) if len(days) == 1 else bare


def _latest_day(first: str, second: str, order: str, today: date) -> date | None:
    """Return the last day up to today that two numbers can name."""
    day, month = _day_and_month(first, second, order)
    with suppress(ValueError):
        return date(today.year - ((month, day) > (today.month, today.day)), month, day)
    return None


def _day_and_month(first: str, second: str, order: str) -> tuple[int, int]:
    day_first = int(first) > 12 or (order == "dmy" and int(second) <= 12)
    return (int(first), int(second)) if day_first else (int(second), int(first))


def _relative(folded: str, today: date, days_ahead: int) -> str:
    """Rewrite a time that is counted from today, or return nothing. Months and years give no day."""
    if folded in _NAMED_DAYS:
        return str(today + timedelta(_NAMED_DAYS[folded]))
    if days_ahead and not (folded.endswith("ago") or folded.startswith("last")):
        return ""
    if (named := _WEEKDAY.fullmatch(folded)) and (
        weekday := next((name for name in _WEEKDAYS if name.startswith(named[2])), None)
    ):
        days = (today.weekday() - _WEEKDAYS.index(weekday)) % 7
        return str(today - timedelta(days or (7 if named[1] else 0)))
    if not (ago := _AGO.fullmatch(folded)):
        return ""
    count, unit = 0 if ago[2] else int(ago[1] or 1), ago[3][0]
    if unit == "y":
        return f"{today.year - count:04}"
    if unit == "m":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return f"{year}-{month + 1:02}"
    day = today - timedelta(count * (7 if unit == "w" else 1))
    return f"{_WEEK_OF}{_monday_of(day)}" if unit == "w" and folded.startswith(("last", "this")) else str(day)


def _monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def _absolute(text: str, today: date, convention: Convention, days_ahead: int) -> str:
    parts = _PART.findall(text.casefold())
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word and word not in _FILLERS]
    latest = today + timedelta(days_ahead)
    # A booking is for one day, so its two numbers are not a month and a year.
    if days_ahead > _YEAR_DAYS and convention.order and (two := _TWO_NUMBERS.fullmatch(text)):
        day, month_number = _day_and_month(two[1], two[3], convention.order)
        found = _with_month(str(month_number), [str(day)], True, today, days_ahead)
    elif not words:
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
    if re.fullmatch(r"[^\W\d_]{3,}\W*[0-9]{2}", text):
        raise UnreadableError(f"“{text}” could end in a day or a year. Type the year in full.")
    return date.fromisoformat(Day("", "").read(text).typed)


def _month_named(word: str, convention: Convention) -> str:
    """Return the number of the one month whose name begins so, or nothing."""
    # First what `spelled` writes, since “Mar” also begins the Finnish for November.
    for names in ([name[:3] for name in MONTHS], convention.months, MONTHS):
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
    latest = today + timedelta(days_ahead)
    typed = (int(month), *map(int, numbers))
    upcoming = today.year + (typed < (today.month, today.day)[: len(typed)])
    last_allowed = latest.year - (typed > (latest.month, latest.day)[: len(typed)])
    return str(min(upcoming, last_allowed)), month, *numbers
