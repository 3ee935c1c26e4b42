import pytest

from retinatriage.inputs.ages import is_young_band, names_the_age

YOUNG = (
    "0-17",
    "<18",
    "≤17",
    "Under 18",
    "10 to 19",
    "15–24 years",
    "17 and under",
    "[0,18)",
    "(10, 20]",
    "<30",
    "Child",
)
ADULT = "18-29", "(17,25]", "(17.999, 30.0]", "<40", "0-44", "80+", ">17", "1", "Adult", ""


@pytest.mark.parametrize("band", [*YOUNG, *ADULT])
def test_a_band_under_18_or_narrowly_across_it_may_hold_a_child(band):
    assert is_young_band(band) == (band in YOUNG)


def test_only_the_age_today_counts():
    assert all(map(names_the_age, ("age_band", "agegroup", "patient_age_cat", "grupo_de_edad", "age_at_visit")))
    assert not any(map(names_the_age, ("age_at_diagnosis", "onset_age_band", "stage", "dosage_band", "age_months")))
