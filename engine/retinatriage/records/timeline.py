"""A patient's records as rows. A row's content never changes; a correction is a new row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import msgspec

from retinatriage.care.record import (
    Change,
    Chart,
    Contact,
    Decision,
    EarlierIdentity,
    Exam,
    ImportedRow,
    Patient,
    Record,
    ReferralStep,
)
from retinatriage.care.result import Assessment
from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import GRADES
from retinatriage.inputs.checking import check
from retinatriage.paths import account
from retinatriage.records import identity_checks
from retinatriage.records.audit import change
from retinatriage.records.driver import Database
from retinatriage.records.folder import now
from retinatriage.records.packing import pack, unpack
from retinatriage.records.patients import identity
from retinatriage.records.text import as_json, checked_note

KINDS: dict[type, str] = {
    Assessment: "assessment",
    Exam: "exam",
    ImportedRow: "import",
    ReferralStep: "referral",
    Decision: "decision",
    Contact: "contact",
}
_IN_A_CHART = {
    Assessment: "assessments",
    Exam: "exams",
    ImportedRow: "imports",
    ReferralStep: "referral_steps",
    Decision: "decisions",
    Contact: "contacts",
}
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {name: msgspec.json.Decoder(kind) for kind, name in KINDS.items()}
_OLDEST_FIRST = "ORDER BY day, coalesce(original, records.number), records.number"
_AMONG = "IN (SELECT value FROM json_each(?))"


def append(
    db: Database,
    patient: int,
    content: Any,
    carried: Mapping[str, date],
    corrects: int | None = None,
    time: datetime | None = None,
) -> Record[Any]:
    content = _checked(content, identity(db, patient).birth_date)
    kind, model = KINDS[type(content)], list[str | None]([None, None])
    stored = pack(as_json(content)) if isinstance(content, Assessment) else as_json(content)
    if isinstance(content, Assessment):
        model = [content.model.id, content.model.version]
        carried = {name: day for name, day in carried.items() if name in content.inputs}
    db.execute("UPDATE patients SET archived = NULL WHERE number = ? AND archived NOTNULL", [patient])
    row = db.execute(
        """INSERT INTO records (corrects, original, patient, kind, day, time, account, model, version, carried, content)
           VALUES (?1, (SELECT coalesce(original, ?1) FROM records WHERE number = ?1), ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [
            *(corrects, patient, kind, content.date.isoformat(), (time or now()).isoformat(), account(), *model),
            *(as_json(carried), stored),
        ],
    )
    for other in content.other_models if isinstance(content, Assessment) else ():
        db.execute("INSERT INTO other_models VALUES (?, ?, ?)", [row.lastrowid, other.id, other.version])
    return select(db, "records.number = ?", row.lastrowid)[0]


def append_imports(db: Database, rows: Sequence[tuple[int, ImportedRow]]) -> None:
    time, by = now().isoformat(), account()
    patients = as_json([patient for patient, _ in rows])
    db.execute(f"UPDATE patients SET archived = NULL WHERE number {_AMONG} AND archived NOTNULL", [patients])
    db.conn.executemany(
        """INSERT INTO records (patient, kind, day, time, account, carried, content)
           VALUES (?, 'import', ?, ?, ?, '{}', ?)""",
        [(patient, row.date.isoformat(), time, by, as_json(row)) for patient, row in rows],
    )


def imported_rows(db: Database, patients: Sequence[int]) -> dict[int, list[ImportedRow]]:
    """Return each patient's imported rows in the order of saving, withdrawn ones included."""
    query = f"SELECT patient, content FROM records WHERE patient {_AMONG} AND kind = 'import' ORDER BY number"
    found: dict[int, list[ImportedRow]] = defaultdict(list)
    for patient, content in db.execute(query, [as_json(patients)]):
        found[patient].append(_DECODERS["import"].decode(content))
    return found


def retire(db: Database, number: int, reason: str) -> tuple[int, Record[Any]]:
    """Take a record off the timeline, and give its patient's number with it."""
    rows = db.execute(
        "UPDATE records SET retired = ? WHERE number = ? AND retired IS NULL RETURNING patient",
        [change(reason), number],
    ).fetchall()
    if not rows:
        raise RefusedError("That record has been corrected, withdrawn or erased. Open the patient again.")
    return rows[0][0], select(db, "records.number = ?", number)[0]


def still_carried(earlier: Record[Any], corrected: object) -> dict[str, date]:
    """A correction keeps the dates of the carried inputs that it leaves as they were."""
    inputs = corrected.inputs if isinstance(corrected, Assessment) else {}
    return {name: day for name, day in earlier.carried.items() if earlier.content.inputs[name] == inputs.get(name)}


def chart(db: Database, patient: int) -> Chart:
    return charts(db, [patient])[patient]


def charts(db: Database, patients: Sequence[int]) -> dict[int, Chart]:
    """Read several charts at once, by their patients' numbers. One who was merged away has none."""
    among = as_json(patients)
    parts: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for patient, record in _select(db, f"patient {_AMONG} {_OLDEST_FIRST}", among):
        parts[patient]["retired" if record.retired else _IN_A_CHART[type(record.content)]].append(record)
    query = (
        f"SELECT patient, retired, id, name, birth_date FROM earlier_identities WHERE patient {_AMONG} ORDER BY rowid"
    )
    for patient, retired, patient_id, name, born in db.execute(query, [among]):
        earlier = EarlierIdentity(Patient.of(patient_id, name, born), msgspec.json.decode(retired, type=Change))
        parts[patient]["earlier_identities"].append(earlier)
    for patient, doubt in identity_checks.unanswered(db, patients):
        if doubt.doubt == "unconfirmed":
            parts[patient]["unconfirmed"].append(doubt.other)
    rows = db.execute(
        f"""SELECT number, id, name, birth_date, phone, details, missing_since, archived FROM patients
            WHERE number {_AMONG} AND +merged_into IS NULL ORDER BY number""",
        [among],
    )
    return {
        number: Chart(
            Patient.of(patient_id, name, born),
            phone=phone,
            details=msgspec.json.decode(details),
            missing_since=_day(missing),
            archived=_day(archived),
            **{part: tuple(held) for part, held in parts[number].items()},
        )
        for number, patient_id, name, born, phone, details, missing, archived in rows
    }


def as_saved(db: Database, patient: int) -> list[dict[str, Any]]:
    """The current assessments' own JSON, untouched by this release's classes, with the facts of each save."""
    rows = db.execute(
        f"""SELECT content, number, time, account, carried, corrects FROM records
            WHERE patient = ? AND kind = 'assessment' AND retired IS NULL {_OLDEST_FIRST}""",
        [patient],
    )
    return [
        msgspec.json.decode(unpack(content))
        | {"record": number, "time": time, "account": by, "carried": msgspec.json.decode(carried), "corrects": corrects}
        for content, number, time, by, carried, corrects in rows
    ]


def select(db: Database, condition: str, *values: object) -> list[Record[Any]]:
    return [record for _, record in _select(db, condition, *values)]


def _select(db: Database, condition: str, *values: object) -> list[tuple[int, Record[Any]]]:
    rows = db.execute(
        f"""SELECT patient, records.number, id, time, account, kind, content, carried, corrects, retired
            FROM records JOIN patients ON patients.number = patient WHERE {condition}""",
        values,
    )
    found = []
    for patient, number, patient_id, time, by, kind, content, carried, corrects, retired in rows:
        dates = {} if carried == "{}" else msgspec.json.decode(carried, type=dict[str, date])
        ended = retired and msgspec.json.decode(retired, type=Change)
        held = _DECODERS[kind].decode(unpack(content))
        found.append(
            (patient, Record(number, patient_id, datetime.fromisoformat(time), by, held, dates, corrects, ended))
        )
    return found


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _checked(content: Any, born: date | None) -> Any:
    if isinstance(content, ReferralStep | Decision):
        return replace(content, reason=checked_note(content.reason))
    if isinstance(content, Assessment) and born and content.date < born:
        raise RefusedError(f"Visit date: {content.date} is before the birth date, {born}. Check the year.")
    if isinstance(content, Exam):
        if problem := check({"birth_date": born, "last_exam_date": content.date}).problems.get("last_exam_date"):
            raise RefusedError(f"Exam date: {problem}")
        for side, eye in (("Right", content.right), ("Left", content.left)):
            if eye.grade not in GRADES:
                raise RefusedError(f"{side} eye: choose one of {', '.join(GRADES)}.")
    return (
        replace(content, note=checked_note(content.note))
        if isinstance(content, Assessment | Exam | Contact)
        else content
    )
