"""The names, places and limits that every installer shares."""

import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

from installer.build import ROOT

NAME = "Retina Triage"
COMMAND = "retinatriage"
SUMMARY = "Who needs an eye exam for diabetic retinopathy first, and why"
VERSION: str = runpy.run_path(str(ROOT / "engine" / "retinatriage" / "__init__.py"))["__version__"]
ICONS = ROOT / "resources" / "retinatriage_resources" / "icons"
LICENCES = "THIRD-PARTY-LICENCES.txt"
LIBRARY = "retinatriage-files"
"""All but the programs themselves. No other product has a folder of this name, so any folder can be installed to."""

OLDEST_MACOS = "12.0"
"""What PySide6's wheels need."""

LARGEST_SETUP_MB = 45
LARGEST_INSTALLED_MB = 200

HOST = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
HERE = ROOT / "installer"
WORK = ROOT / "build"
DIST = ROOT / "dist"


def files_in(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.rglob("*")) if path.is_file())


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in files_in(folder))
