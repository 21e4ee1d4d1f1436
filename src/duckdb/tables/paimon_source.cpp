#include "duckdb/tables/paimon_source.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "types/arithmetic.hpp"

namespace winnow::host {
namespace {

/// A relation is bound outside any query, so the start of a query and the end of a transaction clear the tables too.
class PinnedTables final : public db::ClientContextState {
 public:
  using db::ClientContextState::QueryEnd;
  using db::ClientContextState::TransactionRollback;
  void QueryBegin(db::ClientContext& /*context*/) override { Clear(); }
  void QueryEnd() override { Clear(); }
  void TransactionCommit(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override { Clear(); }
  void TransactionRollback(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override { Clear(); }

  std::shared_ptr<const paimon::PinnedTable> Pin(const PaimonKey& key, const OpenTable& open) {
    const std::scoped_lock lock(mutex_);
    if (const auto pinned = by_name_.find(key); pinned != by_name_.end()) {
      return pinned->second;
    }
    auto table = open();
    if (!table) {
      return nullptr;
    }
    auto& first = by_folder_[{WithoutFileScheme(table->folder.path()), table->folder.branch(), std::get<2>(key)}];
    if (first) {
      table->snapshot = first->snapshot;
      auto options = std::move(table->schema.options);  // A catalog may add some that the folder lacks.
      table->schema = first->schema;
      table->schema.options = std::move(options);
    }
    return by_name_[key] = first = std::make_shared<const paimon::PinnedTable>(std::move(*table));
  }

 private:
  void Clear() {
    const std::scoped_lock lock(mutex_);
    by_name_.clear();
    by_folder_.clear();
  }

  std::mutex mutex_;  ///< SHOW lists tables on several threads.
  std::map<PaimonKey, std::shared_ptr<const paimon::PinnedTable>> by_name_;
  std::map<PaimonKey, std::shared_ptr<const paimon::PinnedTable>> by_folder_;
};

}  // namespace

void PaimonSource::Describe(db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) const {
  if (system != nullptr) {
    for (const auto& [column, type] : system->columns) {
      names.emplace_back(std::string(column));
      types.push_back(ToLogicalType({.id = type, .children = {{.id = TypeId::kText}}}));
    }
    return;
  }
  for (const paimon::DataField& field : table->schema.fields) {
    names.emplace_back(field.name);
    types.push_back(ToLogicalType(field.type.ToColumnType()));
    if (std::ranges::count(names, names.back()) > 1) {
      paimon::Refuse(table->folder.path(), "columns whose names differ only in case, as \"" + field.name + "\" does");
    }
  }
}

std::shared_ptr<const paimon::PinnedTable> PinForQuery(db::ClientContext& context, const PaimonKey& key,
                                                       const OpenTable& open) {
  return context.registered_state->GetOrCreate<PinnedTables>("winnow_pinned_tables")->Pin(key, open);
}

paimon::TimeTravel ToTimeTravel(db::ClientContext& context, const db::Identifier& unit, const db::Value& value) {
  if (value.IsNull() || (unit != "version" && unit != "timestamp")) {
    throw db::BinderException("A Paimon table is read at a VERSION or a TIMESTAMP that isn't NULL");
  }
  if (unit == "timestamp") {
    const auto micros = value.CastAs(context, db::LogicalType::TIMESTAMP_TZ).GetValueUnsafe<int64_t>();
    return paimon::Moment{.millis = static_cast<int64_t>(FloorDivide(micros, 1000))};
  }
  return value.type().IsIntegral() ? paimon::TimeTravel(value.GetValue<int64_t>())
                                   : paimon::TimeTravel(value.ToString());
}

}  // namespace winnow::host
