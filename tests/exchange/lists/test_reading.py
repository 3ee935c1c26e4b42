from datetime import date, datetime

import numpy as np
import pytest
from xlsxwriter import Workbook

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists import sheets
from retinatriage.exchange.lists.headers import DATE_OF, UNIT_OF, Meaning, recognise
from retinatriage.exchange.lists.reading import read_table, remember_answers
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOM_DETAILS

TODAY = date(2026, 6, 15)
CLEAN = "patient_id,name,hba1c,creatinine (µmol/L)\n007,Zoë Fictional,7.5,88.4\n008,José Müller-Test,9.1,176.8\n"


def values(table, name):
    return [None if np.isnan(value) else round(value, 2) for value in table.numbers([name])[:, 0]]


def one_column(listed, header, cells, *settings, **options):
    text = f"id\t{header}\n" + "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    return read_table(listed(text), settings, today=TODAY, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN, "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        (CLEAN.replace(",", " | "), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", ",,\r\n,,,,,\r\n"), "utf-8"),
        (CLEAN.replace(" (µmol/L)\n", "\n,,%,(µmol/L)\n"), "utf-8"),
        (f"{CLEAN}Total,,16.6,265.2\n", "utf-8"),
        (f"sep=,\nDiabetes register, printed today\n\n{CLEAN}", "utf-8"),
        (CLEAN.replace("008", f"{CLEAN.splitlines()[0]}\n008"), "utf-8"),
        (CLEAN.replace("007", '"=""007"""').replace("008", "'008").replace("hba1c", "HBA1C"), "utf-8"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(listed, text, encoding):
    table = read_table(listed(text, encoding=encoding))
    assert (table.ids, table.names) == (["007", "008"], ["Zoë Fictional", "José Müller-Test"])
    assert (values(table, "hba1c"), values(table, "creatinine")) == ([7.5, 9.1], [1, 2])


def test_a_workbook_gives_its_list_with_dates_percentages_and_row_numbers(tmp_path):
    with Workbook(path := tmp_path / "list.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("About").write(0, 0, "Made up")
        sheet = book.add_worksheet("Patients")
        sheet.write(2, 1, "Register")
        sheet.write_row(4, 1, ["MRN", "DOB", "HbA1c", "Insulin"])
        sheet.write_row(5, 1, [9876543210, datetime(1960, 5, 4), 0.072, True])
    table = read_table(path, today=TODAY)
    assert (table.ids, table.lines.tolist()) == (["9876543210"], [6])
    assert table.numbers(["age", "hba1c", "insulin"]).tolist() == [[66, 7.2, 1]]
    assert "Patients" in table.sheet.title


@pytest.mark.parametrize(
    ("header", "meaning"),
    [
        ("HbA1c (%)", ("hba1c", "%")),
        ("Most recent A1C", ("hba1c", "")),
        ("hba1c_mmol_mol", ("hba1c", "mmol_mol")),
        ("SBP [mmHg]", ("systolic_bp", "mmHg")),
        ("Systolic blood pressure", ("systolic_bp", "")),
        ("Diabetes duration (y)", ("diabetes_years", "y")),
        ("DM_DURATION_YRS", ("diabetes_years", "YRS")),
        ("Serum creatinine, umol/L", ("creatinine", "umol/L")),
        ("Urea nitrogen (BUN)", ("bun", "")),
        ("Haemoglobin A1c", ("hba1c", "")),
        ("Insulin Y/N", ("insulin", "")),
        ("HbA1c date", ("hba1c_date", "")),
        ("Hba1c_change", None),
        ("Age at diagnosis", ("onset_age", "")),
        ("Age (at entry)", ("age", "at entry")),
        ("Urine creatinine", None),
        ("Insulin dose", None),
        ("HbA1c level - IFCC standardised", ("hba1c", "IFCC standardised")),
        ("Last Eye Exam Dt", ("last_exam_date", "")),
        ("Smoking status", None),
    ],
)
def test_a_header_is_known_by_its_synonyms_and_unit(header, meaning):
    assert recognise(header) == (meaning and Meaning(*meaning))


def test_no_name_label_or_synonym_belongs_to_two_inputs():
    for name, spec in (each for each in CATALOGUE.items() if each[0] not in SYMPTOM_DETAILS):
        synonyms = filter(None, spec.synonyms.split(","))
        assert {recognise(header.strip()).name for header in (name, spec.label, *synonyms)} == {name}
    assert all(recognise(name).name == name for name in (*DATE_OF, *UNIT_OF))


@pytest.mark.parametrize(
    ("header", "cells", "name", "expected"),
    [
        ("HbA1c", ["7.2%", " 8,1 ", "64 mmol/mol", "N/A", "-", "9.0 H"], "hba1c", [7.2, 8.1, 8.01, None, None, 9]),
        ("HbA1c", [">14", "7.5E+00", "750"], "hba1c", [14, 7.5, None]),
        ("ACR", ["1,234", "12.5", "<5", "2 000"], "urine_acr", [1234, 12.5, 5, 2000]),
        ("ACR", ["1.234", "12,5", "1,234"], "urine_acr", [1234, 12.5, 1.23]),
        ("ACR", ["1,234", "12"], "urine_acr", [None, 12]),
        ("Hb", ["135 g/L", "13.5"], "hemoglobin", [13.5, 13.5]),
        ("Urea (mg/dL)", ["42.8"], "bun", [20]),
        ("Urea (mmol/L)", ["7.14"], "bun", [20]),
        ("BP", ["138/82", "120 / 70 mmHg", "", "150"], "diastolic_bp", [82, 70, None, None]),
        ("Systolic", ["138/82"], "systolic_bp", [138]),
        ("Insulin", ["Y", "no.", "TRUE", "0.0", "x", "None", "unknown", ""], "insulin", [1, 0, 1, 0, 1, 0, None, None]),
        ("Sex (1=M, 2=F)", ["1", "2"], "sex", [1, 0]),
        ("Last grade", ["None", "Mild NPDR", "N/A"], "last_exam_grade", [0, 1, None]),
        ("VA OS logMAR", ["0.5", "6/12", "-"], "left_acuity", [0.5, 0.3, None]),
        ("BCVA right (ETDRS)", ["70"], "right_corrected_acuity", [0.3]),
        ("Left FDT", ["normal", "3", "p<5% T1 T2", "unreliable"], "left_field", [0, 3, 2, None]),
        ("DM duration (months)", ["18", "240", "2 years"], "diabetes_years", [1.5, 20, 2]),
        (
            "Duration",
            ["6 months", "2y 3m", "4,5 yrs", "newly diagnosed", "7"],
            "diabetes_years",
            [0.5, 2.25, 4.5, 0, 7],
        ),
        ("Age", ["62 y.o.", "62 M"], "age", [62, None]),
        ("Age/Sex", ["62/F", "48 y / Male", "55M"], "age", [62, 48, 55]),
        ("Age/Sex", ["62/F", "48 y / Male", "55M"], "sex", [0, 1, 1]),
        ("male", ["1", "0", ""], "sex", [1, 0, None]),
        ("Female", ["F", "M", "F"], "sex", [0, 1, 0]),
        ("Female", ["F", "T"], "sex", [1, 0]),
        ("Status", ["Died 12 Mar 2024", "RIP", "Deceased spouse"], "deceased", [1, 1, None]),
        ("Maculopathy", ["No maculopathy", "M2", "M0"], "known_oedema", [0, 1, 0]),
        ("Retinopathy", ["None", "None", "Mild", "PDR"], "last_exam_grade", [0, 0, 1, 4]),
        ("Retinopathy", ["None", "Yes", "U"], "known_retinopathy", [0, 1, None]),
        ("is_female", ["TRUE", "no"], "sex", [0, 1]),
        ("Insulin", ["WAHR", "FALSCH", "Checked"], "insulin", [1, 0, 1]),
        ("Status", ["Deceased", "Active", "1", "2025-01-03", "Spouse deceased"], "deceased", [1, *[None] * 4]),
        ("Date of death", ["2025-01-03", "", "13/02/2024"], "deceased", [1, None, 1]),
    ],
)
def test_cells_are_read_as_people_write_them(listed, header, cells, name, expected):
    assert values(one_column(listed, header, cells), name) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["04/05/1960", "25/12/1970"],
        ["5/4/60", "12/25/70"],
        ["04.05.1960 00:00", "25.12.1970 13:30"],
        ["4-May-60", "December 25th, 1970"],
        ["19600504", "1970-12-25T00:00:00"],
        ["22040", "25927"],
    ],
)
def test_dates_are_read_in_any_form_that_settles_them(listed, cells):
    table = one_column(listed, "DOB", cells)
    assert (table.texts("birth_date"), values(table, "age")) == (["1960-05-04", "1970-12-25"], [66, 55])


@pytest.mark.parametrize(
    ("header", "cells", "setting", "name", "expected"),
    [
        ("DOB", ["04/07/1960"], "DOB=birth_date:mdy", "age", 66),
        ("DOB", ["04/07/1960", "13/01/1960", "01/13/1960"], "DOB=birth_date:dmy", "age", 65),
        ("Sex", ["2", "1"], "Sex=sex:1=female,2=male", "sex", 1),
        ("Sex", ["M", "M", "H"], "Sex=sex:h=male,m=female", "sex", 0),
        ("male", ["2", "1"], "male=sex:1=male,2=female", "sex", 0),
        ("Duration", ["84"] * 8, "Duration=diabetes_years:months", "diabetes_years", 7),
        ("Insulin", ["1", "2"], "Insulin=insulin:1=no,2=yes", "insulin", 0),
        ("HbA1c", ["64", "53"], "HbA1c=hba1c:mmol/mol", "hba1c", 8.01),
        ("HbA1c (%)", ["64", "53"], "HbA1c (%)=hba1c:mmol/mol", "hba1c", 8.01),
        ("HbA1c (mg/dL)", ["8"], "HbA1c (mg/dL)=hba1c:%", "hba1c", 8),
        ("BUN", ["5.355"] * 8, "BUN=bun:mmol/L", "bun", 15),
        ("Right VA", ["0.5", "CF"], "Right VA=right_acuity:decimal", "right_acuity", 0.3),
        ("Right VA", ["40"], "Right VA=right_acuity:20/", "right_acuity", 0.3),
        ("Hb", ["8.5"] * 8, "Hb=hemoglobin:mmol/L", "hemoglobin", 13.69),
        ("Insulin", ["glargine", "lispro", "NPH"], "Insulin=ignore", "insulin", None),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_flag_that_settles_it(listed, header, cells, setting, name, expected):
    with pytest.raises(RefusedError) as refusal:
        one_column(listed, header, cells)
    assert f'--column "{setting}"' in str(refusal.value)
    assert values(one_column(listed, header, cells, setting), name)[0] == pytest.approx(expected, abs=0.011)


def test_an_unclear_column_that_is_not_needed_is_left_out(listed):
    table = one_column(listed, "LDL", ["3.1", "2.4"], needed=["hba1c"])
    assert (table.unused, values(table, "ldl")) == (["LDL"], [None, None])
    assert values(one_column(listed, "LDL", ["2.586"], units="si"), "ldl") == [100]


def test_grades_under_an_unknown_header_are_asked_about(listed):
    with pytest.raises(RefusedError, match='--column "DESP=last_exam_grade"'):
        one_column(listed, "DESP", ["R3AM1", "R0M0"])
    assert values(one_column(listed, "DESP", ["R3AM1", "R0M0"], "DESP=last_exam_grade"), "last_exam_grade") == [4, 0]


def test_columns_that_agree_in_every_row_are_no_rivals(listed):
    assert values(read_table(listed("Male,Female,Gender\n1,0,M\n0,1,F\n")), "sex") == [1, 0]
    with pytest.raises(RefusedError, match="same input"):
        read_table(listed("Male,Female\n1,0\n1,1\n"))


def test_a_missed_exam_is_no_grade_and_so_not_the_worst(listed):
    table = one_column(listed, "Last grade", ["DNA", "Did not attend", "Not screened", "Awaiting grading"])
    assert (table.texts("last_exam_grade"), list(table.set_aside())) == ([""] * 4, [])


def test_each_eyes_retinopathy_and_maculopathy_count_and_a_grader_is_no_eye(listed):
    table = read_table(listed("Right retinopathy,RetinopathyLE,RE M grade,Left DMO,Grader\nR0,R3,M0,Y,Ann Madeup\n"))
    assert (table.texts("last_exam_grade"), table.texts("known_oedema")) == (["proliferative"], ["yes"])
    assert (table.unused, list(table.set_aside())) == (["Grader"], [])


def test_a_column_without_a_unit_beside_si_columns_is_asked_about(listed):
    with pytest.raises(RefusedError, match="ACR=urine_acr:mg/mmol"):
        read_table(listed("HbA1c (mmol/mol),ACR\n64,12\n"))


def test_of_two_columns_for_one_input_the_user_chooses_unless_one_is_empty(listed):
    with pytest.raises(RefusedError, match="same input"):
        read_table(listed("HbA1c,HbA1c\n7,8\n"))
    assert values(read_table(listed("HbA1c,HbA1c\n7,8\n"), ["HbA1c #2=hba1c"]), "hba1c") == [8]
    assert values(read_table(listed("A1c,HbA1c\n,8\n")), "hba1c") == [8]


def test_impossible_and_contradictory_cells_are_set_aside_by_row(listed):
    table = read_table(listed("age,diabetes_years,hba1c\n50,5,7\n12,58,7\n\n60,5,0\n"))
    assert [(cell.line, cell.name) for cell in table.set_aside()] == [(3, "diabetes_years"), (5, "hba1c")]
    assert values(table, "age") == [50, 12, 60]


def test_an_outcome_is_yes_or_no_and_never_an_input(listed):
    table = read_table(listed("hba1c,Retinopathy,grade\n7,Yes,0\n8,0.0,3\n9,n/a,1\n"), apart=["retinopathy"])
    np.testing.assert_array_equal(table.outcome("retinopathy"), [1, 0, np.nan])
    assert "known_retinopathy" not in table.inputs
    assert table.raw("grade") == ["0", "3", "1"]
    with pytest.raises(RefusedError, match="grade=outcome:0=none,1=mild"):
        table.outcome("grade")
    with pytest.raises(RefusedError, match="Did you mean “grade”"):
        table.outcome("grdae")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("id,hba1c\n", "no patients"),
        ("id,name,hba1c\n1,Fictional, Zoe,7\n", "row 2 has 4 cells for 3 headers"),
        ('id,name,hba1c\n1,"Zoe,7\n2,Ann,8\n3,Bo,9\n', "quote is not closed"),
        ('id,hba1c\n1,"7\n2,8\n3,9\n', "quote is not closed"),
        ("id,hba1c\n9.43476E+09,7\n9.43476E+09,8\n", "rounded IDs"),
        ("PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_file_that_would_lose_or_shift_values_is_refused(listed, text, cause):
    with pytest.raises(RefusedError, match=cause):
        read_table(listed(text))


def test_a_row_with_no_letter_or_digit_is_no_patient(listed):
    table = read_table(listed("```\nid,hba1c\n--,-----\nA,7\nB,-\n```\n"))
    assert (table.ids, values(table, "hba1c")) == (["A", "B"], [7, None])


def test_a_note_of_several_lines_is_one_cell(listed):
    table = read_table(listed('id,note,hba1c\n1,"Rang,\nno answer, try again",7\n2,,8\n'))
    assert values(table, "hba1c") == [7, 8]


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS", "MOST_COLUMNS"])
def test_a_list_past_a_limit_is_refused(listed, monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 1)
    with pytest.raises(RefusedError, match=r"(more|larger) than"):
        read_table(listed(CLEAN))


@pytest.mark.parametrize("setting", ["hba1c", "hba1c=sugar", "nothing=hba1c", "hba1c=hba1c:kg", "name=sex:1"])
def test_a_wrong_setting_is_refused(listed, setting):
    with pytest.raises(RefusedError):
        read_table(listed(CLEAN), [setting])


def test_a_remembered_setting_gives_way_to_values_that_speak_against_it(listed):
    answers = ["Born=birth_date:dmy", "Sugar=hba1c:%", "Sex=sex:1=male,2=female"]
    first = read_table(listed("Born,Sugar,Sex\n02/03/1960,7,1\n"), answers)
    remember_answers(first.sheet, first.columns)
    later = listed("Born,Sugar,Sex\n01/25/1960,64,1\n02/03/1960,53,2\n02/03/1961,75,2\n")
    with pytest.raises(RefusedError, match="Sugar=hba1c:mmol/mol"):
        read_table(later)
    table = read_table(later, ["Sugar=hba1c:mmol/mol"])
    assert (table.texts("birth_date")[1], table.texts("sex")) == ("1960-02-03", ["male", "female", "female"])


def test_a_databases_stand_in_for_no_date_is_not_a_death(listed):
    cells = ["1900-01-01 00:00:00.000", "01/01/1970", "1/1/1900", "0000-00-00", "9999-12-31", "2025-01-01"]
    table = one_column(listed, "Date of death", cells)
    assert (table.texts("deceased"), list(table.set_aside())) == ([""] * 5 + ["yes"], [])


def test_plain_numbers_among_a_spreadsheets_percentages_keep_their_size(listed):
    table = one_column(listed, "HbA1c", ["0.072", "0.091", "0.11", "8.4", "7.5%", "64 mmol/mol"])
    assert values(table, "hba1c") == [7.2, 9.1, 11, 8.4, 7.5, 8.01]


def test_grades_in_numbers_are_asked_about_and_the_offered_flag_reads_them(listed):
    flag = "DR grade=last_exam_grade:0=none,1=mild,2=moderate,3=severe,4=proliferative"
    with pytest.raises(RefusedError, match=flag):
        one_column(listed, "DR grade", ["0", "2", ""])
    assert one_column(listed, "DR grade", ["0", "2", ""], flag).texts("last_exam_grade") == ["none", "moderate", ""]


@pytest.mark.parametrize(
    ("cell", "grade", "oedema", "known"),
    [
        ("R0M0", "none", "no", ""),
        ("r1 m1 p0", "mild", "yes", ""),
        ("R2M1", "severe", "yes", ""),
        ("R2L", "moderate", "", ""),
        ("R3A", "proliferative", "", ""),
        ("U", "ungradable", "", ""),
        ("Negative", "none", "", ""),
        ("Positive", "", "", "yes"),
        ("POS", "", "", "yes"),
        ("Mod NPDR", "moderate", "", ""),
        ("Moderate non-proliferative diabetic retinopathy with DME, OU", "moderate", "yes", ""),
        ("Mild NPDR without macular edema", "mild", "no", ""),
        ("No apparent retinopathy", "none", "", ""),
        ("Non-proliferative", "", "", "yes"),
        ("R7", "", "", ""),
    ],
)
def test_a_grade_is_read_as_screening_programmes_write_it(listed, cell, grade, oedema, known):
    table = one_column(listed, "Last grade", [cell])
    found = [table.texts(name)[0] for name in ("last_exam_grade", "known_oedema", "known_retinopathy")]
    assert (found, bool(list(table.set_aside()))) == ([grade, oedema, known], not (grade or known))


def test_of_a_column_for_each_eye_the_worse_counts_and_one_clear_eye_is_no_clear_exam(listed):
    rows = ["R0M0,R0M0", "R1M1,R2M0", "R0M0,", ",R1M0", "R1M0,U", "oops,R0M0"]
    table = read_table(listed("\n".join(["Right eye grade,Left eye grade", *rows])))
    assert table.texts("last_exam_grade") == ["none", "severe", "", "mild", "ungradable", ""]
    assert (table.texts("known_oedema")[1], [cell.line for cell in table.set_aside()]) == ("yes", [7])
    assert table.texts("known_retinopathy") == ["", "", "", "", "yes", ""]


def test_an_outcome_may_be_in_words_and_an_ungradable_exam_has_none(listed):
    table = one_column(listed, "found", ["DR", "No DR", "no_retinopathy", "Ungradable", "Y", "none"], apart=["found"])
    np.testing.assert_array_equal(table.outcome("found"), [1, 0, 0, np.nan, 1, 0])


@pytest.mark.parametrize("codes", ["A=type 1,B=type 2", "A = type 1; B = type 2", "A=type 1 B=type 2"])
def test_each_codes_meaning_is_read_whole(listed, codes):
    table = one_column(listed, "kind", ["A", "B"], f"kind=diabetes_type:{codes}")
    assert table.texts("diabetes_type") == ["type 1", "type 2"]
