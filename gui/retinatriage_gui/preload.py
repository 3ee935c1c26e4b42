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
    "Worklist": ("records.history", "programme.intake", "programme.capacity"),
    "Validation": ("validation.listed", "validation.follow_up", "validation.recalibration"),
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

    def __init__(self, engine: Worker) -> None:
        self._engine, self._started = engine, False
        self._steps: list[Callable[[], object]] = [partial(import_for, page) for page in ENGINE_MODULES]
        self._steps += [partial(import_module, name) for name in PLOT_MODULES]
        self._steps += [warm_up, _read_packs]

    def start(self) -> None:
        if not self._started:
            self._started = True
            self._go_on()

    def _go_on(self, _: object = None) -> None:
        if self._steps:
            self._engine.run(self._steps.pop(0), self._go_on)


def _read_packs() -> None:
    from retinatriage.care.panel import readable
    from retinatriage.models.library import is_bundled, model_ids

    list(readable(filter(is_bundled, model_ids())))
