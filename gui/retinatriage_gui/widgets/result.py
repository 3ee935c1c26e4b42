"""An assessment on screen: the action, the risks, their reasons and the waterfall."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QSizePolicy, QWidget

from retinatriage.care import wording
from retinatriage.care.result import Action, Assessment
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.vision import EYES
from retinatriage.models.estimate import Estimate
from retinatriage.models.palette import Palette
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.action import ActionBanner
from retinatriage_gui.widgets.parts import button, column, frame, label, row, say, set_role
from retinatriage_gui.widgets.plot import SCREEN_DPI, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIDE_BY_SIDE_FROM = 520
LEAST_ROW = 19
"""The height that a plot keeps for each step, in pixels."""
STEPS_BY_EYE = 8
"""With results for each eye, smaller steps than this many share a row, unless there is room for them."""
EMPTY = (
    "The action, the risk and its reasons appear here as you type.\n\n"
    "A risk needs the diabetes duration or HbA1c. Leave blank what you do not know."
)


class RiskTile(QPushButton):
    """One outcome's risk. Pressing it shows that outcome's waterfall."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.outcome, self.risk, self.range = label(role="heading"), label(role="figure"), label(role="small")
        self._lines = column(self.outcome, self.risk, self.range, gap=0, margins=(12, 7))
        self.setLayout(self._lines)
        self.setCheckable(True)
        self.setAutoExclusive(True)
        self._lines.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        set_role(self, "tile")

    def sizeHint(self) -> QSize:
        return self._lines.sizeHint()

    def show_estimate(self, estimate: Estimate) -> None:
        self.outcome.setText(estimate.label)
        self.risk.setText(wording.in_100(estimate.risk))
        self.range.setText(f"people like this; {wording.likely_range(estimate)}")
        self.setAccessibleName(f"{estimate.label}: {self.risk.text()} {self.range.text()}")


class Result(QWidget):
    changed = Signal()

    def __init__(self, context: Context, with_action: bool = True) -> None:
        super().__init__()
        self._with_action = with_action
        self.assessment: Assessment | None = None
        self.action = ActionBanner()
        self.problems, self.warnings = label(role="error", wrap=True), label(role="warning", wrap=True)
        self.tiles: dict[str, RiskTile] = {}
        self._tile_grid = QGridLayout()
        self._tile_grid.setSpacing(10)
        self._places: dict[str, tuple[int, int]] = {}
        self.flip = button("Decision plot", self._explain, "quiet")
        self.flip.setCheckable(True)
        self.heading, self.reasons = label(role="heading", wrap=True), label(wrap=True)
        self.waterfall = Plot(context, least_height=190)
        self.missing, self.notes, self._foot = label(wrap=True), label(wrap=True), label(role="small", wrap=True)
        self.how = label(role="small", wrap=True)
        self._headline = row(self.heading, self.flip, gap=0)
        self._headline.setStretch(0, 1)
        why = column(self._headline, self.reasons, gap=0)
        lines = column(self._tile_grid, why, self.waterfall, self.how, self.notes, self.missing, self._foot, gap=6)
        lines.setStretchFactor(self.waterfall, 1)
        self.score = frame(lines)
        self.empty = label(EMPTY, "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self.action, self.problems, self.warnings, margins=(16, 12))
        self._layout.addWidget(self.score, 1)
        self._layout.addWidget(self.empty, 1)
        self._layout.addStretch(0)
        self.setLayout(self._layout)
        self.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.assessment:
            self._place_tiles(self.assessment)

    def add_on_top(self, *widgets: QWidget) -> None:
        for place, widget in enumerate(widgets):
            self._layout.insertWidget(place, widget)

    def add_buttons(self, *buttons: QWidget) -> None:
        """Beside the heading of the reasons, so that they show only with a score."""
        for each in buttons:
            self._headline.addWidget(each)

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
            self._show_tiles(assessment.outcomes)
            self._place_tiles(assessment)
            self.flip.setVisible(assessment.is_by_eye)
            say(self.notes, "\n".join(assessment.notes))
            say(self.missing, wording.what_is_missing(assessment))
            model = f"Model {wording.models(assessment)}."
            self._foot.setText(f"{wording.NEVER_INSTEAD_OF_AN_EXAM} {wording.ASSOCIATIONS} {model}")
            self.score.show()
            self._explain()
        self.empty.hide()
        self.changed.emit()

    def _show_tiles(self, outcomes: Mapping[str, Estimate]) -> None:
        for name, estimate in outcomes.items():
            if name not in self.tiles:
                self.tiles[name] = tile = RiskTile(self.score)
                tile.clicked.connect(self._explain)
            self.tiles[name].show_estimate(estimate)
        for name, tile in self.tiles.items():
            tile.setVisible(name in outcomes)
        if not any(self.tiles[name].isChecked() for name in outcomes):
            self.tiles[next(iter(outcomes))].setChecked(True)

    def _place_tiles(self, assessment: Assessment) -> None:
        """Side by side where there is room: in one row, or in a column for the person and one for each eye."""
        columns = [[name] for name in assessment.outcomes]
        if assessment.is_by_eye:
            columns = [names for eye in (None, *EYES) if (names := assessment.outcomes_of(eye))]
        if self.width() < SIDE_BY_SIDE_FROM:
            columns = [[name for names in columns for name in names]]
        places = {name: (line, side) for side, names in enumerate(columns) for line, name in enumerate(names)}
        if places != self._places:
            self._places = places
            for name, place in places.items():
                self._tile_grid.removeWidget(self.tiles[name])
                self._tile_grid.addWidget(self.tiles[name], *place)
            for side in range(self._tile_grid.columnCount()):
                self._tile_grid.setColumnStretch(side, side < len(columns))

    def _explain(self) -> None:
        if assessment := self.assessment:
            name = next(name for name in assessment.outcomes if self.tiles[name].isChecked())
            estimate, as_decision = assessment.outcomes[name], assessment.is_by_eye and self.flip.isChecked()
            self.flip.setText("Waterfall" if as_decision else "Decision plot")
            self.heading.setText(f"Why: {estimate.label.lower()}, in percentage points")
            say(
                self.how,
                " ".join(filter(None, (wording.DECISION_PLOT * as_decision, wording.sampling_error(estimate)))),
            )
            self.reasons.setText("\n".join(wording.main_reasons(assessment, name)))
            self.waterfall.show_figure(
                partial(_draw, assessment, name, as_decision),
                f"{'Decision plot' if as_decision else 'Waterfall'}. {self.reasons.text()}",
            )


def _draw(assessment: Assessment, outcome: str, as_decision: bool, figure: "Figure", palette: Palette) -> None:
    from retinatriage.models.decision_plot import draw_decision_plot
    from retinatriage.models.waterfall import draw_waterfall

    most = max(STEPS_BY_EYE, int(figure.get_figheight() * SCREEN_DPI / LEAST_ROW) - 2) if assessment.is_by_eye else None
    draw = draw_decision_plot if as_decision else draw_waterfall
    draw(figure, assessment.outcomes[outcome], assessment.inputs, palette=palette, most=most)
