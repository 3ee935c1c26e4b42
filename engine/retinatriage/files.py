"""Writing a file so that it is either whole or untouched."""

import os
from pathlib import Path
from tempfile import mkstemp

from retinatriage.errors import RefusedError


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace `path` in one step. By default only its owner can read it, since it may hold patient data."""
    try:
        handle, draft = mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            Path(draft).chmod(mode)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise RefusedError(f"Cannot write {path}: {error.strerror}.") from error
