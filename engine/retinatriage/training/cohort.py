"""The patients that a model is fitted or tested on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from retinatriage.inputs.catalogue import CATALOGUE, Input
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.eyes import EITHER


@dataclass(frozen=True)
class Cohort:
    inputs: tuple[str, ...]
    rows: np.ndarray
    """By row and input, in standard units, with NaN for a blank."""
    outcomes: Mapping[str, np.ndarray]
    """0 or 1 for each row. Each outcome is part of the one before it."""
    intended: np.ndarray
    """Who is like the people that the model will score. All are fitted on; only these are calibrated for."""
    groups: np.ndarray | None = None
    """Rows with the same value, such as one person's visits, stay together in folds and bootstrap samples."""
    own_inputs: tuple[OwnInput, ...] = ()
    """The declarations of inputs that are not built in."""
    informative_blanks: bool = False
    """Whether a model may learn from where the blanks are."""

    @property
    def y(self) -> np.ndarray:
        """The first outcome, on which every choice is made."""
        return next(iter(self.outcomes.values()))

    @property
    def persons(self) -> np.ndarray:
        """Each row's person, numbered from 0."""
        if self.groups is None:
            return np.arange(len(self.rows))
        return np.unique(self.groups, return_inverse=True)[1]

    def spec(self, name: str) -> Input:
        """Return an input as these rows hold it. The catalogue's may have another pack's options too."""
        return next((own.spec for own in self.own_inputs if own.name == name), None) or CATALOGUE[name]

    def label(self, feature: str) -> str:
        """Return the label of an input, or of one of its indicators. Where a row is either eye, it names no side."""
        name, _, answer = feature.partition("=")
        label = self.spec(name).label
        sides = {PER_EYE[each].eye for each in self.inputs if each in PER_EYE}
        if name in PER_EYE and len(sides) == 1 and next(iter(self.outcomes)).startswith(EITHER):
            label = PER_EYE[name].label
        return f"{label}: {answer}" if answer else label

    def labels(self, features: Iterable[str]) -> list[str]:
        return list(map(self.label, features))

    def take(self, which: np.ndarray) -> "Cohort":
        """Return the rows that a mask or a list of places selects."""
        outcomes = {name: y[which] for name, y in self.outcomes.items()}
        groups = None if self.groups is None else self.groups[which]
        return replace(self, rows=self.rows[which], outcomes=outcomes, intended=self.intended[which], groups=groups)

    def with_inputs(self, inputs: Iterable[str]) -> "Cohort":
        """Return the same people with these inputs alone, in this order."""
        names = tuple(inputs)
        return replace(self, inputs=names, rows=self.rows[:, [self.inputs.index(name) for name in names]])
