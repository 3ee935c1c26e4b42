"""Saved assessments paired with the eye exams that followed them: one pair a patient."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import compress, groupby
from math import isnan, nan

import msgspec
import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.cells import Cell
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.kinds import Entry
from retinatriage.models.pack import Pack
from retinatriage.records import audit
from retinatriage.records.history import History
from retinatriage.records.kinds import Exam
from retinatriage.validation.sample import CASE_GRADES, WITHIN_DAYS, Sample, by_grade, checked_outcome, sample_of

UNGRADABLE, UNPAIRED = "ungradable exam", "no assessment in time before an exam"

TIMELINES = """
    SELECT patient, kind, day, iif(kind = 'exam', content, content ->> 'inputs') FROM records
    WHERE retired IS NULL AND kind IN ('assessment', 'exam') ORDER BY patient, day, coalesce(original, number)
"""


def recorded_sample(history: History, pack: Pack, outcome: str | None = None, within: int = WITHIN_DAYS) -> Sample:
    """The saved inputs are scored afresh, so any model can be checked, and no saved result is touched."""
    outcome = checked_outcome(pack, outcome)
    if outcome not in CASE_GRADES:
        raise RefusedError(f"A recorded exam does not settle “{outcome}”. Validate it from a file.")
    left_out: Counter[str] = Counter()
    pairs = []
    with history.store.writing() as db:
        audit.note(db, "viewed", detail="assessments and exams, for a validation")
    with history.store.reading() as db:
        for _, records in groupby(db.execute(TIMELINES), key=lambda record: record[0]):
            pair = _pair((decoded(*record[1:]) for record in records), outcome, within)
            if isinstance(pair, str):
                left_out[pair] += 1
            else:
                pairs.append(pair)
    if not any(exam for _, exam in pairs):
        raise RefusedError(
            f"No patient has a gradable exam within {within:,} days after an assessment. Record exams on the Patients "
            "page, or validate from a file."
        )
    found = np.array([_result(exam, outcome) if exam else nan for _, exam in pairs])
    source = f"Results are each patient's first gradable exam within {within:,} days after an assessment."
    sample = sample_of(_roster([given for given, _ in pairs]), found, pack, outcome, source)
    unsure = sum(_oedema_unknown(exam) for _, exam in compress(pairs, found == 0) if exam)
    caution = f"Oedema was not recorded in {unsure:,} of the mild exams. They count as not referable."
    return replace(
        sample, left_out={**sample.left_out, **left_out}, cautions=[*sample.cautions, *[caution] * bool(unsure)]
    )


def _roster(patients: Sequence[Checked]) -> Roster:
    names = {name for given in patients for name in given.entries}
    inputs = {name: Coded.of(given.entries.get(name) for given in patients).map(Cell) for name in names}
    nameless = [""] * len(patients)
    return Roster(nameless, nameless, nameless, nameless, np.zeros(len(patients), int), inputs, date.today())


def _oedema_unknown(exam: Exam) -> bool:
    return any(eye.grade != "none" and eye.oedema is None for eye in (exam.right, exam.left))


def decoded(kind: str, day: str, content: str) -> Checked | Exam:
    if kind == "exam":
        return msgspec.json.decode(content, type=Exam)
    return Checked(msgspec.json.decode(content, type=dict[str, Entry]), {}, date.fromisoformat(day))


def _pair(timeline: Iterable[Checked | Exam], outcome: str, within: int) -> tuple[Checked, Exam | None] | str:
    """The pair, or why there is none. A patient who was never examined gives their last assessment alone."""
    latest, reason = None, ""
    for record in timeline:
        if isinstance(record, Checked):
            latest = record
            continue
        # An assessment that cites this exam knew its result, even if the exam was typed in afterwards.
        if latest and (record.date - latest.today).days <= within and latest.day("last_exam_date") != record.date:
            if not isnan(_result(record, outcome)):
                return latest, record
            reason = UNGRADABLE
        reason = reason or UNPAIRED
        if _result(record, "any_dr") == 1:
            break
    return (latest, None) if latest and not reason else reason


def _result(exam: Exam, outcome: str) -> float:
    """Either eye makes a case, and only both make a non-case."""
    eyes = [1.0 if eye.oedema else by_grade(outcome, eye.grade) for eye in (exam.right, exam.left)]
    return 1.0 if 1 in eyes else sum(eyes)
