"""The questions that keep one patient's, or one day's, values from being saved as another's."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from retinatriage.inputs.typed_dates import spelled
from retinatriage_gui.pages.assess.visit_controller import VisitController
from retinatriage_gui.widgets.fields import go_to
from retinatriage_gui.widgets.notice import Notice
from retinatriage_gui.widgets.parts import button

OTHER_DAY = "These values are saved as the visit of {}. Is this another visit, or was that date wrong?"


class Doubts(QObject):
    answered = Signal()

    def __init__(self, controller: VisitController) -> None:
        super().__init__(controller)
        self._controller, form = controller, controller.form
        self.other_patient = Notice(
            self._answer("&Keep values", controller.keep_values, form.name),
            self._answer("&Clear values", controller.drop_values, form.name),
        )
        self.other_day = Notice(
            self._answer("&Another visit", controller.start_another_day, form.visit_date),
            self._answer("Correct the &date", controller.correct_date, form.visit_date),
        )

    def ask(self) -> None:
        visit, typed = self._controller.visit, self._controller.typed()
        is_anothers = visit.belongs_to_another(typed)
        self.other_patient.say(visit.question(typed) if is_anothers else "")
        day = visit.day if visit.is_redated(typed) and not is_anothers else None
        self.other_day.say(OTHER_DAY.format(spelled(day)) if day else "")

    def _answer(self, caption: str, act: Callable[[], object], then_to: QWidget) -> QPushButton:
        return button(caption, partial(self._take, act, then_to))

    def _take(self, act: Callable[[], object], then_to: QWidget) -> None:
        act()
        self.answered.emit()
        go_to(then_to)
