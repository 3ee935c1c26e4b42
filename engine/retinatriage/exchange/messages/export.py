"""An assessment as a FHIR R4 bundle: a RiskAssessment, its patient, and the Observations that are its basis."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any
from uuid import uuid4

import msgspec

from retinatriage.care.paper.facts import LIMITS, cautions, model_name
from retinatriage.care.result import Assessment
from retinatriage.care.rules import interval_end
from retinatriage.care.wording import in_100, likely_range, main_reasons
from retinatriage.exchange.messages.statements import EYE_SITES, LOINC, OWN_CODES, SNOMED, TRANSCRIBED
from retinatriage.inputs.acuity import LOGMAR, OFF_THE_CHART
from retinatriage.inputs.catalogue import CATALOGUE, PRESSURES
from retinatriage.inputs.kinds import Day, Entry
from retinatriage.inputs.typed_dates import period_of
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.course.outcomes import FORECASTS

Json = dict[str, Any]

_HL7 = "http://terminology.hl7.org/CodeSystem"
_UCUM = {"mmHg": "mm[Hg]", "kg/m²": "kg/m2", "years": "a"}
# UCUM has no unit for these, and writes what is counted in braces.
_UCUM |= {unit: f"{{{unit}}}" for unit in (LOGMAR, "locations", "letters", "logCS", "wpm/size")}
_NOT_A_RESULT = "Entered in Retina Triage by hand or from a file. This is a copy, not a report of the measurement."
_OF_THE_PATIENT = ("sex", "birth_date", "deceased")
_PRESSURE_PANEL = {"coding": [{"system": LOINC, "code": "85354-9"}], "text": "Blood pressure"}


def fhir_bundle(
    assessment: Assessment, patient_id: str = "", name: str = "", dates: Mapping[str, date] | None = None
) -> bytes:
    """Write an assessment as JSON. `dates` holds the day of each input whose own day is known."""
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
        "note": [{"text": text} for text in (*cautions(assessment), LIMITS)],
    }
    bundle = {"resourceType": "Bundle", "type": "collection", "entry": [_entry(risk), patient, *basis]}
    return msgspec.json.format(msgspec.json.encode(bundle))


def _entry(resource: Json) -> Json:
    """Wrap a resource as a bundle's entry, less its empty elements, which FHIR forbids."""
    return {"fullUrl": uuid4().urn, "resource": {key: value for key, value in resource.items() if value}}


def _patient(assessment: Assessment, patient_id: str, name: str) -> Json:
    sex, born, deceased = (
        assessment.all_inputs[each].value if each in assessment.all_inputs else "" for each in _OF_THE_PATIENT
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
        # R4 defines it as a percentage, though HL7's own example gives a fraction.
        "probabilityDecimal": round(100 * estimate.risk, 4),
        "rationale": " ".join((words, *main_reasons(assessment, outcome))),
    } | _period(assessment.date, outcome)


def _period(today: date, outcome: str) -> Json:
    """Return when a forecast applies. A present risk has no period."""
    if outcome not in FORECASTS:
        return {}
    return {"whenPeriod": {"start": today, "end": interval_end(today, 12 * FORECASTS[outcome].years)}}


def _observations(assessment: Assessment, dates: Mapping[str, date]) -> Iterator[Json]:
    panels: dict[date | None, dict[str, Json]] = {}
    for name, entry in assessment.inputs.items():
        if name in _OF_THE_PATIENT or (entry.derived_from and name != "sudden_symptoms"):
            continue
        if name in PRESSURES:
            panels.setdefault(dates.get(name), {})[name] = _coded(name, entry)
        elif CATALOGUE[name].loinc:
            yield _transcribed(dates.get(name)) | _coded(name, entry)
        else:
            category = "exam" if name in PER_EYE else "survey"
            yield (
                _observation(category, dates.get(name, assessment.date)) | _coded(name, entry) | _of_an_eye(name, entry)
            )
    absent = {"dataAbsentReason": {"coding": [{"system": f"{_HL7}/data-absent-reason", "code": "unknown"}]}}
    for day, parts in panels.items():
        components = [parts.get(name, {"code": _code(name)} | absent) for name in PRESSURES]
        yield _transcribed(day) | {"code": _PRESSURE_PANEL, "component": components}


def _observation(category: str, day: date | None) -> Json:
    return {
        "resourceType": "Observation",
        "status": "final",
        "category": [{"coding": [{"system": f"{_HL7}/observation-category", "code": category}]}],
        "effectiveDateTime": day,
    }


def _transcribed(day: date | None) -> Json:
    """Mark a measurement that was made elsewhere, so that no receiver files it as a new, final result."""
    system, code = TRANSCRIBED
    tagged = {"meta": {"tag": [{"system": system, "code": code}]}, "note": [{"text": _NOT_A_RESULT}]}
    return _observation("survey", day) | {"status": "unknown"} | tagged


def _code(name: str) -> Json:
    system, code = (LOINC, codes[0]) if (codes := CATALOGUE[name].loinc.split()) else (OWN_CODES, name)
    return {"coding": [{"system": system, "code": code}], "text": CATALOGUE[name].label}


def _coded(name: str, entry: Entry) -> Json:
    return {"code": _code(name)} | _value(name, entry)


def _value(name: str, entry: Entry) -> Json:
    if isinstance(CATALOGUE[name], Day) and entry.value and not (period := period_of(entry)).is_a_week:
        # FHIR writes a month or a year by leaving the rest off.
        return {"valueDateTime": f"{period.first:%Y-%m-%d}"[: 10 if period.is_a_day else 4 if period.is_a_year else 7]}
    # The number given to counting fingers is a convention, not a measurement.
    if isinstance(entry.value, str) or entry.typed in OFF_THE_CHART:
        return {"valueString": entry.typed}
    unit = {"unit": entry.unit, "system": "http://unitsofmeasure.org", "code": _UCUM.get(entry.unit, entry.unit)}
    if name not in CATALOGUE:  # The unit of a pack's own input is free text.
        unit = {"unit": entry.unit} if entry.unit else {}
    return {"valueQuantity": {"value": float(f"{entry.value:.6g}")} | unit}


def _of_an_eye(name: str, entry: Entry) -> Json:
    """The note keeps the notation of an acuity, and a field's map."""
    if name not in PER_EYE:
        return {}
    eye = PER_EYE[name].eye
    site = {"coding": [{"system": SNOMED, "code": EYE_SITES[eye]}], "text": f"{eye.title()} eye"}
    return {"bodySite": site, "note": [{"text": f"Recorded as {entry.typed}"}]}
