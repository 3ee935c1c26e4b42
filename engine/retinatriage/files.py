"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp

from retinatriage.errors import RefusedError

JOURNALS = ("-wal", "-shm", "-journal")
"""What SQLite may leave beside a database."""


@contextmanager
def drafting(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """An empty file that takes the place of `path`, in one step, only if the block succeeds.

    By default only its owner can read it, since it may hold patient data.
    """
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


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    try:
        with drafting(path, mode) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise RefusedError(f"Cannot write {path}: {error.strerror}.") from error
