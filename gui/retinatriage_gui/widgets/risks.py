"""Risks as tiles, above the waterfall of the one that is chosen."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from retinatriage.care import wording
from retinatriage.care.result import Assessment
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import column, label, set_role
from retinatriage_gui.widgets.tiles import RiskTile
from retinatriage_gui.widgets.waterfall import Waterfall

Grid = Sequence[Sequence[str | None]]
"""Rows of outcomes' names. `None` leaves a place empty."""
LOWEST_PLOT = 120


class Risks(QWidget):
    def __init__(self, context: Context, *under_tiles: QWidget) -> None:
        super().__init__()
        self.tiles: dict[str, RiskTile] = {}
        self.heading, self.waterfall = label(role="heading", wrap=True), Waterfall(context, LOWEST_PLOT)
        self._assessment: Assessment | None = None
        self._places: dict[str, tuple[int, int]] = {}
        self._pressed, self._as_decision = "", False
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._lines = column(self._grid, *under_tiles, self.heading, self.waterfall)
        self._lines.setStretchFactor(self.waterfall, 1)
        self.setLayout(self._lines)

    def show_risks(self, assessment: Assessment, grid: Grid, roomy: bool) -> None:
        self._assessment = assessment
        places = {name: (down, side) for down, names in enumerate(grid) for side, name in enumerate(names) if name}
        for name in places:
            if name not in self.tiles:
                self.tiles[name] = RiskTile(self)
                self.tiles[name].clicked.connect(partial(self._press, name))
            self.tiles[name].show_estimate(assessment.outcomes[name], roomy)
        if places != self._places:
            self._place(places)
        self._lines.setSpacing(8 if roomy else 3)
        set_role(self.heading, "heading" if roomy else "fine-heading")
        self._explain()

    def use_decision_plot(self, as_decision: bool) -> None:
        self._as_decision = as_decision
        self._explain()

    def clear(self) -> None:
        self._assessment = None
        self.waterfall.clear()

    def _place(self, places: dict[str, tuple[int, int]]) -> None:
        self._places = places
        for name, tile in self.tiles.items():
            self._grid.removeWidget(tile)
            tile.setVisible(name in places)
        for name, place in places.items():
            self._grid.addWidget(self.tiles[name], *place)
        used = {side for _, side in places.values()}
        for side in range(self._grid.columnCount()):
            self._grid.setColumnStretch(side, side in used)

    def _press(self, name: str) -> None:
        self._pressed = name
        self._explain()

    def _explain(self) -> None:
        if not (assessment := self._assessment):
            return
        name = self._pressed if self._pressed in self._places else next(iter(self._places))
        estimate = assessment.outcomes[name]
        self.tiles[name].setChecked(True)
        self.heading.setText(f"Why: {estimate.label.lower()}, in percentage points")
        kind = "Decision plot" if self._as_decision else "Waterfall"
        description = " ".join((f"{kind}.", *wording.main_reasons(assessment, name)))
        self.waterfall.show_estimate(estimate, assessment.bar_inputs, description, self._as_decision)
