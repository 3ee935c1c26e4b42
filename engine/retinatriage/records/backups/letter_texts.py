"""The clinic's own texts of letters, in the zip at a backup's end. They name no patient, and are not encrypted."""

import re
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from retinatriage.files import write_own
from retinatriage.paths import LETTERS
from retinatriage.records.folder import subfolder

LARGEST_BYTES = 50_000
"""More than the longest text that the letters accept."""
_NAME = re.compile(rf"{LETTERS}/([^/\\:.]+)/([a-z]+\.txt)")


def attach_letter_texts(tail: ZipFile, data_folder: Path) -> None:
    for path in sorted(data_folder.glob(f"{LETTERS}/*/*.txt")):
        # A text that cannot be read must not cost the history its backup.
        with suppress(OSError):
            if path.stat().st_size <= LARGEST_BYTES:
                tail.writestr(path.relative_to(data_folder).as_posix(), path.read_bytes())


def restore_letter_texts(backup: Path, data_folder: Path) -> None:
    """Put back the texts that the data folder lacks. One that is there may be newer, and stays."""
    with suppress(BadZipFile), ZipFile(backup) as tail:
        for member in tail.infolist():
            name = _NAME.fullmatch(member.filename)
            if name and member.file_size <= LARGEST_BYTES and not (data_folder / member.filename).exists():
                write_own(subfolder(subfolder(data_folder, LETTERS), name[1]) / name[2], tail.read(member))
