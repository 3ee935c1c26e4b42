"""What a pipeline's steps make of a pack's inputs, so that a member can take the inputs as they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute._base import _BaseImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, SplineTransformer, StandardScaler

from retinatriage.errors import RefusedError


@dataclass(frozen=True)
class Feature:
    """One column that a learner sees: between `knots`, a polynomial of one input. Without knots, a rising line."""

    input: int
    steps: tuple[Callable[[np.ndarray], np.ndarray], ...] = ()
    knots: tuple[float, ...] = ()
    degree: int = 1

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for step in self.steps:
            values = step(values)
        return values

    def then(self, step: Callable[[np.ndarray], np.ndarray]) -> "Feature":
        return replace(self, steps=(*self.steps, step))

    def line(self) -> tuple[float, float]:
        """The slope and the value at zero."""
        if self.knots:
            raise RefusedError("Splines can be packed only in front of a logistic regression.")
        at_zero, far = self(np.array([0.0, 2.0**20]))
        return (far - at_zero) / 2**20, at_zero


def transformed(step: Any, features: Sequence[Feature]) -> list[Feature]:
    """Imputers and samplers change no complete row, and a pack averages blanks over its reference population."""
    match step:
        case None | "passthrough" | FunctionTransformer(func=None):
            return list(features)
        case _ if hasattr(step, "fit_resample"):
            return list(features)
        case Pipeline():
            for _, part in step.steps:
                features = transformed(part, features)
            return list(features)
        case ColumnTransformer(transformer_weights=None):
            chosen = step._transformer_to_input_indices
            parts = [(part, chosen[name]) for name, part, _ in step.transformers_ if part != "drop" and chosen[name]]
            return [new for part, columns in parts for new in transformed(part, [features[i] for i in columns])]
        case _BaseImputer(add_indicator=False) | SelectorMixin():
            kept = set(step.get_feature_names_out())
            names = getattr(step, "feature_names_in_", [f"x{i}" for i in range(len(features))])
            return [feature for feature, name in zip(features, names, strict=True) if name in kept]
        case StandardScaler():
            return _standardised(features, step.mean_ if step.with_mean else None, step.scale_)
        case RobustScaler():
            return _standardised(features, step.center_, step.scale_)
        case MinMaxScaler(clip=False):
            lines = zip(features, step.scale_, step.min_, strict=True)
            return [feature.then(partial(np.multiply, a)).then(partial(np.add, b)) for feature, a, b in lines]
        case SplineTransformer(extrapolation="constant" | "linear" | "continue"):
            return [new for i, feature in enumerate(features) for new in _splines(step, i, feature)]
    raise RefusedError(
        f"The step {step!r} cannot be packed. A pack holds scalers, splines and choices of columns, and no step that "
        "marks which inputs were blank."
    )


def _standardised(features: Sequence[Feature], centres: Any, spreads: Any) -> list[Feature]:
    def one(i: int, values: np.ndarray) -> Any:
        return (values - (0 if centres is None else centres[i])) / (1 if spreads is None else spreads[i])

    return [feature.then(partial(one, i)) for i, feature in enumerate(features)]


def _splines(step: SplineTransformer, column: int, feature: Feature) -> list[Feature]:
    width = step.n_features_out_ // step.n_features_in_
    slope, at_zero = feature.line()
    knots = tuple((step.bsplines_[column].t - at_zero) / slope)
    plain = _without_names(step)

    def basis(which: int, values: np.ndarray) -> Any:
        return plain.transform(values[:, None].repeat(step.n_features_in_, axis=1))[:, column * width + which]

    return [replace(feature.then(partial(basis, i)), knots=knots, degree=step.degree) for i in range(width)]


def _without_names(step: SplineTransformer) -> SplineTransformer:
    plain = SplineTransformer()
    vars(plain).update(
        {k: v for k, v in vars(step).items() if k not in ("feature_names_in_", "_sklearn_output_config")}
    )
    return plain
