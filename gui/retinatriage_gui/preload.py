"""Loads what the other pages need before they are opened.

It waits until the history is open, since the form alone needs none of it and it takes 60 MB.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module

from retinatriage_gui.widgets.plot import warm_up
from retinatriage_gui.worker import Worker

ENGINE_MODULES = {
    "Patients": ("records.history", "programme.overview"),
    "Worklist": ("records.history", "programme.intake", "programme.capacity", "exchange.lists.reading"),
    "Validation": ("validation.listed", "validation.follow_up", "validation.recalibration"),
    "Models": ("models.course.card",),
    "Clinic": ("records.history",),
    "Programme": ("records.history", "programme.figures_text"),
}
"""Most of each page's first opening. The pages themselves import Qt, whose types a worker's thread must not make."""
PLOT_MODULES = "matplotlib", "matplotlib.collections", "matplotlib.figure"


def is_imported(page: str) -> bool:
    return all(f"retinatriage.{name}" in sys.modules for name in ENGINE_MODULES.get(page, ()))


def import_for(page: str) -> None:
    for name in ENGINE_MODULES[page]:
        import_module(f"retinatriage.{name}")


class Preloader:
    """Gives the engine one step at a time, so that a keystroke waits behind one step at most."""

    def __init__(self, engine: Worker, import_page: Callable[[str], object]) -> None:
        """`import_page` runs on the window's thread, once that page's part of the engine is imported."""
        self._engine, self._import_page, self._started = engine, import_page, False
        self._pages = list(ENGINE_MODULES)
        self._jobs: list[Callable[[], object]] = [partial(import_module, name) for name in PLOT_MODULES]
        self._jobs += [warm_up, _read_packs]

    def start(self) -> None:
        if not self._started:
            self._started = True
            self._go_on()

    def _go_on(self, _: object = None) -> None:
        if self._pages:
            self._engine.run(partial(import_for, self._pages[0]), self._finish_page)
        elif self._jobs:
            self._engine.run(self._jobs.pop(0), self._go_on)

    def _finish_page(self, _: None) -> None:
        self._import_page(self._pages.pop(0))
        self._go_on()


def _read_packs() -> None:
    from retinatriage.care.panel import readable
    from retinatriage.models.library import is_bundled, model_ids

    list(readable(filter(is_bundled, model_ids())))
