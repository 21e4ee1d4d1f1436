#pragma once

#include <memory>
#include <optional>
#include <string>

#include "jni/hadoop_store.hpp"
#include "jni/loaded_table.hpp"
#include "jni/parquet_pieces.hpp"
#include "jni/request_reader.hpp"

namespace winnow::jni {

/// A request, the files that one survey or one task is to run it on, and the JVM as their host. For one thread.
class ScanPart final : public ScanHost {
 public:
  ScanPart(MessageReader& in, JavaObject host);
  ScanPart(const ScanPart&) = delete;
  ScanPart& operator=(const ScanPart&) = delete;
  ~ScanPart() override = default;

  const ScanRequest& request() const { return request_.scan; }
  TaskGroupLimit* groups() const { return request_.groups.get(); }
  /// A system table has none, and has `ReadSystemTable` instead.
  Table* files() { return files_.get(); }
  ScanEnvironment environment();
  SystemRows ReadSystemTable();

  /// The zones that are left, as Work.scala reads them.
  std::string Survey(size_t max_per_file);
  /// As Counters.scala names them.
  void WriteCounters(MessageWriter& out) const;

  Allocator& allocator() override { return Process::Get(); }
  std::unique_ptr<HostExpression> MakeExpression(size_t host_id) override;
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  void CheckInterrupt() override { store_.CheckInterrupt(); }

 private:
  void OpenSnapshot(MessageReader& in);

  JavaObject host_;
  HadoopStore store_;
  SparkRequest request_;
  ScanCounters counters_;
  std::optional<LoadedTable> table_;
  std::unique_ptr<Table> files_;
};

/// Takes a request, zones from its surveys and keys from its tasks, and gives a boundary and the zones that contend.
std::string RankSurveyedZones(MessageReader& in, const JavaObject& host);

}  // namespace winnow::jni
