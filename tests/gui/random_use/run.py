"""Plays the random user inside a real event loop, so that dialogs block and objects are deleted as in the app."""

import sys
import threading
import traceback
from collections import deque
from contextlib import contextmanager
from time import monotonic

from matplotlib.figure import Figure
from PySide6.QtCore import QAbstractEventDispatcher, QEvent, QEventLoop, QObject, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from retinatriage.errors import RefusedError
from retinatriage_gui.manual.viewer import ManualViewer
from retinatriage_gui.widgets.dialogs import tell
from retinatriage_gui.widgets.result import Result
from retinatriage_gui.worker import Worker
from tests.gui.random_use.eyes import Eyes
from tests.gui.random_use.hands import Hands, on_screen

BURSTS = 0.1
LONGEST_BURST = 6
SLOW_MS = 150
"""For so long a worker is held up before the screen is looked at. An outdated result must go sooner."""
PATIENCE_MS = 120_000
"""A pause of this length ends as soon as the workers are idle."""
MOST_TRIES = 40
NOT_THE_APPS = ("This plugin does not support", "Keyboard event not accepted")
"""From the platform without a screen, and from QTest."""


class Run(QObject):
    """A script yields what to do next: a function, or a pause in milliseconds."""

    def __init__(self, window, rng):
        super().__init__()
        self.window, self.rng, self.hands, self.eyes = window, rng, Hands(window, rng), Eyes(window)
        self.done = 0
        self.faults = []
        """Each kind once. The actions that led to it are printed."""
        self._trail = deque(maxlen=20)
        self._workers, self._drawing_thread = [], None
        window.installEventFilter(self)

    def eventFilter(self, watched, event):
        """This user never quits."""
        if closing := event.type() == QEvent.Type.Close:
            event.ignore()
        return closing

    @contextmanager
    def watching(self, monkeypatch):
        def told(_kind, _context, message):
            if not message.startswith(NOT_THE_APPS):
                self._fault(f"Qt: {message}")

        def made(figure, *arguments, make=Figure.__init__, **options):
            self._drawing_thread = self._drawing_thread or threading.current_thread()
            assert self._drawing_thread is threading.current_thread(), "matplotlib is used from two threads"
            make(figure, *arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(sys, "excepthook", lambda _kind, error, _trace: self._raised(error))
            patch.setattr(sys, "unraisablehook", lambda failure: self._error(failure.exc_value))
            patch.setattr(threading, "excepthook", lambda failure: self._error(failure.exc_value))
            patch.setattr(Figure, "__init__", made)
            self.eyes.watch_paper(patch)
            earlier = qInstallMessageHandler(told)
            try:
                yield
            finally:
                qInstallMessageHandler(earlier)

    def play(self, script):
        def step():
            try:
                what = next(script)
            except BaseException as end:
                ended.append(end)
                for dialog in self.window.findChildren(QDialog):
                    dialog.done(0)
                loop.quit()
                return
            # The next step is due first, since this one may not return until a dialog has been answered.
            timer.start(0 if callable(what) else what)
            if callable(what):
                what()

        def end_the_wait():
            if timer.interval() == PATIENCE_MS and not any(worker.pending for worker in self._workers):
                timer.start(0)
                dispatcher.wakeUp()

        ended, loop, timer = [], QEventLoop(), QTimer(singleShot=True)
        (dispatcher := QAbstractEventDispatcher.instance()).aboutToBlock.connect(end_the_wait)
        timer.timeout.connect(step)
        timer.start()
        loop.exec()
        dispatcher.aboutToBlock.disconnect(end_the_wait)
        if not isinstance(ended[0], StopIteration):
            ended[0].add_note("\n".join(self._trail))
            raise ended[0]

    def actions(self, count):
        until = self.done + count
        while self.done < until:
            yield from self._burst(until - self.done) if self.rng.random() < BURSTS else self._act()
            yield from self.settle()
            self._expect(self.eyes.look, settled=True)

    def settle(self):
        deadline, idle_turns = monotonic() + PATIENCE_MS / 1000, 0
        self._workers = self.window.findChildren(Worker)
        while idle_turns < 3:
            assert monotonic() < deadline, "the workers never come to rest"
            idle_turns = 0 if any(worker.pending for worker in self._workers) else idle_turns + 1
            yield 0 if idle_turns else PATIENCE_MS

    def leave_dialogs(self):
        for _ in range(MOST_TRIES):
            yield from self.settle()
            yield from self._activate()
            if self.hands.surface() is self.window:
                # The manual blocks nothing, so no way out leads through it.
                for manual in self.window.findChildren(ManualViewer):
                    yield manual.close
                yield from self.settle()
                return
            yield self.hands.way_out()
        raise AssertionError(f"“{self.hands.surface().windowTitle()}” cannot be left")

    def _activate(self):
        """With no window manager, nothing else gives the keyboard back once a dialog or a menu has closed."""
        for _ in range(MOST_TRIES):
            yield 0
            if (
                top := self.hands.surface()
            ) is QApplication.activePopupWidget() or QApplication.focusWindow() is top.windowHandle():
                return
            top.activateWindow()
            yield 1

    def _act(self):
        yield from self._activate()
        if isinstance(box := self.hands.surface(), QMessageBox):
            self._trail.append(f"({box.text()!r:.150})")
        name, action = self.hands.next_action()
        self.done += 1
        self._trail.append(f"{self.done} {name} {[each for each in getattr(action, 'args', ()) if _is_plain(each)]}")
        yield action
        self._expect(self.eyes.glance)

    def _burst(self, most):
        """Actions that wait for nothing, while some of the workers are held up."""
        free = threading.Event()
        # A dialog waits for its own worker when it closes.
        lasting = [worker for worker in self._workers if not _is_in_a_dialog(worker)]
        held = [worker for worker in lasting if self.rng.random() < 0.6]
        for worker in held:
            worker.run(free.wait)
        self._trail.append(f"(holding up the workers of {[type(worker.parent()).__name__ for worker in held]})")
        try:
            for _ in range(min(most, self.rng.randint(2, LONGEST_BURST))):
                yield from self._act()
            if any(result.assessment for result in on_screen(self.window, Result)):
                yield SLOW_MS
                yield 0
                self._expect(self.eyes.look, settled=False)
        finally:
            free.set()
        self._trail.append("(letting them go)")

    def _expect(self, check, **options):
        try:
            check(**options)
        except Exception as error:
            self._error(error)

    def _raised(self, error):
        """The app shows a refusal in a box."""
        if isinstance(error, RefusedError):
            tell(None, "Refused", str(error))
        else:
            self._error(error)

    def _error(self, error):
        where = [place.name for place in traceback.extract_tb(error.__traceback__)[-1:]]
        first_line = str(error).partition("\n")[0]
        kind = f"{type(error).__name__} in {where}: {first_line:.150}"
        self._fault(kind, *traceback.format_exception(error, limit=-5))

    def _fault(self, kind, *details):
        if kind not in self.faults:
            self.faults.append(kind)
            print("", kind, *self._trail, f"In the form: {self.window.assess.controller.typed()}", sep="\n")
            print(*details, sep="", flush=True)


def _is_in_a_dialog(part):
    return part is not None and (isinstance(part, QDialog) or _is_in_a_dialog(part.parent()))


def _is_plain(value):
    return isinstance(value, str | int)
