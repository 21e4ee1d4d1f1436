#include "encoding/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "types/buffer.hpp"
#include "types/error.hpp"

namespace winnow {

constexpr size_t kMaxDeflateRatio = 1032;

libdeflate_decompressor& Inflater() {
  using Owner = std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>;
  thread_local const Owner inflater(libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  if (!inflater) {
    throw std::bad_alloc();
  }
  return *inflater;
}

std::string Gunzip(std::string_view file) {
  constexpr const char* kCorrupt = "it is not valid gzip, or is larger than 1 GiB when decompressed";
  Require(file.size() >= sizeof(uint32_t), kCorrupt);
  const size_t size = Load<uint32_t>(reinterpret_cast<const uint8_t*>(file.end() - sizeof(uint32_t)));
  Require(size <= size_t{1} << 30 && size <= file.size() * kMaxDeflateRatio, kCorrupt);
  std::string plain(size, '\0');
  Require(libdeflate_gzip_decompress(&Inflater(), file.data(), file.size(), plain.data(), size, nullptr) ==
              LIBDEFLATE_SUCCESS,
          kCorrupt);
  return plain;
}

std::string Deflate(std::string_view plain) {
  constexpr int kUsualLevel = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(kUsualLevel), &libdeflate_free_compressor);
  if (!deflater) {
    throw std::bad_alloc();
  }
  std::string compressed(libdeflate_deflate_compress_bound(deflater.get(), plain.size()), '\0');
  compressed.resize(
      libdeflate_deflate_compress(deflater.get(), plain.data(), plain.size(), compressed.data(), compressed.size()));
  return compressed;
}

std::string Inflate(std::string_view compressed, size_t size) {
  constexpr const char* kCorrupt = "a block can't be decompressed";
  Require(size <= compressed.size() * kMaxDeflateRatio, kCorrupt);
  std::string plain(size, '\0');
  Require(libdeflate_deflate_decompress(&Inflater(), compressed.data(), compressed.size(), plain.data(), size,
                                        nullptr) == LIBDEFLATE_SUCCESS,
          kCorrupt);
  return plain;
}

uint32_t Crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace winnow
