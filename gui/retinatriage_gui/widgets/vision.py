"""The form's vision tests, with the right and the left eye side by side."""

from collections.abc import Collection
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMenu, QWidget

from retinatriage.inputs.acuity import in_letters
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.field_map import LEVELS
from retinatriage.inputs.vision import DEFICITS, EYES, PER_EYE, TESTS, deficits
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row
from retinatriage_gui.widgets.vision_fields import AcuityField, vision_field

LEGEND = f"Click a location to step through {', '.join(LEVELS[1:])}."


class _Checklist(QMenu):
    """Stays open while its items are ticked."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class VisionSection(QWidget):
    tests_chosen = Signal(object)
    """With the names of the tests that the practice now says it owns."""

    def __init__(self) -> None:
        super().__init__()
        self.fields = {name: vision_field(each) for name, each in PER_EYE.items()}
        self.deficits = {(name, eye): label(role="small") for name in DEFICITS for eye in EYES}
        self.menu = _Checklist(self)
        self.choose = button(
            "Choose tests…", lambda: self.menu.popup(self.choose.mapToGlobal(self.choose.rect().bottomLeft())), "quiet"
        )
        self.choose.setToolTip("Show only the tests that the practice owns")
        self._owned = {test: self.menu.addAction(title) for test, title in TESTS.items()}
        for action in self._owned.values():
            action.setCheckable(True)
        self.menu.triggered.connect(
            lambda: self.tests_chosen.emit(tuple(test for test, action in self._owned.items() if action.isChecked()))
        )
        self._blocks = {test: self._block(test) for test in TESTS}
        heading = row(label("Vision", "heading"), STRETCH, self.choose)
        self.setLayout(column(heading, *self._blocks.values(), gap=4))
        for field in self.fields.values():
            field.changed.connect(self._show_deficits)

    def follow_in_tab_order(self, before: QWidget) -> None:
        stops = (stop for field in self.fields.values() for stop in field.stops())
        for first, second in pairwise([before, *stops, self.choose]):
            QWidget.setTabOrder(first, second)

    def show_tests(self, owned: Collection[str], wanted: bool) -> None:
        """A test that holds a value always shows, so that nothing is scored or saved unseen."""
        filled = {PER_EYE[name].test for name, field in self.fields.items() if field.text()}
        for test, block in self._blocks.items():
            self._owned[test].setChecked(test in owned)
            block.setVisible(test in filled or (wanted and test in owned))
        self.setVisible(wanted or bool(filled))

    def show_changes(self, given: Checked) -> None:
        for name, field in self.fields.items():
            if isinstance(field, AcuityField):
                field.show_change(given.entries.get(name), given.earlier.get(name, ()))

    def _block(self, test: str) -> QWidget:
        measures = dict.fromkeys(each.measure for each in PER_EYE.values() if each.test == test)
        pairs: list[list[QWidget]] = [[self.fields[f"{eye}_{measure}"] for eye in EYES] for measure in measures]
        pairs += (
            [self.deficits[name, eye] for eye in EYES] for name, (_, dark) in DEFICITS.items() if dark in measures
        )
        layout = column(gap=4)
        for pair in pairs:
            layout.addLayout(line := row(gap=12))
            for each in pair:
                line.addWidget(each, 1, Qt.AlignmentFlag.AlignTop)
        if test == "field":
            layout.addWidget(label(LEGEND, "small", wrap=True))
        return frame(layout)

    def _show_deficits(self) -> None:
        entries = check({name: field.text() for name, field in self.fields.items()}).entries
        for (name, eye), line in self.deficits.items():
            letters = deficits(entries, eye).get(name)
            line.setText("" if letters is None else f"{name}: {in_letters(letters)}")
