"""The fields of a visit, in sections."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Text
from retinatriage_gui.widgets.fields import Field, QuantityField, TextField, field_for
from retinatriage_gui.widgets.parts import STRETCH, column, frame, label

COLUMNS = 3
SECTIONS = {
    "Diabetes": ("age", "sex", "diabetes_type", "diabetes_years", "diagnosis_date", "insulin"),
    "Measurements": ("hba1c", "systolic_bp", "diastolic_bp", "hemoglobin", "urine_acr", "bun"),
    "Eyes": (
        *("sudden_symptoms", "known_retinopathy", "known_oedema"),
        *("last_exam_date", "last_exam_grade", "previous_exam_clear", "pregnant"),
    ),
}
HINTS = {
    "sudden_symptoms": "Sudden loss of vision, new floaters or flashes, a curtain, or severe pain",
    "diagnosis_date": "Gives the duration, if that is blank",
    "birth_date": "Gives the age, if that is blank",
}


class Form(QWidget):
    changed = Signal()
    """An input changed; the patient's ID and name are no inputs."""

    def __init__(self) -> None:
        super().__init__()
        self.patient_id, self.name = TextField(Text("patient_id", "Patient ID")), TextField(Text("name", "Name"))
        self.fields: dict[str, Field] = {}
        self._si = False
        self._more: list[Field] = []
        self._more_grid = _grid()
        self._more_section = frame(column(label("Other inputs", "heading"), self._more_grid, gap=4))
        self._more_section.hide()
        sections = {"Patient": [self.patient_id, self.name, self._add("birth_date")]}
        sections |= {heading: [self._add(name) for name in names] for heading, names in SECTIONS.items()}
        blocks = (column(label(heading, "heading"), _grid(fields), gap=4) for heading, fields in sections.items())
        self.setLayout(column(*blocks, self._more_section, STRETCH, gap=12, margins=(16, 12)))

    def values(self) -> dict[str, str]:
        return {name: text for name, field in self.fields.items() if (text := field.text())}

    def set_values(self, values: Mapping[str, str]) -> None:
        """Replace every input."""
        self.fill(dict.fromkeys(self.fields, "") | dict(values))

    def fill(self, values: Mapping[str, str]) -> None:
        """Set these inputs, adding a field for any that the form lacks."""
        self.include(values)
        with QSignalBlocker(self):
            for name, text in values.items():
                self.fields[name].set_text(text)
        self.changed.emit()

    def include(self, names: Iterable[str]) -> None:
        last = [*self.fields.values()][-1]
        added = [self._add(name) for name in names if name not in self.fields]
        for field in added:
            self._more_grid.addWidget(field, *divmod(len(self._more), COLUMNS))
            self._more.append(field)
            self._more_section.show()
        for before, after in pairwise([last, *added]):
            QWidget.setTabOrder(before.editor, after.editor)

    def use_si(self, si: bool) -> None:
        self._si = si
        for field in self.fields.values():
            if isinstance(field, QuantityField):
                field.use_si(si)

    def show_problems(self, problems: Mapping[str, str]) -> None:
        for name, field in self.fields.items():
            field.show_problem(problems.get(name, ""))

    def show_derived(self, derived: Mapping[str, str]) -> None:
        """Show in grey the age and duration that follow from dates."""
        for name, field in self.fields.items():
            if isinstance(field, QuantityField):
                field.line.setPlaceholderText(derived.get(name, ""))

    def _add(self, name: str) -> Field:
        field = self.fields[name] = field_for(CATALOGUE[name])
        field.setToolTip(HINTS.get(name, ""))
        field.changed.connect(self.changed)
        if isinstance(field, QuantityField):
            field.use_si(self._si)
        return field


def _grid(fields: Iterable[Field] = ()) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(6)
    for place in range(COLUMNS):
        grid.setColumnStretch(place, 1)
    for place, field in enumerate(fields):
        grid.addWidget(field, *divmod(place, COLUMNS))
    return grid
