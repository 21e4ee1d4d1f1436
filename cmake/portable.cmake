# The extension as a part of DuckDB's own build. It then holds a copy of DuckDB, and loads into any client.

build_extension_library(winnow ${EXTENSION_SOURCES})
compile_against_duckdb(winnow_extension)
target_link_libraries(winnow_extension winnow_formats)
