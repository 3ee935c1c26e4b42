"""Keeps the worklist's table filled and up to date. All reading and ranking is on the history's thread."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from retinatriage.errors import RefusedError
from retinatriage.programme.capacity import Week, this_week
from retinatriage.programme.worklist import Worklist
from retinatriage.records import audit
from retinatriage.records.errors import DiskError
from retinatriage.records.history import History
from retinatriage.records.plans import Listed, View
from retinatriage_gui.context import Context
from retinatriage_gui.pages.worklist.table import WorklistTable
from retinatriage_gui.widgets.dialogs import tell

PAGE = 200
MOST_REWORDED = MOST_SELECTED = 2000
PLANS_AT_ONCE = 400
"""Few enough for a save not to wait behind them."""


class Overall(NamedTuple):
    week: Week
    headers: list[str]
    checks: int
    outdated: int
    """About how many plans have yet to be worked out."""


class Feed(QObject):
    counted = Signal(object)
    """With an `Overall`."""
    rows_changed = Signal()
    closed = Signal()
    """The history is absent, locked or damaged."""

    def __init__(self, context: Context, table: WorklistTable) -> None:
        super().__init__(table)
        self._context, self._history, self._table = context, context.history, table
        self._view, self._opening = View(), 0
        self._moved = 0
        """How many rows have changed in place. Each may have shifted the stored order by one."""
        self._ranking = False
        table.shown.more_wanted.connect(self._fetch_more)
        table.all_wanted.connect(self._select_all)

    def worklist_of(self, history: History) -> Worklist:
        return Worklist(history, self._context.settings, date.today())

    def open(self, view: View, keep_selection: bool = False) -> None:
        """Show a view from its top, or with the patients who were selected."""
        self._view = view
        self._opening = opening = self._opening + 1
        count = max(PAGE, len(self._table.shown.rows)) if keep_selection else PAGE

        def read(history: History) -> tuple[Overall, list[Listed]]:
            overall = self._overall(history)
            if keep_selection:
                audit.note_access(history.store, "viewed", detail="worklist")
            return overall, history.plans.page(view, 0, count)

        def show(found: tuple[Overall, list[Listed]]) -> None:
            if opening == self._opening:
                self._show_rows(found[1], len(found[1]) == count, keep_selection)
                self._count(found[0])

        self._history.run(read, show, self.closed.emit)

    def keep_up(self, view: View, then: Callable[[], object] | None = None) -> None:
        """After a save: work out the changed plans, and reword their rows where they stand."""
        if not self._table.shown.rows and not then:
            self.open(view)
            return
        shown = (*self._table.shown.rows[-MOST_REWORDED:], *self._table.selected())
        held = View(patients=tuple(each.plan.patient for each in shown))

        def read(history: History) -> tuple[Overall, list[Listed]]:
            return self._overall(history), history.plans.page(held, 0, len(shown))

        def show(found: tuple[Overall, list[Listed]]) -> None:
            self._moved += self._table.shown.update(found[1])
            self.rows_changed.emit()
            self._count(found[0])
            if then:
                then()

        self._history.peek(read, show)

    def _overall(self, history: History) -> Overall:
        worklist = self.worklist_of(history)
        try:
            outdated = worklist.renew(PLANS_AT_ONCE, changed_only=True)
        except DiskError:
            outdated = 1  # The stored order is shown, and the next attempt to rank says why it is old.
        return Overall(this_week(worklist), history.register.headers(), history.register.count_checks(), outdated)

    def _show_rows(self, rows: list[Listed], has_more: bool, keep_selection: bool) -> None:
        table, self._moved = self._table, 0
        selected, scrolled = [each.plan.patient for each in table.selected()], table.verticalScrollBar().value()
        # The pane hears of the new selection once, so that it keeps what is being typed for the same patient.
        table.blockSignals(True)
        table.shown.replace_all(rows, has_more)
        table.verticalScrollBar().setValue(scrolled if keep_selection else 0)
        table.select(selected if keep_selection else ())
        table.blockSignals(False)
        self.rows_changed.emit()

    def _count(self, overall: Overall) -> None:
        self._last = overall
        self.counted.emit(overall)
        if overall.outdated and not self._ranking:
            self._ranking = True
            self._rank_on(overall.outdated)

    def _rank_on(self, left: int) -> None:
        """Work through the plans that are out of date, a few at a time, and then show the new order."""
        if not left:
            self._ranking = False
            self.open(self._view, keep_selection=True)
            return
        self.counted.emit(self._last._replace(outdated=left))
        job = self._history.bound(lambda history: self.worklist_of(history).renew(PLANS_AT_ONCE))
        self._history.worker.run(job, self._rank_on, self._stop_ranking)

    def _stop_ranking(self, error: Exception) -> None:
        self._ranking = False
        if not isinstance(error, RefusedError):
            raise error
        tell(self._table.window(), "The worklist is out of date", str(error))

    def _select_all(self) -> None:
        view, opening, selected = self._view, self._opening, self._table.selected()

        def select(rows: list[Listed]) -> None:
            if opening == self._opening and self._table.selected() == selected:
                self._table.shown.extend(rows[:MOST_SELECTED], has_more=len(rows) > MOST_SELECTED)
                self._table.select_fetched()
                self.rows_changed.emit()

        self._history.peek(lambda history: history.plans.page(view, 0, MOST_SELECTED + 1), select)

    def _fetch_more(self) -> None:
        view, opening, margin = self._view, self._opening, self._moved
        start, count = max(len(self._table.shown.rows) - margin, 0), PAGE + 2 * margin

        def extend(rows: list[Listed]) -> None:
            if opening == self._opening:
                self._table.shown.extend(rows, has_more=len(rows) == count)

        self._history.peek(lambda history: history.plans.page(view, start, count), extend)
