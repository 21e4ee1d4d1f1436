#include "jni/scan_part.hpp"

#include <array>
#include <unordered_set>
#include <utility>

#include "jni/batch.hpp"
#include "jni/unsafe_rows.hpp"
#include "scan/planning/survey.hpp"

namespace winnow::jni {
namespace {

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
  const ColumnType* type_ = nullptr;  ///< Of a computed column.
  Batch input_;
  ColumnBatch values_;
};

}  // namespace

ScanPart::ScanPart(MessageReader& in, JavaObject host)
    : host_(std::move(host)), store_(host_), request_(SparkRequest::Read(in, host_)) {
  if (MessageReader boundary(in.View()); request_.scan.top_n) {
    request_.scan.top_n->known_boundary = boundary.Values();
  }
  if (in.View() == "paimon") {
    OpenPaimon(in);
  } else {
    parquet_.emplace(in, store_, request_.scan.columns);
  }
}

void ScanPart::OpenPaimon(MessageReader& in) {
  MessageReader written(in.View());
  const PaimonPin& pin = pin_.emplace(PaimonPin::Open(written, store_));
  if (pin.system != nullptr) {
    return;
  }
  pin.Retype(request_.scan.columns);
  paimon::ScanPlan& plan = paimon_.emplace(paimon::TableScan{.store = store_,
                                                             .table = pin.table,
                                                             .host = *this,
                                                             .metadata = Process::Get().metadata,
                                                             .counters = counters_},
                                           request(), request().AllFilters());
  if (const auto paths = in.List([&] { return in.Text(); }); !paths.empty()) {
    plan.files().KeepOnly({paths.begin(), paths.end()});
    NamingFile(pin.table.folder.path(), [&] {
      Require(plan.files().file_count() == paths.size(), "its files have changed since the query was planned");
    });
  }
}

Table* ScanPart::files() {
  if (parquet_) {
    return &*parquet_;
  }
  return paimon_ ? &paimon_->files() : nullptr;
}

ScanEnvironment ScanPart::environment() {
  return {.table = *files(), .host = *this, .metadata = Process::Get().metadata, .counters = counters_};
}

/// The request's first columns are the system table's, in its order.
SystemRows ScanPart::ReadSystemTable() {
  if (!pin_ || pin_->system == nullptr) {
    return {};
  }
  paimon::SystemQuery query{.store = store_,
                            .table = pin_->table,
                            .system = *pin_->system,
                            .predicate = request().AllFilters(),
                            .is_used = std::vector<bool>(request().columns.size()),
                            .rules = request().rules,
                            .counters = counters_};
  for (const size_t column : request().output) {
    query.is_used[column] = true;
  }
  return NamingFile(query.table.folder.path(), [&] { return query.system.read(query); });
}

std::unique_ptr<HostExpression> ScanPart::MakeExpression(size_t host_id) {
  return std::make_unique<JvmExpression>(host_, host_id, request_, *files());
}

std::string ScanPart::Survey(size_t max_per_file) {
  ScanContext context(request(), environment());
  MessageWriter out;
  out.List(winnow::Survey(context, max_per_file), [&](const SurveyedZone& zone) {
    if (paimon_) {
      out.Text(files()->Path(zone.file)).Number(paimon_->files().StoredSize(zone.file));
    } else {
      out.Number(zone.file);
    }
    MessageWriter standing;
    standing.Number(zone.standing.counted_rows);
    standing.List(zone.standing.bounds, [&](const ColumnBounds& bounds) { standing.Bounds(bounds); });
    out.Number(zone.row_groups.first).Number(zone.row_groups.end).Number(zone.all_row_groups);
    out.Number(zone.is_left_to_host).Text(standing.bytes());
  });
  WriteCounters(out);
  return out.bytes();
}

void ScanPart::WriteCounters(MessageWriter& out) const {
  const auto named = std::to_array<std::pair<std::string_view, uint64_t>>({
      {"files_total", counters_.files_total},
      {"files_opened", counters_.files_opened},
      {"files_read", counters_.files_read},
      {"row_groups_read", counters_.row_groups_read},
      {"pages_read", counters_.pages_read},
      {"bytes_read", counters_.bytes_read},
      {"manifests_read", counters_.manifests_read},
      {"join_filter_rows_removed", counters_.By(Rule::kJoinFilter).rows},
      {"group_boundary_rows_removed", counters_.By(Rule::kGroupBoundary).rows},
  });
  out.List(named, [&](const auto& counter) { out.Text(counter.first).Number(counter.second); });
}

std::string RankSurveyedZones(MessageReader& in, const JavaObject& host) {
  const ScanRequest request = SparkRequest::Read(in, host).scan;
  const std::vector<ZoneRank> zones = in.List([&] {
    MessageReader zone(in.View());
    return ZoneRank{.counted_rows = zone.Size(), .bounds = zone.List([&] { return zone.Bounds(); })};
  });
  auto found = in.List([&] { return MessageReader(in.View()).Values(); });
  const auto [boundary, candidates] = RankZones(request.top_n.value_or(TopN()), request.rules, zones, std::move(found));
  MessageWriter out;
  out.Text(MessageWriter().Values(boundary).bytes()).List(candidates, [&](size_t zone) { out.Number(zone); });
  return out.bytes();
}

}  // namespace winnow::jni
