"""The one reader of patient lists, for `score`, `import`, `validate`, `train` and the window.

A file becomes a `Sheet` of text, its columns are matched to inputs and read, and their rows make a `Table`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.columns import Column, Units, alone_gives, gives
from retinatriage.exchange.lists.headers import (
    IGNORE,
    OUTCOME,
    Meaning,
    find_header,
    read_settings,
    split_setting,
    unit_called,
)
from retinatriage.exchange.lists.mappings import remember, remembered
from retinatriage.exchange.lists.matching import read_columns
from retinatriage.exchange.lists.own_columns import names_an_own_input, own_meanings
from retinatriage.exchange.lists.sheets import Sheet, read_sheet
from retinatriage.exchange.lists.table import Table, make_table
from retinatriage.inputs.catalogue import units_of
from retinatriage.inputs.dates import DATE_ORDERS

__all__ = ["Table", "plan", "read_table", "remember_answers", "settings_for", "settled_table"]

SEVERAL = 3


def read_table(
    path: Path,
    columns: Sequence[str] = (),
    units: Units | None = None,
    needed: Collection[str] | None = None,
    apart: Collection[str] = (),
    today: date | None = None,
) -> Table:
    """Read a CSV, TSV or Excel file.

    `columns` are HEADER=NAME[:UNIT] settings, and `units` holds where a column states none. An unclear column is
    refused if it gives one of the inputs in `needed` (by default, any), and is otherwise left out. The headers in
    `apart` are never read as inputs: name the outcome there, or “retinopathy” would be taken as known retinopathy.
    """
    sheet, today = read_sheet(Path(path)), today or date.today()
    return settled_table(sheet, plan(sheet, columns, units, needed, apart, today), today)


def plan(
    sheet: Sheet,
    columns: Sequence[str],
    units: Units | None,
    needed: Collection[str] | None,
    apart: Collection[str],
    today: date,
) -> list[Column]:
    """Work out how each column would be read, and what has to be asked first. Earlier answers count too.

    A list with an outcome is for a study, so no question is asked for the sake of its patients' plans.
    """
    told = read_settings(columns, sheet.columns)
    for header in (find_header(each, sheet.columns) for each in apart):
        if header not in told or told[header].name != OUTCOME:
            told[header] = Meaning(IGNORE)
    for_a_plan = not apart and all(meaning.name != OUTCOME for meaning in told.values())
    taken = {name for meaning in told.values() for name in alone_gives(meaning.name)}
    earlier = {header: meaning for header, meaning in remembered(sheet).items() if header not in told}
    earlier = {header: meaning for header, meaning in earlier.items() if taken.isdisjoint(gives(meaning.name))}
    told = _still_fitting(sheet, earlier, today) | told
    own = own_meanings(sheet, needed or (), told)
    read = read_columns(sheet, own | told, units, needed, today, for_a_plan)
    passed_over = {header for header in sheet.columns if header not in own and names_an_own_input(header, needed or ())}
    # That a study leaves a column out, or counts it as its outcome, says nothing of what the column is.
    lasting = {
        header: meaning for header, meaning in told.items() if for_a_plan or meaning.name not in (IGNORE, OUTCOME)
    }
    lasting = lasting if for_a_plan else remembered(sheet) | lasting
    return [replace(each, answer=lasting.get(each.header), passed_over=each.header in passed_over) for each in read]


def settings_for(sheet: Sheet, settings: Iterable[str]) -> list[str]:
    """Keep the settings whose header this list has, where one set of them serves several files."""
    kept = []
    for setting in settings:
        header, _ = split_setting(setting)
        with suppress(RefusedError):
            find_header(header, sheet.columns)
            kept.append(setting)
    return kept


def settled_table(sheet: Sheet, columns: Sequence[Column], today: date) -> Table:
    """Make the table, or refuse with all the questions that are still open."""
    if questions := [column.question for column in columns if column.blocks]:
        if _looks_si(columns):
            questions.append("If the whole list is in SI units, --units si settles its units at once.")
        raise RefusedError("\n".join(questions))
    return make_table(sheet, columns, today)


def remember_answers(sheet: Sheet, columns: Sequence[Column]) -> None:
    """Keep what the user said of a list's columns, for every later list with the same headers."""
    remember(sheet, {column.header: column.answer for column in columns if column.answer})


def _still_fitting(sheet: Sheet, earlier: Mapping[str, Meaning], today: date) -> dict[str, Meaning]:
    """Return the answers for an earlier list, less the units and codes that this one's values speak against."""
    stated = {header: meaning for header, meaning in earlier.items() if meaning.unit}
    if not stated:
        return dict(earlier)
    part = replace(sheet, columns={header: sheet.columns[header] for header in stated})
    unstated = {header: Meaning(meaning.name) for header, meaning in stated.items()}
    as_told, unaided = (read_columns(part, each, None, None, today, for_a_plan=False) for each in (stated, unstated))
    fitting = dict(earlier)
    for told, own in zip(as_told, unaided, strict=True):
        other_order = own.used and own.meaning.unit in DATE_ORDERS and own.meaning != told.meaning
        if other_order or told.mostly_unreadable or _mostly_converted(told):
            fitting[told.header] = unstated[told.header]
    return fitting


def _mostly_converted(column: Column) -> bool:
    """Tell whether most of a column's numbers had to be taken in another unit than its own."""
    remarked = (cells.array(lambda cell: bool(cell.remark), bool).sum() for cells in column.inputs.values())
    return bool(units_of(column.meaning.name)) and 2 * max(remarked, default=0) > column.count_read()


def _looks_si(columns: Sequence[Column]) -> bool:
    """Tell whether several columns that state no unit fit the SI one, and not the conventional."""
    likely = [column.answers[0] for column in columns if column.answers and not column.meaning.unit]
    return sum(unit_called(name, unit) in units_of(name)[1:2] for name, unit in likely) >= SEVERAL
