"""Putting a backup, a salvage, or both together in the history's place. Close the history first.

The result is built and checked beside the history, which is then moved aside and never deleted.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from retinatriage.drafts import scratch_file
from retinatriage.errors import RefusedError
from retinatriage.files import HISTORY_FILES, flush, move
from retinatriage.paths import DATABASE, KEY_FILE, file_mode, home, make_home
from retinatriage.records import health
from retinatriage.records.audit import note
from retinatriage.records.backups import carrying
from retinatriage.records.backups.carrying import Losses, NewerChanges
from retinatriage.records.backups.clinic_files import restore_letter_texts, restore_settings
from retinatriage.records.backups.files import backups_in, open_copy
from retinatriage.records.backups.restore_keys import RestoreKeys, key_file_in_place, unlock_backup
from retinatriage.records.backups.salvage import Salvaged, copy_readable, reserve_numbers
from retinatriage.records.backups.status import list_backups
from retinatriage.records.database import (
    PAGE_BYTES,
    attached,
    check_checksums,
    check_structure,
    connect,
    copy_database,
    damaged,
    explained,
    is_sound,
    raise_if_page_failed,
    vacuum,
)
from retinatriage.records.driver import Database
from retinatriage.records.erasure import repeat_audited_erasures, repeat_logged_erasures
from retinatriage.records.erasure_log import read_log
from retinatriage.records.errors import DamagedError, NeedsKeyError, NeedsSetUpError, NewerVersionError
from retinatriage.records.folder import REPLACED, STAMP, now, subfolder
from retinatriage.records.opening import unlock_history
from retinatriage.records.schema import needs_upgrade, upgrade
from retinatriage.records.vault import credentials, locks
from retinatriage.records.vault.keys import Key, KeyFile
from retinatriage.records.vault.location import refuse_unsafe
from retinatriage.records.vault.rekeying import finish_rekeying
from retinatriage.records.worklist_migration import keep_column_answers, take_column_answers
from retinatriage.settings import Settings
from retinatriage.words import counted


@dataclass(frozen=True)
class RestoreReport:
    """What a restore would do, or has done."""

    backup: Path | None
    newer: NewerChanges = field(default_factory=NewerChanges)
    unread: bool = False
    """The history in place is under a key that was not given, so what it holds is unknown."""
    changes_key: bool = False
    """The backup's own passphrase and recovery key take the place of today's."""
    was_damaged: bool = False
    erased_again: int = 0
    """How many of the backup's patients have been erased since, and stay so."""
    kept_newer: bool = False
    losses: Losses = field(default_factory=Losses)
    replaced: Path | None = None
    """Where the earlier history went: a file that `restore` takes as well."""
    is_from_elsewhere: bool = False
    """The backup is not of the history that was in place, as on a new computer."""
    settings: Settings | None = None
    """Those that such a backup brought."""


Decide = Callable[[RestoreReport], bool]
"""Says whether to keep the newer changes. It is called before anything is touched, and may raise to call it all off."""


def keep_if_damaged(report: RestoreReport) -> bool:
    """Decide by default: restoring a sound history means going back, and restoring a damaged one means repairing it."""
    return report.was_damaged


def restore(backup: Path, secret: str | None = None) -> Path | None:
    """Restore a backup with the default choices, and return where the earlier history went."""
    return restore_backup(backup, secret).replaced


def restore_backup(
    backup: Path, secret: str | None = None, decide: Decide = keep_if_damaged, current_secret: str | None = None
) -> RestoreReport:
    """Restore a backup. `current_secret` opens the history in place, where `secret` opens only the backup."""
    with explained(backup):
        refuse_unsafe(home())
    with _exclusive() as database:
        with explained(backup):
            keys = unlock_backup(backup, database, secret, current_secret)
        with _Rebuild(database, keys) as rebuild:
            rebuild.load_backup(backup)
            report = rebuild.compare(backup)
            keep = decide(report) and (bool(report.newer) or rebuild.has_salvage)
            report = rebuild.finish(report, keep)
        restore_letter_texts(backup, database.parent)
        if keys.same_history:
            return report
        return replace(report, is_from_elsewhere=True, settings=restore_settings(backup))


def salvage(secret: str | None = None) -> RestoreReport | None:
    """Repair a damaged history from its own readable rows and its newest sound backup. `None` if it is sound."""
    with explained(home()):
        refuse_unsafe(home())
        if not (home() / DATABASE).exists() and not list_backups():
            raise NeedsSetUpError(f"There is no history in {home()} to salvage.")
    with _exclusive() as database:
        if not (key_file := key_file_in_place(database)):
            raise RefusedError(f"{database} and its key file are missing. `retinatriage restore` lists the backups.")
        key = unlock_history(key_file, secret, database)
        if _has_content(database) and is_sound(database, key, free_pages=True):
            return None
        for backup in _own_backups(key_file, with_replaced=not database.exists()):
            with ExitStack() as stack:
                try:
                    with explained(backup):
                        keys = unlock_backup(backup, database, key.recovery_key, None)
                    rebuild = stack.enter_context(_Rebuild(database, keys))
                    rebuild.load_backup(backup)
                except (DamagedError, NeedsKeyError, NewerVersionError):
                    continue
                return rebuild.finish(rebuild.compare(backup), keep_newer=_has_content(database))
        if not _has_content(database):
            raise RefusedError(f"{database} is empty or missing, and no undamaged backup can be found.")
        with _Rebuild(database, RestoreKeys(key, key, key, key_file, True)) as rebuild:
            return rebuild.finish(RestoreReport(None, was_damaged=True), keep_newer=True)


class _Rebuild(ExitStack):
    """The scratch databases of one restore or salvage. Each is under the key of the result."""

    def __init__(self, database: Path, keys: RestoreKeys) -> None:
        super().__init__()
        self._database, self._keys = database, keys
        self._log = read_log(database.parent)
        self._backup: Path | None = None
        self._salvage: Path | None = None
        self._erased_again = 0
        self._column_answers: dict[str, list[str]] = {}
        self._salvaged = Salvaged(record_owners={})

    @property
    def has_salvage(self) -> bool:
        return self._salvage is not None

    def load_backup(self, backup: Path) -> None:
        """Copy, check and upgrade the backup, and repeat the logged erasures in the copy."""
        try:
            with explained(self._database):
                draft = self._copy(backup)
                with self._connect(draft) as db:
                    with db.atomic():  # The upgrade would write them out, though the restore may yet be called off.
                        self._column_answers = take_column_answers(db)
                    upgrade(db, backup)
                    self._erased_again = self._repeat_logged_erasures(db)
                    # Either step reads every page that is kept.
                    if self._erased_again:
                        draft = self._rewritten(db)
                    else:
                        db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                        check_checksums(db)
        except (DamagedError, MemoryError) as error:
            raise DamagedError(f"{backup} is damaged. Nothing was changed. Try an earlier backup.") from error
        self._backup = draft

    def compare(self, backup: Path) -> RestoreReport:
        """Find what the history in place holds and the backup lacks."""
        report = RestoreReport(backup, changes_key=self._keys.changes_key, erased_again=self._erased_again)
        key = self._keys.current
        if not _has_content(self._database):
            return replace(report, was_damaged=self._keys.same_history)
        if not key:
            return replace(report, unread=True)
        marked = health.is_marked_damaged(self._database)
        if not health.needs_check(self._database) or is_sound(self._database, key, free_pages=marked):
            with suppress(DamagedError), explained(self._database):
                return self._compare_with(self._database, key, report)
        return self._compare_with(self._salvage_current(), self._keys.result, replace(report, was_damaged=True))

    def finish(self, report: RestoreReport, keep_newer: bool) -> RestoreReport:
        """Put the result in the history's place."""
        if keep_newer:
            result, losses = self._join()
            report = replace(report, kept_newer=True, losses=losses, was_damaged=report.was_damaged or self.has_salvage)
        else:
            assert self._backup
            result = self._backup
        with self._connect(result) as db:
            for erasure in self._log:
                reserve_numbers(db, "patients", erasure.patient)
            note(db, "restored", detail=_audit_detail(report))
            db.enable_wal()
        keep_column_answers(self._column_answers)
        replaced = _swap_in(result, self._keys.result_file, self._database)
        if not self._keys.result_file.passphrase:
            credentials.remember(self._keys.result)
        return replace(report, replaced=replaced)

    def _join(self) -> tuple[Path, Losses]:
        """Start from the history in place, and add what only the backup holds."""
        assert self._keys.current
        if self._salvage or not self._backup or not is_sound(self._database, self._keys.current, free_pages=True):
            result = self._salvage_current()
        else:
            result = self._scratch()
            with connect(self._database, self._keys.current, "read") as source:
                needs_upgrade(source, self._database)
                copy_database(source, result, self._keys.result)
        with self._connect(result) as db:
            upgrade(db, self._database)
            db.execute("PRAGMA foreign_keys = ON")
            erased = 0
            if self._backup:
                with attached(db, self._backup, self._keys.result, "other"):
                    # The backup may be the later of the two, with erasures of its own.
                    if self._keys.same_history:
                        erased = repeat_audited_erasures(db)
                    db.execute("PRAGMA foreign_keys = OFF")
                    with db.atomic():
                        carrying.add_missing(db, self._salvaged.damaged_tables)
            db.execute("PRAGMA foreign_keys = OFF")
            with db.atomic():
                losses = carrying.repair(db, self._salvaged)
            if erased:
                vacuum(db)
            check_structure(db)
        return result, losses

    def _salvage_current(self) -> Path:
        assert self._keys.current
        if not self._salvage:
            self._salvage = self._scratch()
            with self._connect(self._salvage) as db:
                self._salvaged = copy_readable(self._database, self._keys.current, db, self._database.parent)
        return self._salvage

    def _repeat_logged_erasures(self, db: Database) -> int:
        keys = self._keys.result_file.all_keys(self._keys.result).values()
        with db.atomic():
            return repeat_logged_erasures(db, self._log, keys)

    def _compare_with(self, current: Path, key: Key, report: RestoreReport) -> RestoreReport:
        assert self._backup
        erased = 0
        with self._connect(self._backup) as db:
            with attached(db, current, key, "other"), db.atomic():
                if self._keys.same_history:
                    carrying.keep_numbers_apart(db)
                    erased = repeat_audited_erasures(db)
                newer = carrying.newer_changes(db)
            if erased:
                self._backup = self._rewritten(db)
        return replace(report, newer=newer, erased_again=report.erased_again + erased)

    def _copy(self, backup: Path) -> Path:
        """Copy a backup under the result's key: where that is its own, without decrypting it."""
        draft = self._scratch()
        with open_copy(backup, self._keys.backup) as source:
            needs_upgrade(source, backup)
            if backup.name == DATABASE or self._keys.backup != self._keys.result:
                copy_database(source, draft, self._keys.result)
                return draft
            [(pages,)] = source.execute("PRAGMA page_count")
        if backup.stat().st_size < pages * PAGE_BYTES:
            raise damaged(backup)
        shutil.copyfile(backup, draft)
        os.truncate(draft, pages * PAGE_BYTES)
        return draft

    def _rewritten(self, db: Database) -> Path:
        """Write a database anew, without the traces that deleted rows leave in its pages."""
        draft = self._scratch()
        db.execute("VACUUM INTO ?", [str(draft)])
        raise_if_page_failed(db)
        return draft

    def _scratch(self) -> Path:
        return self.enter_context(scratch_file(self._database.parent, file_mode()))

    def _connect(self, scratch: Path) -> Database:
        return connect(scratch, self._keys.result)


@contextmanager
def _exclusive() -> Iterator[Path]:
    database = home() / DATABASE
    with explained(database), locks.opening(make_home()), locks.alone(database.parent):
        finish_rekeying(database)
        yield database


def _has_content(database: Path) -> bool:
    return database.exists() and database.stat().st_size > 0


def _own_backups(key_file: KeyFile, *, with_replaced: bool) -> list[Path]:
    """List this history's backups, newest first. A restore that is cut short leaves the history among the replaced."""
    backups = list_backups()
    own = {each.path for folder in {backup.path.parent for backup in backups} for each in backups_in(folder, key_file)}
    return [backup.path for backup in backups if backup.path in own or (with_replaced and backup.kind == "replaced")]


def _audit_detail(report: RestoreReport) -> str:
    parts = [report.backup.name] if report.backup else []
    if report.was_damaged and report.kept_newer:
        parts.append("salvaged")
    if report.newer:
        fate = "kept" if report.kept_newer else "discarded"
        parts.append(f"{counted(sum(report.newer.records.values()), 'newer record')} {fate}")
    return "; ".join(parts)


def _swap_in(result: Path, key_file: KeyFile, database: Path) -> Path | None:
    """Move the history aside and `result` into its place, or put everything back. Return where the history went."""
    flush(result)
    present = [database.with_name(name) for name in HISTORY_FILES if database.with_name(name).exists()]
    aside = subfolder(subfolder(database.parent, REPLACED), f"{now():{STAMP}}") if present else database.parent
    with ExitStack() as undo:
        # Copies of the log and the key file go ahead, and then the database moves first. So wherever this is cut
        # short, the database lies beside its last saves.
        for path in present[1:] if database in present else ():
            undo.callback((aside / path.name).unlink, missing_ok=True)
            shutil.copy(path, aside / path.name)
            flush(aside / path.name)
        for path in present:
            move(path, aside / path.name)
            undo.callback(move, aside / path.name, path)
        undo.callback(database.with_name(KEY_FILE).unlink, missing_ok=True)
        key_file.write(database.parent)
        move(result, database)
        undo.pop_all()
    health.mark_sound(database)
    return aside / DATABASE if database in present else None
