"""Generated histories of three fictional patients. After each step, every way of seeing a plan must agree."""

import csv
import gc
import json
from contextlib import ExitStack
from datetime import date, datetime, timedelta
from itertools import count

import time_machine
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from retinatriage.care.assessment import assess_checked
from retinatriage.care.paper.note import note
from retinatriage.care.plan import patient_state, plan, with_record
from retinatriage.care.record import Exam, EyeResult
from retinatriage.inputs.catalogue import GRADES
from retinatriage.inputs.checking import check
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage.models.library import load_model
from retinatriage.records.opening import set_up
from retinatriage.settings import Settings
from retinatriage_gui.app import application
from retinatriage_gui.window import Window
from tests.gui.conftest import User
from tests.gui.record_user import PASSPHRASE

IDS = ("001", "002", "003")
REFERABLE = ("moderate", "severe", "proliferative", "ungradable")
VALUES = {
    "hba1c": ["6", "8", "11.5"],
    "diabetes_years": ["2", "15"],
    "left_acuity": ["6/6", "6/24", "HM"],
    "right_field": ["normal", "2", "12"],
    "pregnant": ["yes", "no"],
    "gradual_symptoms": ["no", "yes"],
    "sudden_symptoms": ["no", "no", "yes"],
}
ids, grades = st.sampled_from(IDS), st.sampled_from(("none", "mild", *GRADES))
values = st.dictionaries(st.sampled_from(list(VALUES)), st.integers(0, 2), min_size=1, max_size=3).map(
    lambda picks: {name: VALUES[name][pick % len(VALUES[name])] for name, pick in picks.items()}
)


class Histories(RuleBasedStateMachine):
    """`must_stay_open` is kept by hand, apart from the product: who had an open referral that nothing may close."""

    def __init__(self, folder, cli, qtbot, monkeypatch):
        super().__init__()
        monkeypatch.setenv("RETINATRIAGE_HOME", str(folder / "home"))
        self.folder, self.cli, self.held = folder, cli, ExitStack()
        self.clock = self.held.enter_context(time_machine.travel(datetime(2026, 1, 5, 12).astimezone()))
        self.history = self.held.enter_context(set_up(passphrase=PASSPHRASE))
        self.leads_to, self.must_stay_open, self.last = dict(zip(IDS, IDS, strict=True)), set(), IDS[0]
        self.bring([{"id": each, "age": "58"} for each in IDS])
        self.window = Window()
        self.window.show()
        self.user = User(qtbot, self.window)

    def teardown(self):
        self.window.context.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.enable()
        self.held.close()

    def run(self, *arguments):
        result = self.cli(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def bring(self, rows):
        with (path := self.folder / "list.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)
        self.run("import", path, *("--column=right_field=right_field",) * any("right_field" in row for row in rows))

    def whose(self, patient_id):
        self.last = self.leads_to[patient_id]
        return self.last

    def state(self, patient_id):
        return patient_state(self.history.chart(patient_id, audited=False), date.today())

    @rule(patient_id=ids, typed=values)
    def visit(self, patient_id, typed):
        pairs = [f"{name}={text}" for name, text in typed.items()]
        saved = json.loads(self.run("assess", *pairs, "--patient", self.whose(patient_id), "--save", "--json"))[
            "action"
        ]
        after = plan(self.history.chart(patient_id), Settings()).action
        assert (saved["level"], saved["next_exam"]) == (after.level, after.next_exam and str(after.next_exam))

    @rule(patient_id=ids, right=grades, left=grades, days_ago=st.sampled_from([0, 0, 40]))
    def exam(self, patient_id, right, left, days_ago):
        day, chart = date.today() - timedelta(days_ago), self.history.chart(patient_id)
        self.history.save_exam(self.whose(patient_id), Exam(day, EyeResult(right), EyeResult(left)))
        is_news = not chart.referral_steps and not self.state(patient_id).yes("deceased")
        if is_news and {right, left} & set(REFERABLE):
            self.must_stay_open.add(self.last)

    @rule(rows=st.dictionaries(ids, st.tuples(values, st.none() | grades), min_size=1), without_zeros=st.booleans())
    def import_a_list(self, rows, without_zeros):
        self.whose(next(iter(rows)))
        self.bring(
            [
                {"id": patient_id.lstrip("0") if without_zeros else patient_id, **typed}
                | ({"last_exam_date": date.today() - timedelta(3), "last_exam_grade": grade} if grade else {})
                for patient_id, (typed, grade) in rows.items()
            ]
        )

    @rule(patient_id=ids, typed=values, withdraw=st.booleans())
    def correct(self, patient_id, typed, withdraw):
        chart = self.history.chart(self.whose(patient_id))
        for record in chart.assessments[-1:]:
            self.must_stay_open.discard(self.last)
            if withdraw:
                self.history.withdraw(record.number, "A slip")
            else:
                given = with_record(check(typed, record.content.date), chart, correcting=record)
                self.history.correct(record.number, assess_checked(given, load_model("labs"), Settings()))

    @precondition(lambda self: len(set(self.leads_to.values())) == len(IDS))
    @rule()
    def merge(self):
        self.run("records", "merge", IDS[2], self.whose(IDS[1]), "--yes")
        self.leads_to[IDS[2]] = IDS[1]
        # The other record may hold a death, a specialist's later visit or a clinician's word on poor sight.
        chart = self.history.chart(IDS[1])
        may_close = chart.contacts or chart.referral_steps or chart.decisions
        self.must_stay_open = {self.leads_to[each] for each in self.must_stay_open} - ({IDS[1]} if may_close else set())

    @rule(days=st.sampled_from([1, 30, 200, 400]))
    def wait(self, days):
        self.clock.shift(timedelta(days))

    @rule(patient_id=ids, how=st.sampled_from([("--sent",), ("--seen", "today"), ("--close", "Graded again")]))
    def referral_step(self, patient_id, how):
        was_open = self.state(self.whose(patient_id)).referral
        result = self.cli("referral", patient_id, *how)
        if was_open:
            assert result.exit_code == 0
            assert bool(self.state(patient_id).referral) == (how == ("--sent",))
        if how != ("--sent",):
            self.must_stay_open.discard(self.last)

    @rule(patient_id=ids, sight=st.booleans())
    def overrule(self, patient_id, sight):
        how = ("--long-standing", "left") if sight else ("--due", date.today() + timedelta(45))
        if self.cli("plan", self.whose(patient_id), *how, "--reason", "Known").exit_code == 0 and sight:
            self.must_stay_open.discard(self.last)

    @rule(patient_id=ids, outcome=st.sampled_from(["no answer", "examined", "moved", "hospice", "to call", "died"]))
    def contact(self, patient_id, outcome):
        self.run("contact", self.whose(patient_id), outcome)
        if outcome == "died":
            self.must_stay_open.discard(self.last)

    @rule()
    def archive(self):
        self.run("records", "archive", "--missing")

    @invariant()
    def everyone_is_listed_with_their_plan_and_no_referral_is_lost(self):
        self.run("worklist", "--out", path := self.folder / "worklist.csv")
        with path.open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert sorted(row["patient_id"] for row in rows) == sorted(set(self.leads_to.values()))
        for row in rows:
            planned = plan(self.history.chart(row["patient_id"], audited=False), Settings())
            action = planned.action
            assert (row["urgency"], row["action"], row["due_date"]) == (
                action.level,
                action.text,
                str(action.next_exam or ""),
            )
            for name in ("any_dr", "referable_dr"):
                assert bool(row[name]) == (name in planned.outcomes)
                assert not row[name] or abs(float(row[name]) - planned.outcomes[name].risk) < 1e-5
            assert (row["stage"] == "referred") == (action.level in ("urgent", "refer"))
        referred = {row["patient_id"] for row in rows if row["stage"] == "referred"}
        assert self.must_stay_open <= referred
        self.must_stay_open = referred

    @invariant()
    def the_window_the_commands_and_paper_show_that_plan(self):
        chart = self.history.chart(self.last, audited=False)
        planned = plan(chart, Settings())
        printed = json.loads(self.run("assess", "--patient", self.last, "--json"))
        assert (printed["action"]["text"], tuple(printed["action"]["reasons"])) == (
            planned.action.text,
            planned.action.reasons,
        )
        assert {name: each["risk"] for name, each in printed["outcomes"].items()} == {
            name: each.risk for name, each in planned.outcomes.items()
        }
        assert planned.action.text in self.run("history", self.last)

        patients = self.window.open_page("Patients")
        patients.open_patient(self.last)
        self.user.settle()
        assert patients.view.timeline.action.text.text() == with_dates_spelled(planned.action.text)

        worklist = self.window.open_page("Worklist")
        self.user.settle()
        worklist.table.clearSelection()
        worklist.table.select(each.plan.patient for each in worklist.table.shown.rows if each.id == self.last)
        self.user.settle()
        assert worklist.table.selected()[0].plan.level == planned.action.level
        assert worklist.pane.result.assessment == planned

        form = self.window.open_page("Assess")
        form.new_patient()
        form.form.patient_id.set_text(self.last)
        form.last_values.look_up()
        self.user.settle()
        assert form.result.assessment == planned
        assert with_dates_spelled(" ".join(planned.action.reasons[0].split())) in note(form.result.assessment)
        form.form.patient_id.set_text("")


def test_every_view_of_a_plan_agrees_through_whole_histories(cli, qapp, qtbot, monkeypatch, tmp_path):
    application()
    folders = (tmp_path / str(number) for number in count())

    def machine():
        (folder := next(folders)).mkdir()
        return Histories(folder, cli, qtbot, monkeypatch)

    few = settings(
        max_examples=8, stateful_step_count=16, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(machine, settings=few)
