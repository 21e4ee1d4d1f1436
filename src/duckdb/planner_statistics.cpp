#include "duckdb/planner_statistics.hpp"

#include <algorithm>
#include <optional>

#include "duckdb/parquet_table.hpp"
#include "duckdb/scan_function.hpp"
#include "duckdb/type_map.hpp"

namespace winnow::host {
namespace {

struct Range {
  int64_t least = 0;
  int64_t most = 0;
};

/// Of a column that is held as a signed integer, in a scan of one file.
std::optional<Range> RangeOf(const ScanBindData& data, const db::ColumnIndex& column) {
  constexpr size_t kMostRowGroups = 4096;
  const db::column_t id = column.GetPrimaryIndex();
  if (!data.only_file || column.IsVirtualColumn() || data.stock->IsGeneratedColumn(id) ||
      HiveKeyOf(data, id) != nullptr) {
    return std::nullopt;
  }
  const parquet::Footer& footer = *data.only_file->footer;
  const parquet::Field* field = footer.schema()->Find(data.stock->names[id].GetIdentifierName());
  const db::LogicalType& type = data.stock->types[id];
  const bool is_integer = db::TypeIsInteger(type.InternalType()) && !type.IsUnsigned() &&
                          db::GetTypeIdSize(type.InternalType()) <= sizeof(int64_t);
  const size_t row_groups = footer.row_groups().size();
  if (field == nullptr || !is_integer || field->id != ToColumnType(type).id || row_groups == 0 ||
      row_groups > kMostRowGroups) {
    return std::nullopt;
  }
  try {
    ColumnBounds all = footer.Chunk(0, field->leaf).bounds;
    for (size_t i = 1; i < row_groups; ++i) {
      all.Widen(footer.Chunk(i, field->leaf).bounds);
    }
    if (!all.lower || !all.upper) {
      return std::nullopt;
    }
    return Range{.least = static_cast<int64_t>(std::get<Int128>(*all.lower)),
                 .most = static_cast<int64_t>(std::get<Int128>(*all.upper))};
  } catch (const FormatError&) {
    return std::nullopt;  // The scan has the file's name to go with it.
  }
}

/// The scan whose column a binding of `op` is, and that column's binding there.
std::pair<db::LogicalGet*, db::ColumnBinding> ScanBehind(db::LogicalOperator& op, db::ColumnBinding binding) {
  if (op.type == db::LogicalOperatorType::LOGICAL_GET && op.Cast<db::LogicalGet>().table_index == binding.table_index) {
    return {&op.Cast<db::LogicalGet>(), binding};
  }
  if (op.type == db::LogicalOperatorType::LOGICAL_PROJECTION &&
      op.Cast<db::LogicalProjection>().table_index == binding.table_index) {
    const auto* column = As<db::BoundColumnRefExpression>(*op.expressions[binding.column_index]);
    if (column == nullptr) {
      return {};
    }
    binding = column->Binding();
  }
  for (const auto& child : op.children) {
    if (const auto source = ScanBehind(*child, binding); source.first != nullptr) {
      return source;
    }
  }
  return {};
}

}  // namespace

db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& /*context*/,
                                                  db::TableFunctionGetStatisticsInput& input) {
  const auto& data = input.bind_data->Cast<ScanBindData>();
  const auto range = RangeOf(data, input.column_index);
  if (!range) {
    return nullptr;
  }
  auto guess = db::BaseStatistics::CreateUnknown(data.stock->types[input.column_index.GetPrimaryIndex()]).ToUnique();
  guess->SetDistinctCount(
      static_cast<db::idx_t>(std::min<Int128>(Int128{range->most} - range->least + 1, data.estimated_rows)));
  return guess;
}

void BoundBuildKey(db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    return;
  }
  auto& conditions = op.Cast<db::LogicalComparisonJoin>().conditions;
  if (conditions.size() != 1 || !conditions[0].IsComparison() ||
      conditions[0].GetRHS().GetExpressionClass() != db::ExpressionClass::BOUND_COLUMN_REF) {
    return;
  }
  const auto& key = conditions[0].GetRHS().Cast<db::BoundColumnRefExpression>();
  const db::LogicalType& type = key.GetReturnType();
  const auto [scan, binding] = ScanBehind(*op.children[1], key.Binding());
  ScanBindData* data = scan == nullptr ? nullptr : AsWinnowScan(*scan);
  if (data == nullptr || !data->only_file || !data->only_file->version.is_settled || !type.IsIntegral() ||
      data->settings.verifies || !data->settings.rules.Has(Rule::kFileBounds)) {
    return;
  }
  if (const auto range = RangeOf(*data, scan->GetColumnIndex(binding))) {
    auto bounds = db::NumericStats::CreateUnknown(type).ToUnique();
    db::NumericStats::SetMin(*bounds, db::Value::Numeric(type, range->least));
    db::NumericStats::SetMax(*bounds, db::Value::Numeric(type, range->most));
    conditions[0].SetRightStats(std::move(bounds));
    data->is_tied_to_version = true;
  }
}

}  // namespace winnow::host
