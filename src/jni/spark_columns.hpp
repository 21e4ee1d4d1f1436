#pragma once

#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// Whether the calendar matters to it, or to any part of it.
bool HasDates(const ColumnType& type);

/// How Spark's own reader would understand a Parquet file. Each function throws `Unsupported` where Winnow's might
/// differ from it, if only in an error.
struct SparkReading {
  bool is_case_sensitive = false;
  /// Whether the session takes dates, and INT96 timestamps, as they are in the files of other writers than Spark.
  bool trusts_dates = true;
  bool trusts_int96 = true;

  /// Fields are matched by name at every level, and one that the file lacks is NULL.
  parquet::ColumnPlan Locate(const parquet::Schema& schema, const ScanColumn& column) const;
  /// Old Sparks wrote, and new ones can be told to write, in the hybrid Julian calendar.
  void RequireGregorian(const parquet::Footer& footer) const;
};

}  // namespace winnow::jni
