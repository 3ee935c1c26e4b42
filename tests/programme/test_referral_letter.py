import re
from datetime import date

import pytest
from pypdf import PdfReader

from retinatriage import assess
from retinatriage.care import decisions
from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.paper.note import note
from retinatriage.care.paper.page import pdf
from retinatriage.care.paper.report import report
from retinatriage.care.plan import patient_state, plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.errors import RefusedError
from retinatriage.inputs.typed_dates import spelled
from retinatriage.programme.letters import referral as letters
from retinatriage.programme.letters.layout import lay_out, write_pdf
from retinatriage.programme.letters.referral import draft_referral, log_referral
from tests.records.samples import visit

SENDER = Letterhead("Fictional Clinic", "1 Invented Road", "555 0100", "Eye room", "Dr Invented")
LIST = "id,name,dob,phone,diabetes_years,hba1c,right_acuity\nA,<b>Zoë</b> $x$,1966-03-14,555 0101,20,10,6/9\n"


@pytest.fixture
def clinic(clinic):
    clinic.bring(LIST)
    return clinic


def draft(clinic, **choices):
    return draft_referral(clinic.history.chart("A"), clinic.today, SENDER, **choices)


def referral(clinic):
    return patient_state(clinic.history.chart("A"), clinic.today).referral


def pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def printed(letter, tmp_path):
    write_pdf(tmp_path / "letter.pdf", lay_out(letter.batch))
    return pages(tmp_path / "letter.pdf")


def test_the_letter_tells_the_specialist_who_why_and_by_when(clinic, tmp_path):
    clinic.history.save_exam("A", Exam(clinic.day(-2), EyeResult("severe", True), EyeResult("mild", False)))
    [text] = printed(draft(clinic, to="Dr {Lee}", note="Drives\ta bus"), tmp_path)
    due = referral(clinic).causes[0].finding.due
    expected = [*vars(SENDER).values(), "To: Dr {Lee}", "<b>Zoë</b> $x$", "14 Mar 1966", "555 0101", "Drives a bus"]
    expected += [f"to be seen by {spelled(due)}", f"Severe retinopathy ({spelled(clinic.day(-2))})"]
    expected += [
        "Right eye Left eye Retinopathy severe mild Macular oedema yes no",
        f"HbA1c 10 % ({spelled(clinic.today)})",
    ]
    expected += [f"Acuity 6/9 ({spelled(clinic.today)}) not tested", "Symptoms not recorded", "Sincerely, Dr Invented"]
    assert [piece for piece in expected if piece not in text] == []
    assert "in 100" not in text


def test_a_better_exam_since_does_not_hide_why_the_patient_is_referred(clinic, tmp_path):
    clinic.examine("A", "proliferative", days_ago=100)
    clinic.examine("A", "mild")
    [text] = printed(draft(clinic), tmp_path)
    assert f"Proliferative retinopathy ({spelled(clinic.day(-100))})" in text
    assert "Urgent, overdue" in text


def test_only_logging_marks_the_referral_as_sent_and_a_second_copy_keeps_a_booking(clinic):
    clinic.examine("A", "severe")
    letter = draft(clinic, to="Dr Lee")
    assert referral(clinic).status == "needed"
    log_referral(clinic.history, letter)
    assert (referral(clinic).status, clinic.history.chart("A").referral_steps[-1].content.reason) == (
        "sent",
        "to Dr Lee",
    )
    clinic.decide("A", decisions.mark_booked, clinic.day(5))
    log_referral(clinic.history, draft(clinic))
    assert referral(clinic).status == "booked"


def test_a_clinician_refers_a_patient_whom_no_rule_refers(clinic, tmp_path):
    with pytest.raises(RefusedError, match="no open referral"):
        draft(clinic)
    with pytest.raises(RefusedError, match="reason"):
        draft(clinic, level="refer")
    letter = draft(clinic, note="Odd disc", level="urgent")
    [text] = printed(letter, tmp_path)
    assert (text.count("Odd disc"), "Urgent: to be seen" in text, referral(clinic)) == (1, True, None)
    assert f"by {spelled(clinic.day(7))}" in text
    log_referral(clinic.history, letter)
    assert (referral(clinic).status, referral(clinic).causes[0].finding.due) == ("sent", clinic.day(7))


def test_a_referral_that_cannot_be_marked_as_sent_is_not_opened_either(clinic, monkeypatch):
    def refuse(*_):
        raise RefusedError("The disk is full.")

    letter = draft(clinic, note="Odd disc", level="refer")
    with monkeypatch.context() as patch:
        patch.setattr(letters, "record_of_referral", refuse)
        with pytest.raises(RefusedError, match="could not be marked"):
            log_referral(clinic.history, letter)
    assert referral(clinic) is None
    log_referral(clinic.history, letter)
    assert (referral(clinic).status, len(referral(clinic).causes)) == ("sent", 1)


def test_no_paper_gives_a_day_to_a_year_or_writes_a_date_in_figures(clinic, tmp_path):
    year = str(clinic.today.year - 1)
    clinic.history.save("A", assess(diagnosis_date="2007", last_exam_date=year, last_exam_grade="severe"))
    planned = plan(clinic.history.chart("A"), clinic.settings)
    papers = {"letter": printed(draft(clinic), tmp_path)[0], "note": note(planned)}
    for paper in (report, handout):
        (path := tmp_path / "paper.pdf").write_bytes(pdf(paper(planned)))
        papers[paper.__name__] = pages(path)[0]
    for text in papers.values():
        assert not re.search(rf"\d{{4}}-\d\d-\d\d|Jan\w* (2007|{year})|Mar\w* {year}", text)
    assert "overdue" in (prompt := clinic.of("A", "prompt")[0])
    assert year not in prompt
    assert f"Severe retinopathy ({year})" in papers["letter"]
    assert f"Your eye exam of {year}" in papers["handout"]
    assert f"Last eye exam {year}" in papers["report"]
    assert f"Eye exam {year};" in papers["note"]
    assert "Diabetes since 2007." in note(assess(diagnosis_date="2007"))


def test_the_letter_is_as_pressing_as_the_plan(clinic, tmp_path):
    clinic.history.save("A", assess(right_acuity="6/18"))
    assert plan(clinic.history.chart("A"), clinic.settings).action.next_exam == clinic.today
    assert "to be seen now, as an eye exam is also due" in printed(draft(clinic), tmp_path)[0]


def test_the_letter_gives_the_earlier_grades_and_the_fall_in_hba1c(clinic, tmp_path):
    clinic.history.save("A", visit(str(clinic.day(-200)), hba1c="12.5"))
    for days_ago, grade in ((700, "none"), (270, "mild"), (0, "moderate")):
        clinic.examine("A", grade, days_ago=days_ago)
    [text] = printed(draft(clinic), tmp_path)
    assert f"Earlier, worse eye mild ({spelled(clinic.day(-270))}), none ({spelled(clinic.day(-700))})" in text
    assert f"fell from 12.5 % ({spelled(clinic.day(-200))}) to 10 % ({spelled(clinic.today)})" in text


def test_one_answer_for_both_eyes_does_not_pass_for_the_right_eyes(clinic, tmp_path):
    typed = {"right_grade": "severe", "left_grade": "none", "known_oedema": "no"}
    clinic.history.save("A", assess(last_exam_date=clinic.today, **typed))
    assert "Macular oedema none in either eye" in printed(draft(clinic), tmp_path)[0]


def test_the_handout_sends_a_patient_back_to_their_specialist(clinic, tmp_path):
    clinic.examine("A", "moderate", days_ago=10)
    clinic.decide("A", decisions.mark_seen, clinic.day(-1))
    (path := tmp_path / "handout.pdf").write_bytes(pdf(handout(plan(clinic.history.chart("A"), clinic.settings))))
    assert "Keep all your visits to the eye specialist. Have your next eye exam by" in pages(path)[0]


def test_only_an_urgency_that_brings_the_visit_forward_is_offered(clinic):
    def offered():
        return decisions.more_pressing_levels(patient_state(clinic.history.chart("A"), clinic.today))

    assert offered() == ["refer", "urgent"]
    clinic.examine("A", "proliferative", days_ago=1)
    assert offered() == ["urgent"]


def test_a_letter_too_long_for_a_page_says_on_each_whose_it_is(clinic, tmp_path):
    sheets = printed(draft(clinic, note="WWWW " * 400, level="refer"), tmp_path)
    assert len(sheets) > 1
    assert all("ID: A" in text and "555 0100" in text for text in sheets)


def test_the_command_marks_only_what_it_wrote_and_remembers_the_recipient(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "other home"))
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", "a fictional passphrase")
    cli("assess", "hba1c=9", "--patient", "B", "--save")
    path, reason = tmp_path / "letter.pdf", ("--open", "Odd disc")
    assert "--open REASON" in cli("referral", "B", "--letter", path).stderr
    assert "retinatriage clinic --name" in cli("referral", "B", "--letter", path, *reason).stderr
    cli("clinic", "--name", "Fictional Clinic", "--phone", "555 0100")
    assert cli("referral", "B", "--letter", tmp_path / "missing" / "letter.pdf", *reason).exit_code == 2
    assert "Odd disc" not in cli("referral", "B").stdout

    assert f"sent on {date.today()}" in cli("referral", "B", "--letter", path, *reason, "--to", "Dr Lee").stdout
    cli("referral", "B", "--letter", path, "--clinician", "Dr Locum")
    assert all(said in pages(path)[0] for said in ("To: Dr Lee", "Odd disc", "Dr Locum"))

    cli("plan", "B", "--report", tmp_path / "report.pdf", "--handout", path, "--language", "es")
    assert "Odd disc" in pages(tmp_path / "report.pdf")[0]
    assert "oftalmólogo" in pages(path)[0]


def test_the_letter_keeps_old_referable_disease_and_the_specialists_visit(clinic, tmp_path):
    clinic.history.save("A", visit(str(clinic.day(-2000))))
    clinic.history.save_exam("A", Exam(clinic.day(-1900), EyeResult("moderate", True), EyeResult("none", False)))
    clinic.decide("A", decisions.mark_seen, clinic.day(-1880))
    for days_ago, grade in ((1400, "mild"), (1000, "mild"), (500, "mild"), (0, "severe")):
        clinic.examine("A", grade, days_ago=days_ago)
    [text] = printed(draft(clinic), tmp_path)
    assert f"moderate with macular oedema ({spelled(clinic.day(-1900))})" in text
    assert spelled(clinic.day(-1880)) in text
