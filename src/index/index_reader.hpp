#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "index/index.hpp"
#include "types/lazy.hpp"

namespace winnow::index {

/// One query's access to an index. Whatever is damaged or can't be read counts as unknown, and is reported to
/// `on_problem`. Thread-safe.
class IndexReader {
 public:
  struct Observer {
    std::function<void(const std::string& problem)> on_problem = [](const std::string& /*problem*/) {};
    std::function<void(uint64_t bytes)> on_read = [](uint64_t /*bytes*/) {};
  };

  IndexReader(const Index& index, ObjectStore& store, Observer observer)
      : index_(index), store_(store), observer_(std::move(observer)), segments_(index.segments.size()) {}

  const Index& index() const { return index_; }

  /// Returns the entry that describes this version of a file.
  std::optional<Entry> Find(const std::string& path, const FileVersion& version, bool is_immutable) const;

  /// Returns a file's record, which lasts as long as the index. It is empty if it is unknown.
  std::string_view Record(SectionKind kind, Entry entry);

  /// Returns the bytes of a file's footer, which are empty if they are unknown.
  std::string_view Footer(Entry entry);

  /// Returns the postings of some terms, which must ascend. The pool may be null.
  std::optional<std::vector<Posting>> FindPostings(uint32_t segment, const PostingSection& section,
                                                   std::span<const Term> terms, IoPool* pool);

  /// Runs `work`, which reads or decodes a section of a segment, and returns whether it could.
  template <class Work>
  bool Try(uint32_t segment, SectionKind kind, const Work& work) {
    // One failure leaves out the rest of the section too, so that a store that is down isn't asked for each file.
    std::atomic<bool>& has_failed = segments_[segment].has_failed[static_cast<size_t>(kind)];
    try {
      if (!has_failed) {
        ReadingIndex(store_, index_.segments[segment].path, work);
        return true;
      }
    } catch (const FileError& error) {
      has_failed = true;
      // A build reads only the heads of the segments that it keeps, and so doesn't see this damage.
      const bool is_damaged = error.kind() == FileError::Kind::kMalformed;
      observer_.on_problem(error.what() + std::string(is_damaged ? ". Drop the index, and build it again" : ""));
    }
    return false;
  }

 private:
  struct OpenSegment {
    Lazy<std::unique_ptr<InputFile>> file;
    std::array<std::atomic<bool>, static_cast<size_t>(SectionKind::kWords) + 1> has_failed{};
  };

  InputFile& FileOf(uint32_t segment);

  const Index& index_;
  ObjectStore& store_;
  Observer observer_;
  std::deque<OpenSegment> segments_;
};

}  // namespace winnow::index
