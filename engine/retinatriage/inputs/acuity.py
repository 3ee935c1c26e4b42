"""Visual acuity in any notation, read into logMAR, where more is worse."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from math import inf, log10

from retinatriage.inputs.kinds import Entry, Named
from retinatriage.inputs.text import UnreadableError, fold
from retinatriage.words import counted

LOGMAR = "logMAR"
LETTERS_A_LOGMAR = 50
LETTERS_AT_LOGMAR_0 = 85
MOST_LETTERS = 100

OFF_THE_CHART = {"CF": 1.85, "HM": 2.3}
"""In logMAR, as Schulze-Bonsel et al. (2006) measured them."""
BEYOND_MEASURE = {"LP": 2.7, "NLP": 3.0}
"""These have no logMAR. The numbers only put them in order, and are never shown."""
IN_WORDS = {"CF": "counting fingers", "HM": "hand movements", "LP": "light perception", "NLP": "no light perception"}

_AT_A_DISTANCE = r"(?:(?:at|@)?(?:[0-9.,]+(?:m|cm|ft|feet|foot|'|met(?:er|re)s?)|face)|cf|closetoface)?"
_SPELLINGS = {
    "CF": rf"(?:cf|fc|c/f|count(?:s|ing)?fingers?|fingercounting|cd|cld|fz){_AT_A_DISTANCE}",
    "HM": rf"(?:hm|h/m|handmo(?:tion|vement)s?|mm|hbw){_AT_A_DISTANCE}",
    "LP": r"(?:lp|pl|pol|lightperception|perceptionoflight)(?:only|\+(?:ve)?|with(?:out)?projection)?",
    "NLP": r"nlp|npl|no(?:pl|lp)|nolightperception|noperceptionoflight|(?:pl|lp)-(?:ve)?",
}
_DIGITS = r"(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)"
# A sign without a count, or “P” for part of the line, says too little to move the number.
_SNELLEN = re.compile(
    rf"([1-6]|10|20)/({_DIGITS})\(?((?:[-+][1-5]){{0,2}})\)?(?:[-+]{{1,2}}|\(?p(?:t|art|artial)?\)?)?(?:snellen)?"
)
_CORRECTION = re.compile(
    r"(?<![a-z])\(?(?:cc|sc|ph|ua|cl|c?gls?|(?:un)?aided|(?:un)?corrected|pinhole"
    r"|(?:with(?:out)? )?(?:glasses|specs))\)?(?![a-z])",
    re.IGNORECASE,
)
"""How the patient was tested, which the input's name says already."""
_NOTATED = re.compile(rf"([a-z]*)([-+]?{_DIGITS})([a-z]*)")
_NOTATIONS = (
    {"logmar": LOGMAR}
    | dict.fromkeys(("decimal", "dec"), "decimal")
    | dict.fromkeys(("letters", "letter", "ltrs", "ltr", "etdrs", "etdrsletters"), "letters")
)
_CHART_LINES = {
    20: (10, 13, 15, 16, 20, 25, 30, 32, 40, 50, 60, 63, 70, 80, 100, 120, 125, 160, 200, 250, 320, 400, 500, 1000),
    6: (3, 3.8, 4, 4.5, 4.8, 5, 6, 7.5, 9, 9.5, 12, 15, 18, 19, 24, 30, 36, 38, 48, 60, 120),
}
_JAEGER = {"1+": 20, "1": 25, "2": 30, "3": 40, "4": 45, "5": 50, "6": 60, "7": 70, "8": 80, "9": 90, "10": 100} | {
    "11": 120,
    "12": 130,
    "13": 150,
    "14": 160,
    "16": 200,
}
"""Snellen's 20/x, as on the Rosenbaum pocket card. The sizes that it lacks (4, 6, 8, 9, 11 to 14) lie in between."""
_POINTS_AT_LOGMAR_0 = 3.2
"""N8 is 1 M, which subtends 5 minutes of arc at a metre. Near cards are held at 40 cm."""
_PRINT_SIZE = re.compile(rf"[njm]{_DIGITS}.*|{_DIGITS}m")
_DATE = re.compile(r"[0-9]+([-/.])[0-9]+\1[0-9]{2}.*|[0-9]{1,2}-[a-z]{3}|[a-z]{3}-[0-9]{2}")


@dataclass(frozen=True)
class Acuity(Named):
    """No `Quantity`, since it has no unit that a bare number could be taken in: 0.5 is 20/40 or 20/63."""

    accepts = "20/40, 20/30-2, 6/12, 0.30 logMAR, 0.5 decimal, 70 letters, CF, HM, LP, NLP"
    possible = (-0.5, OFF_THE_CHART["HM"])
    near: bool = False
    """Whether it is read from a card, whose print sizes (N8, J3) then count as notations."""

    def read(self, text: str) -> Entry:
        plain = re.sub("[−–]", "-", _CORRECTION.sub("", unicodedata.normalize("NFKC", text)))
        # Spaces do not count, but “6/1 2” must not become 6/12.
        plain = "" if re.search(r"[0-9]\s+[0-9]", plain) else fold(plain)
        for short, spellings in _SPELLINGS.items():
            if re.fullmatch(spellings, plain):
                return Entry(short, OFF_THE_CHART[short], LOGMAR) if short in OFF_THE_CHART else Entry(short, short)
        if match := _SNELLEN.fullmatch(plain):
            distance, line, signed = match.groups()
            letters = sum(map(int, re.findall("[-+].", signed)))
            logmar = _of_fraction(_number(line) and int(distance) / _number(line)) - letters / LETTERS_A_LOGMAR
            return self._entry(f"{distance}/{line}{signed}", logmar)
        if self.near and plain.startswith("j") and plain[1:] in _JAEGER:
            return self._entry(plain.upper(), _of_fraction(20 / _JAEGER[plain[1:]]))
        if self.near and re.fullmatch(rf"n{_DIGITS}", plain):
            return self._entry(plain.upper(), -_of_fraction(_number(plain[1:]) / _POINTS_AT_LOGMAR_0))
        if match := _NOTATED.fullmatch(plain):
            before, digits, after = match.groups()
            # Only logMAR has a sign.
            if notation := _NOTATIONS.get(before + after or ("logmar" if digits[0] in "-+" else "")):
                typed = in_letters(1) if (digits, notation) == ("1", "letters") else f"{digits} {notation}"
                return self._entry(typed, _of_notation(_number(digits), notation))
        raise UnreadableError(self._suggestion(text, plain))

    def readings(self, text: str) -> list[Entry]:
        """All that a bare number could mean; nothing for any other text."""
        if not re.fullmatch(_DIGITS, text):
            return []
        written = [f"{text} {notation}" for notation in (LOGMAR, "decimal", "letters")]
        written += (f"{distance}/{text}" for distance, lines in _CHART_LINES.items() if _number(text) in lines)
        entries = []
        for each in written:
            with suppress(UnreadableError):
                entries.append(self.read(each))
        return entries

    def _entry(self, typed: str, logmar: float) -> Entry:
        # Charts step by 0.02, and their lines are named in round numbers: 20/40 is the line of 0.30, not 0.301.
        logmar = round(logmar, 2) + 0.0
        if not self.possible[0] <= logmar <= self.possible[1]:
            raise UnreadableError(f"{typed} is not a possible acuity. Check it, or type CF, HM, LP or NLP.")
        return Entry(typed, logmar, LOGMAR)

    def _suggestion(self, text: str, plain: str) -> str:
        if readings := [
            each.typed if "/" in each.typed else f"{each.typed} ({snellen(logmar_of(each))})"
            for each in self.readings(plain)
        ]:
            return f"{plain} could be {' or '.join(readings)}. Give its notation."
        if _PRINT_SIZE.fullmatch(plain):
            return f"“{text}” is a print size. Only near acuity takes those, as N or J. Type Snellen or logMAR."
        if _DATE.fullmatch(fold(text)):
            return f"“{text}” is a date. Spreadsheets turn 6/12 into one: format the column as text and type it again."
        return f"“{text}” is not an acuity. Type one such as {self.accepts}."


def logmar_of(entry: Entry) -> float:
    """For ordering and for models; see `BEYOND_MEASURE`."""
    return BEYOND_MEASURE.get(entry.typed) or float(entry.value)


def letters_between(better: Entry, worse: Entry) -> float:
    return round((logmar_of(worse) - logmar_of(better)) * LETTERS_A_LOGMAR, 1)


def in_letters(count: float) -> str:
    return counted(count, "letter")


def change(then: Entry, now: Entry) -> str:
    """Word a change, as in “7 letters worse”. Light perception has no number to count from."""
    lost = round(letters_between(then, now))
    counted = BEYOND_MEASURE.keys().isdisjoint((then.typed, now.typed))
    if not lost:
        return "no change"
    direction = "worse" if lost > 0 else "better"
    return f"{in_letters(abs(lost))} {direction}" if counted else direction


def snellen(logmar: float, distance: int = 20) -> str:
    """In feet, or at 6 in metres. The nearest chart line where one is within half a letter."""
    exact = distance * 10**logmar
    line = min(_CHART_LINES[distance], key=lambda each: abs(log10(each / exact)))
    return f"{distance}/{line if abs(log10(line / exact)) < 0.01 else round(exact)}"


def conversion(entry: Entry) -> str:
    """The same acuity in the notations that it was not typed in."""
    if entry.typed in BEYOND_MEASURE:
        return IN_WORDS[entry.typed]
    logmar = logmar_of(entry)
    if entry.typed in OFF_THE_CHART:
        return f"{IN_WORDS[entry.typed]}, {logmar:.2f} {LOGMAR}"
    letters = round(LETTERS_AT_LOGMAR_0 - LETTERS_A_LOGMAR * logmar)
    others = {"/": snellen(logmar), LOGMAR: f"{logmar:.2f} {LOGMAR}"}
    others |= {"letter": in_letters(letters)} if 0 <= letters <= MOST_LETTERS else {}
    return ", ".join(written for mark, written in others.items() if mark not in entry.typed)


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))


def _of_fraction(fraction: float) -> float:
    return -log10(fraction) if fraction > 0 else inf


def _of_notation(number: float, notation: str) -> float:
    if notation == "letters":
        whole = number.is_integer() and 0 <= number <= MOST_LETTERS
        return (LETTERS_AT_LOGMAR_0 - number) / LETTERS_A_LOGMAR if whole else inf
    return number if notation == LOGMAR else _of_fraction(number)
