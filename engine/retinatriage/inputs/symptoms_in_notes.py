"""Eye symptoms, as notes tell of them. A red flag that may be new counts as sudden until somebody has asked."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from retinatriage.inputs.mentions import CLAUSE_BREAK, affirmed

STEMS = (
    *("floater", "flash", "curtain", "cobweb", "pain", "t see", "to see", "blind", "eyesight", "black spot"),
    *("visual loss", "mosca", "destello", "súbit", "subit", "repentin", "ocular", "flottant", "brutal", "soudain"),
    *("blitze", "plötzlich", "augenschmerz", "shadow", "veil"),
    *("blurr", "distort", "bleed", "laser", "inject", "wavy"),
)
"""A note with none of these, and with neither “vision” nor “sight”, tells of none."""

# The long patterns are compiled on first use, since most lists have no notes.
_EYE = r"(?:(?:the|his|her|my|one|both|left|right|l|r|lt|rt|red) ){0,3}eyes?"
_SIGHT = r"(?:vision|(?:eye)?sight)"
_SIGHT_OF_AN_EYE = rf"{_SIGHT} (?:(?:(?:in|from|out of) )?{_EYE}|since|at all|today)"
_OF_SEEING = rf"(?:\w+ ){{0,3}}(?:{_SIGHT}|visual loss|blind\w*)"
_NOT_OF_SEEING = (
    r"(?! (?:plan|insurance|cover(?:ed|age)?|test(?:ing)?|screen(?:ing)?|check(?:up)?|exam(?:ination)?|clinic"
    r"|assessment|care)s?\b)"
)
_SYMPTOM = (
    r"floaters?|cobwebs?|(?<!hot )flashes|flashing lights?|curtain(?! (?:shop|maker|fitter))"
    r"|black spots? in (?:\w+ ){0,2}(?:vision|eye)"
    rf"|(?:shadow|veil) (?:over|across|in) (?:{_EYE}|(?:\w+ )?{_SIGHT})"
    rf"|eye pain|pain (?:in|behind) {_EYE}|painful {_EYE}"
    rf"|(?:lost|loss of) (?:\w+ )?{_SIGHT}|(?:{_SIGHT}|visual) (?:\w+ )?(?:loss|lost|gone|went)|(?:gone|went) blind"
)
_RED_FLAG = (
    rf"(?<!\bsin )(?<!\bsem )(?<!\bsans )(?<!\bkeine )(?<!\bkein )(?<!\bni )(?<!\bpas de )\b(?:{_SYMPTOM}"
    rf"|(?:sudden\w*|acute) {_OF_SEEING}|new(?! (?:patient|pt|glasses)\b) {_OF_SEEING}{_NOT_OF_SEEING}"
    rf"|(?:cannot|can ?not|can ?t|unable to) see(?= (?:out of|from|with|in) {_EYE}| since| anything| at all| today|$)"
    rf"|no {_SIGHT_OF_AN_EYE}|{_SIGHT} (?:\w+ ){{0,2}}suddenly"
    r"|moscas volantes|destellos|dol?or ocular|p[eé]rdi?d?a (?:s[uú]bita|repentina) de (?:la )?vis\w+"
    r"|corps flottants|perte (?:brutale|soudaine) de (?:la )?(?:vue|vision)"
    r"|(?:licht)?blitze|augenschmerz\w*|plötzlich\w* seh\w+)\b"
)
_OTHER_TROUBLE = (
    rf"\b(?:(?:blurr\w+|distorted|double|reduced|worse\w*|deteriorating) {_SIGHT}"
    rf"|{_SIGHT} (?:\w+ ){{0,2}}(?:blurr\w+|distorted|worse\w*|dropped|deteriorat\w+)"
    rf"|(?:bleed\w*|laser|injections?) (?:\w+ ){{0,2}}{_EYE}"
    r"|eye (?:bleed\w*|laser|injections?)|wavy lines|(?:previous|past|had) prp)\b"
)
"""No emergency, but somebody has to read it."""
_NO_SIGHT = re.compile(rf"(?i)(?<=\bno) (?={_SIGHT_OF_AN_EYE}\b)")
"""The space in “no vision in the left eye”, which is no denial. As a no-break space it parts the cue from its word."""

_ASSOCIATED_SYMPTOM = (
    rf"(?:blurr\w+|double) {_SIGHT}|(?:{_SIGHT}|visual) (?:changes?|disturbances?)"
    r"|pain|redness|headaches?|ha|shadows?|blurring|diplopia|itching|burning|discharge|tearing|photophobia"
)
_PREFIX = r"(?:(?:any|new|sudden|further|recent|history of|h/o|c/o) ){0,3}"
_ANY_SYMPTOM = rf"(?:{_SYMPTOM}|{_ASSOCIATED_SYMPTOM})\b"
# Only symptoms share a denial across a slash, which also parts statements, as in “no answer/new floaters”.
_ITEM = (
    rf"(?:(?:{_SYMPTOM})(?: ?/ ?{_PREFIX}{_ANY_SYMPTOM}){{1,8}}"
    rf"|{_ANY_SYMPTOM}(?: ?/ ?{_ANY_SYMPTOM}){{0,8}}|[a-z]+\b)"
)
_OR = rf"(?:, {_ITEM}){{0,6}},? n?or {_PREFIX}{_ITEM}"
_AND = rf"(?:, |,? and | & ){_ITEM}(?= ?(?:[,;.)\n]|$| (?:and|n?or|&) ))"
_WARNED = r"(?:warned|counsell?ed) of|(?:warned|advised|counsell?ed|educated) (?:about|on|re|regarding)"
_NOT_REPORTED = (
    rf"(?i)\b(?:(?:denie[sd]|(?:{_WARNED})(?= {_PREFIX}{_ANY_SYMPTOM})) {_PREFIX}{_ITEM}(?:{_OR}|{_AND}){{0,8}}"
    rf"|(?:no|nil|without|w/o) {_PREFIX}{_ITEM}(?:{_OR}){{0,8}})"
)
"""After a bare “no”, a comma or an “and” may begin what the patient does have, as in “no pain, floaters”."""
_ONSET = re.compile(
    rf"(?i)(?: (?:in |over )?{_EYE})? (?:start|began|onset|x ?[0-9]|still|(?:for|since) [0-9]+ days?"
    r"|since (?:last (?:night|week)|this morning|the weekend|\w+day))"
)
_END_OF_SENTENCE = re.compile(r" *(?:[;.)\n]|$)")

_AGE = re.compile(r"\b(?:aged? [0-9]+ y\w*|[0-9]+ ?y\w* old)\b|^[0-9]{2} ?y\w* (?!ago|of|h)")
_OF_LONG_STANDING = re.compile(
    r"\b(?:long ?standing|chronic|old|resolved|years?|yrs?|childhood|(?:advised|warned) to|if (?!worse))\b"
)
_SOUNDS_SETTLED = re.compile(r"\b(?:stable|unchanged|gradual\w*|history|hx|h o)\b")
_YEAR = re.compile(r"\b(?:19|20)[0-9]{2}\b")
_IS_SUDDEN = re.compile(r"\b(?:sudden\w*|acute\w*)\b")
_IS_NEW = re.compile(
    r"\b(?:new|more|worse|today|yesterday|last night|this morning|hours?|hrs?|days?|weeks?|wks?|[0-9] (?:7|52))\b"
)


class Symptoms(NamedTuple):
    """The clauses of a note that affirm trouble with the eyes."""

    new: Sequence[str] = ()
    """Red flags that may be new."""
    other: Sequence[str] = ()

    def said_to_be_new(self) -> "Symptoms":
        return Symptoms([clause for clause in self.new if _IS_NEW.search(clause.lower())])


def symptoms_in(note: str) -> Symptoms:
    new, other = list[str](), list[str]()
    reported = re.sub(_NOT_REPORTED, _without_denied_symptoms, _NO_SIGHT.sub("\N{NO-BREAK SPACE}", note))
    for clause in CLAUSE_BREAK.split(affirmed(reported)):
        written = " ".join(re.findall(r"\w+", clause.lower()))
        if re.search(_RED_FLAG, written) and _may_be_new(_AGE.sub("", written)):
            new.append(" ".join(clause.split()))
        elif re.search(_RED_FLAG, written) or re.search(_OTHER_TROUBLE, written):
            other.append(" ".join(clause.split()))
    return Symptoms(new, other)


def _without_denied_symptoms(denial: re.Match[str]) -> str:
    """Leave other denials for `affirmed`. One that may run on into a complaint ends at its first comma.

    A list is plainly denied if a red flag opens it or “or” closes it, and no onset follows. Any other must end
    its sentence, unlike “denies pain, floaters, left eye”.
    """
    written = denial[0].lower()
    if not re.search(_RED_FLAG, written):
        return denial[0]
    if re.search(_RED_FLAG, written.partition(",")[0]) or re.search(r"\bn?or\b", written.rpartition(",")[2]):
        is_denied = not _ONSET.match(denial.string, denial.end())
    else:
        is_denied = bool(_END_OF_SENTENCE.match(denial.string, denial.end()))
    return " " if is_denied else "".join(denial[0].partition(",")[1:]) or " "


def _may_be_new(clause: str) -> bool:
    if _IS_NEW.search(clause):
        return True
    # In January, last year may be last week.
    years = [int(year) for year in _YEAR.findall(clause)]
    if _OF_LONG_STANDING.search(clause) or (years and max(years) < date.today().year - 1):
        return False
    return bool(_IS_SUDDEN.search(clause)) or not _SOUNDS_SETTLED.search(clause)
