#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "filter/value_filter.hpp"
#include "prune/boundary.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// A top-N's boundary at one moment, as tests on the key.
struct Cutoff {
  KeyValue value;
  Rule rule;           ///< The one that proved it.
  ColumnTest may_win;  ///< Of a row that is yet to be read.
  ValueFilter may_win_filter;
  ValueFilter may_tighten;  ///< The rows whose keys are worth offering.
  ValueFilter is_within;    ///< Of a row that was read earlier, and may itself have set the boundary.
};

/// The boundary that the threads of a top-N scan tighten together. Thread-safe.
class SharedBoundary {
 public:
  SharedBoundary(const ScanContext& context, const TopN& top_n);

  /// Whether keys are to be offered. They aren't if N is too large to keep that many.
  bool is_running() const { return is_running_; }

  /// Null while there is no boundary.
  std::shared_ptr<const Cutoff> Current() const;

  /// Comes before any key is offered.
  void SetCounted(const KeyValue& value);
  void Offer(std::vector<KeyValue> keys);
  void Settle();

 private:
  void Publish(const KeyValue& value, Rule rule);

  TopN top_n_;
  Storage storage_;
  bool is_running_;
  mutable std::mutex mutex_;
  RunningBoundary running_;
  std::shared_ptr<const Cutoff> current_;
};

}  // namespace winnow
