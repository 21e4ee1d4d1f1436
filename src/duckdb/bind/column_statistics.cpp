#include "duckdb/bind/column_statistics.hpp"

#include <algorithm>

#include "duckdb/files/file_access.hpp"
#include "duckdb/tables/parquet_table.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {

ColumnBounds BoundsInOnlyFile(const ScanBindData& data, const db::ColumnIndex& column) {
  // Each row group's metadata is parsed at plan time, so a file with very many goes without bounds.
  constexpr size_t kMaxRowGroups = 4096;
  const db::column_t id = column.GetPrimaryIndex();
  if (!data.only_file || column.IsVirtualColumn() || data.stock->IsGeneratedColumn(id) ||
      HiveKeyOf(data, id) != nullptr) {
    return {};
  }
  const parquet::Footer& footer = *data.only_file->footer;
  const parquet::Field* field = footer.schema()->Find(data.stock->names[id].GetIdentifierName());
  const ColumnType type = ToColumnType(data.stock->types[id]);
  const size_t row_groups = footer.row_groups().size();
  if (field == nullptr || !type.is_ordered() || field->id != type.id || row_groups == 0 || row_groups > kMaxRowGroups) {
    return {};
  }
  try {
    ColumnBounds all = footer.Chunk(0, field->leaf).stated.bounds;
    for (size_t i = 1; i < row_groups; ++i) {
      all.Widen(footer.Chunk(i, field->leaf).stated.bounds);
    }
    return all;
  } catch (const FormatError&) {
    return {};  // The scan will report the fault, with the file's name.
  }
}

bool MayPlanByBounds(const ScanBindData& data) {
  return data.only_file && data.only_file->version.is_cacheable && !data.settings.verifies &&
         data.settings.rules.Has(Rule::kFileBounds) && data.settings.reliance == Reliance::kAsEarned;
}

bool TieToOnlyFile(db::ClientContext& context, ScanBindData& data) try {
  if (!data.tied_file && data.only_file) {
    data.tied_file = OpenFile(context, data.list->files.front(), data.only_file->version);
  }
  return data.tied_file != nullptr;
} catch (const FileChanged&) {
  return false;
}

std::optional<IntegerRange> IntegerRangeOf(const ScanBindData& data, const db::ColumnIndex& column) {
  if (!data.only_file || column.IsVirtualColumn()) {
    return std::nullopt;
  }
  const db::LogicalType& type = data.stock->types[column.GetPrimaryIndex()];
  const bool is_integer = db::TypeIsInteger(type.InternalType()) && !type.IsUnsigned() &&
                          db::GetTypeIdSize(type.InternalType()) <= sizeof(int64_t);
  const ColumnBounds bounds = is_integer ? BoundsInOnlyFile(data, column) : ColumnBounds{};
  if (!bounds.lower || !bounds.upper) {
    return std::nullopt;
  }
  return IntegerRange{.least = static_cast<int64_t>(std::get<Int128>(*bounds.lower)),
                      .most = static_cast<int64_t>(std::get<Int128>(*bounds.upper)),
                      .is_doubtful = bounds.is_doubtful};
}

db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& /*context*/,
                                                  db::TableFunctionGetStatisticsInput& input) {
  const auto& data = input.bind_data->Cast<ScanBindData>();
  const auto range = IntegerRangeOf(data, input.column_index);
  if (!range) {
    return nullptr;
  }
  auto guess = db::BaseStatistics::CreateUnknown(data.stock->types[input.column_index.GetPrimaryIndex()]).ToUnique();
  guess->SetDistinctCount(
      static_cast<db::idx_t>(std::min<Int128>(Int128{range->most} - range->least + 1, data.estimated_rows)));
  return guess;
}

}  // namespace winnow::host
