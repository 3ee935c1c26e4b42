"""Does the history stay as quick as it grows? `python -m tests.benchmarks.history [SMALL LARGE]`

All patients are simulated. Names are skewed as real ones are, and each patient's ten visits lie apart in the file.
The two sizes take turns, so that both meet the same load. It needs 5 GB of disk.
"""

import os
import random
import sys
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from retinatriage.records import timeline
from retinatriage.records.database import Store
from retinatriage.records.keys import Key
from retinatriage.records.kinds import Patient
from retinatriage.records.opening import open_history, set_up
from retinatriage.records.patients import admit
from tests.records.samples import PASSPHRASE, visit

VISITS = 10
ROUNDS = 400
TARGET = 1.5
SYLLABLES = "ba be chi da do el fa gu ha in jo ka li ma mi no nu or pe ra ri sa shi ta tu va wen xi ya zo".split()  # noqa: SIM905


def simulated_patients(count):
    rng = random.Random(0)
    names = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]
    rng.shuffle(names)
    given = rng.choices(names[:2000], [1 / (rank + 10) for rank in range(2000)], k=count)
    family = rng.choices(names[2000:], [1 / (rank + 10) for rank in range(len(names) - 2000)], k=count)
    return [
        Patient(f"SIM-{number:07}", f"{first} {last}", date(1935, 1, 1) + timedelta(rng.randrange(20_000)))
        for number, first, last in zip(rng.sample(range(10**7), count), given, family, strict=True)
    ]


def build(folder, patients):
    os.environ["RETINATRIAGE_HOME"] = str(folder)
    with set_up(passphrase=PASSPHRASE) as history:
        recovery_key = history.access.recovery_key
    store = Store(folder / "history.db", Key.read(recovery_key))
    with store.db:
        store.db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000")
        with store.writing() as db:
            for patient in patients:
                admit(db, patient)
            for year in range(2010, 2010 + VISITS):
                first = timeline.append(db, 1, visit(f"{year}-03-01"), {})
                copied = "kind, day, time, account, model, version, carried, content"
                db.execute(
                    f"""INSERT INTO records (patient, {copied}) SELECT patients.number, {copied}
                        FROM records, patients WHERE records.number = ? AND patients.number > 1""",
                    [first.number],
                )
            db.execute(
                """INSERT INTO audit (time, account, action, patient, detail)
                   SELECT time, account, 'saved', patient, '' FROM records"""
            )
        store.db.enable_wal()
    return open_history(recovery_key)


def compare(tasks, clinics):
    times = {label: ([], []) for label in tasks}
    for _, (label, task) in product(range(ROUNDS), tasks.items()):
        for (history, patients), taken in zip(clinics, times[label], strict=True):
            patient, start = random.choice(patients), perf_counter()
            task(history, patient)
            taken.append(1000 * (perf_counter() - start))
    for label in tasks:
        few, many = map(median, times[label])
        print(f"  {label:24}{few:10.2f}{many:10.2f}{many / few:10.2f}", flush=True)


def main(small=10_000, large=100_000):
    random.seed(1)
    assessment = visit()
    tasks = {
        "search by ID": lambda history, patient: history.patients.search(patient.id),
        "search by first letters": lambda history, patient: history.patients.search(patient.name[:3]),
        "search by family name": lambda history, patient: history.patients.search(patient.name.split()[1]),
        "search by full name": lambda history, patient: history.patients.search(patient.name),
        "recent patients": lambda history, _: history.patients.search(),
        "open a patient": lambda history, patient: history.chart(patient.id),
        "save a visit": lambda history, patient: history.save(patient.id, assessment),
        "save a new patient": lambda history, patient: history.save(f"N{patient.id}", assessment, patient.name),
    }
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        clinics = []
        for size in (small, large):
            patients = simulated_patients(size)
            clinics.append((stack.enter_context(build(Path(scratch, str(size)), patients)), patients))
        searches = {label: task for label, task in tasks.items() if label.startswith("search")}
        print(f"{'median ms':26}{small:>10,}{large:>10,}     ratio (target: at most {TARGET})")
        print("In turn, as in a clinic:")
        compare(tasks, clinics)
        print("Each search repeated, until the small clinic's index is all in memory:")
        for label, task in searches.items():
            compare({label: task}, clinics)

        seconds = []
        for history, _ in clinics:
            start = perf_counter()
            history.backups.make()
            seconds.append(perf_counter() - start)
        print(f"{'verified backup, s':26}{seconds[0]:10.1f}{seconds[1]:10.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
