"""Every input, declared once. The form, the command line, the reports and the manual's table derive from it.

The possible ranges are wide on purpose: they catch wrong units and slips, not unusual patients.
"""

from retinatriage.inputs.kinds import Choice, Day, Input, Quantity, Text, Unit

GRADES = ("none", "mild", "moderate", "severe", "proliferative", "ungradable")
GRADES_WITH_RETINOPATHY = GRADES[1:-1]

_YEARS = (Unit("years", spellings=("year", "y", "yr", "yrs")),)
_MMHG = (Unit("mmHg", spellings=("mm[Hg]",)),)
_YES_NO = {"y": "yes", "true": "yes", "1": "yes", "1.0": "yes", "n": "no", "false": "no", "0": "no", "0.0": "no"}

UREA_MG_DL = Unit("mg/dL urea", 2.14)
"""Urea weighs 2.14 times its nitrogen. In mmol/L the two are the same number."""


def _mg_dl(si_symbol: str, scale: float) -> tuple[Unit, ...]:
    return Unit("mg/dL"), Unit(si_symbol, scale)


def _yes_no(name: str, label: str) -> Choice:
    return Choice(name, label, ("no", "yes"), _YES_NO)


_CHOLESTEROL = _mg_dl("mmol/L", 0.02586)

_INPUTS: tuple[Input, ...] = (
    Quantity("age", "Age", _YEARS, (0, 120)),
    Choice("sex", "Sex", ("female", "male"), {"f": "female", "woman": "female", "m": "male", "man": "male"}),
    Day("birth_date", "Birth date"),
    Text("ethnicity", "Ethnicity"),
    Choice(
        "diabetes_type",
        "Diabetes type",
        ("type 1", "type 2", "other"),
        {form.format(n): f"type {n}" for n in (1, 2) for form in ("{}", "t{}", "t{}d", "t{}dm", "type_{}", "type-{}")},
    ),
    Quantity("diabetes_years", "Diabetes duration", _YEARS, (0, 100)),
    Day("diagnosis_date", "Diagnosis date"),
    _yes_no("insulin", "Insulin"),
    # Without `lowest`, a 10 to 17 meant as % would pass in mmol/mol, and a very high HbA1c would read as very low.
    Quantity("hba1c", "HbA1c", (Unit("%"), Unit("mmol/mol", 10.93, -23.5, lowest=18)), (3, 25)),
    Quantity("systolic_bp", "Systolic pressure", _MMHG, (50, 300)),
    Quantity("diastolic_bp", "Diastolic pressure", _MMHG, (20, 200)),
    Quantity("pulse", "Pulse", (Unit("/min", spellings=("bpm",)),), (20, 250)),
    Quantity("bmi", "BMI", (Unit("kg/m²"),), (10, 130)),
    Quantity("hemoglobin", "Haemoglobin", (Unit("g/dL"), Unit("g/L", 10), Unit("mmol/L", 1 / 1.61)), (3, 25)),
    Quantity(
        "urine_acr",
        "Urine ACR",
        (Unit("mg/g", spellings=("µg/mg", "mcg/mg")), Unit("mg/mmol", 0.113, spellings=("g/mol",))),
        (0, 30_000),
        skewed=True,
    ),
    Choice("urine_protein", "Urine protein", ("negative", "trace", "1+", "2+", "3+", "4+"), {"0": "negative"}),
    Quantity("bun", "Urea nitrogen", (*_mg_dl("mmol/L", 0.357), UREA_MG_DL), (1, 250), skewed=True),
    Quantity("creatinine", "Creatinine", _mg_dl("µmol/L", 88.4), (0.1, 25), skewed=True),
    Quantity("glucose", "Glucose", _mg_dl("mmol/L", 0.05551), (20, 2000), skewed=True),
    Quantity("triglycerides", "Triglycerides", _mg_dl("mmol/L", 0.01129), (10, 10_000), skewed=True),
    Quantity("total_cholesterol", "Total cholesterol", _CHOLESTEROL, (40, 1500)),
    Quantity("hdl", "HDL cholesterol", _CHOLESTEROL, (5, 200)),
    Quantity("ldl", "LDL cholesterol", _CHOLESTEROL, (8, 1000)),
    Quantity("vldl", "VLDL cholesterol", _CHOLESTEROL, (1, 500), skewed=True),
    Quantity("uric_acid", "Uric acid", _mg_dl("µmol/L", 59.48), (0.4, 30)),
    _yes_no("hypertension", "Hypertension"),
    _yes_no("nephropathy", "Nephropathy"),
    _yes_no("neuropathy", "Neuropathy"),
    _yes_no("stroke", "Stroke"),
    _yes_no("pregnant", "Pregnant"),
    _yes_no("sudden_symptoms", "Sudden eye symptoms"),
    Day("last_exam_date", "Last eye exam"),
    Choice("last_exam_grade", "Grade at last exam", GRADES),
    _yes_no("previous_exam_clear", "Exam before last was clear"),
    _yes_no("known_retinopathy", "Known retinopathy"),
    _yes_no("known_oedema", "Known macular oedema"),
    _yes_no("deceased", "Deceased"),
)

CATALOGUE = {spec.name: spec for spec in _INPUTS}
