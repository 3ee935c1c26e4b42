"""Connections, transactions, and SQLite's failures in plain words."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from retinatriage.errors import RefusedError
from retinatriage.records import health
from retinatriage.records.driver import Database, sqlcipher
from retinatriage.records.errors import BusyError, DamagedError, DiskError
from retinatriage.records.vault import locks
from retinatriage.records.vault.keys import Key

CACHE_KIB = 64_000
PAGE_BYTES = 4096
PAGES_A_FLUSH = 4096

Mode = Literal["write", "read", "unlocked", "frozen"]
"""`unlocked` reads a database and its log without writing any file, and so without locks. `frozen` reads a file that
has no log and that nobody changes."""

_MODES: dict[Mode, str] = {
    "write": "mode=rw",
    "read": "mode=ro",
    "unlocked": f"mode=ro&vfs={'win32' if sys.platform == 'win32' else 'unix'}-none",
    "frozen": "mode=ro&immutable=1",
}
_READ_ONLY = "It or its folder is read-only or out of reach. Check the drive and this login's permissions."
_MALFORMED = "database disk image is malformed"
# SQLCipher reports a page that fails its checksum as a bare logic error.
_DAMAGE = (_MALFORMED, "malformed database schema", "file is not a database", "SQL logic error")
_DISK_CAUSES = {
    "database or disk is full": "The disk is full. Free some space, and try again.",
    "disk I/O error": "The disk is full or failing. Check it, and try again.",
    "attempt to write a readonly database": _READ_ONLY,
    "unable to open database file": _READ_ONLY,
    "access permission denied": _READ_ONLY,
}


def damaged(path: Path, how: str = "is damaged") -> DamagedError:
    return DamagedError(
        f"{path} {how}. `retinatriage salvage` keeps every readable record and takes the rest from a backup;"
        " `retinatriage restore` lists the backups."
    )


@contextmanager
def explained(path: Path, source: Path | None = None) -> Iterator[None]:
    """Turn the failures of the disk and of the file into refusals. When copying, damage is the `source`'s."""
    try:
        yield
    except OSError as error:
        raise DiskError(f"Cannot use {path}: {error.strerror}.") from error
    except sqlcipher.DatabaseError as error:
        message = str(error)  # The driver gives no error code from a copy, so SQLite's fixed wording has to serve.
        if message.startswith(_DAMAGE):
            raise damaged(source or path) from error
        if message in ("database is locked", "locking protocol"):
            raise BusyError(f"Another window or command is using {path}. Close it, and try again.") from error
        if message in _DISK_CAUSES:
            raise DiskError(f"Cannot use {path}. {_DISK_CAUSES[message]} Earlier saves are safe.") from error
        raise


def address(path: Path, mode: Mode) -> str:
    return f"file:{quote(bytes(path), safe='')}?{_MODES[mode]}"


def connect(path: Path, key: Key, mode: Mode = "write", *, lenient: bool = False) -> Database:
    """Open a file that exists. A lenient connection reads one that was cut short, and may change its schema."""
    if mode == "unlocked" and not Path(f"{path}-wal").exists():
        mode = "frozen"  # SQLite would have to create the log.
    connection = sqlcipher.connect(address(path, mode), uri=True, timeout=locks.PATIENCE_SECONDS, isolation_level=None)
    try:
        # In exclusive mode the log's index is kept in memory, not in a file.
        connection.executescript(f"""
            PRAGMA cipher_log_level = NONE;
            PRAGMA key = "{key.raw}";
            PRAGMA cipher_compatibility = 4;
            PRAGMA locking_mode = {"EXCLUSIVE" if mode == "unlocked" else "NORMAL"};
            PRAGMA writable_schema = {"ON" if lenient else "OFF"};
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
            PRAGMA temp_store = MEMORY;
            PRAGMA synchronous = FULL;
            PRAGMA fullfsync = ON;
        """)
        return Database(connection, execute_plugins=False)
    except BaseException:
        connection.close()
        raise


def connect_for_reading(path: Path, key: Key) -> Database:
    """Open the history, even where its disk is too full or read-only for SQLite's own files."""
    return _connect_or_fall_back(path, key)[0]


def _connect_or_fall_back(path: Path, key: Key) -> tuple[Database, DiskError | None]:
    """Return a connection, and the reason if it is only an unlocked one."""
    try:
        with explained(path):
            return connect(path, key), None
    except DiskError as error:
        with explained(path):
            return connect(path, key, "unlocked"), error


@contextmanager
def attached(db: Database, path: Path, key: Key, name: str) -> Iterator[None]:
    """Let queries read another database, as `name`."""
    db.execute(f"ATTACH ? AS {name} KEY ?", [address(path, "read"), key.raw])
    try:
        yield
    finally:
        db.rollback()
        db.execute(f"DETACH {name}")


def check_structure(db: Database) -> None:
    """Read every page that is in use, and raise as SQLite does if one is damaged."""
    if db.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
        raise sqlcipher.DatabaseError(_MALFORMED)
    raise_if_page_failed(db)


def check_checksums(db: Database) -> None:
    """Compare every page of the file, free ones too, with its checksum."""
    if db.execute("PRAGMA cipher_integrity_check").fetchone():
        raise sqlcipher.DatabaseError(_MALFORMED)


def raise_if_page_failed(db: Database) -> None:
    """Raise if the connection has met a bad page.

    SQLCipher may show one as garbled text, a lack of memory or a read-only file. From then on it fails every read from
    the disk, so one such read tells damage from other faults.
    """
    db.execute("PRAGMA shrink_memory")
    db.execute("SELECT 1 FROM sqlite_master").fetchall()


def is_sound(path: Path, key: Key, *, free_pages: bool = False) -> bool:
    """Check the whole history, on a connection of its own, and mark it as sound or damaged."""
    try:
        with explained(path), connect_for_reading(path, key) as db:
            check_structure(db)
            if free_pages:
                check_checksums(db)
    except (DamagedError, MemoryError):
        health.mark_damaged(path)
        return False
    health.mark_sound(path)
    return True


def copy_database(source: Database, draft: Path, key: Key) -> None:
    """Copy one moment of a database, which others may be writing, under `key`, and read the whole copy back."""
    with draft.open("r+b") as file, connect(draft, key) as copy, source.atomic():
        source.execute("SELECT 1 FROM sqlite_master").fetchall()  # Fixes the moment: a save would restart the copy.
        # Flushed bit by bit, since a save on the same disk has to wait for all that is unwritten.
        source.conn.backup(copy.conn, pages=PAGES_A_FLUSH, progress=lambda *_: os.fsync(file.fileno()))
    with connect(draft, key, "frozen") as copy:
        check_structure(copy)


def vacuum(db: Database) -> None:
    """Rewrite a database. A deleted row is zeroed, but not the copies that it left in a page when it was moved."""
    try:
        # The working copy is too large for memory. SQLCipher encrypts it, unlike other temporary files.
        db.executescript("PRAGMA temp_store = FILE; VACUUM")
    finally:
        db.execute("PRAGMA temp_store = MEMORY")


class Store:
    """An open database. It belongs to the thread that opened it.

    On a full or read-only disk it can still be read, and it takes saves again once the disk is fixed.
    """

    def __init__(self, path: Path, key: Key) -> None:
        self.path = path
        self.folder = path.parent
        self.open(key)

    def open(self, key: Key) -> None:
        self.key = key
        with ExitStack() as held:
            held.enter_context(locks.in_use(self.folder))
            self._connect()
            held.callback(health.note_closed, self.path)
            self._held = held.pop_all()

    def close(self) -> None:
        with self._held:
            self.db.close()

    @property
    def is_damaged(self) -> bool:
        return health.is_marked_damaged(self.path)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        self._retry_disk()
        with self._watched(), self.db.atomic():
            yield self.db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All or nothing, and on the disk when the block ends. Writers queue at the start, so none fails midway."""
        if self.is_damaged:
            raise damaged(self.path, "is damaged, so nothing was saved")
        self._retry_disk()
        if self._disk_error:
            raise self._disk_error
        with self._watched():
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield self.db
                self.db.commit()
            finally:
                self.db.rollback()

    def _connect(self) -> None:
        self.db, self._disk_error = _connect_or_fall_back(self.path, self.key)
        # A page outside the cache is decrypted anew, and the default 2 MB is too little for a large clinic's searches.
        self.db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")

    def _retry_disk(self) -> None:
        """Replace an unlocked connection, which neither writes nor sees what others have written since it opened."""
        if self._disk_error and not self.db.conn.in_transaction:
            self.db.close()
            self._connect()

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            with explained(self.path):
                try:
                    yield
                except RefusedError:
                    raise
                except Exception:
                    raise_if_page_failed(self.db)
                    raise
        except DamagedError:
            health.mark_damaged(self.path)
            raise
