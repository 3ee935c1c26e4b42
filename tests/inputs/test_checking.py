from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Quantity

TODAY = date(2026, 6, 15)
QUANTITIES = [spec for spec in CATALOGUE.values() if type(spec) is Quantity]


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("hba1c", "7,5", 7.5),
        ("hba1c", " 7.5 % ", 7.5),
        ("hba1c", "7,500", 7.5),
        ("hba1c", "53 mmol/mol", 7.0),
        ("hba1c", "53MMOL/MOL", 7.0),
        ("hemoglobin", "135 g/L", 13.5),
        ("hemoglobin", "8.4 mmol/l", 13.52),
        ("urine_acr", "3.39 mg/mmol", 30),
        ("urine_acr", "0,125", 0.125),
        ("bun", "7.14 mmol/L", 20),
        ("creatinine", "88.4 umol/L", 1),
        ("creatinine", "88.4 μmol/L", 1),
        ("creatinine", ".71", 0.71),
        ("glucose", "5.551 mmol/L", 100),
        ("triglycerides", "1.129 mmol/L", 100),
        ("ldl", "2.586 mmol/L", 100),
        ("uric_acid", "297.4 µmol/L", 5),
        ("bmi", "31 kg/m2", 31),
        ("diabetes_years", 0, 0),
        ("insulin", True, 1),
        ("insulin", False, 0),
        ("sex", "M", 1),
        ("diabetes_type", 2, 1),
        ("diabetes_type", np.float64(2), 1),
        ("diabetes_type", "Type II", 1),
        ("urine_protein", "++", 3),
        ("hemoglobin", "13 gm%", 13),
        ("pulse", "72 / min", 72),
        ("hba1c", Decimal("7.10"), 7.1),
        ("hba1c", np.float32(7.1), 7.1),
        ("insulin", np.True_, 1),
    ],
)
def test_a_value_is_read_into_its_standard_unit(name, typed, value):
    assert check({name: typed}).number(name) == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize("typed", [42.8, "42,8 mg/dL", "7.14 mmol/L", "42.8 mg/dL urea"])
def test_urea_is_converted_to_urea_nitrogen(typed):
    assert check({"urea": typed}).number("bun") == pytest.approx(20)


@pytest.mark.parametrize(
    ("typed", "field", "mend"),
    [
        ({"hba1c": 53}, "hba1c", "53 mmol/mol?"),
        ({"hba1c": "7,5 mmol/mol"}, "hba1c", "7,5 %?"),
        ({"hba1c": "12 mmol/mol"}, "hba1c", "12 %?"),
        ({"hba1c": "7 mg/dL"}, "hba1c", "% or mmol/mol"),
        ({"hemoglobin": 135}, "hemoglobin", "135 g/L?"),
        ({"creatinine": 90}, "creatinine", "90 µmol/L?"),
        ({"glucose": 7.2}, "glucose", "7.2 mmol/L?"),
        ({"urine_acr": "1,200"}, "urine_acr", "1200 or 1.2"),
        ({"age": -1}, "age", "0 to 120"),
        ({"hba1c": "high"}, "hba1c", "not a number"),
        ({"hba1c": "7.5.1"}, "hba1c", "not a number"),
        ({"hba1c": float("nan")}, "hba1c", "not a number"),
        ({"hba1c": float("inf")}, "hba1c", "not a number"),
        ({"age": True}, "age", "not a number"),
        ({"hba1c": "7" * 500}, "hba1c", "longer than"),
        ({"hbalc": 7}, "hbalc", "hba1c?"),
        ({"haemoglobin": None}, "haemoglobin", "hemoglobin?"),
        ({"sex": 1}, "sex", "female, male"),
        ({"age": 50, "diabetes_years": 51}, "diabetes_years", "more than the age"),
        ({"age": 20, "diagnosis_date": "1990-01-01"}, "diagnosis_date", "more than the age"),
        ({"systolic_bp": 80, "diastolic_bp": 120}, "diastolic_bp", "swapped"),
        ({"age": 40, "birth_date": "1960-01-01"}, "age", "gives 66"),
        ({"birth_date": "01/02/1960"}, "birth_date", "year first"),
        ({"birth_date": "1960-02-30"}, "birth_date", "not in the calendar"),
        ({"last_exam_date": "2026-06-16"}, "last_exam_date", "future"),
        ({"birth_date": "1990-01-01", "diagnosis_date": "1989-12-01"}, "diagnosis_date", "before the birth"),
        ({"known_retinopathy": "no", "last_exam_grade": "severe"}, "known_retinopathy", "severe"),
        ({"bun": 20, "urea": 43}, "urea", "only one"),
        ({"urea": 6.1}, "urea", "6.1 mmol/L?"),
        ({"systolic_bp": "140/90"}, "systolic_bp", "Type one number"),
        ({"hba1c": "7·5"}, "hba1c", "not a number"),
        ({"birth_date": pd.NaT}, "birth_date", "not a date"),
    ],
)
def test_an_impossible_value_is_refused_with_its_mend(typed, field, mend):
    checked = check(typed, TODAY)
    assert list(checked.problems) == [field]
    assert mend in checked.problems[field]
    assert field not in checked.entries


def test_a_blank_is_unknown():
    checked = check({"hba1c": None, "insulin": "", "age": "  "})
    assert (checked.entries, checked.problems, checked.number("insulin")) == ({}, {}, None)


def test_age_and_duration_follow_from_dates():
    checked = check({"birth_date": datetime(1968, 6, 16), "diagnosis_date": "2013/12/15"}, TODAY)
    assert (checked.number("age"), checked.number("diabetes_years")) == (57, 12.5)
    assert checked.entries["age"].derived_from == "birth_date"


def test_a_birth_date_outranks_an_age_that_was_rounded_up():
    assert check({"age": 18, "birth_date": "2008-07-01"}, TODAY).number("age") == 17


def test_diabetes_since_infancy_is_no_contradiction():
    assert not check({"birth_date": "2000-09-01", "diagnosis_date": "2000-12-01"}, TODAY).problems
    assert not check({"birth_date": "2000-06-18", "diagnosis_date": "2000-06-18"}, TODAY).problems


@given(st.data(), st.sampled_from(QUANTITIES), st.floats(0.1, 0.99))
def test_every_unit_gives_the_same_value_and_what_was_typed_reads_back(data, spec, place):
    value = spec.possible[0] + place * (spec.possible[1] - spec.possible[0])
    unit = data.draw(st.sampled_from(spec.units))
    entry = spec.read(f"{unit.from_standard(value):.6f} {unit.symbol}")
    assert entry.value == pytest.approx(value, rel=1e-5)
    assert spec.read(entry.typed) == entry


@given(st.sampled_from(list(CATALOGUE)), st.text(min_size=1).filter(str.strip))
def test_any_text_is_either_read_or_refused(name, text):
    checked = check({name: text})
    assert (name in checked.entries) != (name in checked.problems)


def test_a_low_urea_is_read_once_its_unit_is_stated():
    assert check({"urea": "10.7 mg/dL"}).number("bun") == pytest.approx(5)


@pytest.mark.parametrize("day", [pd.Timestamp("1960-01-02 23:30"), np.datetime64("1960-01-02", "ns"), date(1960, 1, 2)])
def test_a_date_is_read_as_analysts_libraries_hold_it(day):
    assert check({"birth_date": day}).day("birth_date") == date(1960, 1, 2)
