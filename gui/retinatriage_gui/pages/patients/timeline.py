"""What a patient's record asks for, their plots, and their records, newest first."""

from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from retinatriage.care import wording
from retinatriage.care.record import Chart, Record
from retinatriage.care.record_text import kind, set_aside_in_words, summary
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.plots.palette import Palette
from retinatriage.settings import Settings
from retinatriage_gui.context import Context
from retinatriage_gui.pages.patients.record import fate
from retinatriage_gui.pages.patients.words import changed, who
from retinatriage_gui.widgets.action import ActionBanner
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, column, label, row, say
from retinatriage_gui.widgets.plot import Plot
from retinatriage_gui.widgets.vision_trends import VisionTrends
from retinatriage_gui.worker import Latest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from retinatriage.programme.overview import Overview

PLOT_HEIGHT = 210


class Timeline(QWidget):
    planned = Signal(object)
    """With the patient's `Overview`."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._chart: Chart | None = None
        self.action, self.basis = ActionBanner(), label(wrap=True)
        self._latest = Latest(context.engine)
        self.values = Listing[str]("Values on record", "Input", "Value", "Date", "Source")
        self.values.setFixedHeight(200)
        self.values.hide()
        self.show_values = QCheckBox("Show the values in use")
        self.show_values.toggled.connect(self.values.setVisible)
        self.trends = Plot(context, least_height=PLOT_HEIGHT)
        self.trends.setMinimumWidth(420)
        self.trends.setMaximumHeight(PLOT_HEIGHT)
        self.vision = VisionTrends(context)
        self.remark, self.identities = label(role="muted", wrap=True), label(role="small", wrap=True)
        self.identities.setMinimumWidth(1)  # A long word must not widen the window.
        self.earlier = QCheckBox("Show earlier versions")
        self.earlier.toggled.connect(self._list)
        self.records: Listing[Record[Any]] = Listing("Timeline", "Date", "Record", "Finding")
        self.records.setMinimumHeight(150)
        self.records.itemClicked.connect(lambda: self.records.opened.emit(self.records.chosen()))
        heading = row(label("Timeline", "heading"), STRETCH, self.earlier, margins=(0, 4))
        above = self.action, row(self.basis, self.show_values), self.values, self.trends, self.vision
        above[1].setStretch(0, 1)
        layout = column(*above, heading, self.remark, self.identities, self.records, gap=6)
        layout.setStretchFactor(self.records, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.records)

    def show_chart(self, chart: Chart) -> None:
        if not self._chart or self._chart.patient != chart.patient:
            self.earlier.setChecked(False)
        self._chart = chart
        self.action.show_action(None)
        say(self.basis, "")
        self._latest.run(partial(_overview, chart, self._context.settings), self._show_plan)
        self.trends.clear()
        self.trends.setVisible(changes := len(chart.assessments) > 1)
        if changes:
            draw = partial(_draw, chart, self._context.settings.units == "si")
            self.trends.show_figure(draw, "Risk, HbA1c and pressure over time. The timeline holds the same values.")
        self.vision.show_visits(record.content for record in chart.assessments)
        self.earlier.setVisible(bool(chart.retired or chart.earlier_identities))
        say(self.remark, "" if chart.timeline else "Nothing is on record.")
        self._list()

    def _show_plan(self, found: "Overview") -> None:
        from retinatriage.programme.overview import stage_in_words

        state, risks = found.state, [*found.plan.present.values()][:2]
        self.action.show_action(found.plan.action)
        lines = stage_in_words(found), " · ".join(f"{each.label}: {wording.in_100(each.risk)}" for each in risks)
        unread = (set_aside_in_words(name, problem) for name, problem in state.set_aside.items())
        say(self.basis, "\n".join(filter(None, (*lines, *unread))))
        self.values.show_rows(
            (name, (CATALOGUE[name].label, state.entries[name].shown, str(state.dates[name]), source))
            for name, source in state.sources.items()
        )
        self.planned.emit(found)

    def _list(self) -> None:
        def name(record: Record[Any]) -> str:
            remark = fate(chart, record).lower() if record.retired else "corrected" * bool(record.corrects)
            return f"{kind(record.content)}, {remark}" if remark else kind(record.content)

        assert self._chart
        chart, earlier = self._chart, self.earlier.isChecked()
        records = sorted([*(chart.retired if earlier else ()), *chart.timeline], key=lambda record: record.content.date)
        self.records.show_rows((one, (str(one.content.date), name(one), summary(one.content))) for one in records[::-1])
        if records:
            self.records.choose(records[-1])
        was = (f"Was {who(one.patient)}. Changed {changed(one.retired)}" for one in chart.earlier_identities if earlier)
        say(self.identities, "\n".join(was))


def _overview(chart: Chart, settings: Settings) -> "Overview":
    """For the engine's thread: the first call imports numpy."""
    from retinatriage.programme.overview import overview

    return overview(chart, settings, date.today())


def _draw(chart: Chart, si: bool, figure: "Figure", palette: Palette) -> None:
    from retinatriage.care.trends import history_trends, referable_days
    from retinatriage.plots.trends import draw_trends

    visits = [(record.content, record.carried) for record in chart.assessments]
    draw_trends(history_trends(visits, si, referable_days(chart)), figure, palette)
