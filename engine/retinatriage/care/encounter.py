"""One encounter as it is typed: its day, its values, the eye exam that was done at it, and a note."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from retinatriage.inputs.catalogue import CATALOGUE, GRADES
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.kinds import NO_YES, YES_NO_SPELLINGS, Choice, Day, Text
from retinatriage.inputs.text import UnreadableError
from retinatriage.inputs.typed_dates import read_period, whole_day
from retinatriage.inputs.vision import EYES

if TYPE_CHECKING:
    from retinatriage.care.record import Chart, Exam, Record
    from retinatriage.care.result import Assessment

VISIT_DATE, NOTE, TREATED = "visit date", "visit note", "exam treated"
GRADE = {eye: f"{eye} eye grade" for eye in EYES}
OEDEMA = {eye: f"{eye} eye oedema" for eye in EYES}
EXAM_FIELDS = (*(names[eye] for eye in EYES for names in (GRADE, OEDEMA)), TREATED)

_ANSWERS = {True: "yes", False: "no", None: ""}
_UNGRADED = "Grade both eyes. If this one could not be seen, choose ungradable."


def _specs() -> list[Choice | Day | Text]:
    grades = CATALOGUE["last_exam_grade"]
    assert isinstance(grades, Choice)
    return [
        Day(VISIT_DATE, "Visit date"),
        *(Choice(GRADE[eye], f"{eye.title()} eye grade", GRADES, grades.spellings) for eye in EYES),
        *(Choice(OEDEMA[eye], f"{eye.title()} macular oedema", NO_YES, YES_NO_SPELLINGS) for eye in EYES),
        Choice(TREATED, "Treated and stable", NO_YES, YES_NO_SPELLINGS),
        Text(NOTE, "Note"),
    ]


FIELDS = {spec.name: spec for spec in _specs()}
"""What an encounter holds beside the inputs. Each name has a space, which no input's has."""


@dataclass(frozen=True)
class Encounter:
    given: Checked
    """The inputs on the encounter's day. Its problems include those of the other fields."""
    exam: "Exam | None" = None
    """While one eye is ungraded, which is a problem, it holds only what must not wait for the other."""
    note: str = ""
    is_backdated: bool = False

    def with_record(
        self, chart: "Chart | None", dates: Mapping[str, date], correcting: "Record[Assessment] | None" = None
    ) -> Checked:
        """Join the encounter to the patient's record, as saving it will."""
        if chart is None and not (dates or self.exam):
            return self.given
        from retinatriage.care.plan import known_on, with_record
        from retinatriage.care.record import Chart, Patient, Record

        chart = chart or Chart(Patient(""))
        exams = list(chart.exams)
        if saved := chart.exam_at(correcting) if correcting else None:
            exams.remove(saved)
        if self.exam:
            unsaved = Record(sys.maxsize - 1, chart.patient.id, datetime.now(UTC), "", self.exam)
            exams.append(replace(saved, content=self.exam) if saved else unsaved)
        chart = replace(chart, exams=tuple(exams))
        if self.is_backdated and not correcting:
            chart = known_on(chart, self.given.today)
        return with_record(self.given, chart, dates, correcting)


def read_encounter(typed: Mapping[str, str], day: date | None = None) -> Encounter:
    """Check the inputs and the `FIELDS`. Without a visit date, the encounter is on `day`, or else today."""
    today, problems = date.today(), dict[str, str]()
    if VISIT_DATE in typed:
        try:
            day = _visit_date(typed, today)
        except UnreadableError as error:
            problems[VISIT_DATE] = str(error)
    given = check({name: text for name, text in typed.items() if name not in FIELDS}, day)
    exam = None
    if any(name in typed for name in EXAM_FIELDS):
        problems |= {name: _UNGRADED for name in GRADE.values() if name not in typed}
        if typed.get(TREATED) == "yes" and "proliferative" not in map(typed.get, GRADE.values()):
            problems[TREATED] = "This is for proliferative disease, which neither eye has. Untick it."
        exam = _exam(typed, given.today)
    given = replace(given, problems={**problems, **given.problems})
    return Encounter(given, exam, typed.get(NOTE, ""), given.today < today)


def as_typed(chart: "Chart", visit: "Record[Assessment]") -> dict[str, str]:
    """Return the text that gives a saved encounter again, all but its date."""
    typed = {name: entry.typed for name, entry in visit.content.inputs.items() if not entry.derived_from}
    typed[NOTE] = visit.content.note
    return {name: text for name, text in (typed | exam_as_typed(chart, visit)).items() if text}


def exam_as_typed(chart: "Chart", visit: "Record[Assessment]") -> dict[str, str]:
    """Return the text of each of the `EXAM_FIELDS`, for a visit's exam as it now stands."""
    typed = dict.fromkeys(EXAM_FIELDS, "")
    if saved := chart.exam_at(visit):
        exam = saved.content
        for eye, result in zip(EYES, (exam.right, exam.left), strict=True):
            typed |= {GRADE[eye]: result.grade, OEDEMA[eye]: _ANSWERS[result.oedema]}
        typed[TREATED] = "yes" if exam.stable_treated else ""
    return typed


def _visit_date(typed: Mapping[str, str], today: date) -> date:
    day = whole_day(read_period(typed[VISIT_DATE], today))
    if day > today:
        raise UnreadableError(f"{day} is in the future. Leave it blank for today.")
    return day


def _exam(typed: Mapping[str, str], day: date) -> "Exam | None":
    from retinatriage.care.record import Exam, EyeResult

    oedema = {eye: {"yes": True, "no": False}.get(typed.get(OEDEMA[eye], "")) for eye in EYES}
    graded = [typed[name] for name in GRADE.values() if name in typed]
    if len(graded) < len(EYES) and set(graded) <= {"none"} and not any(oedema.values()):
        return None
    # Disease in the one eye that is graded so far already decides the action.
    stand_in = graded[0] if graded else "ungradable"
    right, left = (EyeResult(typed.get(GRADE[eye], stand_in), oedema[eye]) for eye in EYES)
    return Exam(day, right, left, stable_treated=typed.get(TREATED) == "yes" and "proliferative" in graded)
