"""Names for half-written files, and the removal of those that a killed process left behind.

A draft may hold patients' names in plain text, in any folder. So each has an entry in the login's cache, which its
writer keeps locked. The lock ends with the process, and the next run removes the draft of every unlocked entry.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import time
from typing import BinaryIO

from retinatriage.paths import cache_folder

ABANDONED_AFTER_SECONDS = 24 * 3600
JOURNALS = ("-wal", "-shm", "-journal")
"""What SQLite may leave beside a database."""

_NAME = re.compile(r"\.draft-[0-9a-f]{16}")
_ENTRIES = "drafts"


@contextmanager
def scratch_file(folder: Path, mode: int = 0o600) -> Iterator[Path]:
    """Create an empty hidden file in `folder`, and remove it when the block ends."""
    # Not `tempfile`, which on Windows tries names for ever in a folder that it may not write to.
    draft = folder.absolute() / f".draft-{os.urandom(8).hex()}"
    with _registered(draft):
        draft.touch(0o600, exist_ok=False)
        with suppress(PermissionError):  # A USB drive may have no permissions to set.
            draft.chmod(mode)
        yield draft


def clear_abandoned_drafts() -> None:
    """Remove the drafts of this login's processes that have ended. One on an absent drive waits for its return."""
    for entry in _listing(cache_folder() / _ENTRIES):
        with suppress(OSError):
            with entry.open("r+b") as file:
                _lock(file)
                draft = Path(os.fsdecode(file.read()))
            if draft.name == entry.name:
                if not draft.parent.is_dir():
                    continue
                _remove(draft)
            entry.unlink()


def clear_old_drafts(folder: Path) -> None:
    """Remove day-old drafts from a folder, whoever made them. A recent one may be another computer's, in use."""
    for draft in _listing(folder):
        with suppress(OSError):
            if time() - draft.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                _remove(draft)


@contextmanager
def _registered(draft: Path) -> Iterator[None]:
    entry = cache_folder() / _ENTRIES / draft.name
    held = ExitStack()
    with suppress(OSError):  # A full or read-only home disk must not stop an export to another.
        entry.parent.mkdir(parents=True, exist_ok=True)
        file = held.enter_context(entry.open("xb", buffering=0))
        _lock(file)
        file.write(os.fsencode(draft))
    try:
        yield
    finally:
        # If a virus scanner holds the draft, the entry stays for the next run.
        with suppress(OSError):
            with held:
                _remove(draft)
            entry.unlink()


def _lock(file: BinaryIO) -> None:
    """Lock a file until it is closed. Raises `OSError` if it is locked already."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _listing(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if _NAME.fullmatch(name)]  # noqa: PTH208
    except OSError:
        return []


def _remove(draft: Path) -> None:
    shutil.rmtree(f"{draft}-parts", ignore_errors=True)  # Release 0.1.0 kept a workbook's rows there.
    for suffix in (*JOURNALS, ""):
        Path(f"{draft}{suffix}").unlink(missing_ok=True)
