"""A backup is the encrypted database with a small zip of its key file and letters at the end, which SQLite ignores."""

import re
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec

from retinatriage.files import drafting_own
from retinatriage.paths import BACKUP_SUFFIX, DATABASE, KEY_FILE
from retinatriage.records.backups.clinic_files import attach_clinic_files
from retinatriage.records.database import connect, connect_for_reading, copy_database, explained
from retinatriage.records.driver import Database
from retinatriage.records.folder import REPLACED, STAMP, now
from retinatriage.records.kinds import Backup
from retinatriage.records.vault.keys import Key, KeyFile

_TIME = r"[-0-9]{10}T[0-9]{6}\.[0-9]{6}Z"
_NAME = re.compile(rf"history-(?P<key>[0-9a-f]{{8}})-(?P<time>{_TIME})-(?P<kind>[a-z]+)")
_KEPT: tuple[tuple[int, Callable[[datetime], Hashable]], ...] = (
    (3, lambda time: time),
    (7, lambda time: time.date()),
    (4, lambda time: time.isocalendar()[:2]),
    (12, lambda time: (time.year, time.month)),
)


def write_backup(database: Path, key: Key, folder: Path, kind: str) -> Backup:
    """Write and verify a backup. It has its own connection, so any thread may call it."""
    time = now()
    path = folder / f"history-{key.fingerprint[:8]}-{time:{STAMP}}-{kind}{BACKUP_SUFFIX}"
    with explained(folder, database), drafting_own(path) as draft, connect_for_reading(database, key) as source:
        copy_database(source, draft, key)
        with ZipFile(draft, "a") as tail:
            tail.writestr(KEY_FILE, msgspec.json.encode(KeyFile.beside(database, key)))
            attach_clinic_files(tail, database.parent)
    return Backup(path, time, kind)


def key_file_of(copy: Path) -> KeyFile:
    """Read the key file of a backup, or of a data folder's database."""
    if copy.name == DATABASE:
        return KeyFile.beside(copy)
    return attached_key_file(copy) or KeyFile.bare(copy)


def attached_key_file(backup: Path) -> KeyFile | None:
    try:
        with ZipFile(backup) as tail, tail.open(KEY_FILE) as member:
            return msgspec.json.decode(member.read(1_000_000), type=KeyFile)
    except (BadZipFile, KeyError, ValueError, msgspec.DecodeError):
        return None


def open_copy(copy: Path, key: Key) -> Database:
    """Open a backup, or a data folder's database, whose log may hold saves that a frozen reader would miss."""
    return connect_for_reading(copy, key) if copy.name == DATABASE else connect(copy, key, "frozen")


def backups_in(folder: Path, key_file: KeyFile | None = None) -> list[Backup]:
    """List backups, newest first. With a key file, only that history's: several PCs may share a second folder."""
    found = []
    for path in folder.glob(f"history-*{BACKUP_SUFFIX}"):
        name = _NAME.fullmatch(path.stem)
        if name and (not key_file or any(each.startswith(name["key"]) for each in key_file.fingerprints)):
            found.append(Backup(path, datetime.fromisoformat(name["time"]), name["kind"]))
    return sorted(found, key=lambda backup: backup.time, reverse=True)


def replaced_in(folder: Path) -> list[Backup]:
    """List the histories that restores have set aside."""
    found = (path for path in folder.glob(f"{REPLACED}/*/{DATABASE}") if re.fullmatch(_TIME, path.parent.name))
    return [Backup(path, datetime.fromisoformat(path.parent.name), "replaced") for path in found]


def surplus(newest_first: Iterable[Backup]) -> list[Backup]:
    """Pick the automatic backups to delete: all but the last 3, and the last of 7 days, 4 weeks and 12 months."""
    automatic = [backup for backup in newest_first if backup.kind == "automatic"]
    kept: set[Backup] = set()
    for count, period in _KEPT:
        last_of_period = {period(backup.time): backup for backup in reversed(automatic)}
        kept.update(list(last_of_period.values())[-count:])
    return [backup for backup in automatic if backup not in kept]
