"""What the window imports ahead of time, and what the user meets meanwhile."""

import subprocess
import sys
from threading import Event

from PySide6.QtWidgets import QApplication

from retinatriage_gui import window as window_module
from retinatriage_gui.pages.validation.page import ValidationPage
from retinatriage_gui.preload import ENGINE_MODULES


def test_what_a_worker_imports_exists_and_holds_no_qt():
    names = [f"retinatriage.{name}" for each in ENGINE_MODULES.values() for name in each]
    code = f"import sys, {', '.join(names)}; print('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
    assert ENGINE_MODULES.keys() <= window_module.PAGES.keys()


def test_keys_do_not_reach_the_form_while_a_page_loads_and_a_later_choice_wins(user, window, qtbot, monkeypatch):
    monkeypatch.setattr(window_module, "is_imported", lambda page: page != "Validation")
    window.context.engine.run((free := Event()).wait)
    try:
        qtbot.keySequence(QApplication.focusWidget(), "Ctrl+4")
        qtbot.keyClicks(QApplication.focusWidget(), "7")
        qtbot.keySequence(QApplication.focusWidget(), "Ctrl+1")
    finally:
        free.set()
    user.settle()
    assert window.assess.isVisible()
    assert window.assess.form.patient_id.text() == ""
    user.press("Ctrl+4")
    assert window.findChild(ValidationPage).isVisible()
