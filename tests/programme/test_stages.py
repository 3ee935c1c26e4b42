import pytest

from retinatriage import assess
from retinatriage.care import decisions
from retinatriage.errors import RefusedError
from retinatriage.programme.capacity import this_week
from retinatriage.programme.overview import overview, what_to_say


@pytest.fixture(autouse=True)
def listed(clinic):
    clinic.bring()


def stands(clinic, patient_id="B"):
    return clinic.of(patient_id, "stage", "queue")


def test_a_booking_awaits_its_result_and_then_returns_to_the_top(clinic):
    clinic.contact("B", "booked", day=clinic.day(10))
    for days, expected in ((10, ("booked", "")), (14, ("awaiting result", "")), (1, ("to contact", "screening"))):
        clinic.wait(days)
        assert stands(clinic) == expected
    assert clinic.shown("id", "prompt")[0] == ("B", f"No result since {clinic.day(-15)}: missed, or not filed?")


def test_a_result_ends_the_booking(clinic):
    clinic.wait(-5)
    clinic.contact("B", "booked", day=clinic.day(5))
    clinic.wait(5)
    clinic.examine("B", "none")
    assert stands(clinic) == ("up to date", "")
    clinic.wait(400)
    assert clinic.of("B", "stage", "prompt") == ("to contact", f"Last exam {clinic.day(-400)}")


def test_a_call_back_and_a_missed_appointment_return_to_the_top(clinic):
    clinic.contact("B", "call back", day=clinic.day(3))
    assert stands(clinic) == ("to contact", "")
    clinic.wait(3)
    clinic.contact("B", "no answer")
    assert clinic.shown("id", queue="screening")[0] == ("B",)
    clinic.contact("B", "to call")
    clinic.contact("C", "missed")
    assert clinic.shown("id", queue="screening")[0] == ("C",)


def test_a_referral_is_chased_until_it_is_under_way_and_again_past_its_deadline(clinic):
    clinic.examine("B", "severe")
    clinic.contact("B", "booked", day=clinic.day(5))
    assert stands(clinic) == ("referred", "referrals")
    clinic.decide("B", decisions.mark_sent)
    assert stands(clinic) == ("referred", "")
    clinic.decide("B", decisions.mark_booked, clinic.day(100))
    assert stands(clinic) == ("referred", "referrals")
    clinic.decide("B", decisions.mark_booked, clinic.day(20))
    assert stands(clinic) == ("referred", "")
    clinic.wait(21)
    assert stands(clinic) == ("referred", "referrals")
    clinic.wait(100)
    assert stands(clinic) == ("referred", "referrals")
    clinic.decide("B", decisions.mark_seen, clinic.day(-101))
    assert stands(clinic) == ("under a specialist", "")


def test_a_more_pressing_finding_needs_a_new_letter(clinic):
    clinic.examine("B", "moderate", days_ago=3)
    clinic.decide("B", decisions.mark_sent)
    clinic.examine("B", "proliferative")
    assert clinic.of("B", "prompt", "queue") == ("Proliferative retinopathy: referral to send", "referrals")


def test_an_exclusion_survives_imports_and_ends_on_its_day_but_hides_no_referral(clinic):
    clinic.contact("B", "moved", day=clinic.day(30))
    clinic.contact("A", "hospice")
    clinic.bring()
    assert (stands(clinic), clinic.shown("id")[0]) == (("excluded", ""), ("C",))
    clinic.history.save("A", assess(sudden_symptoms="yes"))
    assert stands(clinic, "A") == ("referred", "referrals")
    clinic.wait(31)
    assert stands(clinic) == ("to contact", "screening")


def test_a_lists_exclusions_and_appointments_count_until_somebody_says_otherwise(clinic):
    clinic.bring(f"id,hba1c,exclusion,appointment_date\nA,9,hospice,\nB,8,,{clinic.day(9)}\n")
    clinic.bring()
    assert (stands(clinic, "A"), stands(clinic)) == (("excluded", ""), ("booked", ""))
    clinic.contact("A", "to call")
    assert stands(clinic, "A") == ("to contact", "screening")


def test_a_death_closes_the_referral_and_its_withdrawal_opens_it_again(clinic):
    clinic.examine("B", "severe")
    died = clinic.contact("B", "died")
    clinic.bring("id,hba1c,deceased\nB,8,no\n")
    assert clinic.of("B", "stage", "status") == ("excluded", "deceased")
    clinic.history.withdraw(died.number, "Another patient")
    assert stands(clinic) == ("referred", "referrals")


def test_bookings_count_the_weeks_slots_down_and_referrals_take_none(clinic):
    clinic.bring("id,diabetes_years,hba1c,last grade\nA,20,10,\nB,10,8,\nC,1,6,\nD,9,9,severe\n")
    clinic.history.plans.keep_setting("capacity", 2)
    clinic.contact("A", "booked", day=clinic.day(1))
    risks = [risk for (risk,) in clinic.shown("any_dr", queue="screening")]
    week = this_week(clinic.worklist)
    assert (week.free, week.waiting, week.referrals) == (1, 2, 1)
    first = week.yields[0]
    assert (first.ranked[1], first.unranked[1], first.total) == pytest.approx((risks[0], sum(risks) / 2, sum(risks)))


@pytest.mark.parametrize(
    ("outcome", "days"), [("booked", None), ("booked", -1), ("no answer", 1), ("lost", None), ("", None)]
)
def test_a_contact_that_makes_no_sense_is_refused(clinic, outcome, days):
    with pytest.raises(RefusedError):
        clinic.contact("B", outcome, day=days and clinic.day(days))


def test_a_missing_result_of_somebody_who_attended_is_not_called_a_missed_appointment(clinic):
    clinic.contact("B", "examined")
    clinic.wait(15)
    assert clinic.of("B", "prompt") == (f"Attended ({clinic.day(-15)}), and no result is filed: ask for it",)


@pytest.mark.parametrize("outcome", ["missed", "examined", "call back"])
def test_what_was_noted_while_a_result_was_late_does_not_return_at_the_next_recall(clinic, outcome):
    clinic.wait(-400)
    clinic.contact("B", outcome)
    clinic.examine("B", "mild", days_ago=20)
    clinic.wait(400)
    assert clinic.of("B", "queue", "prompt") == ("screening", f"Last exam {clinic.day(-420)}")


def test_the_referral_of_an_excluded_patient_says_why_they_are_not_called(clinic):
    clinic.examine("B", "severe")
    clinic.contact("B", "hospice")
    assert clinic.of("B", "queue", "prompt") == ("referrals", "Severe retinopathy: referral to send (hospice)")


@pytest.mark.parametrize(("outcome", "stage"), [("booked", "booked"), ("call back", "to contact")])
def test_a_day_far_ahead_hides_nobody_who_is_due(clinic, outcome, stage):
    clinic.contact("B", outcome, day=clinic.day(85))
    assert stands(clinic) == (stage, "screening")
    assert "too late" in clinic.of("B", "prompt")[0]
    clinic.contact("B", outcome, day=clinic.day(29))
    assert stands(clinic) == (stage, "")
    clinic.bring("id,hba1c,pregnant\nB,8,yes\n")
    assert stands(clinic) == (stage, "screening")


@pytest.mark.parametrize("outcome", ["booked", "examined", "missed", "call back"])
def test_what_falls_through_before_the_exam_is_due_returns_too(clinic, outcome):
    clinic.wait(-16)
    clinic.examine("B", "none", days_ago=120)
    clinic.contact("B", outcome, day=clinic.day(1) if outcome in ("booked", "call back") else None)
    clinic.wait(2)
    assert (stands(clinic)[0] == "awaiting result") == (outcome in ("booked", "examined"))
    clinic.wait(14)
    assert clinic.of("B", "urgency", "queue") == ("routine", "screening")
    clinic.examine("B", "mild")
    assert stands(clinic) == ("up to date", "")


@pytest.mark.parametrize("outcome", ["missed", "examined", "call back"])
def test_a_late_result_ends_the_chase_for_it(clinic, outcome):
    clinic.contact("B", outcome)
    clinic.examine("B", "mild", days_ago=20)
    assert stands(clinic) == ("up to date", "")


def test_a_referred_patient_is_called_back_on_the_day(clinic):
    clinic.examine("B", "severe")
    clinic.decide("B", decisions.mark_sent)
    clinic.contact("B", "call back", day=clinic.day(3))
    assert stands(clinic) == ("referred", "")
    clinic.wait(3)
    clinic.contact("B", "no answer")
    assert clinic.of("B", "queue", "prompt") == (
        "referrals",
        f"Severe retinopathy: asked to be called back on {clinic.today}",
    )
    clinic.decide("B", decisions.mark_booked, clinic.day(9))
    assert stands(clinic) == ("referred", "")


def test_a_pregnancy_ends_a_refusal_from_before_it(clinic):
    clinic.contact("B", "declined")
    for hba1c, expected in ((8, ("to contact", "screening")), (9, ("excluded", ""))):
        clinic.wait(7)
        clinic.bring(f"id,hba1c,pregnant\nB,{hba1c},yes\n")
        assert stands(clinic) == expected
        clinic.contact("B", "declined")


@pytest.mark.parametrize("reason", ["do not contact", "hospice"])
def test_a_shorter_exclusion_does_not_end_a_lasting_one(clinic, reason):
    clinic.contact("A", reason)
    clinic.contact("B", reason)
    clinic.wait(1)
    clinic.contact("A", "declined")
    clinic.bring("id,hba1c,exclusion\nB,8,declined\n")
    clinic.wait(200)
    assert clinic.of("A", "prompt") == clinic.of("B", "prompt") == (reason.capitalize(),)


def test_a_list_lifts_only_its_own_exclusions(clinic):
    clinic.contact("A", "moved")
    for said in ("moved", "none"):
        clinic.wait(1)
        clinic.bring(f"id,hba1c,exclusion\nA,8,{said}\nB,8,{said}\n")
    assert (stands(clinic, "A"), stands(clinic)) == (("excluded", ""), ("to contact", "screening"))


def test_a_lists_end_date_belongs_to_the_exclusion_beside_it(clinic):
    head, end = "id,hba1c,exclusion,exclusion_end", clinic.day(9)
    clinic.bring(f"{head}\nA,8,moved,{end}\nB,8,moved,{end}\nC,8,moved,{end}\n")
    clinic.wait(5)
    clinic.bring(f"{head}\nA,8,hospice,{end}\nB,8,hospice,\nC,8,moved,{clinic.day(50)}\n")
    clinic.wait(5)
    assert [stands(clinic, each)[0] for each in "ABC"] == ["to contact", "excluded", "excluded"]


@pytest.mark.parametrize("reason", ["moved", "under care elsewhere"])
def test_somebody_who_was_away_and_books_is_followed_up(clinic, reason):
    clinic.contact("B", reason)
    clinic.wait(1)
    clinic.bring(f"id,hba1c,appointment_date\nB,8,{clinic.day(3)}\n")
    assert stands(clinic) == ("excluded", "")
    clinic.contact("B", "booked", day=clinic.day(5))
    assert stands(clinic) == ("booked", "")
    clinic.wait(20)
    assert stands(clinic) == ("to contact", "screening")


@pytest.mark.parametrize("outcome", ["examined", "declined"])
def test_a_contact_logged_under_a_wrong_clock_hides_nobody(clinic, outcome):
    clinic.wait(3000)
    clinic.contact("B", outcome)
    clinic.wait(-3000)
    assert stands(clinic) == ("to contact", "screening")


def test_somebody_who_attended_is_not_told_that_their_exam_is_due(clinic):
    clinic.contact("B", "examined")
    clinic.wait(15)
    found = overview(clinic.history.chart("B"), clinic.settings, clinic.today)
    assert what_to_say(found.state, found.plan.action, found.standing).startswith("Ask whoever did the exam")


def test_a_referred_patient_who_missed_their_visit_is_chased(clinic):
    clinic.examine("B", "severe")
    clinic.decide("B", decisions.mark_sent)
    clinic.wait(9)
    clinic.contact("B", "missed")
    assert clinic.of("B", "queue", "prompt") == (
        "referrals",
        f"Severe retinopathy: missed an appointment ({clinic.today})",
    )


def test_a_new_exam_without_a_grade_awaits_it_for_two_weeks(clinic):
    examined = clinic.day(-5)
    clinic.bring(f"id,last_exam_date,last_exam_grade\nA,{examined},xyz\nB,{examined},\nC,{examined},none\n")
    assert (stands(clinic, "A"), stands(clinic)) == (("to contact", "screening"), ("awaiting result", ""))
    clinic.wait(10)
    assert stands(clinic) == ("to contact", "screening")


@pytest.mark.parametrize(
    "sheet",
    [
        "id,last exam,last grade\nB,{day},DNA\n",
        "id,screening result\nB,No show\n",
        "id,last exam,last grade,eye exam status\nB,{day},,DNA\n",
    ],
)
@pytest.mark.parametrize("days_ahead", [0, 5])
def test_a_missed_appointment_on_a_results_sheet_returns_the_patient_at_once(clinic, sheet, days_ahead):
    clinic.contact("B", "booked", day=(day := clinic.day(days_ahead)))
    clinic.wait(days_ahead + 1)
    clinic.bring(sheet := sheet.format(day=day))
    assert clinic.shown("id", "prompt", queue="screening")[0] == ("B", f"Missed an appointment ({day})")
    clinic.contact("B", "booked", day=clinic.day(5))
    clinic.wait(1)
    clinic.bring(sheet)
    assert stands(clinic) == ("booked", "")


def test_a_missed_appointment_cancels_no_later_booking(clinic):
    for days in (2, 20):
        clinic.contact("B", "booked", day=clinic.day(days))
    clinic.wait(3)
    clinic.bring(f"id,last exam,last grade\nB,{clinic.day(-1)},DNA\n")
    assert stands(clinic) == ("booked", "")


def test_an_exclusion_hides_no_result_that_could_not_be_read(clinic):
    clinic.contact("B", "moved")
    clinic.bring(f"id,exam date,last grade\nA,{clinic.today},none\nB,{clinic.today},wobbly\nC,{clinic.today},none\n")
    assert clinic.shown("id", "stage", "queue")[0] == ("B", "excluded", "referrals")
    assert "could not be read" in clinic.of("B", "prompt")[0]
    clinic.examine("B", "none")
    assert stands(clinic) == ("excluded", "")
