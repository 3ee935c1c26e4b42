"""The diabetic, photograph-graded participants of NHANES 2005-2008, from CDC's raw tables."""

import lzma
from pathlib import Path

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError

CYCLES = ("D", "E")
CREDIT = (
    "National Health and Nutrition Examination Survey 2005-2008, by CDC's National Center for Health Statistics "
    "(public domain). Retinal photographs graded at the University of Wisconsin."
)

_SYSTOLIC = [f"BPXSY{reading}" for reading in range(1, 5)]
_DIASTOLIC = [f"BPXDI{reading}" for reading in range(1, 5)]
_COLUMNS = {
    "OPXRET": ["OPDURL4", "OPDUME"],
    "DEMO": ["RIDAGEYR", "RIAGENDR"],
    "DIQ": ["DIQ010", "DID040", "DIQ050", "DIQ080"],
    "GHB": ["LBXGH"],
    "BPX": _SYSTOLIC + _DIASTOLIC,
    "CBC": ["LBXHGB"],
    "BIOPRO": ["LBXSBU"],
    "ALB_CR": ["URXUMA", "URXUCR"],
}
_YES_NO = {1: 1.0, 2: 0.0}  # 7 is refused and 9 unknown


def diabetic_cohort(folder: Path) -> pd.DataFrame:
    """A row a person: inputs by their catalogue names, `any_dr`, `referable_dr` and `known_retinopathy`."""
    raw = pd.concat([_cycle(folder, cycle) for cycle in CYCLES]).sort_index()
    diagnosed = raw.DIQ010 == 1
    people = pd.DataFrame(
        {
            "age": raw.RIDAGEYR,
            "sex": raw.RIAGENDR.map({1: 1.0, 2: 0.0}),
            "diabetes_years": (raw.RIDAGEYR - _age_at_diagnosis(raw.DID040)).clip(lower=0).where(diagnosed, 0),
            "insulin": raw.DIQ050.map(_YES_NO),
            "hba1c": raw.LBXGH,
            "systolic_bp": raw[_SYSTOLIC].mean(axis=1),
            "diastolic_bp": raw[_DIASTOLIC].replace(0, np.nan).mean(axis=1),
            "hemoglobin": raw.LBXHGB,
            "bun": raw.LBXSBU,
            "urine_acr": 100 * raw.URXUMA / raw.URXUCR,
            "known_retinopathy": raw.DIQ080 == 1,
            "any_dr": raw.OPDURL4 >= 2,
            "referable_dr": (raw.OPDURL4 >= 3) | raw.OPDUME.isin([2, 3]),
        }
    )
    return people[raw.OPDURL4.notna() & (raw.RIDAGEYR >= 40) & (diagnosed | (raw.LBXGH >= 6.5))].astype(float)


def read_table(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    """One CDC table by `SEQN`, from its XPT file or a CSV copy, in any letter case."""
    by_name = {path.name.lower(): path for path in folder.glob("*")}
    path = next(filter(None, (by_name.get(name.lower() + end) for end in (".xpt", ".csv", ".csv.xz"))), None)
    if path is None:
        raise RefusedError(f"{folder} has no {name}.XPT or {name}.csv. Download that NHANES table into it.")
    try:
        table = pd.read_sas(path, format="xport") if path.suffix.lower() == ".xpt" else pd.read_csv(path)
        # pandas reads an XPT file's zero as 5e-79, which would pass for a diastolic reading.
        table = table[["SEQN", *columns]].astype(float).round(9)
    except (OSError, EOFError, lzma.LZMAError, KeyError, ValueError) as error:
        raise RefusedError(f"{path} is not NHANES table {name} as CDC publishes it: {error}") from error
    table = table.dropna(how="all").set_index("SEQN")
    if not table.index.is_unique:
        raise RefusedError(f"{path} lists a participant (SEQN) twice. Download it again.")
    return table


def _cycle(folder: Path, cycle: str) -> pd.DataFrame:
    raw = pd.concat([read_table(folder, f"{name}_{cycle}", columns) for name, columns in _COLUMNS.items()], axis=1)
    if cycle == "D":
        # CDC's piecewise adjustment of urine creatinine to the assay used from 2007 (ALB_CR_E codebook).
        root = np.sqrt(raw.URXUCR)
        pieces = [1.02 * root - 0.36, 1.05 * root - 0.74]
        raw["URXUCR"] = np.select([raw.URXUCR < 75, raw.URXUCR < 250], pieces, 1.01 * root - 0.10) ** 2
    return raw


def _age_at_diagnosis(coded: pd.Series) -> pd.Series:
    return coded.replace({666: 0, 777: np.nan, 999: np.nan})  # 666 is under one year
