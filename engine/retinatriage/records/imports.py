"""Filing the people of a list, a results sheet or a lab file under the register's patients. Nothing is removed."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import NamedTuple

import msgspec

from retinatriage.care.identity import STAND_IN, Person, best_matches, folded_id, folded_name, is_renamed
from retinatriage.care.own_values import steady_cells
from retinatriage.care.record import ImportedRow, Patient
from retinatriage.records import audit, identity_checks, search, timeline
from retinatriage.records.database import Store
from retinatriage.records.driver import Database
from retinatriage.records.patients import fill_blanks, free_id
from retinatriage.records.text import as_json
from retinatriage.words import counted

PEOPLE_AT_ONCE = 2000


class Arrival(NamedTuple):
    """One person of a file."""

    person: Person
    rows: Sequence[ImportedRow]
    phone: str = ""
    details: Mapping[str, str] = {}
    """The clinic's own columns, by header."""
    shares_id: bool = False
    """Whether somebody else in the file has the same ID."""


@dataclass
class ImportSummary:
    """Each count is of patients."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    missing: int = 0
    """Those who were on an earlier list and are not on this one. They stay in the register."""
    identities_to_check: int = 0


@dataclass(slots=True)
class _Holder:
    """A row of `patients` that has, or had, an ID like the one in the file."""

    own_number: int
    number: int
    """That of the patient whom the row leads to, after any merge."""
    listed_id: str
    person: Person


class _Match(NamedTuple):
    holder: _Holder
    listed_as: Patient | None = None
    """The file's identifiers, if they are not the patient's."""
    is_sure: bool = True


def file_arrivals(
    store: Store, arrivals: Iterable[Arrival], lists_id: Callable[[str], bool], today: date
) -> ImportSummary:
    """Store them all, or nothing if `arrivals` raises. `lists_id` says whether the files hold exactly this ID."""
    with store.writing() as db:
        filing, waiting = _Filing(db, lists_id, today), iter(arrivals)
        while some := list(islice(waiting, PEOPLE_AT_ONCE)):
            filing.add(some)
        summary = filing.finish()
        audit.note(db, "saved", detail=f"import: {counted(summary.new, 'new patient')}, {summary.changed} changed")
        return summary


class _Filing:
    def __init__(self, db: Database, lists_id: Callable[[str], bool], today: date) -> None:
        self._db, self._lists_id, self._today = db, lists_id, today
        self._summary, self._source = ImportSummary(), ""
        self._import = self._batch = secrets.randbits(48)
        [(self._last_before,)] = db.execute("SELECT ifnull(max(number), 0) FROM patients")
        self._taken: set[int] = set()
        self._has_list = False

    def add(self, arrivals: Sequence[Arrival]) -> None:
        db, folded = self._db, [folded_id(arrival.person.patient.id) for arrival in arrivals]
        holders = self._holders(folded)
        stored = timeline.imported_rows(db, [holder.number for each in holders.values() for holder in each])
        rows: list[tuple[int, ImportedRow]] = []
        created, listed, described = [], [], []
        for arrival, key in zip(arrivals, folded, strict=True):
            self._begin(arrival)
            if match := self._match(arrival, holders[key]):
                changed = _differs(arrival.rows, stored.get(match.holder.number, ()))
                self._summary.changed += changed
                self._summary.unchanged += not changed
                if arrival.rows[0].kind == "list":
                    listed.append((match.holder.number, self._import))
                if match.is_sure:
                    described.append(
                        (match.holder.number, arrival.phone, as_json(arrival.details), *arrival.person[1:])
                    )
            else:
                match, changed = _Match(self._create(arrival, key, holders[key])), True
                holders[key].append(match.holder)
                created.append((match.holder.number, match.holder.person.patient))
                self._summary.new += 1
            if arrival.shares_id:
                self._taken.add(match.holder.own_number)
            if changed:
                filed = (replace(row, batch=self._batch, listed_as=match.listed_as) for row in arrival.rows)
                rows += ((match.holder.number, row) for row in filed)
        timeline.append_imports(db, rows)
        search.index_beginnings(db, created)
        db.conn.executemany(
            "UPDATE patients SET last_list = ?2, missing_since = NULL, archived = NULL WHERE number = ?1", listed
        )
        db.conn.executemany(
            """UPDATE patients SET phone = iif(?2 = '', phone, ?2), details = json_patch(details, ?3),
                   sex = iif(?4 = '', sex, ?4), birth_year = ifnull(?5, birth_year) WHERE number = ?1""",
            described,
        )

    def _begin(self, arrival: Arrival) -> None:
        """Give a person's rows a batch of their own, which no merge can join to another's."""
        self._batch += 1
        first = arrival.rows[0]
        self._has_list |= first.kind == "list"
        if first.source != self._source:
            self._source = first.source
            self._taken.clear()

    def finish(self) -> ImportSummary:
        db = self._db
        if self._has_list:
            absent = "last_list != ?1 AND merged_into IS NULL AND archived IS NULL"
            db.execute(
                f"UPDATE patients SET missing_since = ?2 WHERE {absent} AND missing_since IS NULL",
                [self._import, self._today.isoformat()],
            )
            [(self._summary.missing,)] = db.execute(f"SELECT count(*) FROM patients WHERE {absent}", [self._import])
        identity_checks.ask_about_namesakes(db, self._last_before)
        self._summary.identities_to_check = identity_checks.count(db)
        return self._summary

    def _holders(self, folded: Sequence[str]) -> dict[str, list[_Holder]]:
        rows = self._db.execute(
            """SELECT folded_id, number, coalesce(merged_into, number), ifnull(listed_id, id), id, name, birth_date,
                      sex, birth_year
               FROM patients WHERE folded_id IN (SELECT value FROM json_each(?)) ORDER BY number""",
            [as_json(folded)],
        )
        holders: dict[str, list[_Holder]] = defaultdict(list)
        for key, own, number, listed_id, patient_id, name, born, sex, year in rows:
            patient = Patient.of(patient_id, name, born)
            holders[key].append(_Holder(own, number, listed_id, Person(patient, sex, year)))
        return holders

    def _match(self, arrival: Arrival, holders: Sequence[_Holder]) -> _Match | None:
        """Find whose rows these are, and raise a check if that is in doubt."""
        listed = arrival.person.patient
        exact = [holder for holder in holders if holder.listed_id == listed.id]
        # An ID that differs in its leading zeros is another patient's, if the file has that one too.
        near = [] if exact else [holder for holder in holders if not self._lists_id(holder.listed_id)]
        free = [holder for holder in exact or near if holder.own_number not in self._taken]
        alike, found = best_matches(arrival.person, [holder.person for holder in free])
        several = len({free[place].number for place in found}) > 1
        if not found or (several and not exact):
            return None
        holder = free[found[0]]
        known = holder.person.patient
        if exact and alike != "similar" and not (several and not arrival.shares_id):
            if listed != known and holder.number == holder.own_number:
                fill_blanks(self._db, holder.number, listed)
            return _Match(holder)
        if alike == "same" and not several:
            return _Match(holder, listed)
        doubt: identity_checks.Doubt = "changed" if is_renamed(known, listed) and not several else "unconfirmed"
        waiting = identity_checks.ask(self._db, doubt, holder.number, listed=listed)
        return _Match(holder, listed, is_sure=doubt == "changed" or not waiting)

    def _create(self, arrival: Arrival, key: str, holders: Sequence[_Holder]) -> _Holder:
        listed, sex, year = arrival.person
        namesake = next((holder for holder in holders if holder.listed_id == listed.id), None)
        patient = replace(listed, id=free_id(self._db, listed.id)) if namesake else listed
        number = self._db.conn.execute(
            """INSERT INTO patients (id, name, birth_date, folded_id, folded_name, words, listed_id, phone, details,
                                     sex, birth_year, last_list) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [
                *(patient.id, patient.name, patient.birth_date and patient.birth_date.isoformat()),
                *(key, folded_name(patient.name), search.marked_words(f"{patient.id} {patient.name}")),
                *(listed.id if namesake else None, arrival.phone, as_json(arrival.details), sex, year),
                self._import if arrival.rows[0].kind == "list" else None,
            ],
        ).lastrowid
        assert number
        if namesake:
            identity_checks.ask(self._db, "shared", number, other=namesake.number)
        elif self._last_before and arrival.rows[0].kind == "results" and not listed.id.startswith(STAND_IN):
            identity_checks.ask(self._db, "unmatched", number)
        return _Holder(number, number, listed.id, Person(patient, sex, year))


def _differs(rows: Sequence[ImportedRow], stored: Sequence[ImportedRow]) -> bool:
    """Tell whether a person's rows say anything that the last file of their kind did not."""
    last_batch = next((row.batch for row in reversed(stored) if row.kind == rows[0].kind), None)
    return set(map(_content, rows)) != {_content(row) for row in stored if row.batch == last_batch}


def _content(row: ImportedRow) -> bytes:
    return msgspec.json.encode((row.values, row.dates, row.problems, row.absence, steady_cells(row)), order="sorted")
