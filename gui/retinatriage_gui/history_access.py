"""The window's way to the history, which one worker thread owns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from retinatriage.errors import RefusedError
from retinatriage_gui.widgets.dialogs import tell
from retinatriage_gui.worker import Worker

if TYPE_CHECKING:
    from retinatriage.records.history import History
    from retinatriage_gui.context import Context

T = TypeVar("T")


class HistoryAccess(QObject):
    changed = Signal()
    """The history was opened, locked or written to."""

    def __init__(self, window: QWidget, context: "Context") -> None:
        super().__init__(context)
        self.worker = Worker(self)
        self._window = window
        self._history: History | None = None

    @property
    def title(self) -> str:
        """Whose history is open."""
        return self._history.title if self._history else "No history is open"

    def run(
        self,
        job: Callable[["History"], T],
        done: Callable[[T], object] = lambda _: None,
        gave_up: Callable[[], object] = lambda: None,
        create: bool = False,
    ) -> None:
        """Run `job` on the history's thread, first unlocking the history or, with `create`, setting it up.

        A refusal is shown to the user; `gave_up` is called after that, or when the user cancels.
        """

        def failed(error: Exception) -> None:
            gave_up()
            if not isinstance(error, RefusedError):
                raise error
            tell(self._window, "History", str(error))

        self.worker.run(lambda: job(self._opened()), done, failed)

    def peek(self, job: Callable[["History"], T], done: Callable[[T], object] = lambda _: None) -> None:
        """As `run`, but it asks nothing and says nothing where the history is absent or locked."""

        def failed(error: Exception) -> None:
            if not isinstance(error, RefusedError):
                raise error

        self.worker.run(lambda: job(self._opened()), done, failed)

    def close(self) -> None:
        self.worker.run(lambda: self._history.close() if self._history else None)
        self.worker.stop()

    def _opened(self) -> "History":
        from retinatriage.records.opening import open_history

        self._history = self._history or open_history()
        return self._history
