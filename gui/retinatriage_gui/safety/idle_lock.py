"""Hides every window's contents after a time without a key or the mouse. Nothing is closed, so no typing is lost."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QToolTip, QWidget
from shiboken6 import isValid

from retinatriage.paths import home
from retinatriage_gui.safety.history_session import HistorySession
from retinatriage_gui.widgets.parts import button
from retinatriage_gui.worker import Worker

MINUTE_MS = 60_000
TEXT = "The window was left idle, so it hid its contents. All that was typed is still there."
_ACTIVITY = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.Wheel}


class IdleLock(QObject):
    changed = Signal()

    def __init__(self, window: QWidget, worker: Worker, session: HistorySession) -> None:
        super().__init__(window)
        self.dialog: QDialog | None = None
        self._window, self._worker, self._session = window, worker, session
        self._hidden: list[QWidget] = []
        self._focused: list[QWidget] = []
        self._quitting = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.lock)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._watch)

    def set_minutes(self, minutes: int) -> None:
        """Set the idle time. 0 never locks."""
        self._timer.setInterval(minutes * MINUTE_MS)
        self._restart()
        self._watch(self._window.windowHandle())
        self._watch(QGuiApplication.focusWindow())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _ACTIVITY:
            self._restart()
        return False

    def lock(self) -> None:
        if self.dialog:
            return
        QToolTip.hideText()
        while popup := QApplication.activePopupWidget():
            popup.close()
        self._hide_contents()
        self.dialog = self._question()
        self.dialog.finished.connect(self._finished)
        self.dialog.open()
        self.changed.emit()

    def _restart(self) -> None:
        if self._timer.interval():
            self._timer.start()
        else:
            self._timer.stop()

    def _watch(self, window: QWindow | None) -> None:
        """Watch a window's input, which costs a fraction of filtering the whole app's events."""
        if window and self._timer.interval():
            window.installEventFilter(self)
        if self.dialog and not self._quitting and self._hide_contents():
            self.dialog.hide()  # Shown anew, it is on top of a dialog that opened while the window was locked.
            self.dialog.show()

    def _hide_contents(self) -> bool:
        """Hide what each window shows, and tell whether there was any. Hiding a dialog itself would cancel it."""
        before = len(self._hidden)
        for window in QApplication.topLevelWidgets():
            if window.isVisible() and window is not self.dialog and not window.property("public"):
                children = window.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
                shown = [child for child in children if child.isVisible() and not child.isWindow()]
                if shown and (focused := window.focusWidget()):
                    self._focused.append(focused)
                for child in shown:
                    policy = child.sizePolicy()
                    policy.setRetainSizeWhenHidden(True)
                    child.setSizePolicy(policy)
                    child.hide()
                self._hidden += shown
        return len(self._hidden) > before

    def _question(self) -> QDialog:
        from retinatriage.records.vault.credentials import find_key
        from retinatriage.records.vault.keys import KeyFile
        from retinatriage_gui.safety.keys import Unlock
        from retinatriage_gui.widgets.form_dialog import FormDialog

        def unlock(secret: str) -> None:
            assert key_file
            find_key(key_file, secret, "this history")
            self._session.open_if_possible(secret)

        # The key file alone decides, so that a damaged database cannot shut the user out of their typing.
        dialog: FormDialog
        key_file = KeyFile.read(home())
        # With no passphrase, and a recovery key that nobody has kept, there would be nothing to type.
        if key_file and (key_file.passphrase or key_file.recovery_key_kept):
            dialog = Unlock(
                self._window,
                f"The patients’ history is locked. {TEXT}",
                key_file.passphrase is not None,
                self._worker,
                unlock,
            )
        else:
            dialog = FormDialog(self._window, "Hidden while idle", TEXT, "Show")
        dialog.insist()
        dialog.add_aside(button("Quit", self._quit, "quiet"))
        return dialog

    def _quit(self) -> None:
        """Close each dialog and then the window. Each asks about its unsaved typing."""
        self._quitting = True
        dialogs = [one for one in self._window.findChildren(QDialog) if one.isVisible() and one is not self.dialog]
        if all(one.close() for one in (*reversed(dialogs), self._window)) and self.dialog:
            self.dialog.accept()
        else:
            self._quitting = False

    def _finished(self) -> None:
        self.dialog = None
        if self._quitting:
            return
        for widget in filter(isValid, self._hidden):
            widget.show()
        for widget in filter(isValid, self._focused):
            widget.setFocus()
        self._hidden, self._focused = [], []
        self._restart()
        self.changed.emit()
