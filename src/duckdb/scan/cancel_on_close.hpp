#pragma once

#include <atomic>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// On Ctrl-C, DuckDB's Python client closes the query without an interrupt, and then waits for the other threads to
/// finish their tasks, which for a scan is all of it. This turns the closing into an interrupt. Thread-safe.
class CancelOnClose {
 public:
  /// Checks, for one thread, whether the query has been closed.
  class Watch {
   public:
    Watch(CancelOnClose& owner, db::ExecutionContext& context) : owner_(owner) {
      if (context.pipeline && context.pipeline->executor.HasStreamingResultCollector()) {
        executor_ = &context.pipeline->executor;  // It has a result buffer until it is closed.
      }
    }

    void Check(bool has_rows) {
      constexpr unsigned kChunksPerLook = 16;  // A look takes a shared lock, but rare looks delay Ctrl-C.
      if (executor_ != nullptr && (!has_rows || ++chunks_ % kChunksPerLook == 0) && !executor_->GetResultBuffer()) {
        owner_.has_interrupted_ = true;
        throw db::InterruptException();
      }
    }

   private:
    CancelOnClose& owner_;
    db::Executor* executor_ = nullptr;
    unsigned chunks_ = 0;
  };

  explicit CancelOnClose(db::ClientContext& context) : context_(context) {}
  CancelOnClose(const CancelOnClose&) = delete;
  CancelOnClose& operator=(const CancelOnClose&) = delete;
  ~CancelOnClose() {
    if (has_interrupted_) {
      context_.ClearInterrupt();  // Within a transaction, a leftover interrupt would fail the next bind.
    }
  }

 private:
  db::ClientContext& context_;
  std::atomic<bool> has_interrupted_ = false;
};

}  // namespace winnow::host
