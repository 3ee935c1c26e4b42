"""Onset, pregnancy, death, unknown codes and identifiers."""

import json

import pytest

from retinatriage import assess
from retinatriage.exchange.messages.export import fhir_bundle
from retinatriage.exchange.messages.reading import is_lab_file, read_lab_file
from tests.exchange.messages.fictional import (
    ICD,
    PID,
    SNOMED,
    TODAY,
    about,
    bundle,
    concept,
    condition,
    observation,
    obx,
    oru,
    patient,
    results,
)

VISIT = {"category": [concept("encounter-diagnosis")]}


def answer(code, day="2026-06-01", loinc="82810-3", **more):
    value = {"valueCodeableConcept": concept(code, SNOMED)} if code else {}
    return about("Observation", status="final", code=concept(loinc), effectiveDateTime=day, **value, **more)


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ([condition("E10.65", ICD, onsetDateTime="2026-06-01")], None),
        ([condition("E10.9", ICD, onsetDateTime="2026-06-01", **VISIT)], None),
        ([condition("E10.9", ICD, onsetDateTime="2026-06-01")], "2026-06-01"),
        (
            [condition("E10.9", ICD, onsetDateTime="2026-06-01"), condition("E10.42", ICD, onsetDateTime="2008-05-01")],
            "2008-05-01",
        ),
        (
            [condition("E10.9", ICD, onsetDateTime="2026-06-01"), condition("E10.65", ICD, recordedDate="2023-05-01")],
            None,
        ),
        (
            [condition("46635009", onsetDateTime="2026-06-01"), condition("230572002", onsetDateTime="2008-05-01")],
            "2008-05-01",
        ),
        ([condition("X", "urn:ours", "Diabetic foot ulcer", onsetDateTime="2008-05-01")], "2008-05-01"),
        ([condition("X", "urn:ours", "Gestational diabetes", onsetDateTime="2008-05-01")], None),
        ([condition("E10.9", ICD, onsetDateTime="1900-01-01")], None),
    ],
)
def test_only_diabetes_itself_dates_a_recent_onset(one, resources, expected):
    assert results(one(bundle(patient(), *resources))).get("diagnosis_date") == expected


@pytest.mark.parametrize(
    ("resources", "expected", "asked"),
    [
        ([answer("77386006")], {"pregnant": "yes"}, []),
        ([answer("", valueBoolean=True)], {"pregnant": "yes"}, []),
        ([answer("77386006", "2026-01-01"), answer("60001007")], {"pregnant": "no"}, []),
        (
            [answer("60001007", "2026-01-01"), condition("Z3A.12", ICD, recordedDate="2026-06-01")],
            {"pregnant": "yes"},
            [],
        ),
        ([answer("77386006", "2025-06-01")], {}, ["delivery_date"]),
        ([condition("72892002", onsetDateTime="2015-01-01")], {}, []),
        ([condition("77386006")], {"pregnant": "yes"}, []),
        (
            [condition("72892002", onsetDateTime="2025-09-01", abatementDateTime="2026-06-01")],
            {"pregnant": "no", "delivery_date": "2026-06-01"},
            [],
        ),
        (
            [answer("", loinc="11778-8", valueDateTime="2026-11-01T00:00:00Z")],
            {"pregnant": "yes", "delivery_date": "2026-11-01"},
            [],
        ),
        ([condition("77386006", onsetDateTime="2026-05-01", abatementDateTime="2027-01-01")], {"pregnant": "yes"}, []),
        (
            [condition(code, ICD, recordedDate="2026-05-01") for code in ("Z37.0", "Z3A.39")] + [answer("60001007")],
            {"pregnant": "no", "delivery_date": "2026-05-01"},
            [],
        ),
        (
            [answer("77386006", "2026-03-01"), condition("O03.9", ICD, onsetDateTime="2026-05-01")],
            {"pregnant": "no"},
            [],
        ),
        (
            [answer("77386006", "2026-03-01"), condition("O03.9", ICD, recordedDate="2026-05-01")],
            {"pregnant": "yes"},
            [],
        ),
        ([answer("", valueString="Positivo")], {"pregnant": "yes"}, []),
        ([answer("", valueString="Not detected")], {"pregnant": "no"}, []),
        ([condition("O26.891", ICD)], {}, ["pregnant"]),
        ([answer("261665006")], {}, []),
        ([answer("", valueString="possibly")], {}, ["pregnant"]),
        ([condition("O99.891", ICD, "Other diseases complicating pregnancy")], {}, ["pregnant"]),
    ],
)
def test_pregnancy_is_the_newest_statement_while_it_can_last(one, resources, expected, asked):
    found = one(bundle(patient(), *resources))
    assert (results(found), list(found.unclear)) == (expected, asked)


@pytest.mark.parametrize(
    ("note", "asked"),
    [
        ("Patient is 20 weeks pregnant", ["pregnant"]),
        ("Pregnant, 12/40", ["pregnant"]),
        ("Patient deceased", ["deceased"]),
        ("Not currently pregnant. Husband deceased.", []),
        ("Pregnant women: below 6%. Unreliable if the patient is pregnant.", []),
    ],
)
def test_a_note_of_a_pregnancy_or_a_death_is_a_question(one, note, asked):
    found = one(oru(obx(), f"NTE|1||{note}"))
    assert (results(found), list(found.unclear)) == ({"hba1c": 7.5}, asked)


def test_a_diagnosis_by_name_gives_nothing_that_it_denies_or_says_of_a_relative(one):
    names = ("Type 2 diabetes without nephropathy or neuropathy", "Father had type 1 diabetes")
    found = one(bundle(patient(), *(about("Condition", code={"text": name}) for name in names)))
    assert results(found) == {"diabetes_type": "type 2"}


def test_a_flag_of_death_counts_by_the_time_of_its_message(one):
    dead, alive = (f"{PID}{'|' * 22}{flag}" for flag in "YN")
    outlived = one(oru(pid=dead, sent="20200101") + oru(obx()))
    assert ("deceased" in outlived.inputs, list(outlived.unclear)) == (False, ["deceased"])
    assert "deceased" in one(oru(pid=dead, sent="20260601") + oru(obx(), pid=alive)).inputs


@pytest.mark.parametrize(
    "text",
    [
        oru(f"PV1|1|I{'|' * 34}20").replace("ORU^R01", "ADT^A03"),
        bundle(patient(), about("Encounter", hospitalization={"dischargeDisposition": concept("exp", "")})),
        bundle(patient(), condition("419099009")),
    ],
)
def test_a_death_among_the_discharges_or_diagnoses_is_a_question(one, text):
    assert (results(one(text)), list(one(text).unclear)) == ({}, ["deceased"])


@pytest.mark.parametrize(
    ("newer", "stands"),
    [
        (observation(value=12, time="2026-06-01", status="unknown"), False),
        (observation(value=12, time="", issued="2026-06-01T10:00:00Z"), False),
        (observation(value=12, time="", issued="2020-06-01T10:00:00Z"), True),
        (observation(value=7, time="2026-06-01", code={"text": "HbA1c target"}), True),
        (observation(value=7, time="2026-06-01", code={"text": "Monocytes"}), True),
    ],
)
def test_only_what_may_be_a_newer_result_blocks_an_older(one, newer, stands):
    assert ("hba1c" in one(bundle(patient(), observation(), newer)).inputs) == stands


def test_a_nameless_result_is_mapped_under_its_order_alone(cli, write, one):
    def ordered(test, value, day):
        return oru(obx("R^Result^L", value), order=test, time=day).replace("panel", f"{test}^{test}")

    text = oru(obx()) + ordered("HbA1c", "12.1", "20260501") + ordered("Monocytes", "6", "20260601")
    assert results(one(text)) == {}
    cli("read", write(text), "--map", "HbA1c/R=hba1c")
    assert results(one(text)) == {"hba1c": 12.1}


def test_an_undated_pregnancy_in_hl7_is_as_old_as_its_message(one):
    found = [results(one(oru("DG1|1||Z33.1^^I10", sent=sent))) for sent in ("20260601", "20200601")]
    assert found == [{"pregnant": "yes"}, {}]


@pytest.mark.parametrize(
    "died", ["1899-12-30", "1900-01-01", "0001-01-01", "9999-12-31", "2033-06-01", "1950-01-01", "2020-01-01"]
)
def test_an_impossible_death_is_a_question_in_both_formats(one, died):
    fhir = bundle(patient(deceasedDateTime=died), observation())
    for found in map(one, (fhir, oru(obx(), pid=PID + "|" * 21 + died.replace("-", "")))):
        assert (results(found), list(found.unclear)) == ({"hba1c": 7.5}, ["deceased"])


@pytest.mark.parametrize(("ending", "dead"), [("18991230|Y", True), ("20260401|N", False), ("20330101|Y", False)])
def test_a_flag_of_death_needs_no_date_but_must_not_contradict_one(one, ending, dead):
    found = one(oru(obx(), pid=PID + "|" * 21 + ending))
    assert ("deceased" in found.inputs, "deceased" in found.unclear) == (dead, not dead)


def test_insulin_that_the_patient_reports_taking_counts(one):
    plan = about("MedicationRequest", status="active", intent="plan", medicationCodeableConcept={"text": "Lantus"})
    assert results(one(bundle(patient(), plan))) == {"insulin": "yes"}


@pytest.mark.parametrize(
    ("test", "value", "unit", "likely"),
    [
        ("1-8^Hemoglobin A1c/Hemoglobin.total in Blood by a new method^LN", "9", "%", "hba1c"),
        ("G^Glycated haemoglobin, POC^L", "9", "", "hba1c"),
        ("G^Hemoglobina glicosilada^L", "9", "por ciento", "hba1c"),
        ("G^Langzeitzucker^L", "75", "mmol/mol", "hba1c"),
        ("1-8^^LN", "9", "%", "hba1c"),
        ("1-8^Creatinine [Moles/volume] in Serum or Plasma by Enzymatic^LN", "90", "umol/L", "creatinine"),
        ("1-8^Cholesterol in LDL [Mass/volume] in Serum^LN", "90", "mg/dL", "ldl"),
        ("123456789^Plasma triglyceride level^SCT", "2", "mmol/L", "triglycerides"),
        ("M^Microalb/Creat Ratio^L", "40", "mg/g", "urine_acr"),
        ("B^Home BP^L", "150/90", "mmHg", "blood_pressure"),
        ("V^Visual acuity, right eye^L", "6/24", "", "acuity"),
        ("1-8^Creatinine [Mass/volume] in Urine^LN", "90", "mg/dL", ""),
        ("E^Estimated average glucose from A1c^L", "180", "mg/dL", ""),
        ("T^HbA1c goal^L", "7", "%", ""),
        ("H^hCG, urine^L", "Positive", "", "pregnant"),
        ("W^Gestational age^L", "12", "wk", "pregnant"),
        ("G^POCT HbA1c^L", "HIGH", "", "hba1c"),
        ("R^RDW^L", "13", "%", ""),
    ],
)
def test_an_unknown_code_is_named_if_its_text_or_unit_suggests_an_input(write, test, value, unit, likely):
    file = read_lab_file(write(oru(obx(test, value, unit))), TODAY)
    assert ([local.likely for local in file.local_codes], bool(file.patients[0].unclear)) == ([likely], bool(likely))


@pytest.mark.parametrize(("meaning", "expected"), [("hba1c", 11), ("", 6)])
def test_a_newer_result_that_may_be_the_same_test_blocks_an_older_until_it_is_mapped(
    cli, write, one, meaning, expected
):
    text = oru(obx(value="6", time="20260101"), obx("1-8^A1c^LN", "11"))
    assert (results(one(text)), list(one(text).unclear)) == ({}, ["hba1c"])
    assert results(one(text.replace("20260101", "20260401"))) == {"hba1c": 6}
    cli("read", write(text), "--map", f"1-8={meaning}")
    assert (results(one(text)), one(text).problems) == ({"hba1c": expected}, ())


def test_a_code_that_suggests_nothing_is_listed_on_request_and_can_be_mapped(cli, write, one):
    text = oru(obx("Q7^Q7^L", "146/84", ""), obx("Q8^Q8^L", "6/24", ""))
    assert ["Q7" in cli("read", write(text), *more).stdout for more in ((), ("--all-codes",))] == [False, True]
    cli("read", write(text), "--map", "Q7=blood_pressure", "--map", "Q8=left_acuity")
    assert list(results(one(text))) == ["systolic_bp", "diastolic_bp", "left_acuity"]


def test_mappings_that_an_earlier_release_stored_still_apply(one, home):
    home.mkdir()
    stored = {"LAB/L": {"U1": "urea"}, "LAB/SCT": {"123456789": "hba1c", "1000731000000107": ""}}
    (home / "lab-codes.json").write_text(json.dumps(stored))
    tests = obx("U1^^L", "7.14", "mmol/L"), obx("123456789^^SCT"), obx("1000731000000107^^SCT", "90", "umol/L")
    assert results(one(oru(*tests))) == pytest.approx({"hba1c": 7.5, "bun": 20})


@pytest.mark.parametrize(
    "text",
    [
        bundle(patient(identifier=[{"system": "urn:a", "value": "QX1"}, {"system": "urn:b", "value": "551"}])),
        oru(obx(), pid=PID.replace("F-1^^^CLINIC^MR", "QX1^^^urn:a~551^^^urn:b")),
    ],
    ids=["fhir", "hl7"],
)
def test_the_clinic_chooses_its_identifier_system_once(cli, write, text):
    assert "urn:b (such as 551)" in read_lab_file(write(text)).questions[0]
    assert cli("read", write(text), "--id-system", "urn:c").exit_code == 2
    for system, number in (("urn:b", "551"), ("urn:a", "QX1")):
        cli("read", write(text), "--id-system", system)
        file = read_lab_file(write(text))
        assert (file.patients[0].id, file.questions) == (number, [])


def test_a_lab_file_is_told_from_a_list_by_its_content(write):
    lab_files = [
        oru(obx()),
        f"\x0b{oru(obx())}",
        "BHS|^~\\&\r",
        f" [\n{bundle()}]",
        bundle().encode("utf-16"),
        bundle().encode("utf-8-sig"),
    ]
    lists = ["id,hba1c\n", "[ID],[Name]\n", "MSH,id\n", '"MSH","id"', b"PK\3\4", "<html><table>", ""]
    assert [is_lab_file(write(each)) for each in lab_files + lists] == [True] * 6 + [False] * 7


def test_an_export_presents_no_typed_measurement_as_a_new_final_result():
    entries = json.loads(fhir_bundle(assess(hba1c=8, systolic_bp=140, bmi=30)))["entry"][2:]
    stated = [
        (each["status"], each["category"][0]["coding"][0]["code"], "effectiveDateTime" in each)
        for each in (entry["resource"] for entry in entries)
    ]
    assert stated == [("unknown", "survey", False)] * 3


@pytest.mark.parametrize("code", ["42W4.^^RC", "XaERp", "44TB.00^^L"])
def test_a_bare_read_code_is_read(one, code):
    assert results(one(oru(obx(code, "9.1")))) == {"hba1c": 9.1}
    without_a_unit = one(oru(obx(code, "75", "")))
    assert "hba1c" in without_a_unit.unclear


def test_a_bare_read_code_for_proliferative_disease_is_not_passed_over(one):
    assert results(one(oru(obx("2BBT.", "", "", kind="ST"))))["last_exam_grade"] == "proliferative"


def test_an_ungradable_macula_is_no_clear_exam_and_no_oedema(one):
    found = results(one(oru(obx("105914-6^DR severity^LN", "Mild NPDR, DME ungradable", "", kind="ST"))))
    assert (found["last_exam_grade"], found["known_retinopathy"]) == ("ungradable", "yes")
    assert "known_oedema" not in found
