"""F1, in the window and in each of its dialogs."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from retinatriage_gui.theme import Theme
from retinatriage_gui.widgets.parts import button

_HAS_KEY = "hasHelpKey"


class HelpKey(QObject):
    """Gives F1 to each window that takes the focus, since a modal dialog blocks the shortcuts of its parent."""

    def __init__(self, window: QWidget, theme: Theme, current_page: Callable[[], QWidget]) -> None:
        super().__init__(window)
        self._window, self._theme, self._current_page = window, theme, current_page
        self.button = button("Help", self.open_manual, "quiet")
        self.button.setToolTip("F1")
        # The focus stays where it was, and tells which section is wanted.
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._add_key(window)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow_focus)

    def open_manual(self) -> None:
        """Show the section for the dialog or page in front. The viewer is imported here, to keep the launch quick."""
        from retinatriage_gui.manual.topics import topic_for
        from retinatriage_gui.manual.viewer import ManualViewer

        front = QApplication.activeWindow() or self._window
        if isinstance(front, ManualViewer):
            return
        for earlier in self._window.findChildren(ManualViewer):
            earlier.close()
        topic = topic_for(front.focusWidget() or front, self._current_page())
        # Only a child of a modal dialog can be scrolled while that dialog is open.
        ManualViewer(front, self._theme).open_at(topic)

    def _follow_focus(self, _left: QWidget | None, focused: QWidget | None) -> None:
        if focused and not focused.window().property(_HAS_KEY):
            self._add_key(focused.window())

    def _add_key(self, window: QWidget) -> None:
        window.setProperty(_HAS_KEY, True)
        QShortcut(QKeySequence("F1"), window).activated.connect(self.open_manual)
