"""What a status, a name or a note says of a patient's death."""

import re
from collections.abc import Iterable

from retinatriage.inputs.cells import BLANK, Cell
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.mentions import RELATIVE
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vocabulary import answer_words

_RELATIVE = re.compile(
    rf"{RELATIVE}|family|kin|carer|friend|madre|padre|espos[oa]|marido|mere|pere|mari|epouse|mutter|vater|mae|pai"
)

_DEAD = re.compile(
    r"(?:(?:patient|pt|inactive|deducted|left|removed) )*(?:deceased|dead|died|death|rip|expired|passed away)"
    r"(?: confirmed| verified| patients?| on| in)?(?: [0-9].*| [a-z]{3,9} [0-9].*)?"
)
_MENTION = re.compile(r"(?<!not )\b(?:deceased|died|passed away|(?:patient|pt) (?:passed(?! [a-z])|expired|is dead))\b")
_CLAUSE_BREAK = re.compile(r"[,;|\n()\[\]*]|[.:]\s|\s[-–]\s")


def says_dead(text: str) -> bool:
    """Tell whether a text says that and nothing else, but for a date."""
    return len(text) <= LONGEST_TEXT and bool(_DEAD.fullmatch(" ".join(answer_words(text))))


def death_in(text: str) -> Cell:
    """Read a death that a clause states. One that is only mentioned is a question, unless it is a relative's."""
    found, of_a_relative, after_a_relative = BLANK, False, False
    for place, clause in enumerate(_CLAUSE_BREAK.split(text)):
        words = answer_words(clause)
        if says_dead(clause):
            if of_a_relative:
                continue
            # A phone can be dead, a card expired, and “lost her husband (died 2026)” is no news of her.
            if after_a_relative or (place and words in (["dead"], ["expired"], ["rip"])):
                found = maybe_dead(text)
            else:
                return Cell(Entry("yes", "yes"))
        elif mention := _MENTION.search(" ".join(words)):
            subject = mention.string[: mention.start()].split()[-2:]
            if not names_a_relative(subject):
                found = maybe_dead(clause)
        # As in “Mother: deceased”.
        after_a_relative = names_a_relative(words[-1:])
        of_a_relative = after_a_relative and len(words) == 1
    return found


def death_in_name(name: str) -> Cell:
    """Read a mark such as “Ann Madeup (DECEASED)”. Any other is a question, since Rip is a name too."""
    if names_a_relative(answer_words(name.partition("(")[2])):
        return BLANK
    if "deceased" in name.lower():
        return Cell(Entry("yes", "yes"), remark="The name says so.")
    parts = _CLAUSE_BREAK.split(name.replace(",", ""))
    return maybe_dead(name) if parts[1:] and any(map(says_dead, parts)) else BLANK


def names_a_relative(words: Iterable[str]) -> bool:
    return any(map(_RELATIVE.fullmatch, words))


def maybe_dead(text: str) -> Cell:
    return Cell(problem=f"“{text.strip()[:LONGEST_TEXT]}” may mean that the patient has died. Check before calling.")
