"""What a coordinator must not overlook among the calls. The patients are made up."""

import pandas as pd
import pytest

from retinatriage.care import decisions
from retinatriage.programme.figures import period_of, read_ledger

NEW = (
    *("curtain over left eye since Monday", "rang: new floaters", "Flashes at night", "c/o eye pain"),
    "sudden loss of vision",
    *("can't see out of right eye", "cannot see", "floaters for years, more floaters today"),
    "shadow across his vision",
    *("no floaters but flashes", "pérdida súbita de visión", "ve moscas volantes", "Lichtblitze links"),
)
OLD = ("floaters for years", "long-standing floaters", "vision loss in 2015")
OTHER = (
    *("hot flashes", "denies floaters, flashes or eye pain", "flash glucose monitor", "back pain", "mother went blind"),
    *("cannot see us on Tuesdays", "sin moscas volantes", "new vision plan", "wants to see the nurse"),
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
    assert (NEW[0] in ranked.reasons.iloc[0]) == (urgency == "urgent")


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


def test_an_exam_that_is_due_in_pregnancy_leads_its_level(clinic):
    clinic.bring(
        "id,diabetes_years,hba1c,pregnant,last_exam_date,last_exam_grade\n"
        f"A,25,12,no,,\nB,2,6,yes,{clinic.day(-200)},none\n"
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
