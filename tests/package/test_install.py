"""The committed package installs into a clean environment outside the checkout, and its demo runs there."""

import os
import subprocess
import sys
import zipfile

import pytest

from support import ROOT
from support.jvm import missing_tools

pytestmark = pytest.mark.install


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_wheel_built_from_git_installs_and_runs(tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    unoptimized = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG"  # It takes half the time.
    run("venv/bin/pip", "wheel", "--no-deps", unoptimized, f"git+{ROOT.as_uri()}", cwd=tmp_path)
    [wheel] = tmp_path.glob("duckdb_winnow-*.whl")
    assert any(name.endswith("THIRD_PARTY_NOTICES.md") for name in zipfile.ZipFile(wheel).namelist())
    assert ("winnow/winnow-spark-4.1.jar" in zipfile.ZipFile(wheel).namelist()) == (not missing_tools())
    run("venv/bin/pip", "install", wheel, cwd=tmp_path)
    assert "same rows" in run("venv/bin/winnow", "demo", cwd=tmp_path)
