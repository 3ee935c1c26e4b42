"""A ranked list as CSV or XLSX, in which users' text never becomes a formula."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.formatting import formatted, holding, replaced
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.files import check_output, drafting

SEPARATORS = {".csv": ",", ".tsv": "\t"}
MOST_IN_EXCEL = 1_048_575
ROWS_AT_ONCE = 1024

_Columns = Mapping[str, Sequence[Any]]
# A spreadsheet set to another separator starts a new cell in the middle of a value.
_FORMULA = re.compile(r'^(?=[\s"]*[=+\-@])|(?<=[,;\t\r\n])(?=[\s"]*[=+\-@]\W*\w)')
_FORMULA_SIGNS = "=+-@"
_OPENING_SIGN = re.compile(r'[,;\t\r\n][\s"]*[=+\-@]')


def check_destination(path: Path, rows: int = 0) -> None:
    check_output(path)
    if path.suffix.lower() not in (*SEPARATORS, ".xlsx"):
        raise RefusedError(f"{path.name} must end in .csv, .tsv or .xlsx.")
    if path.suffix.lower() == ".xlsx" and rows > MOST_IN_EXCEL:
        raise RefusedError(f"A worksheet holds {MOST_IN_EXCEL:,} patients at most. Write a .csv file.")
    if not path.parent.is_dir():
        raise RefusedError(f"Cannot write {path}: there is no such folder.")


def write_list(
    path: Path, rows: np.ndarray, columns: Callable[[np.ndarray], _Columns], progress: Progress = quietly
) -> None:
    def parts() -> Iterator[_Columns]:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            progress("Writing", start / len(rows))
            yield columns(rows[start : start + ROWS_AT_ONCE])

    check_destination(path, len(rows))
    write_columns(path, list(columns(rows[:0])), parts())


def write_columns(path: Path, headers: Sequence[str], rows: Iterator[_Columns]) -> None:
    """Write rows that come some thousands at a time, column by column."""
    separator = SEPARATORS.get(path.suffix.lower())
    try:
        with drafting(path) as draft:
            if separator:
                _write_text(draft, headers, rows, separator)
            else:
                from retinatriage.exchange.lists.workbooks import write_workbook

                write_workbook(draft, headers, rows)
    except OSError as error:
        raise RefusedError(f"Cannot write {path}: {error.strerror}.") from error


def _write_text(path: Path, headers: Sequence[str], parts: Iterator[_Columns], separator: str) -> None:
    """Write what the `csv` module would, which takes longer over it than a list takes to score."""

    def text_cells(texts: Sequence[str]) -> Sequence[str]:
        different = set(texts)
        safe = _defused(different)
        quoted = {text: _quoted(safe.get(text, text)) for text in holding(different, (separator, '"', "\r", "\n"))}
        return replaced(texts, safe | quoted)

    # Without the byte-order mark, Excel garbles every name that has an accent.
    with path.open("wb") as file:
        file.write(BOM_UTF8)
        for part in chain([{header: [header] for header in headers}], parts):
            columns = [formatted(values, text_cells, list) for values in part.values()]
            # Encoded line by line, since one accent would widen the whole text.
            lines = map(str.encode, map(separator.join, zip(*columns, strict=True)))
            file.write(b"\r\n".join([*lines, b""]))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _defused(texts: Collection[str]) -> dict[str, str]:
    """Map texts to their safe forms, with an apostrophe before anything that would be taken for a formula."""
    signed = holding(texts, _FORMULA_SIGNS)
    # Most signs are hyphens within dates and phone numbers, which one search of them all shows.
    if not _OPENING_SIGN.search("\n" + "\n".join(signed)):
        return {}
    return {text: _FORMULA.sub("'", text) for text in signed}
