"""A pack's own inputs among slips, other units and other packs. Packs and patients are made up."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from retinatriage import assess
from retinatriage.care.plan import plan
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.own_cells import read_own_cell, self_contained
from retinatriage.models.card import Card
from retinatriage.models.encoded import NOT_MEASURED
from retinatriage.models.library import add_model, load_model, remove_model
from retinatriage.models.pack import Outcome, Pack
from retinatriage.models.tables import LookupTable, Tables
from retinatriage.programme.planning import Planner
from retinatriage.records.opening import open_history
from retinatriage.settings import Settings
from retinatriage.validation.recalibration import recalibrate
from retinatriage.validation.sample import Sample

PASSPHRASE = "a fictional passphrase"
PEPTIDE = OwnInput("c_peptide", "C-peptide", "C-peptide (ng/mL)", unit="ng/mL", possible=(0, 100))
QUIT = OwnInput("years_since_quitting", "Years since quitting", "Days since quitting", possible=(0, 1000))


def install(model_id="ours", own=PEPTIDE, slope=-0.5):
    """The risk falls with the value, and is lowest where it was not measured."""
    table = LookupTable(np.array([NOT_MEASURED / 2]), np.array([1.0, -3.0]), np.array([slope, 0]), log=False)
    flat = LookupTable(np.array([]), np.zeros(1), np.zeros(1), log=False)  # HbA1c, so that there is always a score
    pack = Pack(
        id=model_id,
        version="1",
        card=Card(title="Made up", ranges={own.name: (0, 4)}),
        inputs=(own.name, "hba1c"),
        needs_one_of=(),
        outcomes={"retinopathy": Outcome("Retinopathy", Tables(np.asarray(0.0), (table, flat)))},
        reference=np.array([[1.0, 8], [2.0, 8], [NOT_MEASURED, 8]]),
        own_inputs=(own,),
        informative_blanks=(own.name,),
    )
    add_model(replace(pack, golden=pack.golden_cases([{own.name: 1}])))


def risk(**values):
    return assess(model="ours", hba1c=8, **values).outcomes["retinopathy"].risk


@pytest.fixture
def listed(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)

    def write(text):
        (path := tmp_path / "list.csv").write_text(text)
        return path

    return write


def planned(patient_id):
    with open_history(PASSPHRASE) as history:
        return plan(history.chart(patient_id), Settings(model="ours")).outcomes["retinopathy"].risk


def test_a_slip_far_beyond_the_learnt_range_counts_as_its_edge():
    install()
    assert risk(c_peptide=99) == risk(c_peptide=5) < risk(c_peptide=4)


def test_an_unread_cell_is_unknown_and_a_blank_is_said_to_count(cli, listed, tmp_path):
    install()
    path = listed("ID,HbA1c,C-peptide (ng/mL)\nA,8,1\nB,8,2\nC,8,\nD,8,haemolysed\n")
    cli("score", path, "--model", "ours", "--out", out := tmp_path / "out.csv")
    ranked = pd.read_csv(out, index_col="patient_id")
    mean = ranked.retinopathy[["A", "B", "C"]].mean()
    assert ranked.retinopathy["D"] == pytest.approx(mean, abs=1e-5)
    assert ranked.cautions.notna().to_dict() == {"A": False, "B": False, "C": True, "D": False}
    cli("import", path)
    assert planned("D") == pytest.approx(mean, abs=1e-5)


@pytest.mark.parametrize("told", [(), ("--column", "C-peptide (pmol/L)=c_peptide")])
def test_a_column_in_another_unit_is_never_scored_as_it_stands(cli, listed, tmp_path, told):
    path = listed("ID,HbA1c,C-peptide (pmol/L)\nA,8,3\nB,8,2\n")
    cli("import", path)
    install()
    result = cli("score", path, "--model", "ours", "--out", tmp_path / "out.csv", *told)
    assert (result.exit_code, "converts nothing from pmol/L" in result.stderr) == (2, True)
    assert planned("A") == pytest.approx(np.mean([risk(c_peptide=1), risk(c_peptide=2), risk()]))


def test_a_predictor_whose_header_sounds_like_a_counter_is_imported_again(cli, listed):
    install(own=QUIT)
    cli("models", "--use", "ours")
    for days in (3, 0):
        cli("import", listed(f"ID,HbA1c,Days since quitting\nA,8,{days}\n"))
        assert planned("A") == risk(years_since_quitting=days)


def test_plans_rest_on_the_installed_packs_whichever_was_read():
    def basis(model):
        CATALOGUE.own = {}
        return Planner(Settings(model=model), None).basis

    alone = basis("labs")
    install()
    first = basis("labs")
    load_model("ours")
    assert alone != first == Planner(Settings(), None).basis
    before = basis("ours")
    remove_model("ours")
    assert Planner(Settings(), None).basis == alone
    install(slope=-0.2)
    assert basis("ours") != before


def test_ignored_identifiers_are_not_kept_as_inputs(cli, listed):
    path = listed("ID,HbA1c,Name,Ethnicity\nA,8,Ann Madeup,Black\nB,8,Bo Madeup,White\n")
    cli("import", path, "--column", "Name=ignore", "--column", "Ethnicity=ignore")
    with open_history(PASSPHRASE) as history:
        assert history.chart("A").imports[0].content.other_cells == {}


@pytest.mark.parametrize(("typed", "band"), [("3", "<5"), ("5", "5-9"), ("12", "10-19"), ("20", "20+"), ("9.5", None)])
def test_a_number_is_read_as_its_band(typed, band):
    own = OwnInput("drinks", "Drinks", options=("<5", "5-9", "10-19", "20+"), ordered=True)
    entry = read_own_cell(own, typed).entry
    assert (entry and entry.typed) == band


@pytest.mark.parametrize("options", [("0,5", "1,5"), ("0,5-1,0", "1,1-2,0")])
def test_answers_with_a_decimal_comma_survive_an_import(options):
    own = OwnInput("dose", "Dose", options=options)
    assert tuple(read_own_cell(own, self_contained(each, ",")).entry.typed for each in options) == options


@pytest.mark.parametrize(("name", "is_age"), [("age_category", False), ("age_code", False), ("age_at_visit", True)])
def test_a_numeric_code_for_a_band_is_no_age(name, is_age):
    assert OwnInput(name, name, possible=(0, 100)).is_age == is_age


def test_a_childs_age_is_not_lost_in_an_adults_band():
    own = OwnInput("age_group", "Age group", options=("<40", "40-59", "60+"), ordered=True)
    assert [own.may_be_a_child(own.spec.read(age)) for age in ("9", "17", "18", "<40")] == [True, True, False, False]


def test_recalibration_leaves_a_right_model_with_informative_blanks_as_it_is():
    install()
    pack, rng = load_model("ours"), np.random.default_rng(0)
    rows = np.column_stack([np.where(rng.random(4000) < 0.5, np.nan, rng.uniform(0, 4, 4000)), np.full(4000, 8.0)])
    risks = pack.risks(rows)["retinopathy"]
    found = (rng.random(4000) < risks).astype(float)
    sample = Sample(pack=pack, outcome="retinopathy", source="Simulated.", rows=rows, y=found, left_out={})
    assert recalibrate(sample).pack.risks(rows)["retinopathy"] == pytest.approx(risks, abs=0.04)
