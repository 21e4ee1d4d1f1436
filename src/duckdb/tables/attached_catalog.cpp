#include "duckdb/tables/attached_catalog.hpp"

#include <algorithm>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <map>
#include <optional>
#include <utility>

#include "duckdb/bind/scan_bind_data.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/tables/format_function.hpp"
#include "duckdb/tables/read_only_catalog.hpp"

namespace winnow::host {
namespace {

/// Finds a name in any case, as DuckDB does. A catalog's names are case-sensitive, so an exact match comes first.
std::optional<std::string> FindName(const std::vector<std::string>& names, const std::string& wanted) {
  auto found = std::ranges::find(names, wanted);
  found = found == names.end() ? std::ranges::find(names, FoldName(wanted), FoldName) : found;
  return found == names.end() ? std::nullopt : std::optional(*found);
}

void AddConstraints(const std::vector<TableColumn>& columns, db::CreateTableInfo& info) {
  db::vector<db::Identifier> key;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].is_required) {
      info.constraints.push_back(db::make_uniq<db::NotNullConstraint>(db::LogicalIndex(i)));
    }
    if (columns[i].is_in_primary_key) {
      key.emplace_back(columns[i].name);
    }
  }
  if (!key.empty()) {
    info.constraints.push_back(db::make_uniq<db::UniqueConstraint>(std::move(key), /*is_primary_key=*/true));
  }
}

class SnapshotEntry final : public db::TableCatalogEntry {
 public:
  SnapshotEntry(db::SchemaCatalogEntry& database, db::CreateTableInfo& info, std::shared_ptr<const TableSource> source)
      : TableCatalogEntry(database.ParentCatalog(), database, info),
        columns_(info.columns.Copy()),
        source_(std::move(source)) {}

  const db::ColumnList& GetColumns() const override { return columns_; }
  db::unique_ptr<db::BaseStatistics> GetStatistics(db::ClientContext& /*context*/, db::column_t /*column*/) override {
    return nullptr;
  }
  db::virtual_column_map_t GetVirtualColumns() const override { return SnapshotVirtualColumns(); }
  db::vector<db::column_t> GetRowIdColumns() const override { return {}; }
  db::TableStorageInfo GetStorageInfo(db::ClientContext& /*context*/) override { return {}; }

  using TableCatalogEntry::GetScanFunction;
  db::TableFunction GetScanFunction(db::ClientContext& context, db::unique_ptr<db::FunctionData>& data) override {
    db::TableFunction function = MakeFormatFunction(source_->snapshot->format());
    data = BindSnapshotScan(context, source_, function);
    if (source_->system_table.empty()) {  // DESCRIBE finds the constraints through this: see `ForgetTables`.
      data->Cast<ScanBindData>().described = this;
      function.get_table_entry = [](db::optional_ptr<const db::FunctionData> own) {
        return own->Cast<ScanBindData>().described;
      };
    }
    return function;
  }

 private:
  db::ColumnList columns_;
  std::shared_ptr<const TableSource> source_;
};

class AttachedSchema final : public ReadOnlySchema {
 public:
  AttachedSchema(db::Catalog& owner, db::CreateSchemaInfo& info, const TableFormat& format, winnow::Catalog& tables)
      : ReadOnlySchema(owner, info), format_(format), tables_(tables), name_(info.SchemaName().GetIdentifierName()) {}

  Entry LookupEntry(db::CatalogTransaction transaction, const db::EntryLookupInfo& lookup) override {
    if (lookup.GetCatalogType() != db::CatalogType::TABLE_ENTRY || !transaction.HasContext()) {
      return nullptr;
    }
    db::ClientContext& context = transaction.GetContext();
    const auto at = lookup.GetAtClause();
    const TimeTravel travel = at ? ToTimeTravel(context, at->Unit(), at->GetValue()) : TimeTravel();
    return WithDuckDbErrors([&]() -> Entry {
      DuckDbStore store(context);
      TableName wanted = format_.ParseName(lookup.GetEntryName());
      auto table = Pin(context, wanted, travel);
      if (const auto other = table ? std::nullopt : FindName(tables_.Tables(store, name_), wanted.table)) {
        wanted.table = *other;
        table = Pin(context, wanted, travel);
      }
      return table ? &NewEntry(context, lookup.GetEntryName(), std::move(table), wanted.system_table) : nullptr;
    });
  }

  /// DuckDB also comes here for a name to suggest, so a table that can't be opened must not fail it.
  void Scan(db::ClientContext& context, db::CatalogType kind,
            const std::function<void(db::CatalogEntry&)>& visit) override {
    if (kind != db::CatalogType::TABLE_ENTRY) {
      return;
    }
    DuckDbStore store(context);
    for (const std::string& table : WithDuckDbErrors([&] { return tables_.Tables(store, name_); })) {
      context.InterruptCheck();
      try {
        visit(NewEntry(context, table, Pin(context, {.table = table}, {}), ""));
      } catch (const FileError&) {
        visit(NewEntry(context, table, nullptr, ""));
      }
    }
  }

  void Scan(db::CatalogType /*kind*/, const std::function<void(db::CatalogEntry&)>& /*visit*/) override {}

 private:
  std::string FullName(const std::string& table) const {
    return ParentCatalog().GetName().GetIdentifierName() + "." + name_ + "." + table;
  }

  std::shared_ptr<const TableSnapshot> Pin(db::ClientContext& context, const TableName& table,
                                           const TimeTravel& travel) {
    DuckDbStore store(context);
    return PinForQuery(context, {"name " + FullName(table.table), table.branch, travel},
                       [&] { return tables_.Open(store, name_, table, travel); });
  }

  /// Without a `snapshot`, the entry is only for listing.
  db::CatalogEntry& NewEntry(db::ClientContext& context, const std::string& shown,
                             std::shared_ptr<const TableSnapshot> snapshot, const std::string& system_table) {
    std::shared_ptr<const TableSource> source;
    db::vector<db::LogicalType> types;
    db::vector<db::Identifier> names;
    if (snapshot) {
      source = std::make_shared<const TableSource>(FullName(shown), std::move(snapshot), system_table);
      source->Describe(types, names);
    } else {
      types = {db::LogicalType::SQLNULL};
      names = {"unreadable"};
    }
    db::CreateTableInfo info(*this, db::Identifier(shown));
    for (size_t i = 0; i < names.size(); ++i) {
      info.columns.AddColumn({names[i], types[i]});
    }
    if (source) {
      AddConstraints(source->columns, info);
    }
    auto& transaction = db::Transaction::Get(context, ParentCatalog()).Cast<ReadingTransaction>();
    auto entry = std::make_unique<SnapshotEntry>(*this, info, std::move(source));
    const std::scoped_lock lock(mutex_);
    entry->oid = oids_.try_emplace(shown, entry->oid).first->second;
    return transaction.Keep(std::move(entry));
  }

  const TableFormat& format_;
  winnow::Catalog& tables_;
  std::string name_;
  std::mutex mutex_;
  std::map<std::string, db::idx_t> oids_;  ///< Each table keeps its id, as SHOW joins two listings on it.
};

class AttachedCatalog final : public ReadOnlyCatalog {
 public:
  AttachedCatalog(db::AttachedDatabase& database, const TableFormat& format, std::string path,
                  std::shared_ptr<winnow::Catalog> tables)
      : ReadOnlyCatalog(database), format_(format), path_(std::move(path)), tables_(std::move(tables)) {}

  std::string GetCatalogType() override { return format_.names().name; }
  std::string GetDBPath() override { return path_; }
  bool SupportsTimeTravel() const override { return true; }
  /// DuckDB would compare only the paths, and `ATTACH OR REPLACE` would keep the old warehouse and token.
  bool HasConflictingAttachOptions(const std::string& /*path*/, const db::AttachOptions& /*options*/) override {
    return true;
  }
  db::optional<db::Identifier> GetDefaultSchema() const override { return db::Identifier("default"); }

  db::optional_ptr<db::SchemaCatalogEntry> LookupSchema(db::CatalogTransaction transaction,
                                                        const db::EntryLookupInfo& lookup,
                                                        db::OnEntryNotFound if_not_found) override {
    const std::string& wanted = lookup.GetEntryName();
    const auto name = IsKnown(wanted) || !transaction.HasContext() ? wanted : Find(transaction.GetContext(), wanted);
    if (name) {
      return &Database(*name);
    }
    if (if_not_found == db::OnEntryNotFound::THROW_EXCEPTION) {
      throw db::CatalogException(R"(The %s warehouse "%s" has no database "%s")", format_.names().title, path_, wanted);
    }
    return nullptr;
  }

  void ScanSchemas(db::ClientContext& context, std::function<void(db::SchemaCatalogEntry&)> visit) override {
    for (const std::string& name : List(context)) {
      visit(Database(name));
    }
  }

 private:
  std::vector<std::string> List(db::ClientContext& context) {
    DuckDbStore store(context);
    return WithDuckDbErrors([&] { return tables_->Databases(store); });
  }

  std::optional<std::string> Find(db::ClientContext& context, const std::string& name) {
    DuckDbStore store(context);
    return WithDuckDbErrors([&] { return tables_->SurelyHas(store, name); }) ? name : FindName(List(context), name);
  }

  bool IsKnown(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return databases_.contains(name);
  }

  AttachedSchema& Database(const std::string& name) {
    db::CreateSchemaInfo info;
    info.SetQualifiedName(db::QualifiedName({db::Identifier(name)}, db::Identifier()));
    const std::scoped_lock lock(mutex_);
    return databases_.try_emplace(name, *this, info, format_, *tables_).first->second;
  }

  const TableFormat& format_;
  std::string path_;
  std::shared_ptr<winnow::Catalog> tables_;
  std::mutex mutex_;
  std::map<std::string, AttachedSchema> databases_;  ///< They hold no tables, and so never go stale.
};

}  // namespace

db::unique_ptr<db::Catalog> MakeAttachedCatalog(db::AttachedDatabase& database, const TableFormat& format,
                                                std::string path, std::shared_ptr<Catalog> tables) {
  return db::make_uniq<AttachedCatalog>(database, format, std::move(path), std::move(tables));
}

}  // namespace winnow::host
