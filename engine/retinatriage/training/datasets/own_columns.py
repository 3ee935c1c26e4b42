"""Which of a table's other columns become a pack's own inputs, and as what kind."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from math import ceil, log10

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.columns import SAMPLED, Column, gives
from retinatriage.exchange.lists.headers import IGNORE, TARGETS, Meaning, find_header, names_the_eye, recognise
from retinatriage.exchange.lists.own_columns import own_cells
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import Cell, code, is_missing, tidy, yes_or_no
from retinatriage.inputs.dates import read_day
from retinatriage.inputs.kinds import NO_YES, Choice, Text
from retinatriage.inputs.numbers import find_decimal_mark, is_bare, split_number, without_flag
from retinatriage.inputs.own import LARGEST, LONGEST_NAME, MOST_OPTIONS, WITH_UNIT, OwnInput, name_for
from retinatriage.inputs.text import LONGEST_TEXT, fold
from retinatriage.models.pack import MOST_OWN_INPUTS, RESERVED_NAMES
from retinatriage.training.datasets import column_checks
from retinatriage.training.learners import SMALLEST_LEAF

PREDICTOR, NUMBER, CATEGORY = "predictor", "number", "category"
MOST_CODES = 5
"""Up to this many different whole numbers are taken for codes, unless the header itself names a category."""
READABLE_SHARE = 0.8
LONGEST_LABEL = 60
HEADROOM = 3
"""A number's possible range reaches at least this many times as far as the table's values."""

_SETTING = re.compile(rf"(.*)=\s*{PREDICTOR}\s*(?::(.*))?", re.IGNORECASE)
_BAND = re.compile(r"(?:[<>≤≥]=?|under|over)[0-9.]+|[0-9.]+(?:\+|(?:-|–|to)[0-9.]+)|[\[(][0-9.]+[-,][0-9.]+[\])]")
_POSTCODE = re.compile(r"(?i)\b(?:zip|plz|post(?:al)?[ _]?code|zip[ _]?code|c[oó]digo postal|code postal)\b")
_EYE_CARE = re.compile(r"cataract|glaucoma|refracti|ophthalm|fundus|macul[ao]|retin(?:a|op)|vitre|laser|vegf", re.I)
_OF_ETHNICITY = re.compile(
    r"(?:ethni|etni|racia|hispan|indigen|aborigin|ancestr)\w*|races?|race?eth\w*|eth|raza|raça|rasse"
    r"|latin[oax]|asian|african|caucasian|maori|pacific"
)
_ANSWERS_NOT_BLANKS = ("none", "never", "nil")
"""They are no value of a measurement, but are answers to “Which drug?” or “Smoking”."""


class UnusableError(ValueError):
    """Says why a column can be no predictor, in words that follow its name."""


@dataclass(frozen=True)
class Wanted:
    """The columns that the analyst asks for, beyond the app's inputs."""

    everything: bool = False
    named: Mapping[str, str] = field(default_factory=dict)
    """By header: `NUMBER`, `CATEGORY`, a unit, or nothing."""

    def __bool__(self) -> bool:
        return self.everything or bool(self.named)


@dataclass(frozen=True)
class OwnColumns:
    inputs: list[OwnInput] = field(default_factory=list)
    faults: dict[str, tuple[str, bool]] = field(default_factory=dict)
    """By header: why it is no predictor, and whether the analyst should be warned."""


def split_settings(settings: Iterable[str], headers: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Part the HEADER=predictor settings, as `Wanted.named`, from those for the list's reader."""
    matches = {setting: _SETTING.fullmatch(setting) for setting in settings}
    named = {find_header(m[1].strip(), headers): (m[2] or "").strip() for m in matches.values() if m}
    return named, [setting for setting, match in matches.items() if not match]


def released(sheet: Sheet, columns: Sequence[Column], wanted: Wanted, own: Collection[str] = ()) -> list[Column]:
    """Leave unread the columns that are to be a pack's own inputs, so that no question is asked about them.

    `own` are the headers that a pack has already taken.
    """

    def is_released(column: Column) -> bool:
        name = column.meaning.name
        if name != IGNORE and not set(gives(name)) <= {*column_checks.PREDICTORS} - {"pregnant"}:
            return False
        if column.header in own:
            return True
        if column.header in wanted.named:
            return not column.used
        is_coded = isinstance(CATALOGUE.get(name), Choice) or _are_bands(_answers(sheet.columns[column.header]))
        return wanted.everything and bool(column.doubt) and is_coded

    return [Column(column.header, Meaning(IGNORE)) if is_released(column) else column for column in columns]


def choose(table: Table, wanted: Wanted, settled: Collection[str], kept: np.ndarray, y: np.ndarray) -> OwnColumns:
    """Declare an input for each wanted column that passes the checks. `y` holds the outcomes of the `kept` rows."""
    found = OwnColumns()
    for header in _candidates(table, wanted, settled):
        texts = table.sheet.columns[header]
        if names_ethnicity(header) and header not in wanted.named and not _is_masked(header, texts):
            if not any(column.used for column in table.columns if column.header == header):
                found.faults[header] = "is about ethnicity, which is a predictor only if you name it", False
            continue
        if alarm := _alarm(header, texts, kept, y, header in wanted.named):
            found.faults[header] = alarm, True
            continue
        try:
            if _holds_dates(texts, table.today):
                raise UnusableError("holds dates")
            own = _declared(header, Coded(texts.codes[kept], texts.values), wanted.named.get(header, ""), found.inputs)
        except UnusableError as error:
            found.faults[header] = str(error), header in wanted.named
            continue
        values = numbers(table, [own])[kept, 0]
        if own.options:
            values = np.asarray(pd.Series(y).groupby(values).transform("mean"), float)
        if how := column_checks.leak(values, y):
            found.faults[header] = how, True
        else:
            found.inputs.append(own)
    if len(found.inputs) > MOST_OWN_INPUTS:
        raise RefusedError(
            f"{len(found.inputs)} columns would be the model's own inputs, and the limit is {MOST_OWN_INPUTS}. Name "
            f'those that you need with --column "HEADER={PREDICTOR}", in place of --all-columns.'
        )
    return found


def numbers(table: Table, inputs: Sequence[OwnInput]) -> np.ndarray:
    """Return each row's numbers for these inputs, read as a list to score would be."""
    rows = np.empty((len(table), len(inputs)))
    for place, own in enumerate(inputs):
        rows[:, place] = cells(table, own).array(partial(_number, own))
    return rows


def cells(table: Table, own: OwnInput) -> Coded[Cell]:
    return own_cells(own, table.sheet.columns[find_header(own.header, table.sheet.columns)])


def names_ethnicity(header: str) -> bool:
    """Tell whether a header is about race or ethnicity, or flags one such group."""
    meaning = recognise(header)
    words = name_for(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)).split("_")
    return (
        bool(meaning and meaning.name == "ethnicity") or any(map(_OF_ETHNICITY.fullmatch, words)) or _is_a_group(words)
    )


def _is_a_group(words: Sequence[str]) -> bool:
    """“White” alone is a group of people, and “White cells” is not."""
    return {*words} - {"is", "or", "non", "not", "flag", "yn"} in ({"white"}, {"black"})


def _number(own: OwnInput, cell: Cell) -> float:
    return own.number(cell.entry.typed) if cell.entry else np.nan


def _candidates(table: Table, wanted: Wanted, settled: Collection[str]) -> Iterator[str]:
    unread = table.sheet.unread_parts({column.header: column.meaning for column in table.columns})
    for column in table.columns:
        header, name = column.header, column.meaning.name
        is_free = name == "ethnicity" or (name == IGNORE and not column.doubt)
        is_for_groups = column.answer is not None and column.answer.name == "ethnicity"
        if header in settled or header in unread or not is_free:
            continue
        if header in wanted.named or (wanted.everything and not is_for_groups):
            yield header


def _is_masked(header: str, texts: Coded[str]) -> bool:
    """Tell whether neither the header nor the cells of a column of ethnicity say which group anybody is in."""
    meaning = recognise(header)
    return bool(meaning and meaning.name == "ethnicity" and not meaning.unit) and all(map(str.isdigit, _answers(texts)))


def _alarm(header: str, texts: Coded[str], kept: np.ndarray, y: np.ndarray, is_named: bool) -> str:
    """Say why a column must not be a predictor. The analyst's word outranks a header, but never the cells."""
    if suspicions := list(column_checks.suspicions(texts, kept, y)):
        return ", and ".join(suspicions)
    meaning = recognise(header)
    says_id = (meaning and meaning.name == "patient_id") or {"id", "mrn"} & {*name_for(header).split("_")}
    if says_id and len(texts.values) > MOST_OPTIONS and not is_named:
        return "is an ID"
    if _POSTCODE.search(header) and not is_named:
        return "is a postcode"
    if (names_the_eye(header) or _EYE_CARE.search(header)) and not is_named:
        return "is about the eyes, so it may state the outcome or follow from it"
    return ""


def _answers(texts: Coded[str]) -> dict[str, tuple[str, int]]:
    """By the form in which answers are compared: the commonest spelling of each, and its rows."""
    found: dict[str, tuple[str, int]] = {}
    counts = texts.counts()
    for place in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        text = " ".join(tidy(texts.values[place]).split())
        if (key := code(text)) in _ANSWERS_NOT_BLANKS or not is_missing(text):
            spelling, rows = found.get(key, (key if key.isdigit() else text, 0))
            found[key] = spelling, rows + int(counts[place])
    return found


def _holds_dates(texts: Coded[str], today: date) -> bool:
    def is_date(text: str) -> bool:
        is_number = is_bare(text) and text.count(".") < 2
        return not is_number and any(read_day(text[:LONGEST_TEXT], order, today) for order in ("dmy", "mdy"))

    sample = [text for text in texts.values[:SAMPLED] if text and not _BAND.fullmatch(code(text))]
    return 2 * sum(map(is_date, sample)) > len(sample)


def _are_bands(answers: Collection[str]) -> bool:
    return len(answers) > 1 and all(map(_BAND.fullmatch, answers))


def _declared(header: str, texts: Coded[str], told: str, earlier: Sequence[OwnInput]) -> OwnInput:
    answers = _answers(texts)
    filled = sum(rows for _, rows in answers.values())
    if len(answers) == 1 and column_checks.FEWEST_VALUES <= filled < len(texts.codes):
        raise UnusableError("has one answer and blanks. A blank is unknown, so write “no” where that is meant")
    if filled < column_checks.FEWEST_VALUES or len(answers) < 2:
        raise UnusableError(column_checks.THIN)
    meaning = recognise(header)
    known = CATALOGUE.get(meaning.name) if meaning else None
    values, rows, unit = _numbers_in(texts)
    is_numeric = rows >= READABLE_SHARE * filled and not _are_bands(answers)
    most_codes = MOST_OPTIONS if isinstance(known, Choice | Text) else MOST_CODES
    are_codes = len(np.unique(values)) <= most_codes and not unit and (values % 1 == 0).all()
    stated = WITH_UNIT.fullmatch(header)
    if told.lower() != CATEGORY and (told or (is_numeric and not are_codes)):
        if not is_numeric:
            raise UnusableError("does not hold numbers")
        unit = told if told.lower() not in ("", NUMBER) else unit or (stated[2].strip() if stated else "")
        name, label = _named(stated[1] if stated and fold(stated[2]) == fold(unit) else header, "value", earlier)
        return OwnInput(name, label, header, _printable(unit), _possible(values))

    if not known and {yes_or_no(text) for text, _ in answers.values()} == {*NO_YES}:
        return OwnInput(*_named(header, "answer", earlier), header, options=NO_YES)
    # A rarer answer could not be learnt from, and its words in the pack might give its patient away.
    common = {text: rows for text, rows in answers.values() if rows >= SMALLEST_LEAF and text == _printable(text)}
    if len(common) > MOST_OPTIONS or sum(common.values()) < READABLE_SHARE * filled:
        raise UnusableError(f"is free text, or has more than {MOST_OPTIONS} different answers")
    if len(common) < 2:
        raise UnusableError(column_checks.THIN)
    ordered = _are_bands([code(text) for text in common])
    suffix = "band" if ordered else "code"
    name, label = _named(f"{known.label} {suffix}" if known else header, suffix, earlier)
    return OwnInput(name, label, header, options=tuple(sorted(common, key=_natural_order)), ordered=ordered)


def _numbers_in(texts: Coded[str]) -> tuple[np.ndarray, int, str]:
    """Return the different numbers, how many rows hold one, and the unit that most of them state."""
    mark = find_decimal_mark(texts.values)
    read = (split_number(without_flag(tidy(text)[:LONGEST_TEXT]), mark) for text in texts.values)
    found = [(number, rows) for number, rows in zip(read, texts.counts().tolist(), strict=True) if number and rows]
    units = Counter(number.unit for number, _ in found)
    unit = units.most_common(1)[0][0] if units else ""
    found = [(number, rows) for number, rows in found if fold(number.unit) in ("", fold(unit))]
    return np.array([number.value for number, _ in found]), sum(rows for _, rows in found), unit


def _possible(values: np.ndarray) -> tuple[float, float]:
    """Return a range that catches slips and wrong units. Its ends are powers of ten, and so nobody's value."""
    reach = 10.0 ** ceil(log10(HEADROOM * (np.abs(values).max() or 1)))
    if reach > LARGEST:
        raise UnusableError("holds numbers that are too large")
    return -reach if values.min() < 0 else 0, reach


def _natural_order(option: str) -> tuple[float, bool, str]:
    first = re.search(r"[0-9]+(?:\.[0-9]+)?", option)
    return float(first[0]) if first else -1, not fold(option).startswith(("<", "≤", "under")), fold(option)


def _named(words: str, suffix: str, earlier: Sequence[OwnInput]) -> tuple[str, str]:
    """Return a name and a label that neither the app nor an earlier column has."""
    names = {*RESERVED_NAMES, *TARGETS, IGNORE, PREDICTOR, "outcome", *(own.name for own in earlier)}
    labels = {*(fold(spec.label) for spec in CATALOGUE.values()), *(fold(own.label) for own in earlier)}
    plain = _printable(words.replace("_", " "))[:LONGEST_LABEL].strip() or "Column"
    plain = plain.capitalize() if plain.islower() else plain
    stem = name_for(unicodedata.normalize("NFKD", plain).encode("ascii", "ignore").decode())
    stem = (stem if stem[:1].isalpha() else f"column_{stem}")[: LONGEST_NAME - len(suffix) - 5].strip("_")
    name, label, attempt = stem, plain, 0
    while name in names or fold(label) in labels:
        attempt += 1
        ending = suffix if attempt == 1 else f"{suffix} {attempt}"
        name, label = f"{stem}_{name_for(ending)}", f"{plain} {ending}"
    return name, label


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:LONGEST_TEXT]
