"""Each page's first opening, from the click on its tab until its rows and plots are drawn. Patients are simulated.

Every turn is a fresh process. In one, the history is open and the window at rest. In another, the page is the first
thing asked for after the launch: its plots then wait for matplotlib, and only its freeze counts.
"""

import os
from statistics import median

from retinatriage.records.opening import set_up
from retinatriage_gui.window import PAGES
from tests.benchmarks.figures import WINDOW
from tests.benchmarks.measuring import apart
from tests.benchmarks.page_opening import HELP, WITH_TRENDS, first_opening
from tests.benchmarks.programme import run_a_year
from tests.benchmarks.tables import duration
from tests.programme.clinic import Clinic
from tests.records.samples import PASSPHRASE, visit

TITLE = "Pages"
PATIENTS, VISITS, TURNS = 1000, 10, 3
SIZES = f"{PATIENTS:,} patients"


def measure(bench):
    with set_up(passphrase=PASSPHRASE) as history:
        os.environ["RETINATRIAGE_PASSPHRASE"] = history.access.recovery_key
        run_a_year(clinic := Clinic(history, bench.scratch), PATIENTS)
        for year in range(2010, 2010 + VISITS):
            history.save(WITH_TRENDS, visit(f"{year}-03-01"))
        clinic.worklist.renew_all()
        history.backups.make()
    taken = {}
    for name in (*list(PAGES)[1:], WITH_TRENDS, HELP):
        seconds, freezes = zip(*(apart(first_opening, name, True) for _ in range(TURNS)), strict=True)
        timing = bench.timing(name, WINDOW)
        timing.seconds[0] = taken[name] = median(seconds)
        timing.freeze = max(median(freezes), apart(first_opening, name, False)[1])
    slowest = max(taken, key=taken.get)
    unit = bench.figures.unit
    basis = f"{slowest}; a unit is {duration(unit)}"
    bench.target("Slowest page to open", taken[slowest] / unit, " units", most=1, basis=basis)
