#include "jni/scan_part.hpp"

#include <array>
#include <unordered_set>
#include <utility>

#include "jni/batch.hpp"
#include "jni/snapshot_pieces.hpp"
#include "jni/unsafe_rows.hpp"
#include "scan/planning/survey.hpp"

namespace winnow::jni {
namespace {

void WriteBounds(const ColumnBounds& bounds, MessageWriter& out) {
  out.Value(bounds.lower).Value(bounds.upper);
  out.Number(bounds.may_have_values)
      .Number(bounds.may_have_nulls)
      .Number(bounds.may_have_nans)
      .Number(bounds.is_doubtful);
}

ColumnBounds ReadBounds(MessageReader& in) {
  return {.lower = in.Value(),
          .upper = in.Value(),
          .may_have_values = in.Flag(),
          .may_have_nulls = in.Flag(),
          .may_have_nans = in.Flag(),
          .is_doubtful = in.Flag()};
}

/// A filter or a computed column that Catalyst's generated code evaluates: see Host.scala.
class JvmExpression final : public HostExpression {
 public:
  JvmExpression(const JavaObject& host, size_t id, const SparkRequest& request, Table& table)
      : host_(host), id_(id), table_(table), input_(request.scan.columns, request.inputs[id]) {
    for (const ScanColumn& column : request.scan.columns) {
      type_ = column.is_computed() && column.host_id == id ? &column.type : type_;
    }
  }

  RowSink& NewInput() override { return input_; }

  size_t Select(size_t file, size_t count, uint32_t* out) override {
    return MessageReader(host_.Call("select", Arguments(file, count).Address(out))).Size();
  }

  void Evaluate(size_t file, size_t count, ColumnWriter& out) override {
    const std::string rows = host_.Call("evaluate", Arguments(file, count));
    Buffer padded(Process::Get(), rows.size());
    std::ranges::copy(rows, padded.data());
    ReadUnsafeRows(Bytes(std::move(padded)), count, {type_, 1}, {&values_, 1});
    values_.Spread(StorageOf(*type_), RowSet::Run(0, count), count, out);
  }

 private:
  MessageWriter Arguments(size_t file, size_t count) {
    input_.WriteConstants(table_, file, count);
    return MessageWriter().Number(id_).Address(input_.slots()).Number(count);
  }

  const JavaObject& host_;
  size_t id_;
  Table& table_;
  const ColumnType* type_ = nullptr;  ///< The result's type for a computed column, and null for a filter.
  Batch input_;
  ColumnBatch values_;
};

}  // namespace

ScanPart::ScanPart(MessageReader& in, JavaObject host)
    : host_(std::move(host)), store_(host_), request_(SparkRequest::Read(in, host_)) {
  if (MessageReader boundary(in.View()); request_.scan.top_n) {
    request_.scan.top_n->known_boundary = boundary.Values();
  }
  if (index::Location location{.root = in.Text(), .folder = in.Text()}; !location.folder.empty()) {
    OpenIndex(std::move(location));
  }
  if (in.View() == "snapshot") {
    OpenSnapshot(in);
  } else {
    files_ = std::make_unique<ParquetPieces>(in, store_, request_.scan.columns);
  }
}

void ScanPart::OpenIndex(index::Location location) {
  try {
    index_ = index::Index::Open(store_, location);
  } catch (const FileError& error) {
    index_ = {.location = std::move(location), .problem = error.what()};
  }
}

/// The driver's survey gets no splits, and plans the table. A task gets some of the splits that the survey has found.
void ScanPart::OpenSnapshot(MessageReader& in) {
  const LoadedTable& table = table_.emplace(LoadedTable::Restore(in.View()));
  if (!table.system_table.empty()) {
    return;
  }
  table.Retype(request_.scan.columns);
  const ScanServices services{
      .store = store_, .host = *this, .metadata = Process::Get().metadata, .counters = counters_};
  files_ = SnapshotPieces::Read(in, *table.snapshot, services, request());
  if (!files_) {
    files_ = table.snapshot->Plan(services, request(), request().AllFilters());
  }
}

ScanEnvironment ScanPart::environment() {
  return {.table = *files(),
          .host = *this,
          .metadata = Process::Get().metadata,
          .counters = counters_,
          .index = index_ ? &*index_ : nullptr,
          .index_store = &store_};
}

/// The request's first columns are the system table's, in its order.
SystemRows ScanPart::ReadSystemTable() {
  if (!table_ || table_->system_table.empty()) {
    return {};
  }
  SystemRequest wanted{.store = store_,
                       .columns = request().columns,
                       .predicate = request().AllFilters(),
                       .is_used = std::vector<bool>(request().columns.size()),
                       .rules = request().rules,
                       .counters = counters_};
  for (const size_t column : request().output) {
    wanted.is_used[column] = true;
  }
  return table_->snapshot->ReadSystemTable(table_->system_table, wanted);
}

std::unique_ptr<HostExpression> ScanPart::MakeExpression(size_t host_id) {
  return std::make_unique<JvmExpression>(host_, host_id, request_, *files());
}

std::string ScanPart::Survey(size_t max_per_file) {
  ScanContext context(request(), environment());
  MessageWriter out;
  const auto* planned = dynamic_cast<const SnapshotFiles*>(files());
  std::unordered_set<size_t> sent_splits;
  out.List(winnow::Survey(context, max_per_file), [&](const SurveyedZone& zone) {
    if (planned == nullptr) {
      out.Number(zone.file);
    } else {
      const size_t split = planned->SplitOf(zone.file);
      out.Text(planned->Path(zone.file)).Number(planned->Info(zone.file).size.value_or(0)).Number(split);
      if (sent_splits.insert(split).second) {
        out.Text(planned->SaveSplit(zone.file));
      }
    }
    MessageWriter rank;
    rank.Number(zone.rank.counted_rows);
    rank.List(zone.rank.bounds, [&](const ColumnBounds& bounds) { WriteBounds(bounds, rank); });
    out.Number(zone.row_groups.first).Number(zone.row_groups.end).Number(zone.all_row_groups);
    out.Number(zone.is_left_to_host).Text(rank.bytes());
  });
  WriteCounters(out);
  return out.bytes();
}

void ScanPart::WriteCounters(MessageWriter& out) const {
  std::vector<std::pair<std::string_view, uint64_t>> named{
      {"join_filter_rows_removed", counters_.By(Rule::kJoinFilter).rows},
      {"group_boundary_rows_removed", counters_.By(Rule::kGroupBoundary).rows},
      {"footers_from_index", counters_.footers_from_index},
      {"row_groups_from_totals", counters_.By(Rule::kIndexTotals).row_groups},
      {"files_not_indexed", counters_.files_not_indexed},
      {"index_problems", counters_.index().problem.empty() ? 0 : 1},
  };
  for (const auto& [name, counter] : kWorkCounters) {
    if (counter != &ScanCounters::rows_out) {  // Spark counts those itself.
      named.emplace_back(name, counters_.*counter);
    }
  }
  out.List(named, [&](const auto& counter) { out.Text(counter.first).Number(counter.second); });
}

std::string RankSurveyedZones(MessageReader& in, const JavaObject& host) {
  const ScanRequest request = SparkRequest::Read(in, host).scan;
  const std::vector<ZoneRank> zones = in.List([&] {
    MessageReader zone(in.View());
    return ZoneRank{.counted_rows = zone.Size(), .bounds = zone.List([&] { return ReadBounds(zone); })};
  });
  auto found = in.List([&] { return MessageReader(in.View()).Values(); });
  const auto [boundary, candidates] = RankZones(request.top_n.value_or(TopN()), request.rules, zones, std::move(found));
  MessageWriter out;
  out.Text(MessageWriter().Values(boundary).bytes()).List(candidates, [&](size_t zone) { out.Number(zone); });
  return out.bytes();
}

}  // namespace winnow::jni
