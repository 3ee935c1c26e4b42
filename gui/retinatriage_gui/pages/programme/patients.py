"""The patients behind a figure, in the worklist's order, fetched as the list is scrolled."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QWidget

from retinatriage.programme.worklist import line_of
from retinatriage.records import audit
from retinatriage.records.history import History
from retinatriage.records.plans import Listed, View
from retinatriage.words import counted
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import column, label, row

PAGE = 100


class PatientsBehind(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._history = context.history
        self._numbers: Sequence[int] = ()
        self._asked = 0
        """How many of them have been fetched, or are on their way."""
        self.side, self.count = QComboBox(), label(role="small", wrap=True)
        self.side.setAccessibleName("Which patients")
        self.side.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.listing = Listing[str]("Patients behind the figure", "ID", "Name", "Stage", "Today")
        self.listing.opened.connect(context.patient_wanted.emit)
        self.listing.verticalScrollBar().valueChanged.connect(self._scrolled)
        (top := row(self.side, self.count)).setStretch(1, 1)
        self.setLayout(column(top, self.listing, gap=4))

    def show_patients(self, numbers: Sequence[int], whose: str = "") -> None:
        """Show these patients. Where they are the same as before, the list keeps its length and its place."""
        same = numbers == self._numbers
        count, chosen = (max(self._asked, PAGE), self.listing.chosen()) if same else (PAGE, None)
        self._numbers, self._asked = numbers, 0
        self.listing.show_rows(())
        patients = counted(len(numbers), "patient")
        self.count.setText(f"{patients}{whose}. Enter opens one." if numbers else f"Nobody{whose}.")
        self._fetch(count, chosen)

    def _scrolled(self, value: int) -> None:
        if value and value == self.listing.verticalScrollBar().maximum():
            self._fetch(PAGE)

    def _fetch(self, count: int, chosen: str | None = None) -> None:
        numbers, is_first = self._numbers, not self._asked
        wanted = tuple(numbers[self._asked : self._asked + count])
        self._asked += len(wanted)

        def read(history: History) -> list[Listed]:
            if is_first:
                audit.note_access(history.store, "viewed", detail="patients behind a programme figure")
            return history.plans.page(View(patients=wanted), 0, len(wanted))

        def show(rows: list[Listed]) -> None:
            if numbers is not self._numbers:
                return
            self.listing.add_rows(
                (each.id, (each.id, each.name, each.plan.stage.capitalize(), line_of(each)["prompt"])) for each in rows
            )
            if is_first and rows:
                self.listing.choose(chosen if chosen and chosen in self.listing.things else rows[0].id)

        if wanted:
            self._history.peek(read, show)
