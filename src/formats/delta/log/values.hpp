#pragma once

// The values that a log has as text: those of partition columns, and the bounds in statistics.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/delta/log/actions.hpp"
#include "formats/delta/log/table_metadata.hpp"
#include "io/object_store.hpp"
#include "prune/zone.hpp"

namespace winnow::delta {

using MaybeText = std::optional<std::string_view>;

/// Parses a count or a version. Returns nothing unless the text is a 64-bit integer that isn't negative.
std::optional<uint64_t> ParseCount(MaybeText text);

/// Returns a partition column's value, or throws a `FormatError`. A timestamp without an offset is in the writer's time
/// zone, which is recorded nowhere, so like Spark this takes the reader's.
Cell ParsePartitionValue(const Field& column, const Partition& partition, TimeZone& zone);
ColumnBounds PartitionValueBounds(const Field& column, const Partition& partition, TimeZone& zone);

/// A flat column or field, as statistics know it.
class StatisticsColumn {
 public:
  explicit StatisticsColumn(const FieldPath& field);

  /// Columns with the same key get the same bounds from the same statistics.
  const std::string& key() const { return key_; }

  /// `find(member, path)` returns a value of one file's statistics.
  template <class Find>
  ColumnBounds Bounds(const Find& find) const {
    return Bounds(find("minValues", path_), find("maxValues", path_), ParseCount(find("nullCount", path_)),
                  ParseCount(find("numRecords", std::span<const std::string>())));
  }
  ColumnBounds Bounds(const JsonScanner& statistics) const {
    return Bounds(
        [&](std::string_view member, std::span<const std::string> path) { return statistics.Find(member, path); });
  }

 private:
  ColumnBounds Bounds(MaybeText min, MaybeText max, std::optional<uint64_t> nulls, std::optional<uint64_t> rows) const;
  /// Returns a bound that holds whatever a writer has done to the true one. `outward` is -1 for the lower, and else 1.
  Cell ParseBound(std::string_view text, int outward) const;

  std::vector<std::string> path_;  ///< The physical names that lead to it.
  ColumnType type_;
  bool was_float_;
  std::string key_;
};

}  // namespace winnow::delta
