"""The Validation page: choose the exam results and the model, read the figures, and recalibrate."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from retinatriage.files import write_whole
from retinatriage.models.eyes import result_names
from retinatriage.models.library import load_model, model_ids
from retinatriage.models.pack import Pack
from retinatriage.validation import text
from retinatriage.validation.local import Validation, validate
from retinatriage.validation.recalibration import Recalibration, install, recalibrate
from retinatriage.validation.sample import Sample, label_of
from retinatriage_gui.context import Context
from retinatriage_gui.pages.validation.sources import Gather, Sources, choice
from retinatriage_gui.pages.validation.view import ValidationView
from retinatriage_gui.pages.worklist.busy import Busy
from retinatriage_gui.widgets.dialogs import confirm, file_to_write
from retinatriage_gui.widgets.parts import STRETCH, button, column, frame, label, row, say, scrolling

WELCOME = (
    "Check how well a model ranks your own patients, and whether its risks are at the right level for them. Use the "
    "eye exams recorded here, or a file with one row a patient and a column of exam results. Pairs of exams check the "
    "forecasts."
)


class ValidationPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._sample: Sample | None = None
        self.validation: Validation | None = None
        self.recalibration: Recalibration | None = None
        self._earlier = ""
        self._focused: QWidget = self

        self.view, self.busy, self._stack = ValidationView(context), Busy(), QStackedWidget()
        self._stack.addWidget(self.view)
        self._stack.addWidget(self.busy)
        self.sources = Sources(context, self.busy)
        self.model, self.outcome = choice("Model"), choice("Outcome")
        self.status = label(role="small", wrap=True)
        self.report = button("Save the report…", self._save_report)
        self.recalibrate = button("Try recalibration", self._recalibrate)
        self.adopt = button("Use the new model…", self._adopt, "primary")
        self.undo = button("Go back", self._undo)
        self.busy.stopped.connect(self._rest)
        self.sources.began.connect(self._begin)
        self.sources.waiting.connect(self._wait)
        self.sources.chosen.connect(self._start)
        self.model.activated.connect(self._list_outcomes)
        for box in (self.model, self.outcome):
            box.activated.connect(self._start)
        choices = (label("Model", "small"), self.model, label("Outcome", "small"), self.outcome)
        actions = (self.status, self.undo, self.adopt, self.recalibrate, self.report)
        side = frame(column(self.sources, *choices, STRETCH, *actions, gap=6, margins=(12, 10)))
        self._side = frame(column(scrolling(side)), "card")
        self._side.setFixedWidth(230)
        self.setLayout(row(self._side, frame(column(self._stack), "card"), gap=12, margins=(12, 12)))
        self.setFocusProxy(self.sources.exams)
        self.undo.hide()
        self._wait(WELCOME)

    def showEvent(self, event: QShowEvent) -> None:
        """Models may have been added or removed on another page."""
        chosen, ids = self.model.currentText(), model_ids()
        self.model.clear()
        self.model.addItems(ids)
        self.model.setCurrentText(chosen if chosen in ids else self._context.settings.model)
        if chosen not in ids:
            self._list_outcomes()
            self._wait(WELCOME)

    def _pack(self) -> Pack:
        return load_model(self.model.currentText())

    def _list_outcomes(self) -> None:
        chosen = self.outcome.currentData()
        self.outcome.clear()
        self.outcome.addItem("Automatic")
        for name in result_names(pack := self._pack()):
            self.outcome.addItem(label_of(pack, name), name)
        self.outcome.setCurrentIndex(max(self.outcome.findData(chosen), 0))

    def _wait(self, message: str) -> None:
        """No figure outlives the choices that made it."""
        self._show(None, None, None)
        self.view.say(message)

    def _begin(self, step: str) -> None:
        self._wait(WELCOME)
        self._work_on(step)

    def _work_on(self, step: str) -> None:
        self.busy.begin(step)
        self._focused = self._side.focusWidget() or self
        self._stack.setCurrentWidget(self.busy)
        self.busy.cancel.setFocus()
        self._side.setEnabled(False)

    def _start(self) -> None:
        self.sources.gather(self._pack(), self.outcome.currentData(), self._validate)

    def _validate(self, gather: Gather) -> None:
        threshold = self._context.settings.threshold
        self.busy.run(
            lambda at: (sample := gather(at), validate(sample, threshold)), lambda both: self._show(*both, None)
        )

    def _rest(self) -> None:
        had_focus = self.busy.cancel.hasFocus()
        self._stack.setCurrentWidget(self.view)
        self._side.setEnabled(True)
        if had_focus:
            self._focused.setFocus()

    def _show(self, sample: Sample | None, validation: Validation | None, trial: Recalibration | None) -> None:
        self._sample, self.validation, self.recalibration = sample, validation, trial
        self._rest()
        say(self.status, "")
        self.report.setVisible(bool(validation))
        self.recalibrate.setVisible(bool(sample and not sample.eye and not trial))
        self.adopt.setVisible(bool(trial and trial.helps))
        if validation:
            self.view.show_validation(validation, trial)

    def _recalibrate(self) -> None:
        if sample := self._sample:
            self._work_on("Recalibrating")
            self.busy.run(partial(recalibrate, sample), partial(self._show, sample, self.validation))

    def _adopt(self) -> None:
        def use(model_id: str) -> None:
            self._earlier = self._context.settings.model
            self._context.change_settings(model=model_id)
            say(self.status, text.now_in_use(model_id, self._earlier))
            self.model.addItem(model_id)
            self.undo.show()

        question = "New results will come from it. Saved ones stay as they are, and you can go back at any time."
        if (trial := self.recalibration) and confirm(self, "Assess with the recalibrated model?", question, "Use it"):
            self.adopt.hide()
            self.busy.worker.run(partial(install, trial), lambda _: use(trial.pack.id))

    def _undo(self) -> None:
        self._context.change_settings(model=load_model(self._earlier).id)
        say(self.status, f"The clinic assesses with “{self._earlier}” again.")
        self.undo.hide()

    def _save_report(self) -> None:
        validation, trial = self.validation, self.recalibration
        if validation and (path := file_to_write(self, "Save the report", f"validation-{validation.date}.pdf")):

            def write() -> None:
                from retinatriage.validation.report import pdf

                write_whole(path, pdf(validation, trial))

            self._context.engine.run(write, lambda _: say(self.status, f"Saved {path.name}."))
