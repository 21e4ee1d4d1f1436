# The extension as a part of DuckDB's own build. It then holds a copy of DuckDB, and loads into any client.

build_extension_library(winnow ${EXTENSION_SOURCES})
compile_against_duckdb(winnow_extension)
target_link_libraries(winnow_extension winnow_paimon)

# DuckDB has a Mbed TLS of its own, with the same names and other layouts.
add_custom_command(TARGET winnow_http POST_BUILD
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/rename_symbols.py
          ${CMAKE_NM} ${CMAKE_OBJCOPY} $<TARGET_FILE:winnow_http> mbedtls_)
