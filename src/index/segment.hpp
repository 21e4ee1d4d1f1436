#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "index/head.hpp"
#include "io/io_task.hpp"
#include "io/object_store.hpp"

namespace winnow::index {

/// One file of an index, which never changes. It has its head in memory, and keeps the records that have been read.
/// It holds no file open, so its callers pass that. They get a `FormatError` for damaged bytes. Thread-safe.
class Segment final : public ParsedFile {
 public:
  /// Throws `Unsupported` for a segment of a later version.
  explicit Segment(InputFile& file);

  const Head& head() const { return head_; }
  size_t memory_used() const override { return bytes + bytes_of_records_; }

  /// Returns the number of the file that has this name.
  std::optional<uint32_t> Find(std::string_view name) const;
  /// Returns the first file that has the same `layout` as this one.
  uint32_t FirstAlike(uint32_t file) const { return first_alike_[file]; }

  using Open = std::function<InputFile&()>;

  /// Returns a file's record, which lasts as long as the segment. It is empty if the segment lacks the section.
  std::string_view Record(SectionKind kind, uint32_t file, const Open& open) const;
  /// Returns the records of a whole block, and keeps nothing.
  static std::vector<std::string> ReadRecords(const RecordBlock& block, InputFile& file);

  /// Appends the postings of some ranges of terms, which must ascend. The pool may be null.
  void ReadPostings(const PostingSection& section, std::span<const TermRange> wanted, InputFile& file, IoPool* pool,
                    std::vector<Posting>& out) const;

 private:
  struct LoadedBlock {
    std::mutex mutex;
    Bytes stored;  ///< It may be fetched along with a neighbour, and is let go once it is decoded.
    std::atomic<bool> is_decoded = false;
    std::vector<std::string> records;
  };

  /// Reads ranges that ascend. Those that are near each other share a request.
  std::vector<Bytes> Read(std::span<const ByteRange> ranges, InputFile& file, IoPool* pool) const;
  Bytes FetchBlock(SectionKind kind, size_t block, InputFile& file) const;
  std::deque<LoadedBlock>& Loaded(SectionKind kind) const { return kind == SectionKind::kCatalog ? catalog_ : totals_; }

  Head head_;
  std::unordered_map<std::string_view, uint32_t> by_name_;
  std::vector<uint32_t> first_alike_;
  // On an object store, the request for the head also fetches what lies before it.
  ByteRange tail_range_;
  Bytes tail_;

  mutable std::mutex fetch_mutex_;
  mutable std::deque<LoadedBlock> catalog_;
  mutable std::deque<LoadedBlock> totals_;
  mutable std::atomic<size_t> bytes_of_records_ = 0;
};

}  // namespace winnow::index
