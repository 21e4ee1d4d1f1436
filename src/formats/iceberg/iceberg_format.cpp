#include "formats/iceberg/iceberg_format.hpp"

#include <utility>

#include "formats/iceberg/catalog/rest_catalog.hpp"
#include "formats/iceberg/catalog/warehouse.hpp"
#include "formats/iceberg/metadata/table_folder.hpp"
#include "formats/iceberg/scan/scan_plan.hpp"
#include "formats/iceberg/scan/splits.hpp"
#include "formats/iceberg/system_tables.hpp"

namespace winnow::iceberg {
namespace {

class IcebergSnapshot final : public TableSnapshot {
 public:
  explicit IcebergSnapshot(PinnedTable table) : table_(std::move(table)) {}

  const TableFormat& format() const override { return Format(); }
  const std::string& location() const override { return table_.folder; }
  const std::string& branch() const override { return table_.branch; }
  std::optional<int64_t> id() const override {
    return table_.version.snapshot != nullptr ? std::optional(table_.version.snapshot->id) : std::nullopt;
  }
  std::optional<uint64_t> estimated_rows() const override {
    return table_.version.snapshot != nullptr ? table_.version.snapshot->Total("total-records") : 0;
  }

  std::vector<TableColumn> Columns(const std::string& system_table) const override {
    if (!system_table.empty()) {
      return SystemColumns(table_, system_table);
    }
    std::vector<TableColumn> columns;
    columns.reserve(table_.version.schema->fields.size());
    for (const Field& field : table_.version.schema->fields) {
      columns.push_back({.name = field.name,
                         .type = field.type,
                         .declared_type = field.declared_type,
                         .is_file_constant = table_.IsFileConstant(field)});
    }
    return columns;
  }

  void RequireReadable() const override {
    if (table_.version.snapshot != nullptr && !table_.version.snapshot->json["key-id"].is_null()) {
      Refuse("encryption");
    }
  }

  std::unique_ptr<SnapshotFiles> Plan(const ScanServices& services, const ScanRequest& request,
                                      const Predicate& predicate) const override {
    return std::make_unique<ScanPlan>(services, table_, request, predicate);
  }

  /// A split is one file, so the paths say nothing more.
  std::unique_ptr<Table> OpenSplits(const ScanServices& services, const ScanRequest& request,
                                    std::span<const std::string> splits,
                                    std::span<const std::string> /*paths*/) const override {
    return ReadSplits(services, table_, request, splits);
  }

  SystemRows ReadSystemTable(const std::string& system_table, const SystemRequest& request) const override {
    return iceberg::ReadSystemTable(table_, system_table, request);
  }

  /// Two metadata files, or two catalogs, may have different states of one folder, and each is meant as it is.
  std::shared_ptr<const TableSnapshot> AtVersionOf(const TableSnapshot& other) const override {
    const PinnedTable& first = dynamic_cast<const IcebergSnapshot&>(other).table_;
    return ToSnapshot(first.origin == table_.origin ? first : table_);
  }

  std::string Save() const override { return table_.Save(); }

 private:
  PinnedTable table_;
};

class IcebergFormat final : public TableFormat {
 public:
  const Names& names() const override { return names_; }
  TableName ParseName(std::string name) const override { return ParseSuffixes(std::move(name), IsSystemTable); }

  bool IsTable(ObjectStore& store, const std::string& folder) const override {
    return IsMetadataFile(folder) || HasMetadataFiles(store, folder);
  }

  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const TableName& name,
                                            const TimeTravel& travel) const override {
    return ToSnapshot(PinnedTable::Open(store, name, travel));
  }

  std::shared_ptr<const TableSnapshot> Restore(std::string_view saved) const override {
    return ToSnapshot(PinnedTable::Restore(saved));
  }

  std::shared_ptr<Catalog> OpenWarehouse(ObjectStore& store, const std::string& folder) const override {
    return OpenHadoopWarehouse(store, folder);
  }

  std::shared_ptr<Catalog> Connect(ObjectStore& store, CatalogLogin login) const override {
    return ConnectToRestCatalog(store, std::move(login));
  }

 private:
  // `iceberg_scan` and the type `iceberg` are left to DuckDB's own extension. The options have its names.
  Names names_{.name = "winnow_iceberg",
               .title = "Iceberg",
               .function = "read_iceberg",
               .catalog_types = {"winnow_iceberg"},
               .function_options = {{.name = "snapshot_from_id", .same_as = "version", .is_integer = true},
                                    {.name = "snapshot_from_timestamp", .same_as = "timestamp"},
                                    {.name = "allow_moved_paths"}},
               .catalog_options = RestCatalogOptions()};
};

}  // namespace

const TableFormat& Format() {
  static const IcebergFormat format;
  return format;
}

std::shared_ptr<const TableSnapshot> ToSnapshot(PinnedTable table) {
  return std::make_shared<IcebergSnapshot>(std::move(table));
}

}  // namespace winnow::iceberg
