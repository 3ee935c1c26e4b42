import csv
import io
from dataclasses import replace
from datetime import date, timedelta
from itertools import product
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from retinatriage import assess
from retinatriage.care.answers import high_risk_from, named_threshold
from retinatriage.care.assessment import assess_checked
from retinatriage.care.panel import with_vision
from retinatriage.care.rules import decide
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists import sheets
from retinatriage.exchange.lists.headers import GRADE_COLUMNS
from retinatriage.exchange.lists.reading import read_table
from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOM_DETAILS
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Choice, Day, Quantity
from retinatriage.models.card import Card
from retinatriage.models.course.chain import NO_EXAM
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.outcomes import EXAM, FORECASTS
from retinatriage.models.eyes import result_names
from retinatriage.models.library import load_model
from retinatriage.programme.ranking import rank
from retinatriage.programme.reasons import LAST_EXAM, Reasons
from retinatriage.settings import Settings
from tests.exchange.lists.simulated import write_simulated


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


def some_values(spec):
    if isinstance(spec, Acuity):
        return ["20/20", "6/6", "6/9", "0.0 logMAR", "6/12", "6/18", "LP", "blurry"]
    if isinstance(spec, Quantity):
        low, high = spec.possible
        return [f"{value:g}" for value in (low + 3, low + (high - low) / 5, low + (high - low) / 2, high * 9)]
    if spec.name in GRADE_COLUMNS:
        # In a list, a word that is not understood and an eye that hides disease have rules of their own.
        return [*spec.options[:-1], *spec.options[:1] * 4]
    if isinstance(spec, Choice):
        return [*spec.options, *spec.options[:1] * 4, "perhaps"]
    return [ago(days) for days in (-9, 30, 300, 600, 1500, 20_000)] if isinstance(spec, Day) else []


@settings(max_examples=6)
@given(seed=st.integers(0, 1000), blank=st.sampled_from([0.4, 0.8]), guideline=st.sampled_from(["ada", "nhs"]))
def test_every_row_gets_the_forms_inputs_risk_and_action(tmp_path_factory, seed, blank, guideline):
    rng, pack, clinic = np.random.default_rng(seed), load_model("labs"), Settings(guideline=guideline)
    in_lists = (spec for name, spec in CATALOGUE.items() if name not in SYMPTOM_DETAILS)
    choices = {spec.name: values for spec in in_lists if (values := some_values(spec))}
    patients = [{n: "" if rng.random() < blank else str(rng.choice(v)) for n, v in choices.items()} for _ in range(150)]
    with (path := tmp_path_factory.mktemp("list") / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", *choices], *([row, *each.values()] for row, each in enumerate(patients))])
    units = {name: spec.units[0].symbol for name, spec in CATALOGUE.items() if isinstance(spec, Quantity)}
    table = read_table(path, [f"{name}={name}:{units.get(name, '')}" for name in choices])
    ranking = rank(table, pack, clinic)
    for row, patient in enumerate(patients):
        form = check(patient)
        form = replace(form, unclear=frozenset(form.problems))
        assert vars(table.checked(row)) == vars(form)
        readable = replace(form, problems={})
        outcomes = assess_checked(readable, pack, clinic).outcomes
        listed = ranking.risks | ranking.eye_risks | ranking.forecasts
        risks = {name: risk[row] for name, risk in listed.items() if not np.isnan(risk[row])}
        assert risks == pytest.approx({name: outcomes[name].risk for name in outcomes.keys() & listed}, abs=1e-9)
        main = with_vision(pack, clinic, [name for name in form.entries if form.number(name) is not None])
        expected, action = (
            decide(form, guideline, high_risk_from(readable, main, clinic, outcomes), named_threshold(main, clinic)),
            ranking.actions[row],
        )
        assert action == (expected if action.reasons or "any_dr" not in risks else replace(expected, reasons=()))


def test_every_row_comes_back_with_its_status(scored, home):
    rows = scored(
        "patient_id,age,diabetes_years,hba1c,last_exam_date,last_exam_grade,deceased\n"
        f"gone,70,20,9,,,yes\nseen,60,2,6.5,{ago(30)},none,\n007,58,12,9.1,,,\n007,58,12,9.1,,,\n"
        f"known,60,9,8,{ago(400)},severe,\nblank,60,,,,,\nchild,12,3,8,,,\nslip,58,12,910,,,\n"
    )
    assert sorted((row["patient_id"], row["status"]) for row in rows) == [
        ("007", "duplicate"),
        ("007", "scored"),
        ("blank", "too little data"),
        ("child", "child"),
        ("gone", "deceased"),
        ("known", "known retinopathy"),
        ("seen", "recently examined"),
        ("slip", "scored"),
    ]
    by_row = {int(row["row"]): row for row in rows}
    assert [row["rank"] for row in rows] == [*"123456", "", ""]
    assert (rows[0]["patient_id"], rows[5]["patient_id"]) == ("known", "seen")
    assert "row 4" in by_row[5]["reasons"]
    assert by_row[4]["reasons"].count(";") == 2
    assert "HbA1c set aside: 910 %" in by_row[9]["problems"]
    expected = assess(age=58, diabetes_years=12).outcomes["any_dr"].risk
    assert float(by_row[9]["any_dr"]) == pytest.approx(expected, abs=1e-6)
    assert not home.exists()


def test_urgency_comes_before_risk_and_risk_grows_with_the_wait(scored):
    rows = scored(
        "id,diabetes_years,last_exam_date,last_exam_grade,sudden_symptoms\n"
        f"short wait,9,{ago(400)},none,\nlong wait,8,{ago(1800)},none,\nsymptoms,1,{ago(10)},none,yes\n"
    )
    assert [row["patient_id"] for row in rows] == ["symptoms", "long wait", "short wait"]


def test_a_question_leads_those_who_are_due_and_a_rules_reason_stands_in_for_the_risks(scored):
    rows = scored(
        "id,diabetes_years,last_exam_date,last_exam_grade,gradual_symptoms\n"
        f"high,35,,,\nunread,1,{ago(900)},wobbly,\nblurred,1,{ago(900)},none,yes\nmild,9,{ago(900)},mild,\n"
        + "".join(f"{number},2,{ago(900)},none,\n" for number in range(6))
    )
    assert [row["patient_id"] for row in rows[:4]] == ["blurred", "unread", "high", "mild"]
    assert ["Blurring" in rows[0]["reasons"], "not understood" in rows[1]["reasons"]] == [True, True]
    assert (rows[3]["status"], rows[3]["any_dr_5y"]) == ("known retinopathy", "")
    assert float(rows[3]["referable_dr"]) < float(rows[3]["referable_dr_1y"]) < float(rows[3]["referable_dr_5y"])


def test_people_with_too_little_data_stay_near_the_top(scored):
    rows = scored("id,diabetes_years\n" + "".join(f"{n},{n / 4}\n" for n in range(100)) + "blank,\n")
    assert int(next(row["rank"] for row in rows if row["patient_id"] == "blank")) <= 11
    risks = [float(row["referable_dr"]) for row in rows if row["referable_dr"]]
    assert risks == sorted(risks, reverse=True)


def test_of_one_patients_rows_the_most_pressing_is_used(scored):
    rows = scored("id,hba1c,sudden_symptoms,deceased\nA,9,,\nA,,yes,\nB,,,\nB,7,,\nC,9,,\nC,,,yes\nD,,,yes\nD,,yes,\n")
    assert {row["row"] for row in rows if row["status"] != "duplicate"} == {"3", "5", "7", "9"}


def test_rows_without_an_id_are_named_by_their_row_and_are_never_duplicates(scored):
    assert [(row["patient_id"], row["status"]) for row in scored("hba1c\n8\n8\n")] == [
        ("row 2", "scored"),
        ("row 3", "scored"),
    ]


def test_a_limit_taken_for_a_value_is_said(scored):
    assert "“>14” is taken as 14 %" in scored("id,hba1c\nA,>14\n")[0]["problems"]


def test_users_text_never_becomes_a_formula(scored, cli, tmp_path):
    names = ["=1+1", "+1", "-1+1", "@SUM(1)", "{=1+1}", "a;=1+1"]
    rows = scored("name,hba1c\n" + "".join(f"{name},8\n" for name in names))
    assert [row["name"] for row in rows] == ["'=1+1", "'+1", "'-1+1", "'@SUM(1)", "{=1+1}", "a;'=1+1"]
    cli("score", tmp_path / "list.csv", "--out", book := tmp_path / "out.xlsx")
    headers, *lines = (
        CalamineWorkbook.from_filelike(io.BytesIO(book.read_bytes()))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert [line[headers.index("name")] for line in lines] == names
    assert lines[0][headers.index("any_dr")] == float(rows[0]["any_dr"])
    with ZipFile(book) as parts:
        assert b"<f" not in parts.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("text", "out", "cause"),
    [
        ("id,sugar\n1,8\n", "out.csv", "HEADER=diabetes_years"),
        ("id,sex,hba1c\n1,2,8\n", "out.csv", "sex=sex:1=female,2=male"),
        ("id,hba1c\n1,8\n", "list.csv", "replace the list"),
        ("id,hba1c\n1,8\n", "out.pdf", ".xlsx"),
        ("id,hba1c\n1,8\n", "none/out.csv", "no such folder"),
    ],
)
def test_a_refusal_names_its_mend_and_writes_nothing(cli, listed, tmp_path, text, out, cause):
    result = cli("score", path := listed(text), "--out", tmp_path / out)
    assert (result.exit_code, list(tmp_path.iterdir()), path.read_text()) == (2, [path], text)
    assert cause in result.stderr


def first_reasons_agree(ranking, rows):
    forecaster, numbers = forecaster_for(ranking.pack), ranking.roster.numbers(ranking.pack.inputs)
    names, agreed = dict(enumerate(ranking.pack.inputs, 1)) | {LAST_EXAM: EXAM}, []
    for row in rows:
        bars = forecaster.explain(numbers[row], ranking.exams.take([row]))["any_dr"].contributions
        (name, share), first = next(iter(bars.items())), ranking.reasons[row, 0]
        agreed.append((name, share > 0) == (names[abs(first)], first > 0))
    return agreed


def test_the_first_reason_is_the_waterfalls_in_98_of_100_rows(tmp_path):
    ranking = rank(read_table(write_simulated(tmp_path / "list.csv", 2000)), load_model("labs"), Settings())
    agreed = first_reasons_agree(ranking, np.flatnonzero(ranking.reasons[:, 0]))
    assert len(agreed) > 1800
    assert np.mean(agreed) >= 0.98


def test_reasons_follow_a_model_whose_inputs_interact():
    class Interacting:
        """A blank counts as its mean, 0. The first two inputs matter only together, and share 1 or more each."""

        takes_onset, informative_blanks = False, ()
        card, outcomes = Card(title="Interacting"), dict.fromkeys(["any"])

        def up_to(self, outcome):
            return self

        def risks(self, rows):
            a, b, c = np.nan_to_num(rows).T
            return {"any": 1 / (1 + np.exp(-(2 * a * b + 0.2 * c)))}

    rng = np.random.default_rng(0)
    rows = rng.uniform(1, 1.2, (2000, 3)) * rng.choice([-1, 1], (2000, 3))
    main = Reasons(Interacting(), "any", rows).main(rows, Interacting().risks(rows)["any"], NO_EXAM)
    assert (np.abs(main[:, 2]) == 3).all()


def test_the_istanbul_export_comes_back_whole(cohorts, cli, tmp_path):
    with ZipFile(cohorts / "istanbul" / "istanbul.zip") as archive:
        path = archive.extract(next(name for name in archive.namelist() if name.endswith(".csv")), tmp_path)
    result = cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "sex=sex:1=female,2=male")
    assert "38.36 % is not possible" in result.stderr
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert sorted(int(row["patient_id"]) for row in csv.DictReader(file)) == list(range(77_724))


@pytest.mark.parametrize("model", ["labs", "vision"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_rows_score_and_reason_do_not_depend_on_its_neighbours_tests_of_sight(scored, model, step):
    names = "age", "insulin", "urine_acr", "hba1c", "right_acuity", "left_acuity"
    patients = list(product(*(("", value) for value in ("60", "yes", "300", "9", "6/9", "CF"))))[::step]
    rows = scored("\n".join(f"{n or 'id'},{','.join(p)}" for n, p in enumerate([names, *patients])), "--model", model)
    for row in rows:
        typed = {name: value for name, value in zip(names, patients[int(row["patient_id"]) - 1], strict=True) if value}
        form = assess(model=model, **typed)
        risks = {name: float(row[name]) for name in (*result_names(load_model("vision")), *FORECASTS) if row[name]}
        expected = {name: estimate.risk for name, estimate in form.outcomes.items() if name in row}
        assert (risks, row["action"]) == (pytest.approx(expected, abs=1e-6), form.action.text)
        assert row["reasons"].startswith("No score") == ("any_dr" not in risks) == (row["status"] != "scored")


def test_gradual_symptoms_refer_a_recently_examined_patient_behind_sudden_ones(scored):
    rows = scored(
        "id,hba1c,last_exam_date,last_exam_grade,Gradual eye symptoms,sudden_symptoms\n"
        + "".join(f"{n},6,{ago(9)},none,{both}\n" for n, both in enumerate(["N,N", "x,", "blurry,0", ",Y"]))
    )
    assert [row["patient_id"] + row["urgency"] for row in rows] == ["3urgent", "1refer", "2refer", "0routine"]


def test_different_people_with_one_id_both_stay_on_the_list(scored):
    rows = scored(
        "id,name,dob,hba1c,deceased\nA,Ann Madeup,,9,\nA,Bo Invented,,9,yes\nB,,1960-01-02,9,\nB,,1970-01-02,9,\n"
        'C,Zoë Fictional,1960-01-02,9,\nC,"FICTIONAL, Zoe",,5,\nC,,1960-01-02,5,\n'
    )
    rows.sort(key=lambda row: row["row"])
    assert [row["status"] for row in rows] == ["scored", "deceased", *["scored"] * 3, *["duplicate"] * 2]
    assert ["has this ID" in row["problems"] for row in rows] == [True] * 4 + [False] * 3


def test_the_few_young_patients_of_a_long_list_get_the_waterfalls_first_reason_too(tmp_path):
    pack = load_model("labs")
    ranking = rank(table := read_table(write_simulated(tmp_path / "list.csv", 5000)), pack, Settings())
    young = (table.numbers(["age"])[:, 0] < 40) & (ranking.reasons[:, 0] != 0)
    assert np.mean(first_reasons_agree(ranking, np.flatnonzero(young))) >= 0.97


@pytest.mark.parametrize(
    ("name", "encoding", "own"),
    [
        ("JOSÉ ÑÚÑEZ", "cp1252", "cp1252"),
        ("Şahin Ö", "utf-8", "cp1251"),
        ("Иван Петров", "cp1251", "cp1251"),
        ("Ayşe Yılmaz", "cp1254", "cp1254"),  # noqa: RUF001
        ("Łukasz Próbny", "cp1250", "cp1250"),
        ("王伟", "utf-8", "cp936"),
        ("王伟", "cp936", "cp936"),
    ],
)
def test_a_name_in_unicode_or_the_computers_code_page_stays_whole(listed, monkeypatch, name, encoding, own):
    monkeypatch.setattr(sheets, "_CODE_PAGE", own)
    assert read_table(listed(f"id|name|hba1c\nF-1|{name}|8\n", encoding=encoding)).names == [name]


def test_a_list_that_this_computers_code_page_cannot_read_is_refused_for_its_encoding(listed, monkeypatch):
    monkeypatch.setattr(sheets, "_CODE_PAGE", "cp1252")
    with pytest.raises(RefusedError, match="encoding"):
        read_table(listed("id,name,hba1c\nF-1,佐藤　花子,8\n", encoding="cp932"))


def test_the_forms_cautions_are_in_the_ranked_file(scored):
    typed = {"age": 19, "diabetes_years": 2, "hba1c": 20, "pregnant": "yes", "diabetes_type": 1}
    rows = scored(f"id,{','.join(typed)}\nA,{','.join(map(str, typed.values()))}\nB,60,9,7,no,2\n")
    warnings = assess(**typed).warnings
    assert len(warnings) > 1
    assert {row["patient_id"]: row["cautions"] for row in rows} == {"A": " ".join(warnings), "B": ""}


def test_a_name_keeps_its_apostrophe(scored):
    assert [row["name"] for row in scored("name,hba1c\n't Hooft,9\n'; --,8\n")] == ["'t Hooft", "'; --"]


def test_a_mild_exam_is_not_said_to_lower_the_risk(scored):
    (row,) = scored(f"id,hba1c,diabetes_years,last_exam_date,last_exam_grade\nA,5.5,2,{ago(20)},mild")
    assert row["reasons"] == "Mild retinopathy needs another exam in 6 to 12 months."
