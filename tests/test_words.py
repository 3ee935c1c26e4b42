import ast
import re
from itertools import pairwise
from pathlib import Path

import pytest

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.words import counted, joined, rounded


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((1, "patient", "is"), "1 patient is"),
        ((0, "patient", "is"), "0 patients are"),
        ((2500, "open referral", "needs"), "2,500 open referrals need"),
        ((2, "identity"), "2 identities"),
        ((2, "day"), "2 days"),
        ((2, "person", "has"), "2 people have"),
        ((2, "match"), "2 matches"),
        ((1.0001, "year"), "1 year"),
        ((1.5, "year"), "1.5 years"),
    ],
)
def test_a_noun_and_its_verb_agree_with_the_count(arguments, text):
    assert counted(*arguments) == text


@pytest.mark.parametrize(
    ("number", "text"), [(7.4999, "7.5"), (99.97, "100"), (1234.56, "1235"), (0.00001234, "0.0000123"), (-0.0, "0")]
)
def test_a_computed_number_has_no_tail_and_no_exponent(number, text):
    assert rounded(number) == text


@pytest.mark.parametrize(("items", "text"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c")])
def test_a_list_reads_as_a_sentence(items, text):
    assert joined(items) == text


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("hba1c", "7.4999", "7.5 %"),
        ("hba1c", "7,49999999", "7,5 %"),
        ("hba1c", "6.95", "6.95 %"),
        ("hba1c", "7.0", "7.0 %"),
        ("systolic_bp", "148.333", "148 mmHg"),
        ("diabetes_years", "1", "1 year"),
        ("diabetes_years", "1.0", "1 year"),
        ("diabetes_years", "11", "11 years"),
        ("diabetes_years", "0.1", "0.1 years"),
        ("right_acuity", "6/7.5", "6/7.5"),
    ],
)
def test_a_value_is_shown_as_a_clinician_would_write_it(name, typed, shown):
    assert CATALOGUE[name].read(typed).shown == shown


COUNTABLE = re.compile(
    r" (?:more |other |new |newer |changed |open )?(?:patients|people(?! like)|rows|cells|cases|results|records|exams"
    r"|matches|codes|names|letters|pages|messages|years|months|weeks|days|minutes|points)\b"
)


def bare_plurals(source):
    """Yield each f-string that puts a plural noun straight after a number that could be 1."""
    for node in ast.walk(ast.parse(source)):
        for value, text in pairwise(node.values if isinstance(node, ast.JoinedStr) else ()):
            if isinstance(value, ast.FormattedValue) and isinstance(text, ast.Constant) and COUNTABLE.match(text.value):
                is_a_constant = ast.unparse(value.value).isupper()
                if not is_a_constant:
                    yield f"{node.lineno}: {{{ast.unparse(value.value)}}}{text.value[:30]}"


def test_no_message_builds_its_own_plural():
    assert list(bare_plurals('f"{len(found)} patients are due within {MOST} days"'))
    root = Path(__file__).parents[1]
    sources = [*(root / "engine").rglob("*.py"), *(root / "gui").rglob("*.py")]
    found = [f"{path.relative_to(root)}:{each}" for path in sources for each in bare_plurals(path.read_text("utf-8"))]
    assert not found, "Use retinatriage.words.counted:\n" + "\n".join(found)
