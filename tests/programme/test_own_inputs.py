"""A pack's own inputs in the register, whichever came first: the list or the pack. Pack and patients are made up."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from retinatriage import assess
from retinatriage.exchange.lists.reading import read_table
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput
from retinatriage.models.card import Card
from retinatriage.models.library import add_model, load_model
from retinatriage.models.pack import Outcome, Pack
from retinatriage.models.tables import LookupTable, Tables
from retinatriage.validation.sample import sample_of

OWN = (
    OwnInput("smoking", "Smoking", "Smoking", options=("never", "current")),
    OwnInput("platelets", "Platelets", "Platelets (G/L)", unit="G/L", possible=(0, 10_000)),
    OwnInput("on_statin", "On statin", "On statin", options=("no", "yes")),
    OwnInput("age_band", "Age band", "Age", options=("18-39", "40-59", "60+"), ordered=True),
    OwnInput("ethnicity_code", "Ethnicity code", "Ethnicity", options=("1", "2")),
)
FILLERS = ";".join(f"Site {n}" for n in range(35))
LIST = "\n".join(
    [
        f"MRN;HbA1c;{FILLERS};Smoking;Platelets (G/L);On statin;Age;Ethnicity",
        *(
            f"{patient};8;{'x;' * 35}{cells}"
            for patient, cells in {
                "A1": "Current;1.234,5;Y;60+;2",
                "B2": "never;1.234;no;40-59;1",
                "C3": "pipe;250 mg;maybe;18-39;1",
                "D4": "n/a;>900;;40-59;2",
                "E5": ";410,5 H;1;;",
            }.items()
        ),
    ]
)


def install(model_id="ours", own=OWN):
    slopes = [0.001 if each.possible else 0.3 for each in own]
    tables = tuple(LookupTable(np.empty(0), np.zeros(1), np.array([slope]), log=False) for slope in slopes)
    pack = Pack(
        id=model_id,
        version="1",
        card=Card(title="Made up"),
        inputs=tuple(each.name for each in own),
        needs_one_of=(),
        outcomes={"retinopathy": Outcome("Retinopathy", Tables(np.asarray(-2.0), tables))},
        reference=np.array([[0.0] * len(own), [1.0] * len(own)]),
        own_inputs=own,
    )
    add_model(replace(pack, golden=pack.golden_cases([{own[0].name: 1}])))


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs steps in a new clinic, each as a new process would, and returns the worklist."""
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")

    def steps(*each):
        monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / f"home {len(list(tmp_path.iterdir()))}"))
        for step in (*each, ("worklist", "--out", tmp_path / "all.csv")):
            CATALOGUE.own = {}
            if callable(step):
                step()
                continue
            if step[0] == "import":
                (tmp_path / "list.csv").write_text(step[1])
                step = "import", tmp_path / "list.csv", *step[2:]
            result = cli(*step)
            assert result.exit_code == 0, result.stderr
        return pd.read_csv(tmp_path / "all.csv").set_index("patient_id")

    return steps


USE = "models", "--use", "ours"


def test_the_worklist_is_the_same_whichever_came_first(run):
    first = run(install, USE, ("import", LIST))
    typed = {"smoking": "current", "platelets": 1234.5, "on_statin": "yes", "age_band": "60+", "ethnicity_code": 2}
    assert first.retinopathy["A1"] == pytest.approx(assess(**typed).outcomes["retinopathy"].risk, abs=1e-5)
    assert "“pipe” is not one of" in first.problems["C3"]
    assert "“>900” is taken as" in first.problems["D4"]
    without_the_pack = "import", LIST, "--column", "Age=ignore"
    for later in (run(without_the_pack, install, USE), run(install, without_the_pack, USE)):
        pd.testing.assert_frame_equal(later.loc[:, :"missing_since"], first.loc[:, :"missing_since"])


def test_a_later_list_that_changes_only_such_a_column_counts(run):
    lists = [("import", f"MRN,HbA1c,Smoking\nA1,8,{smoking}\n") for smoking in ("never", "current", "")]
    risk = run(*lists, install, USE).retinopathy["A1"]
    assert risk == pytest.approx(assess(smoking="current").outcomes["retinopathy"].risk, abs=1e-5)


def test_another_pack_reads_the_same_cells_in_its_own_way(run):
    tobacco = OwnInput("tobacco", "Tobacco", "Smoking", options=("never", "current", "pipe"))
    listed = "import", "MRN,Smoking\nA1,pipe\n"
    found = run(install, USE, listed, lambda: install("newer", (tobacco,)), ("models", "--use", "newer"))
    assert found.retinopathy["A1"] == pytest.approx(assess(tobacco="pipe").outcomes["retinopathy"].risk, abs=1e-5)


def test_a_column_that_the_user_left_out_stays_out(run):
    listed = "import", "MRN,Smoking,Age,On statin\nA1,current,60+,yes\n", "--column", "Smoking=ignore"
    found = run(install, USE, (*listed, "--column", "Age=ignore"))
    assert found.retinopathy["A1"] == pytest.approx(assess(on_statin="yes").outcomes["retinopathy"].risk, abs=1e-5)
    found = run((*listed, "--column", "Age=ignore"), install, USE)
    expected = assess(on_statin="yes", age_band="60+").outcomes["retinopathy"].risk
    assert found.retinopathy["A1"] == pytest.approx(expected, abs=1e-5)


def test_columns_that_change_with_every_export_add_no_record(clinic):
    for week in (1, 2):
        summary = clinic.bring(f"id,hba1c,Row,Days overdue,Printed\nA,8,{week},{7 * week},2020-01-0{week}\n")
    assert (summary.unchanged, len(clinic.history.chart("A").imports)) == (1, 1)


def test_a_band_that_may_hold_a_child_gets_no_score_until_an_age_says_otherwise(run, cli, tmp_path):
    rows = "A1,0-17,", "B2,<18,", "C3,15-24,", "D4,15-24,1990-01-01", "E5,18-39,"
    listed = "MRN,Age,Birth date,Smoking\n" + "".join(f"{row},current\n" for row in rows)
    found = run(install, USE, ("import", listed))
    assert cli("score", tmp_path / "list.csv", "--out", tmp_path / "scored.csv").exit_code == 0
    for lines in (found.sort_index(), pd.read_csv(tmp_path / "scored.csv").set_index("patient_id").sort_index()):
        assert lines.status.tolist() == ["child", "child", "child", "scored", "scored"]
        assert lines.retinopathy.isna().tolist() == [True, True, True, False, False]
        assert "by the age band the patient may be under 18" in lines.reasons["C3"]
    assert not assess(smoking="current", age_band="10-19").outcomes
    assert not assess(model="labs", hba1c=8, age_band="10-19").outcomes
    assert assess(smoking="current", age_band="10-19", age=19).outcomes


def test_a_validation_counts_such_a_band_as_a_child(tmp_path):
    install()
    pack = load_model("ours")
    (path := tmp_path / "list.csv").write_text("MRN,Age,Smoking\nA1,0-17,never\nB2,60+,never\n")
    sample = sample_of(read_table(path, needed=pack.inputs), np.array([0.0, 1]), pack, "retinopathy", "")
    assert (sample.left_out, sample.y.tolist()) == ({"child": 1}, [1])
