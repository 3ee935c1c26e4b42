"""Errors that are the user's to fix. Their messages may quote patient data: show them, never log them."""

from collections.abc import Mapping


class RefusedError(Exception):
    """A request that cannot be met. The message names the cause and the fix; the command line exits with 2."""


class InputError(RefusedError, ValueError):
    """Impossible, unreadable or contradictory values.

    `problems` holds a message for each input's name, and `pressing` any urgent care or referral that the other inputs
    call for, which a slip in a lab value must not hide.
    """

    def __init__(self, problems: Mapping[str, str], pressing: str = "") -> None:
        super().__init__(problems, pressing)
        self.problems, self.pressing = dict(problems), pressing

    def __str__(self) -> str:
        said = " ".join(f"{name}: {message}" for name, message in self.problems.items())
        return f"{said} Meanwhile: {self.pressing}" if self.pressing else said
