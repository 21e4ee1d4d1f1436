#include "duckdb/estimates.hpp"

#include <algorithm>
#include <optional>

#include "duckdb/scan_bind_data.hpp"

namespace winnow::host {
namespace {

/// How many values lie between the bounds of a column of whole numbers, in some of a file's row groups.
std::optional<Int128> SpanOf(const parquet::Footer& footer, const std::string& name) {
  constexpr size_t kMostRowGroups = 64;
  const parquet::Field* field = footer.schema()->Find(name);
  const size_t row_groups = footer.row_groups().size();
  if (field == nullptr || !field->children.empty() || row_groups == 0) {
    return std::nullopt;
  }
  ColumnBounds all = footer.Chunk(row_groups - 1, field->leaf).bounds;
  for (size_t i = 0; i < row_groups; i += 1 + row_groups / kMostRowGroups) {
    all.Widen(footer.Chunk(i, field->leaf).bounds);
  }
  const auto* lower = all.lower ? std::get_if<Int128>(&*all.lower) : nullptr;
  const auto* upper = all.upper ? std::get_if<Int128>(&*all.upper) : nullptr;
  return lower != nullptr && upper != nullptr ? std::optional(*upper - *lower + 1) : std::nullopt;
}

}  // namespace

db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& /*context*/,
                                                  db::TableFunctionGetStatisticsInput& input) {
  const auto& data = input.bind_data->Cast<ScanBindData>();
  const db::column_t id = input.column_index.GetPrimaryIndex();
  if (!data.only_footer || input.column_index.IsVirtualColumn() || data.stock->IsGeneratedColumn(id)) {
    return nullptr;
  }
  const db::LogicalType& type = data.stock->types[id];
  if (!db::TypeIsIntegral(type.InternalType()) || db::GetTypeIdSize(type.InternalType()) > sizeof(int64_t)) {
    return nullptr;
  }
  try {
    const auto span = SpanOf(*data.only_footer, data.stock->names[id].GetIdentifierName());
    if (!span) {
      return nullptr;
    }
    auto guess = db::BaseStatistics::CreateUnknown(type).ToUnique();
    guess->SetDistinctCount(static_cast<db::idx_t>(std::min<Int128>(*span, data.estimated_rows)));
    return guess;
  } catch (const FormatError&) {
    return nullptr;  // The scan has the file's name to go with it.
  }
}

}  // namespace winnow::host
