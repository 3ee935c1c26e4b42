"""Who the patients are: finding, correcting and merging them."""

from datetime import date
from itertools import chain, count

from retinatriage.care.identity import folded_id, folded_name, likeness, similar_names
from retinatriage.care.record import Patient
from retinatriage.errors import RefusedError
from retinatriage.inputs.checking import check
from retinatriage.inputs.typed_dates import Convention, year_first
from retinatriage.records import identity_checks, search
from retinatriage.records.audit import change, note
from retinatriage.records.database import Store
from retinatriage.records.driver import Database
from retinatriage.records.errors import OtherPatientError, UnknownPatientError
from retinatriage.records.text import LONGEST_ID, checked_id, checked_name


class Patients:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, patient_id: str) -> Patient | None:
        """The patient with exactly this ID, or the one into whom it was merged."""
        with self._store.reading() as db:
            number = _lookup(db, checked_id(patient_id))
            return identity(db, number) if number else None

    def get(self, patient_id: str) -> Patient:
        """As `find`, but it refuses an unknown ID."""
        with self._store.reading() as db:
            return identity(db, number_of(db, patient_id))

    def search(self, text: str = "", limit: int = 20) -> list[Patient]:
        """By parts of the ID and the name, or by birth date, best first. No text gives the patients last worked on."""
        with self._store.reading() as db:
            if not text.strip():
                return _where(db, "merged_into IS NULL ORDER BY last_event DESC LIMIT ?", limit)
            numbers = [
                *_with_id_like(db, text[:LONGEST_ID]),
                *_born_on(db, text, limit),
                *search.matches(db, text, limit),
            ]
            listed = (
                "SELECT patients.id, name, birth_date FROM json_each(?) JOIN patients ON number = value ORDER BY key"
            )
            return [Patient.of(*row) for row in db.execute(listed, [str(list(dict.fromkeys(numbers))[:limit])])]

    def add(self, patient: Patient) -> Patient:
        """Create the patient, or fill in the blanks of the one who has this ID."""
        with self._store.writing() as db:
            number = admit(db, patient)
            note(db, "saved", number, "identifiers")
            return identity(db, number)

    def correct(self, patient_id: str, corrected: Patient, reason: str = "") -> Patient:
        corrected = _checked(corrected)
        with self._store.writing() as db:
            number = number_of(db, patient_id)
            holder = _lookup(db, corrected.id)
            if holder not in (None, number):
                raise OtherPatientError(f"Another patient has the ID {corrected.id}. If they are one, merge them.")
            if corrected != (earlier := identity(db, number)):
                # Taking the ID of a record that was merged in swaps the two, so that both still lead here.
                swapped = db.execute(
                    "UPDATE patients SET id = '' WHERE id = ? AND merged_into = ?", [corrected.id, number]
                ).rowcount
                replace_identity(db, number, corrected, reason)
                if swapped:
                    alias = [earlier.id, folded_id(earlier.id)]
                    db.execute("UPDATE patients SET id = ?, folded_id = ? WHERE id = ''", alias)
                    search.index(db, number)
                note(db, "corrected", number, "identifiers")
            return corrected

    def likely_duplicates(self, patient: Patient) -> list[Patient]:
        """Others who may be this person, who need not have been saved yet."""
        patient = _checked(patient)
        name, born = folded_name(patient.name), patient.birth_date and patient.birth_date.isoformat()
        with self._store.reading() as db:
            likely = [identity(db, number) for number in _with_id_like(db, patient.id)]
            if name:
                same_name = "folded_name = ?1 AND (?2 IS NULL OR birth_date IS NULL OR birth_date = ?2)"
                likely += _where(db, f"{same_name} AND +merged_into IS NULL LIMIT 20", name, born)
                same_birth = _where(db, "birth_date = ? AND +merged_into IS NULL", born)
                likely += [other for other in same_birth if similar_names(name, other.name)]
            itself = identity(db, number) if (number := _lookup(db, patient.id)) else None
        return [other for other in dict.fromkeys(likely) if other != itself]

    def merge(self, duplicate_id: str, into_id: str) -> Patient:
        """Move all that the duplicate has. Its ID goes on leading to the patient who is kept."""
        with self._store.writing() as db:
            duplicate, kept = number_of(db, duplicate_id), number_of(db, into_id)
            if duplicate == kept:
                raise RefusedError("These two IDs already lead to one patient.")
            merge(db, duplicate, kept)
            return identity(db, kept)


def _born_on(db: Database, text: str, limit: int) -> list[int]:
    """Return the patients whose birth date this is, day first or month first."""
    days = [year_first(text[:LONGEST_ID], date.today(), Convention(order)) for order in ("dmy", "mdy")]
    if text.strip().isdigit() or not all(day.replace("-", "").isdigit() for day in days):
        return []  # Digits alone are more likely part of an ID.
    query = "SELECT number FROM patients WHERE birth_date IN (?, ?) AND +merged_into IS NULL LIMIT ?"
    return [number for (number,) in db.execute(query, [*days, limit])]


def merge(db: Database, duplicate: int, kept: int) -> None:
    _retire_identity(db, duplicate, f"Merged into {identity(db, kept).id}")
    for table in ("records", "earlier_identities"):
        db.execute(f"UPDATE {table} SET patient = ? WHERE patient = ?", [kept, duplicate])
    db.execute("UPDATE patients SET merged_into = ?1 WHERE number = ?2 OR merged_into = ?2", [kept, duplicate])
    # The patient is on the list, or in use, if either of the two was.
    db.execute(
        """UPDATE patients SET phone = iif(patients.phone = '', other.phone, patients.phone),
               details = json_patch(other.details, patients.details),
               last_list = ifnull(iif(other.missing_since ISNULL, other.last_list, NULL), patients.last_list),
               missing_since = iif(
                   other.last_list ISNULL OR other.missing_since NOTNULL, patients.missing_since, NULL),
               archived = iif(other.archived ISNULL, NULL, patients.archived)
           FROM (SELECT * FROM patients WHERE number = ?2) AS other WHERE patients.number = ?1""",
        [kept, duplicate],
    )
    fill_blanks(db, kept, identity(db, duplicate))
    identity_checks.follow_merge(db, duplicate, kept)
    search.unindex(db, duplicate)
    search.index(db, kept)
    note(db, "merged", kept, f"patient {duplicate} into patient {kept}")


def number_of(db: Database, patient_id: str) -> int:
    patient_id = checked_id(patient_id)
    if number := _lookup(db, patient_id):
        return number
    close = "".join(f" Did you mean {identity(db, other).id}?" for other in _with_id_like(db, patient_id)[:1])
    raise UnknownPatientError(f"No patient has the ID {patient_id}.{close}")


def free_id(db: Database, patient_id: str) -> str:
    """Return this ID if nobody has it, or else the first of “ID #2”, “ID #3”… that is free."""
    numbered = (f"{patient_id} #{place}" for place in count(2))
    return next(each for each in chain([patient_id], numbered) if not _lookup(db, each))


def identity(db: Database, number: int) -> Patient:
    return _where(db, "number = ?", number)[0]


def admit(db: Database, given: Patient) -> int:
    """The number of the patient with this ID, created if new. A mistyped ID must not reach another's record."""
    given = _checked(given)
    if not (number := _lookup(db, given.id)):
        row = db.execute(
            "INSERT INTO patients (id, name, birth_date, folded_id, folded_name) VALUES (?, ?, ?, ?, ?)",
            _columns(given),
        )
        assert row.lastrowid
        search.index(db, row.lastrowid)
        for other in _with_id_like(db, given.id):
            known = identity(db, other)
            lost_zeros = other != row.lastrowid and given.id.lstrip("0") == known.id.lstrip("0")
            if lost_zeros and likeness(given, known) != "different":
                identity_checks.ask(db, "namesake", row.lastrowid, other=other)
        return row.lastrowid

    known = identity(db, number)
    fix = "Check the ID, or correct that patient's identifiers first. Nothing was saved."
    names = {folded_name(one.name) for one in _where(db, "number = ?1 OR merged_into = ?1", number)}
    if given.name and known.name and folded_name(given.name) not in names:
        raise OtherPatientError(f"The ID {given.id} belongs to {known.name}, not {given.name}. {fix}")
    if given.birth_date and known.birth_date and given.birth_date != known.birth_date:
        raise OtherPatientError(f"Patient {given.id} was born on {known.birth_date}, not {given.birth_date}. {fix}")
    fill_blanks(db, number, given)
    return number


def fill_blanks(db: Database, number: int, source: Patient) -> None:
    known = identity(db, number)
    if (filled := Patient(known.id, known.name or source.name, known.birth_date or source.birth_date)) != known:
        replace_identity(db, number, filled, "Blanks filled in")


def replace_identity(db: Database, number: int, patient: Patient, reason: str) -> None:
    _retire_identity(db, number, reason)
    # Under an ID of their own, a patient no longer answers to the one that they shared.
    db.execute(
        """UPDATE patients SET id = ?1, name = ?2, birth_date = ?3, folded_id = iif(id = ?1, folded_id, ?4),
               folded_name = ?5, listed_id = iif(id = ?1, listed_id, NULL) WHERE number = ?6""",
        [*_columns(patient), number],
    )
    search.index(db, number)


def _retire_identity(db: Database, number: int, reason: str) -> None:
    db.execute(
        "INSERT INTO earlier_identities SELECT number, id, name, birth_date, ? FROM patients WHERE number = ?",
        [change(reason), number],
    )


def _checked(patient: Patient) -> Patient:
    if problems := check({"birth_date": patient.birth_date}).problems:
        raise RefusedError(f"Birth date: {problems['birth_date']}")
    return Patient(checked_id(patient.id), checked_name(patient.name), patient.birth_date)


def _lookup(db: Database, patient_id: str) -> int | None:
    row = db.execute("SELECT coalesce(merged_into, number) FROM patients WHERE id = ?", [patient_id]).fetchone()
    return int(row[0]) if row else None


def _with_id_like(db: Database, text: str) -> list[int]:
    """The exact ID comes first."""
    rows = db.execute(
        "SELECT coalesce(merged_into, number) FROM patients WHERE folded_id = ?2 AND (?2 != '' OR id = ?1)"
        " ORDER BY id != ?1",
        [text.strip().encode(errors="replace").decode(), folded_id(text)],
    )
    return [number for (number,) in rows]


def _where(db: Database, condition: str, *values: object) -> list[Patient]:
    return [
        Patient.of(*row) for row in db.execute(f"SELECT id, name, birth_date FROM patients WHERE {condition}", values)
    ]


def _columns(patient: Patient) -> list[str | None]:
    born = patient.birth_date.isoformat() if patient.birth_date else None
    return [patient.id, patient.name, born, folded_id(patient.id), folded_name(patient.name)]
