cmake_minimum_required(VERSION 3.27)

file(STRINGS pyproject.toml WINNOW_VERSION REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" WINNOW_VERSION "${WINNOW_VERSION}")
project(winnow VERSION ${WINNOW_VERSION} LANGUAGES C CXX ASM)

if(COMMAND build_extension_library)
  set(WINNOW_IS_INSIDE_DUCKDB ON)
  set(WINNOW_SPARK OFF)
  # DuckDB's folders have headers of zstd, which would hide Winnow's.
  set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "")
  set(CMAKE_CXX_EXTENSIONS ON)
endif()

option(WINNOW_EXTENSION "Build the DuckDB extension" ON)
option(WINNOW_SPARK "Build the jar for Spark, if there are a JDK and Maven" ON)
option(WINNOW_TESTS "Build the core's unit tests" OFF)
option(WINNOW_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WINNOW_SANITIZE_THREADS "Build with ThreadSanitizer, and only the tests of threads" OFF)
option(WINNOW_WERROR "Treat warnings as errors" OFF)
set(WINNOW_PLAIN_BUILD "" CACHE PATH "A finished build from which to take the libraries that need no sanitizer")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Other modules of the process, DuckDB among them, export copies of the codecs under the same names.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-ffunction-sections -fdata-sections)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
include(cmake/sources.cmake)
include(cmake/codecs.cmake)

# Files are compiled some at a time, as their headers take far longer than they do. So no two of a target may define the
# same name, even in a namespace of their own.
function(compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10 UNITY_BUILD_RELOCATABLE ON)
endfunction()

function(link_unsanitized target library)
  if(WINNOW_PLAIN_BUILD)
    # Any link to the library's target, even COMPILE_ONLY, would have it built here too.
    target_include_directories(${target} SYSTEM PUBLIC $<TARGET_PROPERTY:${library},INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
    target_link_libraries(${target} PUBLIC ${WINNOW_PLAIN_BUILD}/lib${library}.a)
  else()
    target_link_libraries(${target} PUBLIC ${library})
  endif()
endfunction()

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${WINNOW_WERROR}>:-Werror>)
# GCC 12 raises these falsely inside std::optional, std::string and its own AVX-512 intrinsics.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized;-Wno-stringop-overflow;-Wno-restrict>")
if(WINNOW_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(WINNOW_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS
  src/types/*.cpp src/encoding/*.cpp src/io/*.cpp src/prune/*.cpp src/filter/*.cpp src/parquet/*.cpp src/lake/*.cpp
  src/index/*.cpp src/scan/*.cpp)
add_library(winnow_core STATIC ${CORE_SOURCES})
compile_together(winnow_core)
file(GLOB KERNEL_SOURCES src/filter/kernels/kernels_*.cpp)  # They do: each has the same functions, for another processor.
set_source_files_properties(${KERNEL_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(winnow_core PUBLIC src)
link_unsanitized(winnow_core winnow_codecs)
target_precompile_headers(winnow_core PRIVATE
  <algorithm> <atomic> <functional> <map> <memory> <mutex> <optional> <span> <string> <unordered_map> <variant> <vector>)

# libcurl is loaded when a catalog is first attached, so neither the build nor any other use of Winnow needs it.
file(GLOB REST_SOURCES CONFIGURE_DEPENDS src/rest/*.cpp)
add_library(winnow_rest STATIC ${REST_SOURCES})
compile_together(winnow_rest)
target_include_directories(winnow_rest PUBLIC src)
target_link_libraries(winnow_rest PRIVATE winnow_core ${CMAKE_DL_LIBS})
link_unsanitized(winnow_rest winnow_codecs)

file(GLOB_RECURSE FORMAT_SOURCES CONFIGURE_DEPENDS src/formats/*.cpp)
add_library(winnow_formats STATIC ${FORMAT_SOURCES})
compile_together(winnow_formats)
target_link_libraries(winnow_formats PUBLIC winnow_core winnow_rest)
target_precompile_headers(winnow_formats REUSE_FROM winnow_core)

if(WINNOW_EXTENSION)
  include(cmake/extension.cmake)
endif()

if(WINNOW_SPARK)
  include(cmake/spark.cmake)
endif()

if(WINNOW_TESTS)
  include(cmake/tests.cmake)
  include(cmake/fuzz.cmake)
endif()
