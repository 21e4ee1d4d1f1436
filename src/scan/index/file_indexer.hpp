#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scan/index/index_parts.hpp"
#include "scan/skip/scan_file.hpp"

namespace winnow {

/// All that a segment is to hold of one file.
struct FileIndex {
  struct Terms {
    uint32_t leaf = 0;  ///< As in `PostingSection::leaves`.
    /// Has each zone's terms in ascending order, or nothing for a zone that may have any.
    std::vector<std::optional<Buffer>> zones = {};
  };

  index::FileEntry entry;
  std::string catalog = {};
  std::string totals = {};
  std::vector<Terms> terms = {};  ///< Has one for each of `IndexParts::postings`.

  size_t memory_used() const;
};

/// Reads what it takes of a file, with the pool's help if there is one. It leaves the entry's name empty.
FileIndex IndexFile(const ScanFile& file, const IndexParts& parts, IoPool* pool);

}  // namespace winnow
