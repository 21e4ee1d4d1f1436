# Sets DUCKDB_ROOT to an unpacked copy of DuckDB's source package. Only its headers and third-party libraries are used.

set(DUCKDB_VERSION 2.0.1)
set(DUCKDB_SHA256 5b3f493140e35b75298ee0fc606d98e3065e8601e64fe81b09326de7a6fd68e0)
set(WINNOW_DOWNLOADS ${CMAKE_BINARY_DIR}/downloads CACHE PATH "Where DuckDB's source package is kept")

set(unpacked ${WINNOW_DOWNLOADS}/duckdb-${DUCKDB_VERSION})
set(DUCKDB_ROOT ${unpacked}/external/duckdb)

if(NOT EXISTS ${unpacked}/complete)
  message(STATUS "Fetching the source package of DuckDB ${DUCKDB_VERSION}")
  # Through pip, so that it comes from whichever index the user has set up.
  file(WRITE ${WINNOW_DOWNLOADS}/requirements.txt "duckdb==${DUCKDB_VERSION} --hash=sha256:${DUCKDB_SHA256}\n")
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --no-binary duckdb
            --requirement ${WINNOW_DOWNLOADS}/requirements.txt --dest ${WINNOW_DOWNLOADS}
    COMMAND_ERROR_IS_FATAL ANY)
  file(ARCHIVE_EXTRACT INPUT ${unpacked}.tar.gz DESTINATION ${WINNOW_DOWNLOADS}
       PATTERNS "*/external/duckdb/src/include" "*/external/duckdb/third_party" "*/external/duckdb/LICENSE")
  file(TOUCH ${unpacked}/complete)
endif()
