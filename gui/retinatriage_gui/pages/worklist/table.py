"""The worklist's table. It words only the rows that are on screen, so a million scroll as easily as ten."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from retinatriage.exchange.lists.board import Board

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
WIDTHS = {"Rank": 9, "Patient": 21, "Urgency": 19, "Risk": 8, "Call": 14, "Reasons": 0}
"""In digits; the last takes the rest."""
ROWS_AT_ONCE = 64
NOTE_SHOWN = 60
_TOP = QModelIndex()


class Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.board: Board | None = None
        self.rows = np.zeros(0, int)
        self.worded: dict[int, Sequence[str]] = {}

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(WIDTHS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return list(WIDTHS)[section] if across and role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole) or not self.board:
            return None
        if (place := index.row()) not in self.worded:
            start = place - place % ROWS_AT_ONCE
            self.worded = self.worded if len(self.worded) < 10 * ROWS_AT_ONCE else {}
            self.worded |= enumerate(_worded(self.board, self.rows[start : start + ROWS_AT_ONCE]), start)
        text = self.worded[place][index.column()]
        return text if role == Role.DisplayRole else f"<p style='white-space:pre-wrap'>{escape(text)}</p>"


class Table(QTableView):
    chosen = Signal(int)
    """With the patient's row in the roster."""

    def __init__(self) -> None:
        super().__init__()
        self.shown = Rows(self)
        self.setModel(self.shown)
        self.setAccessibleName("Worklist")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item { border-bottom: 1px solid palette(window); padding: 0 3px; }")
        self.ensurePolished()
        metrics, across, down = self.fontMetrics(), self.horizontalHeader(), self.verticalHeader()
        down.hide()
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setDefaultSectionSize(3 * metrics.lineSpacing() + 10)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        across.setHighlightSections(False)
        across.setStretchLastSection(True)
        for place, digits in enumerate(WIDTHS.values()):
            self.setColumnWidth(place, digits * metrics.horizontalAdvance("0"))
        self.selectionModel().selectionChanged.connect(self._choose)
        self.clicked.connect(self._choose)

    def show_rows(self, board: Board | None, rows: np.ndarray) -> None:
        self.shown.beginResetModel()
        self.shown.board, self.shown.rows, self.shown.worded = board, rows, {}
        self.shown.endResetModel()

    def reword(self) -> None:
        self.shown.worded = {}
        self.viewport().update()

    def _choose(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.chosen.emit(int(self.shown.rows[index.row()]))


def _worded(board: Board, rows: np.ndarray) -> list[tuple[str, ...]]:
    columns, outcome = board.columns(rows), next(iter(board.ranking.risks))
    return [_cells(dict(zip(columns, row, strict=True)), outcome) for row in zip(*columns.values(), strict=True)]


def _cells(line: dict[str, Any], outcome: str) -> tuple[str, ...]:
    def stacked(*texts: str) -> str:
        return "\n".join(filter(None, texts))

    percent = None if line[outcome] is None else round(100 * line[outcome])
    status = "" if line["status"] == "scored" else line["status"]
    seen = line["last_exam_date"] and f"seen {line['last_exam_date']}"
    return (
        f"{line['rank']:,}" if line["rank"] else "–",
        stacked(line["patient_id"], line["name"], line["phone"]),
        stacked(line["urgency"].upper() if line["rank"] else "", status, seen),
        stacked({None: "–", 0: "<1%", 100: ">99%"}.get(percent, f"{percent}%"), "check" if line["problems"] else ""),
        stacked(line["call_status"] if line["rank"] else "", line["call_date"], line["note"][:NOTE_SHOWN]),
        line["reasons"].replace("; ", "\n"),
    )
