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
  target_precompile_headers(${target} PRIVATE [[$<$<COMPILE_LANGUAGE:CXX>:"duckdb/duckdb_api.hpp">]])
endfunction()

if(WINNOW_IS_INSIDE_DUCKDB)
  include(cmake/portable.cmake)
  return()
endif()

# For Python, it is built against DuckDB's headers alone, and finds DuckDB's symbols when it is loaded.
function(add_extension target file)
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${EXTENSION_SOURCES})
  compile_against_duckdb(${target})
  set_target_properties(${target} PROPERTIES PREFIX "")
  target_link_libraries(${target} PRIVATE winnow_formats)
  target_link_options(${target} PRIVATE -Wl,--gc-sections -Wl,--exclude-libs,ALL)
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${Python_EXECUTABLE} ${CMAKE_SOURCE_DIR}/cmake/stamp_extension.py
            $<TARGET_FILE:${target}> ${file} ${PROJECT_VERSION} ${DUCKDB_VERSION} ${CMAKE_SYSTEM_PROCESSOR}
    DEPENDS ${target} cmake/stamp_extension.py)
endfunction()

set(EXTENSION_FILE ${CMAKE_BINARY_DIR}/winnow.duckdb_extension)
add_extension(winnow ${EXTENSION_FILE})
add_custom_target(extension ALL DEPENDS ${EXTENSION_FILE})
install(FILES ${EXTENSION_FILE} DESTINATION winnow)

if(WINNOW_TESTS)
  # The core has sanitized tests of its own, so this links the plain one.
  set(sanitized_file ${CMAKE_BINARY_DIR}/sanitized/winnow.duckdb_extension)
  add_extension(winnow_sanitized ${sanitized_file})
  add_custom_target(sanitized_extension DEPENDS ${sanitized_file})
  # The check of virtual calls would need type information that DuckDB doesn't export. The plain build has
  # the warnings.
  target_compile_options(winnow_sanitized PRIVATE
    -w -O0 -g1 -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  target_link_options(winnow_sanitized PRIVATE -fsanitize=address,undefined)
  set_target_properties(winnow_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD_BATCH_SIZE 45)
endif()
