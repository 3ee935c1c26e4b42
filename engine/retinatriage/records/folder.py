"""The files of the data folder."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

DATABASE = "history.db"
KEY_FILE = "key.json"
BACKUPS = "backups"
REPLACED = "replaced"
STAMP = "%Y-%m-%dT%H%M%S.%fZ"


def now() -> datetime:
    return datetime.now(UTC)


def subfolder(parent: Path, name: str) -> Path:
    """A folder that is as private, or as shared, as its parent."""
    if not (parent / name).is_dir():
        (parent / name).mkdir(exist_ok=True)
        shutil.copymode(parent, parent / name)
    return parent / name
