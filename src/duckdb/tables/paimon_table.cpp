#include "duckdb/tables/paimon_table.hpp"

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/tables/paimon_source.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "formats/paimon/scan/scan_plan.hpp"

namespace winnow::host {
namespace {

class PaimonTable final : public FileTable {
 public:
  PaimonTable(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns)
      : context_(context), data_(data), table_(*data.paimon->table), store_(context) {
    using Source = ScanColumn::Source;
    for (const db::ColumnIndex& index : columns) {
      if (index.IsVirtualColumn()) {
        const bool is_weight = index.GetPrimaryIndex() == kWeightColumn;
        AddColumn(index, is_weight ? db::LogicalType::BIGINT : db::LogicalType::BOOLEAN, "", Source::kFileConstant);
        continue;
      }
      const paimon::DataField& field = table_.schema.fields[index.GetPrimaryIndex()];
      if (field.type.ToColumnType().id == TypeId::kOther) {
        paimon::Refuse(table_.folder.path(),
                       "a query on \"" + field.name + "\", whose type is or holds " + field.type.text);
      }
      AddColumn(index, ToLogicalType(field.type.ToColumnType()), field.name,
                table_.schema.IsFileConstant(field) ? Source::kFileConstant : Source::kStored);
    }
  }

  void List(const ScanRequest& request, const Predicate& predicate, ScanHost& host, ScanCounters& counters) override {
    // Verification takes no manifest's word for the partitions that it has.
    plan_ = std::make_unique<paimon::ScanPlan>(paimon::TableScan{.store = store_,
                                                                 .table = table_,
                                                                 .host = host,
                                                                 .metadata = DatabaseState::Of(context_).metadata,
                                                                 .counters = counters},
                                               request, data_.settings.verifies ? Predicate() : predicate);
  }

  Table& files() override { return plan_->files(); }

  db::Value ConstantValue(size_t file, size_t column) override {
    db::Vector vector(types_[column], 1);
    VectorWriter writer;
    writer.Attach(vector);
    WriteConstant(columns_[column].type, files().Constant(file, column), 1, writer);
    return vector.GetValue(0);
  }

 private:
  db::ClientContext& context_;
  const ScanBindData& data_;
  const paimon::PinnedTable& table_;
  DuckDbStore store_;
  std::unique_ptr<paimon::ScanPlan> plan_;
};

}  // namespace

std::unique_ptr<FileTable> MakePaimonTable(db::ClientContext& context, const ScanBindData& data,
                                           const db::vector<db::ColumnIndex>& columns) {
  return std::make_unique<PaimonTable>(context, data, columns);
}

}  // namespace winnow::host
