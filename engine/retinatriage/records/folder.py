"""The files of the data folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkstemp

DATABASE = "history.db"
KEY_FILE = "key.json"
BACKUPS = "backups"
REPLACED = "replaced"
JOURNALS = ("-wal", "-shm", "-journal")
STAMP = "%Y-%m-%dT%H%M%S.%fZ"


def now() -> datetime:
    return datetime.now(UTC)


def subfolder(parent: Path, name: str) -> Path:
    """A folder that is as private, or as shared, as its parent."""
    if not (parent / name).is_dir():
        (parent / name).mkdir(exist_ok=True)
        shutil.copymode(parent, parent / name)
    return parent / name


@contextmanager
def drafting(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """An empty file that takes the place of `path`, in one step, only if the block succeeds."""
    handle, name = mkstemp(dir=path.parent, prefix=".draft-")
    os.close(handle)
    draft = Path(name)
    try:
        with suppress(PermissionError):  # A USB drive may have no permissions to set.
            draft.chmod(mode)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        for suffix in ("", *JOURNALS):
            Path(name + suffix).unlink(missing_ok=True)
