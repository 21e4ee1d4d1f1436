"""The wheel and the last commit each install into a clean environment outside the checkout, and run the demo."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT
from support.jvm import missing_tools
from winnow.spark import SPARK_VERSIONS

pytestmark = pytest.mark.install


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_the_demo_runs(python, *what, cwd):
    run(python, "-m", "venv", "venv", cwd=cwd)
    run("venv/bin/pip", "install", *what, cwd=cwd)
    assert "same rows" in run("venv/bin/winnow", "demo", cwd=cwd)


@pytest.fixture
def wheel():
    [found] = ROOT.glob("dist/duckdb_winnow-*-py3-none-manylinux*.whl")
    return found


def test_the_wheel_has_the_notices_and_the_jars(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert any(name.endswith("THIRD_PARTY_NOTICES.md") for name in names)
    assert sum(name.endswith(".jar") for name in names) == (0 if missing_tools() else len(SPARK_VERSIONS))


@pytest.mark.parametrize("version", ["3.11", "3.15"])  # The oldest and the newest that DuckDB supports.
def test_the_wheel_installs_with_no_compiler(wheel, tmp_path, version):
    if not (python := shutil.which(f"python{version}")):
        pytest.skip(f"needs python{version} on the PATH")
    assert_the_demo_runs(python, "--only-binary=:all:", wheel, cwd=tmp_path)


def test_pip_installs_from_git(tmp_path):
    unoptimized = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG"  # It takes half the time.
    assert_the_demo_runs(sys.executable, unoptimized, f"git+{ROOT.as_uri()}", cwd=tmp_path)
