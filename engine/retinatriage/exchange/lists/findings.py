"""Columns that say what eye exams found, and what several of them add up to in each row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import Column, RawColumn, as_setting
from retinatriage.exchange.lists.headers import GRADE_COLUMNS, Meaning
from retinatriage.exchange.lists.values import as_written, read_choice
from retinatriage.inputs.catalogue import CATALOGUE, GRADES, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.cells import BLANK, YES, Cell, code, is_missing, read_cell, tidy, yes_or_no
from retinatriage.inputs.grades import (
    AT_MOST_MILD,
    NO_EXAM,
    NO_EYE,
    PRESENT,
    EyeFinding,
    read_finding,
    worse_finding,
    worse_grade,
)
from retinatriage.inputs.kinds import Choice, Entry
from retinatriage.inputs.mentions import CLAUSE_BREAK
from retinatriage.inputs.numbers import is_bare
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vision import EYES

_NO_YES = ("no", "yes")
_DEPENDS_ON_THE_SCALE = "its grades are numbers, whose meaning depends on the scale."
_WHEN = re.compile(r"(?i) (?:on |x ?)?[0-9].*| (?:again|today|twice)$")
_OF_THE_NEXT_EXAM = re.compile(r"(?i)due|booked|scheduled|ordered|declined|refused")
_POOR_IMAGE = re.compile(r"inadequate|insufficient|poor|unusable|unacceptable|fail", re.IGNORECASE)
_SURELY_A_GRADE = re.compile(
    r"r[0-4][ashl]?m[012]|^r[0-4][ashl]?$|pdr|bdr|r[eé]tinopat|prolif|mtmdr|nodr$|^e1[013]\.?3"
)


def read_grades(raw: RawColumn) -> Column:
    """Read a column of results, which may also speak of oedema, treatment, either eye or a missed exam."""
    codes = raw.legend(_result, GRADES)
    if not codes and raw.mostly(is_bare):
        return raw.ask(_DEPENDS_ON_THE_SCALE, _scales(raw.codes))

    def read(text: str) -> tuple[EyeFinding | None, Cell]:
        text = codes.get(code(text), codes.get(yes_or_no(text), tidy(text)))
        if found := read_finding(text):
            return _at_its_worst(found), Cell(remark=_remark(text, found))
        if is_missing(text):
            return None, BLANK
        # “PDR with vitreous haemorrhage” is a question, and urgent whatever the answer.
        problem = f"“{text[:LONGEST_TEXT]}” is not a result that the app understands. Ask what the exam found."
        return _worst_clause(text), Cell(problem=problem)

    both = raw.texts.map(read)
    name, cells = raw.meaning.name, both.map(lambda pair: pair[1])
    return Column(raw.header, Meaning(name, as_setting(codes)), {name: cells}, findings=both.map(lambda pair: pair[0]))


def read_oedema(raw: RawColumn) -> Column:
    """Read whether there is oedema. Where the macula could not be graded, a grade of none is no clear exam."""
    spec = CATALOGUE["known_oedema"]
    assert isinstance(spec, Choice)

    def in_short(text: str) -> str:
        found = None if yes_or_no(text) else read_finding(text)
        if found and found.grade in ("none", "ungradable", NO_EXAM, NO_EYE) and not found.oedema:
            return "no" if found.grade == "none" else ""
        return found.oedema if found and found.oedema else text

    column = read_choice(replace(raw, texts=raw.texts.map(in_short)), spec)
    ungraded = raw.texts.map(lambda text: EyeFinding("ungradable") if _says_ungradable(text) else None)
    return replace(column, findings=ungraded) if any(ungraded.values) and not column.doubt else column


def read_laser(raw: RawColumn) -> Column:
    """Read whether an eye has laser scars. Whether its disease is stable then follows from its grade."""
    answers = raw.texts.map(
        lambda text: {"p": "yes", "p1": "yes", "p0": "no"}.get(code(text)) or yes_or_no(text) or text
    )
    cells = answers.map(lambda text: read_cell("stable_treated", text, as_written, raw.today))
    return Column(raw.header, Meaning("laser"), {"laser": cells})


def read_attendance(raw: RawColumn) -> Column:
    missed = raw.texts.map(lambda text: EyeFinding(NO_EXAM) if is_absence(text, raw.header) else None)
    return Column(raw.header, Meaning("attendance"), findings=missed)


def read_image_quality(raw: RawColumn) -> Column:
    """Read whether the images could be graded. If not, a grade of none beside them is no clear exam."""
    failed = "yes" if re.search("(?i)un(?:grad|assess)", raw.header) else "no"

    def read(text: str) -> EyeFinding | None:
        is_poor = _POOR_IMAGE.match(text) or yes_or_no(text) == failed or _says_ungradable(text)
        return EyeFinding("ungradable") if is_poor else None

    return Column(raw.header, Meaning("image_quality"), findings=raw.texts.map(read))


def is_referred(finding: EyeFinding | None) -> bool:
    """Tell whether a finding is itself a reason for a referral."""
    return finding is not None and (finding.is_active or finding.oedema == "yes")


def is_missed(text: str) -> bool:
    """Tell whether a cell says that an exam did not take place."""
    return read_finding(text) == EyeFinding(NO_EXAM)


def is_absence(text: str, header: str) -> bool:
    """Tell whether a status says that an appointment fell through. “Overdue” and “Booked” are about the next exam."""
    if answer := yes_or_no(text):
        if is_missed(header):
            return answer == "yes"
        if answer == "no" and "attended" in header.lower():
            return True
    return tells_of_absence(text)


def tells_of_absence(text: str) -> bool:
    """Tell whether any clause says that an appointment fell through, as in “Rang twice. Did not attend on 3 May”."""
    clauses = (_WHEN.sub("", clause).strip() for clause in CLAUSE_BREAK.split(text))
    return any(is_missed(clause) and not _OF_THE_NEXT_EXAM.search(clause) for clause in clauses)


def is_graded_text(text: str) -> bool:
    """Tell whether a cell words a finding otherwise than as yes or no."""
    has_words = any(map(str.isalpha, text))
    return has_words and not yes_or_no(text) and read_finding(text) not in (None, EyeFinding(NO_EXAM))


def is_surely_a_grade(text: str) -> bool:
    """Tell whether a cell is a grade of retinopathy whatever its header, as “R1M0” is and “mild” is not."""
    return bool(_SURELY_A_GRADE.search(code(text))) and is_graded_text(text)


def read_outcome(raw: RawColumn) -> Column:
    codes, present = raw.legend(_result, _NO_YES), raw.codes
    unclear = [
        code(text) for text in raw.counts if code(text) not in codes and not _result(text) and not is_missed(text)
    ]
    unclear = list(dict.fromkeys(unclear))
    if not codes and unclear and all(map(str.isdigit, unclear)):
        if "0" in present or unclear != ["2"]:
            return raw.ask(_DEPENDS_ON_THE_SCALE, _scales(present))
        return raw.ask_which_way(("1", "2"), _NO_YES)
    if not codes and len(unclear) == len(present) == 2 and all(map(str.isalpha, unclear)):
        return raw.ask_which_way(sorted(unclear), _NO_YES)
    return Column(raw.header, Meaning(raw.meaning.name, as_setting(codes)))


def outcomes(raw: RawColumn) -> Coded[EyeFinding | None]:
    """Read the exam results that a model is checked against. None is set aside: one that cannot be read is refused."""
    if (column := read_outcome(raw)).doubt:
        raise RefusedError(column.question)
    codes = raw.legend(_result, _NO_YES)

    def read(text: str) -> EyeFinding | None:
        result = codes.get(code(text), _result(text))
        if not result and code(text) not in codes and not is_missing(text) and not is_missed(text):
            raise RefusedError(
                f"Outcome “{raw.header}”: “{text[:40]}” is neither yes, no nor a grade. Write one of those, leave "
                f'it blank where there was no exam, or state the codes: --column "{raw.header}=outcome:1=yes,2=no".'
            )
        return read_finding(result)

    return raw.texts.map(read)


class Said(NamedTuple):
    """What one cell says of one eye, or of both."""

    eye: str
    finding: EyeFinding | None
    cell: Cell = BLANK


def exam_cells(said: Sequence[Said], lasered: bool = False) -> dict[str, Cell]:
    """Sum up all that a row says of an exam, as cells of the inputs that describe one."""
    findings = [each.finding for each in said if each.finding]
    eyes = {eye: _grade_of(eye, said) for eye in EYES}
    whole = [each.finding.grade for each in said if each.finding and not each.eye and each.finding.grade]
    stated = [grade for grade in (*whole, worse_grade(eyes.values())) if grade]
    # A missed exam says nothing against a result in another column.
    grade = worse_grade([each for each in stated if each != NO_EXAM] or stated or [""])
    cells = {f"{eye}_grade": _grade_cell(own) for eye, own in eyes.items()} | {"last_exam_grade": _grade_cell(grade)}
    if grade in GRADES and grade not in whole:
        source = next(f"{eye}_grade" for eye, own in eyes.items() if own == grade)
        cells["last_exam_grade"] = Cell(Entry(grade, grade, derived_from=source))

    overall = worse_finding(findings) if findings else EyeFinding("")
    active = any(each.is_active or each.oedema == "yes" for each in findings)
    grades = [*whole, *eyes.values()]
    # One eye's “M0” says nothing of an eye that was not seen.
    one_unseen = any(eyes.values()) and not {"", "ungradable"}.isdisjoint(eyes.values())
    if overall.oedema == "yes" or (overall.oedema and not one_unseen):
        cells["known_oedema"] = Cell(Entry(overall.oedema, overall.oedema))
    if overall.treated or (lasered and grade in ("none", "mild") and not active):
        cells["stable_treated"] = YES
    seen = overall.at_least_mild or any(each in GRADES_WITH_RETINOPATHY for each in grades)
    hidden = grade == "ungradable" and seen
    if hidden or (grade not in GRADES_WITH_RETINOPATHY and (PRESENT in grades or (lasered and grade != "none"))):
        cells["known_retinopathy"] = YES

    remarks = " ".join(dict.fromkeys(each.cell.remark for each in said if each.cell.remark))
    cells["last_exam_grade"] = cells["last_exam_grade"]._replace(remark=remarks)
    for each in said:
        if each.cell.problem:
            _add_problem(cells, each)
    if grade == NO_EXAM:
        cells["last_exam_date"] = BLANK
    return cells


def said_by(column: Column, eyes: Coded[str] | None) -> Coded[tuple[Said, ...]]:
    """Split each of a column's findings by eye. `eyes` gives the eye that each row is about."""
    assert column.findings
    name = column.meaning.name
    cells = column.inputs[name] if name in GRADE_COLUMNS else column.findings.map(lambda _: BLANK)
    own_eye = name.removesuffix("_grade") if name in GRADE_COLUMNS[1:] else ""

    def split(finding: EyeFinding | None, cell: Cell, row_eye: str = "") -> tuple[Said, ...]:
        eye = own_eye or row_eye
        if finding and not eye and (finding.right or finding.left):
            sides = zip(EYES, (finding.right, finding.left), strict=True)
            return tuple(Said(side, finding._replace(grade=grade), cell) for side, grade in sides)
        return (Said(eye, finding, cell),) if finding or any(cell) else ()

    return combine(split, column.findings, cells, *([eyes] if eyes and name in GRADE_COLUMNS else []))


def _add_problem(cells: dict[str, Cell], said: Said) -> None:
    """Put a problem where it hides no disease that another cell shows. Beside it, no exam is clear."""
    grade = cells["last_exam_grade"].entry
    if not grade or grade.typed == "none":
        cells["last_exam_grade"] = said.cell if not said.eye else BLANK
    if said.eye and not cells[f"{said.eye}_grade"].entry:
        cells[f"{said.eye}_grade"] = said.cell
    elif not cells["last_exam_grade"].problem:
        cells["known_retinopathy"] = said.cell
    cells.pop("stable_treated", None)


def _says_ungradable(text: str) -> bool:
    found = read_finding(text)
    return found is not None and found.grade == "ungradable"


def _grade_of(eye: str, said: Sequence[Said]) -> str:
    grades = [each.finding.grade for each in said if each.eye == eye and each.finding and each.finding.grade]
    return worse_grade(grades) if grades else ""


def _grade_cell(grade: str) -> Cell:
    return Cell(Entry(grade, grade)) if grade in GRADES else BLANK


def _at_its_worst(found: EyeFinding) -> EyeFinding:
    """Take a verdict of none or mild as mild, as any code that spans two grades takes the worse."""
    grade, right, left = ("mild" if each == AT_MOST_MILD else each for each in (found.grade, found.right, found.left))
    return found._replace(grade=grade, right=right, left=left)


def _remark(text: str, found: EyeFinding) -> str:
    if found.grade == NO_EXAM:
        return f"“{text}”: no exam took place."
    if NO_EYE in (found.grade, found.right, found.left):
        return f"“{text}”: an eye is missing."
    if found.grade == AT_MOST_MILD:
        return f"“{text}” is mild at worst, and is taken as mild."
    return f"“{text}” is taken as {found.grade}." if found.inexact else ""


def _worst_clause(text: str) -> EyeFinding | None:
    """Return any referable disease that a part of the text plainly states."""
    found = (read_finding(clause) for clause in CLAUSE_BREAK.split(text))
    referable = [each for each in found if each and is_referred(each)]
    return worse_finding(referable) if referable else None


def _result(text: str) -> str:
    """Return the text in a form that `read_finding` reads, or nothing if there is none."""
    text = yes_or_no(text) or text
    return text if read_finding(text) and not is_missed(text) else ""


def _scales(present: Sequence[str]) -> list[str]:
    """List ICDR's five grades from 0 and from 1, and England's R0 to R3, as far as they fit."""
    scales = [dict(zip(map(str, range(first, first + 5)), GRADES, strict=False)) for first in (0, 1)]
    scales.append({str(r): f"R{r}" for r in range(4)})
    numbers = set(filter(str.isdigit, present))
    return [as_setting(scale) for scale in [each for each in scales if numbers <= each.keys()] or scales[:1]]
