import pytest

import winnow
from support import Session


@pytest.fixture
def db():
    with winnow.connect() as con:
        yield Session(con)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.parquet"
