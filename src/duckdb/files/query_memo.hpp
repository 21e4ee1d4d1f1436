#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeinfo>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Keeps what one query has listed, as DuckDB may bind a scan several times. A relation of DuckDB's API is bound
/// outside any query, so the start of a query and the end of a transaction clear it too. Thread-safe.
class QueryMemo final : public db::ClientContextState {
 public:
  /// Returns what `make` has given for this key before, or else calls it. It returns a `shared_ptr<const T>`.
  template <class T, class Make>
  static std::shared_ptr<const T> Get(db::ClientContext& context, const std::string& key, const Make& make) {
    const auto memo = context.registered_state->GetOrCreate<QueryMemo>("winnow_query_memo");
    const std::string typed_key = typeid(T).name() + key;
    if (const std::scoped_lock lock(memo->mutex_); memo->values_.contains(typed_key)) {
      return std::static_pointer_cast<const T>(memo->values_[typed_key]);
    }
    std::shared_ptr<const T> value = make();
    const std::scoped_lock lock(memo->mutex_);
    memo->values_[typed_key] = value;
    return value;
  }

  using db::ClientContextState::QueryEnd;
  using db::ClientContextState::TransactionRollback;
  void QueryBegin(db::ClientContext& /*context*/) override { QueryEnd(); }
  void TransactionCommit(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override { QueryEnd(); }
  void TransactionRollback(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override {
    QueryEnd();
  }
  void QueryEnd() override {
    const std::scoped_lock lock(mutex_);
    values_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const void>> values_;
};

}  // namespace winnow::host
