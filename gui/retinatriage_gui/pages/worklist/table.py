"""The worklist's table: one line a patient, fetched a page at a time as it is scrolled."""

from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from retinatriage.programme.contacts import LETTER_SENT, NO_ANSWER
from retinatriage.programme.worklist import line_of
from retinatriage.records.plans import Listed
from retinatriage_gui.theme import Theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
COLUMNS = {"Urgency": 11, "Due": 12, "ID": 12, "Name": 19, "Stage": 17, "Risk": 6, "": 12, "Why": 20}
"""With their widths in digits. The nameless one is for one of the clinic's own, and the last takes the rest."""
SORTS = {"Urgency": "", "Due": "due", "ID": "id", "Name": "name", "Stage": "stage", "Risk": "risk"}
OWN = list(COLUMNS).index("")
RISK = "The risk of referable retinopathy now. A model without that risk shows its first outcome."
ATTEMPTS = {NO_ANSWER: "No answer", LETTER_SENT: "Wrote to the patient"}
_TOP = QModelIndex()


class WorklistRows(QAbstractTableModel):
    more_wanted = Signal()

    def __init__(self, parent: QTableView, theme: Theme) -> None:
        super().__init__(parent)
        self.rows: list[Listed] = []
        self.own_header, self.has_more = "", False
        self._theme = theme
        self._cells: dict[int, tuple[str, ...]] = {}

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def canFetchMore(self, parent: Index) -> bool:
        return self.has_more

    def fetchMore(self, parent: Index) -> None:
        self.has_more = False
        self.more_wanted.emit()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        header = list(COLUMNS)[section] or self.own_header if orientation == Qt.Orientation.Horizontal else None
        if role == Role.ToolTipRole and header == "Risk":
            return RISK
        return header if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        listed, is_urgency = self.rows[index.row()], index.column() == 0
        if role == Role.DisplayRole:
            return self.cells(listed)[index.column()]
        if role == Role.ToolTipRole:
            text = line_of(listed)["reasons"] if index.column() == len(COLUMNS) - 1 else ""
            return f"<p style='white-space:pre-wrap'>{escape(f'{self.cells(listed)[index.column()]} {text}')}</p>"
        if role == Role.ForegroundRole and is_urgency:
            return QColor(self._theme.level_colours[listed.plan.level])
        if role == Role.FontRole and is_urgency:
            (font := QFont()).setBold(listed.plan.level != "routine")
            return font
        return None

    def cells(self, listed: Listed) -> tuple[str, ...]:
        if listed.plan.patient not in self._cells:
            self._cells[listed.plan.patient] = _cells(listed, self.own_header)
        return self._cells[listed.plan.patient]

    def replace_all(self, rows: Sequence[Listed], has_more: bool) -> None:
        self.beginResetModel()
        self.rows, self.has_more, self._cells = list(rows), has_more, {}
        self.endResetModel()

    def extend(self, rows: Sequence[Listed], has_more: bool) -> None:
        held = {listed.plan.patient for listed in self.rows}
        if new := [listed for listed in rows if listed.plan.patient not in held]:
            self.beginInsertRows(_TOP, len(self.rows), len(self.rows) + len(new) - 1)
            self.rows += new
            self.endInsertRows()
        self.has_more = has_more

    def update(self, rows: Iterable[Listed]) -> int:
        """Reword the rows that have changed, and count them. They stay where they are, under the user's hand."""
        fresh, count = {listed.plan.patient: listed for listed in rows}, 0
        for place, held in enumerate(self.rows):
            if (listed := fresh.get(held.plan.patient, held)) != held:
                self.rows[place] = listed
                self._cells.pop(held.plan.patient, None)
                self.dataChanged.emit(self.index(place, 0), self.index(place, len(COLUMNS) - 1))
                count += 1
        return count


class WorklistTable(QTableView):
    chosen = Signal()
    sort_wanted = Signal()
    all_wanted = Signal()
    """The user has selected every row, and more have yet to be fetched."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.shown = WorklistRows(self, theme)
        self.setModel(self.shown)
        self.setAccessibleName("Worklist")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setStyleSheet("QTableView::item { border-bottom: 1px solid palette(window); padding: 0 3px; }")
        self.ensurePolished()
        metrics, across, down = self.fontMetrics(), self.horizontalHeader(), self.verticalHeader()
        down.hide()
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setMinimumSectionSize(1)
        down.setDefaultSectionSize(metrics.lineSpacing() + 6)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        across.setHighlightSections(False)
        across.setStretchLastSection(True)
        across.setSortIndicatorShown(True)
        across.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        across.sortIndicatorChanged.connect(self.sort_wanted)
        for place, digits in enumerate(COLUMNS.values()):
            self.setColumnWidth(place, digits * metrics.horizontalAdvance("0"))
        self.show_own_column("")
        self.selectionModel().selectionChanged.connect(self.chosen)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Hold the interpreter throughout, or each of a thousand calls to the model waits for a busy worker."""
        super().paintEvent(event)

    def selectAll(self) -> None:
        super().selectAll()
        if self.shown.has_more:
            self.all_wanted.emit()

    def select_fetched(self) -> None:
        super().selectAll()

    def sorting(self) -> tuple[str, bool]:
        """Return the key by which the user has sorted, and whether downwards."""
        across = self.horizontalHeader()
        header = list(COLUMNS)[across.sortIndicatorSection()]
        key = SORTS.get(header, "") if header else self.shown.own_header
        return key, across.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

    def sort_by_current_column(self) -> None:
        across, column = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        again = column == across.sortIndicatorSection() and across.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        across.setSortIndicator(column, Qt.SortOrder.DescendingOrder if again else Qt.SortOrder.AscendingOrder)

    def show_own_column(self, header: str) -> None:
        self.shown.own_header = header
        self.setColumnHidden(OWN, not header)

    def selected(self) -> list[Listed]:
        ranges = self.selectionModel().selection().toList()
        places = {place for each in ranges for place in range(each.top(), each.bottom() + 1)}
        return [self.shown.rows[place] for place in sorted(places)]

    def select(self, patients: Iterable[int]) -> None:
        wanted, flag = set(patients), QItemSelectionModel.SelectionFlag
        for place, listed in enumerate(self.shown.rows):
            if listed.plan.patient in wanted:
                self.selectionModel().setCurrentIndex(self.shown.index(place, 0), flag.Select | flag.Rows)


def _cells(listed: Listed, own_header: str) -> tuple[str, ...]:
    plan, line = listed.plan, line_of(listed)
    risk = plan.risk if plan.referable is None else plan.referable
    percent = None if risk is None else round(100 * risk)
    attempt = ATTEMPTS.get(line["call_status"], "")
    tried_today = line["call_date"] == str(date.today())
    marks = (
        f"{attempt} today" if attempt and tried_today else "",
        "Check identity" if listed.checks else "",
        line["prompt"],
        f"{attempt} {line['call_date']}" if attempt and plan.queue and not tried_today else "",
        "Check a value" if plan.has_problems else "",
        "Missing from the list" if listed.missing_since else "",
    )
    return (
        "–" if plan.stage == "excluded" else plan.level.capitalize(),
        "" if plan.stage == "excluded" else "Now" if plan.due <= str(date.today()) else plan.due,
        listed.id,
        listed.name,
        plan.stage.capitalize(),
        {None: "–", 0: "<1%", 100: ">99%"}.get(percent, f"{percent}%"),
        listed.details.get(own_header, ""),
        " · ".join(filter(None, marks)),
    )
