"""One test in several columns, each with its date beside it, as a laboratory's HbA1c and the clinic's own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import Column, gives
from retinatriage.exchange.lists.headers import DATE_OF
from retinatriage.inputs.cells import Cell

T = TypeVar("T")


def with_the_newest(columns: Sequence[Column]) -> list[Column]:
    """Give all of a test's columns each row's newest result. If dates do not settle every row, change nothing."""
    merged: dict[str, Column] = {}
    for date_name, name in DATE_OF.items():
        own = [column for column in columns if column.used and column.meaning.name in (name, date_name)]
        pairs = [sorted(pair, key=lambda each: bool(each.days)) for pair in zip(own[::2], own[1::2], strict=False)]
        is_paired = 2 * len(pairs) == len(own) and all(dates.days and not values.days for values, dates in pairs)
        if name == "acuity" or len(pairs) < 2 or not is_paired:
            continue
        days = [dates.days for _, dates in pairs if dates.days]
        results = [
            combine(lambda *both: both, values.inputs[gives(name)[0]], its_days)
            for (values, _), its_days in zip(pairs, days, strict=True)
        ]
        places = combine(_place_of_newest, *results)
        if None in places.values:
            continue
        for alike in zip(*pairs, strict=True):
            inputs = {each: _picked(places, [column.inputs[each] for column in alike]) for each in alike[0].inputs}
            newest_days = alike[0].days and _picked(places, days)
            merged |= {column.header: replace(column, inputs=inputs, days=newest_days) for column in alike}
    return [merged.get(column.header, column) for column in columns]


def _place_of_newest(*results: tuple[Cell, date | None]) -> int | None:
    """Return the place of a row's newest result, which may be unreadable, or `None` if that is open."""
    filled = {place: (cell, day) for place, (cell, day) in enumerate(results) if cell.entry or cell.problem}
    if not filled:
        return 0
    newest = max(filled, key=lambda place: filled[place][1] or date.min)
    its_cell, its_day = filled[newest]
    is_open = any(cell != its_cell and day in (None, its_day) for cell, day in filled.values())
    return None if is_open else newest


def _picked(places: Coded[int | None], columns: Sequence[Coded[T]]) -> Coded[T]:
    return combine(lambda place, *values: values[place], places, *columns)
