"""The manual's window. It reads only the manual's own files, and follows no link out of them."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut, QTextCursor
from PySide6.QtWidgets import QDialog, QFrame, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from retinatriage_gui.manual.document import ManualPage
from retinatriage_gui.manual.topics import CONTENTS
from retinatriage_gui.theme import Theme
from retinatriage_gui.widgets.parts import STRETCH, button, column, label, row
from retinatriage_resources import manual_folder

PREFERRED_SIZE, TITLE_BAR, SCROLL_BAR = QSize(1120, 820), QSize(0, 40), QSize(16, 0)
SECTIONS_WIDTH, RESIZE_PAUSE_MS = 230, 150


class ManualViewer(QDialog):
    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("Retina Triage manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("public", True)  # It shows no patient, so the idle lock leaves it readable.
        self._theme = theme
        self.page: ManualPage | None = None
        self._trail: list[tuple[Path, int]] = []
        """Each page that was left, and the place in its text that was at the top."""
        self._place = 0
        """The place in the text that the reader has at the top, which a new width or theme must not move."""
        self.text = QTextBrowser(openLinks=False)
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.anchorClicked.connect(self.follow)
        # Only the reader's own scrolling counts. It is announced before the text has moved.
        self.text.verticalScrollBar().actionTriggered.connect(self._note_place, Qt.ConnectionType.QueuedConnection)
        self.sections = QListWidget()
        self.sections.setWordWrap(True)
        self.sections.setFixedWidth(SECTIONS_WIDTH)
        self.sections.currentItemChanged.connect(self._show_section)
        self.sections.itemClicked.connect(self._show_section)
        self.wanted = QLineEdit(placeholderText="Find on this page")
        self.wanted.returnPressed.connect(self._find_next)
        self.not_found = label(role="muted")
        self.wanted.textChanged.connect(self.not_found.clear)
        names = {self.text: "Manual", self.sections: "Sections of this page", self.wanted: "Find on this page"}
        for widget, name in names.items():
            widget.setAccessibleName(name)
        QShortcut(QKeySequence.StandardKey.Find, self, self.wanted.setFocus)
        self.back = button("Back", self._go_back, keys="Alt+Left")
        self.contents = button("Contents", lambda: self._go_to(manual_folder() / CONTENTS), keys="Alt+Home")
        for each in (self.back, self.contents):
            each.setAutoDefault(False)
        bar = row(self.back, self.contents, STRETCH, self.not_found, self.wanted)
        self.setLayout(column(bar, row(self.sections, self.text), margins=(12, 12)))
        self._resized = QTimer(self, singleShot=True, interval=RESIZE_PAUSE_MS)
        self._resized.timeout.connect(self._redraw)
        theme.changed.connect(self._redraw)

    def open_at(self, topic: str) -> None:
        """Show a page and section, given as in `TOPICS`."""
        self.resize(PREFERRED_SIZE.boundedTo(self.screen().availableSize() - TITLE_BAR))
        self.show()
        self.activateWindow()
        path, _, anchor = topic.partition("#")
        self._go_to(manual_folder() / path, anchor)

    def follow(self, link: QUrl) -> None:
        if self.page and link.isRelative():
            path = self.page.path.parent / link.path() if link.path() else self.page.path
            self._go_to(path.resolve(), link.fragment())

    def top_line(self) -> QTextCursor:
        """Return a cursor in the first line that is in view."""
        return self.text.cursorForPosition(self.text.viewport().rect().topLeft())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.page and event.size().width() != event.oldSize().width():
            self._resized.start()

    def _go_to(self, path: Path, anchor: str = "") -> None:
        if self.page:
            self._trail.append((self.page.path, self._place))
        page = self._load(path)
        self.sections.setCurrentRow(list(page.headings).index(anchor) if anchor else 0)
        self.text.setFocus()

    def _go_back(self) -> None:
        path, position = self._trail.pop()
        self._load(path)
        self._scroll_to(position)

    def _redraw(self) -> None:
        """Lay the page out again for a new width or theme, and keep the reader's place."""
        if self.page:
            place, section = self._place, self.sections.currentRow()
            self._load(self.page.path)
            self.sections.setCurrentRow(section)
            self._scroll_to(place)

    def _note_place(self) -> None:
        self._place = self.top_line().position()

    def _load(self, path: Path) -> ManualPage:
        earlier = self.page
        view = self.text.size() - SCROLL_BAR
        self.page = ManualPage(self, path, self._theme.palette, self.devicePixelRatio(), view)
        self.text.setDocument(self.page)
        if earlier:
            earlier.deleteLater()
        self.sections.clear()
        for heading in self.page.headings.values():
            item = QListWidgetItem(heading.text(), self.sections)
            item.setData(Qt.ItemDataRole.UserRole, heading.position())
        self.back.setEnabled(bool(self._trail))
        return self.page

    def _show_section(self, item: QListWidgetItem | None) -> None:
        if item:
            self._scroll_to(item.data(Qt.ItemDataRole.UserRole))

    def _scroll_to(self, position: int) -> None:
        document = self.text.document()
        document.size()  # Qt lays a long page out in steps, and the scroll bar reaches only as far as it has got.
        cursor = QTextCursor(document)
        cursor.setPosition(position)
        self.text.setTextCursor(cursor)
        top = document.documentLayout().blockBoundingRect(cursor.block()).top()
        self.text.verticalScrollBar().setValue(round(top) if position else 0)
        self._place = position

    def _find_next(self) -> None:
        """Select the next match, or after the last one the first."""
        document, wanted = self.text.document(), self.wanted.text()
        match = document.find(wanted, self.text.textCursor())
        if match.isNull():
            match = document.find(wanted)
        if match.isNull():
            self.not_found.setText("Not on this page")
        else:
            self.text.setTextCursor(match)
            self._note_place()
