import csv
from datetime import date, timedelta
from threading import Event

import pytest
import time_machine
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from retinatriage import assess
from retinatriage.programme import intake
from retinatriage_gui.pages.worklist import feed
from retinatriage_gui.pages.worklist.table import COLUMNS
from retinatriage_gui.widgets import dialogs
from tests.gui.record_user import dialog as top_dialog
from tests.gui.record_user import quick_scrypt as quick_scrypt

LIST = (
    "MRN;Name;Sex;Duration;HbA1c;Shoe size\n"
    "001;<b>Zoë</b> Fictional;1;20;10,2;38\n002;Bo Madeup;2;10;8,1;44\n003;Cy Invented;2;1;700;41\n"
)


class Coordinator:
    def __init__(self, user, monkeypatch, folder):
        self.user, self.monkeypatch, self.folder = user, monkeypatch, folder
        self.page = user.window.open_page("Worklist")
        self.settle()

    def settle(self):
        context = self.user.window.context
        workers = context.engine, context.history.worker, self.page.busy.worker
        for _ in range(2):
            self.user.qtbot.waitUntil(lambda: not any(worker.pending for worker in workers), timeout=60_000)
            QApplication.processEvents()

    def click(self, button):
        self.user.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def preview(self, text):
        (path := self.folder / "list.csv").write_text(text, "utf-8")
        self.monkeypatch.setattr(dialogs, "file_to_open", lambda *_: path)
        self.click(self.page.import_button)
        return self.page.importer.dialog

    def bring(self, text=LIST):
        dialog = self.preview(text)
        while dialog.answers:
            self.click(dialog.answers[0])
        self.click(dialog.go)

    def pick(self, box, text):
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        self.settle()

    def open_row(self, place):
        table = self.page.table
        spot = table.visualRect(table.shown.index(place, 1)).center()
        self.user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=spot)
        self.settle()

    def column(self, header):
        model, place = self.page.table.shown, list(COLUMNS).index(header)
        return [model.index(row, place).data() for row in range(model.rowCount())]

    def log(self, outcome, day=""):
        self.pick(self.page.pane.outcome, outcome)
        self.page.pane.day.setText(str(day))
        self.click(self.page.pane.log)

    def choose(self, button, text):
        next(action for action in button.menu().actions() if action.text().replace("&", "").startswith(text)).trigger()
        self.settle()


@pytest.fixture
def coordinator(monkeypatch, request, tmp_path):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a passphrase for fictional patients")
    return Coordinator(request.getfixturevalue("user"), monkeypatch, tmp_path)


def test_an_empty_worklist_says_what_to_do_and_makes_no_history(coordinator, home):
    assert coordinator.page.empty.isVisible()
    assert "Import a list" in coordinator.page.empty.heading.text()
    assert not (home / "history.db").exists()


def test_the_preview_asks_what_is_ambiguous_once(coordinator):
    dialog = coordinator.preview(LIST)
    assert "coded 1 and 2" in dialog.question.text()
    assert not dialog.go.isEnabled()
    coordinator.click(dialog.answers[0])
    items = map(dialog.listing.topLevelItem, range(dialog.listing.topLevelItemCount()))
    rows = {item.text(0): [item.text(place) for place in (2, 3, 4)] for item in items}
    assert rows["Sex"] == ["Sex", "1 = female, 2 = male", ""]
    assert rows["Shoe size"][0] == "Not used"
    assert rows["HbA1c"][1] == "%"
    assert rows["HbA1c"][2].startswith("1 set aside")
    coordinator.click(dialog.go)
    assert coordinator.column("ID") == ["001", "002", "003"]
    dialog = coordinator.preview(LIST)
    assert (dialog.answers, dialog.go.isEnabled()) == ([], True)
    dialog.reject()
    coordinator.settle()
    assert coordinator.page.table.isVisible()


def test_a_column_that_is_not_recognised_can_be_chosen(coordinator):
    dialog = coordinator.preview("id,Zucker\nA,64\n")
    assert "Choose the column" in dialog.problem.text()
    dialog.listing.choose("Zucker")
    coordinator.pick(dialog.read_as, "HbA1c")
    assert not dialog.go.isEnabled()
    coordinator.pick(dialog.unit, "mmol/mol")
    coordinator.click(dialog.go)
    assert coordinator.column("Risk") == [f"{assess(hba1c='64 mmol/mol').outcomes['referable_dr'].risk:.0%}"]


def test_one_click_shows_the_forms_result_and_waterfall(coordinator):
    coordinator.bring()
    coordinator.open_row(0)
    patient = coordinator.page.pane
    assert "<b>Zoë</b>" in patient.who.text()
    shown, own = patient.result.assessment, assess(sex="female", diabetes_years=20, hba1c="10.2")
    assert (shown.action, shown.outcomes) == (own.action, own.outcomes)
    assert patient.result.waterfall.isVisible()
    assert patient.result.waterfall.image
    coordinator.open_row(2)
    assert "HbA1c set aside" in patient.problems.text()


def test_a_call_and_a_note_being_typed_stay_with_their_patient_through_an_import(coordinator):
    coordinator.bring()
    pane = coordinator.page.pane
    coordinator.open_row(1)
    coordinator.log("No answer")
    coordinator.user.qtbot.keyClicks(pane.note, "After five")
    coordinator.open_row(0)
    assert (pane.note.text(), pane.contacts.text()) == ("", "")
    coordinator.bring("MRN,HbA1c\n002,12\n004,7\n")
    assert "1 new, 1 changed, 0 unchanged. 2 missing" in coordinator.page.notice.text.text()
    coordinator.open_row(coordinator.column("ID").index("002"))
    assert pane.contacts.text().splitlines() == [f"{date.today()}  Note: After five", f"{date.today()}  No answer"]


def test_filing_a_result_updates_its_row_and_keeps_the_selection(coordinator):
    coordinator.bring()
    coordinator.open_row(1)
    table, changed = coordinator.page.table, []
    table.shown.dataChanged.connect(lambda first, last: changed.append((first.row(), last.row())))
    table.shown.modelReset.connect(lambda: changed.append("all"))
    coordinator.click(coordinator.page.pane.exam)
    dialog = top_dialog(coordinator.user)
    dialog.day.edit.setText(str(date.today()))
    for eye in dialog.right, dialog.left:
        eye.grade.set_text("proliferative")
    coordinator.click(dialog.go)
    assert (changed, [each.id for each in table.selected()]) == ([(1, 1)], ["002"])
    assert (coordinator.column("Urgency")[1], coordinator.column("Stage")[1]) == ("Urgent", "Referred")

    coordinator.choose(coordinator.page.pane.plan, "Seen by")
    dialog = top_dialog(coordinator.user)
    dialog.day.edit.setText(str(date.today()))
    coordinator.click(dialog.go)
    assert coordinator.column("Stage")[1] == "Under a specialist"


def test_capacity_search_and_filters_decide_what_is_shown_and_exported(coordinator, monkeypatch, tmp_path):
    coordinator.bring()
    page, qtbot = coordinator.page, coordinator.user.qtbot
    page.week.capacity.selectAll()
    qtbot.keyClicks(page.week.capacity, "2")
    coordinator.open_row(0)
    coordinator.log("Booked")
    assert "Give the day" in page.pane.refusal.text()
    coordinator.log("Booked", date.today())
    assert "Slots left: 1.\nDue and not yet booked: 2. Among the first 1:" in page.week.expected.text()
    coordinator.pick(page.filters.kind, "This week’s calls")
    assert (coordinator.column("ID"), page.table.selected()) == (["002"], [])
    with qtbot.waitSignal(page.filters.changed):
        qtbot.keyClicks(page.filters.search, "zoe")
    monkeypatch.setattr(dialogs, "file_to_write", lambda _, __, name: tmp_path / name)
    coordinator.choose(page.more_button, "Export to CSV")
    with (tmp_path / "worklist.csv").open(encoding="utf-8-sig") as file:
        assert [(row["patient_id"], row["stage"], row["Shoe size"]) for row in csv.DictReader(file)] == [
            ("001", "booked", "38")
        ]


def test_twenty_rows_show_more_load_on_scrolling_and_a_filter_starts_at_the_top(coordinator, monkeypatch):
    monkeypatch.setattr(feed, "PAGE", 40)
    coordinator.bring("MRN,HbA1c\n" + "".join(f"P{number},{5 + number / 10}\n" for number in range(90)))
    table = coordinator.page.table
    assert table.viewport().height() // table.rowHeight(0) >= 20
    coordinator.open_row(0)
    coordinator.log("Exclude: moved")
    for _ in range(3):
        table.scrollToBottom()
        coordinator.settle()
    assert len(set(coordinator.column("ID"))) == len(coordinator.column("ID")) == 90
    coordinator.pick(coordinator.page.filters.kind, "All screening calls")
    assert (table.verticalScrollBar().value(), table.selected()) == (0, [])


def test_several_patients_are_logged_sorted_and_archived_by_keyboard(coordinator, messages):
    coordinator.bring()
    top_dialog(coordinator.user)
    coordinator.open_row(0)
    coordinator.user.press("Shift+Down")
    coordinator.log("Missed the appointment")
    assert ["Missed" in why for why in coordinator.column("Why")] == [True, True, False]
    messages.answers = ["Archive"]
    coordinator.choose(coordinator.page.more_button, "Archive the selected")
    assert coordinator.column("Stage") == ["To contact", "Excluded", "Excluded"]
    coordinator.open_row(0)
    coordinator.user.press("Right")
    coordinator.user.press("Ctrl+R")
    assert coordinator.column("ID") == ["001", "002", "003"]


def test_a_doubtful_identity_is_asked_about(coordinator):
    coordinator.bring("MRN,Name,DOB,HbA1c\n1,Ann Brown,1960-01-02,9\n")
    coordinator.bring("MRN,Name,DOB,HbA1c\n1,Ann Brown-Diaz,1960-01-02,9\n")
    assert "Check identity" in coordinator.column("Why")[0]
    coordinator.click(coordinator.page.notice.buttons[0])
    dialog = top_dialog(coordinator.user)
    coordinator.click(dialog.same)
    coordinator.click(dialog.go)
    assert (coordinator.column("Name"), coordinator.page.notice.isVisible()) == (["Ann Brown-Diaz"], False)


def test_the_days_first_ranking_runs_behind_yesterdays_rows(coordinator, monkeypatch):
    coordinator.bring(f"MRN,HbA1c,Last exam,Last grade\n1,7.5,{date.today() - timedelta(30)},none\n2,6,,\n")
    monkeypatch.setattr(feed, "PLANS_AT_ONCE", 1)
    seen = []
    coordinator.page.feed.counted.connect(
        lambda overall: seen.append((overall.outdated, coordinator.column("Urgency")))
    )
    with time_machine.travel(date.today() + timedelta(400)):
        coordinator.user.window.open_page("Assess")
        coordinator.user.window.open_page("Worklist")
        coordinator.settle()
    assert (seen[0], seen[-1]) == ((2, ["Due", "Routine"]), (0, ["Due", "Due"]))


def test_cancelling_while_it_saves_changes_nothing(coordinator, monkeypatch):
    coordinator.bring()
    page, person = coordinator.page, intake._person
    dialog = coordinator.preview("MRN,HbA1c\n009,12\n")
    page.busy.cancel.clicked.connect((pressed := Event()).set)

    def cancelling(*row):
        page.busy.cancel.clicked.emit()
        assert pressed.wait(30)
        return person(*row)

    monkeypatch.setattr(intake, "_person", cancelling)
    coordinator.click(dialog.go)
    assert coordinator.column("ID") == ["001", "002", "003"]


def test_a_file_that_cannot_be_read_is_refused_with_its_cause(coordinator, messages):
    assert coordinator.preview("MRN,HbA1c\n") is None
    assert "no patients" in messages[-1]
    assert coordinator.page.import_button.isEnabled()


def test_a_call_about_a_referral_moves_the_referral_and_takes_no_screening_slot(coordinator):
    examined, visit = date.today() - timedelta(5), date.today() + timedelta(7)
    coordinator.bring(f"MRN,HbA1c,Last exam,Last grade,Language\n1,9,{examined},PDR,Spanish\n2,8,,,\n")
    pane = coordinator.page.pane
    coordinator.open_row(0)
    assert "Spanish" in pane.reach.text()
    assert pane.outcome.findText("Booked") == -1
    pane.note.setText("With Dr Fictional")
    coordinator.log("Seen by a specialist", visit)
    assert "in the future" in pane.refusal.text()
    coordinator.log("Specialist’s visit booked", visit)
    assert pane.standing.text() == f"Referred · Proliferative retinopathy: booked for {visit}"
    assert f"visit to the eye specialist on {visit}" in pane.script.text()
    assert "With Dr Fictional" in pane.contacts.text()
    assert (coordinator.page.week.week.booked, coordinator.page.week.week.referrals) == (0, 0)
    coordinator.log("Seen by a specialist", date.today())
    assert coordinator.column("Stage") == ["Under a specialist", "To contact"]
    assert pane.outcome.findText("Booked") > 0


def test_a_row_shows_that_the_patient_has_been_tried(coordinator):
    coordinator.bring("MRN,HbA1c\n1,9\n2,6\n")
    coordinator.open_row(0)
    coordinator.log("No answer")
    assert coordinator.column("Why") == ["No answer today · No exam on record", "No exam on record"]
    called = date.today()
    with time_machine.travel(called + timedelta(3)):
        coordinator.pick(coordinator.page.filters.kind, "All screening calls")
        assert coordinator.column("Why")[0] == f"No exam on record · No answer {called}"


def test_enter_leads_from_the_search_to_the_call_whichever_tab_shows(coordinator):
    coordinator.bring()
    top_dialog(coordinator.user)
    page = coordinator.page
    coordinator.open_row(0)
    page.side.setCurrentIndex(0)
    page.filters.search.setFocus()
    coordinator.user.type("\n\n")
    assert (page.pane.outcome.hasFocus(), page.pane.isVisible()) == (True, True)


@pytest.mark.parametrize(("most", "heading"), [(100, "60 patients"), (50, "The first 50 patients")])
def test_select_all_reaches_past_the_rows_that_were_fetched(coordinator, monkeypatch, most, heading):
    monkeypatch.setattr(feed, "PAGE", 40)
    monkeypatch.setattr(feed, "MOST_SELECTED", most)
    coordinator.bring("ID,HbA1c\n" + "".join(f"P{number},8\n" for number in range(60)))
    coordinator.user.qtbot.keyClick(coordinator.page.table, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    coordinator.settle()
    assert coordinator.page.pane.who.text() == heading


def test_a_call_is_logged_with_tab_and_enter(coordinator):
    coordinator.bring()
    coordinator.open_row(0)
    pane, press = coordinator.page.pane, coordinator.user.qtbot.keyClick
    pane.setFocus()
    coordinator.user.qtbot.keyClicks(pane.outcome, "no a")
    press(pane.outcome, Qt.Key.Key_Tab)
    assert pane.focusWidget() is pane.note
    press(pane.note, Qt.Key.Key_Tab)
    assert pane.focusWidget() is pane.log
    press(pane.log, Qt.Key.Key_Return)
    coordinator.settle()
    assert coordinator.column("Why")[0].startswith("No answer today")


def test_the_columns_dialog_fits_a_narrow_screen_whatever_it_asks(coordinator):
    dialog = coordinator.preview("ID,HbA1c,Smoker,DR,Sex\nA,8,1,0,1\nB,9,2,1,2\nC,9,2,2,2\nD,9,2,3,2\nE,9,2,4,2\n")
    assert dialog.answers
    while dialog.answers:
        assert dialog.minimumSizeHint().width() <= 900
        coordinator.click(dialog.answers[0])
    dialog.reject()
    coordinator.settle()


def test_a_red_flag_in_a_calls_note_asks_for_a_clinician(coordinator):
    coordinator.bring()
    coordinator.open_row(0)
    pane = coordinator.page.pane
    coordinator.user.qtbot.keyClicks(pane.note, "No floaters")
    assert pane.refusal.text() == ""
    coordinator.user.qtbot.keyClicks(pane.note, ", but lost vision yesterday")
    assert "Get a clinician now" in pane.refusal.text()
