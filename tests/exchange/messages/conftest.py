import pytest

from retinatriage.exchange.messages.reading import read_lab_file
from tests.exchange.messages.fictional import TODAY


@pytest.fixture
def write(tmp_path):
    def written(content):
        (tmp_path / "lab").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "lab"

    return written


@pytest.fixture
def read(write):
    return lambda content: read_lab_file(write(content), TODAY).patients


@pytest.fixture
def one(read):
    def only(content):
        [patient] = read(content)
        return patient

    return only
