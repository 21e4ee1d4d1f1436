#pragma once

// A segment's head says which files the segment describes, and where its sections lie.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "index/definition.hpp"
#include "index/postings.hpp"
#include "io/file_version.hpp"
#include "io/input_file.hpp"

namespace winnow::index {

/// The part of a file's version that means the same in any process.
struct Stamp {
  uint64_t size = 0;
  int64_t modified_nanos = 0;
  int64_t changed_nanos = 0;
  uint64_t inode = 0;
  std::string tag = {};

  static Stamp Of(const FileVersion& version);

  /// Whether it shows every change of the file. One that has only a size serves for a file that is never rewritten.
  bool shows_changes() const { return inode != 0 || !tag.empty(); }

  bool operator==(const Stamp&) const = default;
};

struct FileEntry {
  std::string name;  ///< The path below the table's root, or the whole path of a file that lies elsewhere.
  Stamp stamp;
  uint64_t layout = 0;  ///< See `Footer::LayoutDigest`.
  uint32_t zones = 0;
  uint32_t first_zone = 0;  ///< It isn't stored, as it follows from the files before.
};

/// The numbers are those of the stored format.
enum class SectionKind : uint8_t { kCatalog = 1, kTotals = 2, kKeys = 3, kWords = 4 };

/// The postings of one key, or of one text column's words.
struct PostingSection {
  SectionKind kind = SectionKind::kKeys;
  std::string text;  ///< As in the `Definition`.
  Transform transform;
  /// For each file, one more than the number of the leaf that was indexed, or 0 if none was.
  std::vector<uint32_t> leaves = {};
  std::vector<uint32_t> unknown_zones = {};  ///< These may have any term. They ascend.

  uint64_t postings = 0;
  PostingBlocks blocks = {};
  ByteRange range = {};  ///< It has the blocks, and then the offsets of their starts and of their end.

  uint64_t directory_bytes() const { return (blocks.count() + 1) * sizeof(uint64_t); }
};

/// Holds the records of some neighbouring files.
struct RecordBlock {
  uint32_t first_file = 0;
  uint32_t files = 0;
  ByteRange range;
  uint32_t plain_bytes = 0;
  bool is_compressed = false;
};

/// A record for each file. A segment may lack the whole section, which then has no blocks.
using RecordSection = std::vector<RecordBlock>;

struct Head {
  /// No head, and no block of records, may be larger than this once it is decompressed.
  static constexpr uint32_t kMaxPlainBytes = 1U << 30;

  Definition definition;
  std::vector<FileEntry> files;
  RecordSection catalog = {};
  RecordSection totals = {};
  std::vector<PostingSection> postings = {};
  bool has_unknown_sections = false;

  uint32_t zones() const { return files.empty() ? 0 : files.back().first_zone + files.back().zones; }
  const RecordSection& Records(SectionKind kind) const { return kind == SectionKind::kCatalog ? catalog : totals; }

  std::string Encode() const;
  /// Throws a `FormatError` unless all that it describes lies in the first `body_bytes` of the segment.
  static Head Decode(std::string_view bytes, uint64_t body_bytes);
};

/// The last bytes of a segment.
struct Trailer {
  static constexpr std::array<char, 4> kMagic{'W', 'N', 'I', 'X'};
  static constexpr uint32_t kVersion = 1;

  uint32_t head_bytes = 0;
  uint32_t plain_head_bytes = 0;
  uint32_t version = kVersion;
  std::array<char, 4> magic = kMagic;
};

}  // namespace winnow::index
