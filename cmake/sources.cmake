# Sets DUCKDB_ROOT and its kin to unpacked source packages. They come through pip, and so from whichever index the
# user has set up. Of DuckDB, only the headers and third-party libraries are used.

set(WINNOW_DOWNLOADS ${CMAKE_BINARY_DIR}/downloads CACHE PATH "Where source packages are kept")

function(fetch_source_package name version sha256)
  set(unpacked ${WINNOW_DOWNLOADS}/${name}-${version})
  if(EXISTS ${unpacked}/complete)
    return()
  endif()
  message(NOTICE "Fetching the source package ${name} ${version}")
  file(WRITE ${unpacked}.txt "${name}==${version} --hash=sha256:${sha256}\n")
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --no-binary ${name}
            --requirement ${unpacked}.txt --dest ${WINNOW_DOWNLOADS}
    COMMAND_ERROR_IS_FATAL ANY)
  file(ARCHIVE_EXTRACT INPUT ${unpacked}.tar.gz DESTINATION ${WINNOW_DOWNLOADS} PATTERNS ${ARGN})
  file(TOUCH ${unpacked}/complete)
endfunction()

set(DUCKDB_VERSION 2.0.1)
if(NOT WINNOW_IS_INSIDE_DUCKDB)
  fetch_source_package(duckdb ${DUCKDB_VERSION} 5b3f493140e35b75298ee0fc606d98e3065e8601e64fe81b09326de7a6fd68e0
    "*/external/duckdb/src/include" "*/external/duckdb/third_party")
  set(DUCKDB_ROOT ${WINNOW_DOWNLOADS}/duckdb-${DUCKDB_VERSION}/external/duckdb)
elseif(DUCKDB_VERSION_NUMBER VERSION_EQUAL DUCKDB_VERSION)
  set(DUCKDB_ROOT ${DUCKDB_MODULE_BASE_DIR})
else()
  message(FATAL_ERROR "Winnow is written for DuckDB ${DUCKDB_VERSION}, and this is ${DUCKDB_VERSION_NUMBER}")
endif()

# DuckDB's copy of zstd is older, and a fifth slower.
set(ZSTD_VERSION 1.5.7.2)
fetch_source_package(zstd ${ZSTD_VERSION} 6d8684c69009be49e1b18ec251a5eb0d7e24f93624990a8a124a1da66a92fc8a "*/zstd/lib")
set(ZSTD_ROOT ${WINNOW_DOWNLOADS}/zstd-${ZSTD_VERSION}/zstd/lib)

set(BROTLI_VERSION 1.2.1)
fetch_source_package(brotli ${BROTLI_VERSION} 02b2f7b5a83485efe448a44ddf7983def05c3bb1dcf917d4f7154070260e13de "*/c/common" "*/c/dec" "*/c/include")
set(BROTLI_ROOT ${WINNOW_DOWNLOADS}/brotli-${BROTLI_VERSION}/c)

# For its CRC-32, with which checking a page costs next to nothing, and for gzip.
set(DEFLATE_VERSION 0.9.0)
fetch_source_package(deflate ${DEFLATE_VERSION} 962e0a6f1ea3a94b900a8ea0ce138fa92bfcbafda5b86367104a259ffcd3462b
  "*/libdeflate/lib" "*/libdeflate/*.h")
set(DEFLATE_ROOT ${WINNOW_DOWNLOADS}/deflate-${DEFLATE_VERSION}/libdeflate)
