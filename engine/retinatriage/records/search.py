"""The index of IDs and names. It holds runs of one to three letters, so any part of any script can be found."""

from retinatriage.records.driver import Database
from retinatriage.records.text import LONGEST_NAME, words

# `words` drops these marks from users' text, along with all that means something in a query.
_WHOLE, _START, _ANYWHERE = "«{}»", "«{}", "{}"


def index(db: Database, patient: int) -> None:
    """Bring a patient's entry up to date, with the IDs and names of those merged into them."""
    rows = db.execute("SELECT id || ' ' || name FROM patients WHERE number = ?1 OR merged_into = ?1", [patient])
    marked = [_WHOLE.format(word) for (text,) in rows for word in words(text)]
    grams = {gram for word in marked for size in (1, 2, 3) for gram in _grams(word, size)} - {"«", "»"}
    unindex(db, patient)
    db.execute(
        "INSERT INTO search (rowid, grams, words) VALUES (?, ?, ?)", [patient, " ".join(sorted(grams)), "".join(marked)]
    )


def unindex(db: Database, patient: int) -> None:
    db.execute("DELETE FROM search WHERE rowid = ?", [patient])


def matches(db: Database, text: str, limit: int) -> list[int]:
    """Patients who have every word: whole words first, then beginnings, then any part; newest first within each."""
    found: dict[int, None] = {}
    wanted = words(text[:LONGEST_NAME])
    for form in (_WHOLE, _START, _ANYWHERE):
        if wanted and len(found) < limit:
            parts = [form.format(word) for word in wanted]
            grams = {f'"{gram}"' for part in parts for gram in _grams(part, min(3, len(part)))}
            rows = db.execute(
                f"SELECT rowid FROM search(?) WHERE {' AND '.join(['instr(words, ?)'] * len(parts))}"
                " ORDER BY rowid DESC LIMIT ?",
                [" ".join(grams), *parts, limit],
            )
            found |= dict.fromkeys(number for (number,) in rows)
    return list(found)[:limit]


def _grams(word: str, size: int) -> list[str]:
    return [word[start : start + size] for start in range(len(word) - size + 1)]
