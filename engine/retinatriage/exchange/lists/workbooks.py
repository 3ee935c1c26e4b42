"""A long list as an XLSX workbook.

XlsxWriter makes the workbook and its row of headers. It takes twice as long over the cells as all the rest of a
ranking does, so the rows below are written here, a column at a time.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook  # type: ignore[import-untyped, unused-ignore]

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.formatting import formatted, holding, replaced

LONGEST_CELL = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_END_OF_ROWS = b"</sheetData>"
_DIMENSION = re.compile(rb"<dimension [^>]*>")
_BLANK = "<c/>"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_NOT_IN_XML = "".join(chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n")
_SPECIAL = re.compile(f"[&<>{_NOT_IN_XML}]|_(?=x[0-9A-Fa-f]{{4}})")
"""A workbook writes the characters that XML lacks as _x000D_, so text of that form has to be escaped too."""
_WIDTHS = {
    "patient_id": 14,
    "status": 18,
    "reasons": 80,
    "action": 45,
    "name": 24,
    "phone": 16,
    "problems": 45,
    "cautions": 45,
}


def write_workbook(path: Path, headers: Sequence[str], parts: Iterable[Mapping[str, Sequence[Any]]]) -> None:
    """Write rows that come some thousands at a time, column by column. Text is never a formula."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        with book.open(_SHEET, "w") as sheet:
            top, _, _ = _frame(headers, 0).read(_SHEET).partition(_END_OF_ROWS)
            # The worksheet need not state its size, which is not known yet.
            sheet.write(_DIMENSION.sub(b"", top))
            frame = _frame(headers, _write_rows(sheet, parts))
            _, _, bottom = frame.read(_SHEET).partition(_END_OF_ROWS)
            sheet.write(_END_OF_ROWS + bottom)
        for name in frame.namelist():
            if name != _SHEET:
                book.writestr(name, frame.read(name))


def _frame(headers: Sequence[str], rows: int) -> ZipFile:
    """Make a workbook that holds the headers alone, with a filter over so many rows below them."""
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Worklist"), book.add_format({"bold": True})
        for place, header in enumerate(headers):
            sheet.set_column(place, place, _WIDTHS.get(header, 12))
            sheet.write_string(0, place, header, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(headers) - 1)
    return ZipFile(content)


def _write_rows(sheet: IO[bytes], parts: Iterable[Mapping[str, Sequence[Any]]]) -> int:
    """Write the rows below the headers, and count them."""
    count = size = 0
    for part in parts:
        columns = [formatted(values, _text_cells, _number_cells) for values in part.values()]
        numbered = enumerate(zip(*columns, strict=True), count + 2)
        xml = "".join([f'<row r="{line}">{"".join(cells)}</row>' for line, cells in numbered]).encode()
        count, size = count + len(columns[0]), size + len(xml)
        if size > 0.99 * ZIP64_LIMIT:
            raise RefusedError("The list is too large for a workbook. Write a .csv file.")
        sheet.write(xml)
    return count


def _text_cells(texts: Sequence[str]) -> list[str]:
    texts = [text[:LONGEST_CELL] for text in texts]
    special = holding(set(texts), (*_ENTITIES, *_NOT_IN_XML, "_x"))
    escaped = replaced(texts, {text: _escaped(text) for text in special})
    return [f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' if text else _BLANK for text in escaped]


def _number_cells(numbers: Sequence[str]) -> list[str]:
    return [f"<c><v>{digits}</v></c>" if digits else _BLANK for digits in numbers]


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)
