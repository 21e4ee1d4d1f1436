#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "index/merge.hpp"
#include "io/output_folder.hpp"
#include "scan/index/file_indexer.hpp"

namespace winnow {

/// Brings an index up to date with a table. It adds segments for the files that the index lacks, and then merges
/// segments and forgets the files that are gone. It may be dropped at any point, and the index is usable at each.
class IndexBuilder {
 public:
  struct Options {
    index::Definition definition;
    size_t memory = 0;  ///< About how many bytes it may hold before it writes a segment.
    size_t threads = 1;
    /// Whether the table would have a file at this path if it still existed. Without this, the table is taken for a
    /// part of a larger one whose other parts are being indexed elsewhere, and no segment is merged or removed.
    std::function<bool(const std::string& path)> is_in_scope = {};
  };

  struct Result {
    uint64_t files = 0;
    uint64_t files_added = 0;
    uint64_t files_forgotten = 0;
    uint64_t files_not_indexed = 0;
    std::string reason;  ///< Why one of those can't be indexed, or why a segment was removed.
    uint64_t bytes = 0;  ///< Of the whole index.
  };

  /// The request needs only the columns that the definition names. Throws `std::invalid_argument` for a definition that
  /// doesn't fit them. `store` and `folder` must outlive the builder.
  IndexBuilder(ScanRequest request, const ScanEnvironment& environment, index::Index index, ObjectStore& store,
               OutputFolder& folder, Options options);

  /// Does a share of the work, and returns false once all is done. If a file was damaged, it then throws instead.
  bool Step();
  /// Any thread may call it.
  double progress() const { return progress_; }
  const Result& result() const { return result_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// A segment, with what the table's present files say of it.
  struct Judged {
    index::MergeInput input;
    uint64_t files_gone = 0;
    bool has_others = false;  ///< It keeps files that are out of scope.
    Readers readers_of_all = Readers::Everyone();
    Readers readers_of_kept = Readers::Everyone();
  };

  std::optional<index::Entry> FindCurrent(const index::Index& index, size_t file) const;
  void IndexSomeFiles();
  void IndexIfNew(size_t file);
  void WriteSegment();
  std::vector<Judged> JudgeSegments(const index::Index& now);
  void Tidy();

  ScanContext context_;
  index::Index index_;
  ObjectStore& store_;
  OutputFolder& folder_;
  Options options_;
  IndexParts parts_;
  std::unique_ptr<IoPool> pool_;

  std::atomic<size_t> next_file_ = 0;
  std::atomic<double> progress_ = 0;
  std::vector<index::Stamp> stamps_;  ///< Those of the table's files, as far as it has come.
  /// The segments that this run has seen or written. Any others are another writer's, and are left alone.
  std::set<std::string> known_segments_;
  ReadersFinder readers_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_written_ = started_;

  std::mutex mutex_;
  std::vector<std::pair<size_t, FileIndex>> held_;
  std::atomic<size_t> held_bytes_ = 0;
  std::exception_ptr damage_;  ///< The error of the first damaged file.
  Result result_;
};

}  // namespace winnow
