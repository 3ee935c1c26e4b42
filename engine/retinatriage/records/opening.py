"""Setting up and opening the history in the data folder. There is no way to an unencrypted one."""

import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from retinatriage.errors import RefusedError
from retinatriage.files import drafting_own
from retinatriage.paths import DATABASE, KEY_FILE, PASSPHRASE_VARIABLE, home, make_home
from retinatriage.records import health
from retinatriage.records.audit import take_pending
from retinatriage.records.backups.files import write_backup
from retinatriage.records.backups.status import current_key_file
from retinatriage.records.database import Store, connect, connect_for_reading, damaged, explained, is_sound, vacuum
from retinatriage.records.errors import DamagedError, NeedsKeyError, NeedsSetUpError
from retinatriage.records.folder import BACKUPS, REPLACED, subfolder
from retinatriage.records.history import History
from retinatriage.records.schema import migrations, needs_upgrade, upgrade
from retinatriage.records.vault import credentials, locks
from retinatriage.records.vault.keys import Key, KeyFile, Wrapped
from retinatriage.records.vault.location import refuse_unsafe
from retinatriage.records.vault.rekeying import NEXT_KEY_FILE, finish_rekeying

NO_STORE = "No secure credential store takes the key. Choose a passphrase."


def new_recovery_key() -> str:
    return Key().recovery_key


def set_up_needs_passphrase() -> bool:
    """True in a shared folder, and where this login has no secure credential store."""
    return not credentials.has_store()


def set_up(recovery_key: str | None = None, passphrase: str | None = None) -> History:
    """Create the history, under a `new_recovery_key` that the user has kept. A script gives only a passphrase.

    Without a passphrase the key goes to the credential store; `NeedsKeyError` means that the store refused it.
    If another process got there first, this is `open_history` with the same secret.
    """
    key = Key.read(recovery_key) if recovery_key else Key()
    if not key or not (recovery_key or passphrase):
        raise RefusedError("Setting up needs a recovery key that has been kept, or a passphrase.")
    return _create(key, passphrase, recovery_key_kept=bool(recovery_key))


def set_up_in_store() -> History:
    """Create the history under a key that only the credential store holds, or else raise `NeedsKeyError`.

    The caller must go on asking the user to keep the recovery key until `access.recovery_key_kept`.
    """
    if not credentials.has_store():
        raise NeedsKeyError(NO_STORE, True)
    return _create(Key(), None, recovery_key_kept=False)


def _create(key: Key, passphrase: str | None, recovery_key_kept: bool) -> History:
    path = _database()
    secret = passphrase or (key.recovery_key if recovery_key_kept else None)
    wrapped = None if passphrase is None else Wrapped.of(key, passphrase)
    with explained(path), locks.opening(make_home()):
        if not _exists(path):
            if not wrapped and not credentials.remember(key):
                raise NeedsKeyError(NO_STORE, True)
            with drafting_own(path) as draft, connect(draft, key) as db:
                migrations.apply(db)
                vacuum(db)
                db.enable_wal()
                KeyFile(key.fingerprint, wrapped, recovery_key_kept).write(path.parent)
            secret = key.recovery_key  # Spares a second run of scrypt.
    return open_history(secret)


def open_history(secret: str | None = None) -> History:
    """Open with the passphrase or the recovery key, given or in the environment, or else by the credential store.

    It never creates a history. One that is partly damaged opens for reading only.
    """
    path = _database()
    secret = secret or os.environ.get(PASSPHRASE_VARIABLE)
    with explained(path), ExitStack() as held:
        if not _exists(path):
            raise NeedsSetUpError(f"Nothing has been saved in {path.parent} yet.")
        # Stretching a passphrase is slow, so it is done before queueing for the lock.
        key_file = current_key_file(path)
        key = None if path.with_name(NEXT_KEY_FILE).exists() else unlock_history(key_file, secret, path)
        with locks.opening(path.parent):
            finish_rekeying(path)
            if not key or KeyFile.read(path.parent) not in (None, key_file):
                key_file = current_key_file(path)
                key = unlock_history(key_file, secret, path)
            needs_check = health.needs_check(path)
            _upgrade(path, key)
            store = Store(path, key)
            held.callback(store.close)
            _repair_key_file(key_file, secret, path)
        if needs_check:
            is_sound(path, key, free_pages=store.is_damaged)
        if secret and not key_file.passphrase:
            credentials.remember(key)
        take_pending(store)
        return History(store, held.pop_all())


def _database() -> Path:
    with explained(home()):
        refuse_unsafe(home())
    return home() / DATABASE


def _exists(path: Path) -> bool:
    """Tell whether there is a history. One that has gone missing must not pass for a clinic that has none yet."""
    traces = (f"{DATABASE}-wal", BACKUPS, REPLACED)
    if any(path.with_name(trace).exists() for trace in traces) and not path.exists():
        raise damaged(path, "is missing")
    if path.exists() and not path.stat().st_size:
        raise damaged(path, "is empty")
    return path.exists()


def unlock_history(key_file: KeyFile, secret: str | None, path: Path) -> Key:
    """Return the key. If the key file is lost, a refusal names that cause."""
    try:
        return credentials.find_key(key_file, secret, "this history")
    except NeedsKeyError as error:
        if KeyFile.read(path.parent):
            raise
        cause = f"{path.with_name(KEY_FILE)} is missing or damaged"
        if key_file.passphrase:
            message = f"{error} As {cause}, the passphrase is that of the newest backup."
        else:
            message = (
                f"{cause}, and no backup that can be found holds a passphrase for this history. Give the recovery "
                f"key, or copy a recent backup into {path.with_name(BACKUPS)} and give the passphrase again."
            )
        raise type(error)(message, error.takes_passphrase) from None


def _repair_key_file(key_file: KeyFile, secret: str | None, path: Path) -> None:
    if KeyFile.read(path.parent):
        return
    if Key.read(secret or ""):
        key_file = replace(key_file, recovery_key_kept=True)
    with suppress(RefusedError):  # A read-only folder is repaired another time.
        key_file.write(path.parent)


def _upgrade(path: Path, key: Key) -> None:
    try:
        with explained(path):
            with connect_for_reading(path, key) as db:
                if not needs_upgrade(db, path):
                    return
            with locks.alone(path.parent), connect(path, key) as db:
                write_backup(path, key, subfolder(path.parent, BACKUPS), "upgrade")
                upgrade(db, path)
    except DamagedError:
        health.mark_damaged(path)
        raise
