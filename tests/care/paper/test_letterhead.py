import json

import pytest

from retinatriage.care.paper import letterhead
from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.letterhead import known_clinicians, saved_letterhead
from retinatriage.care.paper.report import report
from retinatriage.settings import load_settings

DETAILS = {"name": "<b>Fictional</b> $x$", "address": "1 Road", "phone": "555 0100", "emergency": "{Eye} room"}
DETAILS["clinician"] = "Dr Invented"


@pytest.mark.parametrize("page", [report, handout])
def test_what_the_command_keeps_heads_each_page(cli, assessed, text_of, page):
    said = cli("clinic", *(f"--{name}={text}" for name, text in DETAILS.items()), "--json")
    assert json.loads(said.stdout) == DETAILS
    text = text_of(page(assessed()))
    assert [detail for detail in DETAILS.values() if detail not in text] == []


@pytest.mark.parametrize("page", [report, handout])
def test_a_blank_detail_leaves_no_label_behind(assessed, text_of, page):
    assert not any(label in text_of(page(assessed())) for label in ("Phone", "Clinician", "emergencies", "Call us"))


def test_each_login_has_its_own_clinician(cli, monkeypatch):
    for login in ("ann", "bo"):
        monkeypatch.setattr(letterhead, "account", lambda login=login: login)
        assert saved_letterhead().clinician == ""
        cli("clinic", "--clinician", f"Dr {login}")
    cli("clinic", "--clinician", "")
    assert saved_letterhead().clinician == ""
    monkeypatch.setattr(letterhead, "account", lambda: "ann")
    assert (saved_letterhead().clinician, known_clinicians(load_settings())) == ("Dr ann", ["Dr bo", "Dr ann"])


@pytest.mark.parametrize("text", ["x" * 201, "a\n" * 7, "\udc80"])
def test_a_detail_that_no_page_could_hold_is_refused_and_nothing_is_kept(cli, text):
    refused = cli("clinic", "--name", "Kept?", "--emergency", text)
    assert (refused.exit_code, "emergency contact" in refused.stderr, saved_letterhead().name) == (2, True, "")


def test_a_settings_file_from_before_the_letterhead_still_opens(home):
    home.mkdir()
    (home / "settings.json").write_text('{"guideline": "nhs"}')
    assert (load_settings().guideline, saved_letterhead()) == ("nhs", letterhead.Letterhead())
