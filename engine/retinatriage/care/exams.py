"""What a patient's eye exams add up to: the last one, the one before, and the findings that stay known."""

from collections.abc import Mapping, Sequence
from datetime import date

from retinatriage.care.observations import EXAM, Fact, Observation, entry_of
from retinatriage.care.rulebook import FOR_REFERABLE_DISEASE
from retinatriage.inputs.catalogue import BEST_GRADE_FIRST, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.typed_dates import period_of
from retinatriage.inputs.vision import EYES, Eye

SCREENS_APART_DAYS = 183
"""Two clear exams that lie closer are one screen, repeated or entered twice."""

_GRADES = ("last_exam_grade", "right_grade", "left_grade")
_PREVIOUS = "previous_exam_clear"


def exam_facts(observed: Sequence[Observation]) -> dict[str, Fact]:
    """Return the facts that stand for the inputs in `ANSWERED_WITH_AN_EXAM`."""
    exams = [each for each in observed if each.typed("last_exam_date") or each.typed("last_exam_grade")]
    last = last_exam(exams)
    facts = {name: fact for name in EXAM if (fact := last.facts.get(name)) and fact.entry} if last else {}
    answers = {
        "stable_treated": _treated_since(last, observed),
        _PREVIOUS: _previous_exam_clear(last, exams, observed),
        "known_retinopathy": _known_retinopathy(last, observed),
        "known_oedema": _known_oedema(observed),
    }
    return facts | {name: fact for name, fact in answers.items() if fact}


def last_exam(exams: Sequence[Observation]) -> Observation | None:
    """Return the latest exam. Where it is unclear which of two came last, the worse one stands."""
    if len(exams) < 2:
        return exams[0] if exams else None
    dated = [exam for exam in exams if held_on(exam)]
    latest = max(dated, key=lambda exam: (held_on(exam), _severity(exam), len(exam.entries(EXAM))), default=None)
    since = held_on(latest) if latest else ""
    undated = [exam for exam in exams if not held_on(exam) and str(exam.facts["last_exam_grade"].day) > since]
    if not latest:
        return max(undated, key=_severity)
    around = [exam for exam in dated if held_on(exam) < since <= held_by(exam)]
    worst = max([latest, *around, *undated], key=_severity)
    # An exam that may be the later one and has no result is not answered by a result that was on record before it.
    unanswered = (exam for exam in around if _severity(exam) < 0 and exam.number > worst.number)
    is_referable = worst.typed("last_exam_grade") not in ("none", "mild")
    return worst if is_referable else next((exam for exam in unanswered if since < held_by(exam)), worst)


def held_on(exam: Observation) -> str:
    """Return the exam's day in ISO form, which is empty if it is unknown. Of a month or a year, it is the first."""
    fact = exam.facts.get("last_exam_date")
    return str(fact.entry.value) if fact and fact.entry else ""


def held_by(exam: Observation) -> str:
    """As `held_on`, the latest day that a month or a year may mean. That is not after the day when it was entered."""
    fact = exam.facts.get("last_exam_date")
    if not (fact and fact.entry) or fact.entry.typed == fact.entry.value:
        return held_on(exam)
    return max(held_on(exam), str(min(period_of(fact.entry).last, fact.day)))


def shows_retinopathy(observation: Observation) -> bool:
    graded = any(observation.typed(name) in GRADES_WITH_RETINOPATHY for name in _GRADES)
    return graded or observation.typed("stable_treated") == "yes"


def shows_referable_disease(exam: Observation) -> bool:
    return exam.typed("last_exam_grade") in FOR_REFERABLE_DISEASE or exam.typed("known_oedema") == "yes"


def oedema_by_eye(observed: Sequence[Observation], facts: Mapping[str, Fact]) -> dict[Eye, bool]:
    """Return what the last exam says of each eye's oedema, and the side of any earlier oedema that still stands."""
    if not any(each.oedema for each in observed):
        return {}
    last = facts["last_exam_date"].source if "last_exam_date" in facts else None
    stands = "known_oedema" in facts and facts["known_oedema"].entry == entry_of("known_oedema", "yes")
    recorded = sorted((each for each in observed if each.oedema), key=lambda exam: exam.day)
    latest = {eye: exam for exam in recorded for eye in exam.oedema}
    return {
        eye: exam.oedema[eye]
        for eye, exam in latest.items()
        if (stands if exam.oedema[eye] else last and held_on(exam) == held_on(last))
    }


def _severity(exam: Observation) -> int:
    grade = exam.typed("last_exam_grade")
    return BEST_GRADE_FIRST.index(grade) if grade else -1


def _newest(observed: Sequence[Observation], name: str) -> Fact | None:
    facts = [each.facts[name] for each in reversed(observed) if each.typed(name)]
    return max(facts, key=lambda fact: fact.day, default=None)


def _answer(name: str, typed: str, day: date, source: Observation) -> Fact:
    return Fact(entry_of(name, typed), day, source)


def _said_beside(last: Observation, observed: Sequence[Observation], name: str, answer: str) -> Fact | None:
    citing = (each for each in observed if held_on(each) == held_on(last) and each.typed(name) == answer)
    return next((each.facts[name] for each in citing), None)


def _treated_since(last: Observation | None, observed: Sequence[Observation]) -> Fact | None:
    """An answer that cites no exam holds until the next one."""
    said = _newest([each for each in observed if not held_on(each)], "stable_treated")
    return said if said and str(said.day) >= (held_by(last) if last else "") else None


def _previous_exam_clear(
    last: Observation | None, exams: Sequence[Observation], observed: Sequence[Observation]
) -> Fact | None:
    """A yes needs every exam back to the last round of screening to be clear, and nobody to have answered no."""
    said = _newest(observed, _PREVIOUS)
    if not last or not held_on(last):
        return said
    if denied := _said_beside(last, observed, _PREVIOUS, "no"):
        return denied
    earlier = [exam for exam in exams if "" < held_on(exam) < held_on(last)]
    for exam in sorted(earlier, key=lambda exam: (held_by(exam), _severity(exam)), reverse=True):
        day = date.fromisoformat(held_by(exam))
        if _severity(exam) > 0 or exam.typed("known_oedema") == "yes":
            return _answer(_PREVIOUS, "no", day, exam)
        if _severity(exam) < 0:
            break
        # A list's year alone is read as its first day, and may be the last exam over again.
        may_be_the_same = held_on(exam) == f"{held_on(last)[:4]}-01-01"
        if (date.fromisoformat(held_on(last)) - day).days >= SCREENS_APART_DAYS and not may_be_the_same:
            return _answer(_PREVIOUS, "yes", day, exam)
    # A yes allows a longer wait, so it holds only for the exam beside which it was given.
    if said and said.source.typed(_PREVIOUS) == "yes":
        return _said_beside(last, observed, _PREVIOUS, "yes")
    return said


def _known_retinopathy(last: Observation | None, observed: Sequence[Observation]) -> Fact | None:
    """Retinopathy that was graded stays known. A bare yes stands until a clinician answers no."""
    name = "known_retinopathy"
    if graded := [each for each in observed if shows_retinopathy(each)]:
        newest = graded[-1]
        return _answer(name, "yes", min(newest.facts[each].day for each in newest.entries(EXAM)), newest)
    answers = [each for each in observed if each.typed(name)]
    typed_no = max((each.number for each in answers if each.typed(name) == "no" and each.batch is None), default=0)
    if yes := [each for each in answers if each.typed(name) == "yes" and each.number > typed_no]:
        return yes[-1].facts[name]
    # An earlier no does not stand in for the result of a later exam.
    if last and not last.typed("last_exam_grade"):
        return _said_beside(last, observed, name, "no")
    return answers[-1].facts[name] if answers else None


def _known_oedema(observed: Sequence[Observation]) -> Fact | None:
    """Oedema stays known until a later exam finds that eye free of it. An answer lifts only an earlier answer."""
    name = "known_oedema"
    recorded = sorted((each for each in observed if each.oedema), key=lambda exam: exam.day)
    latest = {eye: exam for exam in recorded for eye in exam.oedema}
    answers = [each for each in observed if each.typed(name) and not each.oedema]
    said = max(reversed(answers), key=_answered_on, default=None)
    swollen = [exam for eye, exam in latest.items() if exam.oedema[eye]]
    if swollen:
        exam = max(swollen, key=lambda exam: exam.day)
        lifted = said and said.typed(name) == "no" and held_on(said) > held_on(exam)
        return said.facts[name] if said and lifted else _answer(name, "yes", exam.day, exam)
    if len(latest) == len(EYES):
        exam = min(latest.values(), key=lambda exam: exam.day)
        if not said or (exam.day, exam.number) > (_answered_on(said)[0], said.number):
            return _answer(name, "no", exam.day, exam)
    return said.facts[name] if said else None


def _answered_on(observation: Observation) -> tuple[date, bool]:
    """An answer about oedema dates from the exam that it cites. Of two on one day in a file, a yes stands."""
    is_yes = observation.typed("known_oedema") == "yes"
    cited = held_by(observation) if is_yes else held_on(observation)
    day = date.fromisoformat(cited) if cited else observation.facts["known_oedema"].day
    return day, observation.batch is not None and is_yes
