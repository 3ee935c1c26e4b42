"""What a pack has learnt of each input: its importance and its curve."""

import numpy as np

from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.models.encoded import NOT_MEASURED
from retinatriage.models.pack import Pack
from retinatriage.plots import training as figures
from retinatriage.training.recipes.recipe import Study
from retinatriage.training.report import plots
from retinatriage.training.report.page import Part, plot

MOST_DRAWN = 24
CURVE_POINTS = 32


def effects_part(study: Study) -> Part:
    """Show the final pack's partial dependence, over its synthetic reference population."""
    pack = study.pack
    baseline = float(_risks(pack, pack.reference).mean())
    importance, effects = {}, {}
    for place, name in enumerate(pack.inputs):
        values, counts = np.unique(pack.reference[:, place], return_counts=True)
        spread = np.average(np.abs(_dependence(pack, place, values) - baseline), weights=counts)
        importance[study.cv.cohort.label(name)] = 100 * float(spread)
        effects[study.cv.cohort.label(name)] = _effect(pack, place)
    order = sorted(importance, key=importance.__getitem__, reverse=True)
    drawn = order[:MOST_DRAWN]
    caption = "The mean risk if everybody had that value. The dotted line is the population's risk"
    caption += ", and a dashed one is that of “not measured”." if pack.informative_blanks else "."
    return Part(
        "Each input's effect",
        ["Importance is how far an input alone moves the risk from the population's, on average. It is no cause."],
        {"Importance": [{"Input": label, "Percentage points": importance[label]} for label in order]},
        [
            plots.bars("Importance in the pack.", "Percentage points", {label: importance[label] for label in drawn}),
            plot(caption, figures.effects({label: effects[label] for label in drawn}, baseline)),
        ],
    )


def _effect(pack: Pack, place: int) -> figures.Effect:
    name = pack.inputs[place]
    spec = pack.spec(name)
    blank = float(_dependence(pack, place, np.array([NOT_MEASURED]))[0]) if name in pack.informative_blanks else None
    if isinstance(spec, Choice):
        return figures.Effect(spec.options, _dependence(pack, place, np.arange(len(spec.options))), "", blank)
    known = np.unique(pack.reference[:, place])
    known = known[known != NOT_MEASURED]
    values = np.quantile(known, np.linspace(0, 1, CURVE_POINTS)) if len(known) else known
    unit = spec.units[0].symbol if isinstance(spec, Quantity) else "logMAR"
    return figures.Effect(values, _dependence(pack, place, values), unit, blank)


def _dependence(pack: Pack, place: int, values: np.ndarray) -> np.ndarray:
    """Return the mean risk of the reference population with each of these values of one input."""
    rows = np.tile(pack.reference, (len(values), 1))
    rows[:, place] = values.repeat(len(pack.reference))
    return np.asarray(_risks(pack, rows).reshape(len(values), len(pack.reference)).mean(axis=1))


def _risks(pack: Pack, rows: np.ndarray) -> np.ndarray:
    return next(iter(pack.risks(rows).values()))
