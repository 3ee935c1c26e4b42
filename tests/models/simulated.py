"""Simulated patients, and packs of models fitted on them."""

import numpy as np
from msgspec.structs import replace

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.models.card import Card
from retinatriage.models.pack import Pack
from retinatriage.models.tables import probability

NAMES = tuple(name for name, spec in CATALOGUE.items() if isinstance(spec, Quantity | Choice))
MANY = min(40, len(NAMES))


def patients(count, inputs=6, seed=0):
    """Values are rounded as labs are, so that many fall exactly on a tree's cut. The second input is yes or no."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(count, inputs))
    log_odds = z @ (1 / np.arange(1, inputs + 1)) + z[:, 0] * z[:, 2] + (z[:, 3] > 0.5) - 1
    rows = (z * np.resize([2, 1, 15, 0.4], inputs) + np.resize([9, 0, 140, 3], inputs)).round(1)
    rows[:, 1] = z[:, 1] > 0
    return rows, (random.random(count) < probability(log_odds)).astype(int)


def pack_of(outcomes, reference):
    inputs = NAMES[: reference.shape[1]]
    pack = Pack(
        id="simulated", version="1", card=Card(title="Simulated"), inputs=inputs, needs_one_of=(), outcomes=outcomes,
        reference=reference,
    )  # fmt: skip
    return replace(pack, golden=pack.golden_cases([{inputs[0]: 9.5}]))
