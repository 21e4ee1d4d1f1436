#include "duckdb/tables/snapshot_table.hpp"

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/tables/table_source.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"

namespace winnow::host {
namespace {

class SnapshotTable final : public FileTable {
 public:
  SnapshotTable(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns)
      : context_(context), data_(data), snapshot_(*data.table->snapshot), store_(context) {
    using Source = ScanColumn::Source;
    for (const db::ColumnIndex& index : columns) {
      if (index.IsVirtualColumn()) {
        const bool is_weight = index.GetPrimaryIndex() == kWeightColumn;
        AddColumn(index, is_weight ? db::LogicalType::BIGINT : db::LogicalType::BOOLEAN, "", Source::kFileConstant);
        continue;
      }
      const TableColumn& column = data.table->columns[index.GetPrimaryIndex()];
      snapshot_.RequireReadableType(column);
      AddColumn(index, ToLogicalType(column.type), column.name,
                column.is_file_constant ? Source::kFileConstant : Source::kStored);
    }
  }

  void List(const ScanRequest& request, const Predicate& predicate, ScanHost& host, ScanCounters& counters) override {
    // Verification takes no manifest's word for the partitions that it has.
    files_ = snapshot_.Plan(
        {.store = store_, .host = host, .metadata = DatabaseState::Of(context_).metadata, .counters = counters},
        request, data_.settings.verifies ? Predicate() : predicate);
  }

  Table& files() override { return *files_; }
  bool is_remote() const override { return IsUrl(WithoutFileScheme(snapshot_.location())); }

  db::Value ConstantValue(size_t file, size_t column) override {
    if (IsWeight(column)) {
      return db::Value::BIGINT(1);
    }
    db::Vector vector(types_[column], 1);
    VectorWriter writer;
    writer.Attach(vector);
    WriteConstant(columns_[column].type, files().Constant(file, column), 1, writer);
    return vector.GetValue(0);
  }

 private:
  db::ClientContext& context_;
  const ScanBindData& data_;
  const TableSnapshot& snapshot_;
  DuckDbStore store_;
  std::unique_ptr<Table> files_;
};

}  // namespace

std::unique_ptr<FileTable> MakeSnapshotTable(db::ClientContext& context, const ScanBindData& data,
                                             const db::vector<db::ColumnIndex>& columns) {
  return std::make_unique<SnapshotTable>(context, data, columns);
}

}  // namespace winnow::host
