"""The dialogs that ask for, or give out, a passphrase or the recovery key."""

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFont, QHideEvent, QPainter
from PySide6.QtWidgets import QWidget

from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.paths import home, is_shared
from retinatriage.records.opening import new_recovery_key
from retinatriage.records.vault.access import check_typed_back
from retinatriage.records.vault.keys import SHORTEST_PASSPHRASE, check_passphrase
from retinatriage.records.vault.location import lost_with
from retinatriage_gui.safety.access import Access
from retinatriage_gui.widgets.clipboard import copy_privately, take_back
from retinatriage_gui.widgets.dialogs import file_to_write
from retinatriage_gui.widgets.form_dialog import FormDialog, Line
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row
from retinatriage_gui.worker import Worker

if TYPE_CHECKING:
    from retinatriage.records.history import History

COPIED_FOR_MS = 60_000
WHY_KEEP = (
    "Print this key or write it down, and keep it away from this computer. It opens the saved patients and their"
    " backups if the computer or the passphrase is lost. Nobody can replace it."
)


class Unlock(FormDialog):
    def __init__(
        self, parent: QWidget, text: str, takes_passphrase: bool, worker: Worker, unlock: Callable[[str], object]
    ) -> None:
        """`unlock` runs on the worker's thread, and refuses a wrong key."""
        self._wanted = "Passphrase or recovery key" if takes_passphrase else "Recovery key"
        self._worker, self._unlock = worker, unlock
        self.secret = Line(self._wanted, secret=takes_passphrase)
        super().__init__(parent, "Unlock the history", text, "Unlock", self.secret)
        self.secret.setFocus()

    def submit(self) -> None:
        self.secret.ask_again()
        if not (secret := self.secret.text()):
            raise RefusedError(f"Type the {self._wanted.lower()}.")
        self.attempt(self._worker, lambda: self._unlock(secret))


class NewPassphrase(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.first = Line(f"New passphrase, {SHORTEST_PASSPHRASE} characters or more", secret=True)
        self.second = Line("The same again", secret=True)
        self.setLayout(row(self.first, self.second, gap=12))
        self.setFocusProxy(self.first)

    def text(self) -> str:
        self.first.ask_again()
        if self.first.text() != self.second.text():
            self.second.ask_again()
            raise RefusedError("The two passphrases differ. Type the same one in both fields.")
        return self.first.text()


class RecoveryKey(QWidget):
    """The key, the ways to keep it, and a line in which to prove that it was kept."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = label(key, "title")
        self.key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.key.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)  # Only Copy marks it as private.
        self.copy = button("Copy", self._copy, "quiet")
        self.save, self.print = button("Save…", self._save, "quiet"), button("Print…", self._print, "quiet")
        self.typed = Line("Type the key from your copy")
        ways = row(STRETCH, self.print, self.save, self.copy, STRETCH)
        self.setLayout(column(frame(column(self.key, ways, gap=2, margins=(10, 8)), "note"), self.typed, gap=10))
        self.setFocusProxy(self.typed)

    def kept(self) -> str:
        self.typed.setFocus()
        check_typed_back(self.key.text(), self.typed.text())
        return self.key.text()

    def sheet(self) -> str:
        return f"Retina Triage recovery key, {date.today()}\n\n{self.key.text()}\n\n{WHY_KEEP}\n"

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Minimising the window to paste the key elsewhere must not lose it.
            self._take_back()

    def _copy(self) -> None:
        copy_privately(self.key.text())
        QTimer.singleShot(COPIED_FOR_MS, self, self._take_back)
        self.copy.setText("Copied")

    def _take_back(self) -> None:
        take_back(self.key.text())
        self.copy.setText("Copy")

    def _save(self) -> None:
        if path := file_to_write(self, "Save the recovery key", "retina-triage-recovery-key.txt"):
            if lost_with(home(), path.parent):
                raise RefusedError(
                    "On this computer’s disk the key would be lost, or stolen, with the history."
                    " Save it to a USB drive or a share, print it, or write it down."
                )
            write_whole(path, self.sheet().encode())
            self.save.setText("Saved")

    def _print(self) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        from retinatriage_gui.widgets.printing import print_page

        def paint(painter: QPainter) -> None:
            margin = printer.resolution() // 2
            painter.setFont(QFont(painter.font().family(), 14))
            page = painter.viewport().adjusted(margin, margin, -margin, -margin)
            painter.drawText(page, Qt.TextFlag.TextWordWrap, self.sheet())

        printer = QPrinter()
        if QPrintDialog(printer, self).exec():
            print_page(printer, paint)


class SetUp(FormDialog):
    """Asks for the passphrase of a new history whose key no credential store can hold."""

    def __init__(self, parent: QWidget, worker: Worker, set_up: Callable[[str], object]) -> None:
        """`set_up` runs on the worker's thread, with the passphrase."""
        self._worker, self._set_up = worker, set_up
        self.passphrase = NewPassphrase()
        why = "Several logins share them" if is_shared() else "This login has no secure place for the key"
        text = f"Saved patients are encrypted. {why}, so a passphrase opens them."
        super().__init__(parent, "Choose a passphrase", text, "Continue", self.passphrase)
        self.passphrase.setFocus()

    def submit(self) -> None:
        passphrase = self.passphrase.text()
        self.attempt(self._worker, lambda: self._set_up(passphrase))


class ChangePassphrase(FormDialog):
    """Sets a first passphrase. Replacing one takes a second step, in which a new recovery key is kept."""

    def __init__(self, parent: QWidget, access: Access, has_one: bool, why: str = "") -> None:
        self._access, self._has_one = access, has_one
        self.current, self.new = Line("Current passphrase or recovery key", secret=True), NewPassphrase()
        self.recovery = RecoveryKey(new_recovery_key())
        text = f"{why} From now on the history asks for it. The recovery key stays the same."
        if has_one:
            text = "The old passphrase will open only the backups made until now. Close any other window first."
        title = "Change the passphrase" if has_one else "Set a passphrase"
        super().__init__(parent, title, text.strip(), "Save", self.current, self.new, self.recovery)
        self.recovery.hide()
        self.current.setVisible(has_one)
        (self.current if has_one else self.new).setFocus()

    def submit(self) -> None:
        def change(history: "History") -> bool:
            """Tell whether it is done, or needs the new recovery key to be kept first."""
            if self._has_one:
                history.access.verify(current)
            if history.access.passphrase_changes_key and not kept_key:
                return False
            history.access.set_passphrase(new, kept_key)
            return True

        def ended(changed: bool) -> None:
            if not changed:
                self._ask_to_keep_key()
                return
            if kept_key:
                self._access.recovery_key_was_kept()
            self._access.changed.emit()
            self._access.backups.back_up_changes()
            self.accept()

        current, new = self.current.text(), self.new.text()
        check_passphrase(new)
        kept_key = None if self.recovery.isHidden() else self.recovery.kept()
        self._access.worker.run(self._access.bound(change), ended, self.failed)

    def _ask_to_keep_key(self) -> None:
        self.set_busy(False)
        self.text.setText(f"A new passphrase needs a new recovery key. {WHY_KEEP}")
        self.current.hide()
        self.new.hide()
        self.recovery.show()
        self.recovery.setFocus()
        self.fit()
