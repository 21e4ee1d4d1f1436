#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/paimon/metadata/schema.hpp"

namespace winnow::paimon {

/// A value of a flat type, or NULL. Unlike a `Cell`, it has the float itself, with the sign of its zero.
using Datum = std::variant<std::monostate, Int128, double, std::string>;

inline bool IsNull(const Datum& datum) { return std::holds_alternative<std::monostate>(datum); }
Cell ToCell(Datum datum);
Datum ToDatum(const DataType& type, const Cell& cell);

/// Paimon's row format, as manifests hold partitions, keys and bounds.
class BinaryRow {
 public:
  /// From the bytes that start with the number of fields.
  explicit BinaryRow(std::string_view bytes);

  size_t size() const { return size_; }
  /// NULL for a nested type.
  Datum At(size_t field, const DataType& type) const;
  std::vector<Datum> All(const std::vector<DataField>& fields) const;

  /// The hash by which Paimon chooses the bucket of a key. Its fields are integers, dates or text, and none is NULL.
  static int32_t HashOf(const std::vector<DataField>& fields, std::span<const Scalar> key);

 private:
  std::string_view Slice(uint64_t offset, uint64_t size) const;
  std::string_view BytesOf(size_t slot) const;

  std::string_view row_;
  size_t size_ = 0;
};

}  // namespace winnow::paimon
