#include "formats/paimon/metadata/binary_row.hpp"

#include <bit>
#include <utility>

namespace winnow::paimon {
namespace {

constexpr size_t kSlotBytes = 8;
constexpr uint8_t kIsInline = 0x80;
constexpr const char* kMalformed = "a row of partition values, keys or bounds is malformed";

/// The row's kind takes a byte, and then each field has a bit that says whether it is NULL.
size_t HeaderBytes(size_t fields) { return (fields + 71) / 64 * 8; }

template <class T>
T LoadAt(std::string_view bytes, size_t offset = 0) {
  return Load<T>(reinterpret_cast<const uint8_t*>(bytes.data()) + offset);
}

Int128 BigEndianOf(std::string_view bytes) {
  Require(!bytes.empty() && bytes.size() <= sizeof(Int128), kMalformed);
  UInt128 bits = static_cast<int8_t>(bytes[0]) < 0 ? ~UInt128{0} : 0;
  for (const unsigned char byte : bytes) {
    bits = (bits << 8) | byte;
  }
  return static_cast<Int128>(bits);
}

/// Hashes with Paimon's seed. The size must be a multiple of four bytes.
uint32_t Murmur3(std::string_view bytes) {
  uint32_t hash = 42;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    hash = std::rotl(hash ^ (std::rotl(LoadAt<uint32_t>(bytes, at) * 0xCC9E'2D51, 15) * 0x1B87'3593), 13) * 5 +
           0xE654'6B64;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EB'CA6B;
  hash = (hash ^ (hash >> 13)) * 0xC2B2'AE35;
  return hash ^ (hash >> 16);
}

}  // namespace

Cell ToCell(Datum datum) {
  if (const auto* number = std::get_if<double>(&datum)) {
    return Int128{FloatKey(*number)};
  }
  if (auto* text = std::get_if<std::string>(&datum)) {
    return std::move(*text);
  }
  return IsNull(datum) ? Cell() : std::get<Int128>(datum);
}

Datum ToDatum(const DataType& type, const Cell& cell) {
  if (!cell) {
    return {};
  }
  if (type.is_float()) {
    return FloatOfKey(static_cast<int64_t>(std::get<Int128>(*cell)));
  }
  return std::visit([](const auto& value) { return Datum(value); }, *cell);
}

BinaryRow::BinaryRow(std::string_view bytes) {
  Require(bytes.size() >= 4, kMalformed);
  size_ = __builtin_bswap32(LoadAt<uint32_t>(bytes));
  row_ = bytes.substr(4);
  Require(size_ == 0 || row_.size() >= HeaderBytes(size_) + size_ * kSlotBytes, kMalformed);
}

std::string_view BinaryRow::Slice(uint64_t offset, uint64_t size) const {
  Require(offset + size <= row_.size(), kMalformed);
  return row_.substr(offset, size);
}

std::string_view BinaryRow::BytesOf(size_t slot) const {
  if (const auto mark = LoadAt<uint8_t>(row_, slot + 7); mark >= kIsInline) {
    Require(mark < kIsInline + kSlotBytes, kMalformed);
    return Slice(slot, mark - kIsInline);
  }
  return Slice(LoadAt<uint32_t>(row_, slot + 4), LoadAt<uint32_t>(row_, slot));
}

Datum BinaryRow::At(size_t field, const DataType& type) const {
  Require(field < size_, kMalformed);
  if (((LoadAt<uint8_t>(row_, field / 8 + 1) >> (field % 8)) & 1) != 0) {
    return {};
  }
  const size_t slot = HeaderBytes(size_) + field * kSlotBytes;
  if (type.is_timestamp()) {
    const bool is_compact = type.precision <= 3;
    const auto millis =
        is_compact ? LoadAt<int64_t>(row_, slot) : LoadAt<int64_t>(Slice(LoadAt<uint32_t>(row_, slot + 4), 8));
    const int64_t nanos = is_compact ? 0 : LoadAt<uint32_t>(row_, slot);
    Require(nanos < 1'000'000, kMalformed);
    return Int128{millis} * (1'000'000 / type.nanos_per_tick()) + nanos / type.nanos_per_tick();
  }
  // clang-format off
  switch (type.id) {
    case TypeId::kBoolean: return Int128{LoadAt<uint8_t>(row_, slot) != 0};
    case TypeId::kInt8:    return Int128{LoadAt<int8_t>(row_, slot)};
    case TypeId::kInt16:   return Int128{LoadAt<int16_t>(row_, slot)};
    case TypeId::kInt32:
    case TypeId::kDate:    return Int128{LoadAt<int32_t>(row_, slot)};
    case TypeId::kTime:    return Int128{LoadAt<int32_t>(row_, slot)} * 1000;
    case TypeId::kInt64:   return Int128{LoadAt<int64_t>(row_, slot)};
    case TypeId::kFloat:   return double{LoadAt<float>(row_, slot)};
    case TypeId::kDouble:  return LoadAt<double>(row_, slot);
    case TypeId::kDecimal: return type.precision <= 18 ? Int128{LoadAt<int64_t>(row_, slot)} : BigEndianOf(BytesOf(slot));
    case TypeId::kText:
    case TypeId::kBinary:  return std::string(BytesOf(slot));
    default:               return {};
  }
  // clang-format on
}

std::vector<Datum> BinaryRow::All(const std::vector<DataField>& fields) const {
  Require(size_ == fields.size(), kMalformed);
  std::vector<Datum> values(size_);
  for (size_t i = 0; i < size_; ++i) {
    values[i] = At(i, fields[i].type);
  }
  return values;
}

int32_t BinaryRow::HashOf(const std::vector<DataField>& fields, std::span<const Scalar> key) {
  std::string row(HeaderBytes(key.size()) + key.size() * kSlotBytes, '\0');
  for (size_t i = 0; i < key.size(); ++i) {
    const size_t slot = HeaderBytes(key.size()) + i * kSlotBytes;
    const auto put = [&](uint64_t bits, size_t bytes) {
      row.replace(slot, bytes, reinterpret_cast<const char*>(&bits), bytes);
    };
    const auto* text = std::get_if<std::string>(&key[i]);
    if (text == nullptr) {
      put(static_cast<uint64_t>(std::get<Int128>(key[i])), WidthOf(StorageOf(fields[i].type.ToColumnType())));
    } else if (text->size() < kSlotBytes) {
      row.replace(slot, text->size(), *text);
      row[slot + 7] = static_cast<char>(kIsInline + text->size());
    } else {
      put((uint64_t{row.size()} << 32) | text->size(), kSlotBytes);
      row.append(*text).append(-text->size() % kSlotBytes, '\0');
    }
  }
  return static_cast<int32_t>(Murmur3(row));
}

}  // namespace winnow::paimon
