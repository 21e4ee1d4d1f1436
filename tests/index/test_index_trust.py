"""The index's contracts: never stale, damage costs only time, no locks, no leak, no forgery, and a frozen format."""

import os
import random
import shutil
import stat
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import duckdb
import pytest

import winnow
from generators.random_answers import assert_legal, fetch
from generators.random_lake import write_lake
from generators.random_query import Queries
from index.lakes import DEFINITION, FILES, ROWS, TaggedFiles, logs, path_of, segments_of, trace_of, write_logs
from index.stored_format import CATALOG, TOTALS, Segment, term_of
from support import Session, last_scans, let_clock_tick, shared, write

SAMPLE = Path(__file__).with_name("sample")
ROW = 3 * ROWS + 401
NEEDLE = f"SELECT ts FROM t WHERE trace_id = '{trace_of(ROW)}'"
QUERIES = [
    NEEDLE,
    "SELECT ts FROM t WHERE message LIKE '%mismatch%'",
    "SELECT service, count(*), sum(size), max(duration) FROM t GROUP BY 1 ORDER BY 1",
]
SEEDS = range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", "0:12").split(":")))
NOBODY = 65534


@pytest.fixture
def root(tmp_path, db):
    winnow.index(db.con, write_logs(tmp_path / "logs"), keys=["trace_id"], words=["message"], totals=["service"])
    db.open(tmp_path / "logs/*/*.parquet")
    return tmp_path / "logs"


def rewrite(path, data):
    path.write_bytes(data)
    let_clock_tick()


def test_a_file_with_the_same_footer_size_and_time_is_still_another(db, tmp_path):
    options = {"compression": "none", "use_dictionary": False}
    path = write(tmp_path / "t/a.parquet", {"k": [1, 5, 9], "g": [1, 1, 1]}, **options)
    winnow.index(db.con, path, keys=["k"], totals=["g"])
    before, old = path.stat(), path.read_bytes()
    write(path, {"k": [1, 6, 9], "g": [1, 1, 1]}, **options)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sum(a != b for a, b in zip(old, path.read_bytes(), strict=True)) == 1
    for _ in "within the clock's tick", "after it":
        assert db.open(path).check("FROM t WHERE k = 6").files_not_indexed == 1
        assert db.answer("SELECT sum(k) FROM t GROUP BY g") == [16]
        let_clock_tick()


def test_random_queries_while_files_come_and_go(db, tmp_path):
    fired = Counter()
    db.set(TimeZone="Europe/Berlin")
    for seed in SEEDS:
        rng, root = random.Random(seed), tmp_path / str(seed)
        columns = write_lake(rng, root)
        db.set(schema="main", winnow_enabled=True, winnow_verify=False, threads=rng.choice([1, 2, 5]))
        types = {
            name: kind
            for name, kind, *_ in db.rows(f"DESCRIBE FROM read_parquet('{root}/*/*', hive_partitioning = false)")
        }
        flat = [name for name, kind in types.items() if kind.isalnum() and kind != "INTERVAL"]
        groups = rng.sample([name for name in flat if types[name] not in ("FLOAT", "DOUBLE")], 2)
        texts = [name for name in flat if types[name] == "VARCHAR"]
        definition = {"keys": flat + [f"lower({name})" for name in texts], "words": texts, "totals": groups}
        for _ in range(3):
            db.set(schema="main", winnow_enabled=True)
            winnow.index(db.con, root / "*/*.parquet", **definition)
            source, target, gone = (
                rng.choice(sorted(root.glob("*/*.parquet"))[1:] or [*root.glob("*/*")]) for _ in "abc"
            )
            shutil.copyfile(source, target.with_name(f"new-{rng.random()}.parquet"))
            rewrite(target, source.read_bytes())
            gone.unlink()
            let_clock_tick()
            queries = Queries(rng, columns, db.open(root / "*/*.parquet").con)
            drawn = [queries.draw() for _ in range(12)]
            for query in drawn:
                expected, unlimited = fetch(db, query, "truth")[1], Counter(fetch(db, query.rows, "truth")[1])
                db.set(winnow_verify=rng.random() < 0.3)
                try:
                    assert_legal(query, fetch(db, query, "main"), expected, unlimited, in_file_order=False)
                except Exception as error:
                    error.add_note(f"seed {seed}: {query}")
                    raise
            for name in rng.sample(flat, 3):
                key = f"(SELECT {name} FROM truth.t LIMIT 1 OFFSET {rng.randrange(20)})"
                counts = f"count(*), count({name}), min(id), sum(id)"
                for sql in (
                    f"SELECT id FROM t WHERE {name} = {key} ORDER BY 1",
                    f"SELECT {groups[0]}, {counts} FROM t WHERE {groups[1]} IS NOT NULL GROUP BY 1 ORDER BY 1",
                ):
                    assert fetch(db, sql, "truth") == fetch(db, sql, "main"), f"seed {seed}: {sql}"
                    fired.update(rule for scan in last_scans(db.con) for rule in scan.skipped)
    assert fired["index_keys"] > 3
    assert fired["index_totals"] > 3


def test_flipped_bits_and_cut_segments_cost_no_rows(db, root):
    [path] = segments_of(root)
    sound, rng, problems = path.read_bytes(), random.Random(0), 0
    segment = Segment(sound)
    section = segment.postings["trace_id"]
    block = term_of(trace_of(ROW).encode()) >> 32 - section.bits
    used = [
        range(*segment.block_range(section, block)),
        range(segment.record_blocks[TOTALS][0][1], len(sound)),
        range(len(sound) - 16, len(sound)),
    ]
    directory = section.offset + section.size - 8 * (2**section.bits + 1 - block)
    places = [rng.choice(each) for each in used for _ in range(12)] + [*range(directory, directory + 16, 3)]
    damaged = [sound[:at] + bytes([sound[at] ^ 1 << rng.randrange(8)]) + sound[at + 1 :] for at in places]
    damaged += [sound[:size] for size in (0, 15, 16, len(sound) // 2, len(sound) - 1)] + [sound[1:], sound + b"x"]
    for data in damaged:
        path.write_bytes(data)
        reported = [scan.index_problem for scan in map(db.check, QUERIES) if scan.index_problem]
        assert all(path.name in problem for problem in reported)
        problems += bool(reported)
    assert problems == len(damaged)
    assert winnow.index_status(db.con, root)[0].problem
    with pytest.raises(duckdb.InvalidInputException, match="give its keys, words and totals again"):
        winnow.index(db.con, root)
    assert winnow.index(db.con, root, keys=["trace_id"]).files_added == FILES
    assert db.check(NEEDLE).index_problem is None


def test_a_later_version_or_kind_is_left_out_and_left_alone(db, root):
    [path] = segments_of(root)
    segment = Segment(path.read_bytes())
    rewrite(path, segment.with_head(segment.head + bytes([77, 2, 1, 2])))
    scan = db.check(NEEDLE)
    assert (scan.files_opened, "a section of a kind" in scan.index_problem) == (1, True)
    rewrite(path, segment.with_head(segment.head, version=2))
    scan = db.check(NEEDLE)
    assert (scan.files_opened, "version 2" in scan.index_problem) == (FILES, True)
    winnow.index(db.con, root, keys=[])
    assert path.exists()


def test_verify_finds_false_postings_and_totals(db, root):
    [path] = segments_of(root)
    segment = Segment(path.read_bytes())
    section = segment.postings["trace_id"]
    block = term_of(trace_of(ROW).encode()) >> 32 - section.bits
    rewrite(path, segment.with_bytes(*segment.block_range(section, block), section.offset + block, b""))
    assert db.rows(NEEDLE) == []
    db.set(winnow_verify=True)
    with pytest.raises(duckdb.InvalidInputException, match=r"part-3\.parquet.*was skipped"):
        db.rows(NEEDLE)

    small = root.with_name("small")
    winnow.index(db.con, write(small / "a.parquet", {"g": [1, 1], "x": [1.25, 7.5]}), totals=["g"])
    [path] = segments_of(small)
    segment = Segment(path.read_bytes())
    [(_, start, size, _, _)] = segment.record_blocks[TOTALS]
    false = segment.data[start : start + size - 4].replace(struct.pack("<d", 8.75), struct.pack("<d", 8.5))
    rewrite(path, segment.with_bytes(start, start + size, start, false))
    with pytest.raises(duckdb.InvalidInputException, match="the index's totals"):
        db.open(small).rows("SELECT sum(x) FROM t")


KILLER = """
#include <dlfcn.h>
#include <csignal>
#include <cstdlib>
#include <unistd.h>
static void Step() { static int left = atoi(getenv("STEPS")); if (left-- == 0) raise(SIGKILL); }
#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))
extern "C" int fsync(int file) { Step(); return NEXT(fsync)(file); }
extern "C" int rename(const char* from, const char* to) { Step(); return NEXT(rename)(from, to); }
extern "C" int unlink(const char* path) noexcept { Step(); return NEXT(unlink)(path); }
"""


def test_a_writer_that_is_killed_at_each_step_leaves_a_usable_index(db, root, tmp_path):
    (tmp_path / "killer.cpp").write_text(KILLER)
    subprocess.run(["c++", "-shared", "-fPIC", "-o", "killer.so", "killer.cpp", "-ldl"], cwd=tmp_path, check=True)
    folder = Path(f"{root}.winnow")
    saved = shutil.copytree(folder, tmp_path / "saved")
    db.open(write_logs(root, range(FILES, 2 * FILES)))  # As many again, so that a merge follows.
    for steps in range(50):
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
        environment = os.environ | {"LD_PRELOAD": str(tmp_path / "killer.so"), "STEPS": str(steps)}
        code = subprocess.run([sys.executable, "-B", "-m", "winnow", "index", root], env=environment).returncode
        scans = [db.check(sql) for sql in QUERIES]
        assert (scans[0].index_problem, scans[0].files_opened <= 1 + FILES) == (None, True)
        winnow.index(db.con, root)
        assert (db.check(NEEDLE).files_opened, len(segments_of(root))) == (1, 1)
        if code == 0:
            break
    assert 6 <= steps < 49


def test_two_writers_at_once(db, root):
    for round_ in range(1, 4):
        db.open(write_logs(root, range(FILES * round_, FILES * (round_ + 1))))
        writers = [subprocess.Popen([sys.executable, "-m", "winnow", "index", root]) for _ in range(2)]
        while any(writer.poll() is None for writer in writers):
            db.check(NEEDLE)
        assert [writer.returncode for writer in writers] == [0, 0]
        assert (db.check(NEEDLE).files_opened, db.check(QUERIES[2]).pages_read) == (1, 0)
    assert winnow.index(db.con, root).files_added == 0


@pytest.fixture
def public(tmp_path_factory):
    """A folder that anyone can reach, which pytest's own are not."""
    folder = Path("/tmp") / tmp_path_factory.mktemp("winnow").name / str(os.getpid())
    folder.mkdir(parents=True)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("closed", "mode", "expected"),
    [
        ("file", 0o644, 0o644),
        ("file", 0o640, 0o640),
        ("file", 0o600, 0o600),
        ("file", 0o604, 0o600),
        ("folder", 0o700, 0o600),
    ],
)
def test_no_more_people_can_read_it_than_the_files(db, public, closed, mode, expected):
    def close(root):
        (path_of(root, 1) if closed == "file" else path_of(root, 1).parent).chmod(mode)

    early, late = public / "early", public / "late"
    for root in early, late:
        write_logs(root)
    close(early)
    winnow.index(db.con, late)
    close(late)
    for root in early, late:
        winnow.index(db.con, root)
        assert {stat.S_IMODE(path.stat().st_mode) & ~expected for path in segments_of(root)} == {0}
    assert stat.S_IMODE(segments_of(early)[0].stat().st_mode) == expected


def test_a_private_file_closes_only_its_own_part(db, public):
    root = public / "logs"
    winnow.index(db.con, write_logs(root))
    write_logs(root, [FILES])
    for mode, expected in (0o600, {0o644, 0o600}), (0o644, {0o644}):
        path_of(root, FILES).chmod(mode)
        winnow.index(db.con, root)
        assert {stat.S_IMODE(path.stat().st_mode) for path in segments_of(root)} == expected


def test_it_is_not_used_if_others_could_have_written_it(db, root):
    [path] = segments_of(root)
    path.chmod(0o666)
    assert "could have written it" in db.check(NEEDLE).index_problem
    root.chmod(0o777)
    assert db.check(NEEDLE).files_opened == 1
    root.chmod(0o1777)
    assert db.check(NEEDLE).files_opened == FILES
    path.chmod(0o644)
    if os.geteuid() == 0:  # Nobody else can give a file away.
        os.chown(path, NOBODY, NOBODY)
        assert "could have written it" in db.check(NEEDLE).index_problem
        os.chown(root, NOBODY, NOBODY)
        assert db.check(NEEDLE).files_opened == 1


@pytest.mark.parametrize("is_allowed", [False, True])
def test_it_obeys_the_allowed_directories(db, root, is_allowed):
    db.con.execute("SET allowed_directories = ?", [[str(root)] + [f"{root}.winnow"] * is_allowed])
    db.set(enable_external_access=False)
    assert db.check(NEEDLE).files_opened == (1 if is_allowed else FILES)
    if not is_allowed:
        for change in winnow.index, winnow.drop_index:
            with pytest.raises(duckdb.PermissionException):
                change(db.con, root / "*/*.parquet")


def test_an_encrypted_file_is_not_indexed(db, root):
    for name in "uniform_encryption", "encrypt_columns_plaintext_footer":
        shutil.copyfile(
            next(shared("data/parquet-testing").rglob(f"{name}.parquet.encrypted")), root / f"day=3/z{name}.parquet"
        )
    done = winnow.index(db.con, root)
    assert (done.files_added, done.files_not_indexed, done.reason.endswith("it is encrypted")) == (0, 2, True)


def write_sample():
    """This made the sample of version 1. The sample must never be made again: a later version adds one of its own."""
    for number in range(4, 7):
        write(path_of(SAMPLE / "logs", number), logs(number, 40), row_group_size=20, write_statistics=["duration"])
    (SAMPLE / "logs.winnow").mkdir()
    with winnow.connect() as con:
        con.register_filesystem(TaggedFiles())
        winnow.index(con, f"tagged://{SAMPLE}/logs/*/*.parquet", **DEFINITION)


def test_the_frozen_sample_opens_whole():
    row = logs(5, 40)
    conditions = [
        f"trace_id = '{row['trace_id'][7]}'",
        f"ticket = {row['ticket'][7]}",
        f"lower(email) = '{row['email'][7].lower()}'",
        f"list_contains(labels, '{row['labels'][7][0]}')",
        f"(attrs->>'order') = 'o{row['ticket'][7]}'",
        f"request.user = {row['request'][7]['user']}",
        f"tags['k'] = 'v{row['ticket'][7]}'",
        "message ILIKE '%checksum mismatch%'",
    ]
    with winnow.connect() as con:
        con.register_filesystem(TaggedFiles())
        db = Session(con).open(f"tagged://{SAMPLE}/logs/*/*.parquet")
        latest = db.check("SELECT ts FROM t ORDER BY ts DESC LIMIT 1")
        assert (latest.footers_from_index, latest.files_read, latest.index_problem) == (2, 1, None)
        for condition in conditions:
            scan = db.check(f"SELECT ts FROM t WHERE {condition}")
            assert (scan.files_opened, scan.row_groups_read, scan.rows_out) == (1, 1, 1)
        assert db.check(QUERIES[2]).pages_read == 0


def test_the_page_on_the_format_describes_what_is_written(root):
    segment = Segment(segments_of(root)[0].read_bytes())
    assert segment.definition == [[b"trace_id"], [b"message"], [b"service"]]
    assert [file.name for file in segment.files] == [str(path_of(root, n).relative_to(root)) for n in range(FILES)]
    for row in range(0, FILES * ROWS, 97):
        assert row // (ROWS // 2) in segment.zones_with("trace_id", term_of(trace_of(row).encode()))
    grams = {text: int.from_bytes(text, "little") * 0x9E3779B1 % 2**32 for text in (b"done", b"chec")}
    assert segment.zones_with("message", grams[b"done"]) == list(range(2 * FILES))
    assert segment.zones_with("message", grams[b"chec"]) == [10]
    for number, record in enumerate(segment.records(CATALOG)):
        assert path_of(root, number).read_bytes()[-500:-8] in record
