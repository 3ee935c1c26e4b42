"""A real window, and a user who types into it."""

import gc

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from retinatriage_gui.app import application
from retinatriage_gui.window import Window
from retinatriage_gui.worker import Worker


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def settle(self):
        """Wait until no job is running or waiting."""
        workers = self.window.findChildren(Worker)

        def is_idle():
            return not any(worker.pending for worker in workers)

        def is_at_rest():
            # A job's answer starts a layout, and laying out and painting may start a plot.
            was_idle = is_idle()
            for _ in range(3):
                QApplication.processEvents()
            return was_idle and is_idle()

        self.qtbot.waitUntil(is_at_rest, timeout=60_000)

    def type(self, text):
        """Keystrokes to whichever widget has the focus; a tab character moves on."""
        for character in text:
            key = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return, "\b": Qt.Key.Key_Backspace}.get(character, character)
            self.qtbot.keyClick(QApplication.focusWidget(), key)
        self.settle()

    def press(self, keys):
        self.qtbot.keySequence(QApplication.focusWidget(), keys)
        self.settle()

    def click(self, button):
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def fill(self, **values):
        """Type over fields of the assessment form, named as inputs are, or `patient_id` and `name`."""
        form = self.window.assess.form
        for name, text in values.items():
            (form.fields.get(name) or getattr(form, name)).setFocus()
            self.press("Ctrl+A")
            self.type(f"\b{text}\t")


@pytest.fixture(autouse=True)
def empty_clipboard():
    """Without a screen, Qt frees what was copied only after Python has ended, and crashes."""
    yield
    if QApplication.instance():
        QApplication.clipboard().clear()


@pytest.fixture
def window(qapp, qtbot):
    application()
    made = Window()
    made.resize(1366, 700)
    with qtbot.waitActive(made):
        made.show()
        made.activateWindow()
    yield made
    made.context.close()
    made.hide()
    made.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()


@pytest.fixture
def user(qtbot, window):
    return User(qtbot, window)


@pytest.fixture(autouse=True)
def messages(monkeypatch):
    """The text of each message box. One is cancelled unless its button's text is in `messages.answers`."""

    class Messages(list):
        answers = ()

    def answer(box):
        seen.append(box.text())
        chosen = [button for button in box.buttons() if button.text() in seen.answers]
        (chosen[0] if chosen else box.defaultButton()).click()

    seen = Messages()
    monkeypatch.setattr(QMessageBox, "exec", answer)
    return seen
