"""The programme's figures for any period and group, counted from the marks that are stored with each plan."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, get_args

import msgspec
import numpy as np

from retinatriage.care.rules import interval_end
from retinatriage.errors import RefusedError
from retinatriage.programme.pathway import KEY, FigureName, Mark
from retinatriage.programme.stages import STAGES
from retinatriage.records.history import History

FIGURES: tuple[FigureName, ...] = get_args(FigureName)
ON_ONE_DAY = ("coverage", "overdue")
"""These describe the period's last day. The others count what happened in it."""
MOST_MONTHS = 36
"""A longer period's trend goes by years."""

_DAY = timedelta(1)
_MARK = np.dtype([("row", "i4"), ("counts", "?"), ("first", "i4"), ("last", "i4"), ("expected", "f8")])


class Period(NamedTuple):
    first: date
    last: date


class Rate(NamedTuple):
    part: int
    whole: int
    expected: float = 0

    @property
    def share(self) -> float | None:
        return self.part / self.whole if self.whole else None


Rates = Mapping[FigureName, Rate]


class Group(NamedTuple):
    name: str | None
    """The column's value, which may be blank. `None` stands for the small groups together."""
    patients: int
    rates: Rates
    codes: tuple[int, ...]
    """The places in `Ledger.values` that it covers."""


@dataclass(frozen=True)
class Summary:
    today: date
    period: Period
    as_of: date
    """The day that the figures of `ON_ONE_DAY` describe."""
    rates: Rates
    trend: Sequence[tuple[Period, Rates]]
    stages: Mapping[str, int]
    """How many patients are at each of the worklist's stages today."""
    by: str
    groups: Sequence[Group]


def period_of(first: date | None, last: date | None, today: date) -> Period:
    """Fill in a period, which is a year by default and ends today at the latest."""
    if first and last and first > last:
        raise RefusedError(f"The period would start on {first}, after its end on {last}.")
    if first and first > today:
        raise RefusedError(f"The period would start on {first}, which is in the future.")
    last = min(last or today, today)
    return Period(first or interval_end(last, -12) + _DAY, last)


@dataclass(frozen=True)
class Ledger:
    """Everybody's marks at one moment. Arrays of patients run over rows, which `marks` refer to."""

    today: date
    patients: np.ndarray
    """Each row's number in the register."""
    places: np.ndarray
    """Each row's place in the worklist."""
    stages: Mapping[str, int]
    marks: Mapping[FigureName, np.ndarray]
    by: str
    values: Sequence[str]
    codes: np.ndarray
    """With `values`, what each row has in the column `by`."""

    def summary(self, period: Period, smallest: int = 1, most: int | None = None) -> Summary:
        """Count a period. Only the `most` largest groups with at least `smallest` patients stand alone."""
        as_of = self._as_of(period)
        trend = [(part, self._rates(part, part.last)) for part in _parts(period)]
        groups = self._groups(period, smallest, most) if self.by else []
        return Summary(self.today, period, as_of, self._rates(period, as_of), trend, self.stages, self.by, groups)

    def behind(self, figure: FigureName, counts: bool, period: Period, group: Group | None = None) -> list[int]:
        """Return the patients who are in a figure's numerator, or who are not, in the worklist's order."""
        marks, is_behind = self.marks[figure], np.zeros(len(self.patients), bool)
        wanted = self._is_within(figure, period, self._as_of(period)) & (marks["counts"] == counts)
        is_behind[marks["row"][wanted]] = True
        rows = np.flatnonzero(is_behind)
        if group:
            rows = rows[np.isin(self.codes[rows], group.codes)]
        return list(self.patients[rows[np.argsort(self.places[rows])]].tolist())

    def _as_of(self, period: Period) -> date:
        """Nobody's standing is known before the register began."""
        began = self.marks["coverage"]["first"].min(initial=self.today.toordinal())
        return max(period.last, date.fromordinal(began))

    def _within(self, figure: FigureName, period: Period, as_of: date) -> np.ndarray:
        return self.marks[figure].compress(self._is_within(figure, period, as_of))

    def _is_within(self, figure: FigureName, period: Period, as_of: date) -> np.ndarray:
        first, last = (as_of, as_of) if figure in ON_ONE_DAY else period
        marks = self.marks[figure]
        return np.asarray((marks["first"] <= last.toordinal()) & (marks["last"] >= first.toordinal()))

    def _rates(self, period: Period, as_of: date) -> Rates:
        within = {figure: self._within(figure, period, as_of) for figure in FIGURES}
        return {
            figure: Rate(int(marks["counts"].sum()), len(marks), float(marks["expected"].sum()))
            for figure, marks in within.items()
        }

    def _groups(self, period: Period, smallest: int, most: int | None) -> list[Group]:
        sizes = np.bincount(self.codes, minlength=len(self.values)).tolist()
        largest_first = sorted(range(len(sizes)), key=lambda code: (-sizes[code], self.values[code]))
        alone = [code for code in largest_first[:most] if sizes[code] >= smallest]
        while alone and 0 < sum(sizes[code] for code in largest_first[len(alone) :]) < smallest:
            alone.pop()  # The pool must not be too small either.
        members: list[tuple[int, ...]] = [(code,) for code in alone]
        if rest := tuple(largest_first[len(alone) :]):
            members.append(rest)
        group_of = np.full(len(sizes), len(alone))
        group_of[alone] = range(len(alone))
        rates: list[dict[FigureName, Rate]] = [{} for _ in members]
        for figure in FIGURES:
            marks = self._within(figure, period, self._as_of(period))
            whose = group_of[self.codes[marks["row"]]]
            sums = (np.bincount(whose, each, len(members)) for each in (marks["counts"], None, marks["expected"]))
            for own, part, whole, expected in zip(rates, *sums, strict=True):
                own[figure] = Rate(int(part), int(whole), float(expected))
        return [
            Group(None if codes is rest else self.values[codes[0]], sum(sizes[code] for code in codes), own, codes)
            for codes, own in zip(members, rates, strict=True)
        ]


def read_ledger(history: History, today: date, by: str = "") -> Ledger:
    """Read the stored plans, which `Worklist.renew_all` brings up to date. `by` is one of the clinic's columns."""
    decoder, stages = msgspec.json.Decoder(list[Mark]), Counter[str]()
    patients: list[int] = []
    bands, priorities, codes = [], [], []
    values: dict[str, int] = {}
    parts = {figure: [np.empty(0, _MARK)] for figure in FIGURES}
    for rows in history.plans.scan(KEY, by):
        marks: dict[FigureName, list[tuple[float, ...]]] = {figure: [] for figure in FIGURES}
        for patient, band, priority, stage, stored, value in rows:
            for mark in decoder.decode(stored):
                marks[mark.figure].append((len(patients), *mark[1:]))
            patients.append(patient)
            bands.append(band)
            priorities.append(priority)
            codes.append(values.setdefault(value, len(values)))
            stages[stage] += 1
        for figure, found in marks.items():
            parts[figure].append(np.array(found, _MARK))
    return Ledger(
        today=today,
        patients=np.array(patients, int),
        places=np.argsort(np.lexsort((priorities, bands))),
        stages={stage: stages[stage] for stage in STAGES},
        marks={figure: np.concatenate(found) for figure, found in parts.items()},
        by=by,
        values=list(values),
        codes=np.array(codes, int),
    )


def column_named(history: History, typed: str) -> str:
    """Return the kept column that a user means, whatever its capitals."""
    headers = history.register.headers()
    if typed in headers or any(history.register.values_under(typed, limit=1)):
        return typed
    for header in headers:
        if header.casefold() == typed.strip().casefold():
            return header
    kept = f"It has {', '.join(f'“{header}”' for header in headers)}." if headers else "No list has brought one."
    raise RefusedError(f"The register has no column “{typed}” of the clinic’s own. {kept}")


def _parts(period: Period) -> Iterator[Period]:
    """Cut a period into calendar months, or years."""
    by_years = interval_end(period.first, MOST_MONTHS) <= period.last
    start = period.first
    while start <= period.last:
        following = date(start.year + 1, 1, 1) if by_years else interval_end(start.replace(day=1), 1)
        yield Period(start, min(following - _DAY, period.last))
        start = following
