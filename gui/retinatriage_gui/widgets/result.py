"""An assessment on screen: the action and its deciding reason, the risks now, the forecast and one waterfall.

Each part keeps its place while values are typed: what comes and goes is under the waterfall, which gives up the room.
"""

from collections.abc import Mapping
from itertools import zip_longest

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from retinatriage.care import wording
from retinatriage.care.result import Action, Assessment
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.vision import EYES
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.action import ActionBanner
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, hold_lines, label, row, say, set_role
from retinatriage_gui.widgets.risks import Grid, Risks

TWO_ABREAST_FROM, ROOMY_FROM, ONE_LINE_FORECAST_FROM = 320, 560, 660
"""In pixels. In a pane narrower, or a window lower, than `ROOMY_FROM`, type shrinks to keep the waterfall in sight."""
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
        self.ahead = label(wrap=True)
        self.score = Risks(context, self.ahead)
        self.tiles, self.heading, self.waterfall = self.score.tiles, self.score.heading, self.score.waterfall
        self.details = button("Details…", self._open_details, "link")
        self.details.setToolTip("Each eye’s figures, the decision plot, and what was left blank")
        self.forecast = button("Forecast…", self._open_forecast, "link")
        self.forecast.setToolTip("The forecast’s ranges and curve, and what better control could change")
        self._reminder = label(wording.NEVER_DELAYS, "small")
        self._reminder.setMinimumWidth(1)
        self._link_row = row(self.details, self.forecast, gap=12)
        self._links = frame(row(self._link_row, STRETCH, self._reminder))
        self.empty = label(EMPTY, "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self.action, self.problems, self.score, self.warnings, self._links, self.empty)
        for filling in (self.score, self.empty):
            self._layout.setStretchFactor(filling, 1)
        self._layout.addStretch(0)
        self.setLayout(self._layout)
        self.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        roomy = self._is_roomy()
        across, down = (16, 12) if roomy else (8, 5)
        self._layout.setContentsMargins(across, down, across, 0)
        self._layout.setSpacing(8 if roomy else 4)
        self.action.fit(roomy)
        set_role(self.ahead, "" if roomy else "fine")
        hold_lines(self.ahead, 1 if self.width() >= ONE_LINE_FORECAST_FROM else 2)
        self._reminder.setVisible(roomy)
        if self.assessment and self.assessment.outcomes:
            self._show_risks(self.assessment)

    def add_on_top(self, *widgets: QWidget) -> None:
        for place, widget in enumerate(widgets):
            self._layout.insertWidget(place, widget)

    def add_below(self, widget: QWidget) -> None:
        """Add a link after the others, which show only with a score."""
        self._link_row.addWidget(widget)

    def clear(self, action: Action | None = None) -> None:
        """Take away all that depends on a score."""
        self.action.show_action(action)
        self._clear_score()
        self.empty.setVisible(self._with_action and action is None)
        self.changed.emit()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        say(self.problems, "\n".join(f"{CATALOGUE[name].label}: {message}" for name, message in problems.items()))

    def show_assessment(self, assessment: Assessment) -> None:
        if not assessment.outcomes:
            self._clear_score()
        self.assessment = assessment
        self.action.show_action(assessment.action if self._with_action else None)
        say(self.problems, "")
        # With no figure for the person, the eyes' are in sight, and must not be read without their notes.
        notes = () if assessment.outcomes_of(None) else assessment.notes
        say(self.warnings, "\n".join((*assessment.warnings, *notes)))
        if assessment.outcomes:
            self._show_risks(assessment)
            self._show_forecast(assessment)
            self.details.setText("Each eye…" if assessment.is_by_eye else "Details…")
            self.score.show()
            self._links.show()
        self.empty.hide()
        self.changed.emit()

    def _is_roomy(self) -> bool:
        return self.width() >= ROOMY_FROM and self.window().height() >= ROOMY_FROM

    def _clear_score(self) -> None:
        self.assessment = None
        say(self.problems, "")
        say(self.warnings, "")
        self.score.hide()
        self.score.clear()
        self._links.hide()

    def _show_risks(self, assessment: Assessment) -> None:
        self.score.show_risks(assessment, self._grid(assessment), self._is_roomy())

    def _grid(self, assessment: Assessment) -> Grid:
        """Return the person's outcomes two abreast or, where there are none, a column for each eye."""
        person = assessment.outcomes_of(None)
        if self.width() < TWO_ABREAST_FROM:
            return [[name] for name in person or assessment.present]
        columns = (person[::2], person[1::2]) if person else map(assessment.outcomes_of, EYES)
        return list(zip_longest(*filter(None, columns)))

    def _show_forecast(self, assessment: Assessment) -> None:
        outcome = next(iter(assessment.forecast_outcomes), None)
        say(self.ahead, wording.forecast_in_short(assessment, outcome) if outcome else "")
        self.forecast.setVisible(bool(outcome))

    def _open_forecast(self) -> None:
        from retinatriage_gui.widgets.forecast import ForecastDialog

        if self.assessment:
            ForecastDialog(self, self._context, self.assessment).open()

    def _open_details(self) -> None:
        from retinatriage_gui.widgets.details import DetailsDialog

        if self.assessment:
            DetailsDialog(self, self._context, self.assessment).open()
