"""What the history knows of the patient in the form: their name, their last values and any referral."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from retinatriage_gui.context import Context
from retinatriage_gui.pages.assess.desk import Desk
from retinatriage_gui.pages.assess.visit import Older
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button

if TYPE_CHECKING:
    from retinatriage.records.history import History
    from retinatriage.records.kinds import Chart, LastValue


class KnownPatient(Notice):
    def __init__(self, context: Context, desk: Desk) -> None:
        super().__init__(button("Last values…", self.offer, keys="Ctrl+L"))
        self._context, self._desk, self._form = context, desk, desk.form
        self.offered: Mapping[str, LastValue] = {}
        self._name = self._referral = ""
        self._form.patient_id.changed.connect(self._follow_id)
        self._form.patient_id.line.editingFinished.connect(self.look_up)

    def look_up(self) -> None:
        """Only if the history opens without a question: an assessment needs no set-up."""

        def chart(history: "History") -> "Chart | None":
            return history.chart(patient_id) if history.patients.find(patient_id) else None

        def found(chart: "Chart | None") -> None:
            if chart and self._form.patient_id.text() == patient_id and not self._desk.in_doubt():
                self.show_chart(chart)

        if (patient_id := self._form.patient_id.text()) and not self._desk.visit.record:
            self._context.history.peek(chart, found)

    def show_chart(self, chart: "Chart") -> None:
        from retinatriage.records.last_values import last_values
        from retinatriage.records.standing import referral_on_record

        self._name, self.offered = chart.patient.name, last_values(chart)
        self._referral = referral_on_record(chart, self._context.settings.guideline) or ""
        if not self._form.name.text():
            self._form.name.set_text(self._name)
            self._desk.settle_owner()
        if self.offered:
            said = f"{self._name or chart.patient.id} has values up to {max(v.date for v in self.offered.values())}."
            if self._referral:
                said += f" {self._referral}"
            elif "known_retinopathy" in self.offered and self.offered["known_retinopathy"].typed == "yes":
                said += " Retinopathy is on record."
            self.buttons[0].show()
            self.say(said, warning=bool(self._referral))

    def offer(self) -> None:
        from retinatriage_gui.pages.assess.offer import Offer

        if self.offered and (
            chosen := Offer(self.window(), "Values from earlier visits", self.offered, self._form.values()).chosen()
        ):
            self._desk.visit.taken |= {name: Older(value.typed, value.date) for name, value in chosen.items()}
            self._form.fill({name: value.typed for name, value in chosen.items()})
            self.end_offer()

    def end_offer(self) -> None:
        """A referral stays in sight, since the form's own action may know nothing of it."""
        self.buttons[0].hide()
        self.say(self._referral, warning=True)

    def forget(self) -> None:
        self.offered, self._name, self._referral = {}, "", ""
        self.say("")

    def _follow_id(self) -> None:
        """A name on record goes with its ID."""
        if self._form.name.text() == self._name:
            self._form.name.set_text("")
        self.forget()
