"""What a status, a name or a note says of a patient's death."""

import re
from collections.abc import Iterable, Sequence

from retinatriage.inputs.cells import BLANK, YES, Cell
from retinatriage.inputs.mentions import RELATIVE
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vocabulary import answer_words

_RELATIVE = re.compile(
    rf"{RELATIVE}|family|kin|nok|fhx?|carer|friend|neighbou?r|child|baby|twin|cousin|nephew|niece|grand(?:son|daughter)"
    r"|madre|padre|espos[oa]|marido|mere|pere|mari|epouse|mutter|vater|mae|pai"
)

_DEAD = re.compile(
    r"(?:(?:patient|pt|inactive|deducted|left|removed) )*(?:deceased|dead|died|death|rip|expired|passed away)"
    r"(?: confirmed| verified| patients?| on| in)?(?: [0-9].*| [a-z]{3,9} [0-9].*)?"
)
_MENTION = re.compile(r"(?<!not )\b(?:deceased|died|passed away|(?:patient|pt) (?:passed(?! [a-z])|expired|is dead))\b")
_STATUS = re.compile(r"patient|pt|status|inactive|deducted|left|removed|reason|do not (?:call|contact|recall)|[0-9 ]+")
_SENTENCE_BREAK = re.compile(r"[;|\n]|\.\s")
_CLAUSE_BREAK = re.compile(r"[,;|\n()\[\]*]|[.:]\s|\s[-–]\s")


def says_dead(text: str) -> bool:
    """Tell whether a text says that and nothing else, but for a date."""
    return len(text) <= LONGEST_TEXT and bool(_DEAD.fullmatch(" ".join(answer_words(text))))


def death_in(text: str) -> Cell:
    """Read a death that a clause states. One that is only mentioned, or that may be another's, is a question."""
    found, after_a_relative = BLANK, False
    for sentence in _SENTENCE_BREAK.split(text):
        clauses = [(clause, words) for clause in _CLAUSE_BREAK.split(sentence) if (words := answer_words(clause))]
        for place, (clause, words) in enumerate(clauses):
            if says_dead(clause):
                before = clauses[place - 1][1] if place else []
                after = clauses[place + 1][1] if place + 1 < len(clauses) else []
                is_doubtful = after_a_relative or _may_have_another_subject(before, words, after)
                if words[0] in ("patient", "pt") or not is_doubtful:
                    return YES
                # “Mother: deceased” needs no asking.
                if not (len(before) == 1 and names_a_relative(before)):
                    found = maybe_dead(text)
            elif mention := _MENTION.search(" ".join(words)):
                subject = mention.string[: mention.start()].split()[-2:]
                if not names_a_relative(subject):
                    found = maybe_dead(clause)
            after_a_relative = after_a_relative or names_a_relative(words)
    return found


def _may_have_another_subject(before: Sequence[str], death: Sequence[str], after: Sequence[str]) -> bool:
    """Tell whether the clauses around a death name its subject, as in “phone: dead” or “deceased - her husband”."""
    if before and not _STATUS.fullmatch(" ".join(before)):
        return True
    only_a_relative = len(after) <= 2 and names_a_relative(after) and "per" not in after
    return only_a_relative or (death[0] == "expired" and bool(after))


def death_in_name(name: str) -> Cell:
    """Read a mark such as “Ann Madeup (DECEASED)”. Any other is a question, since Rip is a name too."""
    if names_a_relative(answer_words(name.partition("(")[2])):
        return BLANK
    if "deceased" in name.lower():
        return YES._replace(remark="The name says so.")
    parts = _CLAUSE_BREAK.split(name.replace(",", ""))
    return maybe_dead(name) if parts[1:] and any(map(says_dead, parts)) else BLANK


def names_a_relative(words: Iterable[str]) -> bool:
    return any(map(_RELATIVE.fullmatch, words))


def maybe_dead(text: str) -> Cell:
    return Cell(problem=f"“{text.strip()[:LONGEST_TEXT]}” may mean that the patient has died. Check before calling.")
