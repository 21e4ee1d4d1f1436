#include "index/record.hpp"

#include <common/xxhash.h>

namespace winnow::index {
namespace {

enum ValueTag : uint8_t { kNullValue = 0, kStringValue = 1, kSmallValue = 2, kWideValue = 3 };

uint32_t ChecksumOf(std::string_view bytes, uint64_t place) {
  return static_cast<uint32_t>(XXH64(bytes.data(), bytes.size(), place));
}

}  // namespace

RecordWriter& RecordWriter::Value(const Cell& cell) {
  if (!cell) {
    return Number(kNullValue);
  }
  if (const auto* text = std::get_if<std::string>(&*cell)) {
    return Number(kStringValue).Text(*text);
  }
  const Int128 number = std::get<Int128>(*cell);
  const auto small = static_cast<int64_t>(number);
  return small == number ? Number(kSmallValue).Signed(small) : Number(kWideValue).Fixed(number);
}

Cell RecordReader::Value(bool is_string) {
  const uint64_t tag = Number();
  if (tag == kNullValue) {
    return std::nullopt;
  }
  Require(tag <= kWideValue && is_string == (tag == kStringValue), "a value doesn't have its column's type");
  if (is_string) {
    return Text();
  }
  return tag == kSmallValue ? Int128{Signed()} : Fixed<Int128>();
}

void Seal(std::string& bytes, uint64_t place) { bytes += RecordWriter().Fixed(ChecksumOf(bytes, place)).bytes(); }

std::string_view Unseal(std::string_view sealed, uint64_t place) {
  Require(sealed.size() >= sizeof(uint32_t), "a block is cut short");
  const std::string_view bytes = sealed.substr(0, sealed.size() - sizeof(uint32_t));
  Require(RecordReader(sealed.substr(bytes.size())).Fixed<uint32_t>() == ChecksumOf(bytes, place),
          "a block doesn't match its checksum");
  return bytes;
}

}  // namespace winnow::index
