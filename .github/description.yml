# The descriptor for duckdb/community-extensions. The release workflow fills in the variables.
extension:
  name: winnow
  description: Reads only the Parquet pages that can change a query's answer
  version: 0.2.0
  language: C++
  build: cmake
  license: Apache-2.0
  requires_toolchains: python3
  excluded_platforms: "linux_amd64_musl;linux_arm64_musl;osx_amd64;osx_arm64;wasm_eh;wasm_mvp;wasm_threads;windows_amd64;windows_amd64_mingw;windows_arm64"
  maintainers:
    - $GITHUB_ACTOR

repo:
  github: $GITHUB_REPOSITORY
  ref: $GITHUB_SHA

docs:
  hello_world: |
    COPY (FROM range(1000000) AS _(id)) TO 'ids.parquet';
    FROM 'ids.parquet' ORDER BY id DESC LIMIT 3;
    SELECT row_groups_read FROM winnow_last_scans();
  extended_description: |
    Winnow skips files, row groups and pages for filters, top-N queries, joins, windows and aggregates, with no change
    to your SQL. It also reads Apache Iceberg, Delta Lake and Apache Paimon tables.
