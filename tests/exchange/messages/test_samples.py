"""Files that others wrote, about fictional patients."""

from datetime import date

import pytest

from retinatriage.exchange.messages.local_codes import remember
from retinatriage.exchange.messages.reading import read_lab_file
from tests.exchange.messages.fictional import results


@pytest.fixture
def sample(cohorts):
    return lambda name: read_lab_file(cohorts / "messages" / name)


def holds(patient, **expected):
    return {name: results(patient).get(name) for name in expected} == pytest.approx(expected, abs=0.05)


def test_an_ordinary_bundle_gives_each_result_with_its_own_date(sample):
    [found] = sample("synthea_t2dm_no_dr.json").patients
    assert holds(found, hba1c=7.499, hemoglobin=15.67, bun=18.47, creatinine=1.374, urine_acr=6.717, ldl=134.0)
    assert holds(found, diagnosis_date="2020-01-31", insulin=None, known_retinopathy=None, deceased=None)
    assert (found.inputs["hba1c"].date, found.inputs["hemoglobin"].date) == (date(2020, 10, 9), date(2016, 1, 22))
    assert (found.id[:8], found.other_ids, found.problems) == ("2e275d4b", (), ())


def test_known_retinopathy_and_death_are_taken_and_prediabetes_is_no_onset(sample):
    [found] = sample("synthea_t2dm_known_pdr.json").patients
    assert holds(found, known_retinopathy="yes", deceased="yes", diagnosis_date="1990-09-14", glucose=102.3)


def test_complications_and_insulin_are_taken_and_urine_glucose_is_not(sample):
    [found] = sample("synthea_t2dm_renal_neuropathy_a1c3.json").patients
    assert holds(found, nephropathy="yes", neuropathy="yes", hypertension="yes", insulin="yes", urine_protein="1+")
    assert holds(found, hba1c=3.01, glucose=67.91)
    assert found.inputs["hemoglobin"].disputed


def test_the_stated_unit_outranks_a_mass_code_and_the_report_dates_its_results(sample):
    [found] = sample("hl7_r4_lipids_si.json").patients
    assert holds(found, total_cholesterol=243.6, triglycerides=115.1, hdl=50.27, ldl=177.9)
    assert {value.date for value in found.inputs.values()} == {date(2011, 3, 4)}


def test_an_absent_half_of_a_pressure_stays_blank(sample):
    [found] = sample("hl7_r4_bp_diastolic_absent.json").patients
    assert (results(found), "Diastolic" in found.problems[0]) == ({"systolic_bp": 107}, True)


def test_anothers_risk_assessment_gives_nothing(sample):
    assert sample("hl7_r4_riskassessment_cardiac.json").patients == []


def test_hba1c_in_mg_per_dl_is_left_out_and_unrelated_results_leave_no_trace(sample):
    file = sample("cdc_oru_r01_hba1c.hl7")
    [found] = file.patients
    assert (found.id, found.inputs["birth_date"].value, results(found)) == ("0008115-23-02", "1970-10-31", {})
    assert "mg/dL" in found.problems[0]
    assert not any(word in repr(file) for word in ("Hepatitis", "HIV", "Reactive"))


def test_a_pending_result_is_skipped(sample):
    [found] = sample("ms_oru_r01_pending_hb.hl7").patients
    assert (found.id, results(found), "not final" in found.problems[0]) == ("10006579", {}, True)


def test_a_feed_of_local_codes_gives_results_once_they_are_mapped(sample):
    before = sample("simhospital_uk_feed.hl7")
    assert not any(map(results, before.patients))
    likely = {local: local.likely for local in before.local_codes if local.likely}
    assert len(likely) == 10
    remember(likely)
    after = sample("simhospital_uk_feed.hl7").patients
    assert len(after) == 400
    assert (after[0].id, after[0].inputs["creatinine"].typed) == ("2590157853", "167 µmol/L")
