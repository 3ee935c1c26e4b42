"""Whether each result on the screen is the one for the inputs, and the patient, that are shown with it."""

from collections import Counter
from concurrent.futures import Future
from datetime import date
from itertools import cycle
from zlib import crc32

from matplotlib.figure import Figure
from PySide6.QtWidgets import QAbstractItemView, QDialog, QLineEdit

from retinatriage.care import wording
from retinatriage.care.assessment import assess_checked
from retinatriage.care.encounter import read_encounter
from retinatriage.care.paper import note
from retinatriage.care.plan import patient_state
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage.models.library import load_model
from retinatriage.plots.sketch import Bar
from retinatriage_gui.pages.patients.chart import ChartView
from retinatriage_gui.pages.patients.record import RecordView
from retinatriage_gui.pages.validation.page import ValidationPage
from retinatriage_gui.pages.worklist.page import WorklistPage
from retinatriage_gui.widgets import waterfall
from retinatriage_gui.widgets.paper_buttons import PaperButtons
from retinatriage_gui.widgets.plot import Plot
from retinatriage_gui.widgets.preview import Preview
from retinatriage_gui.widgets.result import Result
from tests.gui.random_use.hands import on_screen
from tests.gui.record_user import visible_text


def stamp_plots(monkeypatch):
    """Cover each waterfall with a colour of its own, so that its pixels tell which estimate it shows.

    Drawing other figures would take most of the run's time. So few are built, and fewer painted.
    """

    def show_figure(plot, draw, *more, show=Plot.show_figure):
        show(plot, draw if next(built) else lambda *_: None, *more)

    built = cycle([True, *[False] * 6])
    monkeypatch.setattr(Plot, "show_figure", show_figure)
    painters = cycle([Figure.draw, *[lambda figure, renderer: figure.patch.draw(renderer)] * 24])
    monkeypatch.setattr(Figure, "draw", lambda figure, renderer: next(painters)(figure, renderer))
    for name in ("sketch_waterfall", "sketch_decision_plot"):

        def stamped(estimate, inputs, canvas, most, lay_out=getattr(waterfall, name)):  # noqa: B008
            sketch = lay_out(estimate, inputs, canvas, most)
            sketch.bars.append(Bar(0, canvas.width, 0, canvas.height, _stamp(estimate, inputs)))
            return sketch

        monkeypatch.setattr(waterfall, name, stamped)


def _stamp(estimate, inputs):
    return f"#{crc32(repr((estimate, [inputs[name] for name in estimate.contributions])).encode()) >> 8:06x}"


class Eyes:
    def __init__(self, window):
        self.window, self.context, self.page = window, window.context, window.assess
        self.seen = Counter()
        """How many results were checked, by kind."""
        self._known = {}
        self._last_shown = None, ""

    def watch_paper(self, monkeypatch):
        def copied(assessment, patient_id, *more, write=note.note):
            self._check_paper(assessment, patient_id)
            return write(assessment, patient_id, *more)

        def previewed(dialog, parent, context, kind, assessment, patient_id, *more, make=Preview.__init__):
            self._check_paper(assessment, patient_id)
            make(dialog, parent, context, kind, assessment, patient_id, *more)

        monkeypatch.setattr(note, "note", copied)
        monkeypatch.setattr(Preview, "__init__", previewed)

    def glance(self):
        """Straight after an action. For a moment, the form may still show the same patient's last result."""
        shown, patient_id = self.page.result.assessment, self.page.form.patient_id.text()
        if shown and self.page.result.isVisible() and shown.inputs != self._given().entries:
            earlier, whose = self._last_shown
            assert shown is not earlier or whose in ("", patient_id), "the last patient's result is still shown"
        if shown is not self._last_shown[0]:
            self._last_shown = shown, patient_id

    def look(self, settled):
        """While the workers are slow, a result may be absent. Once they have `settled`, it must be there."""
        if lock := self.context.history.idle_lock.dialog:
            for kind in (Result, QLineEdit, QAbstractItemView):
                showing = {each.window() for each in on_screen(self.window, kind)} - {lock}
                assert all(each.property("public") for each in showing), "the lock hides too little"
            self.seen["lock"] += 1
            return
        for result in on_screen(self.window, Result):
            self._check_faces(result, settled)
            if isinstance(result.window(), QDialog) and result.assessment and self.page.isVisible():
                assert result.assessment.all_inputs == self.page.result.assessment.all_inputs, (
                    "a second opinion is of other inputs"
                )
                self.seen["opinion"] += 1
        if self.page.isVisible():
            self._check_form(settled)
        for view in on_screen(self.window, ChartView):
            self._check_chart(view, settled)
        for page in on_screen(self.window, WorklistPage):
            self._check_worklist(page, settled)
        for page in on_screen(self.window, ValidationPage):
            if page.validation and page.view.isVisible():
                assert page.validation.model.id == page.model.currentText(), "the figures are of another model"
                self.seen["validation"] += 1

    def _check_faces(self, result, settled):
        """Its words, tiles and plot all show the assessment that it holds."""
        outcomes, text = result.assessment.present if result.assessment else {}, visible_text(result)
        tiles = {name: tile for name, tile in result.tiles.items() if tile.isVisible()}
        of_the_person = result.assessment.outcomes_of(None) if result.assessment else ()
        assert tiles.keys() == set(of_the_person or outcomes), "the tiles are of other outcomes"
        for name, tile in tiles.items():
            assert wording.in_100(outcomes[name].risk) in visible_text(tile), "a tile shows another risk"
            if tile.isChecked():
                spoken = result.waterfall.accessibleName()
                assert all(each in spoken for each in wording.main_reasons(result.assessment, name)), "other reasons"
                image = result.waterfall.image
                assert image or not settled, "there is no waterfall"
                drawn = image and image.pixelColor(image.width() - 3, 1).name()
                assert drawn in (None, _stamp(outcomes[name], result.assessment.bar_inputs)), "another's waterfall"
                self.seen["eyes" if result.assessment.is_by_eye else "waterfall"] += 1
        assert outcomes or not result.waterfall.isVisible(), "a waterfall is shown without a score"
        if result.assessment and result.action.isVisible():
            assert with_dates_spelled(result.assessment.action.text) in text, "the banner shows another action"
            assert with_dates_spelled(result.assessment.action.reasons[0]) in text, "the banner shows another reason"

    def _check_form(self, settled):
        given, shown = self._given(), self.page.result.assessment
        exam, as_shown = self._encounter().exam, read_encounter(self.page.form.shown(), given.today).given
        nothing = not (given.entries or exam or self.page.last_values.chart)
        if (
            nothing
            or given.problems
            or as_shown.problems
            or self.page.units.problems()
            or self.page.controller.in_doubt()
        ):
            assert shown is None, "the form shows a result where there can be none"
        elif shown or settled:
            assert shown, "the form shows no result"
            assert shown.inputs == given.entries, "the form shows the result of other inputs"
            if settled and self._is_looked_up():
                assert shown == self._assessed(self._with_record()), "the form's result is not the history's"
            elif shown.outcomes and not (exam or self.page.last_values.chart or self.page.controller.dates()):
                assert shown.outcomes == self._assessed(given).outcomes, "the form shows other risks"
            self.seen["form"] += 1
        for paper in on_screen(self.page, PaperButtons):
            assert shown or not paper.report.isEnabled(), "paper is offered without a result"

    def _check_paper(self, assessment, patient_id):
        records = [view.record for view in on_screen(self.window, RecordView)]
        saved = [(record.patient_id, record.content.inputs) for record in records]
        typed = self.page.form.patient_id.text(), self._given().entries
        charts = [view.chart for view in on_screen(self.window, ChartView) if view.chart.patient.id == patient_id]
        is_plan = any(assessment.all_inputs == patient_state(chart, assessment.date).entries for chart in charts)
        is_visit = (patient_id, assessment.inputs) in (typed, *saved)
        assert is_plan or is_visit, "paper is made of other inputs, or for another ID"
        self.seen["paper"] += 1

    def _check_chart(self, view, settled):
        chart = view.chart
        assert chart.patient.id in visible_text(view), "a chart is shown under another ID"
        for shown in on_screen(view, RecordView):
            assert shown.record in (*chart.timeline, *chart.retired), "a record is shown in another's chart"
            for result in on_screen(shown, Result):
                assert result.assessment == shown.record.content, "a record shows another's result"
                self.seen["record"] += 1
        if settled and self.context.history.state == "open":
            assert chart == self._stored_chart(chart.patient.id), "the chart is not the one in the history"
            self.seen["chart"] += 1

    def _check_worklist(self, page, settled):
        for result in on_screen(page, Result):
            if shown := result.assessment:
                (row,) = page.table.selected()
                assert f"ID {row.id}" in visible_text(page.pane), "another patient is named than the row's"
                assert page.pane.chart.patient.id == row.id, "the worklist shows another row's result"
                if settled and self.context.history.state == "open":
                    expected = self._assessed(patient_state(self._stored_chart(row.id), date.today()))
                    assert shown == expected, "the worklist's result is not the history's"
                self.seen["worklist"] += 1

    def _given(self):
        return self._encounter().given

    def _encounter(self):
        return read_encounter(self.page.form.values(), self.page.controller.visit.day)

    def _is_looked_up(self):
        """On the way to F-12, F-1 is someone else, so an ID counts once its field is left."""
        return self.window.isActiveWindow() and not self.page.form.patient_id.line.hasFocus()

    def _with_record(self):
        patient_id, record = self.page.form.patient_id.text(), self.page.controller.visit.record
        return self._encounter().with_record(self._stored_chart(patient_id), self.page.controller.dates(), record)

    def _assessed(self, given):
        settings = self.context.settings
        if (question := repr((given, settings))) not in self._known:
            self._known = dict([*self._known.items()][-3:])
            self._known[question] = assess_checked(given, load_model(settings.model), settings)
        return self._known[question]

    def _stored_chart(self, patient_id):
        """The history's own answer, without a turn of the event loop."""
        history, answer = self.context.history, Future()
        if not patient_id or history.state != "open":
            return None
        read = history.bound(lambda h: h.chart(patient_id, False) if h.patients.find(patient_id) else None)
        history.worker.run(lambda: answer.set_result(read()))
        return answer.result(timeout=60)
