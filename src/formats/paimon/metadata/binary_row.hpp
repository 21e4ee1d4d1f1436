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

/// A view of a row in Paimon's binary format, in which manifests hold partitions, keys and bounds.
class BinaryRow {
 public:
  /// `bytes` start with the number of fields, and must outlive the row. A malformed row throws a `FormatError`.
  explicit BinaryRow(std::string_view bytes);

  size_t size() const { return size_; }
  /// Returns a field's value, or NULL if its type is nested.
  Datum At(size_t field, const DataType& type) const;
  std::vector<Datum> All(const std::vector<DataField>& fields) const;

  /// Returns the hash by which Paimon chooses a key's bucket. The fields must be integers, dates or text, and not NULL.
  static int32_t HashOf(const std::vector<DataField>& fields, std::span<const Scalar> key);

 private:
  std::string_view Slice(uint64_t offset, uint64_t size) const;
  std::string_view BytesOf(size_t slot) const;

  std::string_view row_;
  size_t size_ = 0;
};

}  // namespace winnow::paimon
