"""The Programme page: the figures of a period, each with its trend, its split and its patients."""

from datetime import date
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.plots.rates import draw_rates
from retinatriage.programme import figures_text as text
from retinatriage.programme.figures import FIGURES, Group, Ledger, Period, Summary, period_of
from retinatriage.programme.pathway import FigureName
from retinatriage_gui.context import Context
from retinatriage_gui.pages.programme.patients import PatientsBehind
from retinatriage_gui.pages.programme.reader import LedgerReader
from retinatriage_gui.pages.programme.tiles import FigureTile
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.date_edit import DateEdit
from retinatriage_gui.widgets.empty_state import EmptyState
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import button, column, frame, label, row, set_role
from retinatriage_gui.widgets.plot import Plot
from retinatriage_gui.worker import Latest

MOST_GROUPS = 100
EMPTY = "No patients yet", "Import a list on the Worklist page, and its coverage shows here."


class ProgrammePage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.history
        self._ledger: Ledger | None = None
        self.summary: Summary | None = None
        self.figure: FigureName = FIGURES[0]
        self._reader, self._counting = LedgerReader(context, self), Latest(context.engine)

        self.first, self.last, self.by = DateEdit(), DateEdit(), QComboBox()
        for field, name, default in ((self.first, "From", "a year before"), (self.last, "To", "today")):
            field.setAccessibleName(name)
            field.setPlaceholderText(default)
            field.setFixedWidth(110)
            field.editingFinished.connect(self._period_typed)
        self.by.setAccessibleName("Split by")
        self.by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.by.setMinimumContentsLength(14)
        self.status = label(role="small", wrap=True)
        self.report = button("Save the report…", self._save_report, keys="Ctrl+P")
        self.tiles = {figure: FigureTile(self) for figure in FIGURES}
        self.plot, self.definition, self.stages = Plot(context, 130), label(wrap=True), label(role="small", wrap=True)
        self.groups = Listing[Group | None]("The figure for each group", "Group", "Patients", "Result", "Basis")
        self.patients, self.empty = PatientsBehind(context), EmptyState(context.history, self.reload)
        self._lay_out()

        for figure, tile in self.tiles.items():
            tile.clicked.connect(partial(self._choose_figure, figure))
        self.tiles[self.figure].setChecked(True)
        self.by.activated.connect(self.reload)
        self.groups.currentItemChanged.connect(self._show_patients)
        self.groups.opened.connect(lambda: self.patients.listing.setFocus())
        self.patients.side.activated.connect(self._show_patients)
        self._reader.planning.connect(self._show_planning)
        self._reader.read.connect(self._take)
        self._reader.closed.connect(self._forget)
        self._history.restored.connect(self._forget)
        self._history.changed.connect(self._keep_up)
        QShortcut(QKeySequence("F5"), self, self.reload)
        self._offer_sides()

    def _lay_out(self) -> None:
        bar = row(label("From"), self.first, label("to"), self.last, self.by, self.status, self.report)
        bar.setStretchFactor(self.status, 1)
        trend = column(self.definition, self.plot, self.groups, gap=4, margins=(12, 8))
        trend.setStretch(1, 3)
        trend.setStretch(2, 2)
        cards = row(frame(trend, "card"), frame(column(self.patients, margins=(10, 8)), "card"), gap=10)
        cards.setStretch(0, 4)
        cards.setStretch(1, 5)
        (whole := column(bar, row(*self.tiles.values()), cards, self.stages)).setStretch(2, 1)
        self._figures, self._nothing = frame(whole), frame(column(self.empty), "card")
        self._stack = QStackedWidget()
        self._stack.addWidget(self._nothing)
        self._stack.addWidget(self._figures)
        self.setLayout(column(self._stack, margins=(14, 8)))
        order = self.first, self.last, self.by, self.report, *self.tiles.values(), self.groups, self.patients.side
        for earlier, later in zip(order, (*order[1:], self.patients.listing), strict=True):
            self.setTabOrder(earlier, later)
        self.setFocusProxy(self.patients.listing)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.reload()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._reader.cancel()

    def reload(self) -> None:
        self._say("Counting…")
        self.report.setEnabled(False)
        if not self.summary:
            self.empty.say("Counting…", "")
        self._reader.start(self.by.currentText() if self.by.currentIndex() > 0 else "")

    def _keep_up(self) -> None:
        if self._history.state != "open":
            self._forget()
        elif self.isVisible():
            self.reload()

    def _forget(self) -> None:
        self._clear()
        self.empty.say_why_closed()

    def _clear(self) -> None:
        self._reader.cancel()
        self._counting.cancel()
        self._ledger = self.summary = None
        self.patients.show_patients([])
        self._stack.setCurrentWidget(self._nothing)

    def _say(self, message: str, role: str = "small") -> None:
        self.status.setText(message)
        set_role(self.status, role)

    def _show_planning(self, left: int) -> None:
        self._say(message := f"Working out today’s plans, {left:,} to go.")
        self.empty.say("Counting…", message)

    def _take(self, ledger: Ledger, headers: list[str]) -> None:
        if not len(ledger.patients):
            self._clear()
            self.empty.say(*EMPTY)
            return
        self._ledger = ledger
        self.by.clear()
        self.by.addItems(["Split by a column", *headers])
        self.by.setCurrentIndex(headers.index(ledger.by) + 1 if ledger.by else 0)
        self.by.setVisible(bool(headers))
        self._count()

    def _period_typed(self) -> None:
        if self.first.isModified() or self.last.isModified():
            self.first.setModified(False)
            self.last.setModified(False)
            self._count()

    def _typed_period(self, today: date) -> Period:
        first, last = self.first.period(), self.last.period()
        if last and not last.is_a_day:
            last = last._replace(last=min(last.last, today))
        return period_of(first.first if first else None, last.last if last else None, today)

    def _count(self) -> None:
        if not (ledger := self._ledger):
            return
        try:
            period, problem = self._typed_period(ledger.today), ""
        except RefusedError as error:
            period = self.summary.period if self.summary else period_of(None, None, ledger.today)
            problem = f"{error} The figures are of {period.first} to {period.last}."
        self._counting.run(partial(ledger.summary, period, most=MOST_GROUPS), partial(self._show, problem))

    def _show(self, problem: str, summary: Summary) -> None:
        is_first, self.summary = not self.summary, summary
        self._say(problem or text.period_in_words(summary), "warning" if problem else "small")
        self.report.setEnabled(not problem)
        self.stages.setText(f"{text.stages_in_words(summary)} {text.NOT_CERTIFIED}")
        for figure, tile in self.tiles.items():
            tile.show_rate(figure, summary.rates[figure])
        self._stack.setCurrentWidget(self._figures)
        if is_first and self.isVisible():
            self.setFocus()
        self._show_figure()

    def _choose_figure(self, figure: FigureName) -> None:
        self.figure = figure
        self._offer_sides()
        self._show_figure()

    def _offer_sides(self) -> None:
        """Put first those for whom there is something to do."""
        wording, side = text.WORDING[self.figure], self.patients.side
        side.clear()
        for counts in (not wording.more_is_better, wording.more_is_better):
            side.addItem(wording.counted if counts else wording.others, counts)

    def _show_figure(self) -> None:
        if not (summary := self.summary):
            return
        figure, trend = self.figure, text.trend(summary, self.figure)
        self.definition.setText(text.WORDING[figure].definition)
        by_month = "; ".join(f"{part.last}: {text.cell(figure, rates[figure])}" for part, rates in summary.trend)
        self.plot.show_figure(partial(draw_rates, trend), f"{trend.title}. {by_month}")

        chosen = self.groups.chosen()
        rows = [(None, "Everyone", sum(summary.stages.values()), summary.rates[figure])]
        named = [(group, text.group_name(group), group.patients, group.rates[figure]) for group in summary.groups]
        with QSignalBlocker(self.groups):
            self.groups.show_rows(
                (group, (name, f"{size:,}", text.headline(figure, rate), text.basis(figure, rate)))
                for group, name, size, rate in (*rows, *named)
            )
            self.groups.choose(next((each for each in summary.groups if chosen and each.name == chosen.name), None))
        self.groups.setVisible(bool(summary.groups))
        self._show_patients()

    def _show_patients(self) -> None:
        if self._ledger and self.summary and self._ledger.by == self.summary.by:
            group, counts = self.groups.chosen(), self.patients.side.currentData()
            numbers = self._ledger.behind(self.figure, counts, self.summary.period, group)
            self.patients.show_patients(numbers, f" in {text.group_name(group)}" if group else "")

    def _save_report(self) -> None:
        ledger, summary = self._ledger, self.summary
        if not (ledger and summary):
            return
        if path := dialogs.file_to_write(self, "Save the report", f"programme-{summary.period.last}.pdf"):

            def write() -> None:
                from retinatriage.programme.report import report

                write_whole(path, report(ledger, summary.period))

            self._context.engine.run(write, lambda _: self._say(f"Saved {path.name}. It names no patient."))
