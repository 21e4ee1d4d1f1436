#include "paimon/avro.hpp"

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "paimon/json.hpp"
#include "parquet/byte_cursor.hpp"
#include "parquet/codec.hpp"

namespace winnow::paimon {
namespace {

using Kind = AvroType::Kind;
using parquet::ByteCursor;

constexpr size_t kSyncBytes = 16;
constexpr size_t kMostTypes = 1000;
constexpr size_t kMostBlockBytes = size_t{256} << 20;
constexpr size_t kMostValuesPerRecord = size_t{1} << 22;
constexpr const char* kCorruptBlock = "a compressed Avro block is corrupt, or larger than 256 MiB";

std::string_view Take(ByteCursor& in, uint64_t size) { return {reinterpret_cast<const char*>(in.Take(size)), size}; }
std::string_view TakeSized(ByteCursor& in) { return Take(in, in.ZigZag()); }

/// Calls `item` for each item of an array or a map, which come in blocks.
template <class Item>
void ForEachItem(ByteCursor& in, const Item& item) {
  while (const int64_t count = in.ZigZag()) {
    if (count < 0) {
      in.ZigZag();  // The block's size.
    }
    for (uint64_t left = count < 0 ? -static_cast<uint64_t>(count) : count; left > 0; --left) {
      item();
    }
  }
}

class TypeParser {
 public:
  AvroType Parse(const Json& json) {
    Require(++types_ <= kMostTypes, "its Avro schema is too large");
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
      type = {.kind = Kind::kFixed, .size = static_cast<size_t>(json["size"].Integer())};
    }
    for (const Json& field : json["fields"].Items()) {
      type.children.push_back(Parse(field["type"]));
      type.children.back().name = field["name"].Text();
    }
    const std::string name = json["name"].Text();
    named_[name.substr(name.rfind('.') + 1)] = json;
    return type;
  }

  size_t types_ = 0;
  std::map<std::string, Json> named_;
};

/// `budget` bounds the values that take no bytes. `value` keeps its memory from one record to the next.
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
        Decode(type.children[i], in, value.items[i], budget);
      }
  }
}

std::string Unzstd(std::string_view block) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), &ZSTD_freeDCtx);
  std::string plain;
  ZSTD_inBuffer in{.src = block.data(), .size = block.size(), .pos = 0};
  ZSTD_outBuffer out{};
  for (size_t pending = 1; pending > 0 || in.pos < in.size;) {
    const bool is_full = out.pos == out.size;
    Require(context && (is_full ? plain.size() < kMostBlockBytes : in.pos < in.size), kCorruptBlock);
    plain.resize(is_full ? std::max<size_t>(ZSTD_DStreamOutSize(), 2 * plain.size()) : plain.size());
    out = {.dst = plain.data(), .size = plain.size(), .pos = out.pos};
    pending = ZSTD_decompressStream(context.get(), &out, &in);
    Require(ZSTD_isError(pending) == 0, kCorruptBlock);
  }
  plain.resize(out.pos);
  return plain;
}

/// Nothing says how large the block is, so the room for it grows until it fits.
std::string Inflate(std::string_view block) {
  for (std::string plain(size_t{1} << 17, '\0');; plain.resize(2 * plain.size())) {
    size_t size = 0;
    const auto result = libdeflate_deflate_decompress(&parquet::Inflater(), block.data(), block.size(), plain.data(),
                                                      plain.size(), &size);
    if (result == LIBDEFLATE_SUCCESS) {
      return plain.erase(size);
    }
    Require(result == LIBDEFLATE_INSUFFICIENT_SPACE && plain.size() < kMostBlockBytes, kCorruptBlock);
  }
}

std::string Unsnappy(std::string_view block) {
  Require(block.size() >= sizeof(uint32_t), kCorruptBlock);
  block.remove_suffix(sizeof(uint32_t));
  const uint32_t checksum = __builtin_bswap32(Load<uint32_t>(reinterpret_cast<const uint8_t*>(block.end())));
  size_t size = 0;
  Require(duckdb_snappy::GetUncompressedLength(block.data(), block.size(), &size) && size <= kMostBlockBytes,
          kCorruptBlock);
  std::string plain(size, '\0');
  Require(duckdb_snappy::RawUncompress(block.data(), block.size(), plain.data()) && parquet::Crc32(plain) == checksum,
          kCorruptBlock);
  return plain;
}

std::string Decompress(std::string_view codec, std::string_view block) {
  if (codec == "zstandard") {
    return Unzstd(block);
  }
  if (codec == "deflate" || codec == "snappy") {
    return codec == "deflate" ? Inflate(block) : Unsnappy(block);
  }
  Require(codec == "null", "Winnow reads Avro files only with zstd, snappy, deflate or no compression");
  return std::string(block);
}

void Expect(const AvroValue& value, Kind kind) {
  if (value.type == nullptr || value.type->kind != kind) {
    throw FormatError("a field " + std::string(value.name) +
                      " is missing, or has another type than in Paimon's manifests");
  }
}

}  // namespace

const AvroValue& AvroValue::operator[](std::string_view field) const {
  static const AvroValue absent;
  const auto found = std::ranges::find(items, field, &AvroValue::name);
  return found == items.end() ? absent : *found;
}

int64_t AvroValue::Number() const {
  Expect(*this, Kind::kNumber);
  return number;
}

std::string AvroValue::Bytes() const {
  Expect(*this, Kind::kBytes);
  return std::string(bytes);
}

AvroHeader ReadAvro(std::string_view file, const std::function<void(const AvroValue&)>& visit) {
  Require(!file.starts_with("ORC"), "Winnow doesn't read Paimon tables with ORC manifests");
  Require(file.starts_with("Obj\x01"), "it is not an Avro file");
  ByteCursor in(file.substr(4));
  std::map<std::string_view, std::string_view> header;
  ForEachItem(in, [&] {
    const std::string_view key = TakeSized(in);
    header[key] = TakeSized(in);
  });
  const std::string_view sync = Take(in, kSyncBytes);
  const Json schema = Json::Parse(header["avro.schema"]);
  const AvroType type = TypeParser().Parse(schema);
  const std::string_view codec = header["avro.codec"].empty() ? "null" : header["avro.codec"];
  AvroValue record;
  while (in.left() > 0) {
    const auto count = static_cast<uint64_t>(in.ZigZag());
    const std::string block = Decompress(codec, TakeSized(in));
    Require(Take(in, kSyncBytes) == sync && count <= block.size(), "an Avro block is corrupt");
    ByteCursor records(block);
    for (uint64_t i = 0; i < count; ++i) {
      size_t budget = kMostValuesPerRecord;
      Decode(type, records, record, budget);
      visit(record);
    }
    Require(records.left() == 0, "an Avro block has more bytes than its records");
  }
  return {.record_name = schema["name"].MaybeText().value_or(""), .is_compressed = codec != "null"};
}

}  // namespace winnow::paimon
