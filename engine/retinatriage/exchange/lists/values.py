"""Columns of numbers, dates and answers: which unit, notation, order or codes they are in."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from math import isclose

import numpy as np

from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import SAMPLED, Column, RawColumn, Units, as_setting, gives
from retinatriage.exchange.lists.deaths import death_in, says_dead
from retinatriage.exchange.lists.headers import (
    DATE_OF,
    IGNORE,
    NOTATIONS,
    ROW_DATES,
    SIDELESS,
    Meaning,
    notation_called,
    unit_called,
    units_in_lists,
)
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, units_of
from retinatriage.inputs.cells import Cell, Retype, code, is_missing, read_cell, tidy, yes_or_no
from retinatriage.inputs.dates import (
    DATE_ORDERS,
    UNIX_EPOCH,
    impossible_death,
    is_placeholder,
    possible_orders,
    read_day,
    to_iso,
)
from retinatriage.inputs.exclusions import exclusion_named
from retinatriage.inputs.kinds import Choice, Day, Entry, Quantity
from retinatriage.inputs.numbers import find_decimal_mark, is_bare, limit_remark, split_number, without_flag
from retinatriage.inputs.text import LONGEST_TEXT, UnreadableError
from retinatriage.inputs.units import Unit
from retinatriage.inputs.vocabulary import ENGLISH, answer_words, split_words

ENOUGH_FOR_A_MEDIAN = 8
ROUNDING = 0.02
"""How far one result may differ from itself in another unit."""
HIGHEST_BARE_MMOL_MOL = 195

_PLAIN_DAY = re.compile(
    r"(?!1969-12-31|1970-01-01)[0-9]{4}-(?!02-29|02-30|(?:0[2469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
)
"""In every year's calendar, and no stand-in for a missing date."""
_BOTH_PRESSURES = re.compile(r"([^/]*[0-9])\s*[/\\x]\s*([0-9].*)")
_AGE_AND_SEX = re.compile(r"([0-9].*?)[\s/,]*((?:fe)?male|[fm])", re.IGNORECASE)
_IN_TWO_UNITS = re.compile(r"(.*?[0-9][^0-9(]*?)\s*(?:\(|/\s*(?=[0-9]))\s*([<>]?[0-9][^()]*)\)?")
_DISTINCT_RANGES = ("hba1c", "hemoglobin", "creatinine", "glucose")
"""Inputs whose usual values in one unit are impossible in the other."""
_IN_CM_HG = re.compile(r"([12]?[0-9](?:[.,][0-9])?) ?[/x] ?(1?[0-9](?:[.,][0-9])?)")
_BAND_OF_YEARS = re.compile(
    r"(?:[0-9]+ ?(?:[-–]|to) ?|(?:more|less) than |over |under )?([0-9]+)\+? ?(?:years?|yrs?)?(?: or (?:less|more))?",
    re.IGNORECASE,
)
_SHORT_PLACEHOLDER = re.compile(r"(?:12\W31|31\W(?:12|dec))\W99|0?1\W(?:0?1|jan)\W00", re.IGNORECASE)
"""The last day of 9999 or the first of 1900, with two digits for the year."""
_M_FOR_A_WOMAN = ("es", "pt")
"""The languages in which an M may stand for “mujer” or “mulher”."""


def ways_to_read(name: str) -> list[str]:
    """List the units, notations or orders of dates that a setting can state."""
    if name in SIDELESS or isinstance(CATALOGUE.get(name), Acuity):
        return list(NOTATIONS)
    return list(DATE_ORDERS) if is_dated(name) else [unit.symbol for unit in units_in_lists(name)]


def is_dated(name: str) -> bool:
    return name in (*DATE_OF, *ROW_DATES) or isinstance(CATALOGUE.get(name), Day)


def read_quantity(raw: RawColumn, spec: Quantity, units: Units | None, some_in_si: bool) -> Column:
    name, spelling = raw.meaning
    options, systems = units_in_lists(name), units_of(name)[:2]
    if name == "systolic_bp" and any(_BOTH_PRESSURES.fullmatch(text[:LONGEST_TEXT]) for text in raw.texts.values):
        return read_pressures(raw)
    stated = unit_called(name, spelling)
    if spelling and not stated:
        symbols = [unit.symbol for unit in options]
        if raw.told:
            raise raw.refuse(" or ".join(symbols))
        doubt = f"“{spelling}” is not a unit of {spec.in_sentence}. If it is the unit, convert the file first."
        return raw.ask(doubt, symbols)
    unit = stated or systems[-1 if units == "si" else 0]
    mark = find_decimal_mark(raw.texts.values)
    numbers = _bare_numbers(raw.texts, mark)
    # A spreadsheet keeps a typed 7.2% as 0.072.
    fractions = unit.symbol == "%" and len(numbers) > 0 and bool(0 < np.median(numbers) < spec.possible[1] / 100)
    if len(numbers) and not fractions and not (raw.told and stated):
        unsaid = not (stated or units)
        fitting = [other for other in dict.fromkeys((*options, unit)) if _fits(spec, other, numbers, typically=unsaid)]
        middle = f"its middle value, {np.median(numbers):g},"
        if fitting and unit not in fitting:
            return raw.ask(f"{middle} does not fit {unit.symbol}.", [each.symbol for each in (*fitting, unit)])
        if unsaid and some_in_si and raw.header != name and systems[1:] and systems[1] in fitting:
            doubt = f"it states no unit, other columns are in SI units, and {middle} fits more than one."
            return raw.ask(doubt, [each.symbol for each in fitting])
    may_mix = name == "hba1c" or (name in _DISTINCT_RANGES and not raw.told)
    other = next((each for each in systems if each != unit), None) if may_mix else None
    return raw.read(unit.symbol, _as_number(spec, unit, mark, fractions, other))


def with_units(values: Coded[str], units: Coded[str]) -> Coded[str]:
    """Put each row's unit after its number. If the rows name one unit alone, it holds for the rest too."""
    named = {unit for unit in units.values if not is_missing(unit)}
    usual = named.pop() if len(named) == 1 else ""

    def join(value: str, unit: str) -> str:
        number = split_number(without_flag(tidy(value)[:LONGEST_TEXT]))
        if not number or number.unit:
            return value
        return f"{without_flag(value)} {usual if is_missing(unit) else unit}".strip()

    return combine(join, values, units)


def read_pressures(raw: RawColumn) -> Column:
    """Read “138/82”. Under a header in another language than English, “14/8” is in cmHg."""

    def in_mm_hg(text: str) -> str:
        both = _IN_CM_HG.fullmatch(text)
        return "/".join(f"{10 * float(each.replace(',', '.')):g}" for each in both.groups()) if both else text

    texts = raw.texts if raw.language == ENGLISH else raw.texts.map(in_mm_hg)
    return _read_pair(replace(raw, meaning=Meaning("blood_pressure", "mmHg"), texts=texts), _BOTH_PRESSURES)


def read_age_and_sex(raw: RawColumn) -> Column:
    return _read_pair(raw, _AGE_AND_SEX)


def read_acuity(raw: RawColumn) -> Column:
    notation = notation_called(raw.meaning.unit)
    if raw.told and raw.meaning.unit and not notation:
        raise raw.refuse(" or ".join(NOTATIONS))
    if not notation and (bare := next(filter(is_bare, raw.texts.values), None)):
        return raw.ask(f"a bare acuity, such as {bare}, depends on its notation.", NOTATIONS)

    def retype(text: str) -> tuple[str, str]:
        return NOTATIONS[notation].format(text) if notation and is_bare(text) else text, ""

    name = gives(raw.meaning.name)[0]
    cells = raw.texts.map(lambda text: read_cell(name, text, retype, raw.today))
    return Column(raw.header, Meaning(raw.meaning.name, notation), dict.fromkeys(gives(raw.meaning.name), cells))


def is_written_date(text: str, today: date) -> bool:
    """Tell whether a cell is a date. A bare number could as well be anything else."""
    is_number = is_bare(text) and text.count(".") < 2
    return not is_number and _day_of_event(tidy(text)[:LONGEST_TEXT], today) is not None


def open_orders(raw: RawColumn) -> set[str]:
    """Return the orders of day, month and year that a column's header and dates leave open."""
    stated = "".join(dict.fromkeys(re.sub(r"[^a-z]", "", raw.meaning.unit.lower())))
    stated = stated.replace("j", "d" if "a" in stated else "y").replace("a", "y").replace("t", "d")
    if raw.told and stated and stated not in DATE_ORDERS:
        raise raw.refuse("dmy for day first, mdy for month first or ymd for year first")
    orders = set(raw.date_orders)
    return {stated} if stated in DATE_ORDERS and orders and (raw.told or stated in orders) else orders


def read_dates(raw: RawColumn, proven: Collection[str]) -> Column:
    """Read a column of dates. `proven` holds the orders of the file's other dates, which settle a doubt."""
    orders = open_orders(raw)
    if len(orders) > 1 and len(proven) == 1:
        orders = orders.intersection(proven) or orders
    if len(orders) > 1:
        example = next(text for text in raw.texts.values if possible_orders([tidy(text)], raw.today))
        first = "which number is the year" if "ymd" in orders else "whether the day or the month is first"
        ways = [order for order in DATE_ORDERS if order in orders]
        return raw.ask(f"its dates, such as {example}, do not settle {first}.", ways)
    name, order = raw.meaning.name, orders.pop() if orders else ""
    days_ahead = spec.days_ahead if isinstance(spec := CATALOGUE.get(name), Day) else 0
    retype, last = _as_date(name, order, raw.today, days_ahead), raw.today.isoformat()

    def is_plain(iso: str) -> bool:
        return _PLAIN_DAY.fullmatch(iso) is not None and "1901" < iso <= last

    def read(text: str) -> Cell:
        # Most dates are plain ones, and a long list has thousands.
        if is_plain(text):
            return Cell(Entry(text, text))
        if text.isascii() and len(text) <= LONGEST_TEXT:
            iso, remark = to_iso(text, order, raw.today, days_ahead)
            if is_plain(iso):
                return Cell(Entry(iso, iso), "", remark)
        return read_cell(name if name in CATALOGUE else "last_exam_date", text, retype, raw.today)

    cells = raw.texts.map(read)
    column = Column(raw.header, Meaning(name, order), {name: cells})
    if name in CATALOGUE:
        return column
    return replace(column, days=cells.map(lambda cell: date.fromisoformat(cell.entry.typed) if cell.entry else None))


def read_choice(raw: RawColumn, spec: Choice) -> Column:
    present = [each for each in raw.codes if each != "none"]
    codes = raw.legend(lambda meant: _option(spec, meant), spec.options)
    if spec.name == "sex" and not codes:
        codes = _sex_letters(set(present), raw.language)

    def option(text: str) -> str:
        if code(text) in codes:
            return codes[code(text)] or "unknown"
        # Under the header “Female”, an F stands for false only beside a T.
        is_a_woman = spec.name == "sex" and code(text) == "f" and "t" not in present
        return (not is_a_woman and codes.get(yes_or_no(text))) or _option(spec, text)

    if len(spec.options) == 2 and (not codes or "yes" in codes):
        strange = [code(text) for text, _ in raw.counts.most_common(2) if not option(text) and code(text) != "none"]
        if "2" in present and "0" not in present:
            return raw.ask_which_way(("1", "2"), spec.options)
        if spec.name == "sex" and not codes and not {"0", "1"}.isdisjoint(present):
            return raw.ask_which_way(("1", "0"), spec.options)
        lettered = spec.name == "sex" and any(len(each) == 1 for each in strange)
        if present[1:] and (lettered or (len(strange) == len(present) and all(map(str.isalpha, strange)))):
            return raw.ask_which_way(sorted(present[:2]), spec.options)
        if spec.name == "sex" and present == ["m"] and not codes and raw.language in _M_FOR_A_WOMAN:
            return raw.ask("its M may stand for a man or for a woman.", ["m=male", "m=female"])
    unknown = {given for given, meant in codes.items() if not meant}
    return raw.read(as_setting(codes), lambda text: ("" if code(text) in unknown else option(text) or text, ""))


def read_deaths(raw: RawColumn, spec: Choice) -> Column:
    """Read yes, no, a word for death, or its date. An impossible date is a problem, and not a death."""
    raw = replace(raw, texts=raw.texts.map(lambda text: "" if _SHORT_PLACEHOLDER.fullmatch(text) else text))
    days = raw.texts.map(lambda text: _day_of_event(tidy(text)[:LONGEST_TEXT], raw.today))
    undated = combine(lambda text, day: "yes" if day or says_dead(text) else text, raw.texts, days)
    column = read_choice(replace(raw, texts=undated), spec)
    if column.doubt:
        return column

    def checked(cell: Cell, day: date | None) -> Cell:
        if not day or not (why := impossible_death(day, raw.today)):
            return cell
        # A system that stores such a date does so for every living patient, and none of them needs a check.
        return Cell(remark=why) if is_placeholder(day) else Cell(problem=why)

    return replace(column, inputs={"deceased": combine(checked, column.inputs["deceased"], days)}, days=days)


def read_status(raw: RawColumn) -> Column:
    """Read the words for a death or an exclusion. A 1, a yes or a date here may as well mean “registered”."""
    is_vital = not {"vital", "life", "living"}.isdisjoint(split_words(raw.header))
    coded = [each for each in raw.codes if len(each) == 1]
    if not raw.told and ("d" in coded or (is_vital and len(coded) > 1)):
        maybe_dead = ["d"] if "d" in coded else coded
        ways = [as_setting({each: "yes" if each == one else "no" for each in coded}) for one in maybe_dead]
        return replace(raw, meaning=Meaning("deceased")).ask(f"“{maybe_dead[0].upper()}” may stand for a death.", ways)
    said = {"deceased": raw.texts.map(death_in), "exclusion": raw.texts.map(exclusion_named).map(_answer)}
    inputs = {name: cells for name, cells in said.items() if any(map(any, cells.values))}
    return Column(raw.header, Meaning("status" if inputs or raw.told else IGNORE), inputs)


def as_written(text: str) -> tuple[str, str]:
    return "" if is_missing(text) else text, ""


def _answer(option: str) -> Cell:
    return Cell(Entry(option, option) if option else None)


def _sex_letters(present: set[str], language: str) -> dict[str, str]:
    """Return what H, V and M stand for, where the other letters and the header's language settle it."""
    men = sorted(present & {"h", "v"})
    if not men or {"f", "m"} <= present:
        return {}
    if "m" in present:
        return dict.fromkeys(men, "male") | {"m": "female"} if language in _M_FOR_A_WOMAN else {}
    # Beside a V for “varón”, an H is “hembra”.
    return {men[0]: "male"} if len(men) == 1 else {}


def _option(spec: Choice, text: str) -> str:
    if spec.options == ("no", "yes") and (answer := yes_or_no(text)):
        return answer
    words = answer_words(text)
    if spec.name in ("known_retinopathy", "known_oedema") and (day := _day_of_event(text, date.today())):
        return "" if is_placeholder(day) else "yes"
    if spec.name == "deceased" and words in (["alive"], ["living"], ["deceased"], ["dead"]):
        return "yes" if says_dead(text) else "no"
    if spec.name == "exclusion" and (reason := "none" if yes_or_no(text) == "no" else exclusion_named(text)):
        return reason
    if spec.name == "pregnant" and words[-1:] == ["pregnant"] and words[:-1] in ([], ["not"], ["no"]):
        return "no" if words[:-1] else "yes"
    plain = "".join(word for word in words if word not in ("diabetes", "mellitus", "dm")).removeprefix("dm")
    for spelling in (code(text), plain if "+" not in text and "?" not in text else ""):
        with suppress(UnreadableError):
            return spec.read(spelling).typed
    return ""


def _day_of_event(text: str, today: date) -> date | None:
    """Read a date in either order, and prefer the reading that is possible."""
    days = [day for order in ("dmy", "mdy") if (day := read_day(text, order, today))]
    return min(days, key=lambda day: bool(impossible_death(day, today)), default=None)


def _as_date(name: str, order: str, today: date, days_ahead: int) -> Retype:
    # People were born and diagnosed on the first day of 1970, but no exam or test on a list is that old.
    real = str(UNIX_EPOCH) if name in ("birth_date", "diagnosis_date") else ""

    def retype(text: str) -> tuple[str, str]:
        iso, remark = to_iso(text, order, today, days_ahead)
        if not "1971" < iso < "2100" and iso != real:
            day = read_day(iso, "", today)
            if day and is_placeholder(day) and (not real or day.year != UNIX_EPOCH.year - 1):
                return "", ""
        return iso, remark

    return retype


def _as_number(spec: Quantity, unit: Unit, mark: str, fractions: bool = False, other: Unit | None = None) -> Retype:
    """Make the reader of one column's numbers.

    With `fractions`, a bare number below 1 is a percentage as a spreadsheet keeps it. A bare number that is impossible
    in `unit` is taken to be in the `other`, if it is possible there.
    """

    def retype(text: str) -> tuple[str, str]:
        if spec.name == "diabetes_years" and (years := _end_of_band(text, unit)):
            return years, f"“{text}” is taken as {years}."
        if not (number := split_number(without_flag(text), mark)):
            return text, ""
        digits = number.digits
        if number.unit:
            typed = _first_of_two(spec, without_flag(text)) or f"{digits} {_unit_in_cell(spec, number.unit)}"
            return typed, limit_remark(text, typed)
        if fractions and number.value < 1:
            digits = f"{Decimal(digits.replace(',', '.')).scaleb(2):f}"
        elif other and _belongs_to(spec, number.value, other, unit):
            return f"{digits} {other.symbol}", f"“{text}” cannot be in {unit.symbol}, and is taken as {other.symbol}."
        typed = f"{digits} {unit.symbol}"
        return typed, limit_remark(text, typed)

    return retype


def _end_of_band(text: str, unit: Unit) -> str:
    """Return the higher end of a band of durations, such as “16-20 years” or “More than 20 years”."""
    is_band = unit.symbol == "years" and re.search(r"(?i)[0-9] ?[-–+]|to|than|over|under| or ", text)
    band = _BAND_OF_YEARS.fullmatch(text) if is_band else None
    return f"{band[1]} {unit.symbol}" if band else ""


def _unit_in_cell(spec: Quantity, written: str) -> str:
    """Put a word such as “años” into English."""
    if spec.units[0].symbol == "years" and (words := answer_words(written)) in (["years"], ["months"]):
        return words[0]
    return written


def _belongs_to(spec: Quantity, number: float, other: Unit, unit: Unit) -> bool:
    if spec.allows(number, unit) or not spec.allows(number, other):
        return False
    # Laboratories report mmol/mol in whole numbers.
    return other.symbol != "mmol/mol" or (number.is_integer() and number <= HIGHEST_BARE_MMOL_MOL)


def _first_of_two(spec: Quantity, text: str) -> str:
    """Return one of two numbers that give a result in both its units, as “12.0% (108 mmol/mol)” does."""
    if not (both := _IN_TWO_UNITS.fullmatch(text)):
        return ""
    for units in (spec.units[:2], spec.units[1::-1]):
        with suppress(UnreadableError, ValueError):
            first, second = (spec.read(half, unit) for half, unit in zip(both.groups(), units, strict=True))
            if isclose(float(first.value), float(second.value), rel_tol=ROUNDING):
                return first.typed
    return ""


def _read_pair(raw: RawColumn, both: re.Pattern[str]) -> Column:
    """Read two inputs from each cell."""
    inputs = {}
    for place, name in enumerate(gives(raw.meaning.name)):
        spec = CATALOGUE[name]
        retype = _as_number(spec, spec.units[0], "") if isinstance(spec, Quantity) else as_written
        half = Coded.of(_halves(both, text)[place] for text in raw.texts.values)
        cells = [read_cell(name, text, retype, raw.today) for text in half.values]
        inputs[name] = Coded(half.codes[raw.texts.codes], cells)
    return Column(raw.header, raw.meaning, inputs)


def _halves(both: re.Pattern[str], text: str) -> tuple[str, ...]:
    match = both.fullmatch(text[:LONGEST_TEXT])
    return match.groups() if match else (text, "")


def _bare_numbers(texts: Coded[str], mark: str) -> np.ndarray:
    """Take an even sample of the numbers that state no unit of their own."""
    bare = np.flatnonzero(texts.array(is_bare, bool))
    numbers = (split_number(text, mark) for text in texts.take(bare[:: len(bare) // SAMPLED + 1]))
    return np.array([number.value for number in numbers if number and number.value >= 0])


def _fits(spec: Quantity, unit: Unit, numbers: np.ndarray, typically: bool) -> bool:
    typical = spec.typical if typically and len(numbers) >= ENOUGH_FOR_A_MEDIAN else None
    low, high = typical or spec.possible
    middle = float(np.median(numbers))
    return middle >= unit.lowest and low <= unit.to_standard(middle) <= high
