# The core's tests, and its one benchmark.

if(WINNOW_SANITIZE_THREADS)
  add_executable(core_tests tests/core/main.cpp tests/core/threads_test.cpp)
  target_link_libraries(core_tests PRIVATE winnow_core)
else()
  file(GLOB TEST_SOURCES CONFIGURE_DEPENDS tests/core/*.cpp)
  add_executable(core_tests ${TEST_SOURCES})
  target_link_libraries(core_tests PRIVATE winnow_paimon)
endif()
target_include_directories(core_tests SYSTEM PRIVATE ${DUCKDB_ROOT}/third_party/catch)
compile_together(core_tests)
set_source_files_properties(tests/core/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-sanitize=all)
target_compile_definitions(core_tests PRIVATE WINNOW_SHARED="${CMAKE_SOURCE_DIR}/../shared")
target_compile_options(core_tests PRIVATE -O0)  # Optimizing the tests themselves takes longer than it saves.

add_executable(probe_bench bench/probe.cpp)
target_link_libraries(probe_bench PRIVATE winnow_core)
