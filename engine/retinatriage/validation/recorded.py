"""Saved assessments and worklist rows, paired with the eye exams that followed them: one pair a patient."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import compress
from math import isnan, nan

import numpy as np

from retinatriage.care.encounter import Encounter
from retinatriage.care.observations import ANSWERED_WITH_AN_EXAM
from retinatriage.care.own_values import all_values
from retinatriage.care.record import Chart, Exam, EyeResult
from retinatriage.care.result import Assessment, eye_of
from retinatriage.errors import RefusedError
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.grades import PRESENT, SETTLED_BY_AN_EXAM, EyeFinding, of_either
from retinatriage.models.pack import Pack
from retinatriage.records import audit
from retinatriage.records.history import History
from retinatriage.validation.sample import WITHIN_DAYS, Sample, checked_outcome, in_pack, roster_of_visits, sample_of
from retinatriage.validation.summary import FEWEST_CASES
from retinatriage.words import counted

UNGRADABLE, UNPAIRED = "ungradable exam", "no assessment in time before an exam"

_RESULTS = {*ANSWERED_WITH_AN_EXAM, "birth_date", "age", "sex"}
"""A row with nothing else is a result, and no prediction."""

_Event = Checked | Exam


def recorded_sample(history: History, pack: Pack, outcome: str | None = None, within: int = WITHIN_DAYS) -> Sample:
    """Pair saved values with the exams that followed.

    The saved inputs are scored afresh, so any model can be checked, and no saved result is touched.
    """
    outcome = checked_outcome(pack, outcome)
    if in_pack(outcome) not in SETTLED_BY_AN_EXAM:
        raise RefusedError(f"A recorded exam does not settle “{outcome}”. Validate it from a file.")
    left_out: Counter[str] = Counter()
    pairs, called = [], 0
    audit.note_access(history.store, "viewed", detail="assessments and exams, for a validation")
    patients = [(_listed(chart), visits_and_exams(chart, with_record=True)) for chart in history.register.charts()]
    # A list that marks retinopathy and leaves the rest blank would bring back its cases alone.
    telling = {row.today for rows, _ in patients for row in rows if row.choice("last_exam_grade") or _clear(row)}
    for rows, saved in patients:
        cited = [] if eye_of(outcome) else list(_cited_exams(rows, telling))
        listed = [row for row in rows if not row.entries.keys() <= _RESULTS]
        pair = _pair(sorted([*listed, *saved, *cited], key=_day), outcome, within)
        if isinstance(pair, str):
            left_out[pair] += bool(pair)
        else:
            pairs.append(pair)
            called += bool(pair[1]) and any(pair[0] is row for row in listed)
    if not any(exam for _, exam in pairs):
        raise RefusedError(
            f"No patient has a gradable exam within {counted(within, 'day')} after an assessment or a worklist. "
            "Record exams on the Worklist or Patients page, or validate from a file."
        )
    y = np.array([_result(exam, outcome) if exam else nan for _, exam in pairs])
    source = (
        f"Results are each patient's first gradable exam within {counted(within, 'day')} after an assessment or a "
        "worklist."
    )
    days = np.array([_day(exam or given).toordinal() for given, exam in pairs])
    roster = roster_of_visits([given for given, _ in pairs])
    sample = sample_of(roster, y, pack, outcome, source, checked_on=days)
    unsure = sum(_oedema_unknown(exam) for _, exam in compress(pairs, y == 0) if exam and outcome == "referable_dr")
    cautions = {
        f"Oedema was not recorded in {unsure:,} of the mild exams. They count as not referable.": unsure,
        f"{called:,} of the results are of patients from the worklist, whose top is examined first. That biases the "
        "AUC and the threshold table.": called > FEWEST_CASES,
    }
    return replace(
        sample, left_out={**sample.left_out, **+left_out}, cautions=[*sample.cautions, *filter(cautions.get, cautions)]
    )


def visits_and_exams(chart: Chart, with_record: bool = False) -> list[_Event]:
    """Return a patient's saved visits and recorded exams, oldest first. A visit may have the record's values."""
    events: list[_Event] = []
    at_a_visit = {exam.number for visit in chart.assessments if (exam := chart.exam_at(visit))}
    for record in chart.timeline:
        content = record.content
        if isinstance(content, Exam) and record.number not in at_a_visit:
            events.append(content)
        elif isinstance(content, Assessment):
            exam = chart.exam_at(record)
            given = Checked(content.all_inputs if with_record and not exam else content.inputs, {}, content.date)
            if exam and with_record:
                # The saved result knew the visit's own exam, which a prediction of that exam must not.
                given = Encounter(given).with_record(chart, record.carried, record)
            events += [given, exam.content] if exam else [given]
    return events


def _listed(chart: Chart) -> list[Checked]:
    """Return each imported row as of its own day, less those that may be somebody else's."""
    rows = (record.content for record in chart.imports if record.content.listed_as not in chart.unconfirmed)
    return [
        check(
            {name: value if isinstance(value, str) else value[0] for name, value in all_values(row).items()}, row.date
        )
        for row in rows
    ]


def _clear(row: Checked) -> bool:
    return row.choice("known_retinopathy") == "no"


def _cited_exams(listed: Sequence[Checked], telling: Collection[date]) -> Iterator[Exam]:
    """Return the results that the later lists of the `telling` days brought back.

    A list gives the worse eye's alone.
    """
    for row in (row for row in listed[1:] if row.today in telling):
        ungraded = PRESENT if row.yes("known_retinopathy") else "none" if _clear(row) else None
        grade = row.choice("last_exam_grade") or ungraded
        if grade and (day := row.day("last_exam_date")) and day >= listed[0].today:
            eye = EyeResult(grade, row.yes("known_oedema") if "known_oedema" in row.entries else None)
            yield Exam(day, eye, eye)


def _day(event: _Event) -> date:
    return event.today if isinstance(event, Checked) else event.date


def _oedema_unknown(exam: Exam) -> bool:
    return any(eye.grade != "none" and eye.oedema is None for eye in (exam.right, exam.left))


def _pair(timeline: Iterable[Checked | Exam], outcome: str, within: int) -> tuple[Checked, Exam | None] | str:
    """Return the pair, or why there is none. A patient who was never examined gives their last assessment alone."""
    before: list[Checked] = []
    reason = ""
    for record in timeline:
        if isinstance(record, Checked):
            before.append(record)
            continue
        # An assessment that cites this exam knew its result, even if the exam was typed in afterwards.
        latest = next((each for each in reversed(before) if each.day("last_exam_date") != record.date), None)
        if latest and (record.date - latest.today).days <= within:
            if not isnan(_result(record, outcome)):
                return latest, record
            reason = UNGRADABLE
        reason = reason or UNPAIRED
        if _result(record, "any_dr") == 1:
            break
    return (before[-1], None) if before and not reason else reason


def _result(exam: Exam, outcome: str) -> float:
    right, left = (
        EyeFinding(eye.grade, {True: "yes", False: "no", None: ""}[eye.oedema]).shows(in_pack(outcome))
        for eye in (exam.right, exam.left)
    )
    return {"right": right, "left": left, None: of_either(right, left)}[eye_of(outcome)]
