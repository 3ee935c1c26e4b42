"""Simulated clinic exports for tests and benchmarks. No patient in them is real."""

import csv
from datetime import date, timedelta

import numpy as np


def simulated_columns(count, seed=0):
    """A weekly export: names, three dates, labs with gaps, and a few patients who cannot be scored."""
    rng = np.random.default_rng(seed)

    def gaps(values, share):
        return np.where(rng.random(count) < share, "", np.asarray(values).astype(str)).tolist()

    def dates(years_ago):
        return [(date.today() - timedelta(days)).isoformat() for days in (years_ago * 365.25).astype(int).tolist()]

    def yes(share):
        return np.where(rng.random(count) < share, "Yes", "No")

    age = rng.normal(61, 12, count).clip(25, 92)
    years = np.minimum(rng.gamma(1.4, 6.5, count), age - 5)
    systolic, diastolic = rng.normal(136, 17, count).clip(100).astype(int), rng.integers(58, 96, count)
    examined = rng.random(count) < 0.7
    grades = rng.choice(["none", "mild", "moderate"], count, p=[0.96, 0.037, 0.003])
    return {
        "MRN": [f"{number:08}" for number in rng.permutation(count)],
        "Patient name": [f"Testperson {number}" for number in range(count)],
        "Phone": [f"555-01{number % 100:02}" for number in range(count)],
        "DOB": dates(age),
        "Sex": rng.choice(["F", "M"], count).tolist(),
        "Date of diagnosis": gaps(dates(years), 0.1),
        "On insulin": gaps(yes(0.12 + years / 60), 0.03),
        "HbA1c (%)": gaps((5 + rng.gamma(2.2, 1.15, count)).clip(max=18).round(1), 0.1),
        "BP": gaps([f"{high}/{low}" for high, low in zip(systolic, diastolic, strict=True)], 0.05),
        "Hb (g/dL)": gaps(rng.normal(13.7, 1.6, count).round(1), 0.2),
        "Urine ACR (mg/g)": gaps(rng.lognormal(2.8, 1.4, count).round(1), 0.3),
        "BUN (mg/dL)": gaps(rng.lognormal(2.7, 0.4, count).round().astype(int), 0.15),
        "Last eye exam": np.where(examined, dates(rng.uniform(0.3, 7, count)), "").tolist(),
        "Last exam result": np.where(examined, grades, "").tolist(),
        "Deceased": yes(0.005).tolist(),
        "Clinic": rng.choice(["North", "South", "East"], count).tolist(),
    }


def write_simulated(path, count, seed=0):
    columns = simulated_columns(count, seed)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path
