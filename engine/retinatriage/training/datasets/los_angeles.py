"""The patients of Ogunyemi et al., screened by the safety-net health system of Los Angeles County."""

from pathlib import Path

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError
from retinatriage.words import counted

CREDIT = "Los Angeles County's screening cohorts, by Daskivich, Gandhi and Ogunyemi (Dryad, 10.5061/dryad.jwstqjqrm)."
FITTING_FILE, TEST_FILE = "DRRisk_test_original.csv", "DRRisk_external_validation_original.csv"
"""Of 2015-2017 and of 2018, under the depositors' names."""

_PEOPLE = {FITTING_FILE: 13_408, TEST_FILE: 9_300}
_MEASUREMENTS = {
    "DURATION_OF_DIABETES_YRS": "diabetes_years",
    "HEMOGLOBIN_A1C": "hba1c",
    "BLOOD_UREA_NITROGEN": "bun",
    "SYSTOLIC_BLOOD_PRESSURE": "systolic_bp",
    "HEMOGLOBIN": "hemoglobin",
}
_MASKED = {"SEX": "sex_code", "INSULIN_DEPENDENCE": "insulin_code"}
_AGES = {"18-29": 24, "30-39": 35, "40-49": 45, "50-59": 55, "60-69": 65, "70-79": 75, "80+": 85}


def fitting_cohort(folder: Path) -> pd.DataFrame:
    """Read the only people that a model may learn from, with the columns of `held_out_cohort`."""
    return _complete_rows(folder / FITTING_FILE)


def held_out_cohort(folder: Path) -> pd.DataFrame:
    """Read the people of 2018: inputs by their catalogue names, two masked codes, and `any_dr`.

    Age is the middle of its band. Duration seldom passes nine years, and is probably the time in the health record.
    Rows with a blank are left out, since blanks there tell of the hospital's pathways more than of the patient.
    """
    return _complete_rows(folder / TEST_FILE)


def own_terms(people: pd.DataFrame) -> np.ndarray:
    """Return the terms that are fitted for this cohort alone: its level, duration, age and masked codes."""
    codes = [people[name] == people[name].max() for name in _MASKED.values()]
    return np.column_stack([np.ones(len(people)), np.log1p(people.diabetes_years), (people.age - 55) / 10, *codes])


def _complete_rows(path: Path) -> pd.DataFrame:
    names = _MEASUREMENTS | _MASKED
    try:
        raw = pd.read_csv(path)
        people = raw[list(names)].rename(columns=names).astype(float)
        people["age"] = raw["AGE"].map(_AGES)
        people["any_dr"] = raw["RETINOPATHY"].map({"N": 0.0, "Y": 1.0})
    except (OSError, KeyError, ValueError) as error:
        raise RefusedError(f"{path} is not the Los Angeles table of that name, as Dryad has it: {error}") from error
    if len(people) != _PEOPLE[path.name]:
        raise RefusedError(
            f"{path} has {counted(len(people), 'row')}, and should have {_PEOPLE[path.name]:,}. Download it again."
        )
    return people.dropna()
