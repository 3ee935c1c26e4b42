"""Collects reference cycles on the window's thread alone.

Python's collector runs on whichever thread happens to allocate, and Qt crashes when a worker's thread frees a widget.
"""

import gc

from PySide6.QtCore import QObject, QTimer

EVERY_MS = 400


class Collector(QTimer):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self.timeout.connect(self._collect)
        self.start(EVERY_MS)

    def close(self) -> None:
        """Call it once the workers have stopped."""
        self.stop()
        gc.enable()

    def _collect(self) -> None:
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if any(due):
            gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))
