"""The form and its result, from an empty form to a saved visit."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from retinatriage.care.result import Assessment
from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.earlier import EarlierSight
from retinatriage_gui.pages.assess.live import LiveResult
from retinatriage_gui.pages.assess.offer import Offer
from retinatriage_gui.pages.assess.visit import EXAMPLE, Typed, Visit, likely_duplicates
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.paper_buttons import PaperButtons
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, scrolling
from retinatriage_gui.widgets.result import Result

if TYPE_CHECKING:
    from retinatriage.records.history import History
    from retinatriage.records.kinds import Chart, LastValue, Patient, Record

WARM_UP_AFTER_MS = 30
"""Lets the form reach the screen before the engine's imports compete with it."""


class AssessPage(QWidget):
    unsaved_changed = Signal(bool)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._visit, self._saving = context, Visit(), False
        self._looked_up_name = ""
        self.form, self.result = Form(), Result(context)
        self._live = LiveResult(context, self.form, self.result)
        self._earlier = EarlierSight(context, self.form)
        self.save_button = button("Save", self.save, "primary", "Ctrl+S")
        self.new_button = button("New patient", self.new_patient, keys="Ctrl+N")
        self.lab_button = button("Lab file…", self.open_lab_file)
        self.lab_button.setToolTip("Open a FHIR or HL7 lab file (Ctrl+O), or drop one on the window")
        self.example_button = button("Fictional example", self.show_example, "quiet")
        self.status = label(role="small", wrap=True)
        self.other_patient = Notice(button("Keep values", self._keep_values), button("Clear values", self._drop_values))
        self.last_values = Notice(button("Last values…", self.offer_last_values, keys="Ctrl+L"))
        self.paper = PaperButtons(
            context, self.result, lambda: (self.form.patient_id.text(), self.form.name.text()), self._dates
        )
        self.opinions = button("Second opinions…", self._show_opinions, "quiet")
        self._lay_out()

        self.form.changed.connect(self._refresh)
        self.form.settings_wanted.connect(lambda changes: context.change_settings(**changes))
        self._earlier.changed.connect(self._assess)
        for field in (self.form.patient_id, self.form.name):
            field.changed.connect(self._refresh)
            field.line.editingFinished.connect(self._settle_owner)
        self.form.patient_id.changed.connect(self._forget_look_up)
        self.form.patient_id.line.editingFinished.connect(self._look_up)
        context.visit_wanted.connect(self._start_visit)
        context.correction_wanted.connect(self._start_correction)
        context.history.restored.connect(self._detach)
        context.history.patient_gone.connect(self._let_go)
        context.settings_changed.connect(self._follow_settings)
        context.settings_changed.connect(self._refresh)
        self.form.follow(context.settings)
        self.form.vision_built.connect(self._follow_settings)
        self.setFocusProxy(self.form.patient_id)
        QTimer.singleShot(WARM_UP_AFTER_MS, self, self._follow_settings)

    def _lay_out(self) -> None:
        buttons = row(
            self.save_button, self.new_button, self.lab_button, self.status, self.example_button, margins=(16, 10)
        )
        buttons.setStretch(3, 1)
        form = frame(column(scrolling(self.form), buttons, gap=0), "card")
        form.setMinimumWidth(self.form.minimumSizeHint().width() + 14)
        form.setMaximumWidth(640)
        self.result.add_on_top(self.other_patient, self.last_values)
        self.result.add_buttons(self.opinions)
        result = frame(column(scrolling(self.result), row(self.paper, STRETCH, margins=(16, 10)), gap=0), "card")
        layout = row(form, result, gap=12, margins=(12, 12))
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def typed(self) -> Typed:
        return Typed(self.form.patient_id.text(), self.form.name.text(), self.form.values())

    def may_discard(self) -> bool:
        question = "What is typed in the form has not been saved."
        return not self._unsaved() or confirm(self, "Discard unsaved typing?", question, "Discard")

    def new_patient(self) -> None:
        self._begin(Typed())

    def show_example(self) -> None:
        if self._begin(EXAMPLE):
            self.status.setText("This patient is fictional.")

    def save(self) -> None:
        typed = self.typed()
        if self._saving or self._visit.belongs_to_another(typed):
            return
        if self._live.problems:
            self._live.complain()
            self._cannot_save("mend the marked value", self.form.fields[next(iter(self._live.problems))])
        elif not typed.patient_id:
            self._cannot_save("type a patient ID", self.form.patient_id)
        elif not typed.values:
            self._cannot_save("type at least one value", self.form.fields["age"])
        elif not (self._visit.record and typed == self._visit.safe):
            self._saving = True
            self.status.setText("Saving…")
            store = partial(self._store, self._visit, typed)
            self._context.history.run(partial(likely_duplicates, typed=typed), store, self._not_saved, create=True)

    def offer_last_values(self) -> None:
        chosen = Offer(self, "Values from earlier visits", self._visit.offered, self.form.values()).chosen()
        self._visit.taken |= chosen
        self.form.fill({name: value.typed for name, value in chosen.items()})
        if chosen:
            self.last_values.say("")

    def open_lab_file(self, path: Path | None = None) -> None:
        from retinatriage_gui.pages.assess.lab_files.opening import open_lab_file

        open_lab_file(self, self._context, path)

    def joinable(self) -> Typed:
        """The form, less the values of a past visit under correction, to which no lab file is added."""
        typed = self.typed()
        return typed if self._visit.day in (None, date.today()) else replace(typed, values={})

    def take_from_file(self, found: Typed, dated: Mapping[str, "LastValue"], joining: bool) -> None:
        """Add values to the form, whose own ID and name stay if they are `joining` it; otherwise it starts anew."""
        self._context.page_wanted.emit("Assess")
        typed = self.typed() if joining else Typed()
        owner = (typed.patient_id or found.patient_id, typed.name or found.name)
        if not (joining and typed == self.joinable()) and not self._begin(Typed(*owner)):
            return
        if self._visit.record:
            # A correction cannot give new values their dates, so these make a visit of their own.
            from retinatriage.records.kinds import LastValue

            taken = {name: LastValue(typed.values[name], day, False) for name, day in self._dates().items()}
            self._visit = Visit(self._visit.safe, taken=taken)
        self._visit.owner = owner
        self._visit.taken = {name: old for name, old in self._visit.taken.items() if name not in found.values}
        self._visit.taken |= dated
        self._show_owner()
        self.form.fill(found.values)
        self.status.setText(f"Filled {len(found.values)} from the file.")
        self._look_up()

    def _dates(self) -> dict[str, date]:
        """The days of the values in the form that are older than the visit."""
        if record := self._visit.record:
            known = {name: (record.content.inputs[name].typed, day) for name, day in record.carried.items()}
        else:
            known = {name: (value.typed, value.date) for name, value in self._visit.taken.items()}
        values = self.form.values()
        return {name: day for name, (typed, day) in known.items() if values.get(name) == typed}

    def _show_opinions(self) -> None:
        from retinatriage_gui.pages.assess.opinions import Opinions

        if self.result.assessment:
            Opinions(self, self._context, self.result.assessment).open()

    def _unsaved(self) -> bool:
        return self.typed() not in (self._visit.safe, Typed())

    def _begin(self, typed: Typed, record: "Record[Assessment] | None" = None) -> bool:
        """Replace the whole form, unless the user wants to keep unsaved typing."""
        self._context.page_wanted.emit("Assess")
        if not self.may_discard():
            return False
        self._replace(typed, record)
        self.setFocus()
        return True

    def _replace(self, typed: Typed, record: "Record[Assessment] | None" = None) -> None:
        self._live.clear()
        self._visit = Visit(typed, (typed.patient_id, typed.name), record)
        self.last_values.say("")
        self._show_owner()
        self.form.set_values(typed.values)

    def _show_owner(self) -> None:
        for field, text in zip((self.form.patient_id, self.form.name), self._visit.owner, strict=True):
            with QSignalBlocker(field):
                field.set_text(text)

    def _start_visit(self, chart: "Chart") -> None:
        if self._begin(Typed(chart.patient.id, chart.patient.name)):
            self._offer(chart)
            if self._visit.offered:
                self.offer_last_values()

    def _start_correction(self, patient: "Patient", record: "Record[Assessment]") -> None:
        values = {name: entry.typed for name, entry in record.content.inputs.items() if not entry.derived_from}
        if self._begin(Typed(patient.id, patient.name, values), record):
            self.status.setText(f"Correcting the visit of {record.content.date}.")

    def _detach(self) -> None:
        """The saved record may be gone, or its number another patient's: what the form holds is unsaved again."""
        self._visit = Visit(owner=self._visit.owner, taken=self._visit.taken)
        self.last_values.say("")
        self._refresh()

    def _let_go(self, patient_id: str) -> None:
        if patient_id == self.form.patient_id.text() and not self._unsaved():
            self._replace(Typed())
        elif patient_id in (self.form.patient_id.text(), self._visit.owner[0]):
            self._detach()

    def _refresh(self) -> None:
        typed, visit = self.typed(), self._visit
        if not typed.values and visit.owner != (typed.patient_id, typed.name):
            self._visit = visit = Visit(offered=visit.offered)
        moved = visit.belongs_to_another(typed)
        owner = " ".join(filter(None, visit.owner))
        self.other_patient.say(f"These values were typed for {owner}. Are they this patient’s?" if moved else "")
        self._assess()
        self.save_button.setEnabled(not moved)
        self.save_button.setText("Save correction" if visit.record and self._unsaved() else "Save")
        self.status.setText("")
        self.example_button.setVisible(not typed.values)
        self.unsaved_changed.emit(self._unsaved())

    def _assess(self) -> None:
        if self._visit.belongs_to_another(self.typed()):
            self._live.clear()
        else:
            self._live.update(self._visit.day, self._earlier.of(self._visit.record))

    def _settle_owner(self) -> None:
        if not self._visit.belongs_to_another(typed := self.typed()):
            self._visit.owner = (typed.patient_id, typed.name)

    def _keep_values(self) -> None:
        typed = self.typed()
        same_id = typed.patient_id == self._visit.owner[0]
        kept = self._visit if same_id else Visit(offered=self._visit.offered, taken=self._visit.taken)
        self._visit = replace(kept, owner=(typed.patient_id, typed.name))
        self._refresh()
        self._look_up()

    def _drop_values(self) -> None:
        patient_id, name = self._visit.owner
        if self.form.patient_id.text() != patient_id and self.form.name.text() == name:
            self.form.name.set_text("")
        self.form.set_values({})
        self._settle_owner()
        self._look_up()
        self.form.name.setFocus()

    def _forget_look_up(self) -> None:
        self.last_values.say("")
        if self.form.name.text() == self._looked_up_name:
            self.form.name.set_text("")
        self._looked_up_name = ""

    def _look_up(self) -> None:
        """Only if the history opens without a question: an assessment needs no set-up."""

        def chart(history: "History") -> "Chart | None":
            return history.chart(patient_id) if history.patients.find(patient_id) else None

        def found(chart: "Chart | None") -> None:
            if chart and self.form.patient_id.text() == patient_id and not self._visit.belongs_to_another(self.typed()):
                self._offer(chart)

        if (patient_id := self.form.patient_id.text()) and not self._visit.record:
            self._context.history.peek(chart, found)

    def _offer(self, chart: "Chart") -> None:
        from retinatriage.records.last_values import last_values
        from retinatriage.records.standing import referral_on_record

        self._visit.offered = last_values(chart)
        if not self.form.name.text():
            self._looked_up_name = chart.patient.name
            self.form.name.set_text(chart.patient.name)
            self._settle_owner()
        if offered := self._visit.offered:
            said = f"{chart.patient.name or chart.patient.id} has values up to {max(v.date for v in offered.values())}."
            if referral := referral_on_record(chart, self._context.settings.guideline):
                said += f" {referral}"
            elif "known_retinopathy" in offered and offered["known_retinopathy"].typed == "yes":
                said += " Retinopathy is on record."
            self.last_values.say(said, warning=bool(referral))

    def _cannot_save(self, mend: str, field: QWidget) -> None:
        self.status.setText(f"Not saved: {mend}.")
        field.setFocus()

    def _store(self, visit: Visit, typed: Typed, others: list["Patient"]) -> None:
        listed = "\n".join(f"{other.id}  {other.name}  {other.birth_date or ''}" for other in others[:5])
        question = f"{typed.patient_id} is a new ID, but this may be someone already in the history:\n\n{listed}"
        if others and not confirm(self, "The same person?", question, "Save as a new patient"):
            self._not_saved()
            return
        job = partial(visit.save, typed=typed, settings=self._context.settings)
        self._context.history.run(job, partial(self._saved, visit, typed), self._not_saved)

    def _saved(self, visit: Visit, typed: Typed, record: "Record[Assessment]") -> None:
        self._saving = False
        visit.safe, visit.owner, visit.record = typed, (typed.patient_id, typed.name), record
        self.last_values.say("")
        self._refresh()
        self.status.setText(f"Saved for {typed.patient_id}.")
        self._context.history.changed.emit()

    def _not_saved(self) -> None:
        self._saving = False
        self.status.setText("Not saved.")

    def _follow_settings(self) -> None:
        """Give the form a field for each input of the clinic's model, and get the engine ready for the first key."""
        settings = self._context.settings
        self.form.follow(settings)
        with_vision = self.form.vision is not None

        def inputs() -> tuple[str, ...]:
            from retinatriage.care.assessment import inputs_in_use
            from retinatriage.models.library import load_model

            # The models of sight are loaded only for a form that has their fields.
            return inputs_in_use(settings) if with_vision else load_model(settings.model).inputs

        self._context.engine.run(inputs, self.form.include)
        self._context.engine.run(lambda: import_module("retinatriage.models.waterfall"))
