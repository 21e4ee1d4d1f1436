"""Delta tables on S3 and on other file systems, and the requests that they take."""

import shutil
from datetime import UTC, datetime
from urllib.parse import unquote

import fsspec
import pytest

from delta.logs import Log
from delta.session import read_delta
from support import s3_server
from support.proxy import Proxy


def make_table(path, commits, first=0):
    """A commit and a file for each id, the last of them with a vector, and a checkpoint at version 3."""
    log, adds = Log(path), []
    for n in range(first, first + commits):
        adds.append(log.with_vector(log.add([n, -1], name=f"a b/{n % 10}.parquet"), [1]))
        log.commit(adds[-1])
        if log.version == 3:
            log.checkpoint(adds)
            (log.folder / "_last_checkpoint").write_text('{"version": 3}')
    return log


class Remote:
    def __init__(self, s3, proxy, local):
        self.files, self.proxy, self.local = s3.files, proxy, local
        self.url = f"s3://lake/{local.parent.name}/t"

    def upload(self, *paths):
        for path in paths or self.local.rglob("*"):
            if path.is_file():
                self.files.pipe_file(f"{self.url}/{path.relative_to(self.local)}", path.read_bytes())

    def requests(self):
        """Those since the last call."""
        targets = [unquote(request.target) for request in self.proxy.requests]
        self.proxy.requests.clear()
        return targets


@pytest.fixture
def remote(delta, s3, tmp_path):
    with Proxy(s3.url) as proxy:
        delta.con.register_filesystem(s3_server.client(proxy.url))
        yield Remote(s3, proxy, tmp_path / "t")


def test_a_later_query_fetches_only_the_newer_commits(delta, remote):
    log = make_table(remote.local, 6)
    remote.upload()
    count = f"SELECT count(*) FROM {read_delta(remote.url)}"
    assert delta.rows(count) == [(6,)]
    listings, names = [], []
    for target in remote.requests():
        (listings if "?" in target else names).append(target.rpartition("/")[2].lstrip("0"))
    assert sorted(names) == ["3.checkpoint.parquet", "4.json", "5.json", "6.json", "_last_checkpoint"]
    assert len(listings) == 2 + 2  # Two look for an index, which the next query doesn't do again.
    assert (delta.rows(count), len(remote.requests())) == ([(6,)], 2)
    remote.upload(log.commit(log.add([6])))
    assert delta.rows(count) == [(7,)]
    assert [target[-7:] for target in remote.requests() if "?" not in target] == ["07.json"]
    assert delta.ids(remote.url, "version := 5") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("hint", ['{"version": 1}', '{"version": 5}', '{"version": 99}', '{"vers', ""])
def test_a_hint_that_is_stale_or_torn(delta, remote, hint):
    log = make_table(remote.local, 5)
    log.clean_up(before=3)
    (log.folder / "_last_checkpoint").write_text(hint)
    remote.upload()
    assert delta.ids(remote.url) == [0, 1, 2, 3, 4]


def test_a_table_that_is_dropped_and_made_again(delta, remote):
    for first, commits in (10, 5), (20, 5), (30, 2):
        make_table(remote.local, commits, first)
        remote.upload()
        assert delta.ids(remote.url) == list(range(first, first + commits))
        shutil.rmtree(remote.local)
        remote.files.rm(remote.url, recursive=True)
    assert "not a Delta table" in delta.error(f"FROM {read_delta(remote.url)}")


def test_a_log_of_more_than_one_page_and_a_vacuumed_file(delta, remote):
    log = make_table(remote.local, 2)
    remote.upload()
    remote.files.pipe({f"{remote.url}/_delta_log/{1:020}.{n}.tmp": b"" for n in range(1000)})
    assert delta.ids(remote.url) == [0, 1]
    remote.upload(log.commit(log.add([2], name="vacuumed.parquet")))
    assert f"{remote.url}/vacuumed.parquet" in delta.error(f"FROM {read_delta(remote.url)}")


def test_times_come_from_the_listing(delta, remote):
    make_table(remote.local, 2)
    remote.upload()
    times = delta.rows(f"SELECT epoch(timestamp), timestamp::VARCHAR FROM {read_delta(remote.url + '$history')}")
    assert abs(times[0][0] - datetime.now(UTC).timestamp()) < 600
    assert delta.ids(remote.url, f"\"timestamp\" := '{times[1][1]}'") == [0]


def test_another_file_system(delta, tmp_path):
    make_table(tmp_path / "t", 5)
    files = fsspec.filesystem("memory", skip_instance_cache=True)
    files.put(str(tmp_path / "t"), url := f"memory://{tmp_path.name}", recursive=True)
    delta.con.register_filesystem(files)
    assert delta.ids(url) == delta.ids(url, "\"timestamp\" := '2999-01-01'") == [0, 1, 2, 3, 4]
    files.rm(url, recursive=True)
