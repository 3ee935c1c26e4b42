"""The languages of letters, each with the phrases that fill the fields, one a line as `key = text`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import cast

from retinatriage.care.identity import words
from retinatriage.care.paper import translations
from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import GRADES
from retinatriage.inputs.typed_dates import Period
from retinatriage.paths import LETTERS, home
from retinatriage.programme.letters import templates
from retinatriage.programme.letters.templates import ENGLISH, Kind
from retinatriage_resources import RESOURCES

PHRASES = "phrases"
LONGEST_NAME = 40
_FROM_THE_HANDOUT = (
    *("language", "translation", "date", "months", "warning_title", "warning_signs", "undrawable"),
    *("urgent_now", "urgent_later", "refer_now", "refer_later", "due_now", "due_later", "routine_later"),
    *("id", "phone_line", "clinician_line", "emergency_line"),
    *("right_eye", "left_eye", *GRADES, "oedema", "oedema_in_this_eye", "treated"),
)
_NEGATIONS = {"no", "non", "not"}
_LONGEST_CODE = 2


@dataclass(frozen=True)
class Language:
    code: str
    """The name of its folder."""
    phrases: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.phrases["language"]

    def say(self, key: str, **values: str) -> str:
        return templates.fill(self.phrases[key], values)

    def day(self, day: date) -> str:
        month = items(self.phrases["months"])[day.month - 1]
        return self.say("date", day=str(day.day), month=month, year=str(day.year))

    def period(self, period: Period) -> str:
        """Give a date no more exactly than it is known. A week goes by the month in which it began."""
        if period.is_a_day:
            return self.day(period.first)
        month = "" if period.is_a_year else items(self.phrases["months"])[period.first.month - 1]
        return f"{month} {period.first.year}".strip()

    def template(self, kind: Kind) -> str | None:
        """Return a letter's text, or `None` until both it and the phrases have been translated."""
        is_translated = self.phrases.keys() >= _original(ENGLISH).keys()
        return templates.template(self.code, kind) if is_translated else None


def items(phrase: str) -> list[str]:
    return [item.strip() for item in phrase.split(";") if item.strip()]


def codes() -> list[str]:
    """List the bundled languages, English first, and then the clinic's."""
    found = (sorted((root / LETTERS).glob(f"*/{PHRASES}.txt")) for root in (RESOURCES, home()))
    return list(dict.fromkeys([ENGLISH, *(path.parent.name for paths in found for path in paths)]))


def load_language(code: str) -> Language:
    own = _checked(templates.own_text(code, PHRASES) or "", str(templates.own_path(code, PHRASES)))
    return Language(code, {"language": code, "spellings": ""} | _original(code) | own)


def match(spelled: str, languages: Sequence[Language]) -> Language | None:
    """Find the language that a list's cell names, as in “es-MX”, “SPA” or “Spanish; Castilian”."""
    said = _words(spelled)
    spellings = {
        tuple(_words(spelling)): language
        for language in languages
        for spelling in (language.name, *re.split("[,;]", language.phrases["spellings"]))
    }
    if tuple(said) in spellings:
        return spellings[tuple(said)] if said else None
    for start, word in enumerate(said):
        if word in _NEGATIONS:
            break
        if start and len(word) <= _LONGEST_CODE:  # The “ES” of “ca-ES” is a country.
            continue
        for end in range(len(said), start, -1):
            if language := spellings.get(tuple(said[start:end])):
                return language
    return None


def add_language(name: str, spellings: str) -> str:
    """Start a language, and return its code. Its patients get English until its texts have been saved."""
    name, spellings = " ".join(name.split()), " ".join(spellings.split())
    if not _words(name) or len(name) > LONGEST_NAME:
        raise RefusedError(f"Give the language’s name, in up to {LONGEST_NAME} letters.")
    code, known = "-".join(_words(name)), [load_language(each) for each in codes()]
    if any(code in (each.code, "-".join(_words(each.name))) for each in known):
        raise RefusedError(f"{name} is there already. Choose it, and edit its texts.")
    save_text(code, PHRASES, _as_text({"language": name, "spellings": spellings}))
    return code


def text_to_edit(code: str, name: str) -> str:
    """Return a template, or the phrases, as they stand. What has not been translated comes in English."""
    own = templates.own_text(code, name)
    if name != PHRASES:
        return own or templates.original_text(code, name) or templates.original_text(ENGLISH, name) or ""
    try:
        return _as_text(_original(ENGLISH) | dict(load_language(code).phrases))
    except RefusedError:
        return own or ""  # Shown as it is, to be corrected.


def save_text(code: str, name: str, text: str) -> None:
    """Check a template, or the phrases, and keep it as the clinic's own."""
    if name == PHRASES:
        _checked(text, "Not saved")
    else:
        templates.check_template(cast(Kind, name), text, "Not saved")
    templates.keep_own(code, name, text)


def _original(code: str) -> dict[str, str]:
    if (text := templates.original_text(code, PHRASES)) is None:
        return {}
    handout = {key: translations.words_in(code)[key] for key in _FROM_THE_HANDOUT}
    shared = {key: said if isinstance(said, str) else "; ".join(said) for key, said in handout.items()}
    return {"language": shared["language"]} | _parsed(text, PHRASES) | shared


def _parsed(text: str, where: str) -> dict[str, str]:
    phrases = {}
    for line in filter(str.strip, text.splitlines()):
        key, sign, said = line.partition("=")
        if not sign:
            raise RefusedError(f"{where}: “{line[:80]}” has no “=”. Each phrase is one line: key = text.")
        phrases[key.strip()] = said.strip()
    return phrases


def _checked(text: str, where: str) -> dict[str, str]:
    phrases, english = _parsed(text, where), _original(ENGLISH)
    for key, said in phrases.items():
        if key not in english:
            raise RefusedError(f"{where}: “{key}” is not a phrase. Change only the text after each “=”.")
        if not said and key not in ("translation", "spellings"):
            raise RefusedError(f"{where}: “{key}” has no text.")
        fields = templates.fields_in(english[key])
        templates.check_fields(said, fields, fields, f"{where}, in “{key}”")
    if "months" in phrases and len(items(phrases["months"])) != len(items(english["months"])):
        raise RefusedError(f"{where}: “months” needs twelve names, with a semicolon between them.")
    return phrases


def _as_text(phrases: Mapping[str, str]) -> str:
    return "".join(f"{key} = {said}\n" for key, said in phrases.items())


def _words(text: str) -> list[str]:
    return words(re.sub(r"[-_/()|:]", " ", text))
