#include "scan/scan_context.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "parquet/reader/column_matcher.hpp"
#include "prune/judge.hpp"
#include "scan/index/scan_index.hpp"
#include "scan/read/join_filter.hpp"

namespace winnow {
namespace {

/// Hides the doubtful bounds of a zone.
class ProvenZone final : public Zone {
 public:
  explicit ProvenZone(const Zone& zone) : zone_(zone) {}

  ColumnBounds Bounds(size_t column) const override {
    ColumnBounds bounds = zone_.Bounds(column);
    return bounds.is_doubtful ? ColumnBounds{} : bounds;
  }
  Verdict LookCloser(const ColumnTest& test) const override { return zone_.LookCloser(test); }

 private:
  const Zone& zone_;
};

/// Makes the tests of one column one filter, so that the column is decoded and judged once.
std::vector<Filter> MergeTests(ScanRequest& request) {
  std::vector<Filter> merged;
  for (Filter& filter : request.filters) {
    const ColumnTest* test = request.KernelTest(filter);
    const auto same_column = std::ranges::find_if(merged, [&](const Filter& earlier) {
      return test != nullptr && request.KernelTest(earlier) != nullptr &&
             earlier.predicate.test()->column == test->column;
    });
    if (same_column == merged.end()) {
      filter.may_throw &= test == nullptr;
      merged.push_back(std::move(filter));
    } else {
      same_column->predicate = Predicate::AllOf({std::move(same_column->predicate), std::move(filter.predicate)});
      same_column->is_hint &= filter.is_hint;
      same_column->rule = same_column->rule ? same_column->rule : filter.rule;
    }
  }
  return merged;
}

}  // namespace

ScanContext::ScanContext(ScanRequest request, const ScanEnvironment& environment)
    : ScanEnvironment(environment), request_(std::move(request)) {
  request_.filters = MergeTests(request_);
  if (request_.reliance != Reliance::kAsEarned) {
    request_.rules.Disable(Rule::kPageHeaderBounds);
    request_.rules.Disable(Rule::kShreddedValues);
  }
  if (request_.reliance == Reliance::kNone) {
    request_.rules.Disable(Rule::kPageIndex);
    request_.rules.Disable(Rule::kBloomFilter);
  }
  if (request_.top_n && !request_.top_n->is_sorted && !Uses(Rule::kTopNCounted) && !Uses(Rule::kTopNBoundary)) {
    request_.offset.reset();  // The rows then come in the table's order, which is not that of the offset.
  }
  if (table.may_have_deleted_rows()) {
    request_.filters.insert(request_.filters.begin(),
                            {.predicate = Predicate::Opaque(), .columns = {}, .drops_deleted_rows = true});
  }
  for (const Filter& filter : request_.filters) {
    if (filter.join) {
      counters.AddJoinFilter(filter.join->counters);
      continue;
    }
    filter.predicate.ForEachTest([&](const ColumnTest& test) {
      compiled_.try_emplace(&test, test, StorageOf(request_.columns[test.column].type));
    });
  }
  counters.files_total = table.total_file_count();
  if (auto pool = host.MakeIoPool()) {
    read_ahead_ = std::make_unique<ReadAhead>(std::move(pool), host.allocator(), host.ReadAheadBudget());
  }
  if (index != nullptr && request_.rules.UsesIndex()) {
    scan_index_ = std::make_unique<ScanIndex>(*this);
  }
  TraceNewFiles();
}

FileRange ScanContext::ListFiles(std::span<const size_t> manifests) {
  const FileRange files = table.ListFiles(manifests, io_pool());
  TraceNewFiles();
  return files;
}

void ScanContext::ListAllFiles() {
  table.ListAllFiles(io_pool());
  TraceNewFiles();
}

void ScanContext::TraceNewFiles() const {
  if (trace != nullptr) {
    trace->AddNewFiles(request_, *this);
  }
}

ScanContext::~ScanContext() {
  if (read_ahead_) {
    read_ahead_->pool().Drain();
  }
}

SatisfiedFilters ScanContext::InitiallySatisfied(size_t file) const {
  SatisfiedFilters satisfied;
  if (!request_.filters.empty() && request_.filters[kDeletedRowsFilter].drops_deleted_rows &&
      !table.Info(file).may_have_deleted_rows) {
    satisfied.Add(kDeletedRowsFilter);
  }
  return satisfied;
}

std::optional<Rule> ScanContext::RuleOut(const Zone& zone, Rule rule, SatisfiedFilters& satisfied) const {
  for (size_t i = 0; Uses(rule) && i < request_.filters.size(); ++i) {
    if (satisfied.Has(i)) {
      continue;
    }
    const Filter& filter = request_.filters[i];
    const Verdict verdict = filter.takes_doubtful_bounds ? Judge(filter.predicate, WithComputed(zone))
                                                         : Judge(filter.predicate, WithComputed(ProvenZone(zone)));
    if (verdict == Verdict::kNone) {
      return NoteRuledOut(i, rule);
    }
    if (verdict == Verdict::kAll && Uses(Rule::kProvenFilter)) {
      satisfied.Add(i);
    }
  }
  return std::nullopt;
}

Rule ScanContext::NoteRuledOut(size_t filter, Rule rule) const {
  if (const auto& join = request_.filters[filter].join) {
    ++join->counters->zones_removed;
    return Rule::kJoinFilter;
  }
  return request_.filters[filter].rule.value_or(request_.filters[filter].is_hint ? Rule::kHostHints : rule);
}

void ScanContext::SkipFile(size_t file, Rule rule, uint64_t rows) {
  ++counters.By(rule).files;
  counters.By(rule).rows += rows;
  Trace(file, ScanTrace::kWholeFile, [&](ScanTrace::Fate& fate) { fate.skipped_by = rule; });
  AddProgress(1);
}

const ValueFilter* ScanContext::Compiled(const ColumnTest& test) const {
  const auto found = compiled_.find(&test);
  return found == compiled_.end() ? nullptr : &found->second;
}

bool ScanContext::IsOnlyHintsOpen(const SatisfiedFilters& satisfied) const {
  for (size_t i = 0; i < request_.filters.size(); ++i) {
    if (!satisfied.Has(i) && !request_.filters[i].is_hint) {
      return false;
    }
  }
  return true;
}

const SchemaMatch& ScanContext::Match(size_t file, const parquet::Footer& footer) {
  const std::pair key(footer.schema().get(), table.LayoutOf(file, footer));
  if (const auto* last = last_match_.load(); last != nullptr && last->first == key) {
    return last->second;
  }
  const std::scoped_lock lock(matches_mutex_);
  auto known = matches_.find(key);
  if (known == matches_.end()) {
    known = matches_.emplace(key, MakeMatch(file, footer)).first;
  }
  last_match_ = &*known;
  return known->second;
}

SchemaMatch ScanContext::MakeMatch(size_t file, const parquet::Footer& footer) const {
  SchemaMatch match;
  const auto& schema = match.schema = footer.schema();
  for (const ScanColumn& column : request_.columns) {
    if (column.source != ScanColumn::Source::kStored) {
      match.columns.push_back({.plan = {.type = &column.type}});
    } else if (auto located = table.Locate(file, footer, match.columns.size())) {
      match.columns.push_back(std::move(*located));
    } else if (!request_.missing_columns_are_null && schema->Find(column.name) == nullptr) {
      match.obstacle = "it has no column \"" + column.name + "\"";
      break;
    } else if (auto plan =
                   parquet::MatchByName(*schema, column.name, column.fields, column.type, request_.binary_as_text)) {
      match.columns.push_back({.plan = std::move(*plan)});
    } else {
      match.obstacle = "its column \"" + column.name + "\" has another type than the scan's, and needs a cast";
      break;
    }
  }
  return match;
}

double ScanContext::progress() const {
  return std::min(1.0, files_done_ / std::max(1.0, static_cast<double>(table.file_count())));
}

}  // namespace winnow
