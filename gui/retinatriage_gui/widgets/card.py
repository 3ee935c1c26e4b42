"""A model card on screen."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from retinatriage.models.card_text import Section
from retinatriage.models.course.card import full_card
from retinatriage.models.pack import Pack
from retinatriage.plots.palette import Palette
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import STRETCH, Item, column, frame, label, table
from retinatriage_gui.widgets.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CardView(QScrollArea):
    """A card has hundreds of cells, so each section is built when the reader scrolls near it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        # A bar that came later would narrow the plots, which would then be drawn twice.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName("Model card")
        self._context = context
        self.plots: list[Plot] = []
        self.pack: Pack | None = None
        self._unbuilt: list[Section] = []
        self._sections = column()
        self.verticalScrollBar().valueChanged.connect(self._build_ahead)

    def clear(self) -> None:
        while self.plots:
            self.plots.pop().clear()
        self.pack, self._unbuilt = None, []
        self.setWidget(QWidget())

    def show_pack(self, pack: Pack) -> None:
        self.clear()
        self._sections = column(label(pack.card.title, "title", wrap=True), label(f"{pack.id} {pack.version}", "small"))
        self.setWidget(frame(column(self._sections, STRETCH, margins=(20, 16))))
        self.pack, self._unbuilt = pack, list(full_card(pack))
        self._build_ahead()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._build_ahead()

    def showEvent(self, event: QShowEvent) -> None:
        self._build_ahead()

    def _build_ahead(self) -> None:
        """Add sections until they reach a little below what is in sight."""
        view = self.viewport()
        wanted = self.verticalScrollBar().value() + 1.1 * view.height()
        while self.isVisible() and self._unbuilt and self._sections.heightForWidth(view.width()) < wanted:
            part = frame(column(*self._items(self._unbuilt.pop(0))))
            self._sections.addWidget(part)
            part.show()

    def _items(self, section: Section) -> Iterator[Item]:
        yield label(section.heading, "heading")
        yield from (label(text, wrap=True) for text in section.paragraphs)
        if section.rows:
            yield table(section.header, section.rows)
            if self.pack and not self.plots:
                self.plots = self._calibration_plots(self.pack)
                yield from self.plots

    def _calibration_plots(self, pack: Pack) -> list[Plot]:
        outcomes, plots = list(dict.fromkeys(figures.outcome for figures in pack.card.performance)), []
        for first in range(0, len(outcomes), 2):
            plot, draw = Plot(self._context, least_height=280), partial(_draw, pack, outcomes[first : first + 2])
            plot.show_figure(draw, "Calibration plot: predicted against observed risk")
            plots.append(plot)
        return plots


def _draw(pack: Pack, outcomes: list[str], figure: "Figure", palette: Palette) -> None:
    from retinatriage.plots.calibration import draw_calibration

    labels = {name: outcome.label for name, outcome in pack.outcomes.items()}
    draw_calibration(figure, [each for each in pack.card.performance if each.outcome in outcomes], labels, palette)
