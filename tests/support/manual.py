"""The examples of the README and the docs, and a folder in which they can run."""

import re
import subprocess
import sys
from itertools import pairwise

from bench import lake
from support import ROOT, let_clock_tick, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DAYS, ROWS_PER_DAY = 12, 30_000


def blocks(page):
    """The language and the text of each."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def page_named(name):
    [page] = (page for page in PAGES if page.stem == name)
    return page


def examples(name, language):
    return [text for its_language, text in blocks(page_named(name)) if its_language == language]


def steps(name):
    """The language, the code and the output of each example that is followed by its output."""
    pairs = pairwise(blocks(page_named(name)))
    return [(*example, printed) for example, (language, printed) in pairs if language == "text"]


def write_day(folder, day):
    write(folder / f"events/day=2025-01-{day + 1:02}/part.parquet", lake.events(day, ROWS_PER_DAY))


def write_events(folder):
    for day in range(DAYS):
        write_day(folder, day)
    let_clock_tick()
    return folder


def run(*command, cwd, **options):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_python(code, cwd, **options):
    return run(sys.executable, "-c", code, cwd=cwd, **options)
