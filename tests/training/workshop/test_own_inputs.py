"""Training on columns that the app does not know, and the life of such a pack in a clinic. Simulated patients."""

import json
from dataclasses import replace
from datetime import date
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from retinatriage import assess
from retinatriage.errors import InputError, RefusedError
from retinatriage.exchange.lists.reading import read_table
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput
from retinatriage.models.encoded import NOT_MEASURED
from retinatriage.models.library import add_model, load_model, model_ids
from retinatriage.models.members import Encoded
from retinatriage.models.packfile import read_pack
from retinatriage.models.shapley import SampledGame
from retinatriage.models.tables import Tables
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets.clinic_table import training_table
from retinatriage.training.datasets.own_columns import Wanted
from retinatriage.training.encoding import Features
from retinatriage.training.learners.axes import axes_of
from retinatriage.training.learners.spline import fit_spline
from retinatriage.training.packing import sealed
from retinatriage.training.recipes import baseline, default
from retinatriage.training.run_config import RunConfig

SMOKING = OwnInput("smoking", "Smoking", options=("current", "former", "never"))
EGFR = OwnInput("egfr", "eGFR", unit="mL/min", possible=(0, 1000))


def wide(rows=500, seed=0):
    """Former smokers, a low eGFR and a blank HbA1c raise the risk. No order of the codes would find the first."""
    rng = np.random.default_rng(seed)
    smoking, egfr = rng.choice(SMOKING.options, rows), rng.uniform(15, 120, rows).round(1)
    untested, years = rng.random(rows) < 0.3, rng.uniform(0, 30, rows).round(1)
    log_odds = 2.5 * (smoking == "former") - 0.03 * (egfr - 70) + 2 * untested + 0.05 * years - 2.5
    return pd.DataFrame(
        {
            "MRN": [f"P{n}" for n in range(rows)],
            "Age": rng.choice(["<40", "40-59", "60-79", "80+"], rows),
            "Sex": rng.integers(0, 2, rows),
            "diabetes_years": years,
            "hba1c": np.where(untested, np.nan, rng.uniform(6, 11, rows).round(1)),
            "Smoking": smoking,
            "eGFR (mL/min)": egfr,
            "On statin": rng.choice(["Y", "N"], rows),
            "retinopathy": (rng.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )


def as_cohort(table, smoking=SMOKING, egfr=EGFR):
    rows = np.c_[table.hba1c, [smoking.options.index(each) for each in table.Smoking], table["eGFR (mL/min)"]]
    outcomes = {"retinopathy": table.retinopathy.to_numpy()}
    return Cohort(("hba1c", "smoking", "egfr"), rows, outcomes, np.ones(len(rows), bool), None, (smoking, egfr), True)


def small_pack(model_id="ours", **inputs):
    pack = baseline.fit(as_cohort(wide(), **inputs), {"retinopathy": "Retinopathy"}, RunConfig())
    return structs.replace(sealed(pack), id=model_id)


@pytest.fixture
def chosen(tmp_path):
    def read(table, wanted):
        table.to_csv(path := tmp_path / "table.csv", index=False)
        return training_table(read_table(path, apart=["retinopathy"]), "retinopathy", "dr", wanted=wanted)

    return read


def test_a_pack_of_all_columns_assesses_and_scores_as_it_was_trained(train, cli, tmp_path):
    table = wide()
    flags = "--all-columns", "--informative-blanks", "--predictions", "--figures", "--id", "ours"
    result = train(table, "default", *flags)
    assert result.metrics["auc"] > 0.8
    assert result.metrics["tables"]["The gain from blanks"][1]["Gain"]["low"] > 0
    assert "will not carry over to another clinic" in (result.out / "report.html").read_text()
    assert "Step 2 of 7, about" in result.stderr
    assert len(list((result.out / "figures").glob("*.png"))) == 3
    written = pd.read_csv(result.out / "predictions.csv")
    assert written.patient_id.tolist() == table.MRN.tolist()
    assert written.outcome.tolist() == table.retinopathy.tolist()
    assert written.risk.mean() == pytest.approx(result.metrics["predicted"], abs=1e-3)
    assert set(written.fold) == {1, 2, 3, 4, 5}

    CATALOGUE.own = {}
    add_model(pack := read_pack(result.out / "ours.rtpack"))
    assert ZipFile(result.out / "ours.rtpack").read("FORMAT") == b"3"
    assert {own.name: own.spec.accepts for own in pack.own_inputs} == {
        "age_band": "<40, 40-59, 60-79, 80+",
        "sex_code": "0, 1",
        "smoking": "current, former, never",
        "egfr": "0 to 1000 mL/min",
        "on_statin": "no, yes",
    }
    said = cli(
        "assess", "--model", "ours", "diabetes_years=9", "smoking=former", "egfr=30", "--plot", tmp_path / "a.svg"
    )
    assert "HbA1c (not measured) raises" in said.stdout
    assert "Smoking (former) raises" in said.stdout
    with pytest.raises(InputError, match="not a number in mL/min"):
        assess(model="ours", diabetes_years=9, egfr="1 mL/s")

    table.drop(columns="retinopathy").to_csv(tmp_path / "list.csv", index=False)
    assert cli("score", tmp_path / "list.csv", "--model", "ours", "--out", tmp_path / "ranked.csv").exit_code == 0
    ranked = pd.read_csv(tmp_path / "ranked.csv").set_index("patient_id")
    assert ranked.reasons.str.contains("HbA1c (not measured) raises", regex=False).any()
    for row in table.head(8).itertuples():
        typed = {"age_band": row.Age, "sex_code": row.Sex, "smoking": row.Smoking, "egfr": row[7], "on_statin": row[8]}
        typed |= {"diabetes_years": row.diabetes_years, "hba1c": None if np.isnan(row.hba1c) else row.hba1c}
        estimate = assess(model="ours", **typed).outcomes["retinopathy"]
        assert estimate.baseline + sum(estimate.contributions.values()) == pytest.approx(estimate.risk)
        assert ranked.retinopathy[row.MRN] == pytest.approx(estimate.risk, abs=1e-3)


def test_without_the_flags_no_column_is_added_and_the_message_says_how(train, bare_ehr):
    table = wide().drop(columns="Age")
    plain, named = train(table, "ehr"), train(table, "ehr", "--column", "smoking=predictor", out="named")
    assert "--column HEADER=predictor, or --all-columns" in plain.stderr
    assert set(plain.metrics["model"]["inputs"]) <= {"diabetes_years", "hba1c"}
    assert plain.metrics["tables"]["The gain from blanks"][1]["Gain"]["low"] > 0
    assert ZipFile(next(plain.out.glob("*.rtpack"))).read("FORMAT") == b"1"
    assert set(named.metrics["model"]["inputs"]) - {"diabetes_years", "hba1c"} == {"smoking"}
    assert named.metrics["auc"] > plain.metrics["auc"] + 0.05


def test_leaks_ids_dates_and_free_text_are_never_own_inputs(chosen):
    table, rng = wide().drop(columns=["Age", "Sex"]), np.random.default_rng(1)
    y = table.retinopathy
    unusable = {
        "Row": np.arange(500),
        "Billed": y * 50 + rng.normal(size=500),
        "Ward": [f"w{n}" for n in y * 10 + rng.integers(0, 10, 500)],
        "Follow-up cost": np.where(y, rng.uniform(1, 9, 500), np.nan),
        "Eye drops": rng.choice(["yes", "no"], 500),
        "Cataract": rng.choice(["yes", "no"], 500),
        "Seen": [f"2020-01-{day:02}" for day in rng.integers(1, 20, 500)],
        "Remark": [f"said {n} times" for n in range(500)],
        "Site": "A",
    }
    patients = chosen(table.assign(**unusable), Wanted(everything=True))
    assert [own.name for own in patients.cohort.own_inputs] == ["smoking", "egfr", "on_statin"]
    assert patients.unused.keys() >= {"MRN", *unusable}
    assert not chosen(table.assign(**unusable), Wanted(named={"Billed": "", "Row": ""})).cohort.own_inputs


def test_own_inputs_get_names_that_shadow_nothing(chosen):
    rng = np.random.default_rng(1)
    more = {header: rng.uniform(1, 9, 500) for header in ("Model", "C-peptide", "C peptide", "血小板", "25-OH D")}
    patients = chosen(wide()[["diabetes_years", "retinopathy"]].assign(**more), Wanted(everything=True))
    names = [own.name for own in patients.cohort.own_inputs]
    assert names == ["model_value", "c_peptide", "c_peptide_value", "column", "column_25_oh_d"]
    pack = small_pack()
    for own in (replace(EGFR, name="hba1c"), replace(EGFR, label="HbA1c")):
        with pytest.raises(ValueError, match="it declares"):
            structs.replace(pack, own_inputs=(SMOKING, own))


def test_two_packs_share_an_input_and_each_keeps_its_own_meaning_of_it():
    add_model(first := small_pack())
    add_model(small_pack("newer", smoking=replace(SMOKING, options=("never", "pipe", "current", "former"))))
    load_model("newer")
    risks = [
        assess(model=each, hba1c=8, egfr=50, smoking="former").outcomes["retinopathy"].risk
        for each in ("newer", "ours")
    ]
    assert risks == pytest.approx([first.risks(np.array([[8, 1, 50]]))["retinopathy"][0]] * 2, abs=1e-3)
    assert assess(model="ours", hba1c=8, egfr=50, smoking="pipe").missing == ("smoking",)
    with pytest.raises(RefusedError, match="egfr in another unit"):
        add_model(small_pack("other", egfr=replace(EGFR, unit="mL/s")))


def test_a_record_outlives_the_pack_whose_inputs_it_holds(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")
    add_model(small_pack())
    cli("models", "--use", "ours")
    (tmp_path / "list.csv").write_text("MRN,Name,HbA1c,Smoking,eGFR\nA1,Ann Madeup,8,former,30\n")
    assert cli("import", tmp_path / "list.csv").exit_code == 0
    assert cli("assess", "--patient", "B2", "--save", "hba1c=8", "smoking=former", "egfr=30").exit_code == 0

    def ranked():
        CATALOGUE.own = {}
        assert cli("worklist", "--out", tmp_path / "all.csv").exit_code == 0
        return pd.read_csv(tmp_path / "all.csv").set_index("patient_id")

    expected = assess(hba1c=8, smoking="former", egfr=30).outcomes["retinopathy"].risk
    assert ranked().retinopathy.tolist() == pytest.approx([expected] * 2, abs=1e-3)
    cli("models", "--remove", "ours")
    assert ranked().any_dr.tolist() == pytest.approx([assess(hba1c=8).outcomes["any_dr"].risk] * 2, abs=1e-3)
    for patient in ("A1", "B2"):
        paper = "--report", tmp_path / "r.pdf", "--fhir", tmp_path / "r.json", "--json"
        later = json.loads(cli("assess", "--patient", patient, "hba1c=9", *paper).stdout)
        assert later["on_record"]["smoking"]["typed"] == "former"
        assert later["date"] == str(date.today())
        assert cli("plan", patient).exit_code == 0
    assert cli("assess", "hba1c=8", "egfr=30").exit_code == 2


def test_folded_tables_and_mixtures_equal_the_member_on_its_features():
    cohort = as_cohort(wide())
    cohort.rows[::7, 1] = np.nan
    features = Features.of(cohort)
    encoded, marked = features.encode(cohort), features.marked(cohort.rows)
    member = fit_spline(axes_of(encoded.inputs, encoded.rows), encoded.rows, cohort.y, 1)
    folded = features.decode(structs.replace(small_pack().outcomes["retinopathy"], member=member)).member
    assert isinstance(folded, Tables)
    assert (marked == NOT_MEASURED).any(axis=0).tolist() == [True, True, False]
    assert folded.log_odds(marked) == pytest.approx(member.log_odds(encoded.rows))


def test_a_large_table_gets_interactions_whose_bars_match_plain_rows(monkeypatch):
    monkeypatch.setattr(default, "CASES_FOR_INTERACTIONS", 100)
    pack = default.fit(as_cohort(wide()), {"retinopathy": ""}, RunConfig(interactions=True))
    assert isinstance(member := pack.outcomes["retinopathy"].member, Encoded)
    walks = SampledGame(pack.reference[0], pack.reference, 1).walks
    assert member.log_odds(walks) == pytest.approx(member.log_odds(np.asarray(walks)))
    assert pack.risks(np.array([[8, 1, np.nan]]))["retinopathy"] > pack.risks(np.array([[8, 2, np.nan]]))["retinopathy"]


def test_no_bundled_model_reads_a_blank_or_declares_an_input():
    assert not any(pack.informative_blanks or pack.own_inputs for pack in map(load_model, model_ids()))


def test_many_codes_of_ethnicity_are_categories_and_no_scale(chosen):
    table = wide()[["diabetes_years", "retinopathy"]].assign(Ethnicity=np.resize([1, 2, 3, 4, 6, 7], 500))
    (own,) = chosen(table, Wanted(everything=True)).cohort.own_inputs
    assert (own.name, own.options, own.ordered) == ("ethnicity_code", ("1", "2", "3", "4", "6", "7"), False)


def test_ethnicity_in_words_or_flags_is_a_predictor_only_by_name(chosen):
    rng = np.random.default_rng(2)
    flags = {header: rng.integers(0, 2, 500) for header in ("Hispanic", "race_black", "White", "isAsian")}
    words = {header: rng.choice(["Northland", "Southland"], 500) for header in ("Ethnicity", "RaceEth cat")}
    table = wide()[["diabetes_years", "retinopathy"]].assign(**flags, **words, **{"White cells": rng.random(500)})
    patients = chosen(table, Wanted(everything=True))
    assert [own.header for own in patients.cohort.own_inputs] == ["White cells"]
    assert "only if you name it" in patients.unused["Hispanic"]
    named = chosen(table, Wanted(named={"Hispanic": ""}))
    assert [own.header for own in named.cohort.own_inputs] == ["Hispanic"]
    assert any("“Hispanic” holds ethnicity" in warning for warning in named.warnings)


def test_masked_ethnicity_is_on_the_card_and_the_analyst_can_keep_it_for_groups(train, bare_ehr):
    table = wide()[["diabetes_years", "retinopathy"]]
    table = table.assign(Ethnicity=np.where(np.arange(500) % 4, table.retinopathy + 1, 2 - table.retinopathy))
    pack = read_pack(next(train(table, "ehr", "--all-columns").out.glob("*.rtpack")))
    assert any("It takes ethnicity" in limit for limit in pack.card.limits)
    told = train(table, "ehr", "--all-columns", "--column", "Ethnicity=ethnicity", out="told")
    assert told.metrics["model"]["inputs"] == ["diabetes_years"]


def test_children_by_their_band_and_blank_rows_are_left_out(chosen):
    table = wide().drop(columns=["Age", "Sex"]).assign(**{"Age group": np.resize(["18-39", "40-59", "60+"], 500)})
    table.loc[:19, "Age group"] = ["0-17", "10-19"] * 9 + ["<18"] * 2
    table.loc[20:29, table.columns.drop(["MRN", "retinopathy"])] = np.nan
    patients = chosen(table, Wanted(everything=True))
    assert list(patients.flow.values()) == [500, 0, 20, 10, 470]
    assert patients.cohort.own_inputs[-1].options == ("18-39", "40-59", "60+")
