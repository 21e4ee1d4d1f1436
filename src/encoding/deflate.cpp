#include "encoding/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace winnow {

libdeflate_decompressor& Inflater() {
  using Owner = std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>;
  thread_local const Owner inflater(libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  if (!inflater) {
    throw std::bad_alloc();
  }
  return *inflater;
}

uint32_t Crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace winnow
