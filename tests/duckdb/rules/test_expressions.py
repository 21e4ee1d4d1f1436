"""Each spelling of a filter or a sort key gives the true answer, and reads only what can matter."""

from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

from support import NAN, write
from support.calendar_lake import FILES


@pytest.mark.parametrize(
    ("key", "files"),
    [
        ("date_trunc('day', ts)", 1),
        ("date_trunc('hour', tstz)", 1),
        ("time_bucket(INTERVAL 6 HOUR, ts)", 1),
        ("time_bucket(INTERVAL 6 HOUR, ts, INTERVAL 1 HOUR)", 1),
        ("year(ts)", 1),
        ("year(tstz)", 1),
        ("epoch(ts)", 1),
        ("epoch_ms(tstz)", 1),
        ("ts::DATE", 1),
        ("tstz::DATE", 1),
        ("ts::TIMESTAMPTZ", 1),
        ("ts::TIMESTAMP_MS", 1),
        ("ts::DATE::VARCHAR", 1),
        ("ts + INTERVAL 1 DAY", 1),
        ("ts + INTERVAL 1 MONTH", 6),
        ("tstz AT TIME ZONE 'Asia/Tokyo'", 6),
        ("strftime(ts, '%Y-%m-%dT%H:%M:%S.%f')", 1),
        ("strftime(tstz, '%Y%m%d')", 1),
        ("id::DOUBLE", 1),
        ("id::DECIMAL(12,2)", 1),
        ("id::HUGEINT", 1),
        ("x::INTEGER", 1),
        ("ceil(x)", 1),
        ("floor(x / 10)", 1),
        ("round(x, 1)", 1),
        ("ln(x)", 1),
        ("-id", 1),
        ("-floor(-x)", 1),
        ("left(code, 4)", 1),
        ("code[1:3]", 1),
        ("code[:3]", 1),
        ("substring(code, 1, 3)", 1),
        ("id + small", 1),
        ("id * 2 - small", 1),
        ("id * -3", 1),
        ("(id - 99999) * (y - 2000)", 1),
        ("id / (y - 2000)", 1),
        ("1 / x", 1),
        ("id // 7", 1),
        ("abs(id - 20000)", 1),
        ("coalesce(maybe, id)", 1),
        ("greatest(id, small)", 1),
        ("least(id, x)", 1),
        ("make_date(y, m, d)", 1),
        ("s.a", 1),
        ("s.inner.name", 1),
        ("-s.a", 1),
        ("strftime(day, '%d %B')", 2),
        ("upper(region) || d", 1),
    ],
)
@pytest.mark.parametrize("direction", ["ASC", "DESC"])
def test_a_sort_key(calendar, key, files, direction):
    assert calendar.check(f"SELECT id FROM t ORDER BY {key} {direction}, id {direction} LIMIT 5").files_read <= files


@pytest.mark.parametrize(
    ("condition", "row_groups"),
    [
        ("date_trunc('day', ts) IN ('2024-01-02', '2024-01-09')", 4),
        ("time_bucket(INTERVAL 1 HOUR, ts) = '2024-01-02 03:00'", 1),
        ("year(tstz) = 2023", 40),
        ("epoch(ts) BETWEEN 1704200000 AND 1704200900", 1),
        ("tstz::DATE = '2024-01-02'", 2),
        ("ts > TIMESTAMPTZ '2024-01-20 23:00:00+00' - INTERVAL 1 HOUR", 1),
        ("strftime(ts, '%Y-%m-%d %H') = '2024-01-02 03'", 1),
        ("strftime(ts, '%Y-%m-%d') LIKE '2024-01-2%'", 2),
        ("round(x) = 77", 1),
        ("ceil(x)::INTEGER IN (1, 2, 3, 4, 5, 6, 7)", 1),
        ("-id > -5", 1),
        ("left(code, 4) = '007é'", 1),
        ("code[:3] > '382'", 1),
        ("id + small < 0", 1),
        ("id * 2 - small BETWEEN 200 AND 300", 1),
        ("id * (small - 60) > -100", 1),
        ("id / (small + 51) > 38000", 1),
        ("abs(id - 700) < 3", 1),
        ("coalesce(maybe, -1) > 38300", 1),
        ("coalesce(maybe, id) IS NULL OR id = 3", 1),
        ("greatest(id, small) < 9", 1),
        ("least(id, x) > 9590", 1),
        ("make_date(y, m, d) = '2024-01-02'", 2),
        ("id < small", 1),
        ("s.a = 77", 1),
        ("s.inner.name LIKE 'n0001%'", 1),
        ("s.a + id = 154", 1),
        ("(ts, id) < (TIMESTAMP '2023-12-12 01:00', 40)", 1),
        ("(y, m, d) >= (2024, 1, 20)", 2),
        ("(small, id) <= (-50, 200)", 1),
        ("(shard, id) = (0, 7)", 1),
        ("d % 30 = 0", 2),
        ("md5(d::VARCHAR) = md5('31')", 2),
        ("CASE WHEN m = 12 THEN d END = 13", 2),
        ("dayofweek(ts::DATE) = 0 AND m = 1", 4),
    ],
)
def test_a_filter(calendar, condition, row_groups):
    assert 0 < calendar.check(f"SELECT id FROM t WHERE {condition} ORDER BY +id").row_groups_read <= row_groups


def test_a_filter_skips_pages_too(calendar):
    assert calendar.check("SELECT id FROM t WHERE id * 2 - id // 9 < 5").pages_read == 2  # With the dictionary.


def test_a_row_comparison_with_parameters_pages_through_a_table(calendar):
    sql = "SELECT id FROM t WHERE (ts, id) < (?, ?) ORDER BY ts DESC, id DESC LIMIT 2"
    assert calendar.con.execute(sql, [datetime(2023, 12, 13, 1), 1000]).fetchall() == [(999,), (998,)]
    assert calendar.scan().row_groups_read == 1


@pytest.mark.parametrize(
    "condition",
    ["upper(region) = 'EU'", "string_split(region, 'u')[2] = ''", "lower(region) = 'eu' AND isodow(day) < 9"],
)
def test_a_function_of_hive_keys_opens_no_other_file(calendar, condition):
    scan = calendar.check(f"SELECT id FROM t WHERE {condition} ORDER BY +id")
    assert scan.files_opened == FILES / 2


def test_a_naive_column_against_now(db, tmp_path):
    now = datetime.now(UTC).replace(tzinfo=None)
    for days in range(30):
        write(tmp_path / f"{days}.parquet", {"ts": [now - timedelta(days=days, hours=hours) for hours in (-9, 0, 9)]})
    db.open(tmp_path / "*.parquet").set(TimeZone="America/New_York")
    assert 0 < db.check("FROM t WHERE ts > now() - INTERVAL 1 HOUR").files_read <= 4


@pytest.mark.parametrize(("day", "row_groups"), [("2023-10-10", 2), ("2023-10-29", 7)])
def test_a_time_zone_costs_a_margin_only_near_a_change_of_the_clocks(db, file, day, row_groups):
    hours = [datetime(2023, 10, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in range(24 * 50)]
    db.open(write(file, {"ts": hours}, row_group_size=24)).set(TimeZone="Europe/Berlin")
    assert db.check(f"FROM t WHERE ts::DATE = '{day}'").row_groups_read <= row_groups


def test_another_calendar_is_not_taken_for_monotonic(db, file):
    years = [datetime(year, 6, 1, tzinfo=UTC) for year in (1990, 2018, 2021)]  # Heisei 2 and 30, and Reiwa 3.
    db.open(write(file, {"ts": years})).set(Calendar="japanese")
    assert db.answer("SELECT count(*) FROM t WHERE year(ts) = 30") == [1]


def test_months_added_to_the_end_of_a_month(db, file):
    moments = [datetime(2023, 1, 29, 12), datetime(2023, 1, 30, 23), datetime(2023, 1, 31, 1)]
    db.open(write(file, {"ts": moments}, {"ts": [datetime(2023, 1, 28, 20)]}))
    assert db.answer("SELECT day(ts) FROM t ORDER BY ts + INTERVAL 1 MONTH DESC LIMIT 1") == [30]


def test_a_quotient_whose_divisor_may_be_zero(db, file):
    db.open(write(file, {"x": [-4.0, 0.5, 4.0]}, {"x": [1.0, 2.0, 3.0]}), "can_have_nan = false")
    assert db.answer("SELECT x FROM t WHERE 1 / x > 1.5") == [0.5]


def test_nan_and_the_infinities_pass_through_arithmetic(db, file):
    inf = float("inf")
    db.open(
        write(file, {"x": [1.0, NAN], "y": [1.0, 2.0]}, {"x": [1.0, inf], "y": [inf, inf]}, {"x": [5.0], "y": [1.0]})
    )
    assert db.answer("SELECT count(*) FROM t WHERE -x > 100") == [1]
    assert db.answer("SELECT count(*) FROM t WHERE x - y > 100") == [2]
    assert db.answer("SELECT count(*) FROM t WHERE least(x, y) = 2") == [1]


def test_the_two_zeros_are_not_one_constant(db, file):
    db.open(write(file, {"x": [0.0, -0.0]}), "can_have_nan = false")
    assert db.answer("SELECT count(*) FROM t WHERE signbit(x)") == [1]


def test_a_null_struct_has_null_fields(db, file):
    db.open(write(file, {"s": [{"a": 1}, None]}, {"s": [{"a": 2}, {"a": 3}]}))
    assert db.answer("SELECT s.a FROM t ORDER BY s.a NULLS FIRST LIMIT 2") == [None, 1]


def test_a_field_of_a_struct_that_a_file_lacks(db, tmp_path):
    write(tmp_path / "0.parquet", {"id": [0], "s": [{"a": 1}]})
    write(tmp_path / "1.parquet", {"id": [1]})
    db.open(tmp_path / "*.parquet", "union_by_name = true")
    assert db.answer("SELECT id FROM t WHERE s.a IS NULL") == [1]


def test_a_key_is_computed_only_for_rows_that_pass(db, file):
    db.open(write(file, {"s": ["7", "x", "30"]}, {"s": ["y", "9", "2"]}))
    assert db.answer("FROM t WHERE s ~ '[0-9]+' ORDER BY s::INTEGER DESC LIMIT 2") == ["30", "9"]
    joined = "FROM t SEMI JOIN (VALUES ('7'), ('30'), ('9')) v(k) ON s || '' = k ORDER BY s::INTEGER DESC LIMIT 2"
    assert db.answer(joined) == ["30", "9"]


def test_a_key_that_fails_on_a_row_fails_the_query(db, file):
    db.open(write(file, {"x": pa.array([1, 127], pa.int8())}))
    with pytest.raises(duckdb.OutOfRangeException):
        db.rows("FROM t ORDER BY x * x LIMIT 1")


def test_a_day_that_its_month_lacks_is_null_under_try(db, file):
    db.open(write(file, {"m": [2, 2], "d": [28, 30]}, {"m": [2], "d": [30]}, {"m": [2], "d": [28]}))
    assert db.answer("SELECT d FROM t WHERE try(year(make_date(2023, m, d))) IS NULL") == [30, 30]


def test_a_users_function_may_have_the_name_of_a_known_one(db, file):
    db.open(write(file, {"s": ["a", "b"]})).con.create_function("left", lambda s: s + s, ["VARCHAR"], "VARCHAR")
    assert db.answer("""FROM t WHERE "left"(s) = 'bb'""") == ["b"]
