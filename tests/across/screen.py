"""Typing a patient into the window, and reading a result off it."""

from PySide6.QtTest import QTest

from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage_gui.widgets.details import DetailsDialog
from tests.across.patients import assert_same
from tests.gui.record_user import visible_text


def type_in(user, patient_id, texts):
    """Into a blank form, key by key, and faster than the result can follow."""
    form = user.window.assess.form
    for field, text in {form.patient_id: patient_id, **{form.fields[name]: texts[name] for name in texts}}.items():
        field.setFocus()
        QTest.keyClicks(field.editor, text)
    form.name.setFocus()
    user.settle()


def assert_shows(result, patient):
    expected, text = patient.expected(), visible_text(result)
    assert_same(result.assessment, patient)
    assert with_dates_spelled(expected.action.text) in text
    _assert_tiles(result.tiles, expected, expected.outcomes_of(None))
    if expected.is_by_eye:
        result.details.click()
        details = result.findChildren(DetailsDialog)[-1]
        _assert_tiles(details.risks.tiles, expected, expected.present)
        details.reject()
        # With no window manager, nothing hands the keyboard back.
        result.activateWindow()
        assert QTest.qWaitForWindowActive(result.window())


def _assert_tiles(tiles, expected, names):
    for name in names:
        if 0.01 < (risk := expected.outcomes[name].risk) < 0.99:
            assert f" {100 * risk:.0f} in 100" in visible_text(tiles[name])
