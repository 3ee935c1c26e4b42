"""Which parts of free text speak of the patient. A cue reaches only as far as its own phrase, never the whole text."""

import re

RELATIVE = (
    r"(?:(?:grand)?(?:mother|father|parent)|mum|mom|dad|sister|brother|sibling|son|daughter|aunt|uncle|wife|husband"
    r"|spouse|partner)(?:['’]?s)?"
)
CLAUSE_BREAK = re.compile(r"[,;|\n+()\[\]]|[.:]\s|\s[-–]\s|\b(?:with|and)\b", re.IGNORECASE)
FAMILY_HISTORY = r"(?:family (?:history|hx|h/o)|f/?hx?)"

_QUALIFIER = (
    r"(?:apparent|evidence|signs?|history|h/o|known|of|any|diabetic|mild|moderate|severe|background"
    r"|(?:non-? ?|pre-?)?proliferative|clinically|significant|macular?|vitreous|kidney|chronic):?"
)
_CONDITION = rf"(?:{_QUALIFIER} ){{0,6}}\w+"
_DENIED_BEFORE = (
    rf"\b(?:no|not|without|w/o|denies|negative for) {_CONDITION}"
    rf"(?:(?:, {_CONDITION}){{0,4}},? n?or {_CONDITION}){{0,4}}"
)
_DENIED_AFTER = r"\b\w+(?: (?:is )?(?:not present|not detected|absent|ruled out)|: ?(?:no|none))(?= ?(?:[,;.)\n]|$))"

_GRADED = r"(?:mild|moderate|severe|(?:non-? ?|pre-?)?proliferative|n?pdr|dm[eo]|r[1-4])"
_NEW_SUBJECT = r"\b(?:but|however|due to|because|known|now|patient|pt)\b"
_REPORTS = r"(?:report(?!edly)|say|said|phone|rang|call|ring|tell|told|state|notice)"
"""What a relative reports is taken to be about the patient."""
_OF_A_RELATIVE = (
    rf"(?:\b{FAMILY_HISTORY}|(?:^|(?<=[,;.(\n])) ?{RELATIVE}(?! {_REPORTS}))\b"
    rf"(?: ?[-:(])?(?:(?!{_NEW_SUBJECT})[^,;.:\n]){{0,80}}"
)
# A laboratory's standing comment lists complications with commas. A grade after a comma is a new statement.
_A_TOPIC = (
    r"\b(?:risks? (?:of|for)|screening for|(?:education|counsell?(?:ed|ing)) (?:on|about|for|regarding))\b"
    rf"(?:(?!{_NEW_SUBJECT}|[-,] {_GRADED}|\b(?:with|from|show\w*|found)\b)[^;.:\n]){{0,150}}+"
    rf"(?!: ?(?:{_GRADED}|positive|abnormal))"
)
_NOT_AFFIRMED = re.compile("|".join((_OF_A_RELATIVE, _A_TOPIC, _DENIED_BEFORE, _DENIED_AFTER)), re.IGNORECASE)
_INSULIN = re.compile(
    r"\b(insulin[aes]?|lantus|levemir|tresiba|toujeo|basaglar|abasaglar|semglee|humalog|novolog|novorapid|novomix"
    r"|apidra|fiasp|lyumjev|admelog|humulin|novolin|insulatard|actrapid|afrezza|soliqua|suliqua|xultophy|ryzodeg"
    r"|mixtard|insuman|glargine|detemir|degludec|lispro|aspart|glulisine)\b",
    re.IGNORECASE,
)
_NOT_INSULIN = re.compile(r"needle|insulin syringe|insulin.like|non.?insulin", re.IGNORECASE)


def affirmed(text: str) -> str:
    """Return the text less what it denies, says of a relative, or names only as a risk or a topic."""
    return _NOT_AFFIRMED.sub(" ", text)


def names_insulin(text: str) -> bool:
    return bool(_INSULIN.search(text)) and not _NOT_INSULIN.search(text)
