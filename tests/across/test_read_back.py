"""What is saved reads back the same through the window, the command line and Python."""

from dataclasses import replace
from decimal import Decimal
from itertools import cycle
from threading import Event

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from retinatriage import assess
from retinatriage.records.opening import open_history
from retinatriage_gui.pages.patients.record import RecordView
from tests.across.patients import WRITINGS, as_json, assert_same, patients
from tests.across.screen import assert_shows, type_in
from tests.gui.record_user import PASSPHRASE, visible_text


def reopen(user, patient):
    """The patient's only record, on the Patients page."""
    page = user.window.open_page("Patients")
    page.open_patient(patient.id)
    user.settle()
    if not (view := page.findChild(RecordView)).isVisible():
        user.qtbot.keyClick(page.view.timeline.records, Qt.Key.Key_Return)
        user.settle()
    return view


def assert_reads_back(user, printed, patient, saved):
    assert_same(saved, patient)
    (listed,) = printed("history", patient.id)
    assert {key: listed[key] for key in as_json(saved)} == as_json(saved)
    with open_history(PASSPHRASE) as history:
        assert [record.content for record in history.chart(patient.id).assessments] == [saved]
    view = reopen(user, patient)
    assert view.result.assessment == saved
    assert_shows(view.result, patient)
    assert all(entry.typed in visible_text(view) for entry in saved.inputs.values())


def test_a_visit_saved_in_the_window_and_then_corrected_under_the_other_units(user, printed):
    page, context = user.window.assess, user.window.context
    for anyone, writing in zip(patients(4, "saved"), WRITINGS, strict=True):
        context.change_settings(vision_open=True, units="si" if writing.si else "conventional")
        user.window.open_page("Assess")
        user.press("Ctrl+N")
        patient = anyone.only(page.form.fields)
        type_in(user, patient.id, {name: writing.bare(name, value) for name, value in patient.values.items()})
        user.press("Ctrl+S")
        assert_reads_back(user, printed, patient, first := page.result.assessment)

        context.change_settings(units="conventional" if writing.si else "si")
        user.click(reopen(user, patient).correct)
        assert page.result.assessment == first
        user.fill(systolic_bp="163")
        user.press("Ctrl+S")
        corrected = replace(patient, values=patient.values | {"systolic_bp": Decimal(163)})
        assert_reads_back(user, printed, corrected, second := page.result.assessment)
        assert {**second.inputs, "systolic_bp": None} == {**first.inputs, "systolic_bp": None}
        with open_history(PASSPHRASE) as history:
            assert [record.content for record in history.chart(patient.id).retired] == [first]


def test_a_save_that_is_still_under_way_reaches_the_open_chart(user, printed):
    printed("assess", "--patient", "FICTION-1", "--save", "hba1c=7")
    (page := user.window.open_page("Patients")).open_patient("FICTION-1")
    user.settle()
    user.window.open_page("Assess")
    type_in(user, "FICTION-1", {"hba1c": "9"})
    user.window.context.history.worker.run((free := Event()).wait)
    user.window.assess.save()
    user.window.open_page("Patients")
    QApplication.processEvents()
    free.set()
    user.settle()
    assert [record.content.inputs["hba1c"].value for record in page.view.chart.assessments] == [7, 9]


def test_visits_saved_by_scripts_and_restored_on_another_computer(cli, printed, monkeypatch, request, tmp_path):
    people, saved = patients(6, "restored"), []
    for place, (patient, writing) in enumerate(zip(people, cycle(WRITINGS))):
        saved.append(assess(**(texts := writing.with_units(patient.values))))
        if place % 2:
            with open_history(PASSPHRASE) as history:
                history.save(patient.id, saved[-1])
        else:
            printed("assess", "--patient", patient.id, "--save", texts)
    (drive := tmp_path / "drive").mkdir()
    backup = cli("backup", drive).stdout.strip()
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "another computer"))
    printed("assess", "--patient", people[0].id, "--save", "hba1c=12")
    assert cli("restore", backup).exit_code == 0
    user = request.getfixturevalue("user")
    for patient, assessment in zip(people, saved, strict=True):
        assert_reads_back(user, printed, patient, assessment)
