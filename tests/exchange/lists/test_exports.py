"""Habits of record systems' and reading centres' exports. Every patient is invented."""

import struct
from datetime import date, timedelta

import pytest
from xlsxwriter import Workbook

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.reading import read_table

NEW, OLD = (date.today() - timedelta(days) for days in (20, 200))


def workbook(path, hidden_rows):
    with Workbook(path) as book:
        for name, rows in {"List": [["MRN", "HbA1c"], ["P1", 8], ["P2", 9]], "Other": hidden_rows}.items():
            page = book.add_worksheet(name)
            for place, row in enumerate(rows):
                page.write_row(place, 0, row)
        page.hide()
    return path


def test_a_hidden_worksheet_of_patients_is_asked_about(tmp_path):
    path = workbook(tmp_path / "list.xlsx", [["MRN", "DR grade"], ["P1", "PDR"]])
    with pytest.raises(RefusedError, match=r"unhide it.*Hidden sheet Other=ignore"):
        read_table(path)
    table = read_table(path, ["Hidden sheet Other=ignore"])
    assert (table.ids, table.unused) == (["P1", "P2"], [])


@pytest.mark.parametrize("rows", [[["Grades"], ["No DR"], ["PDR"]], []])
def test_a_hidden_worksheet_of_no_patients_goes_through(tmp_path, rows):
    assert read_table(workbook(tmp_path / "list.xlsx", rows)).ids == ["P1", "P2"]


def test_an_old_workbook_with_a_far_cell_is_refused_before_it_is_opened(tmp_path):
    dimensions = struct.pack("<HHIIHHH", 0x200, 14, 0, 65_536, 0, 256, 0)
    (path := tmp_path / "list.xls").write_bytes(b"\xd0\xcf\x11\xe0" + dimensions)
    with pytest.raises(RefusedError, match="row 65,536 and column 256"):
        read_table(path)


def test_of_two_dated_columns_for_one_test_each_row_takes_the_newer(listed):
    headers = "MRN,HbA1c,HbA1c date,POC A1c,POC A1c date\n"
    table = read_table(listed(f"{headers}A,6.5,{OLD},12,{NEW}\nB,11,{NEW},7,{OLD}\nC,,,8,{OLD}\nD,,,,\n"))
    assert table.texts("hba1c") == ["12 %", "11 %", "8 %", ""]
    assert table.dates["hba1c"].take() == [NEW, NEW, OLD, None]
    with pytest.raises(RefusedError, match="same input"):
        read_table(listed(f"{headers}A,6.5,{OLD},12,\n"))


def test_a_result_that_was_entered_in_error_does_not_count(listed):
    rows = f"A,HbA1c,12,{OLD},Final\nA,HbA1c,5,{NEW},Entered in error\n"
    assert read_table(listed(f"MRN,Test,Value,Date,Result status\n{rows}")).texts("hba1c") == ["12 %", ""]


@pytest.mark.parametrize(
    "headers", ["patientid,labanalyte,labvalue,labunits,labdate", "Chart #,Lab Attribute,Lab Attribute Value,Unit,Date"]
)
def test_results_are_found_under_a_vendors_headers_and_codes(listed, headers):
    table = read_table(listed(f"{headers}\nA1,HEMOGLOBIN A1C,9.8,%,{NEW}\nA2,999791000000106,108,mmol/mol,{NEW}\n"))
    assert (table.ids, table.texts("hba1c")) == (["A1", "A2"], ["9.8 %", "108 mmol/mol"])


def test_an_unknown_test_in_the_unit_of_hba1c_is_asked_about(listed):
    with pytest.raises(RefusedError, match="GH7=hba1c"):
        read_table(listed(f"MRN,Code,Value,Unit,Date\nA,HbA1c,6.5,%,{OLD}\nA,GH7,108,mmol/mol,{NEW}\n"))


@pytest.mark.parametrize("header", ["Last eye exam", "Eye exam result"])
def test_an_exams_date_and_result_may_share_a_cell(listed, header):
    table = read_table(listed(f"MRN,{header}\nA,{NEW} - PDR\nB,No DR {OLD}\n"))
    assert table.texts("last_exam_grade") == ["proliferative", "none"]
    assert table.texts("last_exam_date") == [str(NEW), str(OLD)]


def test_images_that_could_not_be_graded_make_no_clear_exam(listed):
    rows = "A,No DR,Insufficient for Full Interpretation\nB,No DR,Good\nC,PDR,Inadequate\n"
    table = read_table(listed(f"MRN,DR grade,Image quality\n{rows}"))
    assert table.texts("last_exam_grade") == ["ungradable", "none", "proliferative"]


def test_an_urgent_referral_is_asked_about_unless_the_grade_says_as_much(listed):
    text = "MRN,DR grade,Action\nA,{},Urgent referral to HES\nB,R0M0,Routine recall\n"
    assert read_table(listed(text.format("R3AM0"))).unused == ["Action"]
    with pytest.raises(RefusedError, match="Action=notes"):
        read_table(listed(text.format("R0M0")))


def test_a_severity_beside_a_yes_for_retinopathy_is_asked_about(listed):
    with pytest.raises(RefusedError, match="Severity=last_exam_grade"):
        read_table(listed("MRN,DR,Severity\nA,Yes,Severe\nB,No,\n"))


def test_a_test_is_known_by_its_code_or_else_by_its_name(listed):
    rows = f"A,4548-4,Sugar control,12,{NEW}\nB,L17,Hemoglobin A1c,9,{NEW}\n"
    table = read_table(listed(f"MRN,Code,Description,Value,Result time\n{rows}"))
    assert (table.texts("hba1c"), table.dates["hba1c"].take()) == (["12 %", "9 %"], [NEW, NEW])


@pytest.mark.parametrize("header", ["RE Photocoag", "Scars"])
def test_laser_codes_are_read_under_any_header(listed, header):
    table = read_table(listed(f"MRN,DR grade,{header}\nA,R1,P1\nB,R1,P0\n"))
    assert table.texts("stable_treated") == ["yes", ""]


def test_a_no_under_attended_is_a_missed_exam(listed):
    path = listed(f"MRN,Eye exam date,Attended\nA,{NEW},N\nB,{NEW},Y\n")
    with pytest.raises(RefusedError, match="Attended=attendance"):
        read_table(path)
    assert read_table(path, ["Attended=attendance"]).texts("last_exam_date") == ["", str(NEW)]


@pytest.mark.parametrize(
    ("header", "cells", "setting"),
    [("Dx", "362.02|59276001|250.00", "notes"), ("PDR", "Y|1|N", "last_exam_grade:yes=proliferative,no=unknown")],
)
def test_the_offered_answer_keeps_a_proliferative_eye(listed, header, cells, setting):
    rows = "".join(f"P{place},{cell}\n" for place, cell in enumerate(cells.split("|")))
    table = read_table(listed(f"MRN,{header}\n{rows}"), [f"{header}={setting}"])
    assert table.texts("last_exam_grade") == ["proliferative", "proliferative", ""]


@pytest.mark.parametrize(
    ("headers", "row", "dead", "asked"),
    [
        ("Status", "Deceased - per family", True, False),
        ("Status", "Reported deceased by GP", False, True),
        ("Name", "RIP - Al Madeup", False, True),
        ("Name", "Rip Madeup", False, False),
        ("Name", "Ann Madeup (husband deceased)", False, False),
        ("Date of death", "12/31/99", False, False),
        ("Date of death", "01/01/00", False, False),
        ("Deceased,Date of death", f"N,{NEW}", False, True),
        ("Deceased,Date of death", f"Y,{NEW}", True, False),
        ("ptnt dcsd ysn", "Y", True, False),
    ],
)
def test_a_doubtful_death_is_a_problem_and_no_death(listed, headers, row, dead, asked):
    table = read_table(listed(f"MRN,HbA1c,{headers}\nA,8,{row}\n"))
    assert (table.texts("deceased") == ["yes"], bool(list(table.set_aside()))) == (dead, asked)


@pytest.mark.parametrize(
    ("header", "cell", "name", "typed"),
    [
        ("Years with diabetes", "16-20 years", "diabetes_years", "20 years"),
        ("Years with diabetes", "More than 20 years", "diabetes_years", "20 years"),
        ("Years with diabetes", "1 year or less", "diabetes_years", "1 years"),
        ("Pressão arterial", "140x80", "systolic_bp", "140 mmHg"),
        ("Tension artérielle", "13.5/8", "systolic_bp", "135 mmHg"),
        ("Medications", "metformin; Lantus", "insulin", "yes"),
        ("Diabetes treatment", "Insulin stopped", "insulin", ""),
        ("Diabetes treatment", "Tablets; no insulin", "insulin", ""),
        ("Code Term", "Type 1 diabetes mellitus", "diabetes_type", "type 1"),
    ],
)
def test_a_value_is_read_as_clinics_write_it(listed, header, cell, name, typed):
    assert read_table(listed(f"MRN,HbA1c,{header}\nA,8,{cell}\n")).texts(name) == [typed]
