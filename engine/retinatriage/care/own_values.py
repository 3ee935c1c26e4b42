"""The values that an imported row gives for the packs' own inputs, whether the pack came before the list or after."""

from collections.abc import Mapping
from functools import lru_cache

from retinatriage.care.record import ImportedRow, ImportedValue
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput, name_for
from retinatriage.inputs.own_cells import read_own_cell

_OF_A_RUNNING_COUNT, _SHORT_TIMES = {"due", "since", "until", "ago", "waiting"}, {"days", "weeks"}
_OF_A_PLACE_IN_THE_LIST = {"row", "line", "no", "n", "number", "index", "rank", "position"}


def all_values(row: ImportedRow) -> Mapping[str, ImportedValue]:
    """Return a row's values, with its other cells read as the inputs of the packs that are installed."""
    if not (row.other_cells and CATALOGUE.own):
        return row.values
    values = dict(row.values)
    for own in CATALOGUE.own.values():
        header = _header_of(own, tuple(row.other_cells))
        if header is None:
            continue
        text = row.other_cells[header]
        value = _read(own, f"{text} {own.other_unit(header)}".strip())
        is_unreadable = not isinstance(value, str) and not value[0]
        # Words under “Ethnicity” are the app's input, and no slip in a pack's codes for it.
        if value and not (is_unreadable and text == row.values.get("ethnicity")):
            values[own.name] = value
    return values


def steady_cells(row: ImportedRow) -> dict[str, str]:
    """Return a row's other cells, less those that change with every export, as “Days overdue” does."""
    return {
        header: text
        for header, text in row.other_cells.items()
        if not _is_counter(header) or any(own.is_under(header) for own in CATALOGUE.own.values())
    }


@lru_cache(2**10)
def _is_counter(header: str) -> bool:
    words = set(name_for(header).split("_")) - {""}
    counts_time = "overdue" in words or bool(words & _SHORT_TIMES and words & _OF_A_RUNNING_COUNT)
    return counts_time or words <= _OF_A_PLACE_IN_THE_LIST


@lru_cache(2**12)
def _header_of(own: OwnInput, headers: tuple[str, ...]) -> str | None:
    """Find an input's column. Of several, the one that it was learnt from counts."""
    fitting = [header for header in headers if own.is_under(header)]
    return min(fitting, key=lambda header: (header != own.header, bool(own.other_unit(header))), default=None)


@lru_cache(2**16)
def _read(own: OwnInput, text: str) -> ImportedValue:
    entry, problem, remark = read_own_cell(own, text)
    typed = entry.typed if entry else ""
    return (typed, problem, remark) if problem or remark else typed
