"""The real window, and a user who agrees to each dialog at once."""

import sys
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from time import perf_counter
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMessageBox, QPushButton

from retinatriage_gui.app import application
from retinatriage_gui.window import Window
from retinatriage_gui.worker import Worker
from tests.benchmarks.launches import peak_kilobytes

PULSE_MS = 5


class Desk:
    def __init__(self):
        self.window = Window()
        self.window.show_on_screen()
        self._reply = _agree
        self.file = None
        """What a file dialog answers."""
        self._faults, self._workers = [], []
        sys.excepthook = lambda *fault: self._faults.append(fault[1])
        self.window.activateWindow()
        QTest.qWait(100)
        self.do(lambda: None)

    def do(self, action):
        """The seconds until no work is left, and the longest that the window did not answer meanwhile."""
        beats = [perf_counter()]
        pulse = QTimer(interval=PULSE_MS, timerType=Qt.TimerType.PreciseTimer)
        pulse.timeout.connect(lambda: beats.append(perf_counter()))
        pulse.timeout.connect(self._answer)
        pulse.start()
        action()
        self._workers = self.window.findChildren(Worker)
        while not self._is_at_rest():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            self._raise()
        beats.append(perf_counter())
        pulse.stop()
        self._raise()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return beats[-1] - beats[0], max(later - earlier for earlier, later in pairwise(beats))

    def page(self, name):
        self.do(lambda: self.window.open_page(name))
        return self.window.open_page(name)

    def click(self, text):
        """The visible button whose text starts so."""
        top = QApplication.activeModalWidget() or self.window
        buttons = [each for each in top.findChildren(QPushButton) if each.isVisible() and each.isEnabled()]
        next(each for each in buttons if each.text().replace("&", "").startswith(text)).click()

    def replying(self, reply):
        """Each dialog is handed to `reply` whenever no work is left."""
        return patch.object(self, "_reply", reply)

    def dismissing(self):
        """Each dialog is closed as soon as it is ready."""
        return self.replying(lambda dialog: dialog.reject())

    def _is_at_rest(self):
        """The last answer may still have to be laid out and painted, and painting may start a plot."""
        for _ in range(2):
            if self._working() or QApplication.activeModalWidget():
                return False
            QApplication.processEvents()
        return not (self._working() or QApplication.activeModalWidget())

    def _working(self):
        return any(worker.pending for worker in self._workers)

    def _answer(self):
        if (dialog := QApplication.activeModalWidget()) and not self._working():
            self._reply(dialog)

    def _raise(self):
        if self._faults:
            raise self._faults[0]


def _agree(dialog):
    buttons = [each for each in dialog.findChildren(QPushButton) if each.isEnabled()]
    if isinstance(dialog, QMessageBox):
        chosen = [each for each in buttons if each is not dialog.defaultButton()]
    else:
        chosen = [each for each in buttons if each.property("role") == "primary"]
    if not chosen:
        dialog.reject()
        raise AssertionError([each.text() for each in dialog.findChildren(QLabel)])
    chosen[0].click()


@contextmanager
def open_desk():
    application()
    desk = Desk()
    with (
        patch.object(QFileDialog, "exec", lambda dialog: dialog.accept() or True),
        patch.object(QFileDialog, "selectedFiles", lambda _: [str(desk.file)]),
        patch.object(QFileDialog, "getOpenFileName", lambda *_: (str(desk.file), "")),
    ):
        yield desk
    desk.window.context.close()
    desk.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def window_peak(page, method, *arguments):
    """For a fresh process: the seconds, longest freeze and peak MB of one action."""
    with open_desk() as desk:
        action = partial(getattr(desk.page(page), method), *arguments)
        return *desk.do(action), peak_kilobytes() / 1024
