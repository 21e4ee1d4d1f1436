# Read by DuckDB's own build, as for any community extension: see `make portable`.

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/pyproject.toml winnow_version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" winnow_version "${winnow_version}")
duckdb_extension_load(winnow SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR} EXTENSION_VERSION ${winnow_version})
