"""What the other installed models say about the same patient, beside the clinic's own."""

from functools import partial

from PySide6.QtWidgets import QDialog, QStackedWidget, QTabBar, QWidget

from retinatriage.care.assessment import assess_checked
from retinatriage.care.panel import readable, takes_eye_tests
from retinatriage.care.result import Assessment
from retinatriage.care.wording import model_title
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.eyes import result_names
from retinatriage.models.library import model_ids
from retinatriage.models.pack import Pack
from retinatriage.settings import Settings
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.card import CardView
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, scrolling
from retinatriage_gui.widgets.result import Result
from retinatriage_gui.worker import Latest

NOTE = "Other models are not saved and never change the action. Where they disagree, the risk is less certain."


class Opinions(QDialog):
    def __init__(self, parent: QWidget, context: Context, assessment: Assessment) -> None:
        super().__init__(parent)
        self.setWindowTitle("Other models")
        self._latest = Latest(context.engine)
        self._opinions: list[tuple[Pack, Assessment]] = []
        self.own, self.other, self.card = (
            Result(context, with_action=False),
            Result(context, with_action=False),
            CardView(context),
        )
        self.own.show_assessment(assessment)
        self.tabs, self._title, self._sides = QTabBar(), label(role="heading"), QStackedWidget()
        self.tabs.setAccessibleName("Other models")
        self.tabs.setDrawBase(False)
        self.tabs.currentChanged.connect(self._show)
        self._sides.addWidget(scrolling(self.other))
        self._sides.addWidget(self.card)
        self.flip = button("About this model", self._flip)
        own_title = label(f"In use: {model_title(assessment.model.id)}", "heading")
        sides = row(
            frame(column(row(own_title, margins=(16, 8)), scrolling(self.own), gap=0), "card"),
            frame(column(row(self._title, margins=(16, 8)), self._sides, gap=0), "card"),
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        foot = row(label(NOTE, "small", wrap=True), self.flip, button("Close", self.reject))
        foot.setStretch(0, 1)
        self.setLayout(column(row(STRETCH, self.tabs), sides, foot, margins=(12, 8)))
        self.resize(parent.window().width() - 30, parent.window().height() - 40)
        self.finished.connect(self._latest.cancel)
        self.finished.connect(self.deleteLater)
        self._latest.run(partial(_opinions, assessment, context.settings), self._list)

    def _list(self, opinions: list[tuple[Pack, Assessment]]) -> None:
        self._opinions = opinions
        self._title.setText("No other installed model can estimate the same outcomes from these entries.")
        self.flip.setVisible(bool(opinions))
        for pack, _ in opinions:
            self.tabs.addTab(model_title(pack.id))

    def _show(self, place: int) -> None:
        pack, opinion = self._opinions[place]
        self._title.setText(model_title(pack.id))
        self.card.show_pack(pack)
        self.other.show_assessment(opinion)

    def _flip(self) -> None:
        self._sides.setCurrentIndex(1 - self._sides.currentIndex())
        self.flip.setText("Waterfall" if self._sides.currentIndex() else "About this model")


def _opinions(assessment: Assessment, settings: Settings) -> list[tuple[Pack, Assessment]]:
    """Of the models that had no part in it, those that give this patient a number for one of its outcomes."""
    used = {model.id for model in (assessment.model, *assessment.other_models)}
    given, found = Checked(assessment.all_inputs, {}, assessment.date), []
    for pack in readable(name for name in model_ids() if name not in used):
        # A model that takes vision tests has no opinion of its own without one.
        if PER_EYE.keys().isdisjoint(pack.inputs) or takes_eye_tests(pack, assessment.all_inputs):
            opinion = assess_checked(given, pack, settings)
            if opinion.outcomes.keys() & assessment.outcomes.keys() & set(result_names(pack)):
                found.append((pack, opinion))
    return found
