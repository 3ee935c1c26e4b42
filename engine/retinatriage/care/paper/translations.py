"""The words that a patient reads, one file of data for each language."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

from retinatriage.errors import RefusedError
from retinatriage_resources import RESOURCES

Words = Mapping[str, Any]


def languages() -> dict[str, str]:
    """Return each language's code and its name in itself."""
    return {code: words["language"] for code, words in _translations().items()}


def words_in(language: str) -> dict[str, Any]:
    if language not in _translations():
        raise RefusedError(f"There is no handout in “{language}”. Use one of: {', '.join(languages())}.")
    return _translations()[language]


@cache
def _translations() -> dict[str, dict[str, Any]]:
    paths = sorted((RESOURCES / "translations").glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in paths}
