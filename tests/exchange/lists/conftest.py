import csv

import pytest


@pytest.fixture
def listed(tmp_path):
    """Writes a list's text to a file."""

    def write(text, name="list.csv", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def scored(cli, listed, tmp_path):
    """The rows that `score` writes for a list's text."""

    def score(text, *options):
        result = cli("score", listed(text), "--out", tmp_path / "out.csv", *options)
        assert result.exit_code == 0, result.output
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return score
