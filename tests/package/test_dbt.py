"""A dbt project, with the profile and the hook that the manual gives."""

import os
import shutil

import duckdb
import pytest

from support import ROOT
from support.manual import DAYS, ROWS_PER_DAY, examples, run, write_day, write_events

MODEL = """
{{ config(materialized='incremental') }}
SELECT ts, event_id, url FROM {{ source('lake', 'events') }} WHERE status = 500
{% if is_incremental() %} AND ts > (SELECT max(ts) FROM {{ this }}) {% endif %}
"""
SOURCES = """
sources:
  - name: lake
    tables:
      - name: events
        config: {external_location: "read_parquet('%s')"}
"""


@pytest.fixture
def project(tmp_path):
    profile, hook = examples("tools", "yaml")
    (tmp_path / "profiles.yml").write_text(profile)
    (tmp_path / "dbt_project.yml").write_text(f"name: analytics\nprofile: analytics\n{hook}")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/errors.sql").write_text(MODEL)
    (tmp_path / "models/sources.yml").write_text(SOURCES % "events/*/*.parquet")
    return write_events(tmp_path)


def build(project):
    """Checks the model against stock DuckDB, and returns the scan that made it."""
    offline = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    run(ROOT / "build/dbt/bin/dbt", "run", cwd=project, env=offline)
    with duckdb.connect(project / "analytics.duckdb") as con:
        truth = f"SELECT ts, event_id, url FROM '{project}/events/*/*.parquet' WHERE status = 500 ORDER BY ALL"
        assert con.execute("FROM errors ORDER BY ALL").fetchall() == con.execute(truth).fetchall()
        [scan] = con.execute("SELECT handled, files_read, rows_out FROM scans WHERE query LIKE '%errors%'").fetchall()
    return scan


def test_an_incremental_model_reads_only_the_new_files(project):
    assert build(project)[:2] == (True, DAYS)
    write_day(project, DAYS)
    handled, files_read, rows_out = build(project)
    assert handled
    assert files_read <= 2
    assert 0 < rows_out < ROWS_PER_DAY / 100


def test_settings_and_file_systems_of_the_profile(project):
    more = "      config_options: {winnow_disabled_rules: filter_in_scan}\n      filesystems: [{fs: dir, path: '%s'}]\n"
    more += "      secrets: [{type: http, name: mine}]\n"
    (project / "profiles.yml").write_text((project / "profiles.yml").read_text() + more % project)
    (project / "models/sources.yml").write_text(SOURCES % "dir://events/*/*.parquet")
    (project / "models/rules.sql").write_text(
        "{{ config(materialized='table') }} SELECT r.name, s.name AS secret, "
        "current_setting('allow_unsigned_extensions') AS unsigned "
        "FROM winnow_rules() r, duckdb_secrets() s WHERE NOT enabled"
    )
    assert build(project)[:2] == (True, DAYS)
    with duckdb.connect(project / "analytics.duckdb") as con:
        assert con.execute("FROM rules").fetchall() == [("filter_in_scan", "mine", False)]


def test_an_unsigned_extension_of_the_profile_is_refused(project):
    unsigned = shutil.copy(ROOT / "python/winnow/winnow.duckdb_extension", project / "other.duckdb_extension")
    more = f"      config_options: {{extension_directories: [{project}]}}\n      extensions: [{unsigned}]\n"
    (project / "profiles.yml").write_text((project / "profiles.yml").read_text() + more)
    with pytest.raises(AssertionError, match="signature"):
        build(project)
