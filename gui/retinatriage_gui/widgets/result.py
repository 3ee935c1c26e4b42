"""An assessment on screen: the action, the risks, the forecast in short, the reasons and the waterfall."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from retinatriage.care import wording
from retinatriage.care.result import Action, Assessment
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.vision import EYES
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.action import ActionBanner
from retinatriage_gui.widgets.parts import button, column, frame, label, row, say, set_role
from retinatriage_gui.widgets.tiles import RiskTile
from retinatriage_gui.widgets.waterfall import Waterfall

TWO_ABREAST_FROM, ROOMY_FROM, THREE_ABREAST_FROM = 320, 480, 620
"""Widths in pixels. Below `ROOMY_FROM` type and margins shrink, so that the waterfall stays in sight."""
TALLEST_ROW = 30
"""The most pixels that a plot takes for each step."""
LOWEST_PLOT, USUAL_PLOT = 120, 190
EMPTY = (
    "The action, the risk and its reasons appear here as you type.\n\n"
    "A risk needs the diabetes duration or HbA1c. Leave blank what you do not know."
)


class Result(QWidget):
    changed = Signal()

    def __init__(self, context: Context, with_action: bool = True) -> None:
        super().__init__()
        self._context, self._with_action = context, with_action
        self.assessment: Assessment | None = None
        self.action = ActionBanner()
        self.problems, self.warnings = label(role="error", wrap=True), label(role="warning", wrap=True)
        self.tiles: dict[str, RiskTile] = {}
        self._tile_grid = QGridLayout()
        self._tile_grid.setSpacing(8)
        self._places: dict[str, tuple[int, int]] = {}
        self.ahead, self.forecast = label(wrap=True), button("Forecast…", self._open_forecast, "quiet")
        self.forecast.setToolTip("The ranges, the curve, the reasons and a what-if")
        outlook = row(self.ahead, self.forecast, gap=0)
        self._outlook = frame(outlook)
        self.flip = button("Decision plot", self._explain, "quiet")
        self.flip.setCheckable(True)
        self.heading, self.reasons = label(role="heading", wrap=True), label(wrap=True)
        self.waterfall = Waterfall(context, least_height=USUAL_PLOT)
        self.missing, self.notes, self._foot = label(wrap=True), label(wrap=True), label(role="small", wrap=True)
        self.how = label(role="small", wrap=True)
        headline, self._below = row(self.heading, self.flip, gap=0), row(self.reasons)
        for line in (outlook, headline, self._below):
            line.setStretch(0, 1)
        words = (self.how, self._below, self.notes, self.missing, self._foot)
        lines = self._lines = column(self._tile_grid, self._outlook, headline, self.waterfall, *words, gap=6)
        lines.setStretchFactor(self.waterfall, 1)
        lines.addStretch(0)
        self.score = frame(lines)
        self.empty = label(EMPTY, "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self.action, self.problems, self.warnings, gap=6)
        self._layout.addWidget(self.score, 1)
        self._layout.addWidget(self.empty, 1)
        self._layout.addStretch(0)
        self.setLayout(self._layout)
        self.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        roomy = self.width() >= ROOMY_FROM
        self._layout.setContentsMargins(*(16, 12) * 2 if roomy else (8, 6) * 2)
        set_role(self.action.text, "title" if roomy else "subtitle")
        for text in (self.action.reasons, self.ahead):
            set_role(text, "" if roomy else "fine")
        place = 1 if roomy else 3  # In a small pane the waterfall comes first.
        if self._lines.indexOf(self._outlook) != place:
            self._lines.removeWidget(self._outlook)
            self._lines.insertWidget(place, self._outlook)
        if self.assessment and self.assessment.outcomes:
            self._show_tiles(self.assessment)
            self._fit_plot()

    def add_on_top(self, *widgets: QWidget) -> None:
        for place, widget in enumerate(widgets):
            self._layout.insertWidget(place, widget)

    def add_below(self, widget: QWidget) -> None:
        """Beside the reasons, so that it shows only with a score."""
        self._below.addWidget(widget, alignment=Qt.AlignmentFlag.AlignTop)

    def clear(self, action: Action | None = None) -> None:
        """Take away all that depends on a score."""
        self.assessment = None
        self.action.show_action(action)
        say(self.problems, "")
        say(self.warnings, "")
        self.score.hide()
        self.waterfall.clear()
        self.empty.setVisible(self._with_action and action is None)
        self.changed.emit()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        say(self.problems, "\n".join(f"{CATALOGUE[name].label}: {message}" for name, message in problems.items()))

    def show_assessment(self, assessment: Assessment) -> None:
        if not assessment.outcomes:
            self.clear()
        self.assessment = assessment
        self.action.show_action(assessment.action if self._with_action else None)
        say(self.problems, "")
        say(self.warnings, "\n".join(assessment.warnings))
        if assessment.outcomes:
            self._show_tiles(assessment)
            self._show_forecast(assessment)
            self.flip.setVisible(assessment.is_by_eye)
            say(self.notes, "\n".join(assessment.notes))
            say(self.missing, wording.what_is_missing(assessment))
            model = f"Model {wording.models(assessment)}."
            self._foot.setText(f"{wording.NEVER_INSTEAD_OF_AN_EXAM} {wording.ASSOCIATIONS} {model}")
            self.score.show()
            self._explain()
        self.empty.hide()
        self.changed.emit()

    def _show_forecast(self, assessment: Assessment) -> None:
        outcome = next(iter(assessment.forecast_outcomes), None)
        self.ahead.setText(wording.forecast_in_short(assessment, outcome) if outcome else "")
        self._outlook.setVisible(bool(outcome))

    def _open_forecast(self) -> None:
        from retinatriage_gui.widgets.forecast import ForecastDialog

        if self.assessment:
            ForecastDialog(self, self._context, self.assessment).open()

    def _show_tiles(self, assessment: Assessment) -> None:
        outcomes = assessment.present
        for name, estimate in outcomes.items():
            if name not in self.tiles:
                self.tiles[name] = tile = RiskTile(self.score)
                tile.clicked.connect(self._explain)
            self.tiles[name].show_estimate(estimate, self.width() >= ROOMY_FROM)
        for name, tile in self.tiles.items():
            tile.setVisible(name in outcomes)
        if not any(self.tiles[name].isChecked() for name in outcomes):
            self.tiles[next(iter(outcomes))].setChecked(True)
        self._place_tiles(assessment)

    def _place_tiles(self, assessment: Assessment) -> None:
        """The person's side by side, then the eyes'. With room for three abreast, each has a column."""
        person, right, left = (assessment.outcomes_of(eye) for eye in (None, *EYES))
        lines: Iterable[Sequence[str | None]]
        if self.width() < TWO_ABREAST_FROM:
            lines = zip(assessment.present)
        elif self.width() >= THREE_ABREAST_FROM and assessment.is_by_eye:
            lines = zip_longest(*filter(None, (person, right, left)))
        else:
            lines = (*zip_longest(person[::2], person[1::2]), *zip_longest(*filter(None, (right, left))))
        places = {name: (down, side) for down, names in enumerate(lines) for side, name in enumerate(names) if name}
        if places != self._places:
            self._places = places
            for name, place in places.items():
                self._tile_grid.removeWidget(self.tiles[name])
                self._tile_grid.addWidget(self.tiles[name], *place)
            for side in range(self._tile_grid.columnCount()):
                self._tile_grid.setColumnStretch(side, any(side == used for _, used in places.values()))

    def _fit_plot(self) -> None:
        """A plot that the foot of the pane would cut off gives up rows, if that brings all of it into sight."""
        room = self.visibleRegion().boundingRect().height() - self.score.y() - self.waterfall.y()
        least = room if LOWEST_PLOT <= room < USUAL_PLOT else USUAL_PLOT
        self.waterfall.setMinimumHeight(min(least, self.waterfall.maximumHeight()))

    def _explain(self) -> None:
        if assessment := self.assessment:
            name = next(name for name in assessment.present if self.tiles[name].isChecked())
            estimate, as_decision = assessment.outcomes[name], assessment.is_by_eye and self.flip.isChecked()
            self.flip.setText("Waterfall" if as_decision else "Decision plot")
            self.heading.setText(f"Why: {estimate.label.lower()}, in percentage points")
            how = (wording.DECISION_PLOT if as_decision else "", wording.sampling_error(estimate))
            say(self.how, " ".join(filter(None, how)))
            self.reasons.setText("\n".join(wording.main_reasons(assessment, name)))
            self.waterfall.setMaximumHeight(TALLEST_ROW * (len(estimate.contributions) + 2))
            self._fit_plot()
            description = f"{'Decision plot' if as_decision else 'Waterfall'}. {self.reasons.text()}"
            self.waterfall.show_estimate(estimate, assessment.bar_inputs, description, as_decision)
