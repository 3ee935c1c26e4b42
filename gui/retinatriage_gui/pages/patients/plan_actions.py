"""The menu and dialogs for a referral's steps, and for overruling the plan."""

from collections.abc import Callable
from datetime import date
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QWidget

from retinatriage.care import decisions
from retinatriage.care.record import Chart, Patient
from retinatriage.care.state import PatientState
from retinatriage.errors import RefusedError
from retinatriage.inputs.vision import EYES
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.pages.patients.dialogs import Edit
from retinatriage_gui.pages.patients.words import who
from retinatriage_gui.widgets.date_edit import DAYS_AHEAD
from retinatriage_gui.widgets.form_dialog import DateLine, Line

LAPSES = "It shows wherever the plan does, and ends when there is a new finding."
WHICH_EYES = {"Right eye": EYES[:1], "Left eye": EYES[1:], "Both eyes": EYES}

Make = Callable[[Chart, date], Any]


class StepDialog(Edit):
    """Asks for a day, a reason or a choice, and adds the record that `make` gives for them."""

    def __init__(
        self,
        parent: QWidget,
        history: HistoryAccess,
        patient: Patient,
        title: str,
        make: Callable[["StepDialog"], Make],
        text: str = "",
        day: str = "",
        reason: bool = False,
        choices: tuple[str, ...] = (),
        days_ahead: int = DAYS_AHEAD,
    ) -> None:
        self._patient, self._make = patient, make
        self.day, self.reason, self.choice = DateLine(day, days_ahead=days_ahead), Line("Reason"), QComboBox()
        self.choice.addItems(choices)
        self.choice.setAccessibleName(title)
        about = "\n".join(filter(None, (who(patient), text)))
        super().__init__(parent, history, title, about, "Save", self.choice, self.day, self.reason)
        shown = [field for field, wanted in ((self.choice, choices), (self.day, day), (self.reason, reason)) if wanted]
        for field in (self.choice, self.day, self.reason):
            field.setVisible(field in shown)
        (shown[0] if shown else self.go).setFocus()

    def date(self) -> date:
        if not (day := self.day.day()):
            raise RefusedError("Type the date.")
        return day

    def submit(self) -> None:
        make = self._make(self)
        self.save(lambda history: history.add_records([self._patient.id], lambda chart: make(chart, date.today())))


class PlanButton(QPushButton):
    """Offers the steps that fit the patient's state."""

    saved = Signal()

    def __init__(self, history: HistoryAccess) -> None:
        super().__init__("&Referral and plan")
        self._history, self._patient = history, Patient("")
        self.setMenu(QMenu(self))

    def show_patient(self, patient: Patient, state: PatientState | None) -> None:
        self._patient = patient
        (menu := self.menu()).clear()
        self.setEnabled(state is not None)
        if state and state.referral:
            menu.addAction("Referral &sent…", self._sent)
            menu.addAction("Specialist’s visit &booked…", self._booked)
        if state and (state.referral or "specialist_care" in state.circumstances):
            menu.addAction("Seen by a s&pecialist…", self._seen)
        if state and state.referral:
            menu.addAction("&Close the referral…", self._close)
        menu.addAction("&Refer…", self._refer)
        menu.addSeparator()
        menu.addAction("Set my own &date…", self._own_date)
        menu.addAction("Poor vision is &long-standing…", self._long_standing)

    def _ask(self, title: str, make: Callable[[StepDialog], Make], **asked: Any) -> None:
        dialog = StepDialog(self, self._history, self._patient, title, make, **asked)
        dialog.accepted.connect(self.saved)
        dialog.accepted.connect(self._history.changed)
        dialog.open()

    def _sent(self) -> None:
        self._ask("The referral has been sent", lambda _: decisions.mark_sent)

    def _booked(self) -> None:
        self._ask(
            "The specialist’s visit is booked",
            lambda asked: _with(decisions.mark_booked, asked.date()),
            day="Day of the visit",
        )

    def _seen(self) -> None:
        self._ask(
            "Seen by a specialist",
            lambda asked: _with(decisions.mark_seen, asked.date()),
            text="This closes the referral. A screening exam does not count.",
            day="Day of the visit",
            days_ahead=0,
        )

    def _close(self) -> None:
        self._ask(
            "Close the referral",
            lambda asked: _with(decisions.close_referral, asked.reason.text()),
            text="No specialist has seen the patient. The reason is kept, with your name.",
            reason=True,
        )

    def _refer(self) -> None:
        self._ask(
            "Refer to an eye specialist",
            lambda asked: _with(
                decisions.refer, asked.reason.text(), "urgent" if asked.choice.currentIndex() else "refer"
            ),
            reason=True,
            choices=("Within 4 weeks", "Urgently, within a week"),
        )

    def _own_date(self) -> None:
        self._ask(
            "Set my own date",
            lambda asked: _with(decisions.set_own_date, asked.date(), asked.reason.text()),
            text=LAPSES,
            day="To be seen by",
            reason=True,
        )

    def _long_standing(self) -> None:
        self._ask(
            "Poor vision is long-standing",
            lambda asked: _with(
                decisions.mark_long_standing, WHICH_EYES[asked.choice.currentText()], asked.reason.text()
            ),
            text=f"This closes a referral for that eye’s vision. {LAPSES}",
            reason=True,
            choices=tuple(WHICH_EYES),
        )


def _with(decide: Callable[..., Any], *answers: object) -> Make:
    """Bind the answers now, on the window's thread."""
    return lambda chart, today: decide(chart, today, *answers)
