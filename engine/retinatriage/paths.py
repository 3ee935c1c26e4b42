"""Where the app keeps its data."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The data folder, which may not exist yet: local to this computer, never the roaming profile."""
    if moved := os.environ.get("RETINATRIAGE_HOME"):
        return Path(moved).expanduser().absolute()
    return user_data_path("RetinaTriage", appauthor=False)
