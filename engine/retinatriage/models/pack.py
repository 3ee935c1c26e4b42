"""A model pack, and the one path by which it turns inputs into risks and explanations.

A blank is averaged over the pack's reference population. That average is also the value function of the Shapley
values, so the waterfall ends at the risk shown and gives a blank no bar.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.additive import Additive
from retinatriage.models.card import Card
from retinatriage.models.estimate import Estimate
from retinatriage.models.shapley import shapley_values
from retinatriage.models.tables import Tables

ROWS_AT_ONCE = 1024
TRIED_VALUES = 16
"""How many evenly spaced reference values stand for what a blank might turn out to be."""
RANGE = (0.025, 0.975)


class Outcome(Struct, frozen=True):
    label: str
    member: Tables
    refits: Tables | None = None
    """The member fitted again on bootstrap samples, which gives its uncertainty."""
    within: str | None = None
    """An earlier outcome that this one is part of. The member then gives the share, so it can never exceed it."""


class GoldenCase(Struct, frozen=True):
    """A fictional patient's risks at the time of packing, which every installation must reproduce."""

    inputs: dict[str, float]
    risks: dict[str, float]


class Pack(Struct, frozen=True, kw_only=True, dict=True):
    """Rows hold `inputs` in order, in standard units, with NaN for a blank."""

    id: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9_-]{0,39}\Z")]
    """Also its file's name."""
    version: str
    card: Card
    inputs: tuple[str, ...]
    needs_one_of: tuple[str, ...]
    outcomes: dict[str, Outcome]
    reference: np.ndarray
    """Synthetic patients with the spread and the mean risk of the people that the pack is calibrated for."""
    golden: tuple[GoldenCase, ...] = ()

    def __post_init__(self) -> None:
        if unknown := {*self.inputs, *self.needs_one_of} - CATALOGUE.keys():
            raise ValueError(f"it takes inputs that this version does not know: {', '.join(sorted(unknown))}")

    @cached_property
    def _scorers(self) -> dict[str, Additive]:
        return {name: Additive(o.member, o.refits, self.reference) for name, o in self.outcomes.items()}

    def risks(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Each outcome's risk for each row."""
        risks = {name: np.empty(len(rows)) for name in self.outcomes}
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            for name, filled in self._probabilities(Additive.filled, rows[part]).items():
                risks[name][part] = filled.mean(axis=-1)
        return risks

    def explain(self, row: np.ndarray) -> dict[str, Estimate]:
        """Each outcome's risk for one row, with its range and its Shapley values."""
        blank = np.isnan(row)
        names = np.array(self.inputs)
        refitted = self._probabilities(Additive.refitted, row)
        tried = self.risks(self._with_each_blank_tried(row))
        estimates = {}
        for name, coalitions in self._probabilities(Additive.coalitions, row).items():
            values = coalitions.mean(axis=-1)
            risk = float(values[-1])
            low, high = np.quantile(refitted[name], RANGE)
            swings = np.abs(tried[name].reshape(-1, TRIED_VALUES) - risk).mean(axis=1)
            estimates[name] = Estimate(
                label=self.outcomes[name].label,
                risk=risk,
                low=min(float(low), risk),
                high=max(float(high), risk),
                baseline=float(values[0]),
                contributions=_largest_first(names[~blank].tolist(), shapley_values(values)),
                swings=_largest_first(names[blank].tolist(), swings),
            )
        return estimates

    def row(self, number: Callable[[str], float | None]) -> np.ndarray:
        """The row of a patient whose inputs `number` looks up."""
        return np.array([number(name) for name in self.inputs], dtype=float)

    def reproduces_golden_cases(self) -> bool:
        return all(
            abs(estimate.risk - case.risks[name]) < 1e-9
            for case in self.golden
            for name, estimate in self.explain(self.row(case.inputs.get)).items()
        )

    def _probabilities(
        self, method: Callable[[Additive, np.ndarray], np.ndarray], rows: np.ndarray
    ) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for name, outcome in self.outcomes.items():
            own = method(self._scorers[name], rows)
            found[name] = own * found[outcome.within] if outcome.within else own
        return found

    def _with_each_blank_tried(self, row: np.ndarray) -> np.ndarray:
        columns = np.flatnonzero(np.isnan(row))
        rows = np.tile(row, (len(columns), TRIED_VALUES, 1))
        places = ((np.arange(TRIED_VALUES) + 0.5) * len(self.reference) / TRIED_VALUES).astype(int)
        rows[np.arange(len(columns)), :, columns] = np.sort(self.reference[:, columns], axis=0)[places].T
        return rows.reshape(-1, len(row))


def _largest_first(names: Iterable[str], values: np.ndarray) -> dict[str, float]:
    return dict(sorted(zip(names, values.tolist(), strict=True), key=lambda item: -abs(item[1])))
