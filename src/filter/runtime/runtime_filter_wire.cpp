#include <common/xxhash.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>

#include "filter/runtime/runtime_filter.hpp"

// docs/formats.md describes the format.

namespace winnow {
namespace {

constexpr std::string_view kMagic = "WNRF";
constexpr uint16_t kVersion = 1;

enum class WireKind : uint8_t { kRange = 0, kSet = 1, kBloom = 2 };

/// A type's number on the wire is its place here, so new ones go at the end.
constexpr auto kWireTypes = std::to_array({
    TypeId::kBoolean,
    TypeId::kInt8,
    TypeId::kInt16,
    TypeId::kInt32,
    TypeId::kInt64,
    TypeId::kUInt8,
    TypeId::kUInt16,
    TypeId::kUInt32,
    TypeId::kUInt64,
    TypeId::kFloat,
    TypeId::kDouble,
    TypeId::kDecimal,
    TypeId::kDate,
    TypeId::kTime,
    TypeId::kTimeNanos,
    TypeId::kTimestamp,
    TypeId::kTimestampNanos,
    TypeId::kTimestampTz,
    TypeId::kTimestampTzNanos,
    TypeId::kUuid,
    TypeId::kText,
    TypeId::kJson,
    TypeId::kBinary,
});

class Writer {
 public:
  template <class T>
  void Put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }

  template <class List>
  void PutAll(const List& values) {
    Put(static_cast<uint32_t>(values.size()));
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
  }

  void PutColumn(const RuntimeFilter::Column& column) {
    Put(static_cast<uint8_t>(std::ranges::find(kWireTypes, column.type.id) - kWireTypes.begin()));
    Put(static_cast<uint8_t>(column.type.precision));
    Put(static_cast<uint8_t>(column.type.scale));
    Put(column.match);
    Put(static_cast<uint8_t>(column.has_null));
    Put(static_cast<uint8_t>(column.ranges.starts_inside()));
    Put(static_cast<uint32_t>(column.ranges.flips().size()));
    for (const Scalar& flip : column.ranges.flips()) {
      if (const auto* text = std::get_if<std::string>(&flip)) {
        PutAll(*text);
      } else {
        Put(std::get<Int128>(flip));
      }
    }
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool is_at_end() const { return rest_.empty(); }

  template <class T>
  T Take() {
    return Load<T>(Skip(sizeof(T)));
  }

  /// Takes a byte, and throws if it is greater than `max_value`.
  uint8_t TakeByte(size_t max_value) {
    const auto value = Take<uint8_t>();
    Require(value <= max_value, "it has an unknown type, kind or flag");
    return value;
  }

  template <class List>
  List TakeAll() {
    using Value = typename List::value_type;  // NOLINT(readability-redundant-typename): Clang 15 needs it
    const size_t count = Take<uint32_t>();
    const uint8_t* from = Skip(count * sizeof(Value));
    List values(count, Value());
    std::copy_n(from, count * sizeof(Value), reinterpret_cast<uint8_t*>(values.data()));
    return values;
  }

  RuntimeFilter::Column TakeColumn() {
    RuntimeFilter::Column column{
        .type = {.id = kWireTypes[TakeByte(kWireTypes.size() - 1)], .precision = TakeByte(38), .scale = TakeByte(38)},
        .match = static_cast<KeyMatch>(TakeByte(static_cast<size_t>(KeyMatch::kAtLeast))),
        .has_null = TakeByte(1) == 1};
    const bool starts_inside = TakeByte(1) == 1;
    std::vector<Scalar> flips;
    for (auto left = Take<uint32_t>(); left > 0; --left) {
      flips.push_back(StorageOf(column.type) == Storage::kString ? Scalar(TakeAll<std::string>()) : Take<Int128>());
    }
    Require(std::ranges::adjacent_find(flips, std::greater_equal()) == flips.end(), "its ranges are out of order");
    column.ranges = ValueSet::OfFlips(std::move(flips), starts_inside);
    return column;
  }

  std::shared_ptr<const HashFilter> TakeHashes() {
    const auto kind = static_cast<WireKind>(TakeByte(static_cast<size_t>(WireKind::kBloom)));
    if (kind == WireKind::kSet) {
      auto hashes = TakeAll<std::vector<uint64_t>>();
      Require(std::ranges::adjacent_find(hashes, std::greater_equal()) == hashes.end(), "its set is out of order");
      return std::make_shared<ExactSet>(std::move(hashes));
    }
    if (kind == WireKind::kBloom) {
      auto blocks = TakeAll<std::vector<BloomBlock>>();
      Require(!blocks.empty(), "its Bloom filter has no blocks");
      return std::make_shared<BloomFilter>(std::move(blocks));
    }
    return nullptr;
  }

 private:
  const uint8_t* Skip(size_t size) {
    Require(size <= rest_.size(), "it is cut short");
    return reinterpret_cast<const uint8_t*>(std::exchange(rest_, rest_.substr(size)).data());
  }

  std::string_view rest_;
};

uint64_t Checksum(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

}  // namespace

std::string RuntimeFilter::ToBytes() const {
  Writer out{std::string(kMagic)};
  out.Put(kVersion);
  out.Put(keys);
  out.Put(static_cast<uint32_t>(columns.size()));
  for (const Column& column : columns) {
    out.PutColumn(column);
  }
  if (const auto* set = dynamic_cast<const ExactSet*>(hashes.get())) {
    out.Put(WireKind::kSet);
    out.PutAll(set->hashes());
  } else if (const auto* bloom = dynamic_cast<const BloomFilter*>(hashes.get())) {
    out.Put(WireKind::kBloom);
    out.PutAll(bloom->blocks());
  } else {
    out.Put(WireKind::kRange);
  }
  out.Put(Checksum(out.bytes));
  return out.bytes;
}

RuntimeFilter RuntimeFilter::FromBytes(std::string_view bytes) try {
  Require(bytes.starts_with(kMagic), "it does not start with its magic bytes");
  if (const auto version = Reader(bytes.substr(kMagic.size())).Take<uint16_t>(); version != kVersion) {
    throw FormatError("it is of version " + std::to_string(version) + ", and this Winnow reads only version " +
                      std::to_string(kVersion));
  }
  constexpr size_t kHeaderSize = kMagic.size() + sizeof(kVersion);
  Require(bytes.size() >= kHeaderSize + sizeof(uint64_t), "it is cut short");
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  Require(Reader(bytes.substr(checked.size())).Take<uint64_t>() == Checksum(checked), "its checksum is wrong");

  Reader in(checked.substr(kHeaderSize));
  RuntimeFilter filter{.columns = {}, .keys = in.Take<uint64_t>()};
  for (auto left = in.Take<uint32_t>(); left > 0; --left) {
    filter.columns.push_back(in.TakeColumn());
  }
  filter.hashes = in.TakeHashes();
  Require(!filter.columns.empty() && in.is_at_end(), "it has no columns, or bytes after its end");
  return filter;
} catch (const FormatError& error) {
  throw FormatError(std::string("Cannot read a runtime filter: ") + error.what());
}

}  // namespace winnow
