"""The one reader of eye exam results: ICDR grades, UK R, M and P codes, AI graders' verdicts, and billing codes."""

import re
from collections.abc import Iterable, Iterator
from math import nan
from typing import NamedTuple

from retinatriage.inputs.catalogue import BEST_GRADE_FIRST, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vocabulary import answer_words

PRESENT = "present"
"""Retinopathy of no stated grade."""
AT_MOST_MILD = "mild at worst"
"""What a grader that looks only for referable disease says of the rest."""
NO_EYE = "no eye"
NO_EXAM = "no exam"
"""The appointment was missed, cancelled or declined, so its date is not that of an exam."""
SETTLED_BY_AN_EXAM = ("any_dr", "referable_dr", "eye_dr", "eye_dmo")

_BEST_FIRST = (NO_EYE, "none", "", NO_EXAM, AT_MOST_MILD, PRESENT, *BEST_GRADE_FIRST[1:])
"""One clear eye beside an unknown one is no clear exam."""

# ICD-10-CM, E08 to E13: the fifth character is the grade, the sixth the oedema, and the seventh the eye.
_ICD = re.compile(r"\be(?:0[89]|1[013])\.?3([1-5])([1-59])([1239]?)\b", re.IGNORECASE)
_ICD_GRADES = {"1": "dr", "2": "mild", "3": "moderate", "4": "severe", "5": "proliferative"}
_ICD_DETAILS = {"1": "dme", "5": "stable", "9": "without dme"}
_ICD_EYES = {"1": "right", "2": "left", "3": "both"}
_UK_CODES = re.compile(r"\b(r[0-6][aslh]?)?(m[012][sa]?)?(p[01]?)?\b", re.IGNORECASE)
_SIGN = re.compile(r"(?:(?<=[a-z])|\s*\()([-+])(?:ve)?\)?(?=\s*(?:$|[,;/]))|(?:^|\s)([-+])ve\b", re.IGNORECASE)
_BREAK = re.compile(r"[,;|]|\s[-–/]\s|\.\s|(?<=[0-9])/")
_SIDE = re.compile(r"\b(?:(right|od|re|r)|(left|os|le|l)|(both|ou|be|bilateral|bilaterally))\b")
_NEXT_LABEL = re.compile(
    r"(:\s*\w+)\s+(?=(?:diabetic )?(?:n?pdr|dr|dm[eo]|csm[eo]|retinopathy|maculopathy|macular o?edema)\s*:)",
    re.IGNORECASE,
)
_NOTHING_TO_GRADE = re.compile(
    r"\b(?:no|not|without) (?:(?:diabetic|retinopathy|dr|eye|fundus|left|right) )*"
    r"(?:result|exam|screen|image|photo|grade\b|recall|review|repeat|return|retest|rescreen|diabetes|diabetic$)"
    r"|\bno (?:left |right )?eyes?\b|(?:^|[,;] ?|\b(?:right|left|eye|o[dsu]|[rl]e?)\W+)not (?:seen|found|noted)",
    re.IGNORECASE,
)
"""“No result” is not the “no” that means a clear exam."""

_UNGRADABLE = r"(?:un(?:grade?able|assessable|readable)|no (?:grade?able|assessable|view))"
_GRADED_APART = r"(?:dme|macula|dr|referable|threatening)"
_SHORTENED = [
    (re.compile(rf"\b(?:{pattern})\b"), word)
    for pattern, word in (
        (r"o e|on examination", ""),
        (r"either|each", "both"),
        (r"(?:retinopathy|dr) (?:eye )?(?:screening|screen|exam)|on (?=images?|photos?|exam)|fundus|dm", ""),
        (r"diabetic|diabetes|apparent|evidence|signs?|of|any|the|is|was|eyes?|seen|found|noted|type [12]", ""),
        (r"mellitus|exam|screening|screen|result|grade|very|early|in|images?|photos?|unspecified", ""),
        (r"(?:repeat|recall|rescreen|retest|review|return|routine|annual)(?: (?:(?:12|24) months|[12] years?))?", ""),
        (r"non ?proliferative", "npdr"),
        (r"nv[de]|neovasculari[sz]ation|new vessels", "pdr"),
        (r"pre ?proliferative|ppdr", "severe"),
        (r"retinopathy", "dr"),
        (r"clinically significant|(?:non )?(?:cent(?:er|re) involv\w+|n?ci)", ""),
        (r"macular o?edema|maculopathy|dmo|csm[eo]", "dme"),
        (r"more than mild|mtm|rdr|mtmdr|referr?able", "referable"),
        (r"(?:vision|sight) threatening|[vs]tdr", "threatening"),
        (r"non ?referr?able|nrdr", "no referable"),
        (r"not yes|no for|without|not|none|nil|w o", "no"),
        (r"no (right|left)", r"\1 no"),
        (r"no (?:treated|stable|laser|prp)|untreated|unstable", ""),
        # Where the adjective follows its noun, as in “sin retinopatía proliferativa”, it is denied too.
        (r"no dr (?=proliferative|severe|moderate)", "no "),
        (r"(?<=referable) +dr|(?<=threatening) +dr|(?<=npdr) +dr|(?<=proliferative) +dr", ""),
        # In “DME ungradable” the noun says what could not be graded, and not what was found.
        (rf"(?<!no ){_GRADED_APART} {_UNGRADABLE}|{_UNGRADABLE} (?:for )?{_GRADED_APART}(?= ,|$)", "ungradable"),
    )
]
_OF_SCREENING = r"(?:appointment|appt|eye|exam|(?:diabetic )?(?:(?:dr|retinopathy|retinal) )?(?:screening|clinic))"
_NO_EXAM = re.compile(
    rf"(?:patient |pt )?(?:{_OF_SCREENING} )*"
    r"(?:no ?show(?:ed)?|dna|fta|cna|(?:did not|could not|failed to|unable to) attend"
    r"|not (?:done|attended|performed|screened|examined|seen|completed)|never(?: screened| examined| seen| done)?"
    r"|no exam|cancell?ed|missed|declined|refused|(?:re)?scheduled|(?:re)?booked|postponed|ordered|due|overdue)"
    rf"(?: {_OF_SCREENING})*(?: by \w+)?"
)
_NOUN = r"(?:dr|npdr|dme|referable|threatening|proliferative|pdr)"
# A code that spans two grades, or that England and Scotland use differently, takes the worse.
_TERMS = [
    (re.compile(rf"(?:{pattern})(?: |$)"), meanings.split())
    for pattern, meanings in (
        (r"r0|normal|wnl|within normal limits|clear|nad|nodr|healthy|no abnormalit(?:y|ies)|20(?:23|25|33)f", "none"),
        (r"unremarkable", "none"),
        (r"r1|mild|minimal|background|bdr|microaneurysms? only", "mild"),
        (r"r2l|moderate|mod", "moderate"),
        (r"r2h|severe", "severe"),
        (r"r2", "severe inexact"),
        (r"r3s", "proliferative stable"),
        (r"r3a", "proliferative active"),
        (r"r3|r4|(?:high risk )?(?:proliferative|pdr)", "proliferative"),
        (r"r5|enucleat\w+|prosthe\w+|artificial", "missing"),
        (rf"r6|u|{_UNGRADABLE}", "ungradable"),
        (
            r"(?:quality )?(?:inadequate|insufficient)(?: quality)?|poor (?:quality|view)|technical failure",
            "ungradable",
        ),
        (r"m0", "no-dme"),
        (r"m[12][sa]?|dme(?: yes)?", "dme"),
        (r"referable(?: yes)?", "moderate inexact"),
        (r"threatening(?: yes)?", "severe inexact"),
        (r"dr|npdr|yes(?: for)?|202[246]f", "present"),
        (r"p1?|(?:s p |post |previous )?(?:prp|laser|photocoagulation)(?: scars?)?|treated", "laser"),
        (r"stable|quiescent|inactive|regressed|involuted", "stable"),
        (r"active", "active"),
        (r"p0|with|and|to|grade?able", ""),
    )
]
_DENIED = re.compile(rf"no ({_NOUN}(?: (?:or|nor) {_NOUN})*)(?: yes)?(?: |$)|({_NOUN}) no(?: (?!{_NOUN})|$)|no$")
_DENIALS = {"dr": "none", "npdr": "none", "dme": "no-dme", "referable": "no-referable"}


class EyeFinding(NamedTuple):
    grade: str
    """The worse eye's: one of `GRADES`, `PRESENT`, `AT_MOST_MILD`, `NO_EYE` or `NO_EXAM`. Empty if none is stated."""
    oedema: str = ""
    """Yes, no, or empty where the text does not say."""
    treated: bool = False
    """Whether the text says that the disease is treated and stable, as R3S and P1 do."""
    right: str = ""
    """As `grade`, where the text tells the eyes apart."""
    left: str = ""
    inexact: bool = False
    """Whether the text spans several grades."""
    at_least_mild: bool = False
    """Whether retinopathy was seen in an eye that could not be graded in full."""

    @property
    def is_active(self) -> bool:
        """Whether there is referable retinopathy that is not said to be stable."""
        return self.grade in GRADES_WITH_RETINOPATHY[1:] and not self.treated

    def shows(self, outcome: str) -> float:
        """Return 1 for a case of one of `SETTLED_BY_AN_EXAM`, 0 for a non-case, and NaN where this does not say."""
        if self.oedema == "yes":
            return 1
        if outcome == "eye_dmo":
            return 0 if self.oedema or self.grade == "none" else nan
        referable = outcome == "referable_dr"
        cases = GRADES_WITH_RETINOPATHY[1:] if referable else (*GRADES_WITH_RETINOPATHY, PRESENT)
        others = ("none", "mild", AT_MOST_MILD) if referable else ("none",)
        if self.grade in cases or self.treated:
            return 1
        return 0 if self.grade in others else nan


def read_finding(text: str) -> EyeFinding | None:
    """Read an exam's result. Return `None` if any word of it is not understood, or if it is a bare number."""
    if len(text) > LONGEST_TEXT or "?" in text:
        return None
    if _NO_EXAM.fullmatch(" ".join(answer_words(text))):
        return EyeFinding(NO_EXAM)
    if _NOTHING_TO_GRADE.search(text):
        return None
    said: dict[str, set[str]] = {"right": set(), "left": set(), "both": set(), "": set()}
    for side, words in _by_side(_shortened(text)):
        if (meanings := _meanings(words)) is None:
            return None
        said[side] |= meanings
    if not (said["right"] or said["left"] or said["both"]):
        return _finding(said[""])
    eyes = [_finding(said[eye] | said["both"] | said[""]) for eye in ("right", "left")]
    if not any(eyes):
        return None
    right, left = (eye or EyeFinding("") for eye in eyes)
    return worse_finding([right, left])._replace(right=right.grade, left=left.grade)


def eye_named(text: str) -> str:
    """Return “right” or “left” for any name of one eye, and nothing for other text."""
    match = _SIDE.fullmatch(_shortened(text[:LONGEST_TEXT]))
    return ("right", "left", "")[(match.lastindex or 1) - 1] if match else ""


def worse_grade(grades: Iterable[str]) -> str:
    return max(grades, key=_BEST_FIRST.index)


def worse_finding(findings: Iterable[EyeFinding]) -> EyeFinding:
    """Combine the findings of two eyes. Disease is stable only if neither eye's is active."""
    findings = list(findings)
    grade = worse_grade(each.grade for each in findings)
    return EyeFinding(
        grade,
        oedema=max((each.oedema for each in findings), key=("", "no", "yes").index),
        treated=any(each.treated for each in findings) and not any(each.is_active for each in findings),
        inexact=any(each.inexact and each.grade == grade for each in findings),
        at_least_mild=any(each.at_least_mild for each in findings),
    )


def of_either(right: float, left: float) -> float:
    """Combine two eyes' outcomes: either eye makes a case, and only both make a non-case."""
    return 1 if 1 in (right, left) else right + left


def is_graded(findings: Iterable[EyeFinding | None]) -> bool:
    """Tell whether results say more than yes and no."""
    return any(each and (each.oedema or each.grade in (*GRADES_WITH_RETINOPATHY, AT_MOST_MILD)) for each in findings)


def _shortened(text: str) -> str:
    """Rewrite a result in few English words, with a comma between its clauses."""
    text = _NEXT_LABEL.sub(r"\1, ", _ICD.sub(_icd_in_words, text))
    text = re.sub(r"(?i)\bw/ ", "with ", text)
    text = _UK_CODES.sub(lambda codes: " ".join(filter(None, codes.groups())), text)
    text = _SIGN.sub(lambda sign: " yes" if "+" in sign.groups() else " no", text)
    text = " , ".join(" ".join(answer_words(clause)) for clause in _BREAK.split(text))
    for pattern, word in _SHORTENED:
        text = " ".join(pattern.sub(word, text).split())
    return text


def _icd_in_words(code: re.Match[str]) -> str:
    grade, detail, eye = code.groups()
    return f"{_ICD_GRADES[grade]} {_ICD_DETAILS.get(detail, 'active')} {_ICD_EYES.get(eye, '')}"


def _by_side(text: str) -> Iterator[tuple[str, str]]:
    """Pair each part with its eye, which stands either before every part or after every part."""
    marks = list(_SIDE.finditer(text))
    sides = [("right", "left", "both")[(mark.lastindex or 1) - 1] for mark in marks]
    clauses = text.split(",")
    if clauses[1:] and all(len(_SIDE.findall(clause)) == 1 for clause in clauses):
        # Each clause names its own eye, wherever in it.
        return zip(sides, (" ".join(_SIDE.sub("", clause).split()) for clause in clauses), strict=True)
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(text)]
    parts = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    eye_first = not parts[0].strip() or parts[0].strip().endswith(",")
    return zip(["", *sides] if eye_first else [*sides, ""], parts, strict=True)


def _meanings(text: str) -> set[str] | None:
    meanings: set[str] = set()
    for clause in text.split(","):
        rest = clause.strip()
        while rest:
            if match := _DENIED.match(rest):
                nouns = (match[1] or match[2] or "dr").split()
                meanings.update(_DENIALS[noun] for noun in nouns if noun in _DENIALS)
            else:
                matches = ((pattern.match(rest), words) for pattern, words in _TERMS)
                match, words = next((each for each in matches if each[0]), (None, []))
                if not match:
                    return None
                meanings.update(words)
            rest = rest[match.end() :]
    return meanings


def _finding(meanings: set[str]) -> EyeFinding | None:
    """Sum up what is said of one eye."""
    oedema = "yes" if "dme" in meanings else "no" if "no-dme" in meanings else ""
    if stated := meanings.intersection(BEST_GRADE_FIRST[1:]):
        grade = worse_grade(stated)
    else:
        others = {"present": PRESENT, "none": "none", "no-referable": AT_MOST_MILD, "laser": PRESENT, "missing": NO_EYE}
        grade = next((grade for meaning, grade in others.items() if meaning in meanings), "")
    if not (grade or oedema):
        return None
    if grade == "proliferative":
        treated = "stable" in meanings and "active" not in meanings
    else:
        treated = "laser" in meanings and grade in ("none", "mild") and oedema != "yes"
    at_least_mild = grade == "ungradable" and not meanings.isdisjoint(("mild", "present"))
    return EyeFinding(grade, oedema, treated, inexact="inexact" in meanings, at_least_mild=at_least_mild)
