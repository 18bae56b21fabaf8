import pytest

from tests.files.parsers.reading import Reader


@pytest.fixture
def read(db, tmp_path):
    return Reader(tmp_path)
