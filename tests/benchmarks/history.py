"""Does the history stay as quick as it grows? `backups.py` times the backups of the largest.

All patients are simulated. Names are skewed as real ones are, and each patient's ten visits lie apart in the file.
"""

import os
import random
from contextlib import ExitStack, closing
from datetime import date, timedelta
from itertools import count, product
from statistics import median
from unittest.mock import patch

from retinatriage.care.encounter import GRADE
from retinatriage.care.record import Patient
from retinatriage.records import timeline
from retinatriage.records.backups.restoring import restore
from retinatriage.records.database import Store
from retinatriage.records.opening import open_history, set_up
from retinatriage.records.patients import admit
from retinatriage.records.vault.keys import Key
from retinatriage_gui.safety.backup_keeper import BackupKeeper
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import LARGE, USUAL
from tests.benchmarks.launches import PATIENT
from tests.benchmarks.measuring import clocked
from tests.benchmarks.tables import sizes
from tests.records.samples import PASSPHRASE, visit

TITLE = "History"
COUNTS = 100, 10_000, 100_000
SIZES = sizes(COUNTS, "patients")
VISITS = 10
ROUNDS = 200
SYLLABLES = "ba be chi da do el fa gu ha in jo ka li ma mi no nu or pe ra ri sa shi ta tu va wen xi ya zo".split()  # noqa: SIM905
VISIT = visit()
TASKS = {
    "Search by ID": lambda history, patient: history.patients.search(patient.id),
    "Search by first letters": lambda history, patient: history.patients.search(patient.name[:3]),
    "Search by family name": lambda history, patient: history.patients.search(patient.name.split()[1]),
    "Search by full name": lambda history, patient: history.patients.search(patient.name),
    "Open a patient": lambda history, patient: history.chart(patient.id),
    "Save a visit": lambda history, patient: history.save(patient.id, VISIT),
    "Save a new patient": lambda history, patient: history.save(f"N{patient.id}", VISIT, patient.name),
}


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
    with closing(store):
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


def measure(bench):
    random.seed(1)
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    folders, people = [bench.scratch / str(patients) for patients in COUNTS], list(map(simulated_patients, COUNTS))
    with ExitStack() as stack:
        histories = [stack.enter_context(build(*clinic)) for clinic in zip(folders, people, strict=True)]
        growth(bench, list(zip(histories, people, strict=True))[USUAL:])
    visit_bytes = (folders[LARGE] / "history.db").stat().st_size / (COUNTS[LARGE] * VISITS)
    bench.target("A saved visit", visit_bytes, " bytes", most=1500)
    for size, (folder, patients) in enumerate(zip(folders, people, strict=True)):
        os.environ["RETINATRIAGE_HOME"] = str(folder)
        in_python(bench, size, patients)
        by_command(bench, size, patients)
        if size < LARGE:
            in_window(bench, size, patients)
            bench.command("Restore", size, "restore", safekeeping(bench, size, patients))
            bench.command("Back up", size, "backup")
        else:
            # The automatic backups of this size would take longer than all the rest.
            with patch.object(BackupKeeper, "keep_up"), patch.object(BackupKeeper, "finish", return_value=None):
                in_window(bench, size, patients)


def growth(bench, clinics):
    """The two sizes take turns, so that both meet the same load."""
    times = {task: ([], []) for task in TASKS}
    for _, (task, job) in product(range(ROUNDS), TASKS.items()):
        for (history, patients), taken in zip(clinics, times[task], strict=True):
            patient = random.choice(patients)
            taken.append(clocked(lambda: job(history, patient)))  # noqa: B023
    bench.growth({task: (median(many), median(few)) for task, (few, many) in times.items()}, 1.5)


def in_python(bench, size, patients):
    with open_history() as history:
        for task, name in {"Search": "Search by full name", "Open": "Open a patient", "Save": "Save a visit"}.items():
            bench.python(task, size, lambda name=name: TASKS[name](history, random.choice(patients)))
        bench.python("Export", size, lambda: history.export(bench.scratch / "one.json", patients[0].id))


def by_command(bench, size, patients):
    patient = random.choice(patients)
    bench.command("Search", size, "records", "search", patient.name)
    bench.command("Open", size, "history", patient.id)
    bench.command("Save", size, "assess", *map("=".join, PATIENT.items()), "--patient", patient.id, "--save")
    bench.command("Export", size, "records", "export", patient.id, "--out", bench.scratch / "one.json")


def safekeeping(bench, size, patients):
    """Time a backup, an erasure and a restore in Python, and return a backup."""
    with open_history(PASSPHRASE) as history:
        made = []
        bench.python("Back up", size, lambda: made.append(history.backups.make()))
        bench.python("Erase", size, lambda: history.erase(patients.pop().id))
    bench.python("Restore", size, lambda: restore(made[-1].path, PASSPHRASE))
    return made[-1].path


def in_window(bench, size, patients):
    """A visit that is saved here has both eyes' grades, and so an exam."""
    with open_desk() as desk:
        page, numbers = desk.page("Patients"), count()
        bench.window("Search", size, desk, lambda: page.finder.search.setText(random.choice(patients).name))
        bench.window("Open", size, desk, lambda: page.open_patient(random.choice(patients).id))
        form = desk.page("Assess")

        def type_another():
            form.new_patient()
            form.form.patient_id.line.setText(f"W-{next(numbers)}")
            form.form.fill(PATIENT | dict.fromkeys(GRADE.values(), "none"))

        def type_most_of_a_name():
            form.form.name.line.setFocus()
            form.form.name.set_text(random.choice(patients).name[:-1])

        bench.window("Save", size, desk, form.save, type_another)
        assert not form.controller.is_unsaved()
        assert form.last_values.chart.exams
        desk.do(form.new_patient)
        line = form.form.name.line
        bench.window("Find in the form", size, desk, lambda: line.textEdited.emit(line.text()), type_most_of_a_name)
        assert form.last_values.matches.patients
        if size < LARGE:
            desk.page("Clinic").topics.setCurrentRow(1)
            bench.window("Back up", size, desk, lambda: desk.click("Back up now"))
