#include "encoding/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "types/buffer.hpp"
#include "types/error.hpp"

namespace winnow {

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
  constexpr size_t kMaxRatio = 1032;
  Require(file.size() >= sizeof(uint32_t), kCorrupt);
  const size_t size = Load<uint32_t>(reinterpret_cast<const uint8_t*>(file.end() - sizeof(uint32_t)));
  Require(size <= size_t{1} << 30 && size <= file.size() * kMaxRatio, kCorrupt);
  std::string plain(size, '\0');
  Require(libdeflate_gzip_decompress(&Inflater(), file.data(), file.size(), plain.data(), size, nullptr) ==
              LIBDEFLATE_SUCCESS,
          kCorrupt);
  return plain;
}

uint32_t Crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace winnow
