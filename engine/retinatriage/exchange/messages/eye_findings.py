"""From a file's graded exams and diagnoses to the inputs of the last eye exam."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from retinatriage.exchange.messages.code_lists import answer_for
from retinatriage.exchange.messages.eye_words import RETINOPATHY, coded_finding, for_eye, worst
from retinatriage.exchange.messages.lab_patient import Draft, of_day
from retinatriage.exchange.messages.notes import ask_about_procedures
from retinatriage.exchange.messages.statements import UNFINISHED, Result, Status, Subject
from retinatriage.exchange.messages.versions import standing
from retinatriage.inputs.catalogue import EYE_GRADES, GRADES
from retinatriage.inputs.grades import AT_MOST_MILD, NO_EXAM, NO_EYE, PRESENT, EyeFinding, read_finding, worse_finding
from retinatriage.inputs.grades import worse_grade as worse
from retinatriage.inputs.text import is_blank
from retinatriage.inputs.vision import EYES, Eye

EXAM_RESULTS = ("last_exam_grade", *EYE_GRADES, "known_oedema")
"""The inputs whose results are read together, as eye exams."""
REFERABLE = ("moderate", "severe", "proliferative")

_UK_GRADE = re.compile(r"R[0-4][ASHL]?M[012]\w{0,3}")


class Dated(NamedTuple):
    finding: EyeFinding
    day: date | None
    diagnosis: str = ""
    """Its name. Empty for the result of an exam."""

    @property
    def grade(self) -> str:
        return self.finding.grade


def take_eye_findings(
    draft: Draft, person: Subject, results: Mapping[str, list[Result]], unmapped: list[Result], diagnoses: list[Dated]
) -> None:
    """Take each eye's latest exam, or a diagnosis that is worse. `unmapped` holds results that may be exams."""
    exams, unread = _read_exams(draft, person, results)
    unread += [draft.day_of(result.when) or date.max for result in unmapped]
    if exams or diagnoses:
        exams += _exported_exam(draft)
        # What has no date cannot be outdated by a later exam.
        lasting = diagnoses + [exam for exam in exams if not exam.day and exam.grade in RETINOPATHY]
        latest = {eye: _latest(_of_eye(exams, eye)) for eye in EYES}
        chosen = {eye: _graver(latest[eye], _worst(_of_eye(lasting, eye))) for eye in EYES}
        _take_grades(draft, chosen, latest, max(unread, default=None))
        _take_known_disease(draft, exams, diagnoses)
        _ask_about_improvement(draft, exams)
    ask_about_procedures(draft, person, max([*unread, *(exam.day or date.min for exam in exams)], default=date.min))


def _read_exams(draft: Draft, person: Subject, tests: Mapping[str, list[Result]]) -> tuple[list[Dated], list[date]]:
    """Return the exams that are understood, and the days of those that are not."""
    read, unread = [], []
    for name, results in tests.items():
        final = standing(results, person.cancelled)
        for result in final:
            finding = _finding(name, result)
            if finding and finding.grade != NO_EXAM and draft.is_past(result.when):
                read.append(Dated(finding, draft.day_of(result.when)))
            elif finding and finding.grade != NO_EXAM:
                unread.append((result, "is dated in the future"))
            elif not (finding or is_blank(result.value)):
                unread.append((result, "is not understood"))
        settled = {(result.when, result.eye) for result in final}
        for result in (each for each in results if each.status in UNFINISHED and each.value):
            if result.order not in person.cancelled and (result.when, result.eye) not in settled:
                unread.append((result, result.status.value))
    newest = max((exam.day or date.min for exam in read), default=date.min)
    unread += ((result, "states no grade") for result in _without_a_grade(draft, person, tests, newest))
    days = []
    for result, why in unread:
        quoted = f", “{result.value}”," if result.value else ""
        problem = f"The eye result{of_day(result.when)}{quoted} {why}. Enter the exam's grade."
        if (day := draft.day_of(result.when) or date.max) >= newest:
            draft.ask("last_exam_grade", problem)
            days.append(day)
        else:
            draft.problems.append(problem)
    return read, days


def _without_a_grade(draft: Draft, person: Subject, tests: Mapping[str, list[Result]], newest: date) -> list[Result]:
    """Return the blank results of a later exam than the `newest` that was read. It may have been ungradable."""
    results = (result for name, own in tests.items() if name != "known_oedema" for result in own)
    final = (each for each in results if each.status is Status.FINAL and each.order not in person.cancelled)
    later = (each for each in final if (draft.day_of(each.when) or date.min) > newest)
    return [each for each in later if is_blank(each.value) and not _finding("last_exam_grade", each)]


def _finding(name: str, result: Result) -> EyeFinding | None:
    """Return the worst that a result's codes and its words state."""
    words = [answer_for([code]) for code in result.answers]
    words += (code.code for code in result.answers if _UK_GRADE.fullmatch(code.code))
    finding = worst([*map(coded_finding, result.answers), *map(read_finding, (*words, result.value))])
    if finding and name == "known_oedema" and finding.grade != NO_EXAM:
        # The answer is of the macula alone: its “none” or “mild” is no grade of retinopathy.
        oedema = finding.oedema or ("yes" if finding.grade in RETINOPATHY else "no" if finding.grade == "none" else "")
        if not oedema and finding.grade == "ungradable":
            return finding  # Where the macula could not be graded, a grade of none is no clear exam.
        return EyeFinding("", oedema) if oedema else None
    return finding and for_eye(finding, name.removesuffix("_grade") if name in EYE_GRADES else result.eye)


def _exported_exam(draft: Draft) -> list[Dated]:
    """Take back the last exam of this app's own export, so that it is weighed with the file's other findings."""
    names = ("last_exam_grade", *EYE_GRADES, "stable_treated", "last_exam_date")
    grade, right, left, stable, day = (draft.values.pop(name).typed if name in draft.values else "" for name in names)
    if not (grade or right or left):
        return []
    day_of_exam = date.fromisoformat(day) if day else None
    findings = (
        EyeFinding(grade, treated=stable == "yes"),
        EyeFinding(worse([right, left]), "", stable == "yes", right, left),
    )
    return [Dated(finding, day_of_exam) for finding in findings if finding.grade or finding.right or finding.left]


def _of_eye(findings: Iterable[Dated], eye: str) -> list[Dated]:
    """Return what the findings say of one eye. One that names no eye may be of either."""
    of_eye = []
    for dated in findings:
        finding = dated.finding
        if grade := getattr(finding, eye) if finding.right or finding.left else finding.grade:
            of_eye.append(dated._replace(finding=finding._replace(grade=grade)))
    return of_eye


def _latest(exams: Sequence[Dated]) -> Dated | None:
    last_day = max((exam.day or date.min for exam in exams), default=None)
    return _worst([exam for exam in exams if (exam.day or date.min) == last_day])


def _worst(findings: Sequence[Dated]) -> Dated | None:
    """Return the first finding of the worst grade. It is stable only if nothing later, or undated, is active."""
    if not findings:
        return None
    grade = worse(each.grade for each in findings)
    same = sorted((each for each in findings if each.grade == grade), key=lambda each: each.day or date.max)
    stable = max((each for each in same if each.finding.treated), key=lambda each: each.day or date.min, default=None)
    stable_since = (stable and stable.day) or date.min
    active = (each for each in same if not each.finding.treated and (each.day or date.max) >= stable_since)
    return next(active, stable)


def _graver(exam: Dated | None, diagnosis: Dated | None) -> Dated | None:
    """Choose between one eye's latest exam and its worst diagnosis. No exam closes a diagnosis that needs referral."""
    if not (exam and diagnosis):
        return exam or diagnosis
    is_later = bool(diagnosis.day and diagnosis.day > (exam.day or date.min))
    if diagnosis.finding.treated and exam.grade in (*REFERABLE, "ungradable"):
        return diagnosis if is_later else exam
    if worse([exam.grade, diagnosis.grade]) == exam.grade:
        return exam
    return diagnosis if diagnosis.grade in REFERABLE or is_later else exam


def _take_grades(
    draft: Draft, chosen: Mapping[Eye, Dated | None], latest: Mapping[Eye, Dated | None], unread: date | None
) -> None:
    eyes = {eye: dated for eye, dated in chosen.items() if dated}
    if not eyes:
        return
    overall = worse_finding(dated.finding if dated else EyeFinding("") for dated in chosen.values())
    deciding = _worst(list(eyes.values()))
    assert deciding
    needs_referral = overall.grade in (*REFERABLE, "ungradable") and not overall.treated
    if unread and not needs_referral and unread >= (deciding.day or date.min):
        return  # An older, reassuring grade must not pass for a result that was not read.

    # A diagnosis dates a referral, but is no proof of an exam, so it never starts a wait for the next one.
    exam_days = [exam.day for exam in latest.values() if exam and exam.day]
    day = deciding.day if needs_referral else min(exam_days, default=None)
    if day:
        draft.take("last_exam_date", str(day), day, deciding.diagnosis if needs_referral else "")
    if overall.grade == AT_MOST_MILD:
        draft.take("last_exam_grade", "mild", day, "Mild at worst: the grader reports only referable disease")
    elif overall.grade in GRADES:
        draft.take("last_exam_grade", overall.grade, day, deciding.diagnosis)
    if overall.treated:
        draft.take("stable_treated", "yes", day, deciding.diagnosis)

    for eye in EYES:
        dated = eyes.get(eye)
        if dated and dated.grade in GRADES and getattr(dated.finding, eye) == dated.grade:
            draft.take(f"{eye}_grade", dated.grade, day, dated.diagnosis)
        elif not dated and exam_days and not needs_referral and overall.grade != NO_EYE:
            draft.ask(f"{eye}_grade", f"The eye exam of {day} has no grade for the {eye} eye. Enter it.")
        exam = latest[eye]
        if dated and exam and exam.day and dated.diagnosis and exam.day > (dated.day or date.min):
            draft.problems.append(f"The exam of {exam.day} found less than “{dated.diagnosis}”, which still counts.")


def _take_known_disease(draft: Draft, exams: list[Dated], diagnoses: list[Dated]) -> None:
    findings = sorted([*exams, *diagnoses], key=lambda each: each.day or date.max)
    if first := next((each for each in findings if each.grade in RETINOPATHY or each.finding.at_least_mild), None):
        draft.take("known_retinopathy", "yes", first.day, first.diagnosis)
    last_dry = max((exam.day for exam in exams if exam.day and exam.finding.oedema == "no"), default=date.min)
    for swollen in (each for each in findings if each.finding.oedema == "yes"):
        if swollen.diagnosis or (swollen.day or date.max) >= last_dry:
            draft.take("known_oedema", "yes", swollen.day, swollen.diagnosis)
            return


def _ask_about_improvement(draft: Draft, exams: list[Dated]) -> None:
    """A later screening exam does not close the referral that an earlier one called for."""
    grade = draft.typed("last_exam_grade") or PRESENT
    for exam in exams:
        if exam.finding.is_active and worse([grade, exam.grade]) != grade:
            name, found = "last_exam_grade", f"{exam.grade} retinopathy"
        elif exam.finding.oedema == "yes" and "known_oedema" not in draft.values:
            name, found = "known_oedema", "macular oedema"
        else:
            continue
        draft.ask(name, f"An earlier exam, of {exam.day}, found {found}. Check that a specialist has seen it.")
