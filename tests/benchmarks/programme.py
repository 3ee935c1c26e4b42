"""Do the Programme page and its report grow no faster than the register? All patients are simulated."""

import os
import random
from datetime import date

from retinatriage.care import decisions
from retinatriage.programme import contacts
from retinatriage.programme.figures import period_of, read_ledger
from retinatriage.programme.report import report
from retinatriage.records.opening import set_up
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import LARGE, PYTHON, USUAL
from tests.benchmarks.measuring import clocked
from tests.benchmarks.tables import sizes
from tests.exchange.lists.simulated import simulated_columns
from tests.programme.clinic import Clinic
from tests.records.samples import PASSPHRASE

TITLE = "Programme"
COUNTS = 100, 10_000, 100_000
SIZES = sizes(COUNTS, "patients")
ROUNDS, DAYS_A_ROUND = 6, 56
GRADES = {"none": 75, "mild": 17, "moderate": 5, "proliferative": 1, "ungradable": 2}


def run_a_year(clinic, count):
    """Six in ten are booked, most of them attend, and most referrals are seen."""
    rng, columns = random.Random(0), simulated_columns(count)
    clinic.wait(-ROUNDS * DAYS_A_ROUND)
    recent = str(clinic.today)
    for header in ("Date of diagnosis", "Last eye exam"):
        columns[header] = [min(day, recent) for day in columns[header]]
    clinic.bring("\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])))
    alive = [each for each, dead in zip(columns["MRN"], columns["Deceased"], strict=True) if dead == "No"]
    for turn in range(ROUNDS):
        booked = alive[turn::10]
        clinic.history.add_records(booked, lambda _: contacts.contact(clinic.today, "booked", day=clinic.day(14)))
        clinic.wait(21)
        grades = {each: rng.choices(list(GRADES), GRADES.values())[0] for each in booked if rng.random() < 0.85}
        rows = (f"{each},{clinic.day(-7)},{grade}" for each, grade in grades.items())
        clinic.bring("\n".join(["id,last_exam_date,last_exam_grade", *rows]))
        clinic.wait(DAYS_A_ROUND - 21)
        seen = [each for each, grade in grades.items() if grade not in ("none", "mild") and rng.random() < 0.8]
        clinic.history.add_records(seen, lambda chart: decisions.mark_seen(chart, clinic.today, clinic.day(-3)))


def measure(bench):
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    for size, count in enumerate(COUNTS):
        os.environ["RETINATRIAGE_HOME"] = str(bench.scratch / str(count))
        in_python(bench, size, count)
        bench.command("Figures", size, "programme", "--json")
        bench.command("Report", size, "programme", "--by", "Clinic", "--report", bench.scratch / "year.pdf")
        in_window(bench, size)
    times = {
        f"{task}, {interface}": (timing.seconds[LARGE], timing.seconds[USUAL])
        for task in ("Figures", "Report")
        for interface, timing in bench.figures.tasks[task].items()
    }
    bench.growth(times, 11)


def in_python(bench, size, count):
    period = period_of(None, None, today := date.today())
    with set_up(passphrase=PASSPHRASE) as history:
        run_a_year(clinic := Clinic(history, bench.scratch), count)
        clinic.wait(-1)
        bench.timing("Every plan afresh", PYTHON).seconds[size] = afresh = clocked(clinic.worklist.renew_all)
        clinic.wait(1)
        bench.timing("The day's plans", PYTHON).seconds[size] = carried = clocked(clinic.worklist.renew_all)
        if size == LARGE:
            bench.faster("The day's plans beside all afresh", carried, afresh, 3)
        bench.python("Figures", size, lambda: read_ledger(history, today).summary(period))
        bench.python("Report", size, lambda: report(read_ledger(history, today, "Clinic"), period))
        history.backups.make()


def in_window(bench, size):
    with open_desk() as desk:
        page, desk.file = desk.page("Programme"), bench.scratch / "year.pdf"
        bench.window("Figures", size, desk, page.reload)
        assert page.summary.rates["cases"].whole
        bench.window("A figure's patients", size, desk, page.tiles["missed"].click, page.tiles["coverage"].click)
        bench.window("Report", size, desk, page.report.click)
