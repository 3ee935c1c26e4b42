"""Where the app keeps its data."""

import os
import stat
from pathlib import Path

from platformdirs import user_data_path

from retinatriage.errors import RefusedError


def home() -> Path:
    """The data folder, which may not exist yet: local to this computer, never the roaming profile."""
    if moved := os.environ.get("RETINATRIAGE_HOME"):
        return Path(moved).expanduser().absolute()
    return user_data_path("RetinaTriage", appauthor=False)


def make_home() -> Path:
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RefusedError(f"Cannot make the data folder {home()}: {error.strerror}.") from error
    return home()


def file_mode() -> int:
    """Files in the data folder are private, unless the folder lets a group of logins write."""
    return 0o660 if home().stat().st_mode & stat.S_IWGRP else 0o600
