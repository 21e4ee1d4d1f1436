#include "duckdb/tables/table_source.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "types/arithmetic.hpp"

namespace winnow::host {
namespace {

/// Holds the snapshots that one query has opened. A relation of DuckDB's API is bound outside any query, so the start
/// of a query and the end of a transaction clear them too.
class PinnedTables final : public db::ClientContextState {
 public:
  using db::ClientContextState::QueryEnd;
  using db::ClientContextState::TransactionRollback;
  void QueryBegin(db::ClientContext& /*context*/) override { Clear(); }
  void QueryEnd() override { Clear(); }
  void TransactionCommit(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override { Clear(); }
  void TransactionRollback(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override { Clear(); }

  std::shared_ptr<const TableSnapshot> Pin(const SnapshotKey& key, const OpenSnapshot& open) {
    const std::scoped_lock lock(mutex_);
    if (const auto pinned = by_name_.find(key); pinned != by_name_.end()) {
      return pinned->second;
    }
    auto opened = open();
    if (!opened) {
      return nullptr;
    }
    const std::string folder = opened->format().names().name + ' ' + WithoutFileScheme(opened->location());
    auto& first = by_folder_[{folder, opened->branch(), std::get<TimeTravel>(key)}];
    return by_name_[key] = first = first ? opened->AtVersionOf(*first) : std::move(opened);
  }

 private:
  void Clear() {
    const std::scoped_lock lock(mutex_);
    by_name_.clear();
    by_folder_.clear();
  }

  std::mutex mutex_;  ///< SHOW lists tables on several threads.
  std::map<SnapshotKey, std::shared_ptr<const TableSnapshot>> by_name_;
  std::map<SnapshotKey, std::shared_ptr<const TableSnapshot>> by_folder_;
};

}  // namespace

TableSource::TableSource(std::string shown_name, std::shared_ptr<const TableSnapshot> its_snapshot,
                         std::string its_system_table)
    : name(std::move(shown_name)),
      snapshot(std::move(its_snapshot)),
      system_table(std::move(its_system_table)),
      columns(snapshot->Columns(system_table)) {
  std::unordered_set<std::string> names;
  for (const TableColumn& column : columns) {
    if (!names.insert(FoldName(column.name)).second) {
      snapshot->Refuse("columns whose names differ only in case, as \"" + column.name + "\" does");
    }
  }
}

void TableSource::Describe(db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) const {
  for (const TableColumn& column : columns) {
    names.emplace_back(column.name);
    types.push_back(ToLogicalType(column.type));
  }
}

std::shared_ptr<const TableSnapshot> PinForQuery(db::ClientContext& context, const SnapshotKey& key,
                                                 const OpenSnapshot& open) {
  return context.registered_state->GetOrCreate<PinnedTables>("winnow_pinned_tables")->Pin(key, open);
}

TimeTravel ToTimeTravel(db::ClientContext& context, const db::Identifier& unit, const db::Value& value) {
  if (value.IsNull() || (unit != "version" && unit != "timestamp")) {
    throw db::BinderException("A table is read at a VERSION or a TIMESTAMP that isn't NULL");
  }
  if (unit == "timestamp") {
    const auto micros = value.CastAs(context, db::LogicalType::TIMESTAMP_TZ).GetValueUnsafe<int64_t>();
    return Moment{.millis = static_cast<int64_t>(FloorDivide(micros, 1000))};
  }
  return value.type().IsIntegral() ? TimeTravel(value.GetValue<int64_t>()) : TimeTravel(value.ToString());
}

}  // namespace winnow::host
