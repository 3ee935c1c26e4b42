"""Where the exam results come from: the history, or a file and one of its columns."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from retinatriage.exchange.lists.columns import Column
from retinatriage.exchange.lists.headers import OUTCOME, read_settings
from retinatriage.exchange.lists.progress import Progress
from retinatriage.exchange.lists.reading import settled_table
from retinatriage.exchange.lists.sheets import Sheet, read_sheet
from retinatriage.models.pack import Pack
from retinatriage.validation.follow_up import follow_up_sample
from retinatriage.validation.listed import listed_sample, needed, result_columns, result_settings
from retinatriage.validation.recorded import recorded_sample
from retinatriage.validation.sample import WITHIN_DAYS, Sample
from retinatriage.words import counted
from retinatriage_gui.context import Context
from retinatriage_gui.pages.worklist.busy import Busy
from retinatriage_gui.pages.worklist.columns_dialog import ColumnsDialog
from retinatriage_gui.pages.worklist.importing import KINDS
from retinatriage_gui.widgets.dialogs import file_to_open
from retinatriage_gui.widgets.parts import button, column, frame, label

WAITS = (30, 90, WITHIN_DAYS, 365)
NO_HISTORY = "The history is locked, or nothing has been saved yet. You can still validate from a file."

Gather = Callable[[Progress], Sample]


def choice(name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


class Sources(QWidget):
    chosen = Signal()
    began = Signal(str)
    """With the name of a step, which ends in `chosen`, `waiting`, a sample, or the `stopped` of its `Busy`."""
    waiting = Signal(str)
    """With what the user has to do next."""

    def __init__(self, context: Context, busy: Busy) -> None:
        super().__init__()
        self._history, self._busy = context.history, busy
        self._sheet: Sheet | None = None
        self._settings: Sequence[str] = ()
        self._settled: dict[tuple[str, str], list[Column]] = {}
        """The columns that the user last approved, under the model and the header that they were approved for."""
        self._from_exams = self._from_pairs = False
        self.exams = button("From recorded exams", self._use_exams, "primary")
        self.forecasts = button("From pairs of exams", self._use_pairs)
        self.forecasts.setToolTip("Checks the forecasts")
        self.file = button("From a file…", self._choose_file)
        self.within, self.header = choice("Longest time from assessment to exam"), choice("Column of exam results")
        for days in WAITS:
            self.within.addItem(counted(days, "day"), days)
        self.within.setCurrentIndex(WAITS.index(WITHIN_DAYS))
        self.header.setPlaceholderText("Choose…")
        self.within.activated.connect(self.chosen)
        self.header.activated.connect(self._ask_again)
        self._of_exams = frame(column(label("Count exams that came within", "small", wrap=True), self.within))
        self._of_file = frame(column(label("Column of exam results", "small"), self.header))
        self.setLayout(column(self.exams, self.forecasts, self.file, self._of_exams, self._of_file))
        self._take(None)

    def open_file(self, path: Path) -> None:
        def read(sheet: Sheet) -> None:
            self._take(sheet)
            self.waiting.emit(
                f"Read {counted(len(sheet.lines), 'row')} from {sheet.title}. Choose the column of exam results."
            )
            if self.isVisible():
                self.header.setFocus()

        self._take(None)
        self.began.emit("Reading")
        self._busy.run(partial(read_sheet, path), read)

    def gather(self, pack: Pack, outcome: str | None, then: Callable[[Gather], object]) -> None:
        """Ask what has to be asked, and hand `then` a job for the worker. With no source chosen, nothing happens."""
        if self._from_exams or self._from_pairs:
            self.began.emit("Pairing exams with earlier values")
            job = partial(follow_up_sample, pack=pack, outcome=outcome)
            if self._from_exams:
                job = partial(recorded_sample, pack=pack, outcome=outcome, within=self.within.currentData())
            self._history.run(
                job,
                lambda sample: then(lambda _: sample),
                lambda: self.waiting.emit("No figures." if self._history.state == "open" else NO_HISTORY),
            )
        elif (sheet := self._sheet) and (header := self.header.currentData()):

            def settled(columns: list[Column], settings: Sequence[str]) -> None:
                self._settled, self._settings = {(pack.id, header): columns}, settings
                self.began.emit("Checking the rows")
                own = [each for each in settings if each not in result_settings(header, sheet.columns)]
                table = partial(settled_table, sheet, columns, date.today())
                then(lambda at: listed_sample(table(), header, pack, outcome, at, own))

            if columns := self._settled.get((pack.id, header)):
                settled(columns, self._settings)
                return
            self.waiting.emit("Check the columns to go on, or choose the column of exam results again.")
            one_of, worker = pack.needs_one_of or pack.inputs, self._busy.worker
            results = result_columns(header, sheet.columns)
            earlier = read_settings(self._settings, sheet.columns).items()
            kept = [
                meaning.setting(each) for each, meaning in earlier if (meaning.name == OUTCOME) == (each in results)
            ]
            column_mapping = [*result_settings(header, sheet.columns), *kept]
            dialog = ColumnsDialog(self.window(), worker, sheet, needed(pack), one_of, column_mapping, "Validate")
            dialog.settled.connect(settled)
            dialog.open()

    def _take(self, sheet: Sheet | None, from_exams: bool = False) -> None:
        self._sheet, self._from_exams, self._settled, self._settings = sheet, from_exams, {}, ()
        self._from_pairs = False
        self.header.clear()
        for header in sheet.columns if sheet else ():
            self.header.addItem(header, header)
        self._of_exams.setVisible(from_exams)
        self._of_file.setVisible(bool(sheet))

    def _use_exams(self) -> None:
        self._take(None, from_exams=True)
        self.chosen.emit()

    def _use_pairs(self) -> None:
        self._take(None)
        self._from_pairs = True
        self.chosen.emit()

    def _ask_again(self) -> None:
        self._settled = {}
        self.chosen.emit()

    def _choose_file(self) -> None:
        if path := file_to_open(self, "A file with exam results", KINDS):
            self.open_file(path)
