# The core's tests, and its one benchmark.

add_library(catch_main STATIC tests/core/main.cpp)
target_include_directories(catch_main SYSTEM PUBLIC ${DUCKDB_ROOT}/third_party/catch)
target_compile_options(catch_main PRIVATE -O0)

if(WINNOW_SANITIZE_THREADS)
  add_executable(core_tests tests/core/threads_test.cpp)
  target_link_libraries(core_tests PRIVATE winnow_core)
else()
  file(GLOB TEST_SOURCES CONFIGURE_DEPENDS tests/core/*_test.cpp)
  add_executable(core_tests ${TEST_SOURCES})
  target_link_libraries(core_tests PRIVATE winnow_formats)
endif()
link_unsanitized(core_tests catch_main)
compile_together(core_tests)
target_compile_definitions(core_tests PRIVATE WINNOW_SHARED="${CMAKE_SOURCE_DIR}/../shared"
  WINNOW_SANITIZED=$<BOOL:${WINNOW_SANITIZE}>)
target_compile_options(core_tests PRIVATE -O0)  # Optimizing the tests themselves takes longer than it saves.

add_executable(probe_bench bench/probe.cpp)
target_link_libraries(probe_bench PRIVATE winnow_core)
