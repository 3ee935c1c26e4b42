"""Packs that answer for each eye. One model serves both, so swapping the eyes swaps the results exactly.

An outcome named `eye_…` is about the eye whose tests stand in the `right_…` inputs. The left eye's answer is the same
outcome for the patient's mirror image.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from retinatriage.inputs.vision import EYES, PER_EYE, Eye
from retinatriage.models.estimate import Estimate
from retinatriage.models.pack import Outcome, Pack, largest_first
from retinatriage.models.tables import Tables

EITHER = "eye_"


def seen_from(eye: Eye, name: str) -> str:
    """Return the patient's input that fills a pack's input `name` when it answers for `eye`."""
    return PER_EYE[name].twin if eye == "left" and name in PER_EYE else name


def eyes_of(pack: Pack) -> tuple[Eye, ...]:
    """Return the sides from which a pack is asked."""
    return EYES if any(name.startswith(EITHER) for name in pack.outcomes) else EYES[:1]


def is_for_one_eye(pack: Pack) -> bool:
    """Say whether it says nothing of the person."""
    return all(name.startswith(EITHER) for name in pack.outcomes)


def for_the_person(pack: Pack) -> Pack:
    """Return the pack without its outcomes for each eye, unless it has no other."""
    outcomes = {name: outcome for name, outcome in pack.outcomes.items() if not name.startswith(EITHER)}
    return structs.replace(pack, outcomes=outcomes) if 0 < len(outcomes) < len(pack.outcomes) else pack


def inputs_of(pack: Pack) -> tuple[str, ...]:
    return tuple(dict.fromkeys(seen_from(eye, name) for eye in eyes_of(pack) for name in pack.inputs))


def result_name(eye: Eye, outcome: str) -> str:
    return f"{eye}_{outcome.removeprefix(EITHER)}" if outcome.startswith(EITHER) else outcome


def result_names(pack: Pack) -> list[str]:
    return list(dict.fromkeys(result_name(eye, outcome) for eye in eyes_of(pack) for outcome in pack.outcomes))


def with_tables(own: Outcome, longer: Outcome) -> Outcome:
    """Return `own` with the tables that `longer` has for further inputs. Both are additive, with as many refits."""

    def extended(tables: Tables, more: Tables) -> Tables:
        return structs.replace(tables, tables=tables.tables + more.tables[len(tables.tables) :])

    assert isinstance(own.member, Tables)
    assert isinstance(longer.member, Tables)
    refits = own.refits and longer.refits and extended(own.refits, longer.refits)
    return structs.replace(own, member=extended(own.member, longer.member), refits=refits)


def explain(
    pack: Pack,
    numbers: Mapping[str, float],
    explain_row: Callable[[Eye, np.ndarray], dict[str, Estimate]] | None = None,
) -> dict[str, Estimate]:
    """Return the estimates by result name, from a patient's known inputs. `explain_row` replaces the pack's own."""
    estimates: dict[str, Estimate] = {}
    for eye in eyes_of(pack):
        row = pack.from_catalogue(np.array([numbers.get(seen_from(eye, name)) for name in pack.inputs], dtype=float))
        for outcome, seen in (explain_row(eye, row) if explain_row else pack.explain(row)).items():
            name = result_name(eye, outcome)
            estimate = replace(
                seen,
                label=seen.label if name == outcome else f"{seen.label}, {eye} eye",
                contributions={seen_from(eye, each): value for each, value in seen.contributions.items()},
                swings={seen_from(eye, each): swing for each, swing in seen.swings.items()},
            )
            estimates[name] = _mean(estimates[name], estimate) if name in estimates else estimate
    return estimates


def _mean(first: Estimate, second: Estimate) -> Estimate:
    """Average a person's two estimates, which differ only by rounding and sampling, so as to favour neither eye."""

    def halfway(one: Mapping[str, float], other: Mapping[str, float]) -> dict[str, float]:
        names = sorted({*one, *other})
        (means,) = largest_first(names, np.array([[(one.get(name, 0) + other.get(name, 0)) / 2 for name in names]]))
        return means

    numbers = {
        name: (getattr(first, name) + getattr(second, name)) / 2
        for name in ("risk", "low", "high", "baseline", "error")
    }
    return replace(
        first,
        contributions=halfway(first.contributions, second.contributions),
        swings=halfway(first.swings, second.swings),
        **numbers,
    )
