"""The form beside its result, and the buttons that act on them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from retinatriage.care.encounter import EXAM_FIELDS, VISIT_DATE, as_typed
from retinatriage.care.result import Assessment
from retinatriage.care.wording import WITHOUT_RECORD
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.typed_dates import spelled
from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.doubts import Doubts
from retinatriage_gui.pages.assess.live import LiveResult
from retinatriage_gui.pages.assess.past_visit import PastVisit
from retinatriage_gui.pages.assess.patient_lookup import PatientLookup
from retinatriage_gui.pages.assess.saving import Saving
from retinatriage_gui.pages.assess.units_question import UnitsQuestion
from retinatriage_gui.pages.assess.visit import EXAMPLE, Older, Typed
from retinatriage_gui.pages.assess.visit_controller import VisitController
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.fields import go_to
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.paper_buttons import PaperButtons
from retinatriage_gui.widgets.parts import button, column, frame, label, row, scrolling
from retinatriage_gui.widgets.result import Result

if TYPE_CHECKING:
    from retinatriage.care.record import Chart, Record

WARM_UP_AFTER_MS = 30
"""From the first paint: lets the form reach the screen before the engine's imports compete with it."""
CORRECTING = "Correcting the visit of {}."
RETIRED = "Withdrawn or corrected since. These values are not saved."


class AssessPage(QWidget):
    unsaved_changed = Signal(bool)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._painted = context, False
        self.form, self.result = Form(), Result(context)
        self.controller = VisitController(self.form)
        self._live = LiveResult(context, self.form, self.result)
        self._saving = Saving(context, self.controller)
        self.save_button = button("Save", self.save, "primary", "Ctrl+S")
        self.new_button = button("New patient", self.new_patient, keys="Ctrl+N")
        self.lab_button = button("Lab file…", self.open_lab_file)
        self.lab_button.setToolTip("Open a FHIR or HL7 lab file (Ctrl+O), or drop one on the window")
        self.example_button = button("Fictional example", self.show_example, "quiet")
        self.status = label(role="small", wrap=True)
        self.doubts = Doubts(self.controller)
        self.last_values = PatientLookup(context, self.controller)
        self.past_visit = PastVisit()
        self.units = UnitsQuestion(context, self.form)
        self.paper = PaperButtons(
            context,
            self.result,
            lambda: self.controller.typed().owner,
            lambda: {} if self.past_visit.is_overtaken else self.controller.dates(),
            self._for_paper,
            self._once_on_record,
        )
        self.opinions = button("Other models…", self._show_opinions, "link")
        self._lay_out()

        self.controller.changed.connect(self._refresh)
        self.doubts.answered.connect(self.last_values.look_up)
        self.last_values.changed.connect(self._follow_chart)
        self._saving.said.connect(self.status.setText)
        self._saving.saved.connect(self._refresh)
        self._saving.saved.connect(self.last_values.look_up)
        self.form.settings_wanted.connect(lambda changes: context.change_settings(**changes))
        context.visit_wanted.connect(self._start_visit)
        context.correction_wanted.connect(self._start_correction)
        context.history.restored.connect(self._detach)
        context.history.patient_gone.connect(self._let_go)
        context.settings_changed.connect(self._follow_settings)
        context.settings_changed.connect(self._refresh)
        self.form.follow(context.settings)
        self.form.vision_built.connect(self._follow_settings)
        self.setFocusProxy(self.form.patient_id)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(WARM_UP_AFTER_MS, self, self._follow_settings)

    def _lay_out(self) -> None:
        buttons = row(
            self.save_button, self.new_button, self.lab_button, self.status, self.example_button, margins=(12, 7)
        )
        buttons.setStretch(3, 1)
        form = frame(column(self.form, buttons, gap=0), "card")
        form.setMaximumWidth(720)
        self.result.add_on_top(
            self.doubts.other_patient, self.doubts.other_day, self.past_visit, self.units, self.last_values
        )
        self.result.add_below(self.opinions)
        result = frame(column(scrolling(self.result), row(self.paper, margins=(8, 7)), gap=0), "card")
        layout = row(form, result, margins=(8, 8))
        layout.setStretch(0, 10)
        layout.setStretch(1, 11)
        self.setLayout(layout)

    def may_discard(self) -> bool:
        question = "What is typed in the form has not been saved."
        return not self.controller.is_unsaved() or confirm(self, "Discard unsaved typing?", question, "Discard")

    def new_patient(self) -> None:
        self._begin(Typed())

    def show_example(self) -> None:
        if self._begin(EXAMPLE):
            self.status.setText("This patient is fictional.")

    def save(self) -> None:
        self.save_then(lambda: None)

    def save_then(self, done: Callable[[], object]) -> None:
        """Save whatever is unsaved. `done` follows only once this visit is in the history."""
        typed = self.controller.typed()
        if self._live.problems:
            self._live.complain()
            self._cannot_save("correct the marked value", self.form.fields[next(iter(self._live.problems))])
        elif not typed.patient_id:
            self._cannot_save("type a patient ID", self.form.patient_id)
        elif not typed.values.keys() - {VISIT_DATE}:
            self._cannot_save("type at least one value", self.form.fields["age"])
        elif not self.controller.in_doubt():
            self._saving.start(done)

    def _once_on_record(self, done: Callable[[], object]) -> None:
        """A form that only names a known patient has nothing to save."""
        typed = self.controller.typed()
        if self.last_values.chart and not self.controller.in_doubt() and not typed.values.keys() - {VISIT_DATE}:
            done()
        else:
            self.save_then(done)

    def open_lab_file(self, path: Path | None = None) -> None:
        from retinatriage_gui.pages.assess.lab_files.opening import open_lab_file

        open_lab_file(self, self._context, path, self.joinable, self.take_from_file)

    def joinable(self) -> Typed:
        """The form, less the values of a past visit, to which no lab file is added."""
        typed = self.controller.typed()
        return replace(typed, values={}) if self.controller.day() < date.today() else typed

    def take_from_file(self, found: Typed, dated: Mapping[str, Older], joining: bool) -> None:
        """Add values to the form, whose own ID and name stay if they are `joining` it; otherwise it starts anew."""
        self._context.page_wanted.emit("Assess")
        typed = self.controller.typed() if joining else Typed()
        owner = (typed.patient_id or found.patient_id, typed.name or found.name)
        if not (joining and typed == self.joinable()) and not self._begin(Typed(*owner)):
            return
        # A correction cannot give new values their dates, so these make a visit of their own.
        self.controller.start_further_visit()
        visit = self.controller.visit
        visit.taken = {name: old for name, old in visit.taken.items() if name not in found.values} | dict(dated)
        self.controller.show_owner(owner)
        self.form.fill(found.values)
        self.status.setText(f"Filled {len(found.values)} from the file.")
        self.last_values.look_up()

    def _show_opinions(self) -> None:
        from retinatriage_gui.pages.assess.opinions import Opinions

        self._live.when_current(lambda assessment: Opinions(self, self._context, assessment).open())

    def _begin(self, typed: Typed, record: "Record[Assessment] | None" = None) -> bool:
        """Replace the whole form, unless the user wants to keep unsaved typing."""
        self._context.page_wanted.emit("Assess")
        if not self.may_discard():
            return False
        self._replace(typed, record)
        go_to(self.form.patient_id)
        return True

    def _replace(self, typed: Typed, record: "Record[Assessment] | None" = None) -> None:
        self._live.clear()
        self.last_values.forget()
        self.controller.start(typed, record)

    def _start_visit(self, chart: "Chart") -> None:
        if self._begin(Typed(chart.patient.id, chart.patient.name)):
            self.last_values.show_chart(chart)
            self.last_values.offer()

    def _start_correction(self, chart: "Chart", record: "Record[Assessment]") -> None:
        values = {name: text for name, text in as_typed(chart, record).items() if self.form.takes(name)}
        if self._begin(Typed(chart.patient.id, chart.patient.name, values), record):
            self.status.setText(CORRECTING.format(record.content.date))
            self.last_values.look_up()

    def _detach(self) -> None:
        """The saved record may be gone, or its number another patient's."""
        self.last_values.forget()
        self.controller.detach()
        self.last_values.look_up()

    def _let_go(self, patient_id: str) -> None:
        if patient_id == self.form.patient_id.text() and not self.controller.is_unsaved():
            self._replace(Typed())
        elif patient_id in (self.form.patient_id.text(), self.controller.visit.owner[0]):
            self._detach()

    def _follow_chart(self) -> None:
        chart, record = self.last_values.chart, self.controller.visit.record
        if chart and record and any(each.number == record.number for each in chart.retired):
            self.controller.detach()
            self.status.setText(RETIRED)
        else:
            self._assess()

    def _refresh(self) -> None:
        visit, in_doubt, unsaved = self.controller.visit, self.controller.in_doubt(), self.controller.is_unsaved()
        self.doubts.ask()
        self._assess()
        self.save_button.setEnabled(not in_doubt)
        self.save_button.setText("Save correction" if visit.record and (unsaved or visit.may_move) else "Save")
        self.status.setText(CORRECTING.format(visit.past_day) if visit.past_day else "")
        self.form.visit_date.line.setPlaceholderText(spelled(visit.past_day) if visit.past_day else "Today")
        self.example_button.setVisible(not self.form.shown())
        self.unsaved_changed.emit(unsaved)

    def _assess(self) -> None:
        if self.controller.in_doubt():
            self._live.clear()
            self.result.empty.hide()
            self.past_visit.clear()
            self.form.show_derived(check({}))
            return
        given, values = self._checked(), self.form.values()
        self._live.update(given)
        self.past_visit.follow(given, self.last_values.chart, self._context.settings)
        if not values.keys().isdisjoint(EXAM_FIELDS):
            # The fields for earlier exams go on showing those.
            before = {name: text for name, text in values.items() if name not in EXAM_FIELDS}
            given = self.controller.visit.checked(before, self.last_values.chart)
        self.form.show_derived(given)

    def _checked(self) -> Checked:
        """Check the form with the record. A typed value must also fit those that the record has filled in."""
        visit, values, shown = self.controller.visit, self.form.values(), self.form.shown()
        given, problems = visit.checked(values, self.last_values.chart), self.units.problems()
        problems |= visit.too_new(values)
        if shown != values:
            problems |= visit.encounter(shown).given.problems
        if not problems:
            return given
        entries = {name: entry for name, entry in given.entries.items() if name not in problems}
        return replace(given, entries=entries, problems={**problems, **given.problems})

    def _for_paper(self, use: Callable[[Assessment], object]) -> None:
        """The screen may be ahead of the look-up, or the history locked. What leaves the app must know the record."""

        def hand_over(typed: Typed, assessment: Assessment) -> None:
            if typed.patient_id and self._context.history.state not in ("open", "not set up yet"):
                action = replace(assessment.action, reasons=(*assessment.action.reasons, WITHOUT_RECORD))
                assessment = replace(assessment, action=action)
            if typed == self.controller.typed():
                use(assessment)

        def assess() -> None:
            from retinatriage.care.plan import plan

            typed, chart, settings = self.controller.typed(), self.last_values.chart, self._context.settings
            if self._checked().problems or self.controller.in_doubt():
                return
            if chart and self.past_visit.is_overtaken:
                job = partial(plan, chart, settings)
            else:
                job = partial(self.controller.visit.assessment, typed.values, chart, settings)
            self._context.engine.run(job, partial(hand_over, typed))

        self.last_values.consult(assess)

    def _cannot_save(self, fix: str, field: QWidget) -> None:
        self.status.setText(f"Not saved: {fix}.")
        go_to(field)

    def _follow_settings(self) -> None:
        """Give the form a field for each input of the clinic's model, and get the engine ready for the first key."""
        settings = self._context.settings
        self.form.follow(settings)
        with_vision = self.form.vision is not None

        def inputs() -> tuple[str, ...]:
            from retinatriage.care.assessment import inputs_in_use, inputs_used_by
            from retinatriage.models.library import load_for_clinic

            own = load_for_clinic(settings.model)
            # The vision models are loaded only for a form that has their fields.
            return inputs_in_use(settings) if with_vision else inputs_used_by(own)

        self._context.engine.run(inputs, self.form.include, partial(self._context.do_without, settings.model))
