"""The skill gate: a number is shown only where the model has told cases from non-cases with the inputs given."""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from retinatriage.models.card import Skill
from retinatriage.models.pack import Pack

LEAST_AUC = 0.55
"""What the lower end of the AUC's interval must exceed."""


def passes(skill: Skill) -> bool:
    return skill.auc.low > LEAST_AUC


def has_skill(pack: Pack, outcome: str, known: np.ndarray) -> np.ndarray:
    """For each row of `known`, which marks the pack's inputs that are given.

    The fullest measured sets of inputs that a row holds decide, and one that passes is enough. An outcome needs the one
    that it is within to pass too. A pack whose card measures no set is not gated.
    """
    skills = _measured(pack, outcome)
    if not skills:
        return np.full(len(known), not pack.card.skills)
    needed = np.array([[name in skill.inputs for skill in skills] for name in pack.inputs], np.float32)
    held = (~known) @ needed == 0
    part_of = (needed.T @ (1 - needed) == 0) & (needed.sum(axis=0)[:, None] < needed.sum(axis=0))
    fullest = held & (held @ part_of.T.astype(np.float32) == 0)
    own, within = (fullest & [passes(skill) for skill in skills]).any(axis=1), pack.outcomes[outcome].within
    return np.asarray(own & has_skill(pack, within, known) if within else own)


def what_would_help(pack: Pack, outcome: str, known: Collection[str]) -> list[tuple[str, ...]]:
    """The smallest sets of inputs whose addition would let it pass, in the order of the pack's inputs."""
    passing = filter(passes, _measured(pack, outcome))
    additions = list(dict.fromkeys(tuple(name for name in skill.inputs if name not in known) for skill in passing))
    trials = np.array([[name in known or name in added for name in pack.inputs] for added in additions], bool)
    enough = list(compress(additions, has_skill(pack, outcome, trials.reshape(-1, len(pack.inputs)))))
    smallest = (added for added in enough if len(added) == min(map(len, enough)))
    return sorted(smallest, key=lambda added: [*map(pack.inputs.index, added)])


def _measured(pack: Pack, outcome: str) -> Sequence[Skill]:
    return [skill for skill in pack.card.skills if skill.outcome == outcome]
