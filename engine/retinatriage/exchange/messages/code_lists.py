"""What standard codes mean, from the cited lists in the resources."""

import re
import tomllib
from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache
from typing import Literal

import msgspec

from retinatriage.exchange.messages.statements import Code
from retinatriage.inputs.catalogue import CATALOGUE, UREA_LOINC
from retinatriage_resources import RESOURCES


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Diagnosis codes that share a meaning."""

    source: str
    snomed: str = ""
    icd10: str = ""
    icd9: str = ""
    read: str = ""
    words: str = ""
    """A pattern for the name of a diagnosis whose code is in no group."""
    inputs: dict[str, str] = {}
    diabetes: Literal["", "itself", "present"] = ""
    """Only diabetes `itself` can date its onset. Any other diagnosis shows that it was `present` by then."""
    grade: str = ""
    oedema: bool = False
    stable: bool = False
    eye: str = ""
    delivery: bool = False
    """Whether the diagnosis is dated on the day that a pregnancy ended."""
    death: bool = False
    ask: bool = False
    """Whether the diagnosis may or may not be diabetic retinopathy."""


class _Tests(msgspec.Struct, forbid_unknown_fields=True):
    source: str
    loinc: dict[str, str] = {}
    snomed: dict[str, str] = {}
    read: dict[str, str] = {}


class _Answers(msgspec.Struct, forbid_unknown_fields=True):
    source: str
    codes: dict[str, str]


class CodeList(msgspec.Struct, forbid_unknown_fields=True):
    revised: date
    sources: dict[str, str]
    group: list[Group] = []
    tests: list[_Tests] = []
    answers: list[_Answers] = []


@cache
def code_list(name: Literal["diagnoses", "tests"]) -> CodeList:
    return msgspec.convert(tomllib.loads((RESOURCES / "codes" / f"{name}.toml").read_text("utf-8")), CodeList)


def input_for(code: Code) -> str:
    """Return the name of what a test's standard code measures, or nothing."""
    # A Read code is padded to five characters, and any more name one of its terms.
    digits = code.code[:5].ljust(5, ".") if code.standard == "read" else code.code
    return _inputs_by_code().get((code.standard, digits), "")


def answer_for(codes: Iterable[Code]) -> str:
    """Return the words of a coded answer, or nothing."""
    answers = _answers_by_code()
    return next((answers[each.code] for each in codes if each.code in answers), "")


@lru_cache(4096)
def groups_for(code: Code) -> list[Group]:
    """Return the groups that hold a diagnosis code."""
    if code.standard == "snomed":
        return _groups_by_snomed().get(code.code, [])
    if code.standard not in ("icd10", "icd9", "read"):
        return []
    digits = code.code.replace(".", "")
    if code.standard != "read":  # 2BBK is a clear eye, and 2BBk treated proliferative disease.
        digits = digits.upper()
    patterns = ((getattr(group, code.standard), group) for group in code_list("diagnoses").group)
    return [group for pattern, group in patterns if pattern and re.match(pattern, digits)]


def groups_named(text: str) -> list[Group]:
    """Return the groups whose words fit the name of a diagnosis."""
    return [group for group in code_list("diagnoses").group if group.words and re.search(group.words, text.lower())]


@cache
def _inputs_by_code() -> dict[tuple[str, str], str]:
    lists = [("loinc", {name: spec.loinc for name, spec in CATALOGUE.items()} | {"urea": UREA_LOINC})]
    for tests in code_list("tests").tests:
        lists += [("loinc", tests.loinc), ("snomed", tests.snomed), ("read", tests.read)]
    return {
        (standard, code): name for standard, names in lists for name, codes in names.items() for code in codes.split()
    }


@cache
def _answers_by_code() -> dict[str, str]:
    lists = (answers.codes for answers in code_list("tests").answers)
    return {code: words for answers in lists for words, codes in answers.items() for code in codes.split()}


@cache
def _groups_by_snomed() -> dict[str, list[Group]]:
    groups: dict[str, list[Group]] = {}
    for group in code_list("diagnoses").group:
        for code in group.snomed.split():
            groups.setdefault(code, []).append(group)
    return groups
