"""A result's forecasts in full: the figures, the curve, each figure's waterfall and the what-if."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QLineEdit, QTabBar, QWidget

from retinatriage.care import wording
from retinatriage.care.result import Assessment
from retinatriage.care.what_if import INPUTS, WhatIf, in_todays_unit, what_if
from retinatriage.errors import InputError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.card import Interval
from retinatriage.models.course.curves import RiskCurve, curve_of
from retinatriage.models.course.outcomes import FORECASTS, HORIZONS, forecasts_of
from retinatriage.plots.palette import Palette
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling
from retinatriage_gui.widgets.plot import Plot
from retinatriage_gui.widgets.tiles import RiskTile
from retinatriage_gui.widgets.waterfall import Waterfall

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZE = QSize(1060, 640)
INVITATION = "Type a lower value to see its effect, as measured in trials. Today’s risk stays as it is."


class ForecastDialog(QDialog):
    def __init__(self, parent: QWidget, context: Context, assessment: Assessment) -> None:
        super().__init__(parent)
        self.setWindowTitle("Forecast")
        self._assessment, self._outcomes = assessment, assessment.forecast_outcomes
        self.what_if: WhatIf | None = None
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Outcome")
        self.tabs.setDrawBase(False)
        for outcome in self._outcomes:
            self.tabs.addTab(assessment.outcomes[outcome].label)
        self.tabs.currentChanged.connect(self._show)
        self.tiles = [RiskTile(self) for _ in HORIZONS]
        self.tiles[-1].setChecked(True)
        for tile in self.tiles:
            tile.setAutoDefault(False)
            tile.clicked.connect(self._explain)
        self.curve, self.waterfall = Plot(context, least_height=150), Waterfall(context, least_height=190)
        self.heading, self.precision = label(role="heading", wrap=True), label(role="small", wrap=True)
        self.targets = {name: self._target_field(name) for name in INPUTS}
        self.lowered, self.evidence = label(wrap=True), label(role="small", wrap=True)
        self.problems = label(role="error", wrap=True)

        fields = [part for name, field in self.targets.items() for part in (label(CATALOGUE[name].label), field)]
        asking = row(label("What if", "heading"), *fields, STRETCH)
        ahead = column(self.curve, asking, self.problems, self.lowered, self.evidence, margins=(12, 10))
        ahead.setStretch(0, 1)
        why = column(row(*self.tiles), self.heading, self.waterfall, self.precision, margins=(12, 10))
        why.setStretch(2, 1)
        sides = row(*(frame(column(scrolling(frame(side))), "card") for side in (ahead, why)))
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        close = button("Close", self.reject)
        close.setAutoDefault(False)
        foot = row(label(f"{wording.FORECASTS_REST_ON} {wording.NEVER_INSTEAD_OF_AN_EXAM}", "small", wrap=True), close)
        foot.setStretch(0, 1)
        self.setLayout(column(row(self.tabs, STRETCH), sides, foot, margins=(12, 8)))
        self.resize(SIZE.boundedTo(parent.window().size() - QSize(30, 40)))
        self.finished.connect(self._close)
        self._show()

    def _target_field(self, name: str) -> QLineEdit:
        field, now = QLineEdit(), self._assessment.all_inputs.get(name)
        field.setAccessibleName(f"What if: {CATALOGUE[name].in_sentence}")
        field.setPlaceholderText(now.shown if now else "unknown")
        field.setEnabled(now is not None)
        field.setMaximumWidth(110)
        field.textChanged.connect(lambda: self._redraw(complain=False))
        field.editingFinished.connect(lambda: self._redraw(complain=True))
        return field

    @property
    def _outcome(self) -> str:
        return self._outcomes[self.tabs.currentIndex()]

    def _show(self) -> None:
        for tile, name in zip(self.tiles, forecasts_of(self._outcome), strict=True):
            tile.show_estimate(self._assessment.outcomes[name], roomy=False, title=f"Within {FORECASTS[name].period}")
        self._explain()
        self._redraw(complain=True)

    def _explain(self) -> None:
        name = forecasts_of(self._outcome)[[tile.isChecked() for tile in self.tiles].index(True)]
        estimate = self._assessment.outcomes[name]
        self.heading.setText(f"Why: within {FORECASTS[name].period}, in percentage points")
        say(self.precision, wording.sampling_error(estimate))
        description = " ".join(("Waterfall.", *wording.main_reasons(self._assessment, name)))
        self.waterfall.show_estimate(estimate, self._assessment.bar_inputs, description)

    def _redraw(self, complain: bool) -> None:
        """On the way to 130, "13" is impossible. The what-if goes at once, and the complaint waits for Enter or Tab."""
        typed = {
            name: in_todays_unit(self._assessment, name, text)
            for name, field in self.targets.items()
            if (text := field.text().strip())
        }
        self.what_if, problems = None, {}
        try:
            self.what_if = what_if(self._assessment, **typed) if typed else None
        except InputError as error:
            problems = error.problems if complain else {}
        say(self.problems, "\n".join(f"{CATALOGUE[name].label}: {text}" for name, text in problems.items()))
        say(
            self.lowered,
            wording.what_if_sentence(self._assessment, self.what_if, self._outcome) if self.what_if else "",
        )
        self.evidence.setText("\n".join(self.what_if.notes) if self.what_if else INVITATION)
        if curve := curve_of(self._assessment.outcomes, self._outcome):
            draw = partial(_draw_curve, curve, self.what_if.rate_ratio if self.what_if else None)
            self.curve.show_figure(draw, f"Curve. {wording.forecast_sentence(self._assessment, self._outcome)}")

    def _close(self) -> None:
        self.curve.clear()
        self.waterfall.clear()
        self.deleteLater()


def _draw_curve(curve: RiskCurve, lowered: Interval | None, figure: "Figure", palette: Palette) -> None:
    from retinatriage.plots.forecast import draw_forecast

    draw_forecast(figure, curve, palette=palette, lowered=lowered)
