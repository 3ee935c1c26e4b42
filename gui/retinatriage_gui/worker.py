"""Work that would hold up typing, on a thread of its own."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")


def _raise(error: Exception) -> None:
    raise error


class Worker(QObject):
    """Runs jobs in order. A job must not touch a widget; `done` and `failed` run on the window's thread, and may."""

    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Callable[[Any], object], Callable[[Any], object]] | None]
        self._jobs = SimpleQueue()
        self._stopped = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def run(
        self,
        job: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[Exception], object] = _raise,
    ) -> None:
        """By default a failure is raised on the window's thread, where `crashes` shows it."""
        self.pending += 1
        self._jobs.put((job, done, failed))

    def stop(self) -> None:
        """Finish the jobs that are waiting, and drop their results."""
        self._stopped = True
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        for job, done, failed in iter(self._jobs.get, None):
            try:
                self._finished.emit(done, (job(),))
            except Exception as error:
                self._finished.emit(failed, (error,))

    def _deliver(self, callback: Callable[[Any], object], boxed: tuple[object]) -> None:
        # Boxed, since Qt would turn a bare dict or list into its own types and back.
        self.pending -= 1
        if not self._stopped:
            callback(*boxed)


class Latest:
    """A line of jobs of which only the newest counts: older ones are skipped, or their results dropped."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._ticket = 0

    def cancel(self) -> None:
        self._ticket += 1

    def run(self, job: Callable[[], T], done: Callable[[T], object]) -> None:
        self.cancel()
        ticket = self._ticket
        self._worker.run(
            lambda: [job()] if ticket == self._ticket else [],
            lambda results: done(*results) if ticket == self._ticket else None,
        )
