"""Columns that hold each distinct value once, so that the work on a value is done once, however long the list."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Coded(Generic[T]):
    """Row i holds `values[codes[i]]`."""

    codes: np.ndarray
    values: list[T]

    @staticmethod
    def of(values: Iterable[U]) -> "Coded[U]":
        places: dict[U, int] = defaultdict(count().__next__)
        return Coded(np.fromiter((places[value] for value in values), np.int32), list(places))

    @staticmethod
    def filled(value: U, rows: int) -> "Coded[U]":
        return Coded(np.zeros(rows, np.uint8), [value])

    @cached_property
    def measured(self) -> dict[str, np.ndarray]:
        """A place to keep, under any name, a number that has been worked out for each of `values`."""
        return {}

    def __getitem__(self, row: int) -> T:
        return self.values[self.codes.item(row)]  # type: ignore[no-any-return]

    def map(self, change: Callable[[T], U]) -> "Coded[U]":
        return Coded(self.codes, list(map(change, self.values)))

    def array(self, measure: Callable[[T], Any], dtype: type = float) -> np.ndarray:
        return np.asarray(np.fromiter(map(measure, self.values), dtype, len(self.values))[self.codes])

    def take(self, rows: np.ndarray | slice = slice(None)) -> list[T]:
        values = self.values
        return [values[code] for code in self.codes[rows].tolist()]

    def head(self, rows: int) -> "Coded[T]":
        kept, codes = np.unique(self.codes[:rows], return_inverse=True)
        return Coded(codes, [self.values[place] for place in kept.tolist()])

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))


def once_for_each_kind(keys: Iterable[np.ndarray], work: Callable[[int], T]) -> Coded[T]:
    """Rows that agree in all `keys` (small whole numbers, none negative) share what `work` gives for their first."""
    kind: Any = 0
    for key in keys:
        if np.max(kind) >= 2**31:
            kind = np.unique(kind, return_inverse=True)[1]
        kind = kind * (int(key.max()) + 1) + key.astype(np.int64)
    _, firsts, codes = np.unique(kind, return_index=True, return_inverse=True)
    return Coded(codes.astype(np.min_scalar_type(len(firsts))), list(map(work, firsts.tolist())))


def combine(work: Callable[..., T], *columns: Coded[Any]) -> Coded[T]:
    """Apply `work` to each row's values of several columns, once for each combination that occurs."""
    kinds = once_for_each_kind((column.codes for column in columns), int)
    firsts = np.array(kinds.values)
    return Coded(kinds.codes, list(map(work, *(column.take(firsts) for column in columns))))


def where(rows: np.ndarray, column: Coded[T], otherwise: T) -> Coded[T]:
    """Keep the values of the marked rows, and put `otherwise` in the rest."""
    kept, codes = np.unique(np.where(rows, column.codes.astype(np.int32), -1), return_inverse=True)
    values = [otherwise if place < 0 else column.values[place] for place in kept.tolist()]
    return Coded(codes.astype(np.min_scalar_type(len(values))), values)
