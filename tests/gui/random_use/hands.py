"""A user who finds what can be done on the screen, and does any of it, most often what has been tried least."""

import re
from collections import Counter, defaultdict
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
)

from retinatriage.care.encounter import GRADE
from retinatriage_gui.widgets.tiles import RiskTile
from tests.gui.random_use.texts import SLIPS, sensible

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
STRAY_KEYS = (Key.Key_Tab, Key.Key_Return, Key.Key_Escape, Key.Key_Down, Key.Key_Space, Key.Key_Backspace)
VISIT = ("patient_id", "diabetes_years", "hba1c", "age", "right_acuity", "left_field")
WEIGHTS = {
    "click": 6, "type": 1.5, "choose": 1.5, "row": 20, "tab": 1.5, "shortcut": 1.5, "key": 0.3, "computer": 0.15,
    "answer": 14, "visit": 7, "tile": 30,
}  # fmt: skip
LONG_STAY = 4
"""After so many actions in dialogs and menus, every other one is a way out."""
IN_EARNEST = ("answer", "visit")
"""These lead on to all that needs a history or a score, so they do not grow rarer with use."""


def on_screen(parent, kind):
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def usable(surface, kind):
    return [widget for widget in on_screen(surface, kind) if widget.isEnabled() and widget.window() is surface]


class Hands:
    def __init__(self, window, rng):
        self.window, self.rng = window, rng
        self.tried = Counter()
        """How often each thing that was ever on offer has been done."""
        self._stay = 0

    def surface(self):
        """The window, dialog or menu that takes the input."""
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window

    def next_action(self):
        """Its name, and the doing of it."""
        surface = self.surface()
        place = self.window.tabs.tabText(self.window.tabs.currentIndex())
        place = place if surface is self.window else surface.windowTitle() or "menu"
        options, weights, usual = defaultdict(list), {}, 1 + self.tried.total() / 1500
        for kind, weight in WEIGHTS.items():
            for what, action in getattr(self, f"_{kind}s")(surface):
                options[name := f"{place}: {kind} {re.sub(r'[0-9]+', '#', what)}"].append(action)
                self.tried[name] += 0
                weights[name] = weight if kind in IN_EARNEST else weight * usual / (usual + self.tried[name])
        self._stay = self._stay + 1 if surface is not self.window else 0
        if self._stay > LONG_STAY:
            options[name := f"{place}: leave"], weights[name] = [self.way_out()], sum(weights.values())
        (name,) = self.rng.choices([*weights], weights.values())
        self.tried[name] += 1
        return name, self.rng.choice(options[name])

    def way_out(self):
        """A step towards the bare window."""
        surface = self.surface()
        if isinstance(surface, QMessageBox):
            return partial(_click, self.rng.choice(surface.buttons()))
        if surface is self.window.context.history.idle_lock.dialog:
            return partial(self._answer, surface)
        return surface.close

    def _clicks(self, surface):
        for button in usable(surface, QAbstractButton):
            yield button.text() or type(button).__name__, partial(_click, button)
        for action in surface.actions() if isinstance(surface, QMenu) else ():
            yield action.text(), partial(QTest.mouseClick, surface, LEFT, pos=surface.actionGeometry(action).center())

    def _types(self, surface):
        for line in usable(surface, QLineEdit):
            yield _name(line), partial(self._type_anything, line)

    def _type_anything(self, line):
        text = sensible(line, self.rng) if self.rng.random() < 0.75 else self.rng.choice(SLIPS)
        _type(line, text, self.rng.choice((None, Key.Key_Tab, Key.Key_Return)))

    def _chooses(self, surface):
        for box in usable(surface, QComboBox):
            if box.count():
                # Most answers in the form end the score, so they are mostly taken back.
                blank = not box.itemText(0) and self.rng.random() < 0.5
                yield _name(box), partial(_choose, box, 0 if blank else self.rng.randrange(box.count()))

    def _rows(self, surface):
        for view in usable(surface, QAbstractItemView):
            if not isinstance(view, QHeaderView) and (model := QAbstractItemView.model(view)).rowCount():
                yield _name(view), partial(_pick, view, self.rng.randrange(model.rowCount()), self.rng.random() < 0.4)

    def _tabs(self, surface):
        for bar in usable(surface, QTabBar):
            for place in range(bar.count()):
                yield bar.tabText(place), partial(QTest.mouseClick, bar, LEFT, pos=bar.tabRect(place).center())

    def _shortcuts(self, surface):
        for shortcut in surface.findChildren(QShortcut):
            if (owner := shortcut.parent()).isVisible() and owner.window() is surface:
                yield shortcut.key().toString(), partial(_press_shortcut, shortcut)

    def _keys(self, surface):
        for key in STRAY_KEYS:
            yield key.name, partial(QTest.keyClick, surface.focusWidget() or surface, key)

    def _answers(self, surface):
        if isinstance(surface, QDialog) and _main_buttons(surface):
            yield "in earnest", partial(self._answer, surface)
        for box in usable(surface, QComboBox):
            if box.count() and box.placeholderText() and box.currentIndex() < 0:
                # It asks for a file's column of exam results, which is the last.
                yield _name(box), partial(_choose, box, box.count() - 1)

    def _answer(self, dialog):
        for line in usable(dialog, QLineEdit):
            _type(line, sensible(line, self.rng))
        for box in usable(dialog, QComboBox):
            if box.count() > 1 and not box.itemText(0):
                _choose(box, self.rng.randrange(1, box.count()))
        for button in _main_buttons(dialog)[:1]:
            _click(button)

    def _visits(self, surface):
        def type_in(ending):
            for field in form.fields.values():
                if field.text() and field.editor.isVisible():
                    _type(field.editor, "")
            for name in VISIT[: self.rng.randint(3, len(VISIT))]:
                if (line := form.findChild(QLineEdit, name)) and line.isVisible():
                    _type(line, sensible(line, self.rng), Key.Key_Tab)
            for name in GRADE.values() if self.rng.random() < 0.25 else ():
                _choose(form.fields[name].editor, self.rng.choice((1, 1, 2, 3)))
            if ending == "saved":
                QTest.keySequence(surface.focusWidget(), "Ctrl+S")
            elif ending == "with a slip":
                _type(form.fields["systolic_bp"].editor, "1400")

        form = self.window.assess.form
        if surface is self.window and form.isVisible():
            for ending in ("typed in", "saved", "with a slip")[: self.rng.choice((2, 3))]:
                yield ending, partial(type_in, ending)
        elif surface is self.window and self.rng.random() < 0.15:
            yield "begun", partial(QTest.keySequence, surface, "Ctrl+1")

    def _tiles(self, surface):
        for tile in usable(surface, RiskTile):
            if not tile.isChecked():
                yield "of another outcome", partial(_click, tile)

    def _computers(self, surface):
        context = self.window.context
        yield "left idle", context.history.idle_lock.lock
        yield "resized", partial(self.window.resize, *self.rng.choice(((1366, 700), (910, 470))))
        yield "other units", partial(context.change_settings, units=self.rng.choice(("si", "conventional")))
        if self.rng.random() < 0.3:
            yield "other theme", partial(context.change_settings, theme=self.rng.choice(("light", "dark")))


def _name(widget):
    return widget.objectName() or widget.accessibleName() or type(widget).__name__


def _main_buttons(dialog):
    return [button for button in usable(dialog, QAbstractButton) if button.property("role") == "primary"]


def _click(button):
    QTest.mouseClick(button, LEFT, pos=QPoint(min(8, button.width() // 2), button.height() // 2))


def _type(line, text, last_key=None):
    """Each key goes to the field that has the focus by then."""
    line.setFocus()
    if isinstance(line, QLineEdit):
        line.selectAll()
    surface = line.window()
    for key in filter(None, (*(text.encode("ascii", "ignore").decode() or [Key.Key_Backspace]), last_key)):
        QTest.keyClick(surface.focusWidget() or surface, key)


def _choose(box, place):
    box.setFocus()
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(place, 0))
    QTest.keyClick(box.view(), Key.Key_Return)


def _pick(view, row, opened):
    view.scrollTo(index := QAbstractItemView.model(view).index(row, 0))
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
    if opened and view.isVisible():
        QTest.keyClick(view, Key.Key_Return)


def _press_shortcut(shortcut):
    surface = shortcut.parent().window()
    if shortcut.context() != Qt.ShortcutContext.WindowShortcut:
        shortcut.parent().setFocus()
    QTest.keySequence(surface.focusWidget() or surface, shortcut.key())
