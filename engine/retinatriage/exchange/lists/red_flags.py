"""Red-flag symptoms, as notes tell of them. One that may be new counts as a sudden symptom until somebody has asked."""

import re

from retinatriage.exchange.lists.findings import CLAUSE_BREAK

STEMS = (
    *("floater", "flash", "curtain", "cobweb", "pain", "t see", "to see", "blind", "eyesight", "black spot"),
    *("visual loss", "mosca", "destello", "súbit", "subit", "repentin", "ocular", "flottant", "brutal", "soudain"),
    *("blitze", "plötzlich", "augenschmerz", "shadow", "veil"),
)
"""A note with none of these, and with neither “vision” nor “sight”, tells of none."""

_EYE = r"(?:(?:the|his|her|my|one|both|left|right|l|r|lt|rt|red) ){0,3}eyes?"
_SIGHT = r"(?:vision|(?:eye)?sight)"
_RED_FLAG = re.compile(
    r"(?<!\bsin )(?<!\bsem )(?<!\bsans )(?<!\bkeine )(?<!\bkein )(?<!\bni )(?<!\bpas de )\b(?:"
    r"floaters?|cobwebs?|(?<!hot )flashes|flashing lights?|curtain|black spots? in (?:\w+ ){0,2}(?:vision|eye)"
    rf"|(?:shadow|veil) (?:over|across|in) (?:{_EYE}|(?:\w+ )?{_SIGHT})"
    rf"|eye pain|pain (?:in|behind) {_EYE}|painful {_EYE}"
    rf"|(?:sudden\w*|acute|new) (?:\w+ ){{0,3}}(?:{_SIGHT}|visual loss|blind\w*)(?! (?:plan|insurance|cover|test))"
    rf"|(?:lost|loss of) (?:\w+ )?{_SIGHT}|(?:{_SIGHT}|visual) (?:\w+ )?(?:loss|lost|gone|went)|(?:gone|went) blind"
    rf"|(?:cannot|can ?not|can ?t|unable to) see(?= (?:out of|from|with|in) {_EYE}| since| anything| at all| today|$)"
    r"|moscas volantes|destellos|dol?or ocular|p[eé]rdi?d?a (?:s[uú]bita|repentina) de (?:la )?vis\w+"
    r"|corps flottants|perte (?:brutale|soudaine) de (?:la )?(?:vue|vision)"
    r"|(?:licht)?blitze|augenschmerz\w*|plötzlich\w* seh\w+)\b"
)
_OF_LONG_STANDING = re.compile(
    r"\b(?:long ?standing|chronic|old|resolved|stable|unchanged|gradual\w*|history|hx|h o|years?|yrs?|childhood"
    r"|(?:19|20)[0-9]{2}|advised|warned|if)\b"
)
_IS_NEW = re.compile(r"\b(?:new|more|worse|today|yesterday|last night|this (?:morning|week))\b")


def red_flag_in(text: str) -> tuple[str, bool]:
    """Return the clause that names a red flag, or nothing, and whether it may be new. `text` holds no denials."""
    found = "", False
    for clause in CLAUSE_BREAK.split(text):
        written = " ".join(re.findall(r"\w+", clause.lower()))
        if _RED_FLAG.search(written):
            found = " ".join(clause.split()), bool(_IS_NEW.search(written) or not _OF_LONG_STANDING.search(written))
            if found[1]:
                break
    return found
