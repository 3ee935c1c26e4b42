"""Keeps the result in step with the form, so that a number on screen always belongs to what is typed."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from retinatriage.care.result import Action, Assessment
from retinatriage.care.state import PatientState
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.vision import DISTANCE_ACUITIES
from retinatriage.settings import Settings
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.form import Form
from retinatriage_gui.widgets.plot import STALE_AFTER_MS
from retinatriage_gui.widgets.result import Result
from retinatriage_gui.worker import Latest

COMPLAIN_AFTER_MS = 600
"""On the way to 138, "1" and "13" are invalid. The score goes at once; the complaint waits for a pause."""


def assessed(given: Checked, settings: Settings) -> Assessment:
    """For a worker's thread: the first call imports numpy."""
    from retinatriage.care.assessment import assess_checked
    from retinatriage.models.library import load_model

    return assess_checked(given, load_model(settings.model), settings)


class LiveResult(QObject):
    def __init__(self, context: Context, form: Form, result: Result) -> None:
        super().__init__(form)
        self.problems: Mapping[str, str] = {}
        self._action: Action | None = None
        self._context, self._form, self._result = context, form, result
        self._latest = Latest(context.engine)
        self._stale = QTimer(self, singleShot=True, interval=STALE_AFTER_MS)
        self._stale.timeout.connect(lambda: result.clear(self._action))
        result.changed.connect(self._stale.stop)
        self._complaint = QTimer(self, singleShot=True, interval=COMPLAIN_AFTER_MS)
        self._complaint.timeout.connect(self.complain)
        self.clear()

    def clear(self) -> None:
        self._forget()
        self._result.clear()

    def update(self, given: Checked) -> None:
        earlier, settings = self.problems, self._context.settings
        self._form.show_problems({name: text for name, text in given.problems.items() if earlier.get(name) == text})
        if not (given.entries or given.problems or isinstance(given, PatientState)):
            self.clear()
            return
        # Not before: the first key, in the patient's ID, need not wait for the rules.
        from retinatriage.care.rules import decide

        self._forget()
        self.problems, self._action = given.problems, decide(given, settings.guideline)
        if self.problems:
            # On the way to 6/6, “6/” would flash a referral. It counts as its worst once it is complained of.
            others = {name: text for name, text in self.problems.items() if name not in DISTANCE_ACUITIES}
            self._result.clear(decide(replace(given, problems=others), settings.guideline))
            if self.problems == earlier:
                self.complain()
            else:
                self._complaint.start()
        else:
            if not self._result.assessment:
                self._result.clear(self._action)
            elif not self._stale.isActive():
                self._stale.start()
            self._latest.run(lambda: assessed(given, settings), self._result.show_assessment)

    def when_current(self, use: Callable[[Assessment], object]) -> None:
        """With the result of the last key, once the engine has caught up with it."""
        self._context.engine.run(lambda: None, lambda _: self._result.assessment and use(self._result.assessment))

    def complain(self) -> None:
        self._form.show_problems(self.problems)
        self._result.clear(self._action)
        self._result.show_problems(self.problems)

    def _forget(self) -> None:
        self.problems, self._action = {}, None
        self._latest.cancel()
        self._complaint.stop()
