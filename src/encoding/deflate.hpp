#pragma once

// Wraps the parts of libdeflate that the readers and the index share.

#include <cstdint>
#include <string>
#include <string_view>

struct libdeflate_decompressor;  // NOLINT(readability-identifier-naming)

namespace winnow {

/// Returns the calling thread's decompressor for gzip and raw DEFLATE.
libdeflate_decompressor& Inflater();

/// Decompresses a whole gzip file. Throws a `FormatError` if it is damaged, or would be larger than 1 GiB.
std::string Gunzip(std::string_view file);

/// Compresses bytes as raw DEFLATE.
std::string Deflate(std::string_view plain);
/// Decompresses raw DEFLATE to exactly `size` bytes, or throws a `FormatError`.
std::string Inflate(std::string_view compressed, size_t size);

/// Computes the CRC-32 that gzip, Parquet's pages and Hadoop's `.crc` files use.
uint32_t Crc32(std::string_view bytes);

}  // namespace winnow
