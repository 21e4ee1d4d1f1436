#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "index/head.hpp"
#include "io/io_task.hpp"
#include "io/output_folder.hpp"

namespace winnow::index {

/// Writes a segment, one section after another. The records should come last, with the catalog at the very end, where
/// the request for the head fetches it too.
class SegmentWriter {
 public:
  /// It sets each file's `first_zone`. The pool may be null.
  SegmentWriter(std::unique_ptr<OutputFile> file, Definition definition, std::vector<FileEntry> files, IoPool* pool);

  const std::vector<FileEntry>& files() const { return head_.files; }

  /// Appends the postings of a range of terms, with those of each term in the order of their zones. Several threads
  /// call it at once.
  using Collect = std::function<void(TermRange terms, std::vector<Posting>& out)>;
  /// The section's `postings` must be about right, as they decide the number of blocks.
  void AddPostings(PostingSection section, const Collect& collect);

  /// Calls `next_record` once for each file.
  void AddRecords(SectionKind kind, const std::function<std::string()>& next_record);

  /// Makes the segment appear. If this is never called, the writer leaves nothing behind.
  void Finish();

 private:
  ByteRange Append(std::string_view bytes);

  std::unique_ptr<OutputFile> file_;
  Head head_;
  IoPool* pool_;
  uint64_t size_ = 0;
};

}  // namespace winnow::index
