"""What the window's pages share."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from retinatriage.settings import change_settings, load_settings
from retinatriage_gui.garbage import Collector
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.theme import Theme
from retinatriage_gui.worker import Worker


class Context(QObject):
    settings_changed = Signal()
    page_wanted = Signal(str)
    visit_wanted = Signal(object)
    """With a `Chart`: start a new visit for that patient."""
    correction_wanted = Signal(object, object)
    """With a `Patient` and one of their assessments' `Record`s: open it in the form."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._collector = Collector(self)
        self.settings = load_settings()
        self.theme = Theme(self, self.settings.theme)
        self.engine = Worker(self)
        """Runs the models and all of matplotlib."""
        self.history = HistoryAccess(window, self)

    def change_settings(self, **changes: Any) -> None:
        self.settings = change_settings(**changes)
        if "theme" in changes:
            self.theme.choose(self.settings.theme)
        self.settings_changed.emit()

    def close(self) -> None:
        self.engine.stop()
        self.history.close()
        self._collector.close()
