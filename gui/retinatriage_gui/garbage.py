"""Collects reference cycles on the window's thread alone, in pauses too short to notice.

Python's collector runs on whichever thread happens to allocate, and Qt crashes when a worker's thread frees a widget.
It stays off to the end, since a long job may outlast the window.
"""

import gc
import sys
from itertools import cycle

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from retinatriage_gui.worker import Worker

EVERY_MS = 50
"""Each pause is up to a sixth of this, since it goes through what a job has made since the last."""
GENERATIONS = ([0] * 9 + [1]) * 9 + [2]
"""In the order in which they are collected. Python's own limits for the older two mean other things from 3.14 on."""
MANY_MODULES = 50


class Collector(QTimer):
    """`window` is the parent of the workers."""

    def __init__(self, window: QObject) -> None:
        super().__init__(window)
        gc.disable()
        self._window, self._generations, self._modules = window, cycle(GENERATIONS), 0
        self.timeout.connect(self._collect)
        self.start(EVERY_MS)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.applicationStateChanged.connect(self._collect_frozen)

    def _collect(self) -> None:
        if gc.get_count()[0] <= gc.get_threshold()[0]:
            return
        if len(sys.modules) > self._modules + MANY_MODULES:
            # What imports make stays to the end, and to look through it again would take most of each full collection.
            self._modules = len(sys.modules)
            gc.freeze()
        elif self._is_busy():
            # A job may hold millions of cells, and the older generations would go through them all.
            gc.collect(0)
        else:
            gc.collect(next(self._generations))

    def _collect_frozen(self, state: Qt.ApplicationState) -> None:
        """Free what was frozen along with the imports and has died since, while the user is in another program."""
        if state != Qt.ApplicationState.ApplicationActive and not self._is_busy():
            gc.unfreeze()
            gc.collect()
            gc.freeze()

    def _is_busy(self) -> bool:
        return any(worker.pending for worker in self._window.findChildren(Worker))
