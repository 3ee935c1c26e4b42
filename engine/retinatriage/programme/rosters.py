"""Patients' states as the columns that ranking takes."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from retinatriage.care.state import PatientState
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import BLANK, Cell


def roster_of(states: Sequence[PatientState], today: date, also: Collection[str] = ()) -> Roster:
    """Return a roster with a row for each state, and a column for each input that any has or that is in `also`."""
    names = set(also).union(*(state.entries for state in states), *(state.set_aside for state in states))
    inputs = {name: _column(name, states) for name in CATALOGUE.in_order(names)}
    nameless = [""] * len(states)
    lines = np.zeros(len(states), int)
    return Roster(nameless, nameless, nameless, nameless, lines, inputs, today, recalled=dict(enumerate(states)))


def _column(name: str, states: Sequence[PatientState]) -> Coded[Cell]:
    cells, codes = [BLANK], []
    places: dict[object, int] = {(None, "", ""): 0}
    for state in states:
        entry, problem, remark = state.entries.get(name), state.set_aside.get(name, ""), state.remarks.get(name, "")
        codes.append(place := places.setdefault((entry and entry.typed, problem, remark), len(cells)))
        if place == len(cells):
            cells.append(Cell(entry, problem, remark))
    return Coded(np.array(codes, np.int32), cells)
