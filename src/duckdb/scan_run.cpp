#include "duckdb/scan_run.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "duckdb/scan_report.hpp"
#include "scan/verify.hpp"

namespace winnow::host {

ScanRun::ScanRun(db::ClientContext& context, const db::TableFunctionInitInput& input)
    : context_(context),
      input_(input),
      data_(input.bind_data->Cast<ScanBindData>()),
      database_(DatabaseState::Of(context)),
      table_(context, data_, input.column_indexes),
      filters_(data_, input.filters.get()),
      output_(input.projection_ids.begin(), input.projection_ids.end()),
      counters_(data_.is_reported ? ScanReport::Of(context).AddScan(input.op.get(), data_.source)
                                  : std::make_shared<ScanCounters>()) {
  if (output_.empty()) {
    output_.resize(input.column_indexes.size());
    std::iota(output_.begin(), output_.end(), 0);
  }
  ScanRequest request{.columns = table_.columns(),
                      .output = output_,
                      .filters = filters_.filters(),
                      .top_n = data_.top_n,
                      .limit = data_.limit,
                      .rules = data_.settings.rules,
                      .missing_columns_are_null = data_.stock->file_options.SchemaIsUnion(),
                      .binary_as_text = data_.binary_as_text,
                      .assumes_no_nans = data_.assumes_no_nans};
  const ScanEnvironment environment{
      .table = table_, .host = *this, .metadata = database_.metadata, .counters = *counters_};
  if (data_.settings.verifies) {
    VerifyScan(request, environment);
  }
  scan_ = std::make_unique<Scan>(std::move(request), environment);
}

db::idx_t ScanRun::MaxThreads() const {
  if (data_.settings.verifies) {
    return 1;  // So that it skips exactly what the verified run skipped.
  }
  constexpr db::idx_t kRowsWorthAThread = 8192;
  return std::max<db::idx_t>(table_.file_count(), data_.estimated_rows / kRowsWorthAThread);
}

std::unique_ptr<HostFilter> ScanRun::MakeFilter(size_t host_id) {
  return MakeExecutorFilter(context_, filters_.expressions()[host_id], table_);
}

}  // namespace winnow::host
