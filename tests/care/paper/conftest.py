"""Fictional assessments with made-up numbers, so that the pages are tested apart from any model."""

import shutil
import subprocess
from datetime import date
from io import BytesIO

import pytest
from pypdf import PdfReader

from retinatriage.care.paper.page import pdf
from retinatriage.care.result import Assessment, ModelVersion
from retinatriage.care.rules import decide
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.models.estimate import Estimate

USUAL = {"age": 58, "diabetes_years": 12, "hba1c": "75 mmol/mol", "systolic_bp": 148, "hemoglobin": "12,5"}


def fictional(risk=0.35, warnings=(), **typed):
    given = check(USUAL | typed, date(2026, 6, 15))
    assert not given.problems
    names = [name for name in given.entries if isinstance(CATALOGUE[name], Quantity)][:12]

    def estimate(label, risk, baseline):
        shares = dict.fromkeys(names, (risk - baseline + 0.01) / (len(names) - 1)) | {names[-1]: -0.01}
        return Estimate(label, risk, risk * 0.8, min(risk * 1.23, 1), baseline, shares, {})

    outcomes = risk and {
        "any_dr": estimate("Any retinopathy", risk, 0.26),
        "referable_dr": estimate("Referable retinopathy", risk / 5, 0.05),
    }
    missing = tuple(name for name in ("urine_acr", "bun") if name not in given.entries)
    model = ModelVersion("labs", "0.retired")
    return Assessment(model, given.today, given.entries, outcomes or {}, missing, warnings, decide(given, "ada"))


def fullest():
    typed = {name: spec.options[-1] for name, spec in CATALOGUE.items() if isinstance(spec, Choice)}
    typed |= {name: f"{sum(spec.possible) / 2:g}" for name, spec in CATALOGUE.items() if isinstance(spec, Quantity)}
    typed |= {name: "20/200-2" for name, spec in CATALOGUE.items() if isinstance(spec, Acuity)}
    typed |= dict.fromkeys(("right_field", "left_field"), "p<5% T1 T2 T3 T4; p<2% N1 N2 N3; p<1% NS NI CT")
    typed |= {"birth_date": "1966-01-01", "diagnosis_date": "1976-06-01", "last_exam_date": "2020-01-01"}
    typed["symptom_onset"] = "2025-01-01"
    typed |= dict.fromkeys(("delivery_date", "appointment_date", "exclusion_end"), "2026-09-01")
    warning = "Urine ACR 15000 mg/g is outside the training population (1 to 5000 mg/g), so the score is less certain."
    return fictional(warnings=(warning,) * 12, **typed | {"ethnicity": "W" * 100, "deceased": "no"})


@pytest.fixture
def assessed():
    return fictional


@pytest.fixture
def full():
    return fullest()


@pytest.fixture
def text_of():
    def read(figure):
        (page,) = PdfReader(BytesIO(pdf(figure))).pages
        return " ".join(page.extract_text().split())

    return read


@pytest.fixture
def poppler_text_of():
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler's pdftotext")
    command = ["pdftotext", "-enc", "UTF-8", "-", "-"]
    return lambda figure: subprocess.run(command, input=pdf(figure), capture_output=True, check=True).stdout.decode()
