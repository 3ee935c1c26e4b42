"""From lists, results sheets and lab files to the register."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import chain, groupby
from typing import Literal

import numpy as np

from retinatriage.care.identity import Person, StandIns, person_of
from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM
from retinatriage.care.record import ImportedRow
from retinatriage.care.values import is_measurement
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.absences import absences
from retinatriage.exchange.lists.other_cells import cells_of, other_columns
from retinatriage.exchange.lists.people import hashes_of
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.table import Table
from retinatriage.exchange.messages.lab_patient import LabPatient
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.vision import PER_EYE
from retinatriage.programme.letters.columns import is_for_letters
from retinatriage.records.history import History
from retinatriage.records.imports import Arrival, ImportSummary
from retinatriage.records.text import LONGEST_NAME, checked_id, checked_name
from retinatriage.words import counted

MOST_DETAILS = 30
"""How many of the clinic's own columns are kept."""
MOST_WITH_ONE_ID = 20
"""An ID that more people share is a placeholder, and counts as none."""
REPORT_EVERY = 1000

_OF_THE_PERSON = {"birth_date", "age", "sex"}
_OF_A_RESULTS_SHEET = {*ANSWERED_WITH_AN_EXAM, *PER_EYE, *_OF_THE_PERSON}
_USEFUL_DETAILS = (
    "site",
    "clinic",
    "practice",
    "doctor",
    "provider",
    "pcp",
    "gp",
    "language",
    "payer",
    "insur",
    "addr",
)


@dataclass(frozen=True)
class LabResults:
    title: str
    patients: Sequence[LabPatient]


def import_files(
    history: History, files: Sequence[Table | LabResults], today: date, progress: Progress = quietly
) -> ImportSummary:
    """Add the files' patients and facts to the register: all of them, or nothing. Several lists count as one."""
    rows = sum(len(file.patients if isinstance(file, LabResults) else file) for file in files)

    @cache
    def all_ids() -> frozenset[str]:
        ids = ([each.id for each in file.patients] if isinstance(file, LabResults) else file.ids for file in files)
        return frozenset(chain.from_iterable(ids))

    def arrivals() -> Iterator[Arrival]:
        people = (_of_lab_file(file, today) if isinstance(file, LabResults) else _of_table(file) for file in files)
        for done, arrival in enumerate(chain.from_iterable(people)):
            if not done % REPORT_EVERY:
                progress("Saving", done / rows)
            yield arrival
        progress("Saving", 1)

    return history.register.add(arrivals(), lambda patient_id: patient_id in all_ids(), today)


def in_words(summary: ImportSummary) -> list[str]:
    lines = [f"{summary.new:,} new, {summary.changed:,} changed, {summary.unchanged:,} unchanged."]
    lines.append(f"{summary.missing:,} missing from this list{', and kept' if summary.missing else ''}.")
    checks = summary.identities_to_check
    return [*lines, f"{counted(checks, 'identity')} to check."]


def _of_table(table: Table) -> Iterator[Arrival]:
    if not table.inputs and not any(table.ids):
        raise RefusedError(
            f"No column of {table.sheet.title} is an ID or an input. Check that the list has a row of headers, or name "
            'the columns: --column "HEADER=patient_id".'
        )
    kind = _kind_of(table)
    unused = sorted(table.unused, key=lambda header: not any(word in header.lower() for word in _USEFUL_DETAILS))
    unused.sort(key=lambda header: not is_for_letters(header))
    details = {header: table.sheet.columns[header] for header in unused[:MOST_DETAILS]}
    ids, people = _ids_and_people(table)
    others, absent = other_columns(table), absences(table)
    for rows in _each_person(people):
        imported = [
            table.imported_row(row, kind=kind, other_cells=cells_of(others, row), absence=absent.get(row))
            for row in rows
        ]
        name, phone = (
            next(filter(None, (each[row] for row in reversed(rows))), "") for each in (table.names, table.phones)
        )
        own = {
            header: text[:LONGEST_NAME]
            for row in rows
            for header, cells in details.items()
            if (text := cells[row].strip())
        }
        try:
            person = _person(ids[rows[0]], name, imported)
        except RefusedError as error:
            raise RefusedError(
                f"{table.sheet.title}, row {table.lines[rows[0]]}: {error} Nothing was imported."
            ) from None
        yield Arrival(person, imported, phone[:LONGEST_NAME], own, bool(table.sharing_ids[rows[0]]))


def _kind_of(table: Table) -> Literal["list", "results", "lab file"]:
    """Only a list speaks for the whole clinic, so only a list can show who is missing."""
    inputs = table.inputs.keys() & CATALOGUE.keys()
    if inputs <= _OF_A_RESULTS_SHEET and not inputs.isdisjoint(
        ("last_exam_grade", "known_oedema", "known_retinopathy")
    ):
        return "results"
    tests = inputs - _OF_THE_PERSON
    return "lab file" if tests and all(is_measurement(name) and name in table.dates for name in tests) else "list"


def _ids_and_people(table: Table) -> tuple[Sequence[str], Sequence[str]]:
    """Return each row's ID and whose row it is, with a stand-in for both where it has no ID or a placeholder."""
    sharing = {(table.ids[row], table.people[row]) for row in np.flatnonzero(table.sharing_ids).tolist()}
    holders = Counter(shared_id for shared_id, _ in sharing)
    unusable = {"", *(shared_id for shared_id, count in holders.items() if count > MOST_WITH_ONE_ID)}
    if unusable.isdisjoint(table.ids):
        return table.ids, table.people
    ids, people, stand_ins = list(table.ids), list(table.people), StandIns()
    for row, listed_id in enumerate(table.ids):
        if listed_id in unusable:
            ids[row] = people[row] = stand_ins.id_for(table.names[row], table.phones[row], table.imported_row(row))
    return ids, people


def _each_person(people: Sequence[str]) -> Iterator[list[int]]:
    """Yield each person's rows, in the order of their first. A dictionary of a million would take far more memory."""
    _, firsts, kinds = np.unique(hashes_of(people), return_index=True, return_inverse=True)
    order = np.argsort(firsts[kinds], kind="stable")
    return (list(rows) for _, rows in groupby(map(int, order), people.__getitem__))


def _of_lab_file(file: LabResults, today: date) -> Iterator[Arrival]:
    holders = Counter(patient.id for patient in file.patients)
    for patient in file.patients:
        row = patient.imported_row(today, file.title)
        if not (patient.id or (patient.name and row.typed("birth_date"))):
            raise RefusedError(
                f"A patient in {file.title} has no ID, nor a name and a birth date. Nothing was imported."
            )
        own_id = patient.id or StandIns().id_for(patient.name, "", row)
        yield Arrival(_person(own_id, patient.name, [row]), [row], shares_id=holders[patient.id] > 1)


def _person(patient_id: str, name: str, rows: Sequence[ImportedRow]) -> Person:
    return person_of(checked_id(patient_id), checked_name(name), rows)
