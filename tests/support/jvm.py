"""Runs a table format's Java library behind a pipe, for as long as it is needed, since it takes seconds to load.

The format's folder in tests/ has a pom.xml and src/Driver.java, which answers each line of JSON with another.
"""

from __future__ import annotations

import fcntl
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ZONE = "Asia/Kolkata"  # The JVM's. It is not UTC, so that a wall clock can't pass for an instant.

_TESTS = Path(__file__).resolve().parent.parent
_QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m"]


def missing_tools() -> list[str]:
    return [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]


def _classpath(name: str) -> str:
    project, build = _TESTS / name, _TESTS.parent / "build" / name
    jars = build / "classpath"
    sources = [project / "pom.xml", *project.glob("src/*.java")]
    build.mkdir(parents=True, exist_ok=True)
    with (build / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The tests run in several processes.
        if not jars.exists() or jars.stat().st_mtime < max(source.stat().st_mtime for source in sources):
            jars.unlink(missing_ok=True)
            goals = ["compiler:compile", "dependency:build-classpath"]
            subprocess.run(["mvn", "--batch-mode", "--quiet", *goals], cwd=project, check=True)
    return f"{build / 'classes'}:{jars.read_text()}"


class JavaError(Exception):
    """Holds Java's stack trace."""


class Jvm:
    def __init__(self, name: str, quick_start: bool, default: Callable[[Any], str]) -> None:
        """A quick start leaves out the optimising compiler, which a benchmark must not. `default` is `json.dumps`'s."""
        self._default = default
        self._spill = tempfile.TemporaryDirectory()
        flags = [f"-Duser.timezone={ZONE}", f"-Djava.io.tmpdir={self._spill.name}", "-Dfile.encoding=UTF-8"]
        self._process = subprocess.Popen(
            ["java", *flags, *(_QUICK_START if quick_start else []), "-cp", _classpath(name), "Driver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def call(self, do: str, **arguments: Any) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        request = json.dumps({"do": do, **arguments}, default=self._default)
        print(request, file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline() or '{"error": "the JVM has ended"}')
        if "error" in reply:
            raise JavaError(reply["error"])
        return reply["result"]

    def close(self) -> None:
        self._process.communicate()
        self._spill.cleanup()
