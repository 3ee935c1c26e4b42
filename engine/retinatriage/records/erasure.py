"""Removing a patient for good."""

from pathlib import Path

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.records import search
from retinatriage.records.audit import note
from retinatriage.records.backup_files import backups_in, key_file_of, open_copy
from retinatriage.records.backups import backup_status
from retinatriage.records.database import Store, explained
from retinatriage.records.folder import BACKUPS, DATABASE, REPLACED
from retinatriage.records.kinds import Erasure
from retinatriage.records.patients import earlier_identities, identity, number_of


def erase(store: Store, patient_id: str) -> Erasure:
    with store.writing() as db:
        number = number_of(db, patient_id)
        ids = [identity(db, number).id, *(earlier.patient.id for earlier in earlier_identities(db, number))]
        search.unindex(db, number)
        db.execute("DELETE FROM patients WHERE number = ?", [number])
        note(db, "erased", number, f"patient {number}")
        made_by_hand = db.execute("SELECT detail FROM audit WHERE patient IS NULL AND action = 'backed up'").fetchall()
    with explained(store.path):
        # Deleted rows are zeroed, but the write-ahead log holds their earlier pages until it is emptied.
        busy = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    copies = [backup.path for backup in backups_in(store.folder / BACKUPS)]
    copies += store.folder.glob(f"{REPLACED}/*/{DATABASE}")
    copies += (Path(path) for (path,) in made_by_hand if path)
    if second := backup_status(store.folder).second_folder:
        try:
            next(Path(second).iterdir(), None)
            copies += (backup.path for backup in backups_in(Path(second), store.key))
        except OSError:
            copies.append(Path(second))
    held = {copy: _holds(copy, store, ids) for copy in copies}
    if busy:
        held[store.path.with_name(f"{DATABASE}-wal")] = None
    return Erasure(
        still_in=tuple(copy for copy in held if held[copy]),
        unchecked=tuple(copy for copy in held if held[copy] is None),
    )


def _holds(copy: Path, store: Store, ids: list[str]) -> bool | None:
    try:
        with explained(copy):
            if key_file_of(copy).fingerprint != store.key.fingerprint:
                return None
            with open_copy(copy, store.key) as db:
                query = "SELECT 1 FROM patients WHERE id IN (SELECT value FROM json_each(?))"
                return db.execute(query, [msgspec.json.encode(ids).decode()]).fetchone() is not None
    except RefusedError:
        return None
