"""From a CSV, TSV or Excel file to headers and columns of text."""

import csv
import locale
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO, TextIOWrapper
from itertools import chain, count, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from retinatriage.errors import RefusedError
from retinatriage.exchange.encodings import WESTERN, decoded
from retinatriage.exchange.lists import layout, xlsx
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.headers import TEST_RESULT, Meaning, recognise
from retinatriage.exchange.lists.layout import HEADER_WITHIN
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.results import Spread, spread_results
from retinatriage.words import counted

MOST_BYTES = 1_000_000_000
MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
CELLS_AT_ONCE = 16_000
"""Few enough to stay in the processor's cache. Batches shorter than the switch interval starve the window."""
MOST_FOOTERS = 30
WORKSHEET = "Worksheet"
"""The header of the column that names each row's worksheet, where several are read."""

_CODE_PAGE = locale.getencoding() if sys.platform == "win32" else WESTERN
"""The one that Excel saves in on this computer."""
_SEPARATORS = ",;\t|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAYS_SOMETHING = re.compile(r"[^\W_]")
"""A row with no letter or digit is a gap or a ruled line."""
_SPLIT = "Split the list, or export fewer columns."


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, Coded[str]]
    """By header. A repeated header gains “ #2”, and a blank one is named by its place."""
    lines: np.ndarray
    """Each row's number as a spreadsheet shows it."""
    title: str
    """The file's name, and the worksheet's where there are several."""
    totals: list[int]
    """The rows that were passed over as totals or footers."""
    headers: Sequence[str] = ()
    """The file's own. `columns` may hold more, such as one for each test of a file with one row for each result."""
    used_up: Sequence[str] = ()
    """The headers of the columns that those were made from."""
    passed_over: Sequence[str] = field(default_factory=list)
    """The worksheets and stray cells that are not read."""
    hidden: Sequence[str] = ()
    """The headers of blank columns, one for each hidden worksheet of patients, by which it is asked about."""
    unsure_results: Mapping[str, Spread] = field(default_factory=dict)
    """By header, the columns that may hold each row's result. What is made from one counts once the user says so."""

    def unread_parts(self, meanings: Mapping[str, Meaning]) -> set[str]:
        """Name the columns that are not read as they stand: those used up, and those made from the wrong results."""
        parts = set(self.used_up)
        for header, spread in self.unsure_results.items():
            is_confirmed = meanings.get(header) == Meaning(TEST_RESULT)
            parts.update(spread.used_up if is_confirmed else spread.made)
        return parts


def read_sheet(path: Path, progress: Progress = quietly) -> Sheet:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise RefusedError(f"{path.name} is larger than {MOST_BYTES // 10**6:,} MB. {_SPLIT}")
        with path.open("rb") as file:
            content = file.read(max(size, 1) if path.is_file() else MOST_BYTES)
        read = _workbook if content.startswith((_ZIP, _OLD_EXCEL)) else _text
        return read(content, path.name, progress)
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (CalamineError, BadZipFile) as error:
        raise RefusedError(f"{path.name} is damaged, locked or too large ({error}). Save it again as CSV.") from error


def _text(content: bytes, title: str, progress: Progress) -> Sheet:
    _limit_rows(max(content.count(b"\n"), content.count(b"\r")) - 1, title)
    if not (match := decoded(content, _CODE_PAGE)):
        raise RefusedError(
            f"{title} is not a workbook, or text in an encoding that this computer uses."
            " Save the list as CSV UTF-8 or XLSX."
        )
    stream = TextIOWrapper(BytesIO(content), match.encoding, errors="replace", newline="")
    del match  # It holds the whole text.
    head = [line.lstrip("\ufeff") for line in islice(stream, HEADER_WITHIN)]
    rows = csv.reader(())
    try:
        present = [each for each in _SEPARATORS if any(each in line for line in head)] or [","]
        separator = max(present, key=lambda each: _header_row(csv.reader(head, delimiter=each))[0])
        rows = csv.reader(chain(head, stream), delimiter=separator, skipinitialspace=True)
        sheet = _gather(rows, title, lambda _: progress("Reading", stream.buffer.tell() / len(content)))
    except csv.Error as error:
        raise RefusedError(
            f"{title}, line {rows.line_num or 1} or below: {error}. Look for a quote that is not closed."
        ) from error
    if rows.line_num > sheet.lines[-1]:
        _refuse_swallowed_rows(sheet, separator)
    return _laid_flat(sheet)


def _refuse_swallowed_rows(sheet: Sheet, separator: str) -> None:
    """A stray quote turns the patients below it into one cell, whose lines are then as wide as the list."""
    least = len(sheet.columns) - 1
    for column in sheet.columns.values():
        for code, text in enumerate(column.values):
            if any(part.count(separator) >= least for part in text.splitlines()[1:]):
                line = sheet.lines[np.argmax(column.codes == code)]
                raise RefusedError(
                    f"{sheet.title}, row {line}: a quote is not closed, and hides the rows below it. Remove it."
                )


def _workbook(content: bytes, title: str, progress: Progress) -> Sheet:
    """Read every visible worksheet that lists patients, one below the other."""
    passed_over: list[str] = []
    merged = True
    if content.startswith(_ZIP):
        content, strays, merged = xlsx.checked(content, title, MOST_BYTES, MOST_COLUMNS)
        passed_over += (f"the stray cell {cell}" for cell in strays)
    else:
        xlsx.check_old_format(content, title)
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    pages, hidden = [], []
    for listed in (listed for listed in book.sheets_metadata if listed.typ == SheetTypeEnum.WorkSheet):
        if listed.visible != SheetVisibleEnum.Visible:
            passed_over.append(f"the hidden sheet “{listed.name}”")
            hidden.append(listed.name)
        else:
            pages.append(book.get_sheet_by_name(listed.name, load_merged_cells=merged))
    if not (pages := [page for page in pages if page.height]):
        raise RefusedError(f"{title} is empty.")
    _limit_rows(sum(page.height for page in pages), title)

    def read(page: CalamineSheet) -> Sheet:
        own_title = f"{title}, sheet “{page.name}”" if pages[1:] else title
        return _gather(
            _rows_of(page, merged), own_title, lambda line: progress("Reading", line / (page.total_height + 1))
        )

    main = max(pages, key=lambda page: (_header_row(_rows_of(page, False))[0][0], page.height))
    sheets = {main.name: read(main)}
    for page in (page for page in pages if page is not main):
        if _lists_patients(page, sheets[main.name]):
            sheets[page.name] = read(page)
        else:
            passed_over.append(f"the sheet “{page.name}”, which lists no patients")
    in_order = {page.name: _laid_flat(sheets[page.name]) for page in pages if page.name in sheets}
    sheet = _stacked(in_order, title)
    hidden_pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in hidden)
    with_patients = (page.name for page in hidden_pages if _lists_patients(page, sheets[main.name]))
    stand_ins = {f"Hidden sheet {name}": Coded.filled("", len(sheet.lines)) for name in with_patients}
    return replace(sheet, columns=sheet.columns | stand_ins, passed_over=passed_over, hidden=list(stand_ins))


def _rows_of(page: CalamineSheet, merged: bool) -> Iterator[list[str]]:
    """Yield a worksheet's rows as text. A cell that is merged downwards counts in each of its rows."""
    repeated: dict[int, list[int]] = defaultdict(list)
    first_column = page.start[1] if page.start else 0
    for (top, left), (bottom, _) in page.merged_cell_ranges if merged else ():
        for line in range(top + 1, min(bottom, page.total_height) + 1):
            repeated[line].append(left - first_column)
    above: list[str] = []
    for line, cells in enumerate(page.iter_rows()):
        row = [cell if type(cell) is str else _as_text(cell) for cell in cells]
        for place in repeated.get(line, ()):
            if 0 <= place < len(above):
                row[place] = above[place]
        yield row
        above = row


def _lists_patients(page: CalamineSheet, main: Sheet) -> bool:
    """Tell whether a worksheet has the main one's inputs, a column of IDs or names, or some of its IDs."""
    head = list(islice(_rows_of(page, False), HEADER_WITHIN)) if page.height else []
    _, place = _header_row(head)
    if not any(any(map(_SAYS_SOMETHING.search, row)) for row in head[place + 1 :]):
        return False
    own, mains = (_names_in(headers) for headers in (head[place], main.columns))
    if "patient_id" in own or ("name" in own and "name" in mains and own - {"name", "phone"}) or (own and own == mains):
        return True
    id_columns = (texts for header, texts in main.columns.items() if _names_in([header]) == {"patient_id"})
    ids = {text for texts in id_columns for text in texts.values if not text.isdigit() or len(text) > 4} - {""}
    return any(not ids.isdisjoint(row) for row in head)


def _names_in(headers: Iterable[str]) -> set[str]:
    return {meaning.name for header in headers if (meaning := recognise(header))}


def _laid_flat(sheet: Sheet) -> Sheet:
    """Give every value and every date a column of its own."""
    columns, used_up, unsure = spread_results(sheet.columns)
    for step in (
        layout.with_dates_apart,
        layout.with_exam_results_apart,
        layout.without_withdrawn_results,
        layout.with_insulin,
        layout.with_eyes_apart,
        layout.with_patients_repeated,
        layout.with_exam_date,
    ):
        columns = step(columns)
    return replace(sheet, columns=columns, headers=list(sheet.columns), used_up=used_up, unsure_results=unsure)


def _stacked(by_name: dict[str, Sheet], title: str) -> Sheet:
    sheets = list(by_name.values())
    if len(sheets) == 1:
        return sheets[0]
    sizes = [len(sheet.lines) for sheet in sheets]
    columns = layout.stacked([sheet.columns for sheet in sheets], sizes)
    columns.setdefault(WORKSHEET, Coded(np.repeat(np.arange(len(sheets)), sizes), list(by_name)))
    return Sheet(
        columns,
        np.concatenate([sheet.lines for sheet in sheets]),
        f"{title}, sheets {', '.join(f'“{name}”' for name in by_name)}",
        [line for sheet in sheets for line in sheet.totals],
        list(dict.fromkeys(header for sheet in sheets for header in sheet.headers)),
        [header for sheet in sheets for header in sheet.used_up],
        unsure_results={header: spread for sheet in sheets for header, spread in sheet.unsure_results.items()},
    )


def _as_text(cell: Any) -> str:
    return f"{cell:.15g}" if type(cell) is float else str(cell)


def _limit_rows(rows: int, title: str) -> None:
    if rows > MOST_ROWS:
        raise RefusedError(f"{title} has more than {MOST_ROWS:,} rows. Split the list.")


def _header_row(rows: Iterable[list[str]]) -> tuple[tuple[int, int], int]:
    return layout.header_row([row[:MOST_COLUMNS] for row in islice(rows, HEADER_WITHIN)])


def _gather(rows: Iterator[list[str]], title: str, report: Callable[[int], None]) -> Sheet:
    head = list(islice(rows, HEADER_WITHIN))
    (_, filled), place = _header_row(head)
    if not filled:
        raise RefusedError(f"{title} is empty.")
    if len(head[place]) > MOST_COLUMNS:
        raise RefusedError(f"{title} has more than {MOST_COLUMNS:,} columns. Export fewer.")
    headers = layout.find_headers(head, place)
    width = len(headers.names)
    places: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    parts: list[list[np.ndarray]] = [[] for _ in range(width)]
    lines: list[np.ndarray] = []
    totals: list[int] = []
    numbered = enumerate(chain(head[headers.end :], rows), headers.end + 1)
    for batch in _patients_rows(numbered, headers, title, totals):
        report(batch[-1][0])
        lines.append(np.array([line for line, _ in batch], np.int32))
        for known, part, cells in zip(places, parts, zip(*(row for _, row in batch), strict=True), strict=True):
            # Not narrowed here: each cast lets go of the interpreter for an instant, which starves the window's thread.
            part.append(
                np.fromiter(map(known.__getitem__, cells), np.min_scalar_type(len(known) + len(cells)), len(cells))
            )
    if not lines:
        raise RefusedError(f"{title} has no patients below its headers.")
    columns = {}
    for header, given in zip(layout.distinct(headers.names), headers.names, strict=True):
        values = [text.strip() for text in places.pop(0)]
        texts = Coded(np.concatenate(parts.pop(0)).astype(np.min_scalar_type(len(values))), values)
        if given or any(texts.values):
            columns[header] = texts
    sheet = Sheet(columns, np.concatenate(lines), title, sorted(totals))
    _refuse_second_table(sheet)
    return sheet


def _patients_rows(
    numbered: Iterator[tuple[int, list[str]]], headers: layout.Headers, title: str, totals: list[int]
) -> Iterator[list[tuple[int, list[str]]]]:
    """Yield the rows in batches, less gaps, repeated headers and footers. The footers' numbers go into `totals`."""
    width, held, headings = len(headers.names), [], []
    while batch := list(islice(numbered, max(CELLS_AT_ONCE // width, 200))):
        for line, row in batch:
            if row in headers.rows:
                continue
            # Most rows open with an ID, which settles all that follows.
            if len(row) == width and row[0].isalnum() and row[0][-1].isdigit():
                held.append((line, row))
            elif not any(map(_SAYS_SOMETHING.search, row)):
                continue
            elif layout.is_total(row):
                totals.append(line)
            elif layout.is_heading(headers, row):
                headings.append((line, row[0]))
                totals.append(line)
            else:
                held.append((line, row if len(row) == width else _evened(row, width, f"{title}, row {line}")))
        if held[:-MOST_FOOTERS]:
            yield held[:-MOST_FOOTERS]
            del held[:-MOST_FOOTERS]
    for _ in range(layout.count_footers(headers.names, [[cell.strip() for cell in row] for _, row in held])):
        totals.append(held.pop()[0])
    for line, heading in headings:
        if held and line < held[-1][0] and layout.changes_plans(heading):
            raise RefusedError(
                f"{title}, row {line}: the heading “{heading[:40]}” says something of the patients below it. "
                "Put that in a column, or delete those rows."
            )
    if held:
        yield held


def _refuse_second_table(sheet: Sheet) -> None:
    """Below other headers than the first ones, values would land in the wrong columns."""
    named = {header for header in sheet.columns if recognise(header)}
    repeats: Counter[int] = Counter()
    for texts in sheet.columns.values():
        for header in named.intersection(texts.values):
            repeats.update(np.flatnonzero(texts.codes == texts.values.index(header))[:HEADER_WITHIN].tolist())
    for row in (row for row, times in repeats.items() if times > 1):
        moved = [header for header, texts in sheet.columns.items() if texts[row] != header and recognise(texts[row])]
        if moved:
            raise RefusedError(
                f"{sheet.title}, row {sheet.lines[row]}: a second table starts here, with other headers. "
                "Put it on a worksheet or in a file of its own."
            )


def _evened(row: list[str], width: int, where: str) -> list[str]:
    if any(map(str.strip, row[width:])):
        raise RefusedError(
            f"{where} has {counted(len(row), 'cell')} for {width} headers, so its values may be in the wrong columns. "
            "Put quotes round any value that holds the separator."
        )
    return row[:width] + [""] * (width - len(row))
