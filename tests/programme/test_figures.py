import json
import random
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

import pytest
from matplotlib.text import Text
from pypdf import PdfReader

from retinatriage import assess
from retinatriage.care import decisions
from retinatriage.care.rules import referral_deadline
from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import GRADES
from retinatriage.programme import contacts, figures_text, visits
from retinatriage.programme.figures import Period, Rate, period_of, read_ledger
from retinatriage.programme.overview import overview
from retinatriage.programme.report import sheets
from retinatriage.records.plans import forget_all

TODAY = date.today()
HEAD = "id,diabetes_years,hba1c,last_exam_date,last_exam_grade"


def ledger_of(clinic, by=""):
    clinic.worklist.renew_all()
    return read_ledger(clinic.history, clinic.today, by)


def rate(clinic, figure, days_ago=0):
    return ledger_of(clinic).summary(period_of(None, clinic.day(-days_ago), clinic.today)).rates[figure]


@pytest.mark.parametrize(
    ("hba1c", "days_ago", "grade", "up_to_date"),
    [
        (8, 360, "none", 1),
        (8, 370, "none", 0),
        (6, 700, "none", 1),
        (6, 740, "none", 0),
        (6, 370, "mild", 0),
        (8, 10, "", 0),
        (8, 10, "ungradable", 0),
        (8, 27, "proliferative", 1),
        (8, 29, "proliferative", 0),
    ],
)
def test_a_patient_is_up_to_date_within_the_interval_of_a_gradable_exam(clinic, hba1c, days_ago, grade, up_to_date):
    clinic.bring(f"{HEAD}\nA,3,{hba1c},{clinic.day(-days_ago)},{grade}\n")
    assert rate(clinic, "coverage") == Rate(up_to_date, 1)


def test_an_ungradable_exam_or_a_referral_for_sight_does_not_undo_a_clear_exam(clinic):
    clinic.bring(f"{HEAD},right_acuity\nA,3,8,{clinic.day(-99)},none,\nB,3,8,{clinic.day(-99)},none,20/200\n")
    clinic.examine("A", "ungradable", days_ago=5)
    assert (rate(clinic, "coverage"), rate(clinic, "overdue")) == (Rate(2, 2), Rate(0, 2))


def test_somebody_whose_first_exam_is_not_yet_due_is_not_covered(clinic):
    clinic.bring("id,diabetes_type,diabetes_years,hba1c\nA,type 1,1,7\n")
    assert rate(clinic, "coverage") == Rate(0, 1)
    assert clinic.of("A", "prompt")[0].startswith("No exam yet")


def test_coverage_ends_on_the_day_to_which_a_risk_brought_the_exam_forward_and_stays_so(clinic):
    clinic.wait(-500)
    clinic.settings = replace(clinic.settings, threshold=0.001)
    clinic.bring(f"{HEAD}\nA,20,11,{clinic.today},mild\n")
    due = date.fromisoformat(*clinic.of("A", "due_date"))
    assert (due - clinic.today).days < 200
    clinic.wait(500)
    ago = (clinic.today - due).days
    for _ in range(2):
        assert (rate(clinic, "coverage", ago + 1), rate(clinic, "coverage", ago)) == (Rate(1, 1), Rate(0, 1))
        clinic.examine("A", "mild")


def test_the_excluded_are_not_eligible_while_it_lasts_and_their_referrals_stay_open(clinic):
    clinic.wait(-100)
    clinic.bring()
    clinic.examine("A", "proliferative")
    clinic.wait(10)
    clinic.contact("A", "moved")
    clinic.contact("B", "hospice", day=clinic.day(30))
    clinic.wait(70)
    clinic.contact("C", "died")
    clinic.wait(20)
    assert [rate(clinic, "coverage", ago).whole for ago in (91, 90, 60, 59, 21, 20, 0)] == [3, 1, 1, 2, 2, 1, 1]
    assert [rate(clinic, "overdue", ago) for ago in (72, 71, 0)] == [Rate(0, 1), Rate(1, 1), Rate(1, 1)]


@pytest.mark.parametrize(
    ("story", "missed"),
    [
        ([(24, "nothing")], Rate(0, 0)),
        ([(25, "nothing")], Rate(1, 1)),
        ([(10, "examined")], Rate(0, 1)),
        ([(11, "missed")], Rate(1, 1)),
        ([(30, "missed"), (31, "result")], Rate(0, 1)),
        ([(60, "result")], Rate(0, 1)),
        ([(5, "to call"), (60, "nothing")], Rate(0, 0)),
        ([(5, "booked"), (15, "examined")], Rate(0, 1)),
        ([(12, "booked"), (22, "examined")], Rate(1, 2)),
        ([(11, "missed"), (12, "missed")], Rate(1, 1)),
    ],
)
def test_an_appointment_is_kept_missed_moved_or_not_yet_settled(clinic, story, missed):
    clinic.wait(-100)
    clinic.bring()
    began = clinic.today
    clinic.contact("B", "booked", day=clinic.day(10))
    for days, what in story:
        clinic.today = began + timedelta(days)
        if what == "result":
            clinic.examine("B", "none", days_ago=days - 10)
        elif what != "nothing":
            clinic.contact("B", what, day=clinic.day(10) if what == "booked" else None)
    assert rate(clinic, "missed") == missed


def test_each_appointment_that_lists_have_given_counts_once(clinic):
    clinic.wait(-100)
    for days in (5, 5, 50):
        clinic.bring(f"id,hba1c,appointment_date\nA,8,{TODAY + timedelta(days - 100)}\n")
        clinic.wait(10)
    clinic.wait(70)
    clinic.examine("A", "none", days_ago=50)
    assert (rate(clinic, "missed"), rate(clinic, "uptake")) == (Rate(1, 2), Rate(1, 1))


def test_repeated_calls_are_one_invitation_and_a_result_letter_is_none(clinic):
    clinic.wait(-30)
    clinic.bring()
    clinic.examine("C", "severe")
    for _ in range(3):
        clinic.wait(5)
        for patient in "ABC":
            clinic.contact(patient, "no answer")
    clinic.examine("A", "none")
    clinic.wait(5)
    clinic.contact("A", "letter sent")
    assert rate(clinic, "uptake") == Rate(1, 2)
    clinic.bring("id,hba1c\nD,8\n")
    clinic.contact("D", "letter sent", contacts.RESULT_NOTE)
    clinic.contact("A", "letter sent", contacts.INVITATION_NOTE)
    assert rate(clinic, "uptake") == Rate(1, 3)


def test_a_referral_is_in_time_by_its_own_deadline_and_closing_a_late_one_does_not_hide_it(clinic):
    clinic.wait(-60)
    clinic.bring("id,hba1c\nA,8\nB,8\nC,8\nD,8\nE,8\n")
    for patient in "ABCD":
        clinic.examine(patient, "proliferative")
    clinic.examine("E", "severe")
    clinic.decide("D", decisions.close_referral, "Graded again")
    clinic.wait(60)
    clinic.decide("A", decisions.mark_seen, clinic.day(-32))
    clinic.decide("B", decisions.mark_seen, clinic.day(-31))
    clinic.decide("C", decisions.close_referral, "Never came")
    clinic.decide("E", decisions.mark_seen, clinic.today)
    assert (rate(clinic, "in_time"), rate(clinic, "urgent_in_time")) == (Rate(2, 4), Rate(1, 3))
    assert (rate(clinic, "overdue", 20), rate(clinic, "overdue")) == (Rate(1, 2), Rate(0, 0))


def test_expected_cases_come_from_what_was_known_before_the_exam(clinic):
    clinic.wait(-200)
    clinic.bring(f"{HEAD}\nA,12,8,{clinic.day(-400)},none\nB,9,9,{clinic.day(-10)},moderate\n")
    clinic.wait(50)
    (risk,), examined = clinic.of("A", "referable_dr"), clinic.today
    clinic.wait(7)
    clinic.bring(f"{HEAD}\nA,12,13,{clinic.day(-457)},none\n")
    clinic.wait(7)
    clinic.bring(f"{HEAD}\nA,12,14,{examined},severe\n")
    clinic.wait(136)
    assert rate(clinic, "cases") == pytest.approx(Rate(1, 1, risk), abs=1e-6)
    assert rate(clinic, "referable") == Rate(2, 2)


def test_the_patients_behind_a_figure_are_those_counted_in_the_worklists_order(clinic):
    clinic.bring("id,diabetes_years,hba1c,Site\nA,1,6,North\nB,20,11,North\nC,9,9,\nD,9,9,North\n")
    clinic.examine("D", "none")
    ledger, period = ledger_of(clinic, "Site"), period_of(None, None, TODAY)
    north, blank = ledger.summary(period).groups
    assert [(each.name, each.rates["coverage"]) for each in (north, blank)] == [("North", Rate(1, 3)), ("", Rate(0, 1))]
    assert ledger.behind("coverage", False, period) == [2, 3, 1]
    assert (ledger.behind("coverage", False, period, north), ledger.behind("coverage", True, period)) == ([2, 1], [4])


def test_a_period_before_the_register_began_takes_its_first_days_coverage(clinic):
    clinic.bring()
    summary = ledger_of(clinic).summary(Period(clinic.day(-2000), clinic.day(-30)))
    assert (summary.as_of, summary.rates["coverage"], len(summary.trend) in (6, 7)) == (TODAY, Rate(0, 3), True)


def test_the_report_has_two_pages_and_pools_the_groups_that_could_name_a_patient(clinic):
    rows = (f"P{row},Zoë Fictional,8,{'$x^$ <b>' if row < 12 else f'{row} Secret Lane'}" for row in range(23))
    clinic.bring("\n".join(["id,name,hba1c,Address", *rows]))
    pages = sheets(ledger_of(clinic, "Address"), period_of(None, None, TODAY))
    written = " ".join(text.get_text() for page in pages for text in page.findobj(Text))
    assert len(pages) == 2
    assert [word in written for word in ("$x^$ <b>", "0% of 11", "Secret", "Zoë", "P1")] == [True, True] + 3 * [False]


def do_anything(clinic, rng, patient):
    some_day = clinic.day(rng.choice([-900, -200, -20, -1, 0, 0, 9, 200]))
    cells = {
        "hba1c": rng.choice(["6", "9", "13", "", "high"]),
        "last_exam_date": rng.choice([some_day, some_day, ""]),
        "last_exam_grade": rng.choice([*GRADES, "none", "none", ""]),
        "pregnant": rng.choice(["yes", "no", "no", "", ""]),
        "appointment_date": rng.choice([some_day, "", ""]),
        "exclusion": rng.choice(["moved", *9 * [""]]),
    }
    outcome = rng.choice(contacts.OUTCOMES)
    day = rng.choice([some_day, some_day, date.max]) if outcome in contacts.DATED else None
    sight = rng.choice([{"right_acuity": "20/200"}, {"sudden_symptoms": "yes"}, {"left_field": "2"}, {"hba1c": 7}])
    records = clinic.history.chart(patient).timeline
    acts = (
        lambda: clinic.bring(f"id,{','.join(cells)}\n{patient},{','.join(map(str, cells.values()))}\n"),
        lambda: clinic.examine(patient, rng.choice([*GRADES, "none", "none"]), rng.choice([0, 10, 400])),
        lambda: clinic.contact(patient, outcome, day=day),
        lambda: clinic.decide(patient, decisions.mark_seen, some_day),
        lambda: clinic.decide(patient, decisions.close_referral, "A reason"),
        lambda: clinic.decide(patient, decisions.set_own_date, some_day, "A reason"),
        lambda: clinic.history.save(patient, replace(assess(**sight), date=clinic.today)),
        lambda: records and clinic.history.withdraw(rng.choice(records).number, "A slip"),
    )
    with suppress(RefusedError):
        rng.choices(acts, [3, 4, 4, 3, 1, 1, 1, 1])[0]()


@pytest.mark.parametrize("seed", [0])
def test_whatever_is_on_record_the_counts_agree_with_the_worklists_stages(clinic, seed):
    rng, ids = random.Random(seed), [f"P{number}" for number in range(30)]
    clinic.wait(-700)
    clinic.bring("\n".join(["id,diabetes_years,hba1c", *(f"{each},9,8" for each in ids)]))
    for _ in range(10):
        clinic.wait(rng.choice([0, 3, 30, 150, -40]))
        for patient in ids:
            do_anything(clinic, rng, patient)
        ledger, period = ledger_of(clinic), period_of(None, None, clinic.today)
        covered, uncovered, overdue, in_time = (
            ledger.behind(figure, counts, period) for figure in ("coverage", "overdue") for counts in (True, False)
        )
        rates = ledger.summary(period).rates
        assert (rates["coverage"].whole, rates["overdue"].whole) == (
            len(covered + uncovered),
            ledger.stages["referred"],
        )
        for number, chart in enumerate(clinic.history.register.charts(), 1):
            _, state, _, standing = overview(chart, clinic.settings, clinic.today)
            assert (number in covered + uncovered) == (not standing.exclusion)
            assert (number in overdue + in_time) == (standing.stage == "referred")
            assert (number in overdue) == bool(state.referral and referral_deadline(state) < clinic.today)
            examined = state.day("last_exam_date") or date.max
            graded = examined <= clinic.today and state.choice("last_exam_grade") != "ungradable"
            if standing.stage == "under a specialist" or (standing.stage == "up to date" and graded):
                assert number in covered


def test_a_share_is_never_rounded_to_all_or_none():
    shown = [figures_text.percent(Rate(part, 1000)) for part in (0, 1, 500, 999, 1000)]
    assert shown == ["0%", "<1%", "50%", ">99%", "100%"]


@pytest.mark.usefixtures("scripted")
class TestTheCommand:
    def test_it_prints_json_and_writes_the_report(self, cli, tmp_path):
        rows = f"A,3,8,{TODAY},none,N\nB,3,8,,,N\nC,3,8,{TODAY - timedelta(200)},severe,S\nD,3,8,{TODAY},severe,S\n"
        (path := tmp_path / "list.csv").write_text(f"{HEAD},Site\n{rows}")
        cli("import", path)
        cli("clinic", "--name", "Fictional Clinic")
        found = json.loads(cli("programme", "--json", "--by", "site", "--report", tmp_path / "year.pdf").stdout)
        names = "eligible", "up_to_date", "coverage", "open_referrals", "overdue_referrals", "uptake"
        assert [found[name] for name in names] == [4, 2, 0.5, 2, 1, None]
        assert [(group["value"], group["open_referrals"]) for group in found["groups"]] == [("N", 0), ("S", 2)]
        assert ["Fictional Clinic" in page.extract_text() for page in PdfReader(tmp_path / "year.pdf").pages] == [
            True
        ] * 2
        assert "2 of 4" in cli("programme").stdout

    def test_an_empty_register_has_no_coverage(self, cli, tmp_path):
        found = json.loads(cli("programme", "--json", "--report", tmp_path / "year.pdf").stdout)
        assert (found["eligible"], found["coverage"]) == (0, None)

    @pytest.mark.parametrize(
        ("words", "cause"),
        [
            (("--from", "2025-02-01", "--to", "2025-01-01"), "after its end"),
            (("--from", "soon"), "--from"),
            (("--by", "Site"), "no column “Site”"),
            (("--report", "year.txt"), "must end in .pdf"),
        ],
    )
    def test_it_refuses_what_makes_no_sense(self, cli, words, cause):
        done = cli("programme", *words)
        assert (done.exit_code, cause in done.stderr) == (2, True)


def test_a_booking_with_the_specialist_is_no_screening_appointment(clinic):
    clinic.wait(-60)
    clinic.bring()
    clinic.examine("B", "severe")
    clinic.contact("B", "booked", day=clinic.day(10))
    clinic.wait(60)
    clinic.decide("B", decisions.mark_seen, clinic.day(-50))
    assert (rate(clinic, "missed"), rate(clinic, "uptake")) == (Rate(0, 0), Rate(0, 0))


def test_somebody_whom_a_list_gives_as_dead_misses_no_appointment(clinic):
    clinic.wait(-60)
    clinic.bring()
    clinic.contact("B", "booked", day=clinic.day(10))
    clinic.wait(5)
    clinic.bring("id,hba1c,deceased\nB,8,yes\n")
    clinic.wait(55)
    assert rate(clinic, "missed") == Rate(0, 0)


def test_a_lists_earlier_exclusions_still_count_on_their_days(clinic):
    clinic.wait(-40)
    for said in ("none", "moved", "hospice", "none"):
        clinic.bring(f"id,hba1c,exclusion\nA,8,{said}\n")
        clinic.wait(10)
    assert [rate(clinic, "coverage", ago).whole for ago in (35, 25, 15, 5)] == [1, 0, 0, 1]


def test_past_exams_are_looked_back_on_again_only_when_the_record_or_the_settings_change(clinic, monkeypatch):
    clinic.wait(-900)
    clinic.bring()
    for _ in range(3):
        clinic.wait(250)
        exam = clinic.examine("A", "mild")
        clinic.examine("B", "none")
    clinic.lines()
    looked, look_back = [], visits.look_back
    monkeypatch.setattr(visits, "look_back", lambda states, *rest: looked.extend(states) or look_back(states, *rest))

    def exams_looked_back_on():
        looked.clear()
        lines, count = clinic.lines(), len(looked)
        with clinic.history.store.writing() as db:
            forget_all(db)
        assert lines == clinic.lines()
        return count

    clinic.wait(100)
    assert exams_looked_back_on() == 0
    clinic.history.withdraw(exam.number, "Another patient")
    assert exams_looked_back_on() == 2
    clinic.settings = replace(clinic.settings, threshold=0.001)
    assert exams_looked_back_on() == 5


def test_the_reports_pool_of_small_groups_is_not_small_itself(clinic):
    sites = ["North"] * 12 + ["South"] * 10 + ["Island"]
    clinic.bring("id,hba1c,Site\n" + "".join(f"P{number},8,{site}\n" for number, site in enumerate(sites)))
    groups = ledger_of(clinic, "Site").summary(period_of(None, None, TODAY), smallest=10).groups
    assert [(group.name, group.patients) for group in groups] == [("North", 12), (None, 11)]


@pytest.mark.parametrize("days", [1090, 40_000])
def test_the_report_of_a_long_period_with_many_groups_fits_two_pages(clinic, days):
    clinic.bring("id,hba1c,Site\n" + "".join(f"P{number},8,Site {number % 17}\n" for number in range(170)))
    assert len(sheets(ledger_of(clinic, "Site"), Period(clinic.day(-days), TODAY))) == 2


def test_a_sheets_missed_appointment_counts_once_and_at_once(clinic):
    clinic.bring()
    for patient in "AB":
        clinic.contact(patient, "booked", day=clinic.day(2))
    clinic.wait(2)
    clinic.contact("A", "missed")
    clinic.bring(f"id,last exam,last grade\nA,{clinic.today},DNA\nB,{clinic.today},DNA\n")
    assert rate(clinic, "missed") == Rate(2, 2)


@pytest.mark.parametrize("same_person", [True, False])
def test_an_appointment_stays_open_while_its_result_awaits_an_identity_check(clinic, same_person):
    clinic.bring("id,name,birth date,hba1c\nA,Ann Madeup,1960-01-01,8\n")
    clinic.contact("A", "booked", day=clinic.day(2))
    clinic.wait(2)
    clinic.bring(f"id,name,birth date,last exam,last grade\nA,Bea Madeup,1960-01-01,{clinic.today},none\n")
    clinic.wait(20)
    assert clinic.history.chart("A").unconfirmed
    assert rate(clinic, "missed") == Rate(0, 0)
    clinic.history.register.answer([check.number for check in clinic.history.register.identity_checks()], same_person)
    assert rate(clinic, "missed") == Rate(not same_person, 1)
