"""The page of `winnow explain --html`, in headless Chromium."""

import io
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import winnow
from support import quote, write
from winnow._report.trace import Bound, Range

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)<"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("CI"), "chromium is missing"
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report's page, which must ask for no other file."""
    path, requests = tmp_path / "page.html", set()

    def opened(report, width=1000, **options):
        path.write_text(report.to_html())
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: requests.add(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    assert requests == {path.as_uri()}


@pytest.fixture
def latest(db, tmp_path):
    for number in range(40):
        write(tmp_path / f"{number}.parquet", {"ts": range(number * 100, number * 100 + 100)})
    return winnow.explain(db.con, f"FROM '{tmp_path}/*.parquet' ORDER BY ts DESC LIMIT 50")


def fits_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_funnel_and_the_map(show, latest):
    page = show(latest)
    assert "from 1 of 40 files" in page.inner_text(".headline")
    assert page.locator("tr", has_text="top_n_counted").locator("td").first.inner_text() == "39"
    whole = page.locator("svg").first
    assert (whole.locator(".zone").count(), whole.locator(".zone.read").count()) == (40, 1)
    read, boundary = (whole.locator(name).bounding_box() for name in (".zone.read", ".boundary"))
    assert read["x"] < boundary["x"] < read["x"] + read["width"]
    assert "boundary: 3950" in page.inner_text(".legend")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_and_lines_stand_out(show, latest, scheme):
    page = show(latest, color_scheme=scheme)
    for part, least in (".headline", 200), ("figcaption", 120), ("svg", 80):
        shades = np.asarray(Image.open(io.BytesIO(page.locator(part).last.screenshot())).convert("L"), float)
        assert (np.median(shades) < 128) == (scheme == "dark")
        assert abs(shades - np.median(shades)).max() > least


def test_a_hundred_thousand_files_on_a_narrow_screen(show, latest):
    trace = latest.scans[0].trace
    [file], files = trace.files[:1], []
    for number in range(100_000):
        span = Range(*(Bound(str(end), end) for end in (number * 100, number * 100 + 99)))
        chunk = replace(file.row_groups[0].keys[0], range=span)
        is_read = number == 99_999
        zone = replace(file.row_groups[0], keys=[chunk], skipped_by=None if is_read else "limit", pages_read=is_read)
        files.append(replace(file, row_groups=[zone]))
    latest.scans[0].trace = replace(trace, files=files)
    page = show(latest, width=380)
    assert len(latest.to_html()) < 100_000
    assert page.locator("figcaption").all_inner_texts() == [
        "100,000 row groups, about 1,000 to a line",
        "Close-up of 9 row groups",
    ]
    assert page.locator(".zone.read").count() == 2
    assert fits_sideways(page)


def test_paths_names_values_and_sql_stay_text(show, db, tmp_path):
    for number in range(3):
        write(tmp_path / MARKUP / f"{MARKUP}{number}.parquet", {MARKUP: [f"</title></svg>{MARKUP}", "\"'&amp;"]})
    sql = f"""FROM {quote(tmp_path / MARKUP / "*.parquet")} WHERE reverse("{MARKUP}") <> '</pre>{MARKUP}' """
    page = show(winnow.explain(db.con, sql := f'{sql} ORDER BY "{MARKUP}" DESC LIMIT 1'))
    assert page.locator("img, script").count() == 0
    assert page.inner_text("pre") == sql
    assert all(MARKUP in page.locator(part).first.text_content() for part in ("h2", "h3", "li", ".zone title"))
    assert fits_sideways(page)
