#pragma once

// Reads Avro container files, in which table formats keep their manifests.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

/// A node of a file's Avro schema. Types that are encoded alike share a kind.
struct AvroType {
  enum class Kind : uint8_t { kNull, kNumber, kBytes, kFixed, kArray, kMap, kUnion, kRecord };

  Kind kind = Kind::kNull;
  size_t size = 0;        ///< The bytes of a `kFixed` value, as booleans and floats are too. If set, of a `kBytes` one.
  std::string name = {};  ///< The field's name, if the parent is a record.
  int64_t id = -1;        ///< Its attribute `field-id`, if it has one.
  std::vector<AvroType> children = {};
};

/// A decoded value, which points into its file's block. Asking for the wrong kind throws a `FormatError`.
struct AvroValue {
  const AvroType* type = nullptr;
  std::string_view name;
  int64_t id = -1;
  int64_t number = 0;
  std::string_view bytes;
  std::vector<AvroValue> items;

  /// Returns a record's field, or throws a `FormatError` if it is missing.
  const AvroValue& operator[](std::string_view field) const;
  /// Returns a record's field, or a null value if it is missing, as newer fields are from old files.
  const AvroValue& Maybe(std::string_view field) const;
  /// Returns the record's field that has this id, whatever it is called, or a null value if it is missing.
  const AvroValue& WithId(int64_t field_id) const;

  bool is_null() const { return type == nullptr || type->kind == AvroType::Kind::kNull; }
  int64_t Number() const;
  std::string Bytes() const;
  /// Returns the bytes of a value that is either of fixed size or not. A boolean is one byte.
  std::string_view View() const;
  /// Returns an array's items. A null value counts as an empty array.
  const std::vector<AvroValue>& Items() const;
  std::optional<int64_t> MaybeNumber() const { return is_null() ? std::nullopt : std::optional(Number()); }
  std::optional<std::string> MaybeBytes() const { return is_null() ? std::nullopt : std::optional(Bytes()); }
};

struct AvroHeader {
  std::string record_name;
  bool is_compressed = false;
  std::map<std::string, std::string> metadata;
  size_t last_block_bytes = 0;  ///< Its size when decompressed, or 0 if the file has no block.
};

/// How a file writes a `fixed` that has no logical type.
enum class AvroFixed : uint8_t {
  kAsSpecified,
  kWithSize,  ///< Its size comes first, as for `bytes`. That breaks Avro's specification.
};

/// Calls `visit` with each record of an Avro container file. A record lasts only for the call.
AvroHeader ReadAvro(std::string_view file, const std::function<void(const AvroValue&)>& visit,
                    AvroFixed fixed = AvroFixed::kAsSpecified);

}  // namespace winnow
