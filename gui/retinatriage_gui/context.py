"""What the window's pages share."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from retinatriage.errors import RefusedError
from retinatriage.settings import Settings, change_settings, load_settings, save_settings
from retinatriage_gui.garbage import Collector
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.theme import Theme
from retinatriage_gui.worker import Worker


class Context(QObject):
    settings_changed = Signal()
    page_wanted = Signal(str)
    visit_wanted = Signal(object)
    """With a `Chart`: start a new visit for that patient."""
    patient_wanted = Signal(str)
    """With an ID: open that patient on the Patients page."""
    correction_wanted = Signal(object, object)
    """With a `Chart` and one of its assessments' `Record`s: open it in the form."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        Collector(window)
        self.trouble = ""
        """Why the settings in use are not those on disk."""
        self._unusable_model = ""
        try:
            self.settings = load_settings()
        except RefusedError as error:
            self.settings = Settings()
            self.trouble = f"The defaults are in use, for the model, guideline, units and idle lock too. {error}"
        self.theme = Theme(self, self.settings.theme)
        self.engine = Worker(self)
        """Runs the models and all of matplotlib."""
        self.history = HistoryAccess(window, self)
        self.history.restored.connect(self._follow_restore)
        self.settings_changed.connect(self._set_idle_lock)
        QTimer.singleShot(0, self, self._set_idle_lock)

    def change_settings(self, **changes: Any) -> None:
        stored = change_settings(**changes)
        if stored.model == self._unusable_model:
            self._use(replace(stored, model=Settings.model), self.trouble)
        else:
            self._use(stored)

    def do_without(self, model: str, error: Exception) -> None:
        """Let the app's own model stand in for a clinic's that is gone, damaged or unfit."""
        if model == Settings.model or not isinstance(error, RefusedError):
            raise error
        if model == self.settings.model:
            self._unusable_model = model
            trouble = f"Model “{Settings.model}” is in use in place of the clinic’s. {error}"
            self._use(replace(self.settings, model=Settings.model), trouble)

    def keep_settings(self) -> None:
        """Put those in use in the place of those that could not be."""
        save_settings(self.settings)
        self._use(self.settings)

    def _follow_restore(self) -> None:
        """A backup from another computer brings its settings."""
        with suppress(RefusedError):
            if (stored := load_settings()) != self.settings and not self.trouble:
                self._use(stored)

    def _set_idle_lock(self) -> None:
        self.history.idle_lock.set_minutes(self.settings.idle_lock_minutes)

    def _use(self, settings: Settings, trouble: str = "") -> None:
        earlier, self.settings, self.trouble = self.settings, settings, trouble
        if not trouble:
            self._unusable_model = ""
        if settings.theme != earlier.theme:
            self.theme.choose(settings.theme)
        self.settings_changed.emit()

    def close(self) -> None:
        self.engine.stop()
        self.history.close()
