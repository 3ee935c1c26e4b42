"""Who in a list is too young to be scored."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.ages import YOUNGEST_AGE
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.own import OwnInput


def children(roster: Roster, own_cells: Mapping[OwnInput, Coded[Cell]] | None = None) -> np.ndarray:
    """Mark the rows of those under 18. Where the age is blank, a pack's own band of age decides.

    `own_cells` stands in for the roster's own inputs, while no pack has declared them.
    """
    if own_cells is None:
        own_cells = {own: roster.inputs[name] for name, own in CATALOGUE.own.items() if name in roster.inputs}
    ages = roster.numbers(["age"])[:, 0]
    young = ages < YOUNGEST_AGE
    for own, cells in own_cells.items():
        if own.is_age:
            young |= np.isnan(ages) & cells.array(partial(_may_be_a_child, own), bool)
    return young


def _may_be_a_child(own: OwnInput, cell: Cell) -> bool:
    return cell.entry is not None and own.may_be_a_child(cell.entry)
