"""The one reader of patient lists, for `score`, `validate`, `train` and the window."""

from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.columns import Column, Units, read_columns
from retinatriage.exchange.lists.headers import IGNORE, Meaning, find_header, read_settings
from retinatriage.exchange.lists.sheets import Sheet, read_sheet
from retinatriage.exchange.lists.table import Table, make_table

__all__ = ["Table", "plan", "read_table", "settled_table"]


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
    """How each column would be read, and what has to be asked first."""
    told = read_settings(columns, sheet.columns)
    told |= {find_header(header, sheet.columns): Meaning(IGNORE) for header in apart}
    return read_columns(sheet.columns, told, units, needed, today)


def settled_table(sheet: Sheet, columns: Sequence[Column], today: date) -> Table:
    if questions := [column.question for column in columns if column.blocks]:
        raise RefusedError("\n".join(questions))
    return make_table(sheet, columns, today)
