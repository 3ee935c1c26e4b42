"""The window: a bar of pages, each built when it is first opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDropEvent, QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabBar, QWidget

from retinatriage.models.superseded import moved_notice
from retinatriage_gui.context import Context
from retinatriage_gui.manual.help_key import HelpKey
from retinatriage_gui.pages.assess.page import AssessPage
from retinatriage_gui.pages.clinic.reminder import Reminder
from retinatriage_gui.preload import Preloader, import_for, is_imported
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row
from retinatriage_gui.worker import Latest

PAGES = {
    "Assess": "assess.page:AssessPage",
    "Patients": "patients.page:PatientsPage",
    "Worklist": "worklist.page:WorklistPage",
    "Validation": "validation.page:ValidationPage",
    "Models": "models:ModelsPage",
    "Clinic": "clinic.page:ClinicPage",
    "Programme": "programme.page:ProgrammePage",
}
FULL_BAR_FROM = 1100
PREFERRED_SIZE = QSize(1320, 800)


def _page_class(name: str) -> Callable[[Context], QWidget]:
    return cast(Callable[[Context], QWidget], resolve_name(f"retinatriage_gui.pages.{PAGES[name]}"))


class _Drops(QObject):
    """Takes a dropped file before any field can, which would type its address."""

    def __init__(self, page: AssessPage) -> None:
        super().__init__(page)
        self._page = page

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QDropEvent) and (urls := event.mimeData().urls())):
            return False
        # Always a copy: accepting a move would let the file manager delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(len(urls) == 1 and urls[0].isLocalFile() and not QApplication.activeModalWidget())
        if event.isAccepted() and event.type() == QEvent.Type.Drop:
            path = Path(urls[0].toLocalFile())
            QTimer.singleShot(0, self, lambda: self._page.open_lab_file(path))
        return True


class Window(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Retina Triage[*]")
        self.context = Context(self)
        self.assess = AssessPage(self.context)
        self._pages: dict[str, QWidget] = {"Assess": self.assess}
        self._typing_in: QWidget = self.assess
        self._stack = QStackedWidget()
        self._stack.addWidget(self.assess)
        self._blank = QWidget()
        self._stack.addWidget(self._blank)
        self._opening, self._preloader = Latest(self.context.engine), Preloader(self.context.engine, _page_class)
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Pages")
        self.tabs.setDrawBase(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for place, name in enumerate(PAGES):
            self.tabs.addTab(name)
            self.tabs.setTabToolTip(place, f"Ctrl+{place + 1}")
            QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self, lambda name=name: self._turn_to(name))
        self.tabs.currentChanged.connect(lambda place: self._turn_to(self.tabs.tabText(place)))
        self.whose = label(self.context.history.title, "small")
        self.context.history.changed.connect(self._follow_history)
        self.context.page_wanted.connect(self.open_page)
        self.context.patient_wanted.connect(
            lambda patient_id: cast(Any, self.open_page("Patients")).open_patient(patient_id)
        )
        self.assess.unsaved_changed.connect(self.setWindowModified)
        self.trouble = Notice(button("Keep these settings", self.context.keep_settings))
        self.moved = Notice(
            button("Recalibrate…", lambda: self.open_page("Validation"), "primary"),
            button("Keep the new model as it is", lambda: self.context.change_settings(superseded="")),
        )
        self.reminder = Reminder(self, self.context)
        self.whose.setMinimumWidth(1)
        self.context.history.changed.connect(self._fit_bar)
        self.help = HelpKey(self, self.context.theme, self._stack.currentWidget)
        bar = frame(row(self.tabs, STRETCH, self.whose, self.reminder, self.help.button, margins=(14, 0)), "bar")
        self.setLayout(column(bar, self.trouble, self.moved, self._stack, gap=0))
        self.context.settings_changed.connect(self._show_trouble)
        self._show_trouble()
        QShortcut(QKeySequence("Ctrl+O"), self, lambda: self.assess.open_lab_file())
        self.setAcceptDrops(True)
        self._drops = _Drops(self.assess)
        self.assess.setFocus()

    def _show_trouble(self) -> None:
        self.trouble.say(self.context.trouble, warning=True)
        superseded = self.context.settings.superseded
        self.moved.say(moved_notice(superseded) if superseded else "", warning=True)

    def _follow_history(self) -> None:
        self.whose.setText(self.context.history.title)
        if self.context.history.state == "open":
            self._preloader.start()

    def open_page(self, name: str) -> QWidget:
        """Show a page at once, building it if need be."""
        self._opening.cancel()
        if name not in self._pages:
            self._pages[name] = _page_class(name)(self.context)
            self._stack.addWidget(self._pages[name])
        self._show(name, self._pages[name])
        return self._pages[name]

    def _turn_to(self, name: str) -> None:
        """Open a page for the user. Until its imports are done a blank stands in, so that no key reaches the last."""
        if not is_imported(name):
            self._show(name, self._blank)
            self._opening.run(partial(import_for, name), lambda _: self._import_and_open(name))
        else:
            self.open_page(name)

    def _import_and_open(self, name: str) -> None:
        """Import a page and build it in two turns, so that the window answers in between."""
        _page_class(name)
        self._opening.run(lambda: name, self.open_page)

    def _show(self, name: str, page: QWidget) -> None:
        if self._stack.currentWidget() is self.assess and (field := self.assess.focusWidget()):
            # Typing goes on where it stopped, and not in the patient's ID.
            self._typing_in = field
        self._stack.setCurrentWidget(page)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(PAGES).index(name))
        (self._typing_in if page is self.assess else page).setFocus()

    def show_on_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize(PREFERRED_SIZE.boundedTo(room))
        if self.size() == PREFERRED_SIZE:
            self.show()
        else:
            self.showMaximized()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bar()

    def _fit_bar(self) -> None:
        """In a narrow window the reminder takes the place of the account's name, so that every tab stays in sight."""
        self.whose.setVisible(self.width() >= FULL_BAR_FROM or self.reminder.isHidden())

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._drops)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.reminder.may_close() and self.assess.may_discard())
        if event.isAccepted():
            self.context.close()
