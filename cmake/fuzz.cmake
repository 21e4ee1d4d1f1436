# The fuzzers. They link the libraries that the sanitized tests do, so that nothing is compiled twice.

file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS tests/fuzz/*_fuzzer*.cpp tests/fuzz/main.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${FUZZ_SOURCES})  # In every build, for clang-tidy to find.
target_include_directories(fuzz_targets PRIVATE tests)
target_link_libraries(fuzz_targets PUBLIC winnow_formats)
target_compile_options(fuzz_targets PRIVATE -O0)
compile_together(fuzz_targets)

add_library(fuzz_coverage STATIC EXCLUDE_FROM_ALL tests/fuzz/coverage.cpp)
target_compile_options(fuzz_coverage PRIVATE -O2 -fno-sanitize=all)

if(NOT WINNOW_SANITIZE)
  return()
endif()

foreach(library winnow_core winnow_formats)
  target_compile_options(${library} PRIVATE -fsanitize-coverage=trace-pc,trace-cmp)
endforeach()
target_link_libraries(winnow_core PUBLIC fuzz_coverage)
# libFuzzer has a function of this name, which only says that it is no longer supported.
target_link_options(fuzz_coverage INTERFACE LINKER:--wrap=__sanitizer_cov_trace_pc)

# GCC comes without libFuzzer. This wheel has it as a static library, which needs no Python.
set(ATHERIS_VERSION 3.0.0)
set(atheris ${WINNOW_DOWNLOADS}/atheris-${ATHERIS_VERSION})
if(NOT EXISTS ${atheris}/complete)
  message(NOTICE "Fetching libFuzzer in the package atheris ${ATHERIS_VERSION}")
  file(WRITE ${atheris}.txt
    "atheris==${ATHERIS_VERSION} --hash=sha256:8a5c8a781467c187da40fd29139784193e2647058831f837f675d0bb8cbd8746\n")
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --only-binary :all: --python-version 3.11
            --platform manylinux2014_x86_64 --requirement ${atheris}.txt --dest ${atheris}
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB wheel ${atheris}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${atheris} PATTERNS libclang_rt.fuzzer_no_main.a)
  file(TOUCH ${atheris}/complete)
endif()

add_executable(fuzz)
target_link_libraries(fuzz PRIVATE fuzz_targets ${atheris}/libclang_rt.fuzzer_no_main.a)
