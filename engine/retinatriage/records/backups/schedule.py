"""When and where backups are made."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from retinatriage.drafts import clear_old_drafts
from retinatriage.errors import RefusedError
from retinatriage.files import drafting_own
from retinatriage.records.audit import last_change, note_apart
from retinatriage.records.backups.files import backups_in, surplus, write_backup
from retinatriage.records.backups.status import BackupStatus, backup_status, save_status
from retinatriage.records.database import Store, connect, connect_for_reading, damaged, explained, is_sound
from retinatriage.records.errors import BusyError, DamagedError, DiskError
from retinatriage.records.folder import BACKUPS, now, subfolder
from retinatriage.records.kinds import Backup
from retinatriage.records.vault import locks
from retinatriage.records.vault.keys import KeyFile
from retinatriage.records.vault.location import lost_with

INTERVAL = timedelta(hours=1)
SECOND_FOLDER = "Retina Triage backups"


class Backups:
    """Each method opens its own connection, so a long backup can run on another thread while saves go on."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path, self._folder = store.path, store.folder

    def keep_up(self, *, closing: bool = False) -> BackupStatus:
        """Make the automatic backup if anything changed: once an hour, and when `closing`. Failures go in `problem`."""
        try:
            with self._turn(wait=closing):
                status = backup_status(self._folder)
                last = self._last_made(status)
                recent = last and not closing and timedelta(0) <= now() - last.time < INTERVAL
                if not last or (not recent and status.holds_change != self._last_change()):
                    return self._write("automatic", status)[1]
                return self._copy_to_second_folder(last, status)
        except BusyError:
            return backup_status(self._folder)
        except RefusedError as error:
            status = replace(backup_status(self._folder), problem=f"The automatic backup failed. {error}")
            with suppress(RefusedError):
                save_status(self._folder, status)
            return status

    def is_behind(self) -> bool:
        """Tell whether there are changes that no backup holds."""
        with explained(self._path):
            return backup_status(self._folder).holds_change != self._last_change()

    def make(self, folder: Path | None = None) -> Backup:
        """Make a backup that is never thinned: in `folder`, or else in the usual places."""
        with self._turn(wait=True):
            if folder:
                clear_old_drafts(folder)
                backup = write_backup(self._path, self._store.key, folder.absolute(), "manual")
            else:
                backup, _ = self._write("manual", backup_status(self._folder))
            note_apart(self._path, self._store.key, "backed up", str(backup.path) if folder else "")
            return backup

    def set_second_folder(self, drive: Path) -> BackupStatus:
        """Choose where copies go, and write the first."""
        with explained(drive):
            # Resolved, since a mapped drive's letter means nothing to another login.
            second = drive.resolve()
            if drive.name != SECOND_FOLDER:
                second /= SECOND_FOLDER
            if lost_with(self._folder, second):
                raise RefusedError(
                    f"{drive} would be lost with this computer’s disk. Choose a USB drive or a network share."
                )
            second.mkdir(exist_ok=True)
        with self._turn(wait=True):
            status = backup_status(self._folder)
            save_status(self._folder, replace(status, second_folder=str(second), second_written=None))
        return self.keep_up(closing=True)

    @contextmanager
    def _turn(self, *, wait: bool) -> Iterator[None]:
        """Take the locks for a backup. Since one reads every page, it is where damage in a large history is found."""
        if self._store.is_damaged:
            raise damaged(self._path)
        with explained(self._path), locks.backing_up(self._folder, wait=wait), locks.in_use(self._folder):
            try:
                with explained(self._path):
                    yield
            except DamagedError:
                # A failing backup drive gives the same error, and must not stop saving.
                is_sound(self._path, self._store.key, free_pages=True)
                raise

    def _key_file(self) -> KeyFile:
        return KeyFile.beside(self._path, self._store.key)

    def _last_made(self, status: BackupStatus) -> Backup | None:
        """Find the newest backup, if it opens with today's key and passphrase."""
        for backup in backups_in(self._folder / BACKUPS, KeyFile(self._store.key.fingerprint)):
            if backup.time == status.written:
                return backup
        return None

    def _last_change(self) -> str:
        with connect_for_reading(self._path, self._store.key) as db:
            return last_change(db)

    def _write(self, kind: str, status: BackupStatus) -> tuple[Backup, BackupStatus]:
        change = self._last_change()
        try:
            with explained(self._folder):
                folder = subfolder(self._folder, BACKUPS)
                for abandoned in folder.glob(".draft-*"):
                    abandoned.unlink()
                backup = write_backup(self._path, self._store.key, folder, kind)
        except DiskError as error:
            if not status.second_folder or not Path(status.second_folder).is_dir():
                raise
            return self._write_to_second_folder(kind, status, change, error)
        self._thin(folder, backup)
        status = save_status(self._folder, replace(status, written=backup.time, holds_change=change))
        return backup, self._copy_to_second_folder(backup, status)

    def _write_to_second_folder(
        self, kind: str, status: BackupStatus, change: str, error: DiskError
    ) -> tuple[Backup, BackupStatus]:
        """Back up past a full or read-only data disk. The status may be unwritable, so the drive says what it holds."""
        second = Path(status.second_folder or "")
        on_drive = backups_in(second, KeyFile(self._store.key.fingerprint))
        if kind == "automatic" and on_drive and self._change_in(on_drive[0]) == change:
            backup = on_drive[0]
        else:
            backup = write_backup(self._path, self._store.key, second, kind)
            self._thin(second, backup)
        status = replace(status, second_written=backup.time, problem=f"The backup is only in {second}. {error}")
        with suppress(RefusedError):
            save_status(self._folder, status)
        return backup, status

    def _change_in(self, backup: Backup) -> str | None:
        try:
            with explained(backup.path), connect(backup.path, self._store.key, "frozen") as db:
                return last_change(db)
        except RefusedError:
            return None

    def _copy_to_second_folder(self, newest: Backup, status: BackupStatus) -> BackupStatus:
        """Copy the newest backup there. The folder is never made here: its absence means no drive."""
        status = replace(status, problem=None)
        if status.second_folder and status.second_written != newest.time:
            second = Path(status.second_folder)
            try:
                clear_old_drafts(second)
                with drafting_own(second / newest.path.name) as draft:
                    shutil.copyfile(newest.path, draft)
                    if not filecmp.cmp(newest.path, draft, shallow=False):
                        raise OSError(0, "The copy differs from the backup")
                status = replace(status, second_written=newest.time, same_disk=lost_with(self._folder, second))
                self._thin(second, newest)
            except OSError as error:
                problem = f"Cannot copy the backup to {second}: {error.strerror}. Is the drive connected?"
                status = replace(status, problem=problem)
        return save_status(self._folder, status)

    def _thin(self, folder: Path, just_made: Backup) -> None:
        """Delete surplus backups. Those dated after the one just made stay: the clock may have been set back."""
        own = backups_in(folder, self._key_file())
        for backup in surplus(backup for backup in own if backup.time <= just_made.time):
            with suppress(PermissionError):  # A virus scanner has it, and the next thinning will not.
                backup.path.unlink()
