"""A patient's vision tests over time, one measure at a time."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from retinatriage.care.result import Assessment
from retinatriage.care.sight import Series, over_time
from retinatriage.inputs.vision import EYES
from retinatriage.plots.palette import Palette
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, column, label, row
from retinatriage_gui.widgets.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEIGHT = 160


class VisionTrends(QWidget):
    """Hidden for a patient who has had no vision test."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._series: dict[str, Series] = {}
        self.measure = Select()
        self.measure.setAccessibleName("Vision test to follow")
        self.measure.setSizeAdjustPolicy(Select.SizeAdjustPolicy.AdjustToContents)
        self.measure.currentTextChanged.connect(self._show)
        self.plot = Plot(context, least_height=HEIGHT)
        self.plot.setMinimumWidth(200)
        self.visits: Listing[date] = Listing("Sight at each visit", "Date", *(f"{eye.title()} eye" for eye in EYES))
        both = row(self.plot, self.visits)
        for place, each in enumerate((self.plot, self.visits)):
            each.setFixedHeight(HEIGHT)
            both.setStretch(place, 1)
        heading = row(label("Vision", "heading"), self.measure, label("Worse is down", "small"), STRETCH)
        self.setLayout(column(heading, both, gap=4))
        self.hide()

    def show_visits(self, assessments: Iterable[Assessment]) -> None:
        self._series, chosen = over_time(assessments), self.measure.currentText()
        with QSignalBlocker(self.measure):
            self.measure.clear()
            self.measure.addItems(list(self._series))
            self.measure.setCurrentText(chosen)
        self.setVisible(bool(self._series))
        self._show(self.measure.currentText())

    def _show(self, title: str) -> None:
        self.plot.clear()
        visits = self._series[title].visits[::-1] if title else []
        self.visits.show_rows(
            (day, (str(day), *(eyes[eye].shown if eye in eyes else "" for eye in EYES))) for day, eyes in visits
        )
        if title:
            said = f"{title} over time. The list beside it holds the same values."
            self.plot.show_figure(partial(_draw, self._series[title]), said)


def _draw(series: Series, figure: "Figure", palette: Palette) -> None:
    from retinatriage.care.trends import vision_trend
    from retinatriage.plots.trends import draw_vision_trend

    draw_vision_trend(vision_trend(series), figure, palette)
