"""Data that ships with the app."""

from pathlib import Path

RESOURCES = Path(__file__).parent


def manual_folder() -> Path:
    """Return the manual's folder: the copy of docs/ that the wheel holds, or docs/ itself in a checkout."""
    packaged = RESOURCES / "manual"
    return packaged if packaged.is_dir() else RESOURCES.parents[1] / "docs"
