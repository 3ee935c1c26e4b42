"""How long work says where it is, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes a step's name and the share of it that is done. To cancel, it raises: nothing is left half done."""


def quietly(step: str, done: float) -> None:
    """Progress that nobody watches."""
