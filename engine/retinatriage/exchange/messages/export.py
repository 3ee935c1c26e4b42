"""An assessment as a FHIR R4 bundle: a RiskAssessment, its patient, and the Observations that are its basis."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any
from uuid import uuid4

import msgspec

from retinatriage.care.paper.facts import WHAT_IT_IS, cautions, model_name
from retinatriage.care.result import Assessment
from retinatriage.care.wording import NEVER_INSTEAD_OF_AN_EXAM, in_100, likely_range, main_reasons
from retinatriage.exchange.messages.stated import LOINC, OWN_CODES
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Day, Entry, Quantity

Json = dict[str, Any]

_HL7 = "http://terminology.hl7.org/CodeSystem"
_UCUM = {"mmHg": "mm[Hg]", "kg/m²": "kg/m2", "years": "a"}
_OF_THE_PATIENT = ("sex", "birth_date", "deceased")
_PRESSURES = ("systolic_bp", "diastolic_bp")
_PRESSURE_PANEL = {"coding": [{"system": LOINC, "code": "85354-9"}], "text": "Blood pressure"}


def fhir_bundle(
    assessment: Assessment, patient_id: str = "", name: str = "", dates: Mapping[str, date] | None = None
) -> bytes:
    """`dates` holds the day of each input that is older than the assessment."""
    patient = _entry(_patient(assessment, patient_id, name))
    subject = {"reference": patient["fullUrl"]}
    basis = [_entry(each | {"subject": subject}) for each in _observations(assessment, dates or {})]
    action = assessment.action
    risk = {
        "resourceType": "RiskAssessment",
        "status": "final",
        "method": {"text": f"Retina Triage model {model_name(assessment)}"},
        "code": {"text": "Diabetic retinopathy triage"},
        "subject": subject,
        "occurrenceDateTime": assessment.date,
        "basis": [{"reference": entry["fullUrl"]} for entry in (*basis, patient)],
        "prediction": [_prediction(assessment, outcome) for outcome in assessment.outcomes],
        "mitigation": " ".join((f"{action.level.capitalize()}: {action.text}", *action.reasons)),
        "note": [{"text": text} for text in (*cautions(assessment), WHAT_IT_IS, NEVER_INSTEAD_OF_AN_EXAM)],
    }
    bundle = {"resourceType": "Bundle", "type": "collection", "entry": [_entry(risk), patient, *basis]}
    return msgspec.json.format(msgspec.json.encode(bundle))


def _entry(resource: Json) -> Json:
    """FHIR allows no empty element."""
    return {"fullUrl": uuid4().urn, "resource": {key: value for key, value in resource.items() if value}}


def _patient(assessment: Assessment, patient_id: str, name: str) -> Json:
    sex, born, deceased = (
        assessment.inputs[each].value if each in assessment.inputs else "" for each in _OF_THE_PATIENT
    )
    record_number = {"coding": [{"system": f"{_HL7}/v2-0203", "code": "MR"}]}
    return {
        "resourceType": "Patient",
        "identifier": patient_id.strip() and [{"type": record_number, "value": patient_id.strip()}],
        "name": name.strip() and [{"text": name.strip()}],
        "gender": sex,
        "birthDate": born,
        "deceasedBoolean": deceased == "yes",
    }


def _prediction(assessment: Assessment, outcome: str) -> Json:
    estimate = assessment.outcomes[outcome]
    words = f"{estimate.risk:.1%}: {in_100(estimate.risk)} people like this ({likely_range(estimate)})."
    return {
        "outcome": {"coding": [{"system": "urn:retinatriage:outcome", "code": outcome}], "text": estimate.label},
        "probabilityDecimal": round(estimate.risk, 6),
        "rationale": " ".join((words, *main_reasons(assessment, outcome))),
    }


def _observations(assessment: Assessment, dates: Mapping[str, date]) -> Iterator[Json]:
    panels: dict[date, dict[str, Json]] = {}
    for name, entry in assessment.inputs.items():
        day = dates.get(name, assessment.date)
        if name in _PRESSURES:
            panels.setdefault(day, {})[name] = _coded(name, entry)
        elif name not in _OF_THE_PATIENT and not entry.derived_from:
            category = (
                "vital-signs" if name in ("pulse", "bmi") else "laboratory" if CATALOGUE[name].loinc else "survey"
            )
            yield _observation(category, day) | _coded(name, entry)
    absent = {"dataAbsentReason": {"coding": [{"system": f"{_HL7}/data-absent-reason", "code": "unknown"}]}}
    for day, parts in panels.items():
        components = [parts.get(name, {"code": _code(name)} | absent) for name in _PRESSURES]
        yield _observation("vital-signs", day) | {"code": _PRESSURE_PANEL, "component": components}


def _observation(category: str, day: date) -> Json:
    return {
        "resourceType": "Observation",
        "status": "final",
        "category": [{"coding": [{"system": f"{_HL7}/observation-category", "code": category}]}],
        "effectiveDateTime": day,
    }


def _code(name: str) -> Json:
    system, code = (LOINC, codes[0]) if (codes := CATALOGUE[name].loinc.split()) else (OWN_CODES, name)
    return {"coding": [{"system": system, "code": code}], "text": CATALOGUE[name].label}


def _coded(name: str, entry: Entry) -> Json:
    if isinstance(CATALOGUE[name], Quantity):
        unit = {"unit": entry.unit}
        if CATALOGUE[name].loinc or entry.unit in _UCUM:  # Most tests of sight have no UCUM unit.
            unit |= {"system": "http://unitsofmeasure.org", "code": _UCUM.get(entry.unit, entry.unit)}
        return {"code": _code(name), "valueQuantity": {"value": float(f"{entry.value:.6g}")} | unit}
    return {"code": _code(name), "valueDateTime" if isinstance(CATALOGUE[name], Day) else "valueString": entry.typed}
