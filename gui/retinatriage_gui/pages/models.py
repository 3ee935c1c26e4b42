"""Each installed model's card, and the choice of the clinic's model."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from retinatriage.care.panel import VISION, readable, with_vision
from retinatriage.care.wording import MODEL_TITLES
from retinatriage.errors import RefusedError
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.eyes import is_for_one_eye
from retinatriage.models.library import (
    CANNOT_SERVE,
    add_model,
    can_serve,
    is_bundled,
    load_model,
    model_ids,
    remove_model,
)
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, read_pack
from retinatriage.models.superseded import FAULTS, is_superseded
from retinatriage.settings import Settings
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.card import CardView
from retinatriage_gui.widgets.dialogs import confirm, file_to_open
from retinatriage_gui.widgets.parts import button, column, frame, label, row, say

BY_ITSELF = "It is used automatically when its vision tests are entered."


class _Model(NamedTuple):
    id: str
    pack: Pack | None
    note: str
    """Why it cannot be chosen, if so."""


class ModelsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._models: list[_Model] = []
        self.list, self.card, self.note = QListWidget(), CardView(context), label(role="small", wrap=True)
        self.fault = label(role="error", wrap=True)
        self.list.setAccessibleName("Models")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setWordWrap(True)
        self.list.currentRowChanged.connect(self._show)
        self.use = button("Assess with this model", lambda: context.change_settings(model=self._chosen()), "primary")
        self.remove = button("Remove…", self._remove)
        for each in (self.fault, self.use, self.remove):
            each.hide()
        lines = column(
            self.list, self.note, self.use, self.remove, button("Import a model…", self._choose), margins=(12, 12)
        )
        side = frame(lines, "card")
        side.setFixedWidth(250)
        self.setLayout(row(side, frame(column(self.fault, self.card), "card"), gap=12, margins=(12, 12)))
        context.settings_changed.connect(lambda: self._load() if self.isVisible() else None)
        self.setFocusProxy(self.list)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def import_pack(self, path: Path) -> None:
        def add() -> str:
            add_model(pack := read_pack(path))
            return pack.id

        self._context.engine.run(add, self._load)

    def _chosen(self) -> str:
        return self._models[self.list.currentRow()].id if self.list.currentRow() >= 0 else ""

    def _load(self, chosen: str = "") -> None:
        settings = self._context.settings
        self._context.engine.run(lambda: [_model(name, settings) for name in model_ids()], partial(self._list, chosen))

    def _list(self, chosen: str, models: list[_Model]) -> None:
        own, ids = self._context.settings.model, [model.id for model in models]
        chosen = chosen or self._chosen() or own
        self.list.clear()
        self._models = models
        for name, pack, _ in models:
            title = MODEL_TITLES.get(name, pack.card.title) if pack else "Cannot be read"
            self.list.addItem(f"{title}\n{name}{' (in use)' if name == own else ''}")
        self.list.setCurrentRow(ids.index(chosen) if chosen in ids else 0)

    def _show(self, place: int) -> None:
        if place < 0:
            return
        name, pack, note = self._models[place]
        self.use.setVisible(not note and name != self._context.settings.model)
        self.remove.setVisible(not is_bundled(name))
        say(self.note, note if pack else "")
        say(self.fault, "" if pack else note)
        if not pack:
            self.card.clear()
        elif pack is not self.card.pack:
            self.card.show_pack(pack)

    def _choose(self) -> None:
        if path := file_to_open(self, "Import a model", f"Model packs (*{SUFFIX})"):
            self.import_pack(path)

    def _remove(self) -> None:
        if confirm(self, "Remove this model?", f"Results that “{self._chosen()}” made stay in the history.", "Remove"):
            remove_model(self._chosen())
            self._context.change_settings()


def _model(name: str, settings: Settings) -> _Model:
    try:
        pack = load_model(name)
    except RefusedError as error:
        return _Model(name, None, f"{error} Remove it, and import it again.")
    if is_superseded(pack.id, pack.version):
        return _Model(name, pack, FAULTS)
    on_top = name == VISION and any(
        with_vision(own, settings, PER_EYE) is not own for own in readable([settings.model])
    )
    if on_top or is_for_one_eye(pack):
        return _Model(name, pack, BY_ITSELF)
    return _Model(name, pack, "" if can_serve(pack) else f"It {CANNOT_SERVE}.")
