"""Doubts about who an imported row is. Each waits for an answer, and meanwhile every finding stays in sight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from retinatriage.care.record import Patient
from retinatriage.records.driver import Database
from retinatriage.records.text import as_json

Doubt = Literal["changed", "unconfirmed", "shared", "namesake", "unmatched"]
"""The first two are rows that were filed under a known patient. The rest made a new patient."""

_QUESTIONS = {
    "changed": "A file gives {patient} as {other}. Its rows are filed here.",
    "unconfirmed": "A file gives {patient} as {other}. Its rows are filed here, but cannot delay an exam.",
    "shared": "{patient} came under the ID of {other}. Both are kept.",
    "namesake": "{patient} may be the same person as {other}. Both are kept.",
    "unmatched": "A results sheet has {patient}, who was not in the register.",
}


@dataclass(frozen=True)
class IdentityCheck:
    number: int
    doubt: Doubt
    patient: Patient
    other: Patient | None
    """The file's identifiers, or the other patient's."""

    @property
    def is_filed(self) -> bool:
        """Whether the rows went to a known patient, rather than to a new one."""
        return self.doubt in ("changed", "unconfirmed")

    @property
    def text(self) -> str:
        return _QUESTIONS[self.doubt].format(patient=self.patient.described, other=self.other and self.other.described)


def ask(db: Database, doubt: Doubt, patient: int, other: int | None = None, listed: Patient | None = None) -> bool:
    """Note a doubt, unless it has been raised before, and tell whether it waits for an answer."""
    about = [patient, other, listed and as_json(listed)]
    query = "SELECT answered FROM identity_checks WHERE patient = ? AND +other IS ? AND listed IS ?"
    if earlier := db.execute(query, about).fetchone():
        return not earlier[0]
    db.execute("INSERT INTO identity_checks (patient, other, listed, doubt) VALUES (?, ?, ?, ?)", [*about, doubt])
    return True


def ask_about_namesakes(db: Database, after: int) -> None:
    """Ask about each patient numbered above `after` who has an earlier patient's name and birth date."""
    db.execute(
        """INSERT INTO identity_checks (doubt, patient, other)
           SELECT 'namesake', number, twin FROM (
               SELECT number, (SELECT min(coalesce(merged_into, number)) FROM patients
                               WHERE folded_name = new.folded_name AND birth_date = new.birth_date
                                   AND number < new.number) AS twin
               FROM patients AS new WHERE number > ? AND folded_name != '' AND birth_date NOTNULL)
           WHERE twin NOTNULL""",
        [after],
    )


def unanswered(db: Database, patients: Sequence[int] | None = None, limit: int = -1) -> list[tuple[int, IdentityCheck]]:
    """List the open checks, each with the number of a patient whom it concerns: of both, if `patients` are given."""
    select = """SELECT {whose}, doubt.number, doubt, listed, own.id, own.name, own.birth_date,
                       others.id, others.name, others.birth_date
                FROM identity_checks AS doubt JOIN patients AS own ON own.number = patient
                LEFT JOIN patients AS others ON others.number = other WHERE NOT answered"""
    if patients is None:
        rows = db.execute(f"{select.format(whose='patient')} ORDER BY 2 LIMIT ?", [limit])
    else:
        among = "IN (SELECT value FROM json_each(?1))"
        as_patient, as_other = (f"{select.format(whose=side)} AND {side} {among}" for side in ("patient", "other"))
        rows = db.execute(f"{as_patient} UNION ALL {as_other}", [as_json(patients)])
    found = []
    for whose, number, doubt, listed, *both in rows:
        other = msgspec.json.decode(listed, type=Patient) if listed else Patient.of(*both[3:]) if both[3] else None
        found.append((whose, IdentityCheck(number, doubt, Patient.of(*both[:3]), other)))
    return found


def count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM identity_checks WHERE NOT answered").fetchone()[0])


def follow_merge(db: Database, duplicate: int, kept: int) -> None:
    """A merge answers the doubts between the two, and hands the duplicate's others on."""
    db.execute(
        """UPDATE identity_checks SET answered = 1
           WHERE patient IN (?1, ?2) AND (other IN (?1, ?2) OR doubt = 'unmatched')""",
        [duplicate, kept],
    )
    for side in ("patient", "other"):
        db.execute(f"UPDATE identity_checks SET {side} = ? WHERE {side} = ?", [kept, duplicate])
