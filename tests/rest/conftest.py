from contextlib import ExitStack

import pytest

import winnow
from rest.empty_catalog import Catalog


@pytest.fixture
def start():
    """Keeps a server running until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def catalog(start):
    return start(Catalog())


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in "http_proxy", "https_proxy", "all_proxy", "no_proxy":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def con(no_proxy_variables):
    with winnow.connect(config={"autoinstall_known_extensions": False, "allow_persistent_secrets": False}) as con:
        yield con
