"""Each installed model's card, and the choice of the clinic's model."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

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
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.card import CardView
from retinatriage_gui.widgets.dialogs import confirm, file_to_open
from retinatriage_gui.widgets.parts import button, column, frame, row


class ModelsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._ids: list[str] = []
        self.list, self.card = QListWidget(), CardView(context)
        self.list.setAccessibleName("Models")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_card)
        self.use = button("Assess with this model", self._use, "primary")
        self.remove = button("Remove…", self._remove)
        side = frame(
            column(self.list, self.use, button("Import a pack…", self._choose), self.remove, margins=(12, 12)), "card"
        )
        side.setFixedWidth(220)
        self.setLayout(row(side, frame(column(self.card), "card"), gap=12, margins=(12, 12)))
        context.settings_changed.connect(lambda: self._list(self._chosen()))
        self.setFocusProxy(self.list)

    def showEvent(self, event: QShowEvent) -> None:
        self._list(self._chosen() or self._context.settings.model)

    def import_pack(self, path: Path) -> None:
        def add() -> str:
            add_model(pack := read_pack(path))
            return pack.id

        self._context.engine.run(add, self._list)

    def _chosen(self) -> str:
        return self._ids[self.list.currentRow()] if self.list.currentRow() >= 0 else ""

    def _list(self, chosen: str) -> None:
        self.list.clear()
        self._ids = model_ids()
        self.list.addItems(
            [f"{name}  (in use)" if name == self._context.settings.model else name for name in self._ids]
        )
        self.list.setCurrentRow(self._ids.index(chosen) if chosen in self._ids else 0)

    def _show_card(self) -> None:
        if chosen := self._chosen():
            self.use.setEnabled(False)
            self.remove.setEnabled(not is_bundled(chosen))
            self.card.clear()
            self._context.engine.run(partial(load_model, chosen), self._loaded)

    def _loaded(self, pack: Pack) -> None:
        if pack.id == self._chosen():
            self.card.show_pack(pack)
            self.use.setEnabled(pack.id != self._context.settings.model and can_serve(pack))
            self.use.setToolTip("" if can_serve(pack) else f"This model {CANNOT_SERVE}.")

    def _use(self) -> None:
        self._context.change_settings(model=self._chosen())

    def _choose(self) -> None:
        if path := file_to_open(self, "Import a model pack", f"Model packs (*{SUFFIX})"):
            self.import_pack(path)

    def _remove(self) -> None:
        if confirm(self, "Remove this model?", f"Results that “{self._chosen()}” made stay in the history.", "Remove"):
            remove_model(self._chosen())
            self._context.change_settings()
