"""Who is who in a list. An ID is one person, unless its rows disagree about the name or the birth date."""

import re
import unicodedata
from collections import Counter, defaultdict
from hashlib import sha256

import msgspec

APART = "\x1f"
"""Parts an ID from what tells its holders apart. No ID holds a control character."""


def tell_apart(ids: list[str], names: list[str], born: list[str]) -> list[str]:
    """Each row's ID, with a mark after it where different people share it."""
    if len(set(ids)) == len(ids):
        return ids
    counts = Counter(ids)
    holders: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    for row, one in enumerate(ids):
        if one and counts[one] > 1:
            holders[one][row] = " ".join(sorted(re.findall(r"\w+", plain(names[row])))), born[row]
    people = list(ids)
    for one, rows in holders.items():
        if any(len(set(facts) - {""}) > 1 for facts in zip(*rows.values(), strict=True)):
            for row, facts in rows.items():
                people[row] = one + mark(facts)
    return people


def mark(facts: object) -> str:
    return APART + sha256(msgspec.json.encode(facts)).hexdigest()[:32]


def plain(text: str) -> str:
    """Without case, accents or commas."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold().replace(",", " ")
