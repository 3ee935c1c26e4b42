"""Who is who in a list, and what each person's rows and dated values add up to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from hashlib import sha256
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from retinatriage.care.circumstances import is_old_hba1c
from retinatriage.care.identity import likeness, similar_names
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Patient, Record
from retinatriage.care.rulebook import Condition, rulebook
from retinatriage.care.rules import meets
from retinatriage.care.state import PatientState
from retinatriage.care.values import is_usable
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.columns import has_entry
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.inputs.cells import BLANK, Cell
from retinatriage.inputs.checking import DAYS_A_YEAR, Checked
from retinatriage.inputs.vision import PER_EYE

APART = "\x1f"
"""Parts an ID from what tells its holders apart. No ID holds a control character."""
AGES_APART = 1.5
"""One person's ages differ by less, once the time between their rows is allowed for."""
MOST_COMPARED = 20

AnyRoster = TypeVar("AnyRoster", bound=Roster)

_YES = frozenset({"yes"})


class _Holder(NamedTuple):
    """What a row says of the person who holds its ID."""

    patient: Patient
    sex: str
    age: float | None
    day: date | None


def mark(facts: object) -> str:
    return APART + sha256(msgspec.json.encode(facts)).hexdigest()[:32]


def with_lost_zeros(roster: Roster) -> Sequence[str]:
    """Return the IDs with any leading zeros put back, where the name or the birth date bears that out."""
    if len(set(map(len, roster.ids))) == 1:
        return roster.ids
    short = [each for each in roster.ids if each.isdigit() and each[0] != "0"]
    if not short or len(short) == len(roster.ids):
        return roster.ids
    ids = list(roster.ids)
    for rows in _rows_by_key([each.lstrip("0") for each in ids]).values():
        fullest = max(rows, key=lambda row: len(ids[row]))
        for row in (row for row in rows if ids[row] != ids[fullest]):
            if likeness(_holder(roster, row).patient, _holder(roster, fullest).patient) == "same":
                ids[row] = ids[fullest]
    return ids


def tell_apart(roster: Roster) -> list[str]:
    """Return each row's ID, with a mark after it where people of another name, birth date, sex or age share it."""
    people = list(roster.ids)
    for patient_id, rows in _rows_by_key(roster.ids).items():
        holders = {row: _holder(roster, row) for row in rows}
        groups = _one_group_a_person(holders.values())
        if len(groups) > 1:
            marks = {holder: mark(_identity(group[0])) for group in groups for holder in group}
            for row, holder in holders.items():
                people[row] = patient_id + marks[holder]
    return people


def folded(roster: AnyRoster, progress: Progress = quietly) -> AnyRoster:
    """Give each row what its person's rows and dates add up to, as the register would.

    One row of each person is marked to stand for the rest.
    """
    groups = list(_rows_by_key(roster.people).values())
    if not groups and not roster.dates:
        return roster
    kept = np.arange(len(roster), dtype=np.int32)
    by_date = _dates_matter(roster)
    preference = _preference(roster) if groups else []
    for rows in groups:
        kept[rows] = max(rows, key=preference.__getitem__)
        by_date[rows] = False
    states: dict[int, PatientState] = {}
    to_fold = [*groups, *([row] for row in np.flatnonzero(by_date).tolist())]
    for done, rows in enumerate(to_fold):
        if not done % 1000:
            progress("Joining each patient’s rows", done / len(to_fold))
        if roster.recalled.keys().isdisjoint(rows):
            states |= dict.fromkeys(rows, _state(roster, rows))
    inputs = _with_states(_without_old_values(roster), states, len(roster))
    return replace(roster, inputs=inputs, dates={}, recalled={**roster.recalled, **states}, kept=kept)


def as_of_last_value(roster: AnyRoster) -> AnyRoster:
    """Move each person's dates so that their newest is today. In a study, a value is old only beside their others."""
    if not roster.dates:
        return roster
    ordinals = {name: days.array(lambda day: day.toordinal() if day else 0, int) for name, days in roster.dates.items()}
    newest = np.max(list(ordinals.values()), axis=0)
    for rows in _rows_by_key(roster.people).values():
        newest[rows] = newest[rows].max()
    moved = {name: np.where(own, own + roster.today.toordinal() - newest, 0) for name, own in ordinals.items()}
    dates = {
        name: Coded.of(own.tolist()).map(lambda day: date.fromordinal(day) if day else None)
        for name, own in moved.items()
    }
    return replace(roster, dates=dates)


def is_split_over_rows(roster: Roster) -> bool:
    """Tell whether each person's rows are parts of one set of values, and not visits or eyes that differ."""
    groups = list(_rows_by_key(roster.people).values())
    if not groups or not PER_EYE.keys().isdisjoint(roster.inputs):
        return False
    entries = [cells.map(lambda cell: cell.entry) for cells in roster.inputs.values()]
    return all(len({column[row] for row in rows} - {None}) < 2 for column in entries for rows in groups)


def hashes_of(keys: Sequence[str]) -> np.ndarray:
    # Unlike `map`, a generator lets the window's thread have its turn.
    return np.fromiter((hash(key) for key in keys), np.int64, len(keys))


def _rows_by_key(keys: Sequence[str]) -> dict[str, list[int]]:
    """Group the rows of each key that occurs twice. Hashes find them, since a set of a million IDs is far larger."""
    hashes = hashes_of(keys)
    if np.diff(np.sort(hashes)).all():
        return {}
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    rows = defaultdict(list)
    for row in np.flatnonzero(counts[kinds] > 1).tolist():
        rows[keys[row]].append(row)
    return {key: own for key, own in rows.items() if key and len(own) > 1}


def _one_group_a_person(holders: Iterable[_Holder]) -> list[list[_Holder]]:
    groups: list[list[_Holder]] = []
    # The rows that say most come first, so that one that says little is never what joins two people.
    ordered = sorted(dict.fromkeys(holders), key=lambda each: -sum(map(bool, _identity(each))))
    for holder in ordered:
        if len(groups) > MOST_COMPARED:
            # Such an ID is a stand-in for none, and only rows that agree in everything are one person's.
            return [[each] for each in ordered]
        fitting = [group for group in groups if all(_may_be_one(holder, other) for other in group[:MOST_COMPARED])]
        if len(fitting) == 1:
            fitting[0].append(holder)
        else:
            groups.append([holder])
    return groups


def _holder(roster: Roster, row: int) -> _Holder:
    born, sex, age = (
        roster.inputs[name][row].entry if name in roster.inputs else None for name in ("birth_date", "sex", "age")
    )
    patient = Patient("", roster.names[row], date.fromisoformat(born.typed) if born else None)
    years = float(age.value) if age else None
    return _Holder(patient, sex.typed if sex else "", years, roster.day_of(row) if age and not born else None)


def _identity(holder: _Holder) -> tuple[object, ...]:
    return holder.patient.name, holder.patient.birth_date, holder.sex, None if holder.patient.birth_date else holder.age


def _may_be_one(one: _Holder, other: _Holder) -> bool:
    if one.sex and other.sex and one.sex != other.sex:
        return False
    if one.age is not None and other.age is not None:
        days = [day or date.today() for day in (one.day, other.day)]
        if abs(one.age - other.age) > AGES_APART + abs((days[0] - days[1]).days) / DAYS_A_YEAR:
            return False
    # Twins share a birth date, and nobody is there to be asked, so names have to be alike too.
    alike = likeness(one.patient, other.patient)
    return alike != "different" and (alike != "similar" or similar_names(one.patient.name, other.patient.name))


def _preference(roster: Roster) -> list[int]:
    """Rank rows for standing in for their person: by symptoms, a death, then the newest, fullest and first."""
    symptoms, dead = np.hsplit(roster.numbers([*SYMPTOMS, "deceased"]) == 1, [len(SYMPTOMS)])
    days = [np.nan_to_num(roster.numbers(["last_exam_date"])[:, 0])]
    days += (column.array(lambda day: day.toordinal() if day else 0) for column in roster.dates.values())
    filled = np.zeros(len(roster), np.int16)
    for cells in roster.inputs.values():
        filled += cells.array(lambda cell: cell.entry is not None, bool)
    order = np.lexsort((-np.arange(len(roster)), filled, np.max(days, axis=0), dead[:, 0], symptoms.any(axis=1)))
    return list(np.argsort(order).tolist())


def _dates_matter(roster: Roster) -> np.ndarray:
    """Mark the rows for which a rule looks at a value's date. For the rest, whole columns are far quicker."""
    matter = np.zeros(len(roster), bool)
    conditions = [("pregnant", _YES), *(each for rule in rulebook().rules.values() for each in rule.when.items())]
    for name, condition in conditions:
        if name in roster.dates:
            matter |= roster.dates[name].array(bool, bool) & _meeting(roster, name, condition)
    for rule in rulebook().rules.values():
        if "hba1c" in roster.dates and "old_hba1c" in (rule.during, *rule.unless):
            fitting = [_meeting(roster, *each) for each in (*rule.when.items(), *rule.proven.items())]
            rows = np.flatnonzero(np.all([~matter, *fitting], axis=0))
            days = zip(roster.dates["hba1c"].take(rows), roster.cells("last_exam_date").take(rows), strict=True)
            matter[rows] = [_is_old_hba1c(tested, exam, roster.today) for tested, exam in days]
    return matter


def _is_old_hba1c(tested: date | None, exam: Cell, today: date) -> bool:
    examined = date.fromisoformat(exam.entry.typed) if exam.entry else None
    return tested is not None and is_old_hba1c(tested, examined, today)


def _meeting(roster: Roster, name: str, condition: Condition) -> np.ndarray:
    def is_met(cell: Cell) -> bool:
        return cell.entry is not None and meets(Checked({name: cell.entry}, {}, roster.today), name, condition)

    return roster.cells(name).array(is_met, bool)


def _state(roster: Roster, rows: Sequence[int]) -> PatientState:
    now = datetime.combine(roster.today, time(), UTC)
    records = tuple(Record(number, "", now, "", roster.imported_row(row)) for number, row in enumerate(rows, 1))
    return patient_state(Chart(Patient(""), imports=records), roster.today)


def _without_old_values(roster: Roster) -> dict[str, Coded[Cell]]:
    """Blank each value that is too old to say anything of today."""
    inputs = dict(roster.inputs)
    for name, days in roster.dates.items():
        cells = inputs[name]
        too_old = np.array([bool(day and not is_usable(name, day, roster.today)) for day in days.values])
        old = too_old[days.codes] & has_entry(cells)
        if old.any():
            remarks = [Cell(remark=f"The result of {day} is too old to be used.") for day in days.values]
            codes = np.where(old, days.codes.astype(np.int32) + len(cells.values), cells.codes)
            inputs[name] = Coded(codes, [*cells.values, *remarks]).head(len(roster))
    return inputs


def _with_states(
    inputs: Mapping[str, Coded[Cell]], states: Mapping[int, PatientState], size: int
) -> dict[str, Coded[Cell]]:
    """Replace the cells of the rows that were folded."""
    distinct = {id(state): (row, state) for row, state in states.items()}
    places = {key: place for place, key in enumerate(distinct)}
    rows, owners = list(states), [places[id(state)] for state in states.values()]
    names = {*inputs, *(name for _, state in distinct.values() for name in state.entries)}
    replaced = {}
    for name in CATALOGUE.in_order(names):
        column = inputs.get(name) or Coded.filled(BLANK, size)
        own = Coded.of(_cell(name, state, column[row]) for row, state in distinct.values())
        codes = column.codes.astype(np.int32)
        codes[rows] = own.codes[owners] + len(column.values)
        replaced[name] = Coded(codes, [*column.values, *own.values]).head(size)
    return replaced


def _cell(name: str, state: PatientState, listed: Cell) -> Cell:
    entry = state.entries.get(name)
    return Cell(entry, state.set_aside.get(name, ""), state.remarks.get(name, "") if entry else listed.remark)
