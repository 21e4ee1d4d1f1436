#pragma once

#include <memory>
#include <optional>
#include <string>

#include "jni/hadoop_store.hpp"
#include "jni/loaded_table.hpp"
#include "jni/parquet_pieces.hpp"
#include "jni/request_reader.hpp"

namespace winnow::jni {

/// The part of a scan that one survey or one task handles: the request, the files to run it on, and the JVM as their
/// host. Only one thread may use it.
class ScanPart final : public ScanHost {
 public:
  ScanPart(MessageReader& in, JavaObject host);
  ScanPart(const ScanPart&) = delete;
  ScanPart& operator=(const ScanPart&) = delete;
  ~ScanPart() override = default;

  const ScanRequest& request() const { return request_.scan; }
  TaskGroupLimit* groups() const { return request_.groups.get(); }
  /// Returns null for a system table, whose rows come from `ReadSystemTable` instead.
  Table* files() { return files_.get(); }
  bool has_snapshot() const { return table_.has_value(); }
  ScanEnvironment environment();
  SystemRows ReadSystemTable();

  /// Reads footers or manifests, and returns the zones that can't be skipped, in a message for Work.scala.
  std::string Survey(size_t max_per_file);
  /// Writes the counters under the names that Counters.scala has for them.
  void WriteCounters(MessageWriter& out) const;

  Allocator& allocator() override { return Process::Get(); }
  std::unique_ptr<HostExpression> MakeExpression(size_t host_id) override;
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  void CheckInterrupt() override { store_.CheckInterrupt(); }

 private:
  void OpenIndex(index::Location location);
  void OpenSnapshot(MessageReader& in);

  JavaObject host_;
  HadoopStore store_;
  SparkRequest request_;
  ScanCounters counters_;
  std::optional<index::Index> index_;
  std::optional<LoadedTable> table_;
  std::unique_ptr<Table> files_;
};

/// Reads a top-N's request, the zones from its surveys and the keys that its waves have found. Returns a message with
/// the boundary and the candidate zones, best first.
std::string RankSurveyedZones(MessageReader& in, const JavaObject& host);

}  // namespace winnow::jni
