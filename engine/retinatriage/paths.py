"""Where the app keeps its data, and whose it is."""

import os
import stat
import sys
from functools import cache
from pathlib import Path

from platformdirs import site_data_path, user_cache_path, user_data_path

from retinatriage.errors import RefusedError

DATABASE = "history.db"
ADDED_MODELS = "models"
LETTERS = "letters"
PACK_SUFFIX = ".rtpack"
KEY_FILE = "key.json"
BACKUP_SUFFIX = ".rtbackup"
SHARED_MARK = "shared.txt"
HOME_VARIABLE = "RETINATRIAGE_HOME"
PASSPHRASE_VARIABLE = "RETINATRIAGE_PASSPHRASE"


def machine_home() -> Path:
    """Return the folder that every login uses, if IT has made it."""
    # Outside Windows, platformdirs follows XDG_DATA_DIRS, so two logins could differ.
    if sys.platform == "win32":
        return site_data_path("RetinaTriage", appauthor=False)
    if sys.platform == "darwin":
        return Path("/Library/Application Support/RetinaTriage")
    return Path("/var/lib/retinatriage")


def login_home() -> Path:
    """Return this login's own data folder."""
    usual = user_data_path("RetinaTriage", appauthor=False)
    if sys.platform != "darwin":
        return usual
    # platformdirs follows XDG_DATA_HOME, which a shell may set and Finder never does. It counts only where it has
    # the login's one history.
    fixed = Path.home() / "Library/Application Support/RetinaTriage"
    if os.path.lexists(usual / DATABASE) and not os.path.lexists(fixed / DATABASE):
        return usual
    return fixed


def cache_folder() -> Path:
    return user_cache_path("RetinaTriage", appauthor=False)


def home() -> Path:
    """Return the data folder, which may not exist yet: local to this computer, never the roaming profile."""
    if moved := os.environ.get(HOME_VARIABLE):
        return Path(moved).expanduser().absolute()
    return machine_home() if machine_home().is_dir() else login_home()


def is_shared() -> bool:
    """Whether the data folder serves several logins."""
    return home() == machine_home() or os.path.lexists(home() / SHARED_MARK)


@cache
def account() -> str:
    """Return the login, as the system knows it: unlike `getpass.getuser`, no environment variable changes it."""
    if sys.platform == "win32":
        return os.getlogin()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user {os.getuid()}"


def whose_history() -> str:
    return "The clinic’s shared history" if is_shared() else f"Signed in as {account()}"


def make_home() -> Path:
    # On Windows 0o700 admits only the owner, which after an elevated first run is the Administrators group. The
    # folder inherits the profile's permissions there instead.
    mode = 0o777 if sys.platform == "win32" else 0o700
    try:
        home().mkdir(mode=mode, parents=True, exist_ok=True)
    except OSError as error:
        raise RefusedError(f"Cannot make the data folder {home()}: {error.strerror}.") from error
    return home()


def file_mode() -> int:
    """Files in the data folder are private, unless the folder lets a group of logins write."""
    return 0o660 if home().stat().st_mode & stat.S_IWGRP else 0o600
