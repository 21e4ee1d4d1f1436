"""Ways in which engines have lost rows by skipping, each as a small case with its right answer."""

import os
import struct
from datetime import UTC, date, datetime
from decimal import Decimal

import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from support import NAN, last_scans, let_clock_tick, quote, set_statistics, write


def i64(value):
    return struct.pack("<q", value)


class TestNullsAndMissingStatistics:
    def test_an_absent_null_count_is_not_zero(self, db, file):
        write(file, {"k": [3, 4]}, {"k": [50, None, 60]})
        set_statistics(file, 1, min_value=i64(50), max_value=i64(60))
        assert db.open(file).answer("FROM t ORDER BY k NULLS FIRST LIMIT 1") == [None]

    def test_an_absent_bound_is_not_the_best_bound(self, db, tmp_path):
        write(tmp_path / "a.parquet", {"v": pa.array([None, None], pa.int64())})
        write(tmp_path / "b.parquet", {"v": [4, 9]})
        assert db.open(tmp_path / "*").answer("FROM t ORDER BY v DESC NULLS LAST LIMIT 1") == [9]

    def test_a_merged_bound_is_unknown_if_one_part_is(self, db, file):
        write(file, {"x": [1, 2]}, {"x": [100]}, {"x": [3]})
        set_statistics(file, 1, null_count=0)
        assert db.open(file).answer("FROM t WHERE x > 50") == [100]

    def test_nulls_keep_a_zone_from_matching_in_full(self, db, file):
        assert db.open(write(file, {"x": [7, None, 8]})).answer("SELECT count(*) FROM t WHERE x > 5") == [2]

    def test_null_is_never_in_a_dictionary(self, db, file):
        db.open(write(file, {"s": ["a", None, "z"]}))
        assert db.answer("FROM t WHERE s IS NULL OR s = 'm'") == [None]
        assert db.answer("FROM t WHERE s IS DISTINCT FROM 'a' AND s IS DISTINCT FROM 'z'") == [None]

    def test_a_page_index_that_contradicts_itself_is_ignored(self, db, file):
        write(file, {"x": [1, 2, 3, 4]}, write_page_index=True, max_rows_per_page=2, write_batch_size=2)
        data = file.read_bytes()
        [no_null_page] = [form for form in (b"\x19\x21\x02\x02\x19", b"\x19\x22\x02\x02\x19") if form in data]
        file.write_bytes(data.replace(no_null_page, no_null_page[:3] + b"\x01\x19"))
        assert db.open(file).answer("FROM t WHERE x >= 2") == [2, 3, 4]


class TestBoundsThatAreNotBounds:
    def test_deprecated_string_bounds_are_signed(self, db, file):
        write(file, {"s": ["mü", "ma", "n"]}, use_dictionary=False)
        set_statistics(file, 0, min="mü".encode(), max=b"n")
        assert db.open(file).answer("FROM t WHERE s = 'ma'") == ["ma"]

    @pytest.mark.parametrize("fields", [("min", "max"), ("min_value", "max_value")])
    def test_unsigned_bounds_in_signed_order(self, db, file, fields):
        write(file, {"u": pa.array([5, 3_000_000_000], pa.uint32())})
        set_statistics(file, 0, **{fields[0]: struct.pack("<I", 3_000_000_000), fields[1]: struct.pack("<I", 5)})
        assert db.open(file).answer("FROM t WHERE u > 10") == [3_000_000_000]

    def test_int96_bounds_count_only_when_equal(self, db, file):
        write(file, {"x": [datetime(2020, 1, day) for day in (1, 2, 3)]}, use_deprecated_int96_timestamps=True)
        set_statistics(file, 0, min_value=struct.pack("<qI", 0, 2458850), max_value=struct.pack("<qI", 0, 2458851))
        assert db.open(file).answer("SELECT day(x) FROM t WHERE x >= '2020-01-03'") == [3]

    @pytest.mark.parametrize("as_integer", [True, False])
    def test_decimals_widen_with_their_sign(self, db, file, as_integer):
        write(
            file,
            {"d": pa.array([Decimal("-2.50"), Decimal(1)], pa.decimal128(9, 2))},
            store_decimal_as_integer=as_integer,
        )
        assert db.open(file).answer("FROM t WHERE d < 0") == [Decimal("-2.50")]

    def test_cut_string_bounds_prove_no_equality(self, db, file):
        write(file, {"s": ["abc", "abcd"]}, use_dictionary=False)
        set_statistics(file, 0, min_value=b"abc", max_value=b"abc", null_count=0, max_is_exact=False)
        assert db.open(file).answer("FROM t WHERE s = 'abc'") == ["abc"]
        assert db.answer("FROM t WHERE s > 'abc'") == ["abcd"]

    def test_a_collation_has_another_order(self, db, file):
        db.open(write(file, {"s": ["Kiwi", "Plum"]}, {"s": ["apple"]}))
        assert db.answer("FROM t ORDER BY s COLLATE NOCASE LIMIT 1") == ["apple"]
        db.set(default_collation="nocase")
        assert db.answer("FROM t ORDER BY s LIMIT 1") == ["apple"]
        assert db.answer("FROM t WHERE s = 'PLUM'") == ["Plum"]
        assert db.answer("FROM t WHERE s IN ('KIWI', 'b', 'c', 'd', 'e', 'f', 'g')") == ["Kiwi"]
        assert db.answer("FROM t WHERE s BETWEEN 'A' AND 'B'") == ["apple"]
        assert db.answer("FROM t WHERE s LIKE 'pl%' OR s = 'x'") == ["Plum"]

    def test_intervals_and_enums_have_another_order(self, db, file):
        db.con.execute(f"""
            CREATE TYPE size AS ENUM ('small', 'large');
            COPY (FROM (VALUES (INTERVAL 1 MONTH, 'small'), (INTERVAL 40 DAY, 'large')) v(i, s)) TO {quote(file)}""")
        db.open(file)
        assert db.answer("SELECT s FROM t ORDER BY i DESC LIMIT 1") == ["large"]
        assert db.answer("SELECT s FROM t WHERE i = INTERVAL 30 DAY") == ["small"]
        assert db.answer("SELECT s FROM t ORDER BY s::size LIMIT 1") == ["small"]

    def test_bounds_in_the_order_of_categories(self, db, file):
        fastparquet.write(str(file), pd.DataFrame({"c": pd.Categorical([1, 9, 3], categories=[1, 9, 3])}), stats=True)
        assert db.open(file).answer("FROM t WHERE c > 5") == [9]


class TestNanAndTheTwoZeros:
    @pytest.mark.parametrize("writer", ["dictionary", "plain", "polars", "duckdb"])
    def test_nan_is_above_the_bounds(self, db, file, writer):
        columns = {"x": [8.0, NAN, 8.0]}
        if writer == "polars":
            pl.DataFrame(columns).write_parquet(file)
        elif writer == "duckdb":
            db.con.from_arrow(pa.table(columns)).write_parquet(str(file))
        else:
            write(file, columns, use_dictionary=writer == "dictionary")
        let_clock_tick()
        db.open(file)
        for condition, count in {"x <> 8": 1, "x > 9": 1, "x = 8": 2, "x = 'NaN'": 1, "NOT x <= 8": 1}.items():
            assert db.answer(f"SELECT count(*) FROM t WHERE {condition}") == [count]
        assert db.answer("SELECT isnan(max(x)) FROM t") == [True]

    def test_a_bloom_filter_holds_one_of_the_zeros(self, db, file):
        write(file, {"x": [-1.0, -0.0, 2.0]}, bloom_filter_options={"x": {"ndv": 100}}, use_dictionary=False)
        assert db.open(file).answer("SELECT count(*) FROM t WHERE x = 0.0") == [1]
        assert "bloom_filter" in db.check("FROM t WHERE x = 0.5").skipped

    def test_nan_joins_nan(self, db, file):
        db.open(write(file, {"x": [NAN, 1.0] + [2.0] * 50}))
        assert db.answer("SELECT count(*) FROM t JOIN (VALUES ('NaN'::DOUBLE)) v(x) USING (x)") == [1]


class TestFunctions:
    def test_a_cast_from_text_keeps_no_order(self, db, file):
        db.open(write(file, {"s": ["10", "500"]}, {"s": ["9"]}))
        assert db.answer("FROM t ORDER BY s::INTEGER DESC LIMIT 1") == ["500"]

    def test_a_cast_keeps_no_order_in_an_aggregate_either(self, db, file):
        db.open(write(file, {"s": ["10", "500", "9"], "n": [10, 500, 9]}))
        assert db.answer("SELECT max(s::INTEGER) FROM t") == [500]
        assert db.answer("SELECT min(n::VARCHAR) FROM t WHERE n::VARCHAR < '2'") == ["10"]

    def test_local_time_runs_backwards_when_clocks_go_back(self, db, file):
        def at(*times):
            return {"ts": [datetime(2023, 10, 29, hour, minute, tzinfo=UTC) for hour, minute in times]}

        db.open(write(file, at((0, 10), (0, 50), (1, 5)), at((0, 30)))).set(TimeZone="Europe/Berlin")
        local = "SELECT strftime(ts, '%H:%M') FROM t"
        assert db.answer(f"{local} WHERE ts::TIMESTAMP > '2023-10-29 02:40'") == ["02:50"]
        assert db.answer(f"{local} ORDER BY ts::TIMESTAMP DESC LIMIT 1") == ["02:50"]
        assert db.answer(f"{local} ORDER BY strftime(ts, '%Y-%m-%d %H:%M')") == ["02:05", "02:10", "02:30", "02:50"]

    def test_a_failure_at_a_bound_is_unknown_and_no_error(self, db, file):
        db.open(write(file, {"a": [2**63 - 1, 0, 5], "b": [0, 2**63 - 1, 5]}))
        assert db.answer("SELECT a FROM t WHERE a + b = 10") == [5]
        assert db.answer("SELECT a FROM t WHERE TRY_CAST(a - b AS TINYINT) = 0") == [5]
        assert db.answer("SELECT a FROM t WHERE a = b ORDER BY a::TINYINT LIMIT 1") == [5]

    def test_monotonic_is_not_strict(self, db, file):
        db.open(write(file, *({"ts": [datetime(2025, 1, 1, 9, m)], "id": [i]} for m, i in ((5, 2), (40, 1)))))
        assert db.answer("SELECT id FROM t ORDER BY date_trunc('hour', ts), id LIMIT 1") == [1]

    def test_dates_before_1970_round_down(self, db, file):
        db.open(write(file, {"ts": [datetime(1969, 12, 31, 12)]}, {"ts": [datetime(1970, 1, 1, 12)]}))
        assert db.answer("SELECT hour(ts) FROM t WHERE ts::DATE IN ('1969-12-31', '1960-01-01')") == [12]
        assert db.answer("SELECT ts::DATE FROM t GROUP BY 1 ORDER BY 1") == [date(1969, 12, 31), date(1970, 1, 1)]

    def test_an_escaped_wildcard_is_part_of_the_prefix(self, db, file):
        db.open(write(file, {"s": ["a%b", "a%"]}, {"s": ["a!c", "axb"]}))
        assert db.answer("FROM t WHERE s LIKE 'a!%%' ESCAPE '!'") == ["a%b", "a%"]
        assert db.scan().row_groups_read <= 2
        assert db.answer("FROM t WHERE s NOT LIKE 'a!%_' ESCAPE '!'") == ["a%", "a!c", "axb"]

    def test_a_filter_that_can_throw_sees_only_live_rows(self, db, file):
        db.open(write(file, {"s": ["1", "x", "2"] * 500, "kind": ["number", "word", "number"] * 500}))
        assert db.rows("SELECT count(*) FROM t WHERE kind LIKE '%ber' AND s::INTEGER = 2") == [(500,)]


class TestBloomFiltersDictionariesAndPages:
    def test_a_bloom_filter_hashes_the_stored_width(self, db, tmp_path):
        for name, kind in (("a", pa.int64()), ("b", pa.int16())):
            write(
                tmp_path / f"{name}.parquet", {"x": pa.array([-5, -3, 9], kind)}, bloom_filter_options={"x": {"ndv": 9}}
            )
        assert db.open(tmp_path / "*").answer("FROM t WHERE x = -3") == [-3, -3]

    def test_a_chunk_can_start_with_a_dictionary_and_go_on_plain(self, db, file):
        write(file, {"x": [n * 37 % 1000 for n in range(1000)]}, dictionary_pagesize_limit=100, write_batch_size=20)
        assert db.open(file).answer("FROM t WHERE x = 963") == [963]

    def test_pages_of_different_columns_do_not_line_up(self, db, file):
        disjoint = {"a": range(1000), "b": [f"{n:040}" for n in range(1000)]}
        meeting = {"a": range(1000), "b": [f"{n + 500:040}" for n in range(1000)]}
        write(
            file, disjoint, meeting, data_page_size=700, write_batch_size=7, use_dictionary=False, write_page_index=True
        )
        assert db.open(file).answer(f"SELECT a FROM t WHERE a < 403 AND b >= '{900:040}'") == [400, 401, 402]


class TestLimitsAndRowCounts:
    @pytest.fixture
    def twenty(self, db, tmp_path):
        write(tmp_path / "a.parquet", {"x": range(1, 11)})
        write(tmp_path / "b.parquet", {"x": range(11, 21)})
        return db.open(tmp_path / "*")

    @pytest.mark.parametrize(
        ("sql", "answer"),
        [
            ("FROM t WHERE x <= 11 ORDER BY x DESC LIMIT 3", [11, 10, 9]),
            ("FROM t WHERE x > 0 AND x % 9 = 0 ORDER BY x DESC LIMIT 2", [18, 9]),
            ("FROM t ORDER BY x OFFSET 1", list(range(2, 21))),
            ("FROM (FROM t ORDER BY x LIMIT 4611686018427387904 OFFSET 18)", [19, 20]),
            ("SELECT x FROM t JOIN (VALUES (1), (2)) v(x) USING (x) ORDER BY x DESC LIMIT 1", [2]),
            ("SELECT DISTINCT x // 15 AS d FROM t ORDER BY d DESC LIMIT 2", [1, 0]),
            ("SELECT x FROM (SELECT x, unnest(range(6 - x)) FROM t) ORDER BY x DESC LIMIT 1", [5]),
            ("SELECT x FROM (FROM t LIMIT 4) ORDER BY x DESC LIMIT 1", [4]),
            ("FROM (FROM t ORDER BY x LIMIT 2) JOIN (VALUES (2), (15)) v(x) USING (x)", [2]),
            ("SELECT count(*) OVER () FROM t ORDER BY x DESC LIMIT 1", [20]),
            ("SELECT lead(x) OVER (ORDER BY x) FROM t LIMIT 2", [2, 3]),
            ("SELECT x FROM (FROM t USING SAMPLE 100 ROWS) ORDER BY x LIMIT 1", [1]),
            ("WITH c AS MATERIALIZED (FROM t) SELECT x + (SELECT sum(x) FROM c) FROM c ORDER BY x LIMIT 1", [211]),
        ],
    )
    def test_only_rows_that_reach_the_limit_count(self, twenty, sql, answer):
        assert twenty.answer(sql) == answer

    def test_skipping_does_not_shift_row_numbers(self, db, file):
        write(file, {"x": range(1000)}, row_group_size=300, max_rows_per_page=50, write_page_index=True)
        db.open(file, "file_row_number = true")
        assert db.answer("SELECT file_row_number FROM t WHERE x IN (420, 999)") == [420, 999]
        assert db.answer("SELECT file_row_number FROM t ORDER BY x DESC LIMIT 1 OFFSET 200") == [799]


class TestGroups:
    @staticmethod
    def rows(file, *pairs):
        return write(file, *({"g": [g], "x": [x]} for g, x in pairs))

    def test_a_second_aggregate_needs_the_other_rows(self, db, file):
        db.open(self.rows(file, (1, 9), (2, 8), (1, 1)))
        assert db.answer("SELECT count(*), max(x) m FROM t GROUP BY g ORDER BY m DESC LIMIT 1") == [2]

    def test_a_group_that_having_may_drop_sets_no_boundary(self, db, file):
        db.open(self.rows(file, (1, 9), (2, 8), (1, 1)))
        assert db.answer("SELECT g FROM t GROUP BY g HAVING count(*) = 1 ORDER BY max(x) DESC LIMIT 1") == [2]
        assert db.answer("SELECT g FROM t GROUP BY g HAVING max(x) < 9 ORDER BY max(x) DESC LIMIT 1") == [2]

    def test_only_max_descending_and_min_ascending_have_a_boundary(self, db, file):
        db.open(self.rows(file, (1, 1), (1, 9), (2, 5)))
        assert db.answer("SELECT g FROM t GROUP BY g ORDER BY max(x) LIMIT 1") == [2]
        assert db.answer("SELECT g FROM t GROUP BY g ORDER BY min(x) DESC LIMIT 1") == [2]

    def test_n_means_n_different_keys(self, db, file):
        db.open(self.rows(file, (1, 9), (1, 8), (1, 7), (2, 1)))
        assert db.answer("SELECT DISTINCT g FROM t ORDER BY g LIMIT 2") == [1, 2]
        assert db.answer("SELECT g FROM t GROUP BY g ORDER BY max(x) DESC LIMIT 2") == [1, 2]

    def test_rows_equal_to_the_boundary_stay(self, db, file):
        db.open(self.rows(file, (1, 9), (2, 1), (1, 8)))
        assert db.answer("SELECT sum(x) FROM t GROUP BY g ORDER BY g LIMIT 1") == [17]


class TestWindows:
    @staticmethod
    def rows(db, file, **columns):
        """Each row is a row group."""
        table = pa.table(columns)
        return db.open(write(file, table, row_group_size=1))

    def test_functions_and_frames_that_look_ahead_need_later_rows(self, db, file):
        self.rows(db, file, x=[1, 2, 3, 4])
        assert db.answer("SELECT lead(x) OVER (ORDER BY x) FROM t LIMIT 2") == [2, 3]
        assert db.answer("SELECT lag(x, -2) OVER (ORDER BY x) FROM t LIMIT 2") == [3, 4]
        ahead = "ORDER BY x ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING"
        assert db.answer(f"SELECT sum(x) OVER ({ahead}) FROM t LIMIT 2") == [6, 9]

    def test_a_range_frame_needs_all_peers(self, db, file):
        self.rows(db, file, x=[5, 5, 5, 6])
        assert db.answer("SELECT sum(x) OVER (ORDER BY x) FROM t LIMIT 1") == [15]
        assert db.answer("SELECT sum(x) OVER (ORDER BY 1 + 1) FROM t LIMIT 1") == [21]
        assert db.answer("SELECT sum(x) OVER (ORDER BY x) FROM t QUALIFY row_number() OVER (ORDER BY x) = 1") == [15]

    @pytest.mark.parametrize(("function", "answer"), [("percent_rank()", 0.25), ("cume_dist()", 0.4), ("ntile(2)", 1)])
    def test_some_functions_need_the_whole_partition(self, db, file, function, answer):
        self.rows(db, file, x=[1, 2, 3, 4, 5])
        assert db.answer(f"SELECT {function} OVER (ORDER BY x) FROM t ORDER BY x LIMIT 1 OFFSET 1") == [answer]

    def test_a_second_function_may_need_other_rows(self, db, file):
        self.rows(db, file, g=[1, 1, 1], x=[1, 2, 3])
        first = "row_number() OVER (PARTITION BY g ORDER BY x) = 1"
        assert db.answer(f"SELECT rank() OVER (PARTITION BY g ORDER BY x DESC) FROM t QUALIFY {first}") == [3]
        assert db.answer(f"SELECT sum(x) OVER (PARTITION BY g) FROM t QUALIFY {first}") == [6]

    def test_a_row_that_the_aggregate_ignores_sets_no_boundary(self, db, file):
        self.rows(db, file, g=[1, 1], v=["a", None], ts=[1, 2]).set(threads=1)
        assert db.answer("SELECT arg_max(v, ts) FROM t") == ["a"]
        assert db.answer("SELECT arg_max(v, ts), arg_max(g, ts) FROM t GROUP BY g") == ["a"]
        assert db.answer("SELECT arg_max(v, ts) FROM t GROUP BY g HAVING max(ts) >= 2") == ["a"]
        assert db.answer("SELECT arg_max_null(v, ts) FROM t GROUP BY g") == [None]

    @pytest.mark.parametrize(("function", "answer"), [("rank()", 30_000), ("dense_rank()", 40_000)])
    def test_ranks_keep_more_ties_than_fit_a_batch(self, db, file, function, answer):
        write(file, {"g": [0, 1] * 25_000, "x": [3, 3, 2, 2, 1, 1, 1, 1, 1, 1] * 5000}, row_group_size=5000)
        sql = f"SELECT count(*) FROM (FROM t QUALIFY {function} OVER (PARTITION BY g ORDER BY x) <= 2)"
        assert db.open(file).answer(sql) == [answer]

    def test_a_filter_on_the_newest_row_revives_no_older_one(self, db, file):
        self.rows(db, file, key=[7, 7, 8, 8], ts=[1, 2, 5, None], state=["open", "shut", "open", "shut"])
        newest = "SELECT ts FROM (FROM t QUALIFY row_number() OVER (PARTITION BY key ORDER BY ts DESC {}) = 1) WHERE {}"
        assert db.answer(newest.format("", "state = 'open'")) == [5]
        assert db.answer(newest.format("", "ts <= 1")) == []
        assert db.answer(newest.format("", "ts = 1")) == []
        assert db.answer(newest.format("NULLS FIRST", "ts >= 2")) == [2]

    def test_a_null_key_is_one_more_group(self, db, file):
        write(file, {"g": [1, None], "x": [1, 2]}, {"g": [1, 1], "x": [8, 9]})
        db.open(file).set(threads=1)
        assert db.answer("SELECT max(x) FROM t GROUP BY g ORDER BY g") == [9, 2]


class TestPartitionsAndSchemas:
    def test_the_null_partition_answers_is_null(self, db, tmp_path):
        for key, x in (("2024-01-01", 1), ("__HIVE_DEFAULT_PARTITION__", 2), ("NULL", 3)):
            write(tmp_path / f"day={key}" / "f.parquet", {"x": [x]})
        assert db.open(tmp_path / "*/*").answer("SELECT x FROM t WHERE day IS NULL ORDER BY x") == [2, 3]
        assert db.answer("SELECT day FROM t ORDER BY day LIMIT 1") == [date(2024, 1, 1)]

    def test_keys_are_unescaped_once_and_compared_by_type(self, db, tmp_path):
        write(tmp_path / "slot=08%3A30/n=06/f.parquet", {"x": [1]})
        write(tmp_path / "slot=%252F/n=7/f.parquet", {"x": [2]})
        db.open(tmp_path / "**/*.parquet", "hive_types = {n: INTEGER}")
        assert db.answer("SELECT x FROM t WHERE slot = '08:30' AND n = 6") == [1]
        assert db.answer("SELECT x FROM t WHERE slot = '%2F'") == [2]

    def test_a_listed_partition_may_hold_no_rows(self, db, tmp_path):
        write(tmp_path / "p=1/f.parquet", {"x": [1]})
        write(tmp_path / "p=2/f.parquet", {"x": pa.array([], pa.int64())})
        assert db.open(tmp_path / "*/*").answer("SELECT p FROM t ORDER BY p DESC LIMIT 1") == [1]

    def test_bounds_belong_to_the_type_they_were_written_in(self, db, tmp_path):
        write(tmp_path / "a.parquet", {"v": pa.array([1], pa.int32())})
        write(tmp_path / "b.parquet", {"v": [2.6]})
        db.open(tmp_path / "*").check("FROM t WHERE v = 3", handled=False)
        assert db.rows("FROM t WHERE v = 3") == [(3,)]


class TestStaleState:
    @pytest.mark.parametrize("options", ["", "int96_as = 'timestamp'"], ids=["winnow", "left to duckdb"])
    def test_a_copied_scan_keeps_its_pruning(self, db, tmp_path, options):
        for p in (1, 2):
            write(tmp_path / f"p={p}/f.parquet", {"i": [p, 10 * p], "g": [0, 0]})
        db.open(tmp_path / "*/*", options)
        assert db.rows("SELECT sum(i) OVER (PARTITION BY g) FROM t WHERE p = 1") == [(11,), (11,)]
        assert all(scan.handled == (not options) for scan in last_scans(db.con))

    def test_a_prepared_statement_keeps_no_boundary(self, db, tmp_path):
        write(tmp_path / "a.parquet", {"x": [1, 2]})
        newest = write(tmp_path / "b.parquet", {"x": [8, 9]})
        db.open(tmp_path / "*").con.execute("PREPARE top AS FROM t WHERE x < $1 ORDER BY x DESC LIMIT 1")
        assert [db.rows(f"EXECUTE top({bound})") for bound in (100, 5)] == [[(9,)], [(2,)]]
        newest.unlink()
        assert db.rows("EXECUTE top(100)") == [(2,)]

    def test_a_recursive_cte_keeps_no_boundary(self, db, file):
        db.open(write(file, {"x": [1, 2]}, {"x": [8, 9]}))
        sql = """WITH RECURSIVE r(n) AS (
                     SELECT 0 UNION ALL SELECT n + x FROM r, (FROM t ORDER BY x DESC LIMIT 1) WHERE n < 20)
                 FROM r"""
        assert db.answer(sql) == [0, 9, 18, 27]

    def test_a_file_rewritten_at_the_same_size_and_time_is_new(self, db, file):
        write(file, {"x": [0]})
        first = file.stat()
        db.open(file)
        for x in range(1, 60):
            write(file, {"x": [x]})
            os.utime(file, ns=(first.st_atime_ns, first.st_mtime_ns))
            if x % 10 == 0:
                let_clock_tick()
            assert file.stat().st_size == first.st_size
            assert db.rows(f"FROM t WHERE x = {x}") == [(x,)]
