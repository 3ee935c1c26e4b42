"""Dates as people type them."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.symptoms import described
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.typed_dates import Convention, for_input, read_day, read_period, spelled, with_dates_spelled

TODAY = date(2027, 1, 2)
ORDERS = ("dmy", "mdy", "ymd")


def read(text, order="dmy", days_ahead=0, months=()):
    return read_period(text, TODAY, Convention(order, months), days_ahead).spelled


@pytest.mark.parametrize(
    ("text", "order", "meant"),
    [
        ("3/4/1961", "dmy", "3 Apr 1961"),
        ("3/4/1961", "mdy", "4 Mar 1961"),
        ("3.4.61", "dmy", "3 Apr 1961"),
        ("03-04-26", "mdy", "4 Mar 2026"),
        ("26/3/4", "ymd", "4 Mar 2026"),
        ("03041961", "dmy", "3 Apr 1961"),
        ("030461", "mdy", "4 Mar 1961"),
        ("25/12/2025", "mdy", "25 Dec 2025"),
        ("12/25/2025", "dmy", "25 Dec 2025"),
    ],
)
def test_numbers_are_read_in_the_computers_order_unless_only_another_fits(text, order, meant):
    assert read(text, order) == meant


@pytest.mark.parametrize("order", ["", *ORDERS])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1961-04-03", "3 Apr 1961"),
        ("19610403", "3 Apr 1961"),
        ("3rd of April 1961", "3 Apr 1961"),
        ("April 3, 1961", "3 Apr 1961"),
        ("03-APR-61", "3 Apr 1961"),
        ("3apr1961", "3 Apr 1961"),
        ("Sept 2025", "Sep 2025"),
        ("9/2025", "Sep 2025"),
        ("2025-09", "Sep 2025"),
        ("march", "Mar 2026"),
        ("28 Dec", "28 Dec 2026"),
        ("2015", "2015"),
        ("Yesterday", "1 Jan 2027"),
        ("3 days", "30 Dec 2026"),
        ("2 weeks ago", "19 Dec 2026"),
        ("this morning", "2 Jan 2027"),
        ("Last night", "1 Jan 2027"),
        ("monday", "28 Dec 2026"),
        ("last Saturday", "26 Dec 2026"),
        ("last week", "week of 21 Dec 2026"),
        ("week of 23 Dec 2026", "week of 21 Dec 2026"),
        ("3 months ago", "Oct 2026"),
        ("last year", "2026"),
        ("12y", "2015"),
    ],
)
def test_other_spellings_mean_the_same_everywhere(text, order, meant):
    assert read(text, order) == meant


def test_a_day_ahead_is_the_next_one_and_months_are_read_in_the_computers_language():
    assert read("Mar 24", days_ahead=300) == "24 Mar 2027"
    assert read("20 Dec", days_ahead=300) == "20 Dec 2026"
    assert (read("12/1", days_ahead=800), read("12/1", "mdy", days_ahead=800)) == ("12 Jan 2027", "1 Dec 2027")
    assert read("1/3/28", days_ahead=800) == "1 Mar 2028"
    assert read("3 de enero de 2026", months=["enero", "febrero"]) == "3 Jan 2026"


@pytest.mark.parametrize("text", ["Mar 24", "3/24", "31/2/2025", "13/13/2025", "3/4/196", "ju 2025", "15", "1850", "x"])
def test_what_could_be_two_dates_or_none_is_refused(text):
    with pytest.raises(UnreadableError):
        read(text)


@given(st.dates(date(1900, 1, 1), TODAY), st.sampled_from(ORDERS))
def test_the_echo_reads_back_as_the_same_day(day, order):
    assert read_period(spelled(day), TODAY, Convention(order)) == (day, day)


@given(st.text("0123456789/-. ²٣mar", max_size=12), st.sampled_from(("", *ORDERS)))
def test_any_text_is_a_period_or_is_refused(text, order):
    with suppress(UnreadableError):
        period = read_period(text, TODAY, Convention(order))
        assert period.first <= period.last


def test_commands_and_python_never_depend_on_the_computers_order():
    assert "year first" in check({"last_exam_date": "03/04/2025"}, TODAY).problems["last_exam_date"]
    assert check({"last_exam_date": "3 April 2025"}, TODAY).day("last_exam_date") == date(2025, 4, 3)
    with pytest.raises(RefusedError, match="--seen: Mar 2026 is not one day"):
        read_day("--seen", "March 2026")


def test_a_month_or_a_year_stands_for_the_day_that_puts_no_exam_off():
    typed = check({"last_exam_date": "2025", "diagnosis_date": 2015, "delivery_date": "May 2027"}, TODAY)
    assert typed.day("last_exam_date") == date(2025, 1, 1)
    assert typed.number("diabetes_years") == 12
    assert typed.day("delivery_date") == date(2027, 5, 31)


def test_a_year_of_birth_gives_the_lowest_age_and_no_made_up_birthday():
    typed = check({"birth_date": "2009"}, TODAY)
    assert (typed.number("age"), typed.day("birth_date")) == (17, None)
    assert check({"birth_date": "2009", "age": 18}, TODAY).number("age") == 18
    assert "does not fit" in check({"birth_date": "2009", "age": 40}, TODAY).problems["age"]
    assert "future" in check({"birth_date": "2030"}, TODAY).problems["birth_date"]


@pytest.mark.parametrize("age", ["58y", "58 years", "6 months", "3 weeks ago"])
def test_an_age_typed_as_the_birth_date_makes_up_no_birthday(age):
    text = for_input(CATALOGUE["birth_date"], age, TODAY, Convention("dmy"))
    typed = check({"birth_date": text}, TODAY)
    assert not typed.entries
    assert "enter the age" in typed.problems["birth_date"]


def test_a_period_is_kept_as_one_and_reads_back_the_same():
    typed = {"last_exam_date": "2025-11", "diagnosis_date": "2014", "symptom_onset": "last week"}
    entries = check(typed, TODAY).entries
    kept = {name: entries[name].shown for name in typed}
    assert kept == {"last_exam_date": "Nov 2025", "diagnosis_date": "2014", "symptom_onset": "week of 21 Dec 2026"}
    assert check(kept, TODAY).entries == entries


def test_a_period_contradicts_only_what_none_of_its_days_would_fit():
    assert check({"birth_date": "2014-06-01", "diagnosis_date": "2014"}, TODAY).number("diabetes_years") == 12.6
    assert not check({"diagnosis_date": "2014", "diabetes_years": 11.5}, TODAY).problems
    assert not check({"delivery_date": "2027"}, TODAY).problems
    problems = check({"birth_date": "2014-06-01", "diagnosis_date": "2013", "last_exam_date": "2030"}, TODAY).problems
    assert problems["last_exam_date"].startswith("2030 is in the future")
    assert "2013-01-01" not in problems["diagnosis_date"]


def test_an_appointment_needs_its_day_and_a_short_year_is_asked_for_in_full():
    problems = check({"appointment_date": "Feb 2027", "last_exam_date": "nov 22"}, TODAY).problems
    assert "not one day" in problems["appointment_date"]
    assert "year in full" in problems["last_exam_date"]


@pytest.mark.parametrize(
    ("text", "order", "said"),
    [
        ("since this morning", "dmy", "since 2027-01-02"),
        ("last week", "dmy", "since the week of 21 Dec 2026"),
        ("14/10", "dmy", "since 2026-10-14"),
        ("14/10", "mdy", "since 2026-10-14"),
        ("1/11", "dmy", "since 2026-11-01"),
        ("2/7", "dmy", "since 2026-12-31"),
        ("3/52", "mdy", "since 2026-12-12"),
        ("3/12", "mdy", "since Oct 2026"),
        ("Dec 2026", "dmy", "since Dec 2026"),
        ("3/12", "dmy", "onset “3/12”"),
        ("1/11", "", "onset “1/11”"),
        ("2 hours", "dmy", "onset “2 hours”"),
        ("Christmas {0}", "dmy", "onset “Christmas {0}”"),
        ("2030-01-01", "dmy", "onset “2030-01-01”"),
    ],
)
def test_an_onset_is_read_where_it_is_clear_and_otherwise_kept_in_its_own_words(text, order, said):
    onset = for_input(CATALOGUE["symptom_onset"], text, TODAY, Convention(order))
    typed = check({"floaters": "yes", "symptom_onset": onset}, TODAY)
    assert not typed.problems
    assert described(typed.entries) == f"New floaters, {said}"


@given(st.one_of(st.text(), st.from_regex(r"(week of )?[0-9]{1,4}([/ -][0-9]{1,2}){0,2} ?[dwy]?", fullmatch=True)))
def test_no_onset_is_a_problem(text):
    typed = check({"symptom_onset": text}, TODAY)
    assert not typed.problems
    assert (typed.number("symptom_onset") is None) == (typed.day("symptom_onset") is None)


def test_dates_in_a_sentence_are_spelled_but_not_those_in_a_files_name():
    said = with_dates_spelled("From 2026-03-01.csv and list-2026-03-01, imported 2026-03-02: due by 2026-04-01.")
    assert said == "From 2026-03-01.csv and list-2026-03-01, imported 2 Mar 2026: due by 1 Apr 2026."
