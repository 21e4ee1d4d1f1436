#include "formats/paimon/paimon_format.hpp"

#include <algorithm>
#include <utility>

#include "encoding/message.hpp"
#include "formats/paimon/rest_catalog.hpp"
#include "formats/paimon/scan/scan_plan.hpp"
#include "formats/paimon/scan/splits.hpp"
#include "formats/paimon/system/system_tables.hpp"
#include "formats/paimon/warehouse.hpp"

namespace winnow::paimon {
namespace {

class PaimonSnapshot final : public TableSnapshot {
 public:
  explicit PaimonSnapshot(PinnedTable table) : table_(std::move(table)) {}

  const TableFormat& format() const override { return Format(); }
  const std::string& location() const override { return table_.folder.path(); }
  const std::string& branch() const override { return table_.folder.branch(); }
  std::optional<int64_t> id() const override {
    return table_.snapshot ? std::optional(table_.snapshot->id) : std::nullopt;
  }

  std::optional<uint64_t> estimated_rows() const override {
    const std::optional<int64_t> rows = table_.snapshot ? table_.snapshot->rows : 0;
    return rows ? std::optional<uint64_t>(std::max<int64_t>(0, *rows)) : std::nullopt;
  }

  std::vector<TableColumn> Columns(const std::string& system_table) const override {
    std::vector<TableColumn> columns;
    if (const SystemTable* system = FindSystemTable(system_table)) {
      for (const auto& [name, id] : system->columns) {
        columns.push_back({.name = std::string(name), .type = {.id = id}});
        columns.back().type.children.resize(id == TypeId::kList ? 1 : 0, {.id = TypeId::kText});
      }
      return columns;
    }
    const std::vector<std::string> keys = table_.schema.json["primaryKeys"].Texts();
    for (const DataField& field : table_.schema.fields) {
      columns.push_back({.name = field.name,
                         .type = field.type.ToColumnType(),
                         .declared_type = field.type.text,
                         .is_file_constant = table_.schema.IsFileConstant(field),
                         .is_required = field.type.is_required,
                         .is_in_primary_key = std::ranges::count(keys, field.name) > 0});
    }
    return columns;
  }

  void RequireReadable() const override { table_.RequireReadable(Depth::kRows); }

  std::unique_ptr<SnapshotFiles> Plan(const ScanServices& services, const ScanRequest& request,
                                      const Predicate& predicate) const override {
    return std::make_unique<ScanPlan>(TableScan{services, table_}, request, predicate);
  }

  std::unique_ptr<Table> OpenSplits(const ScanServices& services, const ScanRequest& request,
                                    std::span<const std::string> splits,
                                    std::span<const std::string> paths) const override {
    return ReadSplits({services, table_}, request, splits, paths);
  }

  SystemRows ReadSystemTable(const std::string& system_table, const SystemRequest& request) const override {
    const SystemTable& system = *FindSystemTable(system_table);
    return NamingFile(location(), [&] { return system.read({request, table_, system}); });
  }

  std::shared_ptr<const TableSnapshot> AtVersionOf(const TableSnapshot& other) const override {
    const PinnedTable& first = dynamic_cast<const PaimonSnapshot&>(other).table_;
    PinnedTable table = table_;
    table.snapshot = first.snapshot;
    table.schema = first.schema;
    table.schema.options = table_.schema.options;  // A catalog may add some that the folder lacks.
    return ToSnapshot(std::move(table));
  }

  std::string Save() const override {
    MessageWriter out;
    out.Text(location()).Text(branch()).Text(table_.schema.json.Dump());
    out.List(table_.schema.options, [&](const auto& option) { out.Text(option.first).Text(option.second); });
    return out
        .Maybe(table_.snapshot, [&](const Snapshot& snapshot) { out.Text(snapshot.json.Dump()).Text(snapshot.path); })
        .bytes();
  }

 private:
  PinnedTable table_;
};

class PaimonFormat final : public TableFormat {
 public:
  const Names& names() const override { return names_; }

  TableName ParseName(std::string name) const override {
    return ParseSuffixes(std::move(name), [](const std::string& suffix) { return FindSystemTable(suffix) != nullptr; });
  }

  bool IsTable(ObjectStore& store, const std::string& folder) const override {
    return !TableFolder(folder, "").Ids(store, "schema").empty();
  }

  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const TableName& name,
                                            const TimeTravel& travel) const override {
    return ToSnapshot(PinnedTable::Open(store, TableFolder(name.table, name.branch), travel));
  }

  std::shared_ptr<const TableSnapshot> Restore(std::string_view saved) const override {
    MessageReader in(saved);
    PinnedTable table{
        .folder = {in.Text(), in.Text()}, .snapshot = {}, .schema = Schema::Parse(Json::Parse(in.View()))};
    const auto options = in.List([&] { return std::pair{in.Text(), in.Text()}; });
    table.schema.options = {options.begin(), options.end()};
    table.snapshot = in.Maybe([&] {
      const Json json = Json::Parse(in.View());
      return Snapshot::Parse(json, in.Text());
    });
    return ToSnapshot(std::move(table));
  }

  std::shared_ptr<Catalog> OpenWarehouse(ObjectStore& store, const std::string& folder) const override {
    return OpenFolderWarehouse(store, folder);
  }

  std::shared_ptr<Catalog> Connect(ObjectStore& store, CatalogLogin login) const override {
    return std::make_shared<RestCatalog>(store, login.url, login.warehouse, std::move(login.options));
  }

 private:
  Names names_{
      .name = "paimon", .title = "Paimon", .function = "read_paimon", .catalog_types = {"paimon", "winnow_paimon"}};
};

}  // namespace

const TableFormat& Format() {
  static const PaimonFormat format;
  return format;
}

std::shared_ptr<const TableSnapshot> ToSnapshot(PinnedTable table) {
  return std::make_shared<PaimonSnapshot>(std::move(table));
}

}  // namespace winnow::paimon
