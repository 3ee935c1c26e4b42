"""The register as a whole: imports, the doubts that they raise, archiving, and reading everybody."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from retinatriage.care.record import Chart, Patient
from retinatriage.errors import RefusedError
from retinatriage.records import audit, identity_checks, patients, timeline
from retinatriage.records.database import Store
from retinatriage.records.driver import Database
from retinatriage.records.identity_checks import IdentityCheck
from retinatriage.records.imports import Arrival, ImportSummary, file_arrivals
from retinatriage.records.text import as_json

CHARTS_AT_ONCE = 1000


class Register:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, arrivals: Iterable[Arrival], lists_id: Callable[[str], bool], today: date) -> ImportSummary:
        return file_arrivals(self._store, arrivals, lists_id, today)

    def charts(self) -> Iterator[Chart]:
        """Yield every patient's chart, a thousand in memory at a time. The caller audits the reading."""
        after = 0
        while True:
            with self._store.reading() as db:
                query = "SELECT number FROM patients WHERE number > ? AND +merged_into IS NULL ORDER BY number LIMIT ?"
                numbers = [number for (number,) in db.execute(query, [after, CHARTS_AT_ONCE])]
                found = timeline.charts(db, numbers)
            if not numbers:
                return
            yield from found.values()
            after = numbers[-1]

    def missing(self) -> list[str]:
        """List the IDs of those who are missing from the latest list and have not been archived."""
        with self._store.reading() as db:
            query = "SELECT id FROM patients WHERE missing_since NOTNULL AND archived ISNULL AND +merged_into ISNULL"
            return [patient_id for (patient_id,) in db.execute(query)]

    def archive(self, ids: Sequence[str], today: date, may_go: Callable[[Chart], bool]) -> int:
        """Archive those of these patients who `may_go`, and count them. A list or a new record brings them back."""
        with self._store.writing() as db:
            numbers, count = [patients.number_of(db, each) for each in ids], 0
            for start in range(0, len(numbers), CHARTS_AT_ONCE):
                for number, chart in timeline.charts(db, numbers[start : start + CHARTS_AT_ONCE]).items():
                    if may_go(chart):
                        db.execute("UPDATE patients SET archived = ? WHERE number = ?", [today.isoformat(), number])
                        audit.note(db, "saved", number, "archived")
                        count += 1
            return count

    def identity_checks(self, patient_id: str | None = None, limit: int = -1) -> list[IdentityCheck]:
        with self._store.reading() as db:
            whose = None if patient_id is None else [patients.number_of(db, patient_id)]
            return [check for _, check in identity_checks.unanswered(db, whose, limit)]

    def count_checks(self) -> int:
        with self._store.reading() as db:
            return identity_checks.count(db)

    def count_contacts(self, outcome: str, since: date) -> int:
        """Count the patients with a contact of this outcome since a day."""
        # Left to choose, SQLite reads every record in the order of its patient.
        query = """SELECT count(DISTINCT patient) FROM records INDEXED BY contacts_by_day
                   WHERE kind = 'contact' AND day >= ? AND retired IS NULL AND content ->> 'outcome' = ?"""
        with self._store.reading() as db:
            return int(db.execute(query, [since.isoformat(), outcome]).fetchone()[0])

    def answer(self, checks: Sequence[int], same_person: bool) -> None:
        """Settle identity checks by their numbers. To an unmatched row, “the same” needs a merge instead."""
        with self._store.writing() as db:
            waiting = {check.number for _, check in identity_checks.unanswered(db)}
            if unknown := set(checks) - waiting:
                raise RefusedError(f"No identity check with the number {min(unknown)} is waiting for an answer.")
            for number in checks:
                # Read one at a time, since a merge answers others or hands them on.
                rows = db.execute("SELECT patient FROM identity_checks WHERE number = ? AND NOT answered", [number])
                for (patient,) in rows.fetchall():
                    check = next(each for _, each in identity_checks.unanswered(db, [patient]) if each.number == number)
                    db.execute("UPDATE identity_checks SET answered = 1 WHERE number = ?", [number])
                    (_join if same_person else _part)(db, patient, check)
                    audit.note(db, "corrected", patient, "identity checked")

    def headers(self) -> list[str]:
        """List the clinic's own columns, as the newest patients have them."""
        with self._store.reading() as db:
            newest = "SELECT details FROM patients ORDER BY number DESC LIMIT 200"
            oldest = "SELECT details FROM patients ORDER BY number LIMIT 200"
            query = f"SELECT key FROM (SELECT * FROM ({newest}) UNION ALL SELECT * FROM ({oldest})), json_each(details)"
            return list(dict.fromkeys(key for (key,) in db.execute(query)))

    def values_under(self, header: str, limit: int = 200) -> list[str]:
        with self._store.reading() as db:
            query = "SELECT DISTINCT value FROM patients, json_each(details) WHERE key = ? ORDER BY 1 LIMIT ?"
            return [value for (value,) in db.execute(query, [header, limit])]


def _join(db: Database, number: int, check: IdentityCheck) -> None:
    if not check.other:
        raise RefusedError(f"Say who {check.patient.id} is by merging them into that patient.")
    if not check.is_filed:
        patients.merge(db, number, patients.number_of(db, check.other.id))
    elif check.other.name and check.other.name != check.patient.name:
        patients.replace_identity(db, number, replace(check.patient, name=check.other.name), "Changed in a file")


def _part(db: Database, number: int, check: IdentityCheck) -> None:
    """Give the rows that were filed under a known patient a patient of their own."""
    if not check.is_filed or not check.other:
        return
    listed = check.other
    own = patients.admit(db, Patient(patients.free_id(db, listed.id), listed.name, listed.birth_date))
    db.execute("DELETE FROM identity_checks WHERE patient = ?", [own])
    rows = [each.number for each in timeline.charts(db, [number])[number].imports if each.content.listed_as == listed]
    db.execute("UPDATE records SET patient = ? WHERE number IN (SELECT value FROM json_each(?))", [own, as_json(rows)])
    db.execute(
        """UPDATE patients SET listed_id = ?3, (folded_id, last_list) =
               (SELECT folded_id, last_list FROM patients WHERE number = ?2) WHERE number = ?1""",
        [own, number, listed.id],
    )
    # The check holds this person's name, so it must go when they are erased.
    db.execute("UPDATE identity_checks SET other = ? WHERE number = ?", [own, check.number])
