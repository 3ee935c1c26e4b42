"""The joint term of age at onset, duration, insulin and diabetes type.

Age enters only as age at onset, which stays the same as a patient ages. So ageing moves them along a curve of duration
and nothing else, and those curves never fall. In type 1 with no duration, age stands in for it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from retinatriage.inputs.checking import DAYS_A_YEAR, ONSET_AGE
from retinatriage.models.joint import Column, curve

INPUTS = ("age", "diabetes_years", "insulin", "diabetes_type")
TYPE_1, TYPE_2, OTHER_TYPE = range(3)
"""Places among the options of `diabetes_type`. The last is inferred, as a blank is, so reference rows hold it."""


def age_for_onset(number: Callable[[str], Any]) -> np.ndarray:
    """Return the age that, less the duration, is the age at onset: from both dates, or as a record has fixed it.

    An age from a birth date is in whole years and a duration in tenths, so their difference would jump on birthdays.
    `number` looks up an input of one patient, or a column of a list.
    """
    names = "age", "diabetes_years", "birth_date", "diagnosis_date"
    age, years, born, diagnosed = (np.asarray(number(name), float) for name in names)
    onset = np.where(np.isnan(diagnosed - born), np.asarray(number(ONSET_AGE), float), (diagnosed - born) / DAYS_A_YEAR)
    exact = onset + years
    return np.where(np.isnan(exact + age), age, exact)


class TypeInference(Struct, frozen=True):
    """How far a patient of unstated type counts as type 1: a logistic curve that falls with the age at onset."""

    even_at: float
    """The age at onset at which a patient on insulin counts half."""
    scale: float
    """The years in which the odds of type 1 fall by a factor of e."""
    earlier_if_blank: float
    """Where insulin is blank, the curve lies this many years earlier."""

    def share(self, onset: np.ndarray, insulin: np.ndarray, insulin_blank: np.ndarray | bool = False) -> np.ndarray:
        """Return each patient's share of type 1, which is 0 without insulin."""
        if insulin_blank is not False:
            onset = onset + self.earlier_if_blank * insulin_blank
            insulin = np.ones(1) if insulin_blank is True else np.where(insulin_blank, 1, insulin)
        return np.asarray(insulin / (1 + np.exp((onset - self.even_at) / self.scale)))


class OnsetTerm(Struct, frozen=True):
    """A curve of duration for each type, blended by the share of type 1. Values follow any leading axis of refits."""

    places: tuple[int, int, int, int]
    """Of `INPUTS`, in the pack's row."""
    inference: TypeInference
    duration_knots: np.ndarray
    type_1: np.ndarray
    type_2: np.ndarray
    onset_knots: np.ndarray
    by_onset: np.ndarray
    """Added in type 2."""
    insulin: np.ndarray
    """One value, added in type 2 with insulin. Everyone with type 1 takes it."""
    share_of_life: float
    """A blank duration of type 1 is averaged evenly from 0 to this share of the age."""

    def check(self, inputs: int, refits: tuple[int, ...]) -> None:
        if len({*self.places} & {*range(inputs)}) < len(INPUTS) or self.inference.scale < 1:
            raise ValueError("a term of onset needs four of the pack's inputs, and a scale of a year or more")
        curves = (
            (self.duration_knots, self.type_1),
            (self.duration_knots, self.type_2),
            (self.onset_knots, self.by_onset),
        )
        for knots, values in (*curves, (np.zeros(1), self.insulin)):
            if (
                not knots.size
                or knots.ndim != 1
                or (np.diff(knots) <= 0).any()
                or values.shape != (*refits, len(knots))
            ):
                raise ValueError("a term of onset needs rising knots, and one value for each")

    def terms(self, columns: Sequence[Column]) -> np.ndarray:
        age, years, insulin, kind = columns
        # Pairing a patient's age with others' durations would make their onset later with every birthday.
        onset = age.reference - years.reference if age.blank or years.blank else age.values - years.values
        inferred = self.inference.share(onset, insulin.values, insulin.blank and age.held & years.held)
        share = np.where(kind.values == OTHER_TYPE, inferred, kind.values == TYPE_1)
        type_1 = curve(self._years_of_type_1(age, years, kind), self.duration_knots, self.type_1)
        type_2 = curve(years.values, self.duration_knots, self.type_2) + curve(onset, self.onset_knots, self.by_onset)
        # Refits keep their single precision, which is twice as quick.
        share, on_insulin = (each.astype(self.insulin.dtype, copy=False) for each in (share, insulin.values))
        type_2 = type_2 + self.insulin * on_insulin
        return np.asarray(type_2 + share * (type_1 - type_2))

    def _years_of_type_1(self, age: Column, years: Column, kind: Column) -> np.ndarray:
        """Return the durations to use in type 1, which has mostly lasted longer than the reference rows' diabetes."""
        if not years.blank or TYPE_1 not in kind.values:
            return years.values
        ranks = (years.reference.argsort(kind="stable").argsort() + 0.5) / len(years.reference)
        return np.where(kind.values == TYPE_1, self.share_of_life * ranks * age.values, years.values)

    def rescaled(self, slope: float) -> "OnsetTerm":
        return replace(
            self,
            type_1=self.type_1 * slope,
            type_2=self.type_2 * slope,
            by_onset=self.by_onset * slope,
            insulin=self.insulin * slope,
        )
