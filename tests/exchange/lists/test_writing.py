"""Lists as they are written: read back by the standard readers, every cell is what it was."""

import csv
import io
import random
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook

from retinatriage.exchange.lists.writing import write_columns

AWKWARD = [*'a é,;\t"\r\n<>&\x07山', "_x0041_", "&amp;", "]]>", "null"]


def awkward_columns(rows=300):
    rng = random.Random(0)
    return {
        "text, quoted": ["".join(rng.choices(AWKWARD, k=rng.randrange(5))) for _ in range(rows)],
        "risk": [rng.choice([None, 0.0, 1.0, 1e-06, round(rng.random(), 6)]) for _ in range(rows)],
        "mixed": [None, *(rng.choice([None, 7, "a, b", "null"]) for _ in range(rows - 1))],
        "rank": list(range(rows)),
    }


def write_in_two_parts(path, columns):
    halves = ({header: values[half] for header, values in columns.items()} for half in (slice(100), slice(100, None)))
    write_columns(path, list(columns), halves)
    return path


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_a_text_file_is_what_the_csv_module_writes(tmp_path, suffix, separator):
    columns, expected = awkward_columns(), io.StringIO()
    csv.writer(expected, delimiter=separator).writerows([columns, *zip(*columns.values(), strict=True)])
    written = write_in_two_parts(tmp_path / f"list{suffix}", columns).read_bytes().decode()
    assert written == "\ufeff" + expected.getvalue().replace("1e-06", "1e-6")


def test_a_workbook_gives_back_every_cell(tmp_path):
    path = write_in_two_parts(tmp_path / "list.xlsx", columns := awkward_columns())
    headers, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    read = dict(zip(headers, map(list, zip(*rows, strict=True)), strict=True))
    assert read == {header: ["" if each is None else each for each in values] for header, values in columns.items()}
    with ZipFile(path) as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    assert sheet.find("{*}autoFilter").get("ref") == "A1:D301"
    assert sheet.find(".//{*}pane").get("state") == "frozen"


def test_a_header_never_becomes_a_formula(tmp_path):
    write_columns(path := tmp_path / "list.xlsx", ["=1+1"], iter([]))
    assert CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python() == [["=1+1"]]
