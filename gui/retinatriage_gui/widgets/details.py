"""What the result pane leaves out: each eye's figures, the decision plot, the blanks and how to read it all."""

from itertools import zip_longest

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from retinatriage.care import wording
from retinatriage.care.result import Assessment
from retinatriage.inputs.vision import EYES
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling
from retinatriage_gui.widgets.risks import Risks

SIZE = QSize(1060, 640)
ROOMY_FROM = 1000
NOTES_WIDTH = 270


class DetailsDialog(QDialog):
    def __init__(self, parent: QWidget, context: Context, assessment: Assessment) -> None:
        super().__init__(parent)
        self.setWindowTitle("Details of the risk")
        self.resize(SIZE.boundedTo(parent.window().size() - QSize(30, 40)))
        self.risks = Risks(context)
        columns = [names for eye in (None, *EYES) if (names := assessment.outcomes_of(eye))]
        grid = list(zip_longest(*columns)) if assessment.is_by_eye else columns
        self.risks.show_risks(assessment, grid, roomy=self.width() >= ROOMY_FROM)
        self.flip = button("Decision plot", self._flip)
        self.flip.setCheckable(True)
        self._how_to_read = label(role="small", wrap=True)
        notes = column(gap=4, margins=(12, 10))
        for heading, texts in wording.details(assessment).items():
            notes.addWidget(label(heading, "heading"))
            for text in texts:
                notes.addWidget(label(text, wrap=True))
            notes.addSpacing(8)
        notes.addStretch(1)
        beside = frame(column(scrolling(frame(notes))), "card")
        beside.setFixedWidth(NOTES_WIDTH)
        figures = frame(column(scrolling(frame(column(self.risks, margins=(12, 10))))), "card")
        foot = row(self.flip, self._how_to_read, STRETCH, button("Close", self.reject))
        foot.setStretch(1, 100)
        self.setLayout(column(row(figures, beside), foot, margins=(12, 8)))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.finished.connect(self.deleteLater)

    def _flip(self) -> None:
        as_decision = self.flip.isChecked()
        self.flip.setText("Waterfall" if as_decision else "Decision plot")
        say(self._how_to_read, wording.DECISION_PLOT if as_decision else "")
        self.risks.use_decision_plot(as_decision)
