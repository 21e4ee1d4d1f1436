#pragma once

// Merging keeps an index at a few segments, and rids it of the files that are gone.

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "index/index.hpp"
#include "io/output_folder.hpp"

namespace winnow::index {

struct MergeInput {
  StoredSegment stored;
  std::vector<bool> is_kept;  ///< Has a flag for each of its files.

  size_t kept_files() const { return std::ranges::count(is_kept, true); }
};

/// Chooses which segments to merge, of some that have one definition. Each group that it returns is to become one.
std::vector<std::vector<MergeInput>> PlanMerges(std::vector<MergeInput> segments);

/// Reports that the input of a merge is damaged, or has been removed by another writer.
struct BadMergeInput : std::runtime_error {
  BadMergeInput(const FileError& cause, std::string its_name)
      : std::runtime_error(cause), is_damaged(cause.kind() == FileError::Kind::kMalformed), name(std::move(its_name)) {}

  bool is_damaged;
  std::string name;
};

/// Writes one segment with the kept files of the inputs. Its memory doesn't grow with their postings.
void Merge(std::span<const MergeInput> inputs, ObjectStore& store, IoPool* pool, std::unique_ptr<OutputFile> out);

}  // namespace winnow::index
