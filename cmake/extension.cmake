# The DuckDB extension.

file(GLOB_RECURSE EXTENSION_SOURCES CONFIGURE_DEPENDS src/duckdb/*.cpp)

function(compile_against_duckdb target)
  compile_together(${target})
  target_include_directories(${target} SYSTEM PRIVATE
    ${DUCKDB_ROOT}/src/include
    ${DUCKDB_ROOT}/third_party/concurrentqueue
    ${DUCKDB_ROOT}/third_party/fmt/include
    ${DUCKDB_ROOT}/third_party/utf8proc/include)
  # Classes must have the layout that they have in DuckDB's release build.
  target_compile_definitions(${target} PRIVATE NDEBUG DUCKDB_BUILD_LOADABLE_EXTENSION)
  # DuckDB's build adds a C file to the target.
  target_precompile_headers(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/src/duckdb/duckdb_api.hpp>)
endfunction()

if(WINNOW_IS_INSIDE_DUCKDB)
  include(cmake/portable.cmake)
  return()
endif()

# For Python, it is built against DuckDB's headers alone, and finds DuckDB's symbols when it is loaded.
add_library(winnow MODULE ${EXTENSION_SOURCES})
compile_against_duckdb(winnow)
set_target_properties(winnow PROPERTIES PREFIX "")
target_link_libraries(winnow PRIVATE winnow_formats)
target_link_options(winnow PRIVATE -Wl,--gc-sections -Wl,--exclude-libs,ALL)

set(EXTENSION_FILE ${CMAKE_BINARY_DIR}/winnow.duckdb_extension)
add_custom_command(
  OUTPUT ${EXTENSION_FILE}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_SOURCE_DIR}/cmake/stamp_extension.py
          $<TARGET_FILE:winnow> ${EXTENSION_FILE} ${PROJECT_VERSION} ${DUCKDB_VERSION} ${CMAKE_SYSTEM_PROCESSOR}
  DEPENDS winnow cmake/stamp_extension.py)
add_custom_target(extension ALL DEPENDS ${EXTENSION_FILE})
install(FILES ${EXTENSION_FILE} DESTINATION winnow)
