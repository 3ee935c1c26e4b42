"""Reasons not to invite a patient, as notes give them. A wrong one ends their recalls, so it has to be plain."""

import re

from retinatriage.exchange.lists.deaths import names_a_relative
from retinatriage.inputs.cells import BLANK, Cell
from retinatriage.inputs.exclusions import exclusion_named
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.mentions import CLAUSE_BREAK, RELATIVE, affirmed
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vocabulary import answer_words, split_words

STEMS = (
    *("hospice", "hospiz", "palliat", "paliat", "end of life", "terminally", "moved ", "transferred", "left the"),
    *("left practice", "elsewhere", "not contact", "not call", "n't contact", "n't call", "under ophth", "under hes"),
    *("care of", "opted out", "screening declined", "declined eye", "declined retinal"),
)
"""A note with none of these gives no such reason."""

_SINCE = re.compile(
    r"(?i)^(?:now|currently|enrolled|admitted to|receiving|under(?= hospice| palliative)) |\s(?:since|as of)\s.*"
)
_ABOUT_ANYTHING = re.compile(r"moved|transferred|dnc|(screening )?(declined|opt(ed)? ?out)(( of)? screening)?")
_DENIAL = re.compile(r"(?i)(?:n|no|none|false|n/a)$|not |declined|refused|discharged|ended|revoked")
_HOSPICE = re.compile(r"\b(?:hospice|palliative|end of life|terminally ill)\b")
_NOT_IN_CARE = re.compile(rf"(?i)\b(?:not|no longer) (?:on|in|under) \w+|^{RELATIVE}: .*")


def exclusion_in(text: str) -> Cell:
    """Read a note that is a reason and nothing else. Beside other words it may be qualified, and is a question."""
    clauses = [clause.strip() for clause in CLAUSE_BREAK.split(text) if clause.strip()]
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=False):
        # After “Rang his wife”, a bare “hospice” may be about her.
        if names_a_relative(answer_words(clause)):
            break
        if (reason := _stated(clause)) and not _DENIAL.match(following):
            if len(clauses) == 1 and "?" not in text:
                return Cell(Entry(reason, reason))
            return Cell(problem=f"“{text[:LONGEST_TEXT]}” may mean “{reason}”. Check before calling.")
    own = map(answer_words, CLAUSE_BREAK.split(affirmed(_NOT_IN_CARE.sub("", text))))
    if any(_HOSPICE.search(" ".join(words)) and not names_a_relative(words) for words in own):
        return Cell(problem=f"“{text[:LONGEST_TEXT]}” may mean hospice care. Check before calling.")
    return BLANK


def _stated(clause: str) -> str:
    """In a note, a bare “declined” or “moved” may be about anything."""
    clause = _SINCE.sub("", clause)
    return "" if _ABOUT_ANYTHING.fullmatch(" ".join(split_words(clause))) else exclusion_named(clause)
