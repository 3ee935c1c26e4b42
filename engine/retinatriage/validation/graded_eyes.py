"""Each graded eye beside its vision tests, as a table that `retinatriage train` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from retinatriage.care.answers import has_diabetes
from retinatriage.care.record import Exam, EyeResult
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.writing import check_destination, write_list
from retinatriage.inputs.acuity import LOGMAR, Acuity
from retinatriage.inputs.catalogue import GRADES_WITH_RETINOPATHY
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.vision import EYES, PER_EYE
from retinatriage.records import audit
from retinatriage.records.history import History
from retinatriage.validation.recorded import visits_and_exams

WITHIN_DAYS = 90

_Line = dict[str, object]


def export_graded_eyes(history: History, path: Path) -> int:
    """Write one row for each gradable eye of each exam, and count them. A number stands for each person."""
    check_destination(path)
    lines: list[_Line] = []
    for person, chart in enumerate(history.register.charts(), 1):
        lines += ({"person": person} | line for line in _eyes(visits_and_exams(chart)))
    if not lines:
        raise RefusedError(
            f"No eye has both a grade and a vision test within {WITHIN_DAYS} days of it. Save the tests on the "
            "Assess page, and record the exam on the Patients page."
        )
    headers = [header for header in lines[0] if any(line[header] not in (None, "") for line in lines)]
    write_list(path, np.arange(len(lines)), lambda rows: {h: [lines[row][h] for row in rows] for h in headers})
    audit.note_access(history.store, "exported", detail="graded eyes")
    return len(lines)


def _eyes(timeline: Sequence[Checked | Exam]) -> Iterator[_Line]:
    visits = [record for record in timeline if isinstance(record, Checked)]
    for exam in (record for record in timeline if isinstance(record, Exam)):
        near = [visit for visit in visits if abs((visit.today - exam.date).days) <= WITHIN_DAYS]
        # The nearest visit has the last word on each input.
        near.sort(key=lambda visit: -abs((visit.today - exam.date).days))
        given = Checked({name: entry for visit in near for name, entry in visit.entries.items()}, {}, exam.date)
        earlier = [visit for visit in visits if visit.today <= exam.date]
        diabetes = True if any(map(has_diabetes, earlier)) else has_diabetes(given)
        for eye, graded in zip(EYES, (exam.right, exam.left), strict=True):
            tests = dict(_measure(given, name) for name, each in PER_EYE.items() if each.eye == eye)
            if graded.grade != "ungradable" and any(value is not None for value in tests.values()):
                about = {"eye": eye, "age": given.number("age"), "sex": given.choice("sex") or ""}
                yield about | tests | _tasks(graded, diabetes)


def _measure(given: Checked, name: str) -> tuple[str, float | None]:
    """A header and a number. Sight below hand movements has no logMAR, and is written as hand movements."""
    each, number = PER_EYE[name], given.number(name)
    if isinstance(each.spec, Acuity):
        return f"{each.measure} ({LOGMAR})", number and min(number, Acuity.possible[1])
    return each.measure, number


def _tasks(eye: EyeResult, diabetes: bool | None) -> _Line:
    """Blank where the eye is no part of a task."""
    retinopathy = eye.grade in GRADES_WITH_RETINOPATHY
    answers = {
        "task_a": None if retinopathy or eye.oedema else diabetes,
        "task_b": None if diabetes is False or eye.oedema else retinopathy,
        "task_c": eye.oedema if retinopathy and diabetes is not False else None,
    }
    return {task: {True: "yes", False: "no", None: ""}[answer] for task, answer in answers.items()}
