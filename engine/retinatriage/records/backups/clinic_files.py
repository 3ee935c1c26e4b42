"""The clinic's settings and texts of letters, in the zip at a backup's end.

They name no patient, and are not encrypted. A fault in one costs the history neither its backup nor its restore.
"""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.files import write_own
from retinatriage.paths import LETTERS
from retinatriage.records.folder import subfolder
from retinatriage.settings import FILE_NAME, Settings, change_settings, load_settings

LARGEST_BYTES = 50_000
"""More than the longest text that the letters accept."""
_LETTER = re.compile(rf"{LETTERS}/([^/\\:.]+)/([a-z]+\.txt)")


def attach_clinic_files(tail: ZipFile, data_folder: Path) -> None:
    for path in sorted(data_folder.glob(f"{LETTERS}/*/*.txt")):
        with suppress(OSError):
            if path.stat().st_size <= LARGEST_BYTES:
                tail.writestr(path.relative_to(data_folder).as_posix(), path.read_bytes())
    with suppress(RefusedError):
        without_people = replace(load_settings(), clinicians=(), referral_recipients=())
        tail.writestr(FILE_NAME, msgspec.json.encode(without_people))


def restore_letter_texts(backup: Path, data_folder: Path) -> None:
    """Put back the texts that the data folder lacks. One that is there may be newer, and stays."""
    with suppress(BadZipFile, OSError, RefusedError), ZipFile(backup) as tail:
        for member in tail.infolist():
            name = _LETTER.fullmatch(member.filename)
            if name and member.file_size <= LARGEST_BYTES and not (data_folder / member.filename).exists():
                write_own(subfolder(subfolder(data_folder, LETTERS), name[1]) / name[2], tail.read(member))


def restore_settings(backup: Path) -> Settings | None:
    """Take the backup's choice wherever this computer has the default, and return its settings, if it has any.

    A model that is not installed here is not chosen, and nor is its threshold. Confirmed units stay.
    """
    from retinatriage.models.library import model_ids  # Making a backup loads no model.

    with suppress(BadZipFile, KeyError, OSError, RefusedError, msgspec.DecodeError), ZipFile(backup) as tail:
        with tail.open(FILE_NAME) as member:
            theirs = msgspec.json.decode(member.read(LARGEST_BYTES), type=Settings)
        here, default = asdict(load_settings()), asdict(Settings())
        usable = theirs if theirs.model in model_ids() else replace(theirs, model=Settings.model, threshold=None)
        usable = replace(usable, units=here["units"]) if here["units_confirmed"] else usable
        changes = {name: value for name, value in asdict(usable).items() if value != here[name] == default[name]}
        change_settings(**changes)
        return theirs
    return None
