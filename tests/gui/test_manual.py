"""F1 and the Help button."""

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

from retinatriage_gui.manual.viewer import ManualViewer
from retinatriage_gui.widgets.form_dialog import FormDialog, Line
from retinatriage_resources import manual_folder


def viewer_of(user):
    (viewer,) = [each for each in user.window.findChildren(ManualViewer) if each.isVisible()]
    user.qtbot.waitUntil(viewer.isActiveWindow)
    return viewer


def on_top(viewer):
    """The page, and its first line in view."""
    return viewer.page.path.name, viewer.top_line().block().text()


def activate(user, widget):
    widget.activateWindow()
    user.qtbot.waitUntil(widget.isActiveWindow)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("Assess", ("clinician.md", "See a patient")),
        ("Worklist", ("coordinator.md", "Make the calls")),
        ("Validation", ("validation.md", "Validation")),
    ],
)
def test_f1_opens_the_section_for_the_page(user, page, expected):
    user.window.open_page(page)
    user.settle()
    user.qtbot.keySequence(user.window, "F1")
    assert on_top(viewer_of(user)) == expected


def test_the_last_section_opens_at_the_top_and_stays_there_through_a_new_width_and_theme(user):
    viewer = ManualViewer(user.window, user.window.context.theme)
    viewer.open_at("clinic/care-rules.md#not-covered")
    narrow = viewer.page
    viewer.resize(viewer.width() + 300, viewer.height())
    user.qtbot.waitUntil(lambda: viewer.page is not narrow)
    user.window.context.change_settings(theme="dark")
    user.settle()
    assert on_top(viewer) == ("care-rules.md", "Not covered")


def test_help_follows_the_field_in_use_and_leaves_the_typing_alone(user):
    user.fill(hba1c="8.4")
    user.press("Ctrl+T")
    user.click(user.window.help.button)
    assert on_top(viewer_of(user)) == ("vision-tests.md", "Vision tests")
    activate(user, user.window)
    user.fill(age="58")
    user.press("F1")
    assert on_top(viewer_of(user)) == ("clinician.md", "See a patient")
    assert user.window.assess.form.values().keys() == {"hba1c", "age"}


def test_the_manual_can_be_used_over_a_modal_dialog_and_escape_closes_only_it(user):
    dialog = FormDialog(user.window, "A question", "", "Go", Line("Answer"))
    dialog.open()
    activate(user, dialog)
    user.press("F1")
    viewer = viewer_of(user)
    assert viewer.parent() is dialog
    user.press("Esc")
    assert dialog.isVisible()
    assert not [each for each in dialog.findChildren(ManualViewer) if each.isVisible()]
    dialog.reject()


def test_the_manual_is_readable_while_the_window_is_locked(user):
    lock = user.window.context.history.idle_lock
    lock.lock()
    activate(user, lock.dialog)
    user.press("F1")
    assert viewer_of(user).text.isVisible()
    assert not user.window.assess.isVisible()
    lock.dialog.accept()


def test_links_lead_within_the_manual_and_back_returns_to_the_same_line(user):
    user.press("F1")
    viewer = viewer_of(user)
    user.press("PgDown")
    scrolled_to = on_top(viewer)
    assert scrolled_to != ("clinician.md", "See a patient")
    viewer.follow(QUrl("../it/history.md#backups"))
    assert on_top(viewer) == ("history.md", "Backups")
    viewer.follow(QUrl("https://example.invalid/page.md"))
    assert on_top(viewer) == ("history.md", "Backups")
    user.click(viewer.back)
    assert on_top(viewer) == scrolled_to
    user.click(viewer.contents)
    assert on_top(viewer)[0] == "README.md"


def test_finding_a_word_selects_it_or_says_that_it_is_not_there(user):
    user.press("F1")
    viewer = viewer_of(user)
    user.press("Ctrl+F")
    user.type("HANDOUT\n")
    assert viewer.text.textCursor().selectedText().lower() == "handout"
    user.type("zz\n")
    assert viewer.not_found.text() == "Not on this page"
    assert viewer.isVisible()


def test_every_page_fits_a_small_window_with_its_pictures(user):
    viewer = ManualViewer(user.window, user.window.context.theme)
    for page in (manual_folder() / "clinic").glob("*.md"):
        viewer.open_at(f"clinic/{page.name}")
        QApplication.processEvents()
        assert viewer.text.horizontalScrollBar().maximum() == 0, page.name
    viewer.open_at("clinic/clinician.md")
    picture = viewer.page.resource(QTextDocument.ResourceType.ImageResource, QUrl("../images/assess.png"))
    assert 0.8 * viewer.text.width() < picture.width() < viewer.text.width()
