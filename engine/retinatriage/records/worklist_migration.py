"""Moves schema 4's worklist into the register. It writes its own JSON, so that later classes cannot change it."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import msgspec

from retinatriage.care.identity import STAND_IN, Person, StandIns, best_matches, folded_id, folded_name, person_of
from retinatriage.care.record import ImportedRow, ImportedValue, Patient
from retinatriage.records import search
from retinatriage.records.driver import Database
from retinatriage.records.text import as_json

_APART = "\x1f"
"""In a key, it parted the ID from what told its holders apart."""
_LISTED = "SELECT key, name, phone, line, inputs FROM worklist_rows ORDER BY number"
_HOLDERS = """SELECT coalesce(merged_into, number), ifnull(listed_id, id), name, birth_date, sex, birth_year
              FROM patients WHERE folded_id = ? ORDER BY number"""


def move_worklist(db: Database) -> None:
    """Make each listed person a patient, each row an imported record, and each call a contact."""
    source = db.execute("SELECT value ->> '$' FROM worklist_settings WHERE name = 'source'").fetchone()
    [(last_event,)] = db.execute("SELECT ifnull(max(time), '') FROM audit WHERE detail LIKE '%worklist%'")
    title, _, day = source[0].rpartition(", imported ") if source else ("", "", last_event[:10] or str(date.today()))
    db.execute("CREATE INDEX earlier_ids ON earlier_identities (id)")
    people = _People(db)
    rows, earlier = [], []
    for key, name, phone, line, inputs in db.execute(_LISTED).fetchall():
        number = people.number_for(key, name, phone, _row(day, inputs))
        if line:
            db.execute("UPDATE patients SET last_list = 1 WHERE number = ?", [number])
        rows.append((day, number, inputs, line, "list" if line else "lab file"))
    listed_now = {number for _, number, *_ in rows}
    known = {row[:3] for row in rows}
    for key, when, name, inputs in db.execute("SELECT * FROM worklist_earlier ORDER BY day DESC").fetchall():
        number = people.by_key(key) or people.number_for(key, name, "", _row(when, inputs))
        if (when, number, inputs) not in known:
            earlier.append((when, number, inputs, 0, "list"))
    for when, number, inputs, line, kind in (*reversed(earlier), *rows):
        content = {"date": when, "values": msgspec.json.decode(inputs), "kind": kind, "line": line}
        content |= {"source": title if line else "the worklist", "batch": date.fromisoformat(when).toordinal()}
        _record(db, number, "import", f"{when}T00:00:00+00:00", "", content)
    for key, status, note, time, account in db.execute("SELECT * FROM worklist_calls ORDER BY time").fetchall():
        number = people.numbers.get(key) or people.number_for(key, "", "", _row(day, as_json({"call": key})))
        called = str(datetime.fromisoformat(time).astimezone().date())
        _record(db, number, "contact", time, account, {"date": called, "outcome": status, "note": note})
    for number in listed_now.union(people.numbers.values(), (row[1] for row in earlier)):
        search.index(db, number)
        if number not in listed_now:
            db.execute("UPDATE patients SET last_list = 0, missing_since = ? WHERE number = ?", [day, number])
    # Nobody could call a patient of an earlier list who had no ID, since no name was kept.
    nameless = "missing_since NOTNULL AND name = '' AND id LIKE ?"
    db.execute(f"UPDATE patients SET archived = missing_since WHERE {nameless}", [f"{STAND_IN}%"])
    db.execute("DROP INDEX earlier_ids")
    keep_column_answers(take_column_answers(db))


def take_column_answers(db: Database) -> dict[str, list[str]]:
    """Remove and return the answers about lists' columns that a history from before the register holds."""
    if "worklist_settings" not in db.table_names():
        return {}
    taken = db.execute("DELETE FROM worklist_settings WHERE name LIKE 'columns %' RETURNING substr(name, 9), value")
    return {digest: msgspec.json.decode(settings) for digest, settings in taken.fetchall()}


def keep_column_answers(answers: dict[str, list[str]]) -> None:
    """Put the answers in the data folder, where they are now kept."""
    if answers:
        from retinatriage.exchange.lists import mappings  # Only an upgrade pays for numpy.

        mappings.carry_over(answers)


def lists_any(db: Database, ids: Sequence[str]) -> bool:
    """Tell whether a backup from before the register has any of these IDs on its worklist."""
    tables = {"worklist_rows", "worklist_calls", "worklist_earlier"} & set(db.table_names())
    query = "SELECT 1 FROM json_each(?) CROSS JOIN {} AS own ON own.key >= value AND own.key < value || ' '"
    return any(db.execute(query.format(table), [as_json(ids)]).fetchone() for table in tables)


class _People:
    """Finds or creates the patient whom a row stands for, as an import would."""

    def __init__(self, db: Database) -> None:
        self._db, self._stand_ins = db, StandIns()
        self._listed_ids = {key.partition(_APART)[0] for (key,) in db.execute("SELECT key FROM worklist_rows")}
        self.numbers: dict[str, int] = {}
        """By key, the patient of its first row, to whom its call belongs."""

    def by_key(self, key: str) -> int | None:
        """A row without an ID can be found by its key alone."""
        return self.numbers.get(key) if key.startswith(_APART) else None

    def number_for(self, key: str, name: str, phone: str, row: ImportedRow) -> int:
        person = person_of(key.partition(_APART)[0] or self._stand_ins.id_for(name, phone, row), name, [row])
        listed = person.patient
        holders = self._db.execute(_HOLDERS, [folded_id(listed.id)]).fetchall()
        exact = [holder for holder in holders if holder[1] == listed.id]
        candidates = exact or [holder for holder in holders if holder[1] not in self._listed_ids]
        known = [Person(Patient.of(*holder[1:4]), *holder[4:]) for holder in candidates]
        alike, found = best_matches(person, known)
        if found and (exact or alike == "same"):
            number = candidates[found[0]][0]
            if alike == "similar":
                self._ask("changed", number, listed=as_json(listed))
        else:
            number = self._corrected_to(listed, exact) or self._create(listed, exact)
            if candidates and number != candidates[0][0] and (exact or found):
                self._ask("shared", number, other=candidates[0][0])
        self._db.execute(
            """UPDATE patients SET phone = iif(?2 = '', phone, ?2), name = iif(name = '', ?3, name),
                   folded_name = iif(name = '', ?4, folded_name), birth_date = ifnull(birth_date, ?5),
                   sex = iif(sex = '', ?6, sex), birth_year = ifnull(birth_year, ?7)
               WHERE number = ?1""",
            [number, phone, name, folded_name(name), row.typed("birth_date") or None, person.sex, person.birth_year],
        )
        self.numbers.setdefault(key, number)
        return int(number)

    def _corrected_to(self, listed: Patient, holders: Sequence[object]) -> int | None:
        """An ID that was corrected may have been another person's, so it counts only by the name."""
        earlier = self._db.execute("SELECT patient, name FROM earlier_identities WHERE id = ?", [listed.id])
        same = (number for number, name in earlier if name and folded_name(name) == folded_name(listed.name))
        return None if holders else next(same, None)

    def _create(self, listed: Patient, holders: Sequence[object]) -> int:
        own_id = f"{listed.id} #{len(holders) + 1}" if holders else listed.id
        while self._db.execute("SELECT 1 FROM patients WHERE id = ?", [own_id]).fetchone():
            own_id += "#"
        [(number,)] = self._db.execute(
            """INSERT INTO patients (id, name, folded_id, folded_name, listed_id) VALUES (?, '', ?, '', ?)
               RETURNING number""",
            [own_id, folded_id(listed.id), listed.id if holders else None],
        )
        return int(number)

    def _ask(self, doubt: str, patient: int, other: int | None = None, listed: str | None = None) -> None:
        self._db.execute(
            """INSERT INTO identity_checks (doubt, patient, other, listed) SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM identity_checks WHERE patient = ?2 AND +other IS ?3 AND listed IS ?4)""",
            [doubt, patient, other, listed],
        )


def _row(day: str, inputs: str) -> ImportedRow:
    return ImportedRow(date.fromisoformat(day), msgspec.json.decode(inputs, type=dict[str, ImportedValue]))


def _record(db: Database, patient: int, kind: str, time: str, account: str, content: dict[str, Any]) -> None:
    db.execute(
        "INSERT INTO records (patient, kind, day, time, account, carried, content) VALUES (?, ?, ?, ?, ?, '{}', ?)",
        [patient, kind, content["date"], time, account, as_json(content)],
    )
