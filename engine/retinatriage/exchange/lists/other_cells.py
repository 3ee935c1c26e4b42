"""The columns that are kept as text with each imported row, since a pack may take them as inputs of its own."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np

from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.columns import SAMPLED, Column
from retinatriage.exchange.lists.headers import ABOUT_THE_PERSON, IGNORE, recognise
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import is_missing, tidy
from retinatriage.inputs.kinds import Choice
from retinatriage.inputs.numbers import find_decimal_mark, split_number, without_flag
from retinatriage.inputs.own import MOST_OPTIONS
from retinatriage.inputs.own_cells import self_contained
from retinatriage.inputs.text import LONGEST_TEXT

_DATE = re.compile(r"[0-9]{1,4}([-/.])\w{1,3}\1[0-9]{1,4}(?:[T ].*)?")
_IDENTIFIER = re.compile(r"\+?[0-9 ]{9,}")


def other_columns(table: Table) -> dict[str, Coded[str]]:
    """Return the columns to keep, by header. One that the user gave to an input stands under that input's name."""
    kept, unused = {}, set(table.unused)
    for column in (each for each in table.columns if each.header not in table.sheet.hidden):
        header, texts = column.header, table.sheet.columns[column.header]
        if column.used and (own := CATALOGUE.own.get(column.meaning.name)):
            key = header if own.is_under(header) and not own.other_unit(header) else own.name
        elif _is_free(column, texts, unused) and _may_be_an_input(texts):
            key = header
        else:
            continue
        kept[key] = texts.map(partial(self_contained, decimal_mark=find_decimal_mark(texts.values)))
    return kept


def cells_of(columns: Mapping[str, Coded[str]], row: int) -> dict[str, str]:
    return {header: text for header, texts in columns.items() if (text := texts[row])}


def _is_free(column: Column, texts: Coded[str], unused: set[str]) -> bool:
    """Tell whether a pack could take a column: one that is unread, or whose codes the app reads in its own way.

    To ignore a header that the app knows, such as “Age” with bands, says only that it is not the app's input.
    """
    if column.passed_over:
        return False
    if column.answer:
        known = recognise(column.header) if column.answer.name == IGNORE else None
        if known and known.name == "ethnicity":
            return all(text.isdigit() or is_missing(text) for text in texts.values[:SAMPLED])
        return known is not None and known.name not in ABOUT_THE_PERSON
    name = column.meaning.name
    is_coded = isinstance(CATALOGUE.get(name), Choice) and any(map(str.isdigit, texts.values[:SAMPLED]))
    return column.header in unused or is_coded or name == "ethnicity"


def _may_be_an_input(texts: Coded[str]) -> bool:
    """Tell whether a column holds mostly numbers or a few answers, and not dates, IDs or free text."""
    counts = texts.counts()
    commonest = np.argsort(-counts, kind="stable")[:SAMPLED].tolist()
    sample = [(tidy(texts.values[place])[:LONGEST_TEXT], int(counts[place])) for place in commonest]
    filled = [(text, rows) for text, rows in sample if text]
    usable = [(text, rows) for text, rows in filled if not (_DATE.fullmatch(text) or _IDENTIFIER.fullmatch(text))]
    in_answers = sum(rows for _, rows in usable[:MOST_OPTIONS])
    in_numbers = sum(rows for text, rows in usable if is_missing(text) or split_number(without_flag(text)))
    return 2 * max(in_answers, in_numbers) > sum(rows for _, rows in filled)
