"""Members made of dense layers: neural networks and extreme learning machines."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from retinatriage.models.mixtures import Rows
from retinatriage.models.tables import probability

WIDEST = 4096
MOST_LAYERS = 16
VALUES_AT_ONCE = 16_000

Activation = Literal["identity", "relu", "logistic", "tanh"]
_ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda values: values,
    "relu": lambda values: np.maximum(values, 0, out=values),
    "logistic": probability,
    "tanh": lambda values: 2 * probability(2 * values) - 1,  # Twice as quick as np.tanh.
}


class Layer(Struct, frozen=True):
    weights: np.ndarray
    biases: np.ndarray


class Dense(Struct, frozen=True, tag="dense"):
    """`activation` follows each layer but the last, which gives the log-odds."""

    layers: tuple[Layer, ...]
    activation: Activation

    def check(self, inputs: int) -> None:
        if not 0 < len(self.layers) <= MOST_LAYERS or not all(0 < x.biases.size <= WIDEST for x in self.layers):
            raise ValueError(f"a network needs 1 to {MOST_LAYERS} layers of 1 to {WIDEST:,} units")
        for layer in self.layers:
            if layer.biases.ndim != 1 or layer.weights.shape != (inputs, len(layer.biases)):
                raise ValueError("a network's layers do not fit together")
            inputs = len(layer.biases)
        if inputs != 1:
            raise ValueError("a network needs one output")

    def log_odds(self, rows: Rows) -> np.ndarray:
        rows = np.asarray(rows, dtype=float)
        parts = len(rows) * max(len(layer.biases) for layer in self.layers) // VALUES_AT_ONCE + 1
        return np.concatenate([self._output(part) for part in np.array_split(rows, parts)])

    def rescaled(self, slope: float, shift: float) -> "Dense":
        *hidden, last = self.layers
        return replace(self, layers=(*hidden, Layer(last.weights * slope, last.biases * slope + shift)))

    def _output(self, values: np.ndarray) -> np.ndarray:
        for index, layer in enumerate(self.layers):
            values = (_ACTIVATIONS[self.activation](values) if index else values) @ layer.weights
            values += layer.biases
        return values[:, 0]
