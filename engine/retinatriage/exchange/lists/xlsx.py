"""The size of a workbook, checked before it is opened.

The library keeps every cell of the rectangle round a worksheet's values, so one far cell would take gigabytes.
"""

import re
import struct
from collections import Counter
from io import BytesIO
from shutil import copyfileobj
from typing import NamedTuple
from zipfile import ZipFile

from retinatriage.errors import RefusedError

FREE_CELLS = 1_000_000
"""A rectangle of this many cells takes 32 MB, and is never looked into."""
FAR_ROWS = 1_000
BYTES_AT_ONCE = 1 << 20
"""The window's thread waits for each call, and a worksheet can hold hundreds of megabytes."""

_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>.*?</(?:\w+:)?c>', re.DOTALL)
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})[0-9]')
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]+)"')
_LAST_ROW = re.compile(rb' r="[A-Z]*([0-9]+)"')
_OLD_DIMENSION = re.compile(rb"\x00\x02\x0e\x00..\x00\x00(..[\x00\x01]\x00).\x00(.[\x00\x01])\x00\x00", re.DOTALL)
"""An XLS worksheet's Dimensions record: its first row, its height, its first column and its width."""


class Workbook(NamedTuple):
    content: bytes
    strays: list[str]
    """The cells that were left out of `content`."""
    has_merged_cells: bool


def checked(content: bytes, title: str, most_bytes: int, most_columns: int) -> Workbook:
    """Return a workbook without the lone cells that lie far from its tables. Refuse one that is still too large."""
    archive = ZipFile(BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > most_bytes:
        raise RefusedError(f"{title} unpacks to more than {most_bytes // 10**6:,} MB. Save it as CSV.")
    strays: list[str] = []
    changed, merged = {}, False
    for name in (name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")):
        xml = _unpacked(archive, name)
        merged = merged or b"mergeCell" in xml[xml.rfind(b"sheetData>") :]
        height, width = _extent(xml)
        if width > most_columns or _is_mostly_empty(height, width, xml):
            changed[name] = _without_strays(xml, strays, title)
    if not strays:
        return Workbook(content, strays, merged)
    with ZipFile(smaller := BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return Workbook(smaller.getvalue(), strays, merged)


def check_old_format(content: bytes, title: str) -> None:
    """Refuse an XLS workbook with a worksheet far larger than its cells, each of which takes several bytes."""
    for record in _OLD_DIMENSION.finditer(content):
        height, width = struct.unpack("<IH", record[1] + record[2])
        if height * width > max(4 * FREE_CELLS, len(content)):
            raise _too_sparse(title, height, width)


def _too_sparse(title: str, height: int, width: int) -> RefusedError:
    return RefusedError(
        f"{title} has cells as far out as row {height:,} and column {width:,}, and few in between. "
        "Delete those that are no part of the list, or save it as CSV."
    )


def _unpacked(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as part:
        copyfileobj(part, whole := BytesIO(), BYTES_AT_ONCE)
    return whole.getvalue()


def _extent(xml: bytes) -> tuple[int, int]:
    """Return a worksheet's last row and column. Its own statement saves a search, if it is right about the row."""
    last = _LAST_ROW.match(xml, max(xml.rfind(b' r="', 0, xml.rfind(b"sheetData>")), 0))
    height = int(last[1]) if last else 0
    if (stated := _DIMENSION.search(xml, 0, 10_000)) and int(stated[2]) == height:
        return height, _column_number(stated[1])
    starts, overlap = range(0, len(xml), BYTES_AT_ONCE), len(b' r="AAA1')
    far = {column for start in starts for column in _FAR_COLUMN.findall(xml, start, start + BYTES_AT_ONCE + overlap)}
    return height, max(map(_column_number, far), default=26)


def _is_mostly_empty(height: int, width: int, xml: bytes) -> bool:
    """A filled cell takes more than 16 bytes of XML."""
    return height * width > max(FREE_CELLS, len(xml) // 4)


def _without_strays(xml: bytes, strays: list[str], title: str) -> bytes:
    """Drop each cell that is alone in its column or row, and far from the rest. Add its name to `strays`."""
    in_column: Counter[int] = Counter()
    in_row: Counter[int] = Counter()
    for cell in _CELL.finditer(xml):
        in_column[_column_number(cell[1])] += 1
        in_row[int(cell[2])] += 1
    width = max((column for column, cells in in_column.items() if cells > 1), default=1)
    while width + 1 in in_column:
        width += 1
    height = max((row for row, cells in in_row.items() if cells > 1), default=1)
    for row in sorted(in_row):
        if height < row <= height + FAR_ROWS:
            height = row
    if _is_mostly_empty(height, width, xml):
        raise _too_sparse(title, height, width)

    def unless_stray(cell: re.Match[bytes]) -> bytes:
        if _column_number(cell[1]) <= width and int(cell[2]) <= height:
            return cell[0]
        strays.append((cell[1] + cell[2]).decode())
        return b""

    return _CELL.sub(unless_stray, xml)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number
