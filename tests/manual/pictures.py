"""Renews the manual's pictures from the real window: `python -m tests.manual.pictures`. Every patient is simulated."""

import os
import random
from datetime import date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from unittest.mock import patch

import time_machine
from PIL import Image, ImageOps
from PySide6.QtWidgets import QApplication

from retinatriage import assess
from retinatriage.care import decisions
from retinatriage.care.record import Exam, EyeResult
from retinatriage.paths import SHARED_MARK, make_home
from retinatriage.plots.palette import LIGHT
from retinatriage.programme import contacts
from retinatriage.records.opening import set_up
from retinatriage.settings import change_settings
from retinatriage_gui.history_access import HistoryAccess
from tests.benchmarks.desk import open_desk
from tests.programme.clinic import Clinic
from tests.records.samples import PASSPHRASE

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WINDOW_SIZE, DIALOG_SIZE, COLOURS = (1366, 720), (1180, 720), 128
PATIENTS, ROUNDS, DAYS_A_ROUND = 400, 12, 28
GIVEN_NAMES = {
    "F": ("Ada", "Bea", "Carmen", "Dora", "Esi", "Farah", "Grace", "Hana", "Inés", "Joy", "Kiran", "Lena", "Mei"),
    "M": ("Amir", "Ben", "Carlos", "Dev", "Eli", "Femi", "Gus", "Hugo", "Ivan", "Jon", "Kofi", "Luis", "Omar"),
}
FAMILY_NAMES = (
    *("Example", "Sample", "Fiction", "Madeup", "Invented", "Pretend", "Specimen", "Fable"),
    *("Ejemplo", "Muestra", "Ficticio", "Muster", "Beispiel", "Exemple", "Esempio", "Voorbeeld"),
)
GRADES = {"none": 75, "mild": 18, "moderate": 5, "proliferative": 1, "ungradable": 1}
HEADERS = "MRN,Name,DOB,Sex,Phone,Diabetes duration,HbA1c,Insulin,Last exam,Last grade,Site,Address 1,City,Language"
LETTERHEAD = {
    "clinic_name": "Example Health Centre",
    "clinic_address": "1 Sample Square",
    "clinic_phone": "555-0100",
    "clinic_emergency": "Eye casualty, 555-0199",
}
REFERRED_ID, REFERRED_NAME = "20561", "Tom Sample"
REGULAR_ID, REGULAR_NAME = "20417", "Rosa Ejemplo"


def patient_list(rng, today):
    """Return a list as a record system would export it, and its IDs."""
    people = [(sex, f"{given} {family}") for sex in "FM" for given in GIVEN_NAMES[sex] for family in FAMILY_NAMES]
    rows = {}
    for number, (sex, name) in enumerate(rng.sample(people, PATIENTS)):
        born = today - timedelta(rng.randint(42 * 365, 80 * 365))
        last_exam = (today - timedelta(rng.randint(30, 500)), "none") if rng.random() < 0.8 else ("", "")
        values = rng.randint(1, 22), f"{rng.triangular(5.8, 11.5, 7):.1f}", rng.choice("NNY")
        place = rng.choice(("North", "East")), f"{number + 1} Sample Street", "Exampleton"
        language = "Spanish" if number % 6 == 5 else "English"
        rows[str(10100 + number)] = name, born, sex, f"555-01{number % 100:02}", *values, *last_exam, *place, language
    lines = [",".join(map(str, (patient_id, *row))) for patient_id, row in rows.items()]
    return "\n".join([HEADERS, *lines]), list(rows)


def run_a_year(clinic, rng):
    """Book some patients each month. Most attend, the rest are booked again, and most referrals are seen."""
    clinic.wait(-ROUNDS * DAYS_A_ROUND)
    exported, ids = patient_list(rng, clinic.today)
    clinic.bring(exported)
    missed = []
    for turn in range(ROUNDS):
        booked = missed + ids[turn :: ROUNDS + 2]
        clinic.history.add_records(booked, lambda _: contacts.contact(clinic.today, "booked", day=clinic.day(7)))
        clinic.wait(10)
        grades = {each: rng.choices(list(GRADES), GRADES.values())[0] for each in booked if rng.random() < 0.88}
        rows = (f"{each},{clinic.day(-3)},{grade}" for each, grade in grades.items())
        clinic.bring("\n".join(["id,last_exam_date,last_exam_grade", *rows]))
        missed = [each for each in booked if each not in grades]
        clinic.history.add_records(missed, lambda _: contacts.contact(clinic.today, "missed"))
        clinic.wait(DAYS_A_ROUND - 10)
        seen = [each for each, grade in grades.items() if grade not in ("none", "mild") and rng.random() < 0.85]
        clinic.history.add_records(seen, lambda chart: decisions.mark_seen(chart, clinic.today, clinic.day(-3)))


def follow_one_patient(history):
    """Three yearly visits, with a rising HbA1c and mild retinopathy at the last."""
    visits = ((7.4, 132, "none"), (8.1, 140, "none"), (8.9, 148, "mild"))
    for year, (hba1c, systolic, grade) in enumerate(visits):
        with time_machine.travel(datetime.now() - timedelta(365 * (2 - year) + 20)):
            values = {"hba1c": hba1c, "systolic_bp": systolic, "diastolic_bp": systolic - 60}
            values |= {"last_exam_date": date.today(), "right_grade": grade, "left_grade": "none"}
            result = assess(age=56 + year, sex="female", diabetes_years=10 + year, insulin="no", **values)
            history.save(REGULAR_ID, result, REGULAR_NAME, exam=Exam(date.today(), EyeResult(grade), EyeResult("none")))


def refer_one_patient(history):
    result = assess(birth_date="1963-05-14", diabetes_years=16, insulin="yes", hba1c=9.2, left_acuity="6/12")
    exam = Exam(date.today(), EyeResult("mild", False), EyeResult("moderate", True))
    history.save(REFERRED_ID, result, REFERRED_NAME, exam=exam)


def save(widget, name):
    """Save with few colours, since every installer holds each picture."""
    path = IMAGES / f"{name}.png"
    widget.grab().save(str(path))
    with Image.open(path) as picture:
        framed = ImageOps.expand(picture.convert("RGB"), 2, LIGHT.muted)
    reduced = framed.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    reduced.save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


def picture_a_dialog(desk, button, name):
    def save_and_close(dialog):
        dialog.resize(*DIALOG_SIZE)
        drawn = monotonic() + 1  # A page is drawn anew after a pause.
        while monotonic() < drawn:
            QApplication.processEvents()
        save(dialog, name)
        dialog.reject()

    with desk.replying(save_and_close):
        desk.do(lambda: desk.click(button))


def picture_the_form(desk):
    page = desk.page("Assess")
    desk.do(page.show_example)
    save(desk.window, "assess")
    desk.do(lambda: page.form.fill({"right_acuity": "6/9", "left_acuity": "6/18", "right_field": "normal"}))
    page.form.fields["left_acuity"].setFocus()
    scroll_bar = page.form.area.verticalScrollBar()
    scroll_bar.setValue(scroll_bar.maximum())
    desk.do(QApplication.processEvents)
    save(desk.window, "vision")


def picture_a_patient(desk):
    page = desk.page("Patients")
    desk.do(lambda: page.open_patient(REGULAR_ID))
    save(desk.window, "patient")
    desk.do(lambda: page.open_patient(REFERRED_ID))
    picture_a_dialog(desk, "Referral letter", "referral")


def picture_the_worklist(desk):
    page = desk.page("Worklist")
    page.filters.kind.setCurrentText("All screening calls")
    desk.do(page.filters.changed.emit)
    desk.do(lambda: page.table.selectRow(0))
    save(desk.window, "worklist")

    desk.do(page.table.clearSelection)
    picture_a_dialog(desk, "Letters", "letters")


def picture_the_programme(desk):
    desk.page("Programme")
    desk.do(QApplication.processEvents)
    save(desk.window, "programme")


def main():
    with TemporaryDirectory() as scratch:
        os.environ.update(RETINATRIAGE_HOME=f"{scratch}/data", RETINATRIAGE_PASSPHRASE=PASSPHRASE)
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        (make_home() / SHARED_MARK).touch()
        with set_up(passphrase=PASSPHRASE) as history:
            follow_one_patient(history)
            refer_one_patient(history)
            run_a_year(Clinic(history, Path(scratch)), random.Random(1))
        change_settings(theme="light", **LETTERHEAD)
        # A scratch history has no second backup, of which the top bar would remind every reader.
        with patch.object(HistoryAccess, "reminder", ""), open_desk() as desk:
            desk.window.showNormal()
            desk.window.resize(*WINDOW_SIZE)
            for picture in (picture_the_form, picture_a_patient, picture_the_worklist, picture_the_programme):
                picture(desk)


if __name__ == "__main__":
    main()
