import pytest

import winnow
from calendar_lake import write_calendar
from support import Session


@pytest.fixture
def db():
    with winnow.connect() as con:
        yield Session(con)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.parquet"


@pytest.fixture(scope="session")
def calendar_files(tmp_path_factory):
    return write_calendar(tmp_path_factory.mktemp("calendar"))


@pytest.fixture
def calendar(db, calendar_files):
    """On one thread, as a second may start on a row group before the first has set the boundary."""
    db.set(TimeZone="UTC", threads=1)
    return db.open(calendar_files, "can_have_nan = false")
