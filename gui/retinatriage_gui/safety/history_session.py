"""Holds the open history. Its methods run on the history's thread."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from retinatriage.errors import RefusedError
from retinatriage.paths import PASSPHRASE_VARIABLE

if TYPE_CHECKING:
    from retinatriage.records.backups.restoring import Decide, RestoreReport
    from retinatriage.records.history import History

T = TypeVar("T")
State = Literal["not opened yet", "not set up yet", "locked", "damaged", "cannot be opened", "open"]


class HistorySession:
    def __init__(self) -> None:
        self.history: History | None = None
        self.state: State = "not opened yet"
        self.recovery_key_kept = True
        self.needs_passphrase = False
        self._secret_of_damaged: str | None = None
        """What was typed for a history too damaged to open, so that repairing it asks no second time."""

    @property
    def is_damaged(self) -> bool:
        """Whether the history is too damaged to open, or open for reading only."""
        return self.state == "damaged" or bool(self.history and self.history.store.is_damaged)

    def open(self, secret: str | None = None) -> "History":
        from retinatriage.records.errors import DamagedError, NeedsKeyError, NeedsSetUpError
        from retinatriage.records.opening import open_history

        try:
            return self.history or self._hold(open_history(secret))
        except RefusedError as error:
            states: dict[type, State] = {
                NeedsSetUpError: "not set up yet",
                NeedsKeyError: "locked",
                DamagedError: "damaged",
            }
            self.state = next((states[kind] for kind in states if isinstance(error, kind)), "cannot be opened")
            if self.state == "damaged":
                self._secret_of_damaged = secret or self._secret_of_damaged
            raise

    def open_if_possible(self, secret: str | None = None) -> "History | None":
        with suppress(RefusedError):
            return self.open(secret)
        return None

    def set_up(self, passphrase: str | None) -> "History":
        """Create the history. Without a passphrase, the credential store holds its key."""
        from retinatriage.records.opening import set_up, set_up_in_store

        return self._hold(set_up_in_store() if passphrase is None else set_up(passphrase=passphrase))

    def restore(self, backup: Path, secret: str | None, decide: "Decide") -> "RestoreReport":
        from retinatriage.records.backups.restoring import restore_backup
        from retinatriage.records.errors import NeedsKeyError

        def attempt(known: str | None) -> "RestoreReport":
            try:
                return restore_backup(backup, secret or known, decide, known)
            except NeedsKeyError:
                if secret or not known:
                    raise
                # Another history's backup: the credential store may know it, and nothing wrong has been typed.
                return restore_backup(backup, None, decide, known)

        return self._replace(attempt, secret)

    def salvage(self, secret: str | None) -> "RestoreReport | None":
        from retinatriage.records.backups.restoring import salvage

        return self._replace(lambda known: salvage(secret or known), secret)

    def _replace(self, step: Callable[[str | None], T], secret: str | None) -> T:
        """Run `step`, with any secret that is known, on the closed history. Then open whichever is in place."""
        known = self.history.access.recovery_key if self.history else self._secret_of_damaged
        known = known or os.environ.get(PASSPHRASE_VARIABLE)
        self.close()
        try:
            return step(known)
        finally:
            for each in dict.fromkeys((secret or known, known, None)):
                if self.open_if_possible(each) or self.state != "locked":
                    break

    def close(self) -> None:
        history, self.history, self.state = self.history, None, "not opened yet"
        if history:
            history.close()

    def _hold(self, history: "History") -> "History":
        self.recovery_key_kept = history.access.recovery_key_kept
        self.needs_passphrase = history.access.needs_passphrase
        self._secret_of_damaged = None
        self.history, self.state = history, "open"
        return history
