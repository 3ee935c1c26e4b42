"""The fields of a visit, in sections, below the red flags, which never scroll."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from retinatriage.care.encounter import EXAM_FIELDS, FIELDS, GRADE, NOTE, TREATED, VISIT_DATE
from retinatriage.care.state import PatientState
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.kinds import Text
from retinatriage.inputs.text import LONGEST_NOTE
from retinatriage.inputs.vision import PER_EYE
from retinatriage.settings import Settings
from retinatriage_gui.widgets.field_grid import FieldGrid
from retinatriage_gui.widgets.field_kinds import field_for
from retinatriage_gui.widgets.fields import IN_USE, IN_USE_MARK, DateField, Field, TextField, TickField, go_to
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling
from retinatriage_gui.widgets.quantity_field import QuantityField
from retinatriage_gui.widgets.red_flags import RedFlags

if TYPE_CHECKING:
    from retinatriage_gui.widgets.vision import VisionSection

NARROWEST, WIDE_FROM = 420, 580
DIABETES = ("age", "sex", "diabetes_type", "diabetes_years", "diagnosis_date", "insulin", "pregnant", "delivery_date")
MEASUREMENTS = ("hba1c", "systolic_bp", "diastolic_bp", "hemoglobin", "urine_acr", "bun")
EARLIER_EXAMS = (
    *("last_exam_date", "last_exam_grade", "previous_exam_clear", "known_retinopathy"),
    *("known_oedema", *EYE_GRADES, "stable_treated"),
)
FURTHER = {
    "delivery_date": (("pregnant",), ("yes",)),
    **dict.fromkeys(EYE_GRADES, (("last_exam_grade",), GRADES_WITH_RETINOPATHY)),
    "stable_treated": (("last_exam_grade",), ("proliferative",)),
    TREATED: (tuple(GRADE.values()), ("proliferative",)),
}
"""The fields that show once one of some others has one of these answers."""
CAPTIONS = {
    "right_grade": "Right eye then",
    "left_grade": "Left eye then",
    "known_oedema": "Known oedema",
    "previous_exam_clear": "Exam before that clear",
}
HINTS = {
    **dict.fromkeys(EYE_GRADES, "At the last exam. Mild retinopathy in both eyes progresses faster than in one"),
    **dict.fromkeys(("stable_treated", TREATED), "A specialist has treated the retinopathy, and it is not active"),
    **dict.fromkeys(GRADE.values(), "Only for an exam that was done at this visit"),
    "delivery_date": "Expected or past. Exams continue for a year after it",
    "previous_exam_clear": "Whether the exam before the last one also found no retinopathy",
    "diagnosis_date": "Gives the duration, if that is blank. A year or a month is enough",
    "birth_date": "Gives the age, if that is blank. A year alone gives only the age",
}
UNTICKED = "The note may tell of a red flag. If so, tick it at the top: a note changes no action."


class Form(QWidget):
    changed = Signal()
    """A value changed; the patient's ID and name are no values."""
    settings_wanted = Signal(object)
    """With the settings to change, by name."""
    vision_built = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, Field] = {}
        self.vision: VisionSection | None = None
        """Built when it is first wanted."""
        self._settings = Settings()
        self._used: Collection[str] = ()
        self._from_record: dict[str, str] = {}

        self.red_flags = RedFlags()
        for name, field in self.red_flags.fields.items():
            self._adopt(name, field)
        self.patient_id, self.name = TextField(Text("patient_id", "Patient ID")), TextField(Text("name", "Name"))
        self.visit_date = DateField(FIELDS[VISIT_DATE], "Today")
        self.vision_button = button("Vision tests", self._toggle_vision, "quiet", "Ctrl+T")
        self.vision_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._legend = label(role="small")
        self._lay_out()
        self.fields["systolic_bp"].changed.connect(self._split_pressures)
        urea = self.fields["bun"]
        assert isinstance(urea, QuantityField)
        # Only in mmol/L are urea and its nitrogen the same number.
        urea.unit.currentIndexChanged.connect(lambda is_si: urea.set_caption("Urea" if is_si else urea.spec.label))
        self.changed.connect(self._ask_further)
        self.changed.connect(self._check_note)
        self._ask_further()

    def _lay_out(self) -> None:
        about = [self.patient_id, self.name, self._add("birth_date"), self._adopt(VISIT_DATE, self.visit_date)]
        patient, diabetes = FieldGrid(about, narrow=2), FieldGrid(map(self._add, DIABETES))
        measured, earlier = FieldGrid(map(self._add, MEASUREMENTS)), FieldGrid(map(self._add, EARLIER_EXAMS))
        exam = FieldGrid((self._add(name) for name in EXAM_FIELDS if name != TREATED), narrow=2)
        treated = self._adopt(TREATED, TickField(FIELDS[TREATED]))
        note = TextField(FIELDS[NOTE], "Note on this visit")
        note.caption.hide()
        note.line.setMaxLength(LONGEST_NOTE)
        self._last = self._adopt(NOTE, note)
        self.note_hint = label(role="error", wrap=True)
        self.note_hint.hide()
        self._more = FieldGrid()
        self._more_section = frame(column(label("Other inputs", "heading"), self._more, gap=2))
        self._more_section.hide()
        self._grids = self.red_flags.grid, patient, diabetes, measured, earlier, exam, self._more
        self._this_visit = column(
            row(label("Eye exam at this visit", "heading"), STRETCH, treated, self.vision_button), exam, gap=0
        )
        sections = (
            patient,
            column(row(label("Diabetes", "heading"), STRETCH, self._legend), diabetes, measured, gap=3),
            column(label("Eyes before this visit", "heading"), earlier, gap=2),
            self._this_visit,
        )
        rest = note, self.note_hint, self._more_section, STRETCH
        self.area = scrolling(frame(column(*sections, *rest, gap=7, margins=(12, 4))))
        self.setLayout(column(column(self.red_flags, margins=(4, 4)), self.area, gap=0))
        self.setMinimumWidth(NARROWEST)
        below = (field for grid in (patient, diabetes, measured, earlier, exam) for field in grid.fields)
        for before, after in pairwise((*self.red_flags.fields.values(), *below, treated, note)):
            QWidget.setTabOrder(before, after)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for grid in self._grids:
            grid.reflow(self.width() >= WIDE_FROM)

    def values(self) -> dict[str, str]:
        """Return what is filled in, less what only repeats the record. An earlier visit's record may lack that."""
        return self.shown() if self.visit_date.text() else self._typed()

    def _typed(self) -> dict[str, str]:
        return {name: text for name, text in self.shown().items() if self._from_record.get(name) != text}

    def shown(self) -> dict[str, str]:
        return {name: text for name, field in self.fields.items() if (text := field.text())}

    def takes(self, name: str) -> bool:
        return name in FIELDS or CATALOGUE.takes(name)

    def set_values(self, values: Mapping[str, str]) -> None:
        """Replace every value."""
        self.fill(dict.fromkeys(self.fields, "") | dict(values))

    def fill(self, values: Mapping[str, str]) -> None:
        """Set these values, adding a field for any that the form lacks. Those of a pack that is gone are left out."""
        values = {name: text for name, text in values.items() if self.takes(name)}
        self._from_record = {name: text for name, text in self._from_record.items() if name not in values}
        self._include(values)
        if not PER_EYE.keys().isdisjoint(values):
            self._built_vision()
        with QSignalBlocker(self):
            for name, text in values.items():
                self.fields[name].set_text(text)
        self._show_vision()
        self.changed.emit()

    def fill_from_record(self, values: Mapping[str, str]) -> None:
        """Show these in the blank fields, in place of those that an earlier record gave."""
        typed = self._typed()
        earlier, self._from_record = self._from_record, {n: text for n, text in values.items() if n not in typed}
        with QSignalBlocker(self):
            for name in (earlier.keys() | values.keys()) - typed.keys():
                if earlier.get(name) != values.get(name):
                    self.fields[name].suggest(values.get(name, ""))

    def include(self, names: Collection[str]) -> None:
        """Mark the inputs that the model uses, and give each a field. The vision tests wait to be opened."""
        self._used = names
        self._renew_own_fields()
        self._include(names)
        say(self._legend, f"{IN_USE_MARK} {IN_USE}" if names else "")
        for name, field in self.fields.items():
            field.show_use(name in names)

    def follow(self, settings: Settings) -> None:
        earlier, self._settings = self._settings, settings
        for field in self.fields.values() if settings.units != earlier.units else ():
            self._use_units(field)
        self._show_vision()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        for name, field in self.fields.items():
            field.show_problem(problems.get(name, ""))

    def show_derived(self, given: Checked) -> None:
        """Show in grey what the result takes for each blank, from a date or the record, and any change in acuity."""
        sources = given.sources if isinstance(given, PatientState) else {}
        for name in (*DIABETES, *MEASUREMENTS, *EARLIER_EXAMS, *(field.spec.name for field in self._more.fields)):
            self.fields[name].show_standing(given.entries.get(name), sources.get(name, ""))
        if self.vision:
            self.vision.show_changes(given)

    def _include(self, names: Iterable[str]) -> None:
        for field in [self._add(name) for name in names if name not in self.fields and name not in PER_EYE]:
            self._more.append(field)
            self._more_section.show()
            QWidget.setTabOrder(self._last, field)
            self._last = field

    def _renew_own_fields(self) -> None:
        """Replace the field of a pack's own input, if a later pack has declared it otherwise."""
        for old in list(self._more.fields):
            if old.spec != CATALOGUE[old.spec.name]:
                new = self._add(old.spec.name)
                self._more.swap(old, new)
                QWidget.setTabOrder(old, new)
                self._last = new if self._last is old else self._last
                if type(new) is type(old) and not isinstance(new, QuantityField):
                    new.set_text(old.text())
                elif isinstance(new, QuantityField) and isinstance(old, QuantityField):
                    new.set_text(old.text() if new.unit.currentText() == old.unit.currentText() else "")
                old.deleteLater()
                self.changed.emit()

    def _ask_further(self) -> None:
        """Show the fields for the questions that answers have raised. One that holds a value always shows."""
        for name, (asked, answers) in FURTHER.items():
            field = self.fields[name]
            is_raised = any(self.fields[each].text() in answers for each in asked)
            field.setHidden(not (is_raised or field.text() or field.editor.hasFocus()))

    def _check_note(self) -> None:
        """A note changes no action, so a red flag that is only written there would be lost."""
        is_lost = False
        if (note := self.fields[NOTE].text()) and not self.red_flags.is_raised():
            from retinatriage.inputs.symptoms_in_notes import symptoms_in

            is_lost = bool(symptoms_in(note).new)
        if is_lost and self.note_hint.isHidden():
            QTimer.singleShot(0, self, lambda: self.area.ensureWidgetVisible(self.note_hint))
        say(self.note_hint, UNTICKED if is_lost else "")

    def _split_pressures(self) -> None:
        """Pressures are written 140/90: the stroke moves on to the second field."""
        systolic, diastolic = self.fields["systolic_bp"], self.fields["diastolic_bp"]
        assert isinstance(systolic, TextField)
        if both := re.fullmatch(r"\s*(\d+)\s*/\s*(\d*)\s*(?:mm ?hg)?", systolic.line.text(), re.IGNORECASE):
            systolic.set_text(both[1])
            if both[2]:
                diastolic.set_text(both[2])
            diastolic.setFocus(Qt.FocusReason.TabFocusReason)

    def _add(self, name: str) -> Field:
        field = field_for(FIELDS.get(name) or CATALOGUE[name])
        field.set_caption(CAPTIONS.get(name, field.spec.label))
        return self._adopt(name, field)

    def _adopt(self, name: str, field: Field) -> Field:
        self.fields[name] = field
        field.set_hint(HINTS.get(name, ""))
        field.changed.connect(self.changed)
        field.show_use(name in self._used)
        self._use_units(field)
        return field

    def _use_units(self, field: Field) -> None:
        if isinstance(field, QuantityField):
            field.use_si(self._settings.units == "si")

    def _built_vision(self) -> "VisionSection":
        if not self.vision:
            from retinatriage_gui.widgets.vision import VisionSection

            self.vision = VisionSection()
            self.vision.tests_chosen.connect(lambda tests: self.settings_wanted.emit({"vision_tests": tests}))
            self._this_visit.addWidget(self.vision)
            self.vision.follow_in_tab_order(self.fields[TREATED].editor)
            for name, field in self.vision.fields.items():
                self._adopt(name, field)
            self.vision_built.emit()
        return self.vision

    def _show_vision(self) -> None:
        wanted = self._settings.vision_open
        self.vision_button.setText("Hide vision tests" if wanted else "Vision tests")
        if wanted or self.vision:
            self._built_vision().show_tests(self._settings.vision_tests, wanted)

    def _toggle_vision(self) -> None:
        self.settings_wanted.emit({"vision_open": not self._settings.vision_open})
        if self._settings.vision_open:
            # Once the layout has made room for it.
            QTimer.singleShot(0, self, self._go_to_vision)

    def _go_to_vision(self) -> None:
        vision = self._built_vision()
        go_to(next((field for field in vision.fields.values() if field.isVisible()), vision.choose))
