"""The words that headers and answers are written in, by language: the bundled files, and those that a clinic adds."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.paths import HOME_VARIABLE, home
from retinatriage_resources import RESOURCES

FOLDER = "vocabulary"
ENGLISH = "en"
LONGEST_PHRASE = 5
"""In words."""

Words = tuple[str, ...]
Glossary = dict[Words, Words]
"""The app's own words, by the phrase that stands for them."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    headers: Mapping[str, Glossary]
    """By language, English first. Each has English beneath it, since exports mix the two."""
    answers: Glossary
    """Of all languages at once, since one cell is too short to show its language."""
    letters: Mapping[str, str]
    """The answers of one letter."""
    unrelated: frozenset[str]
    """Words that show a column to be about something else."""

    @cached_property
    def header_words(self) -> frozenset[str]:
        """Every word that a glossary of headers holds, on either side."""
        pairs = (pair for glossary in self.headers.values() for pair in glossary.items())
        return frozenset(word for written, meant in pairs for word in (*written, *meant))


class _File(msgspec.Struct, forbid_unknown_fields=True):
    unrelated: str = ""
    headers: dict[str, str] = {}
    answers: dict[str, str] = {}


def vocabulary() -> Vocabulary:
    return _load(os.environ.get(HOME_VARIABLE))


def split_words(text: str) -> list[str]:
    """Split text into lower-case words without accents or punctuation."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.casefold().replace("œ", "oe"))
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", text.casefold())


def translate(words: Sequence[str], glossary: Glossary) -> list[str]:
    """Replace each phrase that the glossary holds, the longest first. Other words stay."""
    translated: list[str] = []
    start = 0
    while start < len(words):
        phrase = tuple(words[start : start + LONGEST_PHRASE])
        while len(phrase) > 1 and phrase not in glossary:
            phrase = phrase[:-1]
        translated += glossary.get(phrase, phrase)
        start += len(phrase)
    return translated


def answer_words(text: str) -> list[str]:
    """Split an answer into words, in English where the vocabulary has them."""
    words, known = split_words(text), vocabulary()
    # A single letter, such as O for “oui”, is an answer only on its own.
    if len(words) == 1 and (answer := known.letters.get(words[0])):
        return [answer]
    return translate(words, known.answers)


@cache
def _load(home_setting: str | None) -> Vocabulary:
    """Read the files once for each data folder. Its setting is the key, since finding the folder is slow."""
    own_folder = home() / FOLDER
    headers: dict[str, Glossary] = {ENGLISH: {}}
    answers: Glossary = {}
    unrelated: set[str] = set()
    for path in (*sorted((RESOURCES / FOLDER).glob("*.toml")), *sorted(own_folder.glob("*.toml"))):
        try:
            file = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise RefusedError(f"Cannot read {path}: {error}. Correct the file, or delete it.") from error
        headers.setdefault(path.stem, {}).update(_phrases(file.headers))
        answers.update(_phrases(file.answers))
        unrelated.update(split_words(file.unrelated))
    single = [phrase for phrase in answers if len("".join(phrase)) == 1]
    letters = {phrase[0]: " ".join(answers.pop(phrase)) for phrase in single}
    over_english = {language: headers[ENGLISH] | own for language, own in headers.items()}
    return Vocabulary(over_english, answers, letters, frozenset(unrelated))


def _phrases(table: Mapping[str, str]) -> Iterator[tuple[Words, Words]]:
    for meaning, spellings in table.items():
        words = () if meaning == "filler" else tuple(split_words(meaning))
        yield from ((tuple(split_words(spelling)), words) for spelling in spellings.split(",") if spelling.strip())
