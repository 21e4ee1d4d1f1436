#pragma once

#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// Returns whether the type is a date or a timestamp, or has one nested in it.
bool HasDates(const ColumnType& type);

/// Interprets a Parquet file as Spark's own reader would. Each function throws `Unsupported` where Winnow's reader
/// might give another result, or even just another error.
struct SparkReading {
  bool is_case_sensitive = false;
  /// Whether the session reads dates and INT96 timestamps without rebasing them, in files that Spark didn't write.
  bool trusts_dates = true;
  bool trusts_int96 = true;

  /// Fields are matched by name at every level, and one that the file lacks is NULL.
  parquet::ColumnPlan Locate(const parquet::Schema& schema, const ScanColumn& column) const;
  /// Throws if the file's dates may be in the hybrid Julian calendar, which old versions of Spark wrote and new ones
  /// can be told to write.
  void RequireGregorian(const parquet::Footer& footer) const;
};

}  // namespace winnow::jni
