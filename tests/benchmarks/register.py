"""The register and the worklist, from a list of simulated patients."""

import os
from datetime import date
from itertools import count, cycle

from retinatriage.care.plan import plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.records.opening import open_history, set_up
from retinatriage.settings import Settings
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import COMMAND, LARGE, USUAL, WINDOW
from tests.benchmarks.measuring import clocked, run
from tests.benchmarks.tables import sizes
from tests.exchange.lists.simulated import write_simulated
from tests.records.samples import PASSPHRASE

TITLE = "Register"
COUNTS = 300, 10_000, 100_000
SIZES = sizes(COUNTS, "patients")
OPEN, PATIENT, FILE = "Open", "Choose a patient", "File a result"


def measure(bench):
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    path, out = bench.scratch / "list.csv", bench.scratch / "worklist.csv"
    for size, patients in enumerate(COUNTS):
        new_history(bench, f"window {patients}")
        in_window(bench, size, write_simulated(path, patients))
        bench.command("Import again", size, "import", path)
        bench.command("Export", size, "worklist", "--out", out)
        with open_history() as history:
            bench.python(PATIENT, size, lambda: plan(history.chart("00000042"), Settings()))
        if size < LARGE:
            new_history(bench, f"command {patients}")
            bench.timing("Import and rank", COMMAND).seconds[size] = clocked(
                lambda: (run("import", path), run("worklist", "--out", out))
            )
    times = {task: bench.timing(task, WINDOW).seconds for task in (OPEN, PATIENT, FILE)}
    bench.growth({task: (taken[LARGE], taken[USUAL]) for task, taken in times.items()}, 1.5)


def new_history(bench, name):
    os.environ["RETINATRIAGE_HOME"] = str(bench.scratch / name)
    set_up(passphrase=PASSPHRASE).close()


def in_window(bench, size, path):
    with open_desk() as desk:
        page, access = desk.page("Worklist"), desk.window.context.history
        timing = bench.timing("Import and rank", WINDOW)
        timing.seconds[size], freeze = desk.do(lambda: page.import_list(path))
        timing.freeze = max(timing.freeze, freeze)
        assert page.week.week.patients == COUNTS[size]
        rows, texts, days = cycle(range(100, 200)), cycle(("person 1", "person 2")), count(date(2020, 1, 1).toordinal())

        def file_a_result():
            [chosen], eye = page.table.selected(), EyeResult("mild")
            exam = Exam(date.fromordinal(next(days)), eye, eye)
            access.run(lambda history: history.save_exam(chosen.id, exam), lambda _: access.changed.emit())

        def choose():
            page.table.selectRow(next(rows))

        bench.window(
            OPEN, size, desk, lambda: desk.window.open_page("Worklist"), lambda: desk.window.open_page("Assess")
        )
        bench.window(PATIENT, size, desk, choose)
        bench.window(FILE, size, desk, file_a_result, choose)
        search = page.filters.search
        bench.window("Search", size, desk, page.filters.changed.emit, lambda: search.setText(next(texts)))
