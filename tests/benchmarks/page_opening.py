"""One turn of `pages.py`, for a fresh process, which must import no more than the window does."""

from retinatriage_gui.window import PAGES
from tests.benchmarks.desk import open_desk

HELP = "F1"
WITH_TRENDS = "Trends"
"""The ID of a patient with ten visits, whose opening counts as a page's."""


def first_opening(name, history_is_open):
    """Return the seconds and the longest freeze."""
    with open_desk() as desk:
        window = desk.window
        if history_is_open:
            desk.do(lambda: window.context.history.run(lambda _: None))
        if name == HELP:
            return desk.do(window.help.open_manual)
        if name == WITH_TRENDS:
            desk.do(lambda: window.tabs.setCurrentIndex(list(PAGES).index("Patients")))
            return desk.do(lambda: window.context.patient_wanted.emit(name))
        return desk.do(lambda: window.tabs.setCurrentIndex(list(PAGES).index(name)))
