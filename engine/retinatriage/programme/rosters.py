"""Patients' states as the columns that ranking takes."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from retinatriage.care.state import PatientState
from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import Cell


def roster_of(states: Sequence[PatientState], today: date, also: Collection[str] = ()) -> Roster:
    """Return a roster with a row for each state, and a column for each input that any has or that is in `also`."""
    noted = set[str]().union(*(state.set_aside for state in states), *(state.remarks for state in states))
    names = noted.union(also, *(state.entries for state in states))
    inputs = {name: _column(name, states, name in noted) for name in CATALOGUE.in_order(names)}
    nameless = [""] * len(states)
    lines = np.zeros(len(states), int)
    return Roster(nameless, nameless, nameless, nameless, lines, inputs, today, recalled=dict(enumerate(states)))


def _column(name: str, states: Sequence[PatientState], has_notes: bool) -> Coded[Cell]:
    entries = [state.entries.get(name) for state in states]
    keys: Sequence[object] = [entry and entry.typed for entry in entries]
    if has_notes:
        keys = [(key, each.set_aside.get(name), each.remarks.get(name)) for key, each in zip(keys, states, strict=True)]

    def cell(row: int) -> Cell:
        return Cell(entries[row], states[row].set_aside.get(name, ""), states[row].remarks.get(name, ""))

    return once_for_each_kind([Coded.of(keys).codes], cell)
