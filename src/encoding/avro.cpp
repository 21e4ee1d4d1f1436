#include "encoding/avro.hpp"

#include <libdeflate.h>
#include <snappy.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "encoding/byte_cursor.hpp"
#include "encoding/deflate.hpp"
#include "encoding/json.hpp"
#include "types/buffer.hpp"

namespace winnow {
namespace {

using Kind = AvroType::Kind;

constexpr size_t kSyncBytes = 16;
// These limits keep a corrupt file from taking unbounded memory or time.
constexpr size_t kMaxTypes = 1000;
constexpr size_t kMaxBlockBytes = size_t{256} << 20;
constexpr size_t kMaxValuesPerRecord = size_t{1} << 22;
// A manifest has under 2 values per byte. The limit is needed because NULLs and records take no bytes.
constexpr size_t kMaxValuesPerByte = 8;
constexpr const char* kCorruptBlock = "a compressed Avro block is corrupt, or larger than 256 MiB";

std::string_view Take(ByteCursor& in, uint64_t size) { return {reinterpret_cast<const char*>(in.Take(size)), size}; }
std::string_view TakeSized(ByteCursor& in) { return Take(in, in.ZigZag()); }

/// Calls `item` for each item of an array or a map, which come in blocks.
template <class Item>
void ForEachItem(ByteCursor& in, const Item& item) {
  while (const int64_t count = in.ZigZag()) {
    if (count < 0) {
      in.ZigZag();  // A negative count is followed by the block's size, which is not needed.
    }
    for (uint64_t left = count < 0 ? -static_cast<uint64_t>(count) : count; left > 0; --left) {
      item();
    }
  }
}

class TypeParser {
 public:
  explicit TypeParser(AvroFixed fixed) : fixed_(fixed) {}

  AvroType Parse(const Json& json) {
    Require(++types_ <= kMaxTypes, "its Avro schema is too large");
    if (json.is_array()) {
      AvroType type{.kind = Kind::kUnion};
      for (const Json& branch : json.Items()) {
        type.children.push_back(Parse(branch));
      }
      return type;
    }
    const std::string name = json.is_text() ? json.Text() : json["type"].Text();
    if (const auto known = named_.find(name.substr(name.rfind('.') + 1)); known != named_.end()) {
      return Parse(known->second);
    }
    if (name == "array" || name == "map") {
      return {.kind = name == "map" ? Kind::kMap : Kind::kArray,
              .children = {Parse(json[name == "map" ? "values" : "items"])}};
    }
    return name == "record" || name == "enum" || name == "fixed" ? ParseNamed(name, json) : Primitive(name);
  }

 private:
  static AvroType Primitive(const std::string& name) {
    if (name == "boolean") {
      return {.kind = Kind::kFixed, .size = 1};
    }
    if (name == "float" || name == "double") {
      return {.kind = Kind::kFixed, .size = name == "float" ? sizeof(float) : sizeof(double)};
    }
    if (name == "int" || name == "long") {
      return {.kind = Kind::kNumber};
    }
    Require(name == "null" || name == "bytes" || name == "string", "its Avro schema has an unknown type");
    return {.kind = name == "null" ? Kind::kNull : Kind::kBytes};
  }

  AvroType ParseNamed(const std::string& kind, const Json& json) {
    AvroType type{.kind = kind == "enum" ? Kind::kNumber : Kind::kRecord};
    if (kind == "fixed") {
      const bool has_size = fixed_ == AvroFixed::kWithSize && json["logicalType"].is_null();
      type = {.kind = has_size ? Kind::kBytes : Kind::kFixed, .size = static_cast<size_t>(json["size"].Integer())};
    }
    for (const Json& field : json["fields"].Items()) {
      type.children.push_back(Parse(field["type"]));
      type.children.back().name = field["name"].Text();
      type.children.back().id = field["field-id"].MaybeInteger().value_or(-1);
    }
    const std::string name = json["name"].Text();
    named_[name.substr(name.rfind('.') + 1)] = json;
    return type;
  }

  AvroFixed fixed_;
  size_t types_ = 0;
  std::map<std::string, Json> named_;
};

/// `budget` bounds the number of values. `value` keeps its memory from one record to the next.
void Decode(const AvroType& type, ByteCursor& in, AvroValue& value, size_t& budget) {
  Require(budget-- > 0, "an Avro record has too many values");
  value.type = &type;
  value.items.resize(type.kind == Kind::kRecord ? type.children.size() : 0);
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kNumber:
      value.number = in.ZigZag();
      break;
    case Kind::kBytes:
    case Kind::kFixed:
      value.bytes = type.kind == Kind::kFixed ? Take(in, type.size) : TakeSized(in);
      Require(type.size == 0 || value.bytes.size() == type.size, "an Avro value has another size than its type");
      break;
    case Kind::kUnion: {
      const auto branch = static_cast<uint64_t>(in.ZigZag());
      Require(branch < type.children.size(), "an Avro union has no such branch");
      Decode(type.children[branch], in, value, budget);
      break;
    }
    case Kind::kArray:
    case Kind::kMap:
      ForEachItem(in, [&] {
        value.items.emplace_back().name = type.kind == Kind::kMap ? TakeSized(in) : value.name;
        Decode(type.children[0], in, value.items.back(), budget);
      });
      break;
    case Kind::kRecord:
      for (size_t i = 0; i < type.children.size(); ++i) {
        value.items[i].name = type.children[i].name;
        value.items[i].id = type.children[i].id;
        Decode(type.children[i], in, value.items[i], budget);
      }
  }
}

/// Allocates room for a decompressed block. The memory is left untouched, so a falsely large size costs nothing.
Buffer RoomForBlock(std::string_view block, uint64_t size, size_t max_ratio) {
  Require(size <= kMaxBlockBytes && size <= block.size() * max_ratio, kCorruptBlock);
  return {Allocator::System(), size};
}

Bytes Unzstd(std::string_view block) {
  // Frames needn't give their size, but their headers bound it.
  Buffer plain = RoomForBlock(block, ZSTD_decompressBound(block.data(), block.size()), size_t{1} << 16);
  const size_t size = ZSTD_decompress(plain.data(), plain.size(), block.data(), block.size());
  Require(ZSTD_isError(size) == 0, kCorruptBlock);
  return Bytes(std::move(plain)).Slice(0, size);
}

/// Nothing says how large the block is, so the room for it grows until it fits.
Bytes Inflate(std::string_view block) {
  for (size_t room = size_t{1} << 17;; room *= 2) {
    Buffer plain(Allocator::System(), room);
    size_t size = 0;
    const auto result =
        libdeflate_deflate_decompress(&Inflater(), block.data(), block.size(), plain.data(), room, &size);
    if (result == LIBDEFLATE_SUCCESS) {
      return Bytes(std::move(plain)).Slice(0, size);
    }
    Require(result == LIBDEFLATE_INSUFFICIENT_SPACE && room < kMaxBlockBytes, kCorruptBlock);
  }
}

Bytes Unsnappy(std::string_view block) {
  Require(block.size() >= sizeof(uint32_t), kCorruptBlock);
  block.remove_suffix(sizeof(uint32_t));
  const uint32_t checksum = __builtin_bswap32(Load<uint32_t>(reinterpret_cast<const uint8_t*>(block.end())));
  size_t size = 0;
  Require(duckdb_snappy::GetUncompressedLength(block.data(), block.size(), &size), kCorruptBlock);
  Buffer room = RoomForBlock(block, size, 32);
  Require(duckdb_snappy::RawUncompress(block.data(), block.size(), room.As<char>()), kCorruptBlock);
  Bytes plain(std::move(room));
  Require(Crc32(plain.view()) == checksum, kCorruptBlock);
  return plain;
}

Bytes Decompress(std::string_view codec, std::string_view block) {
  if (codec == "zstandard") {
    return Unzstd(block);
  }
  if (codec == "deflate" || codec == "snappy") {
    return codec == "deflate" ? Inflate(block) : Unsnappy(block);
  }
  Require(codec == "null", "Winnow reads Avro files only with zstd, snappy, deflate or no compression");
  Buffer copy(Allocator::System(), block.size());
  std::memcpy(copy.data(), block.data(), block.size());
  return Bytes(std::move(copy));
}

void Expect(const AvroValue& value, Kind kind) {
  if (value.type == nullptr || value.type->kind != kind) {
    throw FormatError("its field " + std::string(value.name) + " is NULL, or has another type than it should");
  }
}

}  // namespace

const AvroValue& AvroValue::operator[](std::string_view field) const {
  const AvroValue& value = Maybe(field);
  if (value.type == nullptr) {
    throw FormatError("it lacks the field " + std::string(field));
  }
  return value;
}

const AvroValue& AvroValue::Maybe(std::string_view field) const {
  static const AvroValue absent;
  const auto found = std::ranges::find(items, field, &AvroValue::name);
  return found == items.end() ? absent : *found;
}

const AvroValue& AvroValue::WithId(int64_t field_id) const {
  static const AvroValue absent;
  const auto found = std::ranges::find(items, field_id, &AvroValue::id);
  return found == items.end() ? absent : *found;
}

std::string_view AvroValue::View() const {
  Expect(*this, type != nullptr && type->kind == Kind::kFixed ? Kind::kFixed : Kind::kBytes);
  return bytes;
}

int64_t AvroValue::Number() const {
  Expect(*this, Kind::kNumber);
  return number;
}

std::string AvroValue::Bytes() const {
  Expect(*this, Kind::kBytes);
  return std::string(bytes);
}

const std::vector<AvroValue>& AvroValue::Items() const {
  if (!is_null()) {
    Expect(*this, Kind::kArray);
  }
  return items;
}

AvroHeader ReadAvro(std::string_view file, const std::function<void(const AvroValue&)>& visit, AvroFixed fixed) {
  Require(file.starts_with("Obj\x01"), "it is not an Avro file");
  ByteCursor in(file.substr(4));
  std::map<std::string_view, std::string_view> header;
  ForEachItem(in, [&] {
    const std::string_view key = TakeSized(in);
    header[key] = TakeSized(in);
  });
  const std::string_view sync = Take(in, kSyncBytes);
  const Json schema = Json::Parse(header["avro.schema"]);
  const AvroType type = TypeParser(fixed).Parse(schema);
  const std::string_view codec = header["avro.codec"].empty() ? "null" : header["avro.codec"];
  AvroValue record;
  size_t last_block_bytes = 0;
  while (in.left() > 0) {
    const auto count = static_cast<uint64_t>(in.ZigZag());
    const Bytes block = Decompress(codec, TakeSized(in));
    Require(Take(in, kSyncBytes) == sync && count <= block.size(), "an Avro block is corrupt");
    last_block_bytes = block.size();
    ByteCursor records(block.view());
    size_t block_budget = kMaxTypes + kMaxValuesPerByte * block.size();
    for (uint64_t i = 0; i < count; ++i) {
      size_t budget = std::min(block_budget, kMaxValuesPerRecord);
      block_budget -= budget;
      Decode(type, records, record, budget);
      block_budget += budget;
      visit(record);
    }
    Require(records.left() == 0, "an Avro block has more bytes than its records");
  }
  return {.record_name = schema["name"].MaybeText().value_or(""),
          .is_compressed = codec != "null",
          .metadata = {header.begin(), header.end()},
          .last_block_bytes = last_block_bytes};
}

}  // namespace winnow
