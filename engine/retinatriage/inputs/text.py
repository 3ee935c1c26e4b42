"""How typed text is compared, and the words that stand for no value."""

import re
import unicodedata

LONGEST_TEXT = 100
LONGEST_NOTE = 2000

_BLANK = re.compile(
    r"[-–—.?*_/\\]*|#?n[/.]?a\.?|nan|nat|<na>|null|\(null\)|\\n|nil|none|missing|blank|\(blank\)|u|unk|unknown|nk|n/k"
    r"|nd|n/d|nt|n/t|nr|n/r|tnp|qns|never|pending|declined|refused|cancell?ed|nodata|unable(?:to(?:test|obtain))?"
    r"|not(?:done|known|recorded|available|measured|tested|stated|applicable|performed|taken|assessed|specified|onfile)"
    r"|dna|didnotattend|(?:not|never)(?:screened|examined|graded|seen)|no(?:result|exam|record)"
    r"|awaiting(?:grading|results?)?"
)


class UnreadableError(ValueError):
    """Text that is no possible value of its input. The message gives the likely fix."""


def fold(text: str) -> str:
    """Return the form in which spellings are compared: letter case, spaces and the micro sign do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").split())


def is_blank(text: str) -> bool:
    """Tell whether a file's text says only that there is no value, as “N/A” and “not done” do."""
    return bool(_BLANK.fullmatch(fold(text)))
