#include "duckdb/report/scan_report.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/report/redaction.hpp"

namespace winnow::host {
namespace {

std::shared_ptr<const FileList> TryListAll(db::ClientContext& context, const HiveTree& tree) {
  try {
    return tree.ListAll(context);
  } catch (const db::PermissionException&) {
    return nullptr;
  }
}

std::string StartOfQuery(db::ClientContext& context, bool is_suspect) {
  // Enough to recognize a query by, while a history of long generated queries stays small.
  constexpr size_t kMaxBytes = 4000;
  std::string start = WithoutSqlSecrets(context.GetCurrentQuery(), is_suspect).substr(0, kMaxBytes);
  db::Utf8Proc::MakeValid(start.data(), start.size());
  return start;
}

}  // namespace

ScanReport& ScanReport::Of(db::ClientContext& context) {
  return *context.registered_state->GetOrCreate<ScanReport>("winnow_scan_report", context);
}

std::shared_ptr<ScanCounters> ScanReport::AddScan(const void* scan, const std::string& source) {
  const auto record = Add(scan, source, "");
  return {record, &record->counters};
}

void ScanReport::AddStockScan(const void* scan, const std::string& source, const std::string& reason) {
  Add(scan, source, reason);
}

std::shared_ptr<ScanRecord> ScanReport::Add(const void* scan, const std::string& source, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_of_an_ended_query_, false)) {
    entries_.clear();
    has_traces_ = Settings::Of(context_).traces;
  }
  if (const auto known = std::ranges::find(entries_, scan, &Entry::scan); known != entries_.end()) {
    return known->record;
  }
  auto record = std::make_shared<ScanRecord>();
  record->started = db::Timestamp::GetCurrentTimestamp();
  record->connection = context_.GetConnectionId();
  // A macro or a variable may hide what a string is for, but then the scan has options or a URL that tell.
  const bool is_suspect = reason.find("option") != std::string::npos || WithoutUrlSecrets(source) != source;
  record->query = entries_.empty() ? std::make_shared<QueryText>() : entries_.front().record->query;
  if (entries_.empty() || is_suspect) {
    record->query->Set(StartOfQuery(context_, is_suspect));
  }
  record->source = source;
  record->reason = reason;
  DatabaseState::Of(context_).history.Add(record, HistorySize(context_));
  entries_.push_back({.scan = scan, .record = record});
  return record;
}

ScanReport::Entry& ScanReport::EntryOf(const void* scan) { return *std::ranges::find(entries_, scan, &Entry::scan); }

void ScanReport::NoteUnlistedFolders(const void* scan, std::shared_ptr<const HiveTree> tree) {
  const std::scoped_lock lock(mutex_);
  EntryOf(scan).tree = std::move(tree);
  EntryOf(scan).record->has_uncounted_files = true;
}

bool ScanReport::HasTrace(const void* scan) {
  const std::scoped_lock lock(mutex_);
  return EntryOf(scan).trace != nullptr;
}

void ScanReport::SetTrace(const void* scan, std::shared_ptr<const ScanTrace> trace) {
  const std::scoped_lock lock(mutex_);
  EntryOf(scan).trace = std::move(trace);
}

std::vector<ScanReport::Entry> ScanReport::Entries() {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    // If the settings have since forbidden listing, the total stays unknown.
    const auto tree = std::exchange(entry.tree, nullptr);
    if (const auto all = tree ? TryListAll(context_, *tree) : nullptr) {
      ScanCounters& counters = entry.record->counters;
      const uint64_t listed = counters.files_total;
      counters.files_total = std::max<uint64_t>(listed, all->files.size());
      counters.By(Rule::kPartitionFolders).files = counters.files_total - listed;
      entry.record->has_uncounted_files = false;
    }
  }
  return entries_;
}

std::vector<ScanReport::Entry> ScanReport::TakeTraced() {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry> traced = std::exchange(has_traces_, false) ? entries_ : std::vector<Entry>();
  for (Entry& entry : entries_) {
    entry.trace.reset();
  }
  return traced;
}

void ScanReport::QueryEnd() {
  const std::scoped_lock lock(mutex_);
  is_of_an_ended_query_ = true;
}

}  // namespace winnow::host
