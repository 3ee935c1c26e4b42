"""Long work on a list: a thread of its own, a bar that shows how far it is, and a button that stops it."""

from collections.abc import Callable
from functools import cached_property
from threading import Event
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress
from retinatriage_gui.widgets.dialogs import tell
from retinatriage_gui.widgets.parts import STRETCH, button, column, label, row
from retinatriage_gui.worker import Worker

T = TypeVar("T")


class CancelledError(Exception):
    """Raised inside the work, at its next report of progress."""


class Busy(QWidget):
    stopped = Signal()
    """The work was cancelled or refused."""
    _advanced = Signal(str, float)

    def __init__(self) -> None:
        super().__init__()
        self._cancelled = cancelled = Event()
        self.step, self.bar, self.cancel = label(role="heading"), QProgressBar(), button("Cancel", cancelled.set)
        self.step.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.bar.setFixedWidth(360)
        self.bar.setAccessibleName("Progress")
        self.setLayout(column(STRETCH, self.step, row(STRETCH, self.bar, self.cancel, STRETCH), STRETCH))
        self._advanced.connect(self._show, Qt.ConnectionType.QueuedConnection)

        self.destroyed.connect(lambda: cancelled.set())
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(cancelled.set)

    @cached_property
    def worker(self) -> Worker:
        """Started when it is first used, since some owners only show the progress of other threads."""
        worker, cancelled = Worker(self), self._cancelled

        def end() -> None:
            cancelled.set()
            worker.stop()

        self.destroyed.connect(end)
        return worker

    def begin(self, step: str) -> None:
        self._cancelled.clear()
        self._show(step, 0)

    def progress(self, step: str, done: float) -> None:
        """A `Progress`, for any thread."""
        if self._cancelled.is_set():
            raise CancelledError
        self._advanced.emit(step, done)

    def run(self, job: Callable[[Progress], T], done: Callable[[T], object], worker: Worker | None = None) -> None:
        (worker or self.worker).run(lambda: job(self.progress), done, self._failed)

    def _show(self, step: str, done: float) -> None:
        self.step.setText(f"{step}…")
        self.bar.setValue(round(100 * done))

    def _failed(self, error: Exception) -> None:
        self.stopped.emit()
        if isinstance(error, RefusedError):
            tell(self.window(), "Cannot continue", str(error))
        elif not isinstance(error, CancelledError):
            raise error
