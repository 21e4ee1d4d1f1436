"""The files that are kept in the repository, for test_writers.py. `run.py --refresh` writes them again."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from writers.releases import HERE, RELEASES

FOLDER = HERE / "files"


@dataclass(frozen=True)
class Kept:
    release: str
    layout: str
    columns: str  # Beside `id` and `team`.
    fault: str  # One that the audit finds, for the sake of which the file is kept.

    @property
    def path(self):
        return FOLDER / f"{self.release}-{self.layout}.parquet"


KEPT = [
    Kept("pyarrow-3.0.0", "pages", "wide", "chunk: BOUNDS TOO NARROW"),
    Kept("pyarrow-5.0.0", "pages", "town_or_null", "chunk: NULL count too low"),
    Kept("pyarrow-6.0.1", "pages", "town", "chunk: BOUNDS TOO NARROW"),
    Kept("pyarrow-10.0.1", "pages", "town", "chunk: BOUNDS TOO NARROW"),
    Kept("pyarrow-11.0.0", "straddling", "town", "page header: BOUNDS TOO NARROW"),
    Kept("pyarrow-12.0.1", "pages", "town huge", "chunk: only one bound"),
    Kept("polars-0.20.0", "pages", "word nans prefix", "chunk: NULL count too low"),
    Kept("polars-1.35.2", "pages", "flag nans prefix town spikes", "chunk: BOUNDS TOO NARROW"),
    Kept("polars-1.44.2", "pages", "half moment refunds long", "chunk: NULL count too high"),
    Kept("polars-2.0.0", "pages", "nans spikes", "column index: A PAGE WITH VALUES MARKED NULL"),
    Kept("duckdb-0.8.1", "groups", "half hollow", "chunk: NULL count too high"),
    Kept("duckdb-1.2.2", "groups", "town", "chunk: bounds too wide"),
    Kept("duckdb-1.5.2", "groups", "town uuid", "chunk: bounds too wide, marked exact"),
    Kept("fastparquet-2024.11.0", "required", "moment town", "chunk: deprecated, BOUNDS TOO NARROW"),
    Kept("parquet-java-1.8.3", "pages", "nans word", "chunk: deprecated, BOUNDS TOO NARROW"),
    Kept("parquet-java-1.18.2", "plain", "span stay long nans", "chunk: bounds too wide"),
    Kept("xitongsys-1.6.2", "pages", "number town_or_null nans", "offset index: wrong sizes"),
    Kept("parquet-go-0.25.1", "pages", "nans wide bytes", "chunk: BOUNDS TOO NARROW"),
    Kept("parquetjs-1.8.7", "pages", "number bytes", "offset index: wrong first rows"),
    Kept("hyparquet-writer-0.12.3", "pages", "price long day", "chunk: BOUNDS TOO NARROW"),
    Kept("chdb-3.2.0", "pages", "price hollow", "chunk: BOUNDS TOO NARROW"),
]


def refresh():
    releases = {str(release): release for release in RELEASES}
    for path in FOLDER.glob("*.parquet"):
        path.unlink()
    for kept in KEPT:
        with tempfile.TemporaryDirectory() as folder:
            releases[kept.release].write(folder, kept.columns.split())
            shutil.copy(Path(folder, f"{kept.layout}.parquet"), kept.path)
