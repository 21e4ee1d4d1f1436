"""The folders of src/ show the design: includes point one way, and hosts know no table format by name."""

import re
from collections import defaultdict

from support import ROOT

SRC = ROOT / "src"
SOURCES = sorted(SRC.rglob("*.?pp"))
# Taking over a connector's scan means knowing that connector.
SCALA = sorted(path for path in (ROOT / "spark" / "src").rglob("*.scala") if path.parent.name != "connectors")
# A folder may include only those before it. The two hosts come last, and neither includes the other.
CORE = ["types", "encoding", "io", "prune", "filter", "parquet", "lake", "index", "rest", "scan", "formats"]
HOSTS = ["duckdb", "jni"]
FORMATS = [folder.name for folder in (SRC / "formats").iterdir() if folder.is_dir()]
# These are the functions of DuckDB's own extensions.
OTHERS_NAMES = re.compile(r"iceberg_(scan|metadata|snapshots)")
# Parquet's encodings and Paimon's manifest lists use the bare word too.
SPELLINGS = {"delta": r"delta::|/delta/|read_delta|_delta_log|delta (lake|table)"}


def layer_of(path):
    return path.relative_to(SRC).parts[0]


def includes_of(path):
    return re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)


def test_includes_point_down():
    assert {layer_of(path) for path in SOURCES} == {*CORE, *HOSTS}
    upward = []
    for path in SOURCES:
        layer = layer_of(path)
        allowed = CORE if layer in HOSTS else CORE[: CORE.index(layer)]
        for include in includes_of(path):
            target = re.split(r"[/.]", include)[0]  # So that <duckdb.hpp> and <jni.h> count as their hosts'.
            if target in {*CORE, *HOSTS} - {layer, *allowed}:
                upward.append(f"{path.relative_to(SRC)} includes {include}")
    assert upward == []


def test_one_file_has_what_is_linuxs_alone():
    own = re.compile(r"<linux/|sys/(vfs|xattr|mman)\.h|st_[acm]tim\b|_COARSE|/proc/")
    assert [path.name for path in SOURCES if own.search(path.read_text())] == ["platform.cpp"]


def test_no_folder_is_crowded():
    modules = defaultdict(set)
    for path in SOURCES:
        modules[path.parent].add(path.stem)
    assert {folder: len(names) for folder, names in modules.items() if len(names) > 25} == {}


def test_only_a_formats_folder_and_the_list_name_it():
    assert FORMATS
    for name in FORMATS:
        others = [path for path in [*SOURCES, *SCALA] if SRC / "formats" / name not in path.parents]
        texts = {path: OTHERS_NAMES.sub("", path.read_text().lower()) for path in others}
        assert [path.name for path in others if re.search(SPELLINGS.get(name, name), texts[path])] == ["formats.cpp"]
