"""Lab files about fictional patients."""

import json
from datetime import date

LOINC, SNOMED, ICD = "http://loinc.org", "http://snomed.info/sct", "http://hl7.org/fhir/sid/icd-10-cm"
TODAY = date(2026, 7, 1)
PID = "PID|1||F-1^^^CLINIC^MR||Fiction^Ada||19600304|F"


def obx(code="4548-4^HbA1c^LN", value="7.5", unit="%", status="F", time="", kind="NM"):
    return f"OBX|1|{kind}|{code}||{value}|{unit}|||||{status}|||{time}"


def oru(*results, pid=PID, order="A1", time="20260301", sent="20260302", status="F", lab="LAB"):
    header = f"MSH|^~\\&|LIS|{lab}|||{sent}||ORU^R01|1|P|2.5.1"
    request = f"OBR|1||{order}|panel|||{time}{'|' * 18}{status}"
    return "\r".join(filter(None, (header, pid, request, *results))) + "\r"


def patient(key="p", number="F-1", **more):
    identifier = {"type": {"coding": [{"code": "MR"}]}, "system": "urn:clinic", "value": number}
    known = {"name": [{"family": "Fiction", "given": ["Ada"]}], "gender": "female", "birthDate": "1960-03-04"}
    return {"resourceType": "Patient", "id": key, "identifier": [identifier]} | known | more


def concept(code, system=LOINC, display=""):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def part(code, value, unit):
    return {"code": concept(code), "valueQuantity": {"value": value, "code": unit}}


def about(kind, subject="Patient/p", **more):
    return {"resourceType": kind} | ({"subject": {"reference": subject}} if subject else {}) | more


def observation(loinc="4548-4", value=7.5, unit="%", time="2026-03-01", **more):
    return about("Observation", **{"status": "final", "effectiveDateTime": time} | part(loinc, value, unit) | more)


def pressure(systolic, diastolic, time):
    parts = [part("8480-6", systolic, "mm[Hg]"), part("8462-4", diastolic, "mm[Hg]")]
    return observation("85354-9", None, time=time, component=parts)


def condition(code, system=SNOMED, display="", **more):
    return about("Condition", code=concept(code, system, display), **more)


def bundle(*resources):
    entries = [each if "resource" in each else {"resource": each} for each in resources]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries})


def results(read_patient):
    return {name: value.value for name, value in read_patient.inputs.items() if name not in ("sex", "birth_date")}
