"""Copying every readable row of a damaged database into a sound one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retinatriage.records.backups.page_scan import UNREADABLE, StoredRow, scan_pages
from retinatriage.records.backups.tables import DERIVED, TableLayout, layouts, quoted
from retinatriage.records.database import connect, raise_if_page_failed
from retinatriage.records.driver import Database
from retinatriage.records.schema import migrations, needs_upgrade
from retinatriage.records.vault.keys import Key

ROWS_AT_ONCE = 1000
_STORED_AS = {
    "INTEGER": (int,),
    "TEXT": (str,),
    "REAL": (float, int),
    "BLOB": (bytes,),
    "ANY": (int, float, str, bytes),
}


@dataclass
class Salvaged:
    """What was damaged, and what the indexes still say of the rows that are gone."""

    damaged_tables: set[str] = field(default_factory=set)
    record_owners: dict[int, int] | None = None
    """The patient of every record that there was, or `None` if that is unknown."""
    patient_ids: dict[int, str] = field(default_factory=dict)
    patient_names: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    """Folded names, and birth dates."""


class _DamagedDatabase:
    def __init__(self, path: Path, key: Key) -> None:
        self.path, self.key = path, key

    def connect(self) -> Database:
        return connect(self.path, self.key, "unlocked", lenient=True)

    def batches(self, query: str, size: int = ROWS_AT_ONCE) -> Iterator[list[Any]]:
        """Yield a query's rows until the first bad page, which raises. None of them is garbled."""
        with self.connect() as db:
            cursor = db.execute(query)
            while rows := cursor.fetchmany(size):
                raise_if_page_failed(db)
                yield rows
            raise_if_page_failed(db)

    def all_rows(self, query: str) -> list[Any] | None:
        try:
            return [row for rows in self.batches(query) for row in rows]
        except UNREADABLE:
            return None

    def rows_from_both_ends(self, query: str, order: list[str]) -> Iterator[Any]:
        """Yield the rows before the first bad page, and those after the last."""
        for direction in ("ASC", "DESC"):
            ordered = f"{query} ORDER BY {', '.join(f'{name} {direction}' for name in order)}"
            with suppress(*UNREADABLE):
                for (row,) in self.batches(ordered, 1):
                    yield row


def copy_readable(path: Path, key: Key, target: Database, scratch_folder: Path) -> Salvaged:
    """Fill the empty `target` with all that can be read of a database that nobody has open, and upgrade it.

    Rows may be left pointing at lost ones, and derived tables are left empty: `carrying.repair` fixes both.
    """
    source = _DamagedDatabase(path, key)
    _create_schema(source, target)
    tables = layouts(target)
    target.execute("PRAGMA foreign_keys = OFF")
    with target.atomic():
        damaged = [table for table in tables if table.name not in DERIVED and not _copy_table(source, target, table)]
        if any(table.has_rowid for table in damaged):
            for rows in scan_pages(path, key, scratch_folder):
                _insert_stored_rows(target, rows, tables, damaged)
        for name, last in source.all_rows("SELECT name, seq FROM sqlite_sequence") or ():
            reserve_numbers(target, name, last)
    migrations.apply(target)
    return _read_indexes(source, {table.name for table in damaged})


def reserve_numbers(db: Database, table: str, last: int) -> None:
    """See to it that no new row of `table` gets a number up to `last`."""
    if not db.execute("UPDATE main.sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", [last, table]).rowcount:
        db.execute("INSERT INTO main.sqlite_sequence VALUES (?, ?)", [table, last])


def _create_schema(source: _DamagedDatabase, target: Database) -> None:
    """Apply the migrations that the source has had. If it cannot say, it has had them all, as any that is in use."""
    stop_before = None
    with suppress(*UNREADABLE), source.connect() as db:
        if migrations.applied(db) and needs_upgrade(db, source.path):
            stop_before = migrations.pending(db)[0].name
    migrations.apply(target, stop_before=stop_before)


def _copy_table(source: _DamagedDatabase, target: Database, table: TableLayout) -> bool:
    """Copy what a query reaches, and tell whether that was the whole table."""
    columns = table.column_names
    if table.has_rowid and not table.rowid_column:
        columns = ["rowid", *columns]
    query = f"SELECT {quoted(columns)} FROM {table.name}"
    if _insert_batches(target, table, columns, source.batches(query)):
        return True
    # Row by row from each end, for the tables whose rows `scan_pages` cannot find or tell apart.
    key = ["rowid"] if table.has_rowid else [column.name for column in table.primary_key]
    for row in source.rows_from_both_ends(query, key):
        _insert(target, table, columns, [row])
    return False


def _insert_batches(target: Database, table: TableLayout, columns: list[str], batches: Iterator[list[Any]]) -> bool:
    """Insert rows until the source fails. A failure of the target is raised."""
    while True:
        try:
            rows = next(batches, None)
        except UNREADABLE:
            return False
        if rows is None:
            return True
        _insert(target, table, columns, rows)


def _insert(target: Database, table: TableLayout, columns: list[str], rows: Iterable[Any]) -> None:
    # REPLACE also gives a column its default, in a row that was stored before the column was added.
    places = ", ".join("?" * len(columns))
    target.conn.executemany(f"INSERT OR REPLACE INTO {table.name} ({quoted(columns)}) VALUES ({places})", rows)


def _insert_stored_rows(
    target: Database, rows: list[StoredRow], tables: list[TableLayout], damaged: list[TableLayout]
) -> None:
    """Insert a page's rows into the damaged table whose column types they have, if they fit no other table."""
    fitting = [table for table in tables if table.has_rowid and all(_fits(row[1:], table) for row in rows)]
    if len(fitting) != 1 or fitting[0] not in damaged:
        return
    table = fitting[0]
    places = [place for place, name in enumerate(table.column_names, 1) if name != table.rowid_column]
    columns = ["rowid", *(table.column_names[place - 1] for place in places)]
    _insert(target, table, columns, ([row[0], *(row[place] for place in places)] for row in rows))


def _fits(fields: StoredRow, table: TableLayout) -> bool:
    for column, value in zip(table.columns, fields, strict=False):
        if column.name == table.rowid_column:
            fits = value is None
        elif value is None:
            fits = column.has_default or not column.required
        else:
            fits = isinstance(value, _STORED_AS[column.type])
        if not fits:
            return False
    return all(value is None for value in fields[len(table.columns) :])


def _read_indexes(source: _DamagedDatabase, damaged_tables: set[str]) -> Salvaged:
    salvaged = Salvaged(damaged_tables, record_owners={})
    if "records" in damaged_tables:
        owners = source.all_rows("SELECT number, patient FROM records INDEXED BY records_by_patient")
        salvaged.record_owners = None if owners is None else dict(owners)
    if "patients" in damaged_tables:
        ids = "SELECT number, id FROM patients INDEXED BY sqlite_autoindex_patients_1"
        salvaged.patient_ids = dict(source.rows_from_both_ends(ids, ["id"]))
        query = "SELECT number, folded_name, birth_date FROM patients INDEXED BY patients_by_name"
        names = source.rows_from_both_ends(query, ["folded_name", "birth_date"])
        salvaged.patient_names = {number: (name, born) for number, name, born in names}
    return salvaged
