import pytest

from retinatriage.inputs.grades import AT_MOST_MILD, NO_EXAM, NO_EYE, PRESENT, read_finding

BY_GRADE = {
    "none": "R0|R0M0P0|WNL|Normal|No DR OU|No apparent retinopathy|Negative|no_retinopathy|DR not detected|DR: none"
    "|No evidence of diabetic retinopathy or macular edema|No DR, repeat in 12 months|Negative for DR|2023F|DR -ve"
    "|Sin retinopatía|Pas de rétinopathie|keine|sem RD|R0M0/R0M0|OD: R5, OS: R0|No diabetic retinopathy detected|No"
    "|No retinopathy in either eye|O/E - no right diabetic retinopathy; O/E - no left diabetic retinopathy"
    "|DR: No DME: No|Retinopathy: None Macular edema: None|Retinopathy screening: negative|Negative result|DR not seen"
    "|Normal fundus|Sem alterações|Kein Anhalt für DR|None seen",
    "mild": "R1 M0|Background retinopathy|E11.3293|Mild NPDR, stable|RDNP leve|No proliferativa leve|minime"
    "|OD none OS mild|Mild NPDR no DME|milde nicht-proliferative Retinopathie",
    "moderate": "R2L|Mod NPDR|mild to moderate NPDR|mtmDR detected|More than mild DR detected|mtmDR+|Referable DR"
    "|mtmDR detected; vtDR not detected|Positive for more than mild diabetic retinopathy|E11.339|RDNP modérée",
    "severe": "R2M0|Very severe NPDR|Pre-proliferative|vtDR detected|Severe NPDR, no PDR|não proliferativa grave",
    "proliferative": "R3A|R3SM0P1|R4|Mild NPDR OD; PDR OS|PDR s/p PRP|High-risk PDR|proliférante|R: R1M0 L: R3AM1"
    "|Right eye: no DR. Left eye: proliferative retinopathy|E11.3591|PDR no DME|No DME, PDR"
    "|PDR not treated|PDR not stable|Mild NPDR with NVE|PDR w/ CSME",
    "ungradable": "U|R6|Insufficient image quality|Not gradable|No DR OD, ungradable OS|no valorable"
    "|No DR, DME ungradable|No DR, DME not gradable|No DR; macula ungradable|mtmDR ungradable",
    PRESENT: "Positive|DR|NPDR|Non-proliferative|E11.319|2022F|Sí|DR (+)",
    AT_MOST_MILD: "mtmDR not detected|Negative for more than mild DR|mtmDR-|Non-referable|No referable DR",
    NO_EXAM: "No show|NO-SHOW|Cancelled|Canceled by patient|DNA|Did not attend|Declined|Not done|no acudió"
    "|Did not attend diabetic retinopathy clinic|Diabetic retinopathy screening declined",
    NO_EYE: "R5|Enucleated",
    "": "No DR OD|M1|No DME",
}


@pytest.mark.parametrize("grade", BY_GRADE)
def test_a_result_is_read_as_graders_write_it(grade):
    found = {text: read_finding(text) for text in BY_GRADE[grade].split("|")}
    assert {text: each and each.grade for text, each in found.items()} == dict.fromkeys(found, grade)


@pytest.mark.parametrize(
    "text",
    [
        *("Abnormal", "No DR - glaucoma suspect refer", "2", "No PDR", "vtDR not detected", "No DR?", "Refer", ""),
        *("Cannot exclude PDR", "No change", "Not normal", "Stable", "Family history of DR", "R7", "OD"),
        *("No images", "No photos", "No result", "No grade", "no eye exam", "No screening", "Not found", "no recall"),
        *("Right normal, left not seen", "R0M0, no photos left", "No DR right, no left eye", "No DR screening"),
        *("Diabetic retinopathy screening", "No proliferative retinopathy", "Pas de rétinopathie proliférante"),
    ],
)
def test_a_result_with_a_word_that_is_not_understood_is_not_guessed(text):
    assert read_finding(text) is None


@pytest.mark.parametrize(
    ("text", "oedema", "treated"),
    [
        ("R3SM0P1", "no", True),
        ("R0M0P1", "no", True),
        ("Quiescent PDR", "", True),
        ("E11.3553", "", True),
        ("R3AM0P1", "no", False),
        ("PDR s/p PRP", "", False),
        ("R3S OD, R3A OS", "", False),
        ("R3SM0/R3AM0", "no", False),
        ("R1M1P1", "yes", False),
        ("R1 M1S", "yes", False),
        ("Mild NPDR OU with DME OD", "yes", False),
        ("No DR with DME", "yes", False),
        ("Moderate NPDR w/o DME", "no", False),
        ("Mild NPDR, DME: yes", "yes", False),
        ("Mild NPDR, DME: no", "no", False),
    ],
)
def test_oedema_and_treatment_are_read_beside_the_grade(text, oedema, treated):
    found = read_finding(text)
    assert (found.oedema, found.treated) == (oedema, treated)


@pytest.mark.parametrize("text", ["Mild NPDR OD; PDR OS", "RE: R1, LE: R3A", "OD mild, PDR OS", "E11.3291, E11.3592"])
def test_each_eye_keeps_its_own_grade(text):
    found = read_finding(text)
    assert (found.right, found.left) == ("mild", "proliferative")
