"""The check of a list's columns: what each is read as, the questions to answer first, and the patients as read."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QDialog, QLineEdit, QPushButton, QWidget

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.columns import Column, alone_gives, gives
from retinatriage.exchange.lists.headers import EYE_FINDINGS, IGNORE, OUTCOME, Meaning, read_settings, targets
from retinatriage.exchange.lists.people import folded
from retinatriage.exchange.lists.reading import plan, remember_answers
from retinatriage.exchange.lists.sheets import Sheet
from retinatriage.exchange.lists.table import first_rows
from retinatriage.exchange.lists.values import ways_to_read
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.dates import DATE_ORDERS
from retinatriage.inputs.kinds import Choice
from retinatriage.inputs.vocabulary import split_words
from retinatriage.words import counted
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say
from retinatriage_gui.worker import Worker

SIZE = QSize(1120, 700)
EXAMPLES = 3
PREVIEWED_ROWS = 50
PREVIEW_HEIGHT = 170
LABELS = {IGNORE: "Not used", OUTCOME: "Exam result to check against"}
FIRST_IN_PREVIEW = ("deceased", "last_exam_date", *EYE_FINDINGS, "pregnant", "hba1c", "diabetes_years", "age")


class _Reading(NamedTuple):
    told: dict[str, Meaning]
    columns: list[Column]
    listed: list[tuple[str, list[str]]]
    """Each header with its cells in the listing, the doubtful first."""
    preview: list[list[str]]
    """A row of headers, and then the patients."""


class ColumnsDialog(QDialog):
    """Call `open`. `needed` is as for `read_table`; some column must give one of `one_of`, if that names any."""

    settled = Signal(object, object)
    """With the columns, for `reading.settled_table`, and the HEADER=NAME[:UNIT] settings that the user chose."""

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        sheet: Sheet,
        needed: Collection[str],
        one_of: Sequence[str],
        settings: Sequence[str] = (),
        verb: str = "Import",
        aside: str = "",
    ) -> None:
        super().__init__(parent)
        self._worker, self._sheet, self._needed, self._one_of = worker, sheet, needed, one_of
        self._reading = _Reading({}, [], [], [])
        self.answers: list[QPushButton] = []
        self.question, self._answer_row = label(role="heading", wrap=True), row(STRETCH)
        self._asking = frame(column(self.question, self._answer_row, margins=(12, 10)), "note")
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self.search.setMinimumWidth(220)
        self.listing = Listing[str]("Columns", "Column", "Values", "Read as", "Unit", "Check")
        self.read_as, self.unit = _meanings_box(), QComboBox()
        self.unit.setAccessibleName("Its unit")
        for box in (self.read_as, self.unit):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(18)
        self.unit.setInsertPolicy(QComboBox.InsertPolicy.InsertAtBottom)
        self.preview = Listing[int]("The first patients, as they will be read")
        self.preview.setFixedHeight(PREVIEW_HEIGHT)
        self.problem = label(role="error", wrap=True)
        self.go = button(verb, self._go, "primary")

        editing = row(self.search, STRETCH, label("Read the chosen column as"), self.read_as, self.unit)
        previewed = column(label("The first patients, as they will be read", "small"), self.preview, gap=4)
        body = column(self._asking, editing, self.listing, previewed, gap=10)
        body.setStretchFactor(self.listing, 1)
        self._body = frame(body)
        totals = ", not counting totals and footers" if sheet.totals else ""
        title = label(f"{counted(len(sheet.lines), 'row')} in {sheet.title}{totals}", "title", wrap=True)
        passed_over = label(role="small", wrap=True)
        cancel = button("Cancel", self.reject)
        cancel.setAutoDefault(False)
        buttons = row(label(aside, "small"), STRETCH, cancel, self.go)
        self.setLayout(column(title, passed_over, self._body, self.problem, buttons, gap=10, margins=(20, 16)))
        say(passed_over, f"Skipped: {'; '.join(sheet.passed_over[:5])}." if sheet.passed_over else "")
        self.setWindowTitle("Check the columns")
        self.resize(SIZE.boundedTo(parent.window().size() - QSize(20, 10)))
        self._asking.hide()

        self.finished.connect(self.deleteLater)
        self.search.textChanged.connect(self._list_columns)
        self.listing.currentItemChanged.connect(self._show_chosen)
        self.read_as.activated.connect(lambda: self._change(""))
        self.unit.activated.connect(lambda: self._change(self.unit.currentData() or self.unit.currentText()))
        self._read(settings)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a box that is being typed in chooses or searches, and does not start the import."""
        is_typing = self.focusWidget() in (self.search, self.read_as, self.unit)
        if not (is_typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _change(self, unit: str) -> None:
        if header := self.listing.chosen():
            self._tell(header, Meaning(self.read_as.currentData() or OUTCOME, unit))

    def _tell(self, header: str, meaning: Meaning) -> None:
        """Read a column as the user says. It takes its input away from any other that was chosen for it."""
        taken = alone_gives(meaning.name)
        kept = {other: each for other, each in self._reading.told.items() if taken.isdisjoint(gives(each.name))}
        self._read([each.setting(other) for other, each in (kept | {header: meaning}).items()])

    def _read(self, settings: Sequence[str]) -> None:
        say(self.problem, "")
        self._body.setEnabled(False)
        self.go.setEnabled(False)
        self._worker.run(partial(_read, self._sheet, settings, self._needed), self._show, self._failed)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, RefusedError):
            raise error
        self._allow()
        say(self.problem, str(error).removeprefix("--column "))

    def _show(self, reading: _Reading) -> None:
        self._reading = reading
        questions = [each for each in reading.columns if each.blocks]
        if questions:
            self.search.clear()
        self._list_columns()
        if questions:
            self.listing.choose(questions[0].header)
        headers, *patients = reading.preview
        self.preview.setColumnCount(len(headers))
        self.preview.setHeaderLabels(headers)
        self.preview.show_rows(enumerate(patients))
        self._allow()
        self._ask(questions)
        self.listing.setFocus()

    def _list_columns(self) -> None:
        chosen, wanted = self.listing.chosen(), split_words(self.search.text())

        def is_found(cells: list[str]) -> bool:
            text = " ".join(split_words(" ".join(cells)))
            return all(word in text for word in wanted)

        self.listing.show_rows((header, cells) for header, cells in self._reading.listed if is_found(cells))
        if shown := self.listing.things:
            self.listing.choose(chosen if chosen in shown else shown[0])
        self._show_chosen()

    def _allow(self) -> None:
        columns = self._reading.columns
        given = {name for each in columns for name in each.inputs}
        enough = not self._one_of or any(name in given or FOLLOWS_FROM.get(name) in given for name in self._one_of)
        asking = any(each.blocks for each in columns)
        names = " or ".join(CATALOGUE[name].in_sentence for name in self._one_of)
        say(self.problem, "" if enough or asking else f"Choose the column that gives {names}: a score needs one.")
        self._body.setEnabled(True)
        self.go.setEnabled(bool(columns) and enough and not asking)
        self.go.setDefault(True)

    def _ask(self, questions: list[Column]) -> None:
        while self.answers:
            (answer := self.answers.pop()).hide()
            answer.deleteLater()
        self._asking.setVisible(bool(questions))
        if not questions:
            return
        asked, *later = questions
        more = f" ({len(later)} more after this)" if later else ""
        self.question.setText(f"Column “{asked.header}”: {asked.doubt}{more}")
        for place, meaning in enumerate(asked.ways_out):
            text = _answer_text(meaning, asked).replace("&", "&&")
            self.answers.append(button(text, partial(self._tell, asked.header, meaning)))
            self.answers[-1].setAutoDefault(False)
            self._answer_row.insertWidget(place, self.answers[-1])

    def _show_chosen(self) -> None:
        chosen = next((each for each in self._reading.columns if each.header == self.listing.chosen()), None)
        self.read_as.setEnabled(chosen is not None and chosen.meaning.name != OUTCOME)
        self.unit.setEnabled(chosen is not None)
        if not chosen:
            return
        name, taken = chosen.meaning
        self.read_as.setCurrentIndex(self.read_as.findData(name))
        self.unit.clear()
        self.unit.setEditable(name == OUTCOME or isinstance(CATALOGUE.get(name), Choice))
        offered = (answer.unit for answer in chosen.answers if answer.name == name)
        for unit in filter(None, dict.fromkeys((taken, *ways_to_read(name), *offered))):
            self.unit.addItem(_worded(unit), unit)
        self.unit.setCurrentIndex(-1 if chosen.doubt else self.unit.findData(taken))
        if edit := self.unit.lineEdit():
            edit.setPlaceholderText("Codes, such as 1=yes,2=no")
        self.unit.setVisible(self.unit.isEditable() or self.unit.count() > 0)

    def _go(self) -> None:
        self.go.setEnabled(False)
        # Answers that cannot be kept are asked for again next time, and are no reason to stop this list.
        with suppress(RefusedError):
            remember_answers(self._sheet, self._reading.columns)
        settings = [meaning.setting(header) for header, meaning in self._reading.told.items()]
        self.settled.emit(self._reading.columns, settings)
        self.accept()


def _label(name: str) -> str:
    return (LABELS | targets())[name]


def _meanings_box() -> QComboBox:
    """Make the list of all that a column can be, which typing any part of a name narrows."""
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.setAccessibleName("Read the chosen column as")
    for name, text in ({IGNORE: LABELS[IGNORE]} | targets()).items():
        box.addItem(text, name)
    completer, edit = box.completer(), box.lineEdit()
    assert completer
    assert edit
    completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    edit.setPlaceholderText(LABELS[OUTCOME])
    return box


def _read(sheet: Sheet, settings: Sequence[str], needed: Collection[str]) -> _Reading:
    """Read the columns under these settings. It runs on the worker."""
    columns = plan(sheet, settings, None, needed, (), date.today())
    described = [(each, _described(each, sheet)) for each in columns]
    described.sort(key=lambda pair: (not pair[0].blocks, not pair[1][-1], not pair[0].used))
    listed = [(each.header, cells) for each, cells in described]
    return _Reading(read_settings(settings, sheet.columns), columns, listed, _preview(sheet, columns))


def _preview(sheet: Sheet, columns: Sequence[Column]) -> list[list[str]]:
    patients = folded(first_rows(sheet, columns, date.today(), PREVIEWED_ROWS))
    names = [name for name in dict.fromkeys((*FIRST_IN_PREVIEW, *patients.inputs)) if name in patients.inputs]
    rows = [["Patient ID", "Name", *(CATALOGUE[name].label for name in names)]]
    for place in range(len(patients)):
        if patients.kept is None or patients.kept[place] == place:
            cells = (_shown(patients.inputs[name][place]) for name in names)
            rows.append([patients.ids[place] or f"row {patients.lines[place]}", patients.names[place], *cells])
    return rows


def _shown(cell: Cell) -> str:
    if cell.entry:
        return cell.entry.shown
    return "not understood" if cell.problem else ""


def _answer_text(meaning: Meaning, asked: Column) -> str:
    if meaning.name == IGNORE:
        return "Leave it out"
    if meaning.unit:
        return _worded(meaning.unit)
    return "Use this column" if "same input" in asked.doubt else f"Read as: {_label(meaning.name)}"


def _worded(unit: str) -> str:
    return DATE_ORDERS.get(unit) or unit.replace("=", " = ").replace(",", ", ")


def _described(read: Column, sheet: Sheet) -> list[str]:
    examples = "  ·  ".join(text[:30] for text in islice(filter(None, sheet.columns[read.header].values), EXAMPLES))
    name, unit = read.meaning
    if read.doubt:
        return [
            read.header,
            examples,
            _label(name),
            "?",
            "Needs an answer" if read.blocks else f"Left out: {read.doubt}",
        ]
    count, first = read.set_aside()
    meaning = "Split into a column for each test" if read.header in sheet.used_up and not read.used else _label(name)
    return [read.header, examples, meaning, _worded(unit), f"{count:,} set aside. {first}" if count else ""]
