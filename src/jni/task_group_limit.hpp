#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "encoding/message.hpp"
#include "scan/groups/group_limiter.hpp"

namespace winnow::jni {

/// One task's group limit. It holds no rows: it passes on each that is among its group's best so far, and leaves the
/// exact cut to Spark's own `WindowGroupLimit`.
class TaskGroupLimit {
 public:
  explicit TaskGroupLimit(MessageReader& in);

  const std::shared_ptr<GroupBoundaries>& boundaries() const { return limiter_.boundaries(); }
  /// Returns the types of the group keys, followed by those of the sort keys.
  std::span<const ColumnType> key_types() const { return types_; }
  /// The caller writes a batch's keys here, in the order of `key_types`, before it calls `Offer`.
  std::span<ColumnBatch> keys() { return columns_; }

  /// Takes the `count` rows in `keys`, and returns the positions of those to pass on. They last until the next call.
  RowSet Offer(size_t count);

 private:
  SortOrder ReadOrder(MessageReader& in);
  std::shared_ptr<GroupBoundaries> ReadBoundaries(MessageReader& in);

  std::vector<ColumnType> types_;
  GroupLimiter limiter_;
  std::vector<ColumnBatch> columns_;
  GroupedKeys grouped_;
  PositionBatch kept_{};
};

}  // namespace winnow::jni
