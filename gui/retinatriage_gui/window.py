"""The window: a bar of pages, each built when it is first opened."""

from pkgutil import resolve_name

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.page import AssessPage
from retinatriage_gui.widgets.parts import STRETCH, column, frame, label, row

PAGES = {
    "Assess": "assess.page:AssessPage",
    "Patients": "patients.page:PatientsPage",
    "Worklist": "worklist.page:WorklistPage",
    "Validation": "validation.page:ValidationPage",
    "Models": "models:ModelsPage",
    "Clinic": "clinic.page:ClinicPage",
}
PREFERRED_SIZE = QSize(1320, 800)


class Window(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Retina Triage[*]")
        self.context = Context(self)
        self.assess = AssessPage(self.context)
        self._pages: dict[str, QWidget] = {"Assess": self.assess}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.assess)
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Pages")
        self.tabs.setDrawBase(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for place, name in enumerate(PAGES):
            self.tabs.addTab(name)
            self.tabs.setTabToolTip(place, f"Ctrl+{place + 1}")
            QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self, lambda name=name: self.open_page(name))
        self.tabs.currentChanged.connect(lambda place: self.open_page(self.tabs.tabText(place)))
        self.whose = label(self.context.history.title, "small")
        self.context.history.changed.connect(lambda: self.whose.setText(self.context.history.title))
        self.context.page_wanted.connect(self.open_page)
        self.assess.unsaved_changed.connect(self.setWindowModified)
        self.setLayout(column(frame(row(self.tabs, STRETCH, self.whose, margins=(14, 0)), "bar"), self._stack, gap=0))
        self.assess.setFocus()

    def open_page(self, name: str) -> QWidget:
        if name not in self._pages:
            self._pages[name] = resolve_name(f"retinatriage_gui.pages.{PAGES[name]}")(self.context)
            self._stack.addWidget(self._pages[name])
        self._stack.setCurrentWidget(page := self._pages[name])
        self.tabs.setCurrentIndex(list(PAGES).index(name))
        page.setFocus()
        return page

    def show_on_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize(PREFERRED_SIZE.boundedTo(room))
        if self.size() == PREFERRED_SIZE:
            self.show()
        else:
            self.showMaximized()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.assess.may_discard())
        if event.isAccepted():
            self.context.close()
