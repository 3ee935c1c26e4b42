"""The fields for an acuity and for a field screening."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from operator import itemgetter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QStackedWidget, QWidget

from retinatriage.inputs.acuity import Acuity, change, conversion
from retinatriage.inputs.field_map import UNRELIABLE, FieldScreening, write_map
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.vision import Eye, PerEye
from retinatriage_gui.widgets.field_kinds import field_for
from retinatriage_gui.widgets.field_map import FieldMap
from retinatriage_gui.widgets.fields import Field, TextField
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, set_role

MOST_READINGS = 3


class AcuityField(TextField):
    """Echoes the other notations. For a bare number it offers the readings, and takes none unasked."""

    def __init__(self, spec: Acuity) -> None:
        super().__init__(spec)
        self._spec = spec
        self.line.setToolTip(spec.accepts)
        self.echo, self.since = label(role="small"), label(role="small")
        self.readings = [button("", partial(self._choose, place)) for place in range(MOST_READINGS)]
        for each in self.readings:
            set_role(each, "chip")
        # The two take turns in the same room, so that the fields below stay where they are.
        self._below = QStackedWidget()
        self._below.addWidget(frame(column(self.echo, self.since, gap=0)))
        self._below.addWidget(frame(row(label("Which?", "small"), *self.readings, STRETCH, gap=3)))
        self._below.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.rows.addWidget(self._below)
        self.line.textChanged.connect(self._echo)

    def stops(self) -> list[QWidget]:
        return [self.line, *self.readings]

    def show_problem(self, message: str) -> None:
        super().show_problem(message)
        readings = self._spec.readings(self.text()) if message else []
        for place, answer in enumerate(self.readings):
            answer.setVisible(place < len(readings))
        for answer, reading in zip(self.readings, readings, strict=False):
            answer.setText(reading.typed)
            answer.setToolTip(conversion(reading))
            answer.setAccessibleName(f"{self._spec.label} is {reading.typed}: {conversion(reading)}")
        self._below.setCurrentIndex(int(bool(readings)))

    def show_change(self, now: Entry | None, earlier: Sequence[tuple[date, Entry]]) -> None:
        """Against the last visit on an earlier day, if there is one."""
        day, then = min(earlier, key=itemgetter(0), default=(None, None))
        self.since.setText(f"{change(then, now).capitalize()} since {day}" if then and now else "")
        self.since.setToolTip(f"It was {then.typed}" if then else "")

    def description(self) -> str:
        return " ".join(filter(None, (self.echo.text(), self.since.text(), super().description())))

    def _echo(self) -> None:
        entry = _read(self._spec, self.text())
        self.echo.setText(conversion(entry) if entry else "")
        self.show_problem("")

    def _choose(self, place: int) -> None:
        self.setFocus()
        self.set_text(self.readings[place].text())


class ScreeningField(TextField):
    """The line holds the result. The map and the buttons write into it, and follow what is typed there."""

    def __init__(self, spec: FieldScreening, eye: Eye) -> None:
        super().__init__(spec)
        self._spec = spec
        self.line.setToolTip(spec.accepts)
        self.line.setPlaceholderText("normal, or a count")
        self.map = FieldMap(eye)
        self.normal = button("Normal", lambda: self.set_text(write_map({})))
        self.unreliable = QCheckBox("Unreliable")
        self.unreliable.setToolTip("Two or more of three fixation errors or false positives. It counts as unknown.")
        for each in (self.normal, self.unreliable):
            each.setAccessibleName(f"{spec.label}: {each.text().lower()}")
            each.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.rows.addSpacing(2)
        self.rows.addLayout(row(STRETCH, self.map, STRETCH))
        self.rows.addLayout(row(STRETCH, self.normal, self.unreliable, STRETCH, gap=6))
        self.line.textChanged.connect(self._follow)
        self.map.edited.connect(self._write)
        self.unreliable.clicked.connect(self._mark)

    def stops(self) -> list[QWidget]:
        return [self.line, *self.map.locations.values()]

    def set_text(self, text: str) -> None:
        super().set_text(text)
        self.line.setCursorPosition(0)

    def _levels(self) -> dict[str, int]:
        return self._spec.levels(entry) if (entry := _read(self._spec, self.text())) else {}

    def _follow(self) -> None:
        entry, levels = _read(self._spec, self.text()), self._levels()
        self.map.show_levels(levels if levels or (entry and entry.value == 0) else None)
        self.unreliable.setChecked(bool(entry and entry.value == UNRELIABLE))

    def _write(self, levels: Mapping[str, int]) -> None:
        self.set_text(write_map(levels, not self.unreliable.isChecked()))

    def _mark(self, unreliable: bool) -> None:
        """Taking the mark off a result with no map leaves it unknown, not normal."""
        levels = self._levels()
        self.set_text(write_map(levels, not unreliable) if levels or unreliable else "")


def vision_field(each: PerEye) -> Field:
    if isinstance(each.spec, FieldScreening):
        return ScreeningField(each.spec, each.eye)
    return AcuityField(each.spec) if isinstance(each.spec, Acuity) else field_for(each.spec)


def _read(spec: Acuity | FieldScreening, text: str) -> Entry | None:
    try:
        return spec.read(text)
    except UnreadableError:
        return None
