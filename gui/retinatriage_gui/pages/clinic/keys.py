"""Changing the passphrase and showing the recovery key. Neither is for whoever finds the window open."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from retinatriage.errors import RefusedError
from retinatriage.records.history import History
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.safety.keys import WHY_KEEP, NewPassphrase, RecoveryKey, Unlock
from retinatriage_gui.widgets.form_dialog import FormDialog, Line


class ChangePassphrase(FormDialog):
    def __init__(self, parent: QWidget, access: HistoryAccess, has_one: bool, why: str = "") -> None:
        self._access, self._has_one = access, has_one
        self.current, self.new = Line("Current passphrase or recovery key", secret=True), NewPassphrase()
        text = f"{why} From now on the history asks for it. The recovery key stays the same, and opens every backup."
        title = "Change the passphrase" if has_one else "Set a passphrase"
        super().__init__(parent, title, text.strip(), "Save", self.current, self.new)
        self.current.setVisible(has_one)
        (self.current if has_one else self.new).setFocus()

    def submit(self) -> None:
        def change(history: History) -> None:
            if self._has_one:
                _verify(history, current)
            history.access.set_passphrase(new)

        current, new = self.current.text(), self.new.text()
        self.attempt(self._access.worker, self._access.bound(change), lambda _: self._access.changed.emit())


class ShowRecoveryKey(FormDialog):
    def __init__(self, parent: QWidget, access: HistoryAccess, key: str, kept: bool) -> None:
        self._access, self._kept, self.recovery = access, kept, RecoveryKey(key)
        super().__init__(parent, "Recovery key", WHY_KEEP, "Close" if kept else "I have kept it", self.recovery)
        self.recovery.setFocus()
        if kept:
            self.recovery.typed.hide()
            self.only_informs()

    def submit(self) -> None:
        if self._kept:
            self.accept()
            return
        key = self.recovery.kept()
        confirm = self._access.bound(lambda history: history.access.confirm_recovery_key(key))
        self.attempt(self._access.worker, confirm, lambda _: self._access.recovery_key_was_kept())


def change_passphrase(parent: QWidget, access: HistoryAccess) -> None:
    _whether_passphrase(access, lambda has_one: ChangePassphrase(parent, access, has_one).open())


def show_recovery_key(parent: QWidget, access: HistoryAccess) -> None:
    def show() -> None:
        access.run(
            lambda history: (history.access.recovery_key, history.access.recovery_key_kept),
            lambda found: ShowRecoveryKey(parent, access, *found).open(),
        )

    def verify(secret: str) -> None:
        access.bound(lambda history: _verify(history, secret))()

    def ask(has_passphrase: bool) -> None:
        if has_passphrase:
            dialog = Unlock(parent, "The recovery key is shown only after the passphrase.", True, access.worker, verify)
            dialog.accepted.connect(show)
            dialog.open()
        else:
            show()

    _whether_passphrase(access, ask)


def _whether_passphrase(access: HistoryAccess, then: Callable[[bool], object]) -> None:
    access.run(lambda history: history.access.has_passphrase, then)


def _verify(history: History, secret: str) -> None:
    if not history.access.verify(secret):
        raise RefusedError("That is not the current passphrase or the recovery key. Check it and try again.")
