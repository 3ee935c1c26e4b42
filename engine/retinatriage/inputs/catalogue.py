"""Every input, declared once. The form, the command line, the reports and the manual's table derive from it.

The possible ranges are wide on purpose: they catch wrong units and slips, not unusual patients.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.kinds import NO_YES, YES_NO_SPELLINGS, Choice, Day, Duration, Quantity, Text
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.units import Unit
from retinatriage.inputs.vision import PER_EYE

Input = Quantity | Acuity | Choice | Day | Text

GRADES = ("none", "mild", "moderate", "severe", "proliferative", "ungradable")
GRADES_WITH_RETINOPATHY = GRADES[1:-1]
BEST_GRADE_FIRST = ("none", "mild", "ungradable", "moderate", "severe", "proliferative")
"""An ungradable eye outranks a clear or mild one, since it may hide worse."""
EYE_GRADES = ("right_grade", "left_grade")
EXCLUSIONS = ("moved", "hospice", "declined", "do not contact", "under care elsewhere")
"""Why a living patient is not invited."""
PRESSURES = ("systolic_bp", "diastolic_bp")
SYMPTOMS = ("sudden_symptoms", "gradual_symptoms")
RED_FLAGS = ("floaters", "flashes", "curtain", "sudden_loss", "eye_pain")
SYMPTOM_DETAILS = (*RED_FLAGS, "symptom_eye", "symptom_onset")
"""They describe the `SYMPTOMS` of their own visit, and last no longer."""

_YEARS = (Unit("years", spellings=("year", "y", "yr", "yrs", "yo", "y.o.", "y.o", "y/o", "years old", "yrs old")),)
_MMHG = (Unit("mmHg", spellings=("mm[Hg]",)),)

UREA_MG_DL = Unit("mg/dL urea", 2.14)
"""Urea weighs 2.14 times its nitrogen. In mmol/L the two are the same number."""
UREA_LOINC = "3091-6 22664-7"


def _mg_dl(si_symbol: str, scale: float) -> tuple[Unit, ...]:
    return Unit("mg/dL"), Unit(si_symbol, scale)


def _yes_no(name: str, label: str, synonyms: str = "") -> Choice:
    return Choice(name, label, NO_YES, YES_NO_SPELLINGS, synonyms=synonyms)


_TYPE_FORMS = ("{}", "{}.0", "t{}", "t{}d", "t{}dm", "type_{}", "type-{}")
_CHOLESTEROL = _mg_dl("mmol/L", 0.02586)
_GRADE_SPELLINGS = (
    dict.fromkeys(("no", "normal", "clear", "nodr", "noretinopathy", "r0", "r0m0"), "none")
    | {grade + ending: grade for grade in GRADES[1:4] for ending in ("npdr", "dr")}
    | {"pdr": "proliferative", "ungradeable": "ungradable", "unassessable": "ungradable"}
)

_INPUTS: tuple[Input, ...] = (
    Quantity("age", "Age", _YEARS, (0, 120)),
    Choice(
        "sex",
        "Sex",
        ("female", "male"),
        {"f": "female", "woman": "female", "m": "male", "man": "male"},
        synonyms="gender, sex at birth, birth sex, legal sex, administrative sex",
    ),
    Day("birth_date", "Birth date", synonyms="dob, date of birth, born, birthday, birth year, year of birth"),
    Text("ethnicity", "Ethnicity", synonyms="race, race ethnicity, ethnic group"),
    Choice(
        "diabetes_type",
        "Diabetes type",
        ("type 1", "type 2", "other"),
        {form.format(n): f"type {n}" for n in (1, 2) for form in _TYPE_FORMS} | {"typei": "type 1", "typeii": "type 2"},
        synonyms="type of diabetes",
    ),
    Duration(
        "diabetes_years",
        "Diabetes duration",
        _YEARS,
        (0, 100),
        typical=(0, 40),
        synonyms="duration, dur, duration of diabetes, years with diabetes, years of diabetes, years since diagnosis",
    ),
    Day(
        "diagnosis_date",
        "Diagnosis date",
        synonyms="date of diagnosis, diagnosed, date diagnosed, dx date, diabetes diagnosis date, diabetes since, "
        "diabetes onset, diagnosis year, year of diagnosis, year diagnosed",
    ),
    _yes_no(
        "insulin",
        "Insulin",
        "on insulin, insulin use, uses insulin, takes insulin, insulin therapy, insulin treated, insulin "
        "dependence, insulin dependent",
    ),
    # Without `lowest`, a 10 to 17 meant as % would pass in mmol/mol, and a very high HbA1c would read as very low.
    Quantity(
        "hba1c",
        "HbA1c",
        (Unit("%", spellings=("pct", "percent", "ngsp", "dcct")), Unit("mmol/mol", 10.93, -23.5, ("ifcc",), lowest=18)),
        (3, 25),
        typical=(4.5, 14),
        synonyms="a1c, hgba1c, hemoglobin a1c, glycated hemoglobin, glycosylated hemoglobin, glycohemoglobin",
        loinc="4548-4 17856-6 17855-8 59261-8 4549-2 55454-3",
    ),
    Quantity(
        "systolic_bp",
        "Systolic pressure",
        _MMHG,
        (50, 300),
        synonyms="sbp, systolic, sys bp, bp sys, bp systolic",
        loinc="8480-6 8459-0",
    ),
    Quantity(
        "diastolic_bp",
        "Diastolic pressure",
        _MMHG,
        (20, 200),
        synonyms="dbp, diastolic, dia bp, bp dia, bp diastolic",
        loinc="8462-4 8453-3",
    ),
    Quantity(
        "pulse",
        "Pulse",
        (Unit("/min", spellings=("bpm",)),),
        (20, 250),
        synonyms="heart rate, pulse rate, hr",
        loinc="8867-4",
    ),
    Quantity("bmi", "BMI", (Unit("kg/m²"),), (10, 130), synonyms="body mass index", loinc="39156-5"),
    Quantity(
        "hemoglobin",
        "Haemoglobin",
        (Unit("g/dL", spellings=("g%", "gm%", "gm/dL")), Unit("g/L", 10), Unit("mmol/L", 1 / 1.61)),
        (3, 25),
        typical=(10, 17),
        synonyms="hb, hgb",
        loinc="718-7 20509-6 59260-0 30313-1 30350-3",
    ),
    Quantity(
        "urine_acr",
        "Urine ACR",
        (Unit("mg/g", spellings=("µg/mg", "mcg/mg")), Unit("mg/mmol", 0.113, spellings=("g/mol",))),
        (0, 30_000),
        skewed=True,
        typical=(5, 1000),
        synonyms="acr, uacr, albumin creatinine ratio, urine albumin creatinine ratio, microalbumin creatinine ratio, "
        "microalb creat ratio, albumin creat ratio, urine albumin acr, microalbumin acr",
        loinc="9318-7 14959-1 32294-1 14585-4 30000-4",
    ),
    Choice(
        "urine_protein",
        "Urine protein",
        ("negative", "trace", "1+", "2+", "3+", "4+"),
        dict.fromkeys(("0", "0.0", "neg", "nil"), "negative") | {"+" * n: f"{n}+" for n in range(1, 5)},
        synonyms="proteinuria",
        loinc="20454-5 2887-8",
    ),
    Quantity(
        "bun",
        "Urea nitrogen",
        (*_mg_dl("mmol/L", 0.357), UREA_MG_DL),
        (1, 250),
        skewed=True,
        typical=(9, 80),
        synonyms="blood urea nitrogen",
        loinc="3094-0 6299-2 14937-7",
    ),
    Quantity(
        "creatinine",
        "Creatinine",
        _mg_dl("µmol/L", 88.4),
        (0.1, 25),
        skewed=True,
        synonyms="creat, cr, scr",
        loinc="2160-0 38483-4 14682-9 77140-2",
    ),
    Quantity(
        "glucose",
        "Glucose",
        _mg_dl("mmol/L", 0.05551),
        (20, 2000),
        skewed=True,
        synonyms="blood glucose, fasting glucose, random glucose, blood sugar, fbs, fpg, fbg",
        loinc="2345-7 2339-0 14749-6 15074-8 14771-0 1558-6",
    ),
    Quantity(
        "triglycerides",
        "Triglycerides",
        _mg_dl("mmol/L", 0.01129),
        (10, 10_000),
        skewed=True,
        synonyms="triglyceride, tg, trig, trigs",
        loinc="2571-8 14927-8 35217-9 3043-7",
    ),
    Quantity(
        "total_cholesterol",
        "Total cholesterol",
        _CHOLESTEROL,
        (40, 1500),
        synonyms="cholesterol, chol, tc",
        loinc="2093-3 14647-2 35200-5",
    ),
    Quantity("hdl", "HDL cholesterol", _CHOLESTEROL, (5, 200), synonyms="hdl c", loinc="2085-9 14646-4"),
    Quantity(
        "ldl",
        "LDL cholesterol",
        _CHOLESTEROL,
        (8, 1000),
        synonyms="ldl c",
        loinc="2089-1 13457-7 18262-6 39469-2 69419-0 22748-8",
    ),
    Quantity(
        "vldl",
        "VLDL cholesterol",
        _CHOLESTEROL,
        (1, 500),
        skewed=True,
        typical=(8, 100),
        synonyms="vldl c",
        loinc="2091-7 13458-5",
    ),
    Quantity("uric_acid", "Uric acid", _mg_dl("µmol/L", 59.48), (0.4, 30), synonyms="urate", loinc="3084-1 14933-6"),
    _yes_no("hypertension", "Hypertension", "htn, high blood pressure"),
    _yes_no("nephropathy", "Nephropathy", "diabetic nephropathy, kidney disease, ckd"),
    _yes_no("neuropathy", "Neuropathy", "diabetic neuropathy"),
    _yes_no("stroke", "Stroke", "cva"),
    _yes_no("pregnant", "Pregnant", "pregnancy"),
    Day(
        "delivery_date",
        "Delivery date",
        days_ahead=300,
        synonyms="edd, estimated delivery date, pregnancy due date, expected delivery date, estimated due date",
    ),
    _yes_no("sudden_symptoms", "Sudden eye symptoms"),
    _yes_no("floaters", "New floaters"),
    _yes_no("flashes", "Flashes"),
    _yes_no("curtain", "A curtain or shadow"),
    _yes_no("sudden_loss", "Sudden loss of vision"),
    _yes_no("eye_pain", "Severe eye pain"),
    _yes_no("gradual_symptoms", "Gradual eye symptoms"),
    Choice("symptom_eye", "Eye with symptoms", ("right", "left", "both"), {"od": "right", "os": "left", "ou": "both"}),
    Day("symptom_onset", "Onset of symptoms"),
    Day(
        "last_exam_date",
        "Last eye exam",
        synonyms="last exam, last eye exam date, date of last exam, date of last eye exam, last screening, last "
        "screening date, last screened, last eye screening, last retinal exam, last retinal screening",
    ),
    Choice(
        "last_exam_grade",
        "Grade at last exam",
        GRADES,
        _GRADE_SPELLINGS,
        synonyms="last grade, last exam result, last eye exam result, last eye exam grade, retinopathy grade, "
        "dr grade, eye exam result, screening result, last screening result, last screening grade",
    ),
    Choice("right_grade", "Right eye’s grade", GRADES, _GRADE_SPELLINGS),
    Choice("left_grade", "Left eye’s grade", GRADES, _GRADE_SPELLINGS),
    _yes_no("stable_treated", "Treated and stable"),
    _yes_no("previous_exam_clear", "Exam before last was clear", "previous exam also clear, second last exam clear"),
    _yes_no("known_retinopathy", "Known retinopathy", "retinopathy, diabetic retinopathy, known dr, prior retinopathy"),
    _yes_no("known_oedema", "Known macular oedema", "macular oedema, dmo, dme, maculopathy, diabetic macular oedema"),
    _yes_no("deceased", "Deceased", "dead, died, date of death, death date"),
    Day("appointment_date", "Eye appointment", days_ahead=800, synonyms="eye appointment date, next eye appointment"),
    Choice("exclusion", "Exclusion", ("none", *EXCLUSIONS), synonyms="exclusion reason"),
    Day("exclusion_end", "Exclusion ends", days_ahead=3700, synonyms="excluded until"),
    *(each.spec for each in PER_EYE.values()),
)


class Catalogue(dict[str, Input]):
    """The built-in inputs. Looking up by `[name]` also finds those of the packs that have been loaded.

    Any other name is taken for the input of a pack that is not here, so that a record which holds it still shows.
    """

    own: Mapping[str, OwnInput] = {}
    """Replaced and never changed, since other threads read it."""

    def __missing__(self, name: str) -> Input:
        return self.own[name].spec if name in self.own else Text(name, name.replace("_", " ").capitalize())

    def declare(self, inputs: Iterable[OwnInput]) -> None:
        """Add a pack's own inputs. Packs that share a name share the input, which then takes the values of each."""
        for new in inputs:
            old = self.own.get(new.name)
            if old != (joined := old.widened(new) if old and old.agrees_with(new) else new):
                self.own = {**self.own, new.name: joined}

    def takes(self, name: str) -> bool:
        """Tell whether a new value can be checked under this name."""
        return name in self or name in self.own

    def in_order(self, names: Collection[str]) -> list[str]:
        """Return the built-in names in the catalogue's order, and then the others."""
        return list(_in_order(frozenset(names)))


@lru_cache(4096)
def _in_order(names: frozenset[str]) -> list[str]:
    """A whole register has few different sets of names."""
    return [name for name in CATALOGUE if name in names] + sorted(names - CATALOGUE.keys())


CATALOGUE = Catalogue((spec.name, spec) for spec in _INPUTS)


def units_of(name: str) -> tuple[Unit, ...]:
    """List the units that a file may give an input, or `urea`, in: the conventional one first, the SI one second."""
    if name == "urea":
        return UREA_MG_DL, units_of("bun")[1]
    spec = CATALOGUE.get(name)
    return tuple(unit for unit in spec.units if unit is not UREA_MG_DL) if isinstance(spec, Quantity) else ()
