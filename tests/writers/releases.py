"""The releases that write the files. Each is installed under build/writers when it is first needed."""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from writers import columns

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build" / "writers"


def _run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


@contextmanager
def _draft(folder):
    """A folder to fill, which takes its name only once it is complete."""
    draft = folder.with_name(folder.name + ".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


@dataclass(frozen=True)
class Release:
    """A subclass for each language has the folder of its `programs`, and can `install` and `command` one."""

    writer: str
    version: str

    def __str__(self):
        return f"{self.writer}-{self.version}"

    @property
    def home(self):
        return BUILD / "packages" / str(self)

    @property
    def program(self):
        return "with_" + self.writer.replace("-", "_")

    def write(self, folder, names=()):
        """Writes a file for each layout, of the named columns or of all."""
        if not self.home.exists():
            with _draft(self.home) as draft:
                self.install(draft)
        environment = {**os.environ, "PYTHONPATH": str(self.home)}
        _run(*self.command(), input=columns.as_text(names).encode(), cwd=folder, env=environment)

    def files(self):
        """They are written again only if the columns or the programs have changed."""
        folder = BUILD / "files" / str(self)
        paths = sorted(self.programs.glob("*.*"))
        sources = [path.read_bytes() for path in paths if path.stem == self.program or not path.match("with_*")]
        stamp = hashlib.sha256(b"".join([columns.as_text().encode(), *sources])).hexdigest()
        if not (folder / stamp).exists():
            with _draft(folder) as draft:
                self.write(draft)
                (draft / stamp).touch()
        return sorted(folder.glob("*.parquet"))


@dataclass(frozen=True)
class Python(Release):
    needs: tuple[str, ...] = ()
    python: str = "3.11"  # One for which the release has wheels.
    programs = HERE / "programs" / "python"

    def install(self, folder):
        options = [
            "--quiet",
            "--no-compile",
            "--no-warn-conflicts",
            "--only-binary=:all:",
            f"--python-version={self.python}",
        ]
        packages = [f"{self.writer}=={self.version}", *self.needs]
        _run(sys.executable, "-m", "pip", "install", *options, f"--target={folder}", *packages)

    def command(self):
        prefix = BUILD / f"python-{self.python}"
        if not prefix.exists():
            _run(
                "micromamba",
                "create",
                "--yes",
                "--quiet",
                f"--prefix={prefix}",
                "-c",
                "conda-forge",
                f"python={self.python}",
            )
        return prefix / "bin" / "python", self.programs / f"{self.program}.py"


@dataclass(frozen=True)
class Java(Release):
    programs = HERE / "programs" / "java"

    def install(self, folder):
        options = [f"-Dparquet.version={self.version}", f"-DoutputDirectory={folder}"]
        _run("mvn", "--batch-mode", "--quiet", *options, "dependency:copy-dependencies", cwd=self.programs)

    def command(self):
        return "java", "-XX:TieredStopAtLevel=1", "-cp", self.home / "*", self.programs / "Write.java"


@dataclass(frozen=True)
class Go(Release):
    package: str
    programs = HERE / "programs" / "go"

    def install(self, folder):
        _run("go", "mod", "init", "writer", cwd=folder)
        _run("go", "get", f"{self.package}@v{self.version}", cwd=folder)

    def command(self):
        for name in "given", self.program:
            shutil.copy(self.programs / f"{name}.go", self.home)
        _run("go", "build", "-mod=mod", "-buildvcs=false", "-o", "writer", cwd=self.home)
        return [self.home / "writer"]


@dataclass(frozen=True)
class Node(Release):
    package: str = ""  # If the writer is a fork.
    programs = HERE / "programs" / "js"

    def install(self, folder):
        package = f"{self.writer}@npm:{self.package or self.writer}@{self.version}"
        _run("npm", "install", "--silent", "--ignore-scripts", "--no-audit", f"--prefix={folder}", package)

    def command(self):
        """A module finds only the packages that lie beside it."""
        shutil.copytree(self.programs, self.home, dirs_exist_ok=True)
        return "node", self.home / f"{self.program}.cjs"


_NUMPY_1 = ("numpy==1.24.4",)

RELEASES = [
    *(Python("pyarrow", version, _NUMPY_1, "3.8") for version in ("3.0.0", "5.0.0", "6.0.1", "10.0.1", "11.0.0")),
    *(Python("pyarrow", version, _NUMPY_1, "3.8") for version in ("12.0.1", "13.0.0", "17.0.0")),
    *(Python("pyarrow", version) for version in ("21.0.0", "27.0.0")),
    *(Python("polars", version) for version in ("0.20.0", "0.20.31", "1.10.0", "1.35.2", "1.38.1", "1.44.2")),
    *(Python("polars", version) for version in ("2.0.0", "2.1.0", "2.2.0")),
    *(
        Python("duckdb", version)
        for version in ("0.8.1", "1.0.0", "1.1.3", "1.2.2", "1.3.2", "1.4.5", "1.5.2", "1.5.3", "1.5.6")
    ),
    Python("duckdb", "2.0.1"),
    Python("fastparquet", "0.8.3", (*_NUMPY_1, "pandas==2.0.3"), "3.8"),
    Python("fastparquet", "2024.11.0", ("numpy==2.4.6", "pandas==2.2.3")),
    Python("fastparquet", "2026.11.0", ("numpy==2.4.6", "pandas==3.1.2")),
    *(Python("datafusion", version, ("pyarrow==21.0.0",)) for version in ("38.0.1", "46.0.0", "55.0.0")),
    Python("chdb", "3.2.0", ("pyarrow==21.0.0",)),
    Python("chdb", "4.5.1", ("chdb-core==26.11.1", "pyarrow==21.0.0")),
    *(Java("parquet-java", version) for version in ("1.8.3", "1.10.1", "1.11.1", "1.13.1", "1.15.2", "1.18.2")),
    Go("xitongsys", "1.6.2", "github.com/xitongsys/parquet-go"),
    *(Go("parquet-go", version, "github.com/parquet-go/parquet-go") for version in ("0.23.0", "0.25.1", "0.34.1")),
    *(Go("arrow-go", version, "github.com/apache/arrow-go/v18") for version in ("18.4.0", "18.9.0")),
    Node("parquetjs", "0.11.2"),
    Node("parquetjs", "1.8.7", "@dsnp/parquetjs"),
    *(Node("hyparquet-writer", version) for version in ("0.6.1", "0.12.3", "0.17.0")),
]
