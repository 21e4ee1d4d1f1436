"""Runs clang-tidy on the project's own files in a build, less GCC's precompiled headers and warnings."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_PRECOMPILED_HEADER = re.compile(r" -include (\"[^\"]+\"|\S+)")
_INCLUDE = re.compile(r'#include "(.+)"')


def _tidy(entry: dict[str, str]) -> bool:
    arguments = shlex.split(_PRECOMPILED_HEADER.sub("", entry["command"]))
    flags = [flag for flag in arguments[1 : arguments.index("-o")] if not flag.startswith("-W")]
    command = [
        str(Path(sys.executable).with_name("clang-tidy")),
        "--quiet",
        f"--config-file={_ROOT}/.clang-tidy",
        entry["file"],
        "--",
        "-w",
        *flags,
    ]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def _sources(unit: Path) -> list[Path]:
    """CMake's unit for some files that are compiled together only includes them."""
    return list(map(Path, _INCLUDE.findall(unit.read_text()))) if unit.parent.name == "Unity" else [unit]


def main(build: str, *only: str) -> int:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    folders = [_ROOT / folder for folder in only or ("src", "tests", "bench")]
    own = [
        entry
        for entry in entries
        if any(source.resolve().is_relative_to(f) for source in _sources(Path(entry["file"])) for f in folders)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(_tidy, own)).count(False)
    print(f"clang-tidy: {len(own)} units, {failures} with findings")
    return int(failures > 0 or not own)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
