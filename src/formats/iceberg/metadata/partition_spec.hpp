#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/iceberg/metadata/schema.hpp"
#include "prune/zone.hpp"

namespace winnow::iceberg {

enum class Transform : uint8_t { kUnknown, kVoid, kIdentity, kYear, kMonth, kDay, kHour, kTruncate, kBucket };

/// One value of a partition, which is a transform of a source column.
struct PartitionField {
  int64_t id = 0;
  std::string name;
  int64_t source_id = 0;
  Transform transform = Transform::kUnknown;
  int64_t parameter = 0;  ///< The width of `kTruncate`, or the number of buckets.
  /// The type of its values. If that is `kOther` they prove nothing, and only tell partitions apart.
  ColumnType type = {};

  /// Returns the bounds of the source column in the rows whose partition value is within `values`.
  ColumnBounds SourceBounds(const ColumnBounds& values, const ColumnType& source) const;
  /// Returns the bucket of a source value, or nothing if writers disagree on it.
  std::optional<Scalar> BucketOf(const Scalar& value, const ColumnType& source) const;
  /// Returns a value as it stands in a folder's name, such as `2025-03` for a month.
  std::string Show(const Scalar& value) const;
};

struct PartitionSpec {
  int64_t id = 0;
  std::vector<PartitionField> fields;

  /// `find` returns a source column by its id, or null.
  static PartitionSpec Parse(int64_t id, const Json& fields, const std::function<const Field*(int64_t)>& find);

  bool is_unpartitioned() const;
  /// Returns the place of a field whose value is that of the column itself.
  std::optional<size_t> FindIdentity(const Field& column) const;
  /// Returns the bounds of a column, given those of each field's values by its place.
  ColumnBounds SourceBounds(const Field& column, const std::function<ColumnBounds(size_t)>& values) const;
};

}  // namespace winnow::iceberg
