"""Columns that may change a plan under one reading: each is asked about, and is then read as the user says."""

from datetime import date, timedelta

import pytest

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.reading import read_table

DAY = str(date.today() - timedelta(40))


def answered(path, setting):
    """Read a list that is refused until it gets this answer, which the refusal offers."""
    with pytest.raises(RefusedError) as refusal:
        read_table(path)
    assert f'--column "{setting}"' in str(refusal.value)
    return read_table(path, [setting])


@pytest.mark.parametrize("code", ["42W4.", "44TB.00", "XaERp"])
def test_a_test_is_known_by_its_read_code(listed, code):
    table = read_table(listed(f"ID,Code,Value,Date\nA,{code},9.1,{DAY}\nA,2469.,150,{DAY}\nB,22A..,80,{DAY}\n"))
    assert (table.texts("hba1c"), table.texts("systolic_bp")) == (["9.1 %", "", ""], ["", "150 mmHg", ""])


def test_a_read_code_with_no_unit_is_not_taken_for_a_percentage(listed):
    table = answered(listed("ID,Read code,Value\nA,42W5.,75\nB,XaPbt,48\n"), "HbA1c=hba1c:mmol/mol")
    assert table.texts("hba1c") == ["75 mmol/mol", "48 mmol/mol"]


def test_retinopathy_is_known_by_its_read_code(listed):
    path = listed("ID,HbA1c,Read code\nA,7,2BBT.\nB,7,F4201\nC,7,2BBk.\nD,7,2BBK.\nE,7,C10F.\n")
    table = answered(path, "Read code=notes")
    assert table.texts("last_exam_grade") == ["proliferative", "proliferative", "", "", ""]
    assert {each.line for each in table.set_aside()} == {2, 3, 4}


@pytest.mark.parametrize("header", ["Messwert", "Finding", "Figure", "OBX5", "Amount reported"])
def test_results_under_any_header_are_asked_about(listed, header):
    rows = f"A,,HbA1c,3,12,5.6,{DAY}\nB,,HbA1c,4,7,5.6,{DAY}\nB,,LDL,4,90,100,{DAY}\n"
    path = listed(f"ID,Age,Parameter,Batch,{header},Ref high,Date\n{rows}")
    table = answered(path, f"{header}=test_result")
    assert {name: table.texts(name) for name in table.inputs if name != "age"} == {
        "hba1c": ["12 %", "7 %", ""],
        "ldl": ["", "", "90 mg/dL"],
    }
    assert (table.unused, str(table.dates["hba1c"][0])) == (["Batch", "Ref high"], DAY)


def test_numbers_beside_the_names_of_tests_may_be_no_results(listed):
    path = listed("ID,Age,Gap,Overdue by\nA,50,HbA1c,45\nB,60,LDL,90\n")
    table = answered(path, "Overdue by=ignore")
    assert (list(table.inputs), table.unused) == (["age"], ["Gap", "Overdue by"])


@pytest.mark.parametrize(
    ("note", "exclusion"),
    [
        *((note, "hospice") for note in ("On hospice since May", "Palliative care.", "Admitted to hospice")),
        ("Moved away", "moved"),
        ("Do not call", "do not contact"),
        ("Under ophthalmology", "under care elsewhere"),
        ("Declined eye screening", "declined"),
        *((note, "") for note in ("Hospice discussed", "Palliative care - declined", "Rang his wife; hospice")),
        *((note, "") for note in ("Do not call, text only", "Podiatry: transferred out", "Moved away, now back")),
        *((note, "") for note in ("rang; palliative care", "Hospice (2019, discharged)", "Palliative care - ?")),
    ],
)
def test_a_note_excludes_a_patient_only_if_it_plainly_says_so(listed, note, exclusion):
    table = answered(listed(f"ID\tHbA1c\tComments\nA\t9\t{note}\nB\t7\trang\n"), "Comments=notes")
    assert table.texts("exclusion") == [exclusion, ""]
    assert [each.line for each in table.set_aside()] == ([] if exclusion else [2])


@pytest.mark.parametrize(
    "note",
    ["Wife in hospice", "Husband: hospice", "Hospice: no", "not on hospice", "Declined", "appointment moved to 3"],
)
def test_a_note_that_excludes_nobody_goes_through(listed, note):
    assert read_table(listed(f"ID\tHbA1c\tComments\nA\t9\t{note}\n")).unused == ["Comments"]


@pytest.mark.parametrize(
    ("header", "missed", "came", "answer"),
    [
        ("Appt status", "No show", "Completed", "notes"),
        ("Outcome", "DNA", "Seen", "attendance"),
        ("Comments", "Rang twice. Did not attend on 3 May", "rang", "notes"),
        ("Status", "No-show", "Moved", "notes"),
        ("No show", "Y", "N", "attendance"),
        ("DNA", "1", "0", "attendance"),
    ],
)
def test_a_no_show_beside_an_exam_date_is_no_exam(listed, header, missed, came, answer):
    path = listed(f"ID,HbA1c,Last eye exam,{header}\nA,9,{DAY},{missed}\nB,7,{DAY},{came}\n")
    table = answered(path, f"{header}={answer}")
    assert table.texts("last_exam_date") == ["", DAY]
    assert table.texts("exclusion") == ["", "moved" if came == "Moved" else ""]


@pytest.mark.parametrize("cell", ["1 Oct 2025 - pt did not attend", "October 1, 2025 no show", "Oct 2025 (DNA)"])
def test_a_no_show_in_the_cell_of_the_date_is_no_exam(listed, cell):
    table = read_table(listed(f"ID\tHbA1c\tLast eye exam\nA\t9\t{cell}\nB\t7\t{DAY}\n"))
    assert table.texts("last_exam_date") == ["", DAY]


@pytest.mark.parametrize(("header", "grade"), [("Foot clinic", ""), ("Comments", "none")])
def test_a_no_show_elsewhere_or_beside_a_result_goes_through(listed, header, grade):
    table = read_table(listed(f"ID,HbA1c,Last eye exam,DR grade,{header}\nA,9,{DAY},{grade},No show\n"))
    assert table.texts("last_exam_date") == [DAY]


@pytest.mark.parametrize("header", ["Visit date", "Date of service", "Result date", "Date"])
def test_a_visit_dates_its_grades_and_its_labs(listed, header):
    path = listed(f"ID,HbA1c,{header},DR grade\nA,9,{DAY},none\nB,7,{DAY},\nC,7,{DAY},No show\nD,7,{DAY},Abnormal\n")
    table = answered(path, f"{header}=visit_and_exam_date")
    assert table.texts("last_exam_date") == [DAY, "", "", DAY]
    assert list(map(str, table.dates["hba1c"].take())) == [DAY] * 4


@pytest.mark.parametrize("headers", ["Visit date,Last DR grade", "Sample date,DR grade"])
def test_the_date_of_something_else_does_not_date_a_grade(listed, headers):
    assert "last_exam_date" not in read_table(listed(f"ID,HbA1c,{headers}\nA,9,{DAY},none\n")).inputs


@pytest.mark.parametrize("grade", ["No DR", "Mild NPDR", "PDR"])
@pytest.mark.parametrize("macula", ["DME ungradable", "DME not gradable", "ungradable for DME", "macula unassessable"])
def test_an_ungradable_macula_in_one_cell_reads_as_it_does_in_a_column_of_its_own(listed, grade, macula):
    one = read_table(listed(f"ID\tDR grade\nA\t{grade}, {macula}\n"))
    two = read_table(listed(f"ID\tDR grade\tDME\nA\t{grade}\tUngradable\n"))
    assert one.checked(0).entries == two.checked(0).entries
    assert one.texts("known_oedema") == [""]
