"""What a coordinator must not overlook among the calls. The patients are made up."""

from datetime import date, timedelta

import pandas as pd
import pytest

from retinatriage.care import decisions
from retinatriage.care.plan import patient_state, plan
from retinatriage.programme.figures import period_of, read_ledger
from retinatriage.programme.letters.specialist import findings, urgency
from retinatriage.settings import Settings
from tests.records.samples import visit

NEW = (
    *("curtain over left eye since Monday", "rang: new floaters", "Flashes at night", "c/o eye pain"),
    "sudden loss of vision",
    *("can't see out of right eye", "cannot see", "floaters for years, more floaters today"),
    "shadow across his vision",
    *("no floaters but flashes", "pérdida súbita de visión", "ve moscas volantes", "Lichtblitze links"),
    f"Sudden loss of vision 3 Jan {date.today().year}",
    *("62 yrs sudden vision loss left eye", "58 year old c/o floaters", "hx T2DM sudden vision loss"),
    *("No vision in left eye since yesterday", "2 day history of floaters", "3/7 hx flashes", "floaters advised A&E"),
    *("no pain, floaters", "denies pain, new floaters", "denies pain and floaters started on Monday"),
    *("Daughter reports new floaters", "Son phoned - flashes since yesterday", "Vision suddenly dropped"),
    *("No pain, floaters/flashes since yesterday", "no redness, flashes/floaters x 2 days R eye"),
    *("Denies pain, floaters, left eye, since Monday", "Optician advised of new floaters"),
    *("sudden drop in vision assessed by nurse", "Sudden blurred vision carer rang"),
    *("Lost her husband (died 2026). New floaters", "Carer for mother - deceased. Sudden loss of vision today"),
    *("No answer/sudden loss of vision reported by son", "No answer / new floaters per daughter"),
    *("No show/sudden vision loss, went to ED", "No transport/lost sight in left eye", "No pain/sudden loss of vision"),
    *("Advised re insulin/new floaters left eye", "Educated on insulin, eye pain", "Advised on diet and floaters"),
    *("Denies trauma, flashes/floaters started yesterday", "Denies falls, floaters, new today"),
    *("Denies injury, curtain, right side", "Denies pain, floaters, RE, 2 days", "No pain, flashes/floaters OD"),
    *("No trauma, floaters or flashes started yesterday", "Sudden drop in vision checked by nurse"),
    *("Expired + needs new card. Sudden loss of vision today", "Death and dying counselling. New floaters"),
    *("Expired: insurance. New floaters today", "Deceased - husband. Sudden loss of vision today"),
    *("Sudden loss of vision today. Insurance: expired 12/2026", "New floaters. Previous GP (deceased)"),
    *("Deceased - her husband. New floaters", "No redness, eye pain/headache, vomiting", "No pain, floaters/flashes"),
    *("Denies pain, floaters, x 10 days", "Denies trauma, pain or redness, floaters, since last week"),
    *("New dark patch in vision covering left eye", "New blurred vision checked by nurse"),
    *("Optician advised of new floaters, please call pt if any slots", "Denies pain, floaters, x2d"),
    *("No trauma, floaters or cobwebs in left eye for 3 days", "Deceased: mother and father. New floaters"),
)
OLD = (
    "Bleed in eye",
    "Wavy lines in left eye",
    "Previous PRP",
    "Blurred vision getting worse over months",
    "Had laser both eyes 2020",
    "floaters for years",
    "long-standing floaters",
    "vision loss in 2015",
    "sudden vision loss 8 years ago",
)
OTHER = (
    *("hot flashes", "denies floaters, flashes or eye pain", "flash glucose monitor", "back pain", "mother went blind"),
    *("cannot see us on Tuesdays", "sin moscas volantes", "new vision plan", "wants to see the nurse"),
    *("No flashes/floaters", "Denies flashes and floaters", "Warned about flashes and floaters", "no new floaters"),
    *("No pain, floaters or flashes", "nil floaters", "no sudden loss of vision", "new patient needs vision screening"),
    *("no vision problems", "no vision loss", "no blurred vision", "insulin injections"),
    *("Works in a curtain shop", "Daughter has floaters", "Father reportedly went blind"),
    *("Denies headache, nausea or floaters", "No redness, itching or flashes", "no evidence of floaters"),
    *("new vision examination booked", "New glasses vision checked", "Has new vision care plan"),
    *("No flashes/floaters/sudden vision loss", "Nil flashes, floaters or curtain since surgery"),
    *("Denies blurred vision or floaters", "Denies vision changes, floaters or flashes"),
    *("No pain, flashes or floaters in the left eye", "No flashes, floaters or curtain today"),
    *("Denies itching/burning/flashes/floaters", "Denies flashes, floaters, left message for GP"),
    "Denies flashes, floaters, or vision loss, started Ozempic last month",
)


@pytest.mark.parametrize(("notes", "urgency"), [(NEW, "urgent"), (OLD, "due"), (OTHER, "routine")])
def test_a_red_flag_in_a_note_is_urgent_unless_it_is_old(cli, clinic, tmp_path, notes, urgency):
    exam = {"HbA1c": 7.5, "Last eye exam": clinic.day(-30), "DR grade": "none"}
    pd.DataFrame({"ID": range(len(notes)), **exam, "Notes": notes}).to_csv(path := tmp_path / "list.csv", index=False)
    asked = cli("score", path, "--out", out := tmp_path / "out.csv")
    assert asked.exit_code == (0 if urgency == "routine" else 2)
    cli("score", path, "--out", out, "--column", "Notes=notes")
    ranked = pd.read_csv(out).sort_values("row")
    assert dict(zip(notes, ranked.urgency, strict=True)) == dict.fromkeys(notes, urgency)
    assert [note in reasons for note, reasons in zip(NEW, ranked.reasons[:3], strict=False)] == [
        urgency == "urgent",
        False,  # Only its second clause is quoted.
        urgency == "urgent",
    ]


def test_a_red_flag_in_a_note_is_an_emergency_like_any_other(cli, clinic, tmp_path):
    text = f"ID,HbA1c,last_exam_date,last_exam_grade,Notes\nA,8,{clinic.day(-5)},proliferative,\n"
    text += f"B,8,{clinic.day(-60)},none,curtain over left eye\nC,8,,,Deceased. Had vision loss\n"
    (path := tmp_path / "list.csv").write_text(text)
    cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "Notes=notes")
    assert pd.read_csv(out).urgency.fillna("").tolist().count("urgent") == 2
    assert pd.read_csv(out).row.tolist() == [3, 2, 4]
    clinic.bring(text)
    assert clinic.shown("id", "urgency")[:2] == [("B", "urgent"), ("A", "urgent")]
    assert clinic.of("C", "urgency") != ("urgent",)
    chart = clinic.history.chart("B")
    assert urgency(state := patient_state(chart, clinic.today), plan(chart, Settings()).action).startswith("Emergency")
    assert plan(chart, Settings()).is_an_emergency
    assert "Symptoms\tA note says “curtain over left eye”" in findings(chart, state)


def test_a_red_flag_in_a_note_outweighs_a_no_and_is_not_raised_again_once_seen(cli, clinic, tmp_path):
    text = "ID,HbA1c,Sudden symptoms,Notes\nA,7,no,new floaters\nB,12,no,\n"
    (path := tmp_path / "list.csv").write_text(text)
    cli("score", path, "--out", tmp_path / "out.csv", "--column", "Notes=notes")
    clinic.bring(text)
    assert clinic.shown("id", "urgency") == [("A", "urgent"), ("B", "due")]
    assert "new floaters" in clinic.of("A", "reasons")[0]
    clinic.decide("A", decisions.mark_seen, clinic.today)
    clinic.wait(7)
    clinic.bring(text)
    assert clinic.of("A", "urgency") != ("urgent",)
    clinic.wait(30)
    clinic.bring(text.replace("A,7", "A,8"))
    assert clinic.of("A", "urgency") != ("urgent",)
    clinic.wait(30)
    clinic.bring(text.replace("new floaters", ""))
    clinic.wait(30)
    clinic.bring(text)
    assert clinic.of("A", "urgency") == ("urgent",)


@pytest.mark.parametrize("column", ["pregnant", "delivery_date"])
def test_an_exam_that_is_due_in_pregnancy_leads_its_level(clinic, column):
    clinic.bring(
        f"id,diabetes_years,hba1c,{column},last_exam_date,last_exam_grade\n"
        f"A,25,12,,,\nB,2,6,{'yes' if column == 'pregnant' else clinic.day(150)},{clinic.day(-200)},none\n"
    )
    assert clinic.shown("id", "urgency") == [("B", "due"), ("A", "due")]
    assert "Pregnancy" in clinic.of("B", "reasons")[0]


def test_an_eye_with_no_grade_shows_in_the_worklist(clinic):
    day = clinic.day(-20)
    clinic.bring(f"id,hba1c,last_exam_date,right_grade,left_grade\nA,7,{day},mild,\nB,7,{day},mild,none\n")
    assert clinic.shown("id", "prompt") == [("A", "Only one eye was graded"), ("B", "")]


def test_a_referral_that_was_overdue_when_first_imported_is_unsent_and_not_counted_as_late(clinic):
    clinic.bring(f"id,hba1c,last_exam_date,last_exam_grade\nA,7,{clinic.day(-200)},moderate\n")
    assert clinic.of("A", "prompt")[0].endswith("; referral to send")

    def counts():
        clinic.worklist.renew_all()
        rates = read_ledger(clinic.history, clinic.today).summary(period_of(None, None, clinic.today)).rates
        return rates["in_time"][:2], rates["overdue"][:2]

    assert counts() == ((0, 0), (1, 1))
    clinic.decide("A", decisions.mark_seen, clinic.today)
    assert counts() == ((0, 1), (0, 0))


def test_a_first_import_leaves_a_missed_referral_from_the_form_in_the_figures(clinic):
    day = str(clinic.day(-150))
    clinic.history.save("A", visit(day, last_exam_date=day, last_exam_grade="proliferative"))
    clinic.bring("id,hba1c\nA,8\n")
    clinic.worklist.renew_all()
    rates = read_ledger(clinic.history, clinic.today).summary(period_of(None, None, clinic.today)).rates
    assert rates["in_time"][:2] == (0, 1)


@pytest.mark.parametrize("earlier", ["New floaters left eye", ". ".join(["New floaters in the left eye again"] * 9)])
@pytest.mark.parametrize("grown", ["{}. Sudden loss of vision", "Sudden loss of vision. {}"])
def test_a_red_flag_that_is_added_to_a_note_is_news(cli, clinic, tmp_path, earlier, grown):
    (path := tmp_path / "list.csv").write_text(f"ID,HbA1c,Notes\nA,7,{earlier}\n")
    cli("score", path, "--out", tmp_path / "out.csv", "--column", "Notes=notes")
    clinic.bring(path.read_text())
    clinic.decide("A", decisions.mark_seen, clinic.today)
    clinic.wait(30)
    assert clinic.of("A", "urgency") == ("routine",)
    clinic.bring(f"ID,HbA1c,Notes\nA,7,{grown.format(earlier)}\n")
    assert clinic.of("A", "urgency") == ("urgent",)


def test_a_question_about_a_note_is_not_asked_again_after_an_exam(cli, clinic, tmp_path):
    text = f"ID,HbA1c,last_exam_date,last_exam_grade,Notes\nA,7,{clinic.day(-100)},none,floaters for years\n"
    (path := tmp_path / "list.csv").write_text(text)
    cli("score", path, "--out", tmp_path / "out.csv", "--column", "Notes=notes")
    clinic.bring(text)
    urgency, problems = clinic.of("A", "urgency", "problems")
    assert (urgency, "“floaters for years”" in problems) == ("due", True)
    clinic.bring(f"ID,last_exam_date,last_exam_grade\nA,{clinic.today},none\n")
    clinic.wait(30)
    clinic.bring(text.replace("A,7", "A,8"))
    assert clinic.of("A", "urgency") == ("routine",)


@pytest.mark.parametrize(("right", "oedema"), [("R0M0", "no"), ("U", None), ("", None), ("R1M1", "yes")])
def test_one_dry_macula_does_not_answer_for_an_eye_that_was_not_seen(clinic, right, oedema):
    clinic.bring(f"id,hba1c,last_exam_date,right_grade,left_grade\nA,7,{clinic.today},{right},R0M0\n")
    assert clinic.history.chart("A").imports[0].content.values.get("known_oedema") == oedema


def test_a_pregnancy_that_a_relative_reports_is_asked_about(cli, tmp_path):
    (path := tmp_path / "list.csv").write_text("ID,HbA1c,Notes\nA,7,Husband says she is pregnant\n")
    cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "Notes=notes")
    assert "mentions a pregnancy" in pd.read_csv(out).problems[0]


HEAD = "ID,HbA1c,last_exam_date,last_exam_grade,Notes,Comments\n"


@pytest.mark.parametrize(
    ("first", "is_examined", "then", "urgency"),
    [
        ("-400,none,refer to eye clinic,", True, "-3,mild,Suspicious disc - refer to ophthalmology,", "due"),
        ("-400,none,refer to eye clinic,", True, "-3,mild,refer to eye clinic,", "due"),
        ("-20,,refer to eye clinic,", False, "-20,mild,refer to eye clinic,", "due"),
        ("-300,mild,?new vessels at disc,", False, "-30,mild,?new vessels at disc,", "due"),
        ("-90,none,Blurred vision,", True, "-90,none,Blurred vision. Optician asks: refer to ophthalmology,", "due"),
        ("-90,none,Blurred vision,", True, "-15,none,Blurred vision,", "routine"),
        ("-90,none,new floaters,ok", True, "-90,none,new floaters,sudden loss of vision today", "urgent"),
    ],
)
def test_a_repeated_note_asks_only_what_is_open_or_new(cli, clinic, tmp_path, first, is_examined, then, urgency):
    def listed(row):
        days, _, rest = row.partition(",")
        return f"{HEAD}A,7,{date.today() + timedelta(int(days))},{rest}\n"

    (path := tmp_path / "list.csv").write_text(listed(then))
    cli("score", path, "--out", tmp_path / "out.csv", "--column", "Notes=notes", "--column", "Comments=notes")
    clinic.wait(-15)
    clinic.bring(listed(first))
    if urgency == "urgent":
        clinic.decide("A", decisions.mark_seen, clinic.today)
    if is_examined:
        clinic.examine("A", "none")
        assert clinic.of("A", "urgency") == ("routine",)
    clinic.wait(15)
    clinic.bring(listed(then))
    assert clinic.of("A", "urgency") == (urgency,)


@pytest.mark.parametrize("grade", ["none", "mild"])
@pytest.mark.parametrize("note", ["Bleed in eye", "refer to ophthalmology", "Blurred vision. refer to ophthalmology"])
def test_known_retinopathy_hides_no_question_in_a_note(cli, clinic, tmp_path, note, grade):
    head = "ID,HbA1c,last_exam_date,last_exam_grade,known_retinopathy,Notes"
    exam = f"7,{clinic.day(-20)},{grade},yes"
    (path := tmp_path / "list.csv").write_text(text := f"{head}\nB,{exam},\nA,{exam},{note}\n")
    cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "Notes=notes")
    assert (pd.read_csv(out).urgency.tolist(), note in pd.read_csv(out).problems[0]) == (["due", "routine"], True)
    clinic.bring(text)
    assert clinic.shown("id", "urgency") == [("A", "due"), ("B", "routine")]
    clinic.examine("A", "none")
    clinic.wait(7)
    clinic.bring(text)
    assert clinic.of("A", "urgency") == ("routine",)
    assert patient_state(clinic.history.chart("A"), clinic.today).yes("known_retinopathy")


def test_a_note_asks_for_no_referral_that_the_worse_eye_has_earned(cli, clinic, tmp_path):
    row = f"7,{clinic.day(-20)},mild,moderate,yes"
    head = "ID,HbA1c,last_exam_date,right_grade,left_grade,known_retinopathy,Notes"
    (path := tmp_path / "list.csv").write_text(f"{head}\nA,{row},refer to ophthalmology\nB,{row},\n")
    cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "Notes=notes")
    assert pd.read_csv(out).action.nunique() == 1


RELATIVES = (
    *("Lost her husband (died 2026)", "Mother had diabetes, died 2019", "Husband (John) died 2026"),
    *("Father diabetic (deceased)", "FHx: mother T2DM, deceased", "Deceased - husband", "Lost her child (died 2026)"),
    *("Emergency contact: deceased", "Medicaid - expired 31/12/2025", "RIP - husband John", "No answer. Phone: dead"),
)
OWN = (
    *("Had vision loss. Deceased 12/12/2025", "**DECEASED** had floaters", "Spoke to wife - patient deceased"),
    *("Deceased 12/12/2025, son told us", "Floaters. Patient died 12/12/2025", "Status: deceased"),
)


@pytest.mark.parametrize(("notes", "is_dead"), [(RELATIVES, False), (OWN, True)])
def test_only_the_patients_own_death_stops_a_recall(cli, tmp_path, notes, is_dead):
    pd.DataFrame({"ID": range(len(notes)), "HbA1c": 7, "Notes": notes}).to_csv(path := tmp_path / "l.csv", index=False)
    cli("score", path, "--out", out := tmp_path / "out.csv", "--column", "Notes=notes")
    stopped = pd.read_csv(out).sort_values("row").action.str.contains("send no recall")
    assert dict(zip(notes, stopped, strict=True)) == dict.fromkeys(notes, is_dead)
    if not is_dead:
        assert set(pd.read_csv(out).urgency) == {"due"}
