"""Grades and eye disease, however a file states them."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retinatriage import assess
from retinatriage.exchange.messages.code_lists import code_list
from retinatriage.exchange.messages.export import fhir_bundle
from retinatriage.exchange.messages.reading import read_lab_file
from tests.exchange.messages.fictional import (
    ICD,
    SNOMED,
    about,
    bundle,
    concept,
    condition,
    obx,
    oru,
    patient,
    results,
)

RIGHT, LEFT = "71491-5", "71490-7"
SEVERE = "PRB|AD|20260101|312905005^^SCT|1"
ANSWERS = {
    "none": "LA18643-9",
    "mild": "LA18644-7",
    "moderate": "LA18645-4",
    "severe": "LA18646-2",
    "proliferative": "LA18648-8",
}
ECQM = """193349004 193350004 232020009 232021008 232022001 232023006 25412000 311782002 312903003 312904009 312905005
312906006 312907002 312908007 312909004 312912001 314010006 314011005 314014002 314015001 390834004 399862001 399863006
399864000 399865004 399866003 399868002 399869005 399870006 399871005 399872003 399873008 399874002 399875001 399876000
399877009 420486006 420789003 421779007 422034002 4855003 59276001 870420005"""


def graded(loinc, answer, day="2026-06-01", **more):
    value = {"valueCodeableConcept": concept(ANSWERS[answer])} if answer in ANSWERS else {"valueString": answer}
    return about("Observation", **{"status": "final", "code": concept(loinc), "effectiveDateTime": day} | value | more)


def exam(right, left, day="2026-06-01"):
    return graded(RIGHT, right, day), graded(LEFT, left, day)


def named(text, **more):
    return about("Condition", code={"text": text}, **more)


def diagnosed_as(test):
    return graded("", "", code={"text": test}, valueCodeableConcept=concept("59276001", SNOMED))


def summary(found):
    short = {"last_exam_grade": "", "last_exam_date": "on ", "right_grade": "R ", "left_grade": "L "}
    said = [f"{mark}{found.inputs[name].typed}" for name, mark in short.items() if name in found.inputs]
    said += [name for name in ("stable_treated", "known_oedema") if name in found.inputs]
    return ", ".join([*said, *(f"{name}?" for name in found.unclear)])


def level(found):
    return assess(model=None, **{name: value.typed for name, value in found.inputs.items()}).action.level


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        (exam("none", "none"), "none, on 2026-06-01, R none, L none"),
        (exam("mild", "severe"), "severe, on 2026-06-01, R mild, L severe"),
        ([graded(RIGHT, "none")], "on 2026-06-01, R none, left_grade?"),
        (exam("none", "R3M1"), "proliferative, on 2026-06-01, R none, L proliferative, known_oedema"),
        ([*exam("none", "none", "2024-01-01"), *exam("mild", "none")], "mild, on 2026-06-01, R mild, L none"),
        ([*exam("none", "severe", "2024-01-01"), graded(RIGHT, "none")], "severe, on 2024-01-01, R none, L severe"),
        (
            [*exam("none", "severe", "2024-01-01"), *exam("mild", "mild")],
            "mild, on 2026-06-01, R mild, L mild, last_exam_grade?",
        ),
        ([*exam("none", "none", "2024-01-01"), *exam("see report", "none")], "last_exam_grade?"),
        ([*exam("none", "none", "2024-01-01"), graded(RIGHT, "severe", status="preliminary")], "last_exam_grade?"),
        ([*exam("none", "none", "2024-01-01"), *exam("no show", "no show")], "none, on 2024-01-01, R none, L none"),
        ([graded(RIGHT, "severe", status="entered-in-error")], ""),
        ([graded(RIGHT, "severe", "2030-01-01")], "last_exam_grade?"),
        ([*exam("none", "none"), graded(LEFT, "severe", "")], "severe, R none, L severe"),
        ([graded("105914-6", "", valueCodeableConcept=concept("LA34399-8"))], "moderate, on 2026-06-01"),
        ([graded("105914-6", "severe", bodySite=concept("8966001", SNOMED))], "severe, on 2026-06-01, L severe"),
        ([graded("1-8", "", valueCodeableConcept=concept("59276001", SNOMED))], "proliferative, on 2026-06-01"),
        ([graded("", "", code=concept("408414006", SNOMED))], "proliferative, on 2026-06-01, L proliferative"),
        ([graded("", "", code=concept("4855003", SNOMED), valueBoolean=False)], ""),
        ([graded("1-8", "R2M0")], "last_exam_grade?"),
        ([graded("", "3", code=concept("X", "urn:ours", "DR grade"))], "last_exam_grade?"),
        (
            [condition("E11.3413", ICD, onsetDateTime="2026-06-01")],
            "severe, on 2026-06-01, R severe, L severe, known_oedema",
        ),
        ([condition("E113592", "urn:oid:2.16.840.1.113883.6.90")], "proliferative, L proliferative"),
        ([condition("E10.351", "")], "proliferative, known_oedema"),
        ([condition("362.06", "http://hl7.org/fhir/sid/icd-9-cm")], "severe"),
        ([condition("312904009", "http://snomed.info/sct/731000124108")], "moderate"),
        ([condition("E11.3293", ICD, recordedDate="2026-06-01")], "mild, R mild, L mild"),
        (
            [condition("E11.3553", ICD, onsetDateTime="2026-06-01")],
            "proliferative, R proliferative, L proliferative, stable_treated",
        ),
        ([condition("E11.3551", ICD), condition("E11.3592", ICD)], "proliferative, R proliferative, L proliferative"),
        (
            [condition("59276001", onsetDateTime="2015-01-01"), condition("312908007", onsetDateTime="2020-01-01")],
            "proliferative, stable_treated",
        ),
        (
            [condition("59276001", onsetDateTime="2025-01-01"), condition("312908007", onsetDateTime="2020-01-01")],
            "proliferative, on 2025-01-01",
        ),
        (
            [condition("312908007", onsetDateTime="2020-01-01"), *exam("severe", "severe")],
            "severe, on 2026-06-01, R severe, L severe",
        ),
        ([condition("59276001", onsetDateTime="2025-01-01"), *exam("none", "none")], "proliferative, on 2025-01-01"),
        (
            [condition("312903003", onsetDateTime="2020-01-01"), *exam("none", "none")],
            "none, on 2026-06-01, R none, L none",
        ),
        ([condition("4855003", onsetDateTime="2026-06-20"), *exam("none", "none")], "on 2026-06-01"),
        ([condition("59276001", verificationStatus=concept("provisional"))], "known_retinopathy?"),
        ([condition("E11.39", ICD)], "known_retinopathy?"),
        ([condition("H43.11", ICD)], "known_retinopathy?"),
        ([condition("4855003", SNOMED, "Proliferative diabetic retinopathy")], "proliferative"),
        ([condition("4855003", SNOMED, "Proliferative retinopathy, awaiting laser")], "last_exam_grade?"),
        (
            [condition("1", SNOMED, "Severe nonproliferative retinopathy of left eye due to type 2 diabetes mellitus")],
            "severe, L severe",
        ),
        ([named("Retinopatía diabética proliferativa")], "proliferative"),
        ([named("Diabetic retinopathy", severity={"text": "Severe"})], "severe"),
        ([condition("4855003", stage=[{"summary": concept("59276001", SNOMED)}])], "proliferative"),
        ([named("Advanced diabetic eye disease")], "known_retinopathy?"),
        ([condition("E11.349", "urn:oid:1.2.840.1")], "severe"),
        (
            [about("DocumentReference", status="current", description="Retinal screening", date="2026-06-01")],
            "last_exam_grade?",
        ),
        ([about("MedicationRequest", medicationCodeableConcept={"text": "Aflibercept"})], "known_retinopathy?"),
        ([named("Hypertensive retinopathy")], "known_retinopathy?"),
        ([named("?PDR")], "known_retinopathy?"),
        ([named("PDR, high risk of vision loss")], "known_retinopathy?"),
        ([named("Mother has diabetic retinopathy"), named("No history of retinopathy")], ""),
        ([condition("59276001", SNOMED, "Family history of proliferative retinopathy")], "known_retinopathy?"),
        ([condition("59276001", category=[concept("57177007", SNOMED)])], ""),
        ([condition("59276001", verificationStatus={"text": "Refuted"})], ""),
        ([condition("59276001", abatementDateTime="2030-01-01")], "proliferative"),
        ([condition("59276001", clinicalStatus=concept("recurrence"), abatementDateTime="2020")], "proliferative"),
        ([condition("31341008")], "known_retinopathy?"),
        ([diagnosed_as("Mother's diagnosis")], ""),
        ([diagnosed_as("Suspected diagnosis")], "known_retinopathy?"),
        (
            [graded("", "", code=concept("59276001", SNOMED), valueCodeableConcept=concept("52101004", SNOMED))],
            "proliferative, on 2026-06-01",
        ),
        ([graded("", "left eye", code=concept("59276001", SNOMED))], "last_exam_grade?"),
        ([graded("", "Severe", code={"text": "Screening for diabetic retinopathy"})], "last_exam_grade?"),
        ([graded("1-8", "Severe NPDR, at risk of PDR")], "last_exam_grade?"),
        ([graded("1-8", "word " * 60 + "PDR")], "known_retinopathy?"),
        ([graded("1-8", "7", note=[{"text": "Known PDR"}])], "known_retinopathy?"),
        ([*exam("none", "none", "2025-01-01"), graded(RIGHT, "")], "last_exam_grade?"),
        ([about("ServiceRequest", status="active", reasonCode=[concept("312905005", SNOMED)])], "severe"),
        ([about("MedicationRequest", status="active", reasonCode=[concept("312912001", SNOMED)])], "known_oedema"),
        ([about("MedicationAdministration", medicationCodeableConcept={"text": "Eylea"})], "known_retinopathy?"),
        ([about("DiagnosticReport", conclusion="Family history: none\nImpression: PDR")], "known_retinopathy?"),
        (
            [about("DiagnosticReport", status="final", conclusion="PDR OS. Mild NPDR OD.")],
            "proliferative, R mild, L proliferative",
        ),
        ([condition("F420.", "http://read.info/readv2")], "known_retinopathy?"),
        ([condition("F4201", "http://read.info/readv2")], "proliferative"),
        ([about("DiagnosticReport", conclusion="word " * 60 + "PDR")], "known_retinopathy?"),
        ([named("Family history of diabetic retinopathy"), named("Type 2 diabetes without retinopathy")], ""),
        ([about("Encounter", reasonCode=[concept("312905005", SNOMED)])], "severe"),
        ([about("DiagnosticReport", status="final", conclusionCode=[concept("E11.311", ICD)])], "known_oedema"),
        (
            [about("DiagnosticReport", status="final", conclusion="Seen today. New PDR in the left eye.")],
            "known_retinopathy?",
        ),
        ([about("Procedure", status="completed", code={"text": "Panretinal photocoagulation"})], "known_retinopathy?"),
        (
            [
                *exam("none", "none", "2024-01-01"),
                about("Procedure", code={"text": "Diabetic retinal eye exam"}, performedDateTime="2026-06-01"),
            ],
            "none, on 2024-01-01, R none, L none, last_exam_grade?",
        ),
    ],
)
def test_fhir_gives_the_eye_findings_or_a_question_in_any_order(one, resources, expected):
    assert summary(one(bundle(patient(), *resources))) == expected
    assert summary(one(bundle(*reversed(resources), patient()))) == expected


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        (["DG1|1||E11.3591^^I10||20260601"], "proliferative, on 2026-06-01, R proliferative"),
        (["DG1|1|I10|E11.3591|Retinopathy"], "proliferative, R proliferative"),
        (["DG1|1||I10^^I10~E11.349^^I10"], "severe"),
        (["DG1|1||E113491|||W"], "severe, R severe"),
        (["DG1|1||L7^Eyes^L^59276001^^SCT"], "proliferative"),
        (["DG1|1|||Moderate NPDR"], "moderate"),
        (["DG1|1||E11.3591^^I10", f"DG1|1||E11.3591^^I10{'|' * 18}D"], ""),
        (["DG1|1||E11.3591^Rule out PDR^I10"], "known_retinopathy?"),
        ([obx("LEFTDIABRETIN^^L", "Proliferative", "", kind="ST")], "last_exam_grade?"),
        ([SEVERE], "severe"),
        ([f'{SEVERE}|||||""'], "severe"),
        ([f"{SEVERE}{'|' * 10}Unresolved"], "severe"),
        ([SEVERE, f"{SEVERE}{'|' * 9}Refuted"], ""),
        (
            [obx(f"{LEFT}^^LN", "LA18644-7^^LN~LA18646-2^^LN", "", kind="CWE")],
            "severe, on 2026-03-01, L severe",
        ),
        ([obx(f"{LEFT}^^LN", "R3M0^Referable^L", "", kind="CWE")], "proliferative, on 2026-03-01, L proliferative"),
        ([obx(f"{LEFT}^^LN", "word " * 1100, "", kind="TX")], "last_exam_grade?"),
        ([obx(), r"NTE|1||Family history\.br\Severe NPDR"], "known_retinopathy?"),
        ([f"OBR|2||A2|X{'|' * 27}E11.311^^I10"], "known_oedema"),
        ([obx(f"{LEFT}^^LN", "LA18646-2^^LN", "", kind="CWE")], "severe, on 2026-03-01, L severe"),
        (
            [obx("29308-4^Diagnosis^LN", "I10^^I10~E11.3513^^I10", "", kind="CWE")],
            "proliferative, on 2026-03-01, R proliferative, L proliferative, known_oedema",
        ),
        ([obx("RDR^Right diabetic retinopathy^L", "Severe", "", kind="ST")], "last_exam_grade?"),
        (
            [obx("T^Report^L", "Words. " * 900 + "Proliferative retinopathy is present.", "", kind="TX")],
            "known_retinopathy?",
        ),
        (["OBR|2||A2|92250^Fundus photography|||20260601", obx("PDF", "A" * 9000, "", kind="ED")], "last_exam_grade?"),
        ([obx(), "NTE|1||Known PDR, for laser"], "known_retinopathy?"),
        ([obx(), "NTE|1||Above 7% the risk of retinopathy rises. No retinopathy."], ""),
    ],
)
def test_hl7_gives_the_eye_findings_or_a_question(one, segments, expected):
    assert summary(one(oru(*segments))) == expected


def test_a_diagnosis_in_an_admission_message_is_read(one):
    assert summary(one(oru("DG1|1||E11.359^^I10").replace("ORU^R01", "ADT^A08"))) == "proliferative"


def test_a_reading_centres_codes_are_mapped_once_and_each_eye_is_told_by_its_name(cli, write, one):
    tests = {"RDR^Right retinopathy": "Mild", "LDR^Left retinopathy": "None", "LME^Left macular edema": "Moderate"}
    text = oru(*(obx(f"{test}^L", answer, "", kind="ST") for test, answer in tests.items()))
    assert [local.likely for local in read_lab_file(write(text)).local_codes] == [
        "last_exam_grade",
        "known_oedema",
        "last_exam_grade",
    ]
    cli(
        "read", write(text), "--map", "RDR=last_exam_grade", "--map", "LDR=last_exam_grade", "--map", "LME=known_oedema"
    )
    assert summary(one(text)) == "mild, on 2026-03-01, R mild, L none, known_oedema"


def test_each_snomed_code_of_the_ecqm_retinopathy_set_is_known_disease(one):
    assert len(ECQM.split()) == 43
    for code in ECQM.split():
        found = one(bundle(condition(code)))
        assert ({"known_retinopathy", "known_oedema"} & results(found).keys(), found.problems) != (set(), ()), code
        assert not found.problems, code


def test_every_listed_code_cites_a_source_and_has_a_valid_check_digit():
    for listed in map(code_list, ("diagnoses", "tests")):
        assert {each.source for each in (*listed.group, *listed.tests, *listed.answers)} == listed.sources.keys()
    tests = code_list("tests").tests
    snomed = [group.snomed for group in code_list("diagnoses").group] + [
        c for each in tests for c in each.snomed.values()
    ]
    assert [code for code in " ".join(snomed).split() if not passes_verhoeff(code)] == []
    assert [code for each in tests for code in " ".join(each.loinc.values()).split() if not passes_luhn(code)] == []


def passes_verhoeff(code):
    total = 0
    for place, digit in enumerate(map(int, reversed(code))):
        for _ in range(place % 8):
            digit = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)[digit]
        turned = (total + digit if total < 5 else total - digit) % 5
        total = turned + 5 * ((total < 5) != (digit < 5))
    return total == 0


def passes_luhn(code):
    digits = map(int, reversed(code.replace("-", "")))
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


def test_an_exported_exam_reads_back_with_its_own_date(write):
    typed = {"last_exam_date": "2025-01-02", "right_grade": "severe", "left_grade": "none", "known_oedema": "yes"}
    [back] = read_lab_file(write(fhir_bundle(assess(**typed)))).patients
    assert results(back) == typed


DAYS = st.sampled_from(["", "2019-01-01", "2026-01-01", "2026-06-01"])
OTHERS = st.builds(graded, st.sampled_from([RIGHT, LEFT]), st.sampled_from([*ANSWERS, "U", "??"]), DAYS) | st.builds(
    condition, st.sampled_from(["4855003", "312903003", "312905005", "769217008"]), onsetDateTime=DAYS
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(OTHERS, max_size=5), DAYS)
def test_nothing_else_in_a_file_lowers_an_active_proliferative_diagnosis(one, others, day):
    assert level(one(bundle(patient(), condition("E11.3592", ICD, onsetDateTime=day), *others))) == "urgent"
