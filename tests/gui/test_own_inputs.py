"""A pack's own inputs in the window, with the pack and without it. The pack is made up."""

import numpy as np
from msgspec.structs import replace

from retinatriage import assess
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput
from retinatriage.models.card import Card
from retinatriage.models.library import add_model, remove_model
from retinatriage.models.pack import Outcome, Pack
from retinatriage.models.tables import LookupTable, Tables
from tests.gui.record_user import history as history
from tests.gui.record_user import quick_scrypt as quick_scrypt
from tests.gui.record_user import recovery_key as recovery_key
from tests.gui.record_user import rows, visible_text
from tests.gui.test_worklist import coordinator as coordinator


def install(model_id, options):
    own = OwnInput("smoking", "Smoking", options=options), OwnInput("egfr", "eGFR", unit="10^9/L", possible=(0, 1000))
    tables = tuple(LookupTable(np.empty(0), np.zeros(1), np.array([slope]), log=False) for slope in (0.5, -0.02))
    pack = Pack(
        id=model_id,
        version="1",
        card=Card(title="Made up", ranges={"egfr": (40, 120)}),
        inputs=("smoking", "egfr"),
        needs_one_of=(),
        outcomes={"retinopathy": Outcome("Retinopathy", Tables(np.asarray(0.0), tables))},
        reference=np.array([[0.0, 60], [1, 90]]),
        own_inputs=own,
    )
    add_model(replace(pack, golden=pack.golden_cases([{"egfr": 50}])))


def test_the_form_asks_for_them_and_follows_a_later_pack(user, window):
    for model_id, options in (("first", ("never", "current")), ("second", ("never", "former", "current"))):
        install(model_id, options)
        window.context.change_settings(model=model_id)
        user.settle()
        user.fill(smoking=options[1], egfr="30")
        assert window.assess.result.assessment == assess(model=model_id, smoking=options[1], egfr=30)
        assert window.assess.result.assessment.outcomes["retinopathy"].contributions.keys() == {"smoking", "egfr"}
        assert window.assess.result.waterfall.image


def test_a_saved_visit_shows_and_fills_the_form_where_the_pack_never_was(user, window, history):
    install("first", ("never", "current"))
    visit = assess(model="first", hba1c=8, smoking="current", egfr=30)
    history.save("Z9", visit)
    remove_model("first")
    CATALOGUE.own = {}

    user.press("Ctrl+2")
    user.type("Z9\n")
    view = window.open_page("Patients").view
    assert ["Smoking", "current"] in [row[:2] for row in rows(view.timeline.values)]
    view.timeline.records.setFocus()
    user.type("\n")
    assert "30 10^9/L" in visible_text(view)
    assert view.record.result.waterfall.image
    user.click(view.record.correct)
    assert window.assess.result.assessment.inputs.keys() == {"hba1c"}
    user.fill(hba1c="9")
    user.press("Ctrl+S")
    saved = history.chart("Z9").assessments[0].content.inputs
    assert {name: entry.typed for name, entry in saved.items()} == {
        "hba1c": "9 %",
        "egfr": "30 10^9/L",
        "smoking": "current",
    }


def test_a_list_imported_before_the_pack_gives_its_inputs(coordinator):
    coordinator.bring("MRN,Name,HbA1c,Smoking,eGFR\n1,Ann Madeup,8,never,90\n2,Bo Madeup,8,current,30\n")
    install("first", ("never", "current"))
    window = coordinator.user.window
    window.open_page("Models")
    window.context.change_settings(model="first")
    window.open_page("Worklist")
    coordinator.user.qtbot.waitUntil(lambda: coordinator.column("Name")[0] == "Bo Madeup")
    coordinator.open_row(0)
    shown = coordinator.page.pane.result.assessment
    assert {name: shown.all_inputs[name].value for name in ("smoking", "egfr")} == {"smoking": "current", "egfr": 30}
    assert shown.outcomes["retinopathy"].risk == assess(smoking="current", egfr=30).outcomes["retinopathy"].risk
