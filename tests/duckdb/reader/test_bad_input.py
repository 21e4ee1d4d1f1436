"""A bad file gives an error that names it and the cause, and the connection stays usable."""

import random
import struct

import duckdb
import pyarrow as pa
import pytest

from support import edit_footer, quote, write

QUERIES = ["FROM t", "FROM t WHERE x % 2 = 0 AND s > ''", "FROM t ORDER BY x LIMIT 150"]


def good_file(path, **options):
    return write(path, {"x": range(100), "s": [f"text {n % 7}" for n in range(100)]}, **options)


def chunk_edit(**fields):
    def edit(metadata):
        for name, value in fields.items():
            setattr(metadata.row_groups[0].columns[0].meta_data, name, value)

    return lambda path: edit_footer(path, edit)


def row_count(rows):
    return lambda path: edit_footer(path, lambda metadata: setattr(metadata.row_groups[0], "num_rows", rows))


def overwrite(offset, data):
    def spoil(path):
        content = bytearray(path.read_bytes())
        content[offset : offset + len(data) or None] = data
        path.write_bytes(content)

    return spoil


DAMAGE = {
    "empty": (lambda path: path.write_bytes(b""), "too small"),
    "csv": (lambda path: path.write_text("x,s\n1,text\n2,more text\n"), "not Parquet"),
    "cut": (lambda path: path.write_bytes(path.read_bytes()[:-20]), "cut short"),
    "footer size": (overwrite(-8, struct.pack("<I", 2**31)), "larger than the file"),
    "footer": (
        lambda path: path.write_bytes(b"PAR1" + b"\xff" * 64 + struct.pack("<I", 64) + b"PAR1"),
        "footer is corrupt",
    ),
    "page header": (overwrite(4, b"\x00" * 8), "page header is corrupt"),
    "page body": (overwrite(22, b"\xff" * 40), "snappy data is corrupt"),
    "offset": (chunk_edit(data_page_offset=2**40, dictionary_page_offset=2**40 - 9), "past the end of the file"),
    "codec": (chunk_edit(codec=3), "codec 3 is not supported"),
    "more rows": (row_count(2**30), "fewer values"),
    "fewer rows": (row_count(99), "don't add up"),
}


@pytest.mark.parametrize("name", ["a.parquet", "c.parquet"], ids=["first", "last"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_the_error_names_the_file_and_the_cause(db, tmp_path, damage, name):
    spoil, cause = DAMAGE[damage]
    good = good_file(tmp_path / "b.parquet")
    spoil(good_file(tmp_path / name))
    for sql in QUERIES:
        with pytest.raises(duckdb.InvalidInputException, match=f"{name}.*{cause}"):
            db.rows(f"WITH t AS (FROM {quote(tmp_path / '*.parquet')}) {sql}")
    db.open(good).check("FROM t")


def test_a_missing_file(db, tmp_path):
    for argument in (quote(tmp_path / "gone.parquet"), f"[{quote(good_file(tmp_path / 'a'))}, '{tmp_path}/gone*']"):
        with pytest.raises(duckdb.IOException, match=r"No files found.*gone"):
            db.rows(f"FROM read_parquet({argument})")


def test_a_missing_column(db, tmp_path):
    good_file(tmp_path / "a.parquet")
    write(tmp_path / "b.parquet", {"x": [1]})
    with pytest.raises(duckdb.InvalidInputException, match=r'b\.parquet.*no column "s".*a\.parquet.*union_by_name'):
        db.rows(f"FROM {quote(tmp_path / '*.parquet')}")


@pytest.mark.parametrize(("kind", "cause"), [(pa.string(), "not valid UTF-8"), (pa.json_(), "JSON value is malformed")])
def test_malformed_text(db, file, kind, cause):
    write(file, {"s": pa.array(['"hello"'], kind)}, compression="none", write_statistics=False)
    file.write_bytes(file.read_bytes().replace(b"hello", b"he\xfflo" if kind == pa.string() else b'he"lo'))
    with pytest.raises(duckdb.InvalidInputException, match=f"{file.name}.*{cause}"):
        db.rows(f"FROM {quote(file)}")


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd"])
def test_random_damage_gives_rows_or_a_clear_error(db, tmp_path, codec):
    columns = {
        "x": range(60),
        "s": [f"t{n % 7}" if n % 5 else None for n in range(60)],
        "l": [[{"a": n}] * (n % 3) for n in range(60)],
    }
    clean = write(
        tmp_path / "a.parquet",
        columns,
        compression=codec,
        write_page_index=True,
        max_rows_per_page=20,
        store_schema=False,
    ).read_bytes()
    db.set(memory_limit="200MB")
    rng = random.Random(codec)
    errors = []
    for round_number in range(300):
        data = bytearray(clean)
        for _ in range(rng.choice([1, 1, 3])):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        (tmp_path / "damaged.parquet").write_bytes(data)
        try:
            db.rows(f"WITH t AS (FROM {quote(tmp_path / '*.parquet')}) {QUERIES[round_number % len(QUERIES)]}")
        except duckdb.Error as error:
            errors.append(error)
    assert len(errors) > 50
    assert [error for error in errors if "damaged.parquet" not in str(error)] == []
    db.open(tmp_path / "a.parquet").check("FROM t")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("dictionary", [False, True])
def test_a_changed_value_fails_its_pages_checksum(db, tmp_path, version, dictionary):
    options = {"compression": "none", "data_page_version": version, "use_dictionary": dictionary}
    path = good_file(tmp_path / "a.parquet", write_page_checksum=True, **options)
    assert len(db.rows(f"FROM {quote(path)}")) == 100
    path.write_bytes(path.read_bytes().replace(b"text 3", b"test 3", 1))
    with pytest.raises(duckdb.Error, match=r"a\.parquet.*checksum"):
        db.rows(f"FROM {quote(path)}")


def test_a_footer_past_the_limit_is_refused_unread(db, tmp_path):
    good_file(tmp_path / "a.parquet")
    with (tmp_path / "b.parquet").open("wb") as sparse:
        sparse.seek(2**31)
        sparse.write(struct.pack("<I", 2**30 + 1) + b"PAR1")
    with pytest.raises(duckdb.Error, match=r"b\.parquet.*larger than 1 GiB"):
        db.rows(f"FROM {quote(tmp_path / '*.parquet')}")
