"""Text on its way into the database: which identifiers and notes are accepted, and JSON."""

import unicodedata

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.inputs.text import LONGEST_NOTE

LONGEST_ID = 100
LONGEST_NAME = 200


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def checked_id(patient_id: str) -> str:
    # Pasted text brings invisible marks along, which would make a second patient with the same ID to the eye.
    visible = patient_id if patient_id.isascii() else "".join(c for c in patient_id if unicodedata.category(c) != "Cf")
    if not (checked := _checked(" ".join(unicodedata.normalize("NFC", visible).split()), "patient ID", LONGEST_ID)):
        raise RefusedError("The patient ID is blank. Type the number that the clinic uses for this patient.")
    return checked


def checked_name(name: str) -> str:
    return _checked(name.strip(), "name", LONGEST_NAME)


def checked_note(note: str) -> str:
    return _checked(note.strip(), "note", LONGEST_NOTE, allowed="\r\n\t")


def _checked(text: str, what: str, longest: int, allowed: str = "") -> str:
    if len(text) > longest:
        raise RefusedError(f"The {what} is longer than {longest} characters. Shorten it.")
    if not text.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") and c not in allowed for c in text):
        raise RefusedError(f"The {what} holds a control character or undecodable text. Type it again.")
    return text
