import csv
import json
import shutil
import subprocess
from dataclasses import replace

import pytest
from pypdf import PdfReader

from retinatriage.care import decisions
from retinatriage.care.paper import fonts
from retinatriage.care.paper.page import HEIGHT, WIDTH
from retinatriage.care.paper.sheets import Text
from retinatriage.care.plan import plan
from retinatriage.care.record import Exam, EyeResult
from retinatriage.errors import RefusedError
from retinatriage.paths import account
from retinatriage.programme.letters import languages, templates
from retinatriage.programme.letters.batch import log_sent, prepare
from retinatriage.programme.letters.columns import address_of, language_of
from retinatriage.programme.letters.layout import lay_out, write_pdf
from retinatriage.programme.letters.mail_merge import write_table
from retinatriage.records.backups.restoring import restore
from retinatriage.records.opening import set_up
from retinatriage.records.plans import View
from retinatriage.settings import Settings, load_settings

LETTERHEAD = {"clinic_name": "Fictional Clinic", "clinic_address": "1 Invented Road", "clinic_phone": "555 0100"}
LIST = (
    "id,name,phone,diabetes_years,hba1c,Language,Address,City,State,ZIP\n"
    "A,Zoë Fictional,+1 (555) 010-0001,20,10,English,2 Madeup St,Springfield,MA,1103\n"
    "B,José Inventado,555 0102,10,8,es-MX,3 Madeup St,Springfield,MA,01103\n"
)
TO_PATIENTS = "invitation", "reminder", "result", "referral"


@pytest.fixture
def clinic(clinic):
    clinic.settings = Settings(**LETTERHEAD)
    clinic.bring(LIST)
    return clinic


def batch_of(clinic, kind, again=False):
    return prepare(clinic.worklist, View(sort="id"), kind, again)


def outcome(clinic, kind, patient_id="A", again=False):
    """The letter's text, or the reason why there is none."""
    batch = batch_of(clinic, kind, again)
    texts = {letter.patient_id: "\n".join(text for text, _ in letter.body) for letter in batch.letters}
    return texts.get(patient_id) or next(each.reason for each in batch.left_out if each.id == patient_id)


def pages_of(batch, path):
    write_pdf(path, lay_out(batch))
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def in_words(day):
    return f"{day.day} {day:%B} {day.year}"


def test_each_patient_gets_a_page_in_their_language_with_both_addresses(clinic, tmp_path):
    english, spanish = pages_of(batch_of(clinic, "invitation"), tmp_path / "out.pdf")
    for said in ("Dear Zoë Fictional,", "2 Madeup St Springfield, MA 01103", "is due", *LETTERHEAD.values()):
        assert said in english
    assert "Estimado/a José Inventado" in spanish
    assert ("Model-translated" in english, "Model-translated" in spanish) == (False, True)
    assert "José" not in english
    assert "Zoë" not in spanish


@pytest.mark.parametrize("code", ["en", "es"])
def test_the_bundled_texts_pass_the_checks_that_a_clinics_own_must(code):
    for name in (*TO_PATIENTS, "phrases"):
        languages.save_text(code, name, languages.text_to_edit(code, name))
        templates.drop_own(code, name)
    assert languages.load_language(code).phrases.keys() == languages.load_language("en").phrases.keys()


@pytest.mark.parametrize(
    ("why", "reason"),
    [("died", "Has died"), ("do not contact", "Excluded (do not contact)"), ("hospice", "Excluded (hospice)")],
)
def test_the_dead_and_the_excluded_get_no_letter_and_no_call(clinic, why, reason):
    clinic.contact("A", why)
    clinic.examine("B", "severe")
    clinic.contact("B", why)
    for kind in (*templates.KINDS, "call-sheet"):
        batch = batch_of(clinic, kind, again=True)
        assert (len(batch), batch.left_out[0].reason) == (0, reason)
        assert ("open referral" in batch.left_out[1].reason) == (why != "died")


def test_an_open_referral_stops_invitations_and_a_later_clear_result(clinic):
    clinic.examine("A", "severe", days_ago=30)
    clinic.examine("A", "none")
    assert outcome(clinic, "invitation") == outcome(clinic, "reminder") == "Has an open referral"
    assert outcome(clinic, "result").startswith("Has an open referral")
    due = plan(clinic.history.chart("A"), clinic.settings, clinic.today).action.next_exam
    assert f"See an eye specialist soon, by {in_words(due)}" in outcome(clinic, "referral")
    assert outcome(clinic, "referral", "B") == "No open referral"


@pytest.mark.parametrize(
    ("grade", "said"),
    [
        ("none", "no signs of damage"),
        ("mild", "Right eye: We saw early, mild damage"),
        ("moderate", "moderate retinopathy"),
        ("proliferative", "urgently"),
        ("ungradable", "cannot rule out"),
    ],
)
def test_a_result_tells_the_finding_and_the_plans_date_and_no_score(clinic, grade, said):
    clinic.examine("A", grade, days_ago=3)
    text = outcome(clinic, "result")
    assert said in text
    assert in_words(plan(clinic.history.chart("A"), clinic.settings, clinic.today).action.next_exam) in text
    assert not any(word in text for word in ("%", "risk", "in 100"))


def test_oedema_is_never_told_as_a_clear_exam(clinic):
    clinic.history.save_exam("A", Exam(clinic.today, EyeResult("none", oedema=True), EyeResult("none")))
    text = outcome(clinic, "result")
    assert "macular oedema" in text
    assert "no signs" not in text


def test_a_result_that_is_doubtful_partial_or_old_is_not_told(clinic):
    assert outcome(clinic, "result") == "No dated exam result"
    clinic.bring(f"id,name,last_exam_date,right_grade\nB,José Inventado,{clinic.today},mild\n")
    assert outcome(clinic, "result", "B") == "Only one eye has a result"
    clinic.bring(f"id,name,last_exam_date,last_exam_grade\nA,Zoë Fictional Smith,{clinic.today},none\n")
    assert outcome(clinic, "result") == "The identity needs a check"
    clinic.history.register.answer([check.number for check in clinic.history.register.identity_checks()], True)
    assert "no signs" in outcome(clinic, "result")
    clinic.wait(200)
    assert outcome(clinic, "result") == "The last exam is over 6 months old"


def test_sudden_symptoms_are_not_left_to_the_post(clinic):
    clinic.bring("id,name,sudden_symptoms\nA,Zoë Fictional,yes\n")
    assert {outcome(clinic, kind) for kind in TO_PATIENTS} == {"Needs care today: phone, do not write"}
    assert "the same day" in outcome(clinic, "specialist")


def test_a_reminder_follows_a_booking_or_an_unanswered_invitation(clinic):
    assert outcome(clinic, "reminder") == "Not booked, and not invited yet"
    log_sent(clinic.history, batch_of(clinic, "invitation"), "PDF")
    assert outcome(clinic, "invitation") == outcome(clinic, "reminder") == "Had such a letter in the last 14 days"
    assert "is due" in outcome(clinic, "invitation", again=True)
    clinic.wait(14)
    assert "trying to reach you" in outcome(clinic, "reminder")
    clinic.contact("A", "booked", day=clinic.day(5))
    assert outcome(clinic, "invitation") == "Booked"
    assert f"is booked for {in_words(clinic.day(5))}" in outcome(clinic, "reminder")


def test_an_invitation_can_go_out_two_months_ahead(clinic):
    clinic.examine("A", "none", days_ago=1)
    assert outcome(clinic, "invitation") == "Up to date"
    due = plan(clinic.history.chart("A"), clinic.settings, clinic.today).action.next_exam
    clinic.wait((due - clinic.today).days - 30)
    assert f"by {in_words(due)}" in outcome(clinic, "invitation")


def test_logging_is_audited_and_changes_no_plan(clinic):
    before = clinic.shown("id", "urgency", "due_date", "stage", "queue")
    assert log_sent(clinic.history, batch_of(clinic, "invitation"), "printed", 1) == "Letters logged as sent: 1."
    assert clinic.shown("id", "urgency", "due_date", "stage", "queue") == before
    assert clinic.shown("call_status", "note", sort="id") == [("letter sent", "Invitation letter"), ("to call", "")]
    exports = [event for event in clinic.history.audit_trail() if event.action == "exported"]
    assert [(event.patient_id, event.detail) for event in exports] == [("A", "letters: invitation, printed")]


def test_only_the_specialists_letter_marks_a_referral_as_sent_and_it_keeps_a_booking(clinic):
    clinic.examine("A", "severe")
    log_sent(clinic.history, batch_of(clinic, "referral"), "PDF")
    assert clinic.of("A", "prompt") == ("Severe retinopathy: referral to send",)
    log_sent(clinic.history, batch_of(clinic, "specialist"), "PDF")
    assert "sent on" in clinic.of("A", "prompt")[0]
    assert outcome(clinic, "specialist") == "The referral is already sent"
    clinic.decide("A", decisions.mark_booked, clinic.day(200))
    log_sent(clinic.history, batch_of(clinic, "specialist", again=True), "PDF")
    assert "booked for" in clinic.of("A", "prompt")[0]
    assert "too late" in outcome(clinic, "referral")


def test_a_finding_that_came_after_the_letter_is_still_to_send_and_to_tell(clinic):
    clinic.examine("A", "moderate", days_ago=2)
    batches = batch_of(clinic, "specialist"), batch_of(clinic, "referral")
    clinic.examine("A", "proliferative")
    for batch in batches:
        log_sent(clinic.history, batch, "PDF")
    assert clinic.of("A", "prompt") == ("Proliferative retinopathy: referral to send",)
    assert "urgently" in outcome(clinic, "referral")


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("es", ["es", "ES-mx", "es_419", "SPA", "Spanish; Castilian", "Español", "Main spoken language Spanish"]),
        ("en", ["en-US", "ENG", "english", "Inglés"]),
        (None, ["", "Estonian", "ca-ES", "Non-English", "Vietnamese", "?"]),
    ],
)
def test_languages_are_known_as_exports_spell_them(code, spellings):
    known = [languages.load_language(each) for each in languages.codes()]
    assert {getattr(languages.match(each, known), "code", None) for each in spellings} == {code}


@pytest.mark.parametrize(
    ("details", "lines"),
    [
        (
            {"PatientAddress1": "1 A St", "ADDR_2": "Flat 2", "Town": "Leeds", "Post Code": "LS1 1AA"},
            ["1 A St", "Flat 2", "Leeds", "LS1 1AA"],
        ),
        ({"Dirección": "Calle A 1\n2.º B", "Código postal": "28001"}, ["Calle A 1", "2.º B", "28001"]),
        ({"Home address": "1 A St", "City": "Here", "Mailing address": "Box 9, There"}, ["Box 9, There"]),
        ({"Mailing address": "Box 9", "City": "Here", "Address 2": "N/A"}, ["Box 9", "Here"]),
        ({"E-mail address": "a@example.org", "GP address": "1 Surgery Rd", "City": "Here"}, []),
    ],
)
def test_the_address_is_the_patients_own(details, lines):
    assert address_of(details) == lines


def test_the_written_language_comes_before_the_spoken_one():
    assert language_of({"Spoken language": "Spanish", "Written Language": "English"}) == "English"


def test_a_wide_list_keeps_the_columns_that_letters_need(clinic):
    others = ",".join(f"Comment {place}" for place in range(40))
    clinic.bring(f"id,name,hba1c,{others},Street,Town,Idioma\nC,Cy Invented,8,{'q,' * 40}1 A St,Here,spa\n")
    letter = batch_of(clinic, "invitation").letters[-1]
    assert (letter.address, letter.language.code) == (("1 A St", "Here"), "es")


def test_an_added_language_is_used_once_it_is_translated(clinic):
    clinic.bring("id,name,hba1c,Language\nA,Zoë Fictional,10,vie\nC,Cy Invented,8,\n")
    code = languages.add_language("Tiếng Việt", "vi, vie")
    languages.save_text(code, "invitation", "Kính gửi {name}\n{what_to_do}")
    assert "Falling back to English: 2 (vie 1, no language on record 1)." in batch_of(clinic, "invitation").in_words()
    phrases = languages.text_to_edit(code, "phrases").replace("Your eye exam is due.", "Đã đến hạn khám mắt.")
    languages.save_text(code, "phrases", phrases)
    assert outcome(clinic, "invitation").startswith("Kính gửi Zoë Fictional\nĐã đến hạn")
    assert batch_of(clinic, "invitation").in_english == {"": 1}
    with pytest.raises(RefusedError, match="there already"):
        languages.add_language("español", "")


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("invitation", "Dear {nmae} {what_to_do}", "{nmae} is not a field. Did you mean {name}?"),
        ("invitation", "{what_to_do} {result}", "{result} is not a field"),
        ("invitation", "Dear {name, {what_to_do}", "a brace has no partner"),
        ("result", "All is well. {what_to_do} {exam_date}", "{result} is missing"),
        ("invitation", "{what_to_do}" + "x" * 10_000, "longer than 10,000"),
        ("phrases", "refer_later = See somebody.", "{date} is missing"),
        ("phrases", "months = a; b", "twelve"),
        ("phrases", "sever = x", "not a phrase"),
        ("phrases", "severe =", "has no text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_text_is_refused_with_its_cause(name, text, problem):
    with pytest.raises(RefusedError) as refusal:
        languages.save_text("en", name, text)
    assert problem in str(refusal.value)
    assert templates.own_text("en", name) is None


def test_a_template_spoilt_by_hand_is_named_and_the_original_can_be_had_back(clinic):
    languages.save_text("en", "invitation", "Hello {name}. {what_to_do}")
    assert outcome(clinic, "invitation").startswith("Hello Zoë")
    templates.own_path("en", "invitation").write_text("{risk} {what_to_do}", "utf-8")
    with pytest.raises(RefusedError, match=r"invitation\.txt: \{risk\} is not a field"):
        batch_of(clinic, "invitation")
    templates.drop_own("en", "invitation")
    assert outcome(clinic, "invitation").startswith("Dear Zoë")


def test_long_texts_flow_on_to_further_pages_and_stay_on_the_paper(clinic, tmp_path):
    clinic.settings = replace(clinic.settings, clinic_name="W" * 200, clinic_address="W " * 100)
    clinic.bring(f"id,name,hba1c,Address\nC,{'W' * 200},8,{'W' * 200}\n")
    languages.save_text("en", "invitation", "{what_to_do}\n" + "word " * 1500 + "END")
    for kind in ("invitation", "call-sheet"):
        sheets = [sheet for document in lay_out(batch_of(clinic, kind)) for sheet in document]
        for line in (item for sheet in sheets for item in sheet if isinstance(item, Text)):
            assert line.x + line.face.width(line.text) * line.style.size < WIDTH - 30
            assert line.y < HEIGHT - 20
    pages = pages_of(batch_of(clinic, "invitation"), tmp_path / "out.pdf")
    assert " ".join(pages).split().count("word") == 2 * 1500
    assert "END" in pages[-1]
    assert "ID: C" in pages[-1]


def test_users_text_stays_text_on_paper_and_in_the_table(clinic, tmp_path):
    name = "=1+1 <b>{id}</b> $x$ (%s\\"
    clinic.bring(f"id,name,hba1c\nC,{name},8\n")
    batch = batch_of(clinic, "invitation")
    assert pages_of(batch, tmp_path / "out.pdf")[-1].count(name) == 2
    write_table(tmp_path / "out.csv", batch)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        first, _, last = csv.DictReader(file)
    assert last["name"] == f"'{name}"
    assert (first["phone_digits"], first["address_2"]) == ("15550100001", "Springfield, MA 01103")
    assert first["text_message"] == "Fictional Clinic: Your eye exam is due. Book it now. Phone: 555 0100"


def test_names_in_any_script_print_after_one_search_for_fonts(clinic, tmp_path, monkeypatch):
    names = ["测试 病人", "परीक्षण रोगी", "ผู้ป่วย ทดสอบ", "مريض تجريبي"]
    if not shutil.which("pdftotext") or fonts.Typeface("".join(names)).undrawable:
        pytest.skip("needs Poppler's pdftotext, and fonts for these scripts")
    searches, search = [], fonts.system_fonts
    monkeypatch.setattr(fonts, "_holders", {})
    monkeypatch.setattr(fonts, "system_fonts", lambda: searches.append(1) or search())
    clinic.bring("id,name,hba1c\n" + "".join(f"N{place},{name},8\n" for place, name in enumerate(names)))
    write_pdf(path := tmp_path / "out.pdf", lay_out(batch_of(clinic, "invitation")))
    text = subprocess.run(["pdftotext", "-enc", "UTF-8", path, "-"], capture_output=True, check=True).stdout.decode()
    assert all(name in text for name in names)
    assert len(searches) == 1


def test_a_text_message_tells_no_finding(clinic):
    clinic.examine("A", "proliferative")
    for kind in ("result", "referral"):
        [letter] = batch_of(clinic, kind).letters
        assert letter.text_message.endswith("about your eye care. Please call 555 0100.")


def test_the_call_sheet_lists_who_and_what_to_say_and_logs_no_contact(clinic, tmp_path):
    clinic.examine("B", "none")
    batch = batch_of(clinic, "call-sheet")
    [page] = pages_of(batch, tmp_path / "out.pdf")
    assert all(said in page for said in ("Zoë Fictional", "010-0001", "eye check is due"))
    assert "José" not in page
    log_sent(clinic.history, batch, "PDF")
    assert not clinic.history.chart("A", audited=False).contacts
    assert clinic.history.audit_trail("A")[0].detail == "letters: call-sheet, PDF"


@pytest.mark.usefixtures("scripted")
def test_the_command_asks_for_the_clinic_once_and_logs_only_what_was_written(cli, tmp_path, home):
    (tmp_path / "list.csv").write_text(LIST, "utf-8")
    cli("import", tmp_path / "list.csv")
    (home / "settings.json").write_text('{"guideline": "nhs"}', "utf-8")
    refused = cli("letters", "invitation")
    assert (refused.exit_code, "--clinic-name" in refused.stderr) == (2, True)
    options = [f"--{name.replace('_', '-')}={text}" for name, text in LETTERHEAD.items()]
    assert "Nothing was written" in cli("letters", "invitation", *options).stdout
    assert load_settings() == Settings(guideline="nhs", **LETTERHEAD)
    for out in ("missing/out.pdf", "out.docx"):
        assert cli("letters", "invitation", "--out", tmp_path / out).exit_code == 2
    assert cli("letters", "invitation", "Nobody").exit_code == 2
    assert "logged as sent: 1." in cli("letters", "invitation", "B", "--out", tmp_path / "out.pdf").stdout
    rest = json.loads(cli("letters", "invitation", "--queue", "week", "--out", tmp_path / "a.csv", "--json").stdout)
    assert (rest["patients"], [each["id"] for each in rest["left_out"]]) == (1, ["B"])


def test_a_reminder_does_not_confirm_a_booking_that_is_too_late_for_an_exam_due_now(clinic):
    clinic.contact("A", "booked", day=clinic.day(200))
    clinic.contact("B", "booked", day=clinic.day(20))
    assert "too late" in outcome(clinic, "reminder")
    assert "too late" not in outcome(clinic, "reminder", "B")


@pytest.mark.parametrize(
    ("name", "addressed"),
    [("de la Made, Ana M.", "Ana M. de la Made"), ("Al Madeup, Jr.", "Al Madeup, Jr."), ("Al Madeup", "Al Madeup")],
)
def test_a_patient_is_addressed_with_the_given_name_first(clinic, name, addressed):
    clinic.bring(f'id,name,hba1c\nC,"{name}",9\n')
    assert f"Dear {addressed}," in outcome(clinic, "invitation", "C")


def test_oedema_is_not_told_as_if_it_were_in_the_only_eye_that_is_named(clinic):
    clinic.bring(f"id,Exam date,Right grade,Right DME,Left grade,Left DME\nA,{clinic.today},mild,no,none,yes\n")
    assert "It may be in either eye" in outcome(clinic, "result")


def test_the_call_about_a_specialists_visit_follows_its_date(clinic):
    def script():
        return batch_of(clinic, "call-sheet").calls[0].what_to_say

    clinic.examine("A", "proliferative")
    clinic.decide("A", decisions.mark_booked, visit := clinic.day(60))
    assert f"bring the visit of {visit} forward" in script()
    clinic.wait(61)
    assert f"Did the eye specialist see you on {visit}?" in script()


def test_nobody_is_invited_to_an_exam_that_they_have_attended(clinic):
    clinic.contact("A", "examined")
    clinic.wait(20)
    clinic.bring(f"id,Last eye exam,Last grade\nB,{clinic.day(-5)},Pending\n")
    assert not batch_of(clinic, "invitation").letters
    assert outcome(clinic, "reminder") == "Has attended: ask for the result"
    clinic.contact("A", "to call")
    assert "is due" in outcome(clinic, "invitation")


def test_a_backup_brings_the_clinics_own_texts_to_another_computer(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "old"))
    with set_up(passphrase="a fictional passphrase") as history:
        for kind in ("invitation", "reminder"):
            languages.save_text("es", kind, "¡Hola! {what_to_do}")
        backup = history.backups.make(tmp_path).path
    monkeypatch.setenv("RETINATRIAGE_HOME", str(tmp_path / "new"))
    languages.save_text("es", "reminder", "Newer {what_to_do}")
    restore(backup, "a fictional passphrase")
    texts = [templates.template("es", kind) for kind in ("invitation", "reminder")]
    assert texts == ["¡Hola! {what_to_do}", "Newer {what_to_do}"]


@pytest.mark.parametrize("kind", ["invitation", "call-sheet"])
def test_every_page_names_the_clinician_and_the_emergency_contact(clinic, kind, tmp_path):
    clinic.settings = replace(clinic.settings, clinic_emergency="Eye room", clinicians=((account(), "Dr Invented"),))
    for page in pages_of(batch_of(clinic, kind), tmp_path / "out.pdf"):
        assert all(said in page for said in ("Fictional Clinic", "555 0100", "Eye room", "Dr Invented"))
