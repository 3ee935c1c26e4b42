import json
import random
from dataclasses import replace
from datetime import date

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retinatriage.care.record import Exam, EyeResult, Patient
from retinatriage.care.result import ModelVersion
from retinatriage.errors import RefusedError
from retinatriage.paths import account
from retinatriage.records.driver import sqlcipher
from retinatriage.records.errors import BusyError, DamagedError, OtherPatientError, UnknownPatientError
from retinatriage.records.opening import open_history
from retinatriage.records.packing import pack
from retinatriage.records.text import as_json
from retinatriage.records.vault import locks
from tests.records.samples import exam, visit

BORN = date(1960, 5, 4)


def ids(patients):
    return [patient.id for patient in patients]


def test_a_record_comes_back_as_saved_and_oldest_first(history):
    later, earlier = history.save("A", visit("2024-06-01")), history.save("A", visit("2024-01-01"))
    seen = history.save_exam("A", exam("2024-03-01"))
    assert history.chart("A").timeline == [earlier, seen, later]
    assert later.content == visit("2024-06-01")
    assert history.assessments_as_saved("A")[1].items() >= json.loads(msgspec.json.encode(later.content)).items()


def test_the_database_itself_refuses_to_change_a_record(history):
    history.save("A", visit())
    with pytest.raises(sqlcipher.IntegrityError, match="never changes"):
        history.store.db.execute("UPDATE records SET content = '{}'")


def test_a_save_under_someone_elses_id_is_refused(history):
    history.save("A", visit(birth_date=BORN), "Ann Fictional")
    history.save("A", visit(), "FICTIONAL, Ann")
    with pytest.raises(OtherPatientError, match="belongs to Ann Fictional"):
        history.save("A", visit(), "Bob Fictional")
    with pytest.raises(OtherPatientError, match="born on 1960-05-04"):
        history.save("A", visit(birth_date="1971-01-01"))
    assert len(history.chart("A").assessments) == 2


def test_ids_are_text_and_only_invisible_differences_are_ignored(history):
    for patient_id in ("007", "7", " 007\u200b\n", "\ufeff007"):
        history.save(patient_id, visit())
    assert [len(history.chart(patient_id).assessments) for patient_id in ("007", "7")] == [3, 1]
    with pytest.raises(UnknownPatientError, match="Did you mean"):
        history.chart("07")


@pytest.mark.parametrize("patient", [("", ""), ("x" * 101, ""), ("A\0", ""), ("\udcff", ""), ("A", "\x1b[2J")])
def test_an_unusable_identifier_is_refused(history, patient):
    with pytest.raises(RefusedError, match=r"patient ID|name"):
        history.save(patient[0], visit(), patient[1])


@pytest.mark.parametrize("wrong", [exam("2999-01-01"), exam("1950-01-01"), exam(left="R2")])
def test_an_impossible_exam_is_refused(history, wrong):
    history.patients.add(Patient("A", birth_date=BORN))
    with pytest.raises(RefusedError, match=r"Exam date|Left eye"):
        history.save_exam("A", wrong)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("José Núñez", "NUNEZ jos"),
        ("Łukasz Sørensen", "lukas soren"),
        ("Ayşe I\u015f\u0131k", "isik"),
        ("Zoë O’Brien-Straße", "o'brien strasse"),
        ("王小明", "小明"),
        ("김철수", "철"),
        ("مُحَمَّد", "محمد"),
        ("Ольга Ёлкина", "елкин"),
        ("सीता शर्मा", "शर्मा"),
        ("Anyone", "rn 0042"),
    ],
)
def test_search_finds_parts_of_names_in_any_script(history, name, typed):
    history.patients.add(Patient("MRN-00421", name))
    history.patients.add(Patient("B", "Other Fictional"))
    assert history.patients.search(typed) == [Patient("MRN-00421", name)]


def test_search_ranks_the_id_then_whole_words_then_beginnings(history):
    for patient in (Patient("li"), Patient("1", "Li"), Patient("2", "Lisa"), Patient("3", "Alice"), Patient("4", "Il")):
        history.patients.add(patient)
    assert ids(history.patients.search("li")) == ["li", "1", "2", "3"]
    for number in range(5, 9):
        history.patients.add(Patient(str(number), "Ali"))
    assert ids(history.patients.search("li", limit=3)) == ["li", "1", "2"]
    history.chart("2")
    assert ids(history.patients.search(" ", limit=2)) == ["2", "8"]


@pytest.mark.parametrize("limit", [1, 2, 20])
def test_a_whole_word_outranks_a_name_that_both_begins_and_ends_with_it(history, limit):
    for number, name in enumerate(("Ana Fiction", "Anabela Santana", "Anatol Quintana")):
        history.patients.add(Patient(str(number), name))
    assert ids(history.patients.search("ana", limit))[0] == "0"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(min_size=1) | st.sampled_from(["%", "_", "*", '"', "q OR qq", "q NOT x", "' OR 1=1 --", "\udcff"]))
def test_search_text_is_never_query_syntax(history, text):
    history.patients.add(Patient("qqq"))
    found = history.patients.search(text + " zz")
    assert found == []
    assert history.patients.search("%") == history.patients.search("q OR x") == []


def test_a_correction_keeps_the_earlier_version_and_its_place(history):
    wrong, other = history.save("A", visit(hba1c=17)), history.save("A", visit(hba1c=9))
    right = history.correct(wrong.number, visit(hba1c=7), "slip")
    chart = history.chart("A")
    assert chart.assessments == (right, other)
    assert [(old.content, old.retired.reason) for old in chart.retired] == [(wrong.content, "slip")]
    with pytest.raises(RefusedError, match="has been corrected"):
        history.correct(wrong.number, visit(hba1c=8))


def test_a_refused_correction_leaves_the_record_in_place(history):
    history.save("A", visit())
    seen = history.save_exam("A", exam())
    with pytest.raises(RefusedError):
        history.correct(seen.number, exam(right="?"))
    assert history.chart("A").exams == (seen,)
    history.withdraw(seen.number, "another patient's")
    assert (history.chart("A").exams, len(history.chart("A").retired)) == ((), 1)


def test_corrected_identifiers_are_kept_and_no_longer_found(history):
    history.save("A", visit(), "Mispelt")
    history.patients.add(Patient("B"))
    with pytest.raises(OtherPatientError, match="merge"):
        history.patients.correct("A", Patient("B"))
    history.patients.correct("A", Patient("C", "Fictional", BORN))
    assert [old.patient for old in history.chart("C").earlier_identities] == [Patient("A", "Mispelt")]
    assert (history.patients.find("A"), history.patients.search("mispelt")) == (None, [])


def test_likely_duplicates_share_an_id_a_name_or_a_birth_date_and_most_of_a_name(history):
    others = {
        "0042": ("", None),
        "swapped": ("Fictional, Maria", None),
        "slip": ("Mária Fictonal", BORN),
        "longer": ("Maria de la Luz Fictional", BORN),
        "namesake": ("Maria Fictional", date(1990, 1, 1)),
        "same day": ("Bob Invented", BORN),
    }
    for patient_id, rest in others.items():
        history.patients.add(Patient(patient_id, *rest))
    maria = history.patients.add(Patient("42", "Maria Fictional", BORN))
    assert set(ids(history.patients.likely_duplicates(maria))) == {"0042", "swapped", "slip", "longer"}


def test_a_merge_keeps_everything_and_every_id_leads_to_it(history):
    for patient_id, name in (("A", "Ann Maiden"), ("B", "Ann Married"), ("C", "")):
        history.save(patient_id, visit(), name)
    history.patients.merge("A", "B")
    assert history.patients.merge("B", "C") == Patient("C", "Ann Married")
    history.save("A", visit(), "Ann Maiden")
    assert len(history.chart("A").assessments) == 4
    assert ids(history.patients.search()) == ids(history.patients.search("maiden")) == ["C"]
    assert sum(event.action == "saved" for event in history.audit_trail("C")) == 4
    with pytest.raises(RefusedError, match="one patient"):
        history.patients.merge("A", "C")
    history.patients.correct("C", Patient("A", "Ann Married"))
    assert history.patients.find("C").id == "A"


def test_the_audit_trail_names_the_account_and_outlives_the_patient(history, tmp_path):
    record = history.save("A", visit())
    history.chart("A")
    history.correct(record.number, visit(hba1c=7))
    history.export(tmp_path / "a.json", "A")
    assert {event.patient_id for event in history.audit_trail()} == {"A"}
    history.erase("A")
    history.save("B", visit())
    trail = history.audit_trail(before=history.audit_trail(limit=1)[0].number)
    assert [event.action for event in trail] == ["erased", "exported", "corrected", "viewed", "saved"]
    assert {(event.account, event.patient_id) for event in trail} == {(account(), None)}


def test_results_are_listed_by_model_version(history):
    first, _, third = (history.save(f"P{n}", visit(version=version)) for n, version in enumerate("121"))
    one = ModelVersion("fictional", "1")
    assert history.model_versions() == {one: 2, ModelVersion("fictional", "2"): 1}
    assert history.results_by(one) == [third, first]
    assert history.results_by(one, before=third.number) == [first]


def test_a_recall_finds_the_results_that_another_model_led(history):
    under, led = ModelVersion("fictional", "1"), ModelVersion("on-top", "7")
    both = replace(visit(), model=led, other_models=(under,))
    first, second, third = (history.save(f"P{n}", each) for n, each in enumerate((both, visit(), both)))
    assert history.model_versions() == {under: 3, led: 2}
    assert history.results_by(under, limit=2) == [third, second]
    assert history.results_by(under, before=second.number) == [first]
    history.erase("P0")
    assert history.model_versions() == {under: 2, led: 1}


def test_an_export_holds_all_of_one_patient_or_of_everyone(history, home, tmp_path):
    history.correct(history.save("A", visit(), "王小明").number, visit(hba1c=7))
    history.save_exam("A", exam())
    history.save("B", visit())
    assert history.export(tmp_path / "all.json") == 2
    assert [one["patient"]["id"] for one in json.loads((tmp_path / "all.json").read_bytes())] == ["A", "B"]
    history.export(tmp_path / "a.json", "A")
    [whole] = json.loads((tmp_path / "a.json").read_bytes())
    assert whole["patient"]["name"] == "王小明"
    assert [len(whole[part]) for part in ("assessments", "exams", "retired", "audit")] == [1, 1, 1, 4]
    with pytest.raises(RefusedError, match="not encrypted"):
        history.export(home / "a.json")


@pytest.fixture
def decrypted(history, home):
    """Gives every page of the file as someone with the key would read it, unused space too."""
    ciphers = pytest.importorskip("cryptography.hazmat.primitives.ciphers")
    key = ciphers.algorithms.AES(bytes.fromhex(history.store.key.raw[2:66]))

    def read():
        whole = (home / "history.db").read_bytes()
        pages = [whole[start : start + 4096] for start in range(4096, len(whole), 4096)]
        return b"".join(ciphers.Cipher(key, ciphers.modes.CBC(p[-80:-64])).decryptor().update(p[:-80]) for p in pages)

    return read


def test_erasure_leaves_no_copy_of_a_row_that_the_database_had_moved(history, decrypted):
    names = ["".join(random.Random(number).choices("abcdefghijklmnop", k=12)) for number in range(150)]
    for number, name in enumerate(names):
        history.patients.add(Patient(f"P{number}", name))
    for number in range(0, 150, 3):
        assert names[number].encode() in decrypted() or not number
        history.erase(f"P{number}")
        assert names[number].encode() not in decrypted()


def test_erasure_leaves_nothing_even_for_someone_with_the_key(history, home, decrypted):
    for number in range(120):
        history.save(f"P{number}", visit(), "Other Fictional")
        if number == 40:
            history.save("ZEBRA", visit(ethnicity="xylophone"), "Quentin 龘")
            history.save("YAKYAK", visit())
    history.patients.correct("ZEBRA", Patient("ZEBU", "Quentina"), "walrus")
    history.patients.merge("YAKYAK", "ZEBU")
    history.store.db.execute("PRAGMA wal_checkpoint")
    traces = [text.encode() for text in ("ZEB", "zeb", "YAKYAK", "uentin", "walrus")]
    traces += [pack(as_json(visit(ethnicity="xylophone"))), "龘".encode()]
    assert all(trace in decrypted() for trace in traces[:-1])

    history.erase("ZEBU")
    assert [trace for trace in traces if trace in decrypted()] == []
    assert (home / "history.db-wal").stat().st_size == 0
    assert len(history.patients.search("other", limit=200)) == 120


def test_erasure_names_the_backups_that_hold_the_patient(history, drive, tmp_path):
    history.backups.make()
    history.save("A", visit())
    history.backups.set_second_folder(drive)
    history.patients.correct("A", Patient("B"))
    by_hand = history.backups.make(tmp_path)
    [automatic] = history.folder.glob("backups/*automatic*")
    drive.rename(tmp_path / "unplugged")
    erasure = history.erase("B")
    assert set(erasure.still_in) == {automatic, by_hand.path}
    assert erasure.unchecked == (drive / "Retina Triage backups",)


def test_an_erasure_waits_for_a_backup_that_is_under_way(history, home, monkeypatch):
    history.save("A", visit())
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.01)
    with locks.backing_up(home, wait=False), pytest.raises(BusyError):
        history.erase("A")
    assert history.patients.find("A")


def test_damage_inside_a_long_record_is_named_as_damage_then_and_afterwards(history, home):
    history.save("A", visit())
    history.store.db.execute("VACUUM")  # With no free page, the long record goes at the end of the file.
    history.save_exam("A", exam(note="龘" * 2000))
    history.close()
    whole = bytearray((home / "history.db").read_bytes())
    whole[-2000] ^= 1
    (home / "history.db").write_bytes(whole)
    with open_history() as spoiled:
        for step in [
            lambda: spoiled.chart("A"),
            *[lambda: spoiled.save("B", visit())] * 2,
            spoiled.patients.search,
        ] * 2:
            with pytest.raises(DamagedError):
                step()


def test_a_withdrawn_visit_takes_its_exam_along_although_that_was_redated(history):
    saved = history.save("A", visit("2024-03-01"), exam=Exam(date(2024, 3, 1), EyeResult("none"), EyeResult("none")))
    (entered,) = history.chart("A").exams
    history.correct(entered.number, replace(entered.content, date=date(2024, 2, 29)))
    history.withdraw(saved.number, "Another patient's")
    assert history.chart("A").exams == ()
