"""Errors that are the user's to mend. Their messages may quote patient data: show them, never log them."""

from collections.abc import Mapping


class RefusedError(Exception):
    """A request that cannot be met. The message names the cause and the mend; the command line exits with 2."""


class InputError(RefusedError, ValueError):
    """Impossible, unreadable or contradictory values: `problems` holds a message for each input's name."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(problems)
        self.problems = dict(problems)

    def __str__(self) -> str:
        return " ".join(f"{name}: {message}" for name, message in self.problems.items())
