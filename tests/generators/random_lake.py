"""Tiny awkward lakes: few distinct values, many NULLs and extremes, and every writer's layouts."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import duckdb
import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from support import NAN, quote

INFINITY = float("inf")


class Column(NamedTuple):
    sql_type: str
    arrow_type: pa.DataType
    values: list  # Ascending.
    nullable_pandas_type: str | None = None  # Without one, fastparquet is given no such column.

    def literal(self, value):
        return f"{quote(value)}::{self.sql_type}"


LONG = "long prefix " * 8
# Around the two changes of the clocks in Berlin in 2023, and the end of a long month before a short one.
MOMENTS = [
    start + timedelta(minutes=minutes)
    for start in (datetime(2023, 1, 30, 23), datetime(2023, 3, 26), datetime(2023, 10, 29))
    for minutes in (-7200, -130, -50, 10, 50, 65, 125, 170, 185, 1400)
]
COLUMNS = {
    "i": Column("INTEGER", pa.int32(), [-(2**31), *range(-6, 14, 2), 2**31 - 1], "Int32"),
    "b": Column("BIGINT", pa.int64(), [-(2**63), *range(0, 90, 3), 2**63 - 1], "Int64"),
    "tiny": Column("TINYINT", pa.int8(), [-128, -1, 0, 1, 127], "Int8"),
    "u": Column("UINTEGER", pa.uint32(), [0, 5, 2**31 - 1, 2**31, 2**32 - 1], "UInt32"),
    "d": Column("DOUBLE", pa.float64(), [-INFINITY, -2.5, -0.0, 0.0, 1e-300, 1.5, 2.0, 8.0, INFINITY, NAN], "Float64"),
    "f": Column("FLOAT", pa.float32(), [-1.5, -0.0, 0.0, 0.25, 3.0, 4.0, 7.0, NAN], "Float32"),
    "s": Column(
        "VARCHAR", pa.string(), ["", "A", "a", "a%", "ab", "b", LONG + "1", LONG + "2", "ma", "mü", "n", "😀"], "object"
    ),
    "flag": Column("BOOLEAN", pa.bool_(), [False, True], "boolean"),
    "ts": Column(
        "TIMESTAMP",
        pa.timestamp("us"),
        [datetime(1969, 12, 31, 23, 59, 59), *(datetime(2025, 1, n) for n in range(1, 20))],
        "datetime64[us]",
    ),
    "local": Column("TIMESTAMP", pa.timestamp("us"), MOMENTS, "datetime64[us]"),
    "instant": Column("TIMESTAMPTZ", pa.timestamp("us", "UTC"), [moment.replace(tzinfo=UTC) for moment in MOMENTS]),
    "n": Column("INTEGER", pa.int32(), list(range(-9, 13)), "Int32"),
    "day": Column("DATE", pa.date32(), [date(1, 1, 1), date(1969, 12, 31), date(1970, 1, 1), date(2025, 6, 1)]),
    "money": Column(
        "DECIMAL(9,2)", pa.decimal128(9, 2), [Decimal(n) for n in ("-999.99", "-2.50", "0.00", "1.28", "2.56")]
    ),
    "wide": Column("DECIMAL(30,0)", pa.decimal128(30, 0), [Decimal(n) for n in (-(10**29), -1, 0, 2**64, 10**29)]),
}
PARTITION = Column("BIGINT", pa.int64(), [0, 1, 2])


def _values(rng, column, rows):
    """A slice of the column's values, so that files differ in their bounds; often in order, so that pages do too."""
    first = rng.randrange(len(column.values))
    picks = [rng.randint(first, min(len(column.values) - 1, first + rng.choice([0, 2, 2, 99]))) for _ in range(rows)]
    if rng.random() < 0.6:
        picks.sort(reverse=rng.random() < 0.3)
    null_share = rng.choice([0, 0, 0, 0, 0.2, 0.9, 1])
    return pa.array([None if rng.random() < null_share else column.values[pick] for pick in picks], column.arrow_type)


def _with_pyarrow(rng, table, path):
    blooms = {name: {"ndv": 50} for name in table.column_names if name not in ("flag", "id") and rng.random() < 0.5}
    declared = rng.choice(["id", "id", *table.column_names])  # Often falsely, as pyarrow takes the user's word.
    pq.write_table(
        table,
        path,
        row_group_size=rng.choice([7, 30, 1000]) if len(table) < 1000 else None,
        data_page_size=rng.choice([1, 64, 2**20]),
        write_batch_size=rng.choice([3, 8]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        use_dictionary=rng.random() < 0.7,
        dictionary_pagesize_limit=rng.choice([16, 2**20, 2**20]),
        write_statistics=rng.random() < 0.9,
        write_page_index=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
        compression=rng.choice(["none", "snappy", "zstd"]),
        bloom_filter_options=blooms or None,
        sorting_columns=[pq.SortingColumn(table.column_names.index(declared), descending=rng.random() < 0.2)],
    )


def _with_polars(rng, table, path):
    pl.DataFrame(table).write_parquet(
        path,
        row_group_size=rng.choice([len(table) // 5 + 1, 5000]),
        data_page_size=rng.choice([16, 2**20]),
        statistics=rng.random() < 0.9,
    )


def _with_duckdb(rng, table, path):
    with duckdb.connect() as con:
        con.register("rows", table)
        options = f"PARQUET_VERSION {rng.choice(['V1', 'V2'])}, DICTIONARY_SIZE_LIMIT {rng.choice([0, 100])}"
        con.execute(f"COPY rows TO {quote(path)} ({options})")


def _with_fastparquet(rng, table, path):
    types = {name: column.nullable_pandas_type for name, column in COLUMNS.items()} | {"id": "int64"}
    frame = pd.DataFrame({name: pd.Series(table[name].to_pylist(), dtype=types[name]) for name in table.column_names})
    encodings = {name: "utf8" for name in table.column_names if types[name] == "object"}
    fastparquet.write(
        str(path),
        frame,
        write_index=False,
        row_group_offsets=rng.choice([len(table) // 4 + 1, 5000]),
        object_encoding=encodings or "infer",
    )


WRITERS = [_with_pyarrow, _with_pyarrow, _with_pyarrow, _with_polars, _with_duckdb, _with_fastparquet]


def write_lake(rng: random.Random, root):
    """Writes `root/p=*/*.parquet`, in which `id` is unique, and returns the other columns by name."""
    columns = {name: COLUMNS[name] for name in rng.sample(sorted(COLUMNS), 5)}
    suits_fastparquet = all(column.nullable_pandas_type for column in columns.values())
    next_id = 0
    for number in range(rng.randint(1, 7)):
        rows = rng.choice([0, 1, 5, 40, 40, 90] * 4 + [2100])  # Some rules pass over anything smaller than a batch.
        table = pa.table(
            {"id": pa.array(range(next_id, next_id + 2 * rows, 2), pa.int64())}
            | {name: _values(rng, column, rows) for name, column in columns.items()}
        )
        next_id += 2 * rows
        folder = root / f"p={rng.choice([*PARTITION.values, 'NULL']) if number else 1}"
        folder.mkdir(parents=True, exist_ok=True)
        rng.choice(WRITERS if suits_fastparquet else WRITERS[:-1])(rng, table, folder / f"{number}.parquet")
    return columns | {"p": PARTITION, "id": Column("BIGINT", pa.int64(), list(range(next_id + 1)))}
