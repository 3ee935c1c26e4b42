"""A list of topics on one side, and the chosen one on the other."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from retinatriage_gui.context import Context
from retinatriage_gui.pages.clinic.letterhead import LetterheadTopic
from retinatriage_gui.pages.clinic.logs import AuditTrail, ModelResults
from retinatriage_gui.pages.clinic.safekeeping import Safekeeping
from retinatriage_gui.pages.clinic.settings import SettingsForm
from retinatriage_gui.widgets.parts import column, frame, row, scrolling

BACKUPS_TOPIC = 1


class ClinicPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._history = context.history
        self.topics = QListWidget()
        self.topics.setAccessibleName("Topics")
        self.settings, self.safekeeping = SettingsForm(context), Safekeeping(context)
        self.audit, self.results = AuditTrail(context), ModelResults(context)
        self.letterhead = LetterheadTopic(context)
        stack = QStackedWidget()
        for name, topic in {
            "Settings": scrolling(self.settings),
            "Backups and keys": scrolling(self.safekeeping),
            "Audit trail": self.audit,
            "Results by model": self.results,
            "Letterhead": scrolling(self.letterhead),
        }.items():
            self.topics.addItem(name)
            stack.addWidget(topic)
        self.topics.currentRowChanged.connect(stack.setCurrentIndex)
        self.topics.setCurrentRow(BACKUPS_TOPIC if self._history.reminder else 0)
        side = frame(column(self.topics, margins=(12, 12)), "card")
        side.setFixedWidth(190)
        self.setLayout(row(side, frame(column(stack), "card"), gap=12, margins=(12, 12)))
        self.setFocusProxy(self.topics)

    def showEvent(self, event: QShowEvent) -> None:
        if self._history.reminder == "backup failed":
            self.topics.setCurrentRow(BACKUPS_TOPIC)
