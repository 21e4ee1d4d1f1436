#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "filter/runtime/hash_filter.hpp"
#include "prune/predicate.hpp"
#include "types/column_type.hpp"

namespace winnow {

/// How a join compares a probed value with a key of its build side: `kAtMost` means `probed <= key`. The numbers are
/// those of the wire format.
enum class KeyMatch : uint8_t {
  kEqual = 0,
  kNotDistinct = 1,
  kAtMost = 2,
  kAtLeast = 3,
};

/// The keys of one side of a join, for the other side to be filtered by. It may pass a key that isn't there, and never
/// drops one that is. Immutable, so threads share it.
///
/// Under `kNotDistinct`, NULL is a value like any other. Under any other match, a key with NULL in that column is left
/// out, and a probe with NULL there doesn't pass.
struct RuntimeFilter {
  struct Column {
    ColumnType type;  ///< It must be a type that `is_ordered`.
    KeyMatch match = KeyMatch::kEqual;
    /// A bounded list of ranges, outside which no probed value can match. Zones are judged by it.
    ValueSet ranges = {};
    bool has_null = false;

    ColumnTest TestOf(size_t column) const { return {.column = column, .values = ranges, .null_passes = has_null}; }
    /// Whether a column of this type can be probed. It can if its values equal keys exactly when their `Scalar`s do.
    bool Accepts(const ColumnType& probed) const;
  };

  std::vector<Column> columns;
  std::shared_ptr<const HashFilter> hashes = {};  ///< Null if the ranges are all that is known.
  uint64_t keys = 0;                              ///< How many keys were added, repeats included.

  /// Returns "range", "set" or "bloom".
  std::string_view kind() const { return hashes ? hashes->kind() : "range"; }
  size_t memory_used() const;

  /// Returns the filter in its wire format, which is the same on every CPU.
  std::string ToBytes() const;
  /// Throws a `FormatError` for bytes that are damaged, or of a later version.
  static RuntimeFilter FromBytes(std::string_view bytes);

  /// Returns a filter that passes all that `a` or `b` does, as when several workers have each seen a part of the keys.
  /// It is no larger than the two together. Throws `std::invalid_argument` unless their columns are alike.
  static RuntimeFilter Merge(const RuntimeFilter& a, const RuntimeFilter& b);
};

}  // namespace winnow
