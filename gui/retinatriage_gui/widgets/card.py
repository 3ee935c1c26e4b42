"""A model card on screen."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QScrollArea, QWidget

from retinatriage.models.card_text import card_sections
from retinatriage.models.pack import Pack
from retinatriage.models.palette import Palette
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import STRETCH, Item, column, frame, label, table
from retinatriage_gui.widgets.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CardView(QScrollArea):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setAccessibleName("Model card")
        self.calibration = Plot(context, least_height=280)

    def clear(self) -> None:
        self.calibration.clear()
        self.calibration.setParent(self)
        self.setWidget(QWidget())

    def show_pack(self, pack: Pack) -> None:
        self.clear()
        items: list[Item] = [label(pack.card.title, "title", wrap=True), label(f"{pack.id} {pack.version}", "small")]
        to_plot = bool(pack.card.performance)
        for section in card_sections(pack):
            items += [label(section.heading, "heading"), *(label(text, wrap=True) for text in section.paragraphs)]
            if section.rows:
                items.append(table(section.header, section.rows))
                if to_plot:
                    to_plot = False
                    items.append(self.calibration)
                    self.calibration.show_figure(
                        partial(_draw, pack), "Calibration plot: predicted against observed risk"
                    )
        self.setWidget(frame(column(*items, STRETCH, margins=(20, 16))))
        self.calibration.setVisible(bool(pack.card.performance))


def _draw(pack: Pack, figure: "Figure", palette: Palette) -> None:
    from retinatriage.models.calibration_plot import draw_calibration

    labels = {name: outcome.label for name, outcome in pack.outcomes.items()}
    draw_calibration(figure, pack.card.performance, labels, palette)
