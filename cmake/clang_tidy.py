"""Runs clang-tidy on the project's own files in a build, less GCC's precompiled headers and warnings.

A unit that has passed on this machine is checked again only once something that it is made of has changed.
"""

import hashlib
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
_PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "winnow" / "clang-tidy"
# These fix the checks, the version of clang-tidy and the headers of libraries.
_PINS = [_ROOT / name for name in (".clang-tidy", "requirements/tidy.txt", "cmake/sources.cmake")]


def _add_own_files(path: Path, search: list[Path], found: dict[Path, str]) -> None:
    """Adds a file's text to `found`, and that of each file of the project that it includes."""
    found[path] = path.read_text()
    for name in _INCLUDE.findall(found[path]):
        header = next((h.resolve() for folder in (path.parent, *search) if (h := folder / name).is_file()), None)
        if header and header not in found and not header.is_relative_to(_ROOT / "build"):
            _add_own_files(header, search, found)


def _fingerprint(unit: Path, flags: list[str]) -> str:
    found = {pin: pin.read_text() for pin in _PINS}
    _add_own_files(unit, [Path(flag[2:]) for flag in flags if flag.startswith("-I")], found)
    # Another clone of the same files has the same fingerprint.
    return hashlib.sha256("\0".join([*flags, *found.values()]).replace(str(_ROOT), "").encode()).hexdigest()


def _tidy(entry: dict[str, str]) -> bool:
    arguments = shlex.split(_PRECOMPILED_HEADER.sub("", entry["command"]))
    flags = [flag for flag in arguments[1 : arguments.index("-o")] if not flag.startswith("-W")]
    passed = _PASSED / _fingerprint(Path(entry["file"]), flags)
    if passed.exists():
        return True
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
    if run.returncode == 0:
        passed.touch()
    else:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def _sources(unit: Path) -> list[Path]:
    """CMake's unit for some files that are compiled together only includes them."""
    return [_ROOT / name for name in _INCLUDE.findall(unit.read_text())] if unit.parent.name == "Unity" else [unit]


def main(build: str, *only: str) -> int:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    folders = [_ROOT / folder for folder in only or ("src", "tests", "bench")]
    own = [
        entry
        for entry in entries
        if any(source.resolve().is_relative_to(f) for source in _sources(Path(entry["file"])) for f in folders)
    ]
    _PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(_tidy, own)).count(False)
    print(f"clang-tidy: {len(own)} units, {failures} with findings")
    return int(failures > 0 or not own)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
