"""All that is held about one patient or about everyone, as unencrypted JSON."""

from pathlib import Path

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.files import drafting
from retinatriage.records import audit, timeline
from retinatriage.records.database import Store, explained
from retinatriage.records.patients import number_of


def export(store: Store, path: Path, patient_id: str | None) -> int:
    if path.resolve().is_relative_to(store.folder.resolve()):
        raise RefusedError("An export is not encrypted, so it cannot go in the data folder. Choose another folder.")
    with explained(path), drafting(path) as draft:
        with store.writing() as db:
            one = None if patient_id is None else number_of(db, patient_id)
            audit.note(db, "exported", one, "whole record" if one else "all patients")
        with store.reading() as db:
            everyone = "SELECT number FROM patients WHERE merged_into IS NULL ORDER BY number"
            numbers = [number_of(db, patient_id)] if patient_id else [number for (number,) in db.execute(everyone)]
            # One patient at a time, so that memory does not grow with the clinic.
            with explained(path, store.path), draft.open("wb") as file:
                file.write(b"[")
                for number in numbers:
                    whole = vars(timeline.chart(db, number)) | {"audit": audit.events(db, number, None, -1)[::-1]}
                    file.write(b"\n" if number == numbers[0] else b",\n")
                    file.write(msgspec.json.format(msgspec.json.encode(whole)))
                file.write(b"\n]\n")
    return len(numbers)
