# The decompressors, the index's compressor, the xxHash that comes with zstd, the JSON parser, and the SHA-256 that signs requests.

set(third_party ${DUCKDB_ROOT}/third_party)
file(GLOB CODEC_SOURCES
  ${BROTLI_ROOT}/common/*.c ${BROTLI_ROOT}/dec/*.c
  ${third_party}/lz4/lz4.cpp
  ${third_party}/snappy/snappy.cc ${third_party}/snappy/snappy-sinksource.cc
  ${third_party}/yyjson/yyjson.cpp
  ${third_party}/mbedtls/library/sha256.cpp ${third_party}/mbedtls/library/platform_util.cpp
  ${DEFLATE_ROOT}/lib/*_decompress.c ${DEFLATE_ROOT}/lib/deflate_compress.c
  ${DEFLATE_ROOT}/lib/*32.c ${DEFLATE_ROOT}/lib/utils.c ${DEFLATE_ROOT}/lib/*/cpu_features.c
  ${ZSTD_ROOT}/common/*.c ${ZSTD_ROOT}/decompress/*.c
  ${ZSTD_ROOT}/decompress/*.S)  # Empty except on x86-64, where zstd uses it if the CPU has BMI2.

add_library(winnow_codecs STATIC ${CODEC_SOURCES})
target_include_directories(winnow_codecs SYSTEM PUBLIC
  ${BROTLI_ROOT}/include ${third_party}/lz4 ${third_party}/snappy
  ${third_party}/mbedtls/include ${third_party}/yyjson/include ${DEFLATE_ROOT} ${ZSTD_ROOT})
target_compile_definitions(winnow_codecs PRIVATE NDEBUG)
target_compile_options(winnow_codecs PRIVATE -w -O2 -fno-sanitize=all)
