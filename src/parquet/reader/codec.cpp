#include "parquet/reader/codec.hpp"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <zstd.h>

#include <lz4.hpp>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <utility>

#include "encoding/deflate.hpp"
#include "encoding/snappy_block.hpp"

// LZ4 is the copy in DuckDB's source package, which puts it in a namespace of its own.

namespace winnow::parquet {
namespace {

using Input = std::string_view;
using Output = std::span<uint8_t>;

template <bool kHoldsText>
bool Snappy(Input in, Output out) {
  return DecompressSnappy(in, out, kHoldsText);
}

bool Zstd(Input in, Output out) {
  using Context = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;
  thread_local const Context context(ZSTD_createDCtx(), &ZSTD_freeDCtx);
  if (!context) {
    throw std::bad_alloc();
  }
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size()) == out.size();
}

bool Brotli(Input in, Output out) {
  size_t size = out.size();
  return BrotliDecoderDecompress(in.size(), reinterpret_cast<const uint8_t*>(in.data()), &size, out.data()) ==
             BROTLI_DECODER_RESULT_SUCCESS &&
         size == out.size();
}

bool Lz4Raw(Input in, Output out) {
  const int size = static_cast<int>(out.size());
  return duckdb_lz4::LZ4_decompress_safe(in.data(), reinterpret_cast<char*>(out.data()), static_cast<int>(in.size()),
                                         size) == size;
}

/// In Hadoop's framing, each block starts with its decompressed and compressed sizes, big-endian.
bool Lz4Hadoop(Input in, Output out) {
  while (in.size() >= 8) {
    const auto* sizes = reinterpret_cast<const uint8_t*>(in.data());
    const size_t plain = __builtin_bswap32(Load<uint32_t>(sizes));
    const size_t packed = __builtin_bswap32(Load<uint32_t>(sizes + 4));
    in.remove_prefix(8);
    if (packed > in.size() || plain > out.size() || !Lz4Raw(in.substr(0, packed), out.first(plain))) {
      return false;
    }
    in.remove_prefix(packed);
    out = out.subspan(plain);
  }
  return in.empty() && out.empty();
}

/// Writers used this codec's number both with Hadoop's framing and without.
bool Lz4(Input in, Output out) { return Lz4Hadoop(in, out) || Lz4Raw(in, out); }

/// A page may hold several gzip members, one after another.
bool Gzip(Input in, Output out) {
  while (!in.empty()) {
    size_t read = 0;
    size_t written = 0;
    if (libdeflate_gzip_decompress_ex(&Inflater(), in.data(), in.size(), out.data(), out.size(), &read, &written) !=
        LIBDEFLATE_SUCCESS) {
      return false;
    }
    in.remove_prefix(read);
    out = out.subspan(written);
  }
  return out.empty();
}

struct Decompressor {
  const char* name;
  bool (*run)(Input, Output);
  /// The most bytes that one compressed byte can yield. A page that claims more is corrupt.
  size_t max_ratio;
};

Decompressor DecompressorOf(Codec codec, bool holds_text) {
  switch (codec) {
    case Codec::kSnappy:
      return {.name = "snappy", .run = holds_text ? Snappy<true> : Snappy<false>, .max_ratio = 32};
    case Codec::kGzip:
      return {.name = "gzip", .run = Gzip, .max_ratio = 1032};
    case Codec::kBrotli:
      return {.name = "brotli", .run = Brotli, .max_ratio = size_t{1} << 24};
    case Codec::kLz4:
      return {.name = "LZ4", .run = Lz4, .max_ratio = 256};
    case Codec::kLz4Raw:
      return {.name = "LZ4", .run = Lz4Raw, .max_ratio = 256};
    case Codec::kZstd:
      return {.name = "zstd", .run = Zstd, .max_ratio = size_t{1} << 15};
    default:
      throw FormatError("compression codec " + std::to_string(static_cast<int>(codec)) + " is not supported");
  }
}

}  // namespace

Bytes Decompress(Codec codec, const Bytes& compressed, size_t size, Allocator& allocator, bool holds_text) {
  if (codec == Codec::kNone || size == 0) {
    return compressed.Slice(0, size);
  }
  const Decompressor decompressor = DecompressorOf(codec, holds_text);
  Require(size <= compressed.size() * decompressor.max_ratio, "a page claims a size that its bytes can't hold");
  Buffer buffer(allocator, size);
  if (!decompressor.run(compressed.view(), {buffer.data(), size})) {
    throw FormatError(std::string("a page's ") + decompressor.name + " data is corrupt");
  }
  return Bytes(std::move(buffer));
}

}  // namespace winnow::parquet
