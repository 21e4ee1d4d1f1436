#include "scan/verify.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "prune/boundary.hpp"
#include "scan/scan.hpp"

namespace winnow {
namespace {

/// The row numbers of a batch, and its keys under a top-N.
struct Positions final : RowSink {
  ColumnWriter* Writer(size_t position) override { return &columns[position]; }

  std::array<ColumnBatch, 2> columns;
};

/// Calls `visit(file, row, key)` for each row that the scan delivers.
template <class Visit>
void ForEachRow(ScanRequest request, const std::optional<TopN>& top_n, const ScanEnvironment& environment,
                const Visit& visit) {
  request.limit.reset();
  request.output = {request.columns.size()};
  request.columns.push_back({.name = {}, .type = {.id = TypeId::kInt64}, .source = ScanColumn::Source::kRowNumber});
  if (top_n) {
    request.output.push_back(top_n->key.column);
  }
  const Storage key_storage = StorageOf(request.columns[request.output.back()].type);

  ScanCounters unreported;
  Scan scan(
      std::move(request),
      {.table = environment.table, .host = environment.host, .metadata = environment.metadata, .counters = unreported});
  Scan::Worker worker(scan);
  Positions batch;
  for (Scan::Step step; (step = worker.Next(batch)).kind != Scan::Step::Kind::kDone;) {
    environment.host.CheckInterrupt();
    for (size_t i = 0; i < step.rows; ++i) {
      const auto row = Load<uint64_t>(batch.columns[0].values() + i * sizeof(uint64_t));
      visit(step.file, row, top_n ? batch.columns[1].At(key_storage, i) : std::nullopt);
    }
  }
}

[[noreturn]] void Fail(const Table& table, size_t file, size_t row, const char* what) {
  throw FileError(FileError::Kind::kMalformed, table.Path(file),
                  "winnow_verify found that its statistics are false: row " + std::to_string(row) + " " + what);
}

}  // namespace

void VerifyScan(const ScanRequest& request, const ScanEnvironment& environment) {
  const std::optional<TopN>& top_n = request.top_n;
  // A scan learns where there is no NaN, and then skips more. The one that is checked must skip as the real one will.
  ForEachRow(request, top_n, environment, [](size_t /*file*/, size_t /*row*/, const KeyValue& /*key*/) {});

  std::vector<std::vector<bool>> delivered(environment.table.file_count());
  RunningBoundary last_needed(top_n ? top_n->key : SortKey{}, top_n ? top_n->count : 0);
  ForEachRow(request, top_n, environment, [&](size_t file, size_t row, const KeyValue& key) {
    delivered[file].resize(std::max(delivered[file].size(), row + 1));
    delivered[file][row] = true;
    if (top_n) {
      last_needed.Offer({key});
    }
  });
  last_needed.Settle();
  const auto could_matter = [&, &last = last_needed.boundary()](const KeyValue& key) {
    if (!top_n || !last.is_known) {
      return true;
    }
    return top_n->key.Better(key, last.value) || (top_n->keeps_ties && key == last.value);
  };

  ScanRequest unpruned = request;
  unpruned.rules = RuleSet::None();
  ForEachRow(unpruned, top_n, environment, [&](size_t file, size_t row, const KeyValue& key) {
    if (row < delivered[file].size() && delivered[file][row]) {
      delivered[file][row] = false;
    } else if (could_matter(key)) {
      Fail(environment.table, file, row, "was skipped, but belongs in the result");
    }
  });
  for (size_t file = 0; file < delivered.size(); ++file) {
    const auto extra = std::find(delivered[file].begin(), delivered[file].end(), true);
    if (extra != delivered[file].end()) {
      Fail(environment.table, file, extra - delivered[file].begin(), "was passed untested, but fails the filter");
    }
  }
}

}  // namespace winnow
