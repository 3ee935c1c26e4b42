"""The Worklist page: whom to call first."""

from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QTabWidget, QWidget

from retinatriage.exchange.lists.progress import Progress
from retinatriage.programme.intake import in_words
from retinatriage.programme.stages import may_be_archived
from retinatriage.records.history import History
from retinatriage.records.imports import ImportSummary
from retinatriage.records.plans import View
from retinatriage_gui.context import Context
from retinatriage_gui.pages.worklist.busy import Busy
from retinatriage_gui.pages.worklist.call_pane import CallPane
from retinatriage_gui.pages.worklist.feed import Feed, Overall
from retinatriage_gui.pages.worklist.filters import Filters
from retinatriage_gui.pages.worklist.identities import IdentityChecksDialog
from retinatriage_gui.pages.worklist.importing import KINDS, Importer
from retinatriage_gui.pages.worklist.table import WorklistTable
from retinatriage_gui.pages.worklist.week import WeekPane
from retinatriage_gui.widgets import dialogs
from retinatriage_gui.widgets.empty_state import EmptyState
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button, column, frame, label, row, scrolling

EMPTY = (
    "Import a list to see whom to call first",
    "CSV or Excel, as your record system exports it. A risk needs the diabetes duration or HbA1c.",
)
ARCHIVE = (
    "They keep their records and leave the calls, until a list or a visit brings them back. Anyone with an open "
    "referral stays."
)


class WorklistPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.history
        self._working, self._patients, self._news = False, 0, ""
        self.busy, self.filters, self.table = Busy(), Filters(), WorklistTable(context.theme)
        self.importer, self.week, self.pane = Importer(context, self.busy), WeekPane(context), CallPane(context)
        self.feed = Feed(context, self.table)
        self.import_button = button("Import a list…", self._choose_list, "primary", "Ctrl+I")
        self.letters_button = button("Letters…", self._write_letters, keys="Ctrl+P")
        self.more_button = button("&More", lambda: None)
        self.more_button.setMenu(menu := QMenu(self.more_button))
        menu.addAction("Export to &Excel…", partial(self._export, "worklist.xlsx"))
        menu.addAction("Export to &CSV…", partial(self._export, "worklist.csv"))
        menu.addSeparator()
        menu.addAction("&Archive the selected patients…", partial(self._archive, missing=False))
        menu.addAction("Archive all who are &missing…", partial(self._archive, missing=True))
        self.notice = Notice(button("Check identities…", self._check_identities))
        self.summary, self.empty = label(role="small", wrap=True), EmptyState(context.history, self._reload)
        self._lay_out()

        self.busy.stopped.connect(self._rest)
        self.importer.saved.connect(self._imported)
        self.filters.changed.connect(self._filter)
        self.filters.column_chosen.connect(self._show_column)
        self.table.sort_wanted.connect(self._reload)
        self.table.chosen.connect(self._choose)
        self.table.activated.connect(self._go_to_call)
        self.filters.search.returnPressed.connect(self.table.setFocus)
        self.pane.logged.connect(self.table.setFocus)
        self.feed.counted.connect(self._show_overall)
        self.feed.rows_changed.connect(self._choose)
        self.feed.closed.connect(self._forget)
        self.week.slots_typed.connect(self._keep_capacity)
        self._history.restored.connect(self._forget)
        self._history.changed.connect(self._keep_up)
        QShortcut(QKeySequence("Ctrl+R"), self, self.table.sort_by_current_column)
        QShortcut(QKeySequence("F5"), self, self._reload)
        self.setFocusProxy(self.table)
        self._rest()

    def _lay_out(self) -> None:
        self.side = QTabWidget()
        self.side.addTab(scrolling(self.week), "This week")
        self.side.addTab(self.pane, "Call")
        self.side.setMinimumWidth(380)
        self._list = QSplitter(childrenCollapsible=False, handleWidth=10)
        self._list.addWidget(frame(column(self.notice, self.table, self.summary, gap=4, margins=(8, 6)), "card"))
        self._list.addWidget(frame(column(self.side, margins=(2, 2)), "card"))
        self._list.setSizes([900, 430])
        self._nothing, self._waiting = frame(column(self.empty), "card"), frame(column(self.busy), "card")
        self._stack = QStackedWidget()
        for each in (self._nothing, self._waiting, self._list):
            self._stack.addWidget(each)
        self.bar = row(self.import_button, self.letters_button, self.more_button, self.filters, None)
        self.bar.setStretchFactor(self.filters, 1000)
        self.setLayout(column(self.bar, self._stack, margins=(14, 8)))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.feed.open(self.view(), keep_selection=True)

    def view(self) -> View:
        key, descending = self.table.sorting()
        view = self.filters.view(self.week.week.free if self.week.week else 0)
        return replace(view, sort=key, descending=descending)

    def import_list(self, path: Path) -> None:
        self._work("Reading")
        self.importer.start(path)

    def _choose_list(self) -> None:
        if path := dialogs.file_to_open(self, "Import a list", KINDS):
            self.import_list(path)

    def _imported(self, summary: ImportSummary) -> None:
        self._news = f"Imported: {' '.join(in_words(summary))}"
        self.filters.reset()
        self._rest()
        self._history.changed.emit()

    def _filter(self) -> None:
        self._news = ""
        self._reload()

    def _reload(self) -> None:
        self.feed.open(self.view())

    def _keep_up(self) -> None:
        if self.isVisible() and not self._working and self._history.state == "open":
            self.feed.keep_up(self.view())

    def _show_overall(self, overall: Overall) -> None:
        week, self._patients = overall.week, overall.week.patients + overall.outdated
        self.week.show_week(week)
        self.filters.show_headers(overall.headers)
        checks = f"Identities to check: {overall.checks:,}." if overall.checks and not self._news else ""
        self.notice.say(self._news or checks, warning=bool(overall.checks))
        self.notice.buttons[0].setVisible(bool(overall.checks))
        counts = (
            f"In the register: {week.patients:,}. To call: {week.waiting:,}. Referrals to chase: {week.referrals:,}."
        )
        updating = f"Ranking for today, {overall.outdated:,} to go. " if overall.outdated else ""
        self.summary.setText(updating + counts)
        self._show_state()

    def _show_column(self, header: str) -> None:
        def show(values: list[str]) -> None:
            self.table.show_own_column(header)
            self.filters.show_values(values)
            self._reload()

        self._history.run(lambda history: history.register.values_under(header) if header else [], show)

    def _forget(self) -> None:
        self._patients, self._news = 0, ""
        self.table.shown.replace_all([], has_more=False)
        self.week.show_week(None)
        self._choose()
        self._show_state()

    def _work(self, step: str) -> None:
        self._working = True
        self.busy.begin(step)
        self._show_state()

    def _rest(self) -> None:
        was_working, self._working = self._working, False
        self._show_state()
        if was_working and self._history.state == "open":
            self._reload()

    def _show_state(self) -> None:
        listing = bool(self._patients) and not self._working
        self._stack.setCurrentWidget(self._list if listing else self._waiting if self._working else self._nothing)
        self.import_button.setEnabled(not self._working)
        self.more_button.setVisible(listing)
        self.letters_button.setVisible(listing)
        self.filters.setVisible(listing)
        if self._history.state in ("locked", "damaged"):
            self.empty.say_why_closed()
        else:
            self.empty.say(*EMPTY)

    def _choose(self) -> None:
        was_empty, chosen = not self.pane.chosen, self.table.selected()
        self.pane.show_patients(chosen, self.table.shown.has_more and len(chosen) == len(self.table.shown.rows))
        self.side.setTabEnabled(1, bool(chosen))
        if chosen and was_empty:
            self.side.setCurrentWidget(self.pane)

    def _go_to_call(self) -> None:
        if self.pane.chosen:
            self.side.setCurrentWidget(self.pane)
            self.pane.setFocus()

    def _keep_capacity(self, slots: int) -> None:
        def kept(_: None) -> None:
            self.feed.keep_up(self.view(), then=self._reload if self.view().most is not None else None)

        self._history.peek(lambda history: history.plans.keep_setting("capacity", slots), kept)

    def _check_identities(self) -> None:
        self._news = ""
        dialog = IdentityChecksDialog(self, self._history)
        dialog.finished.connect(self._reload)
        dialog.open()

    def _write_letters(self) -> None:
        from retinatriage_gui.pages.worklist.letters.dialog import LettersDialog

        dialog = LettersDialog(self, self._context, self.view(), [each.plan.patient for each in self.table.selected()])
        dialog.sent.connect(self._letters_sent)
        dialog.begin()

    def _letters_sent(self, news: str) -> None:
        self._news = news
        self.feed.open(self.view(), keep_selection=True)
        self._history.changed.emit()

    def _archive(self, missing: bool) -> None:
        chosen, today = [each.id for each in self.table.selected()], date.today()

        def archive(history: History) -> tuple[int, int]:
            ids = history.register.missing() if missing else chosen
            return history.register.archive(ids, today, partial(may_be_archived, today=today)), len(ids)

        def archived(counts: tuple[int, int]) -> None:
            self._news = f"Archived: {counts[0]:,}. Kept for an open referral: {counts[1] - counts[0]:,}."
            self._reload()
            self._history.changed.emit()

        whom = "all who are missing from the list" if missing else f"the selected patients ({len(chosen):,})"
        if (missing or chosen) and dialogs.confirm(self, f"Archive {whom}?", ARCHIVE, "Archive"):
            self._history.run(archive, archived)

    def _export(self, name: str) -> None:
        if not (path := dialogs.file_to_write(self, "Export the patients shown", name)):
            return
        view, worklist = self.view(), self.feed.worklist_of

        def write(progress: Progress) -> int:
            return self._history.bound(lambda history: worklist(history).write(path, view, progress))()

        def written(count: int) -> None:
            self._news = f"Patients written to {path}: {count:,}. The file is not encrypted."
            self._rest()

        self._work("Writing")
        self.busy.run(write, written, self._history.worker)
