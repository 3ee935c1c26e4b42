"""A plan that is carried on from day to day is the plan that the record gives. Every patient is simulated."""

import gc
import random
from dataclasses import replace

import msgspec
import pytest

from retinatriage.care import decisions
from retinatriage.care.observations import Observation
from retinatriage.care.plan import plan as plan_for
from retinatriage.inputs.catalogue import EXCLUSIONS
from retinatriage.programme import carrying, contacts
from retinatriage.programme.planning import Planner
from retinatriage.records import timeline
from retinatriage.records.plans import View

HEADERS = (
    "id,birth_date,age,diagnosis_date,diabetes_years,diabetes_type,hba1c,hba1c_date,last_exam_date,last_exam_grade,"
    "pregnant,appointment_date,exclusion,exclusion_end,right_field,deceased"
)


def simulated_row(rng, clinic, number):
    """Each date lies so that one of its turning days is near."""

    def near(*days_ago):
        return clinic.day(-rng.choice(days_ago) + rng.randrange(-3, 12)) if days_ago else ""

    def sometimes(share, value):
        return value if rng.random() < share else ""

    has_dates, examined = rng.random() < 0.5, sometimes(0.8, near(14, 183, 365, 400, 730, 1500))
    cells = (
        f"P{number}",
        *((near(14610, 21915), "") if has_dates else ("", rng.choice([17, 40, 61.97]))),
        *((near(1826, 3000), "") if rng.random() < 0.5 else ("", sometimes(0.9, rng.choice([4.93, 12, "18 months"])))),
        sometimes(0.3, "type 1"),
        *(rng.choice([6.2, 6.5, 9, 12, 700]), sometimes(0.7, near(20, 183, 365, 730))),
        *(examined, examined and rng.choice(["none"] * 6 + ["mild", "mild", "moderate", "", "", "abnormal"])),
        *(sometimes(0.05, "yes"), sometimes(0.2, near(-84, -28, 0, 14, 90))),
        *(rng.choice([("hospice", ""), ("moved", near(0))]) if rng.random() < 0.1 else ("", "")),
        *(sometimes(0.1, 2), sometimes(0.03, "yes")),
    )
    return ",".join(map(str, cells))


def contact(rng, clinic, patient_id):
    outcome = rng.choice([*contacts.ATTEMPTS, *contacts.ATTEMPTS, *EXCLUSIONS])
    is_dated = outcome == contacts.BOOKED or (outcome in contacts.DATED and rng.random() < 0.5)
    clinic.contact(patient_id, outcome, day=clinic.day(rng.choice([0, 3, 15, 32, 90])) if is_dated else None)


def comparable(plan):
    """The order of close reasons depends on who else is scored, and so do the columns for each eye."""
    line = msgspec.json.decode(plan.line)
    del line[carrying.KEY]
    line["reasons"] = "" if plan.status in ("scored", "recently examined") else line["reasons"]
    return plan._replace(line={header: value for header, value in line.items() if value is not None})


def count_worked_out(monkeypatch):
    counts, work_out = [], Planner.work_out

    def counting(planner, charts, last_lines):
        counts.append(len(charts))
        return work_out(planner, charts, last_lines)

    monkeypatch.setattr(Planner, "work_out", counting)
    return counts


def check_carried_plans(clinic, seed, patients, days):
    rng, ids = random.Random(seed), [f"P{number}" for number in range(patients)]
    clinic.wait(-400)
    for turn, days_until_the_next in enumerate((100, 85, 0)):
        rows = (simulated_row(rng, clinic, number) for number in range(patients))
        changed = (row for number, row in enumerate(rows) if number % 3 == turn)
        clinic.bring("\n".join([HEADERS, *changed]))
        for patient_id in ids[turn::3]:
            if rng.random() < 0.5:
                contact(rng, clinic, patient_id)
        clinic.wait(days_until_the_next)
    later = (f"{each},6.1,{clinic.day(-rng.randrange(60))}" for each in ids[::5])
    clinic.bring("\n".join(["id,hba1c,hba1c_date", *later]))
    for line in clinic.lines(stage="referred")[::2]:
        clinic.decide(line["id"], decisions.mark_seen, clinic.today)
    for _ in range(days):
        clinic.worklist.renew_all()
        stored = sorted(each.plan for each in clinic.history.plans.page(View(), 0, 10 * patients))
        with clinic.history.store.reading() as db:
            charts = timeline.charts(db, [plan.patient for plan in stored])
        afresh = Planner(clinic.settings, clinic.today).work_out(charts, {})
        assert list(map(comparable, stored)) == list(map(comparable, afresh)), clinic.today
        for each in rng.sample(stored, 10):
            result = plan_for(charts[each.patient], clinic.settings, clinic.today)
            assert (each.level, each.due) == (result.action.level, str(result.action.next_exam or ""))
            referable = result.outcomes.get("referable_dr")
            assert each.referable == (referable and pytest.approx(referable.risk, abs=1e-6))
        contact(rng, clinic, rng.choice(ids))
        clinic.wait(rng.choice([1, 1, 1, 3]))


@pytest.mark.parametrize(("guideline", "threshold"), [("ada", None), ("nhs", 0.03)])
def test_a_carried_plan_is_the_one_that_the_record_gives(clinic, guideline, threshold):
    clinic.settings = replace(clinic.settings, guideline=guideline, threshold=threshold)
    check_carried_plans(clinic, seed=len(guideline) + bool(threshold), patients=150, days=14)


def test_the_next_day_reads_only_the_records_that_have_changed(clinic, monkeypatch):
    clinic.wait(-1)
    clinic.bring()
    clinic.worklist.renew_all()
    counts = count_worked_out(monkeypatch)
    clinic.wait(1)
    clinic.examine("B", "none")
    assert (clinic.of("A", "due_date"), clinic.of("B", "stage")) == ((str(clinic.today),), ("up to date",))
    assert counts == [1]


@pytest.mark.parametrize(("days", "guideline"), [(-1, "ada"), (1, "nhs"), (40, "ada")])
def test_an_earlier_day_other_settings_or_a_longer_duration_read_every_record(clinic, monkeypatch, days, guideline):
    clinic.bring()
    clinic.worklist.renew_all()
    counts = count_worked_out(monkeypatch)
    clinic.wait(days)
    clinic.settings = replace(clinic.settings, guideline=guideline)
    clinic.worklist.renew_all()
    assert counts == [3]


def test_ranking_leaves_no_record_for_the_collector(clinic):
    def observations_left():
        return sum(type(each) is Observation for each in gc.get_objects())

    clinic.bring("id,age,hba1c\n" + "".join(f"P{number},50,8\n" for number in range(50)))
    charts = {number: clinic.history.chart(f"P{number}") for number in range(50)}
    planner, was_enabled = Planner(clinic.worklist.settings, clinic.today), gc.isenabled()
    gc.disable()
    try:
        before = observations_left()
        assert len(planner.work_out(charts, {})) == 50
        assert observations_left() == before
    finally:
        if was_enabled:
            gc.enable()
