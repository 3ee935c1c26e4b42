"""The text of each letter: plain text with named fields. The clinic's own copies lie in the data folder."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, get_args

from retinatriage.errors import RefusedError
from retinatriage.files import write_own
from retinatriage.paths import LETTERS, home, make_home
from retinatriage.pending_audit import defer_event
from retinatriage_resources import RESOURCES

Kind = Literal["invitation", "reminder", "result", "referral", "specialist"]
KINDS: tuple[Kind, ...] = get_args(Kind)
TITLES = {
    "invitation": "Invitation",
    "reminder": "Reminder",
    "result": "Result",
    "referral": "Referral, to the patient",
    "specialist": "Referral, to the specialist",
}
ENGLISH, HEADING = "en", "# "
LONGEST_TEMPLATE = 10_000

_SHARED_FIELDS = (
    *("name", "id", "birth_date", "date", "due_date"),
    *("clinic_name", "clinic_address", "clinic_phone", "clinic_emergency", "clinician"),
)
REQUIRED_FIELDS: dict[Kind, tuple[str, ...]] = {
    "invitation": ("what_to_do",),
    "reminder": ("what_to_do",),
    "result": ("what_to_do", "result", "exam_date"),
    "referral": ("what_to_do",),
    "specialist": ("what_to_do", "reasons", "findings"),
}
"""Those without which a letter would not say what the plan says."""
_FIELD = re.compile(r"\{([^{}\n]*)\}")


def fields_of(kind: Kind) -> tuple[str, ...]:
    return *REQUIRED_FIELDS[kind], *_SHARED_FIELDS, "warning_signs"


def fields_in(text: str) -> list[str]:
    return _FIELD.findall(text)


def fill(text: str, values: Mapping[str, str]) -> str:
    """Put each field's value in its place. Braces in a value stay as they are."""
    return _FIELD.sub(lambda field: values[field[1]], text)


def check_fields(text: str, allowed: Collection[str], required: Collection[str], where: str) -> None:
    used = fields_in(text)
    for name in used:
        if name not in allowed:
            guess = "".join(f" Did you mean {{{each}}}?" for each in get_close_matches(name.lower(), allowed, 1))
            known = ", ".join(f"{{{each}}}" for each in allowed) or "none"
            raise RefusedError(f"{where}: {{{name}}} is not a field.{guess} The fields here are: {known}.")
    for line in text.splitlines():
        if re.search("[{}]", _FIELD.sub("", line)):
            raise RefusedError(f"{where}: a brace has no partner in “{line[:80]}”. A field looks like {{name}}.")
    for name in required:
        if name not in used:
            raise RefusedError(f"{where}: {{{name}}} is missing. Put it back: it carries what the record says.")


def check_template(kind: Kind, text: str, where: str) -> None:
    check_fields(text, fields_of(kind), REQUIRED_FIELDS[kind], where)


def original_text(language: str, name: str) -> str | None:
    """Return the bundled text of a kind of letter, or of the phrases, if this language has one."""
    path = RESOURCES / LETTERS / language / f"{name}.txt"
    return path.read_text("utf-8") if path.is_file() else None


def own_path(language: str, name: str) -> Path:
    return home() / LETTERS / language / f"{name}.txt"


def own_text(language: str, name: str) -> str | None:
    """Return the clinic's own copy, if it has one."""
    path = own_path(language, name)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LONGEST_TEMPLATE + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise RefusedError(f"{path} is not in UTF-8. Save it as UTF-8, or go back to the original.") from None
    _check_length(text, str(path))
    return text


def template(language: str, kind: Kind) -> str | None:
    """Return the text to use, checked, or `None` if the language has none for this kind."""
    if (text := own_text(language, kind)) is None:
        return original_text(language, kind)
    check_template(kind, text, str(own_path(language, kind)))
    return text


def keep_own(language: str, name: str, text: str) -> None:
    _check_length(text, "The text")
    path, mode = own_path(language, name), make_home().stat().st_mode
    try:
        for folder in (path.parent.parent, path.parent):
            if not folder.is_dir():
                folder.mkdir()
                folder.chmod(mode)  # In a shared data folder, the other logins may edit them too.
    except OSError as error:
        raise RefusedError(f"Cannot make {path.parent}: {error.strerror}.") from error
    write_own(path, text.encode(errors="replace"))
    defer_event("changed settings", detail=f"letter template {language}/{name} edited")


def drop_own(language: str, name: str) -> None:
    """Delete the clinic's own copy, so that the original is used again."""
    path = own_path(language, name)
    try:
        path.unlink()
    except FileNotFoundError:
        return
    except OSError as error:
        raise RefusedError(f"Cannot delete {path}: {error.strerror}.") from error
    defer_event("changed settings", detail=f"letter template {language}/{name} back to the original")


def _check_length(text: str, where: str) -> None:
    if len(text) > LONGEST_TEMPLATE:
        raise RefusedError(f"{where} is longer than {LONGEST_TEMPLATE:,} characters. Shorten it.")
