#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "filter/runtime/runtime_filter_builder.hpp"

namespace winnow::host {

/// One runtime filter of a plan, from the keys that a join's threads collect to the scans that use it. Thread-safe.
class JoinKeys {
 public:
  /// With more than `max_keys`, collecting them would cost more than the filter could save, so no filter is published.
  JoinKeys(std::vector<RuntimeFilter::Column> columns, const RuntimeFilterOptions& options, uint64_t max_keys)
      : columns_(std::move(columns)), options_(options), max_keys_(max_keys), all_(NewPart()) {}

  size_t column_count() const { return columns_.size(); }
  RuntimeFilterBuilder NewPart() const { return {columns_, options_}; }

  /// Merges in one thread's keys, and returns whether more are wanted.
  bool Add(RuntimeFilterBuilder part) {
    const std::scoped_lock lock(mutex_);
    if (all_ && all_->keys() + part.keys() <= max_keys_) {
      all_->Add(std::move(part));
    } else {
      all_.reset();
    }
    return all_.has_value();
  }

  /// Builds the filter. It must be called after every thread has added all its keys.
  void Publish() {
    const std::scoped_lock lock(mutex_);
    if (all_) {
      published_ = std::make_shared<const RuntimeFilter>(std::move(*all_).Finish());
      all_.reset();
    }
  }

  /// Returns null before `Publish`, or if there were too many keys. Every row is then to be kept.
  std::shared_ptr<const RuntimeFilter> published() const {
    const std::scoped_lock lock(mutex_);
    return published_;
  }

 private:
  std::vector<RuntimeFilter::Column> columns_;
  RuntimeFilterOptions options_;
  uint64_t max_keys_;
  mutable std::mutex mutex_;
  std::optional<RuntimeFilterBuilder> all_;
  std::shared_ptr<const RuntimeFilter> published_;
};

}  // namespace winnow::host
