#include "scan/aggregate/min_max_column.hpp"

#include <algorithm>
#include <numeric>

#include "prune/judge.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {
namespace {

bool MayWin(const ScanRequest& request, size_t column, const ColumnBounds& bounds) {
  return std::ranges::any_of(request.extremes, [&](const Feedback& extreme) {
    if (extreme.columns[0] != column) {
      return false;
    }
    const auto boundary = extreme.boundary->Current();
    return !boundary || Judge(boundary->may_win, KeyZone({&bounds, 1})) != Verdict::kNone;
  });
}

/// Lists the positions among `rows` of the rows that may change a minimum or maximum, and returns how many.
size_t FindCandidates(RowGroupReader& reader, size_t column, RowSet rows, PositionBatch& positions) {
  const ScanRequest& request = reader.context().request();
  const ColumnBounds whole = reader.task().Bounds(column).Proven();
  if (!MayWin(request, column, whole)) {
    return 0;
  }
  const parquet::PageZones pages = reader.FindPageZones(column).first;
  size_t count = 0;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    ColumnBounds bounds;
    end = rows.size();
    if (!pages.empty()) {
      const auto next_page = std::ranges::upper_bound(pages.first_rows, rows[first]);
      bounds = request.RelyOn(pages.bounds[next_page - pages.first_rows.begin() - 1]).Proven();
      end = rows.Before(*next_page).size();
    }
    bounds.Narrow(whole);
    if (MayWin(request, column, bounds)) {
      std::iota(&positions[count], &positions[count + end - first], first);
      count += end - first;
    }
  }
  return count;
}

}  // namespace

void ReadForExtremes(RowGroupReader& reader, size_t column, RowSet rows, ColumnBatch& scratch, ColumnWriter& out) {
  PositionBatch positions;
  const size_t count = FindCandidates(reader, column, rows, positions);
  if (count == rows.size()) {
    reader.Read(column, rows, out);
    return;
  }
  reader.context().counters.By(Rule::kMinMaxColumns).rows += rows.size() - count;
  const ColumnType& type = reader.context().request().columns[column].type;
  if (count == 0) {
    WriteNulls(type, rows.size(), out);
    return;
  }
  PositionBatch candidates;
  std::transform(positions.begin(), positions.begin() + count, candidates.begin(),
                 [&](uint32_t at) { return rows[at]; });
  reader.Read(column, RowSet::Ascending({candidates.data(), count}), scratch);
  scratch.Spread(StorageOf(type), RowSet::List(positions.data(), count), rows.size(), out);
}

}  // namespace winnow
