"""Times searches and aggregates on the `logs` lake, where bounds can't help."""

from __future__ import annotations

import os
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from fastparquet import cencoding

from bench.engines import Table
from bench.log_lake import RARE_PHRASE, logs_lake, some_row
from bench.queries import Query
from bench.report import ms, print_header, print_row, speed_up
from bench.rounds import best_of_rounds, keep_searches_new, started

_FILES_TO_DECOMPRESS = 10


def _search(condition: str, ending: str = "", **spellings: str) -> Query:
    def select(test: str) -> str:
        return f"SELECT ts, service FROM logs WHERE {test} {ending}"

    return Query(select(condition), spellings={engine: select(test) for engine, test in spellings.items()})


def queries() -> dict[str, tuple[Query, str]]:
    """Returns each query with the column that it searches. A peer that lacks a function gets the nearest it has."""
    row, pattern = some_row(), "checksum (mismatch|error) in replica [0-9]+"
    has_phrase = f"message LIKE '%{RARE_PHRASE}%'"
    by_hour = "SELECT {0} AS h, count(*) AS n FROM logs GROUP BY {0}"
    in_polars = f"SELECT (h * 3600000000)::TIMESTAMP, n FROM ({by_hour.format('(ts::BIGINT // 3600000000)')}) hours"
    aggregates = {
        "level_by_day": Query("SELECT day, level, count(*) AS n FROM logs GROUP BY day, level"),
        "size_by_day": Query("SELECT day, sum(size) AS total, avg(size) AS mean FROM logs GROUP BY day"),
        "by_service": Query("SELECT service, count(*) n, sum(size) total, max(size) most FROM logs GROUP BY service"),
        "by_hour": Query(by_hour.format("date_trunc('hour', ts)"), spellings={"polars": in_polars}),
        "top_tenants": Query("SELECT tenant, count(*) AS n FROM logs GROUP BY tenant ORDER BY n DESC LIMIT 10"),
    }
    has_order = f"""regexp_like(attrs, '"order" *: *"{row["order"]}"')"""
    has_label = f"(labels, '{row['label']}')"
    searches = {
        "needle": (_search(f"trace_id = '{row['trace']}'"), "trace_id"),
        "lower_email": (_search(f"lower(email) = '{row['email']}'"), "email"),
        "json_field": (
            _search(
                f"(attrs->>'order') = '{row['order']}'",
                clickhouse=f"JSONExtractString(attrs, 'order') = '{row['order']}'",
                datafusion=has_order,
                polars=has_order,
            ),
            "attrs",
        ),
        "list_member": (
            _search(
                f"array_contains{has_label}",
                clickhouse=f"has{has_label}",
            ),
            "labels",
        ),
        "substring": (_search(has_phrase), "message"),
        "ilike_latest": (_search(f"message ILIKE '%{RARE_PHRASE}%'", "ORDER BY ts DESC LIMIT 100"), "message"),
        "regexp": (
            _search(
                f"regexp_matches(message, '{pattern}')",
                clickhouse=f"match(message, '{pattern}')",
                datafusion=f"regexp_like(message, '{pattern}')",
                polars=f"regexp_like(message, '{pattern}')",
            ),
            "message",
        ),
        "whole_traces": (_search(f"trace_id IN (SELECT trace_id FROM logs WHERE {has_phrase})"), ""),
    }
    return searches | {name: (query, "") for name, query in aggregates.items()}


def _seconds_to_decompress(lake: Path, column: str) -> float:
    """Times Snappy's library on the column's pages in some files, and scales that to all files on all cores."""
    files = sorted(lake.glob("*/*.parquet"))
    pages = []
    for path in files[:_FILES_TO_DECOMPRESS]:
        data, row_group = path.read_bytes(), pq.read_metadata(path).row_group(0)
        [chunk] = [each for each in row_group.to_dict()["columns"] if each["path_in_schema"].split(".")[0] == column]
        start = chunk["dictionary_page_offset"]
        stream = cencoding.NumpyIO(data[start : start + chunk["total_compressed_size"]])
        while stream.tell() < stream.len:
            header = cencoding.from_buffer(stream, "PageHeader")
            page, v2 = bytes(stream.read(header.compressed_page_size)), header.data_page_header_v2
            levels = v2.definition_levels_byte_length + v2.repetition_levels_byte_length if v2 else 0
            if not v2 or v2.is_compressed is not False:
                pages.append((page[levels:], header.uncompressed_page_size - levels))

    def decompress() -> float:
        start = time.perf_counter()
        for page, size in pages:
            pa.decompress(page, size, "snappy")
        return time.perf_counter() - start

    return min(decompress() for _ in range(3)) * len(files) / len(files[:_FILES_TO_DECOMPRESS]) / (os.cpu_count() or 1)


def run(data: Path, scale: float, engines: list[str], files_in_one: int, names: list[str] | None = None) -> None:
    lake = logs_lake(data, scale, files_in_one)
    title = f"Logs in row groups of {100_000 * files_in_one:,} rows, warm, in ms"
    print_header(title, ["query", *engines, "speed-up", "first run", "decompression alone"])
    with started(engines, {"logs": Table(lake, "*/*.parquet")}) as workers:
        keep_searches_new(workers)
        for name, (query, column) in queries().items():
            if names is None or name in names:
                first = ms(workers["winnow"].run(query.sql).seconds)
                runs = best_of_rounds(workers, name, query)
                times = [ms(each.seconds) for each in runs.values()]
                limit = ms(_seconds_to_decompress(lake, column)) if column else ""
                print_row([f"`{name}`", *times, speed_up(runs), first, limit])
